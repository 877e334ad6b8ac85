"""The forecast table. Its times and chances all derive from one distribution, so none can disagree with another."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from offblock.core.arrays import Floats, first_known
from offblock.core.distribution import Distribution
from offblock.core.errors import OffblockError
from offblock.core.messages import text
from offblock.forecast.cases import Cases
from offblock.forecast.events import Event
from offblock.forecast.protocol import Prediction
from offblock.forecast.reasons import reasons
from offblock.ops.aircraft_types import types_flown
from offblock.ops.instants import to_times
from offblock.ops.schema import KEY, TIME
from offblock.ops.timeline import present

QUANTILES = (0.1, 0.5, 0.9)
LATE_AFTER_MIN = 15
LEVEL_LIMITS_MIN = (15, 60, 120, 240)
LEVELS = (*(f"upto{limit}" for limit in LEVEL_LIMITS_MIN), f"over{LEVEL_LIMITS_MIN[-1]}")
"""The five delay levels of the Civil Aviation Administration of China, as they end the names of columns."""


def level_names() -> list[str]:
    """The five delay levels in the present language."""
    bounded = [text("forecast.level_up_to", minutes=limit) for limit in LEVEL_LIMITS_MIN]
    return [*bounded, text("forecast.level_over", minutes=LEVEL_LIMITS_MIN[-1])]


def level_chances(delay: Distribution) -> Floats:
    """The chance of each of the five delay levels, a column for each."""
    over = [np.ones(len(delay)), *(delay.chance_over(limit) for limit in LEVEL_LIMITS_MIN), np.zeros(len(delay))]
    return np.column_stack([np.maximum(wider - narrower, 0) for wider, narrower in pairwise(over)])


def quantile_columns(levels: Sequence[float]) -> dict[str, float]:
    """The name of each level's column, in rising order: 0.05 is `delay_q05`, and 0.975 is `delay_q97_5`."""
    if not all(0 < level < 1 for level in levels):
        raise OffblockError("forecast.quantile_out_of_range")
    columns = {}
    for level in sorted(levels):
        percent = f"{100 * level:g}".replace(".", "_")
        columns[f"delay_q0{percent}" if level < 0.1 else f"delay_q{percent}"] = level
    return columns


def forecast_schema(quantiles: Sequence[float] = QUANTILES, event: Event = Event.OFFBLOCK) -> pl.Schema:
    """The columns of a forecast. Those of the turn belong to off-block alone, and `sibt` to the arrival events."""
    name, number = pl.String(), pl.Float64()
    columns = {"carrier": name, "number": name, "origin": name, "sobt": TIME, "destination": name}
    if event.is_arrival:
        columns["sibt"] = TIME
    columns |= {"registration": name, "as_of": TIME, event.value: TIME}
    if event is Event.OFFBLOCK:
        columns |= {"ready": TIME, "turnaround": number}
    columns |= dict.fromkeys([*quantile_columns(quantiles), "p_late", *(f"p_{level}" for level in LEVELS)], number)
    if event is Event.TAKEOFF:
        columns["p_late_after_taxi"] = number
    columns |= {"reason": name, "reason_code": name, "reason_min": pl.Int64(), "p_cancel": number, "news_until": TIME}
    return pl.Schema(columns | {"aircraft_type": name, "stand": name})


def forecast_table(
    cases: Cases, prediction: Prediction, quantiles: Sequence[float] = QUANTILES, late_after: float = LATE_AFTER_MIN
) -> pl.DataFrame:
    """A row for each case, in their order. `prediction` must have been made with `explain`."""
    delay = prediction.delay
    median = delay.median()
    last_report = cases.period.reporting.last_report(cases.now)
    chances = level_chances(delay).T
    table = cases.timeline.legs.select(*KEY, "sibt")[cases.rows].with_columns(
        cases.destination,
        cases.text("registration").alias("registration"),
        to_times(cases.now).alias("as_of"),
        to_times(cases.due + median).alias(cases.event.value),
        *(_turn_columns(cases, prediction, cases.due + median) if cases.event is Event.OFFBLOCK else ()),
        *(pl.Series(name, delay.quantile(level).round(3)) for name, level in quantile_columns(quantiles).items()),
        pl.Series("p_late", delay.chance_over(late_after)),
        *_taxi_columns(cases.event, delay, late_after),
        *(pl.Series(f"p_{level}", chance) for level, chance in zip(LEVELS, chances, strict=True)),
        *reasons(cases, prediction),
        pl.Series("p_cancel", prediction.cancellation_chance(cases), pl.Float64),
        to_times(np.where(np.isfinite(last_report), last_report, np.nan)).alias("news_until"),
        aircraft_type=aircraft_types(cases),
        stand=_stands(cases),
    )
    return table.select(forecast_schema(quantiles, cases.event).names())


def aircraft_types(cases: Cases) -> pl.Series:
    """The fleet list's type for the aircraft now assigned, or else the leg's own."""
    return types_flown(cases.timeline.ops.aircraft, cases.text("registration"), cases.text("aircraft_type"))


def _stands(cases: Cases) -> pl.Series:
    """An arrival goes to the stand from which its aircraft next departs. A whole leg's own stand is at its origin."""
    if not cases.event.is_arrival or cases.timeline.names("stand").is_empty():
        return cases.text("stand")
    rotations = cases.period.rotations
    onward = rotations.following(cases.rows, cases.now)
    onward[~rotations.connects(cases.rows, onward)] = -1
    own = np.where(np.isnan(cases.sobt), cases.known("stand"), np.nan)
    stand = first_known(own, cases.known("stand", onward))
    return cases.timeline.names("stand").gather(present(stand))


def _taxi_columns(event: Event, delay: Distribution, late_after: float) -> list[pl.Series]:
    if event is not Event.TAKEOFF:
        return []
    return [pl.Series("p_late_after_taxi", delay.chance_over(late_after + event.usual_taxi_min))]


def _turn_columns(cases: Cases, prediction: Prediction, off_block: Floats) -> list[pl.Series]:
    ready = np.full(len(cases), np.nan) if prediction.ready is None else cases.sobt + prediction.ready
    in_block = prediction.in_block_of(cases)
    turnaround_min = np.where(off_block >= in_block, off_block - in_block, np.nan)
    return [
        to_times(np.minimum(ready, off_block)).alias("ready"),
        pl.Series("turnaround", turnaround_min.round(), nan_to_null=True),
    ]
