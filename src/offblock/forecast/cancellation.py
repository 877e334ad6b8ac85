"""The chance that a flight is cancelled: logistic regression on the recent cancellations of flights like it.

Its inputs are log-odds, so it still rises in a storm far worse than any that it has learned from. It is fitted here
and not by scikit-learn because it keeps its posterior: the weights of one fit are the prior of the next update.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from offblock.core.arrays import Floats
from offblock.core.workers import in_threads
from offblock.forecast.cases import Cases
from offblock.forecast.features.cancellations import NAMES, USUAL_SHARE, RecentCancellations, distance, log_odds
from offblock.forecast.outcomes import ended_cancelled

PLAIN_WEIGHTS = {"network": 0.9, "carrier": 0.8, "carrier_lately": 0.4, "origin_lately": 0.5, "destination_lately": 0.5}
"""Before any learning: mostly the carrier's share of the last day, and some of what has changed since."""

PRIOR_PRECISION = 15
"""One over the variance of each weight before any learning."""

MELTDOWN_SHARE = 0.25
"""A carrier that keeps cancelling more than this is expected to go on so, whatever calmer days have taught."""

NEWTON_STEPS = 6
"""Each fit takes this many steps of Newton's method, with no test of convergence."""
_INTERCEPT = log_odds(np.array([USUAL_SHARE]))[0]


def _plain_weights() -> Floats:
    near = [PLAIN_WEIGHTS.get(name, 0.0) for name in NAMES]
    return np.array([*near, *np.zeros(len(NAMES))])


@dataclass(frozen=True)
class CancellationExamples:
    """A row of inputs for each case, and whether its flight was cancelled in the end."""

    inputs: Floats
    cancelled: Floats

    @classmethod
    def of(cls, cases: Cases) -> "CancellationExamples":
        return cls(_inputs(cases), ended_cancelled(cases).astype(np.float32))


@dataclass(frozen=True)
class CancellationModel:
    """Each input has one weight at SOBT, and a second for how that changes with the distance ahead."""

    weights: Floats = field(default_factory=_plain_weights)
    precision: Floats = field(default_factory=lambda: PRIOR_PRECISION * np.eye(2 * len(NAMES)))
    """The inverse of the covariance of the weights. The larger it is, the less an update moves them."""

    def chance(self, cases: Cases) -> Floats:
        """The chance that each case's flight will be cancelled. It is zero once the flight has left."""
        inputs = _inputs(cases)
        chance = np.maximum(_sigmoid(inputs @ self.weights.astype(np.float32) + _INTERCEPT), _meltdown_share(inputs))
        return np.asarray(chance * ~cases.timeline.gone(cases.rows, cases.now))

    def including(self, examples: list[CancellationExamples]) -> "CancellationModel":
        """A model that has also learned from these examples."""
        weights, precision = self.weights, self.precision
        for _ in range(NEWTON_STEPS):
            gradient = self.precision @ (weights - self.weights)
            precision = self.precision.copy()
            for part_gradient, part_precision in in_threads(partial(_derivatives, weights), examples):
                gradient += part_gradient
                precision += part_precision
            step = np.linalg.solve(precision, gradient)
            # A full step from far away can overshoot.
            weights = weights - step / max(np.abs(step).max(), 1)
        return CancellationModel(weights, precision)

    def loosened(self, most_precision: float) -> "CancellationModel":
        """The same weights, held less firmly, as a starting point for a log of another kind."""
        return CancellationModel(self.weights, most_precision * np.eye(len(self.weights)))


def _derivatives(weights: Floats, examples: CancellationExamples) -> tuple[Floats, Floats]:
    """The first and the second derivatives of the examples' log loss by the weights."""
    inputs = examples.inputs
    chance = _sigmoid(inputs @ weights.astype(np.float32) + np.float32(_INTERCEPT))
    return (chance - examples.cancelled) @ inputs, (inputs.T * (chance * (1 - chance))) @ inputs


def _inputs(cases: Cases) -> Floats:
    near = cases.period.cached(RecentCancellations).inputs(cases)
    return np.vstack([near.T, near.T * distance(cases).astype(np.float32)]).T


def _meltdown_share(inputs: Floats) -> Floats:
    """The lower of the carrier's shares of the last day and of the last hours, in a meltdown. Otherwise zero."""
    network, carrier, lately = (inputs[:, NAMES.index(name)] for name in ("network", "carrier", "carrier_lately"))
    # Each input is the step in log-odds from the share before it.
    share = _sigmoid(_INTERCEPT + network + carrier + np.minimum(lately, 0))
    return np.where(share > MELTDOWN_SHARE, share, 0)


def _sigmoid(values: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-values)))
