"""The stand planner's conflicts as alerts on the rows. `apron/row_alerts.py` renews them between ticks."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from offblock.forecast.cases import Cases
from offblock.web.board.alerts import AlertCheck
from offblock.web.board.leg_names import rows_named

WANTED_FOR_S = 120
"""An airport's conflicts are renewed for this long after its rows were last made."""

GOOD_FOR_S = 60
"""After this long with no check, an airport's rows may lack a conflict."""


class StandConflict(NamedTuple):
    departure_id: str | None
    arrival_id: str | None
    departure: str
    arrival: str
    stand: str
    p_conflict: float
    rests_on: Mapping[str, str | None]
    """The stand that each aircraft's departure had when this was found, by that departure's id."""


class StandConflicts:
    """The last conflicts of each airport, the likeliest first. A tick only reads them."""

    def __init__(self) -> None:
        self._of_airport: dict[str, Sequence[StandConflict]] = {}
        self._wanted_s: dict[str, float] = {}
        self._checked_s: dict[str, float] = {}

    def want(self, airports: Iterable[str]) -> None:
        self._wanted_s |= dict.fromkeys(airports, time.monotonic())

    def wanted(self) -> list[str]:
        since_s = time.monotonic() - WANTED_FOR_S
        return [airport for airport, when_s in self._wanted_s.copy().items() if when_s > since_s]

    def publish(self, airport: str, conflicts: Sequence[StandConflict]) -> None:
        self._of_airport = self._of_airport | {airport: conflicts}
        self.note_checked(airport)

    def note_checked(self, airport: str) -> None:
        self._checked_s[airport] = time.monotonic()

    def is_checked(self, airport: str) -> bool:
        return time.monotonic() - self._checked_s.get(airport, -math.inf) < GOOD_FOR_S

    def of_departures(self, cases: Cases, ids: Sequence[str]) -> AlertCheck:
        found: dict[str | None, dict[str, Any]] = {}
        for each in self._standing(cases, ids):
            found.setdefault(each.departure_id, _parameters(each, arrival=each.arrival))
        return AlertCheck.from_lookup("stand_needed", [found.get(flight) for flight in ids])

    def of_arrivals(self, cases: Cases, ids: Sequence[str]) -> AlertCheck:
        found: dict[str | None, dict[str, Any]] = {}
        for each in self._standing(cases, ids):
            found.setdefault(each.arrival_id, _parameters(each, flight=each.departure))
        return AlertCheck.from_lookup("stand_occupied", [found.get(flight) for flight in ids])

    def _standing(self, cases: Cases, ids: Sequence[str]) -> list[StandConflict]:
        shown = set(ids)
        conflicts = chain.from_iterable(self._of_airport.values())
        theirs = [each for each in conflicts if each.departure_id in shown or each.arrival_id in shown]
        return _without_lapsed(theirs, cases) if theirs else []


def _without_lapsed(conflicts: list[StandConflict], cases: Cases) -> list[StandConflict]:
    """A conflict lapses as soon as either aircraft has left or got another stand, or the arrival has come in."""

    def legs(ids: list[str]) -> Cases:
        return Cases(cases.period, rows_named(cases.period, ids), np.full(len(ids), cases.now[0]))

    departure_ids = [flight for each in conflicts for flight in each.rests_on]
    departures = legs(departure_ids)
    is_waiting = cases.timeline.on_stand(departures.rows, departures.now)
    waiting = set(compress(zip(departure_ids, departures.text("stand"), strict=True), is_waiting))
    is_coming = np.isnan(legs([each.arrival_id or "" for each in conflicts]).known("aibt"))
    return [each for each in compress(conflicts, is_coming) if waiting.issuperset(each.rests_on.items())]


def _parameters(conflict: StandConflict, **other_flight: str) -> dict[str, Any]:
    return {"stand": conflict.stand, **other_flight, "percent": 100 * conflict.p_conflict}
