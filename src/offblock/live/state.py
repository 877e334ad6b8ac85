"""What the parts of the service share: the store, the clock, the model, and the record around any instant."""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache, partial
from threading import Lock

from cachetools import LRUCache

from offblock.core.messages import Message
from offblock.forecast.forecaster import Forecaster
from offblock.forecast.forecasts import Forecasts
from offblock.forecast.moments import HOURS, rounded_down, visible_span
from offblock.forecast.protocol import Model
from offblock.forecast.selection import MOST_HOURS, Selection
from offblock.forecast.table import QUANTILES, forecast_schema
from offblock.live.clock import Clock, RealClock
from offblock.live.disruptions import DisruptionsFile, TickingModel
from offblock.live.model_watcher import ModelWatcher
from offblock.live.recent_record import RecentRecord
from offblock.ops.operations import Operations
from offblock.ops.standards import MinimumTurns
from offblock.outlook.declared import declared_in
from offblock.outlook.disrupted_model import DisruptedModel
from offblock.outlook.disruptions import Disruptions, DisruptionSource
from offblock.readers.settings import Settings
from offblock.store.logbook import Logbook
from offblock.store.past_days import DAY, PastDays
from offblock.store.store import EventStore, Span, StoreOffset
from offblock.store.view import StoreView

VIEW_LIFE = timedelta(hours=6)
"""One view serves all the instants of this long a stretch."""

USUAL_HOURS = 12
"""The usual view serves forecasts this far ahead. One that looks further gets a view for MOST_HOURS."""

JUST_NOW = timedelta(seconds=2)
"""A request for the present may have waited this long since it read the clock."""

VIEWS_KEPT = 4
"""For the present; and as many again for other instants, so that questions about the past cannot crowd those out."""


MODELS_KEPT = 6
"""Models that allow for disruptions: the present one, and those between the last decisions."""


def span_at(now: datetime, hours: float = HOURS) -> Span:
    """The scheduled times in the view that serves forecasts made at `now` for the next `hours`."""
    start = rounded_down(now, VIEW_LIFE)
    ahead = USUAL_HOURS if hours <= USUAL_HOURS else MOST_HOURS
    first_seen_from_start, _ = visible_span(start)
    _, last_seen_from_end = visible_span(start + VIEW_LIFE, ahead)
    return first_seen_from_start, last_seen_from_end


class Service:
    """The running service's store, model and clock, with the views of the store that are kept between requests.

    `replayed` is the log that is being replayed, if one is. The days before the view are then read from it.
    `disruptions` is a table that holds beside those that editors declare, and `reading` says how to read it.
    """

    def __init__(
        self,
        store: EventStore,
        model: ModelWatcher[Forecaster],
        clock: Clock | None = None,
        replayed: Operations | None = None,
        *,
        disruptions: DisruptionSource | None = None,
        reading: Settings | None = None,
        minimum_turns: MinimumTurns | None = None,
    ) -> None:
        self.store = store
        self.model = model
        self.clock = clock or RealClock()
        self.last_contact = store.last_received() if isinstance(self.clock, RealClock) else None
        """When any feed last spoke."""
        self.logbook = Logbook(store)
        self._disruptions_file = DisruptionsFile(disruptions, reading, self.clock)
        self._minimum_turns = minimum_turns
        self._disrupted_models = LRUCache[tuple[int, Disruptions, int], TickingModel](MODELS_KEPT)
        self._replayed = replayed
        self._past_days = PastDays(store)
        self._present_views = lru_cache(VIEWS_KEPT)(partial(StoreView, store))
        self._other_views = lru_cache(VIEWS_KEPT)(partial(StoreView, store))
        self._records: dict[Span, RecentRecord] = {}
        self._records_offset = StoreOffset()
        self._lock = Lock()

    def note_contact(self) -> None:
        """A feed has spoken, even if it had nothing new."""
        self.last_contact = self.clock.now()

    @property
    def minimum_turns(self) -> MinimumTurns:
        """Those given to the service, or else those that the model was fitted with."""
        return self._minimum_turns or self.model.current().minimum_turns

    @property
    def disruptions_fault(self) -> Message | None:
        """Why the file of disruptions as it now is, or a declared one, cannot be used. The last good rows hold."""
        unreadable = declared_in(self.logbook, self.clock.now()).cautions
        return self._disruptions_file.fault or next(iter(unreadable), None)

    def file_disruptions(self) -> Disruptions:
        """The rows of the table that the service was started with, as it now is."""
        return self._disruptions_file.current()

    def disruptions(self, now: datetime) -> Disruptions:
        """The rows of the service's file, and those that editors had declared by `now`."""
        return self.file_disruptions() + declared_in(self.logbook, now)

    def model_at(self, now: datetime) -> Model:
        """The model whose forecasts allow for the disruptions of `now`. With none, it is the plain model itself."""
        plain = self.model.current().model
        disruptions = self.disruptions(now)
        if not disruptions:
            return plain
        key = id(plain), disruptions, self.logbook.version(now)
        new = TickingModel(plain, disruptions, self.minimum_turns)
        with self._lock:
            return self._disrupted_models.setdefault(key, new)

    def renew_holds(self) -> None:
        """Work out afresh what the disruptions do to a large service's flights, if that is due."""
        if isinstance(model := self.model_at(self.clock.now()), TickingModel):
            model.renew()

    def view(self, span: Span) -> StoreView:
        """The view on a span around the present. It is kept, and so it costs little the next time."""
        with self._lock:
            return self._present_views(span)

    def operations(self, now: datetime) -> Operations:
        """The flights around the present. This holds later facts too, so it must be read through a Timeline."""
        return self.view(span_at(now)).operations()

    def record(self, now: datetime, hours: float = HOURS) -> RecentRecord:
        """The flights around `now`, with the schedule for `hours` ahead and the earlier days. It follows the store.

        What a model works out from the days before today, it keeps for as long as the record is the same object.
        So there is a new object whenever an event comes that was known before today.
        """
        span = span_at(now, hours)
        offset = self.store.offset()
        with self._lock:
            if self._records and offset.event > self._records_offset.event:
                earliest = self.store.earliest_known(self._records_offset, offset)
                if earliest and earliest <= rounded_down(now, DAY):
                    self._records.clear()
            self._records_offset = max(offset, self._records_offset)
            if span not in self._records:
                start, _ = span
                # Records with another start are those of an earlier view, which is no longer asked for.
                self._records = {kept: record for kept, record in self._records.items() if kept[0] == start}
                view = self._present_views(span)
                self._records[span] = RecentRecord(view.operations, start, partial(self._days_before, start, None))
            return self._records[span]

    def record_known_at(self, when: datetime, hours: float = HOURS) -> RecentRecord:
        """The record around any instant, made only of the events that were known by then."""
        span = span_at(when, hours)
        now = self.clock.now()
        with self._lock:
            view = self._present_views(span) if span == span_at(now, hours) else self._other_views(span)
        if abs(when - now) <= JUST_NOW and not view.has_events_after(when):
            return self.record(when, hours)
        ops = view.operations_known_at(when)
        return RecentRecord(lambda: ops, span[0], partial(self._days_before, span[0], when))

    def forecasts(self, selection: Selection, quantiles: tuple[float, ...] = QUANTILES) -> Forecasts:
        """What `offblock forecast` gives on the store. `selection` must be of an instant."""
        assert isinstance(selection.when, datetime)
        forecaster = self.model.current()
        forecaster.check_event(selection.event)
        if disruptions := self.disruptions(selection.when):
            forecaster = replace(forecaster, model=DisruptedModel(forecaster.model, disruptions, self.minimum_turns))
        record = self.record_known_at(selection.when, selection.hours or HOURS)
        forecasts = forecaster.forecasts(record, selection, quantiles) if record.span else None
        if forecasts is None or forecasts.table.is_empty():
            return Forecasts(forecast_schema(quantiles, selection.event).to_frame(), [Message("service.none_due")])
        return forecasts

    def _days_before(self, end: datetime, known_by: datetime | None, start: datetime) -> list[Operations]:
        """The flights from `start` up to `end`. `start` comes last, since a `RecentRecord` gives only that."""
        if self._replayed is not None:
            return [self._replayed.between(start, end)]
        return self._past_days.covering(start, end, known_by)
