"""Instants as users give them, and as the minutes since 1970 that arrays hold."""

from datetime import UTC, date, datetime, time

import numpy as np
import polars as pl

from offblock.core.arrays import Floats
from offblock.core.errors import OffblockError
from offblock.ops.schema import TIME

Instant = datetime | date | str
DAY_MIN = 1440


def instant(given: Instant, place: str = "time") -> datetime:
    """An ISO 8601 time, a datetime or a date, in UTC. One with no zone is taken to be UTC."""
    try:
        when = datetime.fromisoformat(given.strip().upper()) if isinstance(given, str) else given
        when = when if isinstance(when, datetime) else datetime.combine(when, time())
        when = when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        when = None
    if when is None or not 1970 <= when.year < 2200:
        raise OffblockError(f"{place}: cannot read {given!r} as a time.\nWrite it as 2024-06-30 or 2024-06-30T18:00Z.")
    return when


def minute_of(when: datetime) -> float:
    return when.timestamp() / 60


def time_of(minute: float) -> datetime:
    return datetime.fromtimestamp(round(minute * 60), UTC)


def to_minutes(times: pl.Series) -> Floats:
    """Null becomes NaN."""
    return np.asarray(times.dt.epoch("us").to_numpy() / 60e6)


def to_times(minutes: Floats) -> pl.Series:
    """To the second. NaN becomes null."""
    return (pl.Series(np.round(minutes * 60), nan_to_null=True).cast(pl.Int64) * 1_000_000).cast(TIME)
