"""A workbook as plain values, with all its words and names settled.

Writing a large workbook takes seconds, and saving its draft takes almost no time. So the workbench saves the draft
with each page, and writes the workbook only if somebody asks for it.
"""

import json
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl
from rich.cells import cell_len

from offblock.core import excel
from offblock.core.files import replacing
from offblock.core.messages import in_language, text

LABEL_COLUMN_LETTERS = 34
TEXT_COLUMN_LETTERS = 100
NARROWEST_NUMBER_COLUMN_LETTERS = 12
LINE_POINTS = 15
ROW_PX = 20
CHART_WIDTH_PX = 760

_MANIFEST = "draft.json"


class SummaryRow(NamedTuple):
    label: str
    words: str
    lines: int


class Sheet(NamedTuple):
    name: str
    number_formats: list[str | None]
    """Excel's format for each column, or None for one that holds no numbers."""
    data: pl.DataFrame
    """Its columns are named by their headings."""


class Chart(NamedTuple):
    """Each dictionary holds XlsxWriter's options for that part."""

    kind: dict[str, Any]
    series: list[dict[str, Any]]
    x_axis: dict[str, Any]
    y_axis: dict[str, Any]
    title: str
    height_px: int


@dataclass(frozen=True, eq=False)
class WorkbookDraft:
    language: str
    summary: list[SummaryRow]
    charts: list[Chart]
    sheets: list[Sheet]

    def write(self, path: str | Path) -> None:
        """Write the workbook itself."""
        with in_language(self.language), excel.workbook(path) as book:
            _add_summary(book, self.summary)
            charts_sheet = book.add_worksheet(text("report.charts_sheet")) if self.charts else None
            for sheet in self.sheets:
                _add_sheet(book, sheet)
            _add_charts(book, charts_sheet, self.charts)

    def save(self, path: Path) -> None:
        """Keep the draft as a zip file of JSON and Arrow tables."""
        sheets = [(sheet.name, sheet.number_formats) for sheet in self.sheets]
        manifest = {"language": self.language, "summary": self.summary, "charts": self.charts, "sheets": sheets}
        with replacing(path) as unfinished, zipfile.ZipFile(unfinished, "w") as archive:
            archive.writestr(_MANIFEST, json.dumps(manifest))
            for place, sheet in enumerate(self.sheets):
                archive.writestr(f"{place}.arrow", sheet.data.write_ipc(None, compression="lz4").getvalue())

    @classmethod
    def load(cls, path: Path) -> Self:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            sheets = [
                Sheet(name, number_formats, pl.read_ipc(archive.read(f"{place}.arrow")))
                for place, (name, number_formats) in enumerate(manifest["sheets"])
            ]
        summary = [SummaryRow(*row) for row in manifest["summary"]]
        return cls(manifest["language"], summary, [Chart(*chart) for chart in manifest["charts"]], sheets)


def _add_summary(book: Any, rows: list[SummaryRow]) -> None:
    sheet = book.add_worksheet(text("report.summary_sheet"))
    label_format = book.add_format({"bold": True, "text_wrap": True, "valign": "top"})
    text_format = book.add_format({"text_wrap": True, "valign": "top"})
    sheet.set_column(0, 0, LABEL_COLUMN_LETTERS)
    sheet.set_column(1, 1, TEXT_COLUMN_LETTERS)
    for index, row in enumerate(rows):
        sheet.write_string(index, 0, row.label, label_format)
        sheet.write_string(index, 1, row.words, text_format)
        sheet.set_row(index, LINE_POINTS * row.lines)
    sheet.fit_to_pages(width=1, height=0)  # On paper it is one page wide, and as long as it needs.


def _add_charts(book: Any, sheet: Any, charts: list[Chart]) -> None:
    row = 0
    for chart in charts:
        drawn = book.add_chart(chart.kind)
        for series in chart.series:
            drawn.add_series(series)
        drawn.set_x_axis(chart.x_axis)
        drawn.set_y_axis(chart.y_axis)
        drawn.set_title({"name": chart.title, "name_font": {"size": 12}})
        drawn.set_legend({"position": "bottom", "none": len(chart.series) == 1})
        drawn.show_blanks_as("span")
        drawn.set_size({"width": CHART_WIDTH_PX, "height": chart.height_px})
        sheet.insert_chart(row, 0, drawn)
        row += chart.height_px // ROW_PX + 2


def _add_sheet(book: Any, sheet: Sheet) -> None:
    added = excel.add_sheet(book, sheet.data, sheet.name)
    for index, (heading, number_format) in enumerate(zip(sheet.data.columns, sheet.number_formats, strict=True)):
        if number_format:
            # The three more letters leave room for the filter's button.
            letters = max(cell_len(heading) + 3, NARROWEST_NUMBER_COLUMN_LETTERS)
            added.set_column(index, index, letters, book.add_format({"num_format": number_format}))
    added.set_landscape()
    added.fit_to_pages(width=1, height=0)
