"""The network filled in by random sets, from statistics alone."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from offblock.bayes.random_sets import Bounds, sums_below
from offblock.causes.network import LEVEL_EDGES_MIN, NO_YES, POLICY, CauseNetwork, delay_network
from offblock.causes.statistics import Cause
from offblock.core.errors import OffblockError

TOLERANCE = 0.01
FIRST_INTERVALS = 30
MOST_INTERVALS = FIRST_INTERVALS * 2**9
CURVE_MIN = np.arange(0.0, 181.0)


@dataclass(frozen=True)
class Cut:
    """Every cause cut into this many intervals, and the bounds on F at CURVE_MIN for each combination of causes."""

    intervals: int
    curves: Bounds

    @property
    def levels(self) -> Bounds:
        return self.curves[..., np.searchsorted(CURVE_MIN, LEVEL_EDGES_MIN)].between()


def refine(causes: Sequence[Cause], tolerance: float = TOLERANCE) -> list[Cut]:
    """Cut finer until no level's bounds are wider than `tolerance` in any combination, or it stops helping."""
    if not 0 < tolerance <= 1:
        raise OffblockError(f"A tolerance of {tolerance} is out of range.\nGive a chance above 0, such as 0.01.")
    cuts: list[Cut] = []
    intervals, before = FIRST_INTERVALS, math.inf
    while True:
        cuts.append(Cut(intervals, sums_below([cause.cut(intervals) for cause in causes], CURVE_MIN)))
        width = cuts[-1].levels.width
        if width <= tolerance or width > 0.95 * before or intervals == MOST_INTERVALS:
            return cuts
        # The width falls about as fast as the count rises. Doubling keeps each cut within the one before.
        intervals, before = min(intervals * 2 ** math.ceil(math.log2(width / tolerance)), MOST_INTERVALS), width


def from_statistics(causes: Sequence[Cause], cut: Cut) -> CauseNetwork:
    """Causes occur independently, and their minutes add up. The midpoints of the bounds fill the delay's table."""
    tables = {cause.name: np.array([1 - cause.probability, cause.probability]) for cause in causes}
    network = delay_network(dict.fromkeys(tables, NO_YES), {**tables, "delay": cut.levels.midpoints()})
    uncontrollable = frozenset(cause.name for cause in causes if not cause.controllable)
    return CauseNetwork(network, tuple(name for name in tables if name != POLICY), uncontrollable, bounds=cut.levels)
