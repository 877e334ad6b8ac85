"""Typed tables in, Operations out. Files, the event store and the simulator all end here."""

from dataclasses import dataclass, replace
from typing import Any

import polars as pl
from polars import col

from offblock.core.messages import Message
from offblock.ops import schema
from offblock.ops.assembly.exports import Exports
from offblock.ops.assembly.impossible_times import REFUSED, is_suspect, without_impossible_times
from offblock.ops.assembly.legs import legs_of
from offblock.ops.assembly.rejected_rows import PLACE, REPEAT, RejectedRows, placed
from offblock.ops.assembly.splicing import rows_of, spliced
from offblock.ops.assembly.tasks import tasks_in_columns, tasks_in_rows, tasks_of, with_updated_times
from offblock.ops.assembly.updates import TOLD, updates_of, with_first_destinations, with_last_values
from offblock.ops.fields import OWN_COLUMN_PREFIX
from offblock.ops.names import normalised
from offblock.ops.operations import Operations

MOST_CHUNKS = 32
"""Rows are added without copying the earlier ones, until they lie in this many pieces."""


@dataclass(frozen=True)
class Assembly:
    """A record with what it was made of, so that further updates cost only as much as the legs that they name."""

    logged: Operations
    """The record before any update, and with its impossible times."""
    places: pl.DataFrame
    """For each of its flights, the row that it came from."""
    placeholders: list[str]
    """The registrations that stand for no aircraft, such as SPARE."""
    told: pl.DataFrame
    """Every update as it was told, with the columns of TOLD."""
    refused: pl.DataFrame
    """The impossible times that are left out of `record`, with the columns of REFUSED."""
    record: Operations
    """The result: `logged` with the updates applied, and without the impossible times."""

    @property
    def as_told(self) -> Operations:
        """The flights and updates as their tables give them, with nothing refused or applied."""
        updates = self.told.select(*schema.UPDATES).sort("id", "known_at", maintain_order=True)
        return replace(self.logged, updates=updates)

    def with_updates(self, rows: pl.DataFrame) -> "Assembly":
        """The same as if these rows had come last in the table of updates."""
        rejected = RejectedRows()
        added = updates_of(placed(rows, "updates"), self.logged.flights, self.told, self.placeholders, rejected)
        record = replace(self.record, set_aside=pl.concat([self.record.set_aside, rejected.table()]))
        told = pl.concat([self.told, added], rechunk=self.told.n_chunks() > MOST_CHUNKS)
        return replace(self, told=told, record=record).reworked(added["id"])

    def reworked(self, ids: pl.Series) -> "Assembly":
        """With these legs worked out afresh from their logged rows and all their updates."""
        ids = ids.unique().sort()
        if ids.is_empty():
            return self
        is_reworked = col("id").is_in(ids.implode())
        told = self.told.filter(is_reworked).sort("id", "known_at", maintain_order=True)
        legs, updates, refused = without_impossible_times(self.logged.flights[ids].hstack(self.places[ids]), told)
        updates = with_first_destinations(updates.select(*schema.UPDATES), legs)
        last = updates.unique(["id", "field"], keep="last", maintain_order=True)
        reworked_rows = {
            "flights": with_last_values(legs.select(*schema.FLIGHTS), last),
            "updates": updates,
            "tasks": with_updated_times(self.logged.tasks[rows_of(self.logged.tasks, ids)], last),
        }
        tables: dict[str, Any] = {
            name: spliced(getattr(self.record, name), ids, rows) for name, rows in reworked_rows.items()
        }
        refused = pl.concat([self.refused.filter(~is_reworked), refused]).sort("id", maintain_order=True)
        emptied = pl.concat([self.logged.emptied, refused.select(*schema.EMPTIED)])
        return replace(self, refused=refused, record=replace(self.record, emptied=emptied, **tables))


def assemble(flights: pl.DataFrame, **tables: Any) -> Operations:
    """Only the finished record that `assembly_of` makes of these tables."""
    return assembly_of(flights, **tables).record


def assembly_of(
    flights: pl.DataFrame,
    *,
    updates: pl.DataFrame | None = None,
    tasks: pl.DataFrame | None = None,
    weather: pl.DataFrame | None = None,
    weather_forecasts: pl.DataFrame | None = None,
    aircraft: pl.DataFrame | None = None,
    exports: Exports | None = None,
) -> Assembly:
    """Build the record from tables that have any of the columns of `offblock.ops.schema`, in UTC, but no ids.

    Updates and tasks name a departure by its key and an arrival-only leg by the arrival key; `destination` and
    `registration` tell apart those with no number. An update of `inbound_<field>` goes to the paired inbound leg.
    `flights` may hold turnarounds: `inbound_number`, `inbound_sibt` and so on, `<task>_start` and `<task>_end`.
    A row that is set aside is listed under its `source` and `row`, if the table has such columns.
    If the rows come from `exports`, a flight may have another scheduled time in each.
    """
    rejected = RejectedRows()
    flights = placed(flights, "flights")
    legs, from_exports, id_of_row, placeholders = legs_of(flights, exports, rejected)
    told = schema.conform(from_exports, TOLD)
    if updates is not None and len(updates):
        told = pl.concat([told, updates_of(placed(updates, "updates"), legs, told, placeholders, rejected)])
    logged_tasks = tasks_in_columns(flights, id_of_row)
    if tasks is not None and len(tasks):
        logged_tasks.append(tasks_in_rows(placed(tasks, "tasks"), legs, told, rejected))
    own_columns = [name for name in legs.columns if name.startswith(OWN_COLUMN_PREFIX)]
    logged = Operations(
        flights=legs.select(*schema.FLIGHTS),
        tasks=tasks_of(logged_tasks, exports, rejected),
        own_columns=legs.select("id", *own_columns) if own_columns else schema.empty(schema.OWN_COLUMNS),
        weather=_one_row_each(weather, "weather", schema.WEATHER, ["airport", "observed"], rejected),
        weather_forecasts=_one_row_each(
            weather_forecasts, "weather_forecasts", schema.WEATHER_FORECASTS, schema.WEATHER_FORECAST_KEY, rejected
        ),
        aircraft=_one_row_each(aircraft, "aircraft", schema.AIRCRAFT, ["registration"], rejected),
        set_aside=rejected.table(),
        emptied=rejected.cells(),
    )
    assembly = Assembly(logged, legs.select(*PLACE), placeholders, told, schema.empty(REFUSED), logged)
    with_suspect_times = legs["id"].filter(legs.select(is_suspect()).to_series())
    return assembly.reworked(pl.concat([told["id"], with_suspect_times]))


def _one_row_each(
    rows: pl.DataFrame | None, source: str, columns: pl.Schema, key: list[str], rejected: RejectedRows
) -> pl.DataFrame:
    """One row for each key, in order. A later row fills in or corrects an earlier one."""
    if rows is None or rows.is_empty():
        return schema.empty(columns)
    rows = normalised(schema.conform(placed(rows, source), pl.Schema({**columns, **PLACE})))
    rows = rejected.keep_sound(rows, {Message("assembly.no_value", column=name): col(name).is_null() for name in key})
    if len(repeats := rows.filter(~pl.struct(key).is_first_distinct())):
        rejected.add(repeats, REPEAT)
        rows = rows.group_by(key).agg(pl.all().last(ignore_nulls=True))
    return rows.select(*columns).sort(key)
