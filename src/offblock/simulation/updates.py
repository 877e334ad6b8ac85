"""The timed updates that the airline and air traffic control would have sent. Each uses only what they knew then."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from offblock.core.arrays import Floats, Ints
from offblock.core.export import ISO_UTC
from offblock.ops.instants import to_times
from offblock.simulation.airline import registrations
from offblock.simulation.flying import Run
from offblock.simulation.luck import PADDING_MIN, SLOT_NOTICE_MIN, TAXI_IN_MIN, TAXI_OUT_MIN

FLIGHT_PLAN_NOTICE_MIN = 180
FIRST_TARGET_NOTICE_MIN = 90
SEQUENCING_NOTICE_MIN = 40
"""So long before SOBT come the first estimated off-block (EOBT), target off-block (TOBT) and start-up time (TSAT)."""

RADAR_NOTICE_MIN = 20
RADAR_ERROR_MIN = 3
SEQUENCING_IN_STORM_MIN = 10

REFILE_AFTER_MIN = 15
"""A new EOBT is filed when the TOBT has moved more than this past the old one."""

TARGET_STEP_MIN = 5
"""The TOBT follows the inbound only once that has moved by this much."""

TARGET_OPTIMISM_MIN = 5
"""The TOBT allows this much less than the shortest planned turn."""

TARGET_GRACE_MIN = 3
TARGET_SLIP_MIN = 10
"""A TOBT that passed this long ago, with the aircraft in block but not ready, is put back by this much."""

HOLD_NOTICE_MIN = 30
HOLD_ERROR = 0.35
"""A boarding that is put off shows in the TOBT this long before SOBT, misjudged by about this share."""


class EstimateRound(NamedTuple):
    """One round of estimates of a field, for every leg."""

    field: str
    issued: Floats
    """NaN for a leg that gets none in this round."""
    value: Floats


def timed_updates(run: Run) -> pl.DataFrame:
    """The columns `leg`, `known_at`, `field` and `value`."""
    arrivals = list(_arrival_estimates(run))
    rounds = [*arrivals, *_departure_estimates(run, arrivals)]
    tables = [_estimates_table(rounds, run.cancelled_at)]

    swapped = np.flatnonzero(np.isfinite(run.swapped_at))
    cancelled = np.flatnonzero(np.isfinite(run.cancelled_at))
    diverted = np.flatnonzero((run.luck.diversion_min > 0) & np.isfinite(run.aldt))
    tables += [
        _table("registration", swapped, run.swapped_at, registrations(run.flown_by[swapped])),
        _table("cancelled", cancelled, run.cancelled_at, "true"),
        _table("diverted", diverted, run.aldt - run.luck.diversion_min, "true"),
    ]
    return pl.concat(tables).unique(["leg", "known_at", "field"], keep="last", maintain_order=True)


def _estimates_table(rounds: list[EstimateRound], cancelled_at: Floats) -> pl.DataFrame:
    # Nothing is issued after a cancellation. A NaN in `issued` also fails this test.
    legs = [np.flatnonzero((each.issued < cancelled_at) & np.isfinite(each.value)) for each in rounds]
    issued = np.concatenate([each.issued[told] for each, told in zip(rounds, legs, strict=True)])
    values = np.concatenate([each.value[told] for each, told in zip(rounds, legs, strict=True)])
    round_of_row = np.repeat(np.arange(len(rounds)), [len(told) for told in legs])
    return pl.DataFrame(
        {
            "leg": np.concatenate(legs),
            "known_at": to_times(np.round(issued)),
            "field": pl.Series([each.field for each in rounds]).gather(round_of_row),
            "value": to_times(np.round(values)).dt.strftime(ISO_UTC),
        }
    )


def _table(field: str, legs: Ints, issued: Floats, value: pl.Series | str) -> pl.DataFrame:
    table = pl.DataFrame({"leg": legs, "known_at": to_times(np.round(issued[legs]))})
    return table.with_columns(field=pl.lit(field), value=pl.lit(value, pl.String))


def _arrival_estimates(run: Run) -> Iterator[EstimateRound]:
    """The estimated in-block (EIBT): from the flight plan at take-off, from radar on approach, and on landing."""
    planned_min = run.legs.sibt - run.legs.sobt - TAXI_OUT_MIN - PADDING_MIN
    yield EstimateRound("eibt", issued=run.atot + 1, value=run.atot + planned_min)

    landing_by_radar = run.aldt + run.reporting_rng.normal(0, RADAR_ERROR_MIN, len(run.legs))
    # The radar's estimate comes after the one from take-off, and before the landing.
    on_approach = np.clip(landing_by_radar - RADAR_NOTICE_MIN, run.atot + 2, run.aldt - 1)
    yield EstimateRound("eibt", issued=on_approach, value=landing_by_radar + TAXI_IN_MIN)
    yield EstimateRound("eibt", issued=run.aldt, value=run.aldt + TAXI_IN_MIN)


def _departure_estimates(run: Run, arrivals: list[EstimateRound]) -> Iterator[EstimateRound]:
    """The flight plan and the slot, then each TOBT with the TSAT and the new EOBT that follow from it."""
    sobt = run.legs.sobt
    yield EstimateRound("eobt", issued=sobt - FLIGHT_PLAN_NOTICE_MIN, value=sobt)
    yield EstimateRound("ctot", issued=sobt - SLOT_NOTICE_MIN, value=run.luck.ctot)
    eobt = sobt
    for target in _targets(run, arrivals):
        yield target

        sequenced = np.maximum(target.issued, sobt - SEQUENCING_NOTICE_MIN)
        severity = run.weather.severity_at(np.nan_to_num(target.issued), run.legs.origin)
        tsat = np.fmax(target.value + SEQUENCING_IN_STORM_MIN * severity, run.luck.ctot - TAXI_OUT_MIN)
        yield EstimateRound("tsat", issued=np.where(sequenced < run.aobt, sequenced, np.nan), value=tsat)

        is_refiled = np.isfinite(target.issued) & (target.value > eobt + REFILE_AFTER_MIN)
        eobt = np.where(is_refiled, target.value, eobt)
        yield EstimateRound("eobt", issued=np.where(is_refiled, target.issued, np.nan), value=eobt)


def _targets(run: Run, arrivals: list[EstimateRound]) -> Iterator[EstimateRound]:
    """The TOBT is the inbound's in-block plus a turn, and slips whenever it passes with the aircraft not ready."""
    sobt = run.legs.sobt
    turn_min = run.legs.of_type("turn_min") - TARGET_OPTIMISM_MIN
    tobt = sobt
    last_issued = sobt - FIRST_TARGET_NOTICE_MIN
    yield EstimateRound("tobt", last_issued, tobt)

    for news in [*arrivals, EstimateRound("aibt", issued=run.aibt, value=run.aibt)]:
        # An aircraft's first leg has the inbound −1, which picks the added NaN.
        heard = np.append(news.issued, np.nan)[run.inbound]
        in_block = np.append(news.value, np.nan)[run.inbound]
        # While there is no such news of the inbound, a TOBT that passes is put back by a whole turn.
        while (has_passed := tobt + TARGET_GRACE_MIN < heard).any():
            last_issued = np.where(has_passed, tobt + TARGET_GRACE_MIN, last_issued)
            tobt = np.where(has_passed, last_issued + turn_min, tobt)
            yield EstimateRound("tobt", np.where(has_passed, last_issued, np.nan), tobt)

        by_inbound = np.maximum(sobt, in_block + turn_min)
        has_moved = abs(by_inbound - tobt) >= TARGET_STEP_MIN
        last_issued = np.where(has_moved, np.maximum(heard, last_issued), last_issued)
        tobt = np.where(has_moved, by_inbound, tobt)
        yield EstimateRound("tobt", np.where(has_moved, last_issued, np.nan), tobt)

    # A boarding that is put off moves the TOBT once. The news comes no sooner than the inbound's actual in-block,
    # which is what `in_block` holds after the last round above.
    hold_min = np.where(run.uses_apron, run.work.boarding_hold_min, 0)
    by_hold = sobt + hold_min * run.reporting_rng.lognormal(0, HOLD_ERROR, len(sobt))
    announced = np.fmax(np.maximum(last_issued, sobt - HOLD_NOTICE_MIN), in_block)
    has_moved = (by_hold - tobt >= TARGET_STEP_MIN) & (announced < run.ardt)
    tobt = np.where(has_moved, by_hold, tobt)
    yield EstimateRound("tobt", np.where(has_moved, announced, np.nan), tobt)

    while (has_passed := tobt + TARGET_GRACE_MIN < run.ardt).any():
        yield EstimateRound("tobt", np.where(has_passed, tobt + TARGET_GRACE_MIN, np.nan), tobt + TARGET_SLIP_MIN)
        tobt = np.where(has_passed, tobt + TARGET_SLIP_MIN, tobt)
