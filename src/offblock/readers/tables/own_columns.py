"""The columns of a table that mean nothing to offblock. Those of flights are kept, as inputs that a model may use."""

import re

import polars as pl

from offblock.ops.schema import OWN_COLUMN_PREFIX
from offblock.readers.layouts.headers import key
from offblock.readers.tables import cells
from offblock.readers.tables.columns import Columns
from offblock.readers.tables.sheets import ROW

MOST_KEPT = 40
"""Of a wider table's own columns only the first are kept, and those that the user has named as inputs."""

_US_STATISTICS = re.compile(
    r"year|quarter|month|day(of(month|week))?|hour|minute|timehour|flights|distance(group)?|airtime|duplicate"
    r"|(dep|arr)(delay(minutes|new|group)|del15|timeblk)|(departure|arrival)delaygroups|cancellation(code|reason)"
    r"|(origin|dest)(airport(seq)?id|city(marketid|name)?|state(abr|fips|name|nm)?|wac)|firstdeptime"
    r"|(total|longest)addgtime|div(\d.*|airportlandings|reacheddest|actualelapsedtime|arrdelay|distance)"
    r"|(op|mkt|sch|schop)?(unique)?carrier(airlineid|flnum|name)?|airline(id|dot|code)?|dotcode|brandedcodeshare"
    r"|.*(reporting|marketing|operating|codeshare)airline(network)?|operatedorbrandedcodesharepartners"
)
"""The keys of the further columns that the US statistics publish. They repeat or derive from those that are read."""

_UNNAMED = re.compile(r"|column \d+|unnamed: \d+|__index_level_\d+__", re.IGNORECASE)


def with_own_columns(flights: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """The flights that were read from the sheet, with its own columns as text."""
    kept = [name for place, name in enumerate(_own_names(columns)) if place < MOST_KEPT or _is_input(name, columns)]
    # Under the user's names, these stay usable for grouping and as inputs.
    kept += [
        columns.meant[ours] for ours in ("remote_stand", "size_code") if key(columns.meant.get(ours, ours)) != key(ours)
    ]
    if not kept:
        return flights
    written = columns.sheet.load(kept)
    own = {OWN_COLUMN_PREFIX + name.removeprefix(OWN_COLUMN_PREFIX): _as_text(written[name]) for name in kept}
    return flights.join(pl.DataFrame({"row": written[ROW], **own}), "row", "left", maintain_order="left")


def unused_names(columns: Columns) -> list[str]:
    """The columns of which the user should be told that they have no effect."""
    if columns.dialect.table not in ("flights", "tasks", "task_events", "updates"):
        return []
    unused = [name for name in _own_names(columns) if not _is_input(name, columns)]
    return unused + [columns.meant[ours] for ours in columns.idle_estimates]


def _own_names(columns: Columns) -> list[str]:
    """The names in the header that are not read, less those that the user has left out or the publisher has added."""
    left_out = {key(theirs) for theirs, ours in columns.settings.columns.items() if not ours}
    unread = [name for name in columns.sheet.header if name not in columns.meant.values() and key(name) not in left_out]

    def is_the_users(name: str) -> bool:
        is_publishers = columns.dialect.has_exact_minutes and _US_STATISTICS.fullmatch(key(name))
        return not (is_publishers or _UNNAMED.fullmatch(name))

    return [name for name in unread if is_the_users(name) or _is_input(name, columns)]


def _is_input(name: str, columns: Columns) -> bool:
    """Whether the user has named this column as an input, with or without `@WHEN`."""
    own_key = key(name.removeprefix(OWN_COLUMN_PREFIX))
    return any(own_key in (key(wanted), key(wanted.rpartition("@")[0])) for wanted in columns.settings.inputs)


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        return pl.repeat(None, len(column), dtype=pl.String, eager=True)
    return (cells.numbers(column) if isinstance(column.dtype, pl.Duration) else column).cast(pl.String)
