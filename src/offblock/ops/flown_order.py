"""Where an aircraft may have flown its legs out of their scheduled order. That is rare, and slow to follow up."""

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints
from offblock.ops.timeline import PLAIN_TAXI_OUT_MIN, Timeline

_LINES_APART_MIN = 2.0**30
"""Each aircraft's times are moved on by this much, so that one running maximum or minimum serves all the lines."""


class FlownOrder:
    """For a plain log. `legs` are its rows in order of aircraft and then of schedule, and `aircraft` their codes."""

    def __init__(self, timeline: Timeline, legs: Ints, aircraft: Ints) -> None:
        aobt_known, aobt = timeline.fact("aobt").first
        atot_known, atot = timeline.fact("atot").first
        left_by_take_off = atot - PLAIN_TAXI_OUT_MIN
        moved_min = aircraft * _LINES_APART_MIN

        earliest = np.fmin(aobt, left_by_take_off)[legs] + moved_min
        latest_so_far = np.fmax.accumulate(np.fmax(aobt, left_by_take_off)[legs] + moved_min)
        self._left_before_an_earlier_leg = np.zeros(len(legs), bool)
        self._left_before_an_earlier_leg[legs[1:]] = latest_so_far[:-1] >= earliest[1:]

        left_known = np.minimum(aobt_known, atot_known)[legs] + moved_min
        first_from_here = np.minimum.accumulate(left_known[::-1])[::-1]
        self._a_later_leg_left = np.full(len(legs), np.inf)
        # Moving a time rounds it, which the minute that is taken off allows for.
        self._a_later_leg_left[legs[:-1]] = first_from_here[1:] - moved_min[:-1] - 1

    def may_be_broken(self, previous: Ints, rows: Ints, now: Floats) -> Bools:
        """False where no other leg of each row's aircraft can be known to have left after its `previous` one."""
        return np.asarray(self._left_before_an_earlier_leg[previous] | (self._a_later_leg_left[rows] <= now))
