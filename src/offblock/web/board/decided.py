"""What the logbook says of single flights: in their rows, and in a panel's history."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from offblock.store.decisions import Change, Decision, Kind, flight_ids
from offblock.store.events import time_text
from offblock.web.board.boards_words import in_boards_words
from offblock.web.board.ranking import Row

TOLD_FOR = timedelta(hours=12)
"""A disruption stays in the history of the flights that were due until this long after it ended or was taken back."""


class Decided:
    """The decisions as they stood at one instant."""

    def __init__(self, decisions: Sequence[Decision] = ()) -> None:
        self._disruptions = [decision for decision in decisions if decision.kind is Kind.DISRUPTION]
        self._by_flight: dict[str, list[tuple[Decision, Change]]] = defaultdict(list)
        changes = [(decision, change) for decision in decisions for change in decision.changes]
        for flight, decided in zip(flight_ids([change for _, change in changes]), changes, strict=True):
            self._by_flight[flight].append(decided)

    def columns(self, ids: Sequence[str]) -> dict[str, list[Any]]:
        """Whether each flight is a ferry of a recovery plan, and who accepted the last plan that has changed it."""
        of_plans = [
            [each for each in self._by_flight.get(flight, ()) if each[0].kind is Kind.RECOVERY] for flight in ids
        ]
        return {
            "is_ferry": [any(change.creates_flight for _, change in own) for own in of_plans],
            "planned_by": [next((plan.author for plan, _ in reversed(own) if plan.stands), None) for own in of_plans],
        }

    def history(self, flight: Row) -> list[Row]:
        """The decisions on this flight, and the disruptions of its aircraft and its airports, latest first."""
        told = [(decision, change.words) for decision, change in self._by_flight.get(flight["id"], ())]
        told += [(decision, decision.words) for decision in self._disruptions if _bears_on(decision, flight)]
        return [
            {
                "kind": decision.kind.value,
                "at": time_text(decision.at),
                "author": decision.author,
                "text": str(in_boards_words(words, flight["origin"])),
                "taken_back_at": decision.taken_back_at and time_text(decision.taken_back_at),
                "taken_back_by": decision.taken_back_by,
            }
            for decision, words in sorted(told, key=lambda each: each[0].at)[::-1]
        ]


def _bears_on(disruption: Decision, flight: Row) -> bool:
    name = f"{flight['carrier'] or ''}{flight['number'] or ''}"
    subjects = {name, *(flight[field] for field in ("id", "registration", "swapped_from", "origin", "destination"))}
    until = disruption.content.get("until")
    ended = disruption.taken_back_at or (datetime.fromisoformat(until) if until else None)
    is_long_over = ended is not None and ended + TOLD_FOR < datetime.fromisoformat(flight["sobt"] or flight["sibt"])
    return disruption.content["subject"] in subjects and not is_long_over
