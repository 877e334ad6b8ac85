"""The manual's figures on vehicles and staff. Run from the checkout:

    python -m benchmarks.resources hubs FILE FIRST_DAY
    python -m benchmarks.resources tasks
    python -m benchmarks.resources speed

FILE is a month of US flights. `hubs` scores four days from FIRST_DAY. The other two parts use simulated flights.
"""

import sys
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import product
from time import process_time
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from polars import col

import offblock
from benchmarks.measure import print_table, timed
from offblock.ops.airports import zone_of
from offblock.ops.instants import minute_of, to_minutes

HUBS = (("WN", "DEN"), ("AA", "CLT"), ("AS", "SEA"))
DAYS = 4
ASKED_AT_HOURS = (8, 11, 14, 17)
HOURS = 3
LEVELS = np.array([0.1, 0.5, 0.9])

NEEDS = pl.DataFrame(
    [("tug", "offblock", -10, 20, 1), ("unloading team", "inblock", 0, 25, 1)],
    ["resource", "anchor", "start", "minutes", "count"],
    orient="row",
)
COLUMNS_OF_ANCHOR = {"offblock": ("origin", "sobt", "aobt"), "inblock": ("destination", "sibt", "aibt")}


def most_at_once(starts, ends, at):
    """In each quarter-hour after `at`."""
    minutes = minute_of(at) + np.arange(60 * HOURS)
    begun, over = (np.searchsorted(np.sort(times), minutes, "right") for times in (starts, ends))
    return (begun - over).reshape(-1, 15).max(axis=1)


def instants(airport, days):
    return [
        datetime.combine(day, time(hour), ZoneInfo(zone_of(airport))).astimezone(UTC)
        for day, hour in product(days, ASKED_AT_HOURS)
    ]


def ranges(plan, resource):
    return plan.table.filter(resource=resource).select("^need_q.*$").to_numpy()


def scores(truths, forecasts):
    """The mean pinball loss, and how often the 90% level was enough."""
    miss = np.concatenate(truths)[:, None] - np.concatenate(forecasts)
    return f"{np.maximum(LEVELS * miss, (LEVELS - 1) * miss).mean():.3f}", f"{(miss[:, -1] <= 0).mean():.1%}"


def by_timetable(flights, need, airport, earlier, asked):
    """The true need at each asked instant, and the timetable's, moved by each hour's usual delay and widened."""
    side, scheduled, actual = COLUMNS_OF_ANCHOR[need["anchor"]]
    here = flights.filter(col(side) == airport)
    delay = (col(actual) - col(scheduled)).filter(col(scheduled) < asked[0]).median().over(col(scheduled).dt.hour())
    expected = here.select(col(scheduled) + delay.fill_null(timedelta())).to_series()
    happened = here.filter(~col("cancelled"), ~col("diverted") | (side == "origin"))[actual].drop_nulls()

    def need_of(times, at):
        starts = to_minutes(times) + need["start"]
        return most_at_once(starts, starts + need["minutes"], at)

    errors = np.quantile([need_of(happened, at) - need_of(expected, at) for at in earlier], LEVELS)
    return [need_of(happened, at) for at in asked], [(need_of(expected, at)[:, None] + errors).clip(0) for at in asked]


def hubs(path, first_day):
    """Cancelled flights are left in, and each is known only from its scheduled time."""
    month, first = offblock.read(path), date.fromisoformat(first_day)
    truths = {resource: [] for resource in NEEDS["resource"]}
    forecasts = {pair: [] for pair in product(truths, ("timetable", "rule", "base"))}
    for carrier, airport in HUBS:
        ops = replace(month, flights=month.flights.filter(carrier=carrier))
        asked = instants(airport, [first + timedelta(days=n) for n in range(DAYS)])
        earlier = instants(airport, [first.replace(day=day) for day in range(1, first.day)])
        for need in NEEDS.to_dicts():
            truth, timetable = by_timetable(ops.flights, need, airport, earlier, asked)
            truths[need["resource"]] += truth
            forecasts[need["resource"], "timetable"] += timetable
        rule = offblock.fit(ops.between(ops.span[0], earlier[-1]), model="rule")
        for (name, model), at in product({"rule": rule, "base": offblock.load("base")}.items(), asked):
            plan = offblock.resources(ops, model=model, needs=NEEDS, airport=airport, at=at, hours=HOURS)
            for resource in truths:
                forecasts[resource, name].append(ranges(plan, resource))
    rows = [(*pair, *scores(truths[pair[0]], each)) for pair, each in forecasts.items()]
    print_table(["Need", "Forecast", "Pinball loss", "90% level is enough"], rows)


def tasks():
    """Proposed needs against the logged tasks of later days, beside the same hours of the seven days before."""
    ops = offblock.simulate(days=24, aircraft=60, seed=1)
    first = ops.span[0].date() + timedelta(days=14)
    asked = instants("ORD", [first + timedelta(days=n) for n in range(8)])
    needs = offblock.resources(ops, airport="ORD", at=asked[0], hours=HOURS).needs
    plans = [offblock.resources(ops, needs=needs, airport="ORD", at=at, hours=HOURS) for at in asked]
    logged = ops.tasks.join(ops.flights.filter(origin="ORD"), "id", "semi").filter(col("start") <= col("end"))
    rows = []
    for task in needs["resource"].unique(maintain_order=True):
        starts, ends = (to_minutes(logged.filter(task=task.replace(" ", "_"))[side]) for side in ("start", "end"))
        truth = [most_at_once(starts, ends, at) for at in asked]
        last_week = [[most_at_once(starts, ends, at - timedelta(days=n)) for n in range(1, 8)] for at in asked]
        usual = [np.quantile(days, LEVELS, axis=0).T for days in last_week]
        rows.append((task, *scores(truth, usual), *scores(truth, [ranges(plan, task) for plan in plans])))
    print_table(["Simulated task", "Loss, last week", "90% enough", "Loss, proposed needs", "90% enough"], rows)


def speed():
    """A day at a large hub, with 30 resources of two rows each, and a choice of three lengths of shift."""
    ops = offblock.simulate(days=4, aircraft=450, apron=False)
    at = instants("ORD", [ops.span[0].date() + timedelta(days=2)])[0]
    needs = pl.concat(NEEDS.with_columns(col("start") - n, resource=pl.lit(f"team {n}")) for n in range(30))
    departures = len(ops.between(at, at + timedelta(days=1)).flights.filter(origin="ORD"))
    before_s = process_time()
    _, wall_s = timed(offblock.resources, ops, needs=needs, airport="ORD", at=at, hours=24, shift_hours=(4, 6, 8))
    figures = (f"{departures:,}", f"{wall_s:.1f}", f"{process_time() - before_s:.1f}")
    print_table(["Simulated departures", "Seconds", "CPU seconds"], [figures])


if __name__ == "__main__":
    {"hubs": hubs, "tasks": tasks, "speed": speed}[sys.argv[1]](*sys.argv[2:])
