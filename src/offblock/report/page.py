"""A report as one HTML file that needs no network."""

from collections.abc import Mapping
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Self

import plotly.graph_objects as go
import polars as pl
from plotly.offline import get_plotlyjs

from offblock.core.cells import cell_text
from offblock.core.files import replacing


class Page:
    """Built from top to bottom. All text given to it is shown as text."""

    def __init__(self, title: str, summary: str = "", *, simulated: bool = False) -> None:
        self._title = f"{title} (simulated data)" if simulated else title
        self._parts = [f"<h1>{escape(self._title)}</h1>"]
        if simulated:
            self.warning("Every figure on this page comes from simulated data.")
        if summary:
            self._parts.append(f'<p class="summary">{escape(summary)}</p>')

    def section(self, heading: str, text: str = "") -> Self:
        self._parts.append(f"<h2>{escape(heading)}</h2>")
        return self.text(text) if text else self

    def text(self, text: str) -> Self:
        return self.markup(f"<p>{escape(text)}</p>")

    def warning(self, text: str) -> Self:
        return self.markup(f'<p class="warning">{escape(text)}</p>')

    def headlines(self, values: Mapping[str, str]) -> Self:
        """A row of large figures, each over its label."""
        tiles = (f"<div><dt>{escape(label)}</dt><dd>{escape(value)}</dd></div>" for label, value in values.items())
        return self.markup(f"<dl>{''.join(tiles)}</dl>")

    def table(self, table: pl.DataFrame) -> Self:
        sides = [' class="number"' if kind.is_numeric() else "" for kind in table.dtypes]

        def row(tag: str, cells: tuple[object, ...]) -> str:
            shown = (f"<{tag}{side}>{escape(cell_text(cell))}</{tag}>" for side, cell in zip(sides, cells, strict=True))
            return f"<tr>{''.join(shown)}</tr>"

        body = "".join(row("td", cells) for cells in table.iter_rows())
        return self.markup(f'<div class="scroll"><table>{row("th", tuple(table.columns))}{body}</table></div>')

    def charts(self, *figures: go.Figure) -> Self:
        """Charts side by side, where the screen has room. Pass users' text in them through `charts.plain`."""
        settings = {"displayModeBar": False, "responsive": True}
        drawn = (figure.to_html(settings, include_plotlyjs=False, full_html=False) for figure in figures)
        return self.markup(f'<div class="charts">{"".join(drawn)}</div>')

    def markup(self, html: str) -> Self:
        """HTML or SVG as it is: the caller escapes any text in it."""
        self._parts.append(html)
        return self

    def html(self) -> str:
        style = files("offblock.report").joinpath("page.css").read_text("utf-8")
        return (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{escape(self._title)}</title><style>{style}</style><script>{get_plotlyjs()}</script>"
            f"<main>{''.join(self._parts)}</main></html>"
        )

    def write(self, path: str | Path) -> None:
        with replacing(path) as draft:
            draft.write_text(self.html(), "utf-8")
