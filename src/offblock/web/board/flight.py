"""One flight in depth, for its panel: its events, its distribution, its tasks, its forecast's past and its record."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Floats
from offblock.core.export import as_text_times
from offblock.forecast.cases import Cases
from offblock.forecast.events import Event
from offblock.forecast.expected_times import expected_times
from offblock.forecast.moments import visible_span
from offblock.forecast.off_block import predict_off_block
from offblock.forecast.protocol import Model, Prediction
from offblock.forecast.table import forecast_table
from offblock.ops.instants import minute_of, time_of, to_times
from offblock.ops.schema import ACTUALS, ESTIMATES
from offblock.outlook.legs import NoSuchFlightError
from offblock.store.events import from_micros, key_of, time_text
from offblock.web.board.leg_names import rows_named
from offblock.web.board.periods import HISTORY
from offblock.web.board.ranking import Row
from offblock.web.board.rows import time_texts
from offblock.web.board.snapshot import Boards

HISTORY_STEP_MIN = 5
DISRUPTED_HISTORY_STEP_MIN = 30
"""While a disruption is in force, each instant of the history costs a drawing of scenarios."""

FEWEST_BARS, MOST_BARS = 15, 40
BAR_WIDTHS_MIN = (1, 2, 5, 10, 15, 30, 60)
CHARTED_QUANTILES = (0.005, 0.96)

_RECORDED_TIMES = ("sobt", *ESTIMATES, *ACTUALS)


@dataclass(frozen=True)
class Flight:
    """The flight `id`, as known `now`. `leg` is that one flight, whether or not it is still to leave."""

    boards: Boards
    id: str
    now: datetime
    leg: Cases

    @classmethod
    def find(cls, boards: Boards, flight: str) -> "Flight":
        now = boards.service.clock.now()
        period = boards.period(now).holding(*visible_span(now))
        rows = rows_named(period, [flight])
        if rows[0] < 0:
            raise NoSuchFlightError("board.no_such_flight")
        return cls(boards, flight, now, Cases(period, rows, np.array([minute_of(now)])))

    @cached_property
    def departure(self) -> Row:
        """Its row on its origin's board."""
        row = self.boards.row_alone(self.leg, "departures", self.now)
        assert row is not None
        return row

    @cached_property
    def arrival(self) -> Row | None:
        """Its row on its destination's board, while it has one there."""
        return self.boards.row_alone(self.leg, "arrivals", self.now)

    @cached_property
    def waiting(self) -> Cases:
        """The case of its off-block, or no case once it has left or is cancelled."""
        return self.leg.period.cases(self.leg.rows, self.leg.now)

    @property
    def key(self) -> dict[str, Any]:
        """What names it in the event store."""
        return key_of(self.leg.timeline.legs.row(int(self.leg.rows[0]), named=True))

    @cached_property
    def events(self) -> dict[str, dict[str, Any]]:
        """Take-off, landing and in-block: the `time` and whether it is `actual`, with a range for a forecast."""
        events = {}
        for event in (Event.TAKEOFF, Event.LANDING, Event.INBLOCK):
            expected = expected_times(self._model, self.leg, event)
            time, low, high = time_texts(np.concatenate([expected.time, expected.low, expected.high]))
            if time:
                events[event.value] = {"time": time, "actual": bool(expected.is_actual[0]), "q10": low, "q90": high}
        return events

    def details(self) -> dict[str, Any]:
        # This comes first, so that the rows' alerts have the same chances.
        connections = self.boards.renew_connection_risks().of_flight(self.id)
        return {
            "as_of": time_text(self.now),
            "flight": self.departure,
            "arrival_alerts": self.arrival["alert_details"] if self.arrival else [],
            "events": self.events,
            "distribution": self._distribution(),
            "tasks": self._tasks(),
            "history": self._history(),
            "connections": connections,
            "decisions": self.boards.sources(self.now).decided.history(self.departure),
            "times": self._times_told(),
            "acknowledgements": self.boards.acknowledgements.of(self.id, self.now),
        }

    @cached_property
    def _model(self) -> Model:
        return self.boards.service.model_at(self.now)

    @cached_property
    def _off_block(self) -> Prediction:
        """Only a flight that is still `waiting` has one."""
        return predict_off_block(self._model, self.waiting)

    def _distribution(self) -> dict[str, Any] | None:
        """The bars of the off-block delay's chart: `chances` for spans of `width_min`, the first from `from_min`.

        `beyond` is the chance of a longer delay than the last bar shows.
        """
        if not len(self.waiting) or self._off_block.grounded()[0]:
            return None
        delay = self._off_block.delay
        low, high = (round(float(delay.quantile(level)[0])) for level in CHARTED_QUANTILES)
        high = max(high, low + FEWEST_BARS)
        width = next((width for width in BAR_WIDTHS_MIN if high - low < MOST_BARS * width), BAR_WIDTHS_MIN[-1])
        edges = np.arange(low // width * width, high + 2 * width, width)
        # The one forecast is repeated for each edge. Minute m starts at m − 0.5.
        reached = delay[np.zeros(len(edges), np.int64)].cdf(edges - 0.5)
        chances = np.diff(reached).round(5).tolist()
        return {"from_min": int(edges[0]), "width_min": width, "chances": chances, "beyond": round(1 - reached[-1], 5)}

    def _tasks(self) -> list[Row]:
        """Each task as logged or as forecast. A model that does not follow the tasks leaves only those logged."""
        case, handling = self.waiting, self._model.handling
        if handling and len(case):
            in_block = self._off_block.in_block_of(case)
            bars = handling.gantt(case.timeline, case.rows, case.now, in_block, reporting=case.period.reporting)
            if len(bars):
                return as_text_times(bars.drop("case")).to_dicts()
        tasks = self.leg.timeline.task_names
        bars = pl.DataFrame({"task": pl.Series(tasks, dtype=pl.String)})
        for side in ("start", "end"):
            times = to_times(np.array([self.leg.known(f"{task}_{side}")[0] for task in tasks]))
            bars = bars.with_columns(times.alias(side), times.is_not_null().alias(f"{side}_logged"))
        logged = bars.filter(col("start_logged") | col("end_logged")).sort(pl.coalesce("start", "end"))
        return as_text_times(logged).to_dicts()

    def _history(self) -> list[Row]:
        """The forecast at each earlier instant, from what was known then, and with the disruptions of that time."""
        service, now = self.boards.service, minute_of(self.now)
        first = np.ceil(minute_of(self.now - HISTORY) / HISTORY_STEP_MIN) * HISTORY_STEP_MIN
        instants = {minute: time_of(minute) for minute in np.arange(first, now, HISTORY_STEP_MIN).tolist()}
        instants[now] = self.now
        points: list[Row] = []
        for disruptions, stretch in groupby(instants, lambda minute: service.disruptions(instants[minute])):
            minutes = np.array(list(stretch))
            if disruptions:
                minutes = minutes[(minutes % DISRUPTED_HISTORY_STEP_MIN == 0) | np.isin(minutes, [minutes[0], now])]
            points += self._forecasts_at(minutes, service.model_at(instants[minutes[-1]]))
        return points

    def _forecasts_at(self, minutes: Floats, model: Model) -> list[Row]:
        cases = self.leg.period.cases(np.repeat(self.leg.rows, len(minutes)), minutes)
        if not len(cases):
            return []
        prediction = predict_off_block(model, cases, explain=True)
        table = forecast_table(cases, prediction).filter(~prediction.grounded())
        return as_text_times(table.select("as_of", "delay_q10", "delay_q50", "delay_q90", "reason")).to_dicts()

    def _times_told(self) -> list[Row]:
        """Every time that has been set for the flight so far, with who set it and when. The latest comes first."""
        key = self.key
        scheduled = datetime.fromisoformat(key.get("sobt") or key["sibt"])
        told = []
        for event in self.boards.service.store.history(scheduled):
            known_at = from_micros(event.known_at)
            if json.loads(event.flight) != key or known_at > self.now:
                continue
            origin = {"known_at": time_text(known_at), "source": event.source, "author": event.author}
            changes = json.loads(event.changes)
            told += [
                {"field": field, "value": changes[field], **origin} for field in _RECORDED_TIMES if field in changes
            ]
        return sorted(told, key=lambda each: each["known_at"])[::-1]
