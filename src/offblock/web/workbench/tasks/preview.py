"""The preview of the user's files: what each column was taken to mean, what was set aside, and what can be asked."""

import warnings
from dataclasses import replace
from typing import Any

import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.messages import Message, text
from offblock.ops.operations import Operations
from offblock.readers.reading import Reading, examine
from offblock.readers.settings import Settings
from offblock.report.about import About, joined
from offblock.report.page import Page
from offblock.report.plain_words import without_commands
from offblock.report.workbook import draft_of
from offblock.web.workbench.remembered import RememberedLayout, digest
from offblock.web.workbench.small_tables import SMALL_TABLES, WITH_TIMES, check_table
from offblock.web.workbench.tasks import Task
from offblock.web.workbench.tasks.contents import Contents
from offblock.web.workbench.tasks.group_views import as_in_excel, group_view
from offblock.web.workbench.tasks.groups import Group, groups_of, shared_settings
from offblock.web.workbench.tasks.labels import labelled_cells
from offblock.web.workbench.tasks.offers import offers
from offblock.web.workbench.tasks.opened_files import OpenedFile, open_files
from offblock.web.workbench.tasks.problems import problem_text, setting_that_mends, source_of
from offblock.web.workbench.tasks.schedules import Schedules
from offblock.web.workbench.tasks.settings_file import as_toml
from offblock.web.workbench.workspace import WORKBOOK_DRAFT, StoredFile

ROWS_SHOWN = 100
ROWS_IN_WORKBOOK = 20_000
"""Of the rows set aside. Wording more would hold up every preview of a file that is read wrongly."""

_SHOWN_IN_LISTS = ("inputs.unused", "tables.unknown_statuses")
"""The remarks that the lists of columns and of settings make needless."""

_ANY_AIRPORT = "KEF"
"""With which the small tables are checked until there are flights."""

Problem = dict[str, Any]
"""What stands in the way: its `text`, and perhaps the `files`, the `setting` and the `columns` that can mend it."""


def run(
    task: Task, files: list[dict[str, Any]], remembered: dict[str, Any], tables_timezone: str | None = None
) -> dict[str, Any]:
    """Read the files with the user's choices so far, guess the rest, and give the preview that the browser shows.

    `files` are the workspace's entries for them. `remembered` has each `RememberedLayout`, as JSON, by its layout's id.
    Once the preview `is_ready`, its `questions` can be asked, and each such job is given its `data`.
    """
    task.begin(text("workbench.stage_opening"))
    opened = open_files([StoredFile(**file) for file in files])
    used = [file for file in opened if file.use == "operations" and not file.problem]
    risk_files = [file for file in opened if file.use == "risk" and file.sheets and not file.problem]
    groups = groups_of(used, {layout_id: RememberedLayout(**layout) for layout_id, layout in remembered.items()})
    settings = _settings_of(groups, tables_timezone)

    task.begin(text("workbench.stage_reading"))
    names = [file.name for file in used]
    schedules = Schedules(names, [file.name for file in used if file.stored.is_supplement])
    reading, problem = _read(groups, settings, schedules)
    withdrawing = {name: replace(settings.files[name], withdrawn=legs) for name, legs in schedules.withdrawn.items()}
    settings = replace(settings, files={**settings.files, **withdrawing})
    ops = reading.ops if reading else Operations()
    contents = Contents.of(ops, schedules.latest)
    tables, notes = _checked_tables(opened, replace(settings, files={}), contents)
    if not used and not risk_files:
        problem = {"text": text("workbench.only_tables" if any(tables.values()) else "workbench.nothing_usable")}

    views = [group_view(group, reading.skipped if reading else []) for group in groups]
    remarks = _remarks(reading, used) if reading else []
    settings_toml = as_toml(settings)
    return {
        "files": {file.name: _file_view(file, notes[file.name], schedules) for file in opened},
        "groups": views,
        "tables_timezone": settings.timezone if any(tables[kind] for kind in WITH_TIMES) else None,
        "problem": problem,
        "is_ready": all(view["is_confirmed"] for view in views) and not problem,
        "settings_toml": settings_toml,
        "figures": contents.figures() if reading else [],
        "simulated": ops.simulated or any(file["is_sample"] for file in files),
        "remarks": [without_commands(str(remark)) for remark in remarks],
        "left_out": _left_out(task, ops),
        "questions": offers(contents, risk_files, tables),
        "data": {
            "version": digest([files, settings_toml]),
            "flights_version": digest([[file for file in files if file["name"] in names], settings_toml]),
            "files": names,
            "risk_files": [file.name for file in risk_files],
            "tables": tables,
            "contents": contents.model_dump(mode="json"),
        },
    }


def _settings_of(groups: list[Group], tables_timezone: str | None) -> Settings:
    """Each file of flights has its own. The others are for the small tables, which follow the flights by default."""
    shared = shared_settings(groups)
    return Settings(
        timezone=tables_timezone or shared.get("timezone", "local"),
        day_first=shared.get("day_first"),
        files={name: group.settings for group in groups for name in group.names},
    )


def _read(
    groups: list[Group], settings: Settings, schedules: Schedules
) -> tuple[Reading[Operations] | None, Problem | None]:
    """The files as the settings read them, or else what stands in the way and where the user can mend it."""
    for group in groups:
        if group.conflicts:
            what = joined(word or text(f"workbench.setting_{setting}") for setting, word in group.conflicts)
            columns = [word for setting, word in group.conflicts if setting == "columns"]
            words = text("workbench.conflict", what=what, source=group.names[0])
            return None, {"text": words, "files": group.names, "columns": columns}
        if group.suggestion.problems:
            return None, _problem_view(group.suggestion.problems[0], schedules.names)
    open_choices = [(group, each) for group in groups for each in group.suggestion.choices if each.blocks_reading]
    if open_choices:
        what = joined(dict.fromkeys(text(f"workbench.setting_{choice.setting}") for _, choice in open_choices))
        source = open_choices[0][0].names[0]
        return None, {"text": text("workbench.open_questions", what=what, source=source), "is_question": True}
    try:
        return (examine(schedules.names, settings, schedules.combine) if schedules.names else None), None
    except OffblockError as error:
        return None, _problem_view(error.message, schedules.names)


def _remarks(reading: Reading[Operations], files: list[OpenedFile]) -> list[Message]:
    """The reader of flights skips a workbook's small tables, which are used all the same."""
    small_tables = {name for file in files for name in file.small_table_sheets}
    reading = replace(reading, skipped=[name for name in reading.skipped if name not in small_tables])
    return [remark for remark in reading.remarks() if remark.code not in _SHOWN_IN_LISTS]


def _problem_view(problem: Message, names: list[str]) -> Problem:
    setting = setting_that_mends(problem)
    column = problem.parameters.get("column") if setting in ("columns", None) else None
    return {
        "text": as_in_excel(problem_text(problem)),
        "files": [name for name in names if source_of(problem).startswith(name)] or names,
        "setting": setting,
        "columns": [column] if column else [],
    }


def _checked_tables(
    files: list[OpenedFile], settings: Settings, contents: Contents
) -> tuple[dict[str, list[str]], dict[str, list[dict[str, Any]]]]:
    """For each kind of small table, the files that its reader accepts. For each file, what the readers said of it."""
    tables: dict[str, list[str]] = {kind: [] for kind in SMALL_TABLES}
    notes: dict[str, list[dict[str, Any]]] = {file.name: [] for file in files}
    airport = contents.airports[0] if contents.airports else _ANY_AIRPORT
    for kind, accepted in tables.items():
        for file in (file for file in files if kind in file.small_tables):
            stands_file = tables["stands"][-1] if tables["stands"] else None
            try:
                with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
                    cautions = check_table(kind, file.name, settings, airport, stands_file)
            except OffblockError as error:
                notes[file.name].append({"kind": kind, "fault": problem_text(error.message, has_lists=False)})
                continue
            accepted.append(file.name)
            # The other sheets of a workbook of several tables are no notes.
            left_out = [each.message for each in caught or () if issubclass(each.category, UserWarning)]
            said = [*cautions, *(left_out if file.small_tables == [file.use] else ())]
            remarks = dict.fromkeys(without_commands(str(each)) for each in said)
            notes[file.name].append({"kind": kind, "remarks": list(remarks)})
    return tables, notes


def _file_view(file: OpenedFile, tables: list[dict[str, Any]], schedules: Schedules) -> dict[str, Any]:
    lacking = schedules.lacking.get(file.name, 0)
    return {"use": file.use, "problem": file.problem, "tables": tables, "lacking": lacking}


def _left_out(task: Task, ops: Operations) -> list[dict[str, Any]]:
    """The rows set aside and the cells emptied. The browser shows ROWS_SHOWN, and this drafts a workbook with more."""
    tables = {"set_aside": ops.set_aside, "emptied": ops.emptied}
    tables = {kind: _in_plain_words(table) for kind, table in tables.items() if len(table)}
    if not tables:
        return []
    page = Page(text("workbench.file_set_aside"), about=About.of(ops, ops.files))
    for kind, table in tables.items():
        page.section(text(f"workbench.{kind}")).table(table.head(ROWS_IN_WORKBOOK))
        if len(table) > ROWS_IN_WORKBOOK:
            page.text(text("workbench.first_rows", shown=f"{ROWS_IN_WORKBOOK:,}", rows=f"{len(table):,}"))
    draft_of(page.content).save(task.folder / WORKBOOK_DRAFT)
    return [_left_out_view(kind, table) for kind, table in tables.items()]


def _in_plain_words(table: pl.DataFrame) -> pl.DataFrame:
    reasons = {reason: without_commands(reason) for reason in table["reason"].drop_nulls().unique()}
    # Only so many rows are ever shown.
    contents = table["content"].head(ROWS_IN_WORKBOOK).drop_nulls().unique()
    labelled = {content: as_in_excel(labelled_cells(content)) for content in contents}
    return table.select("source", "row", pl.col("reason").replace(reasons), pl.col("content").replace(labelled))


def _left_out_view(kind: str, table: pl.DataFrame) -> dict[str, Any]:
    reasons = table.group_by("reason").len().sort("len", "reason", descending=[True, False])
    rows = [(*row, content or "") for *row, content in table.head(ROWS_SHOWN).rows()]
    return {"kind": kind, "count": len(table), "reasons": reasons.rows(), "rows": rows}
