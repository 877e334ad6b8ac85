"""The days of a record to learn from or to forecast. They are taken a period at a time, so that memory is bounded."""

import math
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, partial, reduce
from itertools import pairwise, repeat
from typing import TypeVar

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools
from offblock.core.errors import OffblockError, OffblockWarning
from offblock.core.messages import Message, text
from offblock.core.progress import track
from offblock.core.workers import in_order
from offblock.forecast.cases import LONGEST_LEAD_MIN, LOOK_AHEAD, LOOK_BACK, Cases, Period
from offblock.forecast.events import Event
from offblock.forecast.learned import LearnedFlights, departure_known, outcome_known
from offblock.forecast.sampling import CASES_PER_DRAW, Sampler
from offblock.ops.instants import minute_of, time_of
from offblock.ops.operations import Operations
from offblock.ops.record import Record
from offblock.ops.rewind import Rewound
from offblock.ops.timeline import LegTest, Timeline
from offblock.readers import Archive, Source, record

LONGEST_PERIOD = timedelta(days=32)
LONGEST_LEAD = timedelta(minutes=LONGEST_LEAD_MIN)
LONGEST_OVERDUE = timedelta(hours=12)
LONGEST_WAIT = timedelta(hours=36)
"""Hardly any flight leaves later than this after its SOBT."""

TICK = timedelta(seconds=1)
FEWEST_FLIGHTS = 50
"""An event is learned if the log has its time for this many flights."""

OUTLIER_GAP = timedelta(hours=12)
OUTLIER_GAP_FACTOR = 2
OUTLIER_SHARE = 0.005
FEW_OUTLIERS = 3
"""The last departures are outliers if they are few or under that share, and follow a gap of over OUTLIER_GAP that is
also OUTLIER_GAP_FACTOR times as long as any before it."""

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Chosen:
    """Some of the legs of a record: a test for them, and their table as `Record.departures` has it."""

    test: LegTest
    departures: pl.DataFrame


@dataclass(frozen=True)
class Days:
    """The departures of `ops` with an SOBT from `start` up to `end`, or only the `chosen` of them.

    The other legs still serve as context.
    """

    ops: Record
    start: datetime
    end: datetime
    executor: Executor | None = None
    chosen: _Chosen | None = None
    fewest_periods: int = 1
    for_a_trial: bool = False
    """A trial must be quick, so it learns only the first event, and no model of the handling tasks."""

    @classmethod
    def of(
        cls,
        source: Source | Record,
        start: datetime | None = None,
        end: datetime | None = None,
        *,
        executor: Executor | None = None,
    ) -> "Days":
        ops = source if isinstance(source, Operations | Archive | Record) else record(source)
        if ops.span is None:
            raise OffblockError("forecast.no_departures")
        first, after = ops.span[0], ops.span[1] + TICK
        return cls(ops, max(start or first, first), min(end or after, after), executor)

    def known_at(self, when: datetime) -> "Days":
        """The days before `when`, with nothing that became known after it."""
        return replace(self, ops=Rewound(self.ops, when), end=min(self.end, when))

    def new_since(self, learned: LearnedFlights) -> "Days":
        """The flights that are not among those `learned`."""
        return self.only(partial(_is_new, learned))

    def only(self, test: LegTest) -> "Days":
        """The legs that pass the test, from the first of them that has an outcome."""
        start, departures = self.end, [self.ops.departures.clear()]
        for timeline in self.timelines():
            passes = test(timeline)
            with_outcome = timeline.scheduled[passes & np.isfinite(outcome_known(timeline))]
            if len(with_outcome):
                start = min(start, time_of(with_outcome.min()))
            ids = timeline.legs["id"].filter(passes[:-1])
            departures.append(Operations(timeline.ops.flights.filter(col("id").is_in(ids.implode()))).departures)
        return replace(self, start=start, chosen=_Chosen(test, pl.concat(departures)))

    @property
    def teaches(self) -> LegTest:
        """Tells which legs a model has learned for good, once it has learned from these days."""
        last_due = max(self.last_report, self.flown_span[1])
        return partial(_is_taught, self.start, self.end, last_due, self._test)

    def added_to(self, learned: LearnedFlights) -> LearnedFlights:
        """The flights that a model has learned once it has learned from these days too."""
        return learned.joined(self._taught)

    def without_outlying_dates(self) -> "Days":
        """These days, less a few last departures that lie far after all the rest. A warning names them.

        A mistyped date would fade a model's history away.
        """
        flown = self.ops.departures.filter(col("flown") > 0, col("sobt") < self.end)
        gap = col("sobt").diff()
        usual_gap = gap.cum_max().shift().fill_null(LONGEST_PERIOD)
        few = col("flown").cum_sum(reverse=True) <= max(OUTLIER_SHARE * float(flown["flown"].sum()), FEW_OUTLIERS)
        outliers = flown.filter(
            ((gap > OUTLIER_GAP) & (gap > OUTLIER_GAP_FACTOR * usual_gap) & few).fill_null(False).cum_max()
        )
        if outliers.is_empty():
            return self
        message = Message("forecast.outlying_dates", count=int(outliers["flown"].sum()), first=outliers["sobt"][0])
        warnings.warn(OffblockWarning(message), stacklevel=2)
        return replace(self, end=flown["sobt"][len(flown) - len(outliers) - 1] + TICK)

    @property
    def flown(self) -> int:
        """How many of the departures have an off-block or take-off time to learn from."""
        return int(self._flown["flown"].sum())

    @property
    def flown_span(self) -> tuple[datetime, datetime]:
        return self._flown["sobt"][0], self._flown["sobt"][-1]

    @cached_property
    def last_report(self) -> datetime:
        """When the last of these departures was reported to have left. The log is taken to end then."""
        last_sobt = self.flown_span[1]
        known = departure_known(Timeline(self.ops.between(last_sobt - LONGEST_WAIT, last_sobt + TICK)))
        return time_of(known[np.isfinite(known)].max(initial=minute_of(last_sobt - LONGEST_WAIT)))

    @property
    def known_until(self) -> datetime:
        """The end of these days, less any flights that are only a schedule so far."""
        return min(self.end, max(self.last_report, self.flown_span[1]) + TICK)

    @cached_property
    def events(self) -> tuple[Event, ...]:
        """The events whose times the latest of these days have."""
        flights = self.ops.between(max(self.start, self.flown_span[1] - LONGEST_PERIOD), self.end).flights
        enough = min(FEWEST_FLIGHTS, self.flown / 2)
        scheduled = {event: flights["sibt" if event.is_arrival else "sobt"].is_not_null() for event in Event}
        logged = [event for event in Event if (scheduled[event] & flights[event.actual].is_not_null()).sum() > enough]
        return tuple(logged[:1] if self.for_a_trial else logged)

    def events_with(self, known: Collection[Event]) -> tuple[Event, ...]:
        """The events that a model forecasts after these days: those `known`, and any that there are enough to learn."""
        new = self.events if self.flown >= FEWEST_FLIGHTS else ()
        return tuple(event for event in Event if event in known or event in new)

    def split(self, share: float) -> tuple["Days", "Days"]:
        """The earliest `share` of the flown departures, and the rest: for holding data out by time."""
        later = self._flown.filter(col("flown").cum_sum() > share * self.flown)
        cut = later["sobt"][0] if len(later) else self.end
        return replace(self, end=cut), replace(self, start=cut)

    def latest(self, longest: timedelta) -> Operations:
        """The legs of the last days, with the inbounds of the first of them."""
        return self.ops.between(max(self.start, self.end - longest) - LONGEST_WAIT, self.end)

    def map(self, work: Callable[[Period], Result], label: str, earlier: timedelta | None = None) -> Iterator[Result]:
        """`work` on each period in order, on the cluster if there is one, with progress under `label`.

        A cluster is not sent the whole record. Work that reads `Period.record` says in `earlier` how far before the
        period's instants it reads. It may then also read LONGEST_LEAD beyond the period's context.
        """
        return self.map_each(repeat(work), label, earlier)

    def map_each(
        self, works: Iterable[Callable[[Period], Result]], label: str, earlier: timedelta | None = None
    ) -> Iterator[Result]:
        """Like `map`, with its own work for each period."""

        def piece(span: tuple[datetime, datetime], work: Callable[[Period], Result]) -> Callable[[], Result]:
            start, end = span
            read = context_span(start - earlier, end + LONGEST_LEAD) if earlier else context_span(start, end)
            return partial(_work_on, work, self._for_a_piece(*read), start, end, self._test)

        return track(in_order(map(piece, self.spans, works), self.executor), label, total=len(self.spans))

    def periods(self, label: str) -> Iterator[Period]:
        return replace(self, executor=None).map(lambda period: period, label)

    def timelines(self) -> Iterator[Timeline]:
        """Every leg of these days once, with no others around them."""
        return (Timeline(self.ops.between(start, end)) for start, end in self.spans)

    def sampler(self, *, most: int, seed: int = 0, draws: float = 1) -> Sampler:
        """A sampler whose draws are thinned, if need be, to give about `most` cases over all these days."""
        return Sampler(min(draws, most / (CASES_PER_DRAW * max(self.flown, 1))), seed)

    def training_cases(self, *, most: int, seed: int = 0, draws: float = 1) -> Iterator[Cases]:
        """The sampler's off-block cases, a batch for each period that has any."""
        sampler = self.sampler(most=most, seed=seed, draws=draws)
        batches = map(sampler.cases, self.periods(text("forecast.building_cases")))
        return (cases for cases in batches if len(cases))

    @cached_property
    def spans(self) -> list[tuple[datetime, datetime]]:
        """Equal periods, none over LONGEST_PERIOD, that together make up the days, less any with no departure."""
        if self.end <= self.start:
            return []
        count = max(math.ceil((self.end - self.start) / LONGEST_PERIOD), self.fewest_periods)
        edges = (self.start + (self.end - self.start) * step / count for step in range(count + 1))
        return [span for span in pairwise(edges) if self._departures["sobt"].is_between(*span, closed="left").any()]

    @cached_property
    def _taught(self) -> LearnedFlights:
        pieces = (partial(_listed, self._for_a_piece(*span), *span, self.teaches) for span in self.spans)
        return reduce(LearnedFlights.joined, in_order(pieces, self.executor), LearnedFlights())

    @cached_property
    def _departures(self) -> pl.DataFrame:
        departures = self.chosen.departures if self.chosen else self.ops.departures
        return departures.filter(col("sobt").is_between(self.start, self.end, closed="left"))

    @cached_property
    def _flown(self) -> pl.DataFrame:
        return self._departures.filter(col("flown") > 0)

    @property
    def _test(self) -> LegTest | None:
        return self.chosen.test if self.chosen else None

    def _for_a_piece(self, start: datetime, end: datetime) -> Record:
        """The record for work that reads only this span. A cluster is sent no more than that."""
        return self.ops if self.executor is None else _excerpt(self.ops, start, end)


def context_span(start: datetime, end: datetime) -> tuple[datetime, datetime]:
    """The scheduled times of all the legs that the cases of the departures from `start` up to `end` can see."""
    return start - LONGEST_LEAD - LOOK_BACK, end + LONGEST_OVERDUE + LOOK_AHEAD


def _is_new(learned: LearnedFlights, timeline: Timeline) -> Bools:
    return ~learned.covers(timeline)


def _is_taught(start: datetime, end: datetime, last_due: datetime, test: LegTest | None, timeline: Timeline) -> Bools:
    within = (minute_of(start) <= timeline.scheduled) & (timeline.scheduled < minute_of(end))
    # A schedule may show a cancellation long before the flight is due, and no model learns from that.
    is_due = timeline.scheduled <= minute_of(last_due)
    is_never_cancelled = np.isinf(timeline.fact("cancelled").first[0])
    is_over = np.isfinite(outcome_known(timeline)) & (is_due | is_never_cancelled)
    return np.asarray(within & is_over & (test(timeline) if test else True))


def _listed(ops: Record, start: datetime, end: datetime, test: LegTest) -> LearnedFlights:
    timeline = Timeline(ops.between(start, end))
    return LearnedFlights().including(timeline, test(timeline))


def _excerpt(ops: Record, start: datetime, end: datetime) -> Record:
    """A span of the record that can go to another machine. Unpacking and rewinding it are left to that machine."""
    if isinstance(ops, Rewound):
        return Rewound(_excerpt(ops.record, start, end), ops.when)
    return ops.excerpt(start, end) if isinstance(ops, Archive) else ops.between(start, end)


def _work_on(
    work: Callable[[Period], Result], ops: Record, start: datetime, end: datetime, test: LegTest | None
) -> Result:
    timeline = Timeline(ops.between(*context_span(start, end)))
    timeline.prepare()
    period = Period.of(timeline, start, end, ops)
    return work(period.only(test(timeline)) if test else period)
