"""The assembled months of a long record, which wait on disk and are read back a span at a time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.ops import schema
from offblock.ops.operations import SCHEDULED, Operations

_ROWS_IN_A_GROUP = 32_768
"""A few days can be read without the rest of their month, but only in whole groups."""

_LONGEST_FORECAST = timedelta(days=31)
"""No row of a weather forecast holds for longer."""

_OF_LEGS = {"updates": schema.UPDATES, "tasks": schema.TASKS, "own_columns": schema.OWN_COLUMNS}
_NAME = ["carrier", "number", "origin", "destination", "sobt", "sibt"]
_NAMESAKE = pl.int_range(pl.len()).over(_NAME).alias("namesake")
"""Tells apart the legs that have one name, as those with no number may."""


class _Month(NamedTuple):
    start: datetime
    end: datetime
    times: pl.DataFrame
    """Each distinct scheduled `time`, with how many legs of the month are `before` it. The last time is `end`."""
    files: Mapping[str, Path | bytes]
    """For each table that has rows, its file or the content of that."""
    links: pl.DataFrame
    """Each leg whose inbound leg is in another month: its own `id`, and that leg's name."""

    def scan(self, table: str) -> pl.LazyFrame:
        return pl.scan_parquet(self.files[table], glob=False)

    def legs_before(self, time: datetime) -> int:
        place = self.times["time"].search_sorted(pl.Series([min(time, self.end)], dtype=schema.TIME)).item()
        return int(self.times["before"][place])


@dataclass(eq=False)
class StoredMonths:
    """Months are added in order, and their ids run on from one to the next."""

    _folder: Path
    _aircraft: pl.DataFrame
    _months: list[_Month] = field(default_factory=list)
    _legs: int = 0
    _resolved: pl.DataFrame | None = None

    @property
    def spans_with_flights(self) -> list[tuple[datetime, datetime]]:
        return [(month.start, month.end) for month in self._months if "flights" in month.files]

    def add(self, ops: Operations, start: datetime, end: datetime) -> None:
        """Keep what `ops` has from `start` up to `end`. It must also have the inbound legs of those flights."""
        own = ops.between(start, end)
        first_id = own.flights["id"][0] if len(own.flights) else 0

        def renumbered(name: str) -> pl.Expr:
            return (col(name).cast(pl.Int64) - first_id + self._legs).cast(pl.UInt32, strict=False)

        is_inbound_here = col("inbound_id").cast(pl.Int64).is_between(first_id, first_id + len(own.flights), "left")
        links = own.flights.select(renumbered("id"), "inbound_id").filter(~is_inbound_here)
        links = links.join(_names_of(ops.flights, links["inbound_id"]), "inbound_id").drop("inbound_id")
        flights = own.flights.with_columns(renumbered("id"), pl.when(is_inbound_here).then(renumbered("inbound_id")))
        tables = {
            "flights": flights.select(column.name for column in flights if column.count()),
            **{name: own.tables[name].with_columns(renumbered("id")) for name in _OF_LEGS},
            "weather": own.weather,
            "weather_forecasts": own.weather_forecasts.filter(col("valid_from") >= start),
        }
        paths = {name: self._folder / f"{name}-{len(self._months)}.parquet" for name in tables if len(tables[name])}
        for name, path in paths.items():
            write_to_wait(tables[name], path)
        self._months.append(_Month(start, end, _times_of(flights, end), paths, links))
        self._legs += len(flights)

    def between(self, start: datetime, end: datetime) -> Operations:
        """As `Operations.between`."""
        months = self._around(start, end)
        flights = self._flights(start, end)
        is_theirs = col("id").is_between(flights["id"][0], flights["id"][-1]) if len(flights) else pl.lit(False)
        updates, tasks, own_columns = (_table(months, name, columns, is_theirs) for name, columns in _OF_LEGS.items())
        weather = _table(months, "weather", schema.WEATHER, col("observed").is_between(start, end, closed="left"))
        with_earlier = self._around(start - _LONGEST_FORECAST, end)
        is_valid = (col("valid_to") > start) & (col("valid_from") < end)
        forecasts = _table(with_earlier, "weather_forecasts", schema.WEATHER_FORECASTS, is_valid)
        return Operations(
            flights=flights.update(self._links, on="id") if len(self._links) else flights,
            updates=updates,
            tasks=tasks,
            own_columns=own_columns,
            weather=weather.sort("airport", "observed"),
            weather_forecasts=forecasts.sort(schema.WEATHER_FORECAST_KEY),
            aircraft=self._aircraft,
        )

    def excerpt(self, start: datetime, end: datetime) -> "StoredMonths":
        """Only what `between` reads for that span, and with the content of each file in place of its path."""
        months = []
        for month in self._around(start - _LONGEST_FORECAST, end):
            needed = month.files.keys() if start < month.end else month.files.keys() & {"weather_forecasts"}
            months.append(month._replace(files={name: _content(month.files[name]) for name in needed}))
        return replace(self, _months=months, _resolved=self._links)

    def _flights(self, start: datetime, end: datetime) -> pl.DataFrame:
        def slices() -> Iterator[pl.DataFrame]:
            for month in self._around(start, end):
                if "flights" in month.files:
                    first, after = month.legs_before(start), month.legs_before(end)
                    yield month.scan("flights").slice(first, max(after - first, 0)).collect()

        return schema.conform(pl.concat([*slices()] or [pl.DataFrame()], how="diagonal").rechunk(), schema.FLIGHTS)

    def _around(self, start: datetime, end: datetime) -> list[_Month]:
        return [month for month in self._months if start < month.end and month.start < end]

    @property
    def _links(self) -> pl.DataFrame:
        """The `id` and `inbound_id` of each leg whose inbound leg was assembled with another month."""
        if self._resolved is None:
            self._resolved = self._resolve_links()
        return self._resolved

    def _resolve_links(self) -> pl.DataFrame:
        links = pl.concat(month.links for month in self._months)
        found = [links.select("id", inbound_id="id").clear()]
        for month in self._months:
            theirs = links.filter(SCHEDULED.is_between(month.start, month.end, closed="left"))
            if len(theirs):
                first, last = theirs.select(first=SCHEDULED.min(), last=SCHEDULED.max()).row(0)
                named = self._flights(first, last + timedelta(seconds=1)).select(*_NAME, _NAMESAKE, inbound_id="id")
                found.append(theirs.join(named, [*_NAME, "namesake"], nulls_equal=True).select("id", "inbound_id"))
        return pl.concat(found)


def _content(file: Path | bytes) -> bytes:
    return file.read_bytes() if isinstance(file, Path) else file


def _names_of(flights: pl.DataFrame, ids: pl.Series) -> pl.DataFrame:
    """The names of some legs, each with its id as `inbound_id`."""
    legs = flights.select("id", *_NAME)
    times = legs.filter(col("id").is_in(ids.implode())).select(SCHEDULED).to_series()
    return legs.filter(SCHEDULED.is_in(times.implode())).select(*_NAME, _NAMESAKE, inbound_id="id")


def _times_of(flights: pl.DataFrame, end: datetime) -> pl.DataFrame:
    times = flights.select(time=SCHEDULED).with_row_index("before").filter(col("time").ne_missing(col("time").shift()))
    return pl.concat([times, pl.DataFrame([(len(flights), end)], times.schema, orient="row")])


def _table(months: list[_Month], name: str, columns: pl.Schema, is_wanted: pl.Expr) -> pl.DataFrame:
    rows = (month.scan(name).filter(is_wanted).collect() for month in months if name in month.files)
    return pl.concat([columns.to_frame(), *rows], how="diagonal")


def write_to_wait(rows: pl.DataFrame, path: Path) -> None:
    """Write rows that do not fit in memory to a temporary file."""
    try:
        rows.write_parquet(path, compression="lz4", row_group_size=_ROWS_IN_A_GROUP)
    except (OSError, pl.exceptions.ComputeError) as error:
        raise OffblockError("reading.no_room", path=path.parent, cause=str(error)) from error
