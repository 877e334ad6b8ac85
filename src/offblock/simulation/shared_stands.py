"""A tight stand plan for a simulated hub. In the simulator itself each aircraft has a stand of its own."""

from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl
from polars import col

from offblock.ops.operations import Operations

REMOTE_PIER = "R"
GAP = timedelta(minutes=20)
FIRST_STAY = timedelta(hours=1)
"""Before an aircraft's very first departure."""


def with_shared_stands(ops: Operations, airport: str, at: datetime) -> Operations:
    """The same log, where aircraft follow one another on as few of the airport's stands as will do.

    No two have met on a stand by `at`. From then on the plan trusts the schedule, so delays bring conflicts.
    """
    free_from: dict[str, list[datetime]] = {}
    """For each pier, when each of its stands is free."""
    stands = {}
    for leg, pier, start, end in _stays(ops.flights, airport, at).iter_rows():
        of_pier = free_from.setdefault(pier, [])
        free = next((index for index, time in enumerate(of_pier) if time <= start), len(of_pier))
        of_pier[free : free + 1] = [end + GAP]
        stands[leg] = f"{pier}{free + 1}"
    first_of_pier = col("stand").str.head(1) + "1"
    shared = col("id").replace_strict(stands, default=first_of_pier)
    stand = pl.when(origin=airport).then(shared).otherwise("stand")
    return replace(ops, flights=ops.flights.with_columns(stand=stand))


def _stays(flights: pl.DataFrame, airport: str, at: datetime) -> pl.DataFrame:
    """The `id`, `pier`, `start` and `end` of each departure's time on stand, as a planner would take it at `at`."""
    came_in = pl.when(col("aibt") <= at).then("aibt").otherwise(pl.max_horizontal("sibt", pl.lit(at)))
    left = pl.when(col("aobt") <= at).then("aobt").otherwise(pl.max_horizontal("sobt", pl.lit(at), "start"))
    operated = flights.filter(~col("cancelled").fill_null(False))
    stays = operated.with_columns(start=came_in.shift().over("registration").fill_null(col("sobt") - FIRST_STAY))
    return (
        stays.filter(origin=airport).select("id", pier=col("stand").str.head(1), start="start", end=left).sort("start")
    )
