"""One airport's day on the ground: which scenarios it needs, and the plan that is made from them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops.airports import zone_of
from offblock.ops.record import Record
from offblock.outlook import result as outlooks
from offblock.planning.stands.apron import Apron
from offblock.planning.stands.finding import find_stays
from offblock.planning.stands.planner import Wishes, plan_stands
from offblock.planning.stands.result import StandPlan
from offblock.planning.stands.stays import Stays
from offblock.report.about import About, Words

HOURS = 24
MOST_HOURS = 72
MOST_STAYS = 4000

DEPARTURES_DRAWN_HOURS = 6
"""Scenarios are drawn for this long after the last arrival. A later departure is in nobody's way."""

Solve = Callable[[Stays, Apron, Wishes], StandPlan]
"""`plan_stands`, or a function that calls it in another process."""


@dataclass(frozen=True, eq=False)
class StandDay:
    airport: str
    hours: float
    stays: pl.DataFrame
    """As `find_stays` gives them."""

    @classmethod
    def of(cls, record: Record, airport: str, at: datetime, hours: float = HOURS) -> "StandDay":
        check_hours(hours)
        stays = find_stays(record, airport, at, hours)
        if len(stays) > MOST_STAYS:
            raise OffblockError("stands.too_many_stays", count=len(stays), most=MOST_STAYS)
        return cls(airport, hours, stays)

    @property
    def outlook_hours(self) -> float:
        last_min = self.stays["end"].to_numpy().max(initial=60)
        return float(min(np.ceil(last_min / 60), self.hours + DEPARTURES_DRAWN_HOURS, outlooks.MOST_HOURS))

    def plan(self, outlook: outlooks.Outlook, apron: Apron, wishes: Wishes, solve: Solve = plan_stands) -> StandPlan:
        """The outlook must be of the same record and instant. A flight that it lacks keeps its plain estimate."""
        plan = solve(Stays.of(self.stays, outlook), apron, wishes)
        about = outlook.about or About(simulated=outlook.simulated)
        start = outlook.at.astimezone(ZoneInfo(zone_of(self.airport) or "UTC"))
        filters: dict[Words, object] = {Message("report.airport"): self.airport}
        facts = {**about.facts, Message("stands.least_gap"): wishes.gap_min}
        about = replace(about, filters=filters, period=(start, start + timedelta(hours=self.hours)), facts=facts)
        return replace(plan, about=about, forecast_cautions=outlook.cautions, disruptions=outlook.limits.allowed_for)


def check_hours(hours: float) -> None:
    if not 0 < hours <= MOST_HOURS:
        raise OffblockError("outlook.hours_out_of_range", most=MOST_HOURS)
