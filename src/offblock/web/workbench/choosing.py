"""What the user's choices and confirmations do to the workspace's index.

Each function is given the groups of the preview that the user was looking at, as `tasks/group_views.py` makes them.
"""

from collections.abc import Collection
from typing import Any

from offblock.web.workbench.remembered import RememberedLayout
from offblock.web.workbench.workspace import Index, StoredFile

GroupView = dict[str, Any]


def choose(
    index: Index, groups: list[GroupView], files: Collection[str] | None, setting: str, word: str | None, value: Any
) -> None:
    """Choose a setting's value for these files, or else for all. None takes the choice back.

    The airport, and whether a schedule replaces earlier ones, belong to the files. Any other choice goes to their
    layouts. `word` picks one entry of a setting that is a table, such as one of the user's columns in "columns".
    """
    if setting == "tables_timezone":
        index.tables_timezone = value
        return
    if setting == "replaces":
        for file in _files_named(index, files or ()):
            file.is_supplement = value is False
        return
    for group in groups:
        if chosen_files := _files_named(index, [name for name in group["files"] if files is None or name in files]):
            _choose_for_group(index, group, chosen_files, setting, word, value)


def forget(index: Index, groups: list[GroupView]) -> None:
    for group in groups:
        for file in _files_named(index, group["files"]):
            file.airports = {}
            file.is_supplement = False
        for layout in group["layouts"]:
            index.layouts.pop(layout["id"], None)


def confirm(index: Index, groups: list[GroupView]) -> None:
    """Remember how each group was read."""
    for group in groups:
        settings = dict(group["settings"])
        station = settings.pop("station", None)
        for file in _files_named(index, group["files"]):
            file.airports = {layout["id"]: station for layout in group["layouts"] if station}
        for layout in group["layouts"]:
            earlier = index.layouts.get(layout["id"], RememberedLayout())
            confirmed = RememberedLayout.confirmed(settings, layout["header"])
            confirmed.unused = _unused_among(layout["columns"])
            confirmed.displaced = earlier.displaced
            confirmed.airports = list(dict.fromkeys([*earlier.airports, *filter(None, [station])]))
            index.layouts[layout["id"]] = confirmed


def _choose_for_group(
    index: Index, group: GroupView, files: list[StoredFile], setting: str, word: str | None, value: Any
) -> None:
    for layout in group["layouts"]:
        remembered = index.layouts.setdefault(layout["id"], RememberedLayout())
        if setting == "station":
            # At an airport that is new to the layout, its time zone may not hold either.
            remembered.is_confirmed &= value in remembered.airports
        elif setting != "columns":
            remembered.choose(setting, word, value)
        elif word in layout["header"]:
            if group["has_schedule"]:
                _keep_as_shown(remembered, layout)
            remembered.choose(setting, word, value)
    if setting == "station":
        for file in files:
            file.airports = {layout["id"]: value for layout in group["layouts"] if value}


def _keep_as_shown(remembered: RememberedLayout, layout: dict[str, Any]) -> None:
    """The other columns would otherwise be guessed afresh around a correction, and could change.

    What is already settled stays so, since a quick second correction is made on the preview from before the first.
    """
    meanings = remembered.settings.setdefault("columns", {})
    settled = {*meanings, *remembered.unused}
    columns = [column for column in layout["columns"] if column["name"] not in settled]
    meanings |= {column["name"]: column["meaning"] for column in columns if column["meaning"]}
    remembered.unused += _unused_among(columns)
    remembered.doubted += [column["name"] for column in columns if column["guess"]]


def _unused_among(columns: list[dict[str, Any]]) -> list[str]:
    """An empty column is not among them, since the next export may have its actual times."""
    return [column["name"] for column in columns if column["examples"] and not column["meaning"]]


def _files_named(index: Index, names: Collection[str]) -> list[StoredFile]:
    return [file for file in index.files if file.name in names]
