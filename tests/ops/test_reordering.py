"""One aircraft has two round trips from ORD. Times are minutes after midnight."""

import numpy as np
import pytest

from offblock.ops.instants import minute_of
from offblock.ops.lines import in_flying_order
from offblock.ops.rotations import Rotations
from offblock.ops.timeline import Timeline
from tests.forecast.logs import at, leg, log, update

OUT, BACK, SECOND_OUT, SECOND_BACK = LEGS = [
    leg(1, "ORD-DEN", 480, 600),
    leg(2, "DEN-ORD", 650, 770),
    leg(3, "ORD-STL", 820, 880),
    leg(4, "STL-ORD", 930, 990),
]
PUT_OFF = [update(OUT, 400, "sobt", 1040), update(BACK, 400, "sobt", 1210)]


def line_at(minute, updates, legs=LEGS):
    timeline = Timeline(log(legs, updates))
    rows, starts_line = in_flying_order(Rotations(timeline), np.arange(len(timeline)), minute_of(at(minute)))
    numbers = timeline.legs["number"].gather(rows)
    return "".join(f"{' ' * int(starts)}{number}" for number, starts in zip(numbers, starts_line, strict=True)).strip()


def test_a_round_trip_that_is_put_off_comes_last_from_when_that_is_known_until_it_is_taken_back():
    taken_back = [update(OUT, 420, "sobt", 480), update(BACK, 420, "sobt", 650)]
    assert [line_at(minute, [*PUT_OFF, *taken_back]) for minute in (399, 400, 419, 420)] == [
        "1234",
        "3412",
        "3412",
        "1234",
    ]


@pytest.mark.parametrize("retimed", [OUT, SECOND_OUT])
def test_a_retiming_of_one_leg_alone_changes_no_order(retimed):
    assert line_at(410, [update(retimed, 400, "sobt", 1040)]) == "1234"


def test_legs_that_come_from_another_aircraft_take_their_places_by_their_new_times():
    legs = [OUT | {"registration": "N2"}, BACK | {"registration": "N2"}, SECOND_OUT, SECOND_BACK]
    swaps = [update(each, 405, "registration", "N1") for each in (OUT, BACK)]
    assert [line_at(minute, [*PUT_OFF, *swaps], legs) for minute in (404, 405)] == ["12 34", "3412"]


def test_the_new_order_lasts_while_the_legs_are_flown():
    legs = [OUT, BACK, leg(3, "ORD-STL", 820, 880, aobt=820, aibt=880), leg(4, "STL-ORD", 930, 990, aobt=930)]
    assert line_at(950, [*PUT_OFF, update(BACK, 940, "sobt", 1220)], legs) == "3412"
