"""A report follows the computer's dark mode on the screen, and never on paper."""

from offblock.report.about import About
from offblock.report.page import Page

INK = "rgb(28, 39, 51)"


def test_a_page_is_dark_on_a_dark_screen_and_prints_in_ink(tab, tmp_path):
    Page("Punctuality", "75.0% were late.", About()).write(tmp_path / "page.html")
    tab.goto((tmp_path / "page.html").as_uri())

    def letters_are_ink(**media):
        tab.emulate_media(**media)
        return tab.locator(".answer").evaluate("answer => getComputedStyle(answer).color") == INK

    assert letters_are_ink(color_scheme="light")
    assert not letters_are_ink(color_scheme="dark")
    assert letters_are_ink(color_scheme="dark", media="print")
