"""The plans that the board offers for one carrier, as plain records that pass between processes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

import polars as pl

from offblock.core.messages import Message
from offblock.planning.recovery.tables.decisions import Action, Decision, Forbid, Lock


class FlightState(NamedTuple):
    """What an action takes for granted of its flight. Estimates are left out, since the checker judges those."""

    registration: str | None
    retimed: datetime
    destination: str


@dataclass(frozen=True, kw_only=True)
class PlannedAction:
    key: str
    """The same in every plan that has this action."""
    kind: Action
    name: str
    flight_id: str | None
    """A ferry has none, and no `was`."""
    flight_key: dict[str, Any]
    was: FlightState | None
    origin: str
    destination: str
    new_registration: str | None
    new_sobt: datetime | None
    new_sibt: datetime | None
    aircraft_type: str | None
    seats: int | None
    """These two are those of the aircraft that flies it in the plan."""
    reserve: str | None
    decide_by: datetime | None
    words: Message

    def lock(self) -> Decision:
        """A swap keeps its aircraft, and may still move in time."""
        if self.kind is Action.FERRY:
            return Lock(None, self.kind, self.new_registration, self.new_sobt, self.origin, self.destination)
        return Lock(
            self.flight_id, self.kind, self.new_registration, self.new_sobt if self.kind is Action.DELAY else None
        )

    def rejection(self) -> Decision:
        """A swap is rejected for this aircraft alone, and a ferry for every route of its aircraft."""
        is_about_aircraft = self.kind in (Action.SWAP, Action.FERRY)
        return Forbid(self.flight_id, self.kind, self.new_registration if is_about_aircraft else None)


Stance = Literal["lock", "reject"]


class Choice(NamedTuple):
    """An editor's word on one action, which the next search keeps."""

    stance: Stance
    action: PlannedAction
    author: str

    @property
    def key(self) -> tuple[Stance, str]:
        return self.stance, self.action.key

    @property
    def words(self) -> Message:
        return Message(f"desk.choice_{self.stance}", action=self.action.words, author=self.author)

    @property
    def lapse(self) -> Message:
        return Message("desk.choice_lapsed", action=self.action.words)

    def replaces(self, earlier: "Choice") -> bool:
        """An action has one choice, and a flight has one lock."""
        is_same_flight = self.action.flight_id is not None and self.action.flight_id == earlier.action.flight_id
        return self.action.key == earlier.action.key or (is_same_flight and self.stance == earlier.stance == "lock")

    def as_decision(self) -> Decision:
        return self.action.lock() if self.stance == "lock" else self.action.rejection()


@dataclass(frozen=True, eq=False)
class OfferedPlan:
    name: Message
    actions: Sequence[PlannedAction]
    """The most urgent is first."""
    table: pl.DataFrame
    """As `Option.table`, with `is_decided` for the rows of `actions`."""
    already_broken: Collection[tuple[str, ...]]

    @property
    def decide_by(self) -> datetime | None:
        return min((action.decide_by for action in self.actions if action.decide_by), default=None)

    def action(self, key: str) -> PlannedAction | None:
        return next((action for action in self.actions if action.key == key), None)

    def goes_against(self, choice: Choice) -> bool:
        return (self.action(choice.action.key) is None) == (choice.stance == "lock")


@dataclass(frozen=True, eq=False)
class Offer:
    id: str
    carrier: str
    at: datetime
    plans: Sequence[OfferedPlan]
    """The best is first."""
    kept: Collection[tuple[Stance, str]]
    lapsed: Collection[tuple[Stance, str]]
    """The keys of the choices that the search kept, and of those that the day had left behind."""
    shown: Mapping[str, bytes]
    """The view's JSON, in each language."""
    recovery: bytes
    """The pickled `Recovery`, for downloads. The service itself never opens it."""
