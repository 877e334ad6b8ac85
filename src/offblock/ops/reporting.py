"""What silence means: how reliably each kind of report has been arriving, judged from the facts known at the time.

A leg with no off-block time may still be on stand. But its message may also be lost or late, this user may never have
that column, or the whole feed may have stopped, as it has in an old export or in tomorrow's schedule.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools, Floats, Ints, first_known
from offblock.core.memo import Memo
from offblock.ops.assembly.updates import told_by_feeds
from offblock.ops.fields import MOVEMENTS, PLANNED
from offblock.ops.instants import DAY_MIN, to_minutes
from offblock.ops.schema import ESTIMATES
from offblock.ops.timeline import PLAIN_TAXI_OUT_MIN, Timeline
from offblock.ops.windows import Window, WindowQuery, occupancy

ARRIVAL_REPORTS = ("aldt", "aibt")
"""These come from the destination. All other reports come from the origin."""

RECENT_MIN = 18 * 60
"""Reliability is judged on the reports of this many minutes."""

LOST_AFTER_SCHEDULE_MIN = 360
LOST_AFTER_MOVEMENT_MIN = 180
"""A report counts as lost this long after it was due, going by the schedule or by the leg's actual off-block."""

UNPROVEN_LOSS = 0.15
"""The share of reports that a feed is taken to lose before it has delivered any. It counts as one report."""

AIRPORT_PRIOR_REPORTS = 5
"""An airport's figures lean toward the whole feed's, as if it had this many more reports like those."""

STOPPED_EVIDENCE = 5
"""The feed counts as stopped once a working one would be silent so long with a chance below exp(-5), or 0.7%."""

OVERDUE_STEPS_MIN = (0, 10, 20, 45, 120, 480)
"""An awaited report adds to the evidence each time that it becomes this much overdue."""

ON_STAND_WEIGHT = 0.45
UNDER_WAY_WEIGHT = 0.8
"""Reports are not independent, so each counts for less. One storm holds many flights on stand, but few in the air."""

SHORTEST_SILENCE_MIN = 2
BLOCK_PADDING_MIN = 5
"""A flight is expected to need this much less than its scheduled block time."""

TASKS_STOPPED_WHEN = ((60, 4), (120, 3), (300, 2), (RECENT_MIN, 0))
"""Pairs of minutes and departures. An airport's task times have stopped if none came in that many minutes, although
that many departures left."""

TASK_LEAD_MIN = 30
"""The departures in the first so many minutes of such a silence do not count, since their tasks may have been over."""

STILL_TO_COME_ON_STAND = {-30: 1, -15: 0.99, -5: 0.75, 0: 0.42, 15: 0.2, 60: 0.065, 120: 0.025, 240: 7e-3, 1440: 1e-4}
STILL_TO_COME_UNDER_WAY = {-30: 1, -20: 0.97, 0: 0.45, 10: 0.17, 20: 0.07, 45: 0.015, 90: 3e-3, 240: 5e-4, 1440: 1e-5}
"""The share of movements that are still to come so many minutes after their expected time, among US flights."""

_THOUSANDTHS = 1000
"""Evidence is summed in whole thousandths, so that a total does not depend on what lies before it."""


@dataclass(frozen=True)
class Reliability:
    """For each case, the share of recent reports that never came, and the mean minutes that the others took."""

    loss: Floats
    lag_min: Floats
    missing: Floats
    """How many reports are known to be missing. Where none is, `loss` is only a guess about a new feed."""


class Reporting:
    """The reports of one timeline. A report's `kind` is the name of an actual time, such as aobt or boarding_start."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._deliveries = Memo[str, _Deliveries]()

    def prepare(self, kinds: Iterable[str]) -> None:
        """Count the reports of these kinds now, and not when they are first asked about."""
        for kind in kinds:
            self._deliveries_of(kind)

    def last_report(self, now: Floats) -> Floats:
        """The minute of the last report up to `now`, of a movement, a task, an estimate or a change of plan.

        An editor's decision is no report. It is minus infinity if there was none.
        """
        return np.asarray(self._report_times[np.searchsorted(self._report_times, now, "right") - 1])

    def stopped(self, now: Floats) -> Bools:
        """Whether so many reports have fallen due since the last one that the feed, not the flights, must be stuck."""
        return self.evidence_of_a_stop(now) >= STOPPED_EVIDENCE

    def evidence_of_a_stop(self, now: Floats) -> Floats:
        """Minus the logarithm of the chance that a working feed would have been silent since its last report."""
        last_report = self.last_report(now)
        if (now - last_report < SHORTEST_SILENCE_MIN).all():
            return np.zeros(len(now))
        times, running_total = self._surprises
        first, last = (np.searchsorted(times, when, "right") for when in (last_report, now))
        return np.asarray((running_total[last] - running_total[first]) / _THOUSANDTHS)

    def tasks_stopped(self, rows: Ints, now: Floats) -> Bools:
        """Whether task times have stopped coming from the airport of each of `rows`, or have never come."""
        task_reports, departures = self._task_reports_and_departures
        query = WindowQuery(self._timeline.codes("origin")[rows], now)
        stopped = np.zeros(len(rows), bool)
        for span_min, fewest_departures in TASKS_STOPPED_WHEN:
            ((reported,),) = task_reports.over(query, span_min)
            ((left,),) = departures.over(query, span_min - TASK_LEAD_MIN)
            stopped |= (reported == 0) & (left >= fewest_departures)
        return stopped

    def reliability(self, kind: str, rows: Ints, now: Floats) -> Reliability:
        """How this kind of report had lately been arriving from the airport that owes it for each of `rows`."""
        return self.reliability_at(kind, _reporting_airport(self._timeline, kind)[rows], now)

    def reliability_at(self, kind: str, airports: Ints, now: Floats) -> Reliability:
        """The same for airports, which are given by their codes in the timeline."""
        return self._deliveries_of(kind).reliability(airports, now)

    def chance_unreported(self, kind: str, rows: Ints, expected: Floats, now: Floats) -> Floats:
        """The chance that a movement with no report has happened all the same, if it was `expected` at that minute."""
        chance = np.zeros(len(rows))
        possible = np.flatnonzero(now - expected > min(STILL_TO_COME_ON_STAND))
        if not len(possible):
            return chance
        under_way = self._timeline.gone(rows[possible], now[possible])
        reports = self.reliability(kind, rows[possible], now[possible])
        overdue_min = (now - expected)[possible]
        to_come = _share_to_come(overdue_min, under_way)
        lost = reports.loss * (1 - to_come)
        on_its_way = (1 - reports.loss) * (_share_to_come(overdue_min - reports.lag_min, under_way) - to_come)
        chance[possible] = (lost + on_its_way) / (lost + on_its_way + to_come)
        return chance

    def _deliveries_of(self, kind: str) -> "_Deliveries":
        return self._deliveries.get(kind, partial(_Deliveries, self._timeline, kind))

    @cached_property
    def _task_reports_and_departures(self) -> tuple[Window, Window]:
        timeline = self._timeline
        origin = timeline.codes("origin")
        kinds = [f"{task}_{side}" for task in timeline.task_names for side in ("start", "end")]
        known = np.array([timeline.fact(kind).first.known for kind in kinds]).ravel()
        return Window(np.tile(origin, len(kinds)), known), Window(origin, timeline.fact("aobt").first.known)

    @cached_property
    def _report_times(self) -> Floats:
        timeline = self._timeline
        movements = (timeline.fact(name).first.known for name in MOVEMENTS)
        tasks = (
            timeline.fact(f"{task}_{side}").first.known for task in timeline.task_names for side in ("start", "end")
        )
        # Other facts, such as a cancellation, have only an assumed time if they first came from a plain table.
        changes = told_by_feeds(timeline.ops.updates).filter(col("field").is_in([*ESTIMATES, *PLANNED]))
        reports = (*movements, *tasks, to_minutes(changes["known_at"]))
        known = np.concatenate([times[np.isfinite(times)] for times in reports])
        return np.append(-np.inf, pl.Series(known).unique().sort().to_numpy())

    @cached_property
    def _surprises(self) -> tuple[Floats, Ints]:
        """The sorted minutes at which an awaited report became more overdue, and the running total of the evidence."""
        timeline = self._timeline
        aobt_known, aobt = timeline.fact("aobt").first
        atot_known, atot = timeline.fact("atot").first
        left_known = np.minimum(aobt_known, atot_known)
        left = np.where(aobt_known <= atot_known, aobt, atot - PLAIN_TAXI_OUT_MIN)
        rows = np.append(np.arange(len(timeline)), -1)
        announced = (
            timeline.at(name, rows, np.nan_to_num(timeline.sobt)) for name in ("sobt", "eobt", "tobt", "tsat", "ctot")
        )
        arrives = left + timeline.sibt - timeline.sobt - BLOCK_PADDING_MIN
        parts = [
            self._overdue(("aobt", "atot"), reduce(np.fmax, announced), timeline.posted_at, under_way=False),
            self._overdue(("atot",), aobt + PLAIN_TAXI_OUT_MIN, aobt_known, under_way=True),
            self._overdue(("aldt", "aibt"), arrives, left_known, under_way=True),
        ]
        times, evidence = (np.concatenate(each) for each in zip(*parts, strict=True))
        order = np.argsort(times)
        return times[order], np.append(0, np.rint(evidence[order] * _THOUSANDTHS).astype(np.int64).cumsum())

    def _overdue(
        self, kinds: tuple[str, ...], expected: Floats, awaited_from: Floats, *, under_way: bool
    ) -> tuple[Floats, Floats]:
        """When the legs with no report of any of these kinds reached each of OVERDUE_STEPS_MIN, and the evidence."""
        timeline = self._timeline
        endings = (*MOVEMENTS[MOVEMENTS.index(kinds[0]) :], "cancelled", "diverted")
        ended = reduce(np.fmin, (timeline.fact(name).first.known for name in endings))
        awaited = np.flatnonzero(expected < ended)
        expected, awaited_from, ended = expected[awaited], awaited_from[awaited], ended[awaited]
        steps_min = np.array(OVERDUE_STEPS_MIN)
        at_each_step = expected + steps_min[:, None]
        step, leg = np.nonzero((awaited_from <= at_each_step) & (at_each_step < ended))
        reached = at_each_step[step, leg]
        last_report = self.last_report(reached)
        # A busy feed is hardly ever silent, which leaves next to nothing to work out.
        in_silence = np.flatnonzero(reached - last_report >= SHORTEST_SILENCE_MIN)
        if not len(in_silence):
            return np.empty(0), np.empty(0)
        step, rows, last_report = step[in_silence], awaited[leg[in_silence]], last_report[in_silence]
        loss = np.minimum.reduce([self.reliability(kind, rows, last_report).loss for kind in kinds])
        shares = np.append(1, _share_to_come(steps_min, np.array(under_way)))
        earlier_share, share = shares[step], shares[step + 1]
        # A report is still absent if it was lost, or if its movement is still to come. The surprise is minus the
        # logarithm of the chance of that at this step, given that it was absent at the step before.
        surprise = np.log((loss + (1 - loss) * earlier_share) / (loss + (1 - loss) * share))
        return reached[in_silence], surprise * (UNDER_WAY_WEIGHT if under_way else ON_STAND_WEIGHT)


class _ReportCounts(NamedTuple):
    delivered: Window
    """The reports that came, each with the minutes that it took."""
    missing: Window
    """Its balance at an instant is the number of reports that then count as lost."""


class _Deliveries:
    """The reports of one kind that came, and those that are missing, by airport and for the whole feed."""

    def __init__(self, timeline: Timeline, kind: str) -> None:
        known, happened = timeline.fact(kind).first
        # Limiting both to a day after the schedule keeps them within the legs that a forecast may see.
        latest = timeline.scheduled + DAY_MIN
        delivered = np.where(known < latest, known, np.nan)
        lag_min = np.clip(np.nan_to_num(delivered - happened), 0, LOST_AFTER_MOVEMENT_MIN)
        missed = np.minimum(np.maximum(_missed_at(timeline, kind), timeline.posted_at), latest)
        excused = np.minimum(timeline.fact("cancelled").first.known, timeline.fact("diverted").first.known)
        # A report is missing until it comes, or its flight is cancelled or diverted, or it is too old to count.
        settled = reduce(np.fmin, [known, excused, missed + RECENT_MIN])
        self._whole_feed, self._by_airport = (
            _ReportCounts(Window(group, delivered, lag_min), occupancy(group, missed, settled))
            for group in (np.zeros(len(known), np.int64), _reporting_airport(timeline, kind))
        )

    def reliability(self, airports: Ints, now: Floats) -> Reliability:
        unproven = Reliability(np.full(len(now), UNPROVEN_LOSS), np.zeros(len(now)), np.zeros(len(now)))
        whole_feed = _weighed(self._whole_feed, WindowQuery(np.zeros_like(airports), now), unproven, 1)
        return _weighed(self._by_airport, WindowQuery(airports, now), whole_feed, AIRPORT_PRIOR_REPORTS)


def _weighed(counts: _ReportCounts, query: WindowQuery, prior: Reliability, reports: int) -> Reliability:
    """The recent reports of some groups, together with a `prior` that counts as that many more `reports`."""
    ((came, total_lag_min),) = counts.delivered.over(query, RECENT_MIN)
    lost = counts.missing.balance(query)
    return Reliability(
        loss=(lost + reports * prior.loss) / (lost + came + reports),
        lag_min=(total_lag_min + reports * prior.lag_min) / (came + reports),
        missing=lost,
    )


def _missed_at(timeline: Timeline, kind: str) -> Floats:
    """When each leg's report of this kind would count as lost, if it had not come by then."""
    later = MOVEMENTS[MOVEMENTS.index(kind) + 1 :] if kind in MOVEMENTS else MOVEMENTS
    later_movement_known = reduce(np.minimum, (timeline.fact(name).first.known for name in later), np.array(np.inf))
    scheduled = timeline.sibt if kind in ARRIVAL_REPORTS else timeline.sobt
    left_known, left = timeline.fact("aobt").first
    by_schedule = scheduled + LOST_AFTER_SCHEDULE_MIN
    by_movement = np.maximum(scheduled + (left - timeline.sobt) + LOST_AFTER_MOVEMENT_MIN, left_known)
    waited = np.where(left_known <= by_schedule, first_known(by_movement, by_schedule), by_schedule)
    return np.asarray(np.minimum(later_movement_known, waited))


def _reporting_airport(timeline: Timeline, kind: str) -> Ints:
    return timeline.codes("destination" if kind in ARRIVAL_REPORTS else "origin")


def _share_to_come(overdue_min: Floats, under_way: Bools) -> Floats:
    """Once a leg is known to be under way, its later movements come much closer to their expected times."""
    on_stand, moving = (
        np.interp(overdue_min, list(curve), np.log(list(curve.values())))
        for curve in (STILL_TO_COME_ON_STAND, STILL_TO_COME_UNDER_WAY)
    )
    return np.asarray(np.exp(np.where(under_way, moving, on_stand)))
