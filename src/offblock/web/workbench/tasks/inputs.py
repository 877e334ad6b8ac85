"""The confirmed files as the library's calls take them, and the commands that would do the same."""

import re
import shlex
import sys
from collections.abc import Mapping
from contextlib import chdir
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import mslex
import polars as pl

from offblock.core.export import write_table
from offblock.core.messages import Message, audience, flag_of, text
from offblock.forecast.forecaster import Forecaster, load
from offblock.forecast.registry import BASE
from offblock.jobs.fit import fit
from offblock.jobs.request import Result
from offblock.ops.operations import Operations
from offblock.readers import Settings, read
from offblock.web.workbench.remembered import digest
from offblock.web.workbench.tasks import Task
from offblock.web.workbench.tasks.contents import Contents
from offblock.web.workbench.tasks.offers import FEWEST_DAYS_TO_LEARN, FEWEST_TO_LEARN
from offblock.web.workbench.workspace import BOARDS, FILES, MODELS, PREPARED, SETTINGS

BOARDS_KEPT = 10
MODELS_KEPT = 10
PREPARED_KEPT = 200

_OUR_BOARD = re.compile(r"board-[0-9a-f]{12}\.db")
_OUR_MODEL = re.compile(r"forecast-[0-9a-f]{12}\.model")
_OUR_TABLE = re.compile(r"[a-z]+-[0-9a-f]{12}\.(csv|parquet)")
_NEEDS_NO_QUOTES = re.compile(r"[\w./:=+-]+")

_last_read: dict[tuple[Path, str, str], Operations] = {}
"""The record of the latest question, since the next is usually about the same files.

It is kept by its workspace, its version, and the language in which it gives the reasons for rows set aside.
"""


class Inputs:
    """The user's confirmed files, as one job reads them and learns from them.

    `data` is that of the preview, with the disruptions that were `entered`. Each step that is taken here adds its
    command to `commands`. Those are never run, but shown to the user, who can run them in the workspace to do the same.
    """

    def __init__(self, task: Task, data: dict[str, Any]) -> None:
        self.task = task
        self.data = data
        self.contents = Contents.model_validate(data["contents"])
        self.file_arguments = [*map(in_files, data["files"]), "--settings", SETTINGS]
        self.settings = Settings.load(task.workspace / SETTINGS)
        self.commands: list[str] = []
        self.cautions: list[Message | str] = []
        """What those commands would tell the user, and the page does not."""
        self.downloads: list[str] = []
        """The further files in the job's folder."""
        self.extras: dict[str, Any] = {}
        """What else the browser needs with this answer."""

    @property
    def ops(self) -> Operations:
        key = (self.task.workspace, self.data["flights_version"], audience().language)
        if key not in _last_read:
            _last_read.clear()
            with self.task.stage_of(text("workbench.stage_reading")):
                _last_read[key] = read(self.data["files"], settings=self.settings)
        return _last_read[key]

    @property
    def can_learn(self) -> bool:
        return self.contents.departed >= FEWEST_TO_LEARN and self.contents.flown_days >= FEWEST_DAYS_TO_LEARN

    def forecaster(self) -> tuple[Forecaster, str]:
        """A model that has learned from the flights, if there are enough, and its name in the commands."""
        if not self.can_learn:
            return load(BASE), BASE
        self.add_command("fit", *self.file_arguments, out="forecast.model")
        path = self.task.workspace / MODELS / f"forecast-{self.data['flights_version']}.model"
        if not path.exists():
            ops = self.ops
            with self.task.stage_of(text("workbench.stage_learning")):
                fit(ops, out=path)
            _delete_old(path.parent, _OUR_MODEL, MODELS_KEPT)
        return load(path), "forecast.model"

    def run(
        self,
        request: Any,
        report: str,
        options: Mapping[str, Any],
        outputs: Mapping[str, str] | None = None,
        *,
        with_own_model: bool = False,
        **not_in_command: object,
    ) -> Result[Any]:
        """Run a request on the confirmed files, and note the command that would do the same.

        `request` is a class of `Request`, and `report` is the name that the command gives its page. `options` become
        the command's flags, and name any table by its path from the workspace. `outputs` names the further files.
        """
        words = request.command.split()
        if with_own_model:
            not_in_command["model"], model_name = self.forecaster()
            words.append(model_name)
        outputs = outputs or {}
        paths = {field: self.task.folder / name for field, name in outputs.items()}
        asked = request(source=self.ops, settings=self.settings, **options, **paths, **not_in_command)
        with chdir(self.task.workspace):
            result: Result[Any] = asked.run()
        self.add_command(*words, *self.file_arguments, **options, **outputs, report=report)
        self.downloads += [path.name for path in paths.values() if path.exists() and path.stat().st_size]
        return result

    def prepare(self, kind: str, table: pl.DataFrame, suffix: str = ".csv") -> str:
        """Keep a table that a command needs and no file of the user's holds. Gives its path from the workspace."""
        name = f"{PREPARED}/{kind}-{digest([table.columns, table.rows()])}{suffix}"
        write_table(table, self.task.workspace / name)
        _delete_old(self.task.workspace / PREPARED, _OUR_TABLE, PREPARED_KEPT)
        return name

    def board_store(self) -> str:
        """The path from the workspace of the store that keeps what is decided on the board about these flights."""
        folder = self.task.workspace / BOARDS
        folder.mkdir(exist_ok=True)
        name = f"board-{self.data['flights_version']}.db"
        (folder / name).touch()
        _delete_old(folder, _OUR_BOARD, BOARDS_KEPT)
        return f"{BOARDS}/{name}"

    def add_command(self, *words: str, **options: object) -> None:
        """Note a command. The options have their Python names, and one that is None or False is left out."""
        line = ["offblock", *words]
        for name, value in options.items():
            if value is True:
                line.append(flag_of(name))
            elif value is not None and value is not False:
                line += [flag_of(name), _option_text(value)]
        if audience().language != "en":
            line += ["--lang", audience().language]
        self.commands.append(command_line(line))


def command_line(words: list[str], system: str = sys.platform) -> str:
    """The words as one line for this computer's shell, which on Windows is cmd.exe."""
    quote = mslex.quote if system == "win32" else shlex.quote
    return " ".join(word if _NEEDS_NO_QUOTES.fullmatch(word) else quote(word) for word in words)


def in_files(name: str) -> str:
    """A file's path from the workspace."""
    return f"{FILES}/{name}"


def _delete_old(folder: Path, our_names: re.Pattern[str], kept: int) -> None:
    """Only the names that the workbench gives are looked at, in case the user keeps files here too."""
    ours = [path for path in folder.iterdir() if our_names.fullmatch(path.name)]
    for old in sorted(ours, key=lambda path: path.stat().st_mtime)[:-kept]:
        # SQLite keeps further files beside a store, under longer names.
        for path in folder.glob(f"{old.name}*"):
            path.unlink()


def _option_text(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone(UTC):%Y-%m-%dT%H:%M:%S}".removesuffix(":00") + "Z"
    if isinstance(value, list):
        return ",".join(map(_option_text, value))
    return f"{value:g}" if isinstance(value, float) else str(value)
