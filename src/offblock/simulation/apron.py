"""The hub's apron, where each turn's tasks follow one another and queue for vehicles. Times are minutes since 1970."""

import heapq
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import simpy

from offblock.core.errors import OffblockError
from offblock.handling.process import Process
from offblock.simulation.work import TASKS, VEHICLE_TASKS, Work

VEHICLES_BUSY_PER_AIRCRAFT = {
    "cleaning": 0.052,
    "catering": 0.065,
    "fuelling": 0.07,
    "water": 0.025,
    "lavatory": 0.03,
    "deicing": 0.02,
}
"""How many vehicles are at work on average, for each aircraft of the fleet."""

VEHICLE_MARGIN = 1.2
"""The spare vehicles, in standard deviations of the number at work. This still leaves queues at the peaks."""


def vehicle_counts(aircraft: int, extra: Mapping[str, int]) -> dict[str, int]:
    """The vehicles of each task for a fleet of this size, with `extra` ones added or taken away."""
    counts = {}
    for task in VEHICLE_TASKS:
        busy = aircraft * VEHICLES_BUSY_PER_AIRCRAFT[task]
        counts[task] = math.ceil(busy + VEHICLE_MARGIN * math.sqrt(busy)) + extra.get(task, 0)
        if counts[task] < 1:
            raise OffblockError("simulation.no_vehicle_left", task=task)
    return counts


@dataclass
class _Turn:
    leg: int
    sobt: float
    free_from: dict[str, float]
    """When the earlier tasks let each one start, as far as they are settled."""
    unsettled: dict[str, int]
    """For each task, how many of the earlier ones are not."""
    ready: simpy.Event


class Apron:
    """Runs turns. `start` and `end` hold each task's times for all legs, with NaN where the task did not happen.

    Only a task that needs a vehicle depends on other turns, so only its call for one goes through SimPy's event loop.
    All else is worked out at once, ahead of the clock.
    """

    def __init__(
        self,
        clock: simpy.Environment,
        process: Process,
        work: Work,
        vehicles: Mapping[str, int],
        is_icing: Callable[[float], bool],
    ) -> None:
        self._clock = clock
        self._process = process
        self._waits_for = {task: len(earlier) for task, earlier in process.after.items()}
        self._work = work
        self._is_icing = is_icing
        self._vehicles_free_at = {task: [-math.inf] * count for task, count in vehicles.items()}
        """For each task, a heap of the times at which its vehicles will have served all calls so far."""
        legs = len(work.last_passenger_min)
        self.start = {task: np.full(legs, np.nan) for task in TASKS}
        self.end = {task: np.full(legs, np.nan) for task in TASKS}

    def turn(self, leg: int, sobt: float) -> simpy.Event:
        """Handle an aircraft that comes in block now. The event gives its ready time, as soon as that is settled."""
        free_from = dict.fromkeys(self._waits_for, self._clock.now)
        turn = _Turn(leg, sobt, free_from, unsettled=self._waits_for.copy(), ready=self._clock.event())
        self._begin(turn, TASKS[0])
        return turn.ready

    def _begin(self, turn: _Turn, task: str) -> None:
        """Set a task going, now that the ends of all the tasks before it are settled."""
        due = turn.free_from[task]
        if task == "chocks_off":
            turn.ready.succeed(due)
            return
        if task in self._work.opens_min:
            due = max(due, turn.sobt + self._work.opens_min[task].item(turn.leg))
        if task == "deicing" and not self._is_icing(due):
            self._finish(turn, task, due)
        elif task in self._vehicles_free_at:
            call = self._clock.timeout(max(due - self._clock.now, 0))
            call.callbacks.append(lambda _: self._send_vehicle(turn, task))
        else:
            self._perform(turn, task, due)

    def _send_vehicle(self, turn: _Turn, task: str) -> None:
        """Calls are served in order, so this one gets the vehicle that is first to be free."""
        free_at = self._vehicles_free_at[task]
        self._perform(turn, task, max(self._clock.now, free_at[0]))
        heapq.heapreplace(free_at, self.end[task].item(turn.leg))

    def _perform(self, turn: _Turn, task: str, called: float) -> None:
        start = called + self._work.approach_min[task].item(turn.leg)
        end = start + self._work.minutes[task].item(turn.leg)
        if task == "boarding":
            end = max(end, turn.sobt + self._work.last_passenger_min.item(turn.leg))
        self.start[task][turn.leg] = start
        self.end[task][turn.leg] = end
        if task in self._work.overlap_min:
            end = max(start, end - self._work.overlap_min[task].item(turn.leg))
        self._finish(turn, task, end)

    def _finish(self, turn: _Turn, task: str, end: float) -> None:
        """Settle a task's end, and begin each later task that was waiting only for it."""
        for later in self._process.before[task]:
            if end > turn.free_from[later]:
                turn.free_from[later] = end
            turn.unsettled[later] -= 1
            if not turn.unsettled[later]:
                self._begin(turn, later)
