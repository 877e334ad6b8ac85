"""A real US month through the service's store and boards: its memory day by day, and then a restart.

    python -m benchmarks.service_month base 2021-12.parquet --db month.db

The clock moves a day at a time. Given a store that is there already, it only times the restart.
"""

import argparse
import time
from datetime import timedelta
from pathlib import Path

from prometheus_client import REGISTRY

import offblock
from offblock.live.model_watcher import ModelWatcher
from offblock.live.state import Service
from offblock.store.events import micros
from offblock.store.store import ALWAYS, Batch, EventStore
from offblock.store.tables_to_events import batch_of
from offblock.web.board.snapshot import Boards, Channel, busiest
from tests.live.helpers import HandClock, spawned

DAY = timedelta(days=1)


def soak(model, ops, store):
    service = Service(store, ModelWatcher(model, offblock.load), clock := HandClock())
    boards, day, waiting = Boards(service), ops.span[0], []
    while day < ops.span[1]:
        waiting += batch_of(ops.between(day, day + DAY)).events
        for hours in (12, 13):
            clock.time = day + timedelta(hours=hours)
            due = micros(clock.time if day + DAY < ops.span[1] else ALWAYS[1])
            store.append(Batch([event for event in waiting if event.known_at <= due]))
            waiting = [event for event in waiting if event.known_at > due]
            channels = [Channel(airport) for airport in busiest(service, "origin")[:50]]
            rows = sum(len(board.flights) for board in boards.of(channels).values())
        memory_mb = REGISTRY.get_sample_value("process_resident_memory_bytes") / 1e6
        print(
            f"{day:%Y-%m-%d}: {store.offset().event:,} events, {rows:,} rows on 50 boards, {memory_mb:.0f} MB",
            flush=True,
        )
        day += DAY


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("flights")
    parser.add_argument("--db", type=Path, required=True)
    options = parser.parse_args()
    is_new = not options.db.exists()
    with EventStore(options.db) as store:
        if is_new:
            soak(options.model, offblock.read(options.flights), store)
        events, at = store.offset().event, store.last_scheduled(ALWAYS[1]) - 1.5 * DAY

    start = time.perf_counter()
    with spawned(options.model, "--db", options.db) as (_, http):
        http.get("/health").raise_for_status()
        ready_s = time.perf_counter() - start
        forecasts = http.get("/forecasts", params={"at": at.isoformat()}).json()["forecasts"]
        print(
            f"Restart on {events:,} events ({options.db.stat().st_size / 1e6:.0f} MB): answers after {ready_s:.1f} s; "
            f"{len(forecasts):,} forecasts after {time.perf_counter() - start:.1f} s"
        )


if __name__ == "__main__":
    main()
