"""Takes the tutorial's pictures afresh, from the sample data: `python -m tests.docs.pictures`."""

import shutil
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from offblock.core.messages import LANGUAGES
from tests.workbench.helpers import PATIENCE_S, running

FOLDER = Path(__file__).parents[2] / "docs" / "pictures"
ANSWERS = ("recover", "stands", "change")
WINDOW = {"width": 1280, "height": 800}
COLOURS = 256


def take_pictures(tab, address, language):
    def take(name):
        tab.wait_for_timeout(1000)  # Charts are drawn after their page has loaded.
        picture = Image.open(BytesIO(tab.screenshot())).convert("RGB")
        picture.quantize(COLOURS).save(FOLDER / f"{name}.{language}.png", optimize=True)

    tab.set_viewport_size(WINDOW)
    tab.goto(f"{address}/?lang={language}")
    tab.click("[data-action=sample]")
    tab.wait_for_selector("[data-action=confirm]")
    tab.locator(".summary").evaluate("card => card.scrollIntoView()")
    take("data")
    tab.click("[data-action=confirm]")
    tab.wait_for_selector("a.card:not(.dim)")
    tab.mouse.move(0, 0)
    take("questions")
    for question in ANSWERS:
        tab.goto(f"{address}/?lang={language}#{question}")
        tab.frame_locator(f"main[data-view={question}] iframe").locator(".main-svg").first.wait_for()
        take(question)


if __name__ == "__main__":
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for each in LANGUAGES:
            with (
                tempfile.TemporaryDirectory() as folder,
                running(Path(folder, "offblock-workspace"), None, 200) as bench,
            ):
                page = browser.new_page(reduced_motion="reduce")
                page.set_default_timeout(PATIENCE_S * 1000)
                take_pictures(page, bench.address, each)
