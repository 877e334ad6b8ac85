"""A report's content as an Excel workbook: a summary, its charts, and a sheet for each table."""

import re
from html import unescape
from typing import Any

import plotly.graph_objects as go
import polars as pl

from offblock.core.messages import in_language, text
from offblock.report import labels
from offblock.report.chart_layout import title_of
from offblock.report.charts import COLOURS
from offblock.report.content import Content, Pairs, TableBlock, Text
from offblock.report.table import Table
from offblock.report.workbook_draft import (
    CHART_WIDTH_PX,
    LABEL_COLUMN_LETTERS,
    TEXT_COLUMN_LETTERS,
    Chart,
    Sheet,
    SummaryRow,
    WorkbookDraft,
)

SHEET_NAME_LETTERS = 31
NOT_IN_SHEET_NAMES = re.compile(r"[\[\]:*?/\\']")


def draft_of(content: Content) -> WorkbookDraft:
    with in_language(content.language):
        figures = [figure for figure in content.figures if _excel_traces(figure)]
        names = [text("report.summary_sheet"), *([text("report.charts_sheet")] if figures else [])]
        sheets, charts = [], []

        def add_sheet(table: Table, name: str) -> Sheet:
            names.append(_sheet_name(name, names))
            sheets.append(_sheet(table, names[-1]))
            return sheets[-1]

        for block in content.blocks:
            if isinstance(block, TableBlock) and block.name is not None:
                add_sheet(block.table.without_zones(), block.name)
        for number, figure in enumerate(figures, 1):
            points = _chart_table(figure)
            data_sheet = add_sheet(points, text("report.chart_data_sheet", number=number))
            charts.append(_chart(figure, points, data_sheet.name))
        return WorkbookDraft(content.language, _summary(content), charts, sheets)


def _summary(content: Content) -> list[SummaryRow]:
    """The first sheet has all the report's words: its answer, what it is about, its headlines and definitions."""
    lines = [(content.title, content.answer), *content.about.lines()]
    for block in content.blocks:
        if isinstance(block, Pairs):
            lines += block.pairs
        elif isinstance(block, Text):
            lines += [("", ""), (block.words, "")] if block.kind == "heading" else [("", block.words)]

    rows = []
    for label, words in lines:
        height = max(len(labels.wrap(label, LABEL_COLUMN_LETTERS)), len(labels.wrap(words, TEXT_COLUMN_LETTERS)))
        rows.append(SummaryRow(label, words, height))
    return rows


def _sheet(table: Table, name: str) -> Sheet:
    headings = _distinct([table.heading(column) for column in table.columns])
    data = table.data.select(
        pl.col(column).alias(heading) for column, heading in zip(table.columns, headings, strict=True)
    )
    return Sheet(name, [table.excel_format(column) for column in table.columns], data)


def _distinct(headings: list[str]) -> list[str]:
    """A heading that comes again is numbered."""
    earlier = [headings[:index].count(heading) for index, heading in enumerate(headings)]
    return [f"{heading} {count + 1}" if count else heading for heading, count in zip(headings, earlier, strict=True)]


def _sheet_name(wanted: str, earlier_names: list[str]) -> str:
    """The nearest name that Excel allows and that the workbook does not have yet."""
    allowed = NOT_IN_SHEET_NAMES.sub(" ", wanted).strip()
    taken = {name.lower() for name in earlier_names}
    name = allowed[:SHEET_NAME_LETTERS]
    copy = 1
    while name.lower() in taken:
        copy += 1
        suffix = f" {copy}"
        name = allowed[: SHEET_NAME_LETTERS - len(suffix)] + suffix
    return name


def _excel_traces(figure: go.Figure) -> list[Any]:
    """The figure's traces if Excel has a chart like it: plain bars, or lines. Otherwise none."""
    traces = [trace for trace in figure.data if trace.type in ("bar", "scatter")]
    traces = [trace for trace in traces if trace.x is not None and trace.y is not None and len(trace.x)]
    mixes_bars_and_lines = len({trace.type for trace in traces}) > 1
    has_floating_bars = any(trace.type == "bar" and trace.base is not None for trace in traces)
    return [] if mixes_bars_and_lines or has_floating_bars else traces


def _is_horizontal(traces: list[Any]) -> bool:
    return bool(traces[0].type == "bar" and traces[0].orientation == "h")


def _position_and_value_axes(figure: go.Figure) -> tuple[Any, Any]:
    layout = figure.layout
    return (layout.yaxis, layout.xaxis) if _is_horizontal(_excel_traces(figure)) else (layout.xaxis, layout.yaxis)


def _chart_table(figure: go.Figure) -> Table:
    """The figure's points, which go on a sheet of their own, with a column for each series."""
    traces = _excel_traces(figure)
    position_axis, value_axis = _position_and_value_axes(figure)
    names = {str(index): unescape(trace.name or "") or title_of(figure) for index, trace in enumerate(traces)}
    percent_columns = list(names) if "%" in (value_axis.tickformat or "") else []
    headings = {"position": _axis_title(position_axis) or title_of(figure), **names}
    return Table(_points(traces, _is_horizontal(traces)), headings, percent_columns)


def _chart(figure: go.Figure, points: Table, sheet_name: str) -> Chart:
    """An Excel chart like the figure, of the `points` on that sheet."""
    traces = _excel_traces(figure)
    rows = len(points.data)
    # XlsxWriter takes a cell as [sheet, row, column], and a range with its last row and column after those.
    series = [
        {
            "name": [sheet_name, 0, column],
            "categories": [sheet_name, 1, 0, rows, 0],
            "values": [sheet_name, 1, column, rows, column],
            "fill" if trace.type == "bar" else "line": {"color": COLOURS[(column - 1) % len(COLOURS)]},
        }
        for column, trace in enumerate(traces, 1)
    ]
    position_axis, value_axis = _position_and_value_axes(figure)
    positions = {"name": _literal(_axis_title(position_axis)), "reverse": position_axis.autorange == "reversed"}
    values = {"name": _literal(_axis_title(value_axis)), "num_format": "0%" if points.shares else "General"}
    x_axis, y_axis = (values, positions) if _is_horizontal(traces) else (positions, values)
    kind = _chart_kind(figure, traces[0], points.data["position"])
    height_px = int(figure.layout.height or CHART_WIDTH_PX // 2)
    return Chart(kind, series, x_axis, y_axis, _literal(title_of(figure)), height_px)


def _points(traces: list[Any], is_horizontal: bool) -> pl.DataFrame:
    """A row for each position, such as a day or a name, and a column for each trace, named by its index."""
    rows: dict[object, dict[str, object]] = {}
    for index, trace in enumerate(traces):
        positions, values = (trace.y, trace.x) if is_horizontal else (trace.x, trace.y)
        for position, value in zip(pl.Series(positions, strict=False), values, strict=False):
            position = unescape(position) if isinstance(position, str) else position
            rows.setdefault(position, {})[str(index)] = value
    columns = {str(index): [row.get(str(index)) for row in rows.values()] for index in range(len(traces))}
    points = pl.DataFrame({"position": list(rows), **columns}, strict=False)
    return points if points["position"].dtype == pl.String else points.sort("position")


def _chart_kind(figure: go.Figure, trace: Any, positions: pl.Series) -> dict[str, str]:
    if trace.type == "bar":
        kind = {"type": "bar" if trace.orientation == "h" else "column"}
        return kind if figure.layout.barmode in (None, "group") else {**kind, "subtype": "stacked"}
    if not positions.dtype.is_numeric():
        return {"type": "line"}
    return {"type": "scatter"} if trace.mode == "markers" else {"type": "scatter", "subtype": "straight"}


def _axis_title(axis: Any) -> str:
    return unescape(axis.title.text or "")


def _literal(title: str) -> str:
    """XlsxWriter takes a title such as Sheet1!A1 for a reference, unless a space follows it."""
    return f"{title} " if "!" in title else title
