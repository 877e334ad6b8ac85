import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from offblock.ops.instants import minute_of
from offblock.ops.timeline import Timeline
from tests.forecast.logs import at, leg, log, update

FLIGHT = leg(1, "ORD-STL", 100, 160)
ZERO = minute_of(at(0))


def known(ops, name, *minutes, origin=ZERO):
    values = Timeline(ops).at(name, np.zeros(len(minutes), int), ZERO + np.array(minutes, float)) - origin
    return [None if np.isnan(value) else value for value in values]


def test_an_actual_time_is_known_from_itself_or_from_a_later_report():
    assert known(log([FLIGHT | {"aobt": at(110)}]), "aobt", 109, 110) == [None, 110]
    assert known(log([FLIGHT], [update(FLIGHT, 115, "aobt", 110)]), "aobt", 110, 115) == [None, 110]


def test_a_return_to_stand_puts_the_flight_back_on_stand():
    told = [update(FLIGHT, 110, "aobt", 110), update(FLIGHT, 120, "aobt", None), update(FLIGHT, 170, "aobt", 170)]
    on_stand = Timeline(log([FLIGHT], told)).on_stand(np.zeros(4, int), ZERO + np.array([109, 115, 125, 170]))
    assert on_stand.tolist() == [True, False, True, False]


def test_take_off_closes_a_flight_with_no_off_block_time():
    on_stand = Timeline(log([FLIGHT | {"atot": at(125)}])).on_stand(np.zeros(2, int), ZERO + np.array([124, 125]))
    assert on_stand.tolist() == [True, False]


def test_facts_with_no_time_of_their_own_are_known_when_the_design_says():
    ops = log([FLIGHT | {"aobt": at(130), "diverted": True, "passengers": 90}])
    assert known(ops, "diverted", 189, 190, origin=0) == [None, 1]
    assert known(ops, "passengers", 129, 130, origin=0) == [None, 90]
    assert known(log([FLIGHT | {"cancelled": True}]), "cancelled", 99, 100, origin=0) == [None, 1]


@given(
    st.dictionaries(st.integers(0, 200), st.none() | st.integers(60, 200), min_size=1, max_size=6),
    st.sampled_from(["aobt", "tobt"]),
)
def test_updates_resolve_as_a_plain_replay_of_them_would(reports, name):
    ops, minutes = log([FLIGHT], [update(FLIGHT, when, name, value) for when, value in reports.items()]), range(-1, 202)

    def replayed(now):
        value = reports.get(max((when for when in reports if when <= now), default=None))
        return None if name == "aobt" and value is not None and value > now else value

    assert known(ops, name, *minutes) == [replayed(now) for now in minutes]
    if name == "aobt":
        first = next((now for now in minutes if replayed(now)), np.inf)
        assert Timeline(ops).fact(name).first[0][0] - ZERO == first
