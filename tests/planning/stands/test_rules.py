"""Each rule, as the checker finds it broken and as the solver keeps it."""

import numpy as np
import polars as pl
import pytest

from offblock import OffblockError
from offblock.planning.stands import solver
from offblock.planning.stands.planner import Wishes, plan_stands
from tests.planning.stands.made_up import apron_of, at_minute, stays_of, turnarounds


def codes(verdict):
    return [fault.message.code.removeprefix("stands.fault_") for fault in verdict.faults]


def stands_of(plan):
    return dict(plan.table.select(pl.coalesce("flight", "inbound_flight"), "stand").rows())


@pytest.fixture(scope="module")
def one_wide_body():
    return stays_of(turnarounds((60, 180), aircraft_type=["A333"], destination=["NRT"], stand=["A"]))


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ({"types": ["A320 B738", "a320, a333"]}, "type"),
        ({"size_code": ["D", "E"]}, "type"),
        ({"机体类别": ["N", "W"]}, "type"),
        ({"carriers": ["MU CZ", "MU XA"]}, "carrier"),
        ({"traffic": ["domestic", "D, I"]}, "traffic"),
        ({"international": ["yes", "yes"], "domestic": ["no", "yes"]}, "traffic"),
        ({"到达类型": ["I", "D"], "出发类型": ["I", "I"]}, "traffic"),
        ({"closed": ["yes", None]}, "closed"),
        ({"closed_from": [at_minute(179), at_minute(180)]}, "closed"),
        ({"closed_until": [at_minute(61), at_minute(60)]}, "closed"),
    ],
)
def test_a_flight_is_moved_off_a_stand_whose_limit_it_breaks(one_wide_body, limit, code):
    plan = plan_stands(one_wide_body, apron_of("A", "B", **limit))
    assert codes(plan.before) == [code]
    assert plan.moves.select("old_stand", "stand", "reason_code").rows() == [("A", "B", f"stands.fault_{code}")]


@pytest.mark.parametrize(("gap_min", "broken", "placed"), [(20, [], 2), (21, ["gap"], 1)])
def test_the_gap_is_the_least_scheduled_time_between_two_aircraft(gap_min, broken, placed):
    stays = stays_of(turnarounds((60, 120), (140, 200), stand=["A", "A"]))
    plan = plan_stands(stays, apron_of("A"), Wishes(gap_min=gap_min))
    assert (codes(plan.before), plan.after.with_stand) == (broken, placed)


@pytest.mark.parametrize(
    ("rule", "second_arrives", "broken"),
    [
        (("A", "B", "A333", "A320"), 119, ["neighbours"]),
        (("B", "A", None, None), 119, ["neighbours"]),
        (("B", "A", None, "B77W A333"), 119, ["neighbours"]),
        (("A", "B", "A320", "A333"), 119, []),
        (("A", "B", None, None), 120, []),
    ],
)
def test_a_neighbour_rule_means_those_types_on_those_stands_at_once(rule, second_arrives, broken):
    flights = turnarounds((60, 120), (second_arrives, 200), aircraft_type=["A333", "A320"], stand=["A", "B"])
    plan = plan_stands(stays_of(flights), apron_of("A", "B", types=["A333", "A320"], rules=[rule]))
    assert (codes(plan.before), plan.after.with_stand) == (broken, 2 - len(broken))


def test_a_stand_comes_before_a_bridge_and_a_bridge_before_a_conflict():
    stays = stays_of(turnarounds((60, 120), (120, 180), (30, 240), aircraft_type=["A320", "A320", "A333"]))
    two_bridges = plan_stands(stays, apron_of("A", "R", contact=[True, False]), Wishes(gap_min=0))
    assert stands_of(two_bridges) == {"XA1": "A", "XA2": "A", "XA3": "R"}
    assert two_bridges.after.conflicts["p_conflict"].item() > 0.4
    three_stands = plan_stands(stays, apron_of("A", "R", contact=[True, False], size=["E", "C"]), Wishes(gap_min=0))
    assert stands_of(three_stands) == {"XA1": "R", "XA2": "R", "XA3": "A"}


def test_a_flight_that_is_often_late_gets_more_room():
    flights = turnarounds((60, 120), (60, 120), (140, 200), (200, 260))
    for often_late in ("XA1", "XA2"):
        stays = stays_of(flights, late_min={often_late: np.arange(100) // 2})
        stands = stands_of(plan_stands(stays, apron_of("A", "B")))
        assert stands[often_late] != stands["XA3"]


def test_a_carrier_gets_the_stand_that_it_prefers():
    stays = stays_of(turnarounds((60, 120), (60, 120), carrier=["MU", "CZ"]))
    plan = plan_stands(stays, apron_of("A", "B", "C", preferred=[None, "CZ", "MU"]))
    assert stands_of(plan) == {"MU1": "C", "CZ2": "B"}


def test_an_aircraft_of_unknown_size_is_taken_to_be_the_largest():
    stays = stays_of(turnarounds((60, 120), (300, 400), aircraft_type=["B77W", "ZZZZ"]))
    plan = plan_stands(stays, apron_of("A", "B", size=["C", "E"]))
    assert (stands_of(plan)["XA2"], plan.cautions[0].code) == ("B", "stands.unknown_size")


def test_the_chance_of_a_conflict_is_its_share_of_the_scenarios_also_between_aircraft_that_do_not_follow():
    late_min = {"XA1": np.where(np.arange(100) < 30, 240, 0)}
    stays = stays_of(turnarounds((60, 120), (170, 230), (300, 360), stand=["A"] * 3), late_min=late_min)
    plan = plan_stands(stays, apron_of("A"), Wishes(check_only=True))
    assert plan.before.conflicts.select("flight", "other_flight", "p_conflict").rows() == [("XA1", "XA3", 0.3)]
    assert plan.table["p_conflict"].to_list() == [0.3, 0, 0.3]


def test_a_plan_that_fails_its_check_is_not_shown(monkeypatch):
    monkeypatch.setattr(solver, "least_conflict", lambda _, plan, *__: np.zeros_like(plan))
    with pytest.raises(OffblockError) as error:
        plan_stands(stays_of(turnarounds((60, 120), (70, 130))), apron_of("A", "B"))
    assert error.value.code == "stands.failed_check"


class TestReplanning:
    flights = turnarounds((60, 120), (150, 210), (400, 460), (400, 460), stand=["A", "A", "A", "B"])

    def test_a_good_plan_is_left_alone(self):
        assert plan_stands(stays_of(self.flights), apron_of(*"ABC")).moves.is_empty()

    def test_one_late_flight_brings_one_move_with_its_time_and_its_reason(self):
        plan = plan_stands(stays_of(self.flights, late_min={"XA1": 80}), apron_of(*"ABC"))
        (move,) = plan.moves.to_dicts()
        assert (move["flight"], move["reason_code"]) == ("XA1", "stands.because_conflict")
        assert at_minute(110) < move["decide_by"] < at_minute(125)
        assert plan.after.conflicts.is_empty()

    def test_a_locked_flight_stays_and_the_other_moves(self):
        stays = stays_of(self.flights, late_min={"XA1": 80})
        assert plan_stands(stays, apron_of(*"ABC"), Wishes(locks={"xa 001": None})).moves["flight"].to_list() == ["XA2"]

    def test_an_aircraft_on_stand_stays_even_where_it_breaks_a_rule(self):
        flights = self.flights.with_columns(inbound_aibt=pl.Series([at_minute(60), None, None, None]))
        plan = plan_stands(stays_of(flights, at_minute(70)), apron_of(*"ABC", closed=["yes", "no", "no"]))
        assert [flight for flight, stand in stands_of(plan).items() if stand == "A"] == ["XA1"]
        assert plan.cautions[0].code == "stands.fault_remains"

    def test_a_late_flight_takes_a_free_remote_stand_rather_than_wait_for_a_bridge(self):
        stays = stays_of(turnarounds((60, 120), (150, 600), stand=["A", "A"]), late_min={"XA1": 200})
        assert sorted(plan_stands(stays, apron_of("A", "R", contact=[True, False])).allocation.stands) == ["A", "R"]
        assert plan_stands(stays, apron_of("A")).after.with_stand == 2

    def test_a_move_by_hand_is_checked_and_changes_nothing(self):
        plan = plan_stands(stays_of(self.flights), apron_of(*"ABC"))
        assert codes(plan.check({"XA4": "a"})) == ["overlap"]
        assert codes(plan.check({"XA4": "Z"})) == ["unknown_stand"]
        assert codes(plan.check({"XA4": "C"})) == codes(plan.check({})) == []


class TestTowing:
    apron = apron_of("A", "R", contact=[True, False])
    flights = turnarounds((60, 720), (300, 360))

    def test_nothing_is_towed_unless_that_is_allowed_and_of_use(self):
        assert plan_stands(stays_of(self.flights), self.apron).after.at_bridge == 1
        alone = plan_stands(stays_of(self.flights.head(1)), self.apron, Wishes(tow_over_min=180))
        assert (alone.after.at_bridge, alone.allocation.tows) == (1, {})

    @pytest.mark.parametrize("stands", [["A", "R"], ["R", "A"]])
    def test_a_long_stay_is_towed_away_and_back_so_that_both_have_the_bridge(self, stands):
        stays = stays_of(self.flights.with_columns(stand=pl.Series(stands)))
        plan = plan_stands(stays, self.apron, Wishes(tow_over_min=180))
        assert plan.table.select("stand", "tow_stand", "tow_away", "tow_back").rows() == [
            ("A", "R", at_minute(120), at_minute(660)),
            ("A", None, None, None),
        ]
        assert codes(plan.check({"XA2": "R"})) == ["overlap"]
