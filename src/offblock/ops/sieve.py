"""Setting rows aside, each with its place and its reason."""

from collections.abc import Mapping
from datetime import UTC, datetime

import polars as pl
import polars.selectors as cs
from polars import col

from offblock.core.export import as_text_times
from offblock.ops import schema

PLACE = {"source": pl.String, "row": pl.UInt32}
"""Where a row came from."""

REPEAT = "repeats another row"


def placed(table: pl.DataFrame, source: str) -> pl.DataFrame:
    """The table with PLACE, which a reader will have given already."""
    if "source" in table and "row" in table:
        return table
    return table.with_columns(source=pl.lit(source), row=pl.int_range(1, pl.len() + 1, dtype=pl.UInt32))


def out_of_range(times: pl.Expr) -> pl.Expr:
    return ~times.is_between(datetime(1971, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC))


def first_fault(faults: Mapping[str, pl.Expr]) -> pl.Expr:
    return pl.coalesce(pl.when(holds).then(pl.lit(reason)) for reason, holds in faults.items())


class Sieve:
    """Collects the rows that are set aside. A row is listed once, with its first reason."""

    def __init__(self) -> None:
        self._lists: list[pl.DataFrame] = []

    def sift(self, table: pl.DataFrame, faults: Mapping[str, pl.Expr]) -> pl.DataFrame:
        """The rows that have none of the faults, which are keyed by their reasons."""
        faulty = table.select(pl.any_horizontal(faults.values()).fill_null(False)).to_series()
        if not faulty.any():
            return table
        self.note(table.filter(faulty), first_fault(faults))
        return table.filter(~faulty)

    def note(self, rows: pl.DataFrame, reason: pl.Expr) -> None:
        if rows.is_empty():
            return
        cells = as_text_times(rows.select(~cs.by_name(*PLACE) & ~cs.starts_with("_") & ~cs.nested()))
        named = [pl.lit(f"{cell.name}=") + pl.lit(cell.cast(pl.String)) for cell in cells if not cell.is_null().all()]
        content = pl.concat_str(named or [pl.lit("")], separator=", ", ignore_nulls=True)
        self._lists.append(rows.select(*PLACE, reason=reason, content=content))

    def listed(self) -> pl.DataFrame:
        if not self._lists:
            return schema.SET_ASIDE.to_frame()
        every = pl.concat(schema.conform(rows, schema.SET_ASIDE) for rows in self._lists)
        return every.unique(col(*PLACE), keep="first", maintain_order=True).sort(*PLACE)
