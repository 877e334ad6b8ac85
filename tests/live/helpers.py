"""A running service, in this process or in one of its own."""

import itertools
import json
import re
import socket
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field

import httpx

from offblock.forecast.forecaster import load
from offblock.live.model_watcher import ModelWatcher
from offblock.live.state import Service
from offblock.ops.instants import instant
from offblock.web.service.application import Application
from offblock.web.service.server import Server
from tests.store.helpers import at, event, flight

PATIENCE_S = 300
INBOUND, OUTBOUND, ONWARD, LAST = (
    flight("1", "AMS", "08:00"),
    flight("2", "LHR", "10:00"),
    flight("3", "CDG", "12:00"),
    flight("4", "FRA", "14:00"),
)
ROTATION = [
    event("00:00", leg, destination=destination, sibt=at(sibt), registration="GAAAA")
    for leg, destination, sibt in (
        (INBOUND, "LHR", "09:00"),
        (OUTBOUND, "CDG", "11:00"),
        (ONWARD, "FRA", "13:00"),
        (LAST, "AMS", "15:00"),
    )
]
"""One aircraft's day: legs of an hour, with an hour on the ground. The rule allows it 40 minutes to turn."""


class HandClock:
    speed = None

    def __init__(self):
        self.set("08:30")

    def set(self, clock):
        self.time = instant(at(clock))

    def now(self):
        return self.time


@dataclass
class Running:
    application: Application
    server: Server
    http: httpx.Client
    clock: HandClock = field(init=False)

    def __post_init__(self):
        self.clock = self.application.service.clock

    def post(self, *events):
        return self.http.post("/events", json=list(events)).raise_for_status().json()

    def send(self, text):
        return self.http.post("/messages", content=text).raise_for_status().json()

    def get(self, path, **query):
        return self.http.get(path, params=query).raise_for_status().json()

    def row(self, airport="LHR"):
        (row,) = self.get("/board", airport=airport)["flights"]
        return row


@contextmanager
def running(store, model, token=None, reader_token=None, **options):
    application = Application(Service(store, ModelWatcher(model, load), HandClock()), **options)
    server = Server(application, token, reader_token)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            with client(address) as http:
                yield Running(application, server, http)
        finally:
            server.should_exit = True
            thread.join(PATIENCE_S)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def client(address):
    return httpx.Client(base_url=address, timeout=PATIENCE_S, trust_env=False, verify=False)


@contextmanager
def spawned(*words, **options):
    """`offblock serve` as a process, and a client of it."""
    command = [sys.executable, "-m", "offblock", "serve", *map(str, words), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            said = ""
            while not (address := re.search(r"http://127\.0\.0\.1:\d+", said)):
                said += (line := process.stderr.readline())
                assert line, said
            threading.Thread(target=lambda: [print(line, end="") for line in process.stderr], daemon=True).start()
            with client(address[0]) as http:
                yield process, http
        finally:
            process.kill()


def pushes(lines):
    """The boards among the lines of a stream."""
    return (json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: "))


def stored_events(http):
    events = []
    while page := http.get("/events", params={"after": events[-1]["id"] if events else 0}).json()["events"]:
        events += page
    return events


def batches():
    numbers = map(str, itertools.count(1))
    while True:
        yield [event("09:00", flight(number), destination="CDG") for number in itertools.islice(numbers, 50)]


def numbers_of(*groups):
    return Counter(each["flight"]["number"] for group in groups for each in group)


def post_until_killed(process, http, batches, after_s):
    """Post from several threads, and kill the process a while after its first answer.

    Gives the batches that were acknowledged, and those that were sent and never answered.
    """
    acknowledged, unanswered, answered, turn = [], [], threading.Event(), threading.Lock()

    def keep_posting():
        while True:
            with turn:
                batch = next(batches)
            try:
                http.post("/events", json=batch).raise_for_status()
            except httpx.TransportError:
                unanswered.append(batch)
                return
            acknowledged.append(batch)
            answered.set()

    threads = [threading.Thread(target=keep_posting) for _ in range(4)]
    for thread in threads:
        thread.start()
    answered.wait(PATIENCE_S)
    time.sleep(after_s)
    process.kill()
    for thread in threads:
        thread.join()
    return acknowledged, unanswered
