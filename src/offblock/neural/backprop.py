"""Back-propagation for sigmoid networks: a short trial of a whole population, and the long training of one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import optax

from offblock.core.arrays import Floats
from offblock.neural.genetic import Population
from offblock.neural.sigmoid_networks import Weights, decoded, outputs
from offblock.neural.training import Trained, Tree, steps_per_epoch, train

Examples = tuple[Floats, Floats]
"""Inputs [row, input] and targets [row]."""


@dataclass(frozen=True)
class Descent:
    """Gradient descent with momentum on half the mean squared error."""

    rate: float
    momentum: float
    batch_size: int

    def trial(self, examples: Examples, held_out: Examples, epochs: int) -> Callable[[Population], Floats]:
        """A function that trains every individual at once from its genes, and gives their held-out RMSEs.

        Batches come in the order of `examples` each time, so the same genes always score the same.
        """
        count = len(examples[1])
        rows = np.resize(np.arange(count), (steps_per_epoch(count, self.batch_size), self.batch_size))
        batches, held = jax.device_put(([each[rows] for each in examples], held_out))

        def errors(population: Population) -> Floats:
            found = _trial(self, epochs, decoded(population), population.control, batches, held)
            return np.nan_to_num(np.asarray(found, np.float64), nan=DIVERGED, posinf=DIVERGED)

        return errors

    def finish(
        self,
        weights: Weights,
        examples: Examples,
        held_out: Examples,
        *,
        epochs: int,
        goal: float,
        patience: int,
        seed: int,
    ) -> Trained:
        """Train one network. A held-out mean squared error under `goal` counts as no better than `goal`."""

        def loss(weights: Weights, data: Tree, rows: jax.Array, _: jax.Array) -> jax.Array:
            return _loss(weights, True, data[0][rows], data[1][rows])

        def score(weights: Weights) -> float:
            return max(squared_error(jax.device_get(weights), held_out), goal)

        return train(
            loss,
            weights,
            examples,
            count=len(examples[1]),
            batch_size=self.batch_size,
            epochs=epochs,
            optimiser=optax.sgd(self.rate, self.momentum),
            seed=seed,
            held_out=score,
            patience=patience,
        )


DIVERGED = 1e6


def squared_error(weights: Weights, examples: Examples) -> float:
    return float(np.nan_to_num(np.mean((outputs(weights, examples[0]) - examples[1]) ** 2), nan=np.inf))


def _loss(weights: Weights, on: Tree, inputs: jax.Array, targets: jax.Array) -> jax.Array:
    # A sum over networks gives each the gradient that it would have had alone.
    return jnp.sum(jnp.mean((outputs(weights, inputs, on) - targets) ** 2, axis=1)) / 2


@partial(jax.jit, static_argnums=(0, 1))
def _trial(descent: Descent, epochs: int, weights: Weights, on: jax.Array, batches: Tree, held_out: Tree) -> jax.Array:
    optimiser = optax.sgd(descent.rate, descent.momentum)

    def step(carried: Tree, batch: Tree) -> Tree:
        weights, state = carried
        changes, state = optimiser.update(jax.grad(_loss)(weights, on, *batch), state)
        return (optax.apply_updates(weights, changes), state), None

    start = weights, optimiser.init(weights)
    weights, _ = jax.lax.fori_loop(0, epochs, lambda _, carried: jax.lax.scan(step, carried, batches)[0], start)
    return jnp.sqrt(jnp.mean((outputs(weights, held_out[0], on) - held_out[1]) ** 2, axis=1))
