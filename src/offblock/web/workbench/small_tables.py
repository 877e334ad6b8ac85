"""The small tables that go with the flights, such as stands and crews: how each is recognised and checked."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.handling.compliance import reading as standards
from offblock.ops.airports import iata
from offblock.ops.milestones import usual_milestone
from offblock.outlook import disruption_table
from offblock.outlook.disruptions import read_disruptions
from offblock.planning.recovery.tables import bookings, costs, crews
from offblock.planning.resources import needs, roster
from offblock.planning.stands import reading as stands
from offblock.readers.layouts.headers import dialect_of, listed
from offblock.readers.layouts.vocabulary import topics_of
from offblock.readers.own_results import is_own_result
from offblock.readers.settings import Settings
from offblock.readers.tables.declared import Column, headings_in, read_declared
from offblock.readers.tables.sheets import Sheet
from offblock.readers.tables.table import read_table

_TOPICS_OF_FLIGHTS = {"scheduled", "actual", "departure", "arrival"}
_DUTIES_LOOKED_AT = 200


class SmallTable(NamedTuple):
    columns: Mapping[str, Column]
    """As its reader declares them."""
    marks: Sequence[str]
    """A table of this kind has all the columns of one of these."""


SMALL_TABLES = {
    "disruptions": SmallTable(disruption_table.COLUMNS, ["kind subject"]),
    "bookings": SmallTable(bookings.COLUMNS, ["flights passengers", "flights booking", "inbound outbound"]),
    "crews": SmallTable(crews.COLUMNS, ["duty flights", "duty ready"]),
    "costs": SmallTable(costs.COLUMNS, ["cost value"]),
    "stands": SmallTable(stands.STAND_COLUMNS, ["stand"]),
    "neighbours": SmallTable(stands.RULE_COLUMNS, ["stand other_stand"]),
    "needs": SmallTable(needs.COLUMNS, ["resource anchor", "resource start minutes"]),
    "roster": SmallTable(roster.COLUMNS, ["resource count", "resource start end", "resource hours"]),
    "standards": SmallTable(
        standards.COLUMNS, ["milestone relative_to", "standard milestone latest_min", "standard relative_to latest_min"]
    ),
}

WITH_TIMES = ("disruptions", "crews", "stands", "roster")
"""The kinds that may hold a date with a clock, which needs a time zone."""


def kind_of_sheet(sheet: Sheet) -> str | None:
    """As `kind_of_table`. A log of tasks may have the headings of a table of crews, so its cells decide."""
    kind = kind_of_table(sheet.header)
    if kind != "crews":
        return kind
    heading = headings_in(sheet.header, crews.COLUMNS)["duty"]
    with suppress(OffblockError):
        duties = sheet.load([heading])[heading].drop_nulls().head(_DUTIES_LOOKED_AT)
        if 2 * sum(usual_milestone(str(duty)) is not None for duty in duties) > len(duties):
            return None
    return kind


def kind_of_table(header: list[str]) -> str | None:
    """The kind of small table that accounts for most of these headings, if any does.

    >>> kind_of_table(["机位", "相邻机位"]), kind_of_table(["flight", "stand", "sobt"])
    ('neighbours', None)
    """
    if is_own_result(header):
        return None
    counts = {kind: _headings_accounted_for(header, table) for kind, table in SMALL_TABLES.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else None


def speaks_of_flights(headings: list[str]) -> bool:
    """Whether some heading names a scheduled or an actual time, a departure or an arrival."""
    return any(topics_of(heading) & _TOPICS_OF_FLIGHTS for heading in headings)


def _headings_accounted_for(header: list[str], table: SmallTable) -> int:
    """Zero unless the header is clearly of this kind. A log also has stands, passengers and crews among its columns."""
    meant = headings_in(header, table.columns)
    others = [heading for heading in header if heading not in meant.values()]
    has_marks = any(meant.keys() >= set(mark.split()) for mark in table.marks)
    if not has_marks or len(others) > len(meant):
        return 0
    may_be_a_log = bool(others) and (speaks_of_flights(others) or dialect_of(header, Settings()) is not None)
    return 0 if may_be_a_log else len(meant)


def check_table(kind: str, file: str, settings: Settings, airport: str, stands_file: str | None) -> Sequence[Message]:
    """Read a file as its question would, and give the reader's cautions. A faulty table raises the reader's error."""
    match kind:
        case "disruptions":
            return read_disruptions(file, settings).cautions
        case "bookings":
            return bookings.read_bookings(file, settings).cautions
        case "crews":
            return crews.read_crews(file, settings).cautions
        case "costs":
            costs.read_costs(file)
            return []
        case "stands":
            return stands.read_apron(file, None, settings.overridden(station=airport)).cautions
        case "neighbours":
            return _check_neighbours(file, stands_file, settings.overridden(station=airport))
        case "needs":
            return needs.read_needs(file, _own_airport(file) or airport).cautions
        case "roster":
            return roster.read_roster(file, _own_airport(file) or airport, settings).cautions
    unused = list(standards.read_standards(file).unused_columns)
    return [Message("tables.unused_columns_of", source=file, names=listed(unused))] if unused else []


def _check_neighbours(file: str, stands_file: str | None, settings: Settings) -> Sequence[Message]:
    if stands_file is None:
        read_declared(file, stands.RULE_COLUMNS, most_rows=stands.MOST_RULES)
        return [Message("workbench.neighbours_without_stands")]
    of_the_stands = stands.read_apron(stands_file, None, settings).cautions
    return [each for each in stands.read_apron(stands_file, file, settings).cautions if each not in of_the_stands]


def _own_airport(file: str) -> str | None:
    """The first airport that a table of needs or a roster names. The question may be about any."""
    table = read_table(file)
    heading = headings_in(table.columns, {"airport": needs.AIRPORT}).get("airport")
    return next((iata(str(cell)) for cell in table[heading].drop_nulls()), None) if heading else None
