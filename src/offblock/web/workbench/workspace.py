"""The one folder in which the workbench keeps everything.

    workspace.json   the list of files, the choices made for each layout, and the disruptions that were entered
    files/           a copy of each file that the user added
    settings.toml    how those files are read, for the commands that repeat an answer
    models/          the models that were fitted
    prepared/        the tables that those commands need and no file of the user's holds
    readings/        previews of the files, and
    answers/         pages and the drafts of their workbooks, each in the folder of the job that made it
    .scratch/        work in progress, which is emptied at each start

Only the first two hold anything that cannot be made again. Each change replaces `workspace.json` whole, so a crash at
any moment leaves either the old state or the new.
"""

import filecmp
import hashlib
import re
import shutil
import unicodedata
import uuid
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError, field_validator

from offblock.core.errors import OffblockError, system_cause
from offblock.core.files import write_text
from offblock.web.workbench.entered import EnteredDisruption
from offblock.web.workbench.migration import from_format_1
from offblock.web.workbench.remembered import RememberedLayout

FORMAT = 2
MOST_FILES = 200
LONGEST_NAME_BYTES = 150
"""File systems allow 255, and a number may have to be added."""

BOARDS = "boards"
FILES = "files"
MODELS = "models"
PREPARED = "prepared"
SETTINGS = "settings.toml"
LOG = "workbench.log"
WORKBOOK = "report.xlsx"
WORKBOOK_DRAFT = "workbook-draft.zip"

_INDEX = "workspace.json"
_LOCK = ".lock"
_NOT_IN_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]')
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")

Use = Literal[
    "operations",
    "risk",
    "disruptions",
    "bookings",
    "crews",
    "costs",
    "stands",
    "neighbours",
    "needs",
    "roster",
    "standards",
]
"""What a file is for: flights and all that belongs to them, risk assessments, or one of the small tables."""


class StoredFile(BaseModel):
    name: str
    use: Use | None = None
    """None leaves it to the preview to tell."""
    is_sample: bool = False
    airports: dict[str, str] = {}
    """For a table that names no airport: the one that the user gave, by the id of its layout."""
    is_supplement: bool = False
    """For a schedule: whether it only adds to the earlier ones, and withdraws none of their flights."""
    checksum: str | None = None
    """Of its content when it was added. Files that release 0.2.0 added have none."""

    @field_validator("name")
    @classmethod
    def _is_plain(cls, name: str) -> str:
        if name.startswith(".") or _NOT_IN_NAMES.search(name):
            raise ValueError(name)
        return name


class Index(BaseModel):
    format: int = FORMAT
    files: list[StoredFile] = []
    """In the order in which they were added."""
    layouts: dict[str, RememberedLayout] = {}
    tables_timezone: str | None = None
    """The zone of the times in the small tables. None takes that of the flights."""
    disruptions: list[EnteredDisruption] = []


class Workspace:
    """An open workspace. Only one workbench can have it open, until `close`."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).resolve()
        self.scratch = self.folder / ".scratch"
        self._lock = FileLock(self.folder / _LOCK, thread_local=False)
        try:
            self._check_that_folder_is_ours()
            self.folder.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(blocking=False)
            self.index = self._read_index()
            self.save()
            self._clear_unfinished_work()
        except Timeout:
            raise OffblockError("workbench.workspace_in_use", path=self.folder) from None
        except OSError as error:
            self.close()
            raise OffblockError("workbench.workspace_unusable", path=self.folder, cause=system_cause(error)) from error
        except OffblockError:
            self.close()
            raise

    @property
    def has_own_files(self) -> bool:
        return not all(file.is_sample for file in self.index.files)

    def close(self) -> None:
        self._lock.release()

    def save(self) -> None:
        write_text(self.index.model_dump_json(indent=1), self.folder / _INDEX)

    def save_settings(self, toml: str) -> None:
        write_text(toml, self.folder / SETTINGS)

    def path_of(self, file: StoredFile) -> Path:
        return self.folder / FILES / file.name

    def signature_of(self, file: StoredFile) -> tuple[int | str, ...]:
        """Its size and time of change, so that a file which was edited in its place is read afresh.

        A corrected file may come with the name, size and date of one that was removed. The checksum tells them apart.
        """
        try:
            status = self.path_of(file).stat()
        except OSError:
            return 0, 0
        return status.st_size, status.st_mtime_ns, *([file.checksum] if file.checksum else [])

    def file_named(self, name: str) -> StoredFile | None:
        return next((file for file in self.index.files if file.name == name), None)

    def new_draft(self) -> Path:
        """Where to write a file until it is whole."""
        return self.scratch / f"{uuid.uuid4().hex}.part"

    def copy_of(self, draft: Path) -> StoredFile | None:
        """The file that has the same content already, under any name."""
        present = (file for file in self.index.files if self.path_of(file).is_file())
        return next((file for file in present if filecmp.cmp(draft, self.path_of(file), shallow=False)), None)

    def add(self, draft: Path, name: str, *, is_sample: bool = False) -> StoredFile:
        """Move a draft in among the files. If its name is taken, it gets a number; nothing is overwritten."""
        if len(self.index.files) >= MOST_FILES:
            raise OffblockError("workbench.too_many_files", limit=MOST_FILES)
        with draft.open("rb") as content:
            checksum = hashlib.file_digest(content, "sha256").hexdigest()
        file = StoredFile(name=self._free_name(safe_name(name)), is_sample=is_sample, checksum=checksum)
        self.path_of(file).parent.mkdir(exist_ok=True)
        draft.replace(self.path_of(file))
        self.index.files.append(file)
        self.save()
        return file

    def remove(self, file: StoredFile) -> None:
        self.index.files.remove(file)
        self.save()
        self.path_of(file).unlink(missing_ok=True)

    def _free_name(self, name: str) -> str:
        stem, dot, suffixes = name.partition(".")
        numbered = (name if number == 1 else f"{stem} ({number}){dot}{suffixes}" for number in count(1))
        return next(each for each in numbered if not (self.file_named(each) or (self.folder / FILES / each).exists()))

    def _check_that_folder_is_ours(self) -> None:
        """The workbench deletes its own old answers, so it must not move into a folder of the user's."""
        if not self.folder.exists() or (self.folder / _INDEX).exists():
            return
        if any(not entry.name.startswith(".") for entry in self.folder.iterdir()):
            raise OffblockError("workbench.not_a_workspace", path=self.folder)

    def _read_index(self) -> Index:
        path = self.folder / _INDEX
        try:
            index = Index.model_validate_json(path.read_bytes()) if path.exists() else Index()
        except ValidationError:
            raise OffblockError("workbench.workspace_damaged", path=path) from None
        if index.format > FORMAT:
            raise OffblockError("workbench.workspace_too_new", path=path)
        return Index.model_validate(from_format_1(index.model_dump())) if index.format == 1 else index

    def _clear_unfinished_work(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(exist_ok=True)
        for draft in [*self.folder.glob(".*.part"), *self.folder.glob(f"{MODELS}/.*.part")]:
            draft.unlink()


def safe_name(given: str) -> str:
    """The nearest name that is one plain, visible file on every system."""
    last_part = PurePosixPath(unicodedata.normalize("NFC", given).replace("\\", "/")).name
    printable = "".join(letter if letter.isprintable() else " " for letter in last_part)
    name = _NOT_IN_NAMES.sub("_", printable).strip(". ") or "file"
    if len(name.encode()) > LONGEST_NAME_BYTES:
        suffix = PurePosixPath(name).suffix[:10]
        name = name.encode()[:LONGEST_NAME_BYTES].decode(errors="ignore") + suffix
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name
