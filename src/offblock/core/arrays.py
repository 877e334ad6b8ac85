"""Names for the NumPy arrays that pass between parts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def first_known(*choices: Floats) -> Floats:
    """For each row, the first of `choices` that is not NaN."""
    values = choices[0]
    for choice in choices[1:]:
        values = np.where(np.isnan(values), choice, values)
    return values
