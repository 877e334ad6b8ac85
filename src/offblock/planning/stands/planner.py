"""From the stays and the apron to a checked plan."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops.instants import DAY_MIN
from offblock.planning.stands.allocation import Allocation
from offblock.planning.stands.apron import Apron
from offblock.planning.stands.checker import check
from offblock.planning.stands.overlaps import expected_overlaps
from offblock.planning.stands.present import Present, present_state
from offblock.planning.stands.problem import Problem, places_of, stand_names
from offblock.planning.stands.proposals import Proposal, with_worthwhile
from offblock.planning.stands.result import StandPlan
from offblock.planning.stands.stays import Stays

GAP_MIN = 10
PLAN_SECONDS, REPLAN_SECONDS = 15.0, 0.6
MOST_SECONDS = 3600

PLACING_ENDS = 0.75
TOWING_ROUNDS = ((0.82, 0.9), (0.93, 1.0))
"""The shares of the search's time after which placing is over at the latest, and each round's towing and spacing."""


@dataclass(frozen=True, eq=False)
class Wishes:
    """What the user asks of a plan. See `offblock.stands` for each."""

    gap_min: int = GAP_MIN
    earlier_plan: pl.DataFrame | None = None
    """As `read_plan` gives it. Its stands take the place of the record's."""
    locks: Mapping[str, str | None] = field(default_factory=dict)
    """Flights, each with the stand that it must have, or with None for the one that it has."""
    tow_over_min: float | None = None
    afresh: bool = False
    check_only: bool = False
    seconds: float | None = None
    seed: int = 0
    proposed: Sequence[Proposal] = ()
    """What the last re-plan proposed. The search starts from those proposals that are still worth making."""

    def __post_init__(self) -> None:
        for name, value, most in (
            (Message("stands.argument_gap"), self.gap_min, DAY_MIN),
            (Message("stands.argument_tow_over"), self.tow_over_min, DAY_MIN),
            (Message("stands.argument_seconds"), self.seconds, MOST_SECONDS),
        ):
            if value is not None and not 0 <= value <= most:
                raise OffblockError("stands.out_of_range", name=name, most=most)


def plan_stands(stays: Stays, apron: Apron, wishes: Wishes = Wishes()) -> StandPlan:
    """Check the existing plan, search for the best one, and check that."""
    now = present_state(stays, apron, wishes.earlier_plan, wishes.locks, afresh=wishes.afresh)
    before = check(now.stays, apron, now.allocation, wishes.gap_min)
    if wishes.check_only:
        return StandPlan(now, apron, wishes.gap_min, before, now.allocation, before, is_best=None)
    start = with_worthwhile(wishes.proposed, now, apron, before, wishes.gap_min)
    allocation, is_best = _search(start, apron, wishes) if len(stays) else (now.allocation, True)
    after = check(now.stays, apron, allocation, wishes.gap_min)
    if broken := [fault.message for fault in after.faults if not fault.is_locked]:
        raise OffblockError("stands.failed_check", fault=broken[0])
    return StandPlan(now, apron, wishes.gap_min, before, allocation, after, is_best)


def _search(now: Present, apron: Apron, wishes: Wishes) -> tuple[Allocation, bool]:
    # SciPy and HiGHS are slow to import. The service's own process, and a mere check, never search.
    from offblock.planning.stands.solver import least_conflict, most_placed
    from offblock.planning.stands.towing import with_tows

    began = time.monotonic()
    seconds = wishes.seconds if wishes.seconds is not None else REPLAN_SECONDS if now.is_replan else PLAN_SECONDS
    random = np.random.default_rng(wishes.seed)
    stays = now.stays.with_columns(old_stand=col("locked_stand")) if wishes.afresh else now.stays

    def as_problem(allocation: Allocation) -> tuple[Stays, Problem]:
        parts = allocation.parts(stays)
        return parts, Problem.of(parts, apron, wishes.gap_min, is_replan=now.is_replan)

    def spaced(allocation: Allocation, deadline: float) -> Allocation:
        parts, problem = as_problem(allocation)
        plan = places_of(parts.table["stand"], apron)
        plan = least_conflict(problem, plan, expected_overlaps(parts), parts.late_ends(), deadline, random)
        return Allocation(stand_names(plan, parts, apron)[: len(stays)], allocation.tows)

    parts, problem = as_problem(now.allocation)
    plan, is_best = most_placed(problem, parts.late_ends(), began + PLACING_ENDS * seconds, random)
    if wishes.tow_over_min is None:
        plan = least_conflict(problem, plan, expected_overlaps(parts), parts.late_ends(), began + seconds, random)
        return Allocation(stand_names(plan, parts, apron)[: len(stays)], now.allocation.tows), is_best

    allocation = Allocation(stand_names(plan, parts, apron)[: len(stays)], now.allocation.tows)
    # Spacing the aircraft may make room for a tow that had none.
    for towing_ends, spacing_ends in TOWING_ROUNDS:
        deadline = began + towing_ends * seconds
        allocation = with_tows(stays, apron, allocation, wishes.gap_min, wishes.tow_over_min, deadline, random)
        allocation = spaced(allocation, began + spacing_ends * seconds)
    return allocation, is_best and not allocation.tows
