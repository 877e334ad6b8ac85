"""From named features to the matrix that a network reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from offblock.core.arrays import Bools, Floats

FEWEST_VALUES = 30
LIMIT = 6
PRESENT = "?"
"""Ends the name of a column that says whether its feature was known."""


@dataclass(frozen=True)
class Scaling:
    """Each feature is centred, squashed by arcsinh, so that a storm's values stay within reach, and standardised.

    A missing value becomes zero. A feature that did not vary in training is left out, whatever comes later.
    """

    names: list[str]
    factors: Floats
    """For each column: its median and spread, and its mean and deviation once squashed."""

    @classmethod
    def fit(cls, features: Mapping[str, Floats], flagged: Sequence[str]) -> "Scaling":
        """Features of the kinds in `flagged` get a second column, which says whether they were known."""
        names, factors = [], []
        for name, column in features.items():
            values = column[~np.isnan(column)].astype(np.float64)
            if len(values) < FEWEST_VALUES or values.std() < 1e-6:
                continue
            low, median, high = np.quantile(values, [0.1, 0.5, 0.9])
            spread = max((high - low) / 2.5, values.std() / 2)
            squashed = _arcsinh((values - median) / spread)
            names.append(name)
            factors.append([median, spread, squashed.mean(), squashed.std()])
            if name.partition(".")[0] in flagged:
                names.append(name + PRESENT)
                factors.append([0, 1, 0, 1])
        return cls(names, np.array(factors, np.float32))

    def matrix(self, features: Mapping[str, Floats], count: int) -> Floats:
        """A row for each case."""
        columns = np.empty((len(self.names), count), np.float32)
        for column, name, (median, spread, mean, deviation) in zip(columns, self.names, self.factors, strict=True):
            column[:] = features.get(name.removesuffix(PRESENT), np.nan)
            missing = np.isnan(column)
            if name.endswith(PRESENT):
                column[:] = ~missing
            else:
                column[missing] = median
                np.clip((_arcsinh((column - median) / spread) - mean) / deviation, -LIMIT, LIMIT, out=column)
                column[missing] = 0
        return columns.T

    def of_kind(self, kind: str) -> Bools:
        return np.array([name.startswith(f"{kind}.") for name in self.names])

    @property
    def flags(self) -> Bools:
        """The columns that say whether a feature was known."""
        return np.array([name.endswith(PRESENT) for name in self.names])


def _arcsinh(values: Floats) -> Floats:
    """NumPy's own is vectorised only on processors with AVX-512, and is five times as slow on the others."""
    return np.asarray(np.copysign(np.log(np.abs(values) + np.sqrt(values * values + 1)), values))
