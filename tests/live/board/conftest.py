from dataclasses import replace

import pytest

from offblock.store.store import EventStore
from tests.live.board.helpers import Sharp, open_board
from tests.live.helpers import PATIENCE_S, ROTATION, running

BROWSER_PATIENCE_MS = 200 * PATIENCE_S


@pytest.fixture
def store(tmp_path):
    """The board does the same on either database, so SQLite will do."""
    with EventStore(tmp_path / "events.db") as store:
        yield store


@pytest.fixture
def sharp(rule):
    return replace(rule, model=Sharp(rule.model), simulated=False)


@pytest.fixture
def empty(store, sharp):
    with running(store, sharp) as service:
        yield service


@pytest.fixture
def live(empty):
    """A service that knows one aircraft's day, at 08:30."""
    empty.post(*ROTATION)
    return empty


@pytest.fixture(scope="session")
def small_bad_day():
    """Twelve simulated aircraft on a bad day, with all the planners' tables. `serving_day` serves it."""
    from offblock import simulate
    from offblock.simulation.bad_day import bad_day

    return bad_day(simulate(days=2, aircraft=12))


@pytest.fixture
def visit(tab):
    """`visit(live, "view=network")` opens the board in `tab`. It may fetch only from its own service."""
    from playwright.sync_api import expect

    fetched = []
    tab.on("request", lambda request: fetched.append(request.url))
    tab.set_default_timeout(BROWSER_PATIENCE_MS)
    expect.set_options(timeout=BROWSER_PATIENCE_MS)
    yield lambda live, query="": open_board(tab, live, query)
    assert all(url.startswith("http://127.0.0.1:") for url in fetched)
