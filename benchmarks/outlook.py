"""The figures of the day ahead in docs/accuracy.md. Run from the checkout:

    python -m benchmarks.outlook PART MODEL FILE FIRST_DAY

PART is `totals`, `flights`, `connections`, `swaps` or `speed`. FILE is a month of US flights, and MODEL has learned
only from the days before FIRST_DAY. `python -m benchmarks.outlook simulator` needs no file.
"""

import sys
import tempfile
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from polars import col

import offblock
from benchmarks.measure import command, median_s, print_table, timed
from offblock.forecast.events import Event
from offblock.forecast.moments import cases_at
from offblock.forecast.outcomes import outcomes_of
from offblock.ops.flight_id import FLIGHT_ID
from offblock.ops.instants import instant, minute_of
from offblock.outlook import Hold, Outlook, Swap
from offblock.outlook.scoring import mean_scores, outlook_errors
from tests.outlook import replays

LEVELS = (np.arange(50) + 0.5) / 50
HUBS = ("DEN", "ORD", "DFW", "CLT")
MINIMUM_CONNECTION_MIN = 30
BAND_LIMITS = (0.05, 0.2, 0.5, 0.8)


def instants(ops, first, hours=(18,), every=1):
    """These hours, in UTC, of the days from `first` whose next 12 hours are in the log."""
    days = range(0, (ops.span[1] - first).days + 1, every)
    times = [first + timedelta(days=day, hours=hour) for day in days for hour in hours]
    return [at for at in times if at + timedelta(hours=12) <= ops.span[1]]


def totals(model, ops, first):
    """What `backtest` reports of the outlook, at 12:00 UTC on every day, and each carrier's bias in minutes."""
    errors = pl.concat(outlook_errors(model.model, ops, at) for at in instants(ops, first, hours=(12,)))
    scores = mean_scores(errors)
    rows = [(row[0], row[1], f"{row[2]:,}", *(f"{value:.2f}" for value in row[3:])) for row in scores.rows()]
    print_table(scores.columns, rows)
    minutes = errors.filter(by="carrier", measure="delay_min")
    bias = minutes.group_by("group").agg(ratio=(col("median") / col("actual")).median()).sort("ratio")
    print_table(["Carrier", "Median over actual, on the middle day"], [(name, f"{x:.2f}") for name, x in bias.rows()])


def flights(model, ops, first):
    """The CRPS of each flight's share of the scenarios, beside that of its own forecast, by hours ahead."""
    parts = []
    for at in instants(ops, first, every=3):
        day = Outlook.of(model.model, ops, at, hours=6)
        for event in (Event.OFFBLOCK, Event.INBLOCK):
            cases = cases_at(ops, at, event=event)
            cases = cases[np.isfinite(outcomes_of(cases)) & np.isin(cases.rows, day.legs.array("row"))]
            place = np.argsort(day.legs.array("row"))
            rows = place[np.searchsorted(day.legs.array("row")[place], cases.rows)]
            scenarios = day.scenarios.as_forecast()
            times = scenarios.inblock(rows) if event.is_arrival else scenarios.offblock[rows]
            drawn = np.quantile(times + (day.legs.zero - cases.due)[:, None], LEVELS, axis=1).T
            forecast = model.model.predict(cases).delay
            own = np.column_stack([forecast.quantile(level) for level in LEVELS])
            scores = {"own": _crps(own, outcomes_of(cases)), "scenarios": _crps(drawn, outcomes_of(cases))}
            ahead = np.clip((cases.due - cases.now) // 120 * 2, 0, 4)
            parts.append(pl.DataFrame({"event": event.value, "ahead": ahead, **scores}))
    means = (
        pl.concat(parts).group_by("event", "ahead").agg(pl.len(), col("own", "scenarios").mean()).sort("event", "ahead")
    )
    print_table(
        ["Event", "Hours ahead", "Flights", "Own CRPS", "Scenarios' CRPS", "Ratio"],
        [
            (event, f"{ahead:.0f} to {ahead + 2:.0f}", f"{count:,}", f"{own:.2f}", f"{drawn:.2f}", f"{drawn / own:.3f}")
            for event, ahead, count, own, drawn in means.rows()
        ],
    )


def _crps(quantiles, actual):
    miss = actual[:, None] - quantiles
    return 2 * np.maximum(LEVELS * miss, (LEVELS - 1) * miss).mean(axis=1)


def connections(model, ops, first):
    """Every pair of one carrier's flights at a hub with 35 to 90 scheduled minutes between them, six hours ahead."""
    parts = []
    for at in instants(ops, first, every=2):
        legs = ops.between(at - timedelta(hours=12), at + timedelta(hours=8)).flights.with_columns(FLIGHT_ID)
        arriving = legs.filter(col("destination").is_in(HUBS), col("sibt").is_between(at, at + timedelta(hours=6)))
        pairs = arriving.join(legs, left_on=["carrier", "destination"], right_on=["carrier", "origin"], suffix="_out")
        pairs = pairs.filter((col("sobt_out") - col("sibt")).dt.total_minutes().is_between(35, 90))
        made = col("aibt") + timedelta(minutes=MINIMUM_CONNECTION_MIN) <= col("aobt_out")
        missed = col("cancelled") | col("cancelled_out") | ~made.fill_null(False)
        table = pairs.select(inbound="id", outbound="id_out", minimum_connection=MINIMUM_CONNECTION_MIN)
        said = Outlook.of(model.model, ops, at, hours=8).connections(table)["p_missed"]
        parts.append(pairs.select(missed=missed, said=said).drop_nulls())
    pairs = pl.concat(parts)
    names = np.array([f"{low:.0%} to {high:.0%}" for low, high in pairwise([0, *BAND_LIMITS, 1])])
    bands = pairs.group_by(band=pl.Series(names[np.searchsorted(BAND_LIMITS, pairs["said"])]))
    bands = bands.agg(pl.len(), col("said", "missed").mean()).sort("said")
    rows = [*bands.rows(), ("all", len(pairs), pairs["said"].mean(), pairs["missed"].mean())]
    print_table(
        ["Chance given", "Pairs", "Mean chance", "Missed"],
        [(band, f"{count:,}", f"{said:.1%}", f"{missed:.1%}") for band, count, said, missed in rows],
    )


def swaps(model, ops, first):
    """Southwest's days, replayed with the swaps advised at noon in Chicago, and with those of the plain rule."""
    rows = []
    for at in instants(ops, first):
        day = Outlook.of(model.model, ops, at, carrier="WN")
        advice = day.advise(interchangeable=True)
        replay = replays.Replay(ops, at)
        saved = replay.saved(replays.advised_swaps(advice)).sum()
        plain = [replay.saved(replays.first_idle_swaps(day, must_stay_on_time=each)).sum() for each in (True, False)]
        rows.append((f"{at:%Y-%m-%d}", len(advice.rows), advice.rows["saves_min"].sum(), saved, *plain))
    rows.append(("All", *np.sum([row[1:] for row in rows], axis=0)))
    print_table(
        ["Day", "Swaps", "Claimed", "Saved", "First idle, if its flight stays on time", "First idle"],
        [(row[0], *(f"{value:,.0f}" for value in row[1:])) for row in rows],
    )
    _, _, claimed, saved, *plain = rows[-1]
    print(f"\nSaved {saved / max(plain):.2f} times the better plain rule, and {saved / claimed:.2f} times the claim.")


def simulator():
    """Simulated days, run again with the same luck and with the swaps advised at noon."""
    start = instant("2024-01-08")
    size = {"days": 28, "aircraft": 150, "seed": 7, "apron": False}
    ops = offblock.simulate(**size)
    first = start + timedelta(days=14)
    model = offblock.fit(ops.between(start, first))
    count = claimed = saved = 0
    for at in instants(ops, first):
        advice = offblock.advise(model, ops, at=at)
        count += len(advice.rows)
        claimed += advice.rows["saves_min"].sum()
        saved += replays.saved_in_simulator(advice, **size, first_midnight=minute_of(start))
    print(
        f"Simulated: {count} swaps claimed {claimed:,.0f} minutes and saved {saved:,.0f}: {saved / claimed:.2f} times."
    )


def speed(model_file, file, first):
    at = first + timedelta(days=1, hours=12)
    with tempfile.TemporaryDirectory() as folder:
        given = (model_file, file, "--at", at.isoformat(), "--out", Path(folder) / "out.parquet")
        for name, *words in (("outlook",), ("advise", "--carrier", "WN", "--interchangeable")):
            runs = [timed(command, name, *given, *words) for _ in range(3)]
            print(f"offblock {name} {' '.join(words)}: {np.median([s for _, s in runs]):.1f} s, {runs[0][0]:.2f} GB")
    day = offblock.outlook(model_file, file, at=at)
    swap = day.advise(interchangeable=True).rows.row(0, named=True)
    for action in (Hold(swap["id"], 30), Swap(swap["id"], swap["other_id"])):
        print(f"what-if, {type(action).__name__}: {1000 * median_s(day.what_if, action, repeats=9):.0f} ms")


if __name__ == "__main__":
    part, *arguments = sys.argv[1:]
    if part == "simulator":
        simulator()
    elif part == "speed":
        speed(arguments[0], arguments[1], instant(arguments[2]))
    else:
        work = {each.__name__: each for each in (totals, flights, connections, swaps)}[part]
        work(offblock.load(arguments[0]), offblock.read(arguments[1]), instant(arguments[2]))
