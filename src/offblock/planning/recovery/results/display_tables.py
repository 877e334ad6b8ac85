"""A recovery's tables for people: in their words, and with each time on its own airport's clock."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl
from polars import col

from offblock.core.messages import text
from offblock.ops.local_time import local_time
from offblock.planning.recovery.day.building import Day
from offblock.planning.recovery.results.option import Option
from offblock.planning.recovery.tables.costs import Costs
from offblock.planning.recovery.tables.decisions import Action
from offblock.report.clock import short_time
from offblock.report.table import Table


def plans(options: Sequence[Option]) -> Table:
    """A column for each plan."""
    names = [name for name in options[0].figures if name != "plan"]
    if not any(option.broken for option in options):
        names.remove("broken_rules")
    columns = {str(option.name): [option.figures[name] for name in names] for option in options}
    return Table(
        pl.DataFrame({text("recovery.column_plan"): [text(f"recovery.column_{name}") for name in names]} | columns)
    )


def costs_by_part(options: Sequence[Option]) -> Table:
    """If all goes to plan."""
    parts = dict.fromkeys(part for option in options for part, amount in option.verdict.costs.items() if amount)
    columns = {
        str(option.name): [*(round(option.verdict.costs.get(part, 0)) for part in parts), round(option.verdict.cost)]
        for option in options
    }
    names = [*(text(f"recovery.part_{part}") for part in parts), text("recovery.total")]
    return Table(pl.DataFrame({text("recovery.column_part"): names} | columns))


def departures(rows: pl.DataFrame, main_airport: str) -> Table:
    """From some rows of a plan's table. The times to decide are all on the main airport's clock."""
    is_swap = col("action") == "swap"
    table = rows.select(
        "decide_by",
        action=col("action").replace({str(action): text(f"recovery.action_{action}") for action in Action}),
        flight=pl.concat_str("carrier", "number", ignore_nulls=True),
        route=pl.concat_str("origin", "destination", separator="–", ignore_nulls=True),
        sobt="sobt",
        new_sobt="new_sobt",
        delay_min="delay_min",
        aircraft=pl.when(is_swap)
        .then(pl.concat_str("registration", "new_registration", separator=" → ", ignore_nulls=True))
        .otherwise("registration"),
        reserve="reserve",
        reason="reason",
        origin="origin",
        main_airport=pl.lit(main_airport),
    )
    clocks = {"decide_by": "main_airport", "sobt": "origin", "new_sobt": "origin"}
    shown = _headed(table if table["reserve"].count() else table.drop("reserve"), clocks=clocks, main="new_sobt")
    return replace(shown, headings={**shown.headings, "decide_by": text("recovery.decide_by_at", airport=main_airport)})


def rebookings(rows: pl.DataFrame) -> Table:
    table = rows.select(
        "booking",
        "passengers",
        route=pl.concat_str("origin", "destination", separator="–"),
        booked_flights="flights",
        new_flights=col("new_flights").fill_null(text("recovery.no_flight")),
        new_sobt="new_sobt",
        new_sibt="new_sibt",
        delay_min="delay_min",
        cost=col("cost").round().cast(pl.Int64),
        origin="origin",
        destination="destination",
    )
    clocks = {"new_sobt": "origin", "new_sibt": "destination"}
    return _headed(table if table["booking"].count() else table.drop("booking"), clocks=clocks, main="new_flights")


def risks(rows: pl.DataFrame) -> Table:
    table = rows.select(
        col("limit").replace({kind: text(f"recovery.limit_{kind}") for kind in rows["limit"].unique()}),
        "subject",
        "time",
        "airport",
        flight_at_risk="flight",
        p_broken="p_broken",
    )
    return _headed(table, shares=["p_broken"], clocks={"time": "airport"})


def assumptions(costs: Costs) -> Table:
    rows = [
        (text(f"recovery.cost_{name}"), name, None if value is None else str(value).removesuffix(".0"))
        for name, value in costs
    ]
    return _headed(pl.DataFrame(rows, ["assumption", "setting", "value"], orient="row"), main="value")


def with_short_times(table: Table, day: Day) -> Table:
    """For a page or a terminal. A time has its date only if that is not today's."""
    today = local_time(day.outlook.at, day.main_airport).date()
    short = [
        pl.Series(
            name, [time and short_time(time, today) for time in table.local_times(name, len(table.data))], pl.String
        )
        for name in table.clocks
    ]
    return replace(table, data=table.data.with_columns(short), clocks={})


def _headed(
    table: pl.DataFrame, shares: Sequence[str] = (), clocks: Mapping[str, str] | None = None, main: str | None = None
) -> Table:
    """The columns that only name the airport of a clock are not shown."""
    clocks = clocks or {}
    headings = {name: text(f"recovery.column_{name}") for name in table.columns if name not in clocks.values()}
    return Table(table, headings, shares, main=main, clocks=clocks)
