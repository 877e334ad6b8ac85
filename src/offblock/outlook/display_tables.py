"""The outlook's tables cut down for a person to read, on the page and in the terminal. Times are local."""

from collections.abc import Iterable, Sequence

import polars as pl
from polars import col

from offblock.core.cells import column_heading
from offblock.core.messages import Message, text
from offblock.forecast.stakes import CANCELLATION_MIN, worst_first
from offblock.outlook.brief import DayInBrief
from offblock.report.about import Words
from offblock.report.table import Table

SHARES = ("p_late", "p_cancel", "p_missed")
"""The columns to show as percentages."""

MOST_DISRUPTIONS_PRINTED = 20

FLIGHT = pl.concat_str("carrier", "number", ignore_nulls=True)


def airports(totals: pl.DataFrame) -> Table:
    """From `DayInBrief.airports`."""
    headings = {name: column_heading(name) for name in ("airport", "flights")}
    headings |= {name: text(f"outlook.column_{name}") for name in ("late_q50", "late_q10", "late_q90")}
    if totals["usual_late"].count():
        headings["usual_late"] = column_heading("usual_late")
    headings |= {name: text(f"outlook.column_{name}") for name in ("cancelled_q50", "delay_min_q50")}
    return Table(totals, headings, decimals={"usual_late": 0}, main="late_q50")


def disruptions(allowed_for: Iterable[Words]) -> Table:
    return Table(pl.DataFrame({"disruption": list(map(str, allowed_for))}), {"disruption": text("disruptions.column")})


def disruptions_paragraph(allowed_for: Sequence[Message]) -> str:
    """For a terminal."""
    lines = [f"- {disruption}" for disruption in allowed_for[:MOST_DISRUPTIONS_PRINTED]]
    more = len(allowed_for) - len(lines)
    return "\n".join(
        ["", text("disruptions.heading"), *lines, *([text("disruptions.more", count=more)] if more else [])]
    )


def hours(day: DayInBrief) -> Table:
    totals = day.hours.drop("^so_far_.*$", "^usual_.*$")
    return _on_clock(totals.with_columns(clock=pl.lit(day.busiest_airport)), "hour")


def flights_to_watch(waiting: pl.DataFrame, may_have_left: Sequence[str] = ()) -> Table:
    """From `Outlook.flights`, ranked as on the board. A flight that cannot operate counts as a cancellation."""
    flights = _named(waiting).with_columns(col("p_late").fill_null(0), is_unknown=col("id").is_in(list(may_have_left)))
    certain_cancellation = col("delay_q50").fill_null(CANCELLATION_MIN)
    ranked = worst_first(flights.with_columns(delay_min=certain_cancellation, next_late_min="passes_on_min"))
    headings = {"delay_q50": text("forecast_page.delay"), "p_late": text("forecast_page.p_late")}
    columns = ("flight", "route", "sobt_local_time", "delay_q50", "p_late", "p_cancel", "clock")
    shown = ranked.with_columns(p_late=pl.when(col("delay_q50").is_not_null()).then("p_late")).select(columns)
    return _on_clock(shown, "sobt_local_time", "delay_q50", **headings)


def passing_on(waiting: pl.DataFrame) -> Table:
    """From `Outlook.flights`: the departures that pass on delay."""
    flights = _named(waiting.filter(col("passes_on_min") > 0)).with_columns(col("passes_on_min").round().cast(int))
    delays = {"delay_q50": text("forecast_page.delay"), "delay_q90": text("forecast_page.quantile", percent=90)}
    columns = ("flight", "route", "registration", "sobt_local_time", *delays, "p_cancel", "passes_on_min", "clock")
    return _on_clock(flights.select(columns), "sobt_local_time", "passes_on_min", **delays)


def connections(table: pl.DataFrame) -> Table:
    """From `Outlook.connections`, with those first that lose most passengers."""
    matched = table.filter(status="matched").sort("missed_passengers", descending=True, maintain_order=True)
    matched = matched.with_columns(sobt_local_time="sobt", clock="airport")
    columns = ("inbound", "outbound", "airport", "sobt_local_time", "passengers", "p_missed", "missed_passengers")
    return _on_clock(matched.select(*columns, "clock"), "sobt_local_time", "missed_passengers")


def connections_summary(table: pl.DataFrame) -> Message:
    matched = table.filter(status="matched")
    return Message(
        "outlook.connections_summary", missed=matched["missed_passengers"].sum(), passengers=matched["passengers"].sum()
    )


def _named(waiting: pl.DataFrame) -> pl.DataFrame:
    return waiting.with_columns(
        flight=FLIGHT,
        route=pl.concat_str("origin", "destination", separator="–", ignore_nulls=True),
        sobt_local_time="sobt",
        clock="origin",
        delay_q50=(col("offblock_q50") - col("sobt")).dt.total_minutes(),
        delay_q90=(col("offblock_q90") - col("sobt")).dt.total_minutes(),
    )


def _on_clock(data: pl.DataFrame, time: str, main: str | None = None, **headings: str) -> Table:
    """The column `clock` is not shown. It names the airport on whose clock the column `time` is."""
    shown = {name: headings.get(name, column_heading(name)) for name in data.columns if name != "clock"}
    return Table(data, shown, SHARES, {"missed_passengers": 1}, main=main, clocks={time: "clock"})
