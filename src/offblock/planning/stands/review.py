"""One re-plan of a day that is under way, for somebody who saw the last one."""

from dataclasses import dataclass, replace

import numpy as np

from offblock.core.arrays import Bools
from offblock.core.messages import Message
from offblock.planning.stands.apron import Apron
from offblock.planning.stands.layout import Layout
from offblock.planning.stands.planner import Wishes, plan_stands
from offblock.planning.stands.present import Present
from offblock.planning.stands.problem import Problem
from offblock.planning.stands.proposals import Proposal, proposals_between
from offblock.planning.stands.result import StandPlan
from offblock.planning.stands.stays import Stays
from offblock.planning.stands.trial import in_prospect, why_overtaken


@dataclass(frozen=True, eq=False)
class Review:
    plan: StandPlan
    proposals: list[Proposal]
    overtaken: list[tuple[Proposal, Message]]
    """The moves that were proposed last time, have not been made and are no longer proposed, each with the reason."""
    free: Bools
    """For each stay and stand, whether it could go there as things stand, and break no rule."""


def review(stays: Stays, apron: Apron, wishes: Wishes) -> Review:
    plan = plan_stands(stays, apron, wishes)
    now = plan.present
    proposals = proposals_between(now, apron, plan.before, plan.allocation, plan.after, plan.gap_min)
    standing = {proposal.name for proposal in proposals}
    dropped = [each for each in wishes.proposed if each.name not in standing and not each.gives_first_stands]
    overtaken = [(each, _why_dropped(each, plan)) for each in dropped if not _is_made(each, now)]
    return Review(plan, proposals, overtaken, _free_stands(now, apron, plan.gap_min))


def _is_made(proposal: Proposal, now: Present) -> bool:
    stand_of_id = dict(zip(now.stays.table["id"], now.allocation.stands, strict=True))
    return all(stand_of_id.get(change.id, "") == change.stand for change in proposal.changes)


def _why_dropped(proposal: Proposal, plan: StandPlan) -> Message:
    if reason := why_overtaken(proposal.changes, plan.present, plan.apron, plan.gap_min):
        return in_prospect(reason)
    rows = [plan.present.stays.row_of_id[change.id] for change in proposal.changes]
    if any(plan.allocation.stands[row] != plan.present.allocation.stands[row] for row in rows):
        return Message("stands.overtaken_by_better")
    return Message("stands.overtaken_needless")


def _free_stands(now: Present, apron: Apron, gap_min: int) -> Bools:
    problem = Problem.of(now.stays, apron, gap_min)
    as_they_stand = replace(problem, locked=problem.old, end=now.stays.late_ends())
    return Layout(as_they_stand).free(np.arange(len(problem)))
