"""The record as one table of legs, a month at a time, each with its delays and the leg that brought its aircraft.

This is hindsight: an aircraft's legs are taken in the order in which they were flown.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta

import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.progress import track
from offblock.ops.assembly.numbering import numbered
from offblock.ops.assumed_arrivals import GIVEN_SIBT
from offblock.ops.fields import MOVEMENTS
from offblock.ops.local_time import local_times
from offblock.ops.operations import SCHEDULED, Operations
from offblock.ops.record import Record
from offblock.ops.standards import SHORTEST_PLANNED_TURN_MIN, MinimumTurns
from offblock.punctuality.measures import FIRST_FLIGHT_FROM_HOUR

MARGIN = timedelta(days=3)
"""The legs this far outside a month are read with it, so that its delays can be traced back."""

LONGEST_STAY_MIN = 36 * 60
"""An aircraft that stays longer than this between two legs has probably flown others that the log lacks."""


def span_of(record: Record) -> tuple[datetime, datetime]:
    """The first and last scheduled time, also in a log that has only arrivals."""
    if isinstance(record, Operations) and len(record.flights):
        first, last = record.flights.select(first=SCHEDULED.min(), last=SCHEDULED.max()).row(0)
        return first, last
    if record.span is None:
        raise OffblockError("punctuality.no_flights")
    return record.span


def months(
    record: Record, start: datetime | None, end: datetime | None, minimum_turns: MinimumTurns, label: str
) -> Iterator[pl.DataFrame]:
    """The legs of each calendar month from `start` up to `end`, with those around it. `in_month` tells them apart."""
    return (legs for _, legs in month_records(record, start, end, minimum_turns, label))


def month_records(
    record: Record, start: datetime | None, end: datetime | None, minimum_turns: MinimumTurns, label: str
) -> Iterator[tuple[Operations, pl.DataFrame]]:
    """The same, each with the part of the record whose flights the legs are, row for row."""
    scheduled = record.flights.select(SCHEDULED) if isinstance(record, Operations) else record.departures["sobt"]
    times = pl.DataFrame(scheduled).to_series().dt.truncate("1mo").unique().sort()
    spans = [
        (max(first, start or first), min(after, end or after))
        for first, after in zip(times, times.dt.offset_by("1mo"), strict=True)
    ]
    for first, after in track([span for span in spans if span[0] < span[1]], label):
        ops = record.between(first - MARGIN, after + MARGIN)
        legs = legs_of(ops, minimum_turns)
        yield ops, legs.with_columns(in_month=col("scheduled").is_between(first, after, closed="left"))


def legs_of(ops: Operations, minimum_turns: MinimumTurns) -> pl.DataFrame:
    """A row for each leg. Delays are in minutes, and `inbound` is the row of the aircraft's previous leg.

    `connects` says that the inbound leg ends at this leg's origin. `is_planned_turn` says that the timetable also
    leaves time for a turn between them, which it may not after a swap of aircraft.
    """
    legs = _as_flown(ops).select(
        *("id", "carrier", "number", "origin", "destination", "sobt", GIVEN_SIBT, "registration", "inbound_id"),
        *("seats", "minimum_turn", *MOVEMENTS),
        scheduled=SCHEDULED,
        # One airport's log holds only the arrival of some legs, and those belong to that airport.
        airport=pl.when(col("sobt").is_null()).then("destination").otherwise("origin"),
        cancelled=col("cancelled").fill_null(False),
        diverted=col("diverted").fill_null(False) & ~col("cancelled").fill_null(False),
        offblock_delay=minutes(col("aobt") - col("sobt")),
        takeoff_delay=minutes(col("atot") - col("sobt")),
        landing_delay=minutes(col("aldt") - GIVEN_SIBT),
        inblock_delay=minutes(col("aibt") - GIVEN_SIBT),
    )
    legs = legs.with_columns(local=local_times(legs["scheduled"], legs["airport"]), inbound=_inbound_rows(legs))
    legs = legs.with_columns(
        connects=of_inbound("destination").eq(col("origin")).fill_null(False),
        inbound_delay=of_inbound("inblock_delay"),
        has_timed_arrivals=_has_arrivals(col("inblock_delay").is_not_null()),
        scheduled_turn_min=minutes(col("sobt") - of_inbound("sibt")),
        first_of_day=_is_first_of_day(),
    )
    is_planned = (col("scheduled_turn_min") >= SHORTEST_PLANNED_TURN_MIN).fill_null(False)
    own, seats, scheduled = legs.select("minimum_turn", "seats", "scheduled_turn_min").cast(pl.Float64).to_numpy().T
    needed = minimum_turns.needed_min(own_min=own, seats=seats, scheduled_min=scheduled)
    return legs.with_columns(minimum_turn_min=needed, is_planned_turn=is_planned & col("connects"))


def minutes(duration: pl.Expr) -> pl.Expr:
    return duration.dt.total_seconds() / 60


def of_inbound(column: str | pl.Expr) -> pl.Expr:
    """The value of a column in the row of each leg's inbound leg."""
    return (col(column) if isinstance(column, str) else column).gather(col("inbound"))


def of_next_leg(legs: pl.DataFrame, value: pl.Expr) -> pl.Series:
    """For each leg, a number from the row of the leg that its aircraft flew next."""
    known = legs.select("inbound", value=value).drop_nulls().unique("inbound", keep="first")
    return pl.repeat(None, len(legs), dtype=pl.Float64, eager=True).scatter(known["inbound"], known["value"])


def flight_name() -> pl.Expr:
    """A leg's flight number with its carrier, such as UA640."""
    return pl.concat_str("carrier", "number", ignore_nulls=True)


def _as_flown(ops: Operations) -> pl.DataFrame:
    """The flights with the aircraft that finally flew each, and with its seats where the fleet list has them."""
    flights = ops.flights
    swaps = ops.updates.filter(field="registration").unique("id", keep="last")
    if len(swaps):
        flights = flights.update(swaps.select("id", registration="value"), on="id")
    if len(ops.aircraft):
        fleet = ops.aircraft.unique("registration", keep="last")
        listed = col("registration").replace_strict(fleet["registration"], fleet["seats"], default=None)
        flights = flights.with_columns(seats=pl.coalesce("seats", listed))
    return flights


def _inbound_rows(legs: pl.DataFrame) -> pl.Series:
    """The row of the leg that each aircraft flew before: the one that the log names, or else the one before in time."""
    flown = legs.with_row_index("row").select(
        *("row", "id", "inbound_id"),
        aircraft=col("registration").cast(pl.Categorical),
        began=pl.coalesce(*MOVEMENTS, "scheduled"),
        ended=pl.coalesce(*reversed(MOVEMENTS), "scheduled"),
    )
    # Sort the legs that were not cancelled by aircraft and time. Below, a place is a row of that sorted table.
    order = numbered(flown.select("aircraft", col("began").dt.epoch("s")), ~legs["cancelled"])
    flown = flown.with_columns(col("aircraft").to_physical())[order["place"]]
    places = pl.int_range(len(flown), dtype=pl.UInt32, eager=True)
    is_named = flown["id"].is_in(flown["inbound_id"].drop_nulls().implode())
    named_ids, named_places = flown["id"].filter(is_named), places.filter(is_named)
    named = col("inbound_id").replace_strict(named_ids, named_places, default=None, return_dtype=pl.UInt32)
    same_aircraft = col("aircraft").gather(named).eq(col("aircraft")).fill_null(True)
    previous_in_time = pl.when(col("aircraft") == col("aircraft").shift()).then(places.shift())
    flown = flown.with_columns(inbound=pl.coalesce(pl.when(same_aircraft).then(named), previous_in_time))

    # An inbound leg that began later, or was not yet in when this one left, cannot have brought the aircraft.
    stay_min = minutes(col("began") - of_inbound("ended"))
    is_possible = stay_min.is_between(0, LONGEST_STAY_MIN) & (of_inbound("began") < col("began"))
    inbound = flown.select(pl.when(is_possible).then(of_inbound("row"))).to_series()
    return pl.repeat(None, len(legs), dtype=pl.UInt32, eager=True).scatter(flown["row"], inbound)


def _is_first_of_day() -> pl.Expr:
    """Whether a departure is its aircraft's first that is due at 06:00 local time or later."""
    day_began = col("sobt") - (col("local") - col("local").dt.truncate("1d")) + timedelta(hours=FIRST_FLIGHT_FROM_HOUR)
    none_since = (of_inbound("scheduled") < day_began).fill_null(col("registration").is_not_null())
    # In a log of departures alone, the aircraft may have flown all day elsewhere.
    would_show_inbound = _has_arrivals(col("scheduled").is_not_null())
    return ((col("sobt") >= day_began) & none_since & would_show_inbound & ~col("cancelled")).fill_null(False)


def _has_arrivals(which: pl.Expr) -> pl.Expr:
    """Whether any of these legs arrives at each leg's origin."""
    return col("origin").is_in(col("destination").filter(which).unique().implode()).fill_null(False)
