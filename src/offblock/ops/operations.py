"""One record of operations, whatever files or messages it came from."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import polars as pl
from polars import col

from offblock.ops import schema

SCHEDULED = pl.coalesce("sobt", "sibt")
"""A leg's place in time: its SOBT, or its SIBT where the log holds only the arrival."""


@dataclass(frozen=True, eq=False, repr=False)
class Operations:
    """Flights, and what else is known of them, as the tables of `offblock.ops.schema`.

    `flights` is sorted by scheduled time and then key, and `id` rises in that order.
    """

    flights: pl.DataFrame = field(default_factory=partial(schema.empty, schema.FLIGHTS))
    updates: pl.DataFrame = field(default_factory=partial(schema.empty, schema.UPDATES))
    """Changes to flights, each with the time when it became known."""
    tasks: pl.DataFrame = field(default_factory=partial(schema.empty, schema.TASKS))
    weather: pl.DataFrame = field(default_factory=partial(schema.empty, schema.WEATHER))
    aircraft: pl.DataFrame = field(default_factory=partial(schema.empty, schema.AIRCRAFT))
    set_aside: pl.DataFrame = field(default_factory=partial(schema.empty, schema.SET_ASIDE))
    """The input rows that could not be used, each with its place and reason."""
    weather_forecasts: pl.DataFrame = field(default_factory=partial(schema.empty, schema.WEATHER_FORECASTS))
    emptied: pl.DataFrame = field(default_factory=partial(schema.empty, schema.EMPTIED))
    """The input cells that could not be used, in rows that were kept."""
    own_columns: pl.DataFrame = field(default_factory=partial(schema.empty, schema.OWN_COLUMNS))
    """Further columns of the user's flights, which a model may be told to read."""
    files: tuple[str, ...] = ()
    """The names of the files and folders that it was read from."""
    paths: tuple[Path, ...] = ()
    """Where those are, so that no output replaces them."""

    @property
    def tables(self) -> dict[str, pl.DataFrame]:
        return {name: table for name, table in vars(self).items() if isinstance(table, pl.DataFrame)}

    def __repr__(self) -> str:
        counts = (f"{len(table):,} {name}" for name, table in self.tables.items() if len(table) or name == "flights")
        return f"<{'Simulated operations' if self.simulated else 'Operations'}: {', '.join(counts)}>"

    @property
    def simulated(self) -> bool:
        return bool(self.flights["simulated"].any())

    @property
    def span(self) -> tuple[datetime, datetime] | None:
        """The first and last SOBT, if there is any departure."""
        first, last = self.flights.select(first=col("sobt").min(), last=col("sobt").max()).row(0)
        return None if first is None else (first, last)

    @property
    def departures(self) -> pl.DataFrame:
        """Each distinct `sobt`, in order, with how many of its departures are `flown`: left, and not cancelled."""
        left = pl.coalesce("aobt", "atot").is_not_null() & ~col("cancelled").fill_null(False)
        return self.flights.select("sobt", flown=left).drop_nulls().group_by("sobt", maintain_order=True).sum()

    def stretches(self) -> Iterator["Operations"]:
        """A record in memory is its own only stretch. One on disk gives a month at a time."""
        yield self

    def between(self, start: datetime, end: datetime) -> "Operations":
        """The legs scheduled from `start` up to `end`, with all that belongs to them. Ids stay as they are."""
        first, last = self.flights.select(SCHEDULED.search_sorted(pl.Series([start, end], dtype=schema.TIME)))[:, 0]
        flights = self.flights[first:last]

        def theirs(table: pl.DataFrame) -> pl.DataFrame:
            return table.filter(col("id").is_in(flights["id"].implode())) if len(table) else table

        return replace(
            self,
            flights=flights,
            updates=theirs(self.updates),
            own_columns=theirs(self.own_columns),
            tasks=theirs(self.tasks),
            weather=self.weather.filter(col("observed").is_between(start, end, closed="left")),
            weather_forecasts=self.weather_forecasts.filter(col("valid_to") > start, col("valid_from") < end),
        )
