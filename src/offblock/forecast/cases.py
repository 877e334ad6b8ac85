"""A case is one event of one flight, as of one instant. Training, backtests and the service all build them here."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self, TypeVar, cast

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats, Ints, first_known
from offblock.core.memo import Memo
from offblock.core.workers import THREADS
from offblock.forecast.events import Event
from offblock.ops.field_history import padded
from offblock.ops.fields import MOVEMENTS
from offblock.ops.instants import DAY_MIN, minute_of
from offblock.ops.local_time import local_minutes
from offblock.ops.operations import Operations
from offblock.ops.record import Record
from offblock.ops.reporting import Reporting
from offblock.ops.rotations import Rotations
from offblock.ops.standards import MinimumTurns
from offblock.ops.timeline import PLAIN_TAXI_OUT_MIN, Timeline, present

LOOK_BACK = timedelta(hours=48)
"""No forecast depends on a leg scheduled longer than this before its instant, except through a model's statistics."""

LOOK_AHEAD = timedelta(hours=12)
"""Nor on one scheduled longer than this after both its instant and its own SOBT."""

LONGEST_LEAD_MIN = 48 * 60
"""Models learn to forecast this far ahead. What is known earlier than this says next to nothing."""

BATCH = 48_000
"""Cases are worked on this many at a time. More take more memory, and with fewer, threads spend their time waiting
for Python's lock."""

SMALLEST_BATCH = 3_000
"""Fewer cases are not worth a thread."""

BATCHES_SIDE_BY_SIDE = 2
"""What a fit learns follows a little from its batches. So that it is the same on every machine, they are cut for this
many threads, however many cores there are."""

PRESUMED = 0.5
"""An event with no report is presumed to have happened where the chance of that is above this."""

Cached = TypeVar("Cached")


@dataclass(frozen=True, eq=False)
class Period:
    """The departures scheduled from `start` up to `end`, and the legs around them that their cases can see.

    It keeps all that is worked out for more than one case. A period never changes, and one that is derived from it
    shares as much of that work as still holds.
    """

    timeline: Timeline
    """All the legs within LOOK_BACK and LOOK_AHEAD of the cases that will be built."""
    record: Record
    """The whole log, from which a model with no statistics of its own reads the earlier days."""
    rotations: Rotations
    reporting: Reporting
    start: datetime
    end: datetime
    holds: Bools
    """Which legs are the period's own departures."""
    holds_arrival: Bools
    """Which are its own arrivals. These include the legs of which the log has only the arrival."""
    instants: tuple[float, float] = (-np.inf, np.inf)
    """The first and last minute for which cases will be built. See `for_instants`."""
    _from_plan: Memo[object, object] = field(default_factory=Memo)
    _from_news: Memo[object, object] = field(default_factory=Memo)

    @classmethod
    def of(cls, ops: Operations | Timeline, start: datetime, end: datetime, record: Record | None = None) -> Self:
        timeline = ops if isinstance(ops, Timeline) else Timeline(ops)
        own_legs = _own_legs(timeline, start, end)
        return cls(timeline, record or timeline.ops, Rotations(timeline), Reporting(timeline), start, end, *own_legs)

    def holding(self, start: datetime, end: datetime) -> Self:
        """The same legs, with those scheduled in another span as the period's own."""
        holds, holds_arrival = _own_legs(self.timeline, start, end)
        return replace(self, start=start, end=end, holds=holds, holds_arrival=holds_arrival)

    def only(self, wanted: Bools) -> Self:
        """The same legs, with only the `wanted` of its own, so that no work is spent on the others."""
        return replace(self, holds=self.holds & wanted, holds_arrival=self.holds_arrival & wanted)

    def for_instants(self, first: datetime, last: datetime) -> Self:
        """The same period, with the promise that all cases will be as of `first` to `last`. This only saves work."""
        # If the feed has stopped, the cases look back to its last report.
        return replace(self, instants=(self.reporting.last_report(np.array([minute_of(first)]))[0], minute_of(last)))

    def with_news(self, timeline: Timeline) -> Self:
        """The same plan with other facts. What was worked out from the old facts, such as recent delays, stays."""
        return replace(self, timeline=timeline, rotations=self.rotations.with_timeline(timeline))

    def with_timeline(self, timeline: Timeline) -> Self:
        """The same plan with other facts. Only what follows from the plan alone stays."""
        return replace(self.with_news(timeline), reporting=Reporting(timeline), _from_news=Memo())

    def holds_for(self, event: Event) -> Bools:
        return self.holds_arrival if event.is_arrival else self.holds

    def cached(self, make: "Callable[[Period], Cached]", *, from_plan: bool = False) -> Cached:
        """`make(self)`, worked out only once however many moments, models and threads ask for it."""
        made = self._from_plan if from_plan else self._from_news
        return cast("Cached", made.get(make, lambda: make(self._detached())))

    def has_cached(self, make: "Callable[[Period], object]") -> bool:
        return make in self._from_news

    def _detached(self) -> Self:
        """The same period, for what is cached to keep. It keeps neither the caches nor the whole log alive in return.

        Otherwise they would hold themselves, and their memory would not be freed when the last user lets go of them.
        """
        return replace(
            self, record=self.timeline.ops, _from_plan=self._from_plan.weakly(), _from_news=self._from_news.weakly()
        )

    def due(self, event: Event) -> Floats:
        """The scheduled time from which each leg's delay at this event counts."""
        return self.timeline.sibt if event.is_arrival else self.timeline.sobt

    @property
    def local_sobt(self) -> Floats:
        """Each leg's SOBT on its origin's wall clock. An unknown airport keeps UTC."""
        return self.cached(_local_sobt, from_plan=True)

    def cases(self, rows: Ints, now: Floats, event: Event = Event.OFFBLOCK) -> "Cases":
        """Those of `rows` that belong to the period, and whose event was still to come at their minute in `now`."""
        own = self.holds_for(event)[rows] & np.isfinite(now)
        rows, now = rows[own], now[own]
        over = self.timeline.dropped(rows, now) | self.rotations.flown_on(rows, now)
        for movement in MOVEMENTS[event.order :]:
            over |= self.timeline.fact(movement).is_set(rows, now)
        if event.is_arrival:
            over |= self.timeline.fact("diverted").is_set(rows, now)
        return Cases(self, rows[~over], now[~over], event)


def _own_legs(timeline: Timeline, start: datetime, end: datetime) -> tuple[Bools, Bools]:
    """The departures and the arrivals of the legs that are scheduled from `start` up to `end`."""
    within = (minute_of(start) <= timeline.scheduled) & (timeline.scheduled < minute_of(end))
    return within & ~np.isnan(timeline.sobt), within & ~np.isnan(timeline.sibt)


def _local_sobt(period: Period) -> Floats:
    return padded(local_minutes(period.timeline.sobt[:-1], period.timeline.legs["origin"]))


@dataclass(frozen=True)
class Cases:
    """The `event` of leg `rows[i]` of the period's timeline, as of the minute `now[i]`."""

    period: Period
    rows: Ints
    now: Floats
    event: Event = Event.OFFBLOCK
    is_batch: bool = False
    """Whether these are one thread's share of more cases, and so are not to be shared out again."""
    feed_works: bool = False
    """Whether to believe the feed's silence, however long it has lasted."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Ints | Bools | slice) -> "Cases":
        return replace(self, rows=self.rows[chosen], now=self.now[chosen])

    def batches(self, threads: int = THREADS) -> "list[Cases]":
        """The cases in equal parts, as many as will keep every thread busy until the end."""
        if self.is_batch or len(self) <= SMALLEST_BATCH * threads:
            return [self]
        count = threads * math.ceil(len(self) / (threads * BATCH))
        size = math.ceil(len(self) / count)
        return [replace(self[start : start + size], is_batch=True) for start in range(0, len(self), size)]

    @property
    def timeline(self) -> Timeline:
        return self.period.timeline

    def known(self, name: str, rows: Ints | None = None) -> Floats:
        """A fact of each case's own leg, or of its leg in `rows`, as it stood at the case's instant."""
        return self.timeline.at(name, self.rows if rows is None else rows, self.now)

    def text(self, name: str) -> pl.Series:
        """The registration, aircraft type or stand, as it stood at the case's instant."""
        return self.timeline.names(name).gather(present(self.known(name)))

    @property
    def destination(self) -> pl.Series:
        """As last corrected by the case's instant."""
        corrected = self.timeline.latest_text("destination", self.rows, self.now)
        return corrected.fill_null(self.timeline.legs["destination"].gather(self.rows)).alias("destination")

    @cached_property
    def sobt(self) -> Floats:
        return self.timeline.sobt[self.rows]

    @cached_property
    def due(self) -> Floats:
        """The scheduled time from which the delay counts: SOBT, or SIBT for an arrival."""
        return self.period.due(self.event)[self.rows]

    @cached_property
    def heard_until(self) -> Floats:
        """The minute up to which silence says anything: `now`, or the last report of a feed that has stopped.

        A forecast from an old export is thus the same as one made when the export was taken.
        """
        reporting = self.period.reporting
        too_early_to_tell = self.timeline.scheduled[self.rows] - LONGEST_LEAD_MIN
        last_news = np.minimum(np.maximum(reporting.last_report(self.now), too_early_to_tell), self.now)
        return np.where(reporting.stopped(self.now) & (not self.feed_works), last_news, self.now)

    @cached_property
    def lead(self) -> Floats:
        """The minutes from `heard_until` to SOBT; negative once SOBT has passed."""
        return self.sobt - self.heard_until

    @cached_property
    def floor(self) -> Floats:
        """The least delay still possible: the event had not happened in the minute of `heard_until`."""
        return np.asarray(np.floor(self.heard_until - self.due + 0.5) + 0.5)

    @cached_property
    def clock(self) -> Floats:
        """SOBT in minutes after local midnight."""
        return self.period.local_sobt[self.rows] % DAY_MIN

    @cached_property
    def weekday(self) -> Floats:
        """SOBT's local weekday, with Monday as 0. The first day of 1970 was a Thursday."""
        return (self.period.local_sobt[self.rows] // DAY_MIN + 3) % 7

    @cached_property
    def seats(self) -> Floats:
        return self.timeline.seats(self.rows, self.now)

    @cached_property
    def previous(self) -> Ints:
        """The row of the aircraft's leg before, wherever it goes, or −1."""
        return self.period.rotations.flown_before(self.rows, self.now)

    @cached_property
    def inbound(self) -> Ints:
        """The row of the leg that brings the aircraft, or −1."""
        return np.where(self.period.rotations.connects(self.previous, self.rows), self.previous, -1)

    @cached_property
    def stranded(self) -> Bools:
        """Whether the aircraft is elsewhere, because the leg that was to bring it is cancelled."""
        return self.period.rotations.stranded(self.rows, self.now)

    @cached_property
    def planned(self) -> Floats:
        """The airline's own latest word on the off-block time: the later of its EOBT and the schedule as retimed."""
        return self.planned_for(self.rows)

    def planned_for(self, rows: Ints) -> Floats:
        retimed = first_known(self.known("sobt", rows), self.timeline.sobt[rows])
        return np.fmax(self.known("eobt", rows), retimed)

    def announced_for(self, rows: Ints) -> Floats:
        """The latest off-block time that anyone has given for each leg: the plan, the target or the slot."""
        slot = np.fmax(self.known("tsat", rows), self.known("ctot", rows) - PLAIN_TAXI_OUT_MIN)
        return np.asarray(np.fmax.reduce([self.planned_for(rows), self.known("tobt", rows), slot]))

    def chance_unreported(self, kind: str, rows: Ints, expected: Floats) -> Floats:
        """The chance that each leg's movement of this kind has happened with no report. It is zero where one came."""
        awaited = np.where(np.isnan(self.known(kind, rows)), expected, np.nan)
        return self.period.reporting.chance_unreported(kind, rows, awaited, self.heard_until)

    @cached_property
    def in_block(self) -> Floats:
        """When the inbound was or will be in block. NaN without one."""
        return self.in_block_of(self.inbound)

    def in_block_of(self, inbound: Ints) -> Floats:
        """Each of these legs' AIBT, or else its EIBT, or else its off-block plus the scheduled block time."""
        block_min = self.timeline.sibt[inbound] - self.timeline.sobt[inbound]
        left = self.timeline.left_stand(inbound, self.now)
        leaves = first_known(left, self._unless_awaited("aobt", inbound, self.announced_for(inbound)))
        by_block = leaves + block_min
        # An EIBT that was given before the leg left is overtaken once the leg is held beyond it.
        estimate = np.fmax(self.known("eibt", inbound), np.where(np.isnan(left), by_block, np.nan))
        expected = first_known(estimate, by_block, self.known("sibt", inbound))
        return first_known(self.known("aibt", inbound), self._unless_awaited("aibt", inbound, expected))

    def minimum_turn(self, standards: MinimumTurns) -> Floats:
        return self.period.rotations.minimum_turn(self.inbound, self.rows, self.now, standards)

    def rule(self, standards: MinimumTurns) -> Floats:
        """The A-CDM estimate of off-block, max(EIBT + minimum turn, EOBT, now), in whole minutes after SOBT."""
        turned = self.in_block + self.minimum_turn(standards)
        earliest = np.fmax(turned, np.maximum(self.planned, self.heard_until))
        return np.asarray(np.floor(earliest - self.sobt + 0.5))

    def _unless_awaited(self, kind: str, rows: Ints, expected: Floats) -> Floats:
        """The `expected` time of a movement with no report, or the present where it is overdue and truly awaited."""
        presumed = self.chance_unreported(kind, rows, expected) > PRESUMED
        return np.where(presumed, expected, np.maximum(expected, self.heard_until))
