"""The recovery desk of a running service, as its page uses it."""

import pickle
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from offblock.planning.recovery.search import solving
from offblock.store.events import time_text
from tests.forecast.logs import at, log
from tests.live.board.helpers import serving
from tests.live.helpers import Running, wait_until
from tests.planning.recovery.controller.days import NOW, SECONDS, rule_model

CARRIER = {"carrier": "XA"}


class InThisProcess:
    """Stands in for a SolverProcess, which takes seconds to start."""

    def run(self, function, *arguments):
        return pickle.loads(pickle.dumps(function(*pickle.loads(pickle.dumps(arguments)))))

    def start(self, *_):
        pass

    def close(self):
        pass


@contextmanager
def short_searches():
    """A search of a tiny day then ends after few trials and not by the clock, so its plans are the same each time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(solving, "TRIALS_PER_FLIGHT", 500)
        patch.setattr(solving, "ROUNDS_WITHOUT_GAIN", 2)
        yield


@dataclass
class Desk:
    live: Running

    def __post_init__(self):
        planner = self.live.application.recovery.planner
        planner.searches = planner.checks = planner.requests = InThisProcess()
        planner.search_s = SECONDS

    def send(self, path, **body):
        return self.live.http.post(path, params=CARRIER, json=body)

    def declare(self, subject="N1", kind="aircraft_out", **more):
        body = {"kind": kind, "subject": subject, "hours": 7, "author": "Ops", **more}
        return self.send("/decisions/disruptions", **body).raise_for_status().json()

    def take_back(self, decision):
        return self.send(f"/decisions/{decision['id']}/take-back", author="Ops").raise_for_status().json()

    def tell(self, leg, **changes):
        """News from the feed, known from now. A number is a time."""
        key = {name: leg[name] for name in ("carrier", "number", "origin")} | {"sobt": time_text(leg["sobt"])}
        told = {name: time_text(at(value)) if type(value) is int else value for name, value in changes.items()}
        self.live.post({"flight": key, "known_at": time_text(self.live.clock.time), "set": told})

    def status(self):
        return self.live.get("/recovery", **CARRIER)

    def ask(self):
        self.send("/recovery/search").raise_for_status()
        return self.offer()

    def offer(self):
        case = self.live.application.recovery.look_at(CARRIER["carrier"], self.live.clock.now())
        wait_until(lambda: case.search is None)
        status = self.status()
        assert status["failure"] is None
        return self.live.get("/recovery/offer", offer=status["offer"]["id"], **CARRIER)

    def choose(self, offer, action, stance):
        body = {"offer": offer["id"], "key": action["key"], "stance": stance, "author": "Ops"}
        self.send("/recovery/choices", **body).raise_for_status()

    def accept(self, offer, plan=0):
        return self.send("/recovery/accept", offer=offer["id"], plan=plan, author="Duty manager")


@contextmanager
def desk_of(legs, token=None, updates=(), **board):
    with short_searches(), serving(log(legs, updates), rule_model(), at(NOW), token, **board) as live:
        yield Desk(live)


def doings(plan):
    """The action, the aircraft and the delay of each flight number that the plan acts on."""
    return {each["number"]: (each["action"], each["new_registration"], each["delay_min"]) for each in plan["actions"]}
