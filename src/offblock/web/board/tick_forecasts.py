"""The forecasts that an airport's departures and arrivals both need in one tick, made together.

A departure's row needs its inbound's arrival, and an arrival's row needs its aircraft's next departure. A call of the
model costs as much as a hundred more flights in one call, so the two views share one call for each event.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, cast

import numpy as np

from offblock.core.arrays import Ints
from offblock.forecast.cases import Cases, Period
from offblock.forecast.events import Event
from offblock.forecast.moments import due_span
from offblock.forecast.protocol import Model, Prediction
from offblock.ops.instants import minute_of
from offblock.outlook.disrupted_model import NEAR_HOURS


def with_shared_forecasts(model: Model, departures: Cases, arrivals: Cases, now: datetime) -> Model:
    """The model for the rows of this tick alone. Its answers are those of `model`."""
    if not np.isin(departures.inbound, arrivals.rows).any():
        return model
    period = departures.period
    wanted = {
        Event.OFFBLOCK: [departures.rows, period.rotations.following(arrivals.rows, arrivals.now)],
        Event.INBLOCK: [arrivals.rows, departures.rows, departures.inbound],
    }
    made = {}
    for event, rows in wanted.items():
        if event in model.events and len(cases := _open_cases(period, np.concatenate(rows), now, event)):
            made[event] = cases.rows, model.predict(cases, explain=True)
    return cast("Model", _ModelWithForecasts(model, made))


def _open_cases(period: Period, rows: Ints, now: datetime, event: Event) -> Cases:
    """Those whose event is still to come, in order. Far ones are left out: they need more scenarios."""
    rows = np.unique(rows[rows >= 0])
    cases = period.holding(*due_span(now, NEAR_HOURS)).cases(rows, np.full(len(rows), minute_of(now)), event)
    return replace(cases, period=period)


@dataclass(frozen=True)
class _ModelWithForecasts:
    model: Model
    made: dict[Event, tuple[Ints, Prediction]]
    """For each event, some rows in order, and their forecasts."""

    def predict(self, cases: Cases, *, explain: bool = False) -> Prediction:
        if cases.event in self.made:
            rows, prediction = self.made[cases.event]
            if np.isin(cases.rows, rows).all():
                return prediction[np.searchsorted(rows, cases.rows)]
        return self.model.predict(cases, explain=explain)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.model, name)
