"""Who may change what, on every route that there is, and how long a sign-in lasts."""

import re
from datetime import UTC, datetime, timedelta

import fastapi.routing
import pytest

from offblock.web.board.settings import BoardSettings
from tests.live.board.helpers import ON_TIME, TOKEN
from tests.live.helpers import ROTATION, client, running
from tests.store.helpers import at

EDITOR_TOKEN = "fedcba9876543210"
EDITORS = BoardSettings(editors={"Apron": EDITOR_TOKEN})
FLIGHT = f"XA/2/LHR/{at('10:00')}"
TOBT = {"id": FLIGHT, "tobt": at("10:30"), "author": "Apron"}
EDITORS_ROUTES = re.compile(r"/(decisions|recovery|apron)(/.*)?|/flight/(tobt|acknowledgement)")

RELEASED_COOKIE_NAME = "offblock_session_1247dc7a"
RELEASED_COOKIES = {
    "service": "18520a5bca32d741474e22d69625457d5887c6f2aab5a382940d510435f3da9e",
    "editor": "d269d000f15b7059269d2bce5d2d6095133f64d780c7ca9c9e7ac8689dcb8752",
}
"""What release 0.2.0 gave to a browser that signed in with each of the tokens above."""


@pytest.fixture
def guarded(store, sharp):
    with running(store, sharp, TOKEN, board=EDITORS) as live:
        live.http.post("/events", json=[*ROTATION, ON_TIME], headers=bearer(TOKEN)).raise_for_status()
        yield live


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def signed_in(live, token):
    """The header of a browser that has signed in with this token."""
    with client(live.http.base_url) as browser:
        browser.post("/session", headers=bearer(token)).raise_for_status()
        return {"cookie": "; ".join(f"{name}={value}" for name, value in browser.cookies.items())}


def rights_of(live, headers):
    about = live.http.get("/board/about", headers=headers)
    if about.status_code == 401:
        assert live.http.post("/flight/tobt", json=TOBT, headers=headers).status_code == 401
        return "none"
    return "edit" if about.json()["user"]["may_edit"] else "read"


def routes_of(live):
    """Each method and path of the application, also those that its description leaves out."""
    # Later releases of FastAPI keep an included router's routes apart.
    routes = getattr(fastapi.routing, "iter_route_contexts", list)(live.server.config.app.routes)
    return {
        (method, re.sub(r"\{[^}]*\}", "1", route.path))
        for route in routes
        for method in getattr(route, "methods", None) or ()
    }


def changing_routes(live):
    routes = {(method, path) for method, path in routes_of(live) if method not in ("GET", "HEAD")}
    assert routes > {("POST", "/events"), ("POST", "/flight/tobt"), ("DELETE", "/session")}
    return {(method, path) for method, path in routes if path != "/session"}


def test_a_reader_can_change_nothing_on_any_route(guarded, store):
    reader, before = signed_in(guarded, TOKEN), store.offset()
    for method, path in changing_routes(guarded):
        body = ROTATION if path == "/events" else TOBT
        assert guarded.http.request(method, path, json=body, headers=reader).status_code in (401, 403), path
    assert "set-cookie" not in guarded.http.post("/session", headers=reader).headers
    guarded.http.delete("/session", headers=reader).raise_for_status()
    assert store.offset() == before


def test_what_the_board_reads_stores_nothing(guarded, store):
    reader, before = signed_in(guarded, TOKEN), store.offset()
    query = {"airport": "LHR", "carrier": "XA", "id": FLIGHT, "minutes": 30}
    of_the_board = re.compile(r"/(board|flight|network|decisions|recovery|apron)(/(?!stream).*)?")
    answers = {
        path: guarded.http.get(path, params=query, headers=reader).status_code
        for method, path in routes_of(guarded)
        if method == "GET" and of_the_board.fullmatch(path)
    }
    assert answers["/flight/hold"] == 200
    assert set(answers.values()) <= {200, 404, 422}
    assert store.offset() == before


def test_an_editor_may_decide_but_not_feed_the_service(guarded, store):
    before = store.offset()
    for editor in (signed_in(guarded, EDITOR_TOKEN), bearer(EDITOR_TOKEN)):
        for method, path in changing_routes(guarded):
            status = guarded.http.request(method, path, json=ROTATION, headers=editor).status_code
            assert (status not in (401, 403)) == bool(EDITORS_ROUTES.fullmatch(path)), path
    assert store.offset() == before


def test_signing_out_ends_that_session_alone_and_for_good(guarded, store, sharp):
    desk, phone = signed_in(guarded, EDITOR_TOKEN), signed_in(guarded, EDITOR_TOKEN)
    with running(store, sharp, TOKEN, board=EDITORS) as beside:
        assert rights_of(beside, desk) == "edit"
        guarded.http.delete("/session", headers=desk).raise_for_status()
        for service in (guarded, beside):
            assert [rights_of(service, desk), rights_of(service, phone)] == ["none", "edit"]
    with running(store, sharp, TOKEN, board=EDITORS) as restarted:
        assert [rights_of(restarted, desk), rights_of(restarted, phone)] == ["none", "edit"]


def test_an_editor_s_session_lasts_a_shift_and_a_wall_screen_s_goes_on(guarded, monkeypatch):
    editor, wall = signed_in(guarded, EDITOR_TOKEN), signed_in(guarded, TOKEN)

    def rights_after(**time):
        monkeypatch.setattr("offblock.web.sessions._now", lambda: datetime.now(UTC) + timedelta(**time))
        return [rights_of(guarded, editor), rights_of(guarded, wall)]

    assert rights_after(hours=15) == ["edit", "read"]
    assert "set-cookie" not in guarded.http.post("/session", headers=editor).headers
    assert rights_after(hours=17) == rights_after(days=300) == ["none", "read"]
    prolonged = re.sub(r"\.\d+\.", ".9999999999.", editor["cookie"])
    assert rights_of(guarded, {"cookie": prolonged}) == "none"


def test_a_wall_screen_goes_on_reading_after_an_editor_has_used_it(guarded):
    for token in (TOKEN, EDITOR_TOKEN):
        guarded.http.post("/session", headers=bearer(token))
    assert rights_of(guarded, {}) == "edit"
    guarded.http.delete("/session")
    assert rights_of(guarded, {}) == "read"


def test_withdrawing_a_token_ends_its_sessions(guarded, store, sharp):
    editor, wall = signed_in(guarded, EDITOR_TOKEN), signed_in(guarded, TOKEN)
    with running(store, sharp, TOKEN, board=BoardSettings(editors={"Apron": EDITOR_TOKEN + "0"})) as restarted:
        assert [rights_of(restarted, editor), rights_of(restarted, wall)] == ["none", "read"]
    with running(store, sharp, TOKEN + "0", board=EDITORS) as restarted:
        assert [rights_of(restarted, editor), rights_of(restarted, wall)] == ["none", "none"]


def test_the_cookies_of_the_last_release_still_read_and_do_not_write(guarded):
    for cookie in RELEASED_COOKIES.values():
        assert rights_of(guarded, {"cookie": f"{RELEASED_COOKIE_NAME}={cookie}"}) == "read"
