"""Which boards need a tick: at once those that an event touches, and the others a few at a time."""

import math
import time
from collections.abc import Collection

from polars import col

from offblock.live.state import Service, span_at
from offblock.store.events_to_tables import with_names
from offblock.store.store import StoreOffset
from offblock.web.board.snapshot import Channel

REFRESH_S = 5
REPLAY_REFRESH_S = 1
"""Any event moves every forecast a little, and so does the clock. No board is left for longer than about this."""

MANY_CHANNELS = 25
"""With more different boards open than this, each is left twice as long."""

TICKS_A_ROUND = 25
"""The boards are refreshed in at most this many ticks. Short ticks never keep an event waiting for long."""


class RefreshScheduler:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._offset: StoreOffset | None = None
        self._logbook_version: int | None = None
        self._served_s: dict[Channel, float] = {}

    def hurry(self, channel: Channel) -> None:
        """Put this board first among those that are overdue."""
        self._served_s.pop(channel, None)

    def note_served(self, channels: Collection[Channel]) -> None:
        self._served_s |= dict.fromkeys(channels, time.monotonic())

    def next_in_turn(self, watched: Collection[Channel]) -> list[Channel]:
        """The few boards that have waited longest, if their turn has come."""
        self._served_s = {channel: when for channel, when in self._served_s.items() if channel in watched}
        # Only the clock of a running replay has a speed.
        interval_s = REPLAY_REFRESH_S if self._service.clock.speed else REFRESH_S
        limit_s = time.monotonic() - interval_s * (2 if len(watched) > MANY_CHANNELS else 1)
        waiting = sorted((self._served_s.get(channel, -math.inf), channel) for channel in watched)
        overdue = [channel for served_s, channel in waiting if served_s <= limit_s]
        return overdue[: math.ceil(len(watched) / TICKS_A_ROUND)]

    def touched(self, watched: Collection[Channel]) -> list[Channel]:
        """The boards at both ends of each leg that has had an event since the last call. After a decision, all."""
        store = self._service.store
        offset = store.offset()
        before = self._offset or offset
        self._offset = offset
        now = self._service.clock.now()
        last_version, self._logbook_version = self._logbook_version, self._service.logbook.version(now)
        if last_version not in (None, self._logbook_version):
            return list(watched)
        if offset.event == before.event:
            return []
        legs = with_names(store.events(span_at(now), before, offset).select("flight").unique())
        # An event's key seldom has the destination, so that is looked up in the schedule.
        same_time = self._service.operations(now).flights.filter(col("sobt").is_in(legs["sobt"].implode()))
        scheduled = same_time.join(legs, ["number", "origin", "sobt"], "semi", nulls_equal=True)
        airports = {*legs["origin"], *legs["destination"], *scheduled["destination"]}
        return [channel for channel in watched if channel.airport in airports]
