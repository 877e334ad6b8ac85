"""The figures on why punctuality changed, in docs/accuracy.md.

python -m benchmarks.punctuality_change planted [--first-seed 100] [--runs 20]
python -m benchmarks.punctuality_change real BTS_FOLDER
"""

import argparse
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
from polars import col

import offblock
from benchmarks.measure import print_table
from offblock import simulation
from offblock.handling.task_names import task_title
from offblock.ops.standards import MinimumTurns
from offblock.punctuality.knock_on import with_knock_on
from offblock.punctuality.legs import legs_of
from offblock.simulation.airline import AIRPORTS
from offblock.simulation.flying import Run

DAYS = 28
UNCHANGED_TIMES = 3
"""False alarms are rare, so there are this many times as many runs with no change."""
AIRCRAFT = 40
FIRST_DAY = date(2024, 1, 8)

SLOWER_TASKS = ("boarding", "cleaning", "catering", "deboarding")
SLOWER_BY_MIN = {"task": 10, "much_slower_task": 15}
FIRST_WAVE_MEAN_MIN = 12
BAD_AIRPORT_MEAN_MIN = 30
LONGER_FLIGHT_MIN = 10
CODES = [airport.code for airport in AIRPORTS]
GOOD, BAD = CODES.index("STL"), CODES.index("DTW")
"""These two are equally far from the hub, so traffic can move between them with no other change."""

PLANTED = {
    "task": "turnarounds",
    "much_slower_task": "turnarounds",
    "first_wave": "first_wave",
    "traffic": "mix",
    "block": "block_times",
    "none": None,
}
"""Each change, with the cause that should come first."""


def slower_task(seed: int) -> str:
    return SLOWER_TASKS[seed % len(SLOWER_TASKS)]


def planted_log(change: str, seed: int, days: int = DAYS, aircraft: int = AIRCRAFT):
    """Two simulated periods of one airline, each with its own weather and luck. The second has the change."""
    rng = np.random.default_rng([seed, 1])

    class PlantedRun(Run):
        def _play(self, all_days, first_midnight):
            legs = self.legs
            is_later = legs.day >= days
            self.held_min = np.zeros(len(legs))
            if change in SLOWER_BY_MIN:
                self.work.minutes[slower_task(seed)][is_later] += SLOWER_BY_MIN[change]
            elif change == "block":
                self.luck.air_min[is_later] += LONGER_FLIGHT_MIN
            elif change == "first_wave":
                is_first = np.diff(legs.day, prepend=-1) != 0
                self.held_min = rng.exponential(FIRST_WAVE_MEAN_MIN, len(legs)) * (is_first & is_later)
            elif change == "traffic":
                for airports in (legs.origin, legs.destination):
                    airports[is_later & (airports == GOOD)] = BAD
                self.held_min = rng.exponential(BAD_AIRPORT_MEAN_MIN, len(legs)) * (legs.origin == BAD)
            super()._play(all_days, first_midnight)

        def _depart(self, leg, ready):
            super()._depart(leg, ready + self.held_min[leg])

    with patch.object(simulation, "Run", PlantedRun):
        return simulation.simulate(days=2 * days, aircraft=aircraft, seed=seed, start=FIRST_DAY.isoformat())


def compared(log, days: int = DAYS):
    start, end = (FIRST_DAY + timedelta(days=count * days) for count in (1, 2))
    return offblock.punctuality(log, start=start.isoformat(), end=end.isoformat())


def with_single_milestones(log):
    """The log as many real ones are, with only the end of each task."""
    ends = log.tasks.drop_nulls("end").with_columns(start=pl.lit(None, log.tasks.schema["start"]))
    return replace(log, tasks=ends)


def plain_first(log, found) -> str:
    """The usual report's answer: the kind of delay whose minutes for each departure rose most.

    The kinds are knock-on delay, and a departure's own delay in the first wave or later.
    """
    legs = with_knock_on(legs_of(log, MinimumTurns())).drop_nulls("late_min")
    own_min = col("late_min") - col("knock_on_min")
    means = legs.group_by(is_later=col("local").dt.date() >= found.why.days[0]).agg(
        knock_on=col("knock_on_min").mean(),
        first_wave=(own_min * col("first_of_day")).mean(),
        turnarounds=(own_min * ~col("first_of_day")).mean(),
    )
    rises = means.sort("is_later").drop("is_later").select(pl.all().diff().last()).row(0, named=True)
    return max(rises, key=rises.get)


def planted(first_seed: int, count: int, make_log=planted_log) -> None:
    rows = []
    for change, cause in PLANTED.items():
        runs = []
        seeds = range(first_seed, first_seed + (count if cause else UNCHANGED_TIMES * count))
        for seed in seeds:
            log = make_log(change, seed)
            found = compared(log)
            why = found.why
            first = why.table.filter(factor="cause").row(0, named=True)
            runs.append(
                {
                    "points": why.points,
                    "first": first["group"] == cause,
                    "sure": first["group"] == cause and bool(first["significant"]),
                    "task": task_title(slower_task(seed)) in why.sentence,
                    "end": change in SLOWER_BY_MIN
                    and task_title(slower_task(seed)) in compared(with_single_milestones(log)).why.sentence,
                    "plain": plain_first(log, found) == cause,
                    "any": bool(why.significant or why.table["significant"].any() or why.tasks["significant"].any()),
                }
            )
        sums = pl.DataFrame(runs).sum().row(0, named=True)
        counts = [sums[name] for name in ("first", "sure", "task", "end", "plain", "any")]
        rows.append([change, f"{sums['points'] / len(seeds):+.1f}", *(f"{hits}/{len(seeds)}" for hits in counts)])
    headings = [
        "Planted (simulated)",
        "Points",
        "Comes first",
        "And significant",
        "Task named",
        "From ends alone",
        "Plain minutes",
    ]
    print_table([*headings, "Anything significant"], rows)


def real(folder: Path) -> None:
    log = offblock.read([folder / "2021-12.parquet", folder / "2022-12.parquet"])
    for start, end, against, carrier in (
        ("2022-12-01", "2023-01-01", "last-year", None),
        ("2022-12-21", "2022-12-28", None, "WN"),
        ("2021-12-08", "2021-12-15", None, None),
    ):
        why = offblock.punctuality(log, start=start, end=end, against=against, carrier=carrier).why
        print(why.sentence)
        causes = why.table.filter(factor="cause").select("group", col("points", "margin").round(2), "significant")
        print_table(causes.columns, [list(map(str, row)) for row in causes.rows()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["planted", "real"])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--runs", type=int, default=20)
    given = parser.parse_args()
    if given.part == "planted":
        planted(given.first_seed, given.runs)
    else:
        real(given.folder)
