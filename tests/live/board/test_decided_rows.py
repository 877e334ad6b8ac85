"""Rows, panels, trials and the network view after a disruption is declared or a recovery plan is accepted."""

import pytest

from offblock.core.messages import Message
from offblock.store.logbook import Change, Kind
from offblock.web.board import outlooks
from offblock.web.board.refresh_scheduler import RefreshScheduler
from offblock.web.board.snapshot import Channel
from tests.live.board.helpers import ON_TIME, codes, rows
from tests.live.board.same_figures import declare_outage, flyable
from tests.live.helpers import ONWARD, OUTBOUND
from tests.store.helpers import at, flight


@pytest.fixture
def large(live, monkeypatch):
    """A service so large that it reuses its scenarios, and has just drawn them."""
    monkeypatch.setattr(outlooks, "MANY_FLIGHTS", 0)
    monkeypatch.setattr(outlooks, "REUSED_S", float("inf"))
    live.post(ON_TIME)
    assert live.get("/network", carrier="XA")["totals"]["late_q50"] == 0
    return live


def test_an_outage_shows_everywhere_at_once_and_is_gone_when_it_is_taken_back(large):
    service, watched = large.application.service, [Channel("FRA"), Channel("OSL")]
    scheduler = RefreshScheduler(service)
    assert scheduler.touched(watched) == []
    outage = declare_outage(large.application.boards, "GAAAA", hours=4)
    assert scheduler.touched(watched) == watched

    row = large.row()
    assert (row["expected"], row["reason_code"], row["reason_subject"]) == (at("12:30"), "aircraft_out", "GAAAA")
    assert rows(large, "CDG")["3"]["delay_min"] == row["next_late_min"] > 120
    network = large.get("/network", carrier="XA")
    assert network["totals"]["late_q50"] == 3
    assert network["lines"][0]["downtimes"] == [{"from": at("08:30"), "until": at("12:30")}]
    details = large.get("/flight", id=row["id"])
    assert flyable(details["rotation"])
    assert [round(point["delay_q50"]) for point in details["history"][-2:]] == [0, 150]
    assert large.get("/flight/hold", id=row["id"], minutes=15)["legs"][0]["after"] == at("12:45")

    service.logbook.take_back(outage.id, author="Controller", now=large.clock.now())
    assert large.row()["expected"] == at("10:00")
    assert large.get("/network", carrier="XA")["totals"]["late_q50"] == 0
    (told,) = large.get("/flight", id=row["id"])["decisions"]
    assert (told["author"], told["at"], told["taken_back_by"]) == ("Duty manager", at("08:30"), "Controller")


def test_a_flight_whose_aircraft_is_out_for_good_has_no_time_and_no_alert_about_one(large):
    declare_outage(large.application.boards, "GAAAA", hours=None)
    row = large.row()
    assert (row["grounded"], row["next_late_min"], codes(row)) == (True, 0, ["cancellation_likely"])
    assert codes(rows(large, "CDG", "arrivals")["2"]) == ["cancellation_likely"]
    assert rows(large, "CDG")["3"]["in_block"] is None
    details = large.get("/flight", id=row["id"])
    assert (details["events"], [leg["offblock"] for leg in details["rotation"][1:]]) == ({}, [None] * 3)
    assert [leg["offblock_q50"] for leg in large.get("/network", carrier="XA")["lines"][0]["legs"][1:]] == [None] * 3


def test_the_cancellation_the_swap_and_the_ferry_of_a_plan_show_with_its_author(large):
    words, ferry = Message("board.ferry"), flight("9001", "OSL", "09:30")
    changes = [
        Change(OUTBOUND, {"cancelled": True}, {"cancelled": None}, Message("board.cancelled")),
        Change(ferry, {"destination": "CDG", "sibt": at("11:10"), "registration": "GBBBB"}, {}, words),
        Change(ONWARD, {"registration": "GBBBB"}, {"registration": "GAAAA"}, words),
    ]
    logbook = large.application.service.logbook
    logbook.record(Kind.RECOVERY, words, author="Controller", now=large.clock.now(), changes=changes)

    cancelled, ferried, swapped = large.row(), large.row("OSL"), large.row("CDG")
    assert [row["planned_by"] for row in (cancelled, ferried, swapped)] == ["Controller"] * 3
    assert [row["is_ferry"] for row in (cancelled, ferried, swapped)] == [False, True, False]
    assert cancelled["group"] == "cancelled"
    assert (swapped["swapped_from"], swapped["inbound"], swapped["alerts"]) == ("GAAAA", "XA9001", [])
    assert [leg["number"] for leg in large.get("/flight", id=swapped["id"])["rotation"]] == ["9001", "3"]
    lines = {line["registration"]: line["legs"] for line in large.get("/network", carrier="XA")["lines"]}
    assert [(leg["number"], leg["is_ferry"]) for leg in lines["GBBBB"]] == [("9001", True), ("3", False)]
    assert [told["text"] for told in large.get("/flight", id=cancelled["id"])["decisions"]] == ["Cancelled"]
