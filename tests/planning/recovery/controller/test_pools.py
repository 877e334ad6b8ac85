"""A made-up airline with no types in its log. N1 to N4 take turns on one timetable, and N5 to N8 on another."""

from itertools import chain

import pytest

from offblock.ops.instants import DAY_MIN
from offblock.planning.recovery.day.building import Assumptions
from offblock.planning.recovery.day.drawing import draw
from offblock.planning.recovery.day.pools import pools_before
from tests.forecast.logs import at, leg, log
from tests.planning.recovery.controller.days import NOW, codes, flown, rule_model

POOLS = {"DEN": ["N1", "N2", "N3", "N4"], "STL": ["N5", "N6", "N7", "N8"], "DTW": ["N9"]}


def timetable(day, pools=POOLS):
    """Each aircraft flies one round trip, and on the next day that of its neighbour."""
    fly = flown if day < 0 else leg
    for group, (airport, pool) in enumerate(pools.items()):
        for place in range(len(pool)):
            number, leaves = 100 * group + 2 * place + 1, day * DAY_MIN + 900 + 10 * place
            aircraft = pool[(place + day) % len(pool)]
            yield fly(number, f"ORD-{airport}", leaves, leaves + 100, aircraft)
            yield fly(number + 1, f"{airport}-ORD", leaves + 160, leaves + 260, aircraft)


def week(days=range(-7, 1), pools=POOLS):
    return [each for day in days for each in timetable(day, pools)]


def test_one_exchange_between_pools_does_not_join_them():
    exchanged = POOLS | {"DEN": ["N5", "N2", "N3", "N4"], "STL": ["N1", "N6", "N7", "N8"]}
    pools = pools_before(log([*week(range(-8, -7), exchanged), *week()]), at(NOW), ["XA"])
    assert pools == dict.fromkeys(POOLS["DEN"], "N1") | dict.fromkeys(POOLS["STL"], "N5")


def test_a_few_days_show_pools_in_which_most_aircraft_have_not_yet_met():
    fleets = {"DEN": [f"DEN{number:02}" for number in range(24)], "STL": ["STL1", "STL2"]}
    pools = pools_before(log(week(range(-3, 1), fleets)), at(NOW), ["XA"])
    assert all(aircraft[:3] == first[:3] for aircraft, first in pools.items())
    assert len(pools) == 26
    assert len(set(pools.values())) <= 8


@pytest.mark.parametrize(("now", "carrier"), [(NOW - 7 * DAY_MIN, "XA"), (NOW, "XB")])
def test_later_flights_and_other_carriers_are_no_evidence(now, carrier):
    assert pools_before(log(week()), at(now), [carrier]) == {}


@pytest.mark.parametrize(("interchangeable", "wanted"), [(False, POOLS.values()), (True, [[*chain(*POOLS.values())]])])
def test_aircraft_of_unknown_type_are_a_family_only_within_their_pool(interchangeable, wanted):
    assumptions = Assumptions(interchangeable=interchangeable)
    day = draw(rule_model(), log(week()), at(NOW), None, assumptions, scenarios=20).day(assumptions)
    families = {}
    for aircraft in day.problem.aircraft:
        families.setdefault(aircraft.family, []).append(aircraft.name)
    assert sorted(map(sorted, families.values())) == list(wanted)
    assert ("outlook.types_missing" in codes(day)) != interchangeable
    assert "recovery.caution_assumed_alike" not in codes(day)
