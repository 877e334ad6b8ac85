"""The look that all charts share, and the common kinds."""

from collections.abc import Iterable, Mapping
from html import escape
from itertools import cycle
from typing import Any

import plotly.graph_objects as go

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"]
MUTED = "#9aa5b1"
SYMBOLS = ["circle", "square", "diamond", "triangle-up", "x", "star", "cross"]

Values = Iterable[Any]


def plain(text: object) -> str:
    """Plotly reads tags in its labels; this keeps users' text as text."""
    return escape(str(text), quote=False)


def figure(title: str, x_title: str = "", y_title: str = "", *, height: int = 360) -> go.Figure:
    axis = {"gridcolor": "#e6e9ed", "zerolinecolor": "#c5ccd3", "automargin": True}
    return go.Figure(
        layout={
            "template": "none",
            "title": {"text": plain(title), "x": 0, "xref": "container", "font": {"size": 15}, "pad": {"l": 8}},
            "xaxis": {"title": {"text": plain(x_title), "standoff": 8}, **axis},
            "yaxis": {"title": {"text": plain(y_title), "standoff": 8}, **axis},
            "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
            "font": {"family": "system-ui, sans-serif", "color": "#1c2733"},
            "margin": {"l": 56, "r": 16, "t": 84, "b": 48},
            "colorway": COLOURS,
            "height": height,
        }
    )


def lines(title: str, x_title: str, y_title: str, series: Mapping[str, tuple[Values, Values]]) -> go.Figure:
    """A line for each name, from its x and y values."""
    chart = figure(title, x_title, y_title)
    for (name, (xs, ys)), symbol in zip(series.items(), cycle(SYMBOLS)):
        x, y = list(xs), list(ys)
        mode = "lines+markers" if len(x) <= 40 else "lines"
        chart.add_scatter(x=x, y=y, name=plain(name), mode=mode, marker_symbol=symbol)
    return chart


def bars(title: str, x_title: str, labels: Values, series: Mapping[str, Values]) -> go.Figure:
    """Horizontal bars, with the first label on top and a bar for each series."""
    names = [plain(label) for label in labels]
    chart = figure(title, x_title, height=140 + len(names) * (10 + 14 * len(series)))
    for name, values in series.items():
        chart.add_bar(x=list(values), y=names, name=plain(name), orientation="h")
    return chart.update_yaxes(autorange="reversed", type="category")


def confusion(title: str, levels: Values, counts: Iterable[Values]) -> go.Figure:
    """Counts with the true level in rows and the forecast one in columns, shaded by share of the row."""
    names, rows = [plain(level) for level in levels], [[int(count) for count in row] for row in counts]
    shares = [[count / max(sum(row), 1) for count in row] for row in rows]
    chart = figure(title, "Forecast", "Actual")
    chart.add_heatmap(
        x=names, y=names, z=shares, text=rows, texttemplate="%{text:,}", colorscale="Blues", showscale=False
    )
    return chart.update_xaxes(type="category").update_yaxes(autorange="reversed", type="category")
