"""Legs as a flight's panel and the network view show them. Their times are those of their own rows on the board."""

from datetime import datetime

import numpy as np
import polars as pl

from offblock.core.arrays import first_known
from offblock.forecast.cases import Cases, Period
from offblock.forecast.events import Event
from offblock.forecast.expected_times import ExpectedTimes, expected_times
from offblock.forecast.legs import Durations, follow
from offblock.forecast.onward import with_own_aircraft
from offblock.ops.instants import minute_of
from offblock.web.board import rows
from offblock.web.board.leg_names import rows_named
from offblock.web.board.ranking import Row
from offblock.web.board.rows import Columns, RowSources, time_texts


def leg_rows(period: Period, in_lines: pl.DataFrame, now: datetime, sources: RowSources) -> list[Row]:
    """`in_lines` has each leg's `id`, and whether it `follows` the one before. A leg not in the period is left out."""
    found = rows_named(period, in_lines["id"].to_list())
    follows = in_lines["follows"].to_numpy() & np.append(False, found[:-1] >= 0)
    found, follows = found[found >= 0], follows[found >= 0]
    if not len(found):
        return []
    legs = Cases(period, found, np.full(len(found), minute_of(now)))
    off_block = expected_times(sources.model, legs, Event.OFFBLOCK)
    with_inbounds = Cases(period, np.append(legs.rows, legs.inbound), np.tile(legs.now, 2))
    in_blocks = expected_times(sources.model, with_inbounds, Event.INBLOCK)
    own_in_block = ExpectedTimes._make(values[: len(legs)] for values in in_blocks)
    # Where an aircraft flies its legs out of order, the leg before is not the inbound that the forecast knows of.
    leg_before_is_in = np.where(follows, np.roll(own_in_block.time, 1), np.nan)
    unswapped = first_known(
        with_own_aircraft(legs, off_block.time, in_blocks.time[len(legs) :], sources.minimum_turns),
        with_own_aircraft(legs, off_block.time, leg_before_is_in, sources.minimum_turns),
    )

    status = _status(legs)
    # The in-block forecast of such a leg takes it to have left, while that of off-block holds only if it has not.
    turned = legs.in_block + legs.minimum_turn(sources.minimum_turns)
    is_presumed_gone = follow(legs, legs.rows, turned, Durations.scheduled(legs, legs.rows)).off_block.done
    columns = (
        rows.identity(legs, sources) | _time_columns("offblock", off_block) | _time_columns("inblock", own_in_block)
    )
    columns |= {
        "status": status.tolist(),
        "probably_left": (is_presumed_gone & (status == "scheduled")).tolist(),
        **{name: time_texts(legs.known(name)) for name in ("aobt", "aibt")},
        "p_cancel": rows.chances(off_block.p_cancel),
        "with_own_aircraft": time_texts(np.where(status == "scheduled", unswapped, np.nan)),
    }
    return rows.as_rows(columns, {})


def _time_columns(event: str, times: ExpectedTimes) -> Columns:
    return {
        event: time_texts(times.time),
        f"{event}_q10": time_texts(times.low),
        f"{event}_q90": time_texts(times.high),
    }


def _status(legs: Cases) -> np.ndarray:
    """In the words of the outlook's legs."""
    timeline = legs.timeline
    states = {
        "cancelled": timeline.fact("cancelled").is_set(legs.rows, legs.now),
        "arrived": np.isfinite(legs.known("aibt")) | legs.period.rotations.flown_on(legs.rows, legs.now),
        "scheduled": timeline.on_stand(legs.rows, legs.now),
    }
    return np.select(list(states.values()), list(states), "departed")
