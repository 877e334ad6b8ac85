"""The fields that the board's rows of departures and of arrivals share, and what they are made from."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints
from offblock.forecast.cases import Cases
from offblock.forecast.onward import KnockOn
from offblock.forecast.protocol import Model, Prediction
from offblock.forecast.reasons import reasons
from offblock.forecast.table import LATE_AFTER_MIN
from offblock.ops.standards import MinimumTurns
from offblock.web.board.alerts import AlertCheck, alerts_by_flight, worded
from offblock.web.board.connection_risks import Risks
from offblock.web.board.decided import Decided
from offblock.web.board.leg_names import flight_names, leg_names
from offblock.web.board.published_time import Publisher
from offblock.web.board.ranking import Row
from offblock.web.board.stand_conflicts import StandConflicts

CLOSED_SHOWN_MIN = 30
"""A flight that has left, arrived or been cancelled stays on the board this long."""

_WITHOUT_A_TIME = ("cancellation_likely", "connection_at_risk", "onward_connection_at_risk", "stand_needed")

Columns = dict[str, list[Any]]
"""Fields of rows, each with a value for every row."""


@dataclass(frozen=True)
class RowSources:
    """What rows are made from, beside the flights themselves."""

    model: Model
    """Its forecasts allow for the disruptions."""
    minimum_turns: MinimumTurns
    publisher: Publisher
    connection_risks: Risks
    stand_conflicts: StandConflicts
    decided: Decided


def time_texts(minutes: Floats) -> list[Any]:
    """Each time as 2024-06-30T18:00:00Z, or None."""
    texts = np.full(len(minutes), None, object)
    known = np.isfinite(minutes)
    if known.any():
        seconds = np.round(minutes[known] * 60).astype(np.int64).astype("datetime64[s]")
        texts[known] = np.datetime_as_string(seconds, timezone="UTC")
    return list(texts)


def whole_numbers(values: Floats) -> list[Any]:
    return [None if math.isnan(value) else round(value) for value in values.tolist()]


def chances(values: Floats) -> list[Any]:
    """Each to the whole percent, or None."""
    return [None if math.isnan(value) else value for value in values.astype(float).round(2).tolist()]


def identity(legs: Cases, sources: RowSources) -> Columns:
    """What names each leg, its aircraft as known at the instant, and whether a recovery plan has made or changed it."""
    names = leg_names(legs.period, legs.rows)
    columns = {field: [getattr(name, field) for name in names] for field in ("id", "carrier", "number", "origin")}
    return {
        **columns,
        **sources.decided.columns(columns["id"]),
        "sobt": time_texts(legs.sobt),
        "destination": legs.destination.to_list(),
        "sibt": time_texts(legs.timeline.sibt[legs.rows]),
        **{field: legs.text(field).to_list() for field in ("registration", "aircraft_type")},
    }


def progress(legs: Cases, rows: Ints) -> list[Any]:
    """How far each leg in `rows` has come toward its destination. Row −1 gives None."""

    def has(fact: str) -> np.ndarray:
        return legs.timeline.fact(fact).is_set(rows, legs.now)

    states = {
        "on stand": has("aibt"),
        "diverted": has("diverted"),
        "landed": has("aldt"),
        "on its way": legs.timeline.gone(rows, legs.now),
        "due": rows >= 0,
    }
    names = [*states, None]
    first_state_that_holds = np.select(list(states.values()), range(len(states)), default=len(states))
    return [names[place] for place in first_state_that_holds]


def forecast_columns(cases: Cases, prediction: Prediction) -> Columns:
    """The range, the chances and the reason, as `offblock forecast` gives them."""
    delay = prediction.delay
    return {
        "delay_q10": whole_numbers(delay.quantile(0.1)),
        "delay_q90": whole_numbers(delay.quantile(0.9)),
        "p_late": chances(delay.chance_over(LATE_AFTER_MIN)),
        "p_cancel": chances(prediction.cancellation_chance(cases)),
        **reasons(cases, prediction).to_dict(as_series=False),
        "grounded": prediction.grounded().tolist(),
        "reason_task": [None] * len(cases) if prediction.task is None else prediction.task.to_list(),
    }


def knock_on_columns(legs: Cases, onward: KnockOn) -> Columns:
    return {
        "next": flight_names(legs.period, onward.rows),
        "next_late_min": whole_numbers(onward.late_min),
        "next_swap_expected": onward.swap_expected.tolist(),
    }


def alert_columns(checks: Iterable[AlertCheck], flights: int) -> Columns:
    """`alerts` has the alerts as sentences in the service's language, and `alert_details` has them as codes."""
    details = alerts_by_flight(checks, flights)
    return {"alerts": [[worded(alert) for alert in own] for own in details], "alert_details": details}


def unless_grounded(checks: Iterable[AlertCheck], grounded: Bools) -> list[AlertCheck]:
    """A flight that a disruption will probably cancel has no time, and so no alert about one."""
    return [
        check if check.code in _WITHOUT_A_TIME else check._replace(holds=check.holds & ~grounded) for check in checks
    ]


def cancelled_since(legs: Cases, planned: Floats) -> Floats:
    """From when each cancelled leg counts as over: its planned time, or the news if that came later. Otherwise NaN."""
    cancelled = legs.timeline.fact("cancelled")
    return np.where(cancelled.is_set(legs.rows, legs.now), np.fmax(planned, cancelled.first.known[legs.rows]), np.nan)


def as_rows(columns: Mapping[str, list[Any]], defaults: Row) -> list[Row]:
    """Every row gets all the fields of `defaults`, so that a program finds the same fields in each."""
    return [defaults | dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


NO_FORECAST: Row = {
    **dict.fromkeys(["expected", "delay_min", "delay_q10", "delay_q90", "p_late", "p_cancel", "next"]),
    **dict.fromkeys(["reason", "reason_code", "reason_min", "reason_task", "reason_subject"]),
    "grounded": False,
    "next_late_min": 0,
    "next_swap_expected": False,
    "priority": 0,
    "alerts": (),
    "alert_details": (),
}
