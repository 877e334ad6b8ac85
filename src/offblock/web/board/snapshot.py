"""Making the boards of one tick, with the same code that `offblock forecast` uses."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from threading import Lock
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools
from offblock.core.messages import Message
from offblock.forecast.cases import Cases, Period
from offblock.forecast.cautions import cancellation_cautions, feed_and_day_cautions
from offblock.forecast.events import Event
from offblock.forecast.moments import due_in
from offblock.forecast.off_block import predict_off_block
from offblock.live.clock import ReplayClock
from offblock.live.state import Service
from offblock.ops.airports import zone_of
from offblock.ops.assembly.updates import told_by_feeds
from offblock.ops.instants import minute_of
from offblock.ops.operations import Operations
from offblock.store.events import time_text
from offblock.web.board import ranking
from offblock.web.board.acknowledgements import Acknowledgements
from offblock.web.board.arrivals import closed_arrivals, expected_arrivals
from offblock.web.board.boards_words import in_boards_words
from offblock.web.board.connection_risks import Risks
from offblock.web.board.decided import Decided
from offblock.web.board.departures import closed_departures, recently_closed, waiting_departures
from offblock.web.board.outlooks import Outlooks
from offblock.web.board.periods import Periods
from offblock.web.board.published_time import Publisher
from offblock.web.board.ranking import Row
from offblock.web.board.rows import RowSources, time_texts
from offblock.web.board.settings import BoardSettings
from offblock.web.board.stand_conflicts import StandConflicts
from offblock.web.board.tick_forecasts import with_shared_forecasts

STALE_AFTER_MIN = 10
"""The feed is stale after this long with no word of any flight, once a departure is overdue. A quiet night is not."""

OVERDUE_BEFORE_SILENCE_MIN = 60
"""A departure that was already this overdue when the feed last spoke is no sign that the feed has failed."""

View = Literal["departures", "arrivals"]


class Channel(NamedTuple):
    """What one board shows."""

    airport: str
    view: View = "departures"


@dataclass(frozen=True)
class Board:
    heading: dict[str, Any]
    """What the page shows above the rows, as `Boards._headings` makes it."""
    flights: dict[str, Row]
    """Each flight's row by its id, in order of urgency."""


class Boards:
    """Makes boards, and keeps what they remember between ticks: published times and acknowledgements."""

    def __init__(self, service: Service, settings: BoardSettings | None = None) -> None:
        self.service = service
        self.settings = settings or BoardSettings()
        self.acknowledgements = Acknowledgements(service.store)
        self.outlooks = Outlooks(service, self.settings)
        self.stand_conflicts = StandConflicts()
        self._connection_risks = Risks()
        self._decided = Decided()
        self._logbook_version = 0
        """That of the logbook which the two above allow for."""
        self._publisher = Publisher()
        self._periods = Periods()
        self._lock = Lock()
        self._cautions: dict[str, list[Message]] = {}
        self._cautions_as_of: tuple[datetime, int] | None = None

    def of(self, channels: Collection[Channel]) -> dict[Channel, Board]:
        """The boards of these channels, as of now."""
        with self._lock:
            now = self.service.clock.now()
            sources = self._sources_at(now)
            period = self._period_at(now)
            ops = period.timeline.ops
            departing = {airport for airport, view in channels if view == "departures"}
            arriving = {airport for airport, view in channels if view == "arrivals"}

            departures = _flights_of(period, now, Event.OFFBLOCK, departing) if departing else None
            arrivals = _flights_of(period, now, Event.INBLOCK, arriving) if arriving else None
            if departures and arrivals:
                model = with_shared_forecasts(sources.model, departures.to_come, arrivals.to_come, now)
                sources = replace(sources, model=model)

            rows: dict[Channel, list[Row]] = defaultdict(list)
            if departures:
                for row in self._departure_rows(departures.to_come, recently_closed(departures.others), sources, now):
                    rows[Channel(row["origin"], "departures")].append(row)
            if arrivals:
                for row in self._arrival_rows(arrivals.to_come, arrivals.others, sources, now):
                    rows[Channel(row["destination"], "arrivals")].append(row)

            with_stands = {each.airport for each, its in rows.items() if any(row["stand"] for row in its)}
            self.stand_conflicts.want(with_stands)
            boards = {}
            for channel, heading in self._headings(channels, ops, period, now).items():
                airport = channel.airport
                heading["stands_unchecked"] = airport in with_stands and not self.stand_conflicts.is_checked(airport)
                boards[channel] = Board(heading, {row["id"]: row for row in sorted(rows[channel], key=ranking.order)})
            return boards

    def sources(self, now: datetime) -> RowSources:
        with self._lock:
            return self._sources_at(now)

    def period(self, now: datetime) -> Period:
        with self._lock:
            return self._period_at(now)

    def row_alone(self, leg: Cases, view: View, now: datetime) -> Row | None:
        """The row that one leg would have, whether or not it lies within the hours that its board shows."""
        with self._lock:
            event = Event.INBLOCK if view == "arrivals" else Event.OFFBLOCK
            to_come = leg.period.cases(leg.rows, leg.now, event)
            # `to_come` has this one leg or is empty, so the slice has it exactly when its event is over.
            closed = replace(leg[len(to_come) :], event=event)
            make_rows = self._arrival_rows if view == "arrivals" else self._departure_rows
            return next(iter(make_rows(to_come, closed, self._sources_at(now), now)), None)

    def cautions(self, airport: str) -> list[Message]:
        """What the model has to say of the feed and the day at this airport. Once a minute is often enough."""
        now = self.service.clock.now()
        model = self.service.model.current().model
        as_of = (now.replace(second=0), id(model))
        if as_of != self._cautions_as_of:
            self._cautions, self._cautions_as_of = {}, as_of
        cached = self._cautions
        if airport not in cached:
            cases, _ = _flights_of(self.period(now), now, Event.OFFBLOCK, [airport])
            if not len(cases):
                return []
            p_cancel = predict_off_block(model, cases).cancellation_chance(cases)
            forecasts = pl.DataFrame({"carrier": cases.timeline.legs["carrier"][cases.rows], "p_cancel": p_cancel})
            cautions = [*feed_and_day_cautions(model, cases), *cancellation_cautions(forecasts)]
            cached[airport] = [in_boards_words(caution, airport) for caution in cautions]
        return cached[airport]

    def shared_heading(self, now: datetime, period: Period) -> dict[str, Any]:
        """What every view says of the service: its clock, its model and how fresh its news is."""
        clock = self.service.clock
        forecaster = self.service.model.current()
        last_report = period.reporting.last_report(np.array([minute_of(now)]))
        return {
            "as_of": time_text(now),
            "news_until": time_texts(last_report)[0],
            "replay_speed": clock.speed,
            "replay_ended": isinstance(clock, ReplayClock) and now >= clock.end,
            "simulated": period.timeline.ops.simulated,
            "model": repr(forecaster),
            "model_simulated": forecaster.simulated,
        }

    def renew_context(self) -> None:
        """Work out the network's recent delays and lost reports afresh, if that is due. No tick waits for this.

        They are worked out when a forecast first needs them, so a few forecasts are made and thrown away.
        """

        def forecast_a_few(period: Period) -> None:
            now = self.service.clock.now()
            model = self.service.model.current().model
            for event in {Event.OFFBLOCK, Event.INBLOCK}.intersection(model.events):
                cases = due_in(period.holding(now, now + timedelta(minutes=10)), now, event)
                if len(cases):
                    model.predict(cases, explain=True)

        self._periods.renew_context(forecast_a_few)

    def renew_connection_risks(self) -> Risks:
        """The latest chances, which the rows show from now on. No tick waits for this, except after a decision."""
        self._connection_risks = self.outlooks.connection_risks()
        return self._connection_risks

    def _period_at(self, now: datetime) -> Period:
        return self._periods.period_at(self.service.operations(now), self.service.record(now), now)

    def _sources_at(self, now: datetime) -> RowSources:
        logbook = self.service.logbook
        if (version := logbook.version(now)) != self._logbook_version:
            self.renew_connection_risks()
            self._decided, self._logbook_version = Decided(logbook.decisions(now)), version
        model, turns = self.service.model_at(now), self.outlooks.minimum_turns
        return RowSources(model, turns, self._publisher, self._connection_risks, self.stand_conflicts, self._decided)

    def _departure_rows(self, waiting: Cases, closed: Cases, sources: RowSources, now: datetime) -> list[Row]:
        return self._ranked(waiting_departures(waiting, sources), closed_departures(closed, sources), "departures", now)

    def _arrival_rows(self, expected: Cases, others: Cases, sources: RowSources, now: datetime) -> list[Row]:
        return self._ranked(expected_arrivals(expected, sources), closed_arrivals(others, sources), "arrivals", now)

    def _ranked(self, to_come: list[Row], closed: list[Row], view: View, now: datetime) -> list[Row]:
        self.acknowledgements.apply_to([*to_come, *closed], view, now)
        for row in to_come:
            ranking.rank(row)
        return [*to_come, *closed]

    def _headings(
        self, channels: Collection[Channel], ops: Operations, period: Period, now: datetime
    ) -> dict[Channel, dict[str, Any]]:
        last_update = told_by_feeds(ops.updates).select(col("known_at").filter(col("known_at") <= now).max()).item()
        heard = max((time for time in (last_update, self.service.last_contact) if time and time <= now), default=None)
        shared = self.shared_heading(now, period) | {"last_heard": heard and time_text(heard)}
        unheard = _airports_unheard(period, now, minute_of(heard) if heard else 0)
        known = period.timeline.names("origin")
        return {
            channel: {
                "airport": channel.airport,
                "view": channel.view,
                "zone": zone_of(channel.airport) or "UTC",
                "known_airport": channel.airport in known,
                "stale": channel.airport in unheard,
                **shared,
            }
            for channel in channels
        }


def busiest(service: Service, column: Literal["origin", "carrier"]) -> list[str]:
    """The airports or carriers that have departures around now, busiest first."""
    flights = service.operations(service.clock.now()).flights
    departures = flights.select(col(column).filter(col("sobt").is_not_null()).drop_nulls()).to_series()
    return departures.value_counts().sort("count", column, descending=[True, False])[column].to_list()


class _Flights(NamedTuple):
    to_come: Cases
    others: Cases


def _flights_of(period: Period, now: datetime, event: Event, airports: Collection[str]) -> _Flights:
    """The flights whose event at one of these airports is still to come, and the period's others at those airports."""
    is_here = _is_at_airports(period, event.airport, airports)
    due = due_in(period.only(is_here), now, event)
    is_other = is_here & period.holds_for(event)
    is_other[due.rows] = False
    others = np.flatnonzero(is_other)
    to_come = Cases(period, due.rows, due.now, event)
    return _Flights(to_come, Cases(period, others, np.full(len(others), minute_of(now)), event))


def _is_at_airports(period: Period, column: str, airports: Collection[str]) -> Bools:
    """Whether each leg has one of these airports as its origin or destination."""
    codes = period.timeline.encode(column, pl.Series(list(airports), dtype=pl.String))
    return np.isin(period.timeline.codes(column), codes[codes >= 0])


def _airports_unheard(period: Period, now: datetime, last_heard_minute: float) -> set[str]:
    """The airports with overdue departures that a silent feed may be hiding."""
    if minute_of(now) - last_heard_minute < STALE_AFTER_MIN:
        return set()
    cases = due_in(period, now)
    hidden = (cases.planned < cases.now) & (cases.planned > last_heard_minute - OVERDUE_BEFORE_SILENCE_MIN)
    return set(period.timeline.legs["origin"][cases.rows[hidden]])
