"""Keeps the rows' alerts about stands up to date, by the check that the Stands view shows."""

import time
from collections.abc import Iterator
from datetime import datetime
from threading import Lock
from typing import NamedTuple

from offblock.core.errors import OffblockError
from offblock.planning.stands.blocking import blockings
from offblock.planning.stands.checker import Verdict, check
from offblock.web.board.apron.situation import LONGEST_REST_S, Inputs, Situation, Stands, minute_start, rest_after
from offblock.web.board.apron.tables import ApronTables
from offblock.web.board.outlooks import MANY_FLIGHTS
from offblock.web.board.snapshot import Boards
from offblock.web.board.stand_conflicts import StandConflict

LONGEST_STEP_S = 1
"""A step begins no further airport after this long."""


class _Checked(NamedTuple):
    inputs: Inputs | None = None
    minute: datetime | None = None
    rests_until_s: float = 0


class RowAlerts:
    def __init__(self, boards: Boards, tables: ApronTables) -> None:
        self._boards = boards
        self._tables = tables
        self._checked: dict[str, _Checked] = {}
        self._lock = Lock()

    def step(self) -> None:
        """Renew the airports whose rows are in use and name stands. Those that have waited longest go first."""
        ends_s = time.monotonic() + LONGEST_STEP_S
        wanted = self._boards.stand_conflicts.wanted()
        for airport in sorted(wanted, key=lambda airport: self._checked.get(airport, _Checked()).rests_until_s):
            if time.monotonic() < ends_s:
                self._renew(airport, may_lag=True)

    def catch_up(self, airport: str | None, *, may_wait: bool = False) -> None:
        """Renew one airport for a request. In a large service that takes seconds, so it is left to the next step."""
        timeline = self._boards.period(self._boards.service.clock.now()).timeline
        if not (airport and len(timeline.names("stand")) and airport in timeline.names("origin")):
            return
        is_large = len(timeline) > MANY_FLIGHTS
        if is_large and not may_wait:
            self._boards.stand_conflicts.want([airport])
        else:
            self._renew(airport, may_lag=is_large)

    def take_from_view(self, situation: Situation, verdict: Verdict) -> None:
        """While the Stands view is open, the rows show its very figures, and nothing is drawn twice."""
        conflicts = list(_conflicts(situation.stands, verdict)) if situation.stands else []
        with self._lock:
            self._boards.stand_conflicts.publish(situation.airport, conflicts)
            rests_until_s = time.monotonic() + LONGEST_REST_S
            self._checked[situation.airport] = _Checked(situation.inputs, minute_start(situation.now), rests_until_s)

    def _renew(self, airport: str, *, may_lag: bool) -> None:
        with self._lock:
            began_s = time.monotonic()
            now = self._boards.service.clock.now()
            inputs = Inputs.of(self._boards, self._tables, now)
            last = self._checked.get(airport, _Checked())
            is_up_to_date = (last.inputs, last.minute) == (inputs, minute_start(now))
            is_routine = last.inputs is not None and last.inputs.decided == inputs.decided
            if is_up_to_date:
                self._boards.stand_conflicts.note_checked(airport)
            if is_up_to_date or (may_lag and is_routine and began_s < last.rests_until_s):
                return
            self._boards.stand_conflicts.publish(airport, self._found(airport, now, inputs))
            self._checked[airport] = _Checked(inputs, minute_start(now), rest_after(began_s))

    def _found(self, airport: str, now: datetime, inputs: Inputs) -> list[StandConflict]:
        try:
            situation = Situation.of(self._boards, self._tables, airport, now, inputs)
            stands = situation.stands if situation.stand_names else None
        except OffblockError:
            # The rows must still be shown. The Stands view meets the same error, and gives its words.
            return []
        if stands is None:
            return []
        present = stands.present
        return list(_conflicts(stands, check(present.stays, stands.apron, present.allocation, stands.wishes.gap_min)))


def _conflicts(stands: Stands, verdict: Verdict) -> Iterator[StandConflict]:
    stays = stands.stays
    for blocking in blockings(stays, verdict):
        occupant, arriving = stays.table[[blocking.occupant, blocking.arriving]].to_dicts()
        yield StandConflict(
            departure_id=occupant["id"] if occupant["leg"] is not None else None,
            arrival_id=arriving["inbound_id"],
            departure=stays.name(blocking.occupant),
            arrival=arriving["inbound_flight"] or stays.name(blocking.arriving),
            stand=blocking.stand,
            p_conflict=blocking.p_conflict,
            rests_on={stay["id"]: stay["old_stand"] for stay in (occupant, arriving) if stay["leg"] is not None},
        )
