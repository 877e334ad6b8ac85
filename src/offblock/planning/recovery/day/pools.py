"""Which aircraft of unknown type can stand in for each other, as the airline's own use of them shows.

An airline gives each flight of its timetable to one family, and on each day to another aircraft of that family.
So aircraft that take turns on the same flights form a pool. A family with several bases or cabins has several pools.
"""

from collections.abc import Collection
from datetime import datetime

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Ints
from offblock.ops.instants import minute_of
from offblock.ops.record import Record
from offblock.ops.timeline import Timeline, present
from offblock.outlook.recent_days import RECENT

TIMETABLE_FLIGHT = ("number", "origin", "destination")

LONGEST_DISTANCE = 0.5
"""The mean cosine distance up to which two pools are one. It was chosen on US flights of December 2021."""

FEWEST_SHARED_FLIGHTS = 5
"""An aircraft that has flown fewer flights that others fly too is in no pool."""

MOST_AIRCRAFT = 3000
"""No carrier has more. A log that does has something else in place of registrations."""


def pools_before(record: Record, at: datetime, carriers: Collection[str]) -> dict[str, str]:
    """By registration, the first registration of its pool. Only the flights of the two weeks before `at` count."""
    timeline = Timeline(record.between(at - RECENT, at))
    rows = np.flatnonzero(timeline.legs["carrier"].is_in(list(carriers)).fill_null(False))
    now = np.full(len(rows), minute_of(at))
    registration = timeline.names("registration").gather(present(timeline.at("registration", rows, now)))
    legs = timeline.legs.select("carrier", *TIMETABLE_FLIGHT)[rows].with_columns(registration=registration)
    flown = legs.filter(timeline.gone(rows, now)).drop_nulls()
    is_shared = col("registration").n_unique().over("carrier", *TIMETABLE_FLIGHT) > 1
    shared = flown.filter(is_shared).filter(pl.len().over("carrier", "registration") >= FEWEST_SHARED_FLIGHTS)

    pools: dict[str, str] = {}
    for flights in shared.sort("carrier").partition_by("carrier"):
        aircraft = flights["registration"].unique().sort().to_frame()
        if 1 < len(aircraft) <= MOST_AIRCRAFT:
            first_of_pool = col("registration").first().over(pl.Series(_pool_numbers(flights)))
            pools |= dict(aircraft.with_columns(pool=first_of_pool).iter_rows())
    return pools


def _pool_numbers(flights: pl.DataFrame) -> Ints:
    """For each of one carrier's aircraft, in the order of their registrations."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.sparse import coo_array

    numbered = flights.select(col("registration").rank("dense") - 1, pl.struct(TIMETABLE_FLIGHT).rank("dense") - 1)
    times_flown = coo_array((np.ones(len(flights)), numbered.to_numpy().T)).tocsr()
    in_common = (times_flown.multiply(1 / times_flown.sum(axis=0)) @ times_flown.T).toarray()
    # An aircraft with no partner left is like itself alone.
    np.fill_diagonal(in_common, 1e-9)
    partners = in_common / in_common.sum(axis=1, keepdims=True)
    # In a large fleet, few aircraft have shared a flight. Their partners' partners are much the same, though.
    return np.asarray(fcluster(linkage(partners @ partners, "average", "cosine"), LONGEST_DISTANCE, "distance"))
