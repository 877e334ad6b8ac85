"""Adding two independent distributions: that of off-block, and that of the time from off-block to a later event."""

from functools import cache

import numpy as np

from offblock.core.arrays import Floats
from offblock.core.distribution import BINS, EDGES, Distribution

MERGED = 2
"""The second distribution's bins are taken this many at a time, which halves the work and hardly shows in the sum."""

CASES_PER_PASS = 256
"""The pairs of bins of this many cases stay in the processor's cache."""

_STARTS = np.arange(0, BINS, MERGED)
_MERGING = (np.arange(BINS)[:, None] // MERGED == np.arange(len(_STARTS))).astype(np.float32)


def added(first: Distribution, second: Distribution, floor: Floats) -> Distribution:
    """The distribution of the sum of each row's two outcomes, given that it lies above `floor`."""
    first_mass = first.mass.T
    second_mass = (second.mass @ _MERGING).T
    mass = np.empty(first_mass.shape, np.float32)
    for start in range(0, len(first), CASES_PER_PASS):
        cases = slice(start, start + CASES_PER_PASS)
        # The chance of every pair of bins, with a column for each case.
        pairs = np.ascontiguousarray(second_mass[:, None, cases]) * np.ascontiguousarray(first_mass[:, cases])
        mass[:, cases] = _shifts() @ pairs.reshape(len(_STARTS) * BINS, -1)
    return Distribution.above(floor, mass.T, first.origin + second.origin)


@cache
def _shifts() -> Floats:
    """Row k has, for each merged bin j and bin i, the share of their sum that lands in bin k."""
    merged_edges = np.append(EDGES[_STARTS], EDGES[-1])
    edge = EDGES[None, None, :] - merged_edges[:, None, None] - EDGES[None, :, None]
    # The sum of two even distributions has, as its CDF, the second difference of this ramp over their ends.
    ramp = np.maximum(edge, 0) ** 2 / 2
    cdf = np.diff(np.diff(ramp, axis=0), axis=1) / np.outer(np.diff(merged_edges), np.diff(EDGES))[:, :, None]
    cdf[..., 0], cdf[..., -1] = 0, 1
    shares = np.maximum(np.diff(cdf), 0)
    return np.ascontiguousarray(shares.reshape(-1, BINS).T, np.float32)
