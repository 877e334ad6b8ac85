"""The rows of the departures view."""

from dataclasses import replace

import numpy as np

from offblock.core.arrays import Floats, first_known
from offblock.forecast.cases import Cases
from offblock.forecast.events import Event
from offblock.forecast.expected_times import airlines_own_time, expected_times
from offblock.forecast.off_block import predict_off_block
from offblock.forecast.onward import knock_on, with_own_aircraft
from offblock.forecast.protocol import Prediction
from offblock.forecast.reasons import SILENT_MIN
from offblock.ops.ready import known_ready_times
from offblock.web.board import rows
from offblock.web.board.departure_alerts import TARGET_MARGIN_MIN, DepartureAlerts
from offblock.web.board.leg_names import flight_names, leg_names
from offblock.web.board.published_time import Publisher, targets
from offblock.web.board.ranking import Row
from offblock.web.board.rows import Columns, RowSources, time_texts, whole_numbers

_DEFAULTS: Row = {
    **rows.NO_FORECAST,
    **dict.fromkeys(["offblock", "ready", "suggested_tobt", "published", "published_is_tobt", "with_own_aircraft"]),
    "swap_expected": False,
}


def waiting_departures(cases: Cases, sources: RowSources) -> list[Row]:
    """The departures still to leave, each with its forecast and its alerts. They are not yet ranked."""
    if not len(cases):
        return []
    prediction = predict_off_block(sources.model, cases, explain=True)
    prediction = replace(prediction, p_cancel=prediction.cancellation_chance(cases))
    delay_min = prediction.delay.median()
    off_block = cases.sobt + delay_min
    ready = np.full(len(cases), np.nan) if prediction.ready is None else cases.sobt + prediction.ready
    with_inbounds = Cases(cases.period, np.append(cases.rows, cases.inbound), np.tile(cases.now, 2))
    arrives, in_block = np.split(expected_times(sources.model, with_inbounds, Event.INBLOCK).time, 2)
    unswapped = with_own_aircraft(cases, off_block, in_block, sources.minimum_turns)

    columns = _as_known(cases, in_block, sources) | rows.forecast_columns(cases, prediction)
    columns |= rows.knock_on_columns(cases, knock_on(sources.model, cases, arrives, sources.minimum_turns))
    columns |= _target_columns(cases, prediction, columns, sources.publisher)
    columns |= {
        "offblock": time_texts(off_block),
        "expected": time_texts(off_block),
        "delay_min": whole_numbers(delay_min),
        "ready": time_texts(np.minimum(ready, off_block)),
        "swap_expected": (~np.isnan(unswapped)).tolist(),
        "with_own_aircraft": time_texts(unswapped),
    }

    checks = [
        *DepartureAlerts(cases, prediction, in_block, sources.minimum_turns, sources.model.handling),
        sources.stand_conflicts.of_departures(cases, columns["id"]),
        sources.connection_risks.of_departures(columns["id"]),
    ]
    # After hours of silence a flight has very probably left, and its alerts would only crowd out the others.
    is_not_long_silent = cases.heard_until - np.fmax(cases.planned, in_block) < SILENT_MIN
    checks = [check._replace(holds=check.holds & is_not_long_silent) for check in checks]
    checks = rows.unless_grounded(checks, prediction.grounded())
    return rows.as_rows(columns | rows.alert_columns(checks, len(cases)), _DEFAULTS)


def recently_closed(legs: Cases) -> Cases:
    """Of departures that are no longer to leave, those gone or cancelled so lately that the board still shows them."""
    left = first_known(legs.known("aobt"), legs.known("atot"))
    closed = first_known(rows.cancelled_since(legs, legs.planned), left)
    return legs[closed > legs.now - rows.CLOSED_SHOWN_MIN]


def closed_departures(legs: Cases, sources: RowSources) -> list[Row]:
    """The rows of departures that have left or are cancelled."""
    if not len(legs):
        return []
    is_cancelled = legs.timeline.fact("cancelled").is_set(legs.rows, legs.now)
    left = np.where(is_cancelled, np.nan, legs.known("aobt"))
    columns = _as_known(legs, legs.known("aibt", legs.inbound), sources) | {
        "group": np.where(is_cancelled, "cancelled", "left").tolist(),
        "expected": time_texts(first_known(left, legs.sobt)),
        "delay_min": whole_numbers(left - legs.sobt),
    }
    connections = sources.connection_risks.of_departures(columns["id"])
    checks = [connections._replace(holds=connections.holds & is_cancelled)]
    return rows.as_rows(columns | rows.alert_columns(checks, len(legs)), _DEFAULTS)


def _target_columns(cases: Cases, prediction: Prediction, known: Columns, publisher: Publisher) -> Columns:
    """A TOBT is suggested only where it is worth entering: the airline's own time will be missed."""
    target, is_tobt = targets(cases, prediction)
    airlines_own = airlines_own_time(cases)
    is_worth_entering = is_tobt & (target - airlines_own >= TARGET_MARGIN_MIN)
    is_worth_entering &= ~np.array(known["is_ready"]) & ~prediction.grounded()
    published = publisher.publish(known["id"], float(cases.now[0]), target, is_tobt)
    return {
        "suggested_tobt": time_texts(np.where(is_worth_entering, target, np.nan)),
        "published": time_texts(np.where(is_tobt, np.maximum(published, airlines_own), published)),
        "published_is_tobt": is_tobt.tolist(),
    }


def _as_known(legs: Cases, in_block: Floats, sources: RowSources) -> Columns:
    """What has been told of each departure and its inbound leg, which is in block at `in_block`."""
    timeline = legs.timeline
    columns = rows.identity(legs, sources)
    planned_aircraft = [name.registration for name in leg_names(legs.period, legs.rows)]
    swaps = zip(planned_aircraft, columns["registration"], strict=True)
    retimed = legs.known("sobt")
    first_reported_off, _ = timeline.fact("aobt").first  # It is infinity for a leg that never was.
    had_left = first_reported_off[legs.rows] <= legs.now
    return columns | {
        "stand": legs.text("stand").to_list(),
        "swapped_from": [planned if current and planned != current else None for planned, current in swaps],
        **{name: time_texts(legs.known(name)) for name in ("eobt", "tobt", "tsat", "ctot", "ardt", "aobt")},
        "is_ready": (~np.isnan(known_ready_times(timeline, legs.rows, legs.now))).tolist(),
        "retimed": time_texts(np.where(retimed != legs.sobt, retimed, np.nan)),
        "returned": (had_left & timeline.on_stand(legs.rows, legs.now)).tolist(),
        "in_block": time_texts(in_block),
        "inbound": flight_names(legs.period, legs.inbound),
        "inbound_origin": [name.origin for name in leg_names(legs.period, legs.inbound)],
        "inbound_state": rows.progress(legs, legs.inbound),
    }
