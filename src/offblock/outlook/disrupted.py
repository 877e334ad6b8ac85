"""An outlook's own legs, flown under its disruptions with nobody acting."""

from dataclasses import replace

import numpy as np

from offblock.core.arrays import Bools, Ints
from offblock.core.messages import Message
from offblock.outlook.flying import LONGEST_WAIT_MIN, fly
from offblock.outlook.legs import Legs
from offblock.outlook.limits import HOUR_MIN, Limits, Movement
from offblock.outlook.routing import Flown, Routing
from offblock.outlook.scenarios import MOST_MINUTES, Scenarios, in_every_scenario

MOST_EARLY_MIN = 120
"""A flight that is due this long after a rate has ended does not meet it."""


def planned_routing(legs: Legs, scenarios: Scenarios, limits: Limits) -> Routing:
    """Each aircraft flies its line as planned. The limits of single flights are part of the routing."""
    own = scenarios.own
    if limits.least_delay_min.any():
        not_before = np.where(limits.least_delay_min > 0, legs.sobt + limits.least_delay_min, -MOST_MINUTES)
        own = np.maximum(own, in_every_scenario(not_before))
    is_cancelled = (legs.table["status"] == "cancelled").to_numpy()
    return Routing(
        inbound=np.where(scenarios.follows, np.arange(len(legs)) - 1, -1),
        aircraft=np.where(is_cancelled, None, legs.array("registration")).tolist(),  # type: ignore[call-overload]
        origin=legs.table["origin"].to_list(),
        destination=legs.table["destination"].to_list(),
        own=own,
        turn=scenarios.turn,
        block=scenarios.block,
        cancelled=scenarios.cancelled,
        has_left=~legs.waiting,
        is_dropped=limits.cancelled,
        retimed_sibt=legs.retimed_sibt,
    )


def as_scenarios(undisrupted: Scenarios, routing: Routing, flown: Flown) -> Scenarios:
    """Scenarios whose own times and turns hold the waits, so that the plain rule gives the times that were flown."""
    offblock = flown.offblock
    own = np.where((offblock != flown.ready) | flown.dropped, offblock, routing.own)
    on_ground = offblock - np.roll(offblock + routing.block, 1, axis=0)
    turn = np.where(undisrupted.follows[:, None], np.minimum(routing.turn, on_ground), routing.turn)
    put_off = undisrupted.put_off * (offblock == undisrupted.offblock)
    return replace(undisrupted, own=own, turn=turn, cancelled=flown.cancelled, offblock=offblock, put_off=put_off)


def limited_legs(legs: Legs, limits: Limits) -> Ints:
    """The rows of the legs still to leave that have a limit of their own, of their aircraft or of an airport."""
    airports = list({rate.airport for rate in limits.rates} | {closure.airport for closure in limits.closures})
    table = legs.table
    is_named = table["origin"].is_in(airports) | table["destination"].is_in(airports)
    is_named |= table["registration"].is_in(list(limits.downtimes))
    is_limited = is_named.fill_null(False).to_numpy() | limits.cancelled | (limits.least_delay_min > 0)
    return np.flatnonzero(is_limited & legs.waiting)


def shares_a_rate(legs: Legs, limits: Limits) -> Bools:
    """For each leg, whether one of its two movements could take a place under a rate."""
    last_hours = {(rate.airport, rate.movement): rate.hour_start for rate in sorted(limits.rates)}
    sides = {Movement.DEPARTURE: ("origin", legs.sobt), Movement.ARRIVAL: ("destination", legs.sibt)}
    shares = np.zeros(len(legs), bool)
    for (airport, movement), last_hour in last_hours.items():
        column, due = sides[movement]
        is_due_after = due > last_hour + HOUR_MIN + MOST_EARLY_MIN
        shares |= (legs.table[column] == airport).fill_null(False).to_numpy() & ~is_due_after
    return shares


def under_limits(legs: Legs, undisrupted: Scenarios, limits: Limits) -> Scenarios:
    """The scenarios with the disruptions. With none, they are the same ones."""
    if not limits:
        return undisrupted
    routing = planned_routing(legs, undisrupted, limits)
    scenarios = as_scenarios(undisrupted, routing, fly(routing, limits))
    # Another aircraft could not take such a leg at just any time, so it keeps the time that the limits allow.
    scenarios.put_off[limited_legs(legs, limits)] = 0
    return scenarios


def knock_on_cautions(legs: Legs, undisrupted: Scenarios, disrupted: Scenarios, limits: Limits) -> list[Message]:
    """Name the flights that no row cancels, and that still cannot be expected to fly."""
    if not limits:
        return []
    is_lost = (disrupted.cancelled & ~undisrupted.cancelled).sum(axis=1) > (~disrupted.cancelled).sum(axis=1)
    rows = np.flatnonzero(is_lost & legs.waiting & legs.array("selected") & ~limits.cancelled)
    if not len(rows):
        return []
    first = legs.name(int(rows[legs.sobt[rows].argmin()]))
    return [Message("disruptions.lost_flights", count=len(rows), flight=first, hours=LONGEST_WAIT_MIN // HOUR_MIN)]
