"""A flight's panel in Chromium."""

from playwright.sync_api import expect

from tests.live.board.helpers import check_picture
from tests.live.helpers import OUTBOUND
from tests.store.helpers import at, event


def test_a_night_on_the_stand_leaves_the_tasks_their_width(live, tab, visit):
    last_night = {"cleaning_start": at("00:05"), "cleaning_end": at("00:25")}
    this_morning = {"fuelling_start": at("09:20"), "fuelling_end": at("09:40")}
    live.post(event("00:25", OUTBOUND, **last_night), event("09:40", OUTBOUND, **this_morning))
    live.clock.set("09:45")
    visit(live, f"airport=LHR&utc=1&flight={live.row()['id']}")
    expect(tab.locator(".tasks rect.task")).to_have_count(2)
    chart_width = tab.locator(".tasks svg").bounding_box()["width"]
    cleaning, fuelling = (bar.bounding_box()["width"] for bar in tab.locator(".tasks rect.task").all())
    assert abs(cleaning - fuelling) < 1
    assert cleaning > chart_width / 6
    expect(tab.locator(".tasks rect.gap")).to_have_count(1)
    check_picture(tab, "overnight")
