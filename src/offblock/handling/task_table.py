"""The table of tasks: how long each takes, and the delay that it causes."""

from typing import Any

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats
from offblock.handling.blame import TracedTurns
from offblock.handling.turns import Turns

FEWEST_LATE_TURNS = 10
"""With fewer late turns, a task's variation is measured on all turns."""


def task_table(turns: Turns, sample: Turns, traced: TracedTurns, caused_min: Floats) -> pl.DataFrame:
    """A row for each logged task, in the order of the process. The manual's page on handling explains the columns.

    `traced` holds the `sample` of `turns` with its gaps filled, and `caused_min` the delay of each of its events.
    """
    rows = [_task_row(task, turns, sample, traced, caused_min) for task in turns.events.tasks]
    return pl.DataFrame(rows).fill_nan(None)


def mean(values: np.ndarray) -> float:
    """The mean of the values that are known, or NaN."""
    known = values[~np.isnan(values)]
    return float(known.mean(dtype=np.float64)) if known.size else np.nan


def mean_minutes(task: str, turns: Turns, traced: TracedTurns, chosen: Bools) -> float:
    """How long the task took on the `chosen` turns: as logged if it has both ends, and otherwise as `traced`."""
    task_events = turns.events.of_task[task]
    if turns.events.has_both_ends(task):
        return mean((turns.times[task_events[-1]] - turns.times[task_events[0]])[chosen])
    return mean(_durations(task, traced)[chosen & turns.happened[task_events[0]]])


def _task_row(task: str, turns: Turns, sample: Turns, traced: TracedTurns, caused_min: Floats) -> dict[str, Any]:
    events = turns.events
    task_events = events.of_task[task]
    # The task's events are its start and its end. Where only one is logged, it is both the first and the last.
    first = task_events[0]
    last = task_events[-1]
    done = sample.happened[first]
    late = traced.late_min > 0
    on_chain = traced.chain[last] & done

    vehicle_wait_min = np.maximum(sample.vehicle_arrived(task) - traced.called[first], 0)
    took_min = _durations(task, traced)
    logged_min = mean(turns.times[last] - turns.times[first]) if events.has_both_ends(task) else np.nan
    counts_for_spread = done & late if late.sum() >= FEWEST_LATE_TURNS else done
    with_wait_min = took_min + np.nan_to_num(vehicle_wait_min)
    slack_min = (traced.latest[last] - traced.times[last])[done]
    return {
        "task": task,
        "delay_min": mean(caused_min[task_events].sum(0)),
        "minutes": mean(took_min[done]) if np.isnan(logged_min) else logged_min,
        "late_spread_min": with_wait_min[counts_for_spread].std() if counts_for_spread.any() else np.nan,
        "vehicle_wait_min": mean(vehicle_wait_min),
        "slack_min": float(np.median(slack_min)) if done.any() else np.nan,
        "critical_share": mean(on_chain),
        "critical_when_late": mean(on_chain[late]),
        "share_of_turns": mean(turns.happened[first]),
        "logged_share": mean(~np.isnan(turns.times[task_events][:, turns.happened[first]])),
    }


def _durations(task: str, traced: TracedTurns) -> Floats:
    """How long the task took on each turn, or NaN if the log does not show that.

    A task that is logged by its end alone is timed from when it was called for, if the log shows when that was.
    """
    events = traced.events
    task_events = events.of_task[task]
    end = traced.times[task_events[-1]].astype(np.float64)
    if events.has_both_ends(task):
        return np.asarray(end - traced.times[task_events[0]])
    if events.has_end(task) and events.shows_call(task):
        return np.asarray(end - np.minimum(traced.called[task_events[-1]], end))
    return np.full(len(end), np.nan)
