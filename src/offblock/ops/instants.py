"""Instants as users give them, and as the minutes since 1970 that arrays hold."""

from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from offblock.core.arrays import Floats
from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops.schema import TIME

Instant = datetime | date | str
DAY_MIN = 1440

_MOST_SECONDS = 2**63 / 1e6
"""The microseconds of a later time do not fit in a column."""


def instant(given: Instant, place: str | Message = "time", zone: str | None = None) -> datetime:
    """An ISO 8601 time, a datetime or a date, in UTC. One with no zone of its own is in `zone`, or else UTC.

    `place` names the argument or field in the error, if the time cannot be read.
    """
    try:
        when = _as_datetime(given)
        when = when if when.tzinfo else when.replace(tzinfo=ZoneInfo(zone) if zone else UTC)
        when = when.astimezone(UTC)
    except (ValueError, OverflowError):
        when = None
    if when is None or not 1970 <= when.year < 2200:
        raise OffblockError("values.not_a_time", place=place, value=given)
    return when


def has_zone(given: Instant) -> bool:
    """Whether a time that `instant` can read names its own zone."""
    return _as_datetime(given).tzinfo is not None


def _as_datetime(given: Instant) -> datetime:
    when = datetime.fromisoformat(given.strip().upper()) if isinstance(given, str) else given
    return when if isinstance(when, datetime) else datetime.combine(when, time())


def minute_of(when: datetime) -> float:
    """An instant as minutes since 1970."""
    return when.timestamp() / 60


def time_of(minute: float) -> datetime:
    """Minutes since 1970 as an instant in UTC, to the second."""
    return datetime.fromtimestamp(round(minute * 60), UTC)


def to_minutes(times: pl.Series) -> Floats:
    """A column of times as minutes since 1970. Null becomes NaN."""
    is_in_microseconds = isinstance(times.dtype, pl.Datetime) and times.dtype.time_unit == "us"
    return as_floats(times if is_in_microseconds else times.dt.epoch("us")) / 60e6


def as_floats(numbers: pl.Series) -> Floats:
    """A column as an array that may not be changed, with NaN for null. Polars' own `to_numpy` is slow with nulls."""
    floats = numbers if numbers.dtype.is_float() else numbers.to_physical().cast(pl.Float64)
    return (floats.fill_null(np.nan) if floats.has_nulls() else floats).to_numpy()


def to_times(minutes: Floats) -> pl.Series:
    """Minutes since 1970 as a column of times in UTC, to the second. NaN becomes null."""
    seconds = np.multiply(minutes, 60, dtype=float)
    np.rint(seconds, out=seconds)
    is_time = (seconds > -_MOST_SECONDS) & (seconds < _MOST_SECONDS)
    with np.errstate(invalid="ignore"):
        microseconds = seconds.astype(np.int64)
    microseconds *= 1_000_000
    times = pl.Series(microseconds).cast(TIME)
    return times if is_time.all() else times.set(pl.Series(~is_time), None)
