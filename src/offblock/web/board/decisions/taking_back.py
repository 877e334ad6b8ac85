"""Taking a decision back from the board, which also knows where each aircraft stands."""

from datetime import tzinfo
from functools import partial
from typing import Any

from offblock.core.messages import Message
from offblock.ops.instants import minute_of
from offblock.outlook.legs import NoSuchFlightError
from offblock.store.decisions import Change, Decision
from offblock.web.board.decisions.listing import worded
from offblock.web.board.flight import Flight
from offblock.web.board.snapshot import Boards


def preview(boards: Boards, decision_id: str, zone: tzinfo) -> dict[str, Any]:
    """What taking it back would do. Nothing is stored."""
    logbook, now = boards.service.logbook, boards.service.clock.now()
    decision = logbook.find(decision_id, now)
    restoration = logbook.restoration(decision, now, partial(_carried_out, boards, decision))
    return {
        "is_possible": decision.stands and not restoration.is_impossible,
        "is_taken_back": not decision.stands,
        "flights_restored": len(restoration.settings),
        "not_restored": [worded(words, zone) for words in restoration.not_restored],
    }


def take_back(boards: Boards, decision_id: str, author: str) -> Decision:
    logbook = boards.service.logbook
    with logbook.lock:
        now = boards.service.clock.now()
        carried_out = partial(_carried_out, boards, logbook.find(decision_id, now))
        return logbook.take_back(decision_id, author=author, now=now, carried_out=carried_out)


def flight_id_of(key: dict[str, Any]) -> str:
    """The id that the board gives to the flight with this key in the store."""
    parts = [key["carrier"], key["number"], key.get("origin"), key.get("sobt") or key["sibt"]]
    if key["number"] is None:
        parts += [key.get("destination"), key.get("registration")]
    return "/".join(filter(None, parts))


def _carried_out(boards: Boards, decision: Decision, change: Change) -> Message | None:
    """A departure's stand is settled once its aircraft has come in, of which its own events do not tell."""
    if "stand" not in change.values:
        return None
    try:
        leg = Flight.find(boards, flight_id_of(change.flight)).leg
    except NoSuchFlightError:
        return None
    has_come_in_since = leg.known("aibt", leg.inbound)[0] > minute_of(decision.at)
    return Message("decisions.aircraft_has_come_in") if has_come_in_since else None
