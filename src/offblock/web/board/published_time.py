"""The field `published` of a departure's row: a time that holds still while the forecast jitters.

It is for programs that pass a time on to crews and passengers. No screen of the board shows it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offblock.core.arrays import Bools, Floats, first_known
from offblock.forecast.cases import Cases
from offblock.forecast.expected_times import suggested_tobt
from offblock.forecast.protocol import Prediction
from offblock.ops.instants import DAY_MIN

STEP_MIN = 5
"""Airport Collaborative Decision Making revises an estimate when it has moved by this much."""

_TIDY_EVERY_MIN = 60


class _Issue(NamedTuple):
    time: float
    is_tobt: bool


def targets(cases: Cases, prediction: Prediction) -> tuple[Floats, Bools]:
    """What would be published afresh for each departure, and whether that is a suggested TOBT or its off-block."""
    tobt = suggested_tobt(cases, prediction)
    return first_known(tobt, cases.sobt + prediction.delay.median()), ~np.isnan(tobt)


class Publisher:
    """The time that was last published for each flight, by its id. It is kept in memory for a day."""

    def __init__(self) -> None:
        self._issues: dict[str, _Issue] = {}
        self._tidied = 0.0

    def publish(self, flights: Sequence[str], now: float, times: Floats, is_tobt: Bools | None = None) -> Floats:
        """Each flight's published time, which follows its forecast in `times` once the two are STEP_MIN apart."""
        self._forget_past_flights(now)
        kinds = [False] * len(flights) if is_tobt is None else is_tobt.tolist()
        for flight, time, kind in zip(flights, times.tolist(), kinds, strict=True):
            last = self._issues.get(flight)
            if last is None or abs(time - last.time) >= STEP_MIN or kind != last.is_tobt:
                self._issues[flight] = _Issue(time, kind)
        return np.array([self._issues[flight].time for flight in flights], float)

    def _forget_past_flights(self, now: float) -> None:
        if now - self._tidied > _TIDY_EVERY_MIN:
            self._issues = {flight: last for flight, last in self._issues.items() if last.time > now - DAY_MIN}
            self._tidied = now
