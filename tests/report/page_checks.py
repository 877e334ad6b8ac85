"""What every report must pass in a browser: on a desk screen, on A4 and on a phone."""

import atexit
from contextlib import contextmanager
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from plotly.offline import get_plotlyjs

MEASURES = Path(__file__).with_name("measures.js").read_text()
DESK = {"width": 1280, "height": 900}
PHONE = {"width": 390, "height": 800}
A4_BETWEEN_MARGINS = "186mm"
SMALLEST_POINTS = 6.7
PATIENCE_MS = 120_000


@cache
def _shared_tab(browser):
    """Compiling Plotly takes longer than the checks, and one tab does it once for pages that load it from one file."""
    folder = TemporaryDirectory()
    atexit.register(folder.cleanup)
    Path(folder.name, "plotly.js").write_text(get_plotlyjs(), "utf-8")
    Path(folder.name, "empty.html").touch()
    tab = browser.new_page(has_touch=True)
    tab.set_default_timeout(PATIENCE_MS)
    return tab, (Path(folder.name, f"{number}.html") for number in count())


@contextmanager
def opened(browser, html, viewport=DESK):
    """A tab that shows the page. A script error on it fails the test."""
    tab, paths = _shared_tab(browser)
    path, errors = next(paths), []
    path.write_text(html.replace(f"<script>{get_plotlyjs()}</script>", '<script src="plotly.js"></script>'), "utf-8")

    def note(error):
        errors.append(error)

    tab.emulate_media(media="null")
    tab.set_viewport_size(viewport)
    tab.on("pageerror", note)
    try:
        tab.goto(path.as_uri())
        yield tab
    finally:
        tab.remove_listener("pageerror", note)
        # Otherwise its charts would be drawn again when the next page sets the viewport.
        tab.goto(path.with_name("empty.html").as_uri())
    assert not errors


def check_page(browser, page, *, pictures=None):
    """Fail if a script fails, if text is cut off or overlaps, or if a swipe over a chart does not scroll.

    `pictures` is a folder for desk.png, phone.png and a4.pdf. Returns the text that the page shows.
    """
    with opened(browser, page.read_text("utf-8") if isinstance(page, Path) else page.html()) as tab:
        tab.add_script_tag(content=MEASURES)
        tab.wait_for_function("chartsFit()")
        shown = tab.inner_text("main")
        if pictures:
            tab.screenshot(path=Path(pictures, "desk.png"), full_page=True)
            tab.pdf(path=Path(pictures, "a4.pdf"), prefer_css_page_size=True)
        _assert_legible(tab, "on a desk screen")
        _check_on_paper(tab)
        _check_on_phone(tab, pictures)
    return shown


def _check_on_paper(tab):
    # A browser runs no timers while it prints, so Plotly's, which would draw the charts again, is held off here too.
    tab.evaluate("() => { window.realSetTimeout = setTimeout; window.setTimeout = () => 0; }")
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    tab.emulate_media(media="print")
    tab.evaluate(f"document.body.style.width = '{A4_BETWEEN_MARGINS}'")
    _assert_legible(tab, "on A4")
    assert (points := tab.evaluate("smallestChartPoints()")) >= SMALLEST_POINTS, f"a chart's text has {points} points"
    tab.evaluate("document.body.style.width = ''")
    tab.emulate_media(media="screen")
    tab.evaluate("dispatchEvent(new Event('afterprint'))")
    tab.evaluate("() => { window.setTimeout = realSetTimeout; }")


def _check_on_phone(tab, pictures):
    tab.set_viewport_size(PHONE)
    tab.wait_for_function("chartsFit()")
    if pictures:
        tab.screenshot(path=Path(pictures, "phone.png"), full_page=True)
    _assert_legible(tab, "on a phone")
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], "the page scrolls sideways"
    if tab.locator(".chart").count():
        _swipe_over_first_chart(tab)


def _assert_legible(tab, where):
    assert not (cut := tab.evaluate("cutOffTexts()")), f"cut off {where}: {cut}"
    assert not (overlapping := tab.evaluate("overlappingLabels()")), f"overlapping {where}: {overlapping}"


def _swipe_over_first_chart(tab):
    tab.evaluate("document.body.style.paddingBottom = '200vh'")
    area = tab.locator(".chart .nsewdrag").first
    area.evaluate("area => area.scrollIntoView({block: 'center'})")
    box = area.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    scrolled_before = tab.evaluate("scrollY")

    touch = tab.context.new_cdp_session(tab)
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
    for step in range(1, 6):
        touch.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [{"x": x, "y": y - 25 * step}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    tab.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert tab.evaluate("scrollY") > scrolled_before, "a swipe over a chart does not scroll the page"
