"""Finding the table in a CSV file, a workbook, a JSON or Parquet file or a frame."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from offblock.core.errors import OffblockError
from offblock.readers.documents import Document, count_of
from offblock.readers.tables.json_records import holds_json, json_table

MAX_COLUMNS = 2_000
MAX_ROWS = 20_000_000

ROW = "_row"
"""A column that is added to what is loaded: each row's number in its file."""

MISSHAPEN = "_misshapen"
"""Another: whether the row has cells beyond the header, or is cut off."""

SAMPLE_BYTES = 2**20
_SAMPLE_ROWS = 60
_CLOCK_CELL = re.compile(r"(^|\d[ T])\d{1,2}:\d\d")
_RULE = r"^\s*[`~=_-]{3,}\s*$"
"""A line that is drawn under a table, or the fence that closes one which was copied from a chat."""
_WORD = re.compile(r"[^\W\d]")
_WHOLE_NUMBER_OR_EMPTY = re.compile(r"(-?\d{1,5}(\.00?)?)?")

_POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
"""Polars panics on some files with stray quotation marks."""

_Types = Mapping[int, type[pl.DataType]]
"""For the places of some columns of text, the type as which to parse each."""


@dataclass(frozen=True)
class Sheet:
    """A table whose header is known, and whose rows are still to be read."""

    name: str
    header: list[str]
    scan: Callable[[_Types], pl.LazyFrame]
    """Gives the columns in the order of the header, but under any names, followed by MISSHAPEN and ROW."""
    is_text: bool = False
    """Whether all its cells are text, as in a CSV file or a workbook. It may then have empty rows and notes."""
    title: str = ""
    """The lines above the header."""
    heading_lines: int = 0
    """In a CSV file, how many lines the title and the header take."""
    first_rows: Sequence[list[str]] = ()
    """In a CSV file, the cells of its first few rows."""
    date_orders_in_file: Callable[[tuple[str, ...]], set[str]] | None = None
    """For a piece of a large file: whether these columns show "day" or "month" to come first anywhere in that file."""

    def load(self, names: Sequence[str], *, coded: Collection[str] = (), whole: Collection[str] = ()) -> pl.DataFrame:
        """The named columns, with ROW and MISSHAPEN, and without empty rows.

        Two options save time on a long table. Text in the columns `coded` comes as Categorical. In a CSV file, the
        columns `whole` come as integers if they hold nothing but whole numbers.
        """
        if types := self._number_types(whole):
            # A cell further down may be anything. All the columns then come as text.
            with suppress(*_POLARS_ERRORS):
                return self._collected(names, coded, types)
        with refusing(self.name):
            return self._collected(names, coded, {})

    def column(self, name: str) -> pl.Expr:
        """A column of what `scan` gives."""
        return pl.nth(self.header.index(name))

    def changed(self, change: Callable[[pl.LazyFrame], pl.LazyFrame]) -> "Sheet":
        """The sheet with a further step in its `scan`, such as leaving out rows."""
        return replace(self, scan=lambda types: change(self.scan(types)))

    def _number_types(self, names: Collection[str]) -> _Types:
        """How to parse those of the columns that begin with whole numbers. Some programs write 5 as 5.00."""
        samples = {at: [row[at] for row in self.first_rows if at < len(row)] for at in map(self.header.index, names)}
        plain = [at for at, cells in samples.items() if cells and all(map(_WHOLE_NUMBER_OR_EMPTY.fullmatch, cells))]
        with_decimals = {at for at in plain if any("." in cell for cell in samples[at])}
        if with_decimals:
            # A column that begins empty is likely to have them too. In any other, 1.000 is a thousand.
            with_decimals |= {at for at in plain if not any(samples[at])}
        return {at: pl.Float64 if at in with_decimals else pl.Int32 for at in plain}

    def _collected(self, names: Sequence[str], coded: Collection[str], types: _Types) -> pl.DataFrame:
        rows = self.scan(types)
        kinds = dict(zip(self.header, rows.collect_schema().dtypes(), strict=False))

        def cells_of(name: str) -> pl.Expr:
            if self.header.index(name) in types:
                return _as_integers(self.column(name)) if kinds[name] == pl.Float64 else self.column(name)
            is_coded = name in coded and kinds[name] == pl.String
            return self.column(name).cast(pl.Categorical) if is_coded else self.column(name)

        # The first column tells a note from an empty row.
        needed = dict.fromkeys([self.header[0], *names] if self.is_text else names)
        cells = rows.select(ROW, MISSHAPEN, *(cells_of(name).alias(name) for name in needed)).collect()
        if self.is_text:
            cells = _without_blanks(cells, len(self.header))
        return cells.select(pl.selectors.by_name(ROW, MISSHAPEN, *names))


def _as_integers(numbers: pl.Expr) -> pl.Expr:
    """Fails if a number has a fraction, since NaN cannot be cast."""
    return pl.when(numbers != numbers.floor()).then(float("nan")).otherwise(numbers).cast(pl.Int32)


def sheets_in(document: Document) -> list[Sheet]:
    """The tables in a file. Only a workbook can have several."""
    with refusing(document.name):
        if document.is_parquet:
            return [typed_sheet(document.name, pl.scan_parquet(document.content))]
        if document.is_workbook:
            sheets = _workbook(document)
        elif holds_json(document.utf8):
            table = json_table(document.utf8, document.name)
            named = table.rename(dict(zip(table.columns, _distinct_names(table.columns), strict=True)))
            sheets = [typed_sheet(document.name, named.lazy())] if table.width else []
        else:
            sheets = delimited(document)
    if not sheets:
        raise OffblockError("tables.empty_file", source=document.name)
    return sheets


def sheet_of(frame: Any, name: str) -> Sheet:
    """A Polars or pandas frame."""
    if type(frame).__module__.startswith("pandas") and hasattr(frame, "columns"):
        frame = frame.reset_index(drop=not any(frame.index.names))
        # A column of Python objects may mix kinds, as one read from Excel does.
        frame = frame.astype({label: "string" for label, kind in frame.dtypes.items() if kind == "object"})
        frame = pl.from_pandas(frame.set_axis(_distinct_names([str(label) for label in frame.columns]), axis=1))
    if not isinstance(frame, pl.DataFrame | pl.LazyFrame):
        raise OffblockError("tables.not_a_frame", kind=type(frame).__name__)
    return typed_sheet(name, frame.lazy())


def typed_sheet(name: str, frame: pl.LazyFrame, *, is_read_in_part: bool = False) -> Sheet:
    """A table whose columns already have names and types. One that `is_read_in_part` may have any number of rows."""
    header = frame.collect_schema().names()
    _check_shape(name, 0 if is_read_in_part else frame.select(pl.len()).collect().item(), len(header))
    if clashing := {each: f"{each} as given" for each in (ROW, MISSHAPEN) if each in header}:
        frame = frame.rename(clashing)
    rows = _with_row_numbers(frame, 1, pl.lit(False))
    return Sheet(name, header, lambda _: rows)


def _with_row_numbers(cells: pl.LazyFrame, first: int, is_misshapen: pl.Expr) -> pl.LazyFrame:
    # Only if the rows are numbered first does a later slice spare the reading of the rest.
    return cells.with_row_index(ROW, first).select(pl.exclude(ROW), is_misshapen.alias(MISSHAPEN), ROW)


def _workbook(document: Document) -> list[Sheet]:
    import fastexcel

    try:
        book = fastexcel.read_excel(document.content)
        pages = [book.load_sheet(page, header_row=None, skip_rows=0, dtypes="string") for page in book.sheet_names]
        grids = {page.name: page.to_polars() for page in pages if page.visible == "visible"}
    except fastexcel.FastExcelError as error:
        raise OffblockError("tables.bad_workbook", source=document.name) from error
    sheets = []
    for page, grid in grids.items():
        name = f"{document.name}, sheet {page}" if len(grids) > 1 else document.name
        _check_shape(name, *grid.shape)
        sample = [[cell or "" for cell in row] for row in grid.head(_SAMPLE_ROWS).rows()]
        if heading := _heading_of(sample):
            sheets.append(_page_sheet(name, heading, grid))
    return sheets


def _page_sheet(name: str, heading: "_Heading", grid: pl.DataFrame) -> Sheet:
    rows = _with_row_numbers(grid[heading.rows :].lazy(), heading.rows + 1, pl.lit(False))
    return Sheet(name, heading.header, lambda _: rows, is_text=True, title=heading.title)


def delimited(document: Document, path: Path | None = None) -> list[Sheet]:
    """The table in a CSV file, if it has one. With a `path`, the rows stay there, and `document` is only its start."""
    opening = document.utf8[:SAMPLE_BYTES].decode(errors="ignore")
    samples = {separator: _first_rows(opening, separator) for separator in "\t;,|"}
    separator = max(samples, key=lambda separator: _usual_width(samples[separator])[1])
    sample = samples[separator]
    if not (heading := _heading_of(sample)):
        return []
    width = len(heading.header)
    _check_shape(document.name, count_of(b"\n", document.utf8), width)
    lines = csv.reader(_lines_of(opening), delimiter=separator)
    list(islice(lines, heading.rows))
    first_rows = sample[heading.rows :]

    # One column more than the header has is read, for whatever lies beyond it.
    is_misshapen = pl.col(f"column_{width + 1}").str.contains(r"\S").fill_null(False)
    if _is_cut_off(document.utf8, [heading.header, *first_rows], separator):
        is_misshapen |= pl.int_range(pl.len()) == pl.len() - 1

    def scan(types: _Types) -> pl.LazyFrame:
        cells = pl.scan_csv(
            path or document.utf8,
            glob=False,
            separator=separator,
            has_header=False,
            skip_lines=lines.line_num,
            schema={f"column_{place + 1}": types.get(place, pl.String) for place in range(width + 1)},
            truncate_ragged_lines=True,
            missing_columns="insert",
            extra_columns="ignore",
            raise_if_empty=False,
        )
        return _with_row_numbers(cells, heading.rows + 1, is_misshapen)

    return [Sheet(document.name, heading.header, scan, True, heading.title, lines.line_num, first_rows)]


class _Heading(NamedTuple):
    title: str
    header: list[str]
    rows: int
    """How many rows come before the first of the table's own."""


def _heading_of(sample: list[list[str]]) -> _Heading | None:
    """What stands above the table's rows. If the first of those comes with no header, its columns get numbers."""
    if (at := _header_at(sample)) is None:
        return None
    title = "\n".join(",".join(row) for row in sample[:at])
    pairs = zip(sample[at], sample[at + 1], strict=False) if at + 1 < len(sample) else ()
    if any(_CLOCK_CELL.search(cell) and _CLOCK_CELL.search(below) for cell, below in pairs):
        return _Heading(title, _distinct_names([""] * len(sample[at])), at)
    return _Heading(title, _distinct_names(sample[at]), at + 1)


def _is_cut_off(content: bytes, sample: list[list[str]], separator: str) -> bool:
    """Whether the file stops in the middle of a line, though a program wrote it and gave each row every cell."""
    last_line = content[content.rfind(b"\n") + 1 :][:SAMPLE_BYTES].decode(errors="ignore")
    width = len(sample[0])
    is_regular = len(sample) > _SAMPLE_ROWS / 2 and all(len(row) == width for row in sample[:-1] if row)
    ends_a_quoted_cell = last_line.count('"') % 2 == 1
    return is_regular and not ends_a_quoted_cell and any(len(row) < width for row in _first_rows(last_line, separator))


def _first_rows(text: str, separator: str) -> list[list[str]]:
    lines = (line.replace("\r", "") for line in _lines_of(text))
    return list(islice(csv.reader(lines, delimiter=separator), _SAMPLE_ROWS))


def _lines_of(text: str) -> Iterator[str]:
    """One line at a time, with its end. Unlike `io.StringIO`, this does not copy the whole text first."""
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The number of cells in the table's rows, as against its title's, and how many rows have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.items(), key=lambda pair: (pair[0] - 1) * pair[1], default=(1, 0))


def _header_at(rows: list[list[str]]) -> int | None:
    """The first row that is as wide as the table, well filled, and about as full of words as any."""
    width = _usual_width(rows)[0]
    wide = {at: row for at, row in enumerate(rows) if len(row) >= max(width - 1, min(width, 2))}
    # The first cell counts whatever it holds, since R and pandas leave it empty above the row names.
    filled = {at: 1 + sum(bool(cell.strip()) for cell in row[1:]) for at, row in wide.items() if "".join(row).strip()}
    full = [at for at, count in filled.items() if count > max([*filled.values()][-5:]) / 2]
    words = {at: 1 + sum(bool(_WORD.search(cell)) for cell in rows[at][1:]) for at in full}
    return next((at for at in full if words[at] >= 0.75 * max(words.values())), None)


def _distinct_names(cells: list[str]) -> list[str]:
    """A distinct name for each column."""
    names: dict[str, None] = {}
    for place, cell in enumerate(cells, 1):
        name = " ".join(cell.split()) or f"column {place}"
        names[f"{name} (column {place})" if name in (*names, ROW, MISSHAPEN) else name] = None
    return list(names)


def _without_blanks(cells: pl.DataFrame, width: int) -> pl.DataFrame:
    """Leave out empty rows, and notes: lines of one cell that follow the table after a gap."""
    first, *others = cells.get_columns()[2:]
    if any(column.dtype.is_numeric() and not column.has_nulls() for column in others):
        return cells
    # Rows with nothing beyond their first cell. Each column need only be looked at in the rows that are still left.
    short_rows = pl.int_range(len(cells), eager=True)
    for column in sorted(others, key=lambda column: (not column.dtype.is_numeric(), column.null_count())):
        short_rows = short_rows.filter(_is_blank(column if len(short_rows) == len(cells) else column[short_rows]))
        if short_rows.is_empty():
            return cells
    lone_cells = first.gather(short_rows)
    is_rule = lone_cells.cast(pl.String).str.contains(_RULE).fill_null(False)
    empty_rows = short_rows.filter(_is_blank(lone_cells) | is_rule).to_list()
    if not empty_rows:
        return cells
    short_rows_to_the_end = pl.int_range(len(short_rows), 0, -1, eager=True)
    trailing_rows = set(short_rows.filter(short_rows + short_rows_to_the_end == len(cells)))
    can_have_notes = bool(others) and width > 2
    table_end = min(trailing_rows.intersection(empty_rows), default=len(cells)) if can_have_notes else len(cells)
    return cells[:table_end].filter(~pl.int_range(pl.len()).is_in(empty_rows))


def _is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_numeric():
        return cells.is_null()
    cells = cells.cast(pl.String)
    # Stripping is slow, and needless unless some cell begins with a space, which sorts before "!".
    may_be_blank = (cells < "!").fill_null(True)
    if may_be_blank.sum() == cells.null_count():
        return may_be_blank
    return cells.is_null() | (cells.str.strip_chars() == "")


def _check_shape(name: str, rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise OffblockError("tables.too_many_columns", source=name, count=columns, limit=MAX_COLUMNS)
    if rows > MAX_ROWS:
        raise OffblockError("tables.too_many_rows", source=name, count=rows, limit=MAX_ROWS)


@contextmanager
def refusing(name: str) -> Iterator[None]:
    """Turn the errors of the libraries that read a table into one that names the file."""
    try:
        yield
    except (*_POLARS_ERRORS, csv.Error) as error:
        cause = str(error).strip().splitlines()[0][:160]
        raise OffblockError("tables.not_a_table", source=name, cause=cause) from error
