"""A carrier's locks and rejections in the store, so that a restart does not lose them. Each entry holds them all."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any
from uuid import uuid4

from pydantic_core import to_jsonable_python

from offblock.planning.recovery.tables.decisions import Action
from offblock.store.store import Batch, EventStore, StoredEntry
from offblock.store.stored_words import stored_words, words_from
from offblock.web.board.recovery.offer import Choice, FlightState, PlannedAction

KIND = "recovery_choices"

_TIMES = ("new_sobt", "new_sibt", "decide_by")


def store_choices(store: EventStore, carrier: str, choices: Iterable[Choice], now: datetime) -> None:
    # The id keeps choices that are made again, after an undo, from passing for a repeat.
    content = {"id": uuid4().hex, "carrier": carrier, "at": now, "choices": [*map(_to_stored, choices)]}
    store.append(Batch(entries=[StoredEntry.of(KIND, now, to_jsonable_python(content))]))


def stored_choices(store: EventStore, carrier: str, since: datetime, now: datetime) -> list[Choice]:
    """As they stood at `now`, if they last changed after `since`."""
    for entry in reversed(store.contents(KIND, since)):
        if entry["carrier"] == carrier and datetime.fromisoformat(entry["at"]) <= now:
            return [*map(_from_stored, entry["choices"])]
    return []


def _to_stored(choice: Choice) -> dict[str, Any]:
    action = vars(choice.action) | {"words": stored_words(choice.action.words)}
    return {"stance": choice.stance, "author": choice.author, "action": action}


def _from_stored(stored: dict[str, Any]) -> Choice:
    action = stored["action"]
    action |= {"kind": Action(action["kind"]), "words": words_from(action["words"])}
    action |= {name: datetime.fromisoformat(action[name]) for name in _TIMES if action[name]}
    if action["was"]:
        registration, retimed, destination = action["was"]
        action["was"] = FlightState(registration, datetime.fromisoformat(retimed), destination)
    return Choice(stored["stance"], PlannedAction(**action), stored["author"])
