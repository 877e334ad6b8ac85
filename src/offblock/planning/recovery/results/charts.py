"""The aircraft's lines before and after a plan, as a Gantt chart on one airport's clock."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import plotly.graph_objects as go

from offblock.core.messages import text
from offblock.ops.airports import zone_of
from offblock.planning.recovery.problem import LONG_AGO
from offblock.planning.recovery.results.line_bars import DOWNTIME, SCHEDULED, bars_of, label_of
from offblock.planning.recovery.results.option import Option
from offblock.planning.recovery.tables.decisions import Action
from offblock.report import charts
from offblock.report.charts import COLOURS, FAINT, plain
from offblock.report.clock import ClockAxis

MOST_LINES = 14
LINE_HEIGHT_PX = 50
EDGE_MIN = 30
SHORT_BAR_MIN = 120
"""A shorter bar has room only for its destination."""

BEFORE, AFTER = -0.2, 0.2
"""Where the two bars of an aircraft lie, around its row."""

LOOKS = {
    SCHEDULED: {"color": "#c9d1d9"},
    Action.CANCEL: {"color": "#ffffff", "line": {"color": "#b3261e", "width": 2}},
    Action.KEEP: {"color": COLOURS[0]},
    Action.DELAY: {"color": COLOURS[4]},
    Action.SWAP: {"color": COLOURS[2]},
    Action.FERRY: {"color": COLOURS[3]},
    DOWNTIME: {"color": COLOURS[-1]},
}


class _Bar(NamedTuple):
    row: float
    start: int
    end: int
    label: str
    details: str


def lines_chart(option: Option, names: Sequence[str]) -> go.Figure:
    """For each aircraft, its schedule above and its flights in the plan below."""
    day = option.day
    airport = day.main_airport
    bars = _bars(option, names)
    last = max(bar.end for kind, own in bars.items() if kind != DOWNTIME for bar in own) + EDGE_MIN
    first = min(0, *(bar.start for kind, own in bars.items() if kind != DOWNTIME for bar in own)) - EDGE_MIN

    axis = ClockAxis(zone_of(airport) or "UTC", day.time(first), day.time(last))

    def on_clock(minute: int) -> datetime:
        return axis.place(day.time(min(max(minute, first), last)))

    height = 170 + LINE_HEIGHT_PX * len(names)
    chart = charts.figure(text("recovery.lines_chart"), height=height)
    for kind, look in LOOKS.items():
        if own := bars[kind]:
            chart.add_bar(
                name=text(f"recovery.bar_{kind}"),
                base=[on_clock(bar.start) for bar in own],
                x=[(on_clock(bar.end) - on_clock(bar.start)).total_seconds() * 1000 for bar in own],
                y=[bar.row for bar in own],
                text=[plain(bar.label) for bar in own],
                hovertext=[plain(bar.details) for bar in own],
                marker=look,
                orientation="h",
                width=0.36,
                hoverinfo="text+name",
                textposition="inside",
                insidetextanchor="middle",
                textangle=0,
                textfont={"size": 10},
            )
    labels = [plain(label_of(option, name)) for name in names]
    ticks = {"tickvals": list(range(len(names))), "ticktext": labels}
    chart.update_yaxes(range=[len(names) - 0.5, -0.5], showgrid=False, zeroline=False, **ticks)
    chart.update_xaxes(axis.layout(), range=[on_clock(first), on_clock(last)])
    for row in range(1, len(names)):
        chart.add_hline(row - 0.5, line={"color": FAINT, "width": 1})
    chart.add_vline(on_clock(0), line={"color": COLOURS[-1], "width": 1, "dash": "dot"})
    return chart.update_layout(barmode="overlay", uniformtext={"minsize": 9, "mode": "hide"})


def _bars(option: Option, names: Sequence[str]) -> defaultdict[str, list[_Bar]]:
    day = option.day
    bars: defaultdict[str, list[_Bar]] = defaultdict(list)
    for row, aircraft in enumerate(names):
        scheduled_until = LONG_AGO
        for bar in bars_of(option, aircraft):
            kind, name, origin, destination, start, end = bar
            label = details = destination
            if kind != DOWNTIME:
                details = f"{name} {origin} {day.clock(start, origin)} – {destination} {day.clock(end, destination)}"
                label = destination if kind == Action.FERRY or end - start < SHORT_BAR_MIN else f"{name} {destination}"
            if bar.is_before:
                # A log may give one aircraft flights that overlap, and their labels would too.
                label = "" if start < scheduled_until else label
                scheduled_until = max(scheduled_until, end)
            bars[kind].append(_Bar(row + (BEFORE if bar.is_before else AFTER), start, end, label, details))
    return bars
