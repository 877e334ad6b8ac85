"""Flight operational risk: the few factors that matter, and a level for the next flight, with reasons.

A model reproduces past ratings. It does not give the chance of an accident, and is no approved safety system.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from offblock.risk.comparison import Comparison, compare
    from offblock.risk.fitting import fit
    from offblock.risk.model import RiskModel, load
    from offblock.risk.simulated import simulate

__all__ = ["Comparison", "RiskModel", "compare", "fit", "load", "simulate"]

# Loaded on first use, so that scoring never waits for scikit-learn.
_HOMES = {
    "Comparison": "comparison",
    "compare": "comparison",
    "fit": "fitting",
    "RiskModel": "model",
    "load": "model",
    "simulate": "simulated",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
