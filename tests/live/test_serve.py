"""The command, as a process of its own."""

import itertools
import json
import resource
import signal
import sys

import polars as pl
import pytest

import offblock
from offblock.ops.instants import instant
from offblock.readers.export import write_tables
from offblock.store.store import EventStore
from tests.live.helpers import ROTATION, batches, numbers_of, post_until_killed, running, spawned, stored_events
from tests.store.helpers import post


def test_sigkill_loses_no_acknowledged_event_and_stores_none_twice(place, model_file):
    with spawned(model_file, "--db", place) as (process, http):
        acknowledged, unanswered = post_until_killed(process, http, batches(), 0.3)
    with EventStore(place) as store, running(store, model_file) as restarted:
        http = restarted.http
        kept = numbers_of(stored_events(http))
        assert acknowledged
        assert numbers_of(*acknowledged) <= kept
        assert {len(numbers_of(batch) & kept) for batch in unanswered} <= {0, 50}
        for batch in (*unanswered, acknowledged[-1]):
            http.post("/events", json=batch).raise_for_status()
        assert numbers_of(stored_events(http)) == numbers_of(*acknowledged, *unanswered)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit the files of a running process")
def test_when_the_disk_takes_no_more_nothing_is_acknowledged(model_file, tmp_path):
    with spawned(model_file, "--db", tmp_path / "events.db") as (process, http):
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (300_000, 300_000))
        answers = [(batch, http.post("/events", json=batch)) for batch in itertools.islice(batches(), 40)]
        assert {answer.status_code for _, answer in answers} == {200, 503}
        assert numbers_of(stored_events(http)) == numbers_of(*(batch for batch, answer in answers if answer.is_success))


def test_replaying_a_real_day_gives_the_forecasts_of_the_command(data, run, tmp_path):
    start = instant("2020-01-15T16:00Z")
    month = pl.scan_csv(data / "bts" / "california-2020-01.csv.gz", infer_schema=False)
    days = month.filter(pl.col("FL_DATE").is_in(["2020-01-14", "2020-01-15"]))
    ops = offblock.read(days.drop("").collect())
    write_tables(ops, tmp_path / "day")
    offblock.fit(ops, model="rule").save(model := tmp_path / "model")
    (folder := tmp_path / "work").mkdir()
    with spawned(model, "--replay", tmp_path / "day", "--from", start, "--speed", 0, cwd=folder) as (process, http):
        for query in ({}, {"at": "2020-01-15T23:17Z"}, {"at": "2020-01-16T05:00Z"}):
            run("forecast", model, tmp_path / "day", "--at", query.get("at", start), "--out", tmp_path / "out.json")
            expected = json.loads((tmp_path / "out.json").read_text())
            assert len(expected) > 100
            assert http.get("/forecasts", params=query).json()["forecasts"] == expected
        with http.stream("GET", "/board/stream?airport=LAX"):
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
    assert not list(folder.iterdir())


def test_a_port_in_use_is_a_clear_error(empty, run, model_file):
    assert "Choose another --port" in run("serve", model_file, "--port", empty.http.base_url.port, status=1).err


def test_a_replay_touches_neither_a_real_model_nor_a_live_store(model_file, simulated, tmp_path, monkeypatch):
    monkeypatch.setattr("offblock.web.service.server.run_until_stopped", lambda *_: None)
    with EventStore(live_store := tmp_path / "live.db") as store:
        post(store, *ROTATION)
    refused = [
        (model_file, {"db": live_store, "learn": True}, "service.replay_would_teach"),
        (model_file, {"learn": True}, "service.replay_would_teach"),
        ("base", {"db": tmp_path / "new.db", "learn": True}, "service.replay_would_teach"),
        (model_file, {"db": live_store}, "service.replay_into_live_store"),
    ]
    for model, options, code in refused:
        with pytest.raises(offblock.OffblockError) as refusal:
            offblock.serve(model, replay=simulated, port=0, **options)
        assert refusal.value.code == code
    with EventStore(live_store) as store:
        assert len(store.page(0, 100)) == len(ROTATION)

    for _ in range(2):
        offblock.serve(model_file, replay=simulated, port=0, db=tmp_path / "replay.db")
