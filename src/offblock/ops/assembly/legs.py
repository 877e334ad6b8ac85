"""From rows of flights and turnarounds to legs: one for each flight, in order, with ids.

A turnaround is a row that holds a departure and, in columns named `inbound_*`, the leg that brought its aircraft.
It is split into those two legs. All the legs that name the same flight are then merged into one.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import polars as pl
from polars import col

from offblock.core.meanwhile import meanwhile
from offblock.core.messages import Message
from offblock.ops import schema
from offblock.ops.assembly.cancellations import early_cancellations
from offblock.ops.assembly.codeshares import with_operating_numbers
from offblock.ops.assembly.exports import Exports
from offblock.ops.assembly.merged_legs import Merged, merged_legs
from offblock.ops.assembly.numbering import numbered
from offblock.ops.assembly.placeholders import placeholder_registrations
from offblock.ops.assembly.rejected_rows import PLACE, RejectedRows, out_of_range
from offblock.ops.assembly.retimings import STAGE, retimed_rows
from offblock.ops.assumed_arrivals import ASSUMED_SIBT, SIGNS_OF_AN_INBOUND
from offblock.ops.fields import OUTCOME_FLAGS, OWN_COLUMN_PREFIX
from offblock.ops.identity import LegKey
from offblock.ops.names import as_texts, normalised
from offblock.ops.operations import SCHEDULED

LEG = {name: kind for name, kind in schema.FLIGHTS.items() if name not in ("id", "inbound_id", "sibt_assumed")}
"""The columns that a reader may give for a leg."""

INBOUND = ["carrier", "number", "origin", "sibt", "aldt", "aibt", "registration", "cancelled", "diverted"]
"""What a turnaround may say of its inbound leg, as `inbound_<name>`."""

_WORKING = pl.Schema(
    {
        "_leg": pl.UInt32,  # the leg's number before merging: its row, plus the number of rows for an inbound half
        "_inbound_leg": pl.UInt32,  # that number for its inbound half
        "_departure_name": pl.String,  # for an inbound half, its departure, which may be all that tells it from others
        "_from_turnaround": pl.Boolean,  # whether it is the inbound half of a row that has a departure too
        "_is_codeshare": pl.Boolean,  # whether it came under another airline's number
        "_told": schema.TIME,  # for a row of a retimed flight, the scheduled time that the row itself gave
        "_export": pl.Int64,  # the number of the export that it came in
        "_is_outdated": pl.Boolean,  # whether another row of its export, or of an earlier one, has a newer time
    }
)
# Names are compared, sorted and moved as integers, which halves the time for a large table.
_CODED = dict.fromkeys(("carrier", "number", "origin", "destination", "registration"), pl.Categorical())
_MARKS = dict.fromkeys(("is_codeshare", "sibt_assumed"), pl.Boolean())
_LEGS = pl.Schema({**LEG, **_CODED, **PLACE, **_MARKS, **_WORKING})
_OF_INBOUND = [*INBOUND, "sibt_assumed"]
"""With `inbound_sibt_assumed`, a reader or the store says that there is an inbound leg, although it has no SIBT."""

_TURNAROUNDS = pl.Schema({**_LEGS, **{f"inbound_{name}": _LEGS[name] for name in _OF_INBOUND}})

_DEPARTS = col("sobt").is_not_null()
_UNNUMBERED = col("number").is_null()
_SECONDS = SCHEDULED.to_physical() // 1_000_000
_IDENTITY = {
    # Hardly any schedule has seconds, and a key with one value takes no room.
    "minute": _SECONDS // 60,
    "second": _SECONDS % 60,
    "carrier": col("carrier"),
    "number": col("number"),
    "airport": pl.when(_DEPARTS).then("origin").otherwise("destination"),
    "departs": _DEPARTS,
    "other_end": pl.when(_UNNUMBERED).then(pl.when(_DEPARTS).then("destination").otherwise("origin")),
    "aircraft": pl.when(_UNNUMBERED).then(pl.coalesce("registration", col("_departure_name").cast(pl.Categorical))),
}
"""Legs that agree in all of these are one flight. Ids rise in this order too."""

_UNUSABLE = {
    Message("assembly.no_schedule"): SCHEDULED.is_null(),
    Message("assembly.no_airport"): _IDENTITY["airport"].is_null(),
    Message("assembly.schedule_out_of_range"): out_of_range(SCHEDULED),
    Message("assembly.due_in_before_due_out"): col("sibt") < col("sobt"),
}


class AssembledLegs(NamedTuple):
    table: pl.DataFrame
    updates: pl.DataFrame
    """The retimings and early cancellations that the exports gave."""
    id_of_row: pl.Series
    """For each row that was given, the id of its leg: the departure if it has one, or null if it was set aside."""
    placeholders: list[str]
    """The registrations that were found to stand for no aircraft."""


def legs_of(rows: pl.DataFrame, exports: Exports | None, rejected: RejectedRows) -> AssembledLegs:
    """The legs of `rows`. A row with `is_codeshare` is merged into the flight with the same airports and time."""
    names = pl.selectors.by_name(*_CODED, *(f"inbound_{name}" for name in _CODED), require_all=False)
    rows = rows.with_columns((names - pl.selectors.categorical()).cast(pl.String), _leg=pl.int_range(pl.len()))
    legs = normalised(_split_turnarounds(rows).rechunk())
    legs = legs.with_columns(_usable=rejected.check(legs, _UNUSABLE), _arrival_only=~_DEPARTS)
    legs = _matched_to_departures(_under_first_times(legs, exports) if exports else legs)
    # Flights with no number are told apart by their registration, even by one that is only a placeholder.
    registrations = legs["registration"]
    first_order = meanwhile(partial(_order_of, legs), rows=len(legs))
    # Few logs have placeholders, so the codeshares are looked for without waiting for those.
    with_all_registrations = meanwhile(partial(with_operating_numbers, legs), rows=len(legs))
    as_numbered, placeholders = _without_placeholders(legs, first_order, rejected)
    legs = with_operating_numbers(as_numbered) if placeholders else with_all_registrations()
    order = first_order() if legs is as_numbered else _order_of(legs.with_columns(registrations))

    # This is indexed by `_leg`. Its first half is for the rows themselves, and its second for their inbound halves.
    id_of_leg = pl.repeat(None, 2 * len(rows), dtype=pl.UInt32, eager=True)
    id_of_leg.scatter(legs["_leg"].gather(order["place"]), order["id"])
    is_paired = legs.select(col("_inbound_leg").count()).item()
    legs = legs.with_columns(inbound_id=id_of_leg.gather(legs["_inbound_leg"]) if is_paired else col("_inbound_leg"))
    said = legs.select("_export", "cancelled")
    legs, updates = _one_leg_for_each_id(legs, order, exports, rejected)
    if exports and len(exports.oldest_first) > 1:
        updates = pl.concat([updates, early_cancellations(said[order["place"]].hstack([order["id"]]), legs, exports)])
    texts = [meanwhile(partial(as_texts, legs[name]), rows=len(legs)) for name in _CODED]
    legs = legs.with_columns(col(*OUTCOME_FLAGS, "simulated").fill_null(False), *(text() for text in texts))
    id_of_row = id_of_leg[: len(rows)].fill_null(id_of_leg[len(rows) :])
    return AssembledLegs(legs, updates, id_of_row, placeholders)


def _order_of(legs: pl.DataFrame) -> pl.DataFrame:
    """A row for each usable leg, sorted by _IDENTITY: its `place`, or row number in `legs`, and its flight's `id`."""
    return numbered(legs.select(**_IDENTITY), legs["_usable"])


def _without_placeholders(
    legs: pl.DataFrame, order_of_legs: Callable[[], pl.DataFrame], rejected: RejectedRows
) -> tuple[pl.DataFrame, list[str]]:
    """The legs with null for each registration that stands for no aircraft, and the list of those registrations."""
    counted = legs.select(pl.when("_usable").then("registration"), "origin", "destination", "sobt", "sibt")
    has_several_exports = legs.select(col("_export").min() != col("_export").max()).item()
    has_shared_id = (col("id") == col("id").shift()).any()
    if has_several_exports and (order := order_of_legs()).select(has_shared_id).item():
        # After a swap, two exports show one aircraft on two flights at once. So only a flight's last export counts.
        named = (
            legs.select(*counted.columns, "_export", "_told")[order["place"]]
            .with_columns(order["id"])
            .drop_nulls("registration")
        )
        counted = named.filter(col("_export") == col("_export").max().over("id"))
        # A retimed row has its flight's first SOBT by now, which does not go with its own SIBT.
        counted = counted.with_columns(sobt=pl.when(_DEPARTS).then(pl.coalesce("_told", "sobt")))
    placeholders = placeholder_registrations(counted)
    if placeholders.is_empty():
        return legs, []
    is_placeholder = col("registration").is_in(placeholders.implode())
    rejected.add_cells(legs.filter(is_placeholder, "_usable"), "registration", Message("assembly.placeholder"))
    return legs.with_columns(pl.when(~is_placeholder).then("registration")), placeholders.to_list()


def _split_turnarounds(rows: pl.DataFrame) -> pl.DataFrame:
    """Each turnaround as its departure and its inbound leg."""
    own = {name: pl.String() for name in rows.columns if name.startswith(OWN_COLUMN_PREFIX)}
    columns = pl.Schema({**_LEGS, **own})
    if not any(f"inbound_{name}" in rows for name in INBOUND):
        return schema.conform(rows, columns)
    rows = schema.conform(rows, pl.Schema({**_TURNAROUNDS, **own}))
    signs = ("sibt", "sibt_assumed", *SIGNS_OF_AN_INBOUND)
    has_inbound = pl.any_horizontal(col(f"inbound_{name}").is_not_null() for name in signs)
    has_departure = pl.any_horizontal(col("number", "sobt", "aobt", "atot").is_not_null())
    inbound_leg = col("_leg") + len(rows)
    departure_name = pl.concat_str("number", "destination", col("sobt").dt.epoch("s"), separator=" ", ignore_nulls=True)
    # These belong to the departure, and to the arrival only in a row that has no departure.
    of_the_row = ("stand", "remote_stand", *own)
    arrivals = rows.filter(has_inbound).with_columns(
        *(pl.when(~has_departure).then(pl.nth(rows.get_column_index(name))) for name in of_the_row),
        **{name: col(f"inbound_{name}") for name in ("number", "origin", "aldt", "aibt", "cancelled", "diverted")},
        **{name: pl.coalesce(f"inbound_{name}", name) for name in ("carrier", "registration")},
        # AIBT cannot stand in for a missing SIBT, since a schedule counts as known from the start.
        sibt=pl.coalesce("inbound_sibt", ASSUMED_SIBT),
        sibt_assumed=pl.when(col("inbound_sibt").is_null()).then(True).otherwise("inbound_sibt_assumed"),
        destination="origin",
        posted_at=pl.max_horizontal("posted_at", "paired_at"),
        _leg=inbound_leg,
        _departure_name=departure_name,
        _from_turnaround=has_departure,
    )
    of_both_legs = ("aircraft_type", "seats", "size_code", "simulated", "is_codeshare")
    arrivals = arrivals.select(*_OF_INBOUND, "destination", "posted_at", *of_both_legs, *of_the_row, *PLACE, *_WORKING)
    departures = rows.filter(has_departure | ~has_inbound)
    departures = departures.with_columns(_inbound_leg=pl.when(has_inbound).then(inbound_leg))
    return pl.concat(schema.conform(part, columns) for part in (departures, arrivals))


def _under_first_times(legs: pl.DataFrame, exports: Exports) -> pl.DataFrame:
    """The legs with the number of their `_export`, and each retimed one under its flight's first scheduled time."""
    legs = legs.with_columns(_export=exports.number, _is_outdated=False)
    # An unusable leg loses its number here, so that no other row is matched with it.
    usable = legs.select(*LegKey._fields, STAGE, export="_export").with_columns(pl.when(legs["_usable"]).then("number"))
    found = retimed_rows(usable)
    if found.is_empty():
        return legs
    rows = legs[found["place"]].select(
        sobt=pl.when(_DEPARTS).then(found["first"]),
        sibt=pl.when(_DEPARTS).then("sibt").otherwise(found["first"]),
        sibt_assumed=pl.when(found["first"] == SCHEDULED).then("sibt_assumed"),
        _told=SCHEDULED,
        _is_outdated=found["is_outdated"] | found["is_stale"],
        _export=pl.when(found["is_stale"]).then(-1).otherwise("_export"),
    )
    return legs.with_columns(legs[column.name].clone().scatter(found["place"], column) for column in rows)


def _matched_to_departures(legs: pl.DataFrame) -> pl.DataFrame:
    """Give each arrival-only leg the SOBT and origin of the row that logs its departure, where there is one."""
    if not legs["_arrival_only"].any():
        return legs
    key = [*schema.ARRIVAL_KEY, "_aircraft"]
    keyed = legs.with_columns(_aircraft=pl.when(_UNNUMBERED).then("registration"))
    is_named = ~_UNNUMBERED | col("registration").is_not_null()
    departures = keyed.filter("_usable", _DEPARTS, col("sibt").is_not_null(), is_named)
    departures = departures.select(*key, _sobt="sobt", _origin="origin").unique(key, keep="first", maintain_order=True)
    arrivals = keyed.filter("_arrival_only")
    as_told = arrivals.select(key).with_columns(sibt=arrivals.select(pl.coalesce("_told", "sibt")).to_series())
    found = as_told.join(departures, key, "left", nulls_equal=True, maintain_order="left").select("_sobt", "_origin")
    # All the rows of a retimed arrival go where any of them does.
    arrivals = arrivals.hstack(found).with_columns(col("_sobt", "_origin").first(ignore_nulls=True).over(key))
    arrivals = arrivals.with_columns(
        pl.when(col("_sobt").is_null()).then("sibt_assumed"), sobt="_sobt", origin=pl.coalesce("_origin", "origin")
    )
    return pl.concat([legs.filter(_DEPARTS), arrivals.select(legs.columns)])


def _one_leg_for_each_id(
    legs: pl.DataFrame, order: pl.DataFrame, exports: Exports | None, rejected: RejectedRows
) -> Merged:
    """The legs in `order`, which gives each one's `place` and `id`. Only the few that share an id need merging."""
    same_as_before = col("id").eq_missing(col("id").shift())
    same_as_after = col("id").eq_missing(col("id").shift(-1))
    firsts = order.filter(~same_as_before)
    places = firsts["place"]
    retimings = schema.empty(schema.UPDATES)
    if len(firsts) < len(order):
        sharing = order.filter(same_as_before | same_as_after)
        merged, retimings = merged_legs(legs[sharing["place"]].with_columns(sharing["id"]), exports, rejected)
        # The merged legs are put after all the others, and their ids are pointed at them there.
        places.scatter(merged["id"], pl.int_range(len(legs), len(legs) + len(merged), eager=True))
        legs = pl.concat([legs, merged.select(legs.columns)])
    return Merged(legs[places].with_columns(firsts["id"]), retimings)
