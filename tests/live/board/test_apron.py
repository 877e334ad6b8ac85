"""The Stands view's routes."""

import threading
from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest

import offblock
from offblock.core.errors import OffblockError
from offblock.live.solver_process import SolverProcess
from offblock.outlook.disruptions import read_disruptions
from offblock.store.events import time_text
from offblock.store.logbook import Kind
from offblock.web.board.apron.situation import HOURS
from offblock.web.board.apron.tables import ApronTables
from offblock.web.board.settings import BoardSettings
from tests.live.board.apron import (
    FIRST_OUT,
    SECOND,
    SECOND_IN,
    SECOND_OUT,
    STANDS,
    TABLES,
    day,
    run_here,
    searching_to_the_end,
    serving_apron,
    settled,
    stands_of,
    turnaround,
)
from tests.live.board.helpers import codes, rows, serving_day
from tests.live.helpers import PATIENCE_S
from tests.store.helpers import at, event, flight


@pytest.fixture
def live(store, sharp):
    with serving_apron(store, sharp, stands=STANDS, apron="LHR") as live:
        live.post(*day())
        yield live


def accept(live, changes, **more):
    return live.http.post("/apron/moves", json={"airport": "LHR", "changes": changes, "author": "Ana", **more})


def proposed(live):
    (proposal,) = settled(live)["stands"]["proposals"]
    return proposal["changes"]


def lacks(plan):
    return [notice["remedy"] or notice["lack"] for notice in plan["notices"]]


def test_every_figure_is_the_commands(small_bad_day, rule):
    tables, flights = small_bad_day.tables, small_bad_day.ops.flights
    crowded = flights.with_columns(pl.col("stand").replace({"B2": "B1"}))
    day = replace(small_bad_day, ops=replace(small_bad_day.ops, flights=crowded))
    with searching_to_the_end(), serving_day(day, rule) as live:
        # With an earlier day in the store, a leg has another number in each span that is read.
        long_ago = {"sobt": time_text(day.at - timedelta(days=3, hours=20))}
        live.post({"flight": flight() | long_ago, "known_at": long_ago["sobt"], "set": {"destination": "AMS"}})
        outage = tables["disruptions"]
        live.application.service.disruptions = lambda _: read_disruptions(outage)
        shown = settled(live, day.airport)
    scope = {"airport": day.airport, "at": day.at, "hours": HOURS, "model": rule, "disruptions": outage}
    apron = {name: tables[name] for name in ("stands", "neighbours")}
    checked = offblock.stands(day.ops, check=True, **apron, **scope).to_dict()
    planned = offblock.stands(day.ops, seconds=PATIENCE_S, **apron, **scope).to_dict()
    vehicles = offblock.resources(day.ops, needs=tables["needs"], roster=tables["roster"], **scope).to_dict()

    def assert_agree(ours, theirs):
        assert len(ours) == len(theirs) > 0
        for our, their in zip(ours, theirs, strict=True):
            shared = (our.keys() & their.keys()) - {"flight"}
            assert len(shared) > 2
            assert {name: our[name] for name in shared} == {name: their[name] for name in shared}

    stands = shown["stands"]
    assert_agree(stands["stays"], checked["plan"])
    assert_agree(stands["conflicts"], checked["conflicts"])
    assert [fault["text"] for fault in stands["faults"]] == [fault["text"] for fault in checked["faults"]]
    assert stands["totals"]["conflict_min"] == checked["conflict_min"]
    assert stands["totals_if_accepted"]["conflict_min"] == planned["conflict_min"]
    moves = [
        change | {"reason": reason}
        for proposal in stands["proposals"]
        for change, reason in zip(proposal["changes"], proposal["reasons"], strict=True)
        if change["old_stand"]
    ]
    assert_agree(*(sorted(each, key=lambda move: move["id"]) for each in (moves, planned["moves"])))
    quarters = [quarter for resource in shown["vehicles"]["resources"] for quarter in resource["quarters"]]
    assert_agree(quarters, vehicles["quarters"])
    assert_agree(shown["vehicles"]["shortfalls"], vehicles["shortfalls"])
    assert shown["disruptions"] == planned["disruptions"] != []


def test_an_accepted_move_is_one_decision_that_every_view_shows_and_that_can_be_taken_back(live):
    assert "stand_needed" in codes(rows(live)["2"])
    changes = proposed(live)
    assert [(change["flight"], change["stand"]) for change in changes] == [("XA12", "2")]
    assert "apron.open_move" in [item.code for item in live.application.apron.open_items(live.clock.now())]
    decision_id = accept(live, changes).raise_for_status().json()["id"]

    (decision,) = live.application.service.logbook.decisions(live.clock.now())
    assert (decision.kind, decision.author) == (Kind.STAND, "Ana")
    assert rows(live)["12"]["stand"] == rows(live, view="arrivals")["11"]["stand"] == "2"
    assert "stand_needed" not in codes(rows(live)["2"])
    stands = settled(live)["stands"]
    assert stands["proposals"] == stands["conflicts"] == stands["overtaken"] == []
    assert accept(live, changes).status_code == 409

    live.http.post(f"/decisions/{decision_id}/take-back", json={"author": "Bo"}).raise_for_status()
    assert rows(live)["12"]["stand"] == "1"
    assert proposed(live) == changes


def test_a_move_by_hand_names_its_broken_rule_and_is_kept_until_the_feed_says_otherwise(live):
    settled(live)
    assert live.get("/apron/free", airport="LHR", id=SECOND)["stands"] == ["2", "R1"]
    checks = {stand: live.get("/apron/check", airport="LHR", id=SECOND, stand=stand) for stand in ("3", "4", "R1")}
    broken = [[fault["code"] for fault in check["faults"]] for check in checks.values()]
    assert broken == [["stands.fault_type"], ["stands.fault_closed"], []]

    change, (fault,) = checks["4"]["change"], checks["4"]["faults"]
    assert accept(live, [change]).status_code == 409
    accept(live, [change], despite=[fault["name"]]).raise_for_status()
    stands = settled(live)["stands"]
    assert (stands["proposals"], [fault["ids"] for fault in stands["faults"]]) == ([], [[SECOND]])

    live.clock.set("08:40")
    live.post(event("08:40", SECOND_OUT, stand="3"))
    assert [(change["old_stand"], change["stand"]) for change in proposed(live)] == [("3", "2")]


def test_routine_news_leaves_a_proposal_as_it_is_and_later_events_of_a_replay_do_not_count(live):
    changes = proposed(live)
    live.clock.set("08:45")
    live.post(event("08:44", SECOND_IN, eibt=at("10:34")), event("09:15", SECOND_OUT, stand="R1"))
    assert proposed(live) == changes
    (change,) = changes
    for faulty in ([], [change, change], [change | {"stand": "1"}], [change | {"stand": "99"}]):
        assert accept(live, faulty).status_code == 422
    assert accept(live, changes, airport="AMS").status_code == 404
    accept(live, changes).raise_for_status()


@pytest.mark.parametrize(
    ("news", "reason"),
    [
        (turnaround(flight("21", "AMS", "09:40"), "10:40", flight("22", "LHR", "11:40"), "2", "GCCCC"), "both"),
        ([event("08:40", SECOND_IN, aobt=at("08:00"), aibt=at("08:40"))], "has come in"),
    ],
)
def test_a_proposal_that_is_overtaken_is_refused_and_says_why(live, news, reason):
    changes = proposed(live)
    live.clock.set("08:45")
    live.post(*news)
    refusal = accept(live, changes)
    assert (refusal.status_code, refusal.json()["code"]) == (409, "apron.overtaken")
    assert reason in refusal.json()["detail"]
    assert live.application.service.logbook.decisions(live.clock.now()) == []
    (overtaken,) = settled(live)["stands"]["overtaken"]
    assert overtaken["changes"] == changes
    assert reason in overtaken["overtaken"]


def test_first_stands_are_given_together_also_to_an_aircraft_with_no_next_flight(store, sharp):
    last_leg = event("00:00", flight("31", "AMS", "10:00"), destination="LHR", sibt=at("11:00"), registration="GDDDD")
    with serving_apron(store, sharp, stands=STANDS, apron="LHR") as live:
        live.post(*day(stand=None), last_leg)
        changes = [change for each in settled(live)["stands"]["proposals"] for change in each["changes"]]
        left_since = changes[0] | {"id": "XA/99/LHR/2024-03-10T08:20:00Z"}
        assert accept(live, [left_since]).status_code == 409
        accept(live, [left_since, *changes]).raise_for_status()
        plan = settled(live)
        assert stands_of(plan) == {change["flight"]: change["stand"] for change in changes}
        assert len(changes) == 3
        assert plan["stands"]["proposals"] == []
        assert not any(stay["locked"] for stay in plan["stands"]["stays"])
        assert rows(live, "AMS")["31"]["stand"] is None


def test_a_search_holds_up_no_request(live, monkeypatch):
    edition = settled(live) and live.get("/apron", airport="LHR")["edition"]
    has_begun, may_end = threading.Event(), threading.Event()

    def slowly(*call):
        has_begun.set()
        may_end.wait(PATIENCE_S)
        return run_here(*call)

    monkeypatch.setattr(SolverProcess, "run", slowly)
    try:
        live.post(event("08:30", FIRST_OUT, tobt=at("11:05")))
        live.application.apron._end_rest("LHR")
        live.get("/apron", airport="LHR")
        assert has_begun.wait(PATIENCE_S)
        answer = live.get("/apron", airport="LHR", have=edition)
        assert (answer["updating"], answer["edition"], answer["plan"]) == (True, edition, None)
        live.post(event("08:30", FIRST_OUT, tobt=at("11:10")))
        assert live.get("/apron/check", airport="LHR", id=SECOND, stand="2")["faults"] == []
        assert live.get("/health")
        assert rows(live)
    finally:
        may_end.set()
        monkeypatch.undo()


def test_without_tables_the_flights_own_stands_are_shown_and_nothing_is_proposed(store, sharp):
    with serving_apron(store, sharp) as live:
        live.post(*day())
        plan, elsewhere = settled(live), settled(live, "AMS")
    assert stands_of(plan) == {"XA2": "1", "XA12": "1"}
    assert [conflict["p_conflict"] for conflict in plan["stands"]["conflicts"]] == [pytest.approx(1, abs=0.02)]
    assert plan["stands"]["proposals"] == []
    assert elsewhere["stands"] is None
    assert "stands.csv" in lacks(plan)[0]
    assert "stands.csv" in lacks(elsewhere)[0]


def test_tables_go_to_the_one_airport_that_names_their_stands(store, sharp):
    with serving_apron(store, sharp, **TABLES | {"apron": None}) as live:
        live.post(*day(), event("00:00", SECOND_IN, stand="K7"))
        assert settled(live)["has_table"]
        elsewhere = settled(live, "CDG")
        assert [stand["name"] for stand in elsewhere["stands"]["apron"]] == ["K7"]
        assert elsewhere["vehicles"] is None

        live.post(event("08:30", SECOND_IN, stand="2"))
        plan = settled(live)
        assert (plan["has_table"], plan["vehicles"], plan["stands"]["proposals"]) == (False, None, [])
        assert "apron" in lacks(plan)[0]


def test_a_changed_file_is_taken_up_and_a_faulty_one_is_reported(store, sharp, tmp_path):
    path = tmp_path / "stands.csv"
    STANDS.write_csv(path)
    with serving_apron(store, sharp, stands=path, apron="LHR") as live:
        live.post(*day())
        assert proposed(live)[0]["stand"] == "2"
        STANDS.filter(pl.col("stand") != "2").write_csv(path)
        assert proposed(live)[0]["stand"] == "R1"
        path.write_text("stand,size_code\n1,huge\n")
        assert proposed(live)[0]["stand"] == "R1"
        assert [fault.code for fault in live.application.faults()] == ["apron.tables_refused"]
    with pytest.raises(OffblockError) as refusal:
        ApronTables(BoardSettings(stands=path))
    assert refusal.value.code == "stands.not_a_size"
