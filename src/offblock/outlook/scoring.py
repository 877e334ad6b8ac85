"""Scoring outlooks against what happened, for the backtest."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
from polars import col

from offblock.forecast.days import TICK
from offblock.forecast.protocol import Model
from offblock.forecast.table import LATE_AFTER_MIN
from offblock.ops.hindsight import final_values
from offblock.ops.instants import to_minutes
from offblock.ops.local_time import local_time
from offblock.ops.operations import Operations
from offblock.ops.record import Record
from offblock.ops.timeline import Timeline
from offblock.outlook.result import Outlook
from offblock.outlook.tables import GROUPS, summed

ISSUED_AT_HOUR = 6
"""Each day's outlook is made at this hour on the clock of the busiest airport."""

HOURS = 16
SCENARIOS = 200
MOST_DAYS = 14
FEWEST_FLIGHTS = 20
"""A group with fewer departures than this in an outlook is not scored, since single flights would decide its share."""

LEAST_KNOWN_SHARE = 0.97
"""Nor is a group scored if the log does not say what became of nearly all its departures."""

OUTCOMES = {"late": 100, "cancelled": 100, "delay_min": 1}
"""Each total's errors are given for this many scheduled departures."""

SCORES = pl.Schema(
    {"by": pl.String, "measure": pl.String, "outlooks": pl.Int64}
    | dict.fromkeys(("mae", "crps", "cover80", "usual_mae"), pl.Float64)
)


def mean_scores(errors: pl.DataFrame) -> pl.DataFrame:
    """The means of what `outlook_errors` gave for some outlooks.

    There is a row for each grouping `by` and each `measure`, with the number of group `outlooks` scored. The mean
    absolute error `mae` and the continuous ranked probability score `crps` are in percentage points of the scheduled
    departures, or in minutes of delay for each. `cover80` is the share within the 80% range, and `usual_mae` is the
    error of expecting a usual day.
    """
    groups = errors.group_by("by", "measure", maintain_order=True)
    return groups.agg(col(pl.Float64, pl.Boolean).mean(), outlooks=pl.len()).select(SCORES.names()).cast(SCORES)


def scored_mornings(ops: Record, start: datetime, end: datetime) -> list[datetime]:
    """When outlooks are made: on each morning from `start` up to `end`, or on MOST_DAYS of them."""
    origins = ops.between(start, start + timedelta(days=2)).flights.drop_nulls("sobt")["origin"]
    if origins.is_empty():
        return []
    first = local_time(start, origins.mode().sort()[0]).replace(hour=ISSUED_AT_HOUR, minute=0, second=0, microsecond=0)
    mornings = [(first + timedelta(days=day)).astimezone(start.tzinfo) for day in range((end - start).days + 2)]
    within = [at for at in mornings if start <= at and at + timedelta(hours=HOURS) <= end]
    return [within[day] for day in np.linspace(0, len(within) - 1, min(len(within), MOST_DAYS)).round().astype(int)]


def outlook_errors(model: Model, ops: Record, at: datetime, seed: int = 0, hours: float = HOURS) -> pl.DataFrame:
    """A row for each `group` and measure of one outlook, with its scores and its `median` and `actual` total."""
    day = Outlook.of(model, ops, at, hours=hours, scenarios=SCENARIOS, seed=seed)
    counted = day.legs.table.filter("counted")
    usual = day.recent.usual_outcomes(counted)
    happened = _what_happened(ops.between(at, at + timedelta(hours=hours) + TICK), counted)
    departures = counted.hstack(usual).hstack(happened)

    parts = []
    for by in ("all", "airport", "carrier"):
        groups, drawn = summed(day.legs, day.scenarios, by)
        sums = [col(*OUTCOMES).sum(), col("^usual_.*$").fill_null(np.nan).sum(), col("is_known").mean()]
        actual = departures.with_columns(GROUPS[by].alias(by)).group_by(by).agg(sums).sort(by)
        is_scored = (groups["flights"] >= FEWEST_FLIGHTS) & (actual["is_known"] >= LEAST_KNOWN_SHARE)
        for measure, per_flights in OUTCOMES.items():
            errors = _count_errors(drawn[measure], actual[measure].to_numpy()).with_columns(
                usual_mae=(actual[f"usual_{measure}"] - actual[measure]).abs().fill_nan(None),
                by=pl.lit(by),
                group=groups[by],
                measure=pl.lit(measure),
            )
            errors = errors.with_columns(col("mae", "crps", "usual_mae") * per_flights / groups["flights"])
            parts.append(errors.filter(is_scored))
    return pl.concat(parts)


def _what_happened(ops: Operations, departures: pl.DataFrame) -> pl.DataFrame:
    """What each departure added to each of OUTCOMES, and whether its fate `is_known` at all. This is hindsight."""
    timeline = Timeline(ops)
    rows = timeline.rows_of(departures["leg_id"])
    cancelled = final_values(timeline, "cancelled")[rows] > 0
    delay = np.round(final_values(timeline, "aobt")[rows] - to_minutes(departures["sobt"]))
    delay_min = np.fmax(delay, 0) * ~cancelled
    outcomes = {"late": delay_min > LATE_AFTER_MIN, "cancelled": cancelled, "delay_min": delay_min}
    return pl.DataFrame(outcomes | {"is_known": cancelled | np.isfinite(delay)})


def _count_errors(drawn: np.ndarray, actual: np.ndarray) -> pl.DataFrame:
    """Score each row of scenarios against its actual total."""
    ascending = np.sort(drawn, axis=1)
    count = drawn.shape[1]
    levels = (np.arange(count) + 0.5) / count
    miss = actual[:, None] - ascending
    low, median, high = (ascending[:, int(level * count)] for level in (0.1, 0.5, 0.9))
    return pl.DataFrame(
        {
            "median": median.astype(float),
            "actual": actual.astype(float),
            "mae": np.abs(actual - median),
            "crps": 2 * np.maximum(levels * miss, (levels - 1) * miss).mean(axis=1),
            "cover80": (low <= actual) & (actual <= high),
        }
    )
