"""From Operations to the facts that would have told the same story, and from facts to events."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import polars as pl
from polars import col

from offblock.ops import schema
from offblock.ops.assembly.merged_legs import ALWAYS_KNOWN_BEFORE
from offblock.ops.assumed_arrivals import implies_inbound_sibt
from offblock.ops.fields import (
    DECIDED,
    FLAG_FIELDS,
    FROM_THE_START,
    INBOUND_PREFIX,
    NUMBER_FIELDS,
    OUTCOME_FLAGS,
    OUTCOMES,
    PLANNED,
    TIME,
    as_text,
)
from offblock.ops.instants import to_times
from offblock.ops.operations import SCHEDULED, Operations
from offblock.ops.schema import NAMING
from offblock.ops.timeline import Timeline, present
from offblock.store.events import StoredEvent, canonical, key_of
from offblock.store.events_to_tables import PAIRING, with_names
from offblock.store.store import ENTRY_TABLES, Batch, StoredEntry

_LEG_FACTS = pl.Schema({"leg": pl.Int64, "known_at": TIME, "field": pl.String, "value": pl.String, "dated": pl.Boolean})


def batch_of(ops: Operations, facts: pl.DataFrame | None = None) -> Batch:
    """The whole record, ready to store; or its weather and fleet list with only some `facts`."""
    entries = [entry for kind in ENTRY_TABLES for entry in StoredEntry.each_of(kind, getattr(ops, kind))]
    return Batch(_as_events(facts_in(ops).drop_nulls("known_at") if facts is None else facts), entries)


def facts_in(ops: Operations, *, first_times: pl.Series | None = None, denials: bool = False) -> pl.DataFrame:
    """Every fact as `flight, known_at, field, value, dated`, in the order in which they became known.

    A fact is `dated` if it is an update, which came with a time of its own. The others count as known when the timeline
    says, if ever. `first_times` are the times for the flights' keys, and `denials` adds the flags that are false.
    """
    timeline = Timeline(ops)
    legs = timeline.legs.with_row_index("leg").with_columns(col("leg").cast(pl.Int64))
    names = legs.select(NAMING)
    if first_times is not None:
        departs = col("sobt").is_not_null()
        names = names.with_columns(
            sobt=pl.when(departs).then(first_times), sibt=pl.when(departs).then("sibt").otherwise(first_times)
        )
    updates = ops.updates.with_columns(leg=pl.Series(timeline.rows_of(ops.updates["id"])), dated=True)
    updates = updates.filter(col("leg") >= 0, col("known_at") > FROM_THE_START)
    parts = (*_outcomes(timeline, legs, denials), _vehicle_arrivals(ops, legs), updates)
    changes = pl.concat(schema.conform(part, _LEG_FACTS) for part in parts)

    # An arrival with no number has no name but that of its departure, and so is told as that one's `inbound_` fields.
    inbound_rows = timeline.rows_of(legs["inbound_id"])
    inbound = names[present(inbound_rows)]
    is_nameless = inbound.select(pl.all_horizontal(col("number", "sobt").is_null()) & col("sibt").is_not_null())
    departures = np.flatnonzero(is_nameless.to_series())
    # For each leg, the leg under whose key its facts are told: itself, or the departure of a nameless arrival.
    told_under = legs["leg"].clone().scatter(inbound_rows[departures], departures)
    has_own_key = pl.lit(told_under).gather("leg") == col("leg")
    changes = changes.with_columns(
        field=pl.when(has_own_key).then("field").otherwise(INBOUND_PREFIX + col("field")),
        leg=pl.lit(told_under).gather("leg"),
    )
    plans = _plans(legs.join(ops.own_columns, "id", "left", maintain_order="left"), inbound, changes)
    is_implied = pl.lit(implies_inbound_sibt(legs, signs=("carrier", "number", "origin"))).gather("leg")
    plans = plans.filter(has_own_key, ~(is_implied & (col("field") == "inbound_sibt")))

    facts = pl.concat([plans, changes]).sort("known_at", maintain_order=True)
    keys = pl.Series([canonical(key_of(leg)) for leg in names.iter_rows(named=True)], dtype=pl.String)
    flight = keys.gather(facts["leg"]).alias("flight")
    return facts.select(flight, "known_at", "field", "value", col("dated").fill_null(False))


def _plans(legs: pl.DataFrame, inbound: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """Each leg's plan and pairing, from when they were posted. A log does not say, so they come before all else."""
    inbound = inbound.with_columns(pl.when(col("number").is_null()).then("registration"))
    inbound = inbound.select(pl.when(col("sibt").is_not_null()).then(pl.all()).name.prefix(INBOUND_PREFIX))
    before_changes = changes.group_by("leg").agg(before_changes=col("known_at").min() - timedelta(seconds=1))
    plans = legs.hstack(inbound).join(before_changes, "leg", "left", maintain_order="left")

    # The airport that is in a leg's key need not be told again.
    departs = col("sobt").is_not_null()
    plans = plans.with_columns(
        pl.when(~departs).then("origin"),
        pl.when(departs).then("destination"),
        pl.when("simulated").then("simulated"),
        known_at=pl.coalesce("posted_at", pl.min_horizontal(SCHEDULED - ALWAYS_KNOWN_BEFORE, "before_changes")),
    )
    own_columns = [name for name in legs.columns if name.startswith(schema.OWN_COLUMN_PREFIX)]
    fields = ["origin", "destination", *PLANNED, "simulated", "codeshares", *own_columns]
    facts = [_column_as_facts(plans, name, col("known_at")) for name in fields]
    paired_at = pl.coalesce("paired_at", "known_at")
    facts += [_column_as_facts(plans, name, paired_at) for name in (*PAIRING, "inbound_registration")]
    return schema.conform(pl.concat(facts), _LEG_FACTS)


def _outcomes(timeline: Timeline, legs: pl.DataFrame, denials: bool) -> Iterator[pl.DataFrame]:
    """The actual times, flags, counts and causes that have no updates, dated as the timeline dates them."""
    task_times = [f"{task}_{side}" for task in timeline.task_names for side in ("start", "end")]
    filled_outcomes = [name for name in OUTCOMES if name != "destination" and legs[name].count()]
    for name in (*task_times, *filled_outcomes):
        fact = timeline.fact(name)
        only_where_true = name in OUTCOME_FLAGS and not denials
        rows = np.flatnonzero(fact.values > 0 if only_where_true else ~np.isnan(fact.values))
        values = to_times(fact.values[rows]) if fact.happens else legs[name].gather(rows)
        yield _column_as_facts(pl.DataFrame({"leg": rows, name: values}), name, pl.lit(to_times(fact.known[rows])))


def _vehicle_arrivals(ops: Operations, legs: pl.DataFrame) -> pl.DataFrame:
    """When each task's vehicle came, unless updates tell that. No forecast reads these, so no timeline has them."""
    arrived = col("vehicle_arrived")
    tasks = ops.tasks.filter(arrived.is_not_null()).with_columns(field=col("task") + "_vehicle_arrived")
    tasks = tasks.join(ops.updates, ["id", "field"], "anti").join(legs.select("id", "leg", "posted_at"), "id")
    return tasks.select("leg", "field", known_at=pl.max_horizontal(arrived, "posted_at"), value=as_text(arrived, TIME))


def _column_as_facts(legs: pl.DataFrame, name: str, known_at: pl.Expr) -> pl.DataFrame:
    value = as_text(pl.nth(legs.get_column_index(name)), legs.schema[name])
    facts = legs.with_columns(known_at=known_at, field=pl.lit(name), value=value)
    return facts.select("leg", "known_at", "field", "value").drop_nulls("value")


def _as_events(facts: pl.DataFrame) -> list[StoredEvent]:
    """The facts of each flight and instant as one event, spelled as `canonical` would spell it."""
    entries = facts.with_columns(entry=_as_json_text("field") + ":" + _value_as_json())
    entries = entries.unique(["flight", "known_at", "field"], keep="last").sort("known_at", "flight", "field")
    events = entries.group_by("flight", "known_at", maintain_order=True).agg(col("entry").str.join(","))
    rows = with_names(events).select(
        SCHEDULED.dt.epoch("us"), "flight", col("known_at").dt.epoch("us"), changes="{" + col("entry") + "}"
    )
    return [StoredEvent.from_json(*row) for row in rows.iter_rows()]


def _value_as_json() -> pl.Expr:
    name = col("field").str.strip_prefix(INBOUND_PREFIX)
    as_number = as_text(col("value").cast(pl.Float64, strict=False), pl.Float64)
    is_flag = name.is_in([*FLAG_FIELDS, "simulated", DECIDED])
    encoded = pl.when(name.is_in(NUMBER_FIELDS)).then(as_number).when(is_flag).then("value")
    return encoded.otherwise(_as_json_text("value")).fill_null("null")


def _as_json_text(column: str) -> pl.Expr:
    """Each text in quotes, with JSON's escapes. Polars encodes only structs, so the text is cut out of `{"v":…}`."""
    return pl.struct(v=column).struct.json_encode().str.slice(len('{"v":')).str.strip_suffix("}")
