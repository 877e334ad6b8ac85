"""A fitted model as users hold it: fit it, forecast with it, update it, save it and open it."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import polars as pl

from offblock.core import modelfile
from offblock.core.arrays import Bools, Ints
from offblock.core.errors import OffblockError, OffblockWarning
from offblock.core.files import check_report_path, paths_in, refuse_to_overwrite_inputs
from offblock.core.messages import Message, text
from offblock.forecast import gate, stored
from offblock.forecast.cases import LOOK_BACK
from offblock.forecast.days import Days
from offblock.forecast.distributions import ForecastDistributions
from offblock.forecast.events import Event
from offblock.forecast.fitting import fit_model
from offblock.forecast.forecasts import Forecasts, forecasts_of
from offblock.forecast.learned import LearnedFlights
from offblock.forecast.pretraining import PretrainingLog, Start, Trial
from offblock.forecast.protocol import EARLIER_DAYS, Model, Settings
from offblock.forecast.registry import BASE, base_file
from offblock.forecast.selection import Selection
from offblock.forecast.table import LATE_AFTER_MIN, QUANTILES
from offblock.ops.instants import Instant
from offblock.ops.record import Record
from offblock.ops.standards import MinimumTurns
from offblock.ops.timeline import Timeline
from offblock.readers import Archive, ReadingOptions, Source, record, timezone_of
from offblock.readers import Settings as ReadingSettings
from offblock.readers.settings import NeededDays
from offblock.report.reportable import Reportable

if TYPE_CHECKING:
    from offblock.report.page import Page


@dataclass(frozen=True, repr=False)
class Forecaster(Reportable):
    """A fitted forecast model. `offblock.fit` makes one, and `offblock.load` opens one.

    Attributes
    ----------
    name
        The kind of model, such as "net".
    flights, first, last
        How many departures it has learned from, and the first and last of their SOBTs.
    simulated
        Whether any of those were simulated.
    start, trial
        Where its fit started, and the errors by which it chose that. `start_message` says both in words.

    Examples
    --------
    >>> import offblock
    >>> model = offblock.fit(offblock.simulate(days=5), model="rule")
    >>> [str(event) for event in model.events]
    ['offblock', 'takeoff', 'landing', 'inblock']
    """

    name: str
    model: Model
    flights: int
    first: datetime
    last: datetime
    simulated: bool
    learned: LearnedFlights = field(default_factory=LearnedFlights)
    """Which of the user's flights it has learned from."""
    minimum_turns: MinimumTurns = field(default_factory=MinimumTurns)
    start: Start | None = None
    """Whether its fit started from a pretrained model, and if not, why. None if its kind has no such model."""
    pretraining: tuple[PretrainingLog, ...] = ()
    """The logs that its starting weights had learned from."""
    trial: Trial | None = None
    """What its fit tried before it chose that start."""

    def __repr__(self) -> str:
        if self.is_base:
            return text("forecast.base", flights=self.flights)
        code = "forecast.model_of_simulated" if self.simulated else "forecast.model"
        return text(code, name=self.name, flights=self.flights, first=self.first, last=self.last)

    @property
    def events(self) -> tuple[Event, ...]:
        """The events that this model forecasts: those whose times its log had."""
        return self.model.events

    @property
    def inputs(self) -> tuple[str, ...]:
        """The user's own columns that this model reads."""
        return self.model.own_column_names

    @property
    def is_base(self) -> bool:
        """Whether this is the pretrained model itself, which has learned nothing of the user's own.

        A model that was fitted from it has its `pretraining` too, but also has a `start`.
        """
        return bool(self.pretraining) and self.start is None

    @property
    def start_message(self) -> Message | None:
        """Where the fit started, and why."""
        start = Message(f"forecast.{self.start}") if self.start else None
        return self.trial.message(start) if self.trial else start

    @classmethod
    def of(cls, name: str, days: Days, settings: Settings) -> "Forecaster":
        """Fit the model of this name on `days`."""
        days = days.without_outlying_dates()
        fit = fit_model(name, days, settings)
        first, last = days.flown_span
        return cls(
            name=name,
            model=fit.model,
            flights=days.flown,
            first=first,
            last=last,
            simulated=days.ops.simulated,
            learned=days.added_to(LearnedFlights()),
            minimum_turns=settings.minimum_turns,
            start=fit.start,
            pretraining=fit.pretraining,
            trial=fit.trial,
        )

    def update(
        self, source: Source | Archive, *, force: bool = False, **reading: Unpack[ReadingOptions]
    ) -> "Forecaster":
        """Learn from every flight that this model has not yet learned, whatever its date.

        Parameters
        ----------
        source
            Flights, as for `offblock.fit`. They may overlap what the model has learned: those serve only as context.
        force
            Update even if the gate finds harm, such as a feed whose clock has shifted. Otherwise that is an error.
        **reading
            How to read files; see `offblock.read`.

        Returns
        -------
        Forecaster
            A new model. This one stays as it is, and is itself returned if there is nothing new.
        """
        ops = record(source, self.inputs, **reading)
        days = Days.of(ops) if self.is_base else Days.of(ops).without_outlying_dates().new_since(self.learned)
        if not (days.flown or self.is_base):
            return self
        gate.stop_at(gate.fault_in_new_days(self, ops), force)
        if self.is_base:
            return Forecaster.of(self.name, Days.of(ops), Settings())
        updated = replace(
            self,
            model=self.model.update(days),
            flights=self.flights + days.flown,
            first=min(self.first, days.flown_span[0]),
            last=max(self.last, days.flown_span[1]),
            learned=days.added_to(self.learned),
            simulated=self.simulated or days.ops.simulated,
        )
        verdict = gate.compare(self, updated, ops)
        gate.stop_at(None if verdict.accepted else verdict.reason, force)
        return updated

    def forecast(
        self,
        source: Source | Archive,
        *,
        event: str = Event.OFFBLOCK,
        at: Instant | None = None,
        hours: float | None = None,
        start: Instant | None = None,
        end: Instant | None = None,
        airport: str | None = None,
        quantiles: Sequence[float] | float = QUANTILES,
        late_after: float = LATE_AFTER_MIN,
        report: str | Path | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> pl.DataFrame:
        """Forecast each flight for which an event is still to come. The times hold if the flight operates.

        Parameters
        ----------
        source
            Paths, Polars or pandas frames, or what `offblock.read` gave.
        event
            "offblock", "takeoff", "landing" or "inblock".
        at
            An instant, which is now by default. Or a milestone of each flight, such as "sobt-60", "aibt" or "atot".
        hours
            How far ahead of an instant to look: 6 by default, and 48 at most.
        start, end
            Only the flights with an SOBT from `start` up to `end`.
        airport
            Only the flights that leave this airport, or that go to it for "landing" and "inblock".
        quantiles
            The levels of the columns `delay_qNN`.
        late_after
            `p_late` is the chance of a delay of more than this many minutes.
        report
            Also write a page on these forecasts to this .html or .xlsx file.
        **reading
            How to read files; see `offblock.read`. A `timezone` also applies to `at`, `start` and `end`.

        Returns
        -------
        polars.DataFrame
            A row for each flight. What its reader should know, such as that the input is old, comes as warnings.
        """
        selection = Selection.read(
            event=event, at=at, start=start, end=end, airport=airport, hours=hours, timezone=timezone_of(**reading)
        )
        if report:
            refuse_to_overwrite_inputs([Path(report)], paths_in(source))
            check_report_path(Path(report))
        ops = self.reading_for(source, selection, ReadingSettings.of(**reading))
        forecasts = self.forecasts(ops, selection, quantiles, late_after)
        if report:
            self.forecast_page(forecasts, ops, selection, late_after).write(report)
        for caution in forecasts.cautions:
            warnings.warn(OffblockWarning(caution), stacklevel=2)
        return forecasts.table

    def distributions(
        self,
        source: Source | Archive,
        *,
        event: str = Event.OFFBLOCK,
        at: Instant | None = None,
        hours: float | None = None,
        start: Instant | None = None,
        end: Instant | None = None,
        airport: str | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> ForecastDistributions:
        """Forecast as `forecast` does, but give each flight's whole distribution.

        Parameters
        ----------
        source, event, at, hours, start, end, airport, **reading
            As for `forecast`.

        Returns
        -------
        ForecastDistributions
            It has the forecast table, and gives any quantile, the CDF, samples and a plot.
        """
        selection = Selection.read(
            event=event, at=at, start=start, end=end, airport=airport, hours=hours, timezone=timezone_of(**reading)
        )
        ops = self.reading_for(source, selection, ReadingSettings.of(**reading))
        forecasts = self.forecasts(ops, selection, keep_distribution=True)
        for caution in forecasts.cautions:
            warnings.warn(OffblockWarning(caution), stacklevel=2)
        return ForecastDistributions.of(forecasts.table, forecasts.delay)

    def needed_days(self, selection: Selection) -> NeededDays | None:
        """The part of a log on which these forecasts can depend, so that the rest of a large one may stay unread."""
        needed = selection.needed_days(timedelta())
        if needed and self.model.reads_earlier_days(needed.end, far_ahead=selection.may_be_far_ahead):
            return selection.needed_days(EARLIER_DAYS + LOOK_BACK)
        return needed

    def reading_for(self, source: Source | Archive, selection: Selection, reading: ReadingSettings) -> Record:
        """The part of the source that these forecasts need."""
        settings = reading.overridden(needed_days=self.needed_days(selection))
        return record(source, self.inputs, settings=settings)

    def forecasts(
        self,
        ops: Record,
        selection: Selection,
        quantiles: Sequence[float] | float = QUANTILES,
        late_after: float = LATE_AFTER_MIN,
        *,
        keep_distribution: bool = False,
    ) -> Forecasts:
        """Like `forecast`, for a record that has been read, and with the cautions returned instead of raised."""
        self.check_event(selection.event)
        levels = [quantiles] if isinstance(quantiles, float) else quantiles
        return forecasts_of(self.model, self.hindsight_cautions, ops, selection, levels, late_after, keep_distribution)

    def forecast_page(
        self, forecasts: Forecasts, ops: Record, selection: Selection, late_after: float = LATE_AFTER_MIN
    ) -> "Page":
        """A page on what `forecasts` gave: how many flights will be late, which ones, and why."""
        from offblock.forecast.about import about_forecasts
        from offblock.forecast.flights_shown import for_people, quantile_percents, with_next_delays
        from offblock.forecast.page import forecast_page

        table = forecasts.table
        about = about_forecasts(self, table, ops, selection, quantile_percents(table).values())
        flights = with_next_delays(for_people(table), selection.cases(ops, self.model), self.model, self.minimum_turns)
        return forecast_page(flights, forecasts.cautions, about, late_after, forecasts.disruptions)

    def check_event(self, event: Event) -> None:
        """Refuse an event that this model cannot forecast, and say why."""
        if event in self.events:
            return
        code = "forecast.event_not_learned" if event in self.model.learnable_events else "forecast.event_not_offered"
        events = ", ".join(self.events)
        raise OffblockError(code, name=self.name, event=event.value, column=event.actual.upper(), events=events)

    def page(self) -> "Page":
        """A page on what the model learned from, with its own charts if it has any."""
        from offblock.report.about import About, joined
        from offblock.report.page import Page

        facts: dict[str | Message, object] = {
            Message("report.training_period"): (self.first, self.last),
            Message("forecast.start"): self.start_message and str(self.start_message),
            Message("forecast.pretraining"): Message("forecast.pretraining_logs") if self.pretraining else None,
        }
        title = text("forecast.page_title", name=self.name)
        events = joined(text(f"forecast.event_{event}") for event in self.events)
        answer = text("forecast.page_answer", flights=self.flights, events=events)
        page = Page(title, answer, About(simulated=self.simulated, facts=facts))
        self.model.report(page)
        return page.text(text("forecast.page_advice"))

    def save(self, path: str | Path) -> None:
        """Write the model to one file, which `offblock.load` opens in this and every later release."""
        modelfile.save(path, "forecast", stored.state_of(vars(self)))

    def has_learned(self, timeline: Timeline, rows: Ints) -> Bools:
        """Which of these legs the model has learned from, in its pretraining or since. It does too well on those."""
        learned = self.learned.covers(timeline, rows)
        for log in self.pretraining:
            learned |= log.covers(timeline)
        return learned[rows]

    def hindsight_cautions(self, timeline: Timeline, rows: Ints) -> list[Message]:
        """A caution for forecasts of these legs, if the model has learned from most of them."""
        mostly_learned = self.has_learned(timeline, rows).sum() > len(rows) / 2
        return [Message("forecast.learned_these_days")] if mostly_learned else []


def load(path: str | Path) -> Forecaster:
    """Open a forecast model.

    Parameters
    ----------
    path
        A file that `Forecaster.save` or `offblock fit` wrote, in this or any earlier release.
        Or the word "base", for the pretrained model, unless there is a file of that name.

    Returns
    -------
    Forecaster

    Examples
    --------
    >>> import offblock
    >>> offblock.load("base").is_base
    True
    """
    if str(path) == BASE and not Path(path).is_file():
        path = base_file()
    return modelfile.load(path, "forecast", lambda state: Forecaster(**stored.fields_from(state)))
