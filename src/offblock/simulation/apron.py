"""The hub's apron, where the tasks of each turn queue for shared vehicles."""

import math
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass

import numpy as np
import simpy

from offblock.core.errors import OffblockError
from offblock.simulation.work import PROCESS, TASKS, VEHICLE_TASKS, Work

Steps = Generator[simpy.Event, float, None]

_BUSY_PER_AIRCRAFT = {"cleaning": 0.04, "catering": 0.045, "fuelling": 0.04, "water": 0.025, "lavatory": 0.03}


def vehicle_counts(aircraft: int, extra: Mapping[str, int]) -> dict[str, int]:
    """Enough for the usual load, and a margin that still leaves queues at the peaks."""
    loads = {task: aircraft * _BUSY_PER_AIRCRAFT.get(task, 0.02) for task in VEHICLE_TASKS}
    counts = {task: math.ceil(load + 1.2 * math.sqrt(load)) + extra.get(task, 0) for task, load in loads.items()}
    if none := [task for task, count in counts.items() if count < 1]:
        raise OffblockError(f"That leaves no vehicle for {none[0]}.\nTake fewer away, or simulate more aircraft.")
    return counts


@dataclass
class _Turn:
    leg: int
    sobt: float
    in_block: float
    ends: dict[str, float]
    ready_at: simpy.Event


class Apron:
    """Runs turns, and keeps each task's times: arrays over all legs, NaN where the task did not happen."""

    def __init__(
        self, env: simpy.Environment, work: Work, vehicles: Mapping[str, int], icing: Callable[[float], bool]
    ) -> None:
        self._env, self._work, self._icing = env, work, icing
        self._vehicles = {task: simpy.Resource(env, count) for task, count in vehicles.items()}
        legs = len(work.last_passenger_min)
        self.start = {task: np.full(legs, np.nan) for task in TASKS}
        self.end = {task: np.full(legs, np.nan) for task in TASKS}

    def turn(self, leg: int, sobt: float) -> simpy.Event:
        """Handle an aircraft that comes in block now. The event gives its ready time, as soon as that is settled."""
        turn = _Turn(leg, sobt, self._env.now, {}, self._env.event())
        self._call(turn, TASKS[0])
        return turn.ready_at

    def _call(self, turn: _Turn, task: str) -> None:
        """Only a task with a vehicle depends on other turns, so only those go through the event loop."""
        due = max([turn.in_block, *(turn.ends[earlier] for earlier in PROCESS.after[task])])
        if task == "chocks_off":
            turn.ready_at.succeed(due)
            return
        if task in self._work.opens_min:
            due = max(due, turn.sobt + self._work.opens_min[task].item(turn.leg))
        if task == "deicing" and not self._icing(due):
            self._ended(turn, task, due)
        elif task in self._vehicles:
            self._env.process(self._queue(turn, task, due))
        else:
            self._perform(turn, task, due)

    def _queue(self, turn: _Turn, task: str, due: float) -> Steps:
        yield self._env.timeout(max(due - self._env.now, 0))
        with self._vehicles[task].request() as granted:
            yield granted
            self._perform(turn, task, self._env.now)
            yield self._env.timeout(turn.ends[task] - self._env.now)

    def _perform(self, turn: _Turn, task: str, called: float) -> None:
        start = called + self._work.approach_min[task].item(turn.leg)
        end = start + self._work.minutes[task].item(turn.leg)
        if task == "boarding":
            end = max(end, turn.sobt + self._work.last_passenger_min.item(turn.leg))
        self.start[task][turn.leg], self.end[task][turn.leg] = start, end
        self._ended(turn, task, end)

    def _ended(self, turn: _Turn, task: str, end: float) -> None:
        turn.ends[task] = end
        freed = [later for later in PROCESS.before[task] if all(name in turn.ends for name in PROCESS.after[later])]
        for later in freed:
            self._call(turn, later)
