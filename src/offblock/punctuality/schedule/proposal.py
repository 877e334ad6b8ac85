"""One proposal for next season: block and turn times by route, and a timetable that also has the retiming's moves."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
from polars import col
from threadpoolctl import threadpool_limits

from offblock.core.errors import OffblockError
from offblock.core.files import SSIM_SUFFIXES
from offblock.core.messages import Message, text
from offblock.core.progress import track
from offblock.ops.export import write_with_local_times
from offblock.ops.record import Record
from offblock.punctuality.retiming import FEWEST_CHOOSING_DAYS, LegsBetween, Retiming, names_to_keep
from offblock.punctuality.schedule.blocks import FLIGHT, flight_blocks, route_blocks
from offblock.punctuality.schedule.chances import LATE_FROM_MIN
from offblock.punctuality.schedule.history import ROUTE, WEEK, history_of, in_last_week, route_name
from offblock.punctuality.schedule.timetable import Season, new_week, over_season
from offblock.punctuality.schedule.turns import route_turns
from offblock.readers.schedules.ssim_writer import write_ssim
from offblock.report.about import span_text
from offblock.report.numbers import number

HISTORY = 13 * WEEK
"""Only the end of a longer period is used, which bounds the memory."""

BUDGET_RANGE_MIN = (-10, 20)

GAIN_SPREAD = 0.9
"""Eight in ten of real carriers' later gains lay within this many times the square root of the claim, in points.

The swing is that of weather and timetables between periods, which the days of one period do not show.
"""

FEWEST_FLIGHTS_TO_WARN = 10
MOST_ROUTES_NAMED = 5
_BUDGET_TOLERANCE_MIN = 0.05


@dataclass(frozen=True)
class Wishes:
    """What the user asks of the proposal."""

    budget_min: float = 0
    """The most minutes of block time that may be added to each carrier's mean flight."""
    keep: Collection[str] = ()
    season: Season | None = None
    """The days of the new timetable. By default, the week after the period."""
    wants_timetable: bool = False
    """Whether the page and the JSON have the new timetable, which takes longer than the advice by route."""

    def __post_init__(self) -> None:
        least, most = BUDGET_RANGE_MIN
        if not least <= self.budget_min <= most:
            raise OffblockError("schedule.budget_out_of_range", value=self.budget_min, least=least, most=most)


@dataclass(frozen=True, eq=False)
class Proposal:
    """What to schedule next season.

    Each table is worked out on first use, and has the rows that change the most arrivals first.
    """

    retiming: Retiming | None
    budget_min: float
    chosen_on: tuple[date, date]
    season: Season
    unusable: int
    """How many departures were left out for lack of a route or a scheduled block time."""
    shows_timetable: bool
    _record: Record
    _carrier_histories: list[pl.DataFrame]
    _keep: list[str]

    @cached_property
    def blocks(self) -> pl.DataFrame:
        """A row for each carrier and route, with the advised `change_min` of its block time."""
        return self._of_each_carrier(lambda legs: route_blocks(legs, self._keep, self.budget_min), ROUTE)

    @cached_property
    def turns(self) -> pl.DataFrame:
        """The same for the turn before the route's departures."""
        return self._of_each_carrier(lambda legs: route_turns(legs, self._keep), ROUTE)

    @cached_property
    def flights(self) -> pl.DataFrame:
        """A row for each flight of the new timetable, with its `move_min` and the `change_min` of its block time."""
        return self._of_each_carrier(lambda legs: flight_blocks(legs, self._keep, self.budget_min), FLIGHT)

    @property
    def gain_points(self) -> float:
        """The percentage points of A14 that `blocks` is expected to gain on later days."""
        return points_of(self.blocks)

    @property
    def timetable_gain_points(self) -> float:
        """The same for the new timetable, with what its moves gained on the days that they were not chosen on."""
        return points_of(self.flights) + (self.retiming.a14_gain_points if self.retiming else 0)

    @property
    def carriers(self) -> pl.DataFrame:
        """What the changes in `blocks` come to for each carrier."""
        sums = self.blocks.group_by("carrier").agg(
            col("flights").sum(),
            routes_longer=(col("change_min") > 0).sum(),
            routes_shorter=(col("change_min") < 0).sum(),
            cost_min=col("cost_min").sum(),
            gain_points=100 * col("gain_arrivals").sum() / col("flights").sum(),
        )
        return sums.sort("flights", "carrier", descending=[True, False])

    def timetable(self) -> pl.DataFrame:
        """A row for each flight on each day of the season, with its new `sobt` and `sibt`."""
        week = pl.concat(legs.filter("in_last_week") for legs in self._carrier_histories)
        first, last = week.select(first=col("sobt").min(), last=col("sobt").max()).row(0)
        flown = self._record.between(first, last + timedelta(minutes=1))
        return over_season(new_week(week, self.flights, flown), self.season)

    def write_timetable(self, path: str | Path) -> None:
        """As SSIM if the name ends in .ssim or .sim, and otherwise as a table."""
        write = write_ssim if Path(path).suffix.lower() in SSIM_SUFFIXES else write_with_local_times
        write(self.timetable(), Path(path))

    @property
    def answer(self) -> str:
        """What the block times by route would gain and cost."""
        changes = self.blocks["change_min"]
        if not changes.abs().sum():
            return text("schedule.no_block_changes", days=span_text(self.chosen_on))
        added_min = round(added_per_flight_min(self.blocks), 1)
        cost = "schedule.adds" if added_min > 0 else "schedule.saves" if added_min < 0 else "schedule.adds_nothing"
        return text(
            "schedule.blocks_gain" if self.gain_points >= 0 else "schedule.blocks_lose",
            longer=(changes > 0).sum(),
            shorter=(changes < 0).sum(),
            points=number(abs(self.gain_points), 2),
            cost=text(cost, minutes=number(abs(added_min), 1)),
            range=_range_sentence(self.gain_points),
        )

    @property
    def turns_answer(self) -> str:
        changes = self.turns["change_min"]
        if not changes.abs().sum():
            return text("schedule.no_turn_changes")
        counts = {"longer": (changes > 0).sum(), "shorter": (changes < 0).sum()}
        gain_points = 100 * float(self.turns["gain_arrivals"].sum()) / int(self.blocks["flights"].sum())
        return text("schedule.turns_gain", points=number(gain_points, 2), **counts)

    @property
    def timetable_answer(self) -> str:
        changed, moved = self.flights.select((col("change_min", "move_min") != 0).sum()).row(0)
        if not changed and not moved:
            return text("schedule.same_timetable")
        return text(
            "schedule.timetable_with_moves" if moved else "schedule.timetable_without_moves",
            count=len(self.flights),
            changed=changed,
            points=f"{self.timetable_gain_points:+.2f}",
            range=_range_sentence(self.timetable_gain_points),
        )

    @property
    def cautions(self) -> list[Message]:
        cautions = [Message("schedule.unusable", count=self.unusable)] if self.unusable else []
        over = self.carriers.filter(col("cost_min") / col("flights") > self.budget_min + _BUDGET_TOLERANCE_MIN)
        if len(over):
            cautions.append(Message("schedule.budget_missed", carriers=", ".join(over["carrier"])))
        is_hopeless = col("block_q20_min") - col("new_block_min") >= LATE_FROM_MIN
        if len(hopeless := self.blocks.filter(is_hopeless, col("flights") >= FEWEST_FLIGHTS_TO_WARN)):
            names = hopeless.select(route_name()).to_series().head(MOST_ROUTES_NAMED)
            cautions.append(Message("schedule.cannot_be_flown", count=len(hopeless), routes=", ".join(names)))
        return cautions

    def to_dict(self) -> dict[str, Any]:
        return {
            "answer": self.answer,
            "chosen_on": self.chosen_on,
            "budget_min": self.budget_min,
            "added_per_flight_min": added_per_flight_min(self.blocks),
            "gain_points": self.gain_points,
            "gain_range_points": gain_range(self.gain_points),
            "timetable_gain_points": self.timetable_gain_points if self.shows_timetable else None,
            "timetable_gain_range_points": gain_range(self.timetable_gain_points) if self.shows_timetable else None,
            "season": self.season,
            "cautions": [caution.to_dict() for caution in self.cautions],
            "carriers": self.carriers.to_dicts(),
        }

    def _of_each_carrier(self, advise: Callable[[pl.DataFrame], pl.DataFrame], keys: list[str]) -> pl.DataFrame:
        # The products are small, so further threads would only spin between them.
        with threadpool_limits(1, "blas"):
            tables = [advise(legs) for legs in track(self._carrier_histories, text("schedule.choosing"))]
        return pl.concat(tables).sort(-col("gain_arrivals").abs().round(6), *keys)


def points_of(changes: pl.DataFrame) -> float:
    return 100 * float(changes["gain_arrivals"].sum()) / int(changes["flights"].sum())


def gain_range(gain_points: float) -> tuple[float, float]:
    """The 80% range of what a claimed gain comes to on later days."""
    spread_points = GAIN_SPREAD * math.sqrt(abs(gain_points))
    return gain_points - spread_points, gain_points + spread_points


def _range_sentence(gain_points: float) -> str:
    low, high = gain_range(gain_points)
    return text("schedule.gain_range", low=f"{low:+z.1f}", high=f"{high:+z.1f}")


def added_per_flight_min(changes: pl.DataFrame) -> float:
    return int(changes["cost_min"].sum()) / int(changes["flights"].sum())


def propose(
    record: Record, legs_between: LegsBetween, start: datetime, end: datetime, wishes: Wishes, retiming: Retiming | None
) -> Proposal:
    """Choose on the flights from `start` up to `end`. Each carrier has a budget of its own."""
    moves = retiming.moves if retiming else None
    history = pl.concat(history_of(legs, moves) for legs in legs_between(max(start, end - HISTORY), end))
    unusable = len(history.filter(~col("is_usable"), col("sobt").is_not_null()))
    history = history.filter("is_usable")
    timed_days = history.drop_nulls("arrival_min")["day"].n_unique()
    if not timed_days:
        raise OffblockError("schedule.no_block_times")
    if timed_days < FEWEST_CHOOSING_DAYS:
        raise OffblockError("schedule.too_few_days", count=timed_days, fewest=FEWEST_CHOOSING_DAYS)
    weeks_back = (col("day").max() - col("day")).dt.total_days() // WEEK.days
    history = history.with_columns(week=weeks_back, in_last_week=in_last_week(history))
    first_day, last_day = history.select(first=col("day").min(), last=col("day").max()).row(0)
    return Proposal(
        retiming=retiming,
        budget_min=wishes.budget_min,
        chosen_on=(first_day, last_day),
        season=wishes.season or (last_day + timedelta(days=1), last_day + WEEK),
        unusable=unusable,
        shows_timetable=wishes.wants_timetable or retiming is not None,
        _record=record,
        _carrier_histories=history.partition_by("carrier"),
        _keep=names_to_keep(history, wishes.keep) if wishes.keep else [],
    )
