"""The main driver of each forecast: a code, its minutes, and both in a few words."""

from collections.abc import Mapping
from enum import StrEnum
from functools import lru_cache

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.distribution import Distribution
from offblock.core.messages import audience, text
from offblock.core.sorting import distinct, one_row_of_each
from offblock.forecast.cases import Cases
from offblock.forecast.events import Event
from offblock.forecast.protocol import Prediction
from offblock.handling.task_names import task_title
from offblock.ops.standards import MinimumTurns


class Reason(StrEnum):
    """The values are the `reason_code` of a forecast, and the keys of the catalogue's area `reasons`."""

    LATE_INBOUND = "late_inbound"
    SHORT_TURN = "short_turn"
    AIRCRAFT_CHANGED = "aircraft_changed"
    INBOUND_CANCELLED = "inbound_cancelled"
    AIRCRAFT_ELSEWHERE = "aircraft_elsewhere"
    PLANNED_LATER = "planned_later"
    LATER_TOBT = "later_tobt"
    STILL_ON_STAND = "still_on_stand"
    SLOW_HANDLING = "slow_handling"
    LATE_BOARDING = "late_boarding"
    SLOT = "slot"
    WEATHER = "weather"
    AIRPORT_DELAYS = "airport_delays"
    CARRIER_DELAYS = "carrier_delays"
    DESTINATION_DELAYS = "destination_delays"
    ROTATION = "rotation"
    OWN_INPUT = "own_input"
    LEFT_LATE = "left_late"
    LONG_TAXI = "long_taxi"
    LONG_FLIGHT = "long_flight"
    USUAL_FOR_FLIGHT = "usual_for_flight"
    USUAL = "usual"
    UNEXPLAINED = "unexplained"
    ON_SCHEDULE = "on_schedule"
    ABOUT_TO_LEAVE = "about_to_leave"
    STATUS_UNKNOWN = "status_unknown"


GROUNDED = ~pl.col("reason_code").is_in([reason.value for reason in Reason]) & pl.col("reason_min").is_null()
"""`Prediction.grounded`, for the rows of a forecast table. People are shown no time for such a flight."""

LONGEST_USUAL_MIN = 30
"""A longer delay than this, with no cause that can be named, is called unexplained and not usual."""

NOTABLE_MIN = 5
"""A median delay under this needs no reason."""

LIKELY_GONE = 0.85
"""An overdue flight's status is unknown if it has left unreported with a chance above this."""

SILENT_MIN = 360
"""A flight this long past its latest planned time, with no aircraft awaited, may well have left unreported."""


def timing_drivers(cases: Cases, earliest: Floats, in_block: Floats) -> dict[str, Floats]:
    """Share out the minutes by which `earliest`, the soonest that the turn can end, and the clock exceed SOBT."""
    timeline = cases.timeline
    knock_on = np.nan_to_num(np.maximum(earliest - cases.sobt, 0))
    inbound_late = np.nan_to_num(np.maximum(in_block - timeline.sibt[cases.inbound], 0), nan=np.inf)
    from_elsewhere = knock_on * (cases.inbound < 0)
    from_inbound = np.minimum(knock_on - from_elsewhere, inbound_late)
    from_plan = knock_on - from_elsewhere - from_inbound
    retimed = np.nan_to_num(np.maximum(cases.planned - cases.sobt - knock_on, 0))
    # No plan has an aircraft leave before it is due in.
    swapped = timeline.sibt[cases.inbound] >= cases.sobt
    swapped |= np.abs(cases.known("registration") - timeline.codes("registration")[cases.rows]) > 0
    return {
        Reason.LATE_INBOUND: from_inbound,
        Reason.SHORT_TURN: from_plan * ~swapped,
        Reason.AIRCRAFT_CHANGED: from_plan * swapped,
        Reason.AIRCRAFT_ELSEWHERE: from_elsewhere,
        Reason.PLANNED_LATER: retimed,
        Reason.STILL_ON_STAND: np.nan_to_num(np.maximum(-cases.lead - knock_on - retimed, 0)),
    }


def rule_drivers(cases: Cases, standards: MinimumTurns, delay: Distribution | None = None) -> dict[str, Floats]:
    """Drivers for a model that builds on the A-CDM estimate: the estimate's parts, and what its `delay` adds."""
    drivers = timing_drivers(cases, cases.in_block + cases.minimum_turn(standards), cases.in_block)
    if delay is not None:
        drivers[Reason.USUAL] = delay.median() - sum(drivers.values())
    return drivers


def reasons(cases: Cases, prediction: Prediction) -> pl.DataFrame:
    """The columns `reason`, `reason_code`, `reason_min` and `reason_subject`, which only a disruption has."""
    table = _own_reasons(cases, prediction.drivers, prediction.task, prediction.delay.median())
    table = table.with_columns(reason_subject=pl.lit(None, pl.String))
    if prediction.disruption is None:
        return table
    named = prediction.disruption.select("reason_code", "reason_min", "reason_subject")
    words = [code and reason_text(code, minutes, subject=subject) for code, minutes, subject in named.iter_rows()]
    named = named.with_columns(reason=pl.Series(words, dtype=pl.String))
    is_named = named["reason_code"].is_not_null()
    return pl.DataFrame([named[column.name].zip_with(is_named, column) for column in table])


def _own_reasons(cases: Cases, drivers: Mapping[str, Floats], task: pl.Series | None, median: Floats) -> pl.DataFrame:
    largest, minutes = _largest(drivers)
    delay_min = median - cases.event.usual_taxi_min
    on_stand = ~cases.timeline.gone(cases.rows, cases.now)
    stranded = on_stand & cases.stranded
    choices: dict[Reason | None, Bools] = {
        Reason.STATUS_UNKNOWN: status_unknown(cases, median, on_stand),
        Reason.INBOUND_CANCELLED: stranded,
        None: delay_min >= NOTABLE_MIN,
        Reason.ABOUT_TO_LEAVE: on_stand & (cases.lead < 0),
    }
    codes = list(Reason)
    chosen = [largest if reason is None else codes.index(reason) for reason in choices]
    code = np.select(list(choices.values()), chosen, codes.index(Reason.ON_SCHEDULE))
    minutes = np.clip(np.round(np.where(stranded, delay_min, minutes)), 1, np.maximum(delay_min, 1))
    has_minutes = choices[None] & ~choices[Reason.STATUS_UNKNOWN]
    return _worded(code, np.where(has_minutes, minutes, 0).astype(np.int64), task)


def reason_text(code: str, minutes: int | None, task: str | None = None, subject: str | None = None) -> str:
    """A reason in the present language. Slow handling is named by its `task`, and a disruption by its `subject`."""
    words = task_title(task) if task and code == Reason.SLOW_HANDLING else text(f"reasons.{code}", subject=subject)
    return words if minutes is None else text("reasons.with_minutes", reason=words, minutes=minutes)


@lru_cache(20_000)
def _cached_text(_language: str, code: str, minutes: int | None, task: str | None) -> str:
    return reason_text(code, minutes, task)


def _largest(drivers: Mapping[str, Floats]) -> tuple[Floats, Floats]:
    """Each case's largest driver, as its place in Reason, and its minutes."""
    minutes = np.array(list(drivers.values()))
    codes = list(Reason)
    largest = np.array([codes.index(Reason(name)) for name in drivers])[minutes.argmax(0)]
    is_unexplained = (largest == codes.index(Reason.USUAL)) & (minutes.max(0) > LONGEST_USUAL_MIN)
    return np.where(is_unexplained, codes.index(Reason.UNEXPLAINED), largest), minutes.max(0)


def status_unknown(cases: Cases, median: Floats, on_stand: Bools) -> Bools:
    """Whether the event has most likely happened already, without the log knowing of it."""
    expected_to_leave = cases.announced_for(cases.rows)
    # Only for a flight that is past its own times does it matter when its aircraft comes in.
    past = np.flatnonzero(~(expected_to_leave >= cases.heard_until))
    if len(past):
        expected_to_leave[past] = np.fmax(expected_to_leave[past], cases[past].in_block)
    long_silent = on_stand & (cases.heard_until - expected_to_leave >= SILENT_MIN)
    after_the_news = cases.due + median < cases.now - 0.5
    if cases.event is not Event.OFFBLOCK:
        return np.asarray(long_silent | after_the_news)
    overdue = expected_to_leave < cases.heard_until
    unreported = cases.chance_unreported("aobt", cases.rows, np.where(overdue, expected_to_leave, np.nan)) > LIKELY_GONE
    return np.asarray(long_silent | after_the_news | unreported)


def _worded(code: Ints, minutes: Ints, task: pl.Series | None) -> pl.DataFrame:
    """The three columns, from each reason's place in Reason and its minutes or 0. Equal reasons are worded once."""
    task_number = 0 if task is None else task.rank("dense").fill_null(0).to_numpy().astype(np.int64)
    keys, place = distinct((task_number * (minutes.max(initial=0) + 1) + minutes) * len(Reason) + code)
    rows = one_row_of_each(place, len(keys))
    table = pl.DataFrame(
        {
            "reason_code": pl.Series([each.value for each in Reason]).gather(code[rows]),
            "reason_min": pl.Series(minutes[rows]).replace(0, None),
        }
    ).with_columns(task=None if task is None else task.gather(rows))
    language = audience().language
    words = pl.Series("reason", [_cached_text(language, *row) for row in table.iter_rows()], pl.String)
    return table.select(words, "reason_code", "reason_min")[place]
