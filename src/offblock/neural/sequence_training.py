"""Training a network over windows. Its outputs are a softmax's scores, one for each class, and then one number."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from offblock.core.arrays import Floats, Ints
from offblock.neural import through_time
from offblock.neural.sequence import Array, Weights, forward, softmax
from offblock.neural.training import Tree, train
from offblock.neural.windows import Windows

AVERAGING = 8
"""The kept weights are a running mean over about the latest 1 / this of all steps so far."""

ROUNDED = 0.1
"""The number's loss is its absolute error, rounded off within this of zero."""


class Examples(NamedTuple):
    windows: Windows
    classes: Ints
    numbers: Floats


@dataclass(frozen=True)
class Recipe:
    epochs: int
    batch_size: int
    rate: float
    dropout: float
    patience: int

    def fit(
        self, weights: Weights, stack: str, examples: Examples, held_out: Examples, seed: int
    ) -> tuple[Weights, dict[str, list[float]]]:
        """The weights of least held-out loss, and by epoch the training `loss` and what `scores` gives."""

        def loss(both: Tree, data: Examples, rows: jax.Array, key: jax.Array) -> jax.Array:
            keys = iter(jax.random.split(key))

            def recur(recurrent: jax.Array, given: jax.Array) -> jax.Array:
                hidden = through_time.recurrence(recurrent, given)
                kept = jax.random.bernoulli(next(keys), 1 - self.dropout, hidden.shape[1:])
                return hidden * (kept / (1 - self.dropout))

            found = forward(both["live"], stack, data.windows.gathered(rows), recur)
            return jnp.add(*_losses(found, data.classes[rows], data.numbers[rows]))

        def score(both: Tree) -> float:
            epochs.append(scores(jax.device_get(both["mean"]), stack, held_out))
            return epochs[-1]["held_out_loss"]

        epochs: list[dict[str, float]] = []
        trained = train(
            loss,
            {"live": weights, "mean": weights},
            examples,
            count=len(examples.classes),
            batch_size=self.batch_size,
            epochs=self.epochs,
            optimiser=_averaged(optax.adam(self.rate)),
            seed=seed,
            held_out=score,
            patience=self.patience,
        )
        curves = {name: [epoch[name] for epoch in epochs] for name in epochs[0]}
        return trained.weights["mean"], {"loss": trained.losses, **curves}


def scores(weights: Weights, stack: str, examples: Examples) -> dict[str, float]:
    found = examples.windows.outputs(weights, stack)
    by_class, by_number = _losses(found, examples.classes, examples.numbers)
    return {
        "held_out_loss": float(by_class + by_number),
        "cross_entropy": float(by_class),
        "accuracy": float(np.mean(found[:, :-1].argmax(1) == examples.classes)),
    }


def _losses(found: Array, classes: Array, numbers: Array) -> tuple[Array, Array]:
    xp = found.__array_namespace__()
    chance = xp.take_along_axis(softmax(found[:, :-1]), classes[:, None], axis=1)
    return -xp.log(chance + 1e-12).mean(), xp.sqrt((found[:, -1] - numbers) ** 2 + ROUNDED**2).mean()


def _averaged(optimiser: optax.GradientTransformation) -> optax.GradientTransformation:
    """Optimise the `live` weights, and let `mean` trail them.

    The mean is as steady as a rate that has been lowered to zero, but at every epoch, so training can stop at any.
    """

    def update(gradient: Tree, state: Tree, both: Tree) -> Tree:
        steps, inner = state
        changes, inner = optimiser.update(gradient["live"], inner, both["live"])
        share = AVERAGING / (steps + AVERAGING)
        pulls = jax.tree.map(lambda live, by, mean: share * (live + by - mean), both["live"], changes, both["mean"])
        return {"live": changes, "mean": pulls}, (steps + 1, inner)

    return optax.GradientTransformation(lambda both: (jnp.zeros((), jnp.int32), optimiser.init(both["live"])), update)
