"""The distributions of a step's lag and clock time in each stratum, made from counts that may be very thin."""

from functools import cache, cached_property

import numpy as np

from offblock.core.arrays import Floats, Ints
from offblock.ops.standards import CLASSES

TRAFFIC_LEVELS = 3
REMOTE = TRAFFIC_LEVELS
SETTINGS = TRAFFIC_LEVELS + 1
"""The levels of traffic, and then the remote stand."""
CLASS_COUNT = len(CLASSES) + 1
"""The last class is an aircraft whose seats are unknown."""
STRATA = CLASS_COUNT * SETTINGS
"""A stratum's number is its class × SETTINGS + its setting."""
EVERY_STRATUM = np.arange(STRATA)
IS_REMOTE = EVERY_STRATUM % SETTINGS == REMOTE

FURTHEST_MIN = 10_000
"""A time further than this from SOBT is a mistake."""
NO_CLOCK = -2 * FURTHEST_MIN
"""A clock time that holds nothing back. Sums of times stay within 16 bits."""

LAGS = np.arange(-30, 480, dtype=np.int16)
"""A lag is negative where a task starts before its predecessor has ended."""
EARLIEST_CLOCK_MIN = -720
LATEST_CLOCK_MIN = 120
CLOCK_TIMES = np.append(NO_CLOCK, np.arange(EARLIEST_CLOCK_MIN, LATEST_CLOCK_MIN + 1)).astype(np.int16)
"""The first entry stands for "no clock time", and takes whatever is earlier than EARLIEST_CLOCK_MIN."""

# The constants below were set on simulated turns, with other seeds than the manual's figures come from.
CLASS_PRIOR_TURNS = 3
STRATUM_PRIOR_TURNS = np.where(IS_REMOTE, 30, 100)[:, None]
"""A class leans on all turns, and a stratum on its class, as if it had this many more turns like those."""

WELL_FILLED_TURNS = 3
"""A minute with this many turns keeps half of them in smoothing."""
NARROWEST_SMOOTHING_MIN = 1.2
LAG_SMOOTHING = 0.12
CLOCK_SMOOTHING = 0.05
"""Smoothing reaches further by twice this share of the value."""

_LONG_TAIL = np.where(LAGS >= 0, 1 / (3.0 + abs(LAGS)) ** 2, 1e-7)
_LONG_TAIL /= _LONG_TAIL.sum()
"""One made-up turn with a long tail, so that a task that outlasts all before it can still be running."""

_NOT_HELD_BACK = 0.1 * (CLOCK_TIMES == NO_CLOCK)


class Histograms:
    """A distribution over `values` for each stratum. A *cell* is a flat index into `mass` and `cumulative`."""

    def __init__(self, values: Ints, weights: Floats) -> None:
        self.values = values
        self.mass = weights / weights.sum(1, keepdims=True)
        self.cumulative = np.cumsum(self.mass, 1)

    def cell(self, stratum: Ints, value: Ints) -> Ints:
        """The cell of each value. The outer cells take whatever lies beyond them."""
        width = len(self.values)
        first_value = int(self.values[-1]) - width + 1
        return stratum * width + np.clip(value - first_value, 0, width - 1)

    def chance_of(self, stratum: Ints, value: Ints) -> Floats:
        return np.asarray(self.mass.take(self.cell(stratum, value)))

    def chance_up_to(self, stratum: Ints, value: Ints) -> Floats:
        return self.cumulative.take(self.cell(stratum, value))

    def quantile(self, stratum: Ints, level: Floats | float) -> Ints:
        # The stacked curve of stratum s runs from 2s to 2s + 1.
        cell = np.searchsorted(self._stacked_cumulative, 2.0 * stratum + level)
        return self.values.take(cell - stratum * len(self.values), mode="clip")

    def tally(self, cells: Ints, turns: Floats | None = None) -> Floats:
        """The number of turns in each cell, in the shape of `mass`."""
        return np.bincount(cells, turns, self.mass.size).reshape(self.mass.shape).astype(np.float64, copy=False)

    def tally_at_most(self, cells: Ints, turns: Floats) -> Floats:
        """Share out turns that are only known to lie in or below their cell, in proportion to the mass there."""
        scale = self.tally(cells, turns / self.cumulative.take(cells))
        return np.asarray(self.mass * np.cumsum(scale[:, ::-1], 1)[:, ::-1])

    @cached_property
    def _stacked_cumulative(self) -> Floats:
        """Each stratum's curve raised above the one before, so that one search serves them all."""
        return np.asarray((self.cumulative + 2 * np.arange(len(self.cumulative))[:, None]).ravel())


def lag_histograms(counts: Floats, strata: Ints = EVERY_STRATUM) -> Histograms:
    """The distributions of the lag, with a row for each of `strata`, from its counts by stratum."""
    class_counts = by_class(counts)
    all_counts = class_counts.sum(0)
    classes = _with_prior(class_counts, all_counts + _LONG_TAIL, CLASS_PRIOR_TURNS)
    # The tail keeps the weight of one turn in a thousand, up to half a turn.
    classes += _LONG_TAIL * min(all_counts.sum() / 1000, 0.5)
    return Histograms(LAGS, _with_prior(counts[strata], classes[strata // SETTINGS], STRATUM_PRIOR_TURNS[strata]))


def clock_histograms(counts: Floats, classes: Ints = EVERY_STRATUM // SETTINGS) -> Histograms:
    """The distributions of the clock time, with a row for each of `classes`, from its counts by class.

    By default each stratum has its class's row. With no counts, nothing is held back.
    """
    return Histograms(CLOCK_TIMES, _with_prior(counts[classes], counts.sum(0) + _NOT_HELD_BACK, CLASS_PRIOR_TURNS))


def by_class(counts: Floats) -> Floats:
    """Counts by stratum, summed over the settings."""
    summed: Floats = counts.reshape(CLASS_COUNT, SETTINGS, -1).sum(1)
    return summed


def smoothed_lags(counts: Floats) -> Floats:
    return _smoothed(counts, _lag_kernel())


def smoothed_clock_times(counts: Floats) -> Floats:
    return _smoothed(counts, _clock_kernel())


def _with_prior(counts: Floats, wider: Floats, prior_turns: float | Ints) -> Floats:
    """The counts, plus `prior_turns` made-up turns that are spread like the `wider` counts."""
    padded: Floats = counts + wider * (prior_turns / wider.sum(-1, keepdims=True))
    return padded


def _smoothed(counts: Floats, kernel: Floats) -> Floats:
    """Spread the counts of thinly filled minutes over their neighbours; a well-filled minute keeps its own."""
    spread = counts * WELL_FILLED_TURNS / (WELL_FILLED_TURNS + counts)
    smoothed = counts - spread
    rows = np.flatnonzero(counts.any(1))
    if len(minutes := np.flatnonzero(counts.any(0))):
        filled = slice(minutes[0], minutes[-1] + 1)
        # `@` would share this small product among threads, which takes twenty times as long on a busy machine.
        smoothed[rows] += np.einsum("rm,mn->rn", spread[rows, filled], kernel[filled])
    return smoothed


@cache
def _lag_kernel() -> Floats:
    # A task that waits for its predecessor never starts before it, so nothing is spread across zero.
    same_sign = (LAGS < 0) == (LAGS[:, None] < 0)
    return _rows_summing_to_one(_nearness(LAGS, LAG_SMOOTHING) * same_sign)


@cache
def _clock_kernel() -> Floats:
    return _rows_summing_to_one(_nearness(CLOCK_TIMES, CLOCK_SMOOTHING))


def _nearness(values: Ints, smoothing: float) -> Floats:
    """An Epanechnikov kernel from each value to every other."""
    minutes = values.astype(np.float64)
    reach_min = NARROWEST_SMOOTHING_MIN + 2 * smoothing * abs(minutes[:, None])
    return np.asarray(np.maximum(1 - ((minutes - minutes[:, None]) / reach_min) ** 2, 0))


def _rows_summing_to_one(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(1, keepdims=True))
