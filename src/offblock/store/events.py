"""An event: what was learned of one flight at one instant, as it is posted and as it is stored."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from hashlib import blake2b
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops import schema
from offblock.store.values import (
    CONTROL_CHARACTERS,
    UnsuitableValueError,
    Value,
    read_instant,
    read_text,
    read_value,
    shown,
)
from offblock.store.values import LONGEST_TEXT as LONGEST_TEXT
from offblock.store.values import time_text as time_text

MOST_FIELDS = 200

FROM_THE_BOARD = "board"
"""The `source` of what editors decide."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode
"""JSON in one spelling, so that equal values give equal text."""


class StoredEvent(NamedTuple):
    """An event as it is stored. Times are microseconds since 1970; `flight` and `changes` are JSON objects."""

    scheduled: int
    """The time in the flight's key."""
    digest: bytes
    """Of `flight`, `known_at` and `changes`. An event whose digest is stored already is a repeat."""
    flight: str
    known_at: int
    changes: str
    source: str | None = None
    """The system or file that told it."""
    author: str | None = None
    """The person or role who set it."""

    @classmethod
    def of(cls, flight: Mapping[str, Any], known_at: datetime, changes: Mapping[str, Value]) -> "StoredEvent":
        """An event from parts that are known to be sound. Those from outside go through `parse_event`."""
        scheduled = datetime.fromisoformat(flight.get("sobt") or flight["sibt"])
        return cls.from_json(micros(scheduled), canonical(flight), micros(known_at), canonical(changes))

    @classmethod
    def from_json(cls, scheduled: int, flight: str, known_at: int, changes: str) -> "StoredEvent":
        """The same, from a key and changes that are spelled as `canonical` spells them."""
        return cls(scheduled, digest_of(f"{flight}{known_at}{changes}"), flight, known_at, changes)


class EventError(OffblockError):
    """One `field` of one event cannot be used. `item` is the event's place in its batch, from zero."""

    def __init__(self, field: str, problem: Message, item: int | None = None) -> None:
        if item is None:
            super().__init__("store.faulty_field", field=field, problem=problem)
        elif field:
            super().__init__("store.faulty_item_field", item=item, field=field, problem=problem)
        else:
            super().__init__("store.faulty_item", item=item, problem=problem)
        self.field = field
        self.problem = problem
        self.item = item


def _read_field(value: object, info: ValidationInfo) -> Value:
    return read_value(str(info.field_name), value)


_Name = Annotated[str | None, BeforeValidator(_read_field)]
_Time = Annotated[_Name, Field(json_schema_extra={"format": "date-time"})]
Label = Annotated[str, BeforeValidator(read_text)]


class FlightName(BaseModel):
    """A departure's carrier, number, origin and sobt; or carrier, number, destination and sibt for an arrival alone."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    carrier: _Name
    number: _Name
    origin: _Name = None
    sobt: _Time = None
    destination: _Name = None
    sibt: _Time = None
    registration: _Name = None


class PostedEvent(BaseModel):
    """What was learned of one flight at one instant."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    flight: FlightName
    known_at: Annotated[datetime, BeforeValidator(read_instant)]
    set: dict[str, Any] = Field(
        max_length=MOST_FIELDS, description="Columns of flights and turnarounds. Null takes a value back."
    )
    source: Label | None = Field(None, description="The system that told it.")
    author: Label | None = Field(None, description="The person or role who set it.")
    # These two are let through, so that what one service lists can be posted to another.
    id: Any = None
    received_at: Any = None


def digest_of(content: str) -> bytes:
    return blake2b(content.encode(), digest_size=16).digest()


def micros(when: datetime) -> int:
    """Microseconds since 1970, which is how the store holds a time."""
    return (when - _EPOCH) // timedelta.resolution


def from_micros(count: int) -> datetime:
    return _EPOCH + timedelta(microseconds=count)


def key_of(leg: Mapping[str, Any]) -> dict[str, Any]:
    """Of a leg's columns, those that name it. Its other airport and its aircraft count only if it has no number."""
    names = schema.KEY if leg.get("sobt") else schema.ARRIVAL_KEY
    key = {name: leg.get(name) for name in names}
    if not leg.get("number"):
        key |= {name: leg[name] for name in ("origin", "destination", "registration") if leg.get(name)}
    return {name: time_text(value) if isinstance(value, datetime) else value for name, value in key.items()}


def parse_events(items: object) -> list[StoredEvent]:
    """A batch as it is posted, decoded from JSON. The first fault refuses all of it."""
    if not isinstance(items, list):
        raise OffblockError("store.not_a_list")
    events = []
    for index, item in enumerate(items):
        try:
            events.append(parse_event(item))
        except EventError as error:
            raise EventError(error.field, error.problem, index) from None
    return events


def parse_event(item: object) -> StoredEvent:
    """Check one posted event, and spell it as the store does."""
    try:
        posted = PostedEvent.model_validate(item)
    except ValidationError as error:
        raise _first_fault(error) from None
    key, changes = _key_and_plan(posted.flight)
    for field, value in posted.set.items():
        try:
            changes[field] = read_value(field, value)
        except UnsuitableValueError as error:
            raise EventError(f"set.{_printable(field)}", error.problem) from None
    for field in ("carrier", "number", "origin" if "sobt" in key else "destination"):
        if changes.pop(field, key[field]) != key[field]:
            raise EventError(f"set.{field}", Message("store.key_never_changes"))
    return StoredEvent.of(key, posted.known_at, changes)._replace(source=posted.source, author=posted.author)


def _key_and_plan(flight: FlightName) -> tuple[dict[str, Any], dict[str, Value]]:
    """The flight's key, and whatever else its name said of it, such as a departure's destination."""
    given = vars(flight)
    is_arrival = flight.sibt and not flight.sobt
    for field in ("destination",) if is_arrival else ("origin", "sobt"):
        if not given[field]:
            raise EventError(f"flight.{field}", Message("store.key_missing"))
    key = key_of(given)
    return key, {name: value for name, value in given.items() if value and name not in key}


def _first_fault(error: ValidationError) -> EventError:
    fault = error.errors()[0]
    field = ".".join(_printable(str(part)) for part in fault["loc"])
    if fault["type"] == "value_error":
        return EventError(field, fault["ctx"]["error"].problem)
    if fault["type"] == "missing":
        return EventError(field, Message("store.missing"))
    if fault["type"] == "extra_forbidden":
        return EventError(field, Message("store.no_such_field"))
    return EventError(field, Message("store.not_an_object", limit=MOST_FIELDS, value=shown(fault["input"])))


def _printable(name: str) -> str:
    return CONTROL_CHARACTERS.sub(" ", name[:60])
