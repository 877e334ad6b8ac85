"""Choosing where a fit starts, by trying the choices on the log's own latest days.

The figures were chosen on validation days of small US airports and of simulated airlines.
"""

from dataclasses import dataclass, replace

import numpy as np

from offblock.core.arrays import Floats
from offblock.core.scores import crps
from offblock.forecast.days import FEWEST_FLIGHTS, Days
from offblock.forecast.events import Event
from offblock.forecast.net.calibration import LEADS_MIN, Calibration
from offblock.forecast.net.model import Net
from offblock.forecast.net.rehearsal import MOST_DAYS
from offblock.forecast.pretraining import Fit, Start, Trial
from offblock.forecast.protocol import Settings

UNLIKE_MISMATCH = 6
"""A log is plainly like `base` if every `Calibration.mismatch` is below this, as a mean over the TELLING_STAGES."""

TELLING_STAGES = [LEADS_MIN.index(30), LEADS_MIN.index(120)]
"""The stages of a `Calibration` that are looked at: 30 and 120 minutes before SOBT."""

FEWEST_TO_ADAPT = 500
"""With fewer flights, a log that is like `base` changes no weight."""

LARGE_LOG_FLIGHTS = 1500
"""With fewer, a few bad days can pass for a habit. Such a log learns at a high rate only if that clearly wins."""

HELD_OUT_SHARE = 0.3
MOST_TRIAL_FLIGHTS = 20_000
"""A trial takes up to this many of the latest flights, and holds out that last share of them."""

PROMISING_RATIO = 0.99
"""A fit from scratch is slow, and is tried only if adapting brings the error below this share."""

SCRATCH_HANDICAP = 1.015
"""On a large log, the trial understates a fit from scratch by about this much. It has fewer days, and one member."""

STANDARD_ERRORS = 2
DAY_NOISE = 0.02
"""Learning must beat `base` by so many standard errors, and also by this share over the root of the days held out."""


def best_fit(base: Net, days: Days, settings: Settings) -> Fit:
    """`base` as it is, `base` adapted, or a fit from scratch."""
    of_base = _Result.of(base, days)
    # Without flights to try it on, or where `base` is already well calibrated on them, no trial is run.
    if of_base is None:
        return _careful_fit(base, days, settings)
    if of_base.is_plainly_right:
        return replace(_careful_fit(base, days, settings), trial=Trial(of_base.flights, of_base.error))

    earlier = _days_before_those_held_out(days)
    if earlier.flown < FEWEST_FLIGHTS or not earlier.events:
        return _careful_fit(base, days, settings)
    # An own column may be too rare on the earlier days alone, and would help each way of learning alike.
    plain = replace(settings, inputs=())
    adapted_net = base.adapted(earlier, plain)
    # `as_it_is` has the weights of `base` and the history of this log, so the two differ by the learning of weights.
    as_it_is, adapted = (_Result.of(net, days) for net in (adapted_net.with_weights_of(base), adapted_net))
    if as_it_is is None or adapted is None:
        return _careful_fit(base, days, settings)
    scratch = None
    if adapted.error < PROMISING_RATIO * as_it_is.error:
        with_one_member = replace(plain, options={**settings.options, "members": 1})
        scratch = _Result.of(Net.fit(earlier, with_one_member), days)

    handicap = SCRATCH_HANDICAP if days.flown >= LARGE_LOG_FLIGHTS else 1
    if scratch and scratch.error < handicap * adapted.error and scratch.clearly_beats(as_it_is):
        fit = Fit(replace(Net.fit(days, settings), calibrations=scratch.calibrations), Start.SCRATCH_WON)
    elif adapted.clearly_beats(as_it_is):
        fit = Fit(replace(base.adapted(days, settings), calibrations=adapted.calibrations), Start.BASE)
    else:
        fit = _careful_fit(base, days, settings, fewest_to_adapt=LARGE_LOG_FLIGHTS)
    trial = Trial(as_it_is.flights, as_it_is.error, adapted.error, scratch.error if scratch else None)
    return replace(fit, trial=trial)


def _careful_fit(base: Net, days: Days, settings: Settings, fewest_to_adapt: int = FEWEST_TO_ADAPT) -> Fit:
    """For a log on which learning has not been shown to help. A small one leaves the weights of `base` as they are."""
    # Those weights cannot read the user's own columns, and do not know the habits of this apron.
    has_more_to_teach = bool(settings.inputs) or len(days.latest(MOST_DAYS).tasks) > 0
    may_hurry = days.flown >= LARGE_LOG_FLIGHTS
    may_learn_weights = has_more_to_teach or days.flown >= fewest_to_adapt
    adapted = base.adapted(days, settings, may_hurry=may_hurry, learns_weights=may_learn_weights)
    if adapted.departure.scaling.names != base.departure.scaling.names:
        # New inputs, such as weather, take many steps to learn. A small log would be learned by heart on the way.
        fewest_to_adapt = LARGE_LOG_FLIGHTS
    if has_more_to_teach or days.flown >= fewest_to_adapt:
        return Fit(adapted, Start.BASE)
    calibrations = base.calibrations_before(days.known_until, days.ops, days.events)
    return Fit(replace(adapted.with_weights_of(base), calibrations=calibrations), Start.BASE_AS_IT_IS)


def _days_before_those_held_out(days: Days) -> Days:
    latest = days.split(1 - MOST_TRIAL_FLIGHTS / days.flown)[1]
    cut = latest.split(1 - HELD_OUT_SHARE)[1].start
    return replace(latest.known_at(cut), for_a_trial=True, executor=None)


@dataclass(frozen=True)
class _Result:
    """How a model forecasts the first event of the latest flights that it has not learned."""

    event: Event
    errors: Floats
    """The mean CRPS of each flight's cases, in minutes."""
    calibration: Calibration

    @classmethod
    def of(cls, net: Net, days: Days) -> "_Result | None":
        event = days.events[0]
        rehearsal = net.rehearsal(days.known_until, days.ops)
        if rehearsal is None or event not in net.events:
            return None
        cases, delay_min = rehearsal.cases(event)
        if not len(cases):
            return None
        forecasts = net.uncorrected(rehearsal.context, cases).delay
        _, flight = np.unique(cases.rows, return_inverse=True)
        errors = np.bincount(flight, crps(forecasts, delay_min)) / np.bincount(flight)
        return cls(event, errors, Calibration.of(cases, forecasts, delay_min))

    @property
    def flights(self) -> int:
        return len(self.errors)

    @property
    def error(self) -> float:
        return float(self.errors.mean())

    @property
    def calibrations(self) -> dict[Event, Calibration]:
        return {self.event: self.calibration}

    @property
    def is_plainly_right(self) -> bool:
        return bool(self.calibration.mismatch[TELLING_STAGES].mean(0).max() < UNLIKE_MISMATCH)

    def clearly_beats(self, other: "_Result") -> bool:
        gain_min = other.errors - self.errors
        by_chance_min = STANDARD_ERRORS * gain_min.std() / np.sqrt(self.flights)
        by_the_days_min = DAY_NOISE * other.error / np.sqrt(self.calibration.days)
        return bool(gain_min.mean() > max(by_chance_min, by_the_days_min))
