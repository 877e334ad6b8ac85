"""Forecasts under disruptions, for one real US carrier: the board's tick, and how well they agree with the outlook.

    python -m benchmarks.held_flights 2021-12.parquet --carrier WN --at 2021-12-15T17:00Z

The disruptions are made up. The carrier's events of the next minutes reach the store while the board of its hub ticks
once in each second of the service's clock.
"""

import argparse
import time
from bisect import bisect
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from polars import col

import offblock
from offblock.core.messages import Message
from offblock.live.model_watcher import ModelWatcher
from offblock.live.state import Service
from offblock.ops.instants import instant
from offblock.ops.schema import KEY
from offblock.store.events import micros, time_text
from offblock.store.logbook import Kind
from offblock.store.store import Batch, EventStore
from offblock.store.tables_to_events import batch_of
from offblock.web.board.snapshot import Boards, Channel
from tests.live.helpers import HandClock

SECOND = timedelta(seconds=1)


def made_up(ops, at):
    """The carrier's hub, and a row for each kind of trouble."""
    soon = ops.between(at + timedelta(minutes=30), at + timedelta(hours=4.5)).flights.drop_nulls("registration")
    hub = soon["origin"].mode().sort()[0]
    half_the_arrivals = len(soon.filter(destination=hub)) // 8

    def row(kind, subject, hours, value=None):
        span = {"from": time_text(at), "until": time_text(at + timedelta(hours=hours))}
        return {"kind": kind, "subject": subject, "value": value} | span

    return hub, {
        "An aircraft is out for 8 hours": row("aircraft_out", soon.filter(origin=hub)["registration"][0], 8),
        "The hub is closed for 2 hours": row("closed", hub, 2),
        "The hub's arrivals are halved for 4 hours": row("arrival_rate", hub, 4, half_the_arrivals),
    }


def time_ticks(model, ops, at, hub, troubles, ticks):
    events = sorted(batch_of(ops.between(at - timedelta(days=4), at + timedelta(days=2))).events, key=_known_at)
    with TemporaryDirectory() as folder, EventStore(Path(folder, "events.db")) as store:
        service = Service(store, ModelWatcher(model, offblock.load), clock := HandClock())
        boards, clock.time, stored = Boards(service), at, 0

        def tick_ms():
            nonlocal stored
            clock.time += SECOND
            due = bisect(events, micros(clock.time), key=_known_at)
            store.append(Batch(events[stored:due]))
            stored, start = due, time.perf_counter()
            boards.of([Channel(hub), Channel(hub, "arrivals")])
            taken_ms = 1000 * (time.perf_counter() - start)
            boards.renew_context()
            service.renew_holds()
            return taken_ms

        tick_ms()
        print("| Milliseconds | The first tick | Median of the later ones |\n|---|--:|--:|")
        print(f"| No disruption | | {np.median([tick_ms() for _ in range(ticks)]):.0f} |")
        for name, row in troubles.items():
            words = Message("disruptions.declared")
            decision = service.logbook.record(Kind.DISRUPTION, words, author="benchmark", now=clock.time, content=row)
            first, *later = (tick_ms() for _ in range(ticks))
            print(f"| {name} | {first:.0f} | {np.median(later):.0f} |", flush=True)
            service.logbook.take_back(decision.id, author="benchmark", now=clock.time)


def _known_at(event):
    return event.known_at


def compare_with_outlook(model, ops, at, troubles):
    """The outlook with another seed shows how much of the difference is the luck of the draw."""
    print("\n| Mean minutes between medians | Held flights | Forecast and outlook | Two outlooks |\n|---|--:|--:|--:|")
    for name, row in troubles.items():
        held = offblock.forecast(model, ops, at=at, disruptions=[row]).filter(reason_code=row["kind"])
        for seed in (0, 1):
            flights = offblock.outlook(model, ops, at=at, hours=12, disruptions=[row], seed=seed).flights()
            held = held.join(flights.select(*KEY, col("offblock_q50").alias(f"seed_{seed}")), KEY)
        apart = [(held[other] - held["seed_0"]).dt.total_minutes().abs().mean() for other in ("offblock", "seed_1")]
        print(f"| {name} | {len(held)} | {apart[0]:.1f} | {apart[1]:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("flights")
    parser.add_argument("--carrier", default="WN")
    parser.add_argument("--at", type=instant, required=True)
    parser.add_argument("--model", default="base")
    parser.add_argument("--ticks", type=int, default=30)
    options = parser.parse_args()
    ops = offblock.read(options.flights).between(options.at - timedelta(days=15), options.at + timedelta(days=3))
    ops = replace(ops, flights=ops.flights.filter(carrier=options.carrier))
    ops = replace(ops, updates=ops.updates.join(ops.flights, "id", "semi"))
    model = offblock.load(options.model)
    hub, troubles = made_up(ops, options.at)
    time_ticks(model, ops, options.at, hub, troubles, options.ticks)
    compare_with_outlook(model, ops, options.at, troubles)


if __name__ == "__main__":
    main()
