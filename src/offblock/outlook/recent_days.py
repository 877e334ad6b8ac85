"""What the last two weeks of the log show: how turns and flights usually go, and what a usual day looks like."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from cachetools import LRUCache
from polars import col
from scipy.special import ndtr

from offblock.core.arrays import Floats
from offblock.core.memo import recalled
from offblock.forecast.cases import Period
from offblock.forecast.moments import rounded_down
from offblock.forecast.table import LATE_AFTER_MIN
from offblock.ops.instants import DAY_MIN, minute_of
from offblock.ops.record import Record
from offblock.ops.rotations import Rotations
from offblock.ops.standards import MinimumTurns
from offblock.ops.timeline import Timeline

Value = TypeVar("Value")

RECENT = timedelta(days=14)

HOURS_KEPT = 6
"""Enough for the history of a forecast, which a flight's panel shows."""

FEWEST_USUAL_DAYS = 3
"""Among fewer days, a storm cannot be told from what is usual."""

SCORES = np.linspace(-3.2, 3.2, 65)
LEVELS = ndtr(SCORES)
"""A distribution is kept as its quantiles at these levels, which are evenly spaced as standard normal scores."""

AMPLE_GROUND_MIN = 60
"""An aircraft that is in block this long before SOBT has not held its departure up."""

TIGHT_GROUND_MIN = 30
"""With less time than this before SOBT, an aircraft is turned as fast as it can be."""

LONGEST_TURN_LEVEL = 0.9
"""The slowest tenth of fast turns had a trouble of their own, which belongs to the own delay and not to the turn."""

DEFAULT_LEVELS = (0.001, 0.02, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 0.999)
DEFAULT_MINUTES = {
    "own_delay": (-16, -10, -7, -4, -2, 0, 2, 12, 30, 110, 290),
    "extra_turn": (-20, -15, -10, -5, 0, 5, 10, 20, 30, 80, 200),
    "overrun": (-36, -23, -15, -8, -3, 2, 6, 12, 18, 40, 100),
}
"""Quantiles for a log that has too few flights of its own, rounded from US domestic flights of April 2006."""

DEFAULT_WORTH = 30
"""A carrier's own quantiles get half the weight once it has this many flights. The rest goes to the wider figures."""


@dataclass(frozen=True)
class RecentDays:
    """A row for each departure of the last days that was known, at the outlook's instant, to be gone or cancelled.

    The columns are `carrier`, `origin`, `destination`, `hour` (of SOBT, in UTC), `minute` (SOBT after the instant),
    `days_ago` (0 for the last 24 hours), `cancelled`, `delay`, `late`, and three measures in minutes:

    - `own_delay`: the delay, if the aircraft was there in good time.
    - `extra_turn`: how much longer than its minimum the turn took, if the aircraft came in with little time.
    - `overrun`: how much longer than scheduled the flight took from off-block to in-block.

    A flight of which only the take-off is known is taken to have left its stand a plain taxi time before.
    """

    table: pl.DataFrame
    _worked_out: dict[Hashable, Any] = field(default_factory=dict, compare=False, repr=False)

    def once(self, key: Hashable, work_out: Callable[[], Value]) -> Value:
        """What follows from these days alone is worked out once, since they may serve many sets of scenarios."""
        if key not in self._worked_out:
            self._worked_out[key] = work_out()
        return cast("Value", self._worked_out[key])

    @classmethod
    def before(cls, ops: Record, now: datetime, turns: MinimumTurns) -> "RecentDays":
        timeline = Timeline(ops.between(now - RECENT, now))
        rows = np.arange(len(timeline))
        instant = np.full(len(rows), minute_of(now))
        sobt = timeline.sobt[rows]
        aobt = timeline.left_stand(rows, instant)
        rotations = Rotations(timeline)
        inbound = rotations.inbound(rows, instant)
        aircraft_in = timeline.at("aibt", inbound, instant)
        minimum_turn = rotations.minimum_turn(inbound, rows, instant, turns)
        measured = {
            "minute": sobt - instant,
            "delay": aobt - sobt,
            "ground": sobt - aircraft_in,
            "extra_turn": np.where(aobt > aircraft_in, aobt - aircraft_in - minimum_turn, np.nan),
            "overrun": (timeline.at("aibt", rows, instant) - aobt) - (timeline.sibt[rows] - sobt),
        }
        legs = timeline.legs.select("carrier", "origin", "destination", hour=col("sobt").dt.hour()).with_columns(
            *(pl.Series(name, values, nan_to_null=True) for name, values in measured.items()),
            cancelled=timeline.at("cancelled", rows, instant) > 0,
            in_force=timeline.posted_at[rows] <= instant,
        )
        settled = legs.filter("in_force", col("minute").is_not_null(), col("cancelled") | col("delay").is_not_null())
        # A log that reports cancellations but no departures would make it seem usual that every flight is cancelled.
        settled = settled.filter(col("delay").is_not_null().any())
        delay = pl.when(~col("cancelled")).then("delay")
        table = settled.with_columns(
            days_ago=(-col("minute") // DAY_MIN).cast(pl.Int32),
            delay=delay,
            late=delay.round() > LATE_AFTER_MIN,
            own_delay=pl.when(col("ground").fill_null(AMPLE_GROUND_MIN) >= AMPLE_GROUND_MIN).then(delay),
            extra_turn=pl.when(col("ground") < TIGHT_GROUND_MIN).then("extra_turn"),
        )
        return cls(table.drop("ground", "in_force"))

    def usual(self, measure: str, carriers: pl.Series) -> Floats:
        """For each of `carriers`, a row of the quantiles of a measure at LEVELS."""
        overall, own = self.once(measure, lambda: self._quantiles(measure))
        carriers = carriers.fill_null("")
        names = carriers.unique().sort()
        by_carrier = [own.get(name, overall) for name in names]
        quantiles = np.array(by_carrier, np.float32).reshape(-1, len(LEVELS))
        return quantiles.take(names.search_sorted(carriers).to_numpy(), axis=0)

    def _quantiles(self, measure: str) -> tuple[Floats, dict[str, Floats]]:
        """Those of all flights, and those of each carrier."""
        levels = np.minimum(LEVELS, LONGEST_TURN_LEVEL) if measure == "extra_turn" else LEVELS
        known = self.table.select(col("carrier").fill_null(""), measure).drop_nulls()

        def blended(values: pl.Series, wider: Floats) -> Floats:
            if values.is_empty():
                return wider
            weight = len(values) / (len(values) + DEFAULT_WORTH)
            own = np.sort(values.to_numpy())[(levels * len(values)).astype(int)]
            return np.asarray(weight * own + (1 - weight) * wider)

        overall = blended(known[measure], np.interp(levels, DEFAULT_LEVELS, DEFAULT_MINUTES[measure]))
        return overall, {name: blended(part[measure], overall) for (name,), part in known.group_by("carrier")}

    def usual_outcomes(self, departures: pl.DataFrame) -> pl.DataFrame:
        """The means `usual_late`, `usual_cancelled` and `usual_delay_min` of each one's carrier, airport and hour.

        Where there were none, the airport's means at any hour stand in, and then those of all flights.
        They are null if the log is too short to show a usual day.
        """
        outcomes = ("late", "cancelled", "delay_min")
        past = self._usual_days().with_columns(
            col("late").fill_null(False), delay_min=col("delay").clip(0).fill_null(0)
        )
        wanted = departures.select("carrier", "origin", hour=col("sobt").dt.hour())
        shares = wanted.with_columns(pl.lit(None, pl.Float64).alias(name) for name in outcomes)
        for keys in (["carrier", "origin", "hour"], ["origin"]):
            found = wanted.join(past.group_by(keys).agg(col(outcomes).mean()), keys, "left", maintain_order="left")
            shares = shares.with_columns(col(name).fill_null(found[name]) for name in outcomes)
        return shares.select(
            col(name).fill_null(pl.lit(past[name].mean(), pl.Float64)).alias(f"usual_{name}") for name in outcomes
        )

    def _usual_days(self) -> pl.DataFrame:
        """The rows of the days that the log holds whole, less the best and the worst quarter of those days."""
        went_wrong = (col("cancelled") | col("late")).mean()
        days = self.table.group_by("days_ago").agg(flights=pl.len(), share=went_wrong)
        ranked = days.filter(col("flights") > col("flights").median() / 2).sort("share", "days_ago")
        if len(ranked) < FEWEST_USUAL_DAYS:
            return self.table.clear()
        left_out = (len(ranked) + 1) // 4
        return self.table.join(ranked[left_out:-left_out], "days_ago", "semi")


_BY_THE_HOUR: WeakKeyDictionary[Record, LRUCache[Hashable, RecentDays]] = WeakKeyDictionary()


def recent_days_by_the_hour(period: Period, now: datetime, turns: MinimumTurns) -> RecentDays:
    """The days before the last full hour. They are kept for as long as the record is, and no older news comes in."""
    hour = rounded_down(now, timedelta(hours=1))
    timeline = period.timeline
    facts_known = (timeline.ops.updates["known_at"] <= hour).sum(), int((timeline.scheduled < minute_of(hour)).sum())
    kept = _BY_THE_HOUR.setdefault(period.record, LRUCache(HOURS_KEPT))
    return recalled(kept, (hour, repr(turns), facts_known), lambda _: RecentDays.before(period.record, hour, turns))


def at_scores(quantiles: Floats, scores: Floats) -> Floats:
    """Turn standard normal `scores` into values, by each row's quantiles at LEVELS."""
    step = np.float32(SCORES[1] - SCORES[0])
    nearest = np.clip(scores / step + np.float32(len(SCORES) / 2), 0, len(SCORES) - 1).astype(np.int32)
    nearest += np.arange(len(quantiles), dtype=np.int32)[:, None] * len(SCORES)
    return quantiles.take(nearest)
