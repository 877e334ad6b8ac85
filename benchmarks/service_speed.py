"""The live service under a real US day: events a second, and the time from an event to its forecast.

    python -m benchmarks.service_speed base 2021-12.parquet --at 2021-12-22T20:00Z

The flights are moved in time so that `--at` is now. The clients run on the same machine, and talk to 127.0.0.1.
"""

import argparse
import json
import random
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import numpy as np
import polars.selectors as cs

import offblock
from offblock.ops.instants import instant
from offblock.store.events import from_micros, micros, time_text
from offblock.store.store import Batch, EventStore
from offblock.store.tables_to_events import batch_of
from tests.live.helpers import client, spawned

BOARDS, BATCH, PATIENCE_S = 50, 1000, 30


class Board(threading.Thread):
    """Reads one board's stream, and notes when it first holds the awaited text."""

    def __init__(self, address, airport):
        super().__init__(daemon=True)
        self.address, self.airport, self.awaited, self.closed = address, airport, b"whole", False
        self.seen, self.seen_at = threading.Event(), None
        self.start()

    def expect(self, text):
        self.seen.clear()
        self.awaited = text.encode()

    def run(self):
        tail, path = b"", f"/board/stream?airport={self.airport}"
        with suppress(httpx.TransportError), client(self.address) as http, http.stream("GET", path) as stream:
            for chunk in stream.iter_raw():
                if self.closed:
                    return
                if self.awaited in (tail := tail[-60:] + chunk) and not self.seen.is_set():
                    self.seen_at = time.perf_counter()
                    self.seen.set()


def open_boards(http, airports):
    boards = [Board(http.base_url, airports[index % len(airports)]) for index in range(BOARDS)]
    assert all(board.seen.wait(PATIENCE_S) for board in boards)
    return boards


def close(boards):
    for board in boards:
        board.closed = True


def as_json(events):
    each = (
        f'{{"flight":{event.flight},"known_at":"{time_text(from_micros(event.known_at))}","set":{event.changes}}}'
        for event in events
    )
    return f"[{','.join(each)}]".encode()


def probes(http, airports, count):
    """Events that change a row: by turns, a departure and a new EOBT. Each holds a time that nothing else does."""
    rows = [
        row for airport in airports for row in http.get("/forecasts", params={"airport": airport}).json()["forecasts"]
    ]
    now = datetime.now(UTC).replace(second=0)
    for index, row in enumerate(random.sample(rows, count)):
        field, base = ("aobt", now) if index % 2 else ("eobt", instant(row["offblock"]) + timedelta(minutes=30))
        value = time_text(base - timedelta(minutes=index // 50, seconds=1 + index % 50))
        flight = {name: row[name] for name in ("carrier", "number", "origin", "sobt")}
        yield flight, field, value


def post(http, flight, field, value):
    event = {"flight": flight, "known_at": datetime.now(UTC).isoformat(), "set": {field: value}}
    http.post("/events", json=[event]).raise_for_status()


def pushed_ms(http, airports, boards, count):
    """From sending an event until the last board of its airport has the new row."""
    for flight, field, value in probes(http, airports, count):
        theirs = [board for board in boards if board.airport == flight["origin"]]
        for board in theirs:
            board.expect(f'"{field}":"{value}"')
        start = time.perf_counter()
        post(http, flight, field, value)
        assert all(board.seen.wait(PATIENCE_S) for board in theirs)
        yield 1000 * (max(board.seen_at for board in theirs) - start)


def asked_ms(http, airports, count):
    """From sending an event until GET /forecasts has answered with it."""
    for flight, field, value in probes(http, airports, count):
        start = time.perf_counter()
        post(http, flight, field, value)
        rows = http.get("/forecasts", params={"airport": flight["origin"]}).json()["forecasts"]
        yield 1000 * (time.perf_counter() - start)
        assert any(flight.items() <= row.items() for row in rows) == (field != "aobt")


def show(label, times):
    times = list(times)
    median, p99 = np.percentile(times, [50, 99])
    print(f"{label}: median {median:.0f} ms, p99 {p99:.0f} ms, worst {max(times):.0f} ms, of {len(times)}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("flights")
    parser.add_argument("--at", type=instant, required=True)
    parser.add_argument("--db", help="An empty PostgreSQL database, in place of a temporary SQLite file.")
    parser.add_argument("--probes", type=int, default=100)
    options = parser.parse_args()
    random.seed(0)

    now = datetime.now(UTC).replace(second=0, microsecond=0)
    ops = offblock.read(options.flights).between(options.at - timedelta(hours=54), options.at + timedelta(hours=30))
    moved = cs.datetime() + (now - options.at)
    ops = replace(ops, flights=ops.flights.with_columns(moved))
    events = [event for event in batch_of(ops).events if event.known_at <= micros(now)]
    earlier = sum(event.known_at < micros(now - timedelta(days=1)) for event in events)
    bodies = [as_json(events[start : start + BATCH]) for start in range(earlier, len(events), BATCH)]

    with tempfile.TemporaryDirectory() as folder:
        db = options.db or Path(folder, "events.db")
        with EventStore(db) as store:
            store.append(Batch(events[:earlier]))
        with spawned(options.model, "--db", db) as (_, http):
            airports = http.get("/airports").json()["airports"]
            boards = open_boards(http, airports[:5])
            start = time.perf_counter()
            stored = sum(json.loads(http.post("/events", content=body).content)["stored"] for body in bodies)
            rate = stored / (time.perf_counter() - start)
            print(f"{len(ops.flights):,} flights. Their last {stored:,} events, with boards open: {rate:,.0f} a second")
            time.sleep(2)
            show("50 boards of the 5 busiest airports", pushed_ms(http, airports[:5], boards, options.probes))
            close(boards)
            boards = open_boards(http, airports[:BOARDS])
            show("50 boards of the 50 busiest", pushed_ms(http, airports[5:BOARDS], boards, options.probes))
            close(boards)
            time.sleep(6)
            show("POST, then GET /forecasts", asked_ms(http, airports[BOARDS : BOARDS + 10], options.probes))


if __name__ == "__main__":
    main()
