"""The models by name. Each is imported only when it is used."""

import importlib
from dataclasses import fields
from types import ModuleType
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
    found: type[Model] = getattr(_module(name), MODELS[name][0].partition(".")[2])
    return found


def option_names(name: str) -> list[str]:
    """A model's own settings: the fields of the dataclass `Options` beside it."""
    return [each.name for each in fields(_module(name).Options)]


def _module(name: str) -> ModuleType:
    if name not in MODELS:
        raise OffblockError(f"There is no model {name!r}.\nChoose from {', '.join(MODELS)}.")
    return importlib.import_module(f"{__name__}.{MODELS[name][0].partition('.')[0]}")
