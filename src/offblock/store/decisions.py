"""A decision that an editor made on the board, and how it is spelled in the store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

import polars as pl
from polars import col

from offblock.core.messages import Message
from offblock.ops.fields import time_in
from offblock.ops.flight_id import FLIGHT_ID
from offblock.ops.schema import NAMING
from offblock.store.stored_words import stored_words, words_from
from offblock.store.values import Value

DISRUPTION_COLUMNS = ("kind", "subject", "from", "until", "value")

AMENDS = "amends"
"""In the content of a decision that ends or extends a disruption: the id of the one that declared it."""


class Kind(StrEnum):
    DISRUPTION = "disruption"
    RECOVERY = "recovery"
    STAND = "stand"
    TOBT = "tobt"


class Change(NamedTuple):
    """What a decision does to one flight."""

    flight: dict[str, Any]
    """Its key, as `key_of` gives it."""
    values: dict[str, Value]
    """The fields to set, as an event spells them."""
    before: dict[str, Value]
    """What they were, None if empty. For a flight that the decision creates, such as a ferry, this has no field."""
    words: Message

    @property
    def creates_flight(self) -> bool:
        return not self.before


def flight_ids(changes: Sequence[Change]) -> list[str]:
    """The id that the board gives to the flight of each change."""
    keys = pl.DataFrame([change.flight for change in changes], schema=dict.fromkeys(NAMING, pl.String))
    return keys.with_columns(sobt=time_in(pl.coalesce(col("sobt", "sibt")))).select(FLIGHT_ID).to_series().to_list()


@dataclass(frozen=True)
class Decision:
    id: str
    kind: Kind
    at: datetime
    author: str
    words: Message
    content: dict[str, Any]
    """Any JSON that its maker needs later. A disruption has DISRUPTION_COLUMNS here, with times as UTC text."""
    changes: tuple[Change, ...]
    taken_back_at: datetime | None = None
    taken_back_by: str | None = None
    not_restored: tuple[Message, ...] = ()
    """Each change that had to stay when the decision was taken back, with the reason."""

    @property
    def stands(self) -> bool:
        return self.taken_back_at is None

    def to_stored(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "kind": self.kind.value,
            "at": self.at.isoformat(),
            "author": self.author,
            "words": stored_words(self.words),
            "content": self.content,
            "changes": [change._asdict() | {"words": stored_words(change.words)} for change in self.changes],
        }

    @classmethod
    def from_stored(cls, body: Mapping[str, Any]) -> "Decision":
        changes = tuple(Change(**change | {"words": words_from(change["words"])}) for change in body["changes"])
        at = datetime.fromisoformat(body["at"])
        kind, words = Kind(body["kind"]), words_from(body["words"])
        return cls(body["id"], kind, at, body["author"], words, body["content"], changes)


class TakingBack(NamedTuple):
    decision_id: str
    at: datetime
    author: str
    not_restored: tuple[Message, ...]

    def to_stored(self) -> dict[str, Any]:
        return self._asdict() | {"at": self.at.isoformat(), "not_restored": [*map(stored_words, self.not_restored)]}

    @classmethod
    def from_stored(cls, body: Mapping[str, Any]) -> "TakingBack":
        not_restored = tuple(map(words_from, body["not_restored"]))
        return cls(body["decision_id"], datetime.fromisoformat(body["at"]), body["author"], not_restored)


class Declared(NamedTuple):
    """A disruption, with the last decision that has ended or extended it. If none has, the two are the same."""

    declaration: Decision
    latest: Decision

    @property
    def row(self) -> dict[str, Any]:
        return {name: self.latest.content.get(name) for name in DISRUPTION_COLUMNS}

    def is_over(self, now: datetime) -> bool:
        until = self.row["until"]
        return until is not None and datetime.fromisoformat(until) <= now
