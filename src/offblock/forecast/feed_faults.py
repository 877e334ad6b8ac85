"""Finding faults in a feed's actual times, such as a shifted clock, before a model learns from them.

Comparing two models on such days would prove nothing, since the model that had learned the fault would win. The days
are therefore compared with what the model in use expects from the schedule alone, which no actual time can corrupt.
Before a first fit there is no such model, and they are compared with round figures.

Most punctual flights leave within a few minutes of each other, and few leave much earlier. Their delays form a peak
whose front is steep. A storm lowers that peak, but only a wrong clock moves it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Floats, Ints
from offblock.core.distribution import EDGES, Distribution
from offblock.core.messages import Message, text
from offblock.forecast.cases import Cases, Period
from offblock.forecast.days import Days
from offblock.forecast.events import Event
from offblock.forecast.outcomes import outcomes
from offblock.forecast.protocol import Model
from offblock.ops import schema
from offblock.ops.instants import DAY_MIN, time_of
from offblock.ops.operations import Operations

MOST_FLIGHTS = 40_000
"""Of a period with more flights, an even sample is looked at."""

PEAK_LEVELS = (0.05, 0.5)
NARROWEST_PEAK_MIN = 10
"""The peak of punctual flights reaches from the first of these quantiles to the second, and is at least this wide."""

SMALLEST_SHIFT_MIN = 15
SMALLEST_LOCAL_SHIFT_MIN = 25
SMALLEST_LATER_SHIFT_MIN = 45
"""The smallest shift that counts: of all off-block times, of one carrier's or airport's, and of a later event's.
Some small airports do send every flight early, and de-icing and winds do move take-offs and arrivals together."""

SMALLEST_FIRST_SHIFT_MIN = 45
SMALLEST_FIRST_LATE_SHIFT_MIN = 53
"""The same before a first fit. An airline may be late by habit, so a later peak must lie nearly an hour away."""

USUAL_LEVELS = (0, 0.05, 0.5, 0.8, 0.95, 1)
USUAL_DEPARTURE_MIN = (-20, -9, -1, 15, 70, 600)
USUAL_JOURNEY_MIN = (-60, -20, 0, 10, 25, 200)
USUAL_OFFSET_MIN = {Event.OFFBLOCK: 0, Event.TAKEOFF: 15, Event.LANDING: -10, Event.INBLOCK: -4}
"""Round figures for any airline: quantiles of the off-block delay, and of what is gained or lost by a later event,
and how much later each event usually is against its schedule than off-block is."""

FEWEST_IN_PEAK = 20
LEAST_SHARE_IN_PEAK = 0.15
STEEPNESS = 3
"""A peak holds at least this many flights and this share of its group. It also holds this many times as many as the
two peak widths before it do, and as the model expects there. No carrier or airport of the US has such a peak in the
winter storms of December 2021 and December 2022."""

HALF_HOUR_MIN = 30
QUARTER_HOUR_MIN = 15
"""Time zones differ by whole quarters of an hour, so a shift is reported as the nearest of those."""

COPIED_SHARE = 0.8
"""If this share of a day's actual times equal the schedule to the minute, they were not observed."""


class _Shift(NamedTuple):
    minutes: float
    """How much later a peak lies than it was expected to."""
    in_peak: Ints


@dataclass(frozen=True)
class _Observed:
    """Flights with an actual time for one event, beside what is expected of them from the schedule."""

    event: Event
    flights: pl.DataFrame
    """The `day`, `carrier` and `airport` of each. Days are counted from 1970."""
    delay_min: Floats
    expected: Distribution

    @cached_property
    def peak(self) -> tuple[Floats, Floats]:
        """Where each flight's peak is expected to begin and end."""
        front, end = PEAK_LEVELS
        return self.expected.quantile(front), self.expected.quantile(end)

    def groups(self) -> Iterator[tuple[Message, Ints, float]]:
        """The sets of flights that may share a clock, each with its name and the smallest shift that counts for it."""
        flights = self.flights.with_row_index().with_columns(all=pl.lit(""))
        if self.event is Event.OFFBLOCK:
            sources = {
                "all": SMALLEST_SHIFT_MIN,
                "carrier": SMALLEST_LOCAL_SHIFT_MIN,
                "airport": SMALLEST_LOCAL_SHIFT_MIN,
            }
        else:
            sources = {"all": SMALLEST_LATER_SHIFT_MIN}
        for source, smallest_shift_min in sources.items():
            for grouping in ([source], [source, "day"]):
                groups = flights.group_by(grouping, maintain_order=True).agg("index")
                large = groups.filter(col("index").list.len() >= FEWEST_IN_PEAK)
                for name, rows in zip(large[source], large["index"], strict=True):
                    yield Message(f"gate.flights_of_{source}", name=name), rows.to_numpy(), smallest_shift_min

    def clock_fault(self, whose: Message, shift_min: float, in_peak: Ints) -> Message:
        code = "gate.clock_late" if shift_min > 0 else "gate.clock_early"
        about_min = QUARTER_HOUR_MIN * max(round(abs(shift_min) / QUARTER_HOUR_MIN), 1)
        return Message(code, column=self.event.actual.upper(), whose=whose, minutes=about_min, **self.days_of(in_peak))

    def days_of(self, rows: Ints) -> dict[str, object]:
        """The first and the last day that have many of these flights. On other days a few may be there by chance."""
        counts = self.flights["day"].gather(rows).value_counts()
        days = counts.filter(col("count") >= col("count").max() / STEEPNESS)["day"].to_numpy()
        return {"first": time_of(days.min() * DAY_MIN), "last": time_of(days.max() * DAY_MIN)}


def feed_fault(model: Model, days: Days) -> Message | None:
    """The first fault that is found in the actual times of `days`, by the expectations of `model`."""
    faults = days.map(partial(_fault_in, model), text("gate.checking_feed"))
    return next((fault for fault in faults if fault), None)


def wrong_clock(days: Days) -> Message | None:
    """The first sign that a clock is an hour or more out, in a log whose habits no model has learned."""
    for start, end in days.spans:
        for observed in _against_round_figures(days.ops.between(start, end).flights):
            for whose, rows, _ in observed.groups():
                shift = _shifted_peak(observed, rows, SMALLEST_FIRST_SHIFT_MIN)
                if shift and not 0 < shift.minutes < SMALLEST_FIRST_LATE_SHIFT_MIN:
                    # Round figures cannot place a peak more exactly than this.
                    half_hours = round(shift.minutes / HALF_HOUR_MIN)
                    return observed.clock_fault(whose, half_hours * HALF_HOUR_MIN, shift.in_peak)
    return None


def _against_round_figures(flights: pl.DataFrame) -> Iterator[_Observed]:
    """Each event of the flights. A later one is expected to follow from the delay of the first that the log has."""
    is_flown = ~col("cancelled").fill_null(False) & ~col("diverted").fill_null(False) & col("sobt").is_not_null()
    flown = flights.select(pl.arg_where(is_flown)).to_series()
    flights = flights[flown.gather_every(1 + len(flown) // MOST_FLIGHTS)]
    off_block_min = np.zeros(len(flights))
    quantiles = USUAL_DEPARTURE_MIN
    for event in Event:
        due = flights["sibt" if event.is_arrival else "sobt"]
        delay_min = (flights[event.actual] - due).dt.total_minutes().cast(pl.Float64).to_numpy()
        rows = np.flatnonzero(~np.isnan(delay_min + off_block_min))
        if len(rows) < FEWEST_IN_PEAK:
            continue
        chances = np.diff(np.interp(EDGES, quantiles, USUAL_LEVELS)).astype(np.float32)
        origin = off_block_min[rows] + USUAL_OFFSET_MIN[event]
        expected = Distribution.above(origin + EDGES[0], chances, origin)
        yield _Observed(event, _clocks_of(flights[rows], event), delay_min[rows], expected)
        if quantiles is USUAL_DEPARTURE_MIN:
            off_block_min = delay_min - USUAL_OFFSET_MIN[event]
            quantiles = USUAL_JOURNEY_MIN


def _clocks_of(flights: pl.DataFrame, event: Event) -> pl.DataFrame:
    return flights.select("carrier", airport=event.airport, day=col("sobt").dt.epoch("d"))


def _fault_in(model: Model, period: Period) -> Message | None:
    schedule = Period.of(_schedule_alone(period.timeline.ops), period.start, period.end)
    for event in model.events:
        observed = _observed(model, period, schedule, event)
        if observed is None:
            continue
        for whose, rows, smallest_shift_min in observed.groups():
            if shift := _shifted_peak(observed, rows, smallest_shift_min):
                return observed.clock_fault(whose, *shift)
            if _copies_schedule(observed, rows):
                return Message("gate.copied", column=event.actual.upper(), whose=whose, **observed.days_of(rows))
    return None


def _schedule_alone(ops: Operations) -> Operations:
    """The same flights with no actual time, cancellation, update or weather."""
    hindsight = [*schema.ACTUALS, "posted_at", "paired_at"]
    flights = ops.flights.with_columns(
        *(pl.lit(None, schema.TIME).alias(name) for name in hindsight), cancelled=False, diverted=False
    )
    return Operations(flights, aircraft=ops.aircraft, own_columns=ops.own_columns)


def _observed(model: Model, period: Period, schedule: Period, event: Event) -> _Observed | None:
    delay_min = outcomes(period, event)
    rows = np.flatnonzero(period.holds & ~np.isnan(delay_min))
    rows = rows[:: 1 + len(rows) // MOST_FLIGHTS]
    if len(rows) < FEWEST_IN_PEAK:
        return None
    legs = period.timeline.legs[rows]
    sobt = period.timeline.sobt[rows]
    a_day_before = Cases(schedule, schedule.timeline.rows_of(legs["id"]), sobt - DAY_MIN, event)
    return _Observed(event, _clocks_of(legs, event), delay_min[rows], model.predict(a_day_before).delay)


def _shifted_peak(observed: _Observed, rows: Ints, smallest_shift_min: float) -> _Shift | None:
    front, middle = (minutes[rows] for minutes in observed.peak)
    width_min = max(float(np.median(middle - front)), NARROWEST_PEAK_MIN)
    after_front_min = observed.delay_min[rows] - front
    in_order = np.sort(after_front_min)

    # A peak may start at any of the flights.
    starts = np.unique(np.floor(in_order))
    before_start = np.searchsorted(in_order, starts)
    in_peak = np.searchsorted(in_order, starts + width_min) - before_start
    before_peak = before_start - np.searchsorted(in_order, starts - 2 * width_min)
    is_large = in_peak >= max(FEWEST_IN_PEAK, LEAST_SHARE_IN_PEAK * len(rows))
    is_peak = is_large & (in_peak >= STEEPNESS * before_peak) & (np.abs(starts) >= smallest_shift_min)
    if not is_peak.any():
        return None

    # Of the peaks that overlap, this is the one with the steepest front.
    start = starts[np.argmax(np.where(is_peak, in_peak - STEEPNESS * before_peak, -1))]
    inside = (after_front_min >= start) & (after_front_min < start + width_min)
    expected = observed.expected[rows]
    expected_inside = (expected.cdf(front + start + width_min) - expected.cdf(front + start)).sum()
    if inside.sum() < STEEPNESS * expected_inside:
        return None
    usual_place_min = np.median(expected.quantile(float(np.mean(PEAK_LEVELS))) - front)
    return _Shift(float(np.median(after_front_min[inside]) - usual_place_min), rows[inside])


def _copies_schedule(observed: _Observed, rows: Ints) -> bool:
    """Whether far more of the flights are on time to the minute than the model expects."""
    on_the_minute = np.mean(observed.delay_min[rows] == 0)
    if on_the_minute < COPIED_SHARE:
        return False
    expected = observed.expected[rows]
    return bool(on_the_minute > STEEPNESS * np.mean(expected.cdf(0.5) - expected.cdf(-0.5)))
