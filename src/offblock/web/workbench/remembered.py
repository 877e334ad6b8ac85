"""The user's choices of how to read a table, which are remembered for the next table with the same header."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel

BY_WORD = ("columns", "statuses", "directions")
"""The settings that are tables, with an entry for each column or word of the user's."""

COLUMN_LISTS = ("fill_down", "actuals_need_status")
"""The settings that are lists of the user's columns."""

DECLINABLE = (*COLUMN_LISTS, "codeshares")
"""The settings that are only ever suggested. The value False says that the user has declined the suggestion."""


class RememberedLayout(BaseModel):
    """What the user has said about the tables with one header."""

    settings: dict[str, Any] = {}
    """As in a settings file."""
    is_confirmed: bool = False
    """Whether the user has seen the outcome of these settings, and has said that it is right."""
    unused: list[str] = []
    """The columns that were shown without a meaning, and are not to be given one by a later guess."""
    doubted: list[str] = []
    """The columns whose meaning was a guess when another column was corrected, and which are still to be checked."""
    displaced: dict[str, str] = {}
    """For each meaning that a correction took from a column, that column. Undoing the correction restores it."""
    airports: list[str] = []
    """Those that its files have been for, if it names none itself. They are offered for the next file."""

    def choose(self, setting: str, word: str | None, value: object) -> None:
        """Set one value, or one entry of a table. None takes the choice back."""
        self.is_confirmed = False
        table = self.settings if word is None else self.settings.setdefault(setting, {})
        key = setting if word is None else word
        if setting == "columns":
            self._make_room(table, key, value)
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value

    def _make_room(self, meanings: dict[str, Any], column: str, new: object) -> None:
        """Only one column can have each meaning. The one that had the new one loses it, and the old one goes back."""
        old = meanings.get(column)
        losers = [name for name, meaning in meanings.items() if new and meaning == new and name != column]
        self.displaced = {meaning: name for meaning, name in self.displaced.items() if name != column}
        for name in losers:
            self.displaced[meanings.pop(name)] = name
        if old != new and old in self.displaced:
            meanings[self.displaced.pop(old)] = old
        self.unused = [name for name in (*self.unused, *losers) if name != column and not meanings.get(name)]
        self.doubted = [name for name in self.doubted if name not in (column, *losers)]

    @classmethod
    def confirmed(cls, settings: Mapping[str, Any], header: list[str]) -> "RememberedLayout":
        """The part of the settings for several tables that concerns those with this header."""
        own = dict(settings)
        own["columns"] = {name: meaning for name, meaning in settings.get("columns", {}).items() if name in header}
        for setting in COLUMN_LISTS:
            if settings.get(setting):
                own[setting] = [name for name in settings[setting] if name in header]
        return cls(settings={name: value for name, value in own.items() if value not in ({}, [])}, is_confirmed=True)


def merged(layouts: Iterable[RememberedLayout]) -> tuple[dict[str, Any], list[tuple[str, str | None]]]:
    """One set of settings for all the layouts, and each setting (with its word) on which they disagree.

    The sheets of one file are read with one set of settings. Where the layouts disagree, nothing is chosen.
    """
    choices_of: dict[tuple[str, str | None], list[Any]] = {}
    listed: dict[str, list[str]] = {}
    for layout in layouts:
        for setting, value in layout.settings.items():
            if setting in COLUMN_LISTS and value:
                listed.setdefault(setting, []).extend(value)
                continue
            entries = value.items() if setting in BY_WORD else [(None, value)]
            for word, entry in entries:
                choices_of.setdefault((setting, word), []).append(entry)

    conflicts = [place for place, chosen in choices_of.items() if len(set(chosen)) > 1]
    settings: dict[str, Any] = {setting: tuple(dict.fromkeys(names)) for setting, names in listed.items()}
    for (setting, word), chosen in choices_of.items():
        if (setting, word) in conflicts:
            continue
        if word is None:
            settings.setdefault(setting, chosen[0])
        else:
            settings.setdefault(setting, {})[word] = chosen[0]
    return settings, conflicts


def digest(value: object) -> str:
    """A short name that equal values share."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:12]


def layout_id(header: Iterable[str]) -> str:
    """Tables have one layout if they have the same column names, in any order."""
    return digest(sorted(header))
