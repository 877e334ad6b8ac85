"""Each row's scheduled and actual times, from whatever mix of dates, clocks and durations it has.

An actual time is read from its own cell, the schedule and the times before it, so erasing later cells never
changes it. It is counted back from a later one only where the layout gives nothing else, as with ground minutes.

A clock with no date is placed in a window of 24 hours. The constants say how many hours of that window lie before
the time that was expected. The rest lie after it, since flights are far more often late than early.
"""

from collections.abc import Callable
from functools import cache, cached_property, partial

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats, first_known
from offblock.core.messages import Message
from offblock.ops.fields import MOVEMENTS
from offblock.ops.instants import DAY_MIN
from offblock.ops.standards import MinimumTurns
from offblock.readers.layouts.task_names import TASK_TIME
from offblock.readers.tables.columns import Columns
from offblock.readers.tables.estimates import is_estimate, still_to_come
from offblock.readers.tables.times import Place, Times

_EARLY_DEPARTURE_H = 4
_EARLY_IF_DELAYED_H = 0.5
_EARLY_ARRIVAL_H = 8
_EITHER_SIDE_H = 12
_LONGEST_GROUND_H = 22
_UNSCHEDULED_INBOUND_H = 14
_EARLY_HANDLING_H = 10
_DUE_OUT_BEFORE_INBOUND_H = 6

_DOUBTFULLY_EARLY_OUT_MIN = 90
_DOUBTFULLY_EARLY_IN_MIN = 150
"""A bare clock that is earlier than this is as likely to be nearly a day late."""

_UNLIKELY_DELAY_MIN = 3 * 60
_LONG_TAXI_MIN = 60
_OTHER_GROUND_TIMES = ("ardt", "withdrawn_at", "posted_at", "paired_at")
_OTHER_END_OF_TAXI = {"aobt": "atot", "atot": "aobt", "aldt": "aibt", "aibt": "aldt"}

# What is expected where a row says nothing. These only choose the day of a clock, so they can be rough.
_USUAL_TAXI_OUT_MIN = 20
_SHORT_BLOCK_MIN = 60
_LONG_BLOCK_MIN = 8 * 60


def has_inbound_schedule(columns: Columns) -> bool:
    return "inbound_sibt" in columns or "scheduled_ground" in columns


class LegTimes:
    """The times of each row's leg, and of its inbound leg, in minutes since 1970 in UTC.

    `table` has the columns that were read before the times: the airports, and any flags. `status` is what
    the rows say in words.
    """

    def __init__(self, times: Times, table: dict[str, pl.Series], status: pl.Series | None = None) -> None:
        self.times = times
        self.columns = times.columns
        self.table = table
        self.is_delayed = (
            np.zeros(len(self.columns), bool) if status is None else status.eq_missing("delayed").to_numpy()
        )
        self.origin = Place(table["origin"])
        self.destination = Place(table["destination"])
        self.landed_at = Place(table["landed_at"]) if "landed_at" in table else self.destination

    def all(self) -> dict[str, Floats]:
        """Every time that the sheet gives, by our name for it."""
        found = {"sobt": self.sobt, "sibt": self.sibt, **self._movements()}
        found |= self._without_doubtful_days(found, MOVEMENTS)
        found |= self._inbound(found["aobt"])
        if "inbound_sibt" in self.columns:
            found |= self._without_doubtful_days(found, ("inbound_aldt", "inbound_aibt"))
        found |= self._on_the_ground(found.get("inbound_sibt", np.array(np.nan)))
        return found | self._estimates(found)

    @cached_property
    def sobt(self) -> Floats:
        if "sobt" not in self.columns:
            return self.sibt - self.columns.minutes("scheduled_block")
        if self._is_dated_by_arrival:
            return self.times.instants("sobt", self.origin, near=self.sibt, early_h=24)
        if self._is_dated_by_inbound:
            return self.times.instants("sobt", self.origin, near=self._due_in(), early_h=_DUE_OUT_BEFORE_INBOUND_H)
        return self.times.instants("sobt", self.origin, on=self.times.flight_days, clock=self._sobt_clock())

    @cached_property
    def sibt(self) -> Floats:
        if "sobt" not in self.columns or self._is_dated_by_arrival:
            return self._sibt_of_arrivals()
        counted = self.sobt + self.columns.minutes("scheduled_block")
        if "sibt" not in self.columns or not np.isnan(counted).any():
            return counted
        clock = np.where(np.isnan(counted), self.times.written("sibt").clock, np.nan)
        if self.columns.dialect.zero_is_no_schedule and (clock == 0).any():
            clock[(clock == 0) & (self.times.written("sobt").clock == 0)] = np.nan
        on = np.where(np.isnan(self.sobt), self.times.flight_days, np.nan)
        expected = self.sobt + _SHORT_BLOCK_MIN
        written = self.times.instants("sibt", self.destination, on=on, near=expected, early_h=3, clock=clock)
        return first_known(counted, written)

    @cached_property
    def _is_dated_by_arrival(self) -> bool:
        """Whether the table gives the day on which each flight is due in, but only a clock for its departure."""
        return self._has_undated_sobt and bool(self.times.written("sibt").has_date.any())

    @property
    def _is_dated_by_inbound(self) -> bool:
        """The same for the day on which each inbound leg is due in."""
        if "inbound_sibt" not in self.columns or not self._has_undated_sobt:
            return False
        return "inbound_date" in self.columns or bool(self.times.written("inbound_sibt").has_date.any())

    @cached_property
    def _has_undated_sobt(self) -> bool:
        return bool(np.isnan(self.times.flight_days).all() and not self.times.written("sobt").has_date.any())

    def _due_in(self) -> Floats:
        """When each inbound leg is due. With no SIBT, a clock that comes with that leg's date is near enough."""
        times = self.times
        due_in = times.instants("inbound_sibt", self.origin, on=times.days("inbound_date"))
        if "inbound_date" not in self.columns:
            return due_in
        stands_in = np.isnan(due_in) & (times.written("inbound_date").clock > 0)
        return np.where(stands_in, times.instants("inbound_date", self.origin), due_in) if stands_in.any() else due_in

    def _sobt_clock(self) -> Floats | None:
        """Where a layout writes 0 for a schedule that it lacks, that gives way to the actual clock less the delay."""
        clock = self.times.written("sobt").clock
        if not self.columns.dialect.zero_is_no_schedule or not (clock == 0).any():
            return None
        recovered = (self.times.written("aobt").clock - self.columns.minutes("departure_delay")) % DAY_MIN
        is_placeholder = (clock == 0) & ~(self.times.written("sibt").clock > 0)
        return np.where(is_placeholder, recovered, clock)

    def _sibt_of_arrivals(self) -> Floats:
        days = self.times.flight_days
        if self.columns.dialect.has_exact_minutes and "scheduled_block" in self.columns:
            # BTS dates a flight by its departure, even in a table of arrivals.
            earliest = self.origin.zones.utc(days) + self.columns.minutes("scheduled_block")
            on = np.where(np.isnan(earliest), days, np.nan)
            return self.times.instants("sibt", self.destination, on=on, near=earliest, early_h=0)
        return self.times.instants("sibt", self.destination, on=days)

    def _movements(self) -> dict[str, Floats]:
        """Off-block, take-off, landing and in-block."""
        columns = self.columns
        minutes = columns.minutes
        counted_aobt = self.sobt + minutes("departure_delay")
        aobt = self._actual("aobt", self.origin, counted_aobt, "departure_delay", lambda: self.sobt, _EARLY_DEPARTURE_H)
        left = cache(partial(first_known, aobt, self.sobt))

        @cache
        def due_in() -> Floats:
            return first_known(left() + (self.sibt - self.sobt), self.sibt, left() + _LONG_BLOCK_MIN)

        def due_off() -> Floats:
            return left() + _USUAL_TAXI_OUT_MIN

        has_arrival_delay = "arrival_delay" in columns
        counted_aibt = self.sibt + minutes("arrival_delay") if has_arrival_delay else aobt + minutes("actual_block")
        aibt = self._actual("aibt", self.landed_at, counted_aibt, "arrival_delay", due_in, _EARLY_ARRIVAL_H)
        if "aobt" not in columns and "departure_delay" not in columns:
            aobt = aibt - minutes("actual_block")

        atot = self._actual("atot", self.origin, aobt + minutes("taxi_out"), "taxi_out", due_off, _EARLY_DEPARTURE_H)
        aldt = self._actual("aldt", self.landed_at, aibt - minutes("taxi_in"), "taxi_in", due_in, _EARLY_ARRIVAL_H)
        return {"aobt": aobt, "atot": atot, "aldt": aldt, "aibt": aibt}

    def _actual(
        self, ours: str, place: Place, counted: Floats, duration: str, expected: Callable[[], Floats], early_h: float
    ) -> Floats:
        """An actual time as it is written, or where there is no such column, as `counted` with a `duration` column.

        The `expected` times are worked out only if a clock needs them for its day.
        """
        if ours not in self.columns:
            return counted
        times = self.times
        is_counted = ~np.isnan(counted)
        if not self.columns.dialect.has_exact_minutes:
            # An export's delay may be floored at zero, or only announced. It settles no more than a clock's day.
            clock = times.written(ours).clock
            names_another_day = (clock < 0) | (clock > DAY_MIN)
            on = np.where(names_another_day, first_known(times.days("sobt"), times.flight_days), np.nan)
            # A flight that is said to be delayed did not leave hours early, but late on the day after.
            is_late_departure = self.is_delayed & (ours in ("aobt", "atot"))
            early = np.select([is_counted, is_late_departure], [_EITHER_SIDE_H, _EARLY_IF_DELAYED_H], early_h)
            actual = times.instants(ours, place, on=on, near=first_known(counted, expected()), early_h=early)
            return np.where(self._stands_for_no_time(ours, actual - expected()), np.nan, actual)

        # The public layouts' durations are exact, and can span days.
        settled = (is_counted | self._is_irregular) if duration in self.columns else is_counted
        if settled.all() or (settled | self.columns.raw(ours).is_null().to_numpy()).all():
            return counted
        written = times.written(ours)
        clock = np.where(settled & ~written.has_date, np.nan, written.clock)
        return first_known(times.instants(ours, place, near=expected(), early_h=early_h, clock=clock), counted)

    def _without_doubtful_days(self, found: dict[str, Floats], movements: tuple[str, ...]) -> dict[str, Floats]:
        """One leg's actual times, emptied where the first is a bare clock that may be hours early or a day later."""
        columns = self.columns
        written = [ours for ours in movements if ours in columns]
        if columns.dialect.has_exact_minutes or not written:
            return {}
        is_doubtful = np.zeros(len(columns), bool)
        is_settled = self._is_irregular | ~np.isnan(columns.minutes("departure_delay"))
        for ours in written:
            departs = ours in ("aobt", "atot")
            due = found["sobt" if departs else "inbound_sibt" if ours.startswith("inbound_") else "sibt"]
            cells = self.times.written(ours)
            is_bare = ~cells.has_date & (cells.clock >= 0) & (cells.clock <= DAY_MIN)
            if not departs:
                is_bare &= np.isnan(columns.minutes("arrival_delay"))
            limit_min = _DOUBTFULLY_EARLY_OUT_MIN if departs else _DOUBTFULLY_EARLY_IN_MIN
            is_doubtful |= ~is_settled & is_bare & (due - found[ours] > limit_min)
            is_settled = is_settled | ~np.isnan(found[ours])
        if not is_doubtful.any():
            return {}
        for ours in written:
            reason = Message("tables.early_or_a_day_late", column=columns.meant[ours])
            columns.bad_cells(ours, reason, is_doubtful & ~np.isnan(found[ours]))
        return {ours: np.where(is_doubtful, np.nan, found[ours]) for ours in movements}

    def _stands_for_no_time(self, ours: str, delay_min: Floats) -> Bools:
        """For a flight that never moved, many systems write 00:00. That shows as too many midnights."""
        written = self.times.written(ours)
        is_zero: Bools = (written.clock == 0) & ~written.has_date
        if not is_zero.any():
            return is_zero
        is_zero &= ~self._taxied_around_midnight(ours)
        unlikely_zeros = (is_zero & (np.abs(delay_min) > _UNLIKELY_DELAY_MIN)).sum()
        a_minute_off = (np.isin(written.clock, (1, DAY_MIN - 1)) & (np.abs(delay_min) > _UNLIKELY_DELAY_MIN)).sum()
        if unlikely_zeros <= 2 * a_minute_off:
            return is_zero & self._is_cancelled
        reason = Message("tables.zero_is_no_time", column=self.columns.meant[ours])
        self.columns.bad_cells(ours, reason, is_zero & ~self._is_cancelled)
        return is_zero

    def _taxied_around_midnight(self, ours: str) -> Bools:
        """Whether the other end of the taxi has a clock that bears out a time of 00:00."""
        other = _OTHER_END_OF_TAXI[ours]
        if other not in self.columns:
            return np.zeros(len(self.columns), bool)
        clock = self.times.written(other).clock % DAY_MIN
        is_near: Bools = (clock > 0) & (np.minimum(clock, DAY_MIN - clock) <= _LONG_TAXI_MIN)
        return is_near

    @cached_property
    def _is_irregular(self) -> Bools:
        """Cancelled or diverted. Where BTS withholds such a flight's duration, its clock may be of any day or place."""
        return self._is_cancelled | self._flag("diverted")

    @cached_property
    def _is_cancelled(self) -> Bools:
        return self._flag("cancelled")

    def _flag(self, name: str) -> Bools:
        return self.table[name].fill_null(False).to_numpy() if name in self.table else np.zeros(len(self.columns), bool)

    def _inbound(self, aobt: Floats) -> dict[str, Floats]:
        """The times of the leg that brought the aircraft, in a table with a row for each turnaround."""
        columns = self.columns
        times = self.times
        if not any(ours.startswith("inbound_") or ours.endswith("_ground") for ours in columns.meant):
            return {}
        on = first_known(times.days("inbound_date"), np.where(np.isnan(self.sobt), times.flight_days, np.nan))
        if has_inbound_schedule(columns):
            sibt = times.instants(
                "inbound_sibt", self.origin, on=on, near=self.sobt - 60, early_h=_LONGEST_GROUND_H - 1
            )
            sibt = first_known(sibt, self.sobt - columns.minutes("scheduled_ground"))
            expected = sibt
        else:
            # Every row gets its inbound leg now, so that having one does not tell that it will arrive.
            sibt = self.sobt - first_known(columns.minutes("minimum_turn"), np.array(MinimumTurns().default))
            expected = np.full(len(columns), np.nan)

        is_scheduled = ~np.isnan(expected)
        on = np.where(is_scheduled, np.nan, on)
        near = first_known(expected, self.sobt)
        early_h = np.where(is_scheduled, _EARLY_DEPARTURE_H, _UNSCHEDULED_INBOUND_H)
        aldt = times.instants("inbound_aldt", self.origin, on=on, near=near, early_h=early_h)
        aibt = times.instants("inbound_aibt", self.origin, on=on, near=near, early_h=early_h)
        aibt = first_known(aibt, aobt - columns.minutes("actual_ground"))
        return {"inbound_sibt": sibt, "inbound_aldt": aldt, "inbound_aibt": aibt}

    def _on_the_ground(self, inbound_sibt: Floats) -> dict[str, Floats]:
        """The handling tasks and the like. Their window opens shortly before the inbound leg is due."""
        names = [ours for ours in self.columns.meant if TASK_TIME.fullmatch(ours) or ours in _OTHER_GROUND_TIMES]
        if not names:
            return {}
        after_arrival = np.fmax(inbound_sibt - 3 * 60, self.sobt - 20 * 60)
        earliest = np.where(np.isnan(inbound_sibt), self.sobt - _EARLY_HANDLING_H * 60, after_arrival)
        expected = first_known(self.sobt, inbound_sibt + 60) - 20
        return {
            ours: self.times.instants(ours, self.origin, near=expected, early_h=(expected - earliest) / 60)
            for ours in names
        }

    def _estimates(self, found: dict[str, Floats]) -> dict[str, Floats]:
        """All of them if it is known when the table was issued, and otherwise those of events that are to come."""
        estimates = {}
        for ours in filter(is_estimate, self.columns.meant):
            is_usable = np.True_ if self.columns.settings.issued else still_to_come(ours, found) & ~self._is_cancelled
            if not is_usable.any():
                self.columns.idle_estimates.append(ours)
                continue
            if ours in ("eldt", "eibt"):
                place, scheduled = self.destination, "sibt"
            else:
                place, scheduled = self.origin, "inbound_sibt" if ours.startswith("inbound_") else "sobt"
            instants = self.times.instants(ours, place, near=found[scheduled], early_h=_EARLY_DEPARTURE_H)
            estimates[ours] = np.where(is_usable, instants, np.nan)
        return estimates
