"""A day from a record and a model: its scenarios are drawn, and then its problem is stated."""

from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from polars import col

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.forecast.forecaster import Forecaster
from offblock.forecast.moments import visible_span
from offblock.ops.operations import Operations
from offblock.ops.record import Record
from offblock.outlook.day_ahead import described
from offblock.outlook.disruptions import Disruptions
from offblock.outlook.result import Outlook
from offblock.planning.recovery.day.building import Assumptions, Day, day_of
from offblock.planning.recovery.day.pools import pools_before

LOOK_BEYOND_HOURS = 6
"""The outlook reaches this much further than the plan, to show where and when each aircraft is needed next."""

SCENARIOS = 300


class Drawn(NamedTuple):
    """A day's scenarios, and the flights around it. It needs no model and no store, so another process can plan it."""

    ops: Operations
    outlook: Outlook
    pools: Mapping[str, str]

    def day(self, assumptions: Assumptions) -> Day:
        """The hours and the minimum turns of `assumptions` must be those with which it was drawn."""
        return day_of(self.ops, self.outlook, assumptions, self.pools)


def draw(
    model: Forecaster,
    record: Record,
    at: datetime,
    disruptions: Disruptions | None,
    assumptions: Assumptions,
    *,
    carrier: str | None = None,
    scenarios: int = SCENARIOS,
    seed: int = 0,
) -> Drawn:
    if record.span is None:
        raise OffblockError("outlook.empty_log")
    outlook = Outlook.of(
        model.model,
        record,
        at,
        hours=assumptions.hours + LOOK_BEYOND_HOURS,
        scenarios=scenarios,
        seed=seed,
        carrier=carrier,
        disruptions=disruptions,
        minimum_turns=assumptions.minimum_turns,
    )
    outlook = described(outlook, model, record, {Message("report.carrier"): carrier})
    untyped = outlook.legs.table.filter(col("aircraft_type").is_null(), col("registration").is_not_null(), "selected")
    needs_pools = len(untyped) and not assumptions.interchangeable
    pools = pools_before(record, at, untyped["carrier"].unique().to_list()) if needs_pools else {}
    return Drawn(record.between(*visible_span(at, outlook.hours)), outlook, pools)
