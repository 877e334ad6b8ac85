"""Tracing each departure's lateness to the events of its aircraft's day.

A departure starts with the chance of being late that its place in the schedule gives it. Each off-block and in-block
of the aircraft's earlier legs moves that chance, and its own turnaround takes it to 0 or 1. Every move is credited to
the event that made it. The credits therefore add up to the late departures exactly, and a late first flight is
charged with the later flights that it made late.

The chance at each step is read from the *spare* minutes: those that the departure's turn would have beyond the minimum
if nothing more went wrong.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Floats, Ints
from offblock.ops.replay import leaves
from offblock.punctuality.change.departures import OUTSIDE_CAUSES

MOST_LEGS_BACK = 5
"""The leg this far back answers for whatever it inherited."""

SPARE_MIN = np.arange(-90, 121)
SMOOTHING_MIN = 4
SMALLEST_WEIGHT = 1e-9

EFFECTS = ("on_stand", "block_times", "knock_on", *OUTSIDE_CAUSES)


class Step(NamedTuple):
    """One event for each of some departures, and the spare minutes that it left them."""

    event: str
    legs_back: int
    departures: Ints
    roots: Ints
    """The rows of the legs on which the events happened."""
    spare_min: Floats

    @property
    def places(self) -> Ints:
        """The place of each spare time in SPARE_MIN."""
        return np.asarray(np.clip(np.rint(self.spare_min), SPARE_MIN[0], SPARE_MIN[-1]) - SPARE_MIN[0], dtype=int)


def steps(legs: pl.DataFrame) -> Iterator[Step]:
    """The events before each counted turnaround, in the order in which they happened."""
    inbound = legs["inbound"].cast(pl.Int64).fill_null(-1).to_numpy()
    slack_min, offblock, inblock = legs.select("slack_min", "offblock_delay", "inblock_delay").to_numpy().T
    departures = np.flatnonzero(legs["counted"].to_numpy() & (inbound >= 0))
    # Row k of the line holds the leg that was flown k legs before each departure.
    line = np.full((MOST_LEGS_BACK + 1, len(departures)), -1)
    line[0] = departures
    for back in range(MOST_LEGS_BACK):
        line[back + 1] = np.where(line[back] >= 0, inbound[line[back]], -1)

    def spare_min(lines: Ints, legs_back: int, delay_min: Floats) -> Floats:
        """Replay the legs between, with no new delay. Each time is in minutes after its own schedule."""
        for between in lines[legs_back - 1 : 0 : -1]:
            passed_on = leaves(np.zeros_like(delay_min), delay_min, -slack_min[between])
            delay_min = np.where((between >= 0) & (inbound[between] >= 0), passed_on, 0)
        return np.asarray(slack_min[lines[0]] - delay_min)

    yield Step("schedule", 0, departures, departures, spare_min(line, MOST_LEGS_BACK, np.zeros(len(departures))))
    for back in range(MOST_LEGS_BACK, 0, -1):
        for event, delay_min in (("offblock", offblock), ("inblock", inblock)):
            lines = line[:, (line[back] >= 0) & ~np.isnan(delay_min[line[back]])]
            yield Step(event, back, lines[0], lines[back], spare_min(lines, back, delay_min[lines[back]]))


class Chances:
    """The chance of leaving late by the spare minutes at each step, learned from both periods together."""

    def __init__(self) -> None:
        self._counts: dict[tuple[str, int], Floats] = defaultdict(lambda: np.zeros((2, len(SPARE_MIN))))

    def learn(self, legs: pl.DataFrame) -> None:
        late = legs["late"].to_numpy()
        for step in steps(legs):
            places = step.places
            counts = self._counts[step.event, step.legs_back]
            counts[0] += np.bincount(places, minlength=len(SPARE_MIN))
            counts[1] += np.bincount(places, late[step.departures], len(SPARE_MIN))

    def after(self, step: Step) -> Floats:
        from scipy.ndimage import gaussian_filter1d
        from scipy.optimize import isotonic_regression

        flights, late = gaussian_filter1d(self._counts[step.event, step.legs_back], SMOOTHING_MIN, axis=1)
        weights = flights + SMALLEST_WEIGHT
        # More time to spare never makes a flight later.
        chances: Floats = isotonic_regression(late / weights, weights=weights, increasing=False).x
        return chances[step.places]


def root_effects(legs: pl.DataFrame, chances: Chances) -> pl.DataFrame:
    """The counted legs and those before them, with the late departures that each of EFFECTS is charged with.

    A leg that is not counted itself takes the `day` of a departure that it bore on.
    """
    count = len(legs)
    has_offblock = legs["offblock_delay"].is_not_null().to_numpy()
    chance = np.zeros(count)
    credits = {event: np.zeros(count) for event in ("schedule", "offblock", "inblock")}
    bears_on = np.full(count, -1)
    for step in steps(legs):
        moved_to = chances.after(step)
        credits[step.event] += np.bincount(step.roots, moved_to - chance[step.departures], count)
        chance[step.departures] = moved_to
        bears_on[step.roots] = step.departures
    counted = legs["counted"].to_numpy()
    bears_on = np.where(counted, np.arange(count), bears_on)

    effects = legs.with_columns(
        day=legs["day"].gather(bears_on),
        on_stand=credits["offblock"] + legs["late"].to_numpy() - chance,
        block_times=credits["inblock"] * has_offblock,
        # A log of one station shows that an aircraft came late, but not why.
        inherited=credits["schedule"] + credits["inblock"] * ~has_offblock,
    ).filter(bears_on >= 0)
    harm = col("on_stand").clip(0)
    return effects.with_columns(
        *(col(name) * harm for name in OUTSIDE_CAUSES),
        knock_on=col("inherited") + col("knock_on") * harm,
        on_stand=col("on_stand") - pl.sum_horizontal("knock_on", *OUTSIDE_CAUSES) * harm,
    ).select("day", "counted", "kind", "carrier", "origin", "destination", "hour", *EFFECTS)
