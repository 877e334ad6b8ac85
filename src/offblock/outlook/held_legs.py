"""What the disruptions do to single legs at one instant: the same scenarios are flown with them and without them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats, Ints
from offblock.forecast.cases import Period
from offblock.forecast.moments import due_in, due_span
from offblock.forecast.protocol import Model
from offblock.ops.standards import MinimumTurns
from offblock.ops.timeline import Timeline
from offblock.outlook.causes import causes
from offblock.outlook.disrupted import limited_legs, planned_routing, shares_a_rate
from offblock.outlook.disruptions import Disruptions
from offblock.outlook.flying import fly
from offblock.outlook.forecasts import forecast_legs
from offblock.outlook.legs import Legs, legs_around
from offblock.outlook.limits import Limits
from offblock.outlook.noise import NamedNoise
from offblock.outlook.recent_days import RecentDays
from offblock.outlook.routing import Flown, Limit, Routing
from offblock.outlook.sampling import draw_scenarios
from offblock.outlook.scenarios import MOST_MINUTES, Minutes, Scenarios, where_flown

SCENARIOS = 500


@dataclass(frozen=True)
class HeldTimes:
    """One movement of each leg. The scenarios are in the order of its time without the disruptions, earliest first."""

    minutes: Minutes
    is_changed: Bools
    """Where it is not, the leg's own forecast holds."""
    dropped: Bools

    @classmethod
    def of(cls, before: Minutes, after: Minutes, is_changed: Bools, dropped: Bools) -> "HeldTimes":
        order = np.argsort(before, axis=1, kind="stable")
        places = np.arange(len(order))[:, None], order
        return cls(after[places], is_changed[places], dropped[places])


@dataclass(frozen=True)
class HeldLegs:
    """The legs that the disruptions change in any scenario. Times are minutes after `zero`.

    `table` has each one's `leg_id`, the `kind` and `subject` of its cause, and the chance `p_dropped` that they cancel
    it. It has the medians `ready` and `in_block`, in minutes since 1970, where they move those, and otherwise NaN.
    """

    table: pl.DataFrame
    offblock: HeldTimes
    inblock: HeldTimes
    zero: float
    legs_drawn: int

    def places_in(self, timeline: Timeline) -> Ints:
        """For each row of the timeline, and for row −1, its place among these legs or −1."""
        places = np.full(len(timeline) + 1, -1)
        places[timeline.rows_of(self.table["leg_id"])] = np.arange(len(self.table))
        places[-1] = -1
        return places


@dataclass(frozen=True)
class Holds:
    """The disruptions as they bear on the departures of some hours, and the legs that they change, if any."""

    limits: Limits
    legs: HeldLegs | None = None


def holds_at(
    model: Model,
    period: Period,
    now: datetime,
    hours: float,
    disruptions: Disruptions,
    turns: MinimumTurns,
    recent_days: Callable[[], RecentDays],
) -> Holds:
    """Only the lines that a disruption can reach are drawn. The period must see all legs that bear on these hours."""
    period = period.holding(*due_span(now, hours))
    every = legs_around(due_in(period, now), now, hours)
    limits = disruptions.among(every)
    if not len(limited := limited_legs(every, limits)):
        return Holds(limits)
    rows = every.lines_of(np.append(limited, np.flatnonzero(shares_a_rate(every, limits))))
    legs, recent = every[rows], recent_days()
    drawn = draw_scenarios(legs, forecast_legs(model, period, legs, recent, turns), recent, SCENARIOS, NamedNoise())
    return Holds(limits, _held_legs(legs, drawn, limits[rows]))


def _held_legs(legs: Legs, undisrupted: Scenarios, limits: Limits) -> HeldLegs:
    routing = planned_routing(legs, undisrupted, limits)
    flown = fly(routing, limits)
    is_changed = (flown.offblock != undisrupted.offblock) | flown.dropped
    rows = np.flatnonzero(is_changed.any(axis=1) & legs.waiting)

    offblock = flown.offblock[rows]
    never_flies = np.asarray(flown.dropped[rows].all(axis=1))
    if never_flies.any():
        offblock[never_flies] = _if_they_waited(routing, flown, limits)[rows[never_flies]]
    dropped = flown.dropped[rows] & ~never_flies[:, None]
    is_changed = (offblock != undisrupted.offblock[rows]) & ~dropped

    before, block = undisrupted[rows].as_forecast().offblock, undisrupted.block[rows]
    expected = np.where(is_changed, offblock, before)
    waits_on_stand = np.isin(flown.first_limit[rows], (Limit.OUTAGE, Limit.MAINTENANCE)) | never_flies[:, None]
    ready = np.where(waits_on_stand | ~is_changed, expected, np.minimum(flown.ready[rows], expected))
    table = causes(legs, undisrupted, routing, flown)[rows].with_columns(
        leg_id=legs.table["leg_id"].gather(rows),
        p_dropped=flown.dropped[rows].mean(axis=1),
        ready=legs.zero + _median_if_moved(before, ready, dropped),
        in_block=legs.zero + _median_if_moved(before + block, expected + block, dropped),
    )
    off = HeldTimes.of(before, offblock, is_changed, dropped)
    into = HeldTimes.of(before + block, offblock + block, is_changed, dropped)
    return HeldLegs(table, off, into, legs.zero, len(legs))


def _if_they_waited(routing: Routing, flown: Flown, limits: Limits) -> Minutes:
    """When each leg would leave if none were dropped. Where a wait has no known end, that is when it is given up."""
    with_ends = replace(
        limits,
        downtimes={name: [each for each in own if each.end < MOST_MINUTES] for name, own in limits.downtimes.items()},
        closures=[closure for closure in limits.closures if closure.end < MOST_MINUTES],
        rates=(),
    )
    return fly(replace(routing, own=flown.offblock, is_dropped=None), with_ends, longest_wait_min=MOST_MINUTES).offblock


def _median_if_moved(before: Minutes, after: Minutes, dropped: Bools) -> Floats:
    middle = before.shape[1] // 2
    old, new = (np.sort(where_flown(each, dropped), axis=1)[:, middle] for each in (before, after))
    return np.where(new != old, new.astype(float), np.nan)
