"""A plan's tables for people, on the airport's clock. The page and the terminal show the same ones."""

import polars as pl
import polars.selectors as cs

from offblock.core.messages import text
from offblock.ops.airports import zone_of
from offblock.planning.stands.checker import Verdict
from offblock.report.table import Table

_PLAN = (
    "stand", "inbound_flight", "inbound_origin", "inbound_sibt", "expected_in", "flight", "destination", "sobt",
    "expected_off", "registration", "aircraft_type", "p_conflict",
)  # fmt: skip


def airport_of(plan: pl.DataFrame) -> str:
    return str(plan["airport"].first() or "")


def zone_of_plan(plan: pl.DataFrame) -> str:
    return zone_of(airport_of(plan)) or "UTC"


def by_stand(plan: pl.DataFrame, stands: list[str]) -> Table:
    """The aircraft that have a stand, in the order of the table of stands."""
    place = pl.col("stand").replace_strict(stands, range(len(stands)), default=len(stands))
    return _shown(plan.drop_nulls("stand").sort(place, "expected_in"), airport_of(plan), *_PLAN)


def by_arrival(plan: pl.DataFrame) -> Table:
    return _shown(plan.sort("expected_in"), airport_of(plan), *_PLAN)


def in_brief(plan: pl.DataFrame) -> Table:
    names = ("stand", "inbound_flight", "expected_in", "flight", "expected_off", "aircraft_type", "p_conflict")
    filled = [name for name in names if name != "aircraft_type" or plan[name].count()]
    return _shown(plan.sort("expected_in"), airport_of(plan), *filled, main="flight")


def without_stand(plan: pl.DataFrame) -> Table:
    names = ("inbound_flight", "expected_in", "flight", "expected_off", "registration", "aircraft_type")
    return _shown(plan.filter(pl.col("stand").is_null()), airport_of(plan), *names)


def tows(plan: pl.DataFrame) -> Table:
    names = ("flight", "registration", "stand", "tow_away", "tow_stand", "tow_back")
    return _shown(plan.drop_nulls("tow_stand").sort("tow_away"), airport_of(plan), *names)


def moves(table: pl.DataFrame, airport: str) -> Table:
    return _shown(table, airport, "flight", "old_stand", "stand", "decide_by", "reason")


def conflicts(verdict: Verdict) -> Table:
    return _shown(verdict.conflicts, "", *verdict.conflicts.columns)


def faults(verdict: Verdict) -> Table:
    table = pl.Series("fault", [str(fault.message) for fault in verdict.faults], pl.String).to_frame()
    return _shown(table, "", "fault")


def _shown(table: pl.DataFrame, airport: str, *names: str, main: str | None = None) -> Table:
    data = table.select(names).with_columns(clock=pl.lit(airport))
    clocks = dict.fromkeys(cs.expand_selector(data, cs.datetime()), "clock")
    return Table(data, {name: text(f"columns.{name}") for name in names}, ["p_conflict"], main=main, clocks=clocks)
