"""The page of a plan of resources."""

from collections.abc import Sequence
from datetime import timedelta

import plotly.graph_objects as go
import polars as pl
from polars import col

from offblock.core.cells import column_heading
from offblock.core.messages import Message, text
from offblock.outlook import display_tables
from offblock.outlook.charts import BANDS
from offblock.planning.resources.demand import QUARTER_MIN
from offblock.planning.resources.display import Tables, level_text, needs_shown, peaks_shown, shown, to_add, zone_at
from offblock.report import charts
from offblock.report.about import About
from offblock.report.charts import COLOURS
from offblock.report.clock import ClockAxis
from offblock.report.numbers import number
from offblock.report.page import Page

NEED_COLOUR, SHORT_COLOUR, SHIFTS_COLOUR = COLOURS[:3]
ROSTER_COLOUR = "#1c2733"
BAND_COLOUR = BANDS[-1][-1]


def resources_page(
    tables: Tables,
    answer: Message,
    level: float,
    about: About,
    cautions: Sequence[Message],
    disruptions: Sequence[Message],
) -> Page:
    airport = tables.peaks["airport"][0]
    percent = level_text(level)
    page = Page(text("resources.title", airport=airport), answer, about).cautions(cautions)
    page.headlines(_headlines(tables))
    if disruptions:
        page.section(text("disruptions.heading"))
        page.table(display_tables.disruptions(map(page.worded, disruptions)))
    page.section(text("resources.peaks_heading")).table(peaks_shown(tables.peaks, level))
    if len(tables.shortfalls):
        page.section(text("resources.shortfalls_heading"), text("resources.shortfalls_text", level=percent))
        page.table(shown(tables.shortfalls, level))
    page.section(text("resources.quarters_heading"), text("resources.quarters_text"))
    for (resource,), quarters in tables.quarters.group_by("resource", maintain_order=True):
        page.charts(fan_chart(quarters, tables.shortfalls.filter(resource=resource)))
        page.table(shown(quarters, level), rows=0, sheet=str(resource))
    if len(tables.shifts):
        page.section(text("resources.shifts_heading"), text("resources.shifts_text", level=percent))
        page.table(shown(tables.shifts, level))
    return page.section(text("resources.needs_heading")).table(needs_shown(tables.needs))


def fan_chart(quarters: pl.DataFrame, shortfalls: pl.DataFrame) -> go.Figure:
    """One resource's need as a band, under its roster. Each shortfall is shaded."""
    chart = charts.figure(quarters["resource"][0], "", text("resources.busy_at_once"))
    # The last quarter-hour is drawn up to its end.
    end = quarters.tail(1).with_columns(col("start") + timedelta(minutes=QUARTER_MIN))
    steps = pl.concat([quarters, end])
    axis = ClockAxis(zone_at(quarters), steps["start"][0], steps["start"][-1])
    times = [axis.place(start) for start in steps["start"]]

    def add_steps(column: str, name: str, **look: object) -> None:
        chart.add_scatter(x=times, y=steps[column].to_list(), name=name, mode="lines", line_shape="hv", **look)

    add_steps("need_q10", text("resources.need_q10"), line_width=0, showlegend=False)
    add_steps("need_q90", text("resources.range"), line_width=0, fill="tonexty", fillcolor=BAND_COLOUR)
    add_steps("need_q50", text("resources.need_q50"), line_color=NEED_COLOUR)
    if (steps["with_shifts"] != steps["on_duty"].fill_null(0)).any():
        add_steps("with_shifts", column_heading("with_shifts"), line_color=SHIFTS_COLOUR, line_dash="dot")
    if steps["on_duty"].count():
        add_steps("on_duty", column_heading("on_duty"), line_color=ROSTER_COLOUR)
    shades = [
        {"type": "rect", "x0": axis.place(start), "x1": axis.place(end), "yref": "paper", "y0": 0, "y1": 1}
        for start, end in shortfalls.select("start", "end").rows()
    ]
    chart.update_layout(shapes=shades, hovermode="x unified")
    chart.update_shapes(fillcolor=SHORT_COLOUR, opacity=0.15, layer="below", line_width=0)
    most = steps.select(pl.max_horizontal("need_q90", "with_shifts").max()).item()
    return chart.update_xaxes(axis.layout()).update_yaxes(charts.count_axis(most))


def _headlines(tables: Tables) -> dict[str, str]:
    minutes = (col("end") - col("start")).dt.total_minutes() * col("count")
    hours = tables.shifts.filter(~col("resource").is_in(tables.fleets)).select(minutes.sum() / 60).item()
    shifts, for_fleets = to_add(tables.peaks, tables.fleets)
    headlines = {column_heading("shifts"): number(shifts), text("resources.hours"): number(hours)}
    if for_fleets:
        headlines[text("resources.for_fleets")] = number(for_fleets)
    if tables.peaks["on_duty"].count():
        return {column_heading("shortfalls"): number(len(tables.shortfalls)), **headlines}
    return headlines
