"""When the cancellations in a plain export became known.

A plain log does not say when a flight was cancelled, so that counts as known only from its scheduled time. But an
export that was taken during the day lists flights that are still to come and are already cancelled. Those were known
when it was taken, which was at about its last actual time, and no later than its file was written.
"""

from dataclasses import replace
from datetime import datetime

import polars as pl
from polars import col

from offblock.ops import schema
from offblock.ops.assembly.exports import Exports
from offblock.ops.fields import MOVEMENTS
from offblock.ops.operations import SCHEDULED, Operations

FEWEST_MOVEMENTS = 20
"""With fewer flights that have moved, the last of them says little about when the export was taken."""


def movements_of(ops: Operations) -> pl.DataFrame:
    """One row, with the `count` of the record's flights that have moved and their `last` actual time."""
    return ops.flights.select(
        count=pl.max_horizontal(col(MOVEMENTS).count()), last=pl.max_horizontal(col(MOVEMENTS).max())
    )


def export_time(movements: pl.DataFrame, modified: datetime | None) -> datetime | None:
    """About when an export was taken, from `movements_of` each of its stretches, or else when it was `modified`."""
    count, last = movements.select(col("count").sum(), col("last").max()).row(0)
    return last if count >= FEWEST_MOVEMENTS else modified


def with_cancellations_known(ops: Operations, exported: datetime | None) -> Operations:
    """The record with an update, at the time `exported`, for each cancelled flight that was still to come then."""
    if exported is None:
        return ops
    already_timed = ops.updates.filter(col("field") == "cancelled")["id"]
    ahead = ops.flights.select("id", "cancelled", scheduled=SCHEDULED).filter("cancelled", col("scheduled") > exported)
    ahead = ahead.filter(~col("id").is_in(already_timed.implode()))
    if ahead.is_empty():
        return ops
    added = ahead.select("id", known_at=pl.lit(exported, schema.TIME), field=pl.lit("cancelled"), value=pl.lit("true"))
    return replace(ops, updates=pl.concat([ops.updates, added]).sort("id", "known_at", maintain_order=True))


def early_cancellations(said: pl.DataFrame, legs: pl.DataFrame, exports: Exports) -> pl.DataFrame:
    """Updates for the cancelled `legs` that one of several exports showed as cancelled before they were due.

    `said` has each row's `id`, `_export` and `cancelled`. Only a word that its source never took back counts.
    """
    cancelled = legs.select("id", "cancelled", scheduled=SCHEDULED).filter("cancelled").drop("cancelled")
    said = (
        said.filter(col("id").is_in(cancelled["id"].implode()))
        .drop_nulls()
        .join(cancelled, "id")
        .join(exports.table(), "_export")
        .sort("_export", descending=True)
    )
    lasting = said.filter(col("cancelled").cum_min().over("id", "source"))
    known = lasting.group_by("id", "scheduled").agg(known_at=col("taken_at").min())
    early = known.filter(col("known_at") < col("scheduled")).sort("id")
    return early.with_columns(field=pl.lit("cancelled"), value=pl.lit("true")).select(*schema.UPDATES)
