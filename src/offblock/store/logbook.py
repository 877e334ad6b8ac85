"""What editors have decided. Each decision is an entry of the store, added together with its flights' events."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from operator import attrgetter
from threading import Lock, RLock
from typing import Any
from uuid import uuid4

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.store.decisions import AMENDS, Change, Decision, Declared, Kind, TakingBack
from offblock.store.events import FROM_THE_BOARD, StoredEvent, canonical, digest_of
from offblock.store.restoring import CarriedOut, Restoration, StoredFlight, restoration_of
from offblock.store.store import ALWAYS, Batch, EventStore, StoredEntry, StoreOffset
from offblock.store.values import Value

__all__ = ["Change", "ConflictError", "Decision", "Kind", "Logbook"]

_DECISION = "decision"
_TAKING_BACK = "taking_back"
"""The two kinds of entry."""

_TIME = attrgetter("at")


class ConflictError(OffblockError):
    """What was asked for cannot be done, because things have changed since the user last looked."""


class Logbook:
    """The decisions in a store, which may be read-only. Each question reads only what has been added since the last."""

    def __init__(self, store: EventStore) -> None:
        self.lock = RLock()
        """Hold it from checking that a plan still stands until the plan is recorded. Reading does not wait for it."""
        self._store = store
        self._reading = Lock()
        self._offset = StoreOffset()
        self._decisions: list[Decision] = []
        self._disruptions: list[Decision] = []
        self._takings_back: dict[str, list[TakingBack]] = {}

    def record(
        self,
        kind: Kind,
        words: Message,
        *,
        author: str,
        now: datetime,
        changes: Sequence[Change] = (),
        content: Mapping[str, Any] | None = None,
    ) -> Decision:
        """Store a decision and its changes, known from `now`. One that only repeats the last is not stored."""
        as_stored = json.loads(canonical(dict(content or {})))
        decision = Decision(uuid4().hex, kind, now, author, words, as_stored, tuple(changes))
        with self.lock:
            last = next((each for each in reversed(self.decisions(now)) if each.kind is kind), None)
            if last and self._is_repeat(decision, last):
                return last
            settings = [(change.flight, self._values_to_set(change, now)) for change in changes]
            self._append(StoredEntry.of(_DECISION, now, decision.to_stored()), settings, author, now)
        return decision

    def take_back(
        self, decision_id: str, *, author: str, now: datetime, carried_out: CarriedOut | None = None
    ) -> Decision:
        """Restore all that `restoration` says can be. If that is nothing, the decision stands and this is refused."""
        with self.lock:
            decision = self.find(decision_id, now)
            if not decision.stands:
                return decision
            restoration = self.restoration(decision, now, carried_out)
            if restoration.is_impossible:
                raise ConflictError("decisions.nothing_to_restore", cause=restoration.not_restored[0])
            taking_back = TakingBack(decision_id, now, author, restoration.not_restored)
            self._append(StoredEntry.of(_TAKING_BACK, now, taking_back.to_stored()), restoration.settings, author, now)
            return self.find(decision_id, now)

    def restoration(self, decision: Decision, now: datetime, carried_out: CarriedOut | None = None) -> Restoration:
        """What taking the decision back at `now` would restore, and what it could not. Nothing is stored."""
        decisions = self.decisions(now)
        place = [each.id for each in decisions].index(decision.id)
        return restoration_of(decision, decisions[place + 1 :], self._store, now, carried_out)

    def find(self, decision_id: str, now: datetime) -> Decision:
        self._catch_up()
        for decision in reversed(self._decisions):
            if decision.id == decision_id and decision.at <= now:
                return self._as_it_stood(decision, now)
        raise OffblockError("decisions.no_such_decision")

    def decisions(self, now: datetime) -> list[Decision]:
        """All decisions as they stood at `now`, oldest first."""
        self._catch_up()
        return [self._as_it_stood(decision, now) for decision in self._decisions if decision.at <= now]

    def declared(self, now: datetime, *, with_past: bool = False) -> list[Declared]:
        """The disruptions that were in force at `now`, or still to come, in the order in which they were declared."""
        self._catch_up()
        by_id: dict[str, Declared] = {}
        for decision in self._disruptions:
            if decision.at <= now and self._as_it_stood(decision, now).stands:
                amended = decision.content.get(AMENDS)
                if amended is None:
                    by_id[decision.id] = Declared(decision, decision)
                elif amended in by_id:
                    by_id[amended] = by_id[amended]._replace(latest=decision)
        return [each for each in by_id.values() if with_past or not each.is_over(now)]

    def disruption_rows(self, now: datetime) -> list[dict[str, Any]]:
        """The `declared` disruptions as rows for `read_disruptions`."""
        return [each.row for each in self.declared(now)]

    def version(self, now: datetime) -> int:
        """A number that grows with each decision, and each taking back, that is known by `now`."""
        self._catch_up()
        with self._reading:
            taken_back = sum(any(each.at <= now for each in own) for own in self._takings_back.values())
            return bisect_right(self._decisions, now, key=_TIME) + taken_back

    def _as_it_stood(self, decision: Decision, now: datetime) -> Decision:
        # A replay that is run again on one store may take a decision back once more, at an earlier time.
        for taking_back in self._takings_back.get(decision.id, ()):
            if taking_back.at <= now:
                _, at, author, not_restored = taking_back
                return replace(decision, taken_back_at=at, taken_back_by=author, not_restored=not_restored)
        return decision

    def _is_repeat(self, new: Decision, last: Decision) -> bool:
        """Whether `new` says just what `last` did, as after a double click, and all of that still holds."""

        def substance(decision: Decision) -> object:
            return decision.author, decision.content, [(change.flight, change.values) for change in decision.changes]

        if not last.stands or substance(new) != substance(last):
            return False
        if not new.changes:
            return new.words == last.words
        return all(StoredFlight(self._store, change.flight, new.at).holds(change.values) for change in new.changes)

    def _values_to_set(self, change: Change, now: datetime) -> dict[str, Value]:
        """A flight that is created again had been cancelled, when its first decision was taken back."""
        if change.creates_flight and StoredFlight(self._store, change.flight, now).holds({"cancelled": True}):
            return {"cancelled": False} | change.values
        return change.values

    def _append(
        self,
        entry: StoredEntry,
        settings: Iterable[tuple[Mapping[str, Any], Mapping[str, Value]]],
        author: str,
        now: datetime,
    ) -> None:
        events = [StoredEvent.of(flight, now, values) for flight, values in settings if values]
        # In a paused replay, a value that is set again makes the same event as before. It must not pass for a repeat.
        events = [event._replace(digest=digest_of((event.digest + entry.digest).hex())) for event in events]
        self._store.append(Batch(events, [entry], FROM_THE_BOARD, author))

    def _catch_up(self) -> None:
        with self._reading:
            offset = self._store.offset()
            if offset.entry == self._offset.entry:
                return
            decisions, takings_back = (
                [*map(json.loads, self._store.entries(kind, ALWAYS, self._offset, offset))]
                for kind in (_DECISION, _TAKING_BACK)
            )
            for taking_back in map(TakingBack.from_stored, takings_back):
                self._takings_back.setdefault(taking_back.decision_id, []).append(taking_back)
            if decisions:
                new = map(Decision.from_stored, decisions)
                self._decisions = sorted([*self._decisions, *new], key=_TIME)
                self._disruptions = [each for each in self._decisions if each.kind is Kind.DISRUPTION]
            self._offset = offset
