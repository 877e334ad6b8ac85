"""Changes of stand that somebody is about to make: what they would come to, and whether they can still be made."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from offblock.core.messages import Message
from offblock.planning.stands.allocation import Allocation
from offblock.planning.stands.apron import Apron
from offblock.planning.stands.checker import Fault, Verdict, check
from offblock.planning.stands.present import Present

MOST_RISE = 0.2
"""A change is overtaken once its chance of a conflict is this much higher than the one that was shown with it."""


class StandChange(NamedTuple):
    """One aircraft's change of stand, with how things were when it was proposed or tried."""

    id: str
    flight: str
    old_stand: str | None
    stand: str | None
    on_ground: bool
    p_conflict: float | None
    """On the new stand."""

    @classmethod
    def of(cls, now: Present, row: int, stand: str | None, after: Verdict) -> "StandChange":
        stays = now.stays
        chance = None if np.isnan(after.p_conflict[row]) else float(after.p_conflict[row])
        is_here = stays.table["on_ground"][row]
        return cls(stays.table["id"][row], stays.name(row), now.allocation.stands[row], stand, is_here, chance)


@dataclass(frozen=True, eq=False)
class Trial:
    """What the checker says of the aircraft that are moved."""

    changes: list[StandChange]
    faults: dict[str, Fault]
    """The rules that they would break, each under a name that lasts for as long as the same flights break it."""
    conflicts: pl.DataFrame
    """Their likely conflicts."""

    @classmethod
    def of(cls, moves: Mapping[int, str | None], now: Present, apron: Apron, gap_min: int) -> "Trial":
        """`moves` gives some rows a new stand. Only those stands and their neighbours are checked, which is quick."""
        near = _with_neighbours(set(moves.values()), apron)
        stands = [moves.get(row, stand) for row, stand in enumerate(now.allocation.stands)]
        after = check(now.stays, apron, Allocation([name if name in near else None for name in stands]), gap_min)
        is_moved = col("stay").is_in(list(moves)) | col("other_stay").is_in(list(moves))
        return cls(
            changes=[StandChange.of(now, row, stand, after) for row, stand in moves.items()],
            faults={_name(fault, now): fault for fault in after.faults if moves.keys() & fault.stays},
            conflicts=after.likely_pairs.filter(is_moved),
        )


def why_outdated(change: StandChange, now: Present) -> Message | None:
    """What has become of the aircraft itself, if the change no longer makes sense."""
    row = now.stays.row_of_id.get(change.id)
    if row is None:
        return Message("stands.overtaken_gone", flight=change.flight)
    stand = now.allocation.stands[row]
    if stand != change.old_stand:
        if stand is None:
            return Message("stands.overtaken_no_stand", flight=change.flight)
        return Message("stands.overtaken_moved", flight=change.flight, stand=stand)
    if stand and now.stays.table["on_ground"][row] and not change.on_ground:
        return Message("stands.overtaken_arrived", flight=change.flight, stand=stand)
    return None


def overtaken_changes(
    changes: Sequence[StandChange], now: Present, apron: Apron, gap_min: int, despite: Collection[str] = ()
) -> dict[str, Message]:
    """By id, each of these changes that should no longer be made with the others, and why.

    News that leaves a change as good as it looked overtakes nothing. `despite` names faults that were accepted.
    """
    reasons = {change.id: reason for change in changes if (reason := why_outdated(change, now))}
    shown = {now.stays.row_of_id[change.id]: change for change in changes if change.id not in reasons}
    trial = Trial.of({row: change.stand for row, change in shown.items()}, now, apron, gap_min)
    for name, fault in trial.faults.items():
        if name not in despite:
            reasons |= {shown[row].id: fault.message for row in fault.stays if row in shown}
    for then, tried in zip(shown.values(), trial.changes, strict=True):
        if tried.p_conflict and tried.p_conflict > (then.p_conflict or 0) + MOST_RISE:
            risen = Message("stands.overtaken_chance", flight=tried.flight, stand=tried.stand, chance=tried.p_conflict)
            reasons.setdefault(then.id, risen)
    return reasons


def why_overtaken(changes: Sequence[StandChange], now: Present, apron: Apron, gap_min: int) -> Message | None:
    """The first reason why these changes should no longer be made together."""
    return next(iter(overtaken_changes(changes, now, apron, gap_min).values()), None)


def in_prospect(reason: Message) -> Message:
    """A broken rule is worded as a fact. As the reason against a move, it must say that it has not happened."""
    return Message("stands.overtaken_by_rule", fault=reason) if reason.code.startswith("stands.fault_") else reason


def _with_neighbours(stands: set[str | None], apron: Apron) -> set[str | None]:
    rules = [{one.stand, other.stand} for one, other in apron.neighbour_rules]
    return stands.union(*(pair for pair in rules if pair & stands))


def _name(fault: Fault, now: Present) -> str:
    return " ".join([fault.message.code, *sorted(now.stays.table["id"][row] for row in fault.stays)])
