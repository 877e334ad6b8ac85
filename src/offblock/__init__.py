"""When each aircraft will leave, how sure that is, and why."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from offblock.core.errors import OffblockError
    from offblock.forecast.backtest import backtest
    from offblock.forecast.forecaster import Forecaster, fit, load
    from offblock.ops.operations import Operations
    from offblock.readers import read
    from offblock.simulation import simulate

__all__ = ["Forecaster", "OffblockError", "Operations", "backtest", "fit", "load", "read", "simulate"]

_HOMES = {
    "Forecaster": "forecast.forecaster",
    "OffblockError": "core.errors",
    "Operations": "ops.operations",
    "backtest": "forecast.backtest",
    "fit": "forecast.forecaster",
    "load": "forecast.forecaster",
    "read": "readers",
    "simulate": "simulation",
}


def __getattr__(name: str) -> Any:
    """Import each name on first use, so that `import offblock` and `offblock --help` cost nothing."""
    if name not in _HOMES:
        raise AttributeError(f"module 'offblock' has no attribute {name!r}")
    return getattr(importlib.import_module(f"offblock.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
