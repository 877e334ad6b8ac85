"""The scenarios that the board reads: a carrier's outlook, its advice, and the connections at risk.

Drawing scenarios takes far longer than a tick, so no tick waits for them, and a large result is used for a while.
"""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime, timedelta
from threading import Lock
from typing import Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import polars as pl
from cachetools import LRUCache
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.live.model_watcher import ModelWatcher
from offblock.live.state import Service
from offblock.ops.instants import DAY_MIN
from offblock.ops.local_time import local_time
from offblock.ops.standards import MinimumTurns
from offblock.outlook.advice import Advice
from offblock.outlook.connections import read_connections
from offblock.outlook.disruptions import Disruptions
from offblock.outlook.legs import DAY_ENDS_MIN
from offblock.outlook.result import Outlook
from offblock.web.board.boards_words import RewordedError
from offblock.web.board.connection_risks import Risks, unmatched_remarks
from offblock.web.board.settings import BoardSettings

SCENARIOS = 305
"""A flight's scenarios are evenly spaced quantiles of its forecast. With this many, those at 10%, 50% and 90% are among
them, so that a trial starts from the very time that the flight's row shows."""

FEWEST_HOURS, MOST_HOURS = 12, 18
"""A carrier's outlook runs to the end of its operating day, within these limits."""

CONNECTION_HOURS = 8

MANY_FLIGHTS = 3000
REUSED_S = 30
REUSED_UNTIL = timedelta(minutes=5)
"""While the service holds more than MANY_FLIGHTS, a result is reused for this long by its own clock, and for REUSED_S
by the real one, although events have come. A smaller service draws its scenarios again after any change, and every
service does so after a decision."""

MOST_CACHED = 16
MOST_CACHED_BYTES = 400 * 2**20

Result = TypeVar("Result")


class _Premises(NamedTuple):
    """What people have decided or supplied. The model and the table of connections are told apart by their `id`."""

    logbook_version: int
    disruptions: Disruptions
    model_id: int
    connections_id: int


class _News(NamedTuple):
    last_event_id: int
    minute: datetime


@dataclass(frozen=True)
class _Cached:
    result: Any
    premises: _Premises
    news: _News
    as_of: datetime
    """By the service's clock, which in a replay is not the real one."""
    made_s: float
    """By `time.monotonic`."""

    def size(self) -> int:
        """Its bytes, within limits that let the cache hold MOST_CACHED results at most, and one at least."""
        nbytes = self.result.nbytes if isinstance(self.result, Outlook) else 0
        return min(max(nbytes, MOST_CACHED_BYTES // MOST_CACHED), MOST_CACHED_BYTES)


class Outlooks:
    def __init__(self, service: Service, settings: BoardSettings) -> None:
        self._service = service
        self._settings = settings
        self._connections = ModelWatcher(settings.connections, read_connections) if settings.connections else None
        self._lock = Lock()
        self._making: WeakValueDictionary[Hashable, Lock] = WeakValueDictionary()
        """A lock for each key that is being asked for, so that a second reader waits for the first one's result."""
        self._cached = LRUCache[Hashable, _Cached](MOST_CACHED_BYTES, _Cached.size)

    @property
    def connections(self) -> pl.DataFrame | None:
        """The user's table of connections, read again whenever its file changes."""
        return self._connections.current() if self._connections else None

    @property
    def minimum_turns(self) -> MinimumTurns:
        """Those given to the service, or else those that the model was fitted with."""
        return self._settings.minimum_turns or self._service.minimum_turns

    @property
    def fault(self) -> Message | None:
        """Why the file of connections, as it now is, cannot be used."""
        fault = self._connections and self._connections.fault
        return Message("board.connections_refused", cause=fault) if fault else None

    def of_carrier(self, carrier: str | None, *, may_lag: bool = True) -> Outlook:
        """The rest of today for the aircraft that fly this carrier's departures, or for all if it has no code."""

        def draw(now: datetime) -> Outlook:
            wall_clock = local_time(now, self.main_airport(carrier))
            minutes_left = (DAY_ENDS_MIN - 60 * wall_clock.hour - wall_clock.minute) % DAY_MIN
            return self._draw(now, min(max(minutes_left / 60, FEWEST_HOURS), MOST_HOURS), carrier)

        return self.recent(("outlook", carrier), draw, may_lag=may_lag)

    def advice(self, carrier: str | None) -> Advice:
        def advise(_: datetime) -> Advice:
            outlook = self.of_carrier(carrier)
            try:
                return outlook.advise(interchangeable=self._settings.interchangeable, connections=self.connections)
            except OffblockError as error:
                raise RewordedError(error.code, **error.parameters) from error

        return self.recent(("advice", carrier), advise)

    def connection_risks(self) -> Risks:
        """Each of the user's connections with its chance of being missed. Its flights may be of any carriers."""
        if self._connections is None:
            return Risks()
        return self.recent("connections", lambda now: Risks(self._draw(now, CONNECTION_HOURS), self.connections))

    def connection_remarks(self) -> list[Message]:
        if (connections := self.connections) is None:
            return []
        return self.recent("unmatched", lambda now: unmatched_remarks(connections, self._service.operations(now)))

    def main_airport(self, carrier: str | None) -> str:
        """The airport from which the carrier has most departures."""
        flights = self._service.operations(self._service.clock.now()).flights
        origins = flights.filter(col("carrier").eq_missing(carrier))["origin"].drop_nulls().mode().sort()
        if origins.is_empty():
            raise NoSuchCarrierError("board.no_such_carrier", carrier=carrier)
        return str(origins[0])

    def _draw(self, now: datetime, hours: float, carrier: str | None = None) -> Outlook:
        model = self._service.model.current().model
        return Outlook.of(
            model,
            self._service.record(now),
            now,
            hours=hours,
            scenarios=SCENARIOS,
            carrier=carrier,
            disruptions=self._service.disruptions(now) or None,
            minimum_turns=self.minimum_turns,
        )

    def recent(self, key: Hashable, make: Callable[[datetime], Result], *, may_lag: bool = True) -> Result:
        """`make(now)`, or a result of the same `key` that is still good. Many readers cost no more than one.

        Without `may_lag`, a result is good only if it knows of every event, however large the service is.
        """
        with self._lock:
            making = self._making.setdefault(key, Lock())
        with making:
            now = self._service.clock.now()
            premises = _Premises(
                logbook_version=self._service.logbook.version(now),
                disruptions=self._service.disruptions(now),
                model_id=id(self._service.model.current()),
                connections_id=id(self.connections),
            )
            news = _News(self._service.store.offset().event, now.replace(second=0, microsecond=0))
            with self._lock:
                cached = self._cached.get(key)
            if cached and cached.premises != premises:
                cached = None
            if cached is None or not (cached.news == news or (may_lag and self._is_reusable(cached, now))):
                cached = _Cached(make(now), premises, news, now, time.monotonic())
                with self._lock:
                    self._cached[key] = cached
            result: Result = cached.result
            return result

    def _is_reusable(self, cached: _Cached, now: datetime) -> bool:
        is_recent = time.monotonic() - cached.made_s < REUSED_S and timedelta() <= now - cached.as_of < REUSED_UNTIL
        return is_recent and len(self._service.operations(now).flights) > MANY_FLIGHTS


class NoSuchCarrierError(OffblockError):
    """A carrier was named that has no departure around the present."""
