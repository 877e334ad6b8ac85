"""A batch of forecasts, each a histogram of minutes.

All forecasts share one set of bins, which is laid around each forecast's own `origin`, such as a first estimate.
Logs hold whole minutes, so minute m stands for the span from m − 0.5 to m + 0.5.

A forecast's floor is the least value that is still possible. A flight that is still on stand ten minutes after its
scheduled time can no longer have a delay of five.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints

_EARLY = [-720, -360, -200, -120, -80, -56, -40, -31, -25, -21, -18, -16, -14, -12, *range(-11, 0)]
_LATE = [*range(10), 10, 12, 14, 16, 18, 20, 23, 26, 29, 33, 37, 42, 48, 55, 63, 72, 83, 96, 112, 130, 152]
_VERY_LATE = [180, 215, 260, 320, 400, 520, 720, 1020, 1800]

EDGES: Floats = np.array([*_EARLY, *_LATE, *_VERY_LATE]) - 0.5
"""The bins are a minute wide near zero, and widen into both tails. No whole minute lies on an edge."""

BINS = len(EDGES) - 1

LEAST_WEIGHT = np.float32(1e-12)
"""Every bin has at least this weight, so that something is left whatever a floor rules out."""


def bin_of(minutes: Floats) -> Ints:
    """The bin that holds each value. The two outer bins also take whatever lies beyond them."""
    return np.searchsorted(EDGES[1:-1], minutes, "right")


def open_share(floor: Floats, bins: int = BINS) -> Floats:
    """For each floor, the share of each of the first `bins` that lies above it. The last of all always stays open."""
    # NumPy is fastest along the longer side, so this is laid out in memory with a row for each bin.
    share = EDGES[1 : bins + 1, None].astype(np.float32) - floor.astype(np.float32)
    share /= np.diff(EDGES).astype(np.float32)[:bins, None]
    share[BINS - 1 :] = 1
    return np.asarray(np.clip(share, 0, 1, out=share).T)


def accumulate(operation: np.ufunc, by_bin: Floats) -> Floats:
    """`operation.accumulate` over an array of [bin, forecast], in place. Taking whole rows is several times as fast."""
    for previous_bin, this_bin in pairwise(by_bin):
        operation(this_bin, previous_bin, out=this_bin)
    return by_bin


class _Bins(NamedTuple):
    """One bin of each forecast."""

    start: Floats
    end: Floats
    mass_before: Floats
    mass: Floats


@dataclass(frozen=True)
class Distribution:
    """Forecast i spreads the chance `mass[i, j]` evenly from `origin[i] + EDGES[j]` to `origin[i] + EDGES[j + 1]`.

    Nothing lies below `floor[i]`. In the bin that holds the floor, the chance is spread over the part above it.
    """

    mass: Floats
    origin: Floats
    floor: Floats

    @classmethod
    def above(cls, floor: Floats, weights: Floats, origin: Floats) -> "Distribution":
        """The forecasts given that the outcome is above `floor`. `weights` is one row for all, or a row for each."""
        # An origin far below the floor is moved up, so that at least the last bin lies above it.
        origin = np.maximum(origin, floor - EDGES[-2])
        mass = np.add(np.broadcast_to(weights, (len(floor), BINS)), LEAST_WEIGHT, order="F")
        # The bins above the highest floor are wholly open, and those are most of them.
        highest_floor = np.nan_to_num(floor - origin, nan=np.inf).max(initial=-np.inf)
        cut_bins = int(bin_of(highest_floor)) + 1
        mass[:, :cut_bins] *= open_share(floor - origin, cut_bins)
        mass /= mass.sum(1, keepdims=True)
        return cls(mass, origin, floor)

    @classmethod
    def concat(cls, parts: Sequence["Distribution"]) -> "Distribution":
        return cls(
            mass=np.concatenate([part.mass for part in parts]),
            origin=np.concatenate([part.origin for part in parts]),
            floor=np.concatenate([part.floor for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.origin)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Distribution":
        return Distribution(self.mass[rows], self.origin[rows], self.floor[rows])

    def mixed(self, rows: Ints, other: "Distribution", share: Floats) -> "Distribution":
        """The same forecasts, where each of `rows` gives this `share` of its chance to its forecast in `other`.

        The narrow bins of a mixture lie at the earlier of the two origins.
        """
        own = self[rows]
        origin = np.where(share > 0, np.minimum(own.origin, other.origin), own.origin)
        edges = origin + EDGES[1:-1, None]
        below = (1 - share) * own.cdf(edges) + share * other.cdf(edges)
        floor = np.where(share > 0, np.minimum(own.floor, other.floor), own.floor)
        mass = np.maximum(np.diff(below, axis=0, prepend=0, append=1).T, 0)
        return self.replaced(rows, Distribution(mass, origin, floor))

    def replaced(self, rows: Ints, other: "Distribution") -> "Distribution":
        """The same forecasts, with those of `other` in the place of `rows`."""
        mass, origin, floor = self.mass.copy("K"), self.origin.copy(), self.floor.copy()
        mass[rows], origin[rows], floor[rows] = other.mass, other.origin, other.floor
        return Distribution(mass, origin, floor)

    def quantile(self, level: Floats | float) -> Floats:
        """The minutes that each outcome stays below with the chance `level`, which may differ from row to row."""
        is_before = self._cumulative[:-1] < np.asarray(level, np.float32)
        # There are fewer than 256 bins, and counting them in single bytes is several times as fast.
        bins_before = is_before.view(np.uint8).sum(0, dtype=np.uint8).astype(np.intp)
        bins = self._bins(bins_before)
        share_of_bin = np.clip((level - bins.mass_before) / np.maximum(bins.mass, 1e-30), 0, 1)
        return np.asarray(bins.start + (bins.end - bins.start) * share_of_bin)

    def median(self) -> Floats:
        """The median, as the whole minute that holds it."""
        return np.asarray(np.floor(self.quantile(0.5) + 0.5))

    def cdf(self, minutes: Floats | float) -> Floats:
        """The chance that each outcome is below `minutes`, which may have a row for each of several limits."""
        bins = self._bins(bin_of(minutes - self.origin))
        share_of_bin = np.clip((minutes - bins.start) / np.maximum(bins.end - bins.start, 1e-9), 0, 1)
        return np.clip(bins.mass_before + bins.mass * share_of_bin, 0, 1)

    def chance_over(self, minutes: Floats | float) -> Floats:
        """The chance that each outcome, in whole minutes, is more than `minutes`."""
        return 1 - self.cdf(np.floor(minutes) + 0.5)

    @cached_property
    def _mass_by_bin(self) -> Floats:
        """The mass as [bin, forecast]. A network's forecasts already lie in memory like this, and are not copied."""
        return np.ascontiguousarray(self.mass.T)

    @cached_property
    def _cumulative(self) -> Floats:
        """The mass up to the end of each bin, as [bin, forecast]."""
        return accumulate(np.add, self._mass_by_bin.copy())

    def _bins(self, numbers: Ints) -> _Bins:
        """For each forecast i, its bin of the number `numbers[i]`."""
        # These are the places of [numbers[i], i] in a flattened array of [bin, forecast].
        cells = numbers * len(self) + np.arange(len(self))
        mass = self._mass_by_bin.take(cells).astype(np.float64)
        return _Bins(
            start=np.maximum(self.origin + EDGES.take(numbers), self.floor),
            end=np.maximum(self.origin + EDGES[1:].take(numbers), self.floor),
            mass_before=self._cumulative.take(cells) - mass,
            mass=mass,
        )
