import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from types import SimpleNamespace

import pytest

import offblock
from offblock import risk
from offblock.core.export import as_text_times
from offblock.forecast.selection import Selection
from offblock.ops.instants import instant
from offblock.store.tables_to_events import batch_of
from offblock.web import bodies
from offblock.web.service import dependencies, feed_bodies
from tests.live.helpers import INBOUND, OUTBOUND, PATIENCE_S, ROTATION, pushes, running, stored_events, wait_until
from tests.store.helpers import at, event, post

LATE = event("08:50", INBOUND, aobt=at("08:50"))


def delay(live, **query):
    """Of the flight from LHR. The rule's median lies within a few minutes of its estimate."""
    (forecast,) = live.get("/forecasts", airport="LHR", **query)["forecasts"]
    return pytest.approx(forecast["delay_q50"], abs=5)


def test_events_come_back_in_pages_and_can_be_posted_on(live):
    assert live.post(LATE, LATE, ROTATION[0]) == {"received": 3, "stored": 1, "repeats": 2}
    first = live.get("/events", limit=3)["events"]
    rest = live.get("/events", after=first[-1]["id"])["events"]
    assert [{name: each[name] for name in LATE} for each in first + rest] == [*ROTATION, LATE]
    assert live.post(*first, *rest)["stored"] == 0


def test_a_bad_batch_is_refused_whole(live):
    answer = live.http.post("/events", json=[LATE, event("09:00", tobt="10:10")])
    assert answer.status_code == 422
    assert (answer.json()["item"], answer.json()["field"]) == (1, "set.tobt")
    assert len(stored_events(live.http)) == len(ROTATION)


def test_bodies_that_are_not_events_get_a_clear_answer(empty, monkeypatch):
    for body, status in ((b"", 400), (b"\xff[", 400), (b"[" * 100_000, 400), (b"{}", 422), (b'[{"\\ud800": 1}]', 422)):
        answer = empty.http.post("/events", content=body)
        assert (answer.status_code, type(answer.json()["detail"])) == (status, str)
    monkeypatch.setattr(bodies, "MOST_BYTES", 100)
    assert empty.http.post("/events", content=b" " * 101).status_code == 413
    assert empty.http.post("/messages", content=iter([b" " * 60] * 2)).status_code == 413


def test_a_forecast_sees_an_event_only_from_when_it_was_known(live):
    live.post(event("08:20", INBOUND, aobt=at("08:05")), event("08:40", INBOUND, eibt=at("09:50")))
    assert delay(live) == 0 == delay(live, at=at("08:39"))
    assert delay(live, at="2024-03-10T09:40 01:00") == 30
    assert live.get("/forecasts", at="2019-01-01")["forecasts"] == []
    assert live.http.get("/forecasts?at=yesterday").status_code == 422


def test_a_day_posted_as_it_happens_gives_the_batch_forecasts(empty, simulated, rule):
    events = [
        {"flight": json.loads(each.flight), "known_at": each.known_at, "set": json.loads(each.changes)}
        for each in batch_of(simulated).events
    ]
    for hours in (20, 12, 11.5, 4):
        now = simulated.span[1] - timedelta(hours=hours)
        due = [each for each in events if each["known_at"] <= now.timestamp() * 1e6]
        events = events[len(due) :]
        empty.post(
            *(
                each | {"known_at": (instant("1970-01-01") + timedelta(0, 0, each["known_at"])).isoformat()}
                for each in due
            )
        )
        expected = json.loads(as_text_times(rule.forecast(simulated, at=now)).write_json())
        assert expected
        assert empty.get("/forecasts", at=now.isoformat())["forecasts"] == expected


def test_the_store_is_read_like_any_file(store, simulated, rule):
    store.append(batch_of(simulated))
    assert offblock.fit(store.name, model="rule").flights == rule.flights


def test_a_new_model_is_taken_up_and_a_broken_one_is_not(live, model_file, simulated):
    live.post(event("08:20", INBOUND, aobt=at("08:20")))
    assert delay(live) == 0
    offblock.fit(simulated, model="rule", minimum_turn=70).save(model_file)
    assert (longer := delay(live).expected) > 10
    model_file.write_text("half a model")
    assert delay(live).expected == longer
    assert "not an offblock model" in live.get("/board/about")["warnings"][0]["text"]


def test_a_stream_gives_the_whole_board_and_then_only_changes(live):
    live.post(event("00:00", OUTBOUND | {"number": "9"}, destination="OSL"))
    with live.http.stream("GET", "/board/stream?airport=egll") as stream:
        boards = pushes(stream.iter_lines())
        assert {row["number"] for row in next(boards)["flights"]} == {"2", "9"}
        live.post(event("08:30", OUTBOUND, eobt=at("10:40")))
        (changed,) = next(board["flights"] for board in boards if board["flights"])
        assert (changed["number"], changed["published"]) == ("2", at("10:40"))
        assert "offblock_open_boards 1.0" in live.http.get("/metrics").text


def test_health_metrics_and_the_api_s_description(live):
    assert live.get("/health") == {"status": "ok"}
    assert 'offblock_events_total{outcome="stored"} 4.0' in live.http.get("/metrics").text
    assert {"/events", "/forecasts", "/messages", "/risk"} <= live.get("/openapi.json")["paths"].keys()
    example = feed_bodies.EVENTS["requestBody"]["content"]["application/json"]["example"]
    assert live.post(*example)["stored"] == 1


def test_after_a_restart_the_metrics_say_when_the_feed_last_spoke(store, rule):
    post(store, *ROTATION)
    with running(store, rule) as live:
        told = live.application.metrics.registry.get_sample_value("offblock_last_stored_timestamp_seconds")
    assert told == store.last_received().timestamp()


def test_an_empty_service_answers(empty):
    assert empty.get("/board", airport="LHR")["flights"] == empty.get("/airports")["airports"] == []
    assert empty.get("/accuracy", airport="LHR")["flights"] == 0
    assert empty.http.get("/flight?id=x").status_code == empty.http.post("/risk", json=[]).status_code == 404


def test_risk_is_scored_as_in_python(store, rule, tmp_path):
    table = risk.simulate(150)
    (model := risk.fit(table, "risk_level")).save(tmp_path / "risk.model")
    flights = table.select(model.factors).head(3).to_dicts()
    with running(store, rule, risk=tmp_path / "risk.model") as live:
        scores = live.http.post("/risk", json=flights).json()["scores"]
        assert live.http.post("/risk", json=[[1]]).status_code == 422
    assert [score["risk"] for score in scores] == model.score(table.head(3))["risk"].to_list()


def test_forecasts_of_any_event_and_horizon_are_those_of_the_command(empty, store, simulated, rule):
    store.append(batch_of(simulated))
    now = simulated.span[1] - timedelta(hours=30)
    for query in ({"event": "inblock", "airport": "ORD"}, {"event": "takeoff"}, {"hours": 28}):
        expected = rule.forecasts(simulated, Selection.read(at=now, **query))
        answer = empty.get("/forecasts", at=now.isoformat(), **query)
        assert answer["forecasts"] == json.loads(as_text_times(expected.table).write_json())
        assert {"p_cancel", "news_until", "reason_code"} <= answer["forecasts"][0].keys()
        assert [each["code"] for each in answer["cautions"]] == [each.code for each in expected.cautions] != []
    for query in ({"event": "boarding"}, {"hours": 49}, {"hours": "nan"}, {"quantiles": "2"}):
        assert empty.http.get("/forecasts", params=query).status_code == 422


def test_health_names_a_lost_folder_and_a_lost_store(store, rule, tmp_path):
    (folder := tmp_path / "exports").mkdir()
    with running(store, rule, watch=folder) as live:
        assert live.http.get("/health").status_code == 200
        folder.rmdir()
        answer = live.http.get("/health")
        assert (answer.status_code, answer.json()["code"]) == (503, "service.outage_folder")
        assert str(tmp_path) not in answer.text
        wait_until(lambda: "service.folder_lost" in [each["code"] for each in live.get("/board/about")["warnings"]])
        folder.mkdir()
        assert live.http.get("/health").status_code == 200
        (tmp_path / "events.db").unlink()
        assert live.http.get("/health").json()["code"] == "service.outage_store_moved"


def test_slow_forecasts_hold_up_neither_health_nor_events_and_queue_within_a_limit(live, monkeypatch):
    release, forecasts = threading.Event(), live.application.service.forecasts
    monkeypatch.setattr(dependencies, "MOST_QUEUED", 60)
    empty = forecasts(Selection.read(at="2019-01-01"))
    monkeypatch.setattr(live.application.service, "forecasts", lambda *_: release.wait(PATIENCE_S) and empty)
    with ThreadPoolExecutor(60) as pool:
        try:
            calls = [pool.submit(live.get, "/forecasts", at=at(f"08:{minute:02}")) for minute in range(60)]
            wait_until(lambda: live.server.config.app.state.slow_requests.queued == 60)
            assert live.get("/health") == {"status": "ok"}
            assert live.post(LATE)["stored"] == 1
            assert live.http.get("/forecasts").status_code == 503
        finally:
            release.set()
    assert [call.result()["forecasts"] for call in calls] == [[]] * 60


def test_health_names_a_full_disk_until_there_is_room(live, monkeypatch):
    with monkeypatch.context() as full:
        full.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=4096))
        answer = live.http.get("/health")
    assert (answer.status_code, answer.json()["code"]) == (503, "service.outage_store_full")
    assert live.get("/health") == {"status": "ok"}


def test_the_pages_files_keep_their_types_whatever_the_computer_calls_them(empty, monkeypatch):
    monkeypatch.setattr("starlette.responses.guess_type", lambda *_: ("text/plain", None))
    paths = ("/", "/static/main.js", "/static/board.css", "/static/shared/icon.svg")
    types = [empty.http.get(path).headers["content-type"].partition(";")[0] for path in paths]
    assert types == ["text/html", "text/javascript", "text/css", "image/svg+xml"]
