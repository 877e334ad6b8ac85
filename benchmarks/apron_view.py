"""The manual's figures on the Stands view, on made-up days. Run from the checkout:

python -m benchmarks.apron_view speed
python -m benchmarks.apron_view steadiness [AIRCRAFT]
"""

import sys
import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

import offblock
from benchmarks.measure import print_table, timed
from offblock.planning.stands.review import review
from offblock.simulation.bad_day import bad_day
from offblock.web.board.apron.situation import Inputs, Situation
from offblock.web.board.apron.tables import ApronTables
from tests.live.board.helpers import serving, serving_day
from tests.planning.stands import made_up

NEEDS = pl.DataFrame(
    [("tug", "offblock", -10, 20, 1), ("loader", "inblock", 0, 25, 2), ("fuel truck", "offblock", -35, 20, 1)],
    ["resource", "anchor", "start", "minutes", "count"],
    orient="row",
)
ROSTER = pl.DataFrame({"resource": ["tug", "loader", "fuel truck"], "count": [32, 90, 36]})

REFRESHES, REFRESH_EVERY = 30, timedelta(minutes=2)


@contextmanager
def served_hub():
    """1,200 turnarounds on 250 stands, ten hours into their plan. 40 of the next arrivals are 75 minutes late."""
    random = np.random.default_rng(0)
    flights = made_up.busy_day(1200, random)
    stands, rules = made_up.stands_and_rules(250, random)
    tables = {"stands": stands, "neighbours": rules}
    plan = offblock.stands(flights, airport=made_up.AIRPORT, at=made_up.AT, seconds=5, **tables)
    flights = flights.join(plan.table.select("number", "stand"), "number", "left")
    now = made_up.at_minute(600)
    ops = offblock.read(made_up.as_flown(flights, now, 40, 75))
    with serving(ops, offblock.load("base"), now, needs=NEEDS, roster=ROSTER, **tables) as live:
        yield live


def speed():
    with served_hub() as live:
        airport, answers_s = made_up.AIRPORT, []

        def next_plan(have=""):
            while True:
                answer, seconds = timed(live.get, "/apron", airport=airport, have=have)
                answers_s.append(seconds)
                if answer["plan"]:
                    return answer
                time.sleep(0.1)

        def settle():
            while live.get("/apron", airport=airport)["updating"]:
                time.sleep(0.1)
            return next_plan()

        live.get("/board", airport=airport)
        first_s = timed(next_plan)[1]
        answer = settle()
        changes = answer["plan"]["stands"]["proposals"][0]["changes"]
        check_s = timed(live.get, "/apron/check", airport=airport, id=changes[0]["id"], stand="S1")[1]
        live.clock.time += timedelta(seconds=10)
        body = {"airport": airport, "changes": changes, "author": "Planner"}
        accepted, accept_s = timed(live.http.post, "/apron/moves", json=body)
        accepted.raise_for_status()
        again_s = timed(next_plan, answer["edition"])[1]
    times = {
        "The first plan, from cold": first_s,
        "Checking a move by hand": check_s,
        "Accepting a proposal": accept_s,
        "The next plan after that": again_s,
        "The slowest GET meanwhile": max(answers_s),
    }
    print_table(["", "Seconds"], [[name, f"{seconds:.2f}"] for name, seconds in times.items()])


def steadiness(aircraft=60):
    """How often a proposed move is another one, or gone, two minutes later, on a simulated bad day."""
    day = bad_day(offblock.simulate(days=3, aircraft=int(aircraft), apron=False))
    last, counts = {"kept": [], "afresh": []}, {"kept": np.zeros(3), "afresh": np.zeros(3)}
    with serving_day(day, offblock.load("base")) as live:
        boards = live.application.boards
        tables = ApronTables(boards.settings)
        for step in range(REFRESHES):
            now = live.clock.time = day.at + step * REFRESH_EVERY
            stands = Situation.of(boards, tables, day.airport, now, Inputs.of(boards, tables, now)).stands
            for way, earlier in last.items():
                wishes = replace(stands.wishes, proposed=earlier if way == "kept" else [])
                reviewed = review(stands.stays, stands.apron, wishes)
                last[way] = reviewed.proposals
                changed = _moves(earlier) - _moves(reviewed.proposals)
                counts[way] += len(_moves(earlier)), len(changed), reviewed.plan.after.conflict_min.mean() / REFRESHES
    rows = [[way, *(f"{figure:.0f}" for figure in figures)] for way, figures in counts.items()]
    print_table(["Proposals", "Moves shown", "Changed by the next plan", "Mean minutes of conflict"], rows)


def _moves(proposals):
    return {(change.id, change.stand) for each in proposals if not each.gives_first_stands for change in each.changes}


if __name__ == "__main__":
    {"speed": speed, "steadiness": steadiness}[sys.argv[1]](*sys.argv[2:])
