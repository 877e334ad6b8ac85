"""A stretch of the record to learn from or forecast, taken one period at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise

import numpy as np

from offblock.core.errors import OffblockError
from offblock.core.progress import track
from offblock.forecast.cases import Cases, Period
from offblock.ops.operations import Operations
from offblock.ops.rotations import LONGEST_GAP_MIN

LONGEST_PERIOD = timedelta(days=32)
LONGEST_LEAD = timedelta(minutes=LONGEST_GAP_MIN)
TICK = timedelta(seconds=1)


@dataclass(frozen=True)
class Days:
    """The departures of `ops` with an SOBT from `start` up to `end`. Earlier legs still serve as context."""

    ops: Operations
    start: datetime
    end: datetime

    @classmethod
    def of(cls, ops: Operations, start: datetime | None = None, end: datetime | None = None) -> "Days":
        if (span := ops.span) is None:
            raise OffblockError(
                "The input holds no departures.\nGive a flights or turnarounds table; `offblock check` shows what was read."
            )
        return cls(ops, max(start or span[0], span[0]), min(end or span[1] + TICK, span[1] + TICK))

    def spans(self, longest: timedelta = LONGEST_PERIOD) -> list[tuple[datetime, datetime]]:
        """Equal stretches, none over `longest`, that together make up the days."""
        count = math.ceil((self.end - self.start) / longest)
        return (
            list(pairwise(self.start + (self.end - self.start) * step / count for step in range(count + 1)))
            if count > 0
            else []
        )

    def period(self, start: datetime, end: datetime) -> Period:
        return Period(self.ops, start, end, start - LONGEST_LEAD)

    def periods(self, label: str) -> Iterator[Period]:
        """Each period that has a departure, in order, with progress under `label`."""
        for start, end in track(self.spans(), label, unit="period"):
            if (period := self.period(start, end)).holds.any():
                yield period

    @cached_property
    def flown(self) -> int:
        """How many of the departures have an off-block time to learn from."""
        return len(self.ops.flown(self.start, self.end))

    def split(self, share: float) -> tuple["Days", "Days"]:
        """The earliest `share` of the flown departures, and the rest: for holding data out by time."""
        cut = self.ops.flown(self.start, self.end)[int(share * self.flown)]
        return replace(self, end=cut), replace(self, start=cut)

    def training_cases(self, *, most: int, seed: int = 0, draws: float = 1) -> Iterator[Cases]:
        """Cases with a known outcome, at random instants and at milestones; a batch for each period.

        One draw gives about four cases a flight. Draws are thinned to give about `most` cases at the most.
        """
        random = np.random.default_rng(seed)
        draws = min(draws, most / (CASES_PER_DRAW * max(self.flown, 1)))
        for period in self.periods("Building cases"):
            if len(cases := _sample(period, random, draws)):
                yield cases


LEADS = ((480, 240, 0.25), (240, 0, 2.0), (0, -30, 1.5), (-30, -90, 1.5), (-90, -720, 2.0))
"""From and to how many minutes before SOBT instants are drawn, and how many for each flight.

Few flights outlast the late instants, so those make few cases.
"""

CASES_PER_DRAW = 4
MILESTONES = ("boarding_start", "boarding_end")


def _sample(period: Period, random: np.random.Generator, draws: float) -> Cases:
    timeline, learnable = period.timeline, period.holds & ~np.isnan(period.delay)
    flown = np.flatnonzero(learnable)

    def repeats(count: int, each: float) -> np.ndarray:
        return np.repeat(np.arange(count), (each + random.random(count)).astype(np.int64))

    rows, now = [], []
    for earliest, latest, each in LEADS:
        rows.append(flown[repeats(len(flown), each * draws)])
        now.append(timeline.sobt[rows[-1]] - random.integers(latest, earliest, len(rows[-1]), endpoint=True))
    tasks = [(flown, timeline.fact(name).first[0][flown]) for name in MILESTONES]
    for reached, when in (period.rotations.in_blocks(), *tasks):
        chosen = repeats(len(reached), draws)
        chosen = chosen[learnable[reached[chosen]]]
        rows.append(reached[chosen])
        now.append(when[chosen])
    cases = period.cases(np.concatenate(rows), np.concatenate(now))
    return cases[np.argsort(cases.now, kind="stable")]
