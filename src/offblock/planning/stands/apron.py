"""An airport's stands, and the rules on what may park there."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import polars as pl

from offblock.core.messages import Message

Closure = tuple[datetime | None, datetime | None]
"""From when and until when a stand is closed. None is no limit."""


@dataclass(frozen=True)
class Stand:
    """A limit that is empty or None allows anything. Types and carriers are in capitals."""

    name: str
    contact: bool | None = None
    """Whether it has a bridge. It is None if the table does not say, and such a stand earns nothing for a bridge."""
    types: frozenset[str] = frozenset()
    size_code: str | None = None
    """The largest size that fits."""
    wide_body: bool | None = None
    """True if it takes only wide bodies, and false if only narrow ones."""
    carriers: frozenset[str] = frozenset()
    preferred_carriers: frozenset[str] = frozenset()
    arrival_traffic: str | None = None
    departure_traffic: str | None = None
    """These two are D or I, if the stand takes only domestic or only international flights."""
    closures: tuple[Closure, ...] = ()


class Side(NamedTuple):
    """One half of a neighbour rule: a stand, and the aircraft that the rule means there."""

    stand: str
    types: frozenset[str] = frozenset()
    size_code: str | None = None
    """The smallest size that is meant."""


NeighbourRule = tuple[Side, Side]
"""The two stands cannot hold such aircraft at once. An aircraft of unknown type counts as any type."""


@dataclass(frozen=True)
class Apron:
    stands: Sequence[Stand]
    neighbour_rules: Sequence[NeighbourRule] = ()
    cautions: Sequence[Message] = field(default=(), compare=False)

    @cached_property
    def names(self) -> list[str]:
        return [stand.name for stand in self.stands]

    @cached_property
    def place(self) -> dict[str, int]:
        """Each stand's place in `stands`, by its name."""
        return {name: place for place, name in enumerate(self.names)}

    def has_bridge(self, stands: pl.Expr) -> pl.Expr:
        """For stands by name. It is null where the table does not say, or lacks the stand."""
        contact = [stand.contact for stand in self.stands]
        return stands.replace_strict(self.names, pl.Series(contact, dtype=pl.Boolean), default=None)

    def spelled(self, name: str | None) -> str | None:
        """A stand's name as the table of stands has it, where only case, spaces or needless zeros differ."""
        if name is None or name in self.place:
            return name
        return self._name_of_spelling.get(_spelling(name), name)

    @cached_property
    def _name_of_spelling(self) -> dict[str, str]:
        return {_spelling(name): name for name in reversed(self.names)}


def _spelling(name: str) -> str:
    return name.upper().replace(" ", "").removesuffix(".0").lstrip("0")
