"""One task's vehicles, which serve turns in the order in which they are called for."""

import heapq
from dataclasses import dataclass

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints

NEGLIGIBLE_MIN = 0.02
LEAST_MEASURED = 30


def waits(called: Floats, busy_min: Floats, vehicles: int) -> Floats:
    """How long each call waits for a vehicle, which it then keeps for its `busy_min`."""
    order, free, granted = np.argsort(called, kind="stable"), [-np.inf] * vehicles, []
    for due, busy in zip(called[order].tolist(), busy_min[order].tolist(), strict=True):
        granted.append(start := due if due > free[0] else free[0])
        heapq.heapreplace(free, start + busy)
    waited = np.empty(len(order))
    waited[order] = granted - called[order]
    return waited


@dataclass(frozen=True)
class Queue:
    """The waits before a task at one airport, parted into queueing and the vehicle's approach."""

    vehicles: int
    approach_min: Floats

    @classmethod
    def behind(
        cls,
        called: Floats,
        lag: Floats,
        work_min: Ints,
        measured: Bools,
        vehicles: int | None,
        rng: np.random.Generator,
    ) -> "Queue":
        """The queue that best explains each `lag` from call to start, with `vehicles` if their number is known.

        Calls that found the fewest others under way show the approach alone. The number of vehicles is then the one
        whose queue, run over the same calls, comes nearest to the mean wait. Only `measured` lags count as evidence.
        """
        measured = measured if measured.sum() >= LEAST_MEASURED else np.ones_like(measured)
        ends = called + lag + work_min
        ahead = np.searchsorted(np.sort(called), called) - np.searchsorted(np.sort(ends), called, "right")
        free = lag[measured & (ahead <= np.quantile(ahead[measured], 0.3))]
        approach = np.where(lag <= np.quantile(free, 0.9), lag, rng.choice(free, len(lag))).astype(np.float64)
        approach += free.mean() - approach.mean()
        if vehicles is None:
            seen = max(float(lag[measured].mean() - free.mean()), 0) + NEGLIGIBLE_MIN
            vehicles, longer = 1, np.inf
            while (mean := waits(called, approach + work_min, vehicles)[measured].mean() + NEGLIGIBLE_MIN) > 1.2 * seen:
                longer, vehicles = mean, vehicles + 1
            vehicles -= bool(longer / seen < seen / mean)
        return cls(vehicles, approach)
