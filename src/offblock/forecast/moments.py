"""When to forecast: at one instant, or at a milestone of each departure."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from offblock.core.errors import OffblockError
from offblock.forecast.cases import LOOK_AHEAD, LOOK_BACK, Cases, Period
from offblock.forecast.days import LONGEST_LEAD, LONGEST_OVERDUE, LONGEST_PERIOD, TICK, Days
from offblock.ops.instants import DAY_MIN, Instant, instant, minute_of
from offblock.ops.record import Record
from offblock.ops.rotations import Rotations
from offblock.ops.timeline import Timeline, is_task_time

HORIZON = timedelta(hours=6)
"""At an instant, departures are forecast if they are due within this time, and until LONGEST_OVERDUE after that."""

LONGEST_PUT_OFF = timedelta(hours=30)
"""A flight with a new SOBT or an EOBT is followed for this long after its first SOBT."""

_MILESTONE = re.compile(r"([^\W\d]\w*?)\s*(?:([+-])\s*(\d{1,6}))?")


@dataclass(frozen=True)
class Milestone:
    """`sobt`, the inbound's `aibt`, or a task's start or end, give or take some minutes."""

    name: str
    minutes: int = 0

    def __str__(self) -> str:
        return f"{self.name}{self.minutes:+}" if self.minutes else self.name

    def cases(self, period: Period) -> Cases:
        timeline = period.timeline
        if self.name == "aibt":
            rows, reached = period.rotations.in_blocks()
        else:
            rows = np.flatnonzero(period.holds)
            reached = (timeline.sobt if self.name == "sobt" else timeline.fact(self.name).first[0])[rows]
        now = reached + self.minutes
        return period.cases(
            rows, np.where(timeline.sobt[rows] - now <= LONGEST_LEAD / timedelta(minutes=1), now, np.nan)
        )

    def check_logged(self, days: Days) -> None:
        """Explain a milestone that gave no case, if the log does not have it."""
        timeline = Timeline(days.latest(LONGEST_PERIOD))
        if self.name == "aibt" and not len(Rotations(timeline).in_blocks()[0]):
            raise OffblockError(
                "--at aibt: no departure has an inbound leg with an in-block time.\n"
                "Give the arriving flights too, with registrations, or use --at sobt-60."
            )
        if is_task_time(self.name) and not np.isfinite(timeline.fact(self.name).first[0]).any():
            tasks = f"Its tasks are {', '.join(timeline.task_names[:30])}" if timeline.task_names else "It has no tasks"
            raise OffblockError(f"--at: the log has no {self.name}.\n{tasks}; sobt-60 always works.")


def moment(at: Instant | Milestone) -> datetime | Milestone:
    """Read `--at`."""
    if isinstance(at, Milestone):
        return at
    if not (isinstance(at, str) and (match := _MILESTONE.fullmatch(at.strip().lower().replace("−", "-")))):
        return instant(at, "--at")
    name, sign, minutes = match.groups()
    milestone = Milestone(name, int(f"{sign}{minutes}") if sign else 0)
    if name not in ("sobt", "aibt") and not is_task_time(name):
        raise OffblockError(
            f"--at: {at!r} is neither a time nor a milestone.\n"
            "Give a time such as 2024-06-30T18:00Z, or sobt-60, sobt+15, aibt or boarding_start."
        )
    if milestone.minutes < 0 and name != "sobt":
        raise OffblockError(f"--at: nobody knows {name} before it happens.\nGive {name}, or count back from sobt.")
    if abs(milestone.minutes) > DAY_MIN:
        raise OffblockError(f"--at: {at} is more than a day from {name}.\nGive at most {DAY_MIN} minutes.")
    return milestone


def visible_span(now: datetime) -> tuple[datetime, datetime]:
    """The scheduled times of all the legs on which a forecast at `now` can depend."""
    return now - LOOK_BACK, now + HORIZON + TICK + LOOK_AHEAD


def cases_at(ops: Record, now: datetime) -> Cases:
    """Every departure that is not yet gone and is due within the horizon."""
    period = Period(ops.between(*visible_span(now)), *due_span(now))
    period.instants = minute_of(now), minute_of(now)
    return due_in(period, now)


def due_span(now: datetime) -> tuple[datetime, datetime]:
    """The SOBTs that a departure due at `now` can have."""
    return now - LONGEST_PUT_OFF, now + HORIZON + TICK


def due_in(period: Period, now: datetime) -> Cases:
    rows = np.flatnonzero(period.holds)
    cases = period.cases(rows, np.full(len(rows), minute_of(now)))
    return cases[np.maximum(cases.sobt, cases.planned) >= minute_of(now - LONGEST_OVERDUE)]
