"""What a controller must know of how the day was understood."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from offblock.core.messages import Message
from offblock.outlook.limits import HOUR_MIN, Movement, Rate
from offblock.outlook.result import Outlook
from offblock.planning.recovery.day.fleet import carriers_with_pools, held_until
from offblock.planning.recovery.day.lines import Line
from offblock.planning.recovery.day.schedule import KnownLeg, State
from offblock.planning.recovery.problem import Problem

NOT_OF_A_PLAN = (
    "outlook.stranded",
    "outlook.no_rotations",
    "outlook.schedule_ends",
    "disruptions.lost_flights",
    "disruptions.maintenance_at_risk",
)
"""The outlook's cautions that a plan settles, or that it words for itself."""


def cautions_of(
    outlook: Outlook, problem: Problem, planned: Sequence[KnownLeg], known: Sequence[KnownLeg], lines: Sequence[Line]
) -> Iterator[Message]:
    """`planned` are the legs of the problem's flights, and `known` has those that have left too."""
    idle = {line.name for line in lines if not line.legs}
    for caution in outlook.cautions:
        if caution.code not in NOT_OF_A_PLAN and _subject(caution) not in idle:
            yield caution
    open_legs = [leg for leg in planned if leg.state is State.OPEN]
    alone = [leg for line in lines if line.stands_alone for leg in line.legs]
    found = {
        "presumed": [leg for leg in known if leg.is_presumed],
        "broken_rotations": [leg for line in lines for leg in line.breaks],
        "unassigned": [
            leg for leg, flight in zip(planned, problem.flights, strict=True) if flight.may_fly and not flight.aircraft
        ],
        "no_registrations": [leg for leg in alone if not leg.registration],
        "one_airport": [leg for leg in alone if leg.registration],
        "no_block_times": [leg for leg in open_legs if not leg.has_own_block],
        "aircraft_held": [line.legs[0] for line in lines if held_until(line, outlook.limits) is not None],
        "arrives_closed": [leg for leg in known if _arrives_when_closed(leg, problem)],
        "arrives_over_rate": list(_arrive_over_the_rate(known, outlook.limits.rates)),
    }
    for name, legs in found.items():
        if legs:
            yield Message(f"recovery.caution_{name}", count=len(legs), flight=legs[0].name)


def cautions_on_unknown_types(
    lines: Sequence[Line], families: Sequence[str], pools: Mapping[str, str]
) -> Iterator[Message]:
    """On the aircraft that keep their own flights for want of a pool, and on those that only count as alike."""
    sizes, pooled = Counter(families), carriers_with_pools(lines, pools)
    unswapped = assumed_alike = 0
    for line, family in zip(lines, families, strict=True):
        if line.airframe.kind or line.stands_alone:
            continue
        if sizes[family] == 1:
            unswapped += bool(line.legs)
        else:
            assumed_alike += pooled.isdisjoint(line.airframe.carriers)
    if unswapped:
        yield Message("outlook.types_missing", count=unswapped)
    if assumed_alike:
        yield Message("recovery.caution_assumed_alike", count=assumed_alike)


def _subject(caution: Message) -> object:
    """The aircraft that a caution on a row of disruptions is about. The outlook does not know those that stand idle."""
    problem = caution.parameters.get("problem")
    is_unknown_aircraft = isinstance(problem, Message) and problem.code == "disruptions.no_such_aircraft"
    return problem.parameters["subject"] if isinstance(problem, Message) and is_unknown_aircraft else None


def _arrives_when_closed(leg: KnownLeg, problem: Problem) -> bool:
    is_on_its_way = leg.state is State.GONE and leg.in_block > 0
    return is_on_its_way and any(
        airport == leg.destination and start <= leg.in_block < end for airport, start, end in problem.closures
    )


def _arrive_over_the_rate(legs: Sequence[KnownLeg], rates: Sequence[Rate]) -> Iterator[KnownLeg]:
    """The flights on their way for which their hour has no place, whatever the plan does."""
    gone = sorted((leg for leg in legs if leg.state is State.GONE), key=lambda leg: leg.in_block)
    for airport, movement, start, most in rates:
        if movement == Movement.ARRIVAL:
            due_in = [leg for leg in gone if leg.destination == airport and start <= leg.in_block < start + HOUR_MIN]
            yield from (leg for leg in due_in[most:] if leg.in_block > 0)
