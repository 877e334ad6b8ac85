"""Where each aircraft is, which flights it was to fly, and where it should end.

An aircraft is planned only as far as the log can follow it. In the log of one airport, each of its visits stands alone,
and keeps its own flights. So does a flight of a schedule that names no aircraft.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from offblock.ops.aircraft_types import AircraftType, aircraft_type
from offblock.planning.recovery.day.schedule import UNKNOWN_AIRPORT, KnownLeg, State
from offblock.planning.recovery.problem import LONG_AGO

FEWEST_BREAKS_OF_ONE_AIRPORT = 5
"""With this many broken rotations, legs that all touch one airport are that airport's log and not a hub's schedule."""

MOST_UNASSIGNED_SHARE = 0.2
"""If more of a carrier's flights have no registration, its aircraft are yet to be assigned, which is not our work."""


@dataclass(frozen=True)
class Airframe:
    """What the log tells of one aircraft."""

    registration: str | None
    carriers: tuple[str, ...]
    kind: AircraftType | None
    seats: int | None

    @classmethod
    def of(cls, legs: Sequence[KnownLeg]) -> "Airframe":
        telling = [leg for leg in legs if leg.state is State.OPEN] or legs
        return cls(
            registration=legs[0].registration,
            carriers=tuple(sorted({leg.carrier for leg in telling})),
            kind=next((aircraft_type(leg.aircraft_type) for leg in (*telling, *legs) if leg.aircraft_type), None),
            seats=next((leg.seats for leg in (*telling, *legs) if leg.seats), None),
        )


@dataclass(eq=False)
class Line:
    """One aircraft of the problem, with the open legs that it was planned to fly."""

    name: str
    airframe: Airframe
    airport: str
    in_block: int = LONG_AGO
    legs: list[KnownLeg] = field(default_factory=list)
    inbound: KnownLeg | None = None
    """The leg that has brought it to its airport, or is bringing it."""
    next_leg: KnownLeg | None = None
    """Its first departure after the hours that are planned."""
    stands_alone: bool = False

    @property
    def ends_at(self) -> str:
        return self.legs[-1].destination if self.legs else self.airport

    @property
    def is_reordered(self) -> bool:
        """Whether retimings have put its legs in another order than that in which they were first due."""
        return any(first.sobt > second.sobt for first, second in pairwise(self.legs))

    @property
    def breaks(self) -> list[KnownLeg]:
        """The legs that do not leave from where the aircraft then is."""
        airports = [self.airport, *(leg.destination for leg in self.legs)]
        return [leg for leg, airport in zip(self.legs, airports, strict=False) if leg.origin != airport]


def lines_of(legs: Sequence[KnownLeg], last_arrivals: Iterable[Line]) -> list[Line]:
    """A line for each aircraft. A few flights with no registration have none: they need an aircraft of the fleet.

    `last_arrivals` tell where the aircraft are whose last flight is older than any of the `legs`.
    """
    by_aircraft = _grouped((leg.registration, leg) for leg in legs if leg.registration)
    of_one_airport = _carriers_of_one_airport(by_aircraft.values())
    parked = {line.name: line for line in last_arrivals if line.airframe.carriers[0] not in of_one_airport}
    lines: list[Line] = []
    for registration, own in by_aircraft.items():
        lines += _visits(own, parked.pop(registration, None), own[0].carrier in of_one_airport)
    lines += parked.values()
    have_fleets = {carrier for line in lines if not line.stands_alone for carrier in line.airframe.carriers}
    for carrier, open_legs in _grouped((leg.carrier, leg) for leg in legs if leg.state is State.OPEN).items():
        unassigned = [leg for leg in open_legs if not leg.registration]
        if carrier not in have_fleets or len(unassigned) > math.ceil(MOST_UNASSIGNED_SHARE * len(open_legs)):
            for leg in unassigned:
                lines.append(
                    Line(f"{leg.name}#{leg.row}", Airframe.of([leg]), leg.origin, legs=[leg], stands_alone=True)
                )
    return lines


def _grouped(pairs: Iterable[tuple[str | None, KnownLeg]]) -> dict[str, list[KnownLeg]]:
    groups = defaultdict(list)
    for name, leg in pairs:
        groups[name or ""].append(leg)
    return groups


def _in_order(legs: Iterable[KnownLeg]) -> list[KnownLeg]:
    """Those that have left as they did, and then the others as they are due, with arrivals that are still to come."""

    def place(leg: KnownLeg) -> tuple[bool, int]:
        if leg.due is None:
            return leg.in_block > 0, leg.in_block
        return (True, leg.due_in_line) if leg.left is None else (False, leg.left)

    return sorted((leg for leg in legs if leg.state is not State.CANCELLED), key=place)


def _carriers_of_one_airport(by_aircraft: Iterable[list[KnownLeg]]) -> set[str]:
    breaks: Counter[str] = Counter()
    legs_of: defaultdict[str, list[KnownLeg]] = defaultdict(list)
    for own in by_aircraft:
        legs_of[own[0].carrier] += own
        breaks[own[0].carrier] += sum(first.destination != second.origin for first, second in pairwise(_in_order(own)))
    carriers = set()
    for carrier, legs in legs_of.items():
        touch_one_airport = bool(set.intersection(*({leg.origin, leg.destination} for leg in legs)))
        leave_one_airport = len({leg.origin for leg in legs if leg.due is not None}) == 1
        if touch_one_airport and (leave_one_airport or breaks[carrier] >= FEWEST_BREAKS_OF_ONE_AIRPORT):
            carriers.add(carrier)
    return carriers


def _visits(own: list[KnownLeg], parked: Line | None, is_of_one_airport: bool) -> Iterator[Line]:
    """One line for the aircraft, or one for each stretch of its day that the log holds."""
    airframe = Airframe.of(own)
    first = min(own, key=lambda leg: leg.in_block)
    line = Line(str(airframe.registration), airframe, first.origin)
    if parked:
        line.airport, line.in_block = parked.airport, parked.in_block
    lines = [line]
    for leg in _in_order(own):
        here = line.legs[-1].destination if line.legs else line.airport
        has_flown_unseen = here == UNKNOWN_AIRPORT or (is_of_one_airport and here != leg.origin)
        if leg.state is State.LATER:
            line.next_leg = None if has_flown_unseen else leg
            break
        starts_visit = bool(line.legs) if leg.state is State.GONE else has_flown_unseen
        if starts_visit:
            line = Line(f"{airframe.registration}#{leg.row}", airframe, leg.origin)
            lines.append(line)
        if leg.state is State.GONE:
            line.airport, line.in_block, line.inbound = leg.destination, leg.surely_in, leg
        else:
            line.legs.append(leg)
    for line in lines:
        line.stands_alone = len(lines) > 1 or (is_of_one_airport and not line.legs and line.in_block > 0)
        if line.legs or not (line.stands_alone or line.airport == UNKNOWN_AIRPORT):
            yield line
