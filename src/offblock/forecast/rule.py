"""`rule`: the plain estimate of Airport Collaborative Decision Making (A-CDM), with the spread of its past errors."""

from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import ClassVar, Self

import numpy as np

from offblock.core.arrays import Floats, first_known
from offblock.core.messages import text
from offblock.core.modelfile import State
from offblock.core.workers import in_threads
from offblock.forecast.cases import Cases, Period
from offblock.forecast.days import Days
from offblock.forecast.events import Event
from offblock.forecast.legs import Durations, follow, slot_off_block
from offblock.forecast.past_errors import PastErrors
from offblock.forecast.protocol import Model, Prediction, Settings
from offblock.forecast.reasons import Reason, rule_drivers
from offblock.forecast.sampling import Sampler
from offblock.ops.standards import MinimumTurns
from offblock.ops.timeline import PLAIN_TAXI_IN_MIN, PLAIN_TAXI_OUT_MIN

MOST_CASES = 1_000_000
"""The rule's errors are counted on about this many cases at most."""


@dataclass(frozen=True)
class Options:
    """The rule has no settings of its own."""


@dataclass(frozen=True)
class Rule(Model):
    """The estimate itself is not fitted, so all its errors count as held out."""

    learnable_events: ClassVar[tuple[Event, ...]] = tuple(Event)

    standards: MinimumTurns
    errors: dict[Event, PastErrors] = field(default_factory=dict)

    @classmethod
    def fit(cls, days: Days, settings: Settings) -> Self:
        settings.applied_to(Options())
        return cls(settings.minimum_turns).update(days)

    @property
    def events(self) -> tuple[Event, ...]:
        return tuple(event for event in Event if event in self.errors)

    def update(self, days: Days) -> Self:
        events = days.events_with(self.errors)
        errors = {event: self.errors.get(event, PastErrors()) for event in events}
        count_errors = partial(self._errors_in, days.sampler(most=MOST_CASES), events)
        for counts in days.map(count_errors, text("forecast.counting")):
            errors = {event: PastErrors(errors[event].counts + counts[event]) for event in events}
        return replace(self, errors=errors)

    def predict(self, cases: Cases, *, explain: bool = False) -> Prediction:
        delay = self.errors[cases.event].around(cases, self.estimate(cases))
        if not explain:
            return Prediction(delay)
        on_stand = ~cases.timeline.gone(cases.rows, cases.now)
        drivers = {name: minutes * on_stand for name, minutes in rule_drivers(cases, self.standards).items()}
        drivers[Reason.SLOT] = (
            np.nan_to_num(self._off_block(cases) - cases.sobt - cases.rule(self.standards)) * on_stand
        )
        left = cases.timeline.left_stand(cases.rows, cases.now)
        drivers[Reason.LEFT_LATE] = np.nan_to_num(np.maximum(left - cases.sobt, 0))
        drivers[Reason.USUAL] = delay.median() - sum(drivers.values())
        return Prediction(delay, drivers)

    def estimate(self, cases: Cases) -> Floats:
        """The rule's single time for each case's event, in whole minutes after it is due.

        Take-off follows off-block by a plain taxi time, and in-block follows it by the scheduled block time.
        """
        time = self._off_block(cases)
        if cases.event is not Event.OFFBLOCK:
            # A flight that is overdue may have left unreported, so the present is left to `follow` to judge.
            earliest = np.where(time > cases.heard_until + 0.5, time, np.nan)
            leg = follow(cases, cases.rows, earliest, Durations.scheduled(cases, cases.rows))
            time = leg.take_off.time if cases.event is Event.TAKEOFF else leg.in_block.time
        if cases.event is Event.LANDING:
            time = time - PLAIN_TAXI_IN_MIN
        return np.asarray(np.floor(first_known(time, cases.due) - cases.due + 0.5))

    def state(self) -> State:
        return {
            "standards": asdict(self.standards),
            "errors": {event: errors.counts for event, errors in self.errors.items()},
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        # Format 1 has the errors of off-block alone.
        counts = state["errors"] if isinstance(state["errors"], dict) else {Event.OFFBLOCK: state["errors"]}
        errors = {Event(event): PastErrors(each) for event, each in counts.items()}
        return cls(MinimumTurns(**state["standards"]), errors)

    def _off_block(self, cases: Cases) -> Floats:
        return np.fmax(cases.sobt + cases.rule(self.standards), slot_off_block(cases, PLAIN_TAXI_OUT_MIN))

    def _errors_in(self, sampler: Sampler, events: tuple[Event, ...], period: Period) -> dict[Event, Floats]:
        def counted(event: Event) -> Floats:
            cases = sampler.cases(period, event)
            return PastErrors().including(cases, self.estimate(cases)).counts

        return dict(zip(events, in_threads(counted, events, count=period.timeline.threads), strict=True))
