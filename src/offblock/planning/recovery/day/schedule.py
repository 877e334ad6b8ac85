"""Each leg of the outlook as a plan must take it. Times are whole minutes after `Legs.zero`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import Enum, auto
from typing import Any

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools, Floats, first_known
from offblock.forecast.cases import PRESUMED, Cases
from offblock.forecast.table import LATE_AFTER_MIN
from offblock.ops.instants import to_minutes
from offblock.ops.local_time import local_times
from offblock.ops.standards import SHORTEST_PLANNED_TURN_MIN, MinimumTurns
from offblock.ops.timeline import PLAIN_TAXI_IN_MIN, PLAIN_TAXI_OUT_MIN
from offblock.outlook.legs import DAY_ENDS_MIN, Legs
from offblock.outlook.limits import Limits
from offblock.outlook.plain_day import in_block_to_count_on, sure_own_times
from offblock.outlook.result import Outlook
from offblock.planning.recovery.day.routes import BlockTimes

UNKNOWN_AIRPORT = "?"
UNKNOWN_BLOCK_MIN = 120

MADE_UP_IN_A_TURN_MIN = 5
"""A minimum turn that is only assumed is not known to the minute, so no flight is retimed for so few."""


class State(Enum):
    OPEN = auto()
    """The plan decides it."""
    CANCELLED = auto()
    """The log already has it as cancelled."""
    GONE = auto()
    """It has left, or the log holds only its arrival."""
    LATER = auto()
    """It is due after the hours that are planned."""
    OTHERS = auto()
    """It is another carrier's, and matters only for an airport's rate."""


@dataclass(frozen=True, eq=False)
class KnownLeg:
    row: int
    """In the outlook's legs."""
    name: str
    carrier: str
    origin: str
    destination: str
    state: State
    due: int | None
    """None where the log holds only the arrival."""
    block_min: int
    has_own_block: bool
    """Whether the log gives the block time."""
    local_date: date | None
    operating_day: date | None
    registration: str | None
    aircraft_type: str | None
    seats: int | None
    passengers: int | None
    turn_min: int
    retimed: int | None
    """Its SOBT as last retimed. Delay still counts from `due`."""
    due_in_line: int
    """The time by which it takes its place among its aircraft's legs. See `Rotations.due_in_line`."""
    not_before: int | None
    """By a retiming or a slot, which hold whichever aircraft flies it."""
    announced: int | None
    """The latest time that anyone has given for it."""
    waits_for_aircraft: bool
    """Whether its aircraft is taken to be the cause of a late announced time. See `AircraftWaits`."""
    forecast: int | None
    """When it will leave at the soonest, if it will very likely be late for a reason of its own."""
    is_presumed: bool
    """Whether it is taken to have left, although no report says so."""
    left: int | None
    in_block: int
    """By the plain estimate, if it has left, and otherwise as scheduled."""
    surely_in: int
    """What the next flight may count on: no earlier than scheduled, or than a forecast that is much later."""

    @property
    def sobt(self) -> int:
        """For a leg that is known to be a departure."""
        assert self.due is not None
        return self.due


def known_legs(
    outlook: Outlook, cases: Cases, turns: MinimumTurns, block_times: BlockTimes, end: float
) -> list[KnownLeg]:
    """`cases` are the legs of `outlook`. Departures due after `end` are not planned."""
    legs = outlook.legs
    is_presumed = _is_presumed(legs, outlook.limits, cases)
    announced = cases.announced_for(cases.rows) - legs.zero
    retimed = first_known(cases.known("sobt"), cases.sobt)
    arrived = first_known(cases.known("aibt"), cases.known("aldt") + PLAIN_TAXI_IN_MIN) - legs.zero
    left = cases.timeline.left_stand(cases.rows, cases.now) - legs.zero
    logged_passengers = cases.timeline.legs["passengers"].gather(cases.rows).cast(pl.Float64).to_numpy()
    numbers = {
        "due": legs.sobt,
        "due_in": legs.sibt,
        "seats": cases.seats,
        # A flight that is still to leave has its booked load in the table, although forecasts may not read it yet.
        "load": first_known(cases.known("passengers"), logged_passengers),
        "turn_min": np.ceil(cases.minimum_turn(turns)),
        "retimed": retimed - legs.zero,
        "due_in_line": cases.period.rotations.due_in_line.at(cases.rows, cases.now) - legs.zero,
        "not_before": np.fmax(retimed, cases.known("ctot") - PLAIN_TAXI_OUT_MIN) - legs.zero,
        "announced": announced,
        "forecast": _sure_own_times(outlook, is_presumed),
        "left": np.where(is_presumed, announced, left),
        "arrived": arrived,
        "expected_in": np.where(legs.waiting, np.nan, cases.in_block_of(cases.rows) - legs.zero),
        "forecast_in": np.median(outlook.undisrupted.inblock(slice(None)), axis=1),
    }
    local = local_times(legs.table["sobt"], legs.table["origin"])
    table = legs.table.with_columns(
        *(
            pl.Series(name, values, pl.Float64).fill_nan(None).round().cast(pl.Int64)
            for name, values in numbers.items()
        ),
        is_presumed=is_presumed,
        waits_for_aircraft=np.isin(np.arange(len(legs)), outlook.trials.waits.rows),
        is_ours=col("selected").any().over("line"),
        local_date=local.dt.date(),
        operating_day=(local - timedelta(minutes=DAY_ENDS_MIN)).dt.date(),
    )
    known = [_known_leg(row, facts, block_times, end) for row, facts in enumerate(table.iter_rows(named=True))]
    if turns == MinimumTurns():
        for row in np.flatnonzero(legs.linked & np.isnan(cases.known("minimum_turn"))):
            known[row] = _with_a_quicker_turn(known[row], inbound=known[row - 1])
    return known


def _with_a_quicker_turn(leg: KnownLeg, inbound: KnownLeg) -> KnownLeg:
    """The leg with the turn that lets it leave on time, if its aircraft comes in just too late for the assumed one."""
    if leg.state is not State.OPEN or inbound.state is not State.GONE:
        return leg
    on_ground_min = leg.sobt - inbound.surely_in
    shortest_min = max(leg.turn_min - MADE_UP_IN_A_TURN_MIN, SHORTEST_PLANNED_TURN_MIN)
    return replace(leg, turn_min=on_ground_min) if shortest_min <= on_ground_min < leg.turn_min else leg


def _known_leg(row: int, facts: Mapping[str, Any], block_times: BlockTimes, end: float) -> KnownLeg:
    origin, destination = (facts[side] or UNKNOWN_AIRPORT for side in ("origin", "destination"))
    due, due_in = facts["due"], facts["due_in"]
    has_own_block = due is not None and due_in is not None and due_in > due
    block_min = due_in - due if has_own_block else block_times.between(origin, destination) or UNKNOWN_BLOCK_MIN
    state = _state(facts, end)
    scheduled_in = due_in if due is None else due + block_min
    left = due if facts["left"] is None else facts["left"]
    in_block = surely_in = scheduled_in
    has_left = facts["status"] in ("departed", "arrived") or facts["is_presumed"]
    if has_left:
        by_block = scheduled_in if left is None else left + block_min
        in_block = next(time for time in (facts["arrived"], facts["expected_in"], by_block) if time is not None)
        is_on_its_way = facts["arrived"] is None and in_block >= 0
        surely_in = (
            int(in_block_to_count_on(in_block, scheduled_in, facts["forecast_in"])) if is_on_its_way else in_block
        )
    return KnownLeg(
        row=row,
        name=f"{facts['carrier'] or ''}{facts['number'] or ''}" or facts["id"],
        carrier=facts["carrier"] or "",
        origin=origin,
        destination=destination,
        state=state,
        block_min=block_min,
        has_own_block=has_own_block,
        seats=facts["seats"] or None,
        passengers=facts["load"],
        left=left if has_left else None,
        in_block=in_block,
        surely_in=surely_in,
        retimed=facts["retimed"],
        due_in_line=facts["due_in_line"],
        waits_for_aircraft=facts["waits_for_aircraft"],
        **{name: facts[name] for name in ("due", "local_date", "operating_day", "registration", "aircraft_type")},
        **{name: facts[name] for name in ("turn_min", "not_before", "announced", "forecast", "is_presumed")},
    )


def _state(facts: Mapping[str, Any], end: float) -> State:
    if not facts["is_ours"]:
        return State.OTHERS
    if facts["status"] == "cancelled":
        return State.CANCELLED
    if facts["status"] != "scheduled" or facts["is_presumed"]:
        return State.GONE
    return State.OPEN if facts["due"] <= end else State.LATER


def _is_presumed(legs: Legs, limits: Limits, cases: Cases) -> Bools:
    """Whether each departure is overdue only because its report is missing, as in a schedule with no actual times."""
    announced = cases.announced_for(cases.rows)
    is_after_last_news = (cases.heard_until <= announced) & (announced < cases.now - LATE_AFTER_MIN)
    is_likely_lost = cases.chance_unreported("aobt", cases.rows, announced) > PRESUMED
    if not cases.timeline.gone(cases.rows, cases.now).any():
        is_likely_lost |= announced < cases.now
    is_presumed = legs.waiting & (is_after_last_news | is_likely_lost) & ~_is_held(legs, limits, announced - legs.zero)
    for row in np.flatnonzero(is_presumed & legs.follows):
        is_presumed[row] = is_presumed[row - 1] or not legs.waiting[row - 1]
    return np.asarray(is_presumed)


def _is_held(legs: Legs, limits: Limits, announced: Floats) -> Bools:
    """Whether a disruption explains why a leg has not left."""
    is_held = limits.cancelled | (limits.least_delay_min > 0)
    registrations, origins, destinations = (legs.array(name) for name in ("registration", "origin", "destination"))
    arrives = first_known(to_minutes(legs.table["sibt"]) - legs.zero, announced)
    for registration, downtimes in limits.downtimes.items():
        is_held |= (registrations == registration) & (downtimes[0].start <= announced)
    for airport, start, _ in (closure for closure in limits.closures if closure.start <= 0):
        is_held |= (origins == airport) & (start <= announced)
        is_held |= (destinations == airport) & (start <= arrives)
    return np.asarray(is_held)


def _sure_own_times(outlook: Outlook, is_presumed: Bools) -> Floats:
    legs = outlook.legs
    # The forecast of a leg whose aircraft is elsewhere is about that aircraft, and the plan may find it another.
    has_its_aircraft = (legs.linked | ~legs.follows) & ~legs.array("stranded")
    has_its_aircraft[legs.lines_of(is_presumed)] = False
    return np.where(has_its_aircraft, sure_own_times(legs, outlook.undisrupted), math.nan)
