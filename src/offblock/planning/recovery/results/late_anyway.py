"""The delays in a plan that nobody has to decide."""

from collections.abc import Iterator

from offblock.planning.recovery.checker.flown import FlownPlan
from offblock.planning.recovery.day.building import Day
from offblock.planning.recovery.problem import Aircraft


def late_anyway(day: Day, flown: FlownPlan) -> list[int]:
    """The places of the flights that keep their aircraft and crew, and leave as late as they would with no plan.

    These are retimed to that minute already, leave before a plan can be decided, or only follow the day's news.
    """
    follow_the_news = {place for each in flown.problem.aircraft for place in _follow_the_news(day, flown, each)}
    places = []
    for sector, flight in flown.flights():
        is_only_late = sector.aircraft.name == flight.aircraft and sector.offblock > flight.due
        is_settled = sector.offblock == day.legs[sector.place].retimed or sector.offblock < day.decided_at
        if is_only_late and sector.place not in flown.plan.reliefs and (is_settled or sector.place in follow_the_news):
            places.append(sector.place)
    return places


def _follow_the_news(day: Day, flown: FlownPlan, aircraft: Aircraft) -> Iterator[int]:
    """The aircraft's flights up to the first that the plan or a disruption changes."""
    in_block = aircraft.in_block
    for sector, leg in zip(flown.line(aircraft), day.lines[aircraft.name].legs, strict=False):
        own_time = max(day.problem.start, leg.sobt, leg.announced or 0, leg.forecast or 0)
        is_held = sector.offblock > max(own_time, in_block + leg.turn_min, day.decided_at - 1)
        if sector.place != day.places[leg.row] or is_held:
            return
        yield sector.place
        in_block = sector.in_block
