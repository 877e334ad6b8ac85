"""A table of forecasts as people read it, on the page and in the terminal."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Floats
from offblock.forecast.cases import Cases
from offblock.forecast.events import Event
from offblock.forecast.expected_times import expected_times
from offblock.forecast.onward import knock_on
from offblock.forecast.protocol import Model
from offblock.forecast.reasons import Reason
from offblock.ops.standards import MinimumTurns


def event_of(table: pl.DataFrame) -> Event:
    return next(event for event in Event if event in table)


def quantile_percents(table: pl.DataFrame) -> dict[str, float]:
    """Each column such as `delay_q97_5`, with its level in percent."""
    names = (name for name in table.columns if name.startswith("delay_q"))
    return {name: float(name.removeprefix("delay_q").replace("_", ".")) for name in names}


def for_people(table: pl.DataFrame) -> pl.DataFrame:
    """With the columns that `worst_first` needs. A take-off's `delay_min` and `p_late` allow for a usual taxi time."""
    event = event_of(table)
    after_due_min = (col(event.value) - col(event.due)).dt.total_seconds() / 60
    return table.with_columns(
        flight=pl.concat_str("carrier", "number", ignore_nulls=True),
        delay_min=(after_due_min - event.usual_taxi_min).round().cast(pl.Int32),
        p_late="p_late_after_taxi" if event is Event.TAKEOFF else "p_late",
        next_late_min=0,
        is_unknown=col("reason_code") == Reason.STATUS_UNKNOWN,
    )


def with_next_delays(flights: pl.DataFrame, cases: Iterable[Cases], model: Model, turns: MinimumTurns) -> pl.DataFrame:
    """Fill in `next_late_min`. `flights` is from `for_people`, and has a row for each of the cases, in their order."""
    if flights.is_empty() or {Event.OFFBLOCK, Event.TAKEOFF}.isdisjoint(model.events):
        return flights
    passed_on: list[Floats] = []
    for legs in (batch for of_period in cases for batch in of_period.batches()):
        in_block = expected_times(model, legs, Event.INBLOCK).time
        passed_on.append(knock_on(model, legs, in_block, turns).late_min)
    return flights.with_columns(next_late_min=pl.Series(np.concatenate(passed_on).round()).cast(int))
