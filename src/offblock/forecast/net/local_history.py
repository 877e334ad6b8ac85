"""Statistics that are read from the earlier days of the input, as they stood when each UTC day began.

`base` has no others. A model that has learned from a small log adds the days that it has not learned to its own.
"""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from threading import Lock
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from offblock.core.arrays import Ints
from offblock.forecast.cases import LONGEST_LEAD_MIN, LOOK_AHEAD, LOOK_BACK, Cases, Period
from offblock.forecast.days import departure_known
from offblock.forecast.features.context import Context
from offblock.forecast.features.habits import Habits
from offblock.forecast.features.history import History
from offblock.forecast.features.own_columns import OwnColumns
from offblock.ops.instants import DAY_MIN, minute_of, time_of
from offblock.ops.record import Record

LOCAL_DAYS = timedelta(days=28)
"""How far back the input is read. Older flights would count for less than a quarter."""

EARLIER_DAYS = LOCAL_DAYS + timedelta(days=1)
"""How much of a log must be at hand before a forecast, so that all of its local days are there."""

READ_AHEAD = timedelta(days=12)
"""Where many days are forecast, the flights of this many are read at once, and serve the history of each."""

MOST_CACHED_HISTORIES = 40
FEWEST_CACHED_DAYS = 3
MOST_CACHED_LEGS = 600_000
"""The contexts of more days than the fewest are kept, as long as they have no more legs than this in all."""

SHORT_PERIOD = timedelta(days=8)
"""A longer period is cut down to the legs that one day's cases can see."""

Key = TypeVar("Key")
Value = TypeVar("Value")


class _Counted(NamedTuple):
    history: History
    first_flight: float
    """The SOBT of the first flight in it, or infinity."""


_COUNTED: WeakKeyDictionary[Record, dict[tuple[float, float], _Counted]] = WeakKeyDictionary()
"""By the first and last minute. A record's past never changes, and the live service asks for one day's all day."""


class EarlierDays:
    """The history of a record's flights as of any minute up to `last`."""

    def __init__(self, record: Record, last: datetime) -> None:
        self._record = record
        self._last = last
        self._read: Period | None = None

    def history_before(self, minute: float, own: History | None = None) -> History:
        """A model's `own` history, followed by that of the later flights as far as it was known at this minute."""
        after = max(own.until + 1 if own else 0, minute_of(time_of(minute) - LOCAL_DAYS))
        counted = _COUNTED.setdefault(self._record, {})
        later, first_flight = _cached(counted, (after, minute), self._count, MOST_CACHED_HISTORIES)
        if own is None:
            return later
        # The model's own history fades only by the days that the input really holds, not by any gap before them.
        return replace(own, until=first_flight).then(later) if np.isfinite(first_flight) else own

    def _count(self, span: tuple[float, float]) -> _Counted:
        start, end = map(time_of, span)
        if self._read is None or start < self._read.start or self._read.end < end:
            read_until = max(end, min(end + READ_AHEAD, self._last))
            self._read = Period(self._record.between(start - LOOK_BACK, read_until), start, read_until)
        period = self._read.holding(start, end)
        has_left = period.holds & (departure_known(period.timeline) <= span[1])
        return _Counted(History.of(period, span[1]), period.timeline.sobt[has_left].min(initial=np.inf))


def utc_days(cases: Cases) -> Ints:
    """The day of each case's last news. A case sees the history as it stood when that day began."""
    return (cases.heard_until // DAY_MIN).astype(np.int64)


class LocalContexts:
    """For each day of a period, the legs around it with the history of the days before."""

    def __init__(
        self, period: Period, own: History | None, own_columns: OwnColumns | None, habits: dict[int, Habits]
    ) -> None:
        """`habits` is a cache by day, which the live service keeps from one tick to the next."""
        self._period = period
        self._own = own
        self._own_columns = own_columns
        self._contexts: dict[int, tuple[Period, Context]] = {}
        self._habits = habits
        self._earlier_days = EarlierDays(period.record, period.end)
        self._lock = Lock()

    def of(self, cases: Cases, day: int) -> tuple[Cases, Context]:
        """The same cases, all of this `day`, as cases of the period that the context belongs to."""
        with self._lock:
            legs_a_day = max((len(period.timeline) for period, _ in self._contexts.values()), default=0)
            most = max(FEWEST_CACHED_DAYS, MOST_CACHED_LEGS // (legs_a_day + 1))
            period, context = _cached(self._contexts, day, self._build, most)
        if period is self._period:
            return cases, context
        rows = period.timeline.rows_of(cases.timeline.legs["id"].gather(cases.rows))
        if (rows < 0).any():
            # The feed stopped on this day, and some of the flights lie days after it.
            return cases, Context(self._period, self._habits_in(self._period, day), self._own_columns)
        return replace(cases, period=period, rows=rows), context

    def _build(self, day: int) -> tuple[Period, Context]:
        whole = self._period
        if whole.end - whole.start <= SHORT_PERIOD:
            habits = _cached(self._habits, day, partial(self._habits_in, whole), FEWEST_CACHED_DAYS)
            return whole, Context(whole, habits, self._own_columns)
        start = time_of(day * DAY_MIN) - LOOK_BACK
        end = time_of((day + 1) * DAY_MIN + LONGEST_LEAD_MIN) + LOOK_AHEAD
        period = Period(whole.timeline.ops.between(start, end), start, end)
        period.narrow_to(time_of(day * DAY_MIN), time_of((day + 1) * DAY_MIN))
        return period, Context(period, self._habits_in(period, day), self._own_columns)

    def _habits_in(self, period: Period, day: int) -> Habits:
        return Habits(self._earlier_days.history_before(day * DAY_MIN, self._own), period)


def _cached(cache: dict[Key, Value], key: Key, make: Callable[[Key], Value], most: int) -> Value:
    """`make(key)`, from a cache that keeps the `most` values that were last made."""
    value = cache.get(key)
    if value is None:
        for oldest in list(cache)[: max(len(cache) + 1 - most, 0)]:
            cache.pop(oldest, None)
        value = cache[key] = make(key)
    return value
