"""The rows of the arrivals view, and their alerts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from offblock.core.arrays import Floats, first_known
from offblock.forecast.cases import Cases
from offblock.forecast.events import Event
from offblock.forecast.expected_times import expected_times
from offblock.forecast.onward import KnockOn, knock_on
from offblock.forecast.protocol import Prediction
from offblock.ops.timeline import PLAIN_TAXI_IN_MIN, present
from offblock.web.board import rows
from offblock.web.board.alerts import LIKELY, AlertCheck
from offblock.web.board.departure_alerts import EOBT_MARGIN_MIN, SERIOUS_DELAY_MIN, long_delay
from offblock.web.board.leg_names import flight_names, leg_names
from offblock.web.board.ranking import Row
from offblock.web.board.rows import Columns, RowSources, time_texts, whole_numbers


def expected_arrivals(cases: Cases, sources: RowSources) -> list[Row]:
    """The arrivals that are not yet in block, each with its forecast and its alerts. They are not yet ranked."""
    if not len(cases):
        return []
    columns = rows.identity(cases, sources)
    checks = [
        sources.connection_risks.of_arrivals(columns["id"]),
        sources.stand_conflicts.of_arrivals(cases, columns["id"]),
    ]
    if Event.INBLOCK in sources.model.events:
        prediction = sources.model.predict(cases, explain=True)
        prediction = replace(prediction, p_cancel=prediction.cancellation_chance(cases))
        in_block: Floats = cases.due + prediction.delay.median()
        columns |= rows.forecast_columns(cases, prediction)
        checks += _forecast_alerts(cases, prediction)
        grounded = prediction.grounded()
    else:
        estimate = expected_times(sources.model, cases, Event.INBLOCK).time
        in_block, grounded = first_known(estimate, cases.due), np.isnan(estimate)

    onward = knock_on(sources.model, cases, np.where(grounded, np.nan, in_block), sources.minimum_turns)
    checks = rows.unless_grounded([*checks, *_timing_alerts(cases, onward)], grounded)
    columns |= _as_known(cases, onward) | rows.alert_columns(checks, len(cases))
    columns |= {
        "grounded": grounded.tolist(),
        "inblock": time_texts(in_block),
        "expected": time_texts(in_block),
        "delay_min": whole_numbers(in_block - cases.due),
    }
    return rows.as_rows(columns, rows.NO_FORECAST)


def closed_arrivals(legs: Cases, sources: RowSources) -> list[Row]:
    """Of arrivals that are no longer expected, those in block, cancelled or diverted so lately as to be still shown."""
    cancelled = rows.cancelled_since(legs, legs.due)
    diversion = legs.timeline.fact("diverted")
    is_diverted = diversion.is_set(legs.rows, legs.now)
    diversion_known_at, _ = diversion.first
    diverted = np.where(is_diverted, np.fmax(legs.due, diversion_known_at[legs.rows]), np.nan)
    arrived = first_known(legs.known("aibt"), legs.known("aldt") + PLAIN_TAXI_IN_MIN)
    is_shown = first_known(cancelled, arrived, diverted) > legs.now - rows.CLOSED_SHOWN_MIN
    if not is_shown.any():
        return []
    groups = np.select([~np.isnan(cancelled), ~np.isnan(arrived)], ["cancelled", "arrived"], "diverted")[is_shown]
    legs = legs[is_shown]
    in_block = legs.known("aibt")
    columns = rows.identity(legs, sources)
    connections = sources.connection_risks.of_arrivals(columns["id"])
    checks = [connections._replace(holds=connections.holds & (groups != "arrived"))]
    columns |= _as_known(legs, knock_on(sources.model, legs, in_block, sources.minimum_turns))
    columns |= rows.alert_columns(checks, len(legs))
    columns |= {
        "group": groups.tolist(),
        "expected": time_texts(first_known(in_block, legs.due)),
        "delay_min": whole_numbers(in_block - legs.due),
    }
    return rows.as_rows(columns, rows.NO_FORECAST | {"inblock": None})


def _as_known(legs: Cases, onward: KnockOn) -> Columns:
    """How far each leg has come, and what its aircraft does next. It goes to the stand of that next departure."""
    timeline = legs.timeline
    retimed = legs.known("sibt")
    return {
        "state": rows.progress(legs, legs.rows),
        **{name: time_texts(legs.known(name)) for name in ("aobt", "aldt", "aibt")},
        "stand": timeline.names("stand").gather(present(legs.known("stand", onward.rows))).to_list(),
        **rows.knock_on_columns(legs, onward),
        "next_destination": [name.destination for name in leg_names(legs.period, onward.rows)],
        "next_sobt": time_texts(legs.planned_for(onward.rows)),
        "retimed": time_texts(np.where(retimed != legs.due, retimed, np.nan)),
        "spare_min": whole_numbers(onward.spare_min),
    }


def _forecast_alerts(cases: Cases, prediction: Prediction) -> Iterator[AlertCheck]:
    p_cancel = prediction.cancellation_chance(cases)
    yield AlertCheck("cancellation_likely", p_cancel >= LIKELY, {"percent": 100 * p_cancel})
    yield long_delay(prediction.delay, np.nan_to_num(cases.known("sibt") - cases.due))


def _timing_alerts(cases: Cases, onward: KnockOn) -> Iterator[AlertCheck]:
    past_plan = cases.timeline.sobt[onward.rows] + onward.late_min - cases.planned_for(onward.rows)
    names = flight_names(cases.period, onward.rows)
    parameters = {"flight": names, "minutes": onward.late_min, "swap_expected": onward.swap_expected}
    yield AlertCheck("next_departure_late", past_plan > EOBT_MARGIN_MIN, parameters, past_plan >= SERIOUS_DELAY_MIN)

    # `heard_until` is the present, or the last report if the feed has stopped.
    overdue = np.floor(cases.heard_until) - cases.planned
    has_not_left = ~cases.timeline.gone(cases.rows, cases.now) & (overdue > EOBT_MARGIN_MIN)
    # A log of one airport never hears of off-blocks elsewhere, and their silence means nothing.
    has_not_left &= cases.chance_unreported("aobt", cases.rows, np.where(has_not_left, cases.planned, np.nan)) < LIKELY
    yield AlertCheck("not_departed", has_not_left, {"minutes": overdue}, urgent=False)
