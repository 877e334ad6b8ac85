"""Which files come from one source, and which of two exports is the newer.

A source is a system that writes exports, and is known by the pattern of its files' names. Of two exports of one source,
the first of these tests that gives an answer decides which is the newer:

1. One is later by its name, was modified later, and has dropped earlier flights, as an export of changes does.
2. One shows an arrival, or several departures, later than all that the other shows.
3. One has a later date in its name.
4. One has higher numbers in its name, or was modified later, and these two signs do not disagree.
5. One shows any movement later than all that the other shows.

The names of different sources cannot be compared. For those, test 5 decides, and then the time of modification.
"""

import re
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import PurePath
from typing import NamedTuple

import polars as pl
from polars import col

from offblock.ops.fields import INBOUND_PREFIX, MOVEMENTS, TIME
from offblock.ops.names import distinct_in

SAME_TIME_NS = 1_000_000_000
"""Files that were modified within this time may have been copied together, in any order."""

FEWEST_DEPARTURES = 3
"""An export must show this many departures that another lacks, to be surely the newer.

An aircraft that returns to its stand loses its off-block time, so a newer export may lack one or two.
"""

_MOVEMENTS_KEPT = 20
"""Of each column of actual times. Only the latest can show that an export is the newer."""

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH_NAME = re.compile(
    rf"(?<![a-z])({'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|tember|ober|ember)?(?![a-z])", re.I
)
_EDITIONS = r"copy|old|new|final|latest|updated|revised|corrected|(?:v|ver|rev) ?\d+|副本|最新|最终|修改"
_TIMES_OF_DAY = "morning|noon|afternoon|evening|night|上午|下午|晚上"
_WEEKDAYS = "(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
_MARK_OF_A_COPY = re.compile(rf" ?\(\d+\)|[ _-]+(?:{_EDITIONS}|{_TIMES_OF_DAY}|{_WEEKDAYS})(?=[ ._(-]|$)", re.I)
_SERIAL = re.compile(r"(?P<word>[^\W\d_]*)(?P<digits>\d(?:[\dT_:. -]*\d)?Z?)")
"""A counter, a date or a time, with the letters straight before it: "export9", or "2024-06-30T08:30Z"."""

_SHORT_NUMBER = re.compile(r"\d\d?(?!\d)")
_WORD_BEFORE_A_COUNTER = re.compile(
    r"|.*(?:export|extract|dump|snapshot|report|update|file|flights|day|version|导出|[年月日时])|v", re.I
)
"""A short number after one of these words, or after no word, counts exports. In "system2" it names a system."""

_DATES = {
    "year first": re.compile(r"(?<!\d)(?P<year>20\d\d)\D{0,2}?(?P<month>\d\d|\d(?=\D))\D{0,2}(?P<day>\d\d?)"),
    "day first": re.compile(r"(?<!\d)(?P<day>\d\d?)\D{0,2}(?P<month>\d\d?)\D{0,2}(?P<year>20\d\d)(?!\d)"),
    "month first": re.compile(r"(?<!\d)(?P<month>\d\d?)\D{0,2}(?P<day>\d\d?)\D{0,2}(?P<year>20\d\d)(?!\d)"),
}


class Movement(NamedTuple):
    """An actual off-block, take-off, landing or in-block time of one flight."""

    time: datetime
    flight_number: str | None
    field: str
    """Which of the four it is, such as "aobt"."""
    scheduled: datetime | None
    """The flight's SOBT, or else its SIBT."""


class _DateInName(NamedTuple):
    day_ordinal: int
    numbers_after: tuple[int, ...]
    """Such as the time of day. They decide between two names of one day."""


@dataclass(frozen=True)
class Export:
    """One table as a system wrote it at one time. Of its content, only what tells its age is kept."""

    name: str
    layout: str = ""
    """The names of its columns, with spaces between them."""
    modified_ns: int | None = None
    """When the file was modified. None for a data frame: of two frames, the one that is passed later is the newer."""
    first_scheduled: datetime | None = None
    """The earliest SOBT or SIBT in its rows."""
    last_scheduled: datetime | None = None
    flight_numbers: frozenset[str | None] = frozenset()
    movements: tuple[Movement, ...] = ()
    """Its latest movements, oldest first."""

    @cached_property
    def source(self) -> str:
        return source_of(self.name)

    @property
    def last_movement(self) -> datetime | None:
        return self.movements[-1].time if self.movements else None

    def with_rows(self, flights: pl.DataFrame) -> "Export":
        """A copy that also takes in these rows of flights or turnarounds."""
        times = list(filter(None, (self.first_scheduled, self.last_scheduled, *_scheduled_extremes(flights))))
        numbers = (distinct_in(flights[name]).to_list() for name in ("number", "inbound_number") if name in flights)
        has_unnumbered = any(flights[name].has_nulls() for name in ("number", "inbound_number") if name in flights)
        movements = [*self.movements, *_latest_movements(flights)]
        # A time after the file was written is a slip, and would make the file look newer than any other.
        written_s = time.time() if self.modified_ns is None else self.modified_ns / 1e9
        past = sorted((each for each in movements if each.time.timestamp() <= written_s), key=lambda each: each.time)
        return replace(
            self,
            first_scheduled=min(times, default=None),
            last_scheduled=max(times, default=None),
            flight_numbers=self.flight_numbers.union(*numbers, [None] if has_unnumbered else []),
            movements=tuple(past),
        )

    def has_dropped_flights_of(self, other: "Export") -> bool:
        """Whether it lacks a flight that has moved in the other, although it goes on to that flight's time."""
        unlisted = (each for each in other.movements if each.flight_number not in self.flight_numbers)
        return any(
            each.scheduled and self.last_scheduled and each.scheduled <= self.last_scheduled for each in unlisted
        )

    def movements_since(self, other: "Export") -> list[Movement]:
        """The movements here that the other export would show too, had it been written later.

        They come after its last movement and its first scheduled time. One that it has at another time is only a
        correction, and is left out.
        """
        since = max(filter(None, (other.last_movement, other.first_scheduled)), default=None)
        if since is None or not self.movements or self.movements[-1].time <= since:
            return []
        in_other = {(each.flight_number, each.field) for each in other.movements}
        later = (each for each in self.movements if each.time > since)
        return [each for each in later if (each.flight_number, each.field) not in in_other]


def _scheduled_extremes(flights: pl.DataFrame) -> list[datetime | None]:
    """The earliest and the latest time in each column of scheduled times."""
    times = flights.select(col(name).cast(TIME) for name in ("sobt", "sibt", "inbound_sibt") if name in flights)
    return [*times.min().row(0), *times.max().row(0)] if times.width else []


def _latest_movements(flights: pl.DataFrame) -> list[Movement]:
    """A turnaround's row holds two flights. Its arrival is in `inbound_number`, `inbound_aibt` and so on."""
    movements = []
    for column in flights.columns:
        field = column.removeprefix(INBOUND_PREFIX)
        if field not in MOVEMENTS:
            continue
        times = flights[column].cast(TIME)
        if not times.count():
            continue
        is_among_latest = times >= times.top_k(_MOVEMENTS_KEPT).min()
        number_column = column.replace(field, "number")
        due = [column.replace(field, name) for name in ("sobt", "sibt")]
        # Ties are kept too, but within a limit, since any number of rows may have one time.
        rows = is_among_latest.arg_true().head(2 * _MOVEMENTS_KEPT)
        latest = flights.select(column, *(name for name in (number_column, *due) if name in flights))[rows].select(
            time=col(column).cast(TIME),
            number=number_column if number_column in flights else None,
            scheduled=pl.coalesce(*(name for name in due if name in flights), None).cast(TIME),
        )
        movements += [Movement(when, number, field, scheduled) for when, number, scheduled in latest.rows()]
    return movements


def source_of(name: str) -> str:
    """A file's name without what changes from one export to the next: aodb_*.csv for `aodb_0830 (1).csv`.

    >>> source_of("export_30Jun2024.csv"), source_of("export9.csv"), source_of("system2_0830.csv")
    ('export_*.csv', 'export*.csv', 'system2_*.csv')
    """

    def without_serial(found: re.Match[str]) -> str:
        word, digits = found["word"], found["digits"]
        system_number = _SHORT_NUMBER.match(digits)
        if system_number and not _WORD_BEFORE_A_COUNTER.fullmatch(word):
            return word + system_number[0] + _SERIAL.sub(r"\g<word>*", digits[system_number.end() :])
        return f"{word}*"

    original_name = _MARK_OF_A_COPY.sub("", name)
    # A month becomes digits, so that it is part of the date around it. Three are too many for a system's number.
    with_months_as_digits = _MONTH_NAME.sub("000", original_name)
    with_stars = _SERIAL.sub(without_serial, with_months_as_digits)
    run_of_stars = r"\*[*_. -]*\*"
    return re.sub(run_of_stars, "*", with_stars)


def oldest_first(exports: Iterable[Export]) -> list[Export]:
    """Exports that cannot be told apart stay in the order in which they are given.

    `sorted` cannot do this, since A may tie with B, and B with C, although A is newer than C. So each export is moved
    back past those that are newer than it, until it meets one that is older.
    """
    ordered: list[Export] = []
    for export in exports:
        place = len(ordered)
        for other_place in reversed(range(len(ordered))):
            order = compared(export, ordered[other_place])
            if order > 0:
                break
            place = other_place if order < 0 else place
        ordered.insert(place, export)
    return ordered


def last_modified(exports: Iterable[Export]) -> datetime | None:
    """When the newest of the files was written, to the second."""
    modified_ns = max((export.modified_ns for export in exports if export.modified_ns), default=None)
    return datetime.fromtimestamp(modified_ns // 10**9, UTC) if modified_ns else None


def compared(first: Export, second: Export) -> int:
    """Below zero if the first is the older, above zero if the second is, and zero if that cannot be told."""
    by_any_content = _sign(bool(first.movements_since(second)), bool(second.movements_since(first)))
    if first.source != second.source:
        return by_any_content or _by_modification(first, second)
    return surely_compared(first, second) or by_any_content


def surely_compared(first: Export, second: Export) -> int:
    """Like `compared`, for two exports of one source, but without test 5, which a return to stand can mislead."""
    names = _below_common_folder(first.name, second.name)
    by_dates = _by_dates(*names)
    by_numbers = _sign(*map(_numbers_in, names))
    by_modification = _by_modification(first, second)
    if by_modification and by_modification == (by_dates or by_numbers):
        later, earlier = (first, second) if by_modification > 0 else (second, first)
        if later.has_dropped_flights_of(earlier):
            return by_modification

    by_content = _sign(_prove_newer(first.movements_since(second)), _prove_newer(second.movements_since(first)))
    # These two cancel out where they disagree: a counter may have begun again, or an old file may have been copied.
    by_numbers_and_modification = _sign(by_numbers + by_modification, 0)
    return by_content or by_dates or by_numbers_and_modification


def is_order_known(first: Export, second: Export) -> bool:
    """Whether it can be told which is the newer. For a data frame it always can, by the order of passing."""
    return None in (first.modified_ns, second.modified_ns) or compared(first, second) != 0


def _prove_newer(movements: Sequence[Movement]) -> bool:
    has_arrival = any(movement.field in ("aldt", "aibt") for movement in movements)
    return has_arrival or len({movement.flight_number for movement in movements}) >= FEWEST_DEPARTURES


def _by_modification(first: Export, second: Export) -> int:
    if first.modified_ns is None or second.modified_ns is None:
        return 0
    # A file that is dated in the future would count as newer than all that follow it, and they would be passed over.
    is_believable = max(first.modified_ns, second.modified_ns) <= time.time_ns()
    gap = first.modified_ns - second.modified_ns
    return _sign(gap, 0) if is_believable and abs(gap) >= SAME_TIME_NS else 0


def _by_dates(first: str, second: str) -> int:
    """Where both names can be read day first and month first, the reading that puts them closer together holds."""
    ours, theirs = _dates_in(first), _dates_in(second)
    readings = [(ours[spelling], theirs[spelling]) for spelling in ours if spelling in theirs]
    if not readings:
        return 0
    our_date, their_date = min(readings, key=lambda pair: abs(pair[0].day_ordinal - pair[1].day_ordinal))
    return _sign(our_date, their_date)


@lru_cache(4096)
def _dates_in(name: str) -> dict[str, _DateInName]:
    """The date in the name, for each spelling in _DATES by which it can be read."""
    name = _MONTH_NAME.sub(lambda month: f"-{_MONTHS.index(month[1].lower()) + 1:02}-", name)
    dates = {}
    for spelling, pattern in _DATES.items():
        if found := pattern.search(name):
            with suppress(ValueError):
                day = date(int(found["year"]), int(found["month"]), int(found["day"]))
                dates[spelling] = _DateInName(day.toordinal(), _numbers_in(name[found.end() :]))
    return dates


@lru_cache(4096)
def _numbers_in(name: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"[0-9]+", name)))


@lru_cache(4096)
def _below_common_folder(first: str, second: str) -> tuple[str, str]:
    """Both paths without the folders that they share, since a date in such a folder's name says nothing of either."""
    ours, theirs = PurePath(first).parts, PurePath(second).parts
    shared = len(list(takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))))
    return "/".join(ours[shared:]), "/".join(theirs[shared:])


def _sign(first: "int | tuple[object, ...]", second: "int | tuple[object, ...]") -> int:
    """-1 if the first is the less, 1 if it is the greater, and 0 if they are equal."""
    return (first > second) - (first < second)  # type: ignore[operator]
