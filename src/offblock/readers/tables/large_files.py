"""Reading a large table a piece at a time, or straight from its file."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from os import SEEK_END
from pathlib import Path

import polars as pl

from offblock.core.errors import OffblockError
from offblock.readers.documents import Document, check_size, count_of, is_packed, unpacking_stream
from offblock.readers.tables.datetime_parsing import date_orders_shown
from offblock.readers.tables.json_records import holds_json
from offblock.readers.tables.sheets import (
    MISSHAPEN,
    ROW,
    SAMPLE_BYTES,
    Sheet,
    delimited,
    refusing,
    sheets_in,
    typed_sheet,
)
from offblock.readers.weather import open_meteo
from offblock.readers.weather.text import holds_reports

PIECE_BYTES = 2**26
PIECE_ROWS = 500_000
"""The size of a piece of CSV, and of Parquet. A file is read in pieces if it is more than twice as large."""

_USUAL_PACKING = 16
_TIGHTEST_PACKING = 50
"""A packed table of flights is seldom smaller than its text by the first of these factors, and never by the second."""

_MOST_LINES_IN_A_CELL = 1000
_CSV_SUFFIXES = (".csv", ".tsv")


def pieces_of(path: Path, encoding: str | None = None) -> Iterator[Sheet] | None:
    """A large CSV or Parquet file as sheets that follow each other. None for any other file."""
    opening = _opening_of(path, 8)
    if opening.startswith(b"PAR1"):
        with refusing(str(path)):
            frame = _scan_parquet(path)
            rows = frame.select(pl.len()).collect().item()
        return None if fits_in_one_piece(rows) else _sharing_date_order(lambda: _parquet_pieces(str(path), frame, rows))
    if opening and _is_large_csv(path, is_packed(opening)) and _can_be_cut_at_line_ends(path):
        return _sharing_date_order(lambda: _csv_pieces(path, encoding))
    return None


def fits_in_one_piece(rows: int) -> bool:
    return rows <= 2 * PIECE_ROWS


def sheet_on_disk(path: Path) -> Sheet | None:
    """A Parquet file or a plain CSV file of any size, as a sheet whose rows stay in the file until they are loaded.

    None for any other file, and for a CSV file that is small, is not in UTF-8 or may be cut off.
    """
    opening = _opening_of(path, SAMPLE_BYTES)
    if opening.startswith(b"PAR1"):
        with refusing(str(path)):
            return typed_sheet(str(path), _scan_parquet(path), is_read_in_part=True)
    if path.suffix.lower() not in _CSV_SUFFIXES or len(opening) < SAMPLE_BYTES:
        return None
    first_lines = Document(str(path), opening[: opening.rfind(b"\n") + 1])
    if not (first_lines.is_utf8 and _ends_with_a_line_end(path)):
        return None
    with refusing(str(path)):
        return next(iter(delimited(first_lines, path.resolve())), None)


def _opening_of(path: Path, size: int) -> bytes:
    """The first bytes of a file. Nothing for a pipe, which can be read only once, or if it cannot be opened."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(size)
    return b""


def _ends_with_a_line_end(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, SEEK_END)
        return file.read() == b"\n"


def _scan_parquet(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)


def _sharing_date_order(read_pieces: Callable[[], Iterator[Sheet]]) -> Iterator[Sheet]:
    """The pieces. One that has only dates such as 01/02/2024 can ask how the others write theirs."""

    @cache
    def date_orders_in_file(names: tuple[str, ...]) -> set[str]:
        for piece in read_pieces():
            if orders := date_orders_shown(piece.load(names).drop(ROW, MISSHAPEN)):
                return orders
        return set()

    # Unlike a loop, `map` does not hold on to a piece while the next is read.
    return map(lambda piece: replace(piece, date_orders_in_file=date_orders_in_file), read_pieces())  # noqa: C417


def _parquet_pieces(name: str, frame: pl.LazyFrame, rows: int) -> Iterator[Sheet]:
    for first in range(0, rows, PIECE_ROWS):
        yield _renumbered(typed_sheet(name, frame.slice(first, PIECE_ROWS)), first)


def _is_large_csv(path: Path, packed: bool) -> bool:
    suffix = (path.with_suffix("") if packed else path).suffix.lower()
    return suffix in _CSV_SUFFIXES and path.stat().st_size * (_USUAL_PACKING if packed else 1) > 2 * PIECE_BYTES


def _can_be_cut_at_line_ends(path: Path) -> bool:
    """Whether the file is a plain table whose lines end with the one byte of a line feed."""
    with unpacking_stream(path) as stream:
        opening = stream.read(SAMPLE_BYTES)
    if Document(str(path), opening).is_utf16 or is_packed(opening) or b"\n" not in opening:
        return False
    start = Document(str(path), opening.decode(errors="ignore").encode())
    return not (open_meteo.title_in(start.utf8) or holds_json(start.utf8) or holds_reports(start.text))


def _csv_pieces(path: Path, encoding: str | None) -> Iterator[Sheet]:
    """Each piece is read as a file of its own, under a copy of the title and header."""
    heading = b""
    rows_before = 0
    for blocks in _whole_rows(path):
        content = b"".join([heading, *blocks])
        blocks.clear()
        (sheet,) = sheets_in(Document(str(path), content, encoding=encoding))
        yield _renumbered(sheet, rows_before)
        heading = heading or b"".join(line + b"\n" for line in content.split(b"\n", sheet.heading_lines)[:-1])
        # A row may take several lines.
        with refusing(sheet.name):
            rows_before += sheet.scan({}).select(pl.len()).collect().item()
        # Otherwise two pieces would be in memory at once.
        del content, sheet


def _whole_rows(path: Path) -> Iterator[list[bytes]]:
    """For each piece, PIECE_BYTES of the file's text and then the lines that complete its last row."""
    bytes_read = 0
    with unpacking_stream(path) as stream:
        while (blocks := [stream.read(PIECE_BYTES)])[0]:
            blocks.append(stream.readline(PIECE_BYTES))
            # A cell in quotation marks may hold line ends.
            is_within_a_cell = sum(count_of(b'"', block) for block in blocks) % 2 == 1
            while is_within_a_cell and (line := stream.readline(PIECE_BYTES)):
                blocks.append(line)
                is_within_a_cell ^= line.count(b'"') % 2 == 1
                if len(blocks) > _MOST_LINES_IN_A_CELL:
                    raise OffblockError("tables.stray_quotation_mark", source=path)
            bytes_read += sum(map(len, blocks))
            if bytes_read > _TIGHTEST_PACKING * path.stat().st_size:
                check_size(str(path), bytes_read)
            yield blocks


def _renumbered(sheet: Sheet, rows_before: int) -> Sheet:
    return sheet.changed(lambda rows: rows.with_columns(pl.col(ROW) + rows_before))
