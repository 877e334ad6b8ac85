"""When a departure raises each kind of alert. The margins are those of A-CDM, where it has any."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools, Floats, first_known
from offblock.core.distribution import Distribution
from offblock.forecast.cases import Cases
from offblock.forecast.onward import inbound_presumed_in
from offblock.forecast.protocol import Prediction
from offblock.forecast.table import LATE_AFTER_MIN
from offblock.handling.readiness.model import ReadyModel
from offblock.ops.ready import known_ready_times
from offblock.ops.standards import SLOT_CLOSES_MIN, MinimumTurns
from offblock.ops.timeline import PLAIN_TAXI_OUT_MIN
from offblock.web.board.alerts import LIKELY, AlertCheck

TARGET_MARGIN_MIN = 5
"""A-CDM: an aircraft must be ready within this long of its TOBT, and start up within this long of its TSAT."""

EOBT_MARGIN_MIN = 15
"""A-CDM: a flight plan must be updated when the flight moves further than this from its EOBT."""

READY_LATE_MIN = 10
"""A forecast ready time this long past TOBT is twice the margin, and so is no mere noise."""

LONG_OVERDUE_MIN = 25
"""Ten minutes past the point at which a flight counts as late, and before its delay reaches half an hour."""

LONG_DELAY_MIN = 60
LONG_DELAY_CHANCE = 1 / 3
"""Chosen on Seattle and Phoenix on 18 December 2021, as the lowest at which nine in ten flagged flights were late."""

SERIOUS_DELAY_MIN = 30
FAIRLY_SURE = 0.8
"""A late inbound is urgent once the median delay is SERIOUS_DELAY_MIN, with this chance of being late or cancelled."""

TASKS_WATCHED_MIN = 120
"""Handling tasks are chased only this close to SOBT."""

FEWEST_TURNS = 10
"""An airport's usual time between two milestones needs this many flights."""


def long_delay(delay: Distribution, retimed_by_min: Floats | float = 0) -> AlertCheck:
    """A long delay is well possible. That is urgent only if the median is late too."""
    # Delays are whole minutes, so "more than 59" is "60 or more".
    chance = delay.chance_over(retimed_by_min + LONG_DELAY_MIN - 1)
    is_late = delay.median() > retimed_by_min + LATE_AFTER_MIN
    return AlertCheck("long_delay", chance >= LONG_DELAY_CHANCE, {"percent": 100 * chance}, is_late)


class DepartureAlerts:
    """The alerts of some departures that are still on stand, all as of one instant.

    Each `AlertCheck` has an alert's code, which flights raise it, the numbers for its sentence, and where it is urgent.
    Times are minutes since 1970, but a prediction's delay and ready time count from SOBT. A comparison with an unknown
    time is false, so a flight that lacks a time raises no alert about it. `in_block` is each inbound's time.
    """

    def __init__(
        self, cases: Cases, prediction: Prediction, in_block: Floats, turns: MinimumTurns, handling: ReadyModel | None
    ) -> None:
        self._cases = cases
        self._prediction = prediction
        self._p_cancel = prediction.cancellation_chance(cases)
        self._handling = handling
        self._tobt = cases.known("tobt")
        self._tsat = cases.known("tsat")
        self._is_ready = ~np.isnan(known_ready_times(cases.timeline, cases.rows, cases.now))
        self._turn_ends = np.where(inbound_presumed_in(cases), np.nan, in_block) + cases.minimum_turn(turns)

    def __iter__(self) -> Iterator[AlertCheck]:
        yield from self._aircraft()
        yield from self._late_inbound()
        yield from self._missed_times()
        yield from self._plans()
        yield from self._forecasts()
        yield self._slot()
        yield self._boarding()
        if self._handling:
            yield self._tasks(self._handling)

    def _aircraft(self) -> Iterator[AlertCheck]:
        """The aircraft has come back, or is not coming."""
        cases, timeline = self._cases, self._cases.timeline
        # These flights are on stand, so one that was ever reported off block has come back.
        yield AlertCheck("returned", timeline.fact("aobt").first.known[cases.rows] <= cases.now, {})
        diverted = timeline.fact("diverted").is_set(cases.inbound, cases.now)
        yield AlertCheck("inbound_diverted", diverted & np.isnan(cases.known("aibt", cases.inbound)), {})
        stranded = cases.period.rotations.stranded(cases.rows, cases.now)
        yield AlertCheck("inbound_cancelled", stranded & ~self._is_ready, {})

    def _late_inbound(self) -> Iterator[AlertCheck]:
        """In-block plus the minimum turn is past the plan. Once the turn could have ended, that is history."""
        cases = self._cases
        still_turning = (self._turn_ends > cases.now) & ~self._is_ready
        median = self._prediction.delay.median()
        serious = (median >= SERIOUS_DELAY_MIN) & (self._chance_later_than(LATE_AFTER_MIN) >= FAIRLY_SURE)

        past_plan = self._turn_ends - cases.planned
        too_late = still_turning & np.isnan(self._tobt) & (past_plan > EOBT_MARGIN_MIN)
        yield AlertCheck("inbound_too_late", too_late, {"minutes": past_plan}, serious)

        past_tobt = self._turn_ends - self._tobt
        too_late = still_turning & (past_tobt > TARGET_MARGIN_MIN)
        yield AlertCheck("inbound_too_late_for_tobt", too_late, {"minutes": past_tobt}, median > LATE_AFTER_MIN)

    def _missed_times(self) -> Iterator[AlertCheck]:
        """A time has passed, and the aircraft is still on stand. While the feed has stopped, so does this clock."""
        cases = self._cases
        now = np.floor(cases.heard_until)
        cleared_for = np.fmax(self._tsat, self._slot_off_block)
        overdue = now - np.fmax.reduce([cases.planned, self._tobt, cleared_for])
        yield AlertCheck("long_overdue", overdue >= LONG_OVERDUE_MIN, {"minutes": overdue})

        past_tsat = now - self._tsat
        tsat_missed = past_tsat > TARGET_MARGIN_MIN
        yield AlertCheck("tsat_missed", tsat_missed & ~self._is_ready, {"minutes": past_tsat})
        yield AlertCheck("start_up_late", tsat_missed & self._is_ready, {"minutes": past_tsat})

        past_tobt = now - self._tobt
        tobt_missed = (past_tobt > TARGET_MARGIN_MIN) & ~self._is_ready
        awaits_clearance = tobt_missed & (now <= cleared_for + TARGET_MARGIN_MIN)
        if awaits_clearance.any():
            # Where ready times are not reported, such an aircraft may well be ready.
            tobt_missed &= ~(awaits_clearance & np.isnan(self._usual_minutes("ardt", "aobt")))
        yield AlertCheck("tobt_missed", tobt_missed, {"minutes": past_tobt})

    def _plans(self) -> Iterator[AlertCheck]:
        """The TOBT is gone, or disagrees with the flight plan."""
        cases = self._cases
        had_tobt = cases.timeline.fact("tobt").first.known[cases.rows] <= cases.now
        yield AlertCheck("tobt_deleted", had_tobt & np.isnan(self._tobt), {})
        apart = np.abs(self._tobt - cases.known("eobt"))
        yield AlertCheck("eobt_differs", apart > EOBT_MARGIN_MIN, {"minutes": apart}, urgent=False)

    def _forecasts(self) -> Iterator[AlertCheck]:
        """Nothing has gone wrong yet, but the model expects it to."""
        cases, ready = self._cases, self._prediction.ready
        yield AlertCheck("cancellation_likely", self._p_cancel >= LIKELY, {"percent": 100 * self._p_cancel})

        retimed_by = np.nan_to_num(cases.known("sobt") - cases.sobt)
        yield long_delay(self._prediction.delay, retimed_by)

        if ready is not None:
            # As on the row, an aircraft is ready by the time that it leaves.
            past_tobt = cases.sobt + np.minimum(ready, self._prediction.delay.median()) - self._tobt
            not_yet_missed = cases.now <= self._tobt + TARGET_MARGIN_MIN
            yield AlertCheck("ready_after_tobt", (past_tobt >= READY_LATE_MIN) & not_yet_missed, {"minutes": past_tobt})

    def _slot(self) -> AlertCheck:
        """The aircraft will probably leave its stand too late to take off within its slot."""
        latest = self._slot_off_block + SLOT_CLOSES_MIN - self._cases.sobt
        chance = np.where(np.isnan(latest), 0, self._prediction.delay.chance_over(np.nan_to_num(latest)))
        return AlertCheck("slot_at_risk", chance >= LIKELY, {"percent": 100 * chance})

    def _tasks(self, handling: ReadyModel) -> AlertCheck:
        """A task on the critical path is past its latest start."""
        cases = self._cases
        tasks = pl.repeat(None, len(cases), dtype=pl.String, eager=True)
        in_block = self._prediction.in_block_of(cases)
        inbound_is_to_come = in_block > cases.now
        on_stand = np.flatnonzero(~inbound_is_to_come & (cases.lead < TASKS_WATCHED_MIN))
        if len(on_stand):
            turning = cases[on_stand]
            bars = handling.gantt(
                turning.timeline,
                turning.rows,
                turning.now,
                in_block[on_stand],
                reporting=turning.period.reporting,
            )
            overdue = bars.filter("overdue").unique("case", keep="first")
            tasks.scatter(on_stand[overdue["case"].to_numpy()], overdue["task"])
        return AlertCheck("task_not_started", tasks.is_not_null().to_numpy(), {"task": tasks})

    def _boarding(self) -> AlertCheck:
        """Boarding is later than usual at an airport that reports it.

        A model that follows the tasks judges better whether the report is merely lost, so beside it this is not urgent.
        """
        cases = self._cases
        late: Bools = np.zeros(len(cases), bool)
        if "boarding" in cases.timeline.task_names:
            leaves = np.fmax(first_known(self._tobt, cases.planned), self._turn_ends)
            due = leaves - self._usual_minutes("boarding_start", "aobt")
            begun = first_known(cases.known("boarding_start"), cases.known("boarding_end"))
            late = (cases.now >= due + TARGET_MARGIN_MIN) & np.isnan(begun) & ~self._is_ready
        return AlertCheck("boarding_not_started", late, {}, urgent=self._handling is None)

    def _chance_later_than(self, minutes: float) -> Floats:
        """The chance that each flight is cancelled, or else leaves more than `minutes` late."""
        return self._p_cancel + (1 - self._p_cancel) * self._prediction.delay.chance_over(minutes)

    @cached_property
    def _slot_off_block(self) -> Floats:
        """The off-block time that would meet each CTOT exactly."""
        ctot = self._cases.known("ctot")
        if np.isnan(ctot).all():
            return ctot
        return ctot - np.nan_to_num(self._usual_minutes("aobt", "atot"), nan=PLAIN_TAXI_OUT_MIN)

    def _usual_minutes(self, start: str, end: str) -> Floats:
        """The median time between two milestones at each flight's airport; NaN unless most flights report both."""
        cases, timeline = self._cases, self._cases.timeline
        origin = timeline.codes("origin")
        # The last entry of a timeline's array is that of row −1, which is no leg.
        rows = np.flatnonzero(np.isin(origin[:-1], origin[cases.rows]))
        now = np.full(len(rows), cases.now[0])
        began = timeline.at(start, rows, now)
        ended = timeline.at(end, rows, now)
        done = pl.DataFrame({"airport": origin[rows], "took": ended - began}, nan_to_null=True).filter(~np.isnan(ended))
        with_both_times = col("took").count()
        reported = (with_both_times >= FEWEST_TURNS) & (2 * with_both_times > pl.len())
        usual = done.group_by("airport").agg(pl.when(reported).then(col("took").median()))
        minutes = np.full(origin.max() + 1, np.nan)
        minutes[usual["airport"].to_numpy()] = usual["took"].to_numpy()
        return minutes[origin[cases.rows]]
