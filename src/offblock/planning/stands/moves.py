"""What a new plan changes: move this flight to that stand, by then, because."""

from collections.abc import Iterable
from typing import NamedTuple

from offblock.core.messages import Message
from offblock.planning.stands.allocation import Allocation
from offblock.planning.stands.apron import Apron
from offblock.planning.stands.checker import LIKELY, Verdict
from offblock.planning.stands.present import Present
from offblock.planning.stands.stays import SURE_LEVEL, Stays

NOTICE_MIN = 15
"""A move must be made this long before the aircraft may come in, so that crews and passengers can be told."""


class Move(NamedTuple):
    stay: int
    by_min: int
    reason: Message


def moves_between(
    now: Present, apron: Apron, before: Verdict, new: Allocation, moved: Iterable[int] | None = None
) -> list[Move]:
    """The moves of these rows, the most urgent first. By default, of each that had a stand and has another or none."""
    stays = now.stays
    by_min = (stays.inblock_at(SURE_LEVEL) - NOTICE_MIN).clip(0)
    reasons = _Reasons(stays, apron, now.allocation, before, new)
    if moved is None:
        moved = [row for row, stand in enumerate(now.stands_before_locks) if stand not in (None, new.stands[row])]
    return sorted((Move(row, int(by_min[row]), reasons.of(row)) for row in moved), key=lambda move: move.by_min)


class _Reasons:
    def __init__(self, stays: Stays, apron: Apron, old: Allocation, before: Verdict, new: Allocation) -> None:
        self._stays, self._old, self._new = stays, old, new
        self._bridges = {stand.name for stand in apron.stands if stand.contact}
        self._faults = {row: fault.message for fault in reversed(before.faults) for row in fault.stays}
        self._worst: dict[int, tuple[int, float]] = {}
        """For each stay, the other stay of its likeliest conflict, and the chance."""
        for one, other, chance in before.pairs.select("stay", "other_stay", "p_conflict").reverse().iter_rows():
            self._worst[one], self._worst[other] = (other, chance), (one, chance)

    def of(self, row: int) -> Message:
        if self._stays.table["locked"][row]:
            return Message("stands.because_locked")
        if self._old.stands[row] is None:
            return Message("stands.because_no_stand")
        if row in self._faults:
            return self._faults[row]
        if self._new.stands[row] in self._bridges and self._old.stands[row] not in self._bridges:
            return Message("stands.because_bridge")
        other, chance = self._worst.get(row, (row, 0))
        successor = self._successor(row)
        if chance >= LIKELY or (chance and successor is None):
            return Message("stands.because_conflict", other=self._stays.name(other), chance=chance)
        if successor is not None:
            return Message("stands.because_room", other=self._stays.name(successor))
        return Message("stands.because_others")

    def _successor(self, row: int) -> int | None:
        """Of the stays that have come to this one's old stand, the one that arrives nearest to it."""
        stand, start = self._old.stands[row], self._stays.array("start")
        pairs = enumerate(zip(self._old.stands, self._new.stands, strict=True))
        newcomers = [other for other, (was, now) in pairs if now == stand != was]
        return min(newcomers, key=lambda other: abs(start[other] - start[row]), default=None)
