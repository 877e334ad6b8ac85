"""What taking a decision back can restore, and what must stay as it is."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl
from polars import col

from offblock.core.messages import Message
from offblock.ops.fields import MOVEMENTS, OUTCOME_FLAGS
from offblock.store.decisions import Change, Decision, Kind
from offblock.store.events import FROM_THE_BOARD, canonical, micros
from offblock.store.events_to_tables import MARKED, facts_of, with_echoes
from offblock.store.store import EventStore
from offblock.store.values import Value

_ROUTING = {"registration", "cancelled", "destination"}
"""These fields say where an aircraft goes."""

_GOES_WITH = {"sibt": "sobt", "aircraft_type": "registration", "seats": "registration", "remote_stand": "stand"}
"""Such a field stays if the other must, or a flight might arrive before it leaves."""

CarriedOut = Callable[[Change], Message | None]
"""Says why a change can no longer be undone, for a caller who knows more than the flight's own events."""


class StoredFlight:
    """The fields of one flight, as its events have set them by `now`."""

    def __init__(self, store: EventStore, key: Mapping[str, Any], now: datetime) -> None:
        scheduled = datetime.fromisoformat(key.get("sobt") or key["sibt"])
        rows = [
            (event.id, event.flight, event.known_at, event.changes, event.source == FROM_THE_BOARD)
            for event in store.history(scheduled)
            if event.flight == canonical(key) and event.known_at <= micros(now)
        ]
        events = pl.DataFrame(rows, {**MARKED, "known_at": pl.Int64}, orient="row").cast(MARKED)
        facts = with_echoes(facts_of(events)).filter(~col("is_echo")).drop_nulls("field")
        changes = {event_id: json.loads(told) for event_id, _, _, told, _ in rows}
        told = {field: changes[event_id][field] for event_id, field in facts.select("id", "field").iter_rows()}
        self.values: dict[str, Value] = {**key, **told}

    @property
    def has_left(self) -> bool:
        return any(self.values.get(field) for field in MOVEMENTS)

    def holds(self, values: Mapping[str, Value]) -> bool:
        return all(_plain(field, self.values.get(field)) == _plain(field, value) for field, value in values.items())


def _plain(field: str, value: Value) -> Value:
    return bool(value) if field in OUTCOME_FLAGS else value


class Restoration(NamedTuple):
    settings: list[tuple[dict[str, Any], dict[str, Value]]]
    """Each flight's key, with the values that it gets back."""
    not_restored: tuple[Message, ...]

    @property
    def is_impossible(self) -> bool:
        return bool(self.not_restored) and not self.settings


class _Undoing(NamedTuple):
    """The taking back of one change."""

    change: Change
    aircraft: frozenset[Value]
    """Those that have the flight, with the change or without it."""
    values: dict[str, Value]
    obstacles: dict[str, Message]
    """For each field that cannot be restored, the reason."""

    @property
    def breaks_a_line(self) -> bool:
        return bool(_ROUTING & self.obstacles.keys())


def restoration_of(
    decision: Decision, later: Sequence[Decision], store: EventStore, now: datetime, carried_out: CarriedOut | None
) -> Restoration:
    """Each field goes back if it still holds the decided value, and its flight has not left.

    The swaps, cancellations and ferries of aircraft that have exchanged flights go back together or not at all, since
    half a swap would leave an aircraft at one airport and its next flight at another.
    """
    later = [_what_stands_of(each, store, now) for each in later]
    undoings = [
        _undoing(change, StoredFlight(store, change.flight, now), later, carried_out(change) if carried_out else None)
        for change in decision.changes
    ]
    held = _held_aircraft(undoings, later, store, now) if decision.kind is Kind.RECOVERY else {}
    settings = []
    not_restored = []
    for change, aircraft, values, obstacles in undoings:
        causes = [*obstacles.values(), *(held[name] for name in sorted(aircraft & held.keys(), key=str))]
        if causes:
            not_restored.append(Message("decisions.not_restored", change=change.words, cause=causes[0]))
        if values and not aircraft & held.keys():
            settings.append((change.flight, values))
    return Restoration(settings, tuple(not_restored))


def _what_stands_of(decision: Decision, store: EventStore, now: datetime) -> Decision:
    """A decision that was taken back has only the changes that could not be restored."""
    if decision.stands:
        return decision
    kept = [
        change
        for change in (decision.changes if decision.not_restored else ())
        if StoredFlight(store, change.flight, now).holds({"cancelled": False} | change.values)
    ]
    return replace(decision, changes=tuple(kept))


def _undoing(change: Change, flight: StoredFlight, later: Sequence[Decision], settled: Message | None) -> _Undoing:
    before: dict[str, Value] = {"cancelled": True} if change.creates_flight else change.before
    changed = [field for field, value in before.items() if not flight.holds({field: value})]
    obstacles = {field: cause for field in changed if (cause := _obstacle(change, field, flight, later) or settled)}
    obstacles |= {field: obstacles[_GOES_WITH[field]] for field in before if _GOES_WITH.get(field) in obstacles}
    values = {field: _plain(field, value) for field, value in before.items() if field not in obstacles}
    return _Undoing(change, _aircraft_of(change, flight), values, obstacles)


def _obstacle(change: Change, field: str, flight: StoredFlight, later: Sequence[Decision]) -> Message | None:
    """Why the field cannot be restored, if it cannot."""
    if "sobt" not in change.flight and field == "stand":
        if flight.values.get("aibt"):
            return Message("decisions.aircraft_has_come_in")
    elif flight.has_left:
        return Message("decisions.flight_has_left")
    for decision in reversed(later):
        for other in decision.changes:
            if other.flight == change.flight and (field in other.values or change.creates_flight):
                return Message("decisions.changed_by_decision", author=decision.author, at=decision.at)
    if field in change.values and not flight.holds({field: change.values[field]}):
        return Message("decisions.changed_by_feed")
    return None


def _aircraft_of(change: Change, flight: StoredFlight) -> frozenset[Value]:
    return frozenset(each.get("registration") for each in (change.before, change.values, flight.values)) - {None}


def _held_aircraft(
    undoings: Sequence[_Undoing], later: Sequence[Decision], store: EventStore, now: datetime
) -> dict[Value, Message]:
    """The aircraft whose flights must all stay as they were decided, each with the reason."""
    reroutings = [undoing for undoing in undoings if _reroutes(undoing.change)]
    rerouted = {name for undoing in reroutings for name in undoing.aircraft}
    held: dict[Value, Message] = {}
    for undoing in reroutings:
        if undoing.breaks_a_line:
            held |= dict.fromkeys(undoing.aircraft, Message("decisions.line_would_break"))
    for decision in later:
        built_on = Message("decisions.built_on", author=decision.author, at=decision.at)
        for change in filter(_reroutes, decision.changes):
            held |= dict.fromkeys(rerouted & _aircraft_of(change, StoredFlight(store, change.flight, now)), built_on)

    # What holds one aircraft holds all those that have exchanged flights with it.
    unvisited = list(held)
    while unvisited:
        name = unvisited.pop()
        partners = {other for undoing in reroutings if name in undoing.aircraft for other in undoing.aircraft}
        unvisited += partners - held.keys()
        held = dict.fromkeys(partners, held[name]) | held
    return held


def _reroutes(change: Change) -> bool:
    return change.creates_flight or bool(_ROUTING & change.values.keys())
