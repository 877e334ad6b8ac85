"""The recovery desk: each carrier's offer, its editors' choices and its running search, which all boards share.

The choices are stored, and so is an accepted plan with its files. An offer is not: it is good only for minutes.
"""

import logging
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from threading import Lock
from typing import Literal

import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.store.logbook import ConflictError, Decision
from offblock.web.board.recovery.accepting import record_plan
from offblock.web.board.recovery.basis import Basis
from offblock.web.board.recovery.offer import Choice, Offer, OfferedPlan, Stance
from offblock.web.board.recovery.planner import Planner
from offblock.web.board.recovery.standing import Standing
from offblock.web.board.recovery.stored_choices import store_choices, stored_choices
from offblock.web.board.snapshot import Boards

OFFER_KEPT = timedelta(hours=12)
MOST_CHOICES = 200

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Search:
    choices: list[Choice]
    previous: pl.DataFrame | None
    stage: Literal["waiting", "preparing", "forecasting", "searching"] = "waiting"
    stage_began_s: float = field(default_factory=time.monotonic)
    basis: Basis | None = None
    """It is taken when the search's turn comes."""

    def enter(self, stage: Literal["preparing", "forecasting", "searching"]) -> None:
        self.stage, self.stage_began_s = stage, time.monotonic()


@dataclass
class Case:
    """Where one carrier's recovery stands."""

    standing: Standing | None = None
    choices: dict[str, Choice] = field(default_factory=dict)
    """By the key of the action."""
    search: Search | None = None
    failure: Message | None = None
    """Why the last search gave no plans."""
    checking: Future[None] | None = None

    def choice_against(self, plan: OfferedPlan) -> Choice | None:
        """One that was made since the plan was, and that the plan does not keep."""
        kept = self.standing.offer.kept if self.standing else ()
        return next(
            (each for each in list(self.choices.values()) if each.key not in kept and plan.goes_against(each)), None
        )


class RecoveryDesk:
    def __init__(self, boards: Boards) -> None:
        self.boards = boards
        self.planner = Planner(boards)
        self._service = boards.service
        self._cases: dict[str, Case] = {}
        self._lock = Lock()
        self._searching = ThreadPoolExecutor(1, "recovery-search")
        self._checking = ThreadPoolExecutor(1, "recovery-check")
        self.is_prepared = False
        """Whether the search is compiled and loaded."""

    @property
    def fault(self) -> Message | None:
        return self.planner.inputs.fault

    def warm(self) -> None:
        """Have the search compiled and loaded in the background."""
        self._searching.submit(self._prepare)

    def close(self) -> None:
        for threads in (self._searching, self._checking):
            threads.shutdown(wait=False, cancel_futures=True)
        self.planner.close()

    def look_at(self, carrier: str, now: datetime) -> Case:
        """Somebody is looking, so the offer is checked in the background if that is due."""
        with self._lock:
            case = self._case(carrier, now)
            if case.checking is None or case.checking.done():
                case.checking = self._checking.submit(self._keep_up, case)
            return case

    def ask(self, carrier: str, revising: tuple[str, int] | None = None) -> None:
        """Start a search, or join one that makes the same plans. `revising` is an offer's id and a plan of it."""
        now = self._service.clock.now()
        with self._lock:
            case = self._case(carrier, now)
            choices = list(case.choices.values())
            running = case.search
            is_outdated = running and running.basis and running.basis.changes(self._service, now)
            if running and running.choices == choices and not is_outdated:
                return
            case.search, case.failure = Search(choices, self._table_to_revise(case, revising)), None
            self._searching.submit(self._search, carrier, case, case.search)

    def choose(self, carrier: str, offer_id: str, key: str, stance: Stance, author: str) -> None:
        """Lock or reject an action. It replaces an earlier lock of the same flight."""
        with self._lock:
            case = self._case(carrier, self._service.clock.now())
            actions = (plan.action(key) for plan in _standing_of(case, offer_id).offer.plans)
            if (action := next(filter(None, actions), None)) is None:
                raise OffblockError("desk.no_such_action")
            if len(case.choices) >= MOST_CHOICES:
                raise OffblockError("desk.too_many_choices", limit=MOST_CHOICES)
            choice = Choice(stance, action, author)
            others = [other for other in case.choices.values() if not choice.replaces(other)]
            self._set_choices(carrier, [*others, choice])

    def undo_choice(self, carrier: str, key: str) -> None:
        with self._lock:
            choices = self._case(carrier, self._service.clock.now()).choices
            self._set_choices(carrier, [choice for choice in choices.values() if choice.action.key != key])

    def offer(self, carrier: str, offer_id: str, place: int = 0) -> Offer:
        with self._lock:
            return _standing_of(self._case(carrier, self._service.clock.now()), offer_id, place).offer

    def accept(self, carrier: str, offer_id: str, place: int, author: str) -> Decision:
        """Record a plan, if it still stands. Accepting the same one twice records it once."""
        # The files take a while, which must neither hold up other editors nor come between the check and the record.
        files = self.planner.all_files(self.offer(carrier, offer_id, place), place)
        with self._service.logbook.lock:
            now = self._service.clock.now()
            with self._lock:
                case = self._case(carrier, now)
                standing = _standing_of(case, offer_id, place)
            plan = standing.offer.plans[place]
            if (accepted := standing.accepted(now)) and accepted.content["plan"] == place:
                return accepted
            if not plan.actions:
                raise OffblockError("desk.nothing_to_accept")
            if choice := case.choice_against(plan):
                raise ConflictError("desk.against_choice", choice=choice.words)
            if not standing.basis.changes(self._service, now):
                standing.check(self.planner, now)
            if causes := standing.overtaken_by(now)[place]:
                raise ConflictError("desk.overtaken", cause=causes[0])
            decision = record_plan(self._service, standing.offer, place, files, author, self._service.clock.now())
            with self._lock:
                case.search = None
                self._set_choices(carrier, [])
            return decision

    def open_items(self, now: datetime) -> list[Message]:
        """Each carrier whose plans are being made, or wait for a decision."""
        items = []
        with self._lock:
            cases = {carrier: self._case(carrier, now) for carrier in sorted(self._cases)}
        for carrier, case in cases.items():
            standing = case.standing
            if case.search:
                items.append(Message("desk.open_search", carrier=carrier))
            elif standing and standing.offer.plans[0].actions and not standing.accepted(now):
                best = standing.offer.plans[0]
                if causes := standing.overtaken_by(now)[0]:
                    items.append(Message("desk.open_overtaken", carrier=carrier, cause=causes[0]))
                else:
                    due = best.decide_by or now
                    items.append(Message("desk.open_offer", carrier=carrier, count=len(best.actions), time=due))
        return items

    def _case(self, carrier: str, now: datetime) -> Case:
        if carrier not in self._cases:
            choices = stored_choices(self._service.store, carrier, now - OFFER_KEPT, now)
            self._cases[carrier] = Case(choices={choice.action.key: choice for choice in choices})
        case = self._cases[carrier]
        if case.standing and now - case.standing.offer.at > OFFER_KEPT:
            case.standing, case.choices = None, {}
        return case

    def _set_choices(self, carrier: str, choices: list[Choice]) -> None:
        case = self._cases[carrier]
        if choices != list(case.choices.values()):
            store_choices(self._service.store, carrier, choices, self._service.clock.now())
            case.choices = {choice.action.key: choice for choice in choices}

    def _table_to_revise(self, case: Case, revising: tuple[str, int] | None) -> pl.DataFrame | None:
        """That of the plan which the editor has before them, or else of the best."""
        if case.standing is None:
            return None
        offer = case.standing.offer
        is_offered = revising is not None and revising[0] == offer.id and revising[1] < len(offer.plans)
        return offer.plans[revising[1] if revising and is_offered else 0].table

    def _prepare(self) -> None:
        if not self.is_prepared:
            self.planner.prepare()
            self.is_prepared = True

    def _search(self, carrier: str, case: Case, search: Search) -> None:
        """A search that has been replaced is not started, or else its plans are thrown away."""
        if case.search is not search:
            return
        standing = failure = None
        try:
            search.enter("preparing")
            self._prepare()
            search.enter("forecasting")
            search.basis = basis = Basis.of(self._service, carrier, self._service.clock.now())
            offer = self.planner.offer(basis, search.choices, search.previous, lambda: search.enter("searching"))
            standing = Standing(self._service, offer, basis)
        except OffblockError as error:
            failure = error.message
        except Exception:
            # The boards must hear of it, or they would wait for ever.
            log.exception("A search for recovery plans failed.")
            failure = Message("desk.search_failed")
        with self._lock:
            if case.search is search:
                case.search, case.failure, case.standing = None, failure, standing or case.standing
                lapsed = standing.offer.lapsed if standing else ()
                self._set_choices(carrier, [choice for choice in case.choices.values() if choice.key not in lapsed])

    def _keep_up(self, case: Case) -> None:
        """If a routine check fails, the next one is tried. A plan is checked again before it is accepted."""
        try:
            self.planner.inputs.refresh()
            now, standing = self._service.clock.now(), case.standing
            if standing and not case.search and standing.is_check_due(now):
                standing.check(self.planner, now)
        except OffblockError as error:
            log.warning("%s", error)
        except Exception:
            log.exception("A check of recovery plans failed.")


def _standing_of(case: Case, offer_id: str, place: int = 0) -> Standing:
    if case.standing is None or case.standing.offer.id != offer_id:
        raise ConflictError("desk.offer_replaced")
    if place >= len(case.standing.offer.plans):
        raise OffblockError("desk.no_such_plan", count=len(case.standing.offer.plans))
    return case.standing
