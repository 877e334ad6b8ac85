"""What a worker can be told to do. `preview`, `answer`, `workbook` and `board` each have `run(task, **arguments)`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass
class Task:
    """One job, as the code that does it sees it."""

    workspace: Path
    folder: Path
    """Where the job's own files go."""
    send: Callable[[dict[str, Any]], None]
    stage: str = ""

    def begin(self, stage: str) -> None:
        """Tell the user which part of the job is under way."""
        self.stage = stage
        self.send({"progress": {"stage": stage}})

    @contextmanager
    def stage_of(self, stage: str) -> Iterator[None]:
        """A stage within the present one."""
        outer = self.stage
        self.begin(stage)
        yield
        self.begin(outer)

    def report_step(self, label: str, done: int, total: int | None) -> None:
        """Pass on the library's progress within the present stage."""
        self.send({"progress": {"stage": self.stage, "label": label, "done": done, "total": total}})

    def announce(self, result: dict[str, Any]) -> None:
        """Give the result of a job that goes on running, as the board does."""
        self.send({"result": result})
