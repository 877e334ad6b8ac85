"""From "this aircraft is out for eight hours" to an accepted plan, in Chromium: the clicks, and the seconds.

    python -m benchmarks.board_recovery

The airline, its bookings and its crews are simulated, and `offblock serve base` replays its last day. Each round takes
another aircraft out, and takes its decisions back afterwards. Meanwhile `/health` is asked, events are posted, and each
event is awaited on the hub's stream. The worst of those times are given for the searches, and for as long at rest.
"""

import argparse
import itertools
import shutil
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from threading import Event, Thread

import polars as pl
from playwright.sync_api import sync_playwright

import offblock
from benchmarks.measure import print_table, timed
from offblock.ops.assembly.operations import assemble
from offblock.planning.recovery.search.solving import prepare
from offblock.simulation.bad_day import bad_day
from tests.live.helpers import client, pushes, spawned

CARRIER = "XA"
MOST_CLICKS, MOST_SECONDS = 8, 30
PATIENCE_MS = 300_000
AT_REST_S = 15
PROBE_EVERY_S = 0.2
NOTICE = timedelta(minutes=60)


def one_airline(aircraft, days):
    """The simulator's carriers as one. No two of them share a flight number."""
    flights = offblock.simulate(days=days, aircraft=aircraft, apron=False).flights.drop("id", "inbound_id")
    return assemble(flights.with_columns(carrier=pl.lit(CARRIER)))


class Probes:
    """Times the service from outside. Each time is kept under the `phase` in which it ended."""

    def __init__(self, address, airport):
        self.phase = None
        self.seconds = defaultdict(list)
        self._address, self._airport = address, airport
        self._stopped = Event()

    @contextmanager
    def running(self):
        threads = [Thread(target=probe, daemon=True) for probe in (self._ask_for_health, self._post_events)]
        for thread in threads:
            thread.start()
        try:
            yield self
        finally:
            self._stopped.set()
        for thread in threads:
            thread.join()

    def _ask_for_health(self):
        with client(self._address) as http:
            while not self._stopped.wait(PROBE_EVERY_S):
                answer, seconds = timed(http.get, "/health")
                answer.raise_for_status()
                self.seconds["/health", self.phase].append(seconds)

    def _post_events(self):
        """The board's last flight gets a new stand each time."""
        query = {"airport": self._airport}
        with client(self._address) as http, http.stream("GET", "/board/stream", params=query) as stream:
            boards = pushes(stream.iter_lines())
            board = next(boards)
            flight = max(board["flights"], key=lambda row: row["sobt"])
            key = {name: flight[name] for name in ("carrier", "number", "origin", "sobt")}
            for stand in map("Z{}".format, itertools.count()):
                if self._stopped.wait(5 * PROBE_EVERY_S):
                    return
                started = time.perf_counter()
                event = {"flight": key, "known_at": board["as_of"], "set": {"stand": stand}}
                http.post("/events", json=[event]).raise_for_status()
                self.seconds["POST /events", self.phase].append(time.perf_counter() - started)
                board = next(each for each in boards if any(row["stand"] == stand for row in each["flights"]))
                self.seconds["From an event to the board's stream", self.phase].append(time.perf_counter() - started)


@contextmanager
def service(words):
    with spawned(*words) as (process, http):
        yield http
        process.terminate()
        process.wait()


def next_victim(http, airport, spared):
    """The first departure that leaves time to act. The replayed log has it leave, whatever is declared."""
    board = http.get("/board", params={"airport": airport}).json()
    soonest = datetime.fromisoformat(board["as_of"]) + NOTICE
    rows = sorted((row for row in board["flights"] if row["registration"] not in spared), key=lambda row: row["sobt"])
    return next(row for row in rows if datetime.fromisoformat(row["sobt"]) >= soonest)


def decide(browser, http, airport, flight, probes):
    """One round, by a controller whose browser does not know their name yet."""
    tab = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
    tab.set_default_timeout(PATIENCE_MS)
    tab.add_init_script("window.clicks = 0; addEventListener('pointerdown', () => window.clicks++, true)")
    tab.goto(f"{http.base_url}/?airport={airport}")
    link = tab.locator(f'a[data-flight="{flight["id"]}"]').first
    link.wait_for()

    started = time.perf_counter()
    link.click()
    tab.click("#panel-declare [data-kind=aircraft_out]")
    tab.click("#declare label:has([name=end][value='8'])")
    tab.click("#declare-submit")
    tab.fill("#own-name", "Duty manager")
    tab.click("#naming button >> nth=0")
    declared, probes.phase = time.perf_counter(), "searching"
    tab.wait_for_selector("#recovery:not(.outdated) [data-command=accept]")
    offered = time.perf_counter()
    actions = tab.locator(".to-decide tbody tr").count()
    tab.click("[data-command=accept]")
    outcome = tab.wait_for_selector("#recovery :is(.accepted, .fault, .warning:has-text('overtaken'))")
    ended, probes.phase = time.perf_counter(), None
    is_accepted = outcome.get_attribute("class") == "accepted"
    clicks = tab.evaluate("window.clicks")
    tab.context.close()
    verdict = "yes" if is_accepted and clicks <= MOST_CLICKS and ended - started <= MOST_SECONDS else "NO"
    times = (f"{seconds:.1f}" for seconds in (offered - declared, ended - offered, ended - started))
    return [flight["registration"], str(actions), str(clicks), *times, verdict]


def take_all_back(http):
    for decision in http.get("/decisions").json()["decisions"]:
        http.post(f"/decisions/{decision['id']}/take-back", json={"author": "Duty manager"}).raise_for_status()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--aircraft", type=int, default=100)
    parser.add_argument("--days", type=int, default=15, help="The length of the log.")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--speed", type=float, default=1, help="Of the replay.")
    options = parser.parse_args()
    prepare()
    ops = one_airline(options.aircraft, options.days)
    day = bad_day(ops, since=ops.span[1] - timedelta(days=2))

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        words = ["base", "--from", day.at.isoformat(), "--speed", options.speed]
        tables = {"replay": day.ops.flights.drop("id", "inbound_id")}
        for name, table in (tables | {name: day.tables[name] for name in ("bookings", "crews", "costs")}).items():
            table.write_parquet(path := Path(folder, f"{name}.parquet"))
            words += [f"--{name}", path]
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        with service(words) as http, Probes(http.base_url, day.airport).running() as probes:
            time.sleep(AT_REST_S)
            probes.phase = "at rest"
            time.sleep(AT_REST_S)
            probes.phase = None
            rounds = []
            for _ in range(options.rounds):
                flight = next_victim(http, day.airport, spared=[each[0] for each in rounds])
                rounds.append(decide(browser, http, day.airport, flight, probes))
                take_all_back(http)

    print(f"A simulated airline of {options.aircraft} aircraft, from {day.at:%Y-%m-%d %H:%M} UTC")
    seconds = ["Seconds to the plans", "To accept", "In all"]
    print_table(["Aircraft out", "Actions", "Clicks", *seconds, "Accepted within the target"], rounds)
    phases = ("at rest", "searching")
    print_table(
        ["Worst seconds", "At rest", "From declaring to accepting"],
        (
            [name, *(f"{max(probes.seconds[name, phase]):.2f}" for phase in phases)]
            for name in dict.fromkeys(name for name, _ in list(probes.seconds))
        ),
    )


if __name__ == "__main__":
    main()
