"""The rows' alerts about stands are the Stands view's conflicts, and its vehicles follow its stands."""

from dataclasses import replace
from unittest.mock import patch

import polars as pl

from offblock.outlook.result import Outlook
from offblock.web.board.apron import row_alerts
from offblock.web.board.snapshot import Channel
from tests.live.board.apron import (
    FIRST_OUT,
    NEEDS,
    SECOND_OUT,
    STANDS,
    day,
    searching_to_the_end,
    serving_apron,
    settled,
)
from tests.live.board.helpers import codes, rows, serving_day
from tests.live.helpers import wait_until
from tests.store.helpers import at, event


def alerts(live, airport, view, code):
    return {
        row["carrier"] + row["number"]: alert["parameters"]
        for row in rows(live, airport, view).values()
        for alert in row["alert_details"]
        if alert["code"] == code
    }


def ticked(live):
    """The codes of XA2's alerts as a tick makes them, which waits for nothing."""
    (board,) = live.application.boards.of([Channel("LHR")]).values()
    return next((codes(row) for row in board.flights.values() if row["number"] == "2"), [])


def test_rows_and_the_stands_view_give_the_same_conflicts_and_chances(small_bad_day, rule):
    crowded = small_bad_day.ops.flights.with_columns(pl.col("stand").replace({"B2": "B1", "B3": "B1", "A2": "A1"}))
    bad_day = replace(small_bad_day, ops=replace(small_bad_day.ops, flights=crowded))
    with searching_to_the_end(), serving_day(bad_day, rule, needs=None, roster=None) as live:
        needed = alerts(live, bad_day.airport, "departures", "stand_needed")
        occupied = alerts(live, bad_day.airport, "arrivals", "stand_occupied")
        arrivals = {row["carrier"] + row["number"] for row in rows(live, bad_day.airport, "arrivals").values()}
        view = settled(live, bad_day.airport)["stands"]

    stays = {stay["id"]: stay for stay in view["stays"]}
    in_the_way_of, percents = {}, {}
    for conflict in view["conflicts"]:
        first, second = sorted((stays[conflict["id"]], stays[conflict["other_id"]]), key=lambda s: s["expected_in"])
        if conflict["p_conflict"] >= 0.5 and not second["on_ground"]:
            percent = percents[first["flight"], second["inbound_flight"]] = round(100 * conflict["p_conflict"])
            parameters = {"stand": first["stand"], "flight": first["flight"], "percent": percent}
            in_the_way_of.setdefault(second["inbound_flight"], parameters)
    assert min(len(needed), len(occupied)) > 1
    assert occupied == {flight: each for flight, each in in_the_way_of.items() if flight in arrivals}
    assert all(each["percent"] == percents[flight, each["arrival"]] for flight, each in needed.items())


def test_an_alert_comes_between_ticks_and_clears_with_the_event_that_ends_it(store, sharp):
    with serving_apron(store, sharp, stands=STANDS, apron="LHR") as live:
        live.post(*day())
        wait_until(lambda: "stand_needed" in ticked(live))
        with patch.object(live.application.apron.row_alerts, "_renew"):
            live.post(event("08:27", SECOND_OUT, stand="2"))
            assert "stand_needed" not in ticked(live)
            live.post(event("08:28", SECOND_OUT, stand="1"))
            assert "stand_occupied" in codes(rows(live, view="arrivals")["11"])
            live.post(event("08:29", FIRST_OUT, aobt=at("08:29")))
            assert "stand_occupied" not in codes(rows(live, view="arrivals")["11"])


def test_a_large_service_never_passes_unchecked_stands_off_as_free(store, sharp, monkeypatch):
    monkeypatch.setattr(row_alerts, "MANY_FLIGHTS", 0)
    monkeypatch.setattr(row_alerts.RowAlerts, "step", lambda _: None)
    with serving_apron(store, sharp, stands=STANDS, apron="LHR") as live:
        live.post(*day())
        (board,) = live.application.boards.of([Channel("LHR")]).values()
        assert board.heading["stands_unchecked"]
        assert "stand_needed" in codes(rows(live)["2"])
        assert not live.get("/board", airport="LHR")["stands_unchecked"]


def test_no_request_to_a_large_service_waits_while_the_last_check_of_its_stands_is_good(store, sharp, monkeypatch):
    monkeypatch.setattr(row_alerts, "MANY_FLIGHTS", 0)
    with serving_apron(store, sharp, stands=STANDS, apron="LHR") as live:
        # A check that is under way holds this lock.
        with live.application.apron.row_alerts._lock:
            live.application.boards.stand_conflicts.publish("LHR", [])
            live.post(*day())
            row = rows(live)["2"]
            assert "stand_needed" not in codes(row)
            assert live.get("/flight", id=row["id"])
        wait_until(lambda: "stand_needed" in codes(rows(live)["2"]))


def test_nothing_is_drawn_for_an_airport_whose_flights_name_no_stand(store, sharp):
    with serving_apron(store, sharp) as live, patch.object(Outlook, "of") as draw:
        live.post(*day())
        assert "11" in rows(live, "CDG")
        assert live.application.boards.stand_conflicts.wanted() == []
        assert not draw.called


def test_buses_go_to_the_stands_that_the_table_calls_remote_under_a_name_in_the_readers_language(store, sharp):
    needs = NEEDS.with_columns(resource=pl.lit("bus"), remote_stand=True)
    with serving_apron(store, sharp, stands=STANDS, needs=needs, apron="LHR") as live:
        live.post(*day(stand="R1"))
        (buses,) = settled(live)["vehicles"]["resources"]
        assert (buses["name"], buses["most"]) == ("bus", 2)
        assert live.get("/apron", airport="LHR", lang="zh")["plan"]["vehicles"]["resources"][0]["name"] == "摆渡车"
