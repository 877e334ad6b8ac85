"""The order in which the searches run, and when they stop. A valid plan is held throughout."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice, takewhile
from typing import NamedTuple

import numpy as np

from offblock.core.arrays import Floats, Ints
from offblock.core.messages import text
from offblock.core.progress import track
from offblock.planning.stands.annealing import Annealing
from offblock.planning.stands.exact import Programme
from offblock.planning.stands.layout import Layout
from offblock.planning.stands.packing import fill, push_in, wanting
from offblock.planning.stands.pricing import refill
from offblock.planning.stands.problem import CHANGE_MIN, CHANGE_MIN_PER_HOUR, NO_STAND, Problem
from offblock.planning.stands.spacing import WORTH_MIN, Costs, Spacing

MOST_IDLE_ROUNDS, MOST_IDLE_ROUNDS_OF_REPLAN = 25, 1
MOST_IDLE_SWEEPS = 3
FEWEST_IDLE_STEPS = 200
"""A search ends after this many rounds, or sweeps and steps, that gain nothing."""

MOST_ANNEALING_SWEEPS = 500

STAYS_IN_A_PART = 40
PART_SECONDS = 0.5
STANDS_IN_A_PART = (12, 30, 100)
PART_REACH_MIN = 400
PARTS_IN_A_ROUND, CHAINS_IN_A_ROUND = 4, 300
ODDS_WITHOUT_STAND = 4

PREFERENCE_MIN = 1.0
"""A stand that the carrier prefers is worth this many minutes of expected conflict."""


class Placed(NamedTuple):
    plan: Ints
    is_best: bool
    """Whether it is proved that no plan is better by the first two aims."""


def most_placed(problem: Problem, late_ends: Ints, deadline: float, random: np.random.Generator) -> Placed:
    """The most stays on a stand, and then the most at a bridge. `deadline` is on the clock of `time.monotonic`.

    A bridge that a late aircraft is expected to hold is no gain. So where there are both kinds of stand, the stays
    are first taken to last until `late_ends`. One that then finds no stand still gets any that the schedule allows.
    """
    if not problem.has_both_kinds or (late_ends == problem.end).all():
        return _Search(problem, random).run(deadline)
    cautious = _Search(replace(problem, end=late_ends), random).run(_share(deadline, 0.7)).plan
    any_stand = replace(problem, contact=np.zeros_like(problem.contact), old=cautious, is_replan=True)
    return Placed(_Search(any_stand, random).run(deadline).plan, is_best=False)


def least_conflict(
    problem: Problem,
    plan: Ints,
    overlaps_min: Floats,
    late_ends: Ints,
    deadline: float,
    random: np.random.Generator,
) -> Ints:
    """A plan that is as good by the first two aims, with less expected conflict and fewer changes."""
    change_min = CHANGE_MIN + CHANGE_MIN_PER_HOUR * problem.start / 60
    is_change = (problem.old[:, None] != np.arange(problem.stands + 1)) & (problem.old != NO_STAND)[:, None]
    placed = change_min[:, None] * is_change
    placed[:, :-1] += PREFERENCE_MIN * ~problem.preferred
    if problem.has_both_kinds:
        # A conflict with a late aircraft outweighs a bridge, but not a stand.
        overlaps_min = overlaps_min + np.float32(1.5 * WORTH_MIN) * replace(problem, end=late_ends).at_once
    spacing = Spacing(problem, Costs(overlaps_min, placed), plan, random)
    idle = 0
    for _ in _rounds(deadline, "stands.spacing"):
        idle = 0 if spacing.sweep(deadline) else idle + 1
        if idle >= max(MOST_IDLE_SWEEPS, FEWEST_IDLE_STEPS / max(len(problem), 10)):
            break
    return spacing.plan


class _Search:
    """For the first two aims. A re-plan takes only steps that gain, and that change as few stands as they can."""

    def __init__(self, problem: Problem, random: np.random.Generator) -> None:
        self._problem, self._random = problem, random
        self._movable = np.flatnonzero(problem.locked == NO_STAND)
        self._layout = Layout(problem)
        self._allowed = self._layout.free(self._movable)
        self._locked_score = problem.score(self._layout.plan)
        best_stands = (self._allowed * problem.worth[:-1]).max(axis=1)
        self._most = float(self._locked_score + best_stands.sum())
        """No plan scores more."""

    def run(self, deadline: float) -> Placed:
        self._layout.take(self._problem.old)
        fill(self._layout)
        self._push(wanting(self._layout), deadline)
        # Each search has this share of the time that is left. A small problem is solved by the first or the third.
        for search, share in (
            (self._without_neighbours, 0.1 if self._problem.neighbours.rule.any() else 0.7),
            (self._by_prices, 0.7),
            (self._exactly, 0.1),
            (self._by_annealing, 0.9),
            (self._by_parts, 0.6),
            (self._exactly, 0.8),
            (self._by_parts, 1),
        ):
            if not self._is_best and time.monotonic() < deadline:
                search(_share(deadline, share))
        return Placed(self._layout.plan, self._is_best)

    @property
    def _score(self) -> int:
        return self._problem.score(self._layout.plan)

    @property
    def _is_best(self) -> bool:
        return self._score >= self._most

    def _without_neighbours(self, deadline: float) -> None:
        """This gives a bound. Where there are no neighbour rules, it gives the best plan too."""
        programme = Programme(self._problem, self._movable, self._allowed, with_neighbours=False)
        self._solve_whole(programme, deadline, is_taken=not self._problem.is_replan)

    def _exactly(self, deadline: float) -> None:
        keep = self._problem.old[self._movable] if self._problem.is_replan else None
        self._solve_whole(Programme(self._problem, self._movable, self._allowed, keep), deadline, is_taken=True)

    def _solve_whole(self, programme: Programme, deadline: float, *, is_taken: bool) -> None:
        if not programme.suits(deadline - time.monotonic()):
            return
        before = self._layout.plan.copy()
        solution = programme.solve(deadline - time.monotonic(), before[self._movable])
        self._most = min(self._most, self._locked_score + solution.most)
        if is_taken:
            self._layout.take(_with(before, self._movable, solution.stands))
            self._keep_or_return(before)

    def _by_prices(self, deadline: float, stands: Ints | None = None) -> None:
        """Empty some stands, or all, and fill them again."""
        if self._problem.is_replan:
            return
        stands = self._random.permutation(self._problem.stands) if stands is None else stands
        before = self._layout.plan.copy()
        self._layout.take(np.where(np.isin(before, stands), NO_STAND, before))
        bridges_first = np.argsort(~self._problem.contact[stands], kind="stable")
        refill(self._layout, stands[bridges_first], self._random, deadline)
        fill(self._layout)
        self._push(wanting(self._layout), deadline)
        self._keep_or_return(before)

    def _by_annealing(self, deadline: float) -> None:
        """It cools by the clock, or by its sweeps if those are over sooner."""
        if self._problem.is_replan:
            return
        allowed = np.zeros_like(self._problem.fits)
        allowed[self._movable] = self._allowed
        annealing, began = Annealing(self._problem, allowed, self._layout.plan, self._random), time.monotonic()
        for sweeps in islice(_rounds(deadline, "stands.placing"), MOST_ANNEALING_SWEEPS):
            annealing.sweep(max(sweeps / MOST_ANNEALING_SWEEPS, (time.monotonic() - began) / (deadline - began)))
            if self._problem.score(annealing.best) >= self._most:
                break
        self._layout.take(annealing.best)

    def _by_parts(self, deadline: float) -> None:
        """Each round works around one stay that wants a better stand. Those that have none are drawn more often."""
        idle, most_idle = 0, MOST_IDLE_ROUNDS_OF_REPLAN if self._problem.is_replan else MOST_IDLE_ROUNDS
        for _ in _rounds(deadline, "stands.placing"):
            if self._is_best or idle == most_idle:
                return
            before, stays = self._score, wanting(self._layout)
            odds = np.where(self._layout.plan[stays] == NO_STAND, ODDS_WITHOUT_STAND, 1)
            stays = self._random.choice(stays, CHAINS_IN_A_ROUND, p=odds / odds.sum())
            for stay in stays[:PARTS_IN_A_ROUND]:
                nearness = self._random.random(self._problem.stands) + 0.3 * self._problem.fits[stay]
                self._solve_part(stay, nearness, deadline)
            self._by_prices(deadline, np.argsort(-nearness)[: self._random.choice(STANDS_IN_A_PART)])
            self._push(stays, deadline)
            idle = 0 if self._score > before else idle + 1

    def _solve_part(self, stay: int, nearness: Floats, deadline: float) -> None:
        """Solve exactly for the stays that are nearest to one, in time and by their stands' `nearness`."""
        if time.monotonic() > deadline:
            return
        problem, before = self._problem, self._layout.plan.copy()
        moment = self._random.uniform(*sorted((problem.start[stay], problem.end[stay])))
        apart = np.abs((problem.start + problem.end) / 2 - moment) / PART_REACH_MIN
        distance = np.maximum(apart, nearness.max() - np.append(nearness, 1.1)[before])
        distance[stay] = -1
        stays = self._movable[np.argsort(distance[self._movable])[:STAYS_IN_A_PART]]
        self._layout.take(_with(before, stays, NO_STAND))
        programme = Programme(problem, stays, self._layout.free(stays), before[stays] if problem.is_replan else None)
        seconds = min(PART_SECONDS, deadline - time.monotonic())
        if programme.suits(seconds):
            self._layout.take(_with(before, stays, programme.solve(seconds, before[stays]).stands))
        self._keep_or_return(before)

    def _push(self, stays: Ints, deadline: float) -> None:
        for stay in stays:
            if time.monotonic() < deadline:
                push_in(self._layout, stay, self._random, wander=not self._problem.is_replan)

    def _keep_or_return(self, before: Ints) -> None:
        gain = self._score - self._problem.score(before)
        if gain < 0 or (gain == 0 and self._problem.is_replan):
            self._layout.take(before)


def _with(plan: Ints, stays: Ints, stands: Ints | int) -> Ints:
    changed = plan.copy()
    changed[stays] = stands
    return changed


def _share(deadline: float, share: float) -> float:
    """When this share of the time until the deadline will be over."""
    return deadline - (1 - share) * (deadline - time.monotonic())


def _rounds(deadline: float, label: str) -> Iterator[int]:
    return track(takewhile(lambda _: time.monotonic() < deadline, count()), text(label), unit=" steps")
