from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from offblock.forecast.events import Event
from offblock.web.board import departures, push
from offblock.web.board.published_time import STEP_MIN, Publisher
from tests.live.board.helpers import LANDED, ON_TIME, codes, rows
from tests.live.helpers import INBOUND, OUTBOUND, ROTATION, client, pushes, running
from tests.store.helpers import at, event, flight


@given(st.lists(st.integers(0, 20), min_size=2))
def test_the_published_time_moves_only_by_a_whole_step_and_is_never_a_step_off(forecasts):
    publisher = Publisher()
    told = [publisher.publish(["a"], 0, np.array([time]))[0] for time in forecasts]
    assert np.abs(np.subtract(told, forecasts)).max() < STEP_MIN
    assert all(move == 0 or abs(move) >= STEP_MIN for move in np.diff(told))


def test_a_forecast_that_jitters_leaves_the_published_time_alone_and_the_row_follows_it(live):
    live.post(ON_TIME)
    seen = []
    for minute, eobt in enumerate(["10:14", "10:17", "10:13", "10:18", "10:19", "10:15"]):
        live.post(event(f"08:1{minute}", OUTBOUND, eobt=at(eobt)))
        row = live.row()
        seen.append((row["published"], row["delay_min"], row["group"]))
    published, delays, groups = zip(*seen, strict=True)
    assert published == (at("10:14"),) * 4 + (at("10:19"),) * 2
    assert delays == (14, 17, 13, 18, 19, 15)
    assert groups == ("on_time", "late", "on_time", "late", "late", "on_time")
    assert not row["published_is_tobt"]


def test_a_suggested_tobt_is_the_ready_time_and_not_the_off_block_time(live, sharp):
    sharp.model.ready_min = 12
    live.post(ON_TIME, event("08:00", OUTBOUND, tobt=at("10:00"), tsat=at("10:45")))
    row = live.row()
    assert (row["published"], row["published_is_tobt"], row["expected"]) == (at("10:12"), True, at("10:45"))
    assert (row["tobt"], row["tsat"]) == (at("10:00"), at("10:45"))
    assert (row["alerts"], row["suggested_tobt"]) == (["Ready 12 min after TOBT"], at("10:12"))


@pytest.mark.parametrize("own_time", ["eobt", "tobt", "sobt"])
def test_no_tobt_is_suggested_or_published_that_is_earlier_than_the_airline_s_own(live, sharp, own_time):
    sharp.model.ready_min = 0
    live.post(ON_TIME)
    # The first is within a step of the time already published. With a TOBT, the last is past the off-block forecast.
    for minute, clock in enumerate(["10:03", "10:40"]):
        live.post(event(f"08:1{minute}", OUTBOUND, **{own_time: at(clock)}))
        assert (live.row()["published"], live.row()["suggested_tobt"]) == (at(clock), None)


def test_retimings_swaps_returns_and_cancellations_all_show(live):
    live.post(ON_TIME, event("08:10", OUTBOUND, sobt=at("10:30"), registration="GBBBB"))
    row = live.row()
    assert (row["sobt"], row["retimed"], row["published"]) == (at("10:00"), at("10:30"), at("10:30"))
    assert (row["registration"], row["swapped_from"], row["inbound"]) == ("GBBBB", "GAAAA", None)
    live.post(event("10:31", OUTBOUND, aobt=at("10:31")), event("10:45", OUTBOUND, aobt=None))
    live.post(event("11:30", OUTBOUND, cancelled=True))
    seen = []
    for clock in ("10:35", "10:50", "11:35"):
        live.clock.set(clock)
        seen.append((live.row()["group"], live.row()["returned"]))
        assert live.row().keys() == row.keys()
    assert seen == [("left", False), ("attention", True), ("cancelled", False)]
    live.clock.set("12:30")
    assert rows(live) == {}


def test_the_worst_come_first_counting_what_they_pass_on(live):
    def alone(number, sobt, **changes):
        return event("00:00", flight(number, "LHR", sobt), destination="OSL"), event(
            "08:00", flight(number, "LHR", sobt), **changes
        )

    live.post(LANDED, event("08:00", OUTBOUND, eobt=at("11:10")))
    live.post(*alone("11", "09:30", eobt=at("10:50")), *alone("12", "09:20", eobt=at("09:40")))
    live.post(
        *alone("13", "03:30", stand="A1"), *alone("14", "09:15", stand="A2"), *alone("15", "09:10", eobt=at("09:45"))
    )
    live.clock.set("09:05")
    board = rows(live)
    assert [(number, row["group"]) for number, row in board.items()] == [
        ("13", "attention"), ("2", "attention"), ("11", "attention"), ("15", "late"), ("12", "late"), ("14", "on_time"),
    ]  # fmt: skip
    assert (board["2"]["delay_min"], board["2"]["next"], board["2"]["next_late_min"]) == (70, "XA3", 50)


@pytest.mark.parametrize(
    ("clock", "heard", "stale"), [("09:30", "08:30", False), ("10:05", "08:30", True), ("10:05", "10:00", False)]
)
def test_silence_is_stale_only_once_a_flight_is_overdue(live, clock, heard, stale):
    live.clock.set(heard)
    live.post(ON_TIME)  # Old news, as in an export, still shows that the feed is alive.
    live.clock.set(clock)
    assert live.get("/board", airport="LHR")["stale"] == stale


def test_a_decision_does_not_hide_a_silent_feed(live):
    live.clock.set("08:30")
    live.post(event("08:20", INBOUND, aobt=at("08:20")))
    live.clock.set("10:05")
    before = live.get("/board", airport="LHR")
    entered = live.http.post("/flight/tobt", json={"id": rows(live)["2"]["id"], "tobt": at("10:30"), "author": "Ops"})
    assert entered.is_success
    assert rows(live)["2"]["tobt"] == at("10:30")
    for board in (before, live.get("/board", airport="LHR")):
        assert (board["stale"], board["news_until"], board["last_heard"]) == (True, at("08:20"), at("08:30"))


def test_an_alert_does_not_have_the_aircraft_ready_after_it_has_left(live, monkeypatch):
    predict = departures.predict_off_block

    def ready_too_late(*given, **options):
        prediction = predict(*given, **options)
        return replace(prediction, ready=prediction.delay.median() + 30)

    monkeypatch.setattr(departures, "predict_off_block", ready_too_late)
    live.post(event("08:10", INBOUND, eibt=at("10:30")), event("08:10", flight("2", "LHR", "10:00"), tobt=at("10:00")))
    live.clock.set("08:30")
    row = rows(live)["2"]
    (alert,) = (each for each in row["alert_details"] if each["code"] == "ready_after_tobt")
    assert (alert["parameters"]["minutes"], row["ready"]) == (row["delay_min"], row["offblock"])


def test_an_arrival_from_its_origin_to_its_stand(live):
    live.post(event("08:20", INBOUND, aobt=at("08:20")), event("08:40", INBOUND, eibt=at("10:05")))
    live.post(event("10:00", INBOUND, aldt=at("10:00")), event("10:07", INBOUND, aibt=at("10:07")))
    seen = []
    for clock in ("07:00", "08:17", "08:30", "08:45", "10:10"):
        live.clock.set(clock)
        row = rows(live, view="arrivals")["1"]
        seen.append((row["state"], row["group"], row["spare_min"], codes(row)))
    assert seen[0] == ("due", "on_time", 20, [])
    assert seen[1][::3] == ("due", ["not_departed"])
    assert seen[2] == ("on its way", "late", 0, [])
    assert seen[3] == ("on its way", "attention", -45, ["next_departure_late", "long_delay"])
    assert seen[4] == ("on stand", "arrived", -47, [])


def test_arrivals_are_shown_by_a_model_that_forecasts_only_off_block_and_from_a_log_of_one_airport(store, sharp):
    with running(store, replace(sharp, model=replace(sharp.model, events=(Event.OFFBLOCK,)))) as live:
        arrival = {"carrier": "XA", "number": "7", "destination": "LHR", "sibt": at("09:30")}
        live.post(*ROTATION, event("00:00", arrival), event("08:10", arrival, eibt=at("09:50")))
        row = rows(live, view="arrivals")["7"]
        assert (row["expected"], row["group"], row["delay_q10"]) == (at("09:50"), "late", None)
        assert live.get("/flight", id=row["id"])["events"]["inblock"]["time"] == at("09:50")


def test_the_limit_on_open_boards_holds_and_a_closed_one_frees_its_place(live, monkeypatch):
    monkeypatch.setattr(push, "MOST_BOARDS", 1)
    path = "/board/stream?airport=LHR&view=arrivals"
    with client(live.http.base_url) as other, other.stream("GET", path) as first:
        boards = pushes(first.iter_lines())
        assert [row["number"] for row in next(boards)["flights"]] == ["1"]
        assert live.http.get(path).status_code == 503
    while live.application.hub.is_full:
        live.get("/health")
    with live.http.stream("GET", path) as second:
        assert second.status_code == 200
