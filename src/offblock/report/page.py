"""A report, built from top to bottom."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self

import plotly.graph_objects as go
import polars as pl

from offblock.core.files import check_report_path, write_text
from offblock.core.messages import Message, audience, text
from offblock.report import html
from offblock.report.about import About, Words
from offblock.report.clock import on_clock
from offblock.report.content import Block, Charts, Content, Markup, Pairs, TableBlock, Text
from offblock.report.plain_words import without_commands
from offblock.report.table import Table
from offblock.report.workbook import draft_of

PAGE_ROWS = 200
"""The rows of a table that a page shows unless told otherwise. A workbook has them all."""


class Page:
    """A report that opens with its answer and then says what it is about.

    Its language is the one in force when it is made. All text given to it is shown as text. Each method that adds
    something returns the page, so that calls can be chained.

    Parameters
    ----------
    title
        The name of the report.
    answer
        The answer to the reader's question, in one sentence.
    about
        The files, filters, period and rows set aside.
    simulated
        For the display of a model or network, which has no `about`: whether it was learned from simulated data.

    Examples
    --------
    >>> page = Page("Punctuality", "82.5% of departures left on time.", About(files=["june.csv"]))
    >>> page = page.section("By carrier").table(pl.DataFrame({"carrier": ["XA"], "d15": [0.825]}), shares=["d15"])
    >>> "82.5%" in page.html()
    True
    """

    def __init__(
        self, title: Words, answer: Words = "", about: About | None = None, *, simulated: bool = False
    ) -> None:
        about = about or About()
        if simulated:
            about = replace(about, simulated=True)
        self.content = Content(about.titled(title), str(answer), about, audience().language)
        self._heading = text("report.results")

    def section(self, heading: Words, introduction: Words = "") -> Self:
        self._heading = str(heading)
        self._add(Text("heading", self._heading))
        return self.text(introduction) if introduction else self

    def text(self, words: Words) -> Self:
        return self._add(Text("paragraph", self.worded(words)))

    def cautions(self, cautions: Iterable[Words]) -> Self:
        """What a reader must know before trusting the figures. Each gets a box of its own."""
        self.content.blocks += [Text("warning", self.worded(caution)) for caution in cautions]
        return self

    def headlines(self, values: Mapping[str, str]) -> Self:
        """A row of large figures, each over its label. Write the figures with `report.numbers`."""
        return self._add(Pairs("headlines", list(values.items())))

    def definitions(self, meanings: Mapping[str, str]) -> Self:
        """Terms, each with its meaning in plain words."""
        return self._add(Pairs("definitions", list(meanings.items())))

    def table(
        self,
        data: pl.DataFrame | Table,
        headings: Mapping[str, Words] | None = None,
        *,
        shares: Collection[str] = (),
        decimals: Mapping[str, int] | None = None,
        main: str | None = None,
        rows: int = PAGE_ROWS,
        sheet: Words | None = "",
    ) -> Self:
        """A table. Give it numbers and dates as they are, not as text, so that Excel gets real ones.

        Parameters
        ----------
        headings
            The columns to show, in order, each with its heading. One that `data` lacks is passed over.
            By default, all columns under the headings of the catalogue's area `columns`.
        shares
            The columns that hold shares or probabilities, which are shown as percentages.
        decimals
            The decimals of a column. By default, one if its name ends in `_min`, and otherwise by its size.
        main
            The column that matters most, which stays in view on a phone. By default, the first of the shares.
        rows
            How many rows the page shows. With 0, the table is in the workbook alone.
        sheet
            The name of its sheet in the workbook. By default, the heading of the section. With None, the table is on
            the page alone.
        """
        table = data if isinstance(data, Table) else Table(data, headings or {}, shares, decimals or {})
        table = replace(table, main=main or table.main)
        if sheet is None:
            return self._add(TableBlock(table, None, rows))
        return self._add(TableBlock(table, str(sheet) or self._heading, rows))

    def charts(self, *figures: go.Figure) -> Self:
        """Charts side by side, where there is room. Pass users' text in them through `charts.plain`."""
        return self._add(Charts(figures))

    def markup(self, markup: str) -> Self:
        """HTML as it is: the caller escapes any text in it."""
        return self._add(Markup(markup))

    def worded(self, words: Words) -> str:
        """The words with their times on the page's clock. A page is passed on to people who type no commands."""
        zone = self.content.about.zone
        return without_commands(str(on_clock(words, zone) if zone and isinstance(words, Message) else words))

    def html(self) -> str:
        """The whole page as one text, which needs no network."""
        return html.document(self.content)

    def _repr_html_(self) -> str:
        """The page without its charts, which is light enough for a notebook."""
        return html.fragment(self.content)

    def write(self, path: str | Path) -> None:
        """Write the page to an .html file, or the workbook to an .xlsx file."""
        check_report_path(Path(path))
        if Path(path).suffix.lower() == ".xlsx":
            draft_of(self.content).write(path)
        else:
            write_text(self.html(), path)

    def _add(self, block: Block) -> Self:
        self.content.blocks.append(block)
        return self
