"""Where the scenarios' standard normal numbers come from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Protocol, Self
from zlib import crc32

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from offblock.core.arrays import Floats, Ints

POOL = 2**20
"""Two names get the same numbers only by a chance of one in this many."""


class Noise(Protocol):
    """Each array has a last axis of `count` numbers, one for each scenario."""

    def of_shocks(self, names: Sequence[str], steps: int, count: int) -> Floats:
        """Numbers for each step of each of these shocks."""

    def for_legs(self, ids: pl.Series) -> Self:
        """The noise of one piece of the work, whose legs have these ids."""

    def of_legs(self, rows: Ints, purpose: str, count: int) -> Floats:
        """Numbers for some of the piece's legs. No leg may be asked twice for one `purpose`."""


@dataclass(frozen=True)
class SeededNoise:
    """Numbers are drawn as they are asked for, so a leg's depend on all the legs that are drawn with it."""

    random: np.random.Generator

    def of_shocks(self, names: Sequence[str], steps: int, count: int) -> Floats:
        return self.random.standard_normal((len(names), steps, count), np.float32)

    def for_legs(self, ids: pl.Series) -> Self:
        return replace(self, random=self.random.spawn(1)[0])

    def of_legs(self, rows: Ints, purpose: str, count: int) -> Floats:
        return self.random.standard_normal((len(rows), count), np.float32)


@dataclass(frozen=True)
class NamedNoise:
    """A leg or a shock always gets the same numbers, whichever others are drawn with it, and at any instant."""

    leg_keys: Ints | None = None

    def of_shocks(self, names: Sequence[str], steps: int, count: int) -> Floats:
        keys = _keys(f"{name}/{step}" for name in names for step in range(steps))
        return _numbers(keys, count).reshape(len(names), steps, count)

    def for_legs(self, ids: pl.Series) -> Self:
        return replace(self, leg_keys=_keys(ids.fill_null("")))

    def of_legs(self, rows: Ints, purpose: str, count: int) -> Floats:
        assert self.leg_keys is not None
        return _numbers(self.leg_keys[rows] + _keys([purpose]), count)


def _keys(names: Iterable[str]) -> Ints:
    return np.array([crc32(name.encode()) for name in names], np.int64)


def _numbers(keys: Ints, count: int) -> Floats:
    """For each key, the run of the pool that starts at it. Runs that overlap share no number in any one scenario."""
    runs = sliding_window_view(_pool(), count)
    return np.asarray(runs[keys % len(runs)])


@cache
def _pool() -> Floats:
    return np.random.default_rng(0).standard_normal(POOL, np.float32)
