"""Dates, clocks and instants as people write them. No time zone is applied here.

Each distinct cell of a column is parsed once, so a month of flights costs about as much as its few thousand clocks.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, cached_property, lru_cache

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.export import ISO_UTC
from offblock.ops.instants import DAY_MIN, to_minutes
from offblock.ops.names import distinct_in, looked_up
from offblock.readers.layouts.vocabulary import month_of
from offblock.readers.tables import cells

_EPOCH = date(1970, 1, 1).toordinal()
_EXCEL_DAY_ZERO = date(1899, 12, 30).toordinal() - _EPOCH
_NEW_YEAR_1900 = (date(1900, 1, 1).toordinal() - _EPOCH) * DAY_MIN
_NEW_YEAR_1904 = (date(1904, 1, 1).toordinal() - _EPOCH) * DAY_MIN
_YEAR_ONE = (date.min.toordinal() - _EPOCH) * DAY_MIN
_NAN = float("nan")

# A number is known by its size. These ranges cover about 1970 to 2200.
_EXCEL_SERIALS = (25_000, 110_000)
_UNIX_SECONDS = (1e8, 7e9)
_UNIX_MILLISECONDS = (3e11, 7e12)
_UNIX_MICROSECONDS = (3e14, 7e15)
_DATES_AS_DIGITS = (19_700_101, 22_000_101)

# What a date can do without: a weekday, the "st" of 1st, "of" and Spanish "de", Russian "г" for year, and a last "at".
_FILLER_WORDS = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\b(of|de|г)\b|\bat$")

# Each of these splits a cell into its date, if it has one, and its clock.
# The first takes a clock that is plainly one: 8:10, 8h10, 8 PM or 0810Z. The second takes 0810, 081000 or 8.10, but
# only after a whole date such as 2024-05-13, 20240513 or 13MAY24.
_DATE_AND_CLOCK = r"^(?:(.*?)[ T_,日]+)??(\d{1,2}[:h]\d{2}.*|\d{1,2} ?[AP]M|\d{4} ?(?:Z|[+-]\d|\(.*\)))$"
_DATE_AND_DIGITS = r"^(\S+[-/.]\S+[-/.]\S+|\d{8}|\d{1,2}[A-Z]{3}\d{2,4})[ T]+(\d{4}|\d{6}Z?|\d{1,2}(?:\.\d{2}){1,2})$"

_MOST_REMEMBERED_TEXTS = 2000

_LAST_CLOCK = 2400

_RESPELLINGS = {
    r"^[^\p{L}\d]*$": "",  # an empty mask, such as --:--
    r"(\d)H(\d\d)": "${1}h$2",  # 8H10
    r"^([12])[,. ](\d{3})$": "$1$2",  # the clock 1230, which a spreadsheet has given a thousands mark
    r"^/DATE\((\d+)[^)]*\)/$": "$1",  # .NET
    r"^(\d{1,2})\.(\d\d)\.00$": "$1:$2",  # 8.10.00, which is no date
    r"^0 DAYS ": "",  # pandas
    r"(GMT[+-]\d{4}) \(.*\)$": "$1",  # JavaScript
    r"^(\d{1,2}:\d\d(?::\d\d)?(?: ?[AP]M)?),? \(?(\d+[-/. ]\w+[-/. ]\d+)\)?$": "$2 $1",  # the clock before the date
    r"(?:上午|오전|午前) ?(\d{1,2}:[\d:]+)$": "$1 AM",  # Chinese, Korean and Japanese
    r"(?:下午|오후|午後) ?(\d{1,2}:[\d:]+)$": "$1 PM",
}
"""Rarer spellings, in capitals, and what to write for each."""

_CLOCK = re.compile(
    r"""
    (?P<hour>\d{1,2}) (?: [:.h]? (?P<minute>[0-5]\d) (?: [:.]? (?P<second>[0-5]\d(?:[.,]\d+)?) )? )?
    \s* (?P<half>[ap])? (?(half)\.?m\.?)
    \s* (?P<utc>z|utc|gmt)?
    \s* (?:
        (?P<sign>[+-]) (?P<hours>\d\d) :? (?P<minutes>\d\d)?  # an offset from UTC
        | \(? (?P<days>[+-]\d) \)?                            # another day, as in 00:20+1
        | \(\d\d\)                                            # the day of the month, which is not needed
        | l | [a-z]{1,4}t | msk | wib | hrs? | uhr           # local time, or the name of its zone
    )?
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class WrittenTimes:
    """What each cell of a column says, in minutes. NaN is a part that the cell does not give."""

    day: Floats
    """Midnight of its date, since 1970, taking a date such as 01/02/2024 to have its day first."""
    day_if_month_first: Floats
    clock: Floats
    offset: Floats
    """How far its clock is ahead of UTC."""
    unreadable: Bools
    is_certain: bool = False
    """Whether these are instants by their type, so that no offset in them can be false."""

    @cached_property
    def has_date(self) -> Bools:
        return ~(np.isnan(self.day) & np.isnan(self.day_if_month_first))

    def on_days(self, days: Floats) -> "WrittenTimes":
        """These times, with each bare clock on the day that another column gives."""
        is_bare = ~self.has_date & ~np.isnan(self.clock)
        day, other = (np.where(is_bare, days, own) for own in (self.day, self.day_if_month_first))
        return replace(self, day=day, day_if_month_first=other)

    @cached_property
    def orders(self) -> set[str]:
        """Which must come first for some cell to be a date, "day" or "month"; and "either" if a cell is open."""
        if self.day is self.day_if_month_first:
            return set()
        fits_day_first = ~np.isnan(self.day)
        fits_month_first = ~np.isnan(self.day_if_month_first)
        rows_showing = {
            "day": fits_day_first & ~fits_month_first,
            "month": fits_month_first & ~fits_day_first,
            "either": fits_day_first & fits_month_first & (self.day != self.day_if_month_first),
        }
        return {order for order, rows in rows_showing.items() if rows.any()}


def parse_times(column: pl.Series) -> WrittenTimes:
    """Parse a column of any type that holds dates, clocks or both."""
    if column.dtype == pl.String and (times := _as_iso(column)) is not None:
        return _from_datetimes(times)
    if isinstance(column.dtype, pl.Datetime):
        return replace(_from_datetimes(column), is_certain=column.dtype.time_zone is not None)
    nothing = np.broadcast_to(_NAN, len(column))
    all_readable = np.zeros(len(column), bool)
    if not column.count():
        return WrittenTimes(nothing, nothing, nothing, nothing, all_readable)
    if column.dtype == pl.Date:
        day = column.to_physical().to_numpy() * float(DAY_MIN)
        return WrittenTimes(day, day, nothing, nothing, all_readable)
    if column.dtype == pl.Time or isinstance(column.dtype, pl.Duration):
        clock = cells.numbers(column.cast(pl.Duration)).to_numpy()
        return WrittenTimes(nothing, nothing, clock, nothing, all_readable)

    if cells.are_integers_within(column, 0, _LAST_CLOCK):
        # These may be clocks such as 2354. Each is its own place in a list of them all, so none need be looked up.
        parsed, places = _every_clock(), column.cast(pl.Int16).fill_null(-1).to_numpy()
    else:
        distinct, places = _distinct(column)
        texts = cells.texts(distinct)
        parsed = _from_few_texts(tuple(texts)) if len(texts) <= _MOST_REMEMBERED_TEXTS else _from_texts(texts)

    def for_each_cell(minutes: Floats) -> Floats:
        return nothing if np.isnan(minutes).all() else minutes[places]

    day = for_each_cell(parsed.day)
    has_one_reading = np.array_equal(parsed.day, parsed.day_if_month_first, equal_nan=True)
    return WrittenTimes(
        day=day,
        day_if_month_first=day if has_one_reading else for_each_cell(parsed.day_if_month_first),
        clock=for_each_cell(parsed.clock),
        offset=for_each_cell(parsed.offset),
        unreadable=parsed.unreadable[places] if parsed.unreadable.any() else all_readable,
        is_certain=parsed.is_certain,
    )


def date_orders_shown(columns: Iterable[pl.Series]) -> set[str]:
    """Which must come first for some cell of these columns to be a date: "day", "month", both or neither."""
    return {order for column in columns for order in parse_times(column).orders} - {"either"}


@cache
def _every_clock() -> WrittenTimes:
    """What each whole number up to _LAST_CLOCK says, and last what an empty cell does."""
    return _from_texts(pl.Series([*range(_LAST_CLOCK + 1), None]).cast(pl.String))


def _distinct(column: pl.Series) -> tuple[pl.Series, Ints]:
    """The values worth parsing, and each cell's place among them. The last value is null."""
    # Times are many, and would crowd the categories that names share.
    own_categories = pl.Categorical(pl.Categories.random())
    coded = column if column.dtype == pl.Categorical else column.cast(pl.String).cast(own_categories)
    distinct = distinct_in(coded)
    places = looked_up(coded, distinct, pl.int_range(len(distinct), dtype=pl.Int32, eager=True)).fill_null(-1)
    return distinct.cast(pl.String).extend_constant(None, 1), places.to_numpy()


def _as_iso(column: pl.Series) -> pl.Series | None:
    """The column as UTC times if it is written just as offblock writes them, which is quick to read."""
    first = column.first(ignore_nulls=True)
    if not (isinstance(first, str) and re.fullmatch(r"\d{4}-.{5}T.{8}Z", first)):
        return None
    times = column.str.to_datetime(ISO_UTC, time_zone="UTC", strict=False)
    return times if times.null_count() == column.null_count() else None


def _from_datetimes(column: pl.Series) -> WrittenTimes:
    minutes = to_minutes(column)
    midnight = np.floor(minutes / DAY_MIN) * DAY_MIN
    has_zone = isinstance(column.dtype, pl.Datetime) and column.dtype.time_zone is not None
    offset = np.broadcast_to(0.0 if has_zone else _NAN, len(column))
    is_mistyped = _has_mistyped_year(midnight)
    if is_mistyped.any():
        midnight = np.where(is_mistyped, _NAN, midnight)
    day, overnight = _without_day_zero(midnight)
    return WrittenTimes(day, day, minutes - midnight + overnight, offset, is_mistyped)


def _has_mistyped_year(day: Floats) -> Bools:
    """Whether a date is too early to be a real one, and is not the day on which some program puts a bare time."""
    return (day > _YEAR_ONE) & (day < _EXCEL_DAY_ZERO * DAY_MIN)


def _without_day_zero(day: Floats) -> tuple[Floats, Floats]:
    """The days without those that are no date, and the minutes to add to each clock.

    Excel dates a bare time 1899-12-31, and one from 24:00 on 1900-01-01. Among real dates, 1900-01-01 is a database's
    "no time" instead, and becomes day 0, as 1970-01-01 is. A workbook from a Mac counts from 1904-01-01.
    """
    if (from_a_mac := (day == _NEW_YEAR_1904) | (day == _NEW_YEAR_1904 + DAY_MIN)).any():
        day = np.where(from_a_mac, day - _NEW_YEAR_1904 + _NEW_YEAR_1900 - DAY_MIN, day)
    if not (day <= _NEW_YEAR_1900).any():
        return day, np.broadcast_to(0.0, day.shape)
    in_1900 = day == _NEW_YEAR_1900
    overnight = DAY_MIN * (in_1900 & (day < _NEW_YEAR_1900).any())
    is_no_time = in_1900 & (day > 0).any()
    return np.where(day > _NEW_YEAR_1900, day, np.where(is_no_time, 0, _NAN)), overnight


@lru_cache(maxsize=128)
def _from_few_texts(texts: tuple[str | None, ...]) -> WrittenTimes:
    """Recognising a layout, suggesting settings, trying them and reading all parse the same cells."""
    return _from_texts(pl.Series(texts, dtype=pl.String))


def _from_texts(texts: pl.Series) -> WrittenTimes:
    texts = texts.str.to_uppercase()
    if texts.str.contains("|".join(_RESPELLINGS)).any():
        for pattern, spelling in _RESPELLINGS.items():
            texts = texts.str.replace(pattern, spelling)
        texts = texts.replace("", None)
    # A column of only such cells as 8.15 and 23.40 holds clocks, unless they are whole numbers written as 8.00.
    if texts.str.contains(r"^([01]?\d|2[0-4])\.[0-5]\d$").all() and not texts.str.ends_with(".00").all():
        texts = texts.str.replace(".", ":", literal=True)
    texts = _with_padded_minutes(texts)
    numbers = texts.str.replace(",", ".").cast(pl.Float64, strict=False)
    day, clock, offset = _from_numbers(numbers.to_numpy())
    # Of all numbers, only Unix times are given an offset.
    is_unix_time = bool((offset == 0).any())
    if is_unix_time:
        # Among Unix times, 0 is no time, and not midnight.
        day[(numbers == 0).fill_null(False).to_numpy()] = 0
    day_if_month_first = day.copy()

    worded = (numbers.is_null() & texts.is_not_null()).arg_true().to_numpy()
    if len(worded):
        both_days, clocks_and_offsets = _from_words(texts.gather(worded))
        day[worded], day_if_month_first[worded] = both_days.T
        clock[worded], offset[worded] = clocks_and_offsets.T
    unreadable = texts.is_not_null().to_numpy() & np.isnan(day) & np.isnan(day_if_month_first) & np.isnan(clock)
    return WrittenTimes(day, day_if_month_first, clock, offset, unreadable, is_certain=is_unix_time)


def _with_padded_minutes(texts: pl.Series) -> pl.Series:
    """7:5 as 7:05, if the column shows that it never pads its minutes, and that it writes 7:50 in full."""
    minutes = texts.str.extract(r"(?:^| )\d{1,2}:(\d{1,2})$")
    if minutes.str.contains(r"^0\d$").any() or not minutes.str.contains(r"^[1-5]0$").any():
        return texts
    return texts.str.replace(r"((?:^| )\d{1,2}):(\d)$", "${1}:0$2")


def _from_words(texts: pl.Series) -> tuple[Floats, Floats]:
    """For each text that is no plain number, a row of its day both ways round, and a row of its clock and offset."""
    usual, compact = (texts.str.extract_groups(each).struct.unnest() for each in (_DATE_AND_CLOCK, _DATE_AND_DIGITS))
    clock_texts = usual["2"].fill_null(compact["2"])
    date_texts = usual["1"].fill_null(compact["1"]).zip_with(clock_texts.is_not_null(), texts)
    distinct_dates, date_places = _distinct(date_texts)
    distinct_clocks, clock_places = _distinct(clock_texts)
    days = np.array([_days(text) for text in distinct_dates])[date_places]
    clocks = np.array([_clock(text) for text in distinct_clocks])[clock_places]

    bad_date = date_texts.is_not_null().to_numpy() & (np.isnan(days) | _has_mistyped_year(days)).all(1)
    bad_clock = clock_texts.is_not_null().to_numpy() & np.isnan(clocks[:, 0])
    days[bad_date | bad_clock] = clocks[bad_date | bad_clock] = _NAN
    days, overnight = _without_day_zero(days)
    clocks[:, 0] += overnight[:, 0]
    return days, clocks


def _from_numbers(values: Floats) -> tuple[Floats, Floats, Floats]:
    """The day, clock and offset of numbers such as 2354, Excel's 0.75 and 45292.75, 20240101, and Unix seconds."""
    day, offset = np.full((2, len(values)), _NAN)
    values = np.where(np.isfinite(values), values, _NAN)

    def within(limits: tuple[float, float], scale: float = 1) -> Bools:
        return (limits[0] * scale <= values) & (values < limits[1] * scale)

    clock_of_fraction = np.round(values % 1 * DAY_MIN * 60) / 60
    clock = np.where((values > 0) & (values < 1), clock_of_fraction, _clock_of_digits(values))

    rows = within(_EXCEL_SERIALS)
    day[rows] = (np.floor(values[rows]) + _EXCEL_DAY_ZERO) * DAY_MIN
    clock[rows] = clock_of_fraction[rows]

    for per_minute, rows in (
        (60, within(_UNIX_SECONDS)),
        (6e4, within(_UNIX_MILLISECONDS)),
        (6e7, within(_UNIX_MICROSECONDS)),
    ):
        days, clock[rows] = np.divmod(values[rows] / per_minute, DAY_MIN)
        day[rows] = days * DAY_MIN
        offset[rows] = 0

    # The digits of a date may be followed by none, four or six of a clock.
    for scale in (1, 1e4, 1e6):
        rows = within(_DATES_AS_DIGITS, scale)
        date_digits, clock_digits = np.divmod(values[rows], scale)
        distinct, places = np.unique(date_digits, return_inverse=True)
        day[rows] = np.array([_days(f"{each:.0f}")[0] for each in distinct])[places]
        if scale > 1:
            hours_and_minutes, seconds = np.divmod(clock_digits, scale / 1e4)
            clock[rows] = _clock_of_digits(hours_and_minutes) + seconds / 60
            half_read = rows & (np.isnan(clock) | np.isnan(day))
            day[half_read] = clock[half_read] = _NAN
    return day, clock, offset


def _clock_of_digits(digits: Floats) -> Floats:
    """2354 as the minutes after midnight of 23:54."""
    is_clock = (digits >= 0) & (digits <= _LAST_CLOCK) & (digits % 100 < 60) & (digits % 1 == 0)
    return np.where(is_clock, digits // 100 * 60 + digits % 100, _NAN)


def _days(text: str | None) -> tuple[float, float]:
    """Midnight of the date, if its day comes first and if its month does."""
    parts = re.findall(r"\d+|[a-zà-üа-я]+", _FILLER_WORDS.sub("", (text or "").lower()))
    if len(parts) == 1 and len(parts[0]) == 8:
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    if len(parts) != 3:
        return _NAN, _NAN
    if month_names := [part for part in parts if not part.isdigit()]:
        parts.remove(month_names[0])
        # The year comes last, as in 13 May 24 and May 13 2024, unless the first number has four digits.
        day, year = parts if len(parts[0]) < 4 else parts[::-1]
        return (_midnight(year, str(month_of(month_names[0])), day),) * 2
    if len(parts[0]) == 4:
        return (_midnight(*parts),) * 2
    first, second, year = parts
    return _midnight(year, second, first), _midnight(year, first, second)


def _midnight(year: str, month: str, day: str) -> float:
    with suppress(ValueError, OverflowError):
        if len(year) == 2:
            year = ("19" if int(year) >= 70 else "20") + year
        if len(year) == 4:
            return (date(int(year), int(month), int(day)).toordinal() - _EPOCH) * DAY_MIN
    return _NAN


def _clock(text: str | None) -> tuple[float, float]:
    """Minutes after midnight, and ahead of UTC."""
    found = _CLOCK.fullmatch((text or "").lower())
    if not found:
        return _NAN, _NAN
    hour, minute, second = (float((found[part] or "0").replace(",", ".")) for part in ("hour", "minute", "second"))
    if found["half"] and hour <= 12:
        hour = hour % 12 + 12 * (found["half"] == "p")
    clock = hour * 60 + minute + second / 60
    if clock > DAY_MIN:
        return _NAN, _NAN
    offset = 0 if found["utc"] else _NAN
    if found["sign"]:
        offset = int(found["sign"] + "1") * (int(found["hours"]) * 60 + int(found["minutes"] or 0))
    return clock + int(found["days"] or 0) * DAY_MIN, offset
