"""Forecasting the flights of the last days again, to see how a model does on them. Their outcomes are known by now."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Floats, Ints
from offblock.forecast.cases import Cases, Period
from offblock.forecast.events import Event
from offblock.forecast.features.context import Context
from offblock.forecast.features.historical_means import HistoricalMeans
from offblock.forecast.features.history import History
from offblock.forecast.features.own_columns import OwnColumns
from offblock.forecast.net.calibration import LEADS_MIN
from offblock.ops.instants import DAY_MIN, minute_of, time_of
from offblock.ops.operations import Operations
from offblock.ops.record import Record
from offblock.ops.rewind import rewind

USUAL_DAYS = timedelta(days=7)
MOST_DAYS = timedelta(days=24)
WANTED_FLIGHTS = 1000
"""The usual days are taken if they have this many flights, and otherwise the most."""

RENEWED_DAYS = 3
"""One rehearsal serves this many days, since it takes longer than the forecasts of a day do."""

CONTEXT = timedelta(days=1)
MOST_LEGS = 4000
"""Of a larger log only some aircraft are looked at, so that the work hardly grows with its size."""

SETTLING_MIN = 240
"""Flights that were due more recently are left out, since only the punctual ones among them have an outcome yet."""


@dataclass(frozen=True)
class Rehearsal:
    """Some flights as they were known at the period's end. Each sees the history of all but its own days."""

    period: Period
    learned: History | None
    own_columns: OwnColumns

    @classmethod
    def before(
        cls, end: datetime, record: Record, learned: History | None, own: OwnColumns, whole: timedelta | None = None
    ) -> "Rehearsal | None":
        """The latest flights before `end` that follow the `learned` ones, or None if there is none.

        They are a sample, unless all those of some `whole` days are asked for.
        """
        for length in (whole or USUAL_DAYS, MOST_DAYS):
            start = max(end - length, time_of(learned.until + 1)) if learned else end - length
            if start >= end:
                return None
            ops = record.between(start - CONTEXT, end)
            flights = ops.flights.filter((col("posted_at") <= end).fill_null(True))
            if len(flights) >= WANTED_FLIGHTS:
                break
        if flights.is_empty():
            return None
        ops = replace(ops, flights=flights)
        some = (ops if whole else _of_some_aircraft(ops)).between(start - CONTEXT, end)
        return cls(Period.of(rewind(some, end), start, end), learned, own)

    @cached_property
    def context(self) -> Context:
        history = (self.learned or History()).then(History.of(self.period))
        return Context(self.period, HistoricalMeans(history, self.period, learned=True), self.own_columns)

    def cases(self, event: Event) -> tuple[Cases, Floats]:
        """The flights at each stage before this event, and the delay in minutes that followed each case."""
        period, timeline = self.period, self.period.timeline
        rows = self.settled(event)
        rows = rows[:: 1 + len(rows) // WANTED_FLIGHTS]
        on_stand = [timeline.sobt[rows] - lead_min for lead_min in LEADS_MIN]
        under_way = [timeline.fact(earlier.actual).first[0][rows] for earlier in list(Event)[: min(event.order, 2)]]
        instants = [*on_stand, *under_way]
        return self.with_outcomes(period.cases(np.tile(rows, len(instants)), np.concatenate(instants), event))

    def settled(self, event: Event) -> Ints:
        """The rows of the legs whose event was due long enough before the end."""
        period = self.period
        return np.flatnonzero(period.holds_for(event) & (period.due(event) < minute_of(period.end) - SETTLING_MIN))

    def with_outcomes(self, cases: Cases) -> tuple[Cases, Floats]:
        """Those of the cases whose outcome was known at the end, and their delays in minutes."""
        event = cases.event
        afterwards = replace(cases, now=np.full(len(cases), minute_of(self.period.end)))
        failed = cases.timeline.dropped(cases.rows, afterwards.now)
        if event.is_arrival:
            failed |= afterwards.known("diverted") > 0
        delay_min = np.floor(afterwards.known(event.actual) - cases.due + 0.5)
        has_outcome = ~failed & ~np.isnan(delay_min)
        return cases[has_outcome], delay_min[has_outcome]


def latest_end(record: Record, day: int) -> datetime:
    """When the rehearsal ends that serves this UTC day. In a log's first week there is a new one for every day."""
    shared_end = time_of((day - day % RENEWED_DAYS) * DAY_MIN)
    a_week_before = record.between(shared_end - USUAL_DAYS - CONTEXT, shared_end - USUAL_DAYS)
    return shared_end if len(a_week_before.flights) else time_of(day * DAY_MIN)


def _of_some_aircraft(ops: Operations) -> Operations:
    aircraft = pl.coalesce("registration", "number").rank("dense").fill_null(0)
    return replace(ops, flights=ops.flights.filter(aircraft % (1 + len(ops.flights) // MOST_LEGS) == 0))
