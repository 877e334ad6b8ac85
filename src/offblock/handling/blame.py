"""What held each turn up: its own critical chain, each event's slack, and the delay that each event caused."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints
from offblock.handling.events import IN_BLOCK, READY, TurnEvents
from offblock.handling.steps.step import Step

TIE_BREAKING_MIN = 1e-3
"""Every event on a chain counts as taking at least this long, so that the chain's shares always add up."""


class TracedTurns:
    """Turns with every time known or drawn, in minutes after the scheduled off-block time (SOBT).

    Arrays have a row for each event and a column for each turn.
    """

    def __init__(
        self, events: TurnEvents, steps: Sequence[Step], times: Ints, stratum: Ints, happened: Bools, tie_breaker: Ints
    ) -> None:
        """`tie_breaker` is any number for each turn. It chooses among tasks that ended in the same minute."""
        self.events = events
        self.times = times
        self.happened = happened
        self._tie_breaker = tie_breaker

        self.base = np.stack([times[IN_BLOCK], *(events.base(event, times) for event in range(1, len(events)))])
        """When the events before each one were over."""
        self.usual_lag = np.array([step.usual_lag for step in steps]).take(stratum, 1) * happened
        self.usual_lag[IN_BLOCK] = 0
        usual_clock = np.array([step.usual_clock for step in steps]).take(stratum, 1)
        self.waits_for_clock = (usual_clock > self.base + self.usual_lag) & happened
        self.waits_for_clock[IN_BLOCK] = False
        """Whether each event would usually have been held by its clock time, given those before it."""
        self.usual = np.where(self.waits_for_clock, usual_clock, self.base + self.usual_lag)
        """When each event would usually have come, given those before it."""
        self.called = np.where(self.waits_for_clock, self.usual - self.usual_lag, self.base)
        """When it was called for: by the events before it, or by the clock."""

    @cached_property
    def chain(self) -> Bools:
        """The events that set the ready time, back to the in-block or to one that waited for the clock."""
        chain = np.zeros(self.times.shape, bool)
        chain[READY] = True
        for event in reversed(range(1, len(self.events))):
            # The ready time may wait for the clock too, but the last task is still the one to watch.
            is_ready = event == len(self.events) - 1
            goes_on = chain[event] & (~self.waits_for_clock[event] | is_ready)
            parents = self.events.parents[event]
            if len(parents) == 1:
                chain[parents[0]] |= goes_on
                continue
            # Of the parents that ended last, exactly one joins the chain.
            ended_last = self.times[parents] == self.base[event]
            place_in_tie = np.cumsum(ended_last, 0, dtype=np.int16)
            chosen_place = 1 + self._tie_breaker % place_in_tie[-1]
            chain[parents] |= goes_on & ended_last & (place_in_tie == chosen_place)
        return chain

    @cached_property
    def needed_min(self) -> Ints:
        """The minutes that each event needed after those before it, without any wait for the clock."""
        took = self.times - self.base
        return np.where(self.waits_for_clock, np.minimum(self.usual_lag, took), took)

    @cached_property
    def latest(self) -> Ints:
        """How late each event could have come without making the aircraft ready after SOBT, or later than it was."""
        return latest_times(self.events, self.needed_min, np.maximum(self.times[READY], 0))

    @cached_property
    def late_min(self) -> Ints:
        """The minutes after SOBT at which each aircraft was ready, or zero."""
        return np.asarray(np.maximum(self.times[READY], 0))

    @cached_property
    def overrun_min(self) -> Floats:
        """The delay that each event on the chain caused by coming later than usual, less what others made up."""
        beyond_usual = (self.times - self.usual) * self.chain
        overrun = np.maximum(beyond_usual, 0)
        net_overrun = np.maximum(beyond_usual.sum(0, dtype=np.float32), 0)
        share_that_delayed = np.minimum(self.late_min, net_overrun) / np.maximum(overrun.sum(0, dtype=np.float32), 1)
        caused: Floats = overrun * share_that_delayed
        return caused

    def caused_min(self, inbound_late_min: Floats, bottleneck_min: Floats) -> Floats:
        """All the minutes late, shared out in turn to overruns, a bottleneck, a late inbound, and the usual times.

        What is left for the usual times is a turn that was planned too short. Each event on the chain takes its share.
        """
        remaining = self.late_min - self.overrun_min.sum(0)
        by_bottleneck = np.minimum(bottleneck_min, np.maximum(remaining, 0))
        remaining -= by_bottleneck.sum(0)
        by_inbound = np.clip(inbound_late_min * self.chain[IN_BLOCK], 0, np.maximum(remaining, 0))
        usual = np.maximum(self.usual_lag, 0) * self.chain + TIE_BREAKING_MIN * self.chain * self.happened
        usual[IN_BLOCK] = 0
        caused: Floats = self.overrun_min + by_bottleneck + usual * (remaining - by_inbound) / usual.sum(0)
        caused[IN_BLOCK] = by_inbound
        return caused

    def by_task(self, values: np.ndarray) -> np.ndarray:
        """The sum over each task's events, with a row for each of `events.tasks`."""
        return np.array([values[own].sum(0) for own in self.events.of_task.values()])


def latest_times(events: TurnEvents, needed_min: np.ndarray, ready: np.ndarray) -> np.ndarray:
    """The latest time of each event at which the aircraft is still `ready`, if each event needs so many minutes."""
    latest = np.empty(needed_min.shape, ready.dtype)
    latest[READY] = ready
    for event in reversed(range(len(events) - 1)):
        latest[event] = np.min([latest[child] - needed_min[child] for child in events.children[event]], 0)
    return latest
