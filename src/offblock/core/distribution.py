"""A batch of forecasts, each a histogram of minutes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints


def _edges() -> Floats:
    """Bins a minute wide near zero that widen into both tails. Whole minutes lie inside bins, never on an edge."""
    early = [-720, -360, -200, -120, -80, -56, -40, -31, -25, -21, -18, -16, -14, -12, *range(-11, 0)]
    late = [*range(10), 10, 12, 14, 16, 18, 20, 23, 26, 29, 33, 37, 42, 48, 55, 63, 72, 83, 96, 112, 130, 152]
    tail = [180, 215, 260, 320, 400, 520, 720, 1020, 1800]
    return np.asarray(np.array([*early, *late, *tail]) - 0.5)


EDGES = _edges()
BINS = len(EDGES) - 1


def bin_of(minutes: Floats) -> Ints:
    """The bin of EDGES that holds each value; the outer bins take whatever lies beyond them."""
    return np.searchsorted(EDGES[1:-1], minutes, "right")


def open_share(floor: Floats) -> Floats:
    """For each floor, the share of each bin of EDGES that lies above it. The last bin always stays open."""
    share = (EDGES[1:].astype(np.float32) - floor.astype(np.float32)[:, None]) / np.diff(EDGES).astype(np.float32)
    share[:, -1] = 1
    return np.asarray(np.clip(share, 0, 1, out=share))


@dataclass(frozen=True)
class Distribution:
    """Row i puts `mass[i, j]` evenly on `origin[i] + EDGES[j]` to `origin[i] + EDGES[j + 1]`, above `floor[i]`.

    Logs hold whole minutes, so minute m stands for m − 0.5 to m + 0.5.
    """

    mass: Floats
    origin: Floats
    floor: Floats

    @classmethod
    def above(cls, floor: Floats, weights: Floats, origin: Floats) -> "Distribution":
        """Condition `weights` over EDGES, one row or one for each case, on the outcome being above `floor`."""
        origin = np.maximum(origin, floor - EDGES[-2])
        mass = (weights + np.float32(1e-12)) * open_share(floor - origin)
        mass /= mass.sum(1, keepdims=True)
        return cls(mass, origin, floor)

    @classmethod
    def concat(cls, parts: Sequence["Distribution"]) -> "Distribution":
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("mass", "origin", "floor")))

    def __len__(self) -> int:
        return len(self.origin)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Distribution":
        return Distribution(self.mass[rows], self.origin[rows], self.floor[rows])

    def quantile(self, level: float) -> Floats:
        bins = (self._reached[:-1] < np.float32(level)).view(np.uint8).sum(0, dtype=np.uint8).astype(np.intp)
        start, end, before, mass = self._spans(bins)
        return np.asarray(start + (end - start) * np.clip((level - before) / np.maximum(mass, 1e-30), 0, 1))

    def median(self) -> Floats:
        """The median, as the whole minute that holds it."""
        return np.asarray(np.floor(self.quantile(0.5) + 0.5))

    def cdf(self, minutes: Floats | float) -> Floats:
        start, end, before, mass = self._spans(bin_of(minutes - self.origin))
        return np.clip(before + mass * np.clip((minutes - start) / np.maximum(end - start, 1e-9), 0, 1), 0, 1)

    def chance_over(self, minutes: Floats | float) -> Floats:
        """The chance that the outcome, in whole minutes, is more than `minutes`."""
        return 1 - self.cdf(np.floor(minutes) + 0.5)

    @cached_property
    def _reached(self) -> Floats:
        """The mass up to the end of each bin, a row for each bin. Adding whole rows is far faster than `cumsum`."""
        reached = self.mass.T.copy()
        for before, row in pairwise(reached):
            row += before
        return reached

    def _spans(self, bins: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """Where each row's given bin starts and ends, the mass before it, and its own."""
        rows = np.arange(len(self))
        mass = self.mass[rows, bins].astype(np.float64)
        start, end = (np.maximum(self.origin + EDGES[edge], self.floor) for edge in (bins, bins + 1))
        return start, end, self._reached[bins, rows] - mass, mass
