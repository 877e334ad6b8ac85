"""Connecting passengers on the rows, in the panels and among the warnings."""

import pytest

from offblock.web.board.settings import BoardSettings
from tests.live.board.helpers import codes, rows
from tests.live.helpers import running
from tests.store.helpers import at, event, flight

MANY, FEW = flight("61", "OSL", "07:00"), flight("62", "MAN", "07:00")
ONWARD_PASSENGERS = {"XA71": 14, "XA72": 13, "XA73": 12, "XA74": 11, "XA75": 10}


@pytest.fixture
def hub(store, sharp, tmp_path):
    """Two arrivals at 09:00. One has 60 passengers for five departures at 10:00, and the other has 22 for one."""
    lines = [f"XA61,{onward},30,{passengers}" for onward, passengers in ONWARD_PASSENGERS.items()]
    lines += ["XA62,XA71,30,22", "XA61,XA76,30,5", "XA99,XA71,30,1", "XA71,XA72,30,1"]
    (tmp_path / "connections.csv").write_text("\n".join(["inbound,outbound,minimum_connection,passengers", *lines]))
    with running(store, sharp, board=BoardSettings.of(connections=tmp_path / "connections.csv")) as live:
        live.post(*(event("00:00", arrival, destination="LHR", sibt=at("09:00")) for arrival in (MANY, FEW)))
        live.post(*(event("00:00", flight(name[2:], "LHR", "10:00"), destination="CDG") for name in ONWARD_PASSENGERS))
        live.post(event("00:00", flight("76", "LHR", "13:00"), destination="CDG"))
        yield live


def arrivals_after(live, *news):
    live.post(*news)
    live.application.boards.renew_connection_risks()
    return rows(live, view="arrivals")


def test_each_connection_keeps_its_own_passengers_and_the_arrival_with_most_comes_first(hub):
    arrivals = arrivals_after(
        hub,
        event("07:00", MANY, aobt=at("07:00"), eibt=at("09:50")),
        event("07:00", FEW, aobt=at("07:00"), eibt=at("09:55")),
    )
    assert list(arrivals) == ["61", "62"]
    assert arrivals["61"]["alerts"] == [
        "Connection to XA71 at risk (100%). Passengers: 14, of 60 on 5 connections at risk"
    ]
    assert arrivals["62"]["alerts"] == ["Connection to XA71 at risk (100%). Passengers: 22"]

    listed = hub.get("/flight", id=arrivals["61"]["id"])["connections"]
    assert [(each["outbound"], each["passengers"], each["p_missed"]) for each in listed] == [
        *((onward, passengers, 1) for onward, passengers in ONWARD_PASSENGERS.items()),
        ("XA76", 5, 0),
    ]
    feeding = hub.get("/flight", id=rows(hub)["71"]["id"])["connections"]
    assert [(each["inbound"], each["passengers"]) for each in feeding] == [("XA62", 22), ("XA61", 14)]


@pytest.mark.parametrize(
    ("news", "group"), [({"cancelled": True}, "cancelled"), ({"aobt": at("07:00"), "diverted": True}, "diverted")]
)
def test_a_cancelled_or_diverted_arrival_raises_an_alert_on_both_flights(hub, news, group):
    arrival = arrivals_after(hub, event("07:00", MANY, aobt=at("07:00")), event("08:00", FEW, **news))["62"]
    assert (arrival["group"], codes(arrival)) == (group, ["onward_connection_at_risk"])
    assert rows(hub)["71"]["alerts"] == ["Connection from XA62 at risk (100%). Passengers: 22"]
    assert hub.get("/flight", id=arrival["id"])["arrival_alerts"] == arrival["alert_details"]


def test_connections_that_match_no_flights_are_told_of_and_one_that_is_merely_hours_away_is_not(hub):
    hub.clock.set("01:00")
    warnings = {warning["code"]: warning["text"] for warning in hub.get("/board/about")["warnings"]}
    assert warnings["board.connections_unmatched"].startswith("2 connections")
    assert "from XA99 to XA71" in warnings["board.connections_unmatched"]
