"""Finding registrations that stand for no aircraft, such as UNASSIGNED or SPARE.

No list of words can tell these from real ones: SP-ARE is a Polish registration. They show themselves instead by being
on several flights at once. Only the schedule is looked at, so no later actual time changes what was known earlier.
"""

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Ints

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
    if not legs["registration"].count():
        return legs["registration"].clear()
    starts, ends = _starts_and_ends(legs)
    aircraft = starts >> _MINUTE_BITS
    flown = np.bincount(aircraft)

    def due_out_during(others: int) -> Ints:
        """For each aircraft, how many of its legs are due out while so many others are under way."""
        # Starts and ends are in order. So of the legs that started earlier, the last few to end are the ones to ask.
        return np.bincount(aircraft[others:][ends[:-others] > starts[others:]], minlength=len(flown))

    overlapping = due_out_during(1)
    is_crowded = due_out_during(CROWD) >= CROWDED_SHARE * flown
    mostly_overlaps = overlapping >= OVERLAPPING_SHARE * flown
    # Two legs that overlap may be a real aircraft with a tight turn, unless no registration looks like that.
    is_overlapping_pair = (flown == 2) & (overlapping == 1)

    codes = np.flatnonzero((overlapping > 0) & (is_crowded | mostly_overlaps | is_overlapping_pair))
    if not len(codes):
        return legs["registration"].clear()
    names = pl.Series("registration", codes, pl.UInt32).cat.to(legs["registration"].dtype)
    looks_real = names.cast(pl.String).str.contains(r"\d|^[A-Z]{1,6}$").to_numpy()
    has_digit = names.cast(pl.String).str.contains(r"\d").to_numpy()
    fewest = np.where(has_digit, FEWEST_OVERLAPS_WITH_DIGIT, FEWEST_OVERLAPS)
    keeps_overlapping = mostly_overlaps[codes] & (overlapping[codes] >= fewest)
    return names.filter(is_crowded[codes] | keeps_overlapping | (is_overlapping_pair[codes] & ~looks_real))


def _starts_and_ends(legs: pl.DataFrame) -> tuple[Ints, Ints]:
    """When the distinct legs are due out, and when due in, as numbers that are sorted by aircraft and then by time."""
    due_out, due_in = (col(name).to_physical() for name in ("sobt", "sibt"))
    shortest_block = SHORTEST_BLOCK_MIN * _MICROSECONDS_IN_A_MINUTE
    origin, destination = (col(name).to_physical().fill_null(0) for name in ("origin", "destination"))
    columns = legs.select(
        start=pl.coalesce(due_out, due_in - shortest_block, 0),
        end=pl.coalesce(due_in, due_out + shortest_block, 0),
        aircraft=col("registration").to_physical().fill_null(0),
        route=(origin * _ROUTE_HASH_FACTOR + destination) & (2**_ROUTE_BITS - 1),
        has_no_aircraft=col("registration").is_null(),
    )
    start, end, aircraft, route, has_no_aircraft = (column.to_numpy() for column in columns)
    aircraft = np.left_shift(aircraft, _MINUTE_BITS, dtype=np.int64)
    starts, ends = (times // _MICROSECONDS_IN_A_MINUTE + aircraft for times in (start, end))
    np.maximum(ends, starts + 1, out=ends)
    # The route in the lowest bits makes repeats and codeshares count once.
    starts <<= _ROUTE_BITS
    starts += route
    # Legs with no aircraft are sorted to the front and cut off, which spares a copy of the others.
    starts[has_no_aircraft] = ends[has_no_aircraft] = -1
    cut = np.count_nonzero(has_no_aircraft)
    in_order = np.sort(starts)[cut:]
    if len(repeated := np.flatnonzero(in_order[1:] == in_order[:-1])):
        rows = pl.Series(starts).is_in(pl.Series(in_order[repeated]).implode()).arg_true()
        ends = np.delete(ends, rows.filter(~pl.Series(starts[rows]).is_first_distinct()))
        in_order = np.delete(in_order, repeated)
    in_order >>= _ROUTE_BITS
    ends.sort()
    return in_order, ends[cut:]
