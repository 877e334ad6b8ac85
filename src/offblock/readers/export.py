"""Operations as our own tables, keyed by flight instead of by id. They read back as the same Operations."""

from pathlib import Path

import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.export import write_table
from offblock.core.messages import in_language
from offblock.ops.assumed_arrivals import IS_SIBT_ASSUMED, implies_inbound_sibt
from offblock.ops.operations import Operations
from offblock.ops.schema import NAMING, TIME
from offblock.readers.parts import Tables

_LEAST_SAME_COLUMNS = 0.7
"""The share of a table's columns that it had in every earlier release too."""

_PAIRING = ["carrier", "number", "origin", "sibt", "registration"]


def tables_of(ops: Operations) -> Tables:
    """`flights`, `withdrawn`, `updates`, `tasks`, `weather`, `aircraft` and `set_aside`."""
    legs = ops.flights
    names = legs.select("id", *NAMING)
    # An inbound leg with neither number nor registration has no name but that of its departure.
    nameless = col("sobt", "number", "registration").is_null()
    legs = legs.with_columns(folded=pl.all_horizontal(nameless) & col("id").is_in(legs["inbound_id"].implode()))
    updates = _through_departures(ops.updates, legs)
    if legs["inbound_id"].is_not_null().any():
        times = pl.when(col("folded") | IS_SIBT_ASSUMED).then(col("aldt", "aibt", "cancelled", "diverted"))
        inbound = legs.select("id", *_PAIRING, times).rename(lambda name: f"inbound_{name}")
        legs = legs.join(inbound, "inbound_id", "left", maintain_order="left")
        legs = legs.with_columns(pl.when(~implies_inbound_sibt(ops.flights)).then("inbound_sibt"))
    legs = legs.join(ops.own_columns, "id", "left", maintain_order="left")
    legs = legs.filter(~col("folded")).drop("id", "inbound_id", "sibt_assumed", "folded")
    return {
        "flights": legs,
        "withdrawn": legs.clear().with_columns(withdrawn_at=pl.lit(None, TIME)),
        "updates": names.join(updates, "id", maintain_order="right").drop("id"),
        "tasks": names.join(ops.tasks, "id", maintain_order="right").drop("id"),
        "weather": ops.weather,
        "weather_forecasts": ops.weather_forecasts,
        "aircraft": ops.aircraft,
        "set_aside": ops.set_aside,
    }


def table_paths(folder: Path, suffix: str = ".parquet") -> dict[str, Path]:
    return {name: folder / f"{name}{suffix}" for name in tables_of(Operations())}


def write_tables(ops: Operations, folder: Path, *, suffix: str = ".parquet") -> None:
    """Write each table as `flights.parquet` and so on, empty ones too, so that none is left from an earlier run."""
    paths = table_paths(folder, suffix)
    for name, table in tables_of(ops).items():
        with in_language("en"):  # Only English headers read back.
            write_table(table, paths[name])


def check_tables_folder(folder: Path) -> None:
    """Refuse a folder in which `write_tables` would replace a table that it did not write."""
    paths = table_paths(folder)
    for name, ours in tables_of(Operations()).items():
        # The rows set aside are always written too, and no other program makes that table.
        if paths[name].is_file() and not (paths["set_aside"].is_file() and _is_like(paths[name], ours)):
            raise OffblockError("core.would_replace_other_file", path=paths[name])


def _is_like(path: Path, ours: pl.DataFrame) -> bool:
    try:
        with path.open("rb") as file:
            found = pl.read_parquet_schema(file)
    except (OSError, pl.exceptions.PolarsError):
        return False
    same = [name for name, kind in ours.schema.items() if found.get(name) == kind]
    return len(same) >= _LEAST_SAME_COLUMNS * ours.width


def _through_departures(updates: pl.DataFrame, legs: pl.DataFrame) -> pl.DataFrame:
    pairs = legs.filter(col("inbound_id").is_in(legs.filter("folded")["id"].implode()))
    updates = updates.join(
        pairs.select(id="inbound_id", departure="id").unique("id"), "id", "left", maintain_order="left"
    )
    field = pl.when(col("departure").is_null()).then("field").otherwise("inbound_" + col("field"))
    return updates.with_columns(id=pl.coalesce("departure", "id"), field=field).drop("departure")
