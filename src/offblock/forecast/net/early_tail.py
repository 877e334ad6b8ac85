"""The early end of a forecast whose anchor lies long after the schedule.

The bins that are far before the anchor are up to hours wide. A flight that gets another aircraft leaves about on time,
and so falls into one of them. Spread evenly over that bin, its chance would reach to long before the schedule.
"""

import numpy as np

from offblock.core.arrays import Floats
from offblock.core.distribution import BINS, Distribution, bin_of

LATE_ANCHOR_MIN = 30
EARLIEST_DELAY_MIN = -15.5

RAREST_EARLY = 0.02
"""A smaller chance of leaving too early shows in no range, and is left alone."""


def without_early_tail(delay: Distribution, retimed_min: Floats) -> Distribution:
    """The same forecasts, where those with a late anchor give their chance of leaving very early to leaving on time."""
    floor = np.minimum(np.floor(retimed_min), 0) + EARLIEST_DELAY_MIN
    rows = np.flatnonzero((delay.origin > LATE_ANCHOR_MIN) & (delay.floor < floor))
    rows = rows[delay[rows].cdf(floor[rows]) >= RAREST_EARLY]
    if not len(rows):
        return delay
    late = delay[rows]
    first_open = bin_of(floor[rows] - late.origin)
    is_too_early = np.arange(BINS) < first_open[:, None]
    mass = np.where(is_too_early, 0, late.mass)
    mass[np.arange(len(rows)), first_open] += late.mass.sum(1, where=is_too_early)
    return delay.replaced(rows, Distribution(mass, late.origin, floor[rows]))
