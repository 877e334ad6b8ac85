"""A tight stand plan for a simulated hub. In the simulator itself each aircraft has a stand of its own."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count

import polars as pl
from polars import col

from offblock.ops.operations import Operations

BRIDGE_PIER, REMOTE_PIER = "B", "R"
BRIDGES_PER_AIRCRAFT = 0.55
GAP = timedelta(minutes=45)
FIRST_STAY = timedelta(hours=1)
"""Before an aircraft's very first departure."""


def with_shared_stands(ops: Operations, airport: str, at: datetime) -> Operations:
    """The same log, where aircraft follow one another on as few of the airport's stands as will do.

    No two have met on a stand by `at`. From then on the plan trusts the schedule, so delays bring conflicts.
    """
    bridges = math.ceil(ops.flights["registration"].n_unique() * BRIDGES_PER_AIRCRAFT)
    free_from: dict[str, datetime] = {}
    stands = {}
    for leg, start, end in _stays(ops, airport, at).iter_rows():
        stands[leg] = next(stand for stand in _stand_names(bridges) if free_from.get(stand, start) <= start)
        free_from[stands[leg]] = end + GAP
    shared = col("id").replace_strict(stands, default=f"{BRIDGE_PIER}1")
    here = pl.when(origin=airport)
    is_remote = here.then(shared.str.starts_with(REMOTE_PIER)).otherwise("remote_stand")
    flights = ops.flights.with_columns(stand=here.then(shared).otherwise("stand"), remote_stand=is_remote)
    return replace(ops, flights=flights)


def _stand_names(bridges: int) -> Iterator[str]:
    """Those with a bridge, and then remote ones without end."""
    yield from (f"{BRIDGE_PIER}{number + 1}" for number in range(bridges))
    yield from (f"{REMOTE_PIER}{number}" for number in count(1))


def _stays(ops: Operations, airport: str, at: datetime) -> pl.DataFrame:
    """The `id`, `start` and `end` of each departure's time on stand, as a planner would take it at `at`."""
    came_in = pl.when(col("aibt") <= at).then("aibt").otherwise(pl.max_horizontal("sibt", pl.lit(at)))
    left = pl.when(col("aobt") <= at).then("aobt").otherwise(pl.max_horizontal("sobt", pl.lit(at), "start"))
    cancelled = ops.updates.filter(col("known_at") <= at, field="cancelled")
    operated = ops.flights.join(cancelled, "id", "anti", maintain_order="left")
    stays = operated.with_columns(start=came_in.shift().over("registration").fill_null(col("sobt") - FIRST_STAY))
    return stays.filter(origin=airport).select("id", "start", end=left).sort("start", "id")
