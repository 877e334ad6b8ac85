"""Jobs: long work that shows its progress, can be cancelled, and leaves nothing half done.

A queue gives its jobs one at a time to a process of its own (`worker.py`). Cancelling kills that process, which is the
only way to stop a fit at once, and a file that takes all memory cannot bring the workbench down. Each job has a folder
with its state and its files. A job that is found unfinished at a start is marked as interrupted.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from threading import RLock, Thread
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from offblock.core.errors import OffblockError
from offblock.core.files import write_text
from offblock.web.workbench.workspace import LOG, Workspace

JOBS_KEPT = 30
"""For each queue. A page takes 5 MB, and any can be made again."""

_JOB_FILE = "job.json"


class State(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    """The library refused, and the job's `problem` says why."""
    CRASHED = "crashed"
    """The worker ended without an answer, as it does when memory runs out."""
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"
    """The workbench was stopped meanwhile."""


class Job(BaseModel):
    id: str
    """It is made from all that the result depends on, so asking twice gives the same job."""
    about: dict[str, Any] = {}
    """What the browser needs to tell this job from others."""
    state: State = State.WAITING
    started: float = Field(default_factory=time.time)
    progress: dict[str, Any] | None = None
    result: dict[str, Any] | None = None
    problem: str | None = None

    @property
    def is_unfinished(self) -> bool:
        return self.state in (State.WAITING, State.RUNNING)

    def summary(self) -> dict[str, Any]:
        """All but the result, which may be large."""
        seconds = round(time.time() - self.started) if self.is_unfinished else None
        return self.model_dump(exclude={"result"}) | {"has_result": self.result is not None, "seconds": seconds}


class _WaitingJob(NamedTuple):
    job: Job
    order: Mapping[str, Any]


class JobQueue:
    """The jobs of one kind, each in its own folder within `folder`. It may be used from any thread."""

    def __init__(self, workspace: Workspace, folder: Path) -> None:
        self._workspace = workspace
        self._folder = folder
        self._temporary = workspace.scratch / f"{folder.name}-temporary"
        self._lock = RLock()
        self._waiting: deque[_WaitingJob] = deque()
        self._running: Job | None = None
        self._worker: subprocess.Popen[str] | None = None
        self._jobs = {job.id: job for job in sorted(self._stored_jobs(), key=lambda job: job.started)}
        for job in self.all():
            if job.is_unfinished:
                self._end(job, State.INTERRUPTED)

    def all(self) -> list[Job]:
        with self._lock:
            return list(self._jobs.values())

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def folder_of(self, job: Job) -> Path:
        return self._folder / job.id

    def submit(self, job: Job, order: Mapping[str, Any], *, again: bool = False) -> Job:
        """Queue a job, unless one with its id is known. With `again`, one that ended without a result starts afresh.

        `order` is what the worker is told. It is never stored.
        """
        with self._lock:
            known = self._jobs.get(job.id)
            if known and (known.is_unfinished or known.result is not None or not again):
                return known
            self._store(job)
            self._jobs.pop(job.id, None)
            self._jobs[job.id] = job
            self._forget_old_jobs()
            self._waiting.append(_WaitingJob(job, order))
            self._start_next()
            return job

    def cancel(self, job: Job) -> None:
        with self._lock:
            self._stop(job, State.CANCELLED)
            self._start_next()

    def drop_unfinished(self, is_affected: Callable[[Job], bool] = lambda _: True) -> None:
        """Stop and forget the jobs in hand, because what they work on has changed."""
        with self._lock:
            for job in self.all():
                if job.is_unfinished and is_affected(job):
                    self._stop(job, State.CANCELLED)
                    self._forget(job)
            self._start_next()

    def close(self) -> None:
        with self._lock:
            for job in self.all():
                self._stop(job, State.INTERRUPTED)
            self._kill_worker()

    def _stop(self, job: Job, state: State) -> None:
        if job is self._running:
            self._kill_worker()
        self._waiting = deque(waiting for waiting in self._waiting if waiting.job is not job)
        if job.is_unfinished:
            self._end(job, state)

    def _start_next(self) -> None:
        if self._running or not self._waiting:
            return
        job, order = self._waiting.popleft()
        self._running = job
        job.state = State.RUNNING
        job.started = time.time()
        self._worker = self._worker or self._start_worker()
        assert self._worker.stdin
        # If the worker has just died, the thread that listens to it will say so.
        with suppress(OSError):
            print(json.dumps({**order, "folder": str(self.folder_of(job))}), file=self._worker.stdin, flush=True)

    def _start_worker(self) -> "subprocess.Popen[str]":
        self._temporary.mkdir(parents=True, exist_ok=True)
        with (self._workspace.folder / LOG).open("ab") as log:
            worker = subprocess.Popen(
                # With -P, no module is ever imported from the working folder, which holds the user's files.
                [sys.executable, "-P", "-m", "offblock.web.workbench.worker", str(self._workspace.folder)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | {"TMPDIR": str(self._temporary)},
                start_new_session=True,  # Ctrl+C is for the workbench, which then stops its workers in order.
            )
        Thread(target=self._listen, args=[worker], daemon=True).start()
        return worker

    def _kill_worker(self) -> None:
        worker = self._worker
        self._worker = None
        self._running = None
        if worker and worker.stdin:
            worker.kill()
            worker.wait()
            with suppress(OSError):
                worker.stdin.close()
            shutil.rmtree(self._temporary, ignore_errors=True)

    def _listen(self, worker: "subprocess.Popen[str]") -> None:
        assert worker.stdout
        with worker.stdout as lines:
            for line in lines:
                with self._lock:
                    # A line that lacks its end was cut off by the worker's death.
                    if worker is self._worker and self._running and line.endswith("\n"):
                        self._take_news(self._running, json.loads(line))
        with self._lock:
            if worker is self._worker:
                if self._running:
                    self._end(self._running, State.CRASHED)
                self._kill_worker()
                self._start_next()

    def _take_news(self, job: Job, news: Mapping[str, Any]) -> None:
        """Take one line from the worker. It has `progress` or an early `result`, or else the `state` at the end."""
        job.progress = news.get("progress")
        job.result = news.get("result", job.result)
        job.problem = news.get("problem")
        if "state" in news:
            self._end(job, State(news["state"]))
            self._running = None
            self._start_next()

    def _end(self, job: Job, state: State) -> None:
        if state != State.DONE:
            job.result = None
            shutil.rmtree(self.folder_of(job), ignore_errors=True)
        job.state = state
        job.progress = None
        # On a full disk the state cannot be kept, and the next start takes the job for interrupted.
        with suppress(OffblockError):
            self._store(job)

    def _store(self, job: Job) -> None:
        write_text(job.model_dump_json(), self.folder_of(job) / _JOB_FILE)

    def _stored_jobs(self) -> list[Job]:
        jobs = []
        for job_file in self._folder.glob(f"*/{_JOB_FILE}"):
            with suppress(ValidationError, OSError):
                job = Job.model_validate_json(job_file.read_bytes())
                jobs.append(job.model_copy(update={"id": job_file.parent.name}))
        return jobs

    def _forget_old_jobs(self) -> None:
        for job in self.all()[:-JOBS_KEPT]:
            if not job.is_unfinished:
                self._forget(job)

    def _forget(self, job: Job) -> None:
        del self._jobs[job.id]
        shutil.rmtree(self.folder_of(job), ignore_errors=True)
