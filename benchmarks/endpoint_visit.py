"""A visit to every route of a running service, for `benchmarks.endpoints`."""

import itertools
import time
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from statistics import median

from offblock import risk
from offblock.ops.instants import instant
from offblock.store.events import time_text
from tests.live.helpers import pushes

REPEATS = 3
POLL_S = 0.2
PLAN_S = 5
NOTICE = timedelta(minutes=45)
NEEDS = [
    {"resource": "tug", "anchor": "offblock", "start": -10, "minutes": 20, "count": 1},
    {"resource": "loader", "anchor": "inblock", "start": 0, "minutes": 25, "count": 2},
]
SIGNED = {"author": "benchmark"}


class Visit:
    """Requests about one airport, and about a late flight there whose aircraft could be swapped."""

    def __init__(self, http, airport, stands, clock_s):
        self.http = http
        self.stands = stands
        self.clock_s = clock_s
        self.here = {"airport": airport}
        self.numbers = itertools.count(9000)
        self.seconds = defaultdict(list)
        rows = self.get("/board", **self.here)["flights"]
        rows = [row for row in rows if instant(row["sobt"]) > datetime.now(UTC) + NOTICE]
        for row in sorted(rows, key=lambda row: not row["alert_details"]):
            if swaps := self.get("/flight", id=row["id"])["swaps"]:
                break
        self.row = row
        self.other = swaps[0]["id"]
        self.one = {"id": row["id"]}
        self.carrier = {"carrier": row["carrier"]}
        self.flight = {name: row[name] for name in ("carrier", "number", "origin", "sobt")}

    def times_ms(self):
        """For each route, the median and the slowest. A large service reuses its scenarios, so those two differ."""
        for step in (self.read, self.ask_what_if, self.plan, self.decide):
            for _ in range(REPEATS):
                step()
        self.move_a_stand()
        self.recover()
        for _ in range(REPEATS):
            self.feed()
        return {name: f"{1000 * median(each):.0f} ({1000 * max(each):.0f})" for name, each in self.seconds.items()}

    def get(self, path, **query):
        return self.http.get(path, params=query).raise_for_status().json()

    def post_event(self, flight, **fields):
        event = {"flight": flight, "known_at": datetime.now(UTC).isoformat(), "set": fields}
        return self.http.post("/events", json=[event]).raise_for_status()

    def timed(self, name, work):
        started_s = self.clock_s()
        result = work()
        self.seconds[name].append(self.clock_s() - started_s)
        return result

    def request(self, name, query=None, *, decision="", after_news=True, **body):
        """Time the request that `name` spells. By default it follows a new event, so that no answer is at hand."""
        if after_news:
            self.post_event(self.flight, bags=next(self.numbers) % 100)
        method, path = name.partition(",")[0].partition("?")[0].replace("ID", decision).split()
        answer = self.timed(name, lambda: self.http.request(method, path, params=query, **body))
        assert answer.is_success, f"{name}: {answer.text}"
        return answer

    def wait_for(self, name, path, query, is_ready):
        def poll():
            while not is_ready(answer := self.get(path, **query)):
                time.sleep(POLL_S)
            return answer

        return self.timed(name, poll)

    def read(self):
        for path in ("/forecasts", "/board", "/board/about", "/forecasts/issued", "/scores", "/drift", "/accuracy"):
            self.request(f"GET {path}", self.here)
        self.request("GET /forecasts?event=inblock", self.here | {"event": "inblock"})
        self.request("GET /board?view=arrivals", self.here | {"view": "arrivals"})
        self.request("GET /flight", self.one)
        self.request("GET /network", self.carrier)
        for path in ("/events", "/airports", "/unused", "/health", "/metrics"):
            self.request(f"GET {path}")
        self.request("POST /risk", json=risk.simulate(1).drop("date").to_dicts())
        self.timed("GET /board/stream, until the first rows", self.first_push)

    def first_push(self):
        with self.http.stream("GET", "/board/stream", params=self.here) as stream:
            return next(pushes(stream.iter_lines()))

    def ask_what_if(self):
        hold = {"action": "hold", "flight": self.row["id"], "minutes": 30}
        connections = [{"inbound": self.row["inbound"], "outbound": self.other, "minimum_connection": 30}]
        self.request("GET /flight/hold", self.one | {"minutes": 30})
        self.request("GET /flight/swap", self.one | {"other": self.other})
        self.request("GET /network/advice", self.carrier)
        self.request("GET /outlook", self.here)
        self.request("GET /advise", self.here)
        self.request("POST /outlook", self.here, json={})
        self.request("POST /advise", self.here, json={"connections": connections})
        self.request("POST /outlook/connections", self.here, json={"connections": connections})
        self.request("POST /outlook/what-if", self.here, json={"actions": [hold]})

    def plan(self):
        outage = {"kind": "aircraft_out", "subject": self.row["registration"]}
        self.request("POST /stands", self.here, json={"stands": self.stands})
        self.request("POST /resources", self.here, json={"needs": NEEDS})
        query = self.carrier | {"seconds": PLAN_S}
        self.request(f"POST /recover?seconds={PLAN_S}", query, json={"disruptions": [outage]})

    def declare_outage(self):
        outage = {"kind": "aircraft_out", "subject": self.row["registration"], "hours": 6}
        return self.request("POST /decisions/disruptions", json=SIGNED | outage).json()["id"]

    def decide(self):
        outage = self.declare_outage()
        rows = self.request("GET /board, after a disruption", self.here, after_news=False).json()["flights"]
        alert = next({"id": row["id"], "code": each["code"]} for row in rows for each in row["alert_details"])
        self.request("POST /flight/acknowledgement", json=SIGNED | alert)
        self.request("POST /decisions/ID/extension", decision=outage, json=SIGNED | {"hours": 8})
        for path in ("/decisions", "/decisions/disruptions", "/decisions/subjects"):
            self.request(f"GET {path}")
        self.request("GET /decisions/note", self.here)
        self.request("POST /decisions/ID/end", decision=outage, json=SIGNED)
        tobt = time_text(instant(self.row["sobt"]) + timedelta(minutes=20))
        self.request("POST /flight/tobt", json=SIGNED | self.one | {"tobt": tobt})
        entry = self.get("/decisions")["decisions"][0]["id"]
        self.request("GET /decisions/ID/restoration", decision=entry)
        self.request("POST /decisions/ID/take-back", decision=entry, json=SIGNED)

    def move_a_stand(self):
        view = self.wait_for("GET /apron, until the first plan", "/apron", self.here, lambda view: view["plan"])
        stay = self.here | {"id": view["plan"]["stands"]["stays"][-1]["id"]}
        self.request("GET /apron", self.here)
        stand, *_ = self.request("GET /apron/free", stay).json()["stands"]
        trial = self.request("GET /apron/check", stay | {"stand": stand}).json()
        move = {"changes": [trial["change"]], "despite": [fault["name"] for fault in trial["faults"]]}
        self.request("POST /apron/moves", json=SIGNED | self.here | move)

    def recover(self):
        self.declare_outage()
        self.request("POST /recovery/search", self.carrier, json={})
        status = self.wait_for(
            "GET /recovery, until the plans", "/recovery", self.carrier, lambda now: not now["search"]
        )
        assert status["offer"], status["failure"]
        offer = {"offer": status["offer"]["id"]}
        self.request("GET /recovery", self.carrier)
        plans = self.request("GET /recovery/offer", self.carrier | offer).json()["plans"]
        self.request("GET /recovery/download", self.carrier | offer)
        key = {"key": plans[0]["actions"][0]["key"]}
        self.request("POST /recovery/choices", self.carrier, json=SIGNED | offer | key | {"stance": "lock"})
        self.request("DELETE /recovery/choices", self.carrier | key)
        accepted = self.request("POST /recovery/accept", self.carrier, json=SIGNED | offer | {"plan": 0})
        self.request("GET /decisions/ID/download", decision=accepted.json()["id"])

    def feed(self):
        now = datetime.now(UTC)
        self.timed("POST /events", lambda: self.post_event(self.flight, bags=next(self.numbers) % 100))
        metar = f"METAR K{self.here['airport']} {now:%d%H%M}Z 27010KT 9999 FEW030 05/01 Q1013"
        self.request("POST /messages", content=metar)
        self.post_event(self.flight, registration=f"N{next(self.numbers)}X")
        self.request("GET /board, after a change of aircraft", self.here, after_news=False)
        self.post_event(self.flight | {"number": str(next(self.numbers))}, destination=self.row["destination"])
        self.request("GET /board, after a new flight", self.here, after_news=False)
