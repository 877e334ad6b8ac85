"""The networks that chromosomes stand for: one sigmoid hidden layer and one linear output, any number at once."""

from typing import Any

import numpy as np

from offblock.neural.genetic import Population

Weights = dict[str, Any]
"""`hidden` [network, unit, input and bias], `output` [network, unit] and `bias` [network], in NumPy or JAX."""


def gene_count(inputs: int, units: int) -> int:
    return (inputs + 1) * units + units + 1


def decoded(population: Population) -> Weights:
    """The starting weights that the real genes stand for, those of units that are switched off included."""
    (size, units), genes = population.control.shape, population.real.astype(np.float32)
    hidden, output, bias = np.split(genes, [-units - 1, -1], axis=1)
    return {"hidden": hidden.reshape(size, units, -1), "output": output, "bias": bias[:, 0]}


def pruned(individual: Population) -> Weights:
    """One individual's network, with only the units that are switched on."""
    weights, on = decoded(individual), individual.control[0]
    return weights | {"hidden": weights["hidden"][:, on], "output": weights["output"][:, on]}


def outputs(weights: Weights, inputs: Any, on: Any = True) -> Any:
    """Each network's output [network, row] for the rows of `inputs`, on NumPy or JAX as those are."""
    xp = inputs.__array_namespace__()
    size, units, _ = weights["hidden"].shape
    # All the networks' hidden layers are one matrix product.
    sums = weights["hidden"].reshape(size * units, -1) @ xp.concatenate([inputs.T, xp.ones_like(inputs.T[:1])])
    hidden = 0.5 + 0.5 * xp.tanh(0.5 * sums.reshape(size, units, -1))
    return xp.einsum("nu,nur->nr", weights["output"] * on, hidden) + weights["bias"][:, None]
