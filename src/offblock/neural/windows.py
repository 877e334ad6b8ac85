"""Overlapping windows of rows. Each row is stored once, and windows are gathered a batch at a time."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from offblock.core.arrays import Floats, Ints
from offblock.neural.sequence import Array, Weights, forward

BATCH = 128
"""Windows that go through NumPy together: few enough to stay in the cache."""


class Windows(NamedTuple):
    """Window i is `rows[places[i]]`, oldest first. A place of −1 is a gap, which reads as zeros."""

    rows: Floats
    places: Ints

    @classmethod
    def concat(cls, parts: Sequence["Windows"]) -> "Windows":
        starts = np.cumsum([0, *(len(part.rows) for part in parts[:-1])])
        places = [np.where(part.places < 0, -1, part.places + start) for part, start in zip(parts, starts, strict=True)]
        return cls(np.concatenate([part.rows for part in parts]), np.concatenate(places))

    def scaled(self, scaling: Callable[[Floats], Floats]) -> "Windows":
        return Windows(scaling(self.rows).astype(np.float32), self.places)

    def gathered(self, chosen: Array) -> Array:
        """The chosen windows as [step, window, feature], on NumPy or JAX."""
        places = self.places[chosen].T
        return self.rows[places] * (places >= 0)[:, :, None]

    def outputs(self, weights: Weights, stack: str) -> Floats:
        batches = (self.gathered(slice(start, start + BATCH)) for start in range(0, len(self.places), BATCH))
        return np.concatenate([forward(weights, stack, batch) for batch in batches])
