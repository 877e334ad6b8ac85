"""The manual's figures on stands. Run from the checkout:

    python -m benchmarks.stands speed
    python -m benchmarks.stands exact
    python -m benchmarks.stands pudong WORKBOOK
    python -m benchmarks.stands hubs FILE FIRST_DAY DAYS [CACHE_FOLDER]

FILE is a month of US flights. Drawing the scenarios of `hubs` takes about a quarter of a minute for each hub and day.
"""

import sys
import tempfile
import time
from collections import Counter
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

import offblock
from benchmarks import stands_peers
from benchmarks.measure import command, print_table, timed
from benchmarks.stands_hubs import conflict_minutes, hub_days
from offblock.planning.stands.apron import Apron, Stand
from offblock.planning.stands.planner import Wishes, plan_stands
from offblock.planning.stands.reading import read_apron
from tests.planning.stands import made_up, pudong
from tests.planning.stands.exact_model import optimum

LATE_ARRIVALS, LATE_BY_MIN, REPLANNED_AT_MIN = 40, 75, 600


def speed():
    """A made-up day of 1,200 turnarounds on 250 stands. Ten hours in, 40 of the next arrivals are 75 minutes late."""
    random = np.random.default_rng(0)
    flights = made_up.busy_day(1200, random)
    stands, rules = made_up.stands_and_rules(250, random)
    tables = {"stands": stands, "neighbours": rules}
    offblock.stands(flights.head(5), airport=made_up.AIRPORT, at=made_up.AT, **tables)
    plan, row = _timed_plan("Plan", flights, made_up.AT, tables)
    now = made_up.at_minute(REPLANNED_AT_MIN)
    later = made_up.as_flown(flights, now, LATE_ARRIVALS, LATE_BY_MIN)
    _, again = _timed_plan("Re-plan", later, now, tables | {"plan": plan.table})
    header = ["", "Aircraft", "With a stand", "At a bridge", "Moves", "Call, s", "Its CPU, s", "Command, s"]
    print_table(header, [row, again])
    flight, stand = plan.table.select("flight", "stand").row(600)
    print(
        f"\n{len(rules):,} neighbour rules. A move by hand is checked in {timed(plan.check, {flight: stand})[1]:.2f} s."
    )


def _timed_plan(name, flights, at, tables):
    began = time.process_time()
    plan, call_s = timed(offblock.stands, flights, airport=made_up.AIRPORT, at=at, **tables)
    cpu_s = time.process_time() - began
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{name}.parquet") for name in ("flights", *tables)}
        for table, path in zip((flights, *tables.values()), paths.values(), strict=True):
            table.write_parquet(path)
        options = [word for name in tables for word in (f"--{name}", paths[name])]
        scope = ["--airport", made_up.AIRPORT, "--at", at.isoformat(), "--out", Path(folder, "out.csv")]
        command_s = timed(command, "stands", paths["flights"], *options, *scope)[1]
    counts = (len(plan.table), plan.after.with_stand, plan.after.at_bridge, len(plan.moves))
    return plan, [name, *(f"{count:,}" for count in counts), *(f"{each:.1f}" for each in (call_s, cpu_s, command_s))]


def exact(problems=40):
    """Small made-up problems with neighbour rules, against a model with a constraint for each pair."""
    equal = 0
    for seed in range(problems):
        random = np.random.default_rng(seed)
        flights, (stands, rules) = made_up.busy_day(24, random), made_up.stands_and_rules(6, random)
        after = plan_stands(made_up.stays_of(flights), read_apron(stands, rules), Wishes(gap_min=20)).after
        equal += (after.with_stand, after.at_bridge) == optimum(flights, stands, rules, 20)
    print(f"{equal} of {problems} equal the exact optimum")


def at_pudong(workbook):
    flights, gates = pudong.tables(Path(workbook))
    plan, seconds = timed(offblock.stands, flights, stands=gates, **pudong.OPTIONS)
    print(f"{plan.after.with_stand} of {len(plan.table)} have a gate; proved: {plan.is_best}; {seconds:.1f} s")


def hubs(path, first, days, cache=None):
    """Each day is planned at 05:00 and again every half hour, and is then replayed with the actual times."""
    minutes, changes, turns = Counter(), Counter(), 0
    for day in hub_days(path, date.fromisoformat(first), int(days), cache and Path(cache)):
        turns += len(day.turns)
        for name, (stand, changed) in _plans(day).items():
            minutes[name] += conflict_minutes(day.turns, stand)
            changes[name] += changed
    print_table(
        [f"{turns:,} turnarounds", "Minutes of conflict", "Changes of stand"],
        [(name, f"{minutes[name]:,}", f"{changes[name]:,}") for name in minutes],
    )


def _plans(day):
    """For each planner, the stand at which each turnaround came in, and the number of changes."""
    count = stands_peers.stands_needed(day.turns)
    even = stands_peers.even_gaps(day.turns, count)
    ours, _ = _followed(day, day.stays[:1], np.full(len(even), -1), count, _our_plan)
    return {
        "Even gaps, kept all day": (even, 0),
        "offblock, kept all day": (ours, 0),
        "Even gaps, re-planned on A-CDM estimates": _followed(day, day.stays[1:], even, count, stands_peers.replan),
        "offblock's first plan, re-planned so": _followed(day, day.stays[1:], ours, count, stands_peers.replan),
        "offblock, re-planned": _followed(day, day.stays[1:], ours, count, _our_plan),
    }


def _followed(day, instants, first_plan, count, replan):
    plan, changes = first_plan.copy(), 0
    for stays in instants:
        rows = stays.table["leg"].replace_strict(day.turns["leg"], range(len(plan))).to_numpy().astype(int)
        if len(rows):
            new = replan(stays, plan[rows], count)
            changes += int(((new != plan[rows]) & (plan[rows] >= 0)).sum())
            plan[rows] = new
    return plan, changes


def _our_plan(stays, old, count):
    """An aircraft for which no stand is free keeps the one that it had, and its conflict counts."""
    names = pl.Series([str(stand) if stand >= 0 else None for stand in old], dtype=pl.String)
    apron = Apron([Stand(str(stand)) for stand in range(count)])
    plan = plan_stands(stays.with_columns(old_stand=names), apron, Wishes(gap_min=0, seconds=15))
    return np.array([int(name or was) for name, was in zip(plan.allocation.stands, old, strict=True)])


if __name__ == "__main__":
    {"speed": speed, "exact": exact, "pudong": at_pudong, "hubs": hubs}[sys.argv[1]](*sys.argv[2:])
