"""Adding a few updates to a large record, without assembling it again."""

from dataclasses import replace

import polars as pl
from polars import col

from offblock.ops import assemble_events as events
from offblock.ops import schema
from offblock.ops.assemble import withdraw
from offblock.ops.operations import Operations
from offblock.ops.sieve import Sieve, placed


def amended(ops: Operations, updates: pl.DataFrame) -> Operations:
    """What `assemble` would have given had `updates` come last in its table. `ops` must be whole, as it gave it."""
    sieve, legs = Sieve(), ops.flights.with_columns(withdrawn_at=pl.lit(None, schema.TIME))
    if len(ops.withdrawn):
        legs = legs.merge_sorted(ops.withdrawn, "id")
    added = events.updates_of(placed(updates, "updates"), legs, sieve)
    touched = col("id").is_in(added["id"].unique().implode())

    def spliced(table: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
        return table.filter(~touched).merge_sorted(theirs, "id")

    changes = pl.concat([ops.updates.filter(touched), added]).unique(keep="last", maintain_order=True)
    changes = changes.sort("id", "known_at", maintain_order=True)
    last = events.last_updates(changes)
    kept, withdrawn = withdraw(placed(events.with_last_values(legs, last).filter(touched), "flights"), last, sieve)
    return replace(
        ops,
        flights=spliced(ops.flights, kept),
        withdrawn=spliced(ops.withdrawn, withdrawn),
        updates=spliced(ops.updates, changes),
        tasks=spliced(ops.tasks, events.tasks_of([ops.tasks.filter(touched)], last, sieve)),
        set_aside=pl.concat([ops.set_aside, sieve.listed()]),
    )
