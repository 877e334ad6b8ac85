"""The middle of a simulated airline's worst day, with all that the planners need to mend it."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl
from polars import col

from offblock.ops.operations import Operations
from offblock.simulation.airline import AIRPORTS, HUB
from offblock.simulation.planning_tables import main_carrier, planning_tables
from offblock.simulation.shared_stands import with_shared_stands

HOURS_UTC = (15, 20)
"""From nine to two o'clock at the hub. The day is then under way, and much of it can still be saved."""

LATE = timedelta(minutes=30)
JUDGED_OVER = "3h"


@dataclass(frozen=True)
class BadDay:
    ops: Operations
    """The log, with a tight stand plan at the hub."""
    at: datetime
    carrier: str
    airport: str
    tables: dict[str, pl.DataFrame]


def bad_day(ops: Operations, since: datetime | None = None) -> BadDay:
    """The hour from `since` on around which most of the hub's departures are late."""
    airport = AIRPORTS[HUB].code
    departures = ops.flights.filter(origin=airport)
    if since:
        departures = departures.filter(col("sobt") >= since)
    is_late = col("aobt") - col("sobt") > LATE
    windows = departures.group_by_dynamic("sobt", every="1h", period=JUDGED_OVER).agg(late=is_late.sum())
    hours = windows.select("late", at=col("sobt") + timedelta(hours=1))
    at = hours.filter(col("at").dt.hour().is_between(*HOURS_UTC)).sort("late", "at")["at"][-1]
    ops = with_shared_stands(ops, airport, at)
    return BadDay(ops, at, main_carrier(ops), airport, planning_tables(ops, airport, at))
