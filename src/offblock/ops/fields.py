"""Every field of a flight: its type, its kind, and when a plain table is taken to have known it.

The schema, the timeline, the store and the manual's table of fields are all made from FIELDS. The times have the names
of Airport Collaborative Decision Making (A-CDM).
"""

from datetime import UTC, datetime
from enum import Enum, auto
from typing import Any, Final, NamedTuple

import polars as pl

from offblock.core.export import ISO_UTC

TIME: Final[Any] = pl.Datetime("us", "UTC")

FROM_THE_START = datetime(1972, 1, 1, tzinfo=UTC)
"""The `known_at` of what was always known. It is the earliest time that an event may carry."""

OWN_COLUMN_PREFIX = "own:"
INBOUND_PREFIX = "inbound_"
TASK_FIELD = r"^(.+)_(start|end|vehicle_arrived)$"

DECIDED = "decided"
"""An update of this name is no field. It marks the leg's other updates of that instant as an editor's decision."""


class Kind(Enum):
    NAME = auto()
    """It is given with the flight, and no update changes it."""
    PLAN = auto()
    """The table of flights keeps the value that was planned, and each change is an update."""
    ESTIMATE = auto()
    """It is only ever an update, since a table's last estimate would give the outcome away."""
    OUTCOME = auto()
    """The table of flights holds the last value. If it has updates, they alone say what was known when."""


class Known(Enum):
    """When a value counts as known if its table does not say. The words are those of the manual."""

    FROM_THE_START = "From the start"
    AS_IT_HAPPENS = "As it happens"
    AT_SCHEDULED_TIME = "At the scheduled time"
    AT_BOARDING = "When boarding starts, or else at off-block"
    AT_OFF_BLOCK = "At off-block"
    WHEN_DUE_IN = "One scheduled block time after off-block"
    AT_IN_BLOCK = "At in-block"
    WHILE_TO_COME = "At the table's last actual time, if the event is still to come"
    AS_THE_USER_SAYS = "When you say so"


class Field(NamedTuple):
    type: Any
    kind: Kind
    known: Known
    meaning: str


def _name(type: Any, meaning: str) -> Field:
    return Field(type, Kind.NAME, Known.FROM_THE_START, meaning)


def _plan(type: Any, meaning: str) -> Field:
    return Field(type, Kind.PLAN, Known.FROM_THE_START, meaning)


def _estimate(meaning: str) -> Field:
    return Field(TIME, Kind.ESTIMATE, Known.WHILE_TO_COME, meaning)


def _actual(meaning: str) -> Field:
    return Field(TIME, Kind.OUTCOME, Known.AS_IT_HAPPENS, meaning)


def _cause(meaning: str) -> Field:
    return Field(pl.Float32, Kind.OUTCOME, Known.AT_IN_BLOCK, f"Minutes of delay from {meaning}")


FIELDS = {
    "carrier": _name(pl.String, "The airline"),
    "number": _name(pl.String, "The flight number"),
    "origin": _name(pl.String, "The airport of departure"),
    "destination": Field(pl.String, Kind.OUTCOME, Known.FROM_THE_START, "The airport of arrival"),
    "sobt": _plan(TIME, "Scheduled off-block"),
    "sibt": _plan(TIME, "Scheduled in-block"),
    "registration": _plan(pl.String, "The aircraft"),
    "aircraft_type": _plan(pl.String, "Its type"),
    "seats": _plan(pl.Int32, "Its seats"),
    "size_code": _plan(pl.String, "ICAO's letter for its wingspan, such as C for an A320"),
    "stand": _plan(pl.String, "The stand"),
    "remote_stand": _plan(pl.Boolean, "Whether the stand has no bridge"),
    "minimum_turn": _plan(pl.Float32, "The fewest minutes on the ground before this departure"),
    "passengers": Field(pl.Int32, Kind.OUTCOME, Known.AT_BOARDING, "Passengers"),
    "bags": Field(pl.Int32, Kind.OUTCOME, Known.AT_BOARDING, "Bags"),
    "eobt": _estimate("Estimated off-block"),
    "tobt": _estimate("Target off-block"),
    "tsat": _estimate("Target start-up approval"),
    "ctot": _estimate("Calculated take-off, which is the slot"),
    "eldt": _estimate("Estimated landing"),
    "eibt": _estimate("Estimated in-block"),
    "ardt": _actual("Actual ready time"),
    "aobt": _actual("Actual off-block"),
    "atot": _actual("Actual take-off"),
    "aldt": _actual("Actual landing"),
    "aibt": _actual("Actual in-block"),
    "cancelled": Field(pl.Boolean, Kind.OUTCOME, Known.AT_SCHEDULED_TIME, "Whether it is cancelled"),
    "diverted": Field(pl.Boolean, Kind.OUTCOME, Known.WHEN_DUE_IN, "Whether it is diverted"),
    "carrier_delay": _cause("the airline"),
    "weather_delay": _cause("extreme weather"),
    "nas_delay": _cause("the airspace system"),
    "security_delay": _cause("security"),
    "late_aircraft_delay": _cause("a late aircraft"),
    "delay_codes": Field(pl.String, Kind.OUTCOME, Known.AT_OFF_BLOCK, "IATA codes with minutes, as `93:25 81`"),
    "simulated": _name(pl.Boolean, "Whether it is made up"),
    "codeshares": _name(pl.String, "Its numbers with other airlines, as `BA5010 IB4001`"),
}

TASK_TIME = _actual("The start and end of a handling task")
OWN_COLUMN = Field(pl.String, Kind.OUTCOME, Known.AS_THE_USER_SAYS, "A column of your own")

MOVEMENTS = ("aobt", "atot", "aldt", "aibt")
"""In the order in which they happen."""

ACTUALS = [name for name, field in FIELDS.items() if field.known is Known.AS_IT_HAPPENS]
ESTIMATES = [name for name, field in FIELDS.items() if field.kind is Kind.ESTIMATE]
PLANNED = [name for name, field in FIELDS.items() if field.kind is Kind.PLAN]
OUTCOMES = [name for name, field in FIELDS.items() if field.kind is Kind.OUTCOME]
DELAY_CAUSES = [name for name, field in FIELDS.items() if field.known is Known.AT_IN_BLOCK]
UPDATABLE = [name for name, field in FIELDS.items() if field.kind is not Kind.NAME]

TIME_FIELDS = [name for name in UPDATABLE if FIELDS[name].type == TIME]
FLAG_FIELDS = [name for name in UPDATABLE if FIELDS[name].type == pl.Boolean]
NUMBER_FIELDS = [name for name in UPDATABLE if FIELDS[name].type.is_numeric()]
OUTCOME_FLAGS = [name for name in FLAG_FIELDS if name in OUTCOMES]
"""These are false until something happens, so "false" only takes a "true" back."""


def is_task_time(name: str) -> bool:
    """Whether `name` is the start or the end of a handling task, such as boarding_start."""
    return name.endswith(("_start", "_end")) and not name.startswith(OWN_COLUMN_PREFIX)


def field_named(name: str) -> Field:
    """One of FIELDS, a task's time or an own column. `inbound_aibt` is the `aibt` of the inbound leg."""
    if name.startswith(OWN_COLUMN_PREFIX):
        return OWN_COLUMN
    return TASK_TIME if is_task_time(name) else FIELDS[name.removeprefix(INBOUND_PREFIX)]


def as_text(values: pl.Expr, type: Any) -> pl.Expr:
    """Values of that type as facts and updates spell them: 2024-06-30T18:00:00Z, true, 12 or 7.5."""
    if type == TIME:
        return values.dt.strftime(ISO_UTC)
    return values.cast(pl.String).str.strip_suffix(".0") if type.is_float() else values.cast(pl.String)


def from_text(texts: pl.Expr, type: Any) -> pl.Expr:
    """The reverse of `as_text`."""
    if type == TIME:
        return time_in(texts)
    if type == pl.Boolean:
        return texts == "true"
    return texts.cast(pl.Float64).cast(type) if type.is_numeric() else texts.cast(type)


def time_in(texts: pl.Expr) -> pl.Expr:
    """The time that each text spells, or null."""
    return texts.str.to_datetime(ISO_UTC, time_unit="us", time_zone="UTC", strict=False)
