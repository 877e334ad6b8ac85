"""A plan's moves as proposals that can be accepted one at a time, and that hold still from one re-plan to the next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl
from polars import col

from offblock.core.messages import Message
from offblock.planning.stands.allocation import Allocation
from offblock.planning.stands.apron import Apron
from offblock.planning.stands.checker import Verdict, check
from offblock.planning.stands.moves import Move, moves_between
from offblock.planning.stands.present import Present, is_a_plan
from offblock.planning.stands.problem import CHANGE_MIN
from offblock.planning.stands.trial import StandChange, Trial, why_outdated

KEPT_FROM_MIN = CHANGE_MIN / 2
"""A proposal stands while each of its moves saves this much conflict. That is less than it took to propose it."""


@dataclass(frozen=True)
class Proposal:
    """Changes that depend on each other, as in an exchange or a chain. The most urgent comes first."""

    changes: tuple[StandChange, ...]
    reasons: tuple[Message, ...]
    decide_by: datetime

    @property
    def name(self) -> str:
        """It is the same for as long as the same changes are proposed."""
        return " ".join(sorted(f"{change.id}={change.stand or ''}" for change in self.changes))

    @property
    def gives_first_stands(self) -> bool:
        """Whether it only gives stands to aircraft that have none."""
        return all(change.old_stand is None for change in self.changes)


def proposals_between(
    now: Present, apron: Apron, before: Verdict, new: Allocation, after: Verdict, gap_min: int
) -> list[Proposal]:
    """The changes that lead to the new plan, with the first stands of aircraft that had none. Tows are left out."""
    changed = [row for row, stand in enumerate(now.allocation.stands) if stand != new.stands[row]]
    moves = moves_between(now, apron, before, new, changed)
    groups: dict[int, list[Move]] = {}
    for move, group in zip(moves, _groups([move.stay for move in moves], now, apron, new, gap_min), strict=True):
        groups.setdefault(group, []).append(move)

    def changes_of(group: list[Move]) -> list[StandChange]:
        """Moves have their chances if made with no others. First stands have theirs in the whole plan."""
        stands = {move.stay: new.stands[move.stay] for move in group}
        if any(now.allocation.stands[row] for row in stands):
            return Trial.of(stands, now, apron, gap_min).changes
        return [StandChange.of(now, row, stand, after) for row, stand in stands.items()]

    return [
        Proposal(
            changes=tuple(changes_of(group)),
            reasons=tuple(move.reason for move in group),
            decide_by=now.stays.times(np.array([group[0].by_min]))[0],
        )
        for group in groups.values()
    ]


def with_worthwhile(proposed: Sequence[Proposal], now: Present, apron: Apron, before: Verdict, gap_min: int) -> Present:
    """How things would stand with those of the proposals that can still be made, and are still worth making."""
    possible = [_moves(proposal, now) for proposal in proposed if _is_possible(proposal, now)]
    if not possible:
        return now
    after = check(now.stays, apron, _with(now.allocation, possible), gap_min)
    kept = [moves for moves in possible if _is_worthwhile(moves, now.allocation, apron, before, after)]
    allocation = _with(now.allocation, kept)
    stays = now.stays.with_columns(old_stand=pl.Series(allocation.stands, dtype=pl.String))
    return replace(now, stays=stays, allocation=allocation, is_replan=now.is_replan or is_a_plan(stays))


def _groups(moved: list[int], now: Present, apron: Apron, new: Allocation, gap_min: int) -> list[int]:
    """A number for each moved row, which those that depend on each other share.

    The new plan is checked with a double of each moved aircraft on its old stand. An aircraft that would break a
    rule with another's double, or is likely to meet it, cannot be moved without that other.
    """
    if not moved:
        return []
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = len(now.stays)
    rows = np.append(np.arange(count), moved)
    stands = [*new.stands, *(now.allocation.stands[row] for row in moved)]
    verdict = check(now.stays[rows], apron, Allocation(stands), gap_min)
    meetings = verdict.likely_pairs.select("stay", "other_stay").rows()
    meetings += [fault.stays for fault in verdict.faults if len(fault.stays) == 2]
    one, other = np.sort(np.array(meetings, np.int64).reshape(-1, 2), axis=1).T
    depends = np.isin(one, moved) & (other >= count)
    links = coo_array((np.ones(depends.sum()), (one[depends], rows[other[depends]])), shape=(count, count))
    return [int(group) for group in connected_components(links, directed=False)[1][moved]]


def _is_possible(proposal: Proposal, now: Present) -> bool:
    if any(why_outdated(change, now) for change in proposal.changes):
        return False
    return all(now.stays.table["locked_stand"][row] is None for row in _moves(proposal, now))


def _is_worthwhile(
    moves: dict[int, str | None], old: Allocation, apron: Apron, before: Verdict, after: Verdict
) -> bool:
    def breaks_a_rule(verdict: Verdict) -> bool:
        return any(moves.keys() & fault.stays for fault in verdict.faults)

    def conflict_min(verdict: Verdict) -> float:
        is_moved = col("stay").is_in(list(moves)) | col("other_stay").is_in(list(moves))
        return float(verdict.pairs.filter(is_moved)["conflict_min"].sum())

    def placing(stands: Sequence[str | None]) -> tuple[int, int]:
        places = [apron.place[name] for name in stands if name in apron.place]
        return len(places), sum(bool(apron.stands[place].contact) for place in places)

    if breaks_a_rule(after):
        return False
    if breaks_a_rule(before) or placing(list(moves.values())) > placing([old.stands[row] for row in moves]):
        return True
    return conflict_min(before) - conflict_min(after) >= KEPT_FROM_MIN * len(moves)


def _moves(proposal: Proposal, now: Present) -> dict[int, str | None]:
    return {now.stays.row_of_id[change.id]: change.stand for change in proposal.changes}


def _with(allocation: Allocation, groups: list[dict[int, str | None]]) -> Allocation:
    moves = {row: stand for group in groups for row, stand in group.items()}
    return replace(allocation, stands=[moves.get(row, stand) for row, stand in enumerate(allocation.stands)])
