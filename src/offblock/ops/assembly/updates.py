"""Updates, checked and tied to their legs. Each says: from `known_at` on, this `field` has this `value`."""

import polars as pl
from polars import col

from offblock.core.messages import Message
from offblock.ops import schema
from offblock.ops.airports import iata
from offblock.ops.assembly.named_legs import with_leg_ids
from offblock.ops.assembly.rejected_rows import PLACE, REPEAT, RejectedRows, may_have_repeats
from offblock.ops.fields import (
    DECIDED,
    FIELDS,
    FLAG_FIELDS,
    FROM_THE_START,
    INBOUND_PREFIX,
    NUMBER_FIELDS,
    OUTCOME_FLAGS,
    OUTCOMES,
    TASK_FIELD,
    TIME,
    TIME_FIELDS,
    UPDATABLE,
    from_text,
    time_in,
)
from offblock.ops.names import registration, respelled, task_name

TOLD = pl.Schema({**schema.UPDATES, **PLACE})
"""An update with the `source` and `row` that it came from."""

EARLIEST_ESTIMATE = pl.duration(hours=12)
LATEST_ESTIMATE = pl.duration(hours=23)
"""An estimate may lie this long before its leg's schedule, or this long after both the schedule and its own issue.

Beyond that it is more likely a slip in the date. The limit is under a day so that the commonest slip is caught.
"""

FURTHEST_RETIMING = pl.duration(days=3)
"""An update of SOBT or SIBT that moves it further than this is taken for a slip."""

LONGEST_BLOCK = pl.duration(hours=20)
"""A leg with no SIBT is taken to be due in no later than this after its SOBT."""

_LARGEST_NUMBER = 1e9
"""A larger value would not fit its column."""

_FIELD = col("field")
_VALUE = col("value")
_AS_NUMBER = _VALUE.cast(pl.Float64, strict=False)


def holds_time(field: pl.Expr) -> pl.Expr:
    """Whether the field of that name has a time as its value."""
    return field.str.strip_prefix(INBOUND_PREFIX).is_in(TIME_FIELDS) | field.str.contains(TASK_FIELD)


def told_by_feeds(updates: pl.DataFrame) -> pl.DataFrame:
    """The updates without editors' decisions, which are no sign that a feed works."""
    decisions = updates.filter(_FIELD == DECIDED, _VALUE == "true")
    return updates.join(decisions, ["id", "known_at"], "anti") if len(decisions) else updates


def updates_of(
    rows: pl.DataFrame, legs: pl.DataFrame, told: pl.DataFrame, placeholders: list[str], rejected: RejectedRows
) -> pl.DataFrame:
    """The usable rows with the columns of TOLD. The others are listed in `rejected`.

    `legs` has every leg, in the row that its id gives. `told` are the updates so far, whose retimings let a row name a
    leg by a later time. An update to a registration in `placeholders` means that the leg has no aircraft.
    """
    rows = with_leg_ids(rows, schema.UPDATES, legs, told)
    field = respelled(rows["field"], task_name)
    is_of_inbound = field.str.starts_with(INBOUND_PREFIX).fill_null(False)
    rows = rows.with_columns(
        _names_no_leg=col("id").is_null(),
        field=field.str.strip_prefix(INBOUND_PREFIX),
        id=pl.when(is_of_inbound).then(legs["inbound_id"].gather(rows["id"])).otherwise("id"),
    )
    time_fields = rows.select(_FIELD.unique()).filter(holds_time(_FIELD)).to_series()
    rows = rows.with_columns(_holds_time=_FIELD.is_in(time_fields.implode()), _time=time_in(_VALUE))
    is_known_field = col("_holds_time") | _FIELD.is_in([*UPDATABLE, DECIDED])
    is_unreadable = (
        (col("_holds_time") & col("_time").is_null())
        | (_FIELD.is_in(NUMBER_FIELDS) & ~(_AS_NUMBER.abs() <= _LARGEST_NUMBER).fill_null(False))
        | (_FIELD.is_in(FLAG_FIELDS) & ~_VALUE.is_in(["true", "false"]))
    )
    faults = {
        Message("assembly.no_such_flight"): col("_names_no_leg"),
        Message("assembly.no_inbound_to_update"): col("id").is_null(),
        Message("assembly.no_known_at"): col("known_at").is_null(),
        Message("assembly.unknown_field"): ~is_known_field.fill_null(False),
        Message("assembly.unsuitable_value"): is_unreadable & _VALUE.is_not_null(),
        Message("assembly.far_off_estimate"): _is_far_off(
            legs["sobt"].gather(rows["id"]), legs["sibt"].gather(rows["id"])
        ),
    }
    if may_have_repeats(rows.select(*schema.UPDATES)):
        faults[REPEAT] = ~pl.struct(*schema.UPDATES).is_last_distinct()
    updates = rejected.keep_sound(rows, faults).select(*TOLD)
    spellings = {
        "registration": lambda text: None if registration(text) in placeholders else registration(text),
        "destination": iata,
    }
    for name, spell in spellings.items():
        places = (updates["field"] == name).arg_true()
        if len(places):
            updates = updates.with_columns(updates["value"].scatter(places, respelled(updates["value"][places], spell)))
    # A destination is corrected, but never taken back.
    return updates.filter((_FIELD != "destination") | _VALUE.is_not_null())


def _is_far_off(sobt: pl.Series, sibt: pl.Series) -> pl.Expr:
    """Whether an update is an estimate or a retiming too far from its leg's schedule to be believed."""
    due_out = pl.coalesce(sobt, sibt)
    due_in = pl.coalesce(sibt, pl.lit(sobt) + LONGEST_BLOCK)
    due = pl.when(_FIELD.is_in(["eldt", "eibt", "sibt"])).then(due_in).otherwise(due_out)
    time = col("_time")
    after_schedule_and_issue = time - pl.max_horizontal(due, "known_at")
    is_far_estimate = (due_out - EARLIEST_ESTIMATE > time) | (after_schedule_and_issue > LATEST_ESTIMATE)
    is_far_retiming = (time - due).abs() > FURTHEST_RETIMING
    return (_FIELD.is_in(schema.ESTIMATES) & is_far_estimate) | (_FIELD.is_in(["sobt", "sibt"]) & is_far_retiming)


def with_first_destinations(updates: pl.DataFrame, legs: pl.DataFrame) -> pl.DataFrame:
    """The updates, with one more that keeps the first destination of each leg whose destination they correct."""
    corrections = updates.filter(_FIELD == "destination")
    if corrections.is_empty():
        return updates
    lacking = corrections.filter(col("known_at").min().over("id") > FROM_THE_START)
    first = legs.join(lacking, "id", "semi").select(
        "id", known_at=pl.lit(FROM_THE_START, TIME), field=pl.lit("destination"), value="destination"
    )
    return pl.concat([first, updates]).sort("id", "known_at", maintain_order=True)


def with_last_values(legs: pl.DataFrame, last: pl.DataFrame) -> pl.DataFrame:
    """The legs, which are sorted by id, with the value of each outcome that its `last` update gives."""
    for (name,), changes in last.filter(_FIELD.is_in(OUTCOMES)).group_by("field"):
        values = changes.select(from_text(_VALUE, FIELDS[name].type)).to_series()
        values = values.fill_null(False) if name in OUTCOME_FLAGS else values
        legs = legs.with_columns(legs[name].clone().scatter(legs["id"].search_sorted(changes["id"]), values))
    return legs
