"""A made-up airline: its fleet, its timetable, and the swaps and cancellations that change it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from offblock.core.arrays import Floats, Ints
from offblock.ops.instants import DAY_MIN


class Airport(NamedTuple):
    code: str
    block_min: int
    """To or from the hub."""
    winter_c: float


class AircraftType(NamedTuple):
    code: str
    carrier: str
    seats: int
    turn_min: int
    """The shortest turn that the airline plans."""
    size: float
    """How long its tasks take, against an A320's."""


AIRPORTS = (
    Airport("ORD", 0, -2),
    Airport("DTW", 70, -2),
    Airport("STL", 70, 2),
    Airport("MSP", 85, -7),
    Airport("BNA", 90, 5),
    Airport("DCA", 110, 4),
    Airport("ATL", 115, 8),
    Airport("LGA", 125, 2),
    Airport("DEN", 150, 1),
)
HUB = 0
HUB_DAWN_MIN = 12 * 60
"""Six in the morning at the hub, in UTC."""

A320 = AircraftType("A320", "XA", 174, 60, 1.0)
E175 = AircraftType("E175", "XB", 76, 40, 0.7)
CRJ2 = AircraftType("CRJ2", "XB", 50, 35, 0.55)
B763 = AircraftType("B763", "XA", 260, 80, 1.35)
FLEET_MIX = (A320, E175, A320, E175, B763, A320, CRJ2, A320, E175, A320)


@dataclass(frozen=True)
class Timetable:
    """One entry for each leg, in the order in which the planned aircraft flies them. Times are minutes since 1970."""

    fleet: list[AircraftType]
    planned: Ints
    number: Ints
    origin: Ints
    destination: Ints
    day: Ints
    sobt: Floats
    sibt: Floats

    def __len__(self) -> int:
        return len(self.sobt)

    def of_type(self, field: str) -> np.ndarray:
        return np.array([getattr(kind, field) for kind in self.fleet])[self.planned]


def timetable(aircraft: int, days: int, first_midnight: float, rng: np.random.Generator) -> Timetable:
    """Every aircraft flies the same round trips from the hub each day. One in three spends its nights at a spoke."""
    fleet = [FLEET_MIX[index % len(FLEET_MIX)] for index in range(aircraft)]
    daily = np.array([(tail, *leg) for tail, kind in enumerate(fleet) for leg in _day(kind, tail % 3 == 2, rng)])
    pattern, day = np.tile(np.arange(len(daily)), days), np.repeat(np.arange(days), len(daily))
    order = np.argsort(daily[pattern, 0], kind="stable")
    pattern, day = pattern[order], day[order]
    planned, origin, destination, leaves, arrives = daily[pattern].T
    dawn = first_midnight + HUB_DAWN_MIN + day * DAY_MIN
    return Timetable(fleet, planned, 100 + pattern, origin, destination, day, dawn + leaves, dawn + arrives)


def _day(kind: AircraftType, sleeps_away: bool, rng: np.random.Generator) -> list[tuple[int, int, int, int]]:
    """Origin, destination, and minutes after dawn off and in block."""
    spokes = rng.integers(1, 6 if kind.seats < 100 else len(AIRPORTS), 3).tolist()
    stops = [stop for spoke in spokes for stop in (HUB, spoke)]
    if sum(2 * (AIRPORTS[spoke].block_min + kind.turn_min) for spoke in spokes) > 1020:
        stops = stops[:4]
    stops = stops[1:] + stops[:1] if sleeps_away else stops
    legs, clock = [], 5 * int(rng.integers(0, 30))
    for origin, destination in zip(stops, stops[1:] + stops[:1], strict=True):
        arrives = clock + AIRPORTS[origin].block_min + AIRPORTS[destination].block_min
        legs.append((origin, destination, clock, arrives))
        clock = arrives + kind.turn_min + int(rng.choice([0, 0, 5, 5, 10, 15, 20, 50]))
    return legs


def cancellations(legs: Timetable, severity: Floats, rng: np.random.Generator) -> Floats:
    """When each leg's cancellation is announced, or infinity. Whole round trips go, more of them in bad weather."""
    struck = rng.random(len(legs)) < 0.005 + 0.08 * severity**2
    notice_min = rng.integers(100, 180, len(legs))
    returns = np.append(legs.planned[1:] == legs.planned[:-1], False)
    outward = np.flatnonzero(struck & returns & (legs.origin == HUB))
    announced = np.full(len(legs), np.inf)
    announced[outward] = announced[outward + 1] = legs.sobt[outward] - notice_min[outward]
    return announced


def swaps(legs: Timetable, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """The aircraft that flies each leg, and when a swap is announced. Two of a type trade the rest of their day."""
    flown, announced = legs.planned.copy(), np.full(len(legs), np.inf)
    kinds = legs.of_type("code")
    for day in range(legs.day.max() + 1):
        today = np.flatnonzero(legs.day == day)
        from_hub = today[(legs.origin[today] == HUB) & (legs.planned[today] % 3 != 2)]
        for leg in from_hub[rng.random(len(from_hub)) < 0.015]:
            free = from_hub[~np.isin(legs.planned[from_hub], legs.planned[today[np.isfinite(announced[today])]])]
            partners = free[(kinds[free] == kinds[leg]) & (abs(legs.sobt[free] - legs.sobt[leg]) <= 30) & (free != leg)]
            if leg not in free or not len(partners):
                continue
            pair = np.array([leg, partners[0]])
            decided = legs.sobt[pair].min() - rng.integers(100, 240)
            for first, other in (pair, pair[::-1]):
                rest = today[(legs.planned[today] == legs.planned[first]) & (today >= first)]
                flown[rest], announced[rest] = legs.planned[other], decided
    return flown, announced
