"""The plan as a Gantt chart: a row for each stand, on the airport's clock."""

from datetime import timedelta

import numpy as np
import plotly.graph_objects as go
import polars as pl
from polars import col

from offblock.core.arrays import Floats
from offblock.core.messages import text
from offblock.ops.fields import TIME
from offblock.planning.stands.apron import Apron
from offblock.planning.stands.checker import LIKELY
from offblock.planning.stands.stays import EARLY_LEVEL, LATE_LEVEL, Stays
from offblock.report import charts
from offblock.report.charts import COLOURS, MUTED, plain
from offblock.report.clock import ClockAxis

ROW_PX = 22
RANGE_COLOUR = "#e8c9a0"
AFTER_LAST_ARRIVAL = timedelta(hours=3)
"""The chart ends then, so that one aircraft that stays for a day does not make all the other bars too short."""


def gantt_chart(parts: Stays, p_conflict: Floats, apron: Apron, zone: str) -> go.Figure:
    """`parts` are those of the allocation, and `p_conflict` has a chance for each stay."""
    names = list(dict.fromkeys([*apron.names, *parts.table["stand"].drop_nulls()]))
    bars = parts.table.select(
        place=col("stand").replace_strict(names, range(len(names)), default=None),
        label=pl.Series([plain(parts.name(row)) for row in range(len(parts))], dtype=pl.String),
        is_likely=p_conflict[parts.array("stay")] >= LIKELY,
        is_contact=col("stand").is_in([stand.name for stand in apron.stands if stand.contact]),
        earliest=parts.times(parts.inblock_at(EARLY_LEVEL)),
        start=parts.times(parts.expected_inblock()),
        end=parts.times(np.maximum(parts.offblock_at(0.5), parts.expected_inblock())),
        latest=parts.times(parts.offblock_at(LATE_LEVEL)),
    ).drop_nulls("place")
    chart = charts.figure(text("stands.chart"), height=190 + ROW_PX * len(names))
    first, last = bars.select(
        col("earliest").min(), pl.min_horizontal(col("latest").max(), col("start").max() + AFTER_LAST_ARRIVAL)
    ).row(0)
    axis = ClockAxis(zone, first or parts.at, last or parts.at + AFTER_LAST_ARRIVAL)

    _add_bars(chart, axis, bars, "earliest", "latest", text("stands.chart_range"), width=0.2, marker_color=RANGE_COLOUR)
    for is_meant, name, colour in (
        (~col("is_likely") & col("is_contact"), text("stands.headline_at_bridge"), COLOURS[0]),
        (~col("is_likely") & ~col("is_contact"), text("stands.chart_other"), COLOURS[2]),
        (col("is_likely"), text("stands.chart_conflict"), COLOURS[1]),
    ):
        rows = bars.filter(is_meant)
        letters = {"textangle": 0, "insidetextanchor": "middle", "textfont": {"color": "white", "size": 10}}
        inside = {"text": rows["label"].to_list(), "textposition": "inside", **letters}
        _add_bars(chart, axis, rows, "start", "end", name, width=0.7, marker_color=colour, opacity=0.9, **inside)
    closed = _closures(apron, axis)
    _add_bars(
        chart, axis, closed, "start", "end", text("stands.chart_closed"), width=0.9, marker_color=MUTED, opacity=0.5
    )

    ticks = {"tickvals": list(range(len(names))), "ticktext": [plain(name) for name in names]}
    chart.update_yaxes(range=[len(names) - 0.5, -0.5], zeroline=False, **ticks)
    chart.update_xaxes(axis.layout(), range=[axis.place(axis.first), axis.place(axis.last)], mirror="allticks")
    return chart.update_layout(barmode="overlay", uniformtext={"minsize": 8, "mode": "hide"})


def _add_bars(
    chart: go.Figure, axis: ClockAxis, rows: pl.DataFrame, start: str, end: str, name: str, **look: object
) -> None:
    if rows.is_empty():
        return
    clocks = (col(each).dt.convert_time_zone(axis.zone).dt.strftime("%H:%M") for each in (start, end))
    chart.add_bar(
        base=[axis.place(time) for time in rows[start]],
        x=(rows[end].clip(upper_bound=axis.last) - rows[start]).dt.total_milliseconds().to_list(),
        y=rows["place"].to_list(),
        hovertext=rows.select(pl.format("{} {}–{}", "label", *clocks)).to_series().to_list(),
        hoverinfo="text+name",
        orientation="h",
        name=name,
        **look,
    )


def _closures(apron: Apron, axis: ClockAxis) -> pl.DataFrame:
    """The closures, cut to the time that the chart covers."""
    rows = [(place, plain(stand.name), *each) for place, stand in enumerate(apron.stands) for each in stand.closures]
    schema = {"place": pl.Int64, "label": pl.String, "start": TIME, "end": TIME}
    table = pl.DataFrame(rows, schema, orient="row")
    return table.with_columns(
        start=pl.max_horizontal("start", pl.lit(axis.first, TIME)),
        end=pl.min_horizontal("end", pl.lit(axis.last, TIME)),
    ).filter(col("start") < col("end"))
