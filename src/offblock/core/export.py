"""Writing a table in the format that its file name asks for."""

from collections.abc import Callable
from pathlib import Path

import polars as pl
import polars.selectors as cs

from offblock.core.errors import OffblockError
from offblock.core.files import replacing

ISO_UTC = "%Y-%m-%dT%H:%M:%SZ"
EXCEL_ROWS = 1_048_575

# A spreadsheet runs a cell that starts with one of these, unless it is a plain number.
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def as_text_times(table: pl.DataFrame) -> pl.DataFrame:
    """The table with its zoned times as ISO 8601 text in UTC."""
    return table.with_columns(cs.datetime(time_zone="*").dt.convert_time_zone("UTC").dt.strftime(ISO_UTC))


def _flat(table: pl.DataFrame) -> pl.DataFrame:
    lists = cs.list().cast(pl.List(pl.String)).list.join(" ")
    return as_text_times(table).with_columns(lists, (cs.categorical() | cs.enum()).cast(pl.String))


def _defused(text: pl.Expr) -> pl.Expr:
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(runs).then(text.str.replace("^", "'")).otherwise(text)


def _csv(table: pl.DataFrame, path: Path) -> None:
    header = pl.select(_defused(pl.lit(pl.Series(table.columns)))).to_series()
    safe = _flat(table).with_columns(_defused(cs.string()))
    safe.rename(dict(zip(table.columns, header, strict=True))).write_csv(path)


def _excel(table: pl.DataFrame, path: Path) -> None:
    from xlsxwriter import Workbook

    if len(table) > EXCEL_ROWS:
        raise OffblockError(f"{len(table):,} rows do not fit an Excel sheet.\nWrite .csv or .parquet instead.")
    with Workbook(path, {"nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        # Left alone, xlsxwriter turns some text into formulas and links.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.write_row(0, 0, table.columns)
        for number, row in enumerate(_flat(table).with_columns(cs.temporal().cast(pl.String)).iter_rows(), 1):
            sheet.write_row(number, 0, row)


_WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    ".csv": _csv,
    ".json": lambda table, path: as_text_times(table).write_json(path),
    ".parquet": lambda table, path: table.write_parquet(path, compression="snappy"),
    ".xlsx": _excel,
}


def check_table_name(path: Path) -> None:
    """Refuse a name that picks no format, before any long work is done."""
    if path.suffix.lower() not in _WRITERS:
        raise OffblockError(f"{path}: the name picks no format.\nEnd it in one of {', '.join(_WRITERS)}.")


def write_table(table: pl.DataFrame, path: Path) -> None:
    """Write `table` whole or not at all. In CSV and Excel, no text can run as a formula."""
    check_table_name(path)
    with replacing(path) as draft:
        _WRITERS[path.suffix.lower()](table, draft)
