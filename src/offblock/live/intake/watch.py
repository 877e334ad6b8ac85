"""Watching a folder: which of its files are ready to be taken in. They are only read, never moved or changed."""

import csv
import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from offblock.core.errors import OffblockError, system_cause
from offblock.core.messages import Message
from offblock.live.intake.exports import DroppedFile, ExportIntake, ReadFile
from offblock.live.intake.flight_keys import numbers_told
from offblock.live.intake.messages import MessageIntake
from offblock.live.state import Service
from offblock.ops.export_order import oldest_first
from offblock.readers.documents import documents_in
from offblock.readers.messages.files import holds_messages
from offblock.readers.settings import Settings
from offblock.readers.weather.reports import holds_reports
from offblock.store.database import StoreError
from offblock.store.exports import FileFault, forgetting_faults
from offblock.store.store import ALWAYS, Batch, StoreOffset

WAIT_FOR_LINE_END_S = 10
"""A table whose last line has no line end may be cut off within its last cell. It must rest this long."""

WAIT_FOR_CELLS_S = 300
"""One whose last line also lacks some cells is almost surely still being copied, and must rest this long."""

_UNFINISHED_SUFFIXES = (".part", ".partial", ".tmp", ".crdownload", ".filepart")
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".jsonl", ".ndjson")
_SEPARATORS = ",;\t|"
_BYTES_SAMPLED = 16_384

log = logging.getLogger(__name__)


class WatchedFolder:
    """A folder into which other systems drop their exports and messages."""

    def __init__(self, path: Path, service: Service, messages: MessageIntake, settings: Settings) -> None:
        if not path.is_dir():
            raise OffblockError("service.no_folder", path=path)
        self.path = path
        self._service = service
        self._store = service.store
        self._messages = messages
        self._exports = ExportIntake(service.store, settings)
        self._first_seen_s: dict[DroppedFile, float] = {}
        """When each file was first seen. Once its size or time changes, it is another `DroppedFile`."""
        self._done: set[DroppedFile] = set()
        self._last_retry: StoreOffset | None = None
        receipts = self._store.entries("file", ALWAYS, StoreOffset(), self._store.offset())
        self._receipts = {json.loads(body)["name"]: body for body in receipts}
        """For each name, the receipt of the file that was last taken in under it."""

    def look(self) -> int:
        """Take in each file that has stopped changing, oldest first, and count the files that were read."""
        files = self._files()
        unchanged_since_last_look = [file for file in files if file in self._first_seen_s and file not in self._done]
        self._first_seen_s = {file: self._first_seen_s.get(file, time.monotonic()) for file in files}
        self._done &= set(files)
        ready = [
            file
            for file in unchanged_since_last_look
            if time.monotonic() - self._first_seen_s[file] >= _rest_needed_s(file)
        ]
        if new := [file for file in ready if self._receipts.get(file.name) != file.receipt.body]:
            self._take(new)
            self._service.note_contact()
        self._done.update(ready)
        return len(new) + self._retry(files)

    def faults(self) -> dict[str, FileFault]:
        """What could not be used, by file. An unreadable file is listed only while it lies in the folder."""
        faults = FileFault.all_in(self._store, self._service.clock.now())
        return {name: fault for name, fault in faults.items() if not fault.is_refused or (self.path / name).exists()}

    def _files(self) -> list[DroppedFile]:
        store_file = Path(self._store.name).resolve()
        own_files = {Path(f"{store_file}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")}
        try:
            paths = list(self.path.iterdir())
        except OSError as error:
            raise OffblockError("service.folder_lost", path=self.path, cause=system_cause(error)) from error
        files = []
        for path in paths:
            if path.name.startswith((".", "~")) or path.suffix.lower() in _UNFINISHED_SUFFIXES:
                continue
            try:
                if path.is_file() and path.resolve() not in own_files:
                    status = path.stat()
                    files.append(DroppedFile(path, status.st_mtime_ns, status.st_size))
            except FileNotFoundError:
                continue
        return sorted(files, key=lambda file: (file.modified_ns, file.path))

    def _retry(self, files: list[DroppedFile]) -> int:
        """Read again the files whose rows came before their flights, if such flights have come since."""
        offset = self._store.offset()
        if self._last_retry and offset.event == self._last_retry.event:
            return 0
        awaiting = {name: fault for name, fault in self.faults().items() if fault.awaited_numbers}
        if awaiting and self._last_retry:
            numbers = numbers_told(self._store, self._last_retry, offset)
            awaiting = {name: fault for name, fault in awaiting.items() if numbers.intersection(fault.awaited_numbers)}
        due = [file for file in files if file.name in awaiting and awaiting[file.name].modified_ns == file.modified_ns]
        self._take(due)
        self._last_retry = offset
        return len(due)

    def _take(self, files: list[DroppedFile]) -> None:
        """Tables go first, oldest first, so that the messages beside them find their flights."""
        now = self._service.clock.now()
        tables: dict[str, ReadFile] = {}
        messages: dict[DroppedFile, list[str]] = {}
        for file in files:
            with self._listing_a_failure(file):
                if texts := _messages_in(file.path):
                    messages[file] = texts
                else:
                    tables[file.name] = self._exports.read(file, now)
        for export in oldest_first(read.export for read in tables.values()):
            read = tables.pop(export.name)
            with self._listing_a_failure(read.file):
                self._exports.take(read, now)
                self._receipts[read.file.name] = read.file.receipt.body
        for file, texts in messages.items():
            with self._listing_a_failure(file):
                for text in texts:
                    self._messages.take(text, file.source)
                self._store.append(Batch(entries=[file.receipt]), [forgetting_faults([file.name])])
                self._receipts[file.name] = file.receipt.body

    @contextmanager
    def _listing_a_failure(self, file: DroppedFile) -> Iterator[None]:
        try:
            yield
        except StoreError:
            raise
        except OffblockError as error:
            self._refuse(file, error.message)
        except Exception:
            # One file must not hold up those behind it.
            log.exception("%r could not be taken in.", file.name)
            self._refuse(file, Message("service.file_failed"))

    def _refuse(self, file: DroppedFile, reason: Message) -> None:
        """List the file. It gets no receipt, so a restart with other settings reads it again."""
        self._store.append(Batch(), file.fault(reason, is_refused=True).saving(self._service.clock.now()))


def _messages_in(path: Path) -> list[str]:
    """The texts in a file, if all that it holds is messages or weather reports."""
    texts = []
    for document in documents_in(path):
        if document.is_workbook or document.is_parquet:
            return []
        if not (holds_messages(document.text) or holds_reports(document.text)):
            return []
        texts.append(document.text)
    return texts


def _rest_needed_s(file: DroppedFile) -> float:
    """How long a file must stay unchanged, beyond one look, before it is taken to be whole."""
    if file.path.suffix.lower() not in _TABLE_SUFFIXES:
        return 0
    try:
        with file.path.open("rb") as stream:
            stream.seek(max(file.size - _BYTES_SAMPLED, 0))
            # Separators and line ends are the same bytes in every encoding but UTF-16, which adds only zeros.
            ending = stream.read(_BYTES_SAMPLED).replace(b"\0", b"").decode("latin-1")
    except OSError:
        return 0
    if ending.endswith(("\n", "\r", "}")):
        return 0
    *whole_lines, last_line = ending.replace("\r", "\n").replace("\n\n", "\n").split("\n")
    line_before = whole_lines[-1] if whole_lines else last_line
    separator = max(_SEPARATORS, key=line_before.count)
    cells_before, last_cells = (
        len(next(csv.reader([line], delimiter=separator), [])) for line in (line_before, last_line)
    )
    if cells_before == 1:
        return 0
    return WAIT_FOR_CELLS_S if last_cells < cells_before else WAIT_FOR_LINE_END_S
