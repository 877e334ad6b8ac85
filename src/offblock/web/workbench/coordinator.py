"""The workbench without its HTTP: what each of the user's actions does to the workspace and to the queued jobs."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import Any

from offblock.core.errors import OffblockError
from offblock.core.messages import Message, audience
from offblock.core.version import __version__
from offblock.readers.kinds import sheets_of
from offblock.web.workbench import choosing
from offblock.web.workbench.entered import MOST_ENTERED, EnteredDisruption
from offblock.web.workbench.job_queue import Job, JobQueue
from offblock.web.workbench.remembered import digest
from offblock.web.workbench.revisions import revision_of
from offblock.web.workbench.sample import sample_tables
from offblock.web.workbench.small_tables import kind_of_sheet
from offblock.web.workbench.workspace import WORKBOOK, WORKBOOK_DRAFT, Use, Workspace

LARGEST_SMALL_TABLE_BYTES = 1_000_000
"""A larger upload is not opened here, where that would hold up every request."""


class NotFoundError(OffblockError):
    """A job or a file that is not in the workspace, or no longer."""


class Coordinator:
    """Turns the user's actions into jobs. Results are worded when they are made, so each language has its own jobs.

    A *reading* is the job that reads the files with the user's choices so far. Its result is the *preview*, which
    `tasks/preview.py` makes. Once the user has confirmed that, its `questions` can be asked, with its `data`.

    Reading, answering, workbooks and the board each have a worker, so that none of them waits for another.
    `host` and `token` are the workbench's own, which the board is given too.
    """

    def __init__(self, workspace: Workspace, host: str = "127.0.0.1", token: str | None = None) -> None:
        self.workspace = workspace
        self._board_access = {"host": host, "token": token}
        self._lock = RLock()
        self._readings = JobQueue(workspace, workspace.folder / "readings")
        self._answers = JobQueue(workspace, workspace.folder / "answers")
        self._boards = JobQueue(workspace, workspace.scratch / "boards")
        self._queues = (self._readings, self._answers, self._boards)
        # A workbook is of a page that is already made, so no change to the files stops it.
        self._workbooks = JobQueue(workspace, workspace.scratch / "workbooks")

    def close(self) -> None:
        for queue in (*self._queues, self._workbooks):
            queue.close()
        self.workspace.close()

    def state(self) -> dict[str, Any]:
        """The files, their reading, and the other jobs. Files that have not been read yet are read now."""
        with self._lock:
            reading = self.read() if self.workspace.index.files else None
            return {
                "workspace": str(self.workspace.folder),
                "files": [
                    file.model_dump() | {"bytes": self.workspace.signature_of(file)[0]}
                    for file in self.workspace.index.files
                ],
                "entered": self._entered(),
                "entered_version": digest(self._entered()),
                "reading": reading and reading.summary(),
                "jobs": [job.summary() for job in (*self._answers.all(), *self._boards.all())],
            }

    def add_file(self, draft: Path, name: str) -> Message | None:
        """Take in an upload. Returns what the user should be told, if anything."""
        with self._lock:
            if copy := self.workspace.copy_of(draft):
                return Message("workbench.already_added", name=copy.name)
            with self._changing():
                # Simulated flights must never be mixed into the user's own.
                samples = [file for file in self.workspace.index.files if file.is_sample]
                if samples and _is_small_table(draft, name):
                    samples = []
                if samples:
                    self.workspace.index.disruptions = []
                for file in samples:
                    self.workspace.remove(file)
                added = self.workspace.add(draft, name)
            if samples:
                return Message("workbench.sample_removed")
            return Message("workbench.renamed", given=name[:200], name=added.name) if added.name != name else None

    def add_sample(self) -> None:
        """Fill an empty workspace with simulated data."""
        with self._lock:
            if self.workspace.has_own_files:
                raise OffblockError("workbench.sample_needs_empty_workspace")
            for name, content in sample_tables().items():
                if not self.workspace.file_named(name):
                    draft = self.workspace.new_draft()
                    draft.write_bytes(content)
                    self.workspace.add(draft, name, is_sample=True)

    def remove_file(self, name: str) -> None:
        with self._lock:
            if file := self.workspace.file_named(name):
                with self._changing():
                    self.workspace.remove(file)

    def set_use(self, name: str, use: Use) -> None:
        with self._changing():
            if file := self.workspace.file_named(name):
                file.use = use

    def read(self, *, again: bool = False) -> Job:
        """The job that previews the files as they and the choices now stand."""
        with self._lock:
            index = self.workspace.index
            arguments = {
                "files": [
                    file.model_dump(exclude={"checksum"}) | {"signature": self.workspace.signature_of(file)}
                    for file in index.files
                ],
                "remembered": {layout_id: layout.model_dump() for layout_id, layout in index.layouts.items()},
                "tables_timezone": index.tables_timezone,
            }
            return self._submit(self._readings, "reading", "preview", arguments, again=again)

    def choose(
        self, reading_id: str, files: Collection[str] | None, setting: str, word: str | None, value: object
    ) -> None:
        """Choose a setting's value for some of the files that this reading showed, or for all."""
        with self._changing():
            choosing.choose(self.workspace.index, self._groups_of(reading_id), files, setting, word, value)

    def forget_choices(self, reading_id: str, files: Collection[str] | None) -> None:
        with self._changing():
            groups = [each for each in self._groups_of(reading_id) if files is None or each["files"][0] in files]
            choosing.forget(self.workspace.index, groups)

    def confirm(self, reading_id: str) -> None:
        """Remember the settings that this reading showed. One that is out of date confirms nothing."""
        with self._lock:
            reading = self.read()
            preview = reading.result
            if reading.id == reading_id and preview and not preview["problem"]:
                choosing.confirm(self.workspace.index, preview["groups"])
                self.workspace.save()

    def enter_disruption(self, in_zone: Callable[[str], EnteredDisruption]) -> None:
        """`in_zone` makes the disruption, given the zone of the clock on which the form was filled in."""
        with self._lock:
            contents = self._ready_preview()["data"]["contents"]
            disruption = in_zone(contents["zone"])
            subjects = contents["aircraft" if disruption.kind == "aircraft_out" else "served_airports"]
            if disruption.subject not in subjects:
                raise OffblockError("workbench.bad_request")
            entered = self.workspace.index.disruptions
            if len(entered) >= MOST_ENTERED:
                raise OffblockError("workbench.too_many_entered", limit=MOST_ENTERED)
            self._set_entered([*(each for each in entered if each != disruption), disruption])

    def remove_disruption(self, disruption_id: str) -> None:
        with self._lock:
            entered = self.workspace.index.disruptions
            self._set_entered([each for each in entered if digest(each.model_dump()) != disruption_id])

    def ask(self, question: str, options: Mapping[str, str], *, again: bool = False) -> Job:
        """The job that answers a question, or that runs the board, on the files as they were confirmed."""
        with self._lock:
            preview = self._ready_preview()
            offer = preview["questions"].get(question)
            if offer is None:
                raise NotFoundError("workbench.no_such_question")
            if offer["lacks"]:
                raise OffblockError("workbench.cannot_answer", lacks=offer["lacks"])
            chosen = _chosen_options(offer["options"], options)
            self.workspace.save_settings(preview["settings_toml"])
            data = dict(preview["data"])
            about = {"question": question, "options": chosen, "version": data["version"]}
            if question == "board" or "disruptions" in offer["tables"]:
                data["entered"] = [each.model_dump() for each in self.workspace.index.disruptions]
                about["entered_version"] = digest(self._entered())
            if chosen.get("revises"):
                data["revision"] = revision_of(self.job(chosen["revises"]).result or {}, chosen["decided"])
            arguments = {"question": question, "options": chosen, "data": data}
            if question != "board":
                return self._submit(self._answers, question, "answer", arguments, about, again=again)
            running = next((job for job in self._boards.all() if job.is_unfinished), None)
            if running and running.about["version"] == about["version"]:
                return running
            self._boards.drop_unfinished()
            return self._submit(self._boards, question, "board", arguments | self._board_access, about, again=again)

    def job(self, job_id: str) -> Job:
        return self._find(job_id)[1]

    def cancel(self, job_id: str) -> None:
        queue, job = self._find(job_id)
        queue.cancel(job)

    def write_workbook(self, job_id: str) -> Job | None:
        """The job that writes the workbook of this job's page. None if an earlier release wrote it with the page."""
        with self._lock:
            with suppress(NotFoundError):
                self.file_of(job_id, WORKBOOK)
                return None
            arguments = {"page_folder": str(self.file_of(job_id, WORKBOOK_DRAFT).parent)}
            # A plan that is asked for again has the same id, and may be another plan.
            name = f"workbook-{digest(self.job(job_id).started)}"
            return self._submit(self._workbooks, name, "workbook", arguments, again=True)

    def workbook_of(self, job_id: str, writing: Job | None) -> Path:
        """The workbook of this job's page, once `writing`, which `write_workbook` gave, has ended."""
        if writing is None:
            return self.file_of(job_id, WORKBOOK)
        if writing.result is None:
            raise OffblockError("workbench.no_workbook", cause=writing.problem or Message("workbench.state_crashed"))
        return self._workbooks.folder_of(writing) / WORKBOOK

    def file_of(self, job_id: str, name: str) -> Path:
        """A file that a job with a result has made."""
        queue, job = self._find(job_id)
        path = queue.folder_of(job) / name
        if job.result is None or not path.is_file():
            raise NotFoundError("workbench.no_such_job")
        return path

    def _find(self, job_id: str) -> tuple[JobQueue, Job]:
        for queue in self._queues:
            if job := queue.get(job_id):
                return queue, job
        raise NotFoundError("workbench.no_such_job")

    def _ready_preview(self) -> dict[str, Any]:
        preview = self.read().result if self.workspace.index.files else None
        if not preview or not preview["is_ready"]:
            raise OffblockError("workbench.not_ready")
        return preview

    def _groups_of(self, reading_id: str) -> list[dict[str, Any]]:
        groups: list[dict[str, Any]] = (self.job(reading_id).result or {}).get("groups", [])
        return groups

    def _entered(self) -> list[dict[str, Any]]:
        rows = (each.model_dump() for each in self.workspace.index.disruptions)
        return [row | {"id": digest(row)} for row in rows]

    def _set_entered(self, disruptions: list[EnteredDisruption]) -> None:
        for queue in self._queues:
            queue.drop_unfinished(lambda job: "entered_version" in job.about)
        self.workspace.index.disruptions = disruptions
        self.workspace.save()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Work that is under way on the old files or choices is of no more use."""
        with self._lock:
            for queue in self._queues:
                queue.drop_unfinished()
            yield
            self.workspace.save()

    def _submit(
        self,
        queue: JobQueue,
        name: str,
        task: str,
        arguments: dict[str, Any],
        about: dict[str, Any] | None = None,
        *,
        again: bool,
    ) -> Job:
        """Have the module `task` in `tasks` run with these `arguments`. The same order again gives the same job."""
        language = audience().language
        order = {"task": task, "language": language, "arguments": arguments}
        job = Job(id=f"{name}-{digest([order, __version__])}", about={"language": language, **(about or {})})
        return queue.submit(job, order, again=again)


def _chosen_options(offered: list[dict[str, Any]], given: Mapping[str, str]) -> dict[str, str]:
    """Each option's value. Where none of those on offer is given, the default."""
    chosen = {}
    for option in offered:
        value = given.get(option["name"], option["default"])
        is_offered = option["values"] is None or value in option["values"]
        chosen[option["name"]] = value if is_offered else option["default"]
    return chosen


def _is_small_table(upload: Path, name: str) -> bool:
    """Such a table has no flights, so it may be tried on the sample data."""
    if upload.stat().st_size > LARGEST_SMALL_TABLE_BYTES:
        return False
    try:
        return name.lower().endswith(".toml") or {bool(kind_of_sheet(each)) for each in sheets_of(upload)} == {True}
    except OffblockError:
        return False
