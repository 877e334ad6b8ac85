"""Finding the factors that bear on a target, by factor analysis."""

from collections.abc import Mapping

import numpy as np

from offblock.core.arrays import Floats, Ints

MOST_ROUNDS = 10_000
LEAST_GAIN = 1e-3
LEAST_VARIANCE = 1e-12


def screen(factors: Mapping[str, Ints], target: Ints, weights: Floats) -> dict[str, float]:
    """Give each factor's correlation with the target through their common factors, with the strongest first.

    A factor is given as the number of its state in each row, or −1 where it is missing. States have no order in
    general, so each is replaced by the target's mean in that state.
    """
    centred_target = target - np.average(target, weights=weights)
    scores = {name: _mean_by_state(states, centred_target, weights) for name, states in factors.items()}
    varying = [name for name, score in scores.items() if score.std() > 1e-9]
    relevance = dict.fromkeys(factors, 0.0)
    if varying:
        loadings = loadings_of(_correlations([centred_target, *(scores[name] for name in varying)], weights))
        correlations = np.abs(loadings[:, 0] @ loadings[:, 1:])
        relevance |= dict(zip(varying, correlations.tolist(), strict=True))
    return dict(sorted(relevance.items(), key=lambda item: -item[1]))


def _mean_by_state(states: Ints, centred_target: Floats, weights: Floats) -> Floats:
    """For each row, the target's mean in its state. A missing state gets the overall mean, which is zero."""
    # `bincount` takes no −1, so missing states go to slot 0.
    slots = states + 1
    means = np.bincount(slots, centred_target * weights) / np.maximum(np.bincount(slots, weights), 1e-12)
    means[0] = 0
    return means[slots]


def _correlations(variables: list[Floats], weights: Floats) -> Floats:
    covariance = np.cov(variables, aweights=weights)
    return np.asarray(covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal())))


def loadings_of(correlations: Floats) -> Floats:
    """The likeliest loadings [common factor, variable]. By Kaiser's rule, each eigenvalue over 1 gives a common factor.

    Each round takes the best loadings for the variables' unique variances, and then the variances that those leave.
    scikit-learn's FactorAnalysis gives the same, but importing it takes longer than all the rest of a small fit.
    """
    count = max(int((np.linalg.eigvalsh(correlations) > 1).sum()), 1)
    unique_variances = np.ones(len(correlations))
    misfit_before = np.inf
    for _ in range(MOST_ROUNDS):
        scales = np.sqrt(unique_variances)
        eigenvalues, eigenvectors = np.linalg.eigh(correlations / np.outer(scales, scales))
        common, others = eigenvalues[-count:], eigenvalues[:-count]
        loadings = np.sqrt((common - 1).clip(0))[:, None] * eigenvectors[:, -count:].T * scales
        # This is minus the log likelihood, but for constants.
        misfit = len(correlations) * (np.log(common).sum() + others.sum() + np.log(unique_variances).sum())
        if misfit_before - misfit < LEAST_GAIN:
            break
        misfit_before = misfit
        unique_variances = (1 - (loadings**2).sum(axis=0)).clip(LEAST_VARIANCE)
    return np.asarray(loadings)
