"""A flight that a plan has moved into an hour with a rate keeps to that hour."""

import offblock
from tests.forecast.logs import at, leg, log, update
from tests.planning.recovery.controller.days import NOW, disruption, rule_model


def test_a_quick_flight_does_not_take_the_place_of_one_that_leaves_after_it():
    far, near = leg(1, "SEA-ORD", 820, 1040, "N1"), leg(2, "MSP-ORD", 960, 1030, "N2")
    retimed = [update(far, NOW - 1, "sobt", 840), update(far, NOW - 1, "sibt", 1080)]
    rate = disruption("arrival_rate", "ORD", 1020, 1140, 1)
    table = offblock.forecast(rule_model(), log([far, near], retimed), at=at(NOW), hours=6, disruptions=[rate])
    leaves = dict(table["number", "offblock"].rows())
    assert leaves["2"] < at(975)
    assert leaves["1"] > at(845)
