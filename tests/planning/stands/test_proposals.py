"""Proposals that can be accepted one at a time, that hold still, and that know when they are overtaken."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from offblock.planning.stands.allocation import Allocation
from offblock.planning.stands.checker import check
from offblock.planning.stands.planner import GAP_MIN, Wishes, plan_stands
from offblock.planning.stands.present import present_state
from offblock.planning.stands.reading import read_apron
from offblock.planning.stands.review import review
from offblock.planning.stands.trial import Trial, why_overtaken
from tests.planning.stands.made_up import apron_of, busy_day, stands_and_rules, stays_of, turnarounds

TO_THE_END = Wishes(seconds=300)
"""These searches end by themselves within a moment, so a busy machine changes no answer."""
FOUR_STANDS = apron_of("1", "2", "3", "4")
ONE_AFTER_THE_OTHER = turnarounds((60, 120), (140, 200), stand=["1", "1"])


def moves(reviewed):
    return [{change.flight: change.stand for change in proposal.changes} for proposal in reviewed.proposals]


def present(stays, apron):
    return present_state(stays, apron, None, {}, afresh=False)


@pytest.fixture(scope="module")
def late():
    return review(stays_of(ONE_AFTER_THE_OTHER, late_min={"XA1": 70}), FOUR_STANDS, TO_THE_END)


@pytest.fixture(scope="module")
def upset_day():
    """A planned day with neighbour rules, of which one flight in four then turns out to be late."""
    random = np.random.default_rng(1)
    flights, apron = busy_day(70, random), read_apron(*stands_and_rules(26, random))
    plan = plan_stands(stays_of(flights), apron, Wishes(seconds=0)).table
    flights = flights.join(plan.select("number", "stand"), "number")
    return stays_of(flights, late_min=dict.fromkeys(plan["flight"][::4], 80)), apron


def test_an_exchange_is_one_proposal_and_an_unrelated_move_is_another():
    types = ["A320", "B738", "E190", "E190"]
    flights = turnarounds((60, 120), (60, 120), (300, 360), (310, 370), stand=list("1233"), aircraft_type=types)
    apron = apron_of("1", "2", "3", "4", types=["B738", "A320", "E190", "E190"])
    exchange, other = moves(review(stays_of(flights), apron, TO_THE_END))
    assert exchange == {"XA1": "2", "XA2": "1"}
    assert list(other.values()) == ["4"]


def test_any_one_proposal_can_be_accepted_without_the_others(upset_day):
    stays, apron = upset_day
    reviewed = review(stays, apron, TO_THE_END)
    assert len(reviewed.proposals) > 2
    assert sum(change.old_stand is not None for each in reviewed.proposals for change in each.changes) == len(
        reviewed.plan.moves
    )
    for proposal in reviewed.proposals:
        assert why_overtaken(proposal.changes, reviewed.plan.present, apron, GAP_MIN) is None


def test_the_quick_trial_and_the_free_stands_agree_with_a_check_of_the_whole_day(upset_day):
    stays, apron = upset_day
    reviewed = review(stays, apron, Wishes(check_only=True))
    now, random = reviewed.plan.present, np.random.default_rng(0)
    free = np.argwhere(reviewed.free)
    any_stand = random.integers(0, (len(stays), len(apron.stands)), (15, 2))
    for row, place in [*free[random.choice(len(free), 10)].tolist(), *any_stand.tolist()]:
        stands = [apron.names[place] if other == row else name for other, name in enumerate(now.allocation.stands)]
        whole = check(now.stays, apron, Allocation(stands), GAP_MIN)
        trial = Trial.of({row: apron.names[place]}, now, apron, GAP_MIN)
        assert list(trial.faults.values()) == [fault for fault in whole.faults if row in fault.stays]
        assert trial.changes[0].p_conflict == whole.p_conflict[row]
        assert not (reviewed.free[row, place] and trial.faults)


def test_a_proposal_holds_still_where_a_fresh_search_would_choose_another_stand(late):
    (proposal,) = late.proposals
    (change,) = proposal.changes
    stays = stays_of(ONE_AFTER_THE_OTHER, late_min={"XA1": 65})
    for stand in ("2", "3", "4"):
        standing = replace(proposal, changes=(change._replace(stand=stand),))
        again = review(stays, FOUR_STANDS, replace(TO_THE_END, proposed=[standing]))
        assert (moves(again), again.overtaken) == ([{change.flight: stand}], [])
        assert again.proposals[0].reasons[0].code == "stands.because_conflict"


def test_a_proposal_is_withdrawn_once_the_delay_is_made_up(late):
    again = review(stays_of(ONE_AFTER_THE_OTHER), FOUR_STANDS, replace(TO_THE_END, proposed=late.proposals))
    assert again.proposals == []
    assert [reason.code for _, reason in again.overtaken] == ["stands.overtaken_needless"]


def test_first_stands_are_proposed_and_then_kept():
    stays = stays_of(turnarounds((60, 120), (70, 130), (140, 200)))
    first = review(stays, FOUR_STANDS, TO_THE_END)
    assert [proposal.gives_first_stands for proposal in first.proposals] == [True] * 3
    for seed in (1, 2):
        assert moves(review(stays, FOUR_STANDS, replace(TO_THE_END, seed=seed, proposed=first.proposals))) == moves(
            first
        )


def test_only_news_that_bears_on_a_move_overtakes_it():
    flights = turnarounds((60, 120), (140, 200), (20, 100), stand=["1", "1", "2"])
    changes = Trial.of({2: "2"}, present(stays_of(flights), FOUR_STANDS), FOUR_STANDS, GAP_MIN).changes
    assert [(change.flight, change.p_conflict) for change in changes] == [("XA2", 0)]

    def reason(flights, apron=FOUR_STANDS, **late_min):
        message = why_overtaken(changes, present(stays_of(flights, late_min=late_min), apron), apron, GAP_MIN)
        return message and message.code

    assert reason(flights, XA1=90, XA2=10, XA3=5) is None
    assert reason(flights, XA3=60) == "stands.overtaken_chance"
    assert reason(flights.with_columns(stand=pl.Series(["1", "3", "2"]))) == "stands.overtaken_moved"
    assert reason(flights.filter(pl.col("number") != "2")) == "stands.overtaken_gone"
    assert reason(flights, apron_of("1", "2", closed=[False, True])) == "stands.fault_closed"
