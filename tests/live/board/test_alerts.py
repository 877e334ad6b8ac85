from dataclasses import replace
from types import SimpleNamespace

import polars as pl
import pytest

from offblock.core.messages import in_language, templates
from offblock.ops.standards import MinimumTurns
from offblock.web.board.alerts import KINDS, worded
from offblock.web.board.settings import BoardSettings
from tests.live.board.helpers import LANDED, ON_TIME, codes, rows
from tests.live.helpers import INBOUND, OUTBOUND, ROTATION, running
from tests.store.helpers import at, event, flight


def codes_at(live, clock):
    live.clock.set(clock)
    return codes(rows(live)["2"])


def test_every_kind_of_alert_has_its_words():
    assert templates("alerts", "en").keys() == KINDS.keys()


def test_the_inbound_is_too_late_until_the_tobt_allows_for_it(live):
    live.post(ON_TIME)
    assert (live.row()["alerts"], live.row()["group"]) == ([], "on_time")
    live.post(event("08:10", INBOUND, eibt=at("09:50")))
    assert (live.row()["alerts"], live.row()["group"]) == (["Inbound 30 min too late for the turn"], "attention")
    live.post(event("08:15", OUTBOUND, tobt=at("10:24")))
    assert [alert["cdm"] for alert in live.row()["alert_details"]] == ["CDM07a"]
    live.post(event("08:20", OUTBOUND, tobt=at("10:25")))
    assert (live.row()["alerts"], live.row()["group"]) == ([], "late")


@pytest.mark.parametrize(
    ("eibt", "alerts", "group"), [("09:35", [], "on_time"), ("09:36", ["inbound_too_late"], "late")]
)
def test_a_slightly_late_inbound_is_told_at_the_margin_but_is_not_urgent(live, eibt, alerts, group):
    live.post(ON_TIME, event("08:10", INBOUND, eibt=at(eibt)))
    assert (codes(live.row()), live.row()["group"]) == (alerts, group)


def test_an_inbound_that_has_probably_come_in_unreported_holds_nothing_up(live):
    live.post(event("09:40", OUTBOUND, fuelling_start=at("09:20"), fuelling_end=at("09:40")))
    live.clock.set("09:45")
    assert (codes(live.row()), live.row()["swap_expected"]) == ([], False)
    assert rows(live, view="arrivals")["1"]["next_late_min"] == 0


def test_a_late_inbound_gives_way_to_the_present_trouble(live):
    live.post(ON_TIME, event("09:55", INBOUND, aibt=at("09:55")))
    assert codes_at(live, "10:00") == ["inbound_too_late"]
    assert codes_at(live, "14:00") == ["long_overdue", "long_delay"]
    assert rows(live)["2"]["alerts"][0] == "Not left, 240 min overdue"


@pytest.mark.parametrize("given_to", ["fit", "serve"])
def test_alerts_use_the_user_s_minimum_turn_whatever_the_model(store, sharp, given_to):
    model = replace(sharp, minimum_turns=MinimumTurns(90)) if given_to == "fit" else sharp
    board = BoardSettings.of(minimum_turn=90 if given_to == "serve" else None)
    with running(store, model, board=board) as live:
        live.post(*ROTATION, ON_TIME)
        assert live.row()["alerts"] == ["Inbound 30 min too late for the turn"]


def test_a_tobt_and_a_tsat_are_missed_after_five_minutes(live):
    live.post(LANDED, event("09:10", OUTBOUND, tobt=at("10:00"), tsat=at("10:00")))
    assert codes_at(live, "10:05") == []
    assert codes_at(live, "10:06") == ["tsat_missed", "tobt_missed"]
    assert live.row()["group"] == "attention"
    live.post(event("10:07", OUTBOUND, ardt=at("10:07")))
    assert codes_at(live, "10:08") == ["start_up_late"]
    live.post(event("10:09", OUTBOUND, tsat=at("10:20")))
    assert codes_at(live, "10:10") == []


@pytest.mark.parametrize(
    ("reported_earlier", "is_ready"),
    [({}, True), ({"hold_close_end": at("05:55")}, False), ({"ardt": at("05:58")}, False)],
)
def test_a_closed_cabin_is_ready_unless_the_airport_reports_a_later_time(live, reported_earlier, is_ready):
    live.post(LANDED, event("06:00", flight("5", sobt="06:00"), aobt=at("06:00"), **reported_earlier))
    live.post(event("09:10", OUTBOUND, tobt=at("10:00")), event("09:58", OUTBOUND, cabin_close_end=at("09:58")))
    assert ("tobt_missed" in codes_at(live, "10:06")) != is_ready
    assert live.row()["is_ready"] == is_ready
    live.post(event("10:07", OUTBOUND, hold_close_end=at("10:07")))
    assert ("tobt_missed" in codes_at(live, "10:08")) == ("ardt" in reported_earlier)


def test_waiting_for_a_tsat_misses_the_tobt_only_where_ready_times_are_reported(live):
    live.post(LANDED, event("09:10", OUTBOUND, tobt=at("10:00"), tsat=at("10:40")))
    assert codes_at(live, "10:30") == []
    times = {"ardt": at("05:58"), "aobt": at("06:00")}
    live.post(*(event("06:00", flight(f"5{number}", sobt="06:00"), **times) for number in range(10)))
    assert codes_at(live, "10:30") == ["tobt_missed"]


def test_a_tobt_that_strays_from_the_flight_plan_or_is_deleted(live):
    live.post(ON_TIME, event("08:00", OUTBOUND, eobt=at("10:00"), tobt=at("10:15")))
    live.post(event("08:10", OUTBOUND, tobt=at("10:16")), event("08:20", OUTBOUND, tobt=None))
    assert [codes_at(live, clock) for clock in ("08:05", "08:15", "08:25")] == [[], ["eobt_differs"], ["tobt_deleted"]]


def test_a_cancelled_inbound_strands_the_flight_unless_the_aircraft_never_left(live):
    live.post(event("07:00", INBOUND, cancelled=True))
    assert (codes(live.row()), live.row()["group"]) == (["inbound_cancelled"], "attention")
    there = {"destination": "AMS", "sibt": at("07:00"), "registration": "GAAAA", "cancelled": True}
    here = {"destination": "LHR", "sibt": at("05:00"), "registration": "GAAAA", "aibt": at("05:00")}
    live.post(event("05:30", flight("9", "LHR", "06:00"), **there), event("05:00", flight("8", "OSL", "03:00"), **here))
    assert codes(rows(live)["2"]) == []


def test_a_slot_is_missed_only_past_its_tolerance(live):
    live.post(ON_TIME, event("08:10", OUTBOUND, ctot=at("10:30"), eobt=at("10:20")))
    assert live.row()["alerts"] == []
    live.post(event("08:20", OUTBOUND, eobt=at("10:40")))
    assert live.row()["alerts"] == ["Will miss its slot (100%)"]


def test_boarding_is_missed_only_where_the_airport_reports_it(live):
    live.post(LANDED)
    assert codes_at(live, "09:45") == []
    times = {"boarding_start": at("05:35"), "aobt": at("06:00")}
    live.post(*(event("06:00", flight(f"5{number}", sobt="06:00"), **times) for number in range(10)))
    assert live.row()["alerts"] == ["Boarding has not started"]
    live.post(event("09:44", OUTBOUND, boarding_start=at("09:44")))
    assert live.row()["alerts"] == []


def test_a_stand_conflict_shows_on_both_flights_and_clears_with_a_new_stand(live):
    arriving, leaving = flight("6", "OSL", "08:20"), flight("7", "LHR", "11:30")
    live.post(
        ON_TIME,
        event("00:00", arriving, destination="LHR", sibt=at("10:20"), registration="GBBBB"),
        event("00:00", leaving, destination="OSL", sibt=at("13:30"), registration="GBBBB", stand="A1"),
        event("08:00", OUTBOUND, stand="A1"),
        event("08:20", arriving, aobt=at("08:20")),
    )
    assert codes(rows(live)["2"]) == []
    live.post(event("08:25", OUTBOUND, eobt=at("10:30")))
    assert rows(live)["2"]["alerts"] == ["Probably still on stand A1 when XA6 needs it"]
    assert rows(live, view="arrivals")["6"]["alerts"] == ["Stand A1 probably still occupied by XA2"]
    live.post(event("08:28", leaving, stand="A2"))
    assert codes(rows(live)["2"]) == codes(rows(live, view="arrivals")["6"]) == []


def test_a_connection_at_risk_shows_on_both_flights(store, sharp, tmp_path):
    (tmp_path / "connections.csv").write_text("inbound,outbound,minimum_connection,passengers\nXA6,XA2,30,12\n")
    arriving = flight("6", "OSL", "07:00")
    with running(store, sharp, board=BoardSettings.of(connections=tmp_path / "connections.csv")) as live:
        live.post(*ROTATION, ON_TIME, event("00:00", arriving, destination="LHR", sibt=at("09:00")))
        live.post(event("07:00", arriving, aobt=at("07:00")))
        live.application.boards.renew_connection_risks()
        assert codes(rows(live)["2"]) == []
        live.post(event("08:20", arriving, eibt=at("09:55")))
        live.application.boards.renew_connection_risks()
        (alert,) = rows(live)["2"]["alert_details"]
        assert (alert["code"], alert["parameters"]["flight"], alert["parameters"]["passengers"]) == (
            "connection_at_risk",
            "XA6",
            12,
        )
        assert codes(rows(live, view="arrivals")["6"]) == ["onward_connection_at_risk"]
        assert [row["outbound"] for row in live.get("/network", carrier="XA")["connections"]] == ["XA2"]


def test_a_likely_cancellation_needs_attention_although_it_is_on_time(live, sharp):
    live.post(ON_TIME)
    sharp.model.p_cancel = 0.6
    assert (live.row()["alerts"], live.row()["group"]) == (["Likely to be cancelled (60%)"], "attention")


def test_a_task_that_is_overdue_is_named_in_the_reader_s_language(live, sharp):
    bars = pl.DataFrame({"case": 0, "task": ["cleaning", "cabin_close"], "overdue": [False, True]})
    sharp.model.handling = SimpleNamespace(gantt=lambda *_, **__: bars)
    live.post(LANDED)
    assert codes_at(live, "08:50") == []
    live.clock.set("09:50")
    assert (live.row()["alerts"], live.row()["group"]) == (["Not started: cabin close"], "attention")
    with in_language("zh"):
        assert worded(live.row()["alert_details"][0]) == f"尚未开始：{templates('tasks', 'zh')['cabin_close']}"
