"""A plan is made for one day, and judged on that day with other news."""

import pytest
from polars import col

from offblock.planning.recovery.results.rechecking import new_breaches, subject_of
from tests.forecast.logs import at, leg, update
from tests.planning.recovery.controller.days import N1_OUT, day_with, disruption, hub_day, recovered

INBOUND = leg(30, "DTW-ORD", 700, 790, "N3", aobt=700, aircraft_type="A320", seats=150)
LEGS = [INBOUND if each["number"] == "30" else each for each in hub_day()]
CREWS = [{"duty": "C1", "flights": "XA1 XA2", "latest_end": at(1185)}]
ALSO_TO_DEN = [leg(number, "MSP-DEN", 850, 980, f"N{number}") for number in (61, 62, 63)]
ONE_AN_HOUR = disruption("arrival_rate", "DEN", 960, 1020, 1)


@pytest.fixture(scope="module")
def table():
    """N3 comes in at 790, and takes XA1 at 840 after a turn of 40 minutes."""
    best = recovered(LEGS, N1_OUT).best
    assert best.actions()["number", "new_registration"].rows() == [("1", "N3"), ("2", "N3")]
    return best.table.with_columns(is_decided=col("action") != "keep")


def rules(table, day):
    return [breach.rule for breach in new_breaches(day, table, ())]


@pytest.mark.parametrize(("in_block", "broken"), [(815, []), (816, ["short_turn"])])
def test_an_action_may_slip_by_a_quarter_of_an_hour(table, in_block, broken):
    assert rules(table, day_with(LEGS, N1_OUT, updates=[update(INBOUND, 770, "eibt", in_block)])) == broken


def test_a_slip_counts_if_it_takes_a_later_flight_past_a_limit_that_the_plan_kept(table):
    day = day_with(LEGS, N1_OUT, updates=[update(LEGS[2], 770, "ctot", 1065)], crews=CREWS)
    (breach,) = new_breaches(day, table, ())
    assert breach.rule == "duty_end"
    assert new_breaches(day, table, [subject_of(breach)]) == []


@pytest.mark.parametrize(("others", "broken"), [(2, []), (3, ["arrival_rate"])])
def test_a_rate_gives_way_by_two_flights(table, others, broken):
    assert rules(table, day_with([*LEGS, *ALSO_TO_DEN[:others]], N1_OUT, ONE_AN_HOUR)) == broken


def test_trouble_on_another_aircraft_does_not_count(table):
    assert rules(table, day_with(LEGS, N1_OUT, disruption("closed", "DCA", 900, 1200))) == []
