"""A past day, ready to play. It is stored whole, and since every forecast is as of an instant, only the clock moves."""

from datetime import UTC, datetime, timedelta

import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.progress import track
from offblock.forecast.cases import LOOK_BACK
from offblock.forecast.moments import visible_span
from offblock.live.clock import ReplayClock
from offblock.ops.airports import zone_of
from offblock.ops.operations import Operations
from offblock.store.store import Batch, EventStore
from offblock.store.unfold import batch_of

PLAYED = timedelta(hours=30)
"""A day, and the small hours into which its delays run."""

_YESTERDAY = timedelta(hours=50)
_EVENTS_AT_A_TIME = 20_000


def prepare(store: EventStore, ops: Operations, start: datetime | None, speed: float) -> ReplayClock:
    """Store the day from `start`, with the days that its forecasts and yesterday's accuracy look back on."""
    if ops.span is None:
        raise OffblockError("There are no departures to replay.\nGive a flights or turnarounds table.")
    start, (first, last) = start or _last_morning(ops), ops.span
    if not first - PLAYED <= start <= last:
        raise OffblockError(
            f"--from: these flights run from {first:%Y-%m-%dT%H:%MZ} to {last:%Y-%m-%dT%H:%MZ}.\nStart within that."
        )
    batch = batch_of(ops.between(start - _YESTERDAY - LOOK_BACK, visible_span(start + PLAYED)[1]))
    store.append(Batch(records=batch.records))
    for index in track(range(0, len(batch.events), _EVENTS_AT_A_TIME), "Storing the day", unit="batch"):
        store.append(Batch(batch.events[index : index + _EVENTS_AT_A_TIME]))
    return ReplayClock(start, start + PLAYED, speed)


def _last_morning(ops: Operations) -> datetime:
    """When the busiest airport's last full day was getting under way."""
    departures = ops.flights.drop_nulls("sobt")
    busiest = departures["origin"].mode().sort()[0]
    sobt = departures.filter(origin=busiest).select(col("sobt").dt.convert_time_zone(zone_of(busiest) or "UTC"))
    days = sobt.group_by(day=col("sobt").dt.date()).agg(col("sobt").sort().get(pl.len() // 10), flights=pl.len())
    morning: datetime = days.filter(2 * col("flights") >= col("flights").max()).sort("day")["sobt"][-1]
    return morning.astimezone(UTC)
