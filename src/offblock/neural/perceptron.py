"""A committee of small networks whose forward pass runs on NumPy and JAX alike.

JAX takes a second or two to start and compiles for each batch size, so only training uses it.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from offblock.core.arrays import Floats

Layers = list[dict[str, Any]]
"""Each layer's `weights` and `bias`, with the committee's members on the first axis."""


def initial(members: int, sizes: Sequence[int], output_bias: Floats, random: np.random.Generator) -> Layers:
    """Networks that all start by giving `output_bias`. `sizes` are those of the input and the hidden layers."""
    layers = [
        {"weights": random.normal(0, inputs**-0.5, (members, inputs, units)), "bias": np.zeros((members, 1, units))}
        for inputs, units in pairwise(sizes)
    ]
    layers.append(
        {"weights": np.zeros((members, sizes[-1], len(output_bias))), "bias": np.tile(output_bias, (members, 1, 1))}
    )
    return [{name: values.astype(np.float32) for name, values in layer.items()} for layer in layers]


def logits(layers: Layers, member: int, inputs: Any) -> Any:
    """One member's outputs, a row for each row of `inputs`. Hidden layers after the first add to what came before."""

    def through(layer: dict[str, Any], values: Any) -> Any:
        return values @ layer["weights"][member] + layer["bias"][member]

    hidden = through(layers[0], inputs).clip(min=0)
    for layer in layers[1:-1]:
        hidden = hidden + through(layer, hidden).clip(min=0)
    return through(layers[-1], hidden)


def members_of(layers: Layers) -> range:
    return range(len(layers[0]["bias"]))
