"""An ensemble of small networks, with their gradient, in NumPy.

The gradient is written out because JAX takes seconds to start and to compile, which is longer than a small fit takes
in all. The tests compare it with JAX's.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from offblock.core.arrays import Bools, Floats

Layer = dict[str, Floats]
"""A layer's `weights` and `bias`."""

Layers = list[Layer]
"""The layers of one network. In an ensemble, every array has the members on a further, first axis."""


def initial(members: int, sizes: Sequence[int], output_bias: Floats, random: np.random.Generator) -> Layers:
    """An ensemble whose members all start by giving `output_bias`. `sizes` are those of the input and hidden layers."""
    layers: Layers = [
        {"weights": random.normal(0, inputs**-0.5, (members, inputs, units)), "bias": np.zeros((members, 1, units))}
        for inputs, units in pairwise(sizes)
    ]
    last: Layer = {
        "weights": np.zeros((members, sizes[-1], len(output_bias))),
        "bias": np.tile(output_bias, (members, 1, 1)),
    }
    return [{name: values.astype(np.float32) for name, values in layer.items()} for layer in [*layers, last]]


def members_of(ensemble: Layers) -> list[Layers]:
    count = len(ensemble[0]["bias"])
    return [[{name: values[member] for name, values in layer.items()} for layer in ensemble] for member in range(count)]


def ensemble_of(members: Sequence[Layers]) -> Layers:
    return [
        {name: np.stack([layer[name] for layer in same]) for name in same[0]} for same in zip(*members, strict=True)
    ]


class Pass:
    """One network run on a batch, which has a row for each case. Hidden layers after the first add to their input."""

    def __init__(self, layers: Layers, inputs: Floats) -> None:
        self._layers = layers
        self._inputs = [inputs]
        self._activations: list[Floats] = []
        for number, layer in enumerate(layers[:-1]):
            activation = _rectified(_linear(layer, self._inputs[-1]))
            self._activations.append(activation)
            self._inputs.append(activation + self._inputs[-1] if number else activation)
        self.outputs = _linear(layers[-1], self._inputs[-1])

    def gradient(self, by_output: Floats) -> Layers:
        """The gradient of a loss by each weight, given its gradient by each of `outputs`."""
        gradients = [_layer_gradient(self._inputs[-1], by_output)]
        by_hidden = by_output @ self._layers[-1]["weights"].T
        for number in reversed(range(len(self._activations))):
            by_sum = by_hidden * (self._activations[number] > 0)
            gradients.insert(0, _layer_gradient(self._inputs[number], by_sum))
            if number:
                by_hidden += by_sum @ self._layers[number]["weights"].T
        return gradients


class Ensemble:
    """All the members run together, to forecast. Inputs and outputs have a column for each case.

    The members' first layers are stacked into one matrix, and so are their last, which is a third faster.
    """

    def __init__(self, ensemble: Layers) -> None:
        first, *self._middle, last = [{name: values.mT for name, values in layer.items()} for layer in ensemble]
        self._members = len(first["bias"])
        self._first = {name: np.concatenate(values) for name, values in first.items()}
        self._last = {"weights": np.concatenate(last["weights"], 1) / self._members, "bias": last["bias"].mean(0)}

    def first_sums(self, inputs: Floats) -> Floats:
        """What each unit of the first layer receives."""
        return _linear_by_columns(self._first, inputs)

    def part_of_first_sums(self, which: Bools, inputs: Floats) -> Floats:
        """What some of the inputs add to those sums. `inputs` has only their rows."""
        return np.asarray(self._first["weights"][:, which] @ inputs)

    def mean_outputs(self, first_sums: Floats) -> Floats:
        """The mean of the members' outputs."""
        hidden = first_sums.clip(0, np.inf)
        by_member = hidden.reshape(self._members, len(hidden) // self._members, hidden.shape[1])
        for layer in self._middle:
            by_member += _rectified(_linear_by_columns(layer, by_member))
        return _linear_by_columns(self._last, by_member.reshape(hidden.shape))


def _rectified(sums: Floats) -> Floats:
    """Zero for each negative sum, in place. With a plain number, `np.maximum` takes over twice as long."""
    return np.asarray(sums.clip(0, np.inf, out=sums))


def _linear_by_columns(layer: Layer, inputs: Floats) -> Floats:
    sums = layer["weights"] @ inputs
    sums += layer["bias"]
    return sums


def _linear(layer: Layer, inputs: Floats) -> Floats:
    sums = inputs @ layer["weights"]
    sums += layer["bias"]
    return sums


def _layer_gradient(inputs: Floats, by_sum: Floats) -> Layer:
    return {"weights": inputs.T @ by_sum, "bias": np.ones((1, len(by_sum)), by_sum.dtype) @ by_sum}
