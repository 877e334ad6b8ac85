"""Locked and forbidden actions as rules of the problem, so that the search keeps them and the checker tests them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops import names
from offblock.ops.airports import iata
from offblock.ops.instants import instant
from offblock.planning.recovery.day.building import Day
from offblock.planning.recovery.plan import Departure, Ferry, Plan
from offblock.planning.recovery.problem import LONG_AGO, Downtime, Flight, Problem
from offblock.planning.recovery.tables.decisions import Action, Decision, Lock, action_named
from offblock.planning.recovery.tables.rows import LONGEST_QUOTED, error_in, placed


def decided_problem(
    day: Day, decisions: Sequence[Decision], previous: Plan | None, earlier: Problem | None = None
) -> Problem:
    """The day's problem with these decisions, and with those that an `earlier` one already has."""
    deciding = _Deciding(day, previous, earlier or day.problem)
    for decision in decisions:
        try:
            deciding.add(decision)
        except OffblockError as error:
            raise error_in(decision.row, error.message) if decision.row else error from None
    return deciding.problem()


def action_of(flight: Flight, departure: Departure | None) -> Action:
    """A flight that gets another aircraft is a swap, whether it is late or not."""
    if departure is None:
        return Action.CANCEL
    if departure.aircraft != flight.aircraft:
        return Action.SWAP
    return Action.KEEP if departure.offblock == flight.due else Action.DELAY


class _Deciding:
    def __init__(self, day: Day, previous: Plan | None, problem: Problem) -> None:
        self.day = day
        self.previous = previous
        self.flights = list(problem.flights)
        self.fleet = {aircraft.name: aircraft for aircraft in problem.aircraft}
        self.routes = dict(problem.ferry_routes)
        if previous:
            self._waive_notice(previous)

    def problem(self) -> Problem:
        return replace(
            self.day.problem, flights=self.flights, aircraft=list(self.fleet.values()), ferry_routes=self.routes
        )

    def add(self, decision: Decision) -> None:
        action = action_named(decision.action) if decision.action else None
        aircraft = self._aircraft(decision)
        if action is Action.FERRY:
            (self._lock_ferry if isinstance(decision, Lock) else self._forbid_ferries)(decision, aircraft)
            return
        if decision.flight is None and (isinstance(decision, Lock) or action is None):
            raise OffblockError("recovery.decision_lacks", what="flight")
        for place in [self._place(decision)] if decision.flight else range(len(self.flights)):
            if isinstance(decision, Lock):
                flight = self._locked(place, action, aircraft, self._minute(decision, self.flights[place].origin))
            else:
                flight = self._forbidden(place, action or action_of(self.flights[place], self._before(place)), aircraft)
            if flight.must_fly and not flight.may_fly and decision.flight:
                raise OffblockError("recovery.cancelled_and_flown", flight=flight.name)
            self.flights[place] = replace(flight, must_fly=flight.must_fly and flight.may_fly)

    def _waive_notice(self, plan: Plan) -> None:
        """The swaps and ferries that a plan already has need no new notice, once it is decided."""
        decided_at = self.day.decided_at
        for place, (flight, departure) in enumerate(zip(self.flights, plan.departures, strict=True)):
            if departure and departure.aircraft != flight.aircraft:
                swap_from = min(flight.swap_from, max(departure.offblock, decided_at))
                self.flights[place] = replace(flight, swap_from=swap_from)
        for ferry in plan.ferries:
            self._allow_ferry(ferry.aircraft, max(ferry.offblock, decided_at))

    def _allow_ferry(self, name: str, offblock: int) -> None:
        if aircraft := self.fleet.get(name):
            self.fleet[name] = replace(aircraft, ferry_from=min(aircraft.ferry_from, offblock))

    def _locked(self, place: int, action: Action | None, aircraft: str | None, minute: int | None) -> Flight:
        flight = self.flights[place]
        if action is None and aircraft is None and minute is None:
            before = self._before(place)
            action, aircraft, minute = (None, *before) if before else (Action.CANCEL, None, None)
        if action is Action.CANCEL:
            return replace(flight, may_fly=False)
        if action is Action.KEEP:
            aircraft, minute = flight.aircraft, flight.earliest
        if action is Action.SWAP and aircraft is None:
            aircraft = self._flown_before(place, "registration").aircraft
        if action is Action.DELAY and minute is None:
            minute = self._flown_before(place, "time").offblock
        flight = replace(flight, must_fly=True, only_aircraft=aircraft or flight.only_aircraft)
        if aircraft:
            flight = replace(flight, swap_from=LONG_AGO)
        if aircraft and self.fleet[aircraft].family != flight.family:
            raise OffblockError("recovery.locked_other_family", flight=flight.name, registration=aircraft)
        if minute is None:
            return flight
        if minute < (earliest := self.day.problem.flights[place].earliest):
            raise OffblockError(
                "recovery.locked_too_early", flight=flight.name, time=self.day.clock(earliest, flight.origin)
            )
        return replace(flight, earliest=minute, latest=minute)

    def _forbidden(self, place: int, action: Action, aircraft: str | None) -> Flight:
        flight = self.flights[place]
        if action is Action.CANCEL:
            return replace(flight, must_fly=True)
        if action is Action.DELAY:
            return replace(flight, latest=flight.earliest)
        if action is Action.KEEP:
            raise OffblockError("recovery.forbidden_keep", flight=flight.name)
        if aircraft is None:
            return replace(flight, only_aircraft=flight.aircraft)
        return replace(flight, barred_aircraft=flight.barred_aircraft | ({aircraft} - {flight.aircraft}))

    def _lock_ferry(self, decision: Decision, aircraft: str | None) -> None:
        """The aircraft must be at one end just before it, and at the other just after."""
        route = self._route(decision)
        given = (aircraft, *route, self._minute(decision, route[0]))
        earlier = self.previous.ferries if self.previous else ()
        alike = [ferry for ferry in earlier if all(part in (None, own) for part, own in zip(given, ferry, strict=True))]
        if not alike and None in given:
            raise OffblockError(
                "recovery.decision_lacks", what=("registration", "origin", "destination", "time")[given.index(None)]
            )
        for name, origin, destination, offblock in alike or [Ferry._make(given)]:
            if (origin, destination) not in self.routes:
                raise OffblockError("recovery.no_such_ferry", origin=origin, destination=destination)
            in_block = offblock + self.routes[origin, destination].block_min
            stays = [Downtime(offblock - 1, offblock, origin), Downtime(in_block, in_block + 1, destination)]
            downtimes = sorted([*self.fleet[name].downtimes, *stays], key=lambda downtime: downtime.start)
            self.fleet[name] = replace(self.fleet[name], downtimes=downtimes)
            self._allow_ferry(name, offblock)

    def _forbid_ferries(self, decision: Decision, aircraft: str | None) -> None:
        if aircraft:
            self.fleet[aircraft] = replace(self.fleet[aircraft], may_ferry=False)
            return
        origin, destination = self._route(decision)
        for route in list(self.routes):
            if origin in (None, route[0]) and destination in (None, route[1]):
                del self.routes[route]

    def _place(self, decision: Decision) -> int:
        (spellings,) = self.day.names.in_cells([decision.flight])
        origin, _ = self._route(decision)
        leg = self.day.names.next_open(spellings[0], decision.date, origin) if len(spellings) == 1 else None
        if leg is None or leg.row not in self.day.places:
            raise OffblockError("recovery.not_open", flight=str(decision.flight)[:LONGEST_QUOTED])
        return self.day.places[leg.row]

    def _aircraft(self, decision: Decision) -> str | None:
        registration = names.registration(decision.registration or "")
        if decision.registration and registration not in self.fleet:
            raise OffblockError("recovery.no_such_aircraft", registration=decision.registration[:LONGEST_QUOTED])
        return registration

    def _minute(self, decision: Decision, origin: str | None) -> int | None:
        if decision.row and origin and isinstance(decision.time, datetime):
            return self.day.minute(placed(decision.time, origin, decision.row))
        return None if decision.time is None else self.day.minute(instant(decision.time, Message("recovery.new_time")))

    @staticmethod
    def _route(decision: Decision) -> tuple[str | None, str | None]:
        origin, destination = (iata(end) if end else None for end in (decision.origin, decision.destination))
        return origin, destination

    def _before(self, place: int) -> Departure | None:
        if self.previous is None:
            raise OffblockError("recovery.decision_lacks", what="action")
        return self.previous.departures[place]

    def _flown_before(self, place: int, what: str) -> Departure:
        if self.previous is None or (departure := self.previous.departures[place]) is None:
            raise OffblockError("recovery.decision_lacks", what=what)
        return departure
