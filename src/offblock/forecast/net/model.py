"""`net`, the default model: weights, which may come from other logs, and the statistics of this one.

One ensemble of small networks forecasts off-block, and another the journey from there to each later event. A logistic
regression gives the chance of cancellation.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from operator import call
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from cachetools import LRUCache

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.distribution import Distribution
from offblock.core.memo import Memo
from offblock.core.modelfile import State
from offblock.core.workers import in_threads, side_by_side
from offblock.forecast.cancellation import CancellationModel
from offblock.forecast.cases import Cases, Period
from offblock.forecast.days import Days
from offblock.forecast.events import Event
from offblock.forecast.features.cancellations import RecentCancellations
from offblock.forecast.features.context import Context
from offblock.forecast.features.departure import departure_view, prepare_departures
from offblock.forecast.features.disruption import disruption_index, lost_minutes
from offblock.forecast.features.historical_means import HistoricalMeans
from offblock.forecast.features.history import History
from offblock.forecast.features.journey import journey_view
from offblock.forecast.features.measures import measures
from offblock.forecast.features.own_columns import OwnColumns
from offblock.forecast.features.scaling import PRESENT
from offblock.forecast.ground_stop import allowing_for_a_ground_stop
from offblock.forecast.net.calibration import Calibration
from offblock.forecast.net.carrier_errors import NEAR_MIN, REHEARSED_DAYS, CarrierErrors
from offblock.forecast.net.local_history import FEWEST_CACHED_DAYS, LocalContexts, utc_days
from offblock.forecast.net.migration import migrated
from offblock.forecast.net.network import Network
from offblock.forecast.net.prediction import Predictor
from offblock.forecast.net.rehearsal import Rehearsal, latest_end
from offblock.forecast.net.schedules import Options, Schedule
from offblock.forecast.net.training_set import WANTED_ADAPTING_CASES, WANTED_UPDATE_CASES, TrainingSet
from offblock.forecast.protocol import FAR_AHEAD_MIN, Model, Prediction, Settings
from offblock.handling.process import Process
from offblock.handling.readiness.model import ReadyModel
from offblock.ops.instants import DAY_MIN, minute_of
from offblock.ops.record import Record

if TYPE_CHECKING:
    from offblock.report.page import Page

__all__ = ["Net", "Options"]

HANDLING_HISTORY = timedelta(days=90)
SMALL_LOG_FLIGHTS = 30_000
FRESH_MIN = 3 * DAY_MIN
"""A model of fewer flights than that adds the input's days to its history, once the history is older than this.

On a national log that gains about 0.5%, and makes forecasting many days several times as slow.
"""

FORWARD_PERIODS = 3
"""A fit from trained weights takes its days in this many parts or more, each with the history of those before."""

SHORT_LOG = timedelta(days=2.5)
"""A fit from scratch on a shorter log does so too. Leaving out a case's own days would leave it no history at all, and
the networks would first meet an anchor that rests on habits when they forecast."""

REMEMBERED_DEPARTURES = 24_000
REMEMBERED_JOURNEYS = 12_000
"""How many old cases a model keeps for its updates. Together they add about 3 MB to its file."""

Rehearsed = TypeVar("Rehearsed")

_REHEARSED: "WeakKeyDictionary[Record, WeakKeyDictionary[Net, Memo[object, Any]]]" = WeakKeyDictionary()
"""A record's past never changes, so each model's calibrations on it are kept for as long as both are held."""


@dataclass(frozen=True, eq=False)
class Net(Model):
    learnable_events: ClassVar[tuple[Event, ...]] = tuple(Event)

    options: Options
    learned_events: tuple[Event, ...]
    departure: Network
    journey: Network | None
    cancellation: CancellationModel
    history: History | None
    """None in the pretrained model, which reads it from the earlier days of each input."""
    ready_model: ReadyModel | None
    worst_disruption: Floats
    flights: int
    """How many flights of the user's own it has learned from."""
    own_columns: OwnColumns = field(default_factory=OwnColumns)
    calibrations: Mapping[Event, Calibration] | None = field(default_factory=dict)
    """How it did on the last days of its log. None in a model of release 0.2.0, which gives its old answers."""
    carrier_errors: CarrierErrors = field(default_factory=CarrierErrors)

    @property
    def events(self) -> tuple[Event, ...]:
        return self.learned_events

    @property
    def handling(self) -> ReadyModel | None:
        return self.ready_model

    @property
    def own_column_names(self) -> tuple[str, ...]:
        return self.own_columns.names

    @property
    def reads_weather(self) -> bool:
        return any(self.departure.scaling.of_kind(kind).any() for kind in ("weather", "weather_forecast"))

    def reads_earlier_days(self, last: datetime, *, far_ahead: bool) -> bool:
        return self._is_small or (far_ahead and minute_of(last) >= self._fresh_until)

    @classmethod
    def fit(cls, days: Days, settings: Settings) -> Self:
        """Learn from random weights."""
        options = settings.applied_to(Options())
        ready_model = _fit_handling(days, settings)
        own_columns = OwnColumns.learned(settings.inputs, days)
        first, last = days.flown_span
        is_short = last - first < SHORT_LOG
        training = TrainingSet.of(
            replace(days, fewest_periods=FORWARD_PERIODS) if is_short else days,
            History(),
            ready_model,
            most=options.most_cases,
            seed=settings.seed,
            forward=is_short,
            own_columns=own_columns,
        )
        net = cls.from_training_set(
            training, options, days.events, days.flown, ready_model, settings.seed, is_short=is_short
        )
        return replace(net, own_columns=own_columns)

    @classmethod
    def from_training_set(
        cls,
        training: TrainingSet,
        options: Options,
        events: tuple[Event, ...],
        flights: int,
        ready_model: ReadyModel | None,
        seed: int,
        *,
        is_short: bool = False,
    ) -> Self:
        departure = Network.untrained(training.departures, options.members, options.units, seed)
        empty = cls(options, (), departure, None, CancellationModel(), None, ready_model, np.zeros(2), 0)
        return empty._trained(
            training, events, flights, Schedule.from_scratch(options, flights, seed, is_short=is_short)
        )

    def adapted(self, days: Days, settings: Settings, *, may_hurry: bool = True, learns_weights: bool = True) -> Self:
        """Learn from these weights on, with the statistics of `days` alone. `may_hurry` allows a high rate."""
        start: Self = replace(
            self,
            options=settings.applied_to(self.options),
            learned_events=(),
            history=History(),
            ready_model=_fit_handling(days, settings),
            worst_disruption=np.zeros(2),
            own_columns=OwnColumns.learned(settings.inputs, days),
        )
        in_parts = replace(days, fewest_periods=FORWARD_PERIODS)
        return start._continued(in_parts, settings.seed, may_hurry=may_hurry, learns_weights=learns_weights)

    def with_weights_of(self, start: "Net") -> Self:
        """This model, with its statistics and old cases, but with the networks from which it was adapted."""
        journey = self.journey and start.journey and _with_old_cases(start.journey, self.journey)
        return replace(self, departure=_with_old_cases(start.departure, self.departure), journey=journey)

    def update(self, days: Days) -> Self:
        if self.ready_model:
            ready_model: ReadyModel | None = self.ready_model.update(days.latest(HANDLING_HISTORY), days.teaches)
        else:
            ready_model = _fit_handling(days, Settings())
        start: Self = replace(self, ready_model=ready_model)
        updated = start._continued(days, seed=self.flights)
        # With the old history the new days count as not yet learned. They show what the update has left uncorrected.
        with_old_history = replace(updated, history=self.history)
        new_days = with_old_history.calibrations_before(days.known_until, days.ops, updated.events)
        calibrations = {event: self._stored_calibration(event).then(new_days[event]) for event in updated.events}
        new_errors = replace(with_old_history, calibrations=calibrations).errors_before(days.known_until, days.ops)
        return replace(updated, calibrations=calibrations, carrier_errors=self.carrier_errors.then(new_errors))

    def prepare(self, cases: Cases) -> None:
        period = cases.period
        if self._is_small or cases.timeline.threads == 1 or period.has_cached(self._context):
            return
        # The longest come first, so that the cores end together.
        works: list[Callable[[], object]] = [
            partial(period.cached, self._context),
            partial(period.cached, measures),
            lambda: cases.heard_until,
            partial(period.cached, RecentCancellations),
            partial(period.reporting.prepare, ("aobt", "atot", "aibt")),
            partial(period.cached, lost_minutes),
        ]
        in_threads(call, works)
        prepare_departures(period.cached(self._context))

    def predict(self, cases: Cases, *, explain: bool = False) -> Prediction:
        def corrected(context: Context, calibration: Calibration, batch: Cases) -> Prediction:
            for_carriers = partial(self._for_carriers, cases.period.record)
            predictor = replace(self._predictor(context), explain=explain, corrected=for_carriers)
            prediction = self._predicted(predictor, batch)
            return replace(prediction, delay=calibration.corrected(batch, prediction.delay))

        if self._is_small and cases.timeline.threads > 1:
            self._prepare_earlier_days(cases)
        places, parts = [], []
        for place, same_cases, context, day in self._with_context(cases):
            calibration = self._stored_calibration(cases.event)
            if day is not None and self.calibrations is not None:
                calibration = calibration.then(self._recent_calibration(cases.period.record, day, cases.event))
            predict = partial(corrected, context, calibration)
            parts += in_threads(partial(allowing_for_a_ground_stop, predict), same_cases.batches())
            places.append(place)
        prediction = Prediction.concat(parts)
        return prediction if len(places) == 1 else prediction[np.argsort(np.concatenate(places))]

    def uncorrected(self, context: Context, cases: Cases) -> Prediction:
        """What the networks say, before any calibration."""
        return self._predicted(self._predictor(context), cases)

    def _predictor(self, context: Context) -> Predictor:
        return Predictor(context, self.departure, self.handling, self.history is not None, explain=False)

    def _predicted(self, predictor: Predictor, cases: Cases) -> Prediction:
        if cases.event is Event.OFFBLOCK or self.journey is None:
            prediction = predictor.off_block(cases)
        else:
            prediction = predictor.later_event(cases, self.journey)
        assert prediction.p_cancel is not None
        return replace(prediction, p_cancel=np.maximum(prediction.p_cancel, self.cancellation.chance(cases)))

    def rehearsal(self, end: datetime, record: Record) -> Rehearsal | None:
        """The record's latest flights before `end` that this model has not learned."""
        return Rehearsal.before(end, record, self.history, self.own_columns)

    def calibrations_before(self, end: datetime, record: Record, events: Iterable[Event]) -> dict[Event, Calibration]:
        """Where the outcomes of those flights fall in its forecasts."""
        calibrations = dict.fromkeys(events, Calibration())
        if rehearsal := self.rehearsal(end, record):
            for event in calibrations:
                cases, delay_min = rehearsal.cases(event)
                if len(cases):
                    forecasts = self.uncorrected(rehearsal.context, cases).delay
                    calibrations[event] = Calibration.of(cases, forecasts, delay_min)
        return calibrations

    def errors_before(self, end: datetime, record: Record, day: int | None = None) -> CarrierErrors:
        """Each carrier's errors on the flights before `end` that it has not learned, as the calibration leaves them.

        With a UTC `day`, they are forecast as that day's flights are. Otherwise the model is about to learn them.
        """
        rehearsal = Rehearsal.before(end, record, self.history, self.own_columns, REHEARSED_DAYS)
        if rehearsal is None:
            return CarrierErrors()
        calibration = self._stored_calibration(Event.OFFBLOCK)
        if day is not None and self._is_small:
            calibration = calibration.then(self._recent_calibration(record, day, Event.OFFBLOCK))
        # A large model keeps to its own habits, so the errors must be those that these habits lead to.
        keeps_its_habits = day is not None and not self._is_small
        predictor = self._predictor(self._context(rehearsal.period) if keeps_its_habits else rehearsal.context)
        return CarrierErrors.of(rehearsal, lambda cases: calibration.corrected(cases, predictor.off_block(cases).delay))

    def inputs(self, cases: Cases) -> pl.DataFrame:
        """A row for each case, with the `anchor` and every input by its name. Unknown values are null.

        The anchor is a first guess at the delay in minutes. For an event after off-block, the flights that are still on
        stand have the inputs of off-block too, and those of the journey start with "journey.".
        """
        places, parts = [], []
        for place, same_cases, context, _ in self._with_context(cases):
            parts += [self._inputs_table(context, batch) for batch in same_cases.batches()]
            places.append(place)
        return pl.concat(parts, how="diagonal")[np.argsort(np.concatenate(places))]

    def disruption(self, cases: Cases) -> float:
        return float(np.max(disruption_index(cases) / np.maximum(self.worst_disruption, 1)))

    def report(self, page: "Page") -> None:
        from offblock.forecast.net.page import add_inputs

        add_inputs(page, [name for name in self.departure.scaling.names if not name.endswith(PRESENT)])

    def state(self) -> State:
        return {
            "options": asdict(self.options),
            "events": self.learned_events,
            "departure": self.departure.state(),
            "journey": self.journey and self.journey.state(),
            "cancellation": asdict(self.cancellation),
            "history": self.history and asdict(self.history),
            "handling": self.ready_model and self.ready_model.state(),
            "worst_disruption": self.worst_disruption,
            "flights": self.flights,
            "own_columns": self.own_columns.state(),
            "calibrations": self.calibrations and {event: asdict(each) for event, each in self.calibrations.items()},
            "carrier_errors": self.carrier_errors.state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        state = migrated(state)
        stored = state["calibrations"]
        return cls(
            options=Options(**state["options"]),
            learned_events=tuple(map(Event, state["events"])),
            departure=Network.from_state(state["departure"]),
            journey=state["journey"] and Network.from_state(state["journey"]),
            cancellation=CancellationModel(**state["cancellation"]),
            history=state["history"] and History.from_state(state["history"]),
            ready_model=state["handling"] and ReadyModel.from_state(state["handling"]),
            worst_disruption=state["worst_disruption"],
            flights=state["flights"],
            own_columns=OwnColumns.from_state(state.get("own_columns", ())),
            calibrations=stored and {Event(event): Calibration(**each) for event, each in stored.items()},
            carrier_errors=CarrierErrors.from_state(state.get("carrier_errors", CarrierErrors().state())),
        )

    def _continued(self, days: Days, seed: int, *, may_hurry: bool = False, learns_weights: bool = True) -> Self:
        history = self.history or History()
        training = TrainingSet.of(
            days,
            history,
            self.ready_model,
            most=self.options.most_cases,
            seed=seed,
            forward=True,
            wanted=WANTED_UPDATE_CASES if self.flights else WANTED_ADAPTING_CASES,
            own_columns=self.own_columns,
        )
        schedule = Schedule.continued(self.options, days.flown, self.flights, seed, may_hurry=may_hurry)
        schedule = replace(schedule, learns_weights=learns_weights)
        return self._trained(training, days.events_with(self.learned_events), days.flown, schedule)

    def _trained(self, training: TrainingSet, events: tuple[Event, ...], flights: int, schedule: Schedule) -> Self:
        options, journey = self.options, self.journey
        departure = self.departure.trained(training.departures, schedule, REMEMBERED_DEPARTURES)
        if not sum(map(len, training.journeys)) or events == (Event.OFFBLOCK,):
            events = tuple(event for event in events if event is Event.OFFBLOCK)
        elif journey:
            journey = journey.trained(training.journeys, schedule, REMEMBERED_JOURNEYS)
        else:
            untrained = Network.untrained(training.journeys, options.members, options.units, schedule.seed)
            from_scratch = Schedule.from_scratch(options, flights, schedule.seed) if schedule.stay_near else schedule
            journey = untrained.trained(training.journeys, from_scratch, REMEMBERED_JOURNEYS)
        return replace(
            self,
            learned_events=tuple(event for event in Event if event in (*self.learned_events, *events)),
            departure=departure,
            journey=journey,
            cancellation=self.cancellation.including(training.cancellations),
            history=training.history,
            worst_disruption=np.maximum(self.worst_disruption, training.worst_disruption),
            flights=self.flights + flights,
        )

    def _with_context(self, cases: Cases) -> Iterator[tuple[Ints, Cases, Context, int | None]]:
        """The cases in parts that share a context, each with their places among all the cases.

        A part also has its UTC day, if it reads the input's days before that one.
        """
        if not self._is_small:
            self.prepare(cases)
            yield np.arange(len(cases)), cases, cases.period.cached(self._context), None
            return
        days = utc_days(cases)
        is_fresh = days * DAY_MIN < self._fresh_until
        if is_fresh.any():
            yield np.flatnonzero(is_fresh), cases[is_fresh], cases.period.cached(self._context), None
        for day in np.unique(days[~is_fresh]).tolist():
            places = np.flatnonzero(days == day)
            yield places, *cases.period.cached(self._local_contexts).of(cases[places], day), day

    def _stored_calibration(self, event: Event) -> Calibration:
        return (self.calibrations or {}).get(event, Calibration())

    def _recent_calibration(self, record: Record, day: int, event: Event) -> Calibration:
        return self._rehearsed(record, day, event, lambda end: self.calibrations_before(end, record, [event])[event])

    @property
    def _is_small(self) -> bool:
        return self.flights < SMALL_LOG_FLIGHTS

    @property
    def _fresh_until(self) -> float:
        return self.history.until + FRESH_MIN if self.history else -np.inf

    def _for_carriers(self, record: Record, cases: Cases, delay: Distribution) -> Distribution:
        """Without the carriers' stored errors and, once the model is no longer fresh, those on the input's days."""
        days = utc_days(cases)
        is_ahead = cases.lead > NEAR_MIN
        reads = self._reads_recent_errors(cases)
        for day in np.unique(days[reads]).tolist():
            errors = self.carrier_errors.then(self._recent_errors(record, day))
            delay = errors.corrected(cases, delay, np.flatnonzero(reads & (days == day)))
        return self.carrier_errors.corrected(cases, delay, np.flatnonzero(is_ahead & ~reads))

    def _reads_recent_errors(self, cases: Cases) -> Bools:
        is_stale = utc_days(cases) * DAY_MIN >= self._fresh_until
        reads = (cases.lead > NEAR_MIN) & is_stale & (self.calibrations is not None)
        if reads.any() and not self._is_small:
            # On a large log this takes seconds, so it is done only where the errors are largest.
            reads &= (cases.sobt - cases.now > FAR_AHEAD_MIN) & np.isnan(cases.known("aibt", cases.inbound))
        return reads

    def _recent_errors(self, record: Record, day: int) -> CarrierErrors:
        return self._rehearsed(record, day, CarrierErrors, lambda end: self.errors_before(end, record, day))

    def _rehearsed(self, record: Record, day: int, key: object, before: Callable[[datetime], Rehearsed]) -> Rehearsed:
        """From the outcomes that were known when this UTC day began."""
        kept = _REHEARSED.setdefault(record, WeakKeyDictionary()).setdefault(self, Memo())
        end = kept.get(day, lambda: latest_end(record, day))
        return cast("Rehearsed", kept.get((end, key), lambda: before(end)))

    def _prepare_earlier_days(self, cases: Cases) -> None:
        """Work out side by side the first day's history and its carriers' errors, which take about as long."""
        days = utc_days(cases)[self._reads_recent_errors(cases)]
        if len(days):
            side_by_side(
                lambda: next(self._with_context(cases)),
                lambda: self._recent_errors(cases.period.record, int(days.min())),
            )

    def _local_contexts(self, period: Period) -> LocalContexts:
        return LocalContexts(period, self.history, self.own_columns, period.cached(self._no_habits, from_plan=True))

    def _no_habits(self, _: Period) -> LRUCache[int, HistoricalMeans]:
        return LRUCache(FEWEST_CACHED_DAYS)

    def _context(self, period: Period) -> Context:
        return Context(period, period.cached(self._habits, from_plan=True), self.own_columns)

    def _habits(self, period: Period) -> HistoricalMeans:
        return HistoricalMeans(self.history or History(), period)

    def _inputs_table(self, context: Context, cases: Cases) -> pl.DataFrame:
        def table(features: dict[str, Floats]) -> pl.DataFrame:
            return pl.DataFrame(
                {name: values.astype(np.float32) for name, values in features.items()}, nan_to_null=True
            )

        departure = departure_view(context, cases, self.handling, learned=self.departure.scaling.names)
        if cases.event is Event.OFFBLOCK:
            return table({"anchor": departure.anchor} | departure.features)
        journey = journey_view(context, cases)
        anchor = journey.anchor + np.where(journey.on_stand, departure.anchor + cases.sobt - cases.due, 0)
        on_stand = {name: np.where(journey.on_stand, values, np.nan) for name, values in departure.features.items()}
        return table(
            {"anchor": anchor} | on_stand | {f"journey.{name}": values for name, values in journey.features.items()}
        )


def _with_old_cases(network: Network, trained: Network) -> Network:
    """The network with the cases that its `trained` copy remembers, less the inputs that only the copy has."""
    cases = trained.remembered
    return replace(network, remembered=cases and replace(cases, inputs=cases.inputs[:, : len(network.scaling.names)]))


def _fit_handling(days: Days, settings: Settings) -> ReadyModel | None:
    if days.for_a_trial:
        return None
    process = Process.load(settings.process) if settings.process else None
    return ReadyModel.fit(days.latest(HANDLING_HISTORY), process, days.teaches)
