"""Forecasting a selection of flights, a batch at a time, with the cautions that belong to the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import polars as pl

from offblock.core.arrays import Ints
from offblock.core.distribution import Distribution
from offblock.core.meanwhile import meanwhile
from offblock.core.messages import Message
from offblock.core.workers import in_threads
from offblock.forecast.cases import Cases
from offblock.forecast.cautions import cancellation_cautions, feed_and_day_cautions, why_empty
from offblock.forecast.days import Days
from offblock.forecast.moments import Milestone
from offblock.forecast.protocol import AllowedFor, Model
from offblock.forecast.selection import Selection
from offblock.forecast.table import forecast_schema, forecast_table
from offblock.ops.record import Record
from offblock.ops.timeline import Timeline


@dataclass(frozen=True)
class Forecasts:
    """A table of forecasts, with what its reader should be told."""

    table: pl.DataFrame
    cautions: list[Message]
    delay: Distribution | None = None
    """The whole distribution of each row's delay, if it was asked for and there is any row."""
    disruptions: Sequence[Message] = ()
    """Each disruption that the forecasts allow for."""


def forecasts_of(
    model: Model,
    hindsight_cautions: Callable[[Timeline, Ints], list[Message]],
    ops: Record,
    selection: Selection,
    levels: Sequence[float],
    late_after: float,
    keep_distribution: bool,
) -> Forecasts:
    empty = forecast_schema(levels, selection.event).to_frame()

    def forecast_batch(cases: Cases) -> tuple[pl.DataFrame, Distribution | None]:
        prediction = model.predict(cases, explain=True)
        table = forecast_table(cases, prediction, levels, late_after)
        return table, prediction.delay if keep_distribution else None

    def cautions_on(cases: Cases) -> list[Message]:
        return [*feed_and_day_cautions(model, cases), *hindsight_cautions(cases.timeline, cases.rows)]

    parts = []
    cautions: dict[str, Message] = {}
    allowed_for = AllowedFor()
    for cases in selection.cases(ops, model):
        model.prepare(cases)
        found = meanwhile(partial(cautions_on, cases), rows=len(cases))
        parts += in_threads(forecast_batch, cases.batches())
        cautions |= {caution.code: caution for caution in found()}
        allowed_for = model.allowed_for(cases)
    if not parts:
        return Forecasts(empty, [_why_none(ops, selection)])
    table = pl.concat([empty, *(part for part, _ in parts)])
    delays = [delay for _, delay in parts if delay is not None]
    all_cautions = [*allowed_for.cautions, *cautions.values(), *cancellation_cautions(table)]
    return Forecasts(table, all_cautions, Distribution.concat(delays) if delays else None, allowed_for.disruptions)


def _why_none(ops: Record, selection: Selection) -> Message:
    if ops.span is None and selection.event.is_arrival and not isinstance(selection.when, Milestone):
        return Message("forecast.no_arrival_due")
    days = Days.of(ops)
    if isinstance(selection.when, Milestone):
        selection.when.check_logged(days)
    asked = selection.start if isinstance(selection.when, Milestone) else selection.when
    return why_empty(days, selection.event, selection.airport, asked)
