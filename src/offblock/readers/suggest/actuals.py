"""The evidence that a column is an actual time, and whether it is taken at the stand or on the runway.

Few exports say whether their "actual departure" is off-block or take-off. Many flights leave the stand on time or
early, but hardly any is in the air by then. And from take-off to landing is much shorter than the scheduled block time.
"""

from collections.abc import Iterator

import numpy as np

from offblock.core.arrays import Floats
from offblock.core.messages import Message
from offblock.readers.layouts.log_names import IN_BLOCK_MILESTONES, OFF_BLOCK_MILESTONES
from offblock.readers.suggest.assignment import HINT, NAME, Evidence
from offblock.readers.suggest.outlines import SHORTEST_FLIGHT_MIN, Outline, Rows, without_twins
from offblock.readers.suggest.profiles import FEWEST_ROWS, Profile, known

TIMES = {
    "sobt": ("aobt", "atot", "eobt"),
    "sibt": ("aibt", "aldt", "eibt"),
    "inbound_sibt": ("inbound_aibt", "inbound_aldt", "inbound_eibt"),
    "scheduled": ("actual", "actual_runway", "estimated"),
}
"""For the scheduled time at each end of a flight: its actual time at the stand, on the runway, and estimated."""

ACTUALS = tuple(meaning for meanings in TIMES.values() for meaning in meanings[:2])
MOVED = ("departed", "arrived")
NEAR_MIN = 90
"""A column whose name does not say that it is an actual time must usually be this close to the schedule."""

_EARLY_TAKE_OFFS = 0.1
_EARLY_OFF_BLOCKS = 0.25
"""Shares of departures that are at or before their schedule. Take-offs have at most the one, off-blocks the other."""

_AIRBORNE_SHORTER_BY_MIN = 15
_TAXI_MIN = (2, 45)
_FEWEST_DELAYS = 15
_BLOCK_MILESTONES = {"sobt": (OFF_BLOCK_MILESTONES, 7), "inbound_sibt": (IN_BLOCK_MILESTONES, 3)}
"""With the shortest taxi from each, in minutes. An aircraft may stand for a while after its chocks are gone."""


class Actuals:
    """The times of one outline other than its schedules. `ends` has the schedule that each belongs to."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.sample = sample = outline.sample
        directions = (each.directions for each in sample.profiles if each.directions.drop_nulls().n_unique() == 2)
        self.directions = next(directions, None) if outline.rows == Rows.MOVEMENTS else None
        times = [each for each in sample.free if each.is_time and each not in outline.schedules.values()]
        ends = {each: end for each in times if (end := self._end_of(each))}
        fixed = {each: end for each, meaning in sample.fixed.items() for end in TIMES if meaning in TIMES[end][:2]}
        best_first = sorted(ends, key=lambda each: self._merit(each, ends[each]), reverse=True)
        self.ends = fixed | {each: ends[each] for each in without_twins(best_first, fixed)}

    def evidence(self, column: Profile) -> Iterator[tuple[str, Evidence]]:
        if not (end := self.ends.get(column)):
            return
        at_stand, on_runway, estimate = TIMES[end]
        others = [
            each for each in self.ends if self.ends[each] == end and each is not column and not _is_estimate(each)
        ]
        if _is_estimate(column):
            if not (_is_on_runway(column) or column.has_status_words):
                yield estimate, Evidence(HINT / 2, Message("suggest.estimates"), is_sure=True)
            # An estimate is the last resort. It counts once the status says that the flight has moved.
            if others or not self.sample.moved or column.has_status_words:
                return
        nearness = max(0.0, 1 - column.distance_from(self._schedule(end)) / NEAR_MIN)
        points = HINT + nearness + NAME * column.about("actual") - 2 * HINT * column.has_status_words
        points += NAME * (1 if _is_estimate(column) else 1 - column.roundness) / (1 + _is_estimate(column))
        if _is_on_runway(column) or column.about("block"):
            is_sure = not (_is_estimate(column) or column.about("scheduled"))
            meaning = on_runway if _is_on_runway(column) else at_stand
            yield meaning, Evidence(points + NAME, Message("suggest.named_actual"), is_sure)
        else:
            is_on_runway, reason = self._place_of(column, end, others)
            meaning, other = (on_runway, at_stand) if is_on_runway else (at_stand, on_runway)
            yield meaning, Evidence(points, reason, alternatives=(other,))

    def _place_of(self, column: Profile, end: str, others: list[Profile]) -> tuple[bool, Message]:
        """Whether a time whose name leaves it open is on the runway, and the evidence."""
        milestones, shortest_taxi_min = _BLOCK_MILESTONES.get(end, ((), 0))
        for milestone in (each for each, meaning in self.sample.fixed.items() if meaning in milestones):
            if (apart_min := column.distance_from(milestone)) < np.inf:
                reason = Message("suggest.beside_block_milestone", minutes=apart_min, column=milestone.name)
                return apart_min >= shortest_taxi_min, reason
        for other in others if end != "scheduled" else ():
            gaps, apart_min = known(column.minutes_after(other)), column.distance_from(other)
            if _TAXI_MIN[0] <= apart_min <= _TAXI_MIN[1] and not 0.1 < (gaps > 0).mean() < 0.9:
                is_later = bool(np.median(gaps) > 0)
                return is_later == (end == "sobt"), Message("suggest.a_taxi_apart", minutes=apart_min)
        departure, arrival = self._delays("sobt"), self._delays("sibt")
        if self.directions is not None and "sobt" not in self.ends.values():
            departure = np.where(self.directions.eq_missing("departure"), self._delays("scheduled"), np.nan)
        if any(map(_is_on_runway, others)):
            return False, Message("suggest.stand_or_runway")
        if len(known(departure)) < _FEWEST_DELAYS:
            return any(map(_is_on_runway, self.ends)), Message("suggest.stand_or_runway")
        early = float((known(departure) <= 0).mean())
        if len(shorter_by := known(departure - arrival)) >= _FEWEST_DELAYS:
            on_runway = early < _EARLY_OFF_BLOCKS and np.median(shorter_by) >= _AIRBORNE_SHORTER_BY_MIN
        else:
            on_runway = np.quantile(known(departure), _EARLY_TAKE_OFFS) >= _TAXI_MIN[0]
        reason = Message("suggest.looks_like_runway" if on_runway else "suggest.looks_like_stand", share=early)
        return bool(on_runway), reason

    def _delays(self, end: str) -> Floats:
        """How late the best actual time of one end is. Rows that a status says are still to come do not count."""
        columns = [each for each in self.ends if self.ends[each] == end]
        column = min(columns, key=lambda each: (_is_estimate(each), _is_on_runway(each)), default=None)
        if not column:
            return np.full(len(self.outline.scheduled.texts), np.nan)
        statuses = [column] if column.has_status_words else [c for c in self.sample.profiles if c.about("status")]
        moved = [rows for each in statuses if (rows := each.statuses.is_in(MOVED).fill_null(False)).any()]
        return np.where(moved[0] if moved else True, column.minutes_after(self._schedule(end)), np.nan)

    def _end_of(self, column: Profile) -> str | None:
        schedules = self.outline.schedules
        if column.about("scheduled") and not column.about("actual", "estimated"):
            # If the names are the wrong way round, this one is the actual time.
            return next(
                (end for end, each in schedules.items() if each.about("actual") and each.side == column.side), None
            )
        is_named = column.has_status_words or column.about(
            "actual", "estimated", "expected", "takeoff", "landing", "block"
        )
        arrival = "inbound_sibt" if self.outline.rows == Rows.VISITS else "sibt"
        nearest = min(schedules, key=lambda end: column.distance_from(schedules[end]))
        side = column.side or ("arrival" if column.has_status_words and self.sample.moved == {"arrived"} else None)
        # A board that calls its arrival time "Departure" calls all its times so.
        if side is None or schedules[nearest].side == side or self._serves_both_directions(column):
            end = nearest
        else:
            end = "sobt" if side == "departure" else arrival
        if is_named:
            return end if side or column.distance_from(self._schedule(end)) <= 3 * NEAR_MIN else None
        # Beside push-back or chocks off, a time whose name says nothing is one more milestone or target.
        is_in_log = not side and not set(OFF_BLOCK_MILESTONES).isdisjoint(self.sample.fixed.values())
        scheduled = self._schedule(end)
        is_near = column.distance_from(scheduled) <= NEAR_MIN
        if not is_near or is_in_log or _is_no_movement(column, scheduled):
            return None
        return None if any(_keeps_pace(column, each, scheduled) for each in schedules.values()) else end

    def _serves_both_directions(self, column: Profile) -> bool:
        """In a movements table, a column may be named for departures and still give the time of each arrival too."""
        if self.directions is None:
            return False
        of_others = column.minutes_after(self.outline.scheduled)[(self.directions != column.side).fill_null(False)]
        # If it were the time at the flight's other end, it would be a whole flight away from the schedule.
        return bool((np.abs(of_others) < SHORTEST_FLIGHT_MIN).sum() > len(of_others) / 2)

    def _schedule(self, end: str) -> Profile:
        return self.outline.schedules.get(end, self.outline.scheduled)

    def _merit(self, column: Profile, end: str) -> tuple[object, ...]:
        """Of twins, the one that is on the schedule's clock is kept."""
        scheduled = self._schedule(end)
        half_hours_away = np.round(column.distance_from(scheduled) / 30)
        named = column.about("actual"), _is_on_runway(column), not column.has_status_words
        return *named, column.zone_mark == scheduled.zone_mark, -half_hours_away, column.is_dated, column.fill


def _is_estimate(column: Profile) -> bool:
    if column.has_status_words:
        return not column.statuses.is_in(MOVED).any()
    return column.about("estimated", "expected") and not column.about("actual")


def _is_on_runway(column: Profile) -> bool:
    says_landed = column.has_status_words and column.share(r"(?i)^(land|atterr|aterri|geland|pous)") > 0.5
    return (column.about("takeoff", "landing", "runway") and not column.about("block")) or says_landed


def _keeps_pace(column: Profile, schedule: Profile, rather_than: Profile) -> bool:
    """Whether a time follows one schedule far more closely than another, as a row's last update follows a departure."""
    gaps = [known(column.minutes_after(each)) for each in (schedule, rather_than)]
    if min(map(len, gaps)) < FEWEST_ROWS:
        return False
    spread, other_spread = (np.ptp(np.quantile(each, [0.25, 0.75])) for each in gaps)
    return bool(2 * spread < other_spread)


def _is_no_movement(column: Profile, scheduled: Profile) -> bool:
    """Whether a column is a timetable, a fixed time before the schedule, or the time at which rows were saved."""
    delays = known(column.minutes_after(scheduled))
    if column.is_twin_of(scheduled) or (len(delays) > 3 and np.ptp(delays) == 0):
        return True
    is_shared = 2 * len(column.distinct) < scheduled.texts.filter(column.texts.is_not_null()).n_unique()
    return (len(delays) >= FEWEST_ROWS and not (delays % 5).any()) or (column.is_dated and is_shared)
