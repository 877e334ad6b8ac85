"""Learning a `Step` for each event of the turn, from turns with most of their times missing."""

from collections.abc import Sequence

import numpy as np

from offblock.core.arrays import Bools
from offblock.handling.events import IN_BLOCK, READY
from offblock.handling.put_off import beside_boarding, put_off_min
from offblock.handling.steps.gaps import fill_gaps
from offblock.handling.steps.histograms import LAGS
from offblock.handling.steps.step import Step
from offblock.handling.task_names import spelled_as_in
from offblock.handling.turns import Turns

ENOUGH_WHOLE_TURNS = 300
"""A turn shows a step *whole* if it has its time and its base. With this many such turns, no gap need be filled."""

ALWAYS_BY_THE_CLOCK = (("boarding", "start"), ("boarding", "end"), ("hold_close", "end"))
"""These wait for the boarding call, the last passenger and the last bag, so they always get a clock time.
Other steps get one only if their times show it. Missing one of these would make a long wait look like work."""

FILLING_ROUNDS = 3
MOST_FILLED_TURNS = 5_000
MOST_WHOLE_TURNS = 30_000

AT_ONCE = Step(Step().lag_counts + 1e6 * (LAGS == 0))
"""Where no ready time is logged, an aircraft is ready when its last task ends: a million turns had no lag."""


def learn_steps(turns: Turns, earlier: Sequence[Step] | None = None) -> list[Step]:
    """A step for each event, on top of what `earlier` knew.

    Boarding follows three tasks, so with seven times in ten lost, under one turn in a hundred shows its whole
    step. Such steps are learned by stochastic expectation-maximisation: fill the gaps, learn again, and repeat.
    """
    events = turns.events
    earlier = earlier or [Step()] * len(events)
    times = turns.times.copy()
    logged = _is_learned_from(turns)

    by_the_clock = {f"{spelled_as_in(events.tasks, task)}_{side}" for task, side in ALWAYS_BY_THE_CLOCK}

    def learned(event: int, chosen: Bools, stratum: np.ndarray, base: np.ndarray, time: np.ndarray) -> Step:
        """The event's earlier step, having also learned from the chosen turns."""
        stratum, base, time = _of_latest_turns(chosen, stratum, base, time)
        return earlier[event].including(stratum, base, time, with_clock=events.names[event] in by_the_clock)

    steps = [
        earlier[IN_BLOCK].including_clock_times(*_of_latest_turns(logged[IN_BLOCK], turns.stratum, times[IN_BLOCK]))
    ]
    seldom_whole = []
    for event in range(1, len(events)):
        base = events.base(event, times)
        whole = logged[event] & ~np.isnan(base)
        step = learned(event, whole, turns.stratum, base, times[event])
        steps.append(step)
        # An occasional task that did not happen delays nothing.
        times[event] = np.where(turns.happened[event], times[event], base)
        mostly_lacks_base = whole.sum() < 0.5 * logged[event].sum()
        if step.lag_counts.sum() < ENOUGH_WHOLE_TURNS and mostly_lacks_base:
            seldom_whole.append(event)
    if not logged[READY].any() and not steps[READY].lag_counts.any():
        steps[READY] = AT_ONCE

    sample = turns.sample(MOST_FILLED_TURNS)
    logged_in_sample = _is_learned_from(sample)
    for seed in range(FILLING_ROUNDS if seldom_whole else 0):
        filled = fill_gaps(sample, steps, np.random.default_rng(seed))
        for event in seldom_whole:
            has_time = logged_in_sample[event]
            steps[event] = learned(event, has_time, sample.stratum, events.base(event, filled), filled[event])
    return steps


def _is_learned_from(turns: Turns) -> Bools:
    """Events by turns: the times to learn from. Those are the logged ones, with one exception.

    Where boarding was put off, as for flow control, only its start learns that wait. If each task beside it
    learned the same wait as its own, a forecast would draw it many times over.
    """
    return ~np.isnan(turns.times) & ~np.outer(beside_boarding(turns.events), put_off_min(turns) > 0)


def _of_latest_turns(chosen: Bools, *columns: np.ndarray) -> list[np.ndarray]:
    """Each column for the latest of the chosen turns, as whole numbers."""
    rows = np.flatnonzero(chosen)[-MOST_WHOLE_TURNS:]
    return [column[rows].astype(np.int64) for column in columns]
