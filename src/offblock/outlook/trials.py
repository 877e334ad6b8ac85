"""Trying a plan: the lines that it touches are flown again, on the same random numbers and under the same limits."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from offblock.core.arrays import Bools, Ints
from offblock.outlook.actions import Action, Plan
from offblock.outlook.aircraft_waits import AircraftWaits
from offblock.outlook.disrupted import as_scenarios, limited_legs, planned_routing, shares_a_rate, under_limits
from offblock.outlook.flying import fly
from offblock.outlook.forecasts import LegForecasts
from offblock.outlook.legs import Legs
from offblock.outlook.limits import Limits
from offblock.outlook.plain_day import plain_scenario
from offblock.outlook.routing import Flown, Routing
from offblock.outlook.scenarios import Minutes, Scenarios, in_every_scenario


@dataclass(frozen=True)
class Trial:
    """How a plan goes. All have a row for each of `rows`."""

    plan: Plan
    rows: Ints
    """The plan's lines in flying order, then the legs that it cancels, then other lines that it may disturb."""
    routing: Routing
    flown: Flown
    scenarios: Scenarios


@dataclass(frozen=True, eq=False)
class Trials:
    """The day on which plans are tried. `scenarios` are those with the limits, if nobody acts."""

    legs: Legs
    undisrupted: Scenarios
    scenarios: Scenarios
    limits: Limits
    waits: AircraftWaits
    plain: "Trials | None" = None
    """The same day in the one scenario of `plain_scenario`, where there are limits to keep."""

    @classmethod
    def of(cls, legs: Legs, forecasts: LegForecasts, drawn: Scenarios, limits: Limits) -> "Trials":
        waits = AircraftWaits.among(legs, forecasts, drawn, limits)
        if not limits:
            return cls(legs, drawn, drawn, limits, waits)
        one = plain_scenario(legs, forecasts, drawn)
        released = in_every_scenario(np.maximum(forecasts.retimed[waits.rows], 0))
        plain_waits = replace(waits, until=one.own[waits.rows], released=released)
        plain = cls(legs, one, under_limits(legs, one, limits), limits, plain_waits)
        return cls(legs, drawn, under_limits(legs, drawn, limits), limits, waits, plain)

    @cached_property
    def routing(self) -> Routing:
        return planned_routing(self.legs, self.undisrupted, self.limits)

    @cached_property
    def flown(self) -> Flown:
        """If nobody acts."""
        return fly(self.routing, self.limits) if self.limits else Flown.freely(self.routing, self.scenarios.offblock)

    @cached_property
    def is_limited(self) -> Bools:
        """For each leg, whether a limit or a wait bears on its line. If not, no action on it can break a rule."""
        is_limited = np.zeros(len(self.legs), bool)
        is_limited[self.legs.lines_of(np.append(limited_legs(self.legs, self.limits), self.waits.rows))] = True
        return is_limited

    @cached_property
    def may_queue(self) -> Bools:
        """For each leg, whether its line is still to take a place under a rate. Only so can it bear on other lines."""
        return np.isin(self.legs.line, self.legs.line[self._shares_a_rate & self.legs.waiting])

    def plan(self, *actions: Action, after: Plan | None = None) -> Plan:
        plan = Plan(self.legs, self.limits.cancelled) if after is None else after.copy()
        for action in actions:
            action.apply(plan)
        return plan

    def tried(self, plan: Plan, *, queues_again: bool = True) -> Trial:
        """Without `queues_again`, each flight keeps its wait for a rate, which is quicker and serves to test rules."""
        planned = self.routing
        flying = [row for line in plan.lines for row in line]
        touched = np.array([*flying, *plan.cancelled], np.int64)
        rows = np.append(touched, self._disturbed(touched, queues_again))
        is_cancelled = np.isin(rows, plan.cancelled)
        is_touched = np.arange(len(rows)) < len(touched)
        starts_line = np.isin(rows, [line[0] for line in plan.lines if line])
        follows = np.where(
            is_touched, self.legs.waiting[rows] & ~starts_line & ~is_cancelled, planned.inbound[rows] >= 0
        )

        aircraft = [plan.registration.get(row, planned.aircraft[row]) for row in rows.tolist()]
        aircraft = [None if is_off else name for name, is_off in zip(aircraft, is_cancelled, strict=True)]
        holds = plan.hold_min[rows, None].astype(np.int16)
        routing = Routing(
            inbound=np.where(follows, np.arange(len(rows)) - 1, -1),
            aircraft=aircraft,
            origin=[planned.origin[row] for row in rows.tolist()],
            destination=[planned.destination[row] for row in rows.tolist()],
            own=self._own_times(plan, rows, aircraft, queues_again) + holds,
            turn=planned.turn[rows] + holds,
            block=planned.block[rows],
            cancelled=planned.cancelled[rows] | is_cancelled[:, None],
            has_left=planned.has_left[rows],
            is_dropped=self.limits.cancelled[rows],
            rank=rows,
            retimed_sibt=self.legs.retimed_sibt[rows],
        )
        flown = fly(
            routing, self.limits if queues_again and self.may_queue[rows].any() else replace(self.limits, rates=())
        )
        drawn = replace(self.undisrupted[rows], follows=follows)
        return Trial(plan, rows, routing, flown, as_scenarios(drawn, routing, flown))

    def _own_times(self, plan: Plan, rows: Ints, aircraft: list[str | None], queues_again: bool) -> Minutes:
        own = self.waits.own_times(self.legs, rows, aircraft, self.routing.own[rows])
        if self.limits:
            before = self.flown
            keeps_aircraft = np.array([self.routing.aircraft[row] for row in rows.tolist()], object) == aircraft
            # A hold counts from when the limits would have let the flight leave.
            is_held = (plan.hold_min[rows] > 0) & keeps_aircraft
            keeps_wait = is_held[:, None] & (before.offblock[rows] > before.ready[rows])
            keeps_wait |= before.met_full_hour[rows] & (not queues_again)
            own = np.where(keeps_wait & ~before.dropped[rows], before.offblock[rows], own)
        return np.maximum(own, plan.not_before[rows, None].astype(np.int16))

    def _disturbed(self, touched: Ints, queues_again: bool) -> Ints:
        """The other lines of aircraft that have a downtime, and all lines that share a rate with the touched ones."""
        if not self.limits:
            return touched[:0]
        registrations = self.legs.table["registration"]
        with_downtime = list(set(registrations[touched]) & self.limits.downtimes.keys())
        rows = np.union1d(touched, self.legs.lines_of(np.isin(registrations.fill_null("").to_numpy(), with_downtime)))
        if queues_again and self.may_queue[rows].any():
            rows = np.union1d(rows, self.legs.lines_of(self._shares_a_rate))
        return np.setdiff1d(rows, touched)

    @cached_property
    def _shares_a_rate(self) -> Bools:
        return shares_a_rate(self.legs, self.limits)
