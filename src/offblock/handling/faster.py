"""What a faster task would save, and the delay from a bottleneck: a task that the others usually wait for.

A task that is always slow never overruns. It uses up the time that would have absorbed a late inbound flight.
A log shows that it is slow only by the work beside it, which is over sooner.
"""

import numpy as np

from offblock.core.arrays import Floats
from offblock.handling.blame import TIE_BREAKING_MIN, TracedTurns
from offblock.handling.events import IN_BLOCK, READY, TurnEvents
from offblock.handling.put_off import boarding_start, put_off_min
from offblock.handling.turns import Turns

FASTER_BY = 0.2
"""The gain from fixing a task is given for taking this share less time."""

ORDINARY_LEAD_MIN = 5
"""Work that runs side by side never ends together. A path that is longer by no more than this has no bottleneck."""

MOST_NEEDLESS_SHARE = 0.5
"""At most this share of a bottleneck's usual time is held against it, however quick the work beside it is."""


def saved_if_faster(task: str, turns: Turns, traced: TracedTurns) -> float:
    """The mean delay that would be saved if the task's work, and the wait before it, were shorter by FASTER_BY.

    It is NaN if the log does not show how long the task takes.
    """
    own = _own_events(task, traced.events)
    if not own:
        return np.nan
    cut_min = np.zeros(traced.times.shape, np.float32)
    cut_min[own] = FASTER_BY * np.maximum(traced.needed_min[own], 0)
    return float(_saved_min(cut_min, turns, traced).mean(dtype=np.float64))


def bottleneck_min(turns: Turns, traced: TracedTurns) -> Floats:
    """The delay of each turn (columns) that would be gone if its bottleneck kept up, at that task's end (rows)."""
    cut_min = _needless_min(traced)
    return np.where(cut_min > 0, _saved_min(cut_min, turns, traced), 0)


def _needless_min(traced: TracedTurns) -> Floats:
    """By how much each turn's longest path usually outlasts the next longest, at the end of the task to blame.

    That is the longest of the tasks that the two paths do not share. A lead that is longer than the whole task says
    nothing about it, since the log then lacks any comparable work.
    """
    events = traced.events
    # Usual times are whole minutes. These fractions part two equal paths, so that one is the other's next longest.
    usual_min = np.maximum(traced.usual_lag, 0) + TIE_BREAKING_MIN * np.sqrt(np.arange(len(events)))[:, None]
    own_min = np.array([usual_min[_own_events(task, events)].sum(0) for task in events.tasks])
    longest_min = _longest_path_min(events, usual_min, avoiding=[])
    # For each task, the lead of the longest path over the longest one without that task. It is 0 off that path.
    leads_min = np.array([longest_min - _longest_path_min(events, usual_min, own) for own in events.of_task.values()])
    lead_min = np.where(leads_min > 0, leads_min, np.inf).min(0)
    unshared_min = np.where(leads_min == lead_min, own_min, 0)
    task_min = unshared_min.max(0).round()
    lead_min = lead_min.round()
    has_bottleneck = (lead_min > ORDINARY_LEAD_MIN) & (lead_min < task_min)

    ends = np.array([own[-1] for own in events.of_task.values()])
    needless_min = np.zeros_like(usual_min)
    held_against_min = np.where(has_bottleneck, np.minimum(lead_min, MOST_NEEDLESS_SHARE * task_min), 0)
    needless_min[ends[unshared_min.argmax(0)], np.arange(len(task_min))] = held_against_min
    return needless_min


def _longest_path_min(events: TurnEvents, lag_min: Floats, avoiding: list[int]) -> Floats:
    """The longest way from in-block to ready that has none of those events, or minus infinity if there is none."""
    times = np.zeros_like(lag_min)
    for event in range(IN_BLOCK + 1, len(events)):
        times[event] = -np.inf if event in avoiding else events.base(event, times) + lag_min[event]
    return np.asarray(times[READY])


def _own_events(task: str, events: TurnEvents) -> list[int]:
    """The events whose lags are the task's work and wait. There are none if the log does not show its length."""
    if not events.has_end(task):
        return []
    # A wait that may be the work of an unlogged task is not this task's to shorten.
    return events.of_task[task] if events.shows_call(task) else events.of_task[task][1:]


def _saved_min(cut_min: Floats, turns: Turns, traced: TracedTurns) -> Floats:
    """Play the turns again with each lag that much shorter, and give the delay that each turn saves."""
    events = traced.events
    # An event that waited for the clock, or for a boarding that was put off, comes no earlier.
    is_held = traced.waits_for_clock.copy()
    if (start := boarding_start(events)) is not None:
        is_held[start] |= put_off_min(turns) > 0
    times = traced.times.astype(np.float32)
    for event in range(IN_BLOCK + 1, len(events)):
        held_until = np.where(is_held[event], traced.times[event], -np.inf)
        times[event] = np.maximum(events.base(event, times) + traced.needed_min[event] - cut_min[event], held_until)
    return np.asarray(traced.late_min - np.maximum(times[READY], 0))
