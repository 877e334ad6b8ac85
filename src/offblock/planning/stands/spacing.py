"""The search for the third aim: the least expected conflict, with the fewest changes.

One step takes some stands that have no rule between them, and a stretch of time. On each of them, the stays that
arrive in that stretch are one block. The blocks are then dealt out to the stands afresh. Since a block's cost on a
stand does not depend on where the other blocks go, that is an assignment problem, and its best solution is found at
once. The cost counts every pair of aircraft, not only successive ones. Stays with no stand join in as further blocks.
"""

import time
from dataclasses import dataclass
from itertools import takewhile

import numpy as np
from scipy.optimize import linear_sum_assignment

from offblock.core.arrays import Floats, Ints
from offblock.planning.stands.problem import NO_RULE, NO_STAND, Problem

WORTH_MIN = 1e6
"""A point of `Problem.worth`, in minutes of conflict. It is so large that no number of minutes outweighs it."""

_REACHES_MIN = np.array([0, 15, 30, 60, 120, 240, 10_000])
"""How far a stretch may reach before and after the arrival around which it is drawn."""

MOST_STANDS = 32
MOST_WITHOUT_STAND = 6
LEAST_GAIN_MIN = 1e-3

_FORBIDDEN = np.float64(1e13)


@dataclass(frozen=True, eq=False)
class Costs:
    """In minutes of conflict."""

    together: Floats
    """Of each two stays, if they share a stand or have stands whose rule they would break."""
    placed: Floats
    """Of each stay on each stand, and in the last column on none."""


class Spacing:
    def __init__(self, problem: Problem, costs: Costs, plan: Ints, random: np.random.Generator) -> None:
        self.problem, self.plan, self._random = problem, plan.copy(), random
        self._together, self._costs_alone = costs.together, costs.placed
        unfit = np.column_stack([~problem.fits, np.zeros(len(problem), bool)])
        self._placed = costs.placed - WORTH_MIN * problem.worth + _FORBIDDEN * unfit
        self._is_movable = problem.locked == NO_STAND
        self._may_move = np.flatnonzero(self._is_movable & problem.fits.any(axis=1))

    def sweep(self, deadline: float) -> float:
        """Make a step around each stay, those first that now cost most. Give the minutes that were gained."""
        stays = self._may_move
        on_own_stand = (self._together[stays] * (self.plan[stays, None] == self.plan)).sum(axis=1)
        cost = on_own_stand + self._costs_alone[stays, self.plan[stays]]
        stays = stays[np.argsort(-cost * self._random.random(len(stays)))]
        return sum(map(self._step, takewhile(lambda _: time.monotonic() < deadline, stays.tolist())))

    def _step(self, stay: int) -> float:
        stands = self._stands_around(stay)
        stays, block = self._blocks(stay, stands)
        # Each block without a stand brings a place "nowhere", to which any block may be sent.
        places = np.append(stands, np.full(max(block.max() + 1 - len(stands), 0), NO_STAND))
        cost = np.zeros((len(places), len(places)))
        np.add.at(cost, block, self._costs(stays, places))
        new_place = linear_sum_assignment(cost)[1]
        gain = float((cost.diagonal() - cost[np.arange(len(places)), new_place]).sum())
        if gain < LEAST_GAIN_MIN:
            return 0
        self.plan[stays] = places[new_place[block]]
        return gain

    def _stands_around(self, stay: int) -> Ints:
        """The stay's own stand, and then mostly stands that it fits. No two of them have a neighbour rule."""
        problem = self.problem
        priority = self._random.random(problem.stands) + 0.8 * problem.fits[stay]
        for stand, bonus in ((problem.old[stay], 2), (self.plan[stay], 4)):
            if stand != NO_STAND:
                priority[stand] += bonus
        chosen, is_beside = [], np.zeros(problem.stands, bool)
        for stand in np.argsort(-priority).tolist():
            if not is_beside[stand]:
                chosen.append(stand)
                is_beside[problem.neighbours.of_stand[stand]] = True
                if len(chosen) == MOST_STANDS:
                    break
        return np.array(chosen)

    def _blocks(self, stay: int, stands: Ints) -> tuple[Ints, Ints]:
        """The stays that move, and the number of each one's block, which is its stand's place in `stands`."""
        start, end, random = self.problem.start, self.problem.end, self._random
        before, after = _REACHES_MIN[random.integers(len(_REACHES_MIN), size=2)]
        if random.random() < 0.5:
            is_within = (start >= start[stay] - before) & (start <= start[stay] + after)
        else:
            is_within = (end >= start[stay] - before) & (start <= start[stay] + after)
            is_within[stay] = True
        place_of_stand = np.full(self.problem.stands + 1, -1)
        place_of_stand[stands] = np.arange(len(stands))
        is_within &= self._is_movable
        placed = np.flatnonzero(is_within & (place_of_stand[self.plan] >= 0))
        unplaced = random.permutation(np.flatnonzero(is_within & (self.plan == NO_STAND)))[:MOST_WITHOUT_STAND]
        blocks = np.append(place_of_stand[self.plan[placed]], len(stands) + np.arange(len(unplaced)))
        return np.append(placed, unplaced), blocks

    def _costs(self, stays: Ints, places: Ints) -> Floats:
        """Of each of `stays` on each of `places`, with all other stays where they are."""
        problem = self.problem
        others_plan = self.plan.copy()
        others_plan[stays] = NO_STAND
        stands = places[places != NO_STAND]
        cost = self._placed[stays][:, places]

        is_chosen = np.zeros(problem.stands + 1, bool)
        is_chosen[stands] = True
        others = np.flatnonzero(is_chosen[others_plan])
        pairs = np.where(problem.too_close[stays][:, others], _FORBIDDEN, self._together[stays][:, others])
        cost[:, : len(stands)] += pairs @ (others_plan[others, None] == stands)

        rules_of_stands = problem.neighbours.rule[stands]
        beside = np.flatnonzero(np.append((rules_of_stands != NO_RULE).any(axis=0), False)[others_plan])
        if len(beside):
            rules = rules_of_stands[:, others_plan[beside]]
            place, nearby = np.nonzero(rules != NO_RULE)
            others = beside[nearby]
            pairs = np.where(problem.at_once[stays][:, others], _FORBIDDEN, self._together[stays][:, others])
            pairs *= problem.neighbours.forbids[rules[place, nearby], :, problem.kind[others]].T[problem.kind[stays]]
            places_with_rule, firsts = np.unique(place, return_index=True)
            cost[:, places_with_rule] += np.add.reduceat(pairs, firsts, axis=1)
        return np.asarray(cost)
