"""Random sets: lower and upper probabilities for a quantity of which only intervals are known.

F(x) is the chance that the quantity is less than x. An interval runs from its low end up to, but not including, its
high end; one whose ends are equal is a point.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from offblock.bayes.network import MOST_CELLS
from offblock.core.arrays import Floats, Ints
from offblock.core.errors import OffblockError
from offblock.core.progress import track

STEPS_PER_UNIT = 100
"""Sums are formed on a lattice of hundredths. An end between two steps is rounded outward."""

FURTHEST = 1440
"""An end below minus this is rounded outward too, to keep the lattice short."""


@dataclass(frozen=True)
class Bounds:
    """Lower and upper probabilities, along the last axis."""

    lower: Floats
    upper: Floats

    @property
    def width(self) -> float:
        return float((self.upper - self.lower).max())

    def __getitem__(self, index: tuple[object, ...]) -> "Bounds":
        return Bounds(self.lower[index], self.upper[index])  # type: ignore[index]

    def between(self) -> "Bounds":
        """From bounds on F at rising edges, those on the chance of each level below, between and above the edges."""
        around = [(0, 0)] * (self.lower.ndim - 1) + [(1, 1)]
        lower, upper = (np.pad(side, around, constant_values=(0, 1)) for side in (self.lower, self.upper))
        return Bounds((lower[..., 1:] - upper[..., :-1]).clip(0, 1), (upper[..., 1:] - lower[..., :-1]).clip(0, 1))

    def midpoints(self) -> Floats:
        """One distribution from bounds on levels: their midpoints, moved alike within them to sum to 1."""
        widths = self.upper - self.lower
        share = (1 - self.lower.sum(-1, keepdims=True)) / np.maximum(widths.sum(-1, keepdims=True), 1e-300)
        chances: Floats = self.lower + share.clip(0, 1) * widths
        return chances


@dataclass(frozen=True)
class RandomSet:
    """Focal intervals, each with its mass. An end may be infinite."""

    low: Floats
    high: Floats
    mass: Floats

    @classmethod
    def cut(cls, quantile: Callable[[Floats], Floats], intervals: int) -> "RandomSet":
        """A distribution, given by its quantile function, in intervals of equal mass."""
        with np.errstate(divide="ignore"):
            ends = quantile(np.arange(intervals + 1) / intervals)
        return cls(ends[:-1], ends[1:], np.full(intervals, 1 / intervals))

    def __neg__(self) -> "RandomSet":
        return RandomSet(-self.high, -self.low, self.mass)

    def below(self, points: Floats) -> Bounds:
        """Bounds on F: the mass wholly below each point, and the mass that reaches below it."""
        reaches = self.low < points[:, None]
        return Bounds((reaches & (self.high <= points[:, None])) @ self.mass, reaches @ self.mass)


def image(function: Callable[[Floats, Floats], Floats], sets: Sequence[RandomSet]) -> RandomSet:
    """Every joint focal element under a rising function, such as `np.maximum`, applied to one set after another."""
    if (count := math.prod(len(part.mass) for part in sets)) > MOST_CELLS // 8:
        raise OffblockError(f"{count:,} joint intervals are too many for memory.\nCut each set into fewer.")

    def pair(first: RandomSet, second: RandomSet) -> RandomSet:
        low, high = function(first.low[:, None], second.low), function(first.high[:, None], second.high)
        return RandomSet(low.ravel(), high.ravel(), np.outer(first.mass, second.mass).ravel())

    return reduce(pair, sets)


def sums_below(sets: Sequence[RandomSet], points: Floats, base: RandomSet | None = None) -> Bounds:
    """Bounds on F at `points` for `base` plus every combination of `sets`.

    The result has an axis for each set, 0 without it and 1 with it. The low ends and the high ends of a sum are
    convolved apart, so the cost does not grow with the number of joint intervals.
    """
    parts = [base or RandomSet(np.zeros(1), np.zeros(1), np.ones(1)), *sets]
    ends = [_on_lattice(part) for part in parts]
    starts = [int(min(0, side[np.isfinite(side)].min(initial=0))) for side in ends]
    steps = np.ceil(points * STEPS_PER_UNIT - 1e-6).astype(int)
    # Whatever lies further up than this cannot be brought back below the last point.
    length = max(int(steps.max()), 0) - sum(starts) + 1
    size = _quick_size(2 * length)
    masses = [_masses(side - start, part.mass, length) for side, start, part in zip(ends, starts, parts, strict=True)]
    spectra = [np.fft.rfft(mass, size) for mass in masses]
    bounded = [1 - part.mass[np.isneginf(side[0])].sum() for side, part in zip(ends, parts, strict=True)]

    def combinations(mass: Floats, start: int, finite: float, place: int) -> Iterator[Floats]:
        if place == len(parts):
            yield _bounds_at(mass, steps - start, 1 - finite)
            return
        yield from combinations(mass, start, finite, place + 1)
        more = np.fft.irfft(np.fft.rfft(mass, size) * spectra[place], size)[:, :length]
        yield from combinations(more, start + starts[place], finite * bounded[place], place + 1)

    found = track(combinations(masses[0], starts[0], bounded[0], 1), "Combining", total=2 ** len(sets))
    lower, upper = np.stack(list(found), 1).reshape(2, *[2] * len(sets), -1).round(13).clip(0, 1)
    return Bounds(lower, upper)


def _quick_size(least: int) -> int:
    return min(odd << (math.ceil(least / odd) - 1).bit_length() for odd in (1, 3, 5, 9, 15))


def _on_lattice(part: RandomSet) -> Floats:
    low, high = np.floor(part.low * STEPS_PER_UNIT + 1e-6), np.ceil(part.high * STEPS_PER_UNIT - 1e-6)
    furthest = -FURTHEST * STEPS_PER_UNIT
    return np.array([np.where(low < furthest, -np.inf, low), np.maximum(high, furthest)])


def _masses(ends: Floats, mass: Floats, length: int) -> Floats:
    """The mass at each step of the low ends, of the high ends, and of the points."""
    low, high = ends
    rows = []
    for side, weight in (low, mass), (high, mass), (low, mass * (low == high)):
        within = (side >= 0) & (side < length)
        rows.append(np.bincount(side[within].astype(int), weight[within], length))
    return np.array(rows, float)


def _bounds_at(mass: Floats, steps: Ints, unbounded: float) -> Floats:
    (low, high, point), held, at = mass, steps >= 0, np.maximum(steps, 0)
    return np.array([held * (high.cumsum()[at] - point[at]), held * (low.cumsum()[at] - low[at]) + unbounded])
