"""What a controller must see at once: the cause of each action, the clock, and why a dearer plan is offered."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from offblock.planning.recovery.results import recovery
from offblock.planning.recovery.results.option import Aim
from offblock.web.board.recovery.display import displayed
from tests.forecast.logs import leg
from tests.live.board.recovery_desk import CARRIER, desk_of
from tests.planning.recovery.controller.days import flown, hub_day, recovered

A320 = {"aircraft_type": "A320", "seats": 150}
LATE_IN_SEATTLE = [
    leg(40, "SFO-SEA", 700, 1100, "N4", aobt=700, **A320),
    leg(41, "SEA-PDX", 1000, 1050, "N4", **A320),
    flown(50, "PDX-SEA", 600, 650, "N5", **A320),
    flown(60, "OSL-BGO", 600, 650, "N6", **A320) | {"carrier": "XB"},
]
"""N4 is due in after its next flight is due out, which has nothing to do with N1."""


@pytest.fixture
def desk():
    with desk_of([*hub_day(), *LATE_IN_SEATTLE]) as desk:
        yield desk


def test_the_outage_leads_its_row_and_its_actions_come_first_on_the_same_clock(desk, tab, visit):
    desk.declare()
    desk.ask()
    visit(desk.live, "airport=ORD")
    expect(tab.locator("tr.attention .why strong").first).to_contain_text("N1 out of service")

    visit(desk.live, "airport=DEN&view=recovery&carrier=XA")
    expect(tab.locator("#clock")).to_contain_text("06:00")
    because, others = (tab.locator(".to-decide > div").nth(place) for place in (0, 1))
    expect(because.locator("h4")).to_contain_text("Because of the disruptions")
    expect(others.locator(".which a")).to_have_text(["XA41"])
    expect(tab.locator(".to-decide tr:has(.urgent) .which a")).to_have_text(["XA1", "XA2"])

    flight = next(row for row in desk.live.get("/board", airport="ORD")["flights"] if row["group"] == "on_time")
    desk.declare(flight["id"], "flight_cancelled", hours=None)
    visit(desk.live, "airport=ORD")
    expect(tab.locator(f'[data-flight="{flight["id"]}"] .why strong').first).to_contain_text("declared cancelled")


def test_a_shift_note_has_only_its_own_open_plans(desk):
    def note(**query):
        page = desk.live.http.get("/decisions/note", params=query).raise_for_status().text
        return dict(re.findall(r'<section id="(\w+)">(.*?)</section>', page, re.DOTALL))

    desk.declare()
    desk.ask()
    for ours in ({}, CARRIER, {"airport": "ORD"}):
        assert "plan for XA" in note(**ours)["open"]
    for others in ({"carrier": "XB"}, {"airport": "OSL"}):
        assert "plan for XA" not in note(**others)["open"]
    assert "Leaving ORD: N1 out of service" in note(airport="ORD")["alerts"]


@pytest.mark.parametrize(
    ("aim", "words"), [(Aim.REVISED, "locks and rejections"), (Aim.MARGINS, "more time for turns")]
)
def test_a_plan_that_costs_more_than_doing_nothing_says_why_and_is_not_called_best(aim, words):
    checked = recovered(hub_day()).check([{"flight": "XA31", "action": "cancel"}])
    dearer, nothing = displayed(replace(checked, options=[replace(checked.best, aim=aim), checked.nothing]))["plans"]
    assert words in dearer["why_dearer"]
    assert (dearer["is_best"], nothing["is_best"], nothing["why_dearer"]) == (False, True, None)


def test_a_busy_service_still_gives_the_search_its_time(desk, monkeypatch):
    given_s = []

    def search_aims(day, problem, waiting, *, seconds, **more):
        given_s.append(seconds)
        return {}

    monkeypatch.setattr(recovery, "search_aims", search_aims)
    desk.live.application.recovery.planner.search_s = 0.001
    desk.declare()
    desk.ask()
    assert given_s[0] >= recovery.HURRIED_SEARCH_S
