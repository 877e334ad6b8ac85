"""A valid plan that is being changed, with what stands in the way of each stay on each stand."""

import numpy as np

from offblock.core.arrays import Bools, Ints
from offblock.planning.stands.problem import NO_STAND, Problem

_ONE_BLOCKER = 1 << 32
_UNMOVABLE = 1 << 48


class Layout:
    """It starts with the locked stays alone."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.plan = np.full(len(problem), NO_STAND)
        # One sum holds both how many stays are in the way and, if that is one, which: each adds _ONE_BLOCKER + its row.
        self._blockers = np.ascontiguousarray(np.where(problem.fits, 0, _UNMOVABLE))
        self._cells = self._blockers.ravel()
        """A *cell* is one stay on one stand, as a flat index of `_blockers`."""
        self._blocked: dict[int, Ints] = {}
        """For each stay that has been moved to a stand, the cells that it blocks from there."""
        self._too_close = [np.flatnonzero(row) * problem.stands for row in problem.too_close]
        for stay in np.flatnonzero(problem.locked != NO_STAND).tolist():
            self.plan[stay] = problem.locked[stay]
            self._cells[self._blocked_by(stay, problem.locked[stay])] += _UNMOVABLE

    def free(self, stays: int | Ints) -> Bools:
        """The stands to which a stay could go as things are."""
        return np.asarray(self._blockers[stays] == 0)

    def only_blockers(self, stay: int) -> tuple[Ints, Ints]:
        """The stands from which only one movable stay keeps this one, and that stay for each."""
        blockers = self._blockers[stay] - _ONE_BLOCKER
        stands = np.flatnonzero((blockers >= 0) & (blockers < _ONE_BLOCKER))
        return stands, blockers[stands]

    def move(self, stay: int, stand: int) -> None:
        """The stand must be free, or NO_STAND."""
        if self.plan[stay] != NO_STAND:
            self._cells[self._blocked.pop(stay)] -= _ONE_BLOCKER + stay
        if stand != NO_STAND:
            self._blocked[stay] = self._blocked_by(stay, stand)
            self._cells[self._blocked[stay]] += _ONE_BLOCKER + stay
        self.plan[stay] = stand

    def take(self, plan: Ints) -> None:
        """Change to another plan. Of stays that it cannot hold together, the later get no stand."""
        changed = np.flatnonzero((plan != self.plan) & (self.problem.locked == NO_STAND))
        for stay in changed.tolist():
            self.move(stay, NO_STAND)
        for stay in changed[plan[changed] != NO_STAND]:
            if self._blockers[stay, plan[stay]] == 0:
                self.move(stay, plan[stay])

    def _blocked_by(self, stay: int, stand: int) -> Ints:
        """The cells that a stay would block from a stand."""
        problem = self.problem
        on_stand: Ints = self._too_close[stay] + stand
        beside, forbids = problem.neighbours.blocked_by(stand, problem.kind[stay])
        if not len(beside):
            return on_stand
        others = problem.at_once[stay].nonzero()[0]
        other, place = forbids.take(problem.kind.take(others), axis=0).nonzero()
        return np.concatenate([on_stand, others.take(other) * problem.stands + beside.take(place)])
