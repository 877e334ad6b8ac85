"""The outlook's page."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl
from polars import col

from offblock.core.messages import Message, text
from offblock.outlook import charts, display_tables
from offblock.outlook.brief import DayInBrief
from offblock.report.about import About
from offblock.report.numbers import number
from offblock.report.page import Page

WORST_SHOWN = 12


def outlook_page(
    day: DayInBrief,
    lines: pl.DataFrame,
    flights: pl.DataFrame,
    connections: pl.DataFrame | None,
    about: About,
    cautions: Sequence[Message],
    disruptions: Sequence[Message],
    may_have_left: Sequence[str],
) -> Page:
    """`lines`, `flights` and `connections` are the tables that `Outlook` gives under those names."""
    page = Page(text("outlook.title"), day.summary, _on_clock(about, day.zone))
    page.cautions(cautions)
    if day.overall.is_empty():
        return page
    page.headlines(_headlines(day))
    if disruptions:
        page.section(text("disruptions.heading"), text("disruptions.introduction"))
        page.table(display_tables.disruptions(map(page.worded, disruptions)))
    page.section(text("outlook.day_heading"), text("outlook.day_text"))
    has_usual_day = day.overall["usual_late"].count() > 0
    if has_usual_day:
        page.text(text("outlook.usual_day_text"))
    page.charts(charts.running_total_chart(day), charts.hourly_chart(day))
    page.table(display_tables.hours(day), rows=0)
    if len(flights):
        page.section(text("forecast_page.to_watch"), text("forecast_page.to_watch_introduction"))
        if overdue := len(flights.filter(col("sobt") <= day.at)):
            page.text(text("outlook.overdue_text", count=overdue))
        page.table(display_tables.flights_to_watch(flights, may_have_left), rows=WORST_SHOWN)
    if len(day.airports) > 1:
        order = text("outlook.stations_text" if has_usual_day else "outlook.airports_text")
        page.section(text("outlook.stations_heading"), order)
        page.table(display_tables.airports(day.airports), rows=WORST_SHOWN)
    if flights["passes_on_min"].sum() > 0:
        page.section(text("outlook.lines_heading"), text("outlook.lines_text"))
        page.charts(charts.gantt_chart(_worst_lines(lines, flights), day))
        page.table(display_tables.passing_on(flights), rows=WORST_SHOWN)
    if connections is not None:
        page.section(text("outlook.connections_heading"), display_tables.connections_summary(connections))
        page.table(display_tables.connections(connections), rows=WORST_SHOWN)
    return page


def _on_clock(about: About, zone: str) -> About:
    """With its moment and its period on the same clock as the charts."""
    match about.period:
        case (datetime() as first, datetime() as last):
            first, last = (time.astimezone(ZoneInfo(zone)) for time in (first, last))
            return replace(about, period=(first, last), facts={Message("forecast_page.as_of"): first, **about.facts})
    return about


def _headlines(day: DayInBrief) -> dict[str, str]:
    total = day.overall.row(0, named=True)
    return {
        text(f"outlook.headline_{measure}", low=total[f"{measure}_q10"], high=total[f"{measure}_q90"]): number(median)
        for measure in ("late", "late_arrivals", "cancelled", "delay_min")
        if (median := total[f"{measure}_q50"]) is not None
    }


def _worst_lines(lines: pl.DataFrame, flights: pl.DataFrame) -> pl.DataFrame:
    worst = flights.filter(col("passes_on_min") > 0).select("line").unique(maintain_order=True).head(WORST_SHOWN)
    return worst.join(lines, "line", maintain_order="left_right")
