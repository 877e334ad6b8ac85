"""History run again with one change: every turn keeps its own task times, and gains pass down the rotations."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from offblock.core.arrays import Floats, Ints
from offblock.handling.events import IN_BLOCK, READY
from offblock.handling.gaps import filled
from offblock.handling.learning import learn
from offblock.handling.queues import Queue, waits
from offblock.handling.step import NEVER, Step
from offblock.handling.turns import Turns, after_sobt, inbounds, strata

MOST_LEGS_PASSED = 10
MOST_LEARNED = 20_000


class Outcome(NamedTuple):
    """For each turn, in minutes after SOBT."""

    in_block: Floats
    off_block: Floats


@dataclass(frozen=True)
class _Departures:
    """Legs whose off-block follows one earlier time: the ready time, or where tasks are not logged, the in-block."""

    rows: Ints
    base: Ints
    off_block: Ints
    stratum: Ints

    def learned(self) -> Step:
        return Step().including(self.stratum, self.base, self.off_block)


class History:
    """What is learned once for all what-ifs. `turns` must all have an off-block time."""

    def __init__(self, turns: Turns) -> None:
        timeline = turns.timeline
        self.turns, self.inbound = turns, inbounds(timeline)
        in_block = after_sobt(timeline, timeline.fact("aibt").last[self.inbound])
        off_block = after_sobt(timeline, timeline.fact("aobt").last)
        off_block[turns.rows] = np.nan
        rows = np.flatnonzero(~np.isnan(in_block + off_block))
        stratum = strata(timeline, rows, np.full(len(rows), np.inf), {})
        self.untracked = _Departures(rows, in_block[rows].astype(np.int64), off_block[rows].astype(np.int64), stratum)
        self.untracked_step = self.untracked.learned()


class Replay:
    """One likely version of history: gaps filled, and each time parted into its lag and its gate.

    Its steps are learned from a resample of the turns, so that replays differ by what the log leaves in doubt.
    """

    def __init__(self, history: History, rng: np.random.Generator) -> None:
        self.history, self.turns, self.rng = history, history.turns, rng
        turns, events, others = history.turns, history.turns.events, history.untracked
        self.steps = learn(turns[rng.integers(0, len(turns), min(len(turns), MOST_LEARNED))])
        self.times = filled(turns, self.steps, rng).astype(np.int64)
        self.lags, self.gates = np.zeros((2, *self.times.shape), np.float32)
        for event in range(1, len(events)):
            lag, gate = self.steps[event].split(turns.stratum, events.base(event, self.times), self.times[event], rng)
            self.lags[event], self.gates[event] = (
                lag * turns.happened[event],
                np.where(turns.happened[event], gate, NEVER),
            )
        leaving = _Departures(turns.rows, self.times[READY], turns.off_block.astype(np.int64), turns.stratum)
        self.leaving = leaving.learned().split(leaving.stratum, leaving.base, leaving.off_block, rng)
        self.leaving_elsewhere = history.untracked_step.split(others.stratum, others.base, others.off_block, rng)
        self.sobt = turns.timeline.sobt[turns.rows]

    def queues(self, task: str, vehicles: int | None) -> list[tuple[Ints, Queue]]:
        """At each airport, the turns that needed a vehicle for `task`, and their queue."""
        start, end = self.turns.events.of_task[task]
        airport, found = self.turns.timeline.codes("origin")[self.turns.rows], []
        base = self.turns.events.base(start, self.times)
        called = self._called(start, base)
        lag, work = self.times[start] - called, self.times[end] - self.times[start]
        measured = ~np.isnan(self.turns.times[start] + self.turns.events.base(start, self.turns.times))
        measured &= called == base
        for code in np.unique(airport[self.turns.happened[start]]):
            served = np.flatnonzero((airport == code) & self.turns.happened[start])
            calls = (self.sobt + called)[served], lag[served], work[served], measured[served]
            found.append((served, Queue.behind(*calls, vehicles, self.rng)))
        return found

    def run(
        self, task: str, queues: list[tuple[Ints, Queue]], extra_min: float = 0, extra_vehicles: int = 0
    ) -> Outcome:
        """Each pass carries the change one leg further down every rotation."""
        history, others, lags = self.history, self.history.untracked, self.lags.copy()
        last = self.turns.events.of_task[task][-1]
        lags[last] = np.maximum(lags[last] + extra_min, np.minimum(lags[last], 0)) * self.turns.happened[last]
        moved = np.zeros(len(history.inbound))
        for _ in range(MOST_LEGS_PASSED):
            before, in_block = moved.copy(), self.times[IN_BLOCK] + moved[self.turns.inbound]
            lag, gate = self.leaving
            off_block = np.maximum(self._ready(in_block, lags, last, queues, extra_vehicles) + lag, gate)
            moved[self.turns.rows] = off_block - self.turns.off_block
            lag, gate = self.leaving_elsewhere
            moved[others.rows] = (
                np.maximum(others.base + moved[history.inbound[others.rows]] + lag, gate) - others.off_block
            )
            if abs(moved - before).mean() < 0.002:
                break
        return Outcome(in_block, off_block)

    def _called(self, start: int, base: np.ndarray) -> np.ndarray:
        """A gate holds the start, so the call went out one usual approach before it."""
        return np.maximum(base, self.gates[start] - self.steps[start].usual_lag[self.turns.stratum])

    def _ready(self, in_block: Floats, lags: Floats, end: int, queues: list[tuple[Ints, Queue]], extra: int) -> Floats:
        events, times = self.turns.events, np.empty_like(lags)
        times[IN_BLOCK] = in_block
        for event in range(1, len(events)):
            base = events.base(event, times)
            times[event] = np.maximum(base + lags[event], self.gates[event])
            for served, queue in queues if event == end - 1 else ():
                called = self._called(event, base)[served]
                waited = waits(
                    self.sobt[served] + called, queue.approach_min + lags[end, served], queue.vehicles + extra
                )
                times[event, served] = called + waited + queue.approach_min
        ready: Floats = times[READY]
        return ready
