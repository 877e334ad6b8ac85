"""The stand planner's conflicts as alerts on the rows. `apron/row_alerts.py` renews them between ticks."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from offblock.forecast.cases import Cases
from offblock.web.board.alerts import AlertCheck
from offblock.web.board.leg_names import rows_named

WANTED_FOR_S = 120
"""An airport's conflicts are renewed for this long after its rows were last made."""


class StandConflict(NamedTuple):
    departure_id: str | None
    arrival_id: str | None
    departure: str
    arrival: str
    stand: str
    p_conflict: float
    rests_on: Mapping[str, str | None]
    """The stand that each aircraft's departure had when this was found, by that departure's id."""

    def has_lapsed(self, cases: Cases) -> bool:
        """Whether either aircraft has since left or got another stand, or the arrival has come in."""
        rows = rows_named(cases.period, [*self.rests_on, self.arrival_id or ""])
        legs = Cases(cases.period, rows, np.full(len(rows), cases.now[0]))
        departures, arrival = legs[:-1], legs[-1:]
        is_moved = departures.text("stand").to_list() != list(self.rests_on.values())
        has_left = not cases.timeline.on_stand(departures.rows, departures.now).all()
        has_come_in = bool(np.isfinite(arrival.known("aibt")).any())
        return is_moved or has_left or has_come_in


class StandConflicts:
    """The last conflicts of each airport, the likeliest first. A tick only reads them."""

    def __init__(self) -> None:
        self._of_airport: dict[str, Sequence[StandConflict]] = {}
        self._wanted_s: dict[str, float] = {}

    def want(self, airports: Iterable[str]) -> None:
        self._wanted_s |= dict.fromkeys(airports, time.monotonic())

    def wanted(self) -> list[str]:
        since_s = time.monotonic() - WANTED_FOR_S
        return [airport for airport, when_s in self._wanted_s.copy().items() if when_s > since_s]

    def publish(self, airport: str, conflicts: Sequence[StandConflict]) -> None:
        self._of_airport = self._of_airport | {airport: conflicts}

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

    def _standing(self, cases: Cases, ids: Sequence[str]) -> Iterator[StandConflict]:
        shown = set(ids)
        for conflicts in self._of_airport.values():
            for each in conflicts:
                if shown & {each.departure_id, each.arrival_id} and not each.has_lapsed(cases):
                    yield each


def _parameters(conflict: StandConflict, **other_flight: str) -> dict[str, Any]:
    return {"stand": conflict.stand, **other_flight, "percent": 100 * conflict.p_conflict}
