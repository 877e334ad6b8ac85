"""Where a log of whole days ends. Its last night flights land hours after the next day's first ones are due out."""

from datetime import datetime, timedelta

import polars as pl
from polars import col

from offblock.ops.local_time import local_times

_LOOKED_BACK = timedelta(days=2)


def overtaken_day_begins(legs: pl.DataFrame, last_movement: datetime) -> datetime | None:
    """When the first flight is due of a day of which nothing has moved, if that is before the last movement.

    Such flights are still to come, and not overdue. `legs` has each leg's `scheduled` time at its `airport`, and when
    it last `moved`.
    """
    recent = legs.filter(col("scheduled").is_between(last_movement - _LOOKED_BACK, last_movement))
    recent = recent.with_columns(local_day=local_times(recent["scheduled"], recent["airport"]).dt.date())
    last_flown_day = col("local_day").filter(col("moved").is_not_null()).max()
    first: datetime | None = recent.select(col("scheduled").filter(col("local_day") > last_flown_day).min()).item()
    return first
