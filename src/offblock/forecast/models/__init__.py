"""The models by name. Each is imported only when it is used."""

import importlib
from typing import TYPE_CHECKING

from offblock.core.errors import OffblockError

if TYPE_CHECKING:
    from offblock.forecast.models.protocol import Model

MODELS: dict[str, tuple[str, dict[str, str]]] = {
    "net": ("net.Net", {}),
    "rule": ("rule.Rule", {}),
    "bn": ("bn.BayesianNetwork", {}),
    "amga-bp": ("amga_bp.AmgaBp", {}),
    "ga-bp": ("amga_bp.AmgaBp", {"search": "plain"}),
    "bp": ("amga_bp.AmgaBp", {"search": "none"}),
    "cnn-lstm-att": ("cnn_lstm.CnnLstm", {}),
    "cnn-lstm": ("cnn_lstm.CnnLstm", {"layers": "cnn-lstm"}),
    "cnn": ("cnn_lstm.CnnLstm", {"layers": "cnn"}),
    "lstm": ("cnn_lstm.CnnLstm", {"layers": "lstm"}),
}
"""Each name's class, and the settings that make it that variant."""


def model_class(name: str) -> "type[Model]":
    if name not in MODELS:
        raise OffblockError(f"There is no model {name!r}.\nChoose from {', '.join(MODELS)}.")
    module, _, attribute = MODELS[name][0].partition(".")
    found: type[Model] = getattr(importlib.import_module(f"{__name__}.{module}"), attribute)
    return found
