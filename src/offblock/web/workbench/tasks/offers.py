"""Which questions the data can answer, what each of the others lacks, and the lists that narrow a question."""

from collections.abc import Mapping
from typing import Any

from offblock.core.cells import column_heading
from offblock.core.errors import OffblockError
from offblock.core.messages import text
from offblock.ops.flight_columns import HANDLER_NAME
from offblock.punctuality.schedule.timetable import season_of
from offblock.web.workbench.tasks.assessments import Assessments
from offblock.web.workbench.tasks.contents import Contents
from offblock.web.workbench.tasks.opened_files import OpenedFile
from offblock.web.workbench.tasks.option_lists import (
    Option,
    filter_by,
    moment_options,
    option,
    period_options,
    table_option,
    worded,
)
from offblock.web.workbench.tasks.problems import problem_text

FEWEST_TO_LEARN = 200
FEWEST_DAYS_TO_LEARN = 8
"""With fewer flights or days, the pretrained model forecasts as it is. A fit on a week or less did worse than that."""

FEWEST_DAYS_TO_TEST = 4
FEWEST_DAYS_TO_COMPARE = 8
FEWEST_DAYS_TO_SCHEDULE = 7

SEARCH_SECONDS = (5, 15, 30, 120)
USUAL_SEARCH_SECONDS = 15

MOST_AIRCRAFT_AT_ONCE = 150
"""In a larger log, a recovery is for the busiest carrier unless the user chooses otherwise."""

Offer = dict[str, Any]
"""A question as the browser gets it: the sentence that says what the data `lacks`, or None, and its `options`.

Its `tables` are the kinds of small table that it takes.
"""

Tables = Mapping[str, list[str]]
"""For each kind of small table, the files that hold one."""


def offers(contents: Contents, risk_files: list[OpenedFile], tables: Tables) -> dict[str, Offer]:
    airport = filter_by("airport", contents.airports)
    carrier = filter_by("carrier", contents.carriers)
    scope = [*period_options(contents, contents.last_month), airport, carrier]
    day = option("day", contents.coming_days, contents.tomorrow, kind="day")
    disruptions = table_option("disruptions", tables)
    can_test = contents.departed >= FEWEST_TO_LEARN and contents.flown_days >= FEWEST_DAYS_TO_TEST
    has_departures = not contents.event.is_arrival and contents.flights > 0
    has_turns = contents.with_tasks and contents.with_off_block
    return {
        "punctuality": _offer("punctuality", contents.departed or contents.arrived, *scope),
        "change": _change_offer(contents, airport, carrier),
        "season": _season_offer(contents, carrier),
        "tomorrow": _offer("tomorrow", contents.coming_days, day, airport, disruptions),
        "outlook": _offer("outlook", contents.coming_days and has_departures, day, airport, carrier, disruptions),
        "trust": _offer("trust", can_test, flights=FEWEST_TO_LEARN, days=FEWEST_DAYS_TO_TEST),
        "recover": _recover_offer(contents, tables),
        "stands": _stands_offer(contents, tables),
        "resources": _resources_offer(contents, tables, carrier),
        "handling": _offer("handling", has_turns, *scope),
        "compliance": _compliance_offer(contents, tables, *scope),
        "service_time": _offer("service_time", has_turns),
        "causes": _offer("causes", contents.departed, *scope),
        "risk": _risk_offer(risk_files),
        "board": _offer("board", has_departures),
    }


def _offer(question: str, is_possible: object, *options: Option, **parameters: object) -> Offer:
    """`is_possible` is taken as true or false. `parameters` go into the sentence that says what is lacking."""
    lacks = None if is_possible else text(f"workbench.lacks_{question}", **parameters)
    tables = [each["name"] for each in options if each.get("kind") == "table"]
    return {"lacks": lacks, "options": list(options) if is_possible else [], "tables": tables}


def _change_offer(contents: Contents, *filters: Option) -> Offer:
    """Without a month before the last one, the last two weeks are compared."""
    last_month = contents.last_month
    default = last_month if last_month and contents.months[0] < last_month else None
    months = [f"{month:%Y-%m}" for month in reversed(contents.months)] if len(contents.months) > 2 else []
    labels = {"previous": text("workbench.against_previous"), "last-year": text("workbench.against_last_year")}
    against = option("against", [*labels, *months], "previous", kind="month", labels=labels)
    is_possible = (contents.departed or contents.arrived) and contents.flown_days >= FEWEST_DAYS_TO_COMPARE
    options = [*period_options(contents, default), against, *filters]
    return _offer("change", is_possible, *options, days=FEWEST_DAYS_TO_COMPARE)


def _season_offer(contents: Contents, carrier: Option) -> Offer:
    seasons = []
    if contents.flown_span:
        last_day = contents.flown_span[1]
        names = (f"{half}{year % 100:02}" for year in range(last_day.year, last_day.year + 3) for half in "SW")
        seasons = [name for name in names if season_of(name)[0] > last_day][:2]
    season = option("season", [*seasons, ""], next(iter(seasons), ""), labels={"": text("workbench.next_week")})
    budget = option("block_budget", (-2, 0, 2, 5, 10), 0)
    is_possible = contents.with_block_times and contents.flown_days >= FEWEST_DAYS_TO_SCHEDULE
    options = [season, carrier, budget, *period_options(contents, None)]
    return _offer("season", is_possible, *options, days=FEWEST_DAYS_TO_SCHEDULE)


def _recover_offer(contents: Contents, tables: Tables) -> Offer:
    is_large = len(contents.aircraft) > MOST_AIRCRAFT_AT_ONCE and contents.carriers
    return _offer(
        "recover",
        contents.aircraft and contents.moment and not contents.event.is_arrival,
        *moment_options(contents),
        filter_by("carrier", contents.carriers, contents.carriers[0] if is_large else ""),
        option("hours", (6, 12, 24, 36), 24),
        option("seconds", SEARCH_SECONDS, USUAL_SEARCH_SECONDS),
        *(table_option(kind, tables) for kind in ("disruptions", "bookings", "crews", "costs")),
        *({"name": name, "values": None, "default": ""} for name in ("revises", "decided")),
    )


def _stands_offer(contents: Contents, tables: Tables) -> Offer:
    return _offer(
        "stands",
        tables["stands"] and contents.moment and contents.airports,
        *_apron_options(contents),
        option("gap", (0, 5, 10, 15, 20, 30), 10),
        worded("aim", ("improve", "check", "afresh"), "improve"),
        table_option("stands", tables, is_needed=True),
        table_option("neighbours", tables),
        table_option("disruptions", tables),
    )


def _resources_offer(contents: Contents, tables: Tables, carrier: Option) -> Offer:
    levels = {str(level): f"{level:.0%}" for level in (0.8, 0.9, 0.95)}
    return _offer(
        "resources",
        (tables["needs"] or contents.with_tasks) and contents.moment and contents.airports,
        *_apron_options(contents),
        carrier,
        option("level", levels, 0.9, labels=levels),
        option("shift_hours", ("4", "6", "8", "12", "4,8"), "8"),
        table_option("needs", tables, is_needed=not contents.with_tasks),
        table_option("roster", tables),
        table_option("disruptions", tables),
    )


def _apron_options(contents: Contents) -> list[Option]:
    airport = option("airport", sorted(contents.airports), next(iter(contents.airports), ""))
    return [airport, *moment_options(contents), option("hours", (6, 12, 24, 36), 24)]


def _compliance_offer(contents: Contents, tables: Tables, *scope: Option) -> Offer:
    columns = contents.group_columns
    handlers = filter(HANDLER_NAME.search, columns)
    labels = {"": text("workbench.no_groups"), **{name: column_heading(name) for name in columns}}
    by = option("by", labels, next(handlers, "carrier" if "carrier" in columns else ""), labels=labels)
    has_times = contents.with_tasks or contents.with_ready or (contents.departed and tables["standards"])
    return _offer("compliance", has_times, by, *scope, table_option("standards", tables))


def _risk_offer(files: list[OpenedFile]) -> Offer:
    """The empty value stands for all the files whose level is filled in."""
    try:
        assessments = Assessments.read([file.name for file in files])
    except OffblockError as error:
        return _offer("risk", False) | {"lacks": problem_text(error.message, has_lists=False)}
    if not (labels := assessments.level_columns()):
        return _offer("risk", False)
    rated = assessments.rated(labels[0])
    names = list(assessments.tables)
    unrated = [name for name in names if name not in rated]
    return _offer(
        "risk",
        True,
        option("assessed", ["", *names] if len(names) > 1 else [""], "", labels={"": text("workbench.all_rated")}),
        option("label", labels, labels[0]),
        option("table", names, (unrated or names)[-1]),
    )
