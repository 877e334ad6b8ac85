import re

import pytest
from playwright.sync_api import expect

from offblock.core.messages import Message, in_language, text
from offblock.store.logbook import Change, Kind
from offblock.web.board.settings import BoardSettings
from tests.live.board.helpers import (
    ON_TIME,
    TOKEN,
    check_picture,
    english_words,
    open_board,
    sign_in,
    use_screen,
)
from tests.live.helpers import ONWARD, OUTBOUND, ROTATION, running
from tests.store.helpers import at, event

EDITOR = "王芳"


def said(words):
    return Message("decisions.as_stored", words=words)


@pytest.fixture
def guarded(store, sharp, tab, monkeypatch):
    """`tab` is signed in as an editor. No plan is searched for."""
    with running(store, sharp, TOKEN, board=BoardSettings(editors={EDITOR: TOKEN[::-1]})) as live:
        live.http.headers["authorization"] = f"Bearer {TOKEN}"
        live.post(*ROTATION, ON_TIME)
        sign_in(tab, live, TOKEN[::-1])
        tab.route(re.compile(r"/recovery(/[\w/-]+)?\?"), lambda _: None)
        yield live


def press(tab, within, code, language="en"):
    with in_language(language):
        tab.locator(within).get_by_text(text(code), exact=True).click()


def test_an_editor_declares_extends_and_takes_back_while_a_reader_follows(guarded, tab, visit, browser):
    with browser.new_page() as reader:
        sign_in(reader, guarded, TOKEN)
        open_board(reader, guarded, "airport=LHR&lang=zh")
        visit(guarded, "airport=LHR")

        press(tab, "#filters", "decisions.declare")
        tab.keyboard.type("gaaab")
        tab.check('[name="end"][value="8"]')
        tab.click("#declare-submit")
        expect(tab.locator("#declare .fault")).to_contain_text("GAAAA")
        check_picture(tab, "declare-en")
        tab.fill('[name="aircraft"]', "g-aaaa")
        tab.dblclick("#declare-submit")
        expect(tab).to_have_url(re.compile("view=recovery.*carrier=XA|carrier=XA.*view=recovery"))
        tab.go_back()
        expect(tab.locator("#disruptions")).to_contain_text(re.compile(f"GAAAA.*16:30.*{EDITOR}"))

        press(tab, "#disruptions", "decisions.extend")
        tab.check('[name="end"][value="2"]')
        tab.click("#declare-submit")
        for page in (tab, reader):
            expect(page.locator("#disruptions")).to_contain_text(re.compile(f"GAAAA.*18:30.*{EDITOR}"))
        check_picture(tab, "strip-en")
        reader.click("#decision-buttons button")
        expect(reader.locator(".decision")).to_have_count(2)
        expect(reader.locator("[data-decide]:not([data-decide=list]), #panel-declare button")).to_have_count(0)

        press(tab, "#filters", "decisions.title")
        press(tab, "#decisions .disruption", "decisions.take_back")
        expect(tab.locator("#take-back-confirm")).to_be_visible()
        check_picture(tab, "take-back-en")
        tab.click("#take-back-confirm")
        expect(reader.locator(".decision.taken-back")).to_contain_text("GAAAA")
        expect(reader.locator("#disruptions")).to_be_empty()
        assert len(guarded.get("/decisions")["decisions"]) == 2


def test_an_editor_s_dialogs_in_chinese_have_no_english_word(guarded, tab, visit):
    def picture(name):
        check_picture(tab, f"{name}-zh")
        assert english_words(tab) <= {"Europe", "London"}

    outage = {"kind": "aircraft_out", "subject": "GAAAA", "hours": 8}
    as_editor = {"authorization": f"Bearer {TOKEN[::-1]}"}
    guarded.http.post("/decisions/disruptions", json=outage, headers=as_editor).raise_for_status()
    visit(guarded, "airport=LHR&lang=zh")
    press(tab, "#filters", "decisions.declare", "zh")
    tab.keyboard.type("gaaab")
    tab.check('[name="end"][value="8"]')
    tab.click("#declare-submit")
    expect(tab.locator("#declare .fault")).to_contain_text("GAAAA")
    picture("declare")
    tab.keyboard.press("Escape")

    press(tab, "#disruptions", "decisions.extend", "zh")
    tab.check('[name="end"][value="2"]')
    tab.click("#declare-submit")
    expect(tab.locator("#disruptions")).to_contain_text(re.compile(f"GAAAA.*18:30.*{EDITOR}"))
    picture("strip")

    press(tab, "#filters", "decisions.title", "zh")
    press(tab, "#decisions .disruption", "decisions.take_back", "zh")
    expect(tab.locator("#take-back-confirm")).to_be_visible()
    picture("take-back")


def test_on_a_phone_a_flight_s_panel_asks_about_a_tobt_and_fills_in_a_closure(guarded, tab, visit):
    use_screen(tab, "phone")
    visit(guarded, "airport=CDG")
    tab.click("tr.flight")
    tab.fill("#tobt-time", "2230")
    tab.keyboard.press("Enter")
    expect(tab.locator("#editing-result")).to_contain_text("9 h 30 min after the forecast")
    check_picture(tab, "tobt-phone")
    assert guarded.row("CDG")["tobt"] is None
    tab.click("#tobt-anyway")
    expect(tab.locator("#editing-result")).to_contain_text("22:30 is stored")
    assert guarded.row("CDG")["tobt"] == at("21:30")

    tab.click("text=GAAAA is out…")
    expect(tab.locator('[name="aircraft"]')).to_have_value("GAAAA")
    tab.select_option('[name="kind"]', "closed")
    tab.check('[name="start"][value="other"]')
    expect(tab.locator('[name="from"]')).to_have_value("2024-03-10T09:30")
    tab.fill('[name="from"]', "2024-03-10T12:00")
    tab.check('[name="end"][value="other"]')
    tab.fill('[name="until"]', "2024-03-10T14:15")
    check_picture(tab, "declare-phone")
    tab.click("#declare-submit")
    expect(tab).to_have_url(re.compile("view=recovery"))
    tab.go_back()
    expect(tab.locator("#disruptions")).to_contain_text("CDG is closed from 12:00 CET until 14:15 CET.")
    (closure,) = guarded.get("/decisions/disruptions")["disruptions"]
    assert (closure["from"], closure["until"]) == (at("11:00"), at("13:15"))


def test_an_editor_is_told_beforehand_what_cannot_be_restored(guarded, tab, visit):
    delays = [
        Change(leg, {"sobt": at(later)}, {"sobt": leg["sobt"]}, said(f"XA{leg['number']} is delayed."))
        for leg, later in ((OUTBOUND, "10:20"), (ONWARD, "12:20"))
    ]
    logbook = guarded.application.service.logbook
    logbook.record(Kind.RECOVERY, said("Two delays."), author="Ops", now=guarded.clock.now(), changes=delays)
    guarded.post(event("10:20", OUTBOUND, aobt=at("10:20")))
    guarded.clock.set("10:30")
    use_screen(tab, "phone")
    visit(guarded, "airport=CDG")
    tab.click('[data-decide="list"]')
    tab.click('[data-decide="take_back"]')
    expect(tab.locator("#take-back")).to_contain_text("One flight goes back")
    expect(tab.locator("#take-back li")).to_have_text(["XA2 is delayed. — The flight has left."])
    tab.click("#take-back-confirm")
    expect(tab.locator(".decision.taken-back li")).to_have_text(["XA2 is delayed. — The flight has left."])
    check_picture(tab, "decisions-phone")
    assert guarded.row("CDG")["retimed"] is None
    with tab.expect_popup() as opened:
        tab.click("#shift-note")
    expect(opened.value.locator("h1")).to_have_text("Shift note CDG")
    expect(opened.value.locator("#decided")).to_contain_text(f"Taken back by {EDITOR} at 11:30. One change stays")


def test_the_note_of_a_crowded_shift_prints_on_one_page(live, tab, monkeypatch):
    live.post(*(event("00:00", each["flight"], simulated=True) for each in ROTATION))
    live.clock.speed = 0
    logbook, now = live.application.service.logbook, live.clock.now()
    monkeypatch.setattr(live.application.apron, "open_items", lambda _: [said("B1")] * 50)
    cases = (
        ("en", "simulated. This is a replay", "Short lines have the most space between them."),
        ("en", "simulated", "XA123 ORD-MSP is flown by N101XA, at 14:04 CST. " * 3),
        ("zh", "模拟数据。 这是过去某一天的回放", "航班延误" * 19),
    )
    for rounds, (language, warning, words) in enumerate(cases, 1):
        for number in range(25):
            logbook.record(Kind.STAND, said(words), author=f"Ops {number}", now=now)
        tab.goto(f"{live.http.base_url}/decisions/note?carrier=XA&lang={language}")
        expect(tab.locator(".caution")).to_contain_text(warning)
        left_out = int(re.search(r"\d+", tab.inner_text("#decided > p"))[0])
        assert tab.locator("#decided li").count() + left_out == 25 * rounds
        assert len(re.findall(rb"/Type\s*/Page\b", tab.pdf(prefer_css_page_size=True))) == 1
