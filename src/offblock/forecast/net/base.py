"""`base`, the pretrained model that ships with the package, and when a fit may start from it."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from offblock.core import modelfile
from offblock.forecast.days import Days
from offblock.forecast.events import Event
from offblock.forecast.net.choice import best_fit
from offblock.forecast.net.model import SMALL_LOG_FLIGHTS, Net
from offblock.forecast.pretraining import Fit, PretrainingLog, Start
from offblock.forecast.protocol import Settings

FILE = Path(__file__).with_name("base.model")

FEWEST_FOR_CARRIER_ERRORS = 2000
"""Fewer flights would hardly move a forecast, and are not worth the time."""


@cache
def pretrained() -> tuple[Net, tuple[PretrainingLog, ...]]:
    """The model, and the logs that it has learned from."""

    def restore(state: modelfile.State) -> tuple[Net, tuple[PretrainingLog, ...]]:
        return Net.from_state(state["model"]), tuple(map(PretrainingLog.from_state, state["pretraining"]))

    return modelfile.load(FILE, "forecast", restore)


def fit(days: Days, settings: Settings) -> Fit:
    """Fit `net` in the way that suits the log, or from scratch if it may not start from `base`."""
    start = start_for(days, settings)
    if start is not Start.BASE:
        return _with_carrier_errors(Fit(Net.fit(days, settings), start), days)
    net, logs = pretrained()
    best = _with_carrier_errors(_with_calibrated_journeys(best_fit(net, days, settings), days), days)
    return best if best.start is Start.SCRATCH_WON else replace(best, pretraining=logs)


def _with_calibrated_journeys(fit: Fit, days: Days) -> Fit:
    """A small log hardly moves the journey networks of `base`, so they keep the spread of US taxi and air times."""
    net = fit.model
    assert isinstance(net, Net)
    later_events = [event for event in net.events if event is not Event.OFFBLOCK]
    if fit.start is not Start.BASE or days.flown >= SMALL_LOG_FLIGHTS or not later_events:
        return fit
    # With no history of its own, the model takes the last days as not yet learned.
    calibrations = replace(net, history=None).calibrations_before(days.known_until, days.ops, later_events)
    return replace(fit, model=replace(net, calibrations={**calibrations, **(net.calibrations or {})}))


def _with_carrier_errors(fit: Fit, days: Days) -> Fit:
    assert isinstance(fit.model, Net)
    if days.flown < FEWEST_FOR_CARRIER_ERRORS:
        return fit
    # With no history of its own, the model takes the last days as not yet learned.
    errors = replace(fit.model, history=None).errors_before(days.known_until, days.ops)
    return replace(fit, model=replace(fit.model, carrier_errors=errors))


def start_for(days: Days, settings: Settings) -> Start:
    """A fit may start from `base` unless that has seen any of these flights, which would flatter a later test."""
    if settings.from_scratch:
        return Start.ASKED
    net, logs = pretrained()
    wanted = settings.applied_to(net.options)
    if (wanted.members, wanted.units) != (net.options.members, net.options.units):
        return Start.OTHER_SIZE
    # The days after `days` count too: a backtest scores on them.
    return Start.OVERLAP if any(log.overlaps(days.ops) for log in logs) else Start.BASE
