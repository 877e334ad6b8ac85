import numpy as np
import pytest

from offblock.ops.instants import minute_of
from offblock.ops.rotations import Rotations
from offblock.ops.timeline import Timeline
from tests.forecast.logs import at, leg, log, update

IN = leg(1, "DTW-ORD", 60, 120)
OUT = leg(9, "ORD-STL", 400, 460)


def inbounds(ops, *minutes):
    """The number of flight 9's inbound at each minute."""
    timeline = Timeline(ops)
    numbers = [*timeline.legs["number"], None]
    rows, now = np.full(len(minutes), numbers.index("9")), np.array([minute_of(at(minute)) for minute in minutes])
    return [numbers[row] for row in Rotations(timeline).inbound(rows, now)]


def test_a_cancelled_round_trip_brings_the_aircraft_until_its_first_leg_is_known_to_be_cancelled():
    shuttle = [leg(2, "ORD-MSP", 180, 240, cancelled=True), leg(3, "MSP-ORD", 280, 340, cancelled=True)]
    assert inbounds(log([IN, *shuttle, OUT]), 100, 179, 180, 280) == ["3", "3", "1", "1"]
    told = [update(each, 90, "cancelled", "true") for each in shuttle]
    assert inbounds(log([IN, *shuttle, OUT], told), 89, 90) == ["3", "1"]


def test_a_swap_changes_the_inbound_from_its_own_time():
    other = leg(2, "BNA-ORD", 100, 200, "N2")
    swaps = [update(OUT, 150, "registration", "N2"), update(OUT, 300, "registration", "N1")]
    assert inbounds(log([IN, other, OUT], swaps), 149, 150, 299, 300) == ["1", "2", "2", "1"]


def test_a_leg_stays_an_inbound_although_one_of_its_times_is_impossible():
    assert inbounds(log([IN | {"aobt": at(130), "aibt": at(110)}, OUT]), 50, 129, 130) == ["1", "1", "1"]


def test_no_link_runs_through_another_airport_a_missing_registration_or_a_long_gap():
    assert inbounds(log([leg(1, "DTW-BNA", 60, 120), OUT]), 0) == [None]
    assert inbounds(log([IN | {"registration": None}, OUT | {"registration": None}]), 0) == [None]
    assert inbounds(log([leg(1, "DTW-ORD", -2000, -1900), OUT]), 0) == [None]


def test_legs_with_equal_sobt_link_the_same_way_in_any_row_order():
    legs = [IN, leg(2, "BNA-ORD", 60, 130), OUT]
    assert inbounds(log(legs), 0) == inbounds(log(legs[::-1]), 0) == ["2"]


def test_a_departure_that_left_before_its_inbound_came_is_no_turn():
    for left, expected in ((410, -1), (480, 0)):
        rows, inbound = Rotations(Timeline(log([IN | {"aibt": at(430)}, OUT | {"aobt": at(left)}]))).turns()
        assert (rows.tolist(), inbound.tolist()) == ([1], [expected])


@pytest.mark.parametrize("seed", range(3))
def test_a_plain_log_links_as_it_does_when_every_line_is_walked(seed):
    """One swap on an aircraft of its own turns off both shortcuts that a plain log has."""
    random = np.random.default_rng(seed)
    legs = []
    for number in range(10, 130):
        due = int(random.integers(3000))
        left = due + int(random.exponential(90))
        outcome = {"cancelled": True} if random.random() < 0.15 else {"aobt": at(left), "atot": at(left + 25)}
        route = "-".join(random.choice(["ORD", "DTW", "BNA"], 2, replace=False))
        legs.append(leg(number, route, due, due + 60, f"N{random.integers(10)}") | outcome)
    apart = leg(1, "SEA-PDX", 9000, 9060, "N98")
    plain, walked = (
        Rotations(Timeline(log([*legs, apart], updates)))
        for updates in ([], [update(apart, 8000, "registration", "N99")])
    )
    rows = np.tile(np.arange(len(legs)), 20)
    now = plain.timeline.sobt[rows] + random.integers(-200, 400, len(rows))

    assert (plain.flown_before(rows, now) != plain.previous(rows, now)).sum() > 100
    for link in ("previous", "following", "flown_before", "stranded"):
        assert getattr(plain, link)(rows, now).tolist() == getattr(walked, link)(rows, now).tolist()
