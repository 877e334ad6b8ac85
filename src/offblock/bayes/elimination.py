"""Variable elimination for a batch of cases at once, as a list of two-operand `einsum` steps.

Run forward, the steps give each case's probability. That is linear in every table, so run backward they give
each table's gradient, and table × gradient is the posterior over the table's nodes.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from string import ascii_letters

import numpy as np

from offblock.core.arrays import Floats

CASE = -1
"""The axis that runs over cases. It comes last, where NumPy's inner loops are long."""

FACTORS_PER_RESCALE = 16
"""A product of more tables than this is rescaled, so that a case of a thousand nodes does not underflow."""

Axes = tuple[int, ...]


@dataclass(frozen=True)
class Step:
    """Multiply two earlier arrays, and sum out the nodes that no other array has."""

    operands: tuple[int, int]
    words: tuple[str, ...]
    """The axes of the two arrays and of the result, in letters."""
    shared: bool
    """Whether all cases share an array. That makes the step a matrix product, which `optimize` hands to BLAS."""
    rescaled: bool

    @classmethod
    def of(cls, operands: tuple[int, int], axes: tuple[Axes, Axes, Axes], rescaled: bool) -> "Step":
        letters = dict(zip(dict.fromkeys(axes[0] + axes[1]), ascii_letters, strict=False))
        words = tuple("".join(map(letters.__getitem__, each)) for each in axes)
        return cls(operands, words, not all(CASE in each for each in axes), rescaled)

    def run(self, first: Floats, second: Floats, roles: tuple[int, int, int] = (0, 1, 2)) -> Floats:
        """`roles` says which of `words` belong to the two arrays and to the result."""
        formula = f"{self.words[roles[0]]},{self.words[roles[1]]}->{self.words[roles[2]]}"
        product: Floats = np.einsum(formula, first, second, optimize=self.shared and first.size + second.size > 20_000)
        return product


class Elimination:
    """The steps that sum every node out of a product of factors. Each node must be in two factors or more."""

    def __init__(self, factors: Sequence[Axes], sizes: Sequence[int]) -> None:
        self.steps: list[Step] = []
        self.cells = 0
        """How many numbers one case needs."""
        self._sizes = sizes
        self._axes = list(factors)
        self._depths = [1] * len(factors)
        self._holders: dict[int, set[int]] = {}
        for place, axes in enumerate(factors):
            self._hold(place, axes)
        self._open = set(range(len(factors)))
        costs = {node: self._cost(node) for node in self._holders}
        while self._holders:
            product = self._multiply(self._holders[min(self._holders, key=costs.__getitem__)])
            costs |= {node: self._cost(node) for node in self._axes[product] if node != CASE}
        self._multiply(self._open)

    def forward(self, factors: Sequence[Floats]) -> "Trace":
        values, scales = list(factors), {}
        for step in self.steps:
            product = step.run(values[step.operands[0]], values[step.operands[1]])
            if step.rescaled:
                largest = product.max(tuple(range(product.ndim - 1)))
                scales[len(values)] = np.where(largest > 0, largest, 1)
                product = product / scales[len(values)]
            values.append(product)
        return Trace(self.steps, values, scales)

    def _size(self, axes: Iterable[int]) -> int:
        return math.prod(self._sizes[axis] for axis in axes if axis != CASE)

    def _cost(self, node: int) -> int:
        return self._size({axis for holder in self._holders[node] for axis in self._axes[holder]} - {node})

    def _hold(self, place: int, axes: Axes) -> None:
        for node in set(axes) - {CASE}:
            self._holders.setdefault(node, set()).add(place)
        self.cells += self._size(axes) * (CASE in axes)

    def _multiply(self, places: Iterable[int]) -> int:
        product, *rest = sorted(places, key=lambda place: (self._size(self._axes[place]), place))
        for place in rest:
            product = self._join(product, place)
        return product

    def _join(self, first: int, second: int) -> int:
        both = {*self._axes[first], *self._axes[second]}
        for node in both - {CASE}:
            self._holders[node] -= {first, second}
            if not self._holders[node]:
                del self._holders[node]
        axes = (*sorted(node for node in both if node in self._holders), *both & {CASE})
        depth = self._depths[first] + self._depths[second]
        rescaled = depth > FACTORS_PER_RESCALE and CASE in axes
        self.steps.append(Step.of((first, second), (self._axes[first], self._axes[second], axes), rescaled))
        place = len(self._axes)
        self._axes.append(axes)
        self._depths.append(1 if rescaled else depth)
        self._hold(place, axes)
        self._open ^= {first, second, place}
        return place


@dataclass(frozen=True)
class Trace:
    """The factors, and the result of every step on them."""

    steps: list[Step]
    values: list[Floats]
    scales: dict[int, Floats]

    def log_likelihood(self) -> Floats:
        with np.errstate(divide="ignore"):
            return sum((np.log(scale) for scale in self.scales.values()), np.log(self.values[-1]))

    def shares(self, wanted: Sequence[int], weights: Floats) -> list[Floats]:
        """How each case's weight is spread over the cells of each wanted factor. An impossible case has none."""
        first_step = len(self.values) - len(self.steps)
        needed = set(wanted)
        for place, step in enumerate(self.steps, first_step):
            if needed.intersection(step.operands):
                needed.add(place)
        total = self.values[-1]
        gradients: dict[int, Floats] = {len(self.values) - 1: weights / np.where(total > 0, total, np.inf)}
        for place, step in reversed(list(enumerate(self.steps, first_step))):
            if place in needed:
                gradient = gradients.pop(place) / self.scales[place] if step.rescaled else gradients.pop(place)
                for side, operand in enumerate(step.operands):
                    if operand in needed:
                        other = self.values[step.operands[1 - side]]
                        gradients[operand] = step.run(gradient, other, (2, 1 - side, side))
        return [gradients[place] * self.values[place] for place in wanted]
