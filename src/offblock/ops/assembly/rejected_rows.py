"""The lists of rows that were set aside and cells that were emptied, each with its place and the reason."""

from collections.abc import Mapping
from datetime import UTC, datetime

import polars as pl
import polars.selectors as cs

from offblock.core.export import as_text_times
from offblock.core.messages import Message
from offblock.core.sorting import repeats
from offblock.ops import schema

PLACE = pl.Schema({"source": pl.String, "row": pl.UInt32})
"""The columns that say where a row came from: the name of its file or sheet, and its number there."""

REPEAT = Message("assembly.repeat")

Faults = Mapping[Message, pl.Expr]
"""For each reason to set a row aside, the rows to which it applies. A row is listed under the first that does."""

_EARLIEST = datetime(1971, 1, 1, tzinfo=UTC)
_LATEST = datetime(2200, 1, 1, tzinfo=UTC)


def placed(table: pl.DataFrame, source: str) -> pl.DataFrame:
    """The table with the PLACE columns. If no reader has given them, its rows are numbered from one."""
    if "source" in table and "row" in table:
        return table
    return table.with_columns(source=pl.lit(source), row=pl.int_range(1, pl.len() + 1, dtype=pl.UInt32))


def out_of_range(times: pl.Expr) -> pl.Expr:
    """Whether a time lies in years that no log covers. Databases write such times for "no value"."""
    return ~times.is_between(_EARLIEST, _LATEST)


def has_fault(table: pl.DataFrame, faults: Faults) -> pl.Series:
    return table.select(pl.any_horizontal(faults.values()).fill_null(False)).to_series()


def may_have_repeats(rows: pl.DataFrame) -> bool:
    """Whether two rows have the same hash. That is far quicker to see than rows are to compare."""
    return len(repeats(rows.hash_rows().to_numpy())) > 0


def once_each(set_aside: pl.DataFrame) -> pl.DataFrame:
    """The list in order of place, with each row of a file once, under its first reason."""
    if len(set_aside) < 2:
        return set_aside
    return set_aside.unique([*PLACE], keep="first", maintain_order=True).sort(*PLACE)


class RejectedRows:
    """Collects the rows that are set aside while tables are read and checked. Each table must have PLACE."""

    def __init__(self) -> None:
        self._lists: list[pl.DataFrame] = []
        self._cells: list[pl.DataFrame] = []

    def keep_sound(self, table: pl.DataFrame, faults: Faults) -> pl.DataFrame:
        """The rows that have none of the faults. The others are listed."""
        sound = self.check(table, faults)
        return table if sound.all() else table.filter(sound)

    def check(self, table: pl.DataFrame, faults: Faults) -> pl.Series:
        """Whether each row has none of the faults. The others are listed."""
        faulty = has_fault(table, faults)
        if faulty.any():
            # A fault may depend on other rows, as a repeat does, so it is worked out on the whole table.
            numbered = (pl.when(holds).then(number) for number, holds in enumerate(faults.values()))
            first_fault = table.select(pl.coalesce(numbered)).to_series()
            for number, reason in enumerate(faults):
                self.add(table[(first_fault == number).arg_true()], reason)
        return ~faulty

    def add(self, rows: pl.DataFrame, reason: Message) -> None:
        """List all of `rows`. Their cells are kept as text, so that the user can see which they are."""
        if rows.is_empty():
            return
        working_columns = cs.by_name(*PLACE) | cs.matches("^(_|id$|inbound_id$|sibt_assumed$)") | cs.nested()
        cells = as_text_times(rows.select(~working_columns))
        named = [pl.lit(f"{cell.name}=") + pl.lit(cell.cast(pl.String)) for cell in cells if not cell.is_null().all()]
        content = pl.concat_str(named or [pl.lit("")], separator=", ", ignore_nulls=True)
        self._lists.append(rows.select(*PLACE, reason=pl.lit(str(reason)), content=content, code=pl.lit(reason.code)))

    def add_cells(self, rows: pl.DataFrame, column: str, reason: Message) -> None:
        """List the cells in `column` of these rows, which are kept without them."""
        listed = rows.select(*PLACE, content=pl.nth(rows.get_column_index(column)).cast(pl.String))
        self.add_listed_cells(
            listed.with_columns(column=pl.lit(column), reason=pl.lit(str(reason)), code=pl.lit(reason.code))
        )

    def add_listed_cells(self, listed: pl.DataFrame) -> None:
        """The same for cells that have the columns of `schema.EMPTIED` already."""
        self._cells.append(schema.conform(listed, schema.EMPTIED))

    def cells(self) -> pl.DataFrame:
        """The emptied cells, with the columns of `schema.EMPTIED`."""
        if not self._cells:
            return schema.empty(schema.EMPTIED)
        cells = pl.concat(self._cells)
        return cells.unique([*PLACE, "column"], keep="first", maintain_order=True).sort(*PLACE, maintain_order=True)

    def table(self) -> pl.DataFrame:
        """The rows that were set aside, with the columns of `schema.SET_ASIDE`."""
        if not self._lists:
            return schema.empty(schema.SET_ASIDE)
        return once_each(pl.concat(schema.conform(rows, schema.SET_ASIDE) for rows in self._lists))
