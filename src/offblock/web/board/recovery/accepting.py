"""An accepted plan as one decision of the logbook, with the events that put it into effect."""

from collections import Counter
from datetime import datetime
from functools import reduce

from offblock.core.messages import Message
from offblock.live.state import Service
from offblock.planning.recovery.tables.decisions import Action
from offblock.store.events import time_text
from offblock.store.logbook import Change, Decision, Kind
from offblock.store.restoring import StoredFlight
from offblock.store.values import Value
from offblock.web.board.recovery.inputs import RESERVES
from offblock.web.board.recovery.offer import Offer, PlannedAction
from offblock.web.board.recovery.plan_files import HAS_FILES, Files, store_files

Values = dict[str, Value]


def record_plan(service: Service, offer: Offer, place: int, files: Files, author: str, now: datetime) -> Decision:
    plan = offer.plans[place]
    changes = [_change(action, StoredFlight(service.store, action.flight_key, now).values) for action in plan.actions]
    reserves = {action.flight_id: action.reserve for action in plan.actions if action.reserve}
    counts = Counter[Action](action.kind for action in plan.actions if action.kind is not Action.KEEP)
    parts = [Message(f"desk.count_{kind}", count=counts[kind]) for kind in Action if counts[kind]]
    parts += [Message("desk.count_reserve", crew=crew) for crew in reserves.values()]
    listed = reduce(lambda first, second: Message("recovery.listed", first=first, second=second), parts)
    store_files(service.store, offer.id, place, files, now)
    return service.logbook.record(
        Kind.RECOVERY,
        Message("desk.decision", carrier=offer.carrier, name=plan.name, actions=listed),
        author=author,
        now=now,
        changes=[change for change in changes if change.values],
        content={"carrier": offer.carrier, "offer": offer.id, "plan": place, RESERVES: reserves, HAS_FILES: True},
    )


def _change(action: PlannedAction, stored: Values) -> Change:
    """`stored` has the flight's fields as they now are."""
    if action.kind is Action.FERRY:
        return Change(action.flight_key, _ferry(action), {}, action.words)
    wanted: Values = (
        {"cancelled": True} if action.kind is Action.CANCEL else _aircraft(action, stored) | _times(action, stored)
    )
    values = {field: value for field, value in wanted.items() if value != stored.get(field)}
    return Change(action.flight_key, values, {field: stored.get(field) for field in values}, action.words)


def _ferry(action: PlannedAction) -> Values:
    values: Values = {
        "destination": action.destination,
        "sibt": time_text(action.new_sibt) if action.new_sibt else None,
        "registration": action.new_registration,
        "aircraft_type": action.aircraft_type,
        "seats": action.seats,
        "passengers": 0,
    }
    return {field: value for field, value in values.items() if value is not None}


def _aircraft(action: PlannedAction, stored: Values) -> Values:
    """A type or seats that stayed with the flight would be taken for those of its new aircraft."""
    if action.kind is not Action.SWAP:
        return {}
    own: Values = {"aircraft_type": action.aircraft_type, "seats": action.seats}
    return {"registration": action.new_registration} | {field: own[field] for field in own if stored.get(field)}


def _times(action: PlannedAction, stored: Values) -> Values:
    """A retiming sets the SOBT. An estimate that is later still was about the aircraft that the flight has lost."""
    assert action.new_sobt
    leaves, arrives = time_text(action.new_sobt), action.new_sibt and time_text(action.new_sibt)
    times: Values = {"sobt": leaves}
    if arrives and stored.get("sibt") and leaves != stored["sobt"]:
        times["sibt"] = arrives
    if action.kind is Action.SWAP:
        is_later = {field: str(stored.get(field) or "") > leaves for field in ("eobt", "tobt", "tsat")}
        times |= {field: None if field == "tsat" else leaves for field in is_later if is_later[field]}
        if any(is_later.values()):
            times |= {"eldt": None, "eibt": None}
    return times
