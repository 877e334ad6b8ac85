"""The search as a whole: a first plan, and then rounds of annealing on each core until the time is up."""

import math
import time
from collections.abc import Iterator
from itertools import cycle

from offblock.core.messages import text
from offblock.core.progress import track
from offblock.planning.recovery.plan import Plan
from offblock.planning.recovery.problem import Problem
from offblock.planning.recovery.search.day import FAULT_COST, Day
from offblock.planning.recovery.search.loading import load
from offblock.planning.recovery.search.numbering import Numbering
from offblock.planning.recovery.search.plans import plan_of, rebook_all, start_as_scheduled, start_from
from offblock.planning.recovery.search.rounds import Search
from offblock.planning.recovery.search.tasks import KERNELS, MEND, do

# These are shares of what it costs to cancel an average flight and leave its passengers unserved.
FIRST_TEMPERATURES = (0.007, 0.1, 0.03, 0.5)
"""One for each round. Only small problems have time for more than the first."""
LAST_TEMPERATURE = 0.0003
CHANGE_COST = 0.004
"""What a flight's change from the plan of the last answer must save."""

TIE_BREAK_COST = 0.01
MENDING_TRIALS = 3000
MENDING_BATCH = 30
TRIALS_PER_FLIGHT = 4000
ROUNDS_WITHOUT_GAIN = 8
READING_OUT_S_PER_ROW = 1e-5

WORTH_WAITING_S = 40
"""Compiling takes about half a minute. With less time than this, a search starts uncompiled."""
LONGEST_WAIT_SHARE = 0.9
"""Of a fixed time limit. A few compiled seconds do more than minutes of uncompiled search."""
COMPILER_CHECK_S = 0.1


def solve(problem: Problem, *, seconds: float, seed: int = 0, start: Plan | None = None, threads: int = 2) -> Plan:
    """The cheapest plan found within `seconds`. A small problem ends sooner, once more rounds bring nothing.

    With `start`, the search begins from that plan, and leaves it only where that pays. A flight that must fly, a
    maintenance or a duty that cannot be kept is broken as seldom as possible. All other rules are always kept.
    """
    rows = len(problem.flights) + len(problem.bookings)
    deadline = time.monotonic() + seconds - READING_OUT_S_PER_ROW * rows
    numbering = Numbering(problem)
    day = load(numbering)
    flight_value = _flight_value(problem, day)
    if start is None:
        day.change_cost = TIE_BREAK_COST
        start_as_scheduled(day, punctual_first=True)
    else:
        day.change_cost = CHANGE_COST * flight_value
        start_from(day, numbering, start)
    if not problem.aircraft:
        return plan_of(day, numbering)

    _mend_faults(day, deadline)
    rebook_all(day, deadline)
    search = Search(day, threads, seed, deadline)
    steps = _rounds(search, flight_value, trials=TRIALS_PER_FLIGHT * (day.first_ferry + 1))
    for _ in track(_seconds_of(steps), text("recovery_search.searching"), total=round(seconds), unit="s"):
        pass
    return plan_of(search.best_day(), numbering)


def wait_it_out(problem: Problem) -> Plan:
    """Doing nothing: each aircraft flies its own flights as early as the rules allow, first come, first served."""
    numbering = Numbering(problem)
    day = load(numbering)
    start_as_scheduled(day, punctual_first=False)
    rebook_all(day)
    return plan_of(day, numbering)


def is_at_full_speed() -> bool:
    """False while the search is being compiled, which happens once, and on computers that Numba does not support."""
    return KERNELS.if_ready() is not None


def prepare() -> None:
    """Compile the search now, unless that has been done."""
    KERNELS.wait()


def wait_for_compiler(until: float = math.inf) -> None:
    """As `prepare`, but with progress shown, and only `until` that reading of `time.monotonic`."""

    def waits() -> Iterator[None]:
        while KERNELS.is_compiling() and time.monotonic() < until:
            time.sleep(COMPILER_CHECK_S)
            yield

    for _ in track(_seconds_of(waits()), text("recovery_search.compiling"), unit="s"):
        pass


def deadline_after_compiling(deadline: float, *, is_fixed: bool) -> float:
    """Wait for the compiler where that gives a better plan. The wait is added to a deadline that nobody has fixed."""
    started = time.monotonic()
    if not is_fixed:
        wait_for_compiler()
        return deadline + time.monotonic() - started
    if deadline - started >= WORTH_WAITING_S:
        wait_for_compiler(started + LONGEST_WAIT_SHARE * (deadline - started))
    return deadline


def _mend_faults(day: Day, deadline: float) -> None:
    """Broken rules come before all else. Compiled, this takes only a moment, even if that is past the deadline."""
    for _ in range(0, MENDING_TRIALS, MENDING_BATCH):
        if day.cost > FAULT_COST / 2 and (is_at_full_speed() or time.monotonic() < deadline):
            do(day, MEND, MENDING_BATCH)


def _rounds(search: Search, flight_value: float, trials: int) -> Iterator[None]:
    rounds_without_gain = 0
    for temperature in cycle(FIRST_TEMPERATURES):
        cost_before = search.best_cost
        yield from search.round(temperature * flight_value, LAST_TEMPERATURE * flight_value, trials)
        has_gained = search.best_cost < cost_before - TIE_BREAK_COST
        rounds_without_gain = 0 if has_gained else rounds_without_gain + 1
        if rounds_without_gain == ROUNDS_WITHOUT_GAIN or time.monotonic() >= search.deadline:
            return


def _seconds_of(steps: Iterator[None]) -> Iterator[None]:
    """Take all the steps, and yield once for each second that passes."""
    shown_until = time.monotonic()
    for _ in steps:
        while shown_until + 1 <= time.monotonic():
            shown_until += 1
            yield


def _flight_value(problem: Problem, day: Day) -> float:
    bookings = slice(day.booking_count)
    passengers = float(day.unserved_cost[bookings] @ day.passengers[bookings])
    flights = sum(abs(flight.cancel_cost) for flight in problem.flights)
    return max((passengers + flights) / max(len(problem.flights), 1), 1.0)
