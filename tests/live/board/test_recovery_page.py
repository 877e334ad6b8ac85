"""The Recovery view in Chromium."""

import pytest
from playwright.sync_api import expect

from offblock.core.messages import in_language, text
from tests.live.board.helpers import TOKEN, check_picture, english_words, sign_in, use_screen
from tests.live.board.recovery_desk import desk_of
from tests.planning.recovery.controller.days import hub_day

EDITOR_TOKEN = "fedcba9876543210"
EDITOR = "<i>Li"
VIEW = "view=recovery&carrier=XA"


@pytest.fixture
def desk():
    with desk_of(hub_day(aircraft_type=None), TOKEN, editors={EDITOR: EDITOR_TOKEN}, interchangeable=True) as desk:
        desk.live.http.headers["authorization"] = f"Bearer {EDITOR_TOKEN}"
        yield desk


@pytest.mark.parametrize(("language", "screen"), [("en", "laptop"), ("zh", "phone")])
def test_a_day_goes_wrong_and_a_controller_changes_their_mind_and_decides(desk, tab, visit, language, screen):
    def words(code, **parameters):
        with in_language(language):
            return text(f"desk.{code}", **parameters)

    def press(command):
        tab.locator(f"#recovery [data-command={command}]").first.click()

    def ask_again():
        earlier = desk.status()["offer"]["id"]
        with tab.expect_response(lambda answer: "recovery/offer" in answer.url and earlier not in answer.url):
            press("ask")

    desk.declare()
    sign_in(tab, desk.live, EDITOR_TOKEN)
    use_screen(tab, screen)
    visit(desk.live, f"{VIEW}&plan=1&lang={language}")
    first_action, accept = tab.locator(".to-decide tbody tr").first, tab.locator("[data-command=accept]")
    expect(first_action.locator(".aircraft")).to_contain_text(words("check_type"))
    assert "plan=" not in tab.url
    plans = desk.offer()["plans"]
    expect(first_action.locator(".aircraft b")).to_have_text(plans[0]["actions"][0]["new_registration"])
    expect(tab.locator(".plan .cost b")).to_have_text([f"{plan['expected_cost']:,}" for plan in plans])
    expect(tab.locator(".plan .delay_min dd")).to_have_text([f"{plan['delay_min']:,}" for plan in plans])
    expect(tab.locator("#recovery svg.line")).to_have_count(len(plans[0]["lines"]))
    check_picture(tab, f"recovery-{language}")
    assert language == "en" or not english_words(tab)

    # A change of mind takes two more searches, so it is tried only where there is least room for its buttons.
    if screen == "phone":
        offered = first_action.inner_text()
        press("reject")
        expect(accept).to_have_count(0)
        ask_again()
        expect(tab.locator(".plan .cost b").first).not_to_have_text(f"{plans[0]['expected_cost']:,}")
        press("undo")
        expect(tab.locator(".choices")).to_have_count(0)
        ask_again()
        expect(first_action).to_have_text(offered, use_inner_text=True)

    desk.declare("DCA", "closed", hours=1)
    expect(tab.locator("#recovery .warning")).to_contain_text([words("is_overtaken")])
    expect(accept).to_have_count(0)
    check_picture(tab, f"recovery-overtaken-{language}")
    ask_again()
    expect(tab.locator(".to-decide h3 .urgent")).to_have_count(1)
    accept.dblclick()
    expect(tab.locator(".to-decide :is(h3, h4) .urgent")).to_have_count(0)
    expect(tab.locator("#recovery .accepted")).to_contain_text(words("accepted_by", author=EDITOR, time="07:00"))
    expect(tab.locator("[data-command=accept], [data-command=lock]")).to_have_count(0)
    with tab.expect_download() as download:
        tab.click("#recovery .accepted [data-key^=messages]")
    assert "EQT" in download.value.path().read_text()
    press("take_back")
    tab.click("#take-back-confirm")
    expect(tab.locator("#recovery .accepted")).to_have_count(0)
    expect(accept).to_have_count(1)


def test_a_reader_sees_the_offer_and_can_change_nothing(desk, tab, visit):
    desk.declare()
    offer = desk.ask()
    action = offer["plans"][0]["actions"][0]
    desk.choose(offer, action, "lock")
    sign_in(tab, desk.live, TOKEN)
    use_screen(tab, "wall")
    visit(desk.live, f"{VIEW}&plan=1")
    expect(tab.locator(".to-decide tbody tr").first).to_contain_text("Locked")
    tab.locator(".plan").last.click()
    expect(tab.locator(".to-decide h3")).to_contain_text("Doing nothing")
    expect(tab.locator("#recovery [data-command]")).to_have_count(0)
    check_picture(tab, "recovery-reader")

    address = f"{desk.live.http.base_url}/recovery"
    for path, body in {
        "search": {},
        "accept": {"plan": 0},
        "choices": {"key": action["key"], "stance": "reject"},
    }.items():
        assert tab.request.post(f"{address}/{path}?carrier=XA", data={"offer": offer["id"], **body}).status == 403
    assert tab.request.delete(f"{address}/choices", params={"carrier": "XA", "key": action["key"]}).status == 403
    status = desk.status()
    assert (status["offer"]["id"], status["accepted"], len(status["choices"])) == (offer["id"], [], 1)
