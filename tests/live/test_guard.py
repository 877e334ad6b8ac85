import pytest

from tests.live.helpers import ROTATION, running, stored_events

TOKEN = "0123456789abcdef"
READER_TOKEN = "fedcba9876543210"


def test_another_web_site_can_neither_post_nor_read(empty):
    own = str(empty.http.base_url)
    for headers in (
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"host": "other.example", "origin": "http://other.example", "sec-fetch-site": "same-origin"},
    ):
        assert empty.http.post("/events", json=ROTATION, headers=headers).status_code == 403
        assert empty.http.get("/events", headers=headers).status_code == 403
    assert stored_events(empty.http) == []
    assert empty.http.post("/events", json=ROTATION, headers={"origin": own}).status_code == 200


def test_a_link_from_elsewhere_opens_the_board_but_cannot_frame_it(empty):
    page = empty.http.get("/", headers={"sec-fetch-site": "cross-site"})
    assert page.status_code == 200
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]


def test_with_a_token_every_route_that_holds_flights_needs_it(store, rule):
    with running(store, rule, TOKEN) as live:
        paths = live.get("/openapi.json")["paths"]
        routes = [(path, method) for path in paths.keys() - {"/health"} for method in paths[path]]
        for path, method in routes:
            for headers in ({}, {"authorization": f"Bearer {TOKEN}0"}, {"cookie": "offblock_session=0"}):
                assert live.http.request(method, path, headers=headers).status_code == 401
        bearer = {"authorization": f"Bearer {TOKEN}", "host": "ops.example"}
        assert live.http.post("/events", json=ROTATION, headers=bearer).status_code == 200

        live.http.post("/session", headers={"authorization": f"Bearer {TOKEN}"})
        assert len(stored_events(live.http)) == len(ROTATION)
        assert live.http.post("/events", json=ROTATION).status_code == 401


def test_the_readers_token_changes_nothing_and_a_new_one_signs_its_browsers_out(store, rule):
    as_reader = {"authorization": f"Bearer {READER_TOKEN}"}
    with running(store, rule, TOKEN, READER_TOKEN) as live:
        paths = live.get("/openapi.json")["paths"]
        changing = [(path, method) for path in paths for method in paths[path] if method != "get"]
        for path, method in changing:
            assert live.http.request(method, path, headers=as_reader).status_code in (401, 403)
        assert "own token" in live.http.post("/outlook/what-if", headers=as_reader).json()["detail"]
        assert live.http.get("/metrics", headers=as_reader).is_success
        cookies = live.http.post("/session", headers=as_reader).cookies
        assert not live.get("/board/about")["user"]["may_edit"]
    for reader_token, status in ((READER_TOKEN, 200), (f"new-{READER_TOKEN}", 401), (None, 401)):
        with running(store, rule, TOKEN, reader_token) as live:
            live.http.cookies = cookies
            assert live.http.get("/events").status_code == status


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--host", "0.0.0.0"], "a token is needed"),
        (["--token", "short"], "16 or more"),
        (["--reader-token", READER_TOKEN], "needs a token"),
        (["--token", TOKEN, "--reader-token", TOKEN], "must differ"),
    ],
)
def test_it_will_not_start_unguarded(run, model_file, monkeypatch, words, cause):
    monkeypatch.delenv("OFFBLOCK_TOKEN", raising=False)
    monkeypatch.setattr("offblock.web.service.server.listen", lambda *_: pytest.fail("it went on to listen"))
    assert cause in run("serve", model_file, *words, status=1).err
