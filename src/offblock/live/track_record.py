"""The service's track record: what it forecast at fixed moments, scored once the flights have left."""

import time
from datetime import date, datetime, timedelta
from threading import Lock
from typing import Any

import polars as pl
from polars import col

from offblock.core.messages import Message
from offblock.evaluation.drift import MOST_RECENT_DAYS, USUAL_DAYS, Drift
from offblock.evaluation.issued import (
    LEADS_MIN,
    MAIN_LEAD_MIN,
    daily_scores,
    issue,
    pooled_scores,
    with_local_days,
    with_outcomes,
)
from offblock.forecast.events import Event
from offblock.live.state import Service
from offblock.ops.local_time import local_time, local_times
from offblock.ops.schema import TIME
from offblock.store.issued import DAILY_SCORES, add_issued, read_issued, read_scores, replace_scores

LATEST_ISSUE = timedelta(minutes=5)
"""A moment that passed longer ago than this, while the service was stopped or busy, gets no forecast."""

SCORED_BACK = timedelta(hours=50)
"""Yesterday began within this time, at any airport and also when the clocks change."""

SCORE_EVERY = timedelta(minutes=15)

REPLAY_REST_S = 10
"""A replay may pass many minutes in a second. It issues and scores them together, this often."""

ALL_AIRPORTS = "all"


class TrackRecord:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._lock = Lock()
        self._issued_until: datetime | None = None
        self._scored_at: datetime | None = None
        self._last_step_s = -float(REPLAY_REST_S)
        self._scores = DAILY_SCORES.to_frame()
        self.drifts: dict[str, Drift] = {}
        """By airport, and for ALL_AIRPORTS together, as of the last scoring."""

    def step(self) -> None:
        """Issue the forecasts whose moments have come, and score the recent days if that is due."""
        is_replay = self._service.clock.speed is not None
        with self._lock:
            if is_replay and time.monotonic() - self._last_step_s < REPLAY_REST_S:
                return
            minute = self._service.clock.now().replace(second=0)
            # A replay starts in the middle of things, so it issues yesterday's forecasts as they would have been.
            earliest = minute - (SCORED_BACK + timedelta(minutes=max(LEADS_MIN)) if is_replay else LATEST_ISSUE)
            self._issue(max(self._issued_until or earliest, earliest), minute)
            if self._scored_at is None or not timedelta() <= minute - self._scored_at < SCORE_EVERY:
                self._score(minute)
            self._last_step_s = time.monotonic()

    def yesterday(self, airport: str) -> dict[str, Any]:
        """How the forecasts that were issued an hour before SOBT fared on the airport's last whole day."""
        self.step()
        day = local_time(self._service.clock.now(), airport).date() - timedelta(days=1)
        figures = self._scores.filter(day=day, airport=airport).select(pooled_scores()).row(0, named=True)
        return {"day": day.isoformat(), "lead_min": MAIN_LEAD_MIN, **figures, "drift": self.drift(airport).to_dict()}

    def drift(self, airport: str) -> Drift:
        return self.drifts.get(airport) or Drift.of(DAILY_SCORES.to_frame())

    def warnings(self, airport: str | None) -> list[Message]:
        """That the forecasts are drifting at this airport, or over all airports, if they are."""
        drift = self.drifts.get(airport or ALL_AIRPORTS)
        return [drift.warning] if drift and drift.warning else []

    def _issue(self, after: datetime, upto: datetime) -> None:
        # A forecast under a disruption holds only if nobody acts, and people do act. So the model is scored alone.
        forecaster = self._service.model.current()
        if after < upto and Event.OFFBLOCK in forecaster.events:
            add_issued(self._service.store, issue(forecaster, self._service.record(upto), after, upto))
        self._issued_until = upto

    def _score(self, now: datetime) -> None:
        store = self._service.store
        start = now - SCORED_BACK
        issued = with_local_days(read_issued(store, (start, now)))
        # The day in which `start` lies is not whole here, and was scored for the last time already.
        whole_days = issued.filter(col("day") > _local_day_of(start, issued["airport"]))
        if len(whole_days):
            ops = self._service.record(now).between(start, now)
            replace_scores(store, daily_scores(with_outcomes(whole_days, ops, now)))

        since: date = now.date() - timedelta(days=MOST_RECENT_DAYS + USUAL_DAYS + 1)
        scores = read_scores(store, since).filter(lead_min=MAIN_LEAD_MIN)
        # Today's late flights have not left yet, so its scores would flatter the model.
        self._scores = scores.filter(col("day") < _local_day_of(now, scores["airport"]))
        by_airport = {str(airport): rows for (airport,), rows in self._scores.group_by("airport")}
        self.drifts = {airport: Drift.of(rows) for airport, rows in (by_airport | {ALL_AIRPORTS: self._scores}).items()}
        self._scored_at = now


def _local_day_of(when: datetime, airports: pl.Series) -> pl.Series:
    return local_times(pl.repeat(when, len(airports), dtype=TIME, eager=True), airports).dt.date()
