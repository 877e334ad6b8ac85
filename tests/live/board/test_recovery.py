"""The recovery desk over HTTP. In `hub_day` it is 07:00 in Chicago, and N1's first flight, XA1, is due at 08:00."""

import io
from contextlib import contextmanager
from itertools import pairwise
from threading import Event

import polars as pl
import pytest

import offblock
from offblock.live.clock import ReplayClock
from offblock.live.solver_process import SolverProcess
from offblock.planning.recovery.day import drawing
from offblock.store.events import time_text
from offblock.store.store import EventStore
from offblock.store.tables_to_events import batch_of
from offblock.web.board.recovery import solving
from offblock.web.board.recovery.stored_choices import stored_choices
from tests.forecast.logs import at, leg, log, update
from tests.live.board.recovery_desk import CARRIER, Desk, desk_of, doings, short_searches
from tests.live.helpers import running, stored_events, wait_until
from tests.planning.recovery.controller.days import N1_OUT, NOW, SECONDS, flown, hub_day, rule_model

A320 = {"aircraft_type": "A320", "seats": 150}
FLIGHTS = {each["number"]: each for each in hub_day()}
N3_FLIES_FOR_N1 = {"1": ("swap", "N3", 0), "2": ("swap", "N3", 0)}


@pytest.fixture
def desk():
    with desk_of(hub_day()) as desk:
        yield desk


def lines_of(desk):
    """Each aircraft's flights that are still to leave, in the order in which the network view has them."""
    lines = desk.live.get("/network", **CARRIER)["lines"]
    return {line["registration"]: [each for each in line["legs"] if each["status"] == "scheduled"] for line in lines}


def numbers_of(lines):
    return {aircraft: [each["number"] for each in legs] for aircraft, legs in lines.items()}


def refusal(answer):
    return answer.status_code, answer.json()["code"]


def files_at(live, path, **query):
    """A plan's messages, its re-bookings, and the cells of its Chinese workbook."""
    messages, rebookings, workbook = (
        live.http.get(path, params=query | {"kind": kind, "lang": "zh"}).raise_for_status().content
        for kind in ("messages", "rebookings", "workbook")
    )
    return messages, rebookings, pl.read_excel(io.BytesIO(workbook), sheet_name="全部航班").rows()


def test_the_board_the_route_and_the_call_give_the_same_plans(desk):
    desk.declare()
    offer = desk.ask()
    scope = {"carrier": "XA", "decide_within": 10, "seconds": SECONDS}
    called = offblock.recover(log(hub_day()), model=rule_model(), at=at(NOW), disruptions=[N1_OUT], **scope).to_dict()
    posted = desk.live.http.post("/recover", params=scope, json={}).json()
    assert posted["plans"] == called["plans"]
    assert offer["plans"][0]["saving"] == called["saving"] > 0
    for shown, plan in zip(offer["plans"], called["plans"], strict=True):
        figures = [name for name, value in plan.items() if isinstance(value, int)]
        assert len(figures) == 12
        assert [shown[name] for name in figures] == [plan[name] for name in figures]
        assert doings({"actions": shown["actions"] + shown["late_anyway"]}) == doings(plan)
    assert N3_FLIES_FOR_N1.items() <= doings(offer["plans"][0]).items()

    def download(kind, plan=0):
        query = {"offer": offer["id"], "kind": kind, "plan": plan, **CARRIER}
        return desk.live.http.get("/recovery/download", params=query).raise_for_status()

    assert download("messages").text.strip().split("\n\n") == called["messages"]
    assert "TIM" in download("messages", plan=len(offer["plans"]) - 1).text
    assert len(pl.read_csv(download("rebookings").content)) == len(called["rebookings"])
    sheet = pl.read_excel(io.BytesIO(download("workbook").content), sheet_name="All departures")
    assert len(sheet) >= len(called["flights"])


def test_an_accepted_plan_is_flown_survives_a_restart_and_can_be_taken_back(tmp_path):
    with short_searches(), EventStore(tmp_path / "events.db") as store:
        store.append(batch_of(log(hub_day())))
        with running(store, rule_model()) as live:
            live.clock.time = at(NOW)
            desk = Desk(live)
            desk.declare()
            before, offer = lines_of(desk), desk.ask()
            assert [item.code for item in live.application.recovery.open_items(at(NOW))] == ["desk.open_offer"]
            offered = files_at(live, "/recovery/download", offer=offer["id"], **CARRIER)
            decision = desk.accept(offer).raise_for_status().json()
            assert desk.accept(offer).json() == decision
            assert refusal(desk.accept(offer, plan=1)) == (409, "desk.overtaken")
            assert live.application.recovery.open_items(at(NOW)) == []
            events = [each for each in stored_events(live.http) if each["author"] == "Duty manager"]
            told = {each["flight"]["number"]: each["set"] for each in events}
            assert told == {number: {"registration": doing[1]} for number, doing in doings(offer["plans"][0]).items()}

        with running(store, rule_model()) as live:
            live.clock.time = at(NOW)
            desk = Desk(live)
            assert [each["id"] for each in desk.status()["accepted"]] == [decision["id"]]
            assert refusal(desk.accept(offer)) == (409, "desk.offer_replaced")
            assert numbers_of(lines_of(desk))["N3"][:2] == ["1", "2"]
            rows = {row["number"]: row for row in live.get("/board", airport="ORD")["flights"]}
            assert rows["1"]["registration"] == "N3"
            assert [plan["actions"] for plan in desk.ask()["plans"]] == [[]]
            assert files_at(live, f"/decisions/{decision['id']}/download") == offered
            accepted, declared = live.get("/decisions")["decisions"]
            assert (accepted["downloads"], declared["downloads"]) == (["workbook", "rebookings", "messages"], [])
            assert refusal(live.http.get(f"/decisions/{declared['id']}/download")) == (422, "desk.no_files")
            assert desk.take_back(decision)["not_restored"] == []
            assert lines_of(desk) == before


def test_locks_and_rejections_survive_a_restart_until_a_plan_is_accepted(tmp_path):
    @contextmanager
    def restarted():
        with running(store, rule_model()) as live:
            live.clock.time = at(NOW)
            yield Desk(live)

    with short_searches(), EventStore(tmp_path / "events.db") as store:
        store.append(batch_of(log(hub_day())))
        with restarted() as desk:
            desk.declare()
            offer = desk.ask()
            first, second = offer["plans"][0]["actions"][:2]
            desk.choose(offer, first, "reject")
            desk.choose(offer, second, "lock")
            desk.live.http.delete("/recovery/choices", params={"key": second["key"], **CARRIER}).raise_for_status()
            chosen = desk.live.application.recovery.look_at("XA", at(NOW)).choices
            assert list(chosen) == [first["key"]]
        with restarted() as desk:
            assert desk.live.application.recovery.look_at("XA", at(NOW)).choices == chosen
            offer = desk.ask()
            assert first["key"] not in [action["key"] for action in offer["plans"][0]["actions"]]
            desk.accept(offer).raise_for_status()
        assert stored_choices(store, "XA", at(0), at(NOW)) == []


@pytest.mark.parametrize("interchangeable", [False, True])
def test_the_board_and_the_route_swap_across_pools_only_if_the_service_is_told_to(interchangeable, monkeypatch):
    monkeypatch.setattr(drawing, "pools_before", lambda *_: {"N1": "N1", "N2": "N2", "N3": "N3"})
    with desk_of(hub_day(aircraft_type=None), interchangeable=interchangeable) as desk:
        desk.declare()
        posted = desk.live.http.post("/recover", params={"seconds": SECONDS}, json={}).json()
        for plans in (desk.ask()["plans"], posted["plans"]):
            assert any(plan["swapped"] for plan in plans) == interchangeable


def with_a_spare_elsewhere():
    return [*hub_day()[:4], flown(40, "ORD-MKE", 600, 640, "N4", **A320)]


def with_two_round_trips():
    """DEN is closed for the morning, so N1 does best to fly to STL first."""
    trips = [(1, "ORD-DEN", 840, 960), (2, "DEN-ORD", 1010, 1130), (3, "ORD-STL", 900, 950), (4, "STL-ORD", 1000, 1050)]
    return [hub_day()[0], *(leg(*trip, "N1", **A320) for trip in trips)]


CREWS = pl.DataFrame(
    [
        {"duty": "C1", "flights": "XA1 XA2 XA3", "latest_end": time_text(at(1310)), "airport": None},
        {"duty": "R1", "flights": None, "latest_end": time_text(at(2000)), "airport": "ORD"},
    ]
)
DAYS = {
    "ferry": (with_a_spare_elsewhere(), {}, {"hours": 12}),
    "cancel": (hub_day()[:4], {}, {"hours": 12}),
    "reserve": (hub_day()[:4], {"crews": CREWS}, {"hours": 2}),
    "reordered": (with_two_round_trips(), {}, {"subject": "DEN", "kind": "closed", "hours": 7}),
}


@pytest.mark.parametrize("case", DAYS)
def test_the_network_shows_each_kind_of_action_and_asking_again_finds_nothing_to_do(case):
    legs, tables, disruption = DAYS[case]
    with desk_of(legs, **tables) as desk:
        desk.declare(**disruption)
        before, offer = numbers_of(lines_of(desk)), desk.ask()
        plan = offer["plans"][0]
        kinds = {"reserve" if each["reserve"] else each["action"] for each in plan["actions"]}
        decision = desk.accept(offer).raise_for_status().json()

        lines = lines_of(desk)
        assert numbers_of(lines) == {"N1": ["3", "4", "1", "2"]} if case == "reordered" else case in kinds
        shown = {each["number"]: each for legs in lines.values() for each in legs}
        for action in plan["actions"]:
            if action["action"] == "cancel":
                assert action["number"] not in shown
            else:
                assert shown[action["number"]]["registration"] == action["new_registration"]
                late = pl.Series([action["new_sobt"], shown[action["number"]]["offblock_q50"]]).str.to_datetime(
                    time_zone="UTC"
                )
                assert -5 <= late.diff().dt.total_minutes()[1] <= 20
        for first, second in (pair for legs in lines.values() for pair in pairwise(legs)):
            assert first["destination"] == second["origin"]

        again = desk.ask()["plans"][0]
        assert (again["actions"], again["broken"]) == ([], [])
        desk.take_back(decision)
        assert numbers_of(lines_of(desk)) == before


def test_aircraft_that_have_changed_their_night_stops_are_not_ferried_back():
    tomorrow = leg(2, "MKE-ORD", NOW + 25 * 60, NOW + 26 * 60, "N1", **A320)
    legs = [hub_day()[0], leg(1, "ORD-MKE", 840, 890, "N1", **A320), tomorrow, *hub_day()[-2:]]
    with desk_of(legs) as desk:
        desk.declare()
        offer = desk.ask()
        assert doings(offer["plans"][0]) == {"1": ("swap", "N3", 0), "31": ("swap", "N1", 0)}
        desk.accept(offer).raise_for_status()
        assert desk.ask()["plans"][0]["actions"] == []


def test_a_swap_takes_the_late_estimate_and_the_seats_of_the_old_aircraft_off_the_flight():
    legs = [
        each | {"aircraft_type": "A321", "seats": 190} if each["registration"] == "N3" else each for each in hub_day()
    ]
    with desk_of(legs, updates=[update(FLIGHTS["1"], 770, "eobt", 1200)]) as desk:
        desk.declare()
        desk.accept(desk.ask()).raise_for_status()
        (told,) = [each for each in stored_events(desk.live.http) if each["author"] and each["flight"]["number"] == "1"]
        assert told["set"] == {"registration": "N3", "aircraft_type": "A321", "seats": 190, "eobt": time_text(at(840))}
        assert desk.ask()["plans"][0]["actions"] == []


def test_a_choice_is_kept_and_can_be_changed_back(desk):
    desk.declare()
    first = desk.ask()
    swap = first["plans"][0]["actions"][0]
    desk.choose(first, swap, "reject")
    assert refusal(desk.accept(first)) == (409, "desk.against_choice")
    revised = desk.ask()
    assert doings(revised["plans"][0]).get(swap["number"], ("keep", "N1"))[:2] != ("swap", swap["new_registration"])
    assert revised["plans"][0]["expected_cost"] > first["plans"][0]["expected_cost"]

    desk.live.http.delete("/recovery/choices", params={"key": swap["key"], **CARRIER}).raise_for_status()
    assert desk.status()["choices_changed"]
    third = desk.ask()
    assert third["plans"] == first["plans"]

    delay = third["plans"][-1]["actions"][0]
    desk.choose(third, delay, "lock")
    assert delay["key"] in [action["key"] for action in desk.ask()["plans"][0]["actions"]]
    desk.tell(FLIGHTS[delay["number"]], cancelled=True)
    assert len(desk.ask()["lapsed"]) == 1
    assert desk.status()["choices"] == []


def test_only_news_that_a_plan_rests_on_overtakes_it(desk):
    outage = desk.declare()
    offer = desk.ask()
    recovery = desk.live.application.recovery
    standing = recovery.look_at("XA", at(NOW)).standing

    def causes():
        standing.check(recovery.planner, desk.live.clock.time)
        return [cause.code for cause in standing.overtaken_by(desk.live.clock.time)[0]]

    desk.live.clock.time = at(NOW + 10)
    desk.tell(FLIGHTS["20"], eibt=950)
    desk.tell(FLIGHTS["1"], eobt=850, stand="B4")
    assert causes() == []

    for news, undoing, cause in [
        ({"ctot": 871}, {"ctot": 870}, "desk.now_breaks"),
        ({"registration": "N2"}, {"registration": "N1"}, "desk.flight_new_registration"),
        ({"sobt": 845}, {"sobt": 840}, "desk.flight_new_retimed"),
        ({"cancelled": True}, {"cancelled": False}, "desk.flight_cancelled"),
    ]:
        desk.tell(FLIGHTS["1"], **news)
        assert causes()[0] == cause
        assert refusal(desk.accept(offer)) == (409, "desk.overtaken")
        desk.live.clock.time += at(1) - at(0)
        desk.tell(FLIGHTS["1"], **undoing)
    assert causes() == []

    closure = desk.declare("DEN", "closed")
    assert "DEN" in desk.status()["offer"]["plans"][0]["overtaken_by"][0]
    desk.take_back(closure)
    assert causes() == []
    desk.live.clock.time = at(811)
    assert causes() == ["desk.time_passed"]
    desk.tell(FLIGHTS["1"], aobt=811)
    assert causes() == ["desk.time_passed", "desk.flight_left"]
    desk.take_back(outage)
    assert causes() == ["desk.taken_back_since"]
    assert not [each for each in stored_events(desk.live.http) if each["author"] == "Duty manager"]


def test_a_plan_leaves_time_to_decide_and_needs_no_decision_on_what_happens_meanwhile():
    soon = [leg(50, "ORD-MKE", 785, 830, "N5", **A320), leg(51, "MKE-ORD", 840, 890, "N5", **A320)]
    legs = [hub_day()[0], leg(1, "ORD-DEN", 790, 940, "N1", **A320), *hub_day()[2:], *soon]
    with desk_of(legs) as desk:
        desk.declare()
        plan = desk.ask()["plans"][0]
        assert doings(plan)["1"] == ("swap", "N3", 30)
        assert min(each["decide_by"] for each in plan["actions"]) == time_text(at(NOW + 10))
        assert [each["number"] for each in plan["late_anyway"]] == ["51"]
        desk.live.application.service.clock = ReplayClock(at(NOW), at(NOW), speed=10)
        assert desk.ask()["decide_within"] == 20


def test_a_second_request_joins_a_search_or_replaces_it_and_nothing_waits_for_either(desk, monkeypatch):
    began, may_end, make_offer = [], Event(), solving.make_offer

    def held_search(*given):
        began.append(given)
        assert may_end.wait(SECONDS)
        return make_offer(*given)

    monkeypatch.setattr(solving, "make_offer", held_search)
    desk.send("/recovery/search").raise_for_status()
    wait_until(lambda: began)
    desk.send("/recovery/search").raise_for_status()
    assert desk.status()["search"]["stage"] == "searching"
    assert desk.live.http.get("/health").is_success
    desk.declare()
    desk.send("/recovery/search").raise_for_status()
    desk.send("/recovery/search").raise_for_status()
    may_end.set()
    assert N3_FLIES_FOR_N1.items() <= doings(desk.offer()["plans"][0]).items()
    assert len(began) == 2


def test_a_real_process_makes_and_checks_the_plans(desk):
    planner = desk.live.application.recovery.planner
    planner.searches = planner.checks = SolverProcess()
    planner.search_s = 1
    desk.declare()
    offer = desk.ask()
    assert {"1", "2"} <= doings(offer["plans"][0]).keys()
    desk.accept(offer).raise_for_status()


def test_a_faulty_table_stops_the_start_and_a_spoilt_one_is_reported(tmp_path):
    costs = tmp_path / "costs.toml"
    costs.write_text("swop = 1")
    with pytest.raises(offblock.OffblockError, match="swop"), desk_of(hub_day(), costs=costs):
        pass
    costs.write_text('currency = "EUR"')
    with desk_of(hub_day(), costs=costs) as desk:
        costs.write_text("swop = 1")
        assert desk.ask()["currency"] == "EUR"
        assert desk.live.application.recovery.fault.code == "desk.table_refused"
        assert desk.live.http.get("/recovery", params={"carrier": "ZZ"}).status_code == 404
