"""The board in Chromium. With OFFBLOCK_PICTURES set to a folder, a picture of each view is saved there."""

import re
from collections import deque
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from offblock.handling.readiness.model import ReadyModel
from offblock.live.clock import ReplayClock
from offblock.ops.instants import instant
from offblock.web.board.settings import BoardSettings
from tests.live.board.helpers import (
    LANDED,
    ON_TIME,
    TOKEN,
    Sharp,
    check_picture,
    english_words,
    serving,
    sign_in,
    use_screen,
)
from tests.live.helpers import INBOUND, OUTBOUND, ROTATION, running
from tests.store.helpers import at, event, flight

MARKUP = "<img src=x onerror=alert(1)>"
VIEWS = {"departures": "tr.flight a", "arrivals": "tr.flight a", "network": "a.leg"}
LATE_INBOUND = event("08:10", INBOUND, eibt=at("09:50"))
AFTER_THE_NEXT_DRAWING = "new Promise((done) => requestAnimationFrame(() => setTimeout(done, 300)))"
"""The board is drawn anew 250 ms after its window has changed, and a page's timers keep their order."""


@pytest.fixture(scope="module")
def airport(simulated, rule):
    """A simulated hub in the afternoon, with handling tasks."""
    model = replace(rule, model=Sharp(rule.model, handling=ReadyModel.fit(simulated)))
    with serving(simulated, model, instant("2024-01-10T20:00Z")) as live:
        # As in a paused replay, the store holds the future.
        live.clock.speed = 0
        yield live


def tab_to(tab, selector, key="Tab"):
    for _ in range(60):
        if tab.evaluate("(selector) => document.activeElement.matches(selector)", selector):
            return
        tab.keyboard.press(key)
    pytest.fail(f"the keyboard does not reach {selector}")


def resize(tab, screen):
    use_screen(tab, screen)
    tab.evaluate(AFTER_THE_NEXT_DRAWING)


def test_each_view_and_a_flight_on_each_screen_by_keyboard_alone_with_reload_and_back(airport, tab, visit):
    """The screens take turns at opening a view, and at opening and reloading its flight."""
    screens = deque(["phone", "wall", "tablet"])
    use_screen(tab, screens[0])
    visit(airport)
    expect(tab.locator("#views a")).to_have_text(["Departures", "Arrivals", "Network", "Recovery", "Stands"])
    tab_to(tab, "[data-view=departures]")
    for view, link in VIEWS.items():
        tab_to(tab, f"[data-view={view}]", "Shift+Tab")
        tab.keyboard.press("Enter")
        for screen in screens:
            resize(tab, screen)
            expect(tab.locator(link).first).to_be_visible()
            expect(tab.locator("#badges")).to_have_text("Simulated data")
            tab_to(tab, f"[data-view={view}]", "Shift+Tab")
            expect(tab.locator("#views a").last).to_be_in_viewport(ratio=1)
            check_picture(tab, f"{screen}-{view}")
            tab_to(tab, link)
        tab.keyboard.press("Enter")
        expect(tab.locator(".rotation .this")).to_be_visible()
        title = tab.inner_text("#panel-title")
        tab.reload()
        screens.rotate()
        for screen in screens:
            resize(tab, screen)
            expect(tab.locator(".rotation .this")).to_be_visible()
            assert tab.inner_text("#panel-title") == title
            check_picture(tab, f"{screen}-{view}-flight")
        resize(tab, screens[0])
        tab.go_back()
        expect(tab.locator("#panel")).to_be_hidden()
        expect(tab.locator("[aria-current=page]")).to_have_attribute("data-view", view)
    tab.go_back()
    expect(tab.locator("[aria-current=page]")).to_have_text("Arrivals")


def test_the_chinese_board_has_no_english_word(airport, tab, visit):
    visit(airport, "lang=zh")
    for view, link in VIEWS.items():
        tab.click(f"[data-view={view}]")
        tab.locator(link).last.press("Enter")
        expect(tab.locator(".rotation .this")).to_be_visible()
        check_picture(tab, f"chinese-{view}")
        assert english_words(tab) == set()
        tab.keyboard.press("Escape")
        expect(tab).not_to_have_url(re.compile("flight="))


def test_a_duty_manager_s_morning(live, tab, visit):
    live.post(ON_TIME, event("00:00", flight("8", "CDG", "09:00"), destination="OSL"))
    visit(live, "airport=CDG&utc=0")
    names, delayed = tab.locator(".name a"), tab.locator("tr.flight.attention")
    expect(names).to_have_text(["XA8", "XA3"])
    expect(tab.locator("td.scheduled")).to_have_text(["10:00", "13:00"])
    tab.click("#utc")
    expect(tab.locator("td.scheduled")).to_have_text(["09:00", "12:00"])

    live.post(event("08:30", OUTBOUND, eobt=at("11:00")))
    expect(names).to_have_text(["XA3", "XA8"])
    expect(delayed).to_contain_text("Inbound 40 min too late for the turn")
    expect(delayed.locator(".expected")).to_have_text("12:40+40")
    for typed, found in {"osl": "XA8", "XA 3": "XA3", "xa0008": "XA8", "LHR": "XA3"}.items():
        tab.fill("#search", typed)
        expect(names).to_have_text([found])
    tab.fill("#search", "")
    tab.click("#groups .attention")
    tab.reload()
    expect(names).to_have_text(["XA3"])

    names.press("Enter")
    expect(tab.locator(".distribution rect").first).to_be_attached()
    expect(tab.locator(".history polyline")).to_be_attached()
    expect(tab.locator(".rotation tbody tr")).to_have_count(4)
    tab.click("#hold button")
    expect(tab.locator("#what-if-result tbody tr", has_text="XA3")).to_contain_text("13:10+7030 min later")
    tab.keyboard.press("Escape")
    expect(names).to_be_focused()
    expect(tab).not_to_have_url(re.compile("flight="))

    live.clock.set("09:20")
    expect(tab.locator("#warnings")).to_contain_text("Nothing has been heard since 08:30, 50 min ago")
    live.server.should_exit = True
    expect(tab.locator("#warnings")).to_contain_text("This board is not live")


def test_an_editor_s_note_and_tobt_reach_a_board_that_may_only_read(store, sharp, tab, visit, browser):
    sharp.model.ready_min = 30
    with (
        running(store, sharp, TOKEN, board=BoardSettings(editors={"Apron": TOKEN[::-1]})) as live,
        browser.new_page() as wall,
    ):
        live.http.headers["authorization"] = f"Bearer {TOKEN}"
        live.post(*ROTATION, ON_TIME, LATE_INBOUND)
        for page, token in ((tab, TOKEN[::-1]), (wall, TOKEN)):
            sign_in(page, live, token)
            page.goto(f"{live.http.base_url}/?airport=LHR")
            page.click("tr.flight")
            expect(page.locator(".rotation .this")).to_be_visible()
        expect(wall.locator("#editing, .alert button").filter(visible=True)).to_have_count(0)

        tab.click(".alert button")
        tab.keyboard.type(f"Loaders called {MARKUP}\n")
        expect(wall.locator("td.why")).to_contain_text(f"Apron: Loaders called {MARKUP}")
        tab.click("#tobt-accept")
        expect(wall.locator("td.tobt")).to_have_text("10:30")
        tab.fill("#tobt-time", "0800")
        tab.keyboard.press("Enter")
        expect(tab.locator("#editing-result")).to_contain_text("This TOBT has already passed")
        live.clock.set("08:31")
        tab.fill("#tobt-time", "10:45")
        tab.keyboard.press("Enter")
        expect(wall.locator(".times tbody tr").first).to_have_text("TOBT10:4508:31Apronboard")


def test_times_on_another_day_are_marked(empty, tab, visit):
    tomorrow = {"carrier": "XA", "number": "5", "origin": "LHR", "sobt": at("00:20", "2024-03-11")}
    empty.post(
        event("00:00", flight("4", "LHR", "23:50"), destination="OSL"), event("00:00", tomorrow, destination="OSL")
    )
    empty.clock.set("23:00")
    visit(empty, "airport=LHR")
    expect(tab.locator("td.scheduled")).to_have_text(["23:50", "Mon 00:20"])


def test_the_board_tells_its_true_state(empty, tab, visit):
    state = tab.locator("#connection")
    tab.route("**/board/about*", lambda route: route.abort())
    visit(empty)
    expect(state).to_contain_text("Not live")
    tab.unroute("**/board/about*")
    expect(state).to_contain_text("No flights yet")
    expect(tab.locator("#warnings")).to_be_empty()

    empty.post(*ROTATION, LANDED)
    visit(empty, "airport=DNE")
    expect(tab.locator("#empty")).to_contain_text("No flight of the airport DNE is known")
    expect(state).to_contain_text("Live")
    empty.application.service.clock = ReplayClock(instant(at("09:00")), instant(at("09:00")), 10)
    tab.select_option("#airport", "LHR")
    expect(state).to_contain_text("Replay ended")


def test_signing_in_names_the_true_cause(store, sharp, tab, visit):
    with running(store, sharp, TOKEN) as live:
        visit(live)
        tab.fill("#token", "wrong")
        tab.keyboard.press("Enter")
        expect(tab.locator("#sign-in-fault")).to_have_text("That token was not accepted.")
    tab.fill("#token", TOKEN)
    tab.keyboard.press("Enter")
    expect(tab.locator("#sign-in-fault")).to_have_text("The service cannot be reached.")


def test_markup_in_a_flight_s_fields_stays_text(empty, tab, visit):
    key = {"carrier": MARKUP.upper(), "number": "1", "origin": "LHR", "sobt": at("10:00")}
    fields = dict.fromkeys(("destination", "stand", "aircraft_type", "inbound_origin", "inbound_number"), MARKUP)
    empty.post(event("08:00", key, **fields), event("08:00", key | {"origin": MARKUP, "sobt": at("23:00")}))
    empty.send(f"MVT\nXA9/10.GAAAA.LHR\nAD0800\nSI {MARKUP}")
    tab.on("dialog", lambda _: pytest.fail("a script ran"))
    visit(empty, "airport=LHR")
    expect(tab.locator("td.stand")).to_have_text(MARKUP)
    tab.click("#unused-open")
    expect(tab.locator("#unused pre")).to_contain_text(MARKUP.upper())
    tab.keyboard.press("Escape")
    tab.click("tr.flight")
    tab.click("#hold button")
    for place in ("#panel-title", ".rotation", "#what-if-result"):
        expect(tab.locator(place)).to_contain_text(f"{MARKUP.upper()}1")
    assert tab.locator("img").count() == 0


def test_a_tried_hold_follows_the_forecast(live, tab, visit):
    live.post(ON_TIME)
    visit(live, "airport=LHR&utc=1")
    tab.locator("tr.flight a").first.click()
    tab.fill("#hold-minutes", "15")
    tab.press("#hold-minutes", "Enter")
    expect(tab.locator("#what-if-result")).to_contain_text("10:15")
    live.post(event("08:20", OUTBOUND, eobt=at("11:10")))
    expect(tab.locator("#what-if-result")).to_contain_text("11:25")
    expect(tab.locator("#panel-alerts")).to_contain_text("Makes XA3 50 min late")
    check_picture(tab, "hold")
