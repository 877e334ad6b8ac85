"""A small apron whose one conflict a test can work out by hand, and short ways to read the Stands view."""

import pickle
from contextlib import contextmanager
from unittest.mock import patch

import polars as pl

from offblock.live.solver_process import SolverProcess
from offblock.planning.stands import planner
from offblock.web.board.settings import BoardSettings
from tests.live.helpers import PATIENCE_S, running
from tests.store.helpers import at, event, flight

STANDS = pl.DataFrame(
    {
        "stand": ["1", "2", "3", "4", "R1"],
        "types": [None, None, "B77W", None, None],
        "contact": [True, True, True, True, False],
        "closed_from": [None, None, None, at("09:00"), None],
        "closed_until": [None, None, None, at("15:00"), None],
    }
)
NEEDS = pl.DataFrame({"resource": "tug", "anchor": "offblock", "start": -10, "minutes": 20, "count": 2})
ROSTER = pl.DataFrame({"resource": "tug", "count": 1})
TABLES = {"stands": STANDS, "needs": NEEDS, "roster": ROSTER, "apron": "LHR"}

FIRST_IN, FIRST_OUT = flight("1", "AMS", "08:00"), flight("2", "LHR", "10:00")
SECOND_IN, SECOND_OUT = flight("11", "CDG", "09:30"), flight("12", "LHR", "11:30")
FIRST, SECOND = (f"XA/{leg['number']}/LHR/{leg['sobt']}" for leg in (FIRST_OUT, SECOND_OUT))


def turnaround(inbound, sibt, outbound, stand, registration):
    aircraft = {"registration": registration, "aircraft_type": "A320"}
    return [
        event("00:00", inbound, destination="LHR", sibt=at(sibt), **aircraft),
        event("00:00", outbound, destination="FRA", sibt=at("14:00"), stand=stand, **aircraft),
    ]


def day(stand="1"):
    """XA2 is on stand 1, and will not leave it before 11:00. XA12's aircraft is due there at 10:30."""
    return [
        *turnaround(FIRST_IN, "08:25", FIRST_OUT, stand, "GAAAA"),
        *turnaround(SECOND_IN, "10:30", SECOND_OUT, stand, "GBBBB"),
        event("08:25", FIRST_IN, aobt=at("08:00"), aibt=at("08:25")),
        event("08:26", FIRST_OUT, eobt=at("11:00"), tobt=at("11:00")),
    ]


def run_here(_, function, *arguments):
    """What SolverProcess.run does, without the start of a process."""
    function, arguments = pickle.loads(pickle.dumps((function, arguments)))
    return pickle.loads(pickle.dumps(function(*arguments)))


@contextmanager
def searching_to_the_end():
    """Each search runs in this process until it gains no more, however busy the machine is."""
    with (
        patch.object(SolverProcess, "run", run_here),
        patch.multiple(planner, PLAN_SECONDS=PATIENCE_S, REPLAN_SECONDS=PATIENCE_S),
    ):
        yield


@contextmanager
def serving_apron(store, model, token=None, **board):
    with searching_to_the_end(), running(store, model, token, board=BoardSettings(**board)) as live:
        yield live


def settled(live, airport="LHR"):
    """The view's plan, once it has caught up with all that is known."""
    desk = live.application.apron
    desk._end_rest(airport)
    while desk.latest(airport, live.clock.now()).is_updating:
        desk._worker.submit(desk._end_rest, airport).result(PATIENCE_S)
    answer = live.get("/apron", airport=airport)
    assert answer["fault"] is None
    return answer["plan"]


def stands_of(plan):
    return {stay["flight"]: stay["stand"] for stay in plan["stands"]["stays"]}
