"""A stretch of the record to learn from or forecast, taken one period at a time."""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from itertools import pairwise, repeat
from typing import TypeVar

import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.progress import track
from offblock.core.workers import in_order
from offblock.forecast.cases import LOOK_AHEAD, LOOK_BACK, Cases, Period
from offblock.forecast.sampling import CASES_PER_DRAW, Sampler
from offblock.ops.operations import Operations
from offblock.ops.record import Record
from offblock.ops.rewind import Rewound
from offblock.ops.rotations import LONGEST_GAP_MIN
from offblock.readers import Archive, Source, record

LONGEST_PERIOD = timedelta(days=32)
LONGEST_LEAD = timedelta(minutes=LONGEST_GAP_MIN)
LONGEST_OVERDUE = timedelta(hours=12)
TICK = timedelta(seconds=1)
LONGEST_SILENCE, STRAY_SHARE = timedelta(days=150), 0.005

Result = TypeVar("Result")


@dataclass(frozen=True)
class Days:
    """The departures of `ops` with an SOBT from `start` up to `end`. Other legs still serve as context."""

    ops: Record
    start: datetime
    end: datetime
    executor: Executor | None = None

    @classmethod
    def of(
        cls,
        source: Source | Archive,
        start: datetime | None = None,
        end: datetime | None = None,
        *,
        executor: Executor | None = None,
    ) -> "Days":
        ops = record(source)
        if (span := ops.span) is None:
            raise OffblockError(
                "The input holds no departures.\n"
                "Give a flights or turnarounds table; `offblock check` shows what was read."
            )
        first, after = span[0], span[1] + TICK
        return cls(ops, max(start or first, first), min(end or after, after), executor)

    def known_at(self, when: datetime) -> "Days":
        """The days before `when`, with nothing that became known after it."""
        return replace(self, ops=Rewound(self.ops, when), end=min(self.end, when))

    @property
    def flown(self) -> int:
        """How many of the departures have an off-block time to learn from."""
        return int(self._flown["flown"].sum())

    @property
    def flown_span(self) -> tuple[datetime, datetime]:
        return self._flown["sobt"][0], self._flown["sobt"][-1]

    def refuse_strays(self) -> None:
        """A mistyped year would fade a model's whole history away, and leave no later day to update it with."""
        after_gap = self._flown.filter((col("sobt").diff() > LONGEST_SILENCE).cum_max())
        if 0 < (count := after_gap["flown"].sum()) < STRAY_SHARE * self.flown:
            raise OffblockError(
                f"Of the flown departures, {count} from {after_gap['sobt'][0]:%Y-%m-%d %H:%M} UTC on lie more than "
                f"{LONGEST_SILENCE.days} days after all the rest.\nCorrect their dates, or remove them."
            )

    def split(self, share: float) -> tuple["Days", "Days"]:
        """The earliest `share` of the flown departures, and the rest: for holding data out by time."""
        later = self._flown.filter(col("flown").cum_sum() > share * self.flown)
        cut = later["sobt"][0] if len(later) else self.end
        return replace(self, end=cut), replace(self, start=cut)

    def latest(self, longest: timedelta) -> Operations:
        """The legs of the last days, with the inbounds of the first of them."""
        return self.ops.between(max(self.start, self.end - longest) - LONGEST_LEAD, self.end)

    def map(self, work: Callable[[Period], Result], label: str) -> Iterator[Result]:
        """`work` on each period in order, on the cluster if there is one, with progress under `label`."""
        return self.map_each(repeat(work), label)

    def map_each(self, works: Iterable[Callable[[Period], Result]], label: str) -> Iterator[Result]:
        """Like `map`, with its own work for each period."""
        pieces = (
            partial(_work_on, work, self._around(start, end), start, end)
            for (start, end), work in zip(self.spans, works, strict=False)
        )
        return track(in_order(pieces, self.executor), label, total=len(self.spans), unit="period")

    def periods(self, label: str) -> Iterator[Period]:
        return replace(self, executor=None).map(lambda period: period, label)

    def sampler(self, *, most: int, seed: int = 0, draws: float = 1) -> Sampler:
        """A sampler whose draws are thinned, if need be, to give about `most` cases over all these days."""
        return Sampler(min(draws, most / (CASES_PER_DRAW * max(self.flown, 1))), seed)

    def training_cases(self, *, most: int, seed: int = 0, draws: float = 1) -> Iterator[Cases]:
        """The sampler's cases, a batch for each period that has any."""
        batches = map(self.sampler(most=most, seed=seed, draws=draws).cases, self.periods("Building cases"))
        return (cases for cases in batches if len(cases))

    @cached_property
    def spans(self) -> list[tuple[datetime, datetime]]:
        """Equal stretches, none over LONGEST_PERIOD, that together make up the days, less any with no departure."""
        count = math.ceil((self.end - self.start) / LONGEST_PERIOD)
        if count <= 0:
            return []
        edges = (self.start + (self.end - self.start) * step / count for step in range(count + 1))
        return [span for span in pairwise(edges) if self._departures["sobt"].is_between(*span, closed="left").any()]

    @cached_property
    def _departures(self) -> pl.DataFrame:
        return self.ops.departures.filter(col("sobt").is_between(self.start, self.end, closed="left"))

    @cached_property
    def _flown(self) -> pl.DataFrame:
        return self._departures.filter(col("flown") > 0)

    def _around(self, start: datetime, end: datetime) -> Operations:
        return self.ops.between(start - LONGEST_LEAD - LOOK_BACK, end + LONGEST_OVERDUE + LOOK_AHEAD)


def _work_on(work: Callable[[Period], Result], ops: Operations, start: datetime, end: datetime) -> Result:
    return work(Period(ops, start, end))
