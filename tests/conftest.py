import gc
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from offblock.cli import main
from offblock.cli.tuning import ALLOCATIONS_BETWEEN_COLLECTIONS
from tests.report import page_checks

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)

BROWSERS = ("chromium-headless-shell", "chromium", "google-chrome")
"""The first is the same engine without the browser's own windows, and opens a tab far more cheaply."""

SLOWEST_FILES = (
    # This one compiles the recovery search, for which the other workers would otherwise have to wait.
    "tests/planning/recovery/test_search.py",
    "tests/workbench/test_in_the_browser.py",
    "tests/live/board/test_pages.py",
    "tests/workbench/test_answers.py",
    "tests/forecast/test_cluster.py",
    "tests/forecast/test_net.py",
    "tests/live/board/test_real_day.py",
    "tests/live/test_exported_days.py",
    "tests/true_days/test_routes.py",
    "tests/cli/test_forecasting.py",
    "tests/published/test_cnn_lstm.py",
    "tests/live/board/test_recovery.py",
    "tests/live/board/test_recovery_page.py",
    "tests/docs/test_examples.py",
    "tests/risk/test_fitting.py",
    "tests/risk/test_comparison.py",
)
"""Each worker takes a file or a class at a time. These go first, so that none is left alone with one at the end."""


def pytest_collection_modifyitems(items):
    places = {path: place for place, path in enumerate(SLOWEST_FILES)}
    items.sort(key=lambda item: places.get(item.nodeid.partition("::")[0], len(places)))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests spend their time waiting for a server or a browser."""
    return (os.cpu_count() or 1) + 1


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which is not part of the repository."""
    folder = Path(os.environ.get("OFFBLOCK_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are not here; set OFFBLOCK_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def postgres():
    """One PostgreSQL server on loopback, which the tests of the store and of the service share."""
    from tests.store.helpers import postgres_cluster, postgres_programs

    with postgres_cluster(need_program("PostgreSQL", postgres_programs())) as cluster:
        yield cluster


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run(capsys):
    """Run the command in this process, and check that it ends with `status`."""

    def run(*words, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(word) for word in words])
        outcome = Outcome(ended.value.code or 0, *capsys.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run


def need_program(name, path):
    """Skip a test whose program is not installed, except in CI, where that is a failure."""
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = need_program("Chromium", next(filter(None, map(shutil.which, BROWSERS)), None))
    quiet = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def tab(browser):
    """A browser tab. A script error on its page fails the test."""
    page, errors = browser.new_page(viewport={"width": 1280, "height": 900}), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


@pytest.fixture
def check_page(browser):
    """Check a report, given as a Page or a file: see tests/report/page_checks.py. Returns the text that it shows."""
    return lambda page, **options: page_checks.check_page(browser, page, **options)
