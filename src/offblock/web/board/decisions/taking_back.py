"""Taking a decision back from the board, which also knows where each aircraft stands."""

from datetime import tzinfo
from functools import partial
from typing import Any

from polars import col

from offblock.core.messages import Message
from offblock.store.decisions import Change, Decision, flight_ids
from offblock.web.board.decisions.listing import worded
from offblock.web.board.decisions.subjects import Subjects
from offblock.web.board.snapshot import Boards


def preview(boards: Boards, decision_id: str, zone: tzinfo) -> dict[str, Any]:
    """What taking it back would do. Nothing is stored."""
    logbook, now = boards.service.logbook, boards.service.clock.now()
    decision = logbook.find(decision_id, now)
    restoration = logbook.restoration(decision, now, partial(_carried_out, Subjects.at(boards, now), decision))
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
        carried_out = partial(_carried_out, Subjects.at(boards, now), logbook.find(decision_id, now))
        return logbook.take_back(decision_id, author=author, now=now, carried_out=carried_out)


def _carried_out(subjects: Subjects, decision: Decision, change: Change) -> Message | None:
    """What settles a stand or a cancellation is a movement of the aircraft on another of its flights."""
    leg = subjects.flight(*flight_ids([change]))
    if leg is None:
        return None
    if "stand" in change.values and leg["aircraft_in"] and leg["aircraft_in"] > decision.at:
        return Message("decisions.aircraft_has_come_in")
    if change.values.get("cancelled") and leg["registration"]:
        later_legs = subjects.legs.filter(col("planned") > leg["planned"], registration=leg["registration"])
        if later_legs["left"].count():
            return Message("decisions.aircraft_has_flown_on")
    return None
