"""The stand planner's desk: it keeps each watched airport's plans up to date, checks moves, and records them."""

import logging
import time
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.live.solver_process import SolverProcess
from offblock.ops.local_time import local_time
from offblock.outlook.legs import NoSuchFlightError
from offblock.planning.resources.plan import ResourceProblem
from offblock.planning.stands.review import review
from offblock.planning.stands.trial import StandChange, Trial, in_prospect, overtaken_changes
from offblock.store.logbook import ConflictError, Decision
from offblock.web.board.apron.decided import record_changes
from offblock.web.board.apron.edition import Edition, Overtaken
from offblock.web.board.apron.row_alerts import RowAlerts
from offblock.web.board.apron.situation import Inputs, Situation, Stands, minute_start, rest_after
from offblock.web.board.apron.tables import ApronTables
from offblock.web.board.snapshot import Boards

MOST_AIRPORTS = 8

OVERTAKEN_SHOWN = timedelta(minutes=10)
MOST_OVERTAKEN = 3

NOTE_GOOD_FOR = timedelta(minutes=15)
"""The shift note lists nothing from an older plan."""

log = logging.getLogger(__name__)


@dataclass
class _Watched:
    """An airport at which somebody has looked."""

    edition: Edition | None = None
    fault: Message | None = None
    planned_for: tuple[Inputs, datetime] | None = None
    """The inputs and the minute of the last plan that was begun."""
    is_being_planned: bool = False
    rests_until_s: float = 0


class Latest(NamedTuple):
    edition: Edition | None
    is_updating: bool
    """Whether a newer one is being made, or soon will be."""
    fault: Message | None


class ApronDesk:
    def __init__(self, boards: Boards) -> None:
        self.requests_solver = SolverProcess()
        """For `POST /stands`, whose long searches the board does not wait for."""
        self._boards = boards
        self._service = boards.service
        self._tables = ApronTables(boards.settings)
        self.row_alerts = RowAlerts(boards, self._tables)
        self._solver = SolverProcess()
        self._worker = ThreadPoolExecutor(1, "apron")
        self._lock = Lock()
        self._watched = LRUCache[str, _Watched](MOST_AIRPORTS)
        self._last_situation: Situation | None = None

    @property
    def fault(self) -> Message | None:
        return self._tables.fault

    def warm(self) -> None:
        """Start the solver's process, without waiting for it."""
        if self._tables.are_given:
            self._solver.start(review.__module__, "offblock.planning.stands.solver", ResourceProblem.__module__)

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)
        self._solver.close()
        self.requests_solver.close()

    def latest(self, airport: str, now: datetime) -> Latest:
        """The last result, at once. If it is out of date, a new one is begun."""
        inputs = Inputs.of(self._boards, self._tables, now)
        with self._lock:
            watched = self._watched.setdefault(airport, _Watched())
            is_outdated = watched.planned_for != (inputs, minute_start(now))
            is_routine = watched.planned_for is not None and watched.planned_for[0].decided == inputs.decided
            is_resting = is_routine and time.monotonic() < watched.rests_until_s
            if is_outdated and not (watched.is_being_planned or is_resting):
                watched.is_being_planned = True
                self._worker.submit(self._keep_planning, airport, watched)
            return Latest(watched.edition, is_outdated or watched.is_being_planned, watched.fault)

    def free_stands(self, airport: str, flight: str) -> list[str]:
        """The stands to which an aircraft could go without breaking a rule, by the last result."""
        edition = self._edition(airport)
        if edition is None or edition.review is None:
            return []
        plan = edition.review.plan
        row = plan.present.stays.row_of_id.get(flight)
        return [] if row is None else [plan.apron.names[place] for place in edition.review.free[row].nonzero()[0]]

    def try_move(self, airport: str, flight: str, stand: str) -> tuple[Trial, Stands]:
        """A move by hand, in the scenarios that the view shows, unless something has been decided since."""
        now = self._service.clock.now()
        edition = self._edition(airport)
        if edition and edition.situation.inputs.decided == Inputs.of(self._boards, self._tables, now).decided:
            stands = _stands_of(edition.situation, [stand])
        else:
            stands = _stands_of(self._situation(airport, now), [stand])
        row = stands.stays.row_of_id.get(flight)
        if row is None:
            raise NoSuchFlightError("apron.no_such_stay")
        return Trial.of({row: stand}, stands.present, stands.apron, stands.wishes.gap_min), stands

    def accept(self, airport: str, changes: Sequence[StandChange], despite: Collection[str], author: str) -> Decision:
        """Record the changes as one decision, if they are still what they looked on the present state.

        First stands do not depend on each other, so those that are overtaken are left for the next plan.
        """
        logbook = self._service.logbook
        with logbook.lock:
            now = self._service.clock.now()
            stands = _stands_of(self._situation(airport, now), [change.stand for change in changes])
            present = stands.present
            reasons = overtaken_changes(changes, present, stands.apron, stands.wishes.gap_min, despite)
            good = [change for change in changes if change.id not in reasons]
            are_independent = all(change.old_stand is None for change in changes)
            if reasons and not (good and are_independent):
                self._end_rest(airport)
                raise ConflictError("apron.overtaken", reason=in_prospect(next(iter(reasons.values()))))
            # The logbook gets each flight's name from the record, and not from the request.
            named = [each._replace(flight=present.stays.name(present.stays.row_of_id[each.id])) for each in good]
            decision = record_changes(named, stands.stays, stands.apron, logbook, author=author, now=now)
        self.latest(airport, self._service.clock.now())
        return decision

    def open_items(self, now: datetime) -> list[Message]:
        """What is still to decide. Where the last plan is too old to tell, it says that instead."""
        with self._lock:
            editions = {airport: watched.edition for airport, watched in self._watched.items()}
        decided = Inputs.of(self._boards, self._tables, now).decided
        items: list[Message] = []
        has_planned_tables = not self._tables.are_given
        for airport, edition in sorted(editions.items()):
            if edition is None or not (edition.review or edition.vehicles):
                continue
            situation = edition.situation
            has_planned_tables |= airport == situation.tables_airport
            if situation.inputs.decided == decided and now - situation.now <= NOTE_GOOD_FOR:
                items += edition.open_items(now)
            elif airport == situation.tables_airport:
                items.append(Message("apron.open_outdated", airport=airport, at=local_time(situation.now, airport)))
        return items if has_planned_tables else [*items, Message("apron.open_not_planned")]

    def _edition(self, airport: str) -> Edition | None:
        with self._lock:
            return self._watched.get(airport, _Watched()).edition

    def _end_rest(self, airport: str) -> None:
        with self._lock:
            self._watched.get(airport, _Watched()).rests_until_s = 0

    def _situation(self, airport: str, now: datetime) -> Situation:
        inputs = Inputs.of(self._boards, self._tables, now)
        last = self._last_situation
        if last is None or (last.airport, last.now, last.inputs) != (airport, now, inputs):
            last = self._last_situation = Situation.of(self._boards, self._tables, airport, now, inputs)
        return last

    def _keep_planning(self, airport: str, watched: _Watched) -> None:
        """Plan until one plan has seen every decision. A failure stands until the inputs or the minute change."""
        began_s = time.monotonic()
        fault = None
        try:
            while not self._plan(airport, watched):
                began_s = time.monotonic()
        except OffblockError as error:
            fault = error.message
        except Exception:
            fault = Message("apron.planning_failed")
            log.exception("%s", fault)
        with self._lock:
            watched.fault, watched.is_being_planned = fault, False
            watched.rests_until_s = rest_after(began_s)

    def _plan(self, airport: str, watched: _Watched) -> bool:
        """Publish the stands, and then the vehicles. It is false if a decision came in between."""
        now = self._service.clock.now()
        watched.planned_for = (Inputs.of(self._boards, self._tables, now), minute_start(now))
        situation = self._situation(airport, now)
        edition = self._with_stands(situation, watched.edition)
        if Inputs.of(self._boards, self._tables, self._service.clock.now()).decided != situation.inputs.decided:
            return False
        watched.edition = edition
        if edition.review:
            self.row_alerts.take_from_view(situation, edition.review.plan.before)
        if vehicles := situation.vehicles():
            watched.edition = replace(edition, vehicles=self._solver.run(ResourceProblem.plan_for, *vehicles))
        return True

    def _with_stands(self, situation: Situation, last: Edition | None) -> Edition:
        """It has the last plan of the vehicles, until their new one is made."""
        vehicles = last.vehicles if last and situation.tables.needs else None
        stands = situation.stands
        if stands is None:
            return Edition(situation, vehicles=vehicles)
        proposed = last.review.proposals if last and last.review else []
        reviewed = self._solver.run(review, stands.stays, stands.apron, replace(stands.wishes, proposed=proposed))

        standing = {proposal.name for proposal in reviewed.proposals}
        overtaken = [Overtaken(proposal, reason, situation.now) for proposal, reason in reviewed.overtaken]
        for each in last.overtaken if last else ():
            if each.proposal.name not in standing and situation.now - each.since < OVERTAKEN_SHOWN:
                overtaken.append(each)
        return Edition(situation, reviewed, overtaken[:MOST_OVERTAKEN], vehicles)


def _stands_of(situation: Situation, wanted: Sequence[str | None]) -> Stands:
    """The situation's stands, among which the `wanted` must be."""
    stands = situation.stands
    if stands is None:
        raise NoSuchFlightError("apron.no_such_stay")
    for name in wanted:
        if name is not None and name not in stands.apron.place:
            raise OffblockError("apron.no_such_stand", stand=name, airport=situation.airport)
    return stands
