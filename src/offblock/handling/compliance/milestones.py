"""The points in time that a standard can name: how they are spelt, and when each came on a turnaround."""

import re
from collections.abc import Collection
from functools import cached_property

import numpy as np
import polars as pl

from offblock.core.arrays import Floats, Ints, first_known
from offblock.core.messages import text
from offblock.handling.task_names import task_title
from offblock.ops.assumed_arrivals import GIVEN_SIBT
from offblock.ops.fields import is_task_time
from offblock.ops.hindsight import final_values
from offblock.ops.instants import DAY_MIN, to_minutes
from offblock.ops.milestones import TaskTime, milestone_name, own_milestone
from offblock.ops.ready import ready_times
from offblock.ops.rotations import Rotations
from offblock.ops.timeline import Timeline
from offblock.readers.layouts.dialects import DIALECTS
from offblock.readers.layouts.headers import key, meanings_in
from offblock.readers.layouts.log_names import IN_BLOCK_MILESTONES, LOG_NAMES, OFF_BLOCK_MILESTONES

READY = "ready"
OF_THE_INBOUND = ("sibt", "aldt", "aibt")

_FLIGHT_TIMES = {
    "sibt": "scheduled in-block|计划上轮挡",
    "aldt": "actual landing|落地",
    "aibt": "ata|actual arrival|入位|实际入位|实际上轮挡|实际进港",
    "sobt": "scheduled off-block|计划撤轮挡",
    "tobt": "目标撤轮挡|目标离港",
    "ardt": "actual ready|实际准备就绪",
    READY: "aircraft ready|就绪|准备就绪",
    "aobt": "atd|actual departure|实际撤轮挡|实际出港",
    "atot": "actual take-off|起飞",
}
"""The times of the flights themselves, each with its names beside those that it has as a column of a log."""

_FLIGHT_TIME_BY_KEY = {
    key(name): ours
    for ours, names in _FLIGHT_TIMES.items()
    for name in (ours, *names.split("|"), *LOG_NAMES.get(ours, ours).split("|"))
}
_FILLER_WORDS = re.compile(r"^inbound|^前序(航班)?|(times?|时间|时刻)$")
_ABBREVIATION = re.compile(r"[(（]\w{3,4}[)）]")
"""These two are dropped from a name before it is looked up: words such as "time", and "(AOBT)" or the like."""

_VEHICLE_SUFFIX = "_vehicle_arrived"

STAND_INS = {
    "aibt": IN_BLOCK_MILESTONES,
    **dict.fromkeys(IN_BLOCK_MILESTONES, ("aibt",)),
    **dict.fromkeys(OFF_BLOCK_MILESTONES, ("aobt",)),
}
"""Many logs keep these only under the other's name, since they are the same moment."""


def milestone_named(written: str, logged_tasks: Collection[str] = ()) -> str:
    """The record's name for a milestone. One that is none of the usual ones is a task of the user's own."""
    # `key` drops case, spaces and punctuation. 轮档 is a common misspelling of 轮挡, chocks.
    plain = _FILLER_WORDS.sub("", key(_ABBREVIATION.sub("", written))).replace("轮档", "轮挡")
    if plain in _FLIGHT_TIME_BY_KEY:
        return _FLIGHT_TIME_BY_KEY[plain]
    if written.endswith(_VEHICLE_SUFFIX):
        return written.lower()
    own = own_milestone(written) or TaskTime(written, "end")
    # A log that has both the opening of the hold and the start of unloading keeps the first under its own name.
    if own.task in logged_tasks:
        return own.name
    return milestone_name(written) or _as_a_header(written) or own.name


def _as_a_header(written: str) -> str | None:
    """What the name would mean as a column in a known layout of flights."""
    for dialect in DIALECTS:
        for ours in meanings_in([written], dialect, {}):
            name = ours.removeprefix("inbound_")
            if name in _FLIGHT_TIMES or is_task_time(name):
                return name
    return None


def milestone_title(name: str) -> str:
    """A milestone in words, in the present language."""
    if name in _FLIGHT_TIMES:
        return text(f"compliance.time_{name}")
    if name.endswith(_VEHICLE_SUFFIX):
        return text("compliance.vehicle_of", task=task_title(name.removesuffix(_VEHICLE_SUFFIX)))
    task, _, side = name.rpartition("_")
    return text("compliance.start_of" if side == "start" else "compliance.end_of", task=task_title(task))


class MilestoneTimes:
    """The final time of each milestone for some departures, which are `rows` of the timeline."""

    def __init__(self, timeline: Timeline, rows: Ints) -> None:
        self.timeline = timeline
        self.rows = rows

    def times(self, name: str) -> Floats:
        """In minutes since 1970, and NaN where the log has none."""
        return self._logged(self.logged_as(name) or name)

    def logged_as(self, name: str) -> str | None:
        """The name under which the log has this milestone, if it has any time of it."""
        names = (name, *STAND_INS.get(name, ()))
        return next((each for each in names if not np.isnan(self._logged(each)).all()), None)

    @cached_property
    def inbound(self) -> Ints:
        """The row of the leg that brought each aircraft, or −1."""
        off_block = final_values(self.timeline, "aobt")[self.rows]
        off_block_reported_at, _ = self.timeline.fact("aobt").first
        left_known = off_block_reported_at[self.rows]
        # Without an off-block time, a swap of aircraft is surely known a day later.
        settled = np.where(np.isfinite(left_known), left_known, self.timeline.sobt[self.rows] + DAY_MIN)
        inbound = Rotations(self.timeline).inbound(self.rows, settled)
        came_in = first_known(*(final_values(self.timeline, name)[inbound] for name in ("aibt", "aldt")))
        return np.where(came_in > off_block, -1, inbound)

    def _logged(self, name: str) -> Floats:
        timeline = self.timeline
        rows = self.inbound if name in OF_THE_INBOUND else self.rows
        if name == READY:
            return ready_times(timeline)[rows]
        if name == "sobt":
            # A retiming does not move the promise to passengers.
            return timeline.sobt[rows]
        if name == "sibt":
            return np.where(rows < 0, np.nan, to_minutes(timeline.legs.select(GIVEN_SIBT).to_series())[rows])
        if name.endswith(_VEHICLE_SUFFIX):
            arrivals = timeline.ops.tasks.filter(pl.col("task") == name.removesuffix(_VEHICLE_SUFFIX))
            joined = timeline.legs.select("id")[rows].join(arrivals, "id", "left", maintain_order="left")
            return to_minutes(joined["vehicle_arrived"])
        return final_values(timeline, name)[rows]


def minutes_between(earlier: Floats, later: Floats) -> Floats:
    """Exact to the second, so that a time just on its limit is never pushed over it by a rounding error."""
    return np.asarray(np.round((later - earlier) * 60) / 60)
