"""The made tables of the pages on stands, vehicles and staff, handling, standards and the simulator."""

from dataclasses import fields

from offblock.handling.compliance import reading as standards
from offblock.handling.process import Process
from offblock.planning.resources import needs, roster
from offblock.planning.stands import reading as stands
from offblock.simulation import ApronHabits
from tests.docs.tables import markdown_table

STANDS = {
    "stand": "Its name",
    "types": "The aircraft types that fit, spelled as in the flights",
    "size_code": "The largest ICAO size that fits, A to F",
    "body": "`W` for only wide bodies, `N` for only narrow ones",
    "contact": "Whether it has a bridge",
    "carriers": "The only carriers that may use it",
    "preferred_carriers": "A preference, worth one minute of conflict",
    "traffic arrival_traffic departure_traffic": "`D` for domestic, `I` for international, or both",
    "domestic international": "The same, as yes or no. Either alone divides the stands in two",
    "closed closed_from closed_until": "Yes, or local times. Two bare clocks close it every day",
}

NEEDS = {
    "resource": "Any name; capitals and spaces do not count",
    "anchor": "`offblock` or `inblock`, which move with the delay; or `sobt` or `sibt`, which do not",
    "start minutes": "The minutes after the anchor, and the work's length; 360 at most",
    "count": "How many it takes",
    "until": "`offblock` ends the work when the aircraft leaves, if that is sooner",
    "aircraft_type size_code carrier stand": "Only such flights. Separate values with spaces",
    "remote_stand": "Yes or no. An arrival uses the stand of its next departure",
    "weather": "`wintry` or `any`",
    "share": "The share of flights with this need",
    "spread_min": "The start's standard deviation",
    "task": "Keeps two jobs of one resource apart",
    "airport": "Only this airport",
}

ROSTER = {
    "resource": "As in the needs",
    "count": "One, if the column is absent. Negative for a break or a repair",
    "start end": "Also `from` and `until`. Clocks repeat daily, and may pass midnight; dated times hold once",
    "hours": "Also `time`: `06:00-14:00`, `all day` or `OFF`",
    "date weekdays": "The days on which the shift starts, such as `Mon-Fri`",
    "airport": "Only this airport",
}

STANDARDS = {
    "standard": "Your name for it",
    "milestone": "What must have happened",
    "relative_to": "The milestone from which the limit counts",
    "latest_min": "Minutes after that; negative for before",
    "size_codes": "Only these sizes, as `D E F` or `D-F`",
    "stands": "Only `remote` or `contact` stands",
}

HABITS = {
    "pace": "Multiplies every task's length",
    "boarding_lead_min": "How long before SOBT an unhurried A320 starts boarding",
    "last_passenger_lead_min": "The earliest that its last passenger boards",
    "earliest_push_min": "The earliest that it may push back",
    "clearance_min": "The median wait from ready to push-back",
    "stand_hold_chance": "How often a ready aircraft is held",
    "stand_hold_min": "That hold's mean length",
    "boarding_hold_chance": "How often boarding is put off",
    "boarding_hold_min": "That wait's mean length",
    "remote_share": "The share of turns at remote stands",
    "fuels_with_passengers": "If false, fuelling comes between deboarding and boarding",
}

_NOT_SHOWN = {"daily_from_min", "daily_until_min", "day_off", "name", "shift", "note"}
"""Columns that are worked out from others, or that have no effect."""


def _columns(columns, meanings, hidden=()):
    """A key of `meanings` may name several columns, which then share a row."""
    groups = [names.split() for names in meanings]
    assert {name for names in groups for name in names} == columns.keys() - {*_NOT_SHOWN, *hidden}
    rows = [
        (_names(names), "、".join(_in_chinese(columns[name]) for name in names), meaning)
        for names, meaning in zip(groups, meanings.values(), strict=True)
    ]
    return markdown_table(("Column", "Chinese", "Holds"), rows)


def _in_chinese(column):
    return next(heading for heading in column.names.split("|") if not heading.isascii())


def default_process():
    tasks_after = {}
    for task, earlier in Process.default().after.items():
        tasks_after.setdefault(earlier, []).append(task)
    rows = [(_names(tasks), _names(earlier) or "In-block") for earlier, tasks in tasks_after.items()]
    return markdown_table(("Task", "After"), rows)


def _names(names):
    return ", ".join(f"`{name}`" for name in names)


def habits():
    rows = [(f"`{habit.name}`", habit.default, HABITS[habit.name]) for habit in fields(ApronHabits)]
    return markdown_table(("Habit", "Default", "Meaning"), rows)


TABLES = {
    "stand-columns": lambda: _columns(stands.STAND_COLUMNS, STANDS),
    "need-columns": lambda: _columns(needs.COLUMNS, NEEDS),
    "roster-columns": lambda: _columns(roster.COLUMNS, ROSTER),
    "standard-columns": lambda: _columns(standards.COLUMNS, STANDARDS, hidden=["remote_stand"]),
    "default-process": default_process,
    "apron-habits": habits,
}
