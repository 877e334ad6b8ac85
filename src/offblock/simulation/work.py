"""How long each task truly takes, and when the clock lets it start."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from offblock.core.arrays import Floats
from offblock.handling.process import Process

PROCESS = Process.default(["deicing"])
TASKS = [task for task in PROCESS.tasks if task != "chocks_off"]
"""The work that makes an aircraft ready. Its chocks come off when air traffic control lets it go."""

VEHICLE_TASKS = ("cleaning", "catering", "fuelling", "water", "lavatory", "deicing")
SPREAD = 0.22
"""The standard deviation of the logarithm of a task's time."""


def usual_minutes(size: Floats, passengers: Floats, bags: Floats) -> dict[str, Floats]:
    """Each task's median time."""
    one = np.ones_like(size)
    return {
        "chocks_on": one,
        "bridge_on": 1.5 * one,
        "deboarding": 1 + 7 * size**1.5,
        "cleaning": 11 * size,
        "catering": 14 * size,
        "fuelling": 11.5 * size,
        "boarding": 3 + passengers / 10,
        "cabin_close": 2 * one,
        "unloading": 14 * size,
        "loading": 6 + bags / 8,
        "hold_close": 2 * one,
        "water": 7 * size,
        "lavatory": 8 * size,
        "inspection": 18 * size,
        "deicing": 9 * size,
    }


@dataclass(frozen=True)
class Work:
    """The chance in each turn, drawn before the run so that a change to the apron leaves it as it was."""

    minutes: dict[str, Floats]
    approach_min: dict[str, Floats]
    """From when the task may start, and has its vehicle, until it does."""
    opens_min: dict[str, Floats]
    """Minutes after SOBT before which the task is not called for."""
    last_passenger_min: Floats
    """Minutes after SOBT before which boarding cannot end."""


def draw_work(
    size: Floats, passengers: Floats, bags: Floats, extra_minutes: Mapping[str, float], rng: np.random.Generator
) -> Work:
    count, usual = len(size), usual_minutes(size, passengers, bags)
    minutes: dict[str, Floats] = {task: usual[task] * rng.lognormal(0, SPREAD, count) for task in TASKS}
    minutes["inspection"] += np.where(rng.random(count) < 0.015, rng.exponential(60, count), 0)
    for task, extra in extra_minutes.items():
        minutes[task] = np.maximum(minutes[task] + extra, 0)
    approach: dict[str, Floats] = {
        task: rng.uniform(1, 3, count) if task in VEHICLE_TASKS else rng.exponential(0.4, count) for task in TASKS
    }
    approach["chocks_on"] = np.zeros(count)
    opens = {
        **dict.fromkeys(("catering", "fuelling", "water", "inspection"), -100 * size),
        "boarding": -12 - 18 * size + rng.normal(0, 1.5, count),
        "loading": -18 - 18 * size + rng.normal(0, 2, count),
    }
    last_passenger = np.where(rng.random(count) < 0.07, rng.exponential(9, count) - 6, -np.inf)
    return Work(minutes, approach, opens, last_passenger)
