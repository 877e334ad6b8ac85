"""A stand planner's work in Chromium."""

from playwright.sync_api import expect

from tests.live.board.apron import FIRST, SECOND, SECOND_OUT, TABLES, day, serving_apron
from tests.live.board.helpers import TOKEN, check_picture, english_words, sign_in, use_screen
from tests.store.helpers import event, post

VIEW = "view=stands&airport=LHR"
EDITOR = "fedcba9876543210"


def bar(tab, stay, stand, kind="stay"):
    return tab.locator(f'[data-stand="{stand}"] .bar.{kind}[data-stay="{stay}"]')


def test_a_proposal_is_accepted_survives_a_restart_and_a_reader_can_change_nothing(store, sharp, tab, visit):
    post(store, *day())
    board = TABLES | {"editors": {"Ana": EDITOR}}
    with serving_apron(store, sharp, TOKEN, **board) as live:
        sign_in(tab, live, TOKEN)
        visit(live, VIEW)
        expect(tab.locator(".proposal")).to_contain_text("XA12 from stand 1 to 2")
        expect(tab.locator("section.conflicts")).to_contain_text("%XA2 and XA12 on stand 1")
        expect(tab.locator('[data-resource="tug"] .shortfall').first).to_have_text("100%")
        expect(tab.locator('[data-stand="4"] .closed')).to_be_visible()
        bar(tab, SECOND, "1").click()
        expect(tab.locator(".chosen-stay")).to_contain_text("XA11 from CDG")
        expect(tab.locator("#stands :is(.accept, select, [draggable=true]):visible")).to_have_count(0)
        change = {"id": SECOND, "flight": "XA12", "old_stand": "1", "stand": "2", "on_ground": False, "p_conflict": 0}
        body = {"airport": "LHR", "changes": [change], "author": "Bo"}
        assert tab.request.post(f"{live.http.base_url}/apron/moves", data=body).status == 403

        sign_in(tab, live, EDITOR)
        tab.reload()
        expect(bar(tab, SECOND, "2", "proposed")).to_be_visible()
        check_picture(tab, "stands")
        tab.get_by_role("button", name="Accept").dblclick()
        expect(bar(tab, SECOND, "2")).to_be_visible()
        assert [each.author for each in live.application.service.logbook.decisions(live.clock.now())] == ["Ana"]
        tab.goto("about:blank")

    with serving_apron(store, sharp, **TABLES) as live:
        visit(live, VIEW)
        bar(tab, SECOND, "2").click()
        expect(tab.locator(".chosen-stay")).to_contain_text("re-plans keep it")
        bar(tab, SECOND, "2").drag_to(tab.locator('[data-stand="3"] .track'))
        expect(tab.locator(".verdict .fault")).to_have_text("XA12 (A320) does not fit stand 3.")
        tab.locator('[data-stand="1"] .name').click()
        expect(tab.locator(".verdict")).to_contain_text("Chance of a conflict on stand 1: 99%")
        tab.fill("#search", "xa 2")
        expect(tab.locator("[data-stand]")).to_have_count(1)


def test_a_move_is_made_by_keyboard_on_a_phone_in_chinese_and_taken_back(store, sharp, tab, visit):
    post(store, *day())
    use_screen(tab, "phone")
    tab.add_init_script("localStorage.setItem('offblock.author', '李')")
    with serving_apron(store, sharp, **TABLES) as live:
        visit(live, f"{VIEW}&lang=zh")
        expect(bar(tab, FIRST, "1")).to_be_visible()
        tab.locator(".gantt").focus()
        for key in ("ArrowDown", "ArrowRight", "Enter"):
            tab.keyboard.press(key)
        expect(tab.locator("#stay-stand")).to_be_focused()
        expect(tab.locator("#stay-stand optgroup").first).to_have_text("2R1")
        tab.keyboard.press("R")
        expect(tab.locator(".verdict")).to_contain_text("未违反任何规则")
        check_picture(tab, "stands-phone-zh")
        assert english_words(tab) - {"Europe", "London"} == set()
        tab.keyboard.press("Tab")
        tab.keyboard.press("Enter")
        expect(bar(tab, SECOND, "R1")).to_be_visible()
        (decision,) = live.application.service.logbook.decisions(live.clock.now())
        assert (decision.author, decision.changes[0].values) == ("李", {"stand": "R1", "remote_stand": True})

        tab.locator('[data-action="take-back"]').click()
        expect(bar(tab, SECOND, "1")).to_be_visible()

        # The page is kept from hearing the news, as it would be between two refreshes.
        tab.route("**/apron?*", lambda route: None)
        live.post(event("08:30", SECOND_OUT, stand="R1"))
        tab.get_by_role("button", name="采纳").click()
        expect(tab.locator(".proposal.overtaken")).to_contain_text("XA12 此后已改到机位 R1")
        expect(tab.locator(".proposal .accept")).to_have_count(0)
        tab.unroute_all(behavior="ignoreErrors")
