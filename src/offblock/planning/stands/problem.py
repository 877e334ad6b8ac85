"""What the solver is given: arrays with a row for each stay and a column for each stand."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats, Ints
from offblock.ops.instants import minute_of
from offblock.planning.stands.apron import Apron, Stand
from offblock.planning.stands.stays import Stays

NO_STAND = -1
"""A *plan* is an array with each stay's stand, or with this."""

CHANGE_MIN = 11.0
CHANGE_MIN_PER_HOUR = 10.0
"""A change of stand must save this many minutes of expected conflict, and more for each hour until the arrival.

A change that can wait is better made later, when more is known.
"""

NO_RULE = 0
_NEVER = 10**8


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The neighbour rules, for the *kinds* of aircraft that the day has. A kind is a type with its size."""

    rule: Ints
    """For each two stands, their table in `forbids`, or NO_RULE."""
    forbids: Bools
    """For each table, whether a kind on the first stand and a kind on the second exclude each other."""
    _blocked: dict[tuple[int, int], tuple[Ints, Bools]] = field(default_factory=dict, init=False)

    @cached_property
    def of_stand(self) -> list[Ints]:
        """The stands with which each has a rule."""
        return [np.flatnonzero(rules != NO_RULE) for rules in self.rule]

    def blocked_by(self, stand: int, kind: int) -> tuple[Ints, Bools]:
        """The stands that a kind on `stand` closes to some kinds. With them, a row for each kind: is it closed?"""
        if (stand, kind) not in self._blocked:
            beside = self.of_stand[stand]
            forbids = self.forbids[self.rule[stand, beside], kind]
            is_blocked = forbids.any(axis=1)
            self._blocked[stand, kind] = beside[is_blocked], forbids[is_blocked].T.copy()
        return self._blocked[stand, kind]


@dataclass(frozen=True, eq=False)
class Problem:
    start: Ints
    end: Ints
    """A stay that does not end after its start holds no stand by the rules, and only its forecast counts."""
    gap_min: int
    kind: Ints
    fits: Bools
    """Whether a stand takes a stay, by all the limits that involve no other aircraft."""
    contact: Bools
    neighbours: Neighbours
    locked: Ints
    """The stand on which each stay must be, or NO_STAND. Locked stays may break any rule."""
    old: Ints
    """The plan that is to be changed as little as possible."""
    is_replan: bool
    """Whether `old` is a whole plan, and not only the stands of a few stays."""
    preferred: Bools
    """Whether a stand is one that a stay's carrier prefers."""

    @classmethod
    def of(cls, stays: Stays, apron: Apron, gap_min: int, *, is_replan: bool = False) -> "Problem":
        """`stays` must have the columns that `present_state` gives them."""
        kinds = stays.table.select(pl.col("aircraft_type").str.to_uppercase(), "size_code")
        distinct = kinds.unique(maintain_order=True)
        kind = kinds.join(distinct.with_row_index(), kinds.columns, nulls_equal=True, maintain_order="left")["index"]
        traits = _Traits(stays)
        shape = (len(apron.stands), len(stays))
        fits = np.array([traits.fit(stand) for stand in apron.stands], bool).reshape(shape).T.copy()
        is_outside_apron = ~stays.table["locked_stand"].is_in(apron.names).fill_null(True).to_numpy()
        fits[is_outside_apron] = False
        return cls(
            start=stays.array("start"),
            end=stays.array("end"),
            gap_min=gap_min,
            kind=kind.to_numpy().astype(np.int64),
            fits=fits,
            contact=np.array([stand.contact for stand in apron.stands], bool),
            neighbours=_neighbours(apron, distinct),
            locked=places_of(stays.table["locked_stand"], apron),
            old=places_of(stays.table["old_stand"], apron),
            is_replan=is_replan,
            preferred=np.array([traits.prefer(stand) for stand in apron.stands], bool).reshape(shape).T,
        )

    def __len__(self) -> int:
        return len(self.start)

    @property
    def stands(self) -> int:
        return len(self.contact)

    @property
    def has_both_kinds(self) -> bool:
        """Whether some stands have a bridge and some have none. Otherwise the second aim says nothing."""
        return bool(self.contact.any() and not self.contact.all())

    @cached_property
    def too_close(self) -> Bools:
        """For each two stays, whether they cannot share a stand."""
        return self._overlaps(self.gap_min)

    @cached_property
    def at_once(self) -> Bools:
        """For each two stays, whether they are on the ground at the same time."""
        return self._overlaps(0)

    @cached_property
    def worth(self) -> Ints:
        """What a stay gains on each stand, by the first two aims. The last entry is that of NO_STAND."""
        with_stand = len(self) + 1 if self.has_both_kinds else 1
        return np.append(with_stand + (self.contact & self.has_both_kinds), 0)

    def score(self, plan: Ints) -> int:
        """Of two plans, the one with more stays on a stand scores higher, and else the one with more at a bridge."""
        return int(self.worth[plan].sum())

    def _overlaps(self, gap_min: int) -> Bools:
        is_empty = self.end <= self.start
        start, end = np.where(is_empty, _NEVER, self.start), np.where(is_empty, -_NEVER, self.end + gap_min)
        overlaps: Bools = (start[:, None] < end) & (start < end[:, None])
        np.fill_diagonal(overlaps, False)
        return overlaps


def stand_names(plan: Ints, stays: Stays, apron: Apron) -> list[str | None]:
    """A plan by the stands' names. An aircraft that is locked to a stand outside the apron keeps that one."""
    chosen = [None if stand == NO_STAND else apron.names[stand] for stand in plan]
    return [name or locked for locked, name in zip(stays.table["locked_stand"], chosen, strict=True)]


class _Traits:
    """What the limits of a stand look at, for all stays at once."""

    def __init__(self, stays: Stays) -> None:
        names = ("aircraft_type", "size_code", "operator", "arrival_traffic", "departure_traffic")
        table = stays.table.with_columns(operator=pl.coalesce("carrier", "inbound_carrier"))
        words = {name: table[name].str.to_uppercase().fill_null("").to_numpy().astype(str) for name in names}
        self._distinct = {name: np.unique(column, return_inverse=True) for name, column in words.items()}
        self.size_code = words["size_code"]
        self.wide_body = stays.array("wide_body")
        zero = minute_of(stays.at) // 1
        self.start: Floats = zero + stays.array("start")
        self.end: Floats = zero + stays.late_ends()

    def fit(self, stand: Stand) -> Bools:
        fits = np.ones(len(self.start), bool)
        if stand.types:
            fits &= self._is_among("aircraft_type", stand.types)
        if stand.size_code:
            fits &= self.size_code <= stand.size_code
        if stand.wide_body is not None:
            fits &= self.wide_body == stand.wide_body
        if stand.carriers:
            fits &= self._is_among("operator", stand.carriers)
        if stand.arrival_traffic:
            fits &= self._is_among("arrival_traffic", ("", stand.arrival_traffic))
        if stand.departure_traffic:
            fits &= self._is_among("departure_traffic", ("", stand.departure_traffic))
        for closes, opens in stand.closures:
            is_before = self.end <= (minute_of(closes) if closes else -np.inf)
            fits &= is_before | (self.start >= (minute_of(opens) if opens else np.inf))
        return fits

    def prefer(self, stand: Stand) -> Bools:
        return self._is_among("operator", stand.preferred_carriers)

    def _is_among(self, name: str, allowed: Collection[str]) -> Bools:
        words, word_of_stay = self._distinct[name]
        return np.array([word in allowed for word in words.tolist()], bool).take(word_of_stay)


def places_of(names: pl.Series, apron: Apron) -> Ints:
    return np.array([apron.place.get(name, NO_STAND) for name in names], np.int64)


def _neighbours(apron: Apron, kinds: pl.DataFrame) -> Neighbours:
    @cache
    def meant(types: frozenset[str], smallest: str | None) -> Bools:
        is_type = kinds["aircraft_type"].is_in(list(types)).fill_null(True) | (not types)
        return (is_type & (kinds["size_code"] >= (smallest or "A"))).to_numpy()

    sides_of_pair: dict[tuple[int, int], list[tuple[Bools, Bools]]] = defaultdict(list)
    for one, other in apron.neighbour_rules:
        first, second = apron.place[one.stand], apron.place[other.stand]
        sides = meant(one.types, one.size_code), meant(other.types, other.size_code)
        sides_of_pair[min(first, second), max(first, second)].append(sides if first < second else (sides[1], sides[0]))

    rule = np.full((len(apron.stands), len(apron.stands)), NO_RULE)
    tables = [np.zeros((len(kinds), len(kinds)), bool)]
    for (first, second), rules in sides_of_pair.items():
        on_first, on_second = np.array(rules).swapaxes(0, 1)
        if (forbidden := on_first.T @ on_second).any():
            rule[first, second], rule[second, first] = len(tables), len(tables) + 1
            tables += [forbidden, forbidden.T]
    return Neighbours(rule, np.array(tables))
