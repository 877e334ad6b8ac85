"""The moments of a turn that a log records, and which of them wait for which."""

from collections.abc import Collection
from typing import TypeVar

import numpy as np

from offblock.handling.process import Process

IN_BLOCK, READY = 0, -1
SIDES = ("start", "end")
DOORS = ("cabin_close", "hold_close")

Times = TypeVar("Times", bound=np.ndarray)


class Events:
    """The inbound's in-block, each `<task>_start` and `<task>_end` among `logged`, and last the ready time.

    What follows an event that is not logged follows that event's own parents instead.
    """

    def __init__(self, process: Process, logged: Collection[str]) -> None:
        self.process = process
        self.names, self.task = ["aibt"], [""]
        self.parents: list[list[int]] = [[]]
        self.of_task: dict[str, list[int]] = {}
        self._ancestors: list[set[int]] = [set()]
        reached: dict[str, set[int]] = {}
        for task, earlier in process.after.items():
            reached[task] = {IN_BLOCK}.union(*(reached[name] for name in earlier))
            for name in (f"{task}_{side}" for side in SIDES):
                if name in logged:
                    reached[task] = {self._add(name, task, reached[task])}
                    self.of_task.setdefault(task, []).append(len(self) - 1)
        self._add("ardt", "", set(range(len(self))))
        self.children = [
            [child for child in range(len(self)) if event in self.parents[child]] for event in range(len(self))
        ]
        self.tasks = list(self.of_task)
        self.occasional = [task for task in process.occasional if task in self.of_task]

    def __len__(self) -> int:
        return len(self.names)

    def base(self, event: int, times: Times) -> Times:
        """When the last of the event's parents came. `times` has a row for each event."""
        first, *others = self.parents[event]
        latest: Times = times[first]
        for parent in others:
            latest = np.maximum(latest, times[parent])
        return latest

    def no_later_than(self, times: np.ndarray) -> np.ndarray:
        """For each event, the earliest of `times` among the events that wait for it; NaN where there is none."""
        limits = np.full_like(times, np.nan)
        for event in reversed(range(len(self))):
            for parent in self.parents[event]:
                limits[parent] = np.fmin(limits[parent], np.fmin(times[event], limits[event]))
        return limits

    def _add(self, name: str, task: str, earlier: set[int]) -> int:
        implied = set().union(*(self._ancestors[event] for event in earlier))
        self.names.append(name)
        self.task.append(task)
        self.parents.append(sorted(earlier - implied))
        self._ancestors.append(earlier | implied)
        return len(self) - 1
