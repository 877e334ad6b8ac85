"""The one time that is shown for a movement of a leg, wherever the leg is shown.

It is the actual time once that is known, and until then the median that `offblock forecast` gives. Only where the
command gives none, a plain estimate stands in.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats, Ints, first_known
from offblock.forecast.cases import Cases
from offblock.forecast.events import Event
from offblock.forecast.moments import due_in, due_span
from offblock.forecast.off_block import predict_off_block
from offblock.forecast.protocol import Model, Prediction
from offblock.forecast.selection import MOST_HOURS
from offblock.forecast.table import QUANTILES
from offblock.ops.instants import time_of
from offblock.ops.timeline import PLAIN_TAXI_IN_MIN


class ExpectedTimes(NamedTuple):
    """One movement of some legs, in minutes since 1970. Only a forecast has a range and a chance of cancellation."""

    time: Floats
    is_actual: Bools
    low: Floats
    high: Floats
    p_cancel: Floats


def expected_times(model: Model, legs: Cases, event: Event) -> ExpectedTimes:
    """A leg may come twice, or be row −1. One that is cancelled, or grounded by a disruption, has no time."""
    median, low, high, p_cancel = np.full((4, len(legs)), np.nan)
    is_forecast = np.zeros(len(legs), bool)
    if (event is Event.OFFBLOCK or event in model.events) and len(cases := _still_to_come(legs, event)):
        place = _places(legs, cases)
        is_forecast = place >= 0
        figures = _forecast_figures(model, cases)
        median, low, high, p_cancel = (np.where(is_forecast, figure[place], np.nan) for figure in figures)

    actual = legs.known(event.actual)
    time = first_known(actual, median)
    lacking = np.isnan(actual) & ~is_forecast & (legs.rows >= 0) & ~legs.timeline.dropped(legs.rows, legs.now)
    if lacking.any():
        time[lacking] = _plain_estimate(model, legs[lacking], event)
    return ExpectedTimes(time, ~np.isnan(actual), low, high, p_cancel)


def suggested_tobt(cases: Cases, prediction: Prediction) -> Floats:
    """The forecast's ready time, as a target for the airline to enter. NaN unless the model follows the handling tasks.

    The off-block time includes waiting for air traffic control, and offered as a TOBT it would push the slot later.
    """
    if prediction.ready is None:
        return np.full(len(cases), np.nan)
    ready = cases.sobt + np.minimum(np.round(prediction.ready), prediction.delay.median())
    return np.asarray(np.maximum(ready, airlines_own_time(cases)))


def airlines_own_time(cases: Cases) -> Floats:
    """The handling tasks do not show all that the airline knows, so no suggested TOBT is earlier than this."""
    return np.asarray(np.fmax(cases.planned, cases.known("tobt")))


def _still_to_come(legs: Cases, event: Event) -> Cases:
    """Those of the legs that `offblock forecast` lists, if it looks as far ahead as it can."""
    if not len(legs):
        return legs
    first, last = time_of(legs.now.min()), time_of(legs.now.max())
    period = legs.period.holding(due_span(first)[0], due_span(last, MOST_HOURS)[1])
    if first < last:
        return replace(period.cases(legs.rows, legs.now, event), period=legs.period)
    is_wanted = np.zeros(len(period.holds), bool)
    is_wanted[legs.rows] = True
    rows = due_in(period.only(is_wanted), first, event).rows
    return Cases(legs.period, rows, np.full(len(rows), legs.now[0]), event)


def _places(legs: Cases, cases: Cases) -> Ints:
    """Where each of `legs` is among `cases`, with the same instant, or −1."""
    wanted, found = (pl.DataFrame({"row": each.rows.astype(np.int64), "now": each.now}) for each in (legs, cases))
    found = found.with_row_index("place").unique(["row", "now"])
    places = wanted.join(found, ["row", "now"], "left", maintain_order="left")["place"]
    return places.cast(pl.Int64).fill_null(-1).to_numpy()


def _forecast_figures(model: Model, cases: Cases) -> tuple[Floats, Floats, Floats, Floats]:
    """The median, the two ends of the range, and for off-block the chance of cancellation."""
    is_off_block = cases.event is Event.OFFBLOCK
    prediction = predict_off_block(model, cases) if is_off_block else model.predict(cases)
    due = np.where(prediction.grounded(), np.nan, cases.due)
    low, high = (due + prediction.delay.quantile(level).round() for level in (QUANTILES[0], QUANTILES[-1]))
    p_cancel = prediction.cancellation_chance(cases) if is_off_block else np.full(len(cases), np.nan)
    return due + prediction.delay.median(), low, high, p_cancel


def _plain_estimate(model: Model, legs: Cases, event: Event) -> Floats:
    """For a movement that has passed unreported, or that the model has not learned to forecast."""
    timeline = legs.timeline
    if event is Event.OFFBLOCK:
        return first_known(timeline.left_stand(legs.rows, legs.now), legs.sobt)
    if event is not Event.INBLOCK:
        return np.full(len(legs), np.nan)
    sibt = timeline.sibt[legs.rows]
    in_block = first_known(legs.known("aldt") + PLAIN_TAXI_IN_MIN, legs.in_block_of(legs.rows), sibt)
    on_stand = timeline.on_stand(legs.rows, legs.now) & np.isfinite(sibt - legs.sobt)
    if on_stand.any():
        leaves = expected_times(model, legs[on_stand], Event.OFFBLOCK).time
        in_block[on_stand] = np.fmax(in_block[on_stand], leaves + (sibt - legs.sobt)[on_stand])
    return np.where(timeline.fact("diverted").is_set(legs.rows, legs.now), np.nan, in_block.round())
