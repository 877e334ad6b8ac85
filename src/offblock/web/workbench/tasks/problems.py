"""The library's errors, worded for someone who has lists to choose from and no command line."""

import re

from offblock.core.messages import Message, audience, templates, text
from offblock.report.plain_words import without_commands
from offblock.web.workbench.tasks.labels import labelled

_FLAG = re.compile(r"(?<![A-Za-z0-9_-])--([a-z][a-z-]+)")
_LIST_OF_FLAG = {"at": "day", "from": "first_day", "to": "last_day"}

_SETTING_THAT_MENDS = {
    "tables.no_time_zone": "timezone",
    "tables.times_are_local": "timezone",
    "tables.times_are_in_one_zone": "timezone",
    "tables.open_date_order": "day_first",
    "tables.mixed_date_orders": "day_first",
    "tables.no_station": "station",
    "tables.never_the_station": "station",
    "tables.route_of_several_legs": "station",
    "tables.visited_or_before": "station",
    "tables.unknown_directions": "directions",
    "tables.no_date_in_name": "date",
    **dict.fromkeys(
        (
            *("tables.unknown_layout", "tables.columns_missing", "tables.unreadable_column", "tables.no_directions"),
            *("tables.clocks_without_date", "tables.dates_without_clock", "reading.no_flight_ids"),
            "suggest.no_schedule",
        ),
        "columns",
    ),
}


def setting_that_mends(problem: Message) -> str | None:
    """The setting whose list would put this right. A problem in one column has its cause inside it."""
    inner = problem.parameters.get("problem")
    return setting_that_mends(inner) if isinstance(inner, Message) else _SETTING_THAT_MENDS.get(problem.code)


def source_of(problem: Message) -> str:
    """The name of the table that a problem is in, or nothing."""
    inner = problem.parameters.get("problem")
    return str(problem.parameters.get("source") or (source_of(inner) if isinstance(inner, Message) else ""))


def problem_text(problem: Message, *, has_lists: bool = True) -> str:
    """An error's first line names the place and the cause. Where a list is the remedy, that follows it.

    Only tables of flights have lists for their columns and settings.
    """
    setting = setting_that_mends(problem) if has_lists else None
    words = without_commands(_FLAG.sub(_name_of_list, str(labelled(problem))))
    words = _FLAG.sub(lambda flag: flag[1].replace("-", " "), words)
    if setting is None:
        return words
    cause = words.partition("\n")[0]
    if problem.code in ("tables.unknown_layout", "suggest.no_schedule"):
        cause = text("workbench.no_flights_found", source=problem.parameters["source"])
    return f"{cause}\n{text(f'workbench.remedy_{setting}')}"


def _name_of_list(flag: re.Match[str]) -> str:
    """A flag that has a list above the answer goes by that list's name."""
    name = _LIST_OF_FLAG.get(flag[1], flag[1].replace("-", "_"))
    if f"option_{name}" not in templates("workbench", audience().language):
        return flag[0]
    return text("workbench.quoted", words=text(f"workbench.option_{name}"))
