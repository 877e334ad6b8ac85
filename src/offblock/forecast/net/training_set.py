"""What some days have to teach `net`: examples for its networks, and the history that it learns on the way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import accumulate, pairwise
from operator import call
from typing import Any

import numpy as np

from offblock.core.arrays import Bools, Floats
from offblock.core.meanwhile import meanwhile
from offblock.core.messages import text
from offblock.core.workers import in_threads
from offblock.forecast.cancellation import CancellationExamples
from offblock.forecast.cases import BATCHES_SIDE_BY_SIDE, PRESUMED, Cases, Period
from offblock.forecast.days import Days
from offblock.forecast.events import Event
from offblock.forecast.features.context import Context
from offblock.forecast.features.departure import departure_view
from offblock.forecast.features.disruption import disruption_index
from offblock.forecast.features.historical_means import HistoricalMeans
from offblock.forecast.features.history import History
from offblock.forecast.features.journey import journey_view
from offblock.forecast.features.own_columns import OwnColumns
from offblock.forecast.learned import departure_known
from offblock.forecast.net.examples import SCALING_CASES, RawExamples
from offblock.forecast.outcomes import outcomes
from offblock.forecast.sampling import BEFORE_SOBT, CASES_PER_DRAW, DAYS_AHEAD, SAME_DAY, Sampler
from offblock.handling.readiness.model import ReadyModel
from offblock.ops.damage import with_faulty_feed
from offblock.ops.hindsight import final_values
from offblock.ops.instants import DAY_MIN, minute_of
from offblock.ops.timeline import PLAIN_TAXI_OUT_MIN

DAMAGED_SHARE = 0.2
"""This share of the cases is seen through a faulty feed, so that the networks learn what silence is worth."""

WANTED_CASES = 200_000
WANTED_UPDATE_CASES = 40_000
WANTED_ADAPTING_CASES = 18_000
FEWEST_DRAWS = 1.2
MOST_DRAWS = 16
"""A small log is drawn from more often: more instants of a flight teach more than the same ones repeated.

Trained weights need fewer cases than random ones. A first fit from `base` needs fewest, while an update must set its
cases against the old ones that the model remembers.
"""

JOURNEY_DRAWS = 0.6
CANCELLATION_DRAWS = 0.6
"""These need fewer cases than off-block does: this share of its draws."""


@dataclass(frozen=True)
class Teaching:
    """What is the same for every period of one fit."""

    sampler: Sampler
    events: tuple[Event, ...]
    log_ends: float
    """The minute of the log's last report."""
    handling: ReadyModel | None
    own_columns: OwnColumns | None
    forward: bool
    """Whether a case's habits come only from the periods before its own."""


@dataclass
class TrainingSet:
    history: History
    departures: list[RawExamples] = field(default_factory=list)
    journeys: list[RawExamples] = field(default_factory=list)
    cancellations: list[CancellationExamples] = field(default_factory=list)
    worst_disruption: Floats = field(default_factory=lambda: np.zeros(2))
    """The most disrupted day; see `disruption_index`."""

    @classmethod
    def of(
        cls,
        days: Days,
        history: History,
        handling: ReadyModel | None,
        *,
        most: int,
        seed: int,
        own_columns: OwnColumns | None = None,
        forward: bool = False,
        wanted: int = WANTED_CASES,
    ) -> "TrainingSet":
        """From about `wanted` up to about `most` off-block cases of `days`. `history` was learned before them.

        A case also sees the history of the other days among `days`, which makes the most of a short log. With
        `forward` it sees only that of the periods before its own, as a forecast does, and learns that it can be stale.
        """
        draws = float(np.clip(wanted / (CASES_PER_DRAW * days.flown), FEWEST_DRAWS, MOST_DRAWS))
        sampler = days.sampler(most=most, seed=seed, draws=draws)
        teaching = Teaching(
            sampler,
            days.events,
            log_ends=minute_of(days.last_report),
            handling=handling,
            own_columns=own_columns,
            forward=forward,
        )
        whole = cls(history)
        works: Iterator[Callable[[Period], TrainingSet]]
        if days.executor:
            # Counting is quick, and runs ahead, so that no period's cases wait for those of the period before.
            histories = accumulate(days.map(History.of, text("forecast.counting")), History.then, initial=history)
            works = (partial(_of_period, teaching, earlier, including) for earlier, including in pairwise(histories))
        else:
            # Here each period is begun only once the one before it has been added.
            works = (partial(_of_period, teaching, whole.history, None) for _ in days.spans)
        for part in days.map_each(works, text("forecast.building_cases")):
            whole.add(part)
        return whole

    def add(self, later: "TrainingSet") -> None:
        self.history = later.history
        self.departures += later.departures
        self.journeys += later.journeys
        self.cancellations += later.cancellations
        self.worst_disruption = np.maximum(self.worst_disruption, later.worst_disruption)


def _of_period(teaching: Teaching, earlier: History, including: History | None, period: Period) -> TrainingSet:
    """`earlier` is the history before the period. `including` has the period too, if that has been counted yet."""
    # Drawing the cases keeps only one core busy, so these two are worked out beside it.
    legs = len(period.timeline)
    history = meanwhile(lambda: including or earlier.then(History.of(period)), rows=legs)
    cancellations = meanwhile(partial(_cancellations, teaching, period), rows=legs)
    random = np.random.default_rng([teaching.sampler.seed, abs(int(period.start.timestamp()))])
    damaged = period.with_timeline(with_faulty_feed(period.timeline, random))
    delay, waiting = _departure_outcomes(teaching, period)

    def examples_of(context: Context, cases: Cases) -> RawExamples:
        if cases.event is Event.OFFBLOCK:
            departure = departure_view(context, cases, teaching.handling)
            return RawExamples.of(departure, delay[cases.rows], waiting[cases.rows])
        journey = journey_view(context, cases)
        outcome = outcomes(period, cases.event, cases.rows)
        from_stand = outcome + cases.due - cases.sobt - delay[cases.rows]
        return RawExamples.of(journey, np.where(journey.on_stand, from_stand, outcome), np.zeros(len(cases), bool))

    def examples_in(account: Period) -> list[tuple[Event, RawExamples]]:
        """Those of the drawn cases that are seen through this account of the period."""
        seen = (replace(cases[is_damaged == (account is damaged)], period=account) for cases, is_damaged in drawn)
        batches = [batch for cases in seen if len(cases) for batch in cases.batches(BATCHES_SIDE_BY_SIDE)]
        context = _context_for(batches, account, habits, teaching.own_columns)
        built = in_threads(partial(examples_of, context), batches, count=period.timeline.threads)
        return [(batch.event, examples) for batch, examples in zip(batches, built, strict=True)]

    on_stand = teaching.sampler.departures(period, ~np.isnan(delay), SAME_DAY + DAYS_AHEAD)
    on_stand = on_stand[on_stand.now <= teaching.log_ends]
    all_cases = (on_stand, *_journey_cases(teaching, period))
    drawn = [(cases, random.random(len(cases)) < DAMAGED_SHARE) for cases in all_cases]
    habits = HistoricalMeans(earlier, period) if teaching.forward else HistoricalMeans(history(), period, learned=True)
    # One account of the period is done with before the other, since the context of each takes much memory.
    examples = sorted([*examples_in(period), *examples_in(damaged)], key=lambda each: each[0].order)
    return TrainingSet(
        history=history(),
        departures=[part for event, part in examples if event is Event.OFFBLOCK],
        journeys=[part for event, part in examples if event is not Event.OFFBLOCK],
        cancellations=cancellations(),
        worst_disruption=disruption_index(on_stand[:: 1 + len(on_stand) // SCALING_CASES]),
    )


def _context_for(batches: list[Cases], period: Period, habits: HistoricalMeans, own: OwnColumns | None) -> Context:
    """Another thread meanwhile judges the feed's silences, for which every batch would otherwise wait."""
    works: list[Callable[[], Any]] = [
        lambda: Context(period, habits, own),
        lambda: [batch.heard_until for batch in batches],
    ]
    context: Context = in_threads(call, works, count=period.timeline.threads)[0]
    return context


def _departure_outcomes(teaching: Teaching, period: Period) -> tuple[Floats, Bools]:
    """Each leg's off-block delay, and whether that is only the least it can be, since the leg was still waiting."""
    timeline = period.timeline
    if Event.OFFBLOCK in teaching.events:
        delay = outcomes(period)
    else:
        delay = outcomes(period, Event.TAKEOFF) - PLAIN_TAXI_OUT_MIN
    overdue_min = teaching.log_ends - timeline.sobt
    rows = np.flatnonzero(np.isinf(departure_known(timeline)) & (overdue_min > 0) & (overdue_min < DAY_MIN))
    at_the_end = period.cases(rows, np.full(len(rows), teaching.log_ends))
    expected = np.fmax(at_the_end.announced_for(at_the_end.rows), at_the_end.in_block)
    report = "aobt" if Event.OFFBLOCK in teaching.events else "atot"
    waiting = np.zeros(len(delay), bool)
    waiting[at_the_end.rows] = at_the_end.chance_unreported(report, at_the_end.rows, expected) < PRESUMED
    delay[waiting] = np.floor(overdue_min[waiting]) + 1 - (0 if report == "aobt" else PLAIN_TAXI_OUT_MIN)
    return delay, waiting


def _journey_cases(teaching: Teaching, period: Period) -> Iterator[Cases]:
    sampler = replace(teaching.sampler, draws=teaching.sampler.draws * JOURNEY_DRAWS)
    return (sampler.cases(period, event) for event in teaching.events if event is not Event.OFFBLOCK)


def _cancellations(teaching: Teaching, period: Period) -> list[CancellationExamples]:
    """Only cases before SOBT: a plain log shows a cancellation at SOBT, so none would ever seem to come later."""
    timeline = period.timeline
    decided = np.isfinite(departure_known(timeline)) | (final_values(timeline, "cancelled") > 0)
    # Drawing a small log's few cancellations more than once would make them count as more evidence than they are.
    sampler = replace(teaching.sampler, draws=min(teaching.sampler.draws * CANCELLATION_DRAWS, 1))
    cases = sampler.departures(period, decided & (timeline.sobt <= teaching.log_ends), BEFORE_SOBT, milestones=False)
    return in_threads(CancellationExamples.of, cases.batches(BATCHES_SIDE_BY_SIDE)) if len(cases) else []
