"""The files that are read alike: those of one layout and one airport. Each such group has settings of its own."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from offblock.core.messages import Message
from offblock.readers.layouts.recognition import layout_of
from offblock.readers.settings import Settings
from offblock.readers.suggest.choices import airports_in_title
from offblock.readers.suggest.sheets import suggestion_for
from offblock.readers.suggest.suggestion import Certainty, Choice, Suggestion
from offblock.readers.tables.sheets import Sheet
from offblock.web.workbench.remembered import DECLINABLE, RememberedLayout, layout_id, merged
from offblock.web.workbench.tasks.opened_files import OpenedFile

SHARED_SETTINGS = ("timezone", "day_first", "station")


@dataclass(frozen=True)
class TablesOfLayout:
    """The tables that have one header."""

    id: str
    sheets: list[Sheet]
    remembered: RememberedLayout

    @property
    def header(self) -> list[str]:
        return self.sheets[0].header


@dataclass
class Group:
    files: list[OpenedFile]
    layouts: list[TablesOfLayout]
    """More than one only for a workbook or an archive."""
    given: dict[str, Any]
    """What the user has chosen."""
    declined: list[str]
    conflicts: list[tuple[str, str | None]]
    """The settings on which the layouts of one file disagree."""
    borrowed: dict[str, Any] = field(default_factory=dict)
    """For tables of tasks, weather and the like: the settings in which they follow the flights."""
    suggestion: Suggestion = field(init=False)

    @property
    def names(self) -> list[str]:
        return [file.name for file in self.files]

    @property
    def sheets(self) -> list[Sheet]:
        return [sheet for layout in self.layouts for sheet in layout.sheets]

    @property
    def settings(self) -> Settings:
        return self.suggestion.settings

    @property
    def has_flights(self) -> bool:
        dialects = (layout_of(layout.sheets[0], self.settings)[0] for layout in self.layouts)
        is_of_flights = any(dialect is None or dialect.table in ("flights", "task_events") for dialect in dialects)
        return is_of_flights and not self.suggestion.problems

    def suggest(self) -> None:
        settings = self.borrowed | self.given
        settings["columns"] = self.borrowed.get("columns", {}) | self.given.get("columns", {})
        unused = {name for layout in self.layouts for name in layout.remembered.unused}
        found = suggestion_for(self.sheets, Settings(**settings), unused)
        self.suggestion = replace(found, choices=[each for each in found.choices if each.setting not in self.declined])


def groups_of(files: list[OpenedFile], remembered: Mapping[str, RememberedLayout]) -> list[Group]:
    """Each group with its suggestion. What one group leaves open is guessed from the others, and never the reverse."""
    alike: dict[tuple[frozenset[str], str | None, str | None], list[OpenedFile]] = {}
    for file in files:
        if file.sheets:
            layout_ids = frozenset(layout_id(sheet.header) for sheet in file.sheets)
            alike.setdefault((layout_ids, _airport_of(file, remembered), file.encoding), []).append(file)
    groups = [_group(members, airport, remembered) for (_, airport, _), members in alike.items()]
    of_flights = [group for group in groups if group.has_flights]
    shared = shared_settings(of_flights)
    for group in groups:
        if any(group is each for each in of_flights):
            _guess_from_others(group, shared)
        else:
            _follow_the_flights(group, of_flights, shared)
    return groups


def shared_settings(groups: list[Group]) -> dict[str, Any]:
    """Of SHARED_SETTINGS, those on which all the groups that have a value agree."""
    values = {name: {getattr(group.settings, name) for group in groups} - {None} for name in SHARED_SETTINGS}
    return {name: found.pop() for name, found in values.items() if len(found) == 1}


def _airport_of(file: OpenedFile, remembered: Mapping[str, RememberedLayout]) -> str | None:
    """What the user said of this very file, or an earlier airport of its layout if the file's name or title has it."""
    for sheet in file.sheets:
        its_id = layout_id(sheet.header)
        if airport := file.stored.airports.get(its_id):
            return airport
        earlier = remembered[its_id].airports if its_id in remembered else []
        if earlier and len(named := airports_in_title(sheet)) == 1 and named[0] in earlier:
            return named[0]
    return None


def _group(files: list[OpenedFile], airport: str | None, remembered: Mapping[str, RememberedLayout]) -> Group:
    by_id: dict[str, list[Sheet]] = {}
    for sheet in (sheet for file in files for sheet in file.sheets):
        by_id.setdefault(layout_id(sheet.header), []).append(sheet)
    layouts = [TablesOfLayout(each, sheets, remembered.get(each, RememberedLayout())) for each, sheets in by_id.items()]
    given, conflicts = merged(layout.remembered for layout in layouts)
    declined = [setting for setting in DECLINABLE if given.get(setting) is False]
    given |= {"station": airport, "encoding": files[0].encoding}
    given = {name: value for name, value in given.items() if name not in declined and value is not None}
    group = Group(files, layouts, given, declined, conflicts)
    group.suggest()
    return group


def _guess_from_others(group: Group, shared: Mapping[str, Any]) -> None:
    """The airport is never guessed so: two airports' exports look just the same."""

    def guessed(choice: Choice) -> Choice:
        is_open = choice.certainty == Certainty.OPEN and (choice.setting, None) not in group.conflicts
        if not is_open or choice.setting == "station" or choice.setting not in shared:
            return choice
        reason = Message("workbench.as_in_other_files")
        return replace(choice, value=shared[choice.setting], certainty=Certainty.GUESS, reason=reason)

    group.suggestion = replace(group.suggestion, choices=[*map(guessed, group.suggestion.choices)])


def _follow_the_flights(group: Group, of_flights: list[Group], shared: Mapping[str, Any]) -> None:
    """A table of tasks names its flights with the columns of the flights' own table, and keeps the same clock."""
    header = {name for sheet in group.sheets for name in sheet.header}
    own = group.given.get("columns", {})
    columns = {name: meaning for each in of_flights for name, meaning in each.settings.columns.items()}
    columns = {name: meaning for name, meaning in columns.items() if meaning and meaning not in own.values()}
    group.borrowed = {name: value for name, value in shared.items() if name not in group.given}
    group.borrowed["columns"] = {name: columns[name] for name in columns if name in header and name not in own}
    alone = group.suggestion
    group.suggest()
    dialects = [layout_of(sheet, group.settings)[0] for sheet in group.sheets]
    if any(dialect and dialect.table != "flights" for dialect in dialects):
        group.suggestion = replace(group.suggestion, problems=[])
    else:
        group.borrowed = {}
        group.suggestion = alone
