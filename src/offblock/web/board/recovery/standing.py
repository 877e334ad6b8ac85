"""Whether the plans of an offer still stand, or what has overtaken them."""

import time
from datetime import datetime

from offblock.core.messages import Message
from offblock.live.state import Service
from offblock.store.logbook import Decision
from offblock.web.board.recovery.basis import Basis, decisions_for
from offblock.web.board.recovery.offer import Offer
from offblock.web.board.recovery.planner import Planner

CHECK_EVERY_S = 5.0
RESTS_TO_CHECKING = 5
"""Between two routine checks, the service rests this many times as long as the first one took."""


class Standing:
    """The logbook and the clock are read each time. The flights need a `check`, which takes longer."""

    def __init__(self, service: Service, offer: Offer, basis: Basis) -> None:
        self.offer = offer
        self.basis = basis
        self._service = service
        self._news: list[list[Message]] = [[] for _ in offer.plans]
        self._checked_at = offer.at
        self._checked_event = -1
        self._rest_until_s = time.monotonic() + CHECK_EVERY_S

    def accepted(self, now: datetime) -> Decision | None:
        """The decision that took one of these plans, unless it has been taken back."""
        decisions = decisions_for(self._service, self.offer.carrier, now)
        return next((each for each in decisions if each.stands and each.content.get("offer") == self.offer.id), None)

    def overtaken_by(self, now: datetime) -> list[list[Message]]:
        """For each plan, the causes. One with none still stands, as far as the last check goes."""
        changes = self.basis.changes(self._service, now)
        return [changes or [*self._too_late(place, now), *news] for place, news in enumerate(self._news)]

    def is_check_due(self, now: datetime) -> bool:
        if time.monotonic() < self._rest_until_s or self.basis.changes(self._service, now):
            return False
        is_open = any(plan.actions and not self._too_late(place, now) for place, plan in enumerate(self.offer.plans))
        # A replay's store holds the future, so there it is the clock that brings news.
        return is_open and (now != self._checked_at or self._service.store.offset().event != self._checked_event)

    def check(self, planner: Planner, now: datetime) -> None:
        started_s, event = time.monotonic(), self._service.store.offset().event
        try:
            news = planner.overtaking_news(self.offer, now)
        finally:
            ended_s = time.monotonic()
            self._rest_until_s = ended_s + max(CHECK_EVERY_S, RESTS_TO_CHECKING * (ended_s - started_s))
        # A routine check may end after a later one, which an editor has caused.
        if (now, event) >= (self._checked_at, self._checked_event):
            self._news, self._checked_at, self._checked_event = news, now, event

    def _too_late(self, place: int, now: datetime) -> list[Message]:
        late = (action for action in self.offer.plans[place].actions if action.decide_by and action.decide_by < now)
        first = next(late, None)
        return [Message("desk.time_passed", flight=first.name)] if first else []
