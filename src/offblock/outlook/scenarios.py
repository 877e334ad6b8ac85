"""A scenario is one whole possible future, in which every aircraft flies its legs in order.

Each leg's own time, turn and block are drawn once, and `offblock.ops.replay` gives its off-block time from them.
An action changes only which aircraft flies which leg, or when a leg may leave, so it is judged on the same random
numbers with it and without it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from offblock.core.arrays import Bools, Floats, Ints
from offblock.ops.replay import Times, leaves, replay

Minutes = NDArray[np.int16]
"""Whole minutes, with a row for each leg and a column for each scenario. Times count from the outlook's instant."""

MOST_MINUTES = 10_000
"""About a week. Longer spans are cut to this, so that the sum of three of them still fits 16 bits."""


def whole_minutes(values: Floats) -> Minutes:
    clipped = values.clip(-MOST_MINUTES, MOST_MINUTES)
    return np.asarray(np.rint(clipped, out=clipped), np.int16)


def in_every_scenario(minutes: Floats) -> Minutes:
    """One value for each leg, shaped to stand beside its scenarios. An unknown value becomes 0."""
    return whole_minutes(np.nan_to_num(minutes))[:, None]


def where_flown(minutes: Times, dropped: Bools) -> Times:
    """Each leg's times if it is not `dropped`: those of the scenarios in which it flies, repeated to fill its row.

    A leg that is dropped in every scenario, or in none, keeps its row. The others are no longer in scenario order.
    """
    count = minutes.shape[1]
    flown = count - dropped.sum(axis=1)
    if not len(rows := np.flatnonzero((flown > 0) & (flown < count))):
        return minutes
    flown_first = np.sort(np.where(dropped[rows], np.inf, minutes[rows]), axis=1)
    kept = minutes.copy()
    kept[rows] = np.take_along_axis(flown_first, np.arange(count) * flown[rows, None] // count, axis=1)
    return kept


@dataclass(frozen=True)
class Scenarios:
    """The rows are those of `Legs`. The times hold if the leg operates.

    Where chance cancels a leg, the next one still waits as long as it would have, since an aircraft must be found.
    """

    follows: Bools
    """For each leg, whether it waits for the leg in the row before."""
    own: Minutes
    turn: Minutes
    block: Minutes
    """The time from off-block to in-block."""
    cancelled: Bools
    offblock: Minutes
    put_off: Minutes
    """How much of `offblock` is an unlikely wait for the planned aircraft, which the forecast does not expect."""

    def __getitem__(self, rows: Ints | slice) -> "Scenarios":
        return Scenarios(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def concat(cls, parts: Sequence["Scenarios"]) -> "Scenarios":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def first(self, count: int) -> "Scenarios":
        """Only the first `count` scenarios."""
        drawn = [field.name for field in fields(self) if field.name != "follows"]
        return replace(self, **{name: getattr(self, name)[:, :count].copy() for name in drawn})

    @property
    def count(self) -> int:
        return int(self.offblock.shape[1])

    @property
    def nbytes(self) -> int:
        """How much memory they take."""
        return sum(getattr(self, field.name).nbytes for field in fields(self))

    def as_forecast(self) -> "Scenarios":
        """For totals and ranges: a leg whose aircraft is unexpectedly late gets another one, and keeps its forecast.

        Actions are judged without this, since then no aircraft is changed unless the user does it.
        """
        return replace(self, offblock=self.offblock - self.put_off)

    def inblock(self, rows: Ints | slice) -> Minutes:
        return self.offblock[rows] + self.block[rows]

    def flown_again(self, hold_min: Ints) -> "Scenarios":
        """The same legs with `offblock` worked out afresh. Each leg waits `hold_min` more once it could leave."""
        holds = hold_min.astype(np.int16)[:, None]
        inbound = np.where(self.follows, np.arange(len(self.follows)) - 1, -1)
        return replace(self, offblock=replay(inbound, self.own + holds, self.turn + holds, self.block))

    def knock_on(self, rows: Ints, offblock: Minutes) -> Iterator[tuple[Ints, Ints, Minutes]]:
        """Try, for each of `rows` on its own, that it leaves at the times `offblock`.

        Each step goes one leg further down the lines. It yields the trials that still change something (as places in
        `rows`), the leg that each has reached, and that leg's new off-block times.
        """
        trials = np.arange(len(rows))
        while len(trials):
            yield trials, rows, offblock
            goes_on = self.has_next(rows) & (offblock != self.offblock[rows]).any(axis=1)
            aircraft_in = offblock[goes_on] + self.block[rows[goes_on]]
            trials = trials[goes_on]
            rows = rows[goes_on] + 1
            offblock = self._leaves(rows, aircraft_in)

    def delay_saved(self, sobt: Floats, rows: Ints, aircraft_in: Minutes) -> Ints:
        """The minutes of delay saved from each of `rows` to the end of its line, if its aircraft is in at that time."""
        saved = np.zeros(aircraft_in.shape, np.int32)
        for trials, legs, offblock in self.knock_on(rows, self._leaves(rows, aircraft_in)):
            saved[trials] -= self.delay_added(sobt, legs, offblock)
        return saved

    def delay_added(self, sobt: Floats, rows: Ints, offblock: Minutes) -> Minutes:
        """How much more delay `rows` have if they leave at `offblock`. Leaving early counts as no delay."""
        due = in_every_scenario(sobt[rows])
        added = np.maximum(offblock, due) - np.maximum(self.offblock[rows], due)
        return np.asarray(added * ~self.cancelled[rows])

    def has_next(self, rows: Ints) -> Bools:
        """Whether another leg waits for each of `rows`."""
        return np.asarray(np.append(self.follows, False)[rows + 1])

    def _leaves(self, rows: Ints, aircraft_in: Minutes) -> Minutes:
        return leaves(self.own[rows], aircraft_in, self.turn[rows])
