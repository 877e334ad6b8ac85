from functools import cache

import pytest

import offblock
from tests.forecast.logs import at, leg, log, update
from tests.forecast.model_checks import ModelChecks, airline

IN = leg(1, "DTW-ORD", 600, 660)
OUT = leg(2, "ORD-STL", 710, 780, seats=180)


class TestRule(ModelChecks):
    name = "rule"


@cache
def rule(minimum_turn=None):
    return offblock.fit(airline()[0], model="rule", minimum_turn=minimum_turn)


@pytest.mark.parametrize(
    ("inbound", "told", "now", "expected", "reason"),
    [
        ({}, [], 500, 710, "on schedule"),
        ({"aobt": at(630)}, [], 640, 730, "late inbound (+20 min)"),
        ({"aobt": at(630)}, [update(IN, 635, "eibt", 700)], 640, 740, "late inbound (+30 min)"),
        ({"aobt": at(630), "aibt": at(680)}, [], 690, 720, "late inbound (+10 min)"),
        ({}, [update(IN, 480, "eobt", 660)], 500, 760, "late inbound (+50 min)"),
        ({}, [update(OUT, 480, "eobt", 755)], 500, 755, "planned later (+45 min)"),
        ({}, [update(OUT, 501, "eobt", 755)], 500, 710, "on schedule"),
        ({"aibt": at(660)}, [], 730, 731, "still on stand (+20 min)"),
        ({"aibt": at(660)}, [], 1100, 1101, "status unknown"),
    ],
)
def test_the_median_is_the_a_cdm_estimate(inbound, told, now, expected, reason):
    row = rule().forecast(log([IN | inbound, OUT], told), at=at(now), airport="ORD").row(0, named=True)
    assert (row["offblock"], row["reason"]) == (at(expected), reason)


def test_minimum_turns_come_from_the_log_or_else_the_aircraft_class():
    for departure, expected in ((OUT, 725), (OUT | {"seats": 50}, 715), (OUT | {"minimum_turn": 80}, 740)):
        row = rule("55,C=65").forecast(log([IN, departure]), at=at(500), airport="ORD").row(0, named=True)
        assert (row["offblock"], row["turnaround"]) == (at(expected), expected - 660)
