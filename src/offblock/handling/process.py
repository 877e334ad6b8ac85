"""Which task follows which: the default process, or the user's own."""

import graphlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from offblock.core.errors import OffblockError
from offblock.core.toml import read_toml
from offblock.ops.names import task_name

MOST_TASKS = 60
MOST_PATHS = 500
MOST_OCCASIONAL = 4

OPTIONAL = ("crew_arrival", "bridge_off", "tug", "release", "deicing")
_EVERY_TASK = {
    "chocks_on": (),
    "bridge_on": ("chocks_on",),
    "deboarding": ("bridge_on",),
    "cleaning": ("deboarding",),
    "catering": ("deboarding",),
    "fuelling": ("deboarding",),
    "crew_arrival": ("chocks_on",),
    "boarding": ("cleaning", "catering", "fuelling", "crew_arrival"),
    "cabin_close": ("boarding",),
    "bridge_off": ("cabin_close",),
    "unloading": ("chocks_on",),
    "loading": ("unloading",),
    "hold_close": ("loading",),
    "water": ("chocks_on",),
    "lavatory": ("chocks_on",),
    "inspection": ("chocks_on",),
    "release": ("inspection",),
    "tug": ("chocks_on",),
    "deicing": ("bridge_off", "hold_close"),
    "chocks_off": ("deicing", "water", "lavatory", "release", "tug"),
}


class Process:
    """Tasks, each with those that must end before it starts. `tasks` lists every task after its predecessors.

    An `occasional` task, as de-icing always is, did not happen on a turn that has no time for it.
    Any other task did, and its times were lost.
    """

    def __init__(
        self, after: Mapping[str, Iterable[str]], occasional: Collection[str] = (), *, place: str = "process"
    ) -> None:
        given = {task: tuple(dict.fromkeys(earlier)) for task, earlier in after.items()}
        self.occasional = [task for task in given if task in occasional or task == "deicing"]
        _check(given, {*occasional, *self.occasional}, place)
        self.after: dict[str, tuple[str, ...]] = {}
        for task in given:
            self._add(task, given)
        self.tasks = list(self.after)
        self.before = {task: tuple(later for later in self.tasks if task in given[later]) for task in self.tasks}
        self.last = [task for task in self.tasks if not self.before[task]]

        paths: dict[str, int] = {}
        for task, earlier in self.after.items():
            paths[task] = sum(paths[name] for name in earlier) or 1
        if (count := sum(paths[task] for task in self.last)) > MOST_PATHS:
            raise OffblockError(
                f"{place}: {count:,} paths lead through it, and the limit is {MOST_PATHS}.\n"
                "List only the tasks that each one directly waits for."
            )

    @classmethod
    def default(cls, logged: Collection[str] = ()) -> "Process":
        """The usual fifteen tasks, and those of OPTIONAL that are among `logged`."""
        return cls(_EVERY_TASK).without([task for task in OPTIONAL if task not in logged])

    @classmethod
    def load(cls, path: str | Path) -> "Process":
        """Read a TOML file whose `[after]` table has a line such as `boarding = ["cleaning"]` for each task."""
        example = 'Under [after], give each task a line such as boarding = ["cleaning", "catering"].'
        document = read_toml(path)
        if not isinstance(document.get("after"), dict) or set(document) - {"after", "occasional"}:
            raise OffblockError(
                f"{path}: expected a table [after], with at most a list `occasional` above it.\n{example}"
            )

        def names(key: str, given: object) -> list[str]:
            listed: list[Any] = given if isinstance(given, list) else [given]
            if not all(isinstance(name, str) for name in listed):
                raise OffblockError(f"{path}, {key!r}: expected a list of task names.\n{example}")
            return [task_name(name) or name for name in listed]

        after: dict[str, list[str]] = {}
        for written, earlier in document["after"].items():
            if (task := task_name(written) or written) in after:
                raise OffblockError(f"{path}: the task {task!r} has two lines.\nKeep one.")
            after[task] = names(written, earlier)
        return cls(after, names("occasional", document.get("occasional", [])), place=str(path))

    def without(self, dropped: Iterable[str]) -> "Process":
        """The process with what followed each dropped task following its predecessors instead."""
        after = dict(self.after)
        for gone in dropped:
            inherited = after.pop(gone)
            for task, earlier in after.items():
                if gone in earlier:
                    others = [name for name in earlier if name != gone]
                    implied = {name for other in others for name in self.ancestors(other)}
                    after[task] = (*(name for name in inherited if name not in implied), *others)
        return Process(after, [task for task in self.occasional if task in after])

    def ancestors(self, task: str) -> set[str]:
        """Every task that must end before `task` starts."""
        found = set(self.after[task])
        for name in reversed(self.tasks):
            if name in found:
                found.update(self.after[name])
        return found

    def _add(self, task: str, given: Mapping[str, tuple[str, ...]]) -> None:
        if task not in self.after:
            for earlier in given[task]:
                self._add(earlier, given)
            self.after[task] = given[task]


def _check(after: Mapping[str, tuple[str, ...]], occasional: set[str], place: str) -> None:
    if strangers := occasional - set(after):
        raise OffblockError(
            f"{place}: {min(strangers)!r} is occasional, but not a task.\nGive it a line under [after]."
        )
    if len(occasional) > MOST_OCCASIONAL:
        raise OffblockError(f"{place}: {len(occasional)} tasks are occasional.\nGive at most {MOST_OCCASIONAL}.")
    if not 1 <= len(after) <= MOST_TASKS:
        raise OffblockError(f"{place}: it has {len(after)} tasks.\nGive from 1 to {MOST_TASKS}.")
    for task, earlier in after.items():
        if not (task.isprintable() and 1 <= len(task) <= 60):
            raise OffblockError(f"{place}: {task[:70]!r} is no task name.\nUse 1 to 60 printable characters.")
        if unknown := [name for name in earlier if name not in after]:
            raise OffblockError(
                f"{place}: {task!r} comes after {unknown[0]!r}, which is not a task.\n"
                f"Give it a line of its own, or use one of {', '.join(after)}."
            )
    try:
        graphlib.TopologicalSorter(after).prepare()
    except graphlib.CycleError as error:
        raise OffblockError(
            f"{place}: these tasks wait for each other in a cycle: {' → '.join(error.args[1])}.\n"
            "Remove one of those links."
        ) from None
