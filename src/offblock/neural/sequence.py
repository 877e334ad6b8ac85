"""Convolution, LSTM and attention over windows of rows. Written once, the layers run on NumPy or JAX.

Arrays are [step, window, feature], with the latest step last.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from offblock.core.arrays import Floats

Array = Any
Weights = dict[str, dict[str, Array]]
Recurrence = Callable[[Array, Array], Array]

STACKS = {
    "cnn-lstm-att": ("conv1", "pool", "lstm1", "lstm2", "attention"),
    "cnn-lstm": ("conv1", "pool", "lstm1", "lstm2", "last"),
    "cnn": ("conv1", "pool", "conv2", "conv3", "pool", "flat"),
    "lstm": ("lstm1", "lstm2", "last"),
}
"""The layers of each network, before its dense output."""

SHUT = -4
"""A bias that keeps a new filter from firing on standardised inputs."""


def initial(
    random: Generator, stack: str, *, steps: int, features: int, filters: int, units: tuple[int, int], outputs: int
) -> Weights:
    """Glorot's uniform weights, and biases of zero."""

    def dense(inputs: int, outputs: int) -> dict[str, Floats]:
        limit = np.sqrt(6 / (inputs + outputs))
        return {"w": random.uniform(-limit, limit, (inputs, outputs)), "b": np.zeros(outputs)}

    weights, width, sizes = {}, features, iter(units)
    for name in STACKS[stack]:
        if name.startswith("conv"):
            weights[name], width = dense(2 * width, filters), filters
        elif name.startswith("lstm"):
            size = next(sizes)
            weights[name], width = dense(width, 4 * size) | {"recurrent": dense(size, 4 * size)["w"]}, size
        elif name == "attention":
            weights[name] = dense(width, width) | {"u": dense(width, 1)["w"]}
        elif name == "pool":
            steps = (steps + 1) // 2
        elif name == "flat":
            width *= steps
    weights["dense"] = dense(width, outputs)
    return {name: {part: each.astype(np.float32) for part, each in layer.items()} for name, layer in weights.items()}


def focused(conv: dict[str, Floats], on: float, off: float) -> dict[str, Floats]:
    """Starting filters of which half fire only on rows whose last feature is `on`, not `off`, and see only those.

    Otherwise pooling blurs such a row with its neighbour until training has learned to tell them apart.
    """
    weights, bias, half = conv["w"].copy(), conv["b"].copy(), len(conv["b"]) // 2
    slope = SHUT / (off - on) if off != on else 0
    weights[: len(weights) // 2, :half], weights[-1, :half], bias[:half] = 0, slope, -slope * on
    return {"w": weights, "b": bias}


def forward(weights: Weights, stack: str, windows: Array, recur: Recurrence | None = None) -> Array:
    """The outputs [window, output], before any softmax. Training gives its own `recur` in place of `recurrence`."""
    values = windows
    for name in STACKS[stack]:
        if name.startswith("conv"):
            values = convolved(weights[name], values)
        elif name.startswith("lstm"):
            values = (recur or recurrence)(weights[name]["recurrent"], _dense(weights[name], values))
        elif name == "attention":
            values = attended(weights[name], values)
        elif name == "pool":
            values = pooled(values)
        else:
            values = values[-1] if name == "last" else values.swapaxes(0, 1).reshape(values.shape[1], -1)
    return _dense(weights["dense"], values)


def convolved(layer: dict[str, Array], values: Array) -> Array:
    """Filters of width two, then ReLU. Each step is paired with the one before, and the first with zeros."""
    xp = values.__array_namespace__()
    before = xp.concatenate([xp.zeros_like(values[:1]), values[:-1]])
    return xp.maximum(_dense(layer, xp.concatenate([before, values], axis=-1)), 0)


def pooled(values: Array) -> Array:
    """The greater of each two steps. An odd one out is the first, since the last matters most."""
    xp = values.__array_namespace__()
    values = xp.concatenate([values[:1], values]) if len(values) % 2 else values
    pairs = values.reshape(-1, 2, *values.shape[1:])
    return xp.where(pairs[:, 0] > pairs[:, 1], pairs[:, 0], pairs[:, 1])


def recurrence(recurrent: Floats, given: Floats) -> Floats:
    """An LSTM's output at every step, from its recurrent weights and what each step's input adds to its gates."""
    hidden = np.empty((*given.shape[:2], len(recurrent)), given.dtype)
    hidden[0], cell = gated(given[0], 0)
    for step in range(1, len(given)):
        hidden[step], cell = gated(given[step] + hidden[step - 1] @ recurrent, cell)
    return hidden


def gated(sums: Array, cell: Array) -> tuple[Array, Array]:
    """One step's output and new cell. The gates' sums lie in the order input, forget, candidate, output."""
    xp = sums.__array_namespace__()
    # sigmoid(x) = (1 + tanh(x / 2)) / 2, so one tanh serves all four gates.
    slope = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), sums.shape[-1] // 4)
    enter, forget, candidate, leave = xp.split(xp.tanh(sums * slope), 4, axis=-1)
    cell = ((1 + forget) * cell + (1 + enter) * candidate) * 0.5
    return (1 + leave) * xp.tanh(cell) * 0.5, cell


def attended(layer: dict[str, Array], values: Array) -> Array:
    """The mean of the steps, weighted by the softmax over time of u·tanh(Wh + b)."""
    xp = values.__array_namespace__()
    return (softmax(xp.tanh(_dense(layer, values)) @ layer["u"], axis=0) * values).sum(0)


def softmax(scores: Array, axis: int = -1) -> Array:
    shares = scores.__array_namespace__().exp(scores - scores.max(axis, keepdims=True))
    return shares / shares.sum(axis, keepdims=True)


def _dense(layer: dict[str, Array], values: Array) -> Array:
    return (values.reshape(-1, values.shape[-1]) @ layer["w"] + layer["b"]).reshape(*values.shape[:-1], -1)
