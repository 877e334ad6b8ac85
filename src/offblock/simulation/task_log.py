"""A run's task times as an airport would have logged them: some as single points, some lost, and a few wrong."""

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats
from offblock.ops.instants import to_times
from offblock.simulation.flying import Run
from offblock.simulation.work import TASKS, VEHICLE_TASKS

TIMES = ("start", "end", "vehicle_arrived")

VEHICLE_SETUP_MIN = 0.5
"""A vehicle is on the stand this long before its task starts."""

SINGLE_POINTS = ("crew_arrival", "water", "lavatory", "cabin_close", "hold_close")
"""Only the end of these is logged."""

ARRIVAL_TASKS = ("chocks_on", "bridge_on", "deboarding")
DEPARTURE_TASKS = ("crew_arrival", "boarding", "cabin_close", "hold_close", "chocks_off")
SERVICE_TASKS = tuple(task for task in TASKS if task not in (*ARRIVAL_TASKS, *DEPARTURE_TASKS))
LOST_TOGETHER_SHARE = 0.85
"""This share of the lost times go with all the others of their group, as when one team keeps no record of a turn."""

WRONG_PER_LOST = 0.015
WRONG_BY_MIN = (10, 60)
"""For each lost time, so many are typed wrongly. Such a start is too early, and such an end too late."""


def logged_tasks(run: Run, lost: float) -> pl.DataFrame:
    """The columns `leg`, `task`, `start`, `end` and `vehicle_arrived`. Each time is lost with the chance `lost`."""
    rng = run.reporting_rng
    count = len(run.legs)
    times = {task: (run.apron.start[task], run.apron.end[task]) for task in TASKS}
    chocks_off = np.where(run.uses_apron, run.aobt, np.nan)
    times["chocks_off"] = (chocks_off, chocks_off)

    together_chance = lost * LOST_TOGETHER_SHARE
    # This makes the chance of being lost in one way or the other come to `lost`.
    alone_chance = (lost - together_chance) / (1 - together_chance)
    lost_with_group: dict[str, Bools] = {}
    for group in (ARRIVAL_TASKS, SERVICE_TASKS, DEPARTURE_TASKS):
        lost_with_group |= dict.fromkeys(group, rng.random(count) < together_chance)

    def logged(task: str, minutes: Floats) -> Floats:
        is_lost = lost_with_group[task] | (rng.random(count) < alone_chance)
        return np.where(is_lost, np.nan, np.round(minutes))

    def slips_min() -> Floats:
        return np.where(rng.random(count) < lost * WRONG_PER_LOST, rng.choice(WRONG_BY_MIN, count), 0.0)

    never = np.full(count, np.nan)
    logs = []
    for task, (true_start, true_end) in times.items():
        start = never if task in SINGLE_POINTS else true_start - slips_min()
        vehicle_arrived = start - VEHICLE_SETUP_MIN if task in VEHICLE_TASKS else never
        logs.append([logged(task, start), logged(task, true_end + slips_min()), logged(task, vehicle_arrived)])

    minutes = np.stack(logs, axis=1)  # Its axes are the column, the task and the leg.
    tasks, legs = np.nonzero(np.isfinite(minutes).any(axis=0))
    columns = {name: to_times(each[tasks, legs]) for name, each in zip(TIMES, minutes, strict=True)}
    return pl.DataFrame({"leg": legs, **columns, "task": pl.Series(list(times)).gather(tasks)})
