"""Which aircraft of unknown type can stand in for each other, as the airline's own use of them shows.

An airline gives each flight of its timetable to one family, and on each day to another aircraft of that family.
So aircraft that take turns on the same flights form a pool. A family with several bases or cabins has several pools.
"""

from collections.abc import Collection, Iterator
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
"""The mean cosine distance up to which two pools are one. It and the next four were chosen on past US flights."""

MOST_WIDENINGS = 8
STEPS_A_WIDENING = 4

SMALLEST_POOL_SHARE = 0.1
"""Of a carrier's fleet. If most of its aircraft are in smaller pools, those are only fragments of its families."""

FEWEST_SHARED_FLIGHTS = 2
"""An aircraft that has flown fewer flights that others fly too is in no pool."""

MOST_AIRCRAFT = 3000
"""No carrier has more. A log that does has something else in place of registrations."""


def pools_before(record: Record, at: datetime, carriers: Collection[str]) -> dict[str, str]:
    """By registration, the first registration of its pool. Only the flights of the two weeks before `at` count.

    A carrier whose log shows no pools, such as that of one day, has none of its aircraft in the answer.
    """
    timeline = Timeline(record.between(at - RECENT, at))
    rows = np.flatnonzero(timeline.legs["carrier"].is_in(list(carriers)).fill_null(False))
    now = np.full(len(rows), minute_of(at))
    registration = timeline.names("registration").gather(present(timeline.at("registration", rows, now)))
    legs = timeline.legs.select("carrier", *TIMETABLE_FLIGHT)[rows].with_columns(registration=registration)
    flown = legs.filter(timeline.gone(rows, now)).drop_nulls()

    pools: dict[str, str] = {}
    for flights in flown.sort("carrier").partition_by("carrier"):
        pools |= _pools_of_carrier(flights)
    return pools


def _pools_of_carrier(flown: pl.DataFrame) -> dict[str, str]:
    is_shared = col("registration").n_unique().over(TIMETABLE_FLIGHT) > 1
    shared = flown.filter(is_shared).filter(pl.len().over("registration") >= FEWEST_SHARED_FLIGHTS)
    aircraft = shared["registration"].unique().sort().to_frame()
    if not 1 < len(aircraft) <= MOST_AIRCRAFT:
        return {}
    fleet_size = flown["registration"].n_unique()
    for numbers in _ever_wider_pools(shared):
        pool_sizes = np.bincount(numbers)[numbers]
        is_no_fragment = pool_sizes >= max(SMALLEST_POOL_SHARE * fleet_size, 2)
        if is_no_fragment.sum() >= fleet_size / 2:
            first_of_pool = col("registration").first().over(pl.Series(numbers))
            return dict(aircraft.with_columns(pool=first_of_pool).iter_rows())
    return {}


def _ever_wider_pools(flights: pl.DataFrame) -> Iterator[Ints]:
    """A pool's number for each of one carrier's aircraft, in the order of their registrations.

    In a large fleet or a short log, few aircraft have shared a flight. So each takes a random walk to its partners, to
    theirs, and so on. Aircraft whose walks end in the same places are one pool. Each answer is that of longer walks.
    """
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.sparse import coo_array

    numbered = flights.select(col("registration").rank("dense") - 1, pl.struct(TIMETABLE_FLIGHT).rank("dense") - 1)
    times_flown = coo_array((np.ones(len(flights)), numbered.to_numpy().T)).tocsr()
    in_common = (times_flown.multiply(1 / times_flown.sum(axis=0)) @ times_flown.T).toarray()
    # An aircraft with no partner left is like itself alone.
    np.fill_diagonal(in_common, 1e-9)
    to_partners = in_common / in_common.sum(axis=1, keepdims=True)
    # A walk that may also stay where it is does not swing between two halves of a pool.
    further = np.linalg.matrix_power((to_partners + np.eye(len(to_partners))) / 2, STEPS_A_WIDENING)
    walk_ends = to_partners @ to_partners
    for _ in range(MOST_WIDENINGS):
        directions = walk_ends / np.linalg.norm(walk_ends, axis=1, keepdims=True)
        distances = np.maximum(1 - directions @ directions.T, 0)[np.triu_indices(len(directions), 1)]
        yield np.asarray(fcluster(linkage(distances, "average"), LONGEST_DISTANCE, "distance"))
        walk_ends = walk_ends @ further
