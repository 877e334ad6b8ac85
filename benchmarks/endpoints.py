"""The time of each of the service's routes, with the pretrained model. `benchmarks.interfaces` runs it at three sizes.

    python -m benchmarks.endpoints 2022-12.parquet --airport BUF

The flights are real, and the stands and the needs for vehicles are made up. It fails if it leaves a route out.
"""

import argparse
import re
import tempfile
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import polars as pl
import polars.selectors as cs
import psutil
from polars import col

import offblock
from benchmarks.endpoint_visit import NEEDS, Visit
from benchmarks.measure import print_table
from offblock import risk
from offblock.store.events import micros
from offblock.store.store import Batch, EventStore
from offblock.store.tables_to_events import batch_of
from tests.live.helpers import spawned

STORED_BEFORE = timedelta(days=4)
STORED_AFTER = timedelta(days=2)
DEPARTURES_A_STAND = 18
"""Over all the stored days."""

SAME_AS_ITS_POST = {"GET /outlook/connections"}
"""It needs `--connections`, which would add to the work of every board."""


def endpoints_ms(rows, airport, at, *, cpu=False):
    """The flights of `rows` are stored as events, moved in time so that `at` is now.

    With `cpu`, the times are those that the service's own process worked, without the planners' processes.
    """
    ops = offblock.read(rows).between(at - STORED_BEFORE, at + STORED_AFTER)
    count = len(ops.flights.filter(origin=airport)) // DEPARTURES_A_STAND
    stands = [{"stand": f"S{number}", "contact": number % 4 > 0} for number in range(count)]
    with tempfile.TemporaryDirectory() as folder:
        store_flights(ops, at, Path(folder, "offblock.db"))
        risk.fit(risk.simulate(), "risk_level", out=Path(folder, "risk.model"))
        pl.DataFrame(stands).write_csv(Path(folder, "stands.csv"))
        pl.DataFrame(NEEDS).write_csv(Path(folder, "needs.csv"))
        tables = ["--stands", "stands.csv", "--needs", "needs.csv", "--apron", airport]
        with spawned("base", "--risk", "risk.model", "--interchangeable", *tables, cwd=folder) as (process, http):
            visit = Visit(http, airport, stands, partial(cpu_s, process.pid) if cpu else time.perf_counter)
            times_ms = visit.times_ms()
            assert not (left_out := routes_left_out(http, times_ms)), left_out
            process.terminate()
            process.wait()
            return times_ms


def store_flights(ops, at, db):
    now = datetime.now(UTC).replace(second=0, microsecond=0)
    flights = ops.flights.with_columns(cs.datetime() + (now - at))
    events = batch_of(replace(ops, flights=flights)).events
    with EventStore(db) as store:
        store.append(Batch([event for event in events if event.known_at <= micros(now)]))


def cpu_s(pid):
    used = psutil.Process(pid).cpu_times()
    return used.user + used.system


def routes_left_out(http, names):
    paths = http.get("/openapi.json").json()["paths"]
    routes = {f"{method.upper()} {re.sub('{.*}', 'ID', path)}" for path in paths for method in paths[path]}
    return routes - SAME_AS_ITS_POST - {re.split("[?,]", name)[0] for name in names}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("month", type=pl.read_parquet)
    parser.add_argument("--airport", required=True, help="The store holds the flights to and from it.")
    parser.add_argument("--cpu", action="store_true", help="Give the service's CPU time, as on a busy machine.")
    given = parser.parse_args()
    rows = given.month.filter((col("ORIGIN") == given.airport) | (col("DEST") == given.airport))
    at = datetime.fromisoformat(f"{rows['FL_DATE'].max() - timedelta(days=2)}T20:00Z")
    times_ms = endpoints_ms(rows, given.airport, at, cpu=given.cpu)
    print_table(["Milliseconds", given.airport], ([f"`{name}`", cell] for name, cell in times_ms.items()))


if __name__ == "__main__":
    main()
