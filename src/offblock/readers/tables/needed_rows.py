"""Finding the rows of a table of flights that a forecast needs, from its column of dates alone.

The rows may be in any order. Where the needed ones lie together, as they mostly do, the rest are never parsed.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools, Ints
from offblock.ops.instants import DAY_MIN, minute_of
from offblock.readers.layouts.dialects import Dialect
from offblock.readers.settings import NeededDays
from offblock.readers.tables.datetime_parsing import WrittenTimes, parse_times
from offblock.readers.tables.sheets import ROW, Sheet, refusing

FEWEST_ROWS_TO_NARROW = 10_000
"""A smaller table is read whole, since that is about as quick as finding its days."""

_DATED_BY = ("date", "sobt_date", "scheduled_date", "sobt", "scheduled", "sibt")
_DATE_PARTS = ("year", "month", "day")


class NeededRows(NamedTuple):
    sheet: Sheet
    """The sheet with only those rows."""
    rows: int
    are_all: bool


def needed_rows(sheet: Sheet, dialect: Dialect, meant: dict[str, str], needed: NeededDays) -> NeededRows | None:
    """Leave out the rows that are dated well outside the needed days. None if the table has no column of dates.

    A row with no date that can be read stays, to be listed as usual.
    """
    date = _date_in(sheet, dialect, meant)
    if date is None:
        return None
    with refusing(sheet.name):
        dated_rows = sheet.scan({}).select(ROW, date=date)
        kind = dated_rows.collect_schema()["date"]
        if kind.is_nested() or kind in (pl.Object, pl.Binary):
            return None
        places = {"rows": pl.len(), "first": col(ROW).min(), "last": col(ROW).max()}
        dates = dated_rows.group_by("date").agg(**places).sort("first").collect()
    all_rows = NeededRows(sheet, int(dates["rows"].sum()), are_all=True)
    if all_rows.rows < max(FEWEST_ROWS_TO_NARROW, 1):
        return all_rows
    kept = dates.filter(_are_needed(parse_times(dates["date"]), needed))
    if len(kept) == len(dates):
        return all_rows
    if kept.is_empty():
        return NeededRows(sheet.changed(pl.LazyFrame.clear), 0, are_all=False)

    rows, first, last = kept.select(col("rows").sum(), col("first").min(), col("last").max()).row(0)
    stretch = sheet.changed(lambda cells: cells.slice(first - dates["first"][0], last - first + 1))
    if rows < last - first + 1:
        stretch = stretch.changed(lambda cells: cells.filter(date.is_in(kept["date"].implode(), nulls_equal=True)))
    return NeededRows(stretch, rows, are_all=False)


def _date_in(sheet: Sheet, dialect: Dialect, meant: dict[str, str]) -> pl.Expr | None:
    """The cell that dates each row. Some public layouts have three, which are joined as in 20240630."""
    if dialect.has_exact_minutes and "date" not in meant and all(part in meant for part in _DATE_PARTS):
        year, month, day = (sheet.column(meant[part]).cast(pl.Int64, strict=False) for part in _DATE_PARTS)
        return year * 10_000 + month * 100 + day
    return next((sheet.column(meant[ours]) for ours in _DATED_BY if ours in meant), None)


def _are_needed(written: WrittenTimes, needed: NeededDays) -> Bools:
    """For each distinct date, in the order of the file, whether its rows are to be read."""
    # A day that is written in local time may begin up to a day before or after that of UTC.
    first, last = minute_of(needed.start) - 2 * DAY_MIN, minute_of(needed.end) + DAY_MIN
    if_day_first, if_month_first = (
        ((day >= first) & (day <= last)) | ~written.has_date for day in (written.day, written.day_if_month_first)
    )
    if not written.orders:
        return if_day_first
    orders = written.orders - {"either"}
    if len(orders) != 1:
        # Any row of another column may be needed to show which of day and month comes first.
        return np.full(len(if_day_first), (if_day_first | if_month_first).any())
    wanted: Bools = if_day_first if orders == {"day"} else if_month_first
    # The rows that are read must show the order too. So the nearest date such as 13/02/2024 is among them.
    shows_the_order = np.isnan(written.day) != np.isnan(written.day_if_month_first)
    if wanted.any() and not (wanted & shows_the_order).any():
        wanted[_nearest(np.flatnonzero(shows_the_order), int(wanted.argmax()))] = True
    return wanted


def _nearest(places: Ints, place: int) -> int:
    return int(places[np.abs(places - place).argmin()])
