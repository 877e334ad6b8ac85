"""A group of files as the browser shows it: its settings and its columns, each with a list to correct it."""

import re
from dataclasses import replace
from typing import Any

import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.messages import Message, text
from offblock.planning.stands.traffic import FLIGHT_HEADINGS, TRAFFIC_OF_WORD
from offblock.readers.layouts.dialects import FLIGHTS
from offblock.readers.layouts.headers import named
from offblock.readers.layouts.recognition import layout_of
from offblock.readers.layouts.task_names import without_run
from offblock.readers.suggest.suggestion import Certainty, Choice
from offblock.readers.tables.cells import flags
from offblock.readers.tables.sheets import Sheet
from offblock.web.workbench import lists
from offblock.web.workbench.tasks.groups import SHARED_SETTINGS, Group, TablesOfLayout
from offblock.web.workbench.tasks.labels import labelled
from offblock.web.workbench.tasks.settings_file import plain_values

COLUMNS_SHOWN = 300
EXAMPLES = 3
EXAMPLE_ROWS = 500
EXAMPLE_LETTERS = 40

_ASKED_ELSEWHERE = ("encoding", "columns")

_EXCELS_DAY_ZERO = re.compile(r"\b1899-12-3[01][ T](\d\d:\d\d)(?::00(?:\.0+)?\b)?")
_WHOLE_MINUTE = re.compile(r"^(\d{4}-\d\d-\d\d \d\d:\d\d):00$")


def group_view(group: Group, skipped: list[str]) -> dict[str, Any]:
    """Its `settings` are those to remember, if the user confirms them."""
    choices = _choices(group)
    layouts = [_layout_view(layout, group, skipped) for layout in group.layouts]
    certainties = [each.certainty for each in group.suggestion.columns] + [each.certainty for each in choices]
    is_confirmed = all(layout.remembered.is_confirmed for layout in group.layouts)
    return {
        "files": group.names,
        "choices": [_choice_view(choice, group) for choice in choices],
        "layouts": layouts,
        "has_schedule": not group.suggestion.problems,
        "is_confirmed": is_confirmed and Certainty.GUESS not in certainties,
        "settings": _own_settings(group),
    }


def as_in_excel(cells: str) -> str:
    """A bare clock comes from a workbook with the day from which Excel counts, and Excel does not show that.

    >>> as_in_excel("1899-12-31 06:00:00"), as_in_excel("2024-06-30 06:00:00")
    ('06:00', '2024-06-30 06:00')
    """
    return _WHOLE_MINUTE.sub(r"\1", _EXCELS_DAY_ZERO.sub(r"\1", cells))


def _own_settings(group: Group) -> dict[str, Any]:
    """The encoding belongs to a file, and what follows the flights is to go on following them."""
    settings = plain_values(replace(group.settings, encoding=None))
    columns = settings.get("columns", {})
    own = {name: value for name, value in settings.items() if name not in group.borrowed}
    own["columns"] = {name: columns[name] for name in columns if name not in group.borrowed.get("columns", ())}
    return own | dict.fromkeys(group.declined, False)


def _choices(group: Group) -> list[Choice]:
    """The settings for which the page has a list: the usual three, and those suggested, open, disputed or declined."""
    suggested = (each for each in group.suggestion.choices if each.setting not in _ASKED_ELSEWHERE)
    choices = {(each.setting, each.word): each for each in suggested}
    for setting, word in group.conflicts:
        if setting != "columns":
            choices[setting, word] = Choice(setting, None, Certainty.OPEN, Message("workbench.disputed"), word=word)
    not_needed = Message("workbench.not_needed")
    usual = [choices.pop((name, None), Choice(name, None, Certainty.SURE, not_needed)) for name in SHARED_SETTINGS]
    declined = [Choice(setting, False, Certainty.SURE, Message("suggest.given")) for setting in group.declined]
    return [*usual, *choices.values(), *declined]


def _choice_view(choice: Choice, group: Group) -> dict[str, Any]:
    # The library words its questions for someone who edits a settings file, so the workbench has its own wording.
    is_asked = choice.certainty == Certainty.OPEN and choice.reason.code.startswith("suggest.")
    if is_asked and choice.setting != "day_first":
        choice = replace(choice, reason=Message(f"workbench.ask_{choice.setting}"))
    values = lists.VALUES.get(choice.setting, choice.options)
    if choice.setting == "station":
        earlier = [airport for layout in group.layouts for airport in reversed(layout.remembered.airports)]
        values = tuple(dict.fromkeys([*values, *earlier]))
    return {
        "setting": choice.setting,
        "word": choice.word,
        "value": choice.value,
        "certainty": choice.certainty,
        "reason": as_in_excel(str(choice.reason)),
        "values": values,
    }


def _layout_view(layout: TablesOfLayout, group: Group, skipped: list[str]) -> dict[str, Any]:
    suggestion = group.suggestion
    dialect, column_of_meaning = layout_of(layout.sheets[0], suggestion.settings)
    meaning_of = {name: without_run(meaning) for meaning, name in column_of_meaning.items()}
    guesses = {
        each.name: str(labelled(each.reason)) for each in suggestion.columns if each.certainty == Certainty.GUESS
    }
    guesses = {name: reason for name, reason in guesses.items() if name in meaning_of}
    questions = (each for each in suggestion.questions if each.setting == "columns")
    guesses |= {each.word or "": str(labelled(each.reason)) for each in questions}
    guesses = dict.fromkeys(layout.remembered.doubted, text("workbench.still_a_guess")) | guesses
    shown = layout.header[:COLUMNS_SHOWN]
    examples = _examples(layout.sheets[0], shown)
    is_skipped = all(sheet.name in skipped for sheet in layout.sheets)
    kept = {name: examples[name] for name in shown if not is_skipped and name not in suggestion.settings.columns}
    labels = dict.fromkeys(_traffic_columns(kept), text("workbench.traffic_column"))
    labels |= {name: lists.meaning_label(meaning) for name, meaning in meaning_of.items()}
    return {
        "id": layout.id,
        "sources": [sheet.name for sheet in layout.sheets],
        "header": layout.header,
        "kind": "skipped" if is_skipped else (dialect or FLIGHTS).table,
        "columns": [
            {
                "name": name,
                "meaning": meaning_of.get(name, ""),
                "label": labels.get(name, ""),
                "guess": as_in_excel(guesses[name]) if name in guesses else None,
                "examples": examples[name],
            }
            for name in shown
        ],
    }


def _traffic_columns(examples: dict[str, list[str]]) -> list[str]:
    """The columns that a stand plan takes for domestic or international. They need no meaning."""

    def tells_traffic(written: pl.Series) -> bool:
        is_word = written.str.to_uppercase().is_in(list(TRAFFIC_OF_WORD))
        return (is_word | flags(written).is_not_null()).any()

    headings = named(examples, "|".join(FLIGHT_HEADINGS))
    return [name for name in headings if tells_traffic(pl.Series(examples[name], dtype=pl.String))]


def _examples(sheet: Sheet, names: list[str]) -> dict[str, list[str]]:
    """A few different cells of each column. The fullest rows come first, so that the columns show the same flights."""
    try:
        rows = sheet.load(names).head(EXAMPLE_ROWS)
    except OffblockError:
        return {name: [] for name in names}  # Reading the table will say what is wrong with it.
    rows = rows.sort(pl.sum_horizontal(pl.all().is_null()), maintain_order=True)
    examples = {}
    for name in names:
        cells = dict.fromkeys(str(cell).strip()[:EXAMPLE_LETTERS] for cell in rows[name].drop_nulls().to_list())
        examples[name] = [as_in_excel(cell) for cell in [cell for cell in cells if cell][:EXAMPLES]]
    return examples
