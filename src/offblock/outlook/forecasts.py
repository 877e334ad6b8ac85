"""What the model and the log say of each leg on its own. The scenarios are drawn to agree with it."""

from dataclasses import dataclass, fields

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints, first_known
from offblock.core.distribution import BINS, Distribution
from offblock.forecast.cases import Cases, Period
from offblock.forecast.events import Event
from offblock.forecast.moments import due_in
from offblock.forecast.off_block import predict_off_block
from offblock.forecast.protocol import Model
from offblock.forecast.reasons import status_unknown
from offblock.ops.instants import minute_of
from offblock.ops.standards import MinimumTurns
from offblock.ops.timeline import PLAIN_TAXI_IN_MIN
from offblock.outlook.legs import Legs
from offblock.outlook.recent_days import RecentDays

EARLIEST_BEFORE_SOBT_MIN = 15
"""Whichever aircraft it gets, a flight does not leave more than this before its SOBT as last retimed."""

LONGEST_TAXI_MIN = 30
"""Nor more than this before its calculated take-off time (CTOT)."""


@dataclass(frozen=True)
class LegForecasts:
    """The rows are those of `Legs`, and times are in minutes after `Legs.zero`, which is the outlook's instant."""

    offblock: Distribution
    """The model's forecast. It means something only for a leg that is still to leave."""
    inblock: Distribution
    """The model's forecast, where `has_inblock`."""
    has_inblock: Bools
    p_cancel: Floats
    may_have_left: Bools
    """Whether a leg that is still to leave has most likely left with no report."""
    earliest: Floats
    """The time before which no action could make the leg leave."""
    retimed: Floats
    """Its SOBT as last retimed."""
    estimate: Floats
    """The later of its EOBT and its TOBT, if it has either."""
    aobt: Floats
    """The off-block time, if the leg has left."""
    expected_in: Floats
    """The in-block time of a leg that has left, as reported or by the plain estimate."""
    minimum_turn: Floats
    usual_own_delay: Floats
    usual_turn: Floats
    usual_overrun: Floats
    """These three hold quantiles of the carrier's recent days; see `RecentDays`."""

    def __getitem__(self, rows: slice) -> "LegForecasts":
        return LegForecasts(*(getattr(self, field.name)[rows] for field in fields(self)))


def forecast_legs(model: Model, period: Period, legs: Legs, recent: RecentDays, turns: MinimumTurns) -> LegForecasts:
    """Ask the model about every leg whose off-block or in-block is still to come."""
    now = minute_of(legs.now)
    cases = Cases(period, legs.array("row"), np.full(len(legs), now))
    p_cancel = (legs.table["status"] == "cancelled").to_numpy().astype(float)
    offblock, may_have_left = _blank(len(legs)), np.zeros(len(legs), bool)
    if len(waiting := np.flatnonzero(legs.waiting)):
        departures = cases[waiting]
        prediction = predict_off_block(model, departures)
        _fill(offblock, waiting, prediction.delay, legs.sobt)
        p_cancel[waiting] = prediction.cancellation_chance(departures)
        may_have_left[waiting] = status_unknown(departures, prediction.delay.median(), np.ones(len(waiting), bool))

    has_inblock = np.zeros(len(legs), bool)
    if Event.INBLOCK in model.events:
        is_wanted = np.zeros(len(period.holds), bool)
        is_wanted[cases.rows[~legs.waiting]] = True
        is_awaited = np.isin(cases.rows, due_in(period.only(is_wanted), legs.now, Event.INBLOCK).rows)
        has_inblock = (legs.waiting | is_awaited) & np.isfinite(legs.sibt)
    inblock = _blank(len(legs))
    if len(arriving := np.flatnonzero(has_inblock)):
        arrivals = Cases(period, cases.rows[arriving], cases.now[arriving], Event.INBLOCK)
        _fill(inblock, arriving, model.predict(arrivals).delay, legs.sibt)

    retimed = first_known(cases.known("sobt"), cases.sobt)
    earliest = np.fmax(retimed - EARLIEST_BEFORE_SOBT_MIN, cases.known("ctot") - LONGEST_TAXI_MIN)
    arrived = first_known(cases.known("aibt"), cases.known("aldt") + PLAIN_TAXI_IN_MIN)
    carriers = legs.table["carrier"]
    minimum_turn = cases.minimum_turn(turns)
    return LegForecasts(
        offblock=offblock,
        inblock=inblock,
        has_inblock=has_inblock,
        p_cancel=p_cancel,
        may_have_left=may_have_left,
        earliest=np.fmax(earliest, now + 1) - legs.zero,
        retimed=retimed - legs.zero,
        estimate=np.fmax(cases.known("eobt"), cases.known("tobt")) - legs.zero,
        aobt=cases.timeline.left_stand(cases.rows, cases.now) - legs.zero,
        expected_in=first_known(arrived, cases.in_block_of(cases.rows)) - legs.zero,
        minimum_turn=minimum_turn,
        usual_own_delay=recent.usual("own_delay", carriers),
        usual_turn=minimum_turn[:, None].astype(np.float32) + recent.usual("extra_turn", carriers),
        usual_overrun=recent.usual("overrun", carriers),
    )


def _blank(legs: int) -> Distribution:
    return Distribution(np.full((legs, BINS), 1 / BINS, np.float32), np.zeros(legs), np.full(legs, -np.inf))


def _fill(times: Distribution, rows: Ints, delay: Distribution, due: Floats) -> None:
    """Write forecasts of the minutes after `due` into some rows of `times`."""
    times.mass[rows] = delay.mass
    times.origin[rows] = delay.origin + due[rows]
    times.floor[rows] = delay.floor + due[rows]
