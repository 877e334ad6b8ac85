"""Where a log of whole days ends. Its last night flights land hours after the next day's first ones are due out."""

from datetime import datetime, timedelta

import polars as pl
from polars import col

from offblock.ops.local_time import local_times
from offblock.ops.unflown_days import is_of_an_unflown_day

_LOOKED_BACK = timedelta(days=2)


def overtaken_day_begins(legs: pl.DataFrame, last_movement: datetime) -> datetime | None:
    """When the first flight is due of a day of which nothing has moved, if that is before the last movement.

    Such flights are still to come, and not overdue. `legs` has each leg's `scheduled` time at its `airport`, and when
    it last `moved`.
    """
    recent = legs.filter(col("scheduled").is_between(last_movement - _LOOKED_BACK, last_movement))
    recent = recent.with_columns(local=local_times(recent["scheduled"], recent["airport"]))
    is_unflown = is_of_an_unflown_day(col("local"), col("moved").is_not_null())
    first: datetime | None = recent.select(col("scheduled").filter(is_unflown).min()).item()
    return first
