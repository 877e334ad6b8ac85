"""Finding registrations that stand for no aircraft, such as UNASSIGNED or SPARE.

No list of words can tell these from real ones: SP-ARE is a Polish registration. They show themselves instead by being
on several flights at once. Only the schedule is looked at, so no later actual time changes what was known earlier.
"""

import numpy as np
import polars as pl
from polars import col

from offblock.ops.names import distinct_in

SHORTEST_BLOCK_MIN = 30
"""A leg with only one scheduled time is taken to keep its aircraft busy for this long."""

OVERLAPPING_SHARE = 2 / 3
"""A placeholder has this share of its legs due out while another is under way.

Real aircraft overlap too, where a log shows swaps in hindsight. In the United States' storm month of December 2022,
none reached one half.
"""

FEWEST_OVERLAPS, FEWEST_OVERLAPS_WITH_DIGIT = 2, 3
"""One cancelled leg gives a real aircraft two overlaps, which in a short log may be most of its legs."""

CROWD = 5
CROWDED_SHARE = 0.1
"""A placeholder may instead have this share of its legs due out while CROWD others are under way.

That finds one which is rare in the past days of a log, but fills tomorrow.
"""

_MICROSECONDS_IN_A_MINUTE = 60_000_000
_MINUTE_BITS = 27
"""Enough for the minutes from 1970 to 2225."""

_ROUTE_BITS = 12
_ROUTE_HASH_FACTOR = 61
"""The codes of a route's two airports are hashed into _ROUTE_BITS. This factor keeps A to B apart from B to A."""


def placeholder_registrations(legs: pl.DataFrame) -> pl.Series:
    """The distinct registrations that cannot be one aircraft. The names in `legs` must be Categoricals."""
    legs = legs.select("registration", "origin", "destination", "sobt", "sibt").drop_nulls("registration")
    if legs.is_empty():
        return legs["registration"]
    aircraft, others_under_way = _legs_under_way(legs)
    flown = np.bincount(aircraft)
    overlapping = np.bincount(aircraft[others_under_way > 0], minlength=len(flown))
    is_crowded = np.bincount(aircraft[others_under_way >= CROWD], minlength=len(flown)) >= CROWDED_SHARE * flown
    mostly_overlaps = overlapping >= OVERLAPPING_SHARE * flown
    # Two legs that overlap may be a real aircraft with a tight turn, unless no registration looks like that.
    is_overlapping_pair = (flown == 2) & (overlapping == 1)

    names = distinct_in(legs["registration"])
    codes = names.to_physical().to_numpy()
    looks_real = names.cast(pl.String).str.contains(r"\d|^[A-Z]{1,6}$").to_numpy()
    has_digit = names.cast(pl.String).str.contains(r"\d").to_numpy()
    fewest = np.where(has_digit, FEWEST_OVERLAPS_WITH_DIGIT, FEWEST_OVERLAPS)
    keeps_overlapping = mostly_overlaps[codes] & (overlapping[codes] >= fewest)
    return names.filter(is_crowded[codes] | keeps_overlapping | (is_overlapping_pair[codes] & ~looks_real))


def _legs_under_way(legs: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each distinct leg, the code of its aircraft, and how many of its other legs are under way when it is due."""
    due_out, due_in = (col(name).to_physical() // _MICROSECONDS_IN_A_MINUTE for name in ("sobt", "sibt"))
    starts = pl.coalesce(due_out, due_in - SHORTEST_BLOCK_MIN)
    ends = pl.max_horizontal(pl.coalesce(due_in, due_out + SHORTEST_BLOCK_MIN), starts + 1)
    aircraft = col("registration").to_physical().cast(pl.Int64) * 2**_MINUTE_BITS
    origin, destination = (col(name).to_physical().fill_null(0) for name in ("origin", "destination"))
    route = (origin * _ROUTE_HASH_FACTOR + destination) & (2**_ROUTE_BITS - 1)
    # One number sorts by aircraft and time. The route in its lowest bits makes repeats and codeshares count once.
    keys = legs.select(start=(aircraft + starts) * 2**_ROUTE_BITS + route, end=aircraft + ends)
    start_keys = np.sort(keys["start"].to_numpy())
    if len(repeated := np.flatnonzero(start_keys[1:] == start_keys[:-1])):
        is_repeated = keys["start"].is_in(pl.Series(start_keys[repeated]).implode())
        keys = pl.concat([keys.filter(~is_repeated), keys.filter(is_repeated).unique("start", keep="first")])
        start_keys = np.delete(start_keys, repeated)
    started = start_keys >> _ROUTE_BITS
    # The legs under way are those that started earlier, less those that have ended. Earlier aircraft are in both.
    ended_before = np.searchsorted(np.sort(keys["end"].to_numpy()), started, "right")
    return started >> _MINUTE_BITS, np.arange(len(started)) - ended_before
