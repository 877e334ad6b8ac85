"""The board's frame in Chromium, at a crowded airport: filters, search, a wall screen, Back, and signing in."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from offblock.store.store import EventStore
from offblock.web.board.settings import BoardSettings
from tests.live.board.helpers import TOKEN, Sharp, check_picture, sign_in, use_screen
from tests.live.helpers import running
from tests.store.helpers import at, event, flight

EDITOR_TOKEN = TOKEN[::-1]
LATE_FLIGHTS = range(10, 30)
PUNCTUAL_FLIGHTS = range(100, 157)
OTHER_FLIGHTS = [
    ("F9", "987", {"destination": "ORD", "stand": "A7", "registration": "B1234"}),
    ("B6", "41", {"destination": "BOS", "stand": "B1", "registration": "B5678"}),
    ("UA", "98", {"destination": "PVG", "stand": "C3", "registration": "N98UA"}),
]
DEPARTURES = len(LATE_FLIGHTS) + len(PUNCTUAL_FLIGHTS) + len(OTHER_FLIGHTS)
TURN_BY_HAND = """
const setOwnInterval = setInterval;
window.setInterval = (step, ms) => (ms === 12000 ? (window.turnPage = step) : setOwnInterval(step, ms));
"""
"""A fake clock would also make the feed seem silent now and then, and that warning moves the rows."""

IN_FULL_VIEW = """[...document.querySelectorAll("tr.flight")].filter((row) => {
    const { left, top, bottom } = row.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) => row.contains(document.elementFromPoint(left + 30, y)));
}).map((row) => row.querySelector("a").textContent)"""


@pytest.fixture(scope="module")
def crowded(rule, tmp_path_factory):
    """Eighty departures from Heathrow. XA29 is the worst, then XA28, and so on down to XA10."""
    events = [
        *(event("00:00", flight(str(n)), destination="OSL") for n in LATE_FLIGHTS),
        *(event("08:00", flight(str(n)), eobt=at(f"11:{2 * n}")) for n in LATE_FLIGHTS),
        *(event("08:00", flight(str(n), "LHR", f"10:{n - 100:02}"), destination="OSL") for n in PUNCTUAL_FLIGHTS),
        *(event("08:00", flight(number) | {"carrier": carrier}, **fields) for carrier, number, fields in OTHER_FLIGHTS),
    ]
    model, board = replace(rule, model=Sharp(rule.model)), BoardSettings(editors={"Apron": EDITOR_TOKEN})
    with (
        EventStore(tmp_path_factory.mktemp("crowded") / "events.db") as store,
        running(store, model, TOKEN, board=board) as live,
    ):
        live.http.headers["authorization"] = f"Bearer {TOKEN}"
        live.post(*events)
        live.send("MVT\nXA9/10.GAAAA.LHR\nAD0800/0815 EA0930 AMS\nSI WAITING FOR THE LAST OF THE TRANSFER BAGS")
        yield live


@pytest.fixture
def read(crowded, tab, visit):
    """Open Heathrow's departures as a reader."""

    def read(query=""):
        sign_in(tab, crowded, TOKEN)
        visit(crowded, f"airport=LHR&{query}")
        expect(tab.locator("tr.flight")).to_have_count(DEPARTURES)

    return read


def test_filters_and_the_search_bring_the_right_flights_into_view(tab, read):
    read()
    names = tab.locator(".name a")
    names.last.scroll_into_view_if_needed()
    assert "XA29" not in tab.evaluate(IN_FULL_VIEW)
    tab.locator("#groups button").first.click()
    assert tab.evaluate(IN_FULL_VIEW)[0] == "XA29"

    tab.locator("#groups button").first.click()
    searches = {
        "B6 98": [],
        "B6 41": ["B641"],
        "AA 98": [],
        "B1": ["B641"],
        "b-12": ["F9987"],
        "A7 C3": ["F9987", "UA98"],
        "B1234": ["F9987"],
        "KORD": ["F9987"],
        "B1, 987": ["B641", "F9987"],
        "zspd": ["UA98"],
    }
    for typed, found in searches.items():
        tab.fill("#search", typed)
        expect(names).to_have_text(found)


def test_a_wall_screen_shows_every_row_and_keeps_the_worst_in_view(tab, read):
    use_screen(tab, "wall")
    tab.add_init_script(TURN_BY_HAND)
    read()
    expect(tab.locator("#page")).to_have_text(re.compile(r"Page 1 of 1\d"))
    seen = []
    while len(set().union(*seen)) < DEPARTURES:
        assert len(seen) < 40
        seen.append(tab.evaluate(IN_FULL_VIEW))
        tab.evaluate("turnPage()")
    assert sum("XA10" in page for page in seen) >= 2
    assert {tuple(page[:5]) for page in seen} == {("XA29", "XA28", "XA27", "XA26", "XA25")}


def test_a_double_click_opens_a_panel_and_back_never_reopens_it(tab, read):
    read()
    panel = tab.locator("#panel")
    tab.click("[data-view=arrivals]")
    tab.click("[data-view=departures]")
    tab.locator(".name a").first.dblclick()
    expect(tab.locator(".rotation .this")).to_be_visible()
    address = tab.url
    tab.locator("#panel header button").dblclick()
    expect(tab).not_to_have_url(re.compile("flight="))
    expect(panel).to_be_hidden()
    tab.go_back()
    expect(tab.locator("[aria-current=page]")).to_have_text("Arrivals")

    tab.goto(address)
    expect(tab.locator(".rotation .this")).to_be_visible()
    tab.mouse.click(20, 300)
    expect(tab).not_to_have_url(re.compile("flight="))
    tab.go_back()
    expect(tab.locator("[aria-current=page]")).to_have_text("Arrivals")
    expect(panel).to_be_hidden()


def test_a_phone_shows_the_unused_list_whole_and_that_it_is_not_live(tab, read):
    use_screen(tab, "phone")
    tab.clock.install()
    read()
    tab.click("#unused-open")
    check_picture(tab, "phone-unused")
    assert [cell.bounding_box()["width"] > 300 for cell in tab.locator("#unused td").all()] == [True] * 3
    tab.keyboard.press("Escape")

    tab.locator("tr.flight").last.scroll_into_view_if_needed()
    tab.route("**/board/stream*", lambda route: route.abort())
    tab.clock.fast_forward(16_000)
    expect(tab.locator("#connection")).to_contain_text("Not live")
    expect(tab.locator("#connection")).to_be_in_viewport(ratio=1)
    expect(tab.locator("tr.flight").last).to_be_in_viewport()


def test_signing_in_can_be_cancelled_and_signing_out_ends_the_session(crowded, tab, visit):
    dialog, session = tab.locator("#sign-in"), tab.locator("#session")
    tab.clock.install()
    visit(crowded, "airport=LHR")
    tab.click("#sign-in .cancel")
    with tab.expect_request_finished(lambda request: "board/about" in request.url):
        tab.clock.fast_forward(16_000)
    expect(tab.locator("#warnings")).to_contain_text("not signed in")
    expect(dialog).to_be_hidden()

    session.click()
    tab.fill("#token", EDITOR_TOKEN)
    tab.keyboard.press("Enter")
    expect(session).to_have_text("Sign out Apron")
    cookies = tab.context.cookies()
    tab.route("**/session*", lambda route: route.abort(), times=1)
    session.click()
    expect(tab.locator("#notice")).to_contain_text("You are still signed in")
    tab.click("#notice button")
    session.click()
    expect(dialog).to_be_visible()
    tab.context.add_cookies(cookies)
    assert tab.request.get(f"{crowded.http.base_url}/airports").status == 401


def test_a_user_with_no_token_is_asked_for_their_name_once(live, store, tab, visit):
    visit(live, f"airport=LHR&utc=1&flight=XA/2/LHR/{at('10:00')}")
    before = store.offset()
    tab.fill("#tobt-time", "10:10")
    tab.press("#tobt-time", "Enter")
    tab.click("#naming .cancel")
    assert store.offset() == before
    tab.press("#tobt-time", "Enter")
    tab.fill("#own-name", " Apron ")
    tab.press("#own-name", "Enter")
    expect(tab.locator(".times tbody tr").first).to_contain_text(re.compile("10:10.*Apron"))
    expect(tab.locator("#session")).to_have_text("Apron: change name")
    tab.fill("#tobt-time", "10:15")
    tab.press("#tobt-time", "Enter")
    expect(tab.locator(".times tbody tr").first).to_contain_text(re.compile("10:15.*Apron"))
