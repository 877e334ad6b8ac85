"""The user's files, opened one by one, so that a wrong file costs only itself."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from offblock.core.errors import OffblockError
from offblock.core.messages import text
from offblock.core.progress import track
from offblock.readers.kinds import sheets_of
from offblock.readers.layouts.headers import dialect_of
from offblock.readers.settings import Settings
from offblock.readers.suggest.encoding import encoding_choice
from offblock.readers.tables.sheets import Sheet
from offblock.web.workbench.small_tables import SMALL_TABLES, kind_of_sheet, speaks_of_flights
from offblock.web.workbench.tasks.problems import problem_text
from offblock.web.workbench.workspace import StoredFile

NAMES_RISK = re.compile(r"(?i)risk|severity|风险|風險")

FEWEST_SHARED_FACTORS = 0.6
"""The flights to assess have at least this share of the columns of the past assessments."""

_NO_DATA_SUFFIXES = (".pdf", ".doc", ".docx", ".ppt", ".pptx", ".png", ".jpg", ".jpeg", ".gif", ".html", ".exe")
"""Some of these would pass for a text or an archive, and their refusal would then be hard to understand."""


@dataclass
class OpenedFile:
    stored: StoredFile
    use: str
    sheets: list[Sheet] = field(default_factory=list)
    """A file of messages or of weather reports has none. The small tables beside a workbook's flights are not here."""
    encoding: str | None = None
    """The encoding that its text needs, if that must be named. The preview shows at once whether it is right."""
    small_tables: list[str] = field(default_factory=list)
    """The kinds of small table in it. A workbook may have several."""
    small_table_sheets: list[str] = field(default_factory=list)
    problem: str | None = None
    """Why the file is left out."""

    @property
    def name(self) -> str:
        return self.stored.name

    @property
    def column_names(self) -> set[str]:
        return {name for sheet in self.sheets for name in sheet.header}


def open_files(stored: list[StoredFile]) -> list[OpenedFile]:
    """Open each file, and tell what it is for unless the user has said so."""
    files = [_opened(file) for file in track(stored, text("reading.checking"))]
    undecided = [file for file in files if not file.stored.use and file.use == "operations" and _is_unknown(file)]
    for file in undecided:
        if any(map(NAMES_RISK.search, file.column_names)):
            file.use = "risk"
    assessments = [file.column_names for file in files if file.use == "risk" and file.sheets]
    for file in undecided:
        if any(_has_factors_of(file.column_names, assessed) for assessed in assessments):
            file.use = "risk"
    return files


def _opened(stored: StoredFile) -> OpenedFile:
    name = stored.name.lower()
    if name.endswith(".toml") and stored.use in (None, "costs"):
        return OpenedFile(stored, "costs", small_tables=["costs"])
    file = OpenedFile(stored, stored.use or "operations")
    if name.endswith(_NO_DATA_SUFFIXES):
        file.problem = text("workbench.not_a_table")
        return file
    with suppress(OffblockError):
        choice = encoding_choice([Path(stored.name)])
        file.encoding = choice.value if choice else None
    try:
        file.sheets = list(sheets_of(Path(stored.name), encoding=file.encoding))
    except OffblockError as error:
        file.problem = problem_text(error.message)
        return file
    _find_small_tables(file)
    is_plain_text = file.sheets and all(len(sheet.header) < 2 for sheet in file.sheets)
    if is_plain_text and not file.small_tables:
        file.problem = text("workbench.not_a_table")
    return file


def _find_small_tables(file: OpenedFile) -> None:
    if file.stored.use:
        file.small_tables = [file.use] if file.use in SMALL_TABLES else []
        return
    kinds = [kind_of_sheet(sheet) for sheet in file.sheets]
    file.small_tables = list(dict.fromkeys(filter(None, kinds)))
    if file.small_tables:
        file.small_table_sheets = [sheet.name for sheet, kind in zip(file.sheets, kinds, strict=True) if kind]
        file.sheets = [sheet for sheet, kind in zip(file.sheets, kinds, strict=True) if not kind]
        has_flights = any(speaks_of_flights(sheet.header) or _is_known(sheet) for sheet in file.sheets)
        file.use = "operations" if has_flights else file.small_tables[0]


def _has_factors_of(names: set[str], assessed: set[str]) -> bool:
    """The flights that are still to be assessed have no column of risk, and may have columns of their own."""
    shares_most = len(names & assessed) >= FEWEST_SHARED_FACTORS * max(len(assessed), len(names))
    return names <= assessed or shares_most


def _is_unknown(file: OpenedFile) -> bool:
    return bool(file.sheets) and not file.problem and not any(map(_is_known, file.sheets))


def _is_known(sheet: Sheet) -> bool:
    return dialect_of(sheet.header, Settings()) is not None
