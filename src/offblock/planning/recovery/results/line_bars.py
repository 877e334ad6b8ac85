"""The aircraft's lines before and after a plan, as the bars that the report and the board draw."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from offblock.planning.recovery.day.deciding import action_of
from offblock.planning.recovery.results.option import Option
from offblock.planning.recovery.tables.decisions import Action

SCHEDULED, DOWNTIME = "scheduled", "downtime"


class Bar(NamedTuple):
    kind: str
    """SCHEDULED, DOWNTIME or an action."""
    name: str
    origin: str
    destination: str
    start: int
    end: int

    @property
    def is_before(self) -> bool:
        """Whether it belongs to the schedule, and not to the plan."""
        return self.kind in (SCHEDULED, Action.CANCEL)


def changed_aircraft(option: Option) -> list[str]:
    """Those that are out of service first, then those with other flights than planned, and then the most delayed."""
    rerouted = Counter(ferry.aircraft for ferry in option.plan.ferries)
    late_min: Counter[str] = Counter()
    for flight, departure in zip(option.day.problem.flights, option.plan.departures, strict=True):
        if departure and departure.aircraft == flight.aircraft:
            late_min[departure.aircraft] += departure.offblock - flight.due
        else:
            rerouted.update(filter(None, (flight.aircraft, departure.aircraft if departure else None)))
    changed = [each for each in option.day.problem.aircraft if rerouted[each.name] or late_min[each.name]]
    changed.sort(key=lambda each: (not each.downtimes, -rerouted[each.name], -late_min[each.name]))
    return [aircraft.name for aircraft in changed]


def label_of(option: Option, aircraft: str) -> str:
    """Its registration, or else its first flight."""
    return option.day.registration(aircraft) or option.day.lines[aircraft].legs[0].name


def bars_of(option: Option, aircraft: str) -> Iterator[Bar]:
    day = option.day
    for leg in day.lines[aircraft].legs:
        kind = SCHEDULED if option.plan.departures[day.places[leg.row]] else Action.CANCEL
        yield Bar(kind, leg.name, leg.origin, leg.destination, leg.sobt, leg.in_block)
    for sector in option.flown.line(option.flown.fleet[aircraft]):
        kind = action_of(sector.flight, option.plan.departures[sector.place]) if sector.flight else Action.FERRY
        yield Bar(kind, str(sector.name), sector.origin, sector.destination, sector.offblock, sector.in_block)
    for start, end, base in day.outlook.limits.downtimes.get(day.registration(aircraft) or "", ()):
        yield Bar(DOWNTIME, "", base or "", base or "", start, end)
