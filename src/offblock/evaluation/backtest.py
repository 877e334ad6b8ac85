"""A backtest fits each model on earlier days, and scores its forecasts of the later ones."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.messages import Message, text
from offblock.core.progress import track
from offblock.core.workers import overlapped
from offblock.evaluation.backtest_models import BacktestModels, Fitted
from offblock.evaluation.given_forecasts import GivenForecasts
from offblock.evaluation.result import Backtest
from offblock.evaluation.scored_models import LOGGED_ESTIMATES
from offblock.evaluation.scoring import AS_OF, OutlookScorer, Scorer
from offblock.evaluation.tally import Tally
from offblock.forecast.days import Days
from offblock.forecast.events import Event
from offblock.forecast.forecaster import Forecaster
from offblock.forecast.moments import Milestone, moment
from offblock.forecast.protocol import EARLIER_DAYS, Model
from offblock.forecast.registry import DEFAULT_MODEL
from offblock.ops.instants import Instant, instant, minute_of
from offblock.ops.record import Record
from offblock.outlook.scoring import SCORES, mean_scores, scored_mornings
from offblock.report.about import About

DEFAULT_MOMENTS = {
    Event.OFFBLOCK: ("sobt-180", "sobt-60", "aibt", "boarding_start", "sobt+15"),
    Event.TAKEOFF: ("sobt-180", "sobt-60", "aibt", "aobt"),
    Event.LANDING: ("sobt-180", "sobt-60", "aobt", "atot"),
    Event.INBLOCK: ("sobt-180", "sobt-60", "aobt", "atot"),
}

TRAINING_SHARE = 0.7
"""By default the models learn from this earliest share of the flights, and are scored on the rest."""
SHORTEST_TRAINING = timedelta(days=2)
"""By default the cut is moved back to a midnight, unless that would leave less than this to learn from."""

MOST_FLIGHTS_KEPT = 50_000
"""In Python, the single forecasts of a test with up to this many flights are kept without being asked for."""

MOST_FLIGHTS_IN_A_PERIOD = 300_000


@dataclass(frozen=True)
class BacktestPlan:
    """What to fit and score. `offblock.backtest` describes the choices."""

    models: BacktestModels
    given: Mapping[str, GivenForecasts]
    """Other people's finished forecasts, by the name of their source."""
    cut: Instant | None
    timezone: str | None
    moments_were_named: bool
    refit_days: int | None
    quantiles: Sequence[float]
    keeps_forecasts: bool | None
    """None keeps them if they are few."""
    scores_outlook: bool

    def run(self, ops: Record, executor: Executor | None) -> Backtest:
        models = self.models
        event = models.event
        days = Days.of(ops, executor=executor).without_outlying_dates()
        if days.flown:
            days = replace(days, end=days.known_until)
        first_day = _cut(days, self.cut, self.timezone)
        _check_logged(days, event, models.moments if self.moments_were_named else [])
        models.refuse_hindsight(replace(days, start=first_day))
        keeps_forecasts = self.keeps_forecasts
        if keeps_forecasts is None:
            keeps_forecasts = replace(days, start=first_day).flown <= MOST_FLIGHTS_KEPT
        given = self._given_under_free_names()
        fit_and_score = partial(self._fit_and_score, days, given, self.quantiles if keeps_forecasts else None)
        folds = [partial(fit_and_score, start, end) for start, end in _folds(first_day, days.end, self.refit_days)]
        # A user's own model is fitted in place, so its folds must take turns.
        results = overlapped(folds, None if models.has_own_models else executor)
        tally, fit_seconds = Tally(), dict.fromkeys(models.choices, 0.0)
        for fitted, part in track(results, text("evaluation.backtesting"), total=len(folds)):
            tally = Tally.total([tally, part])
            fit_seconds = {name: fit_seconds[name] + each.seconds for name, each in fitted.items()}
        last_fitted = {name: each.model for name, each in fitted.items()}

        notes = [*models.notes_on_starts(last_fitted), *_notes_on_given(tally, given, first_day)]
        if tally.errors.is_empty() or "all" not in tally.errors["facet"]:
            names = ", ".join(map(str, models.moments))
            raise OffblockError(
                "evaluation.nothing_to_score", cut=first_day, moments=names, column=event.actual.upper()
            )
        facts: dict[str | Message, object] = {
            Message("report.training_period"): (days.start, first_day),
            Message("evaluation.refitted_every"): self.refit_days,
            Message("evaluation.own_inputs"): list(models.settings.inputs) or None,
        }
        return Backtest(
            tally=tally,
            event=event,
            cut=first_day,
            end=days.end,
            fit_seconds=fit_seconds,
            about=About.of(ops, period=(first_day, days.end), facts=facts),
            notes=notes,
            outlook=_outlook_scores(tally, _outlook_model(fitted)),
            models=last_fitted,
        )

    def _fit_and_score(
        self,
        days: Days,
        given: Mapping[str, GivenForecasts],
        quantiles: Sequence[float] | None,
        start: datetime,
        end: datetime,
    ) -> tuple[dict[str, Fitted], Tally]:
        """Fit on what was known at `start`, and score the flights from then up to `end`."""
        models = self.models
        fitted = models.fitted_on(days.known_at(start))
        outlooks = None
        if self.scores_outlook and (chosen := _outlook_model(fitted)):
            outlooks = OutlookScorer(chosen.model, scored_mornings(days.ops, start, end), models.settings.seed)
        scored = {name: each.scored for name, each in fitted.items()}
        scorer = Scorer(scored, given, models.event, models.moments, minute_of(start), quantiles, outlooks)
        tested = _in_scored_periods(replace(days, start=start, end=end))
        tally = Tally()
        for part in tested.map(scorer, text("evaluation.scoring"), earlier=EARLIER_DAYS):
            tally = Tally.total([tally, part])
        return fitted, tally

    def _given_under_free_names(self) -> dict[str, GivenForecasts]:
        taken = {*self.models.choices, *(name.upper() for name in LOGGED_ESTIMATES[self.models.event])}
        return {
            text("evaluation.theirs", name=name) if name in taken else name: each for name, each in self.given.items()
        }


def milestones_named(at: Sequence[str] | str | None, event: Event) -> list[Milestone]:
    milestones = []
    names = [at] if isinstance(at, str) else at
    for name in names or DEFAULT_MOMENTS[event]:
        milestone = moment(name)
        if not isinstance(milestone, Milestone):
            raise OffblockError("evaluation.not_a_milestone")
        if not milestone.precedes(event):
            raise OffblockError("evaluation.event_already_over", moment=name, event=event.value)
        milestones.append(milestone)
    return list(dict.fromkeys(milestones))


def _cut(days: Days, given: Instant | None, timezone: str | None) -> datetime:
    if given is None:
        exact = days.split(TRAINING_SHARE)[1].start
        midnight = exact.replace(hour=0, minute=0, second=0)
        return midnight if midnight - days.start > SHORTEST_TRAINING else exact
    cut = instant(given, Message("evaluation.argument_cut"), None if timezone == "local" else timezone)
    if not days.start < cut < days.end:
        raise OffblockError("evaluation.cut_outside", cut=cut, start=days.start, end=days.end)
    return cut


def _check_logged(days: Days, event: Event, moments: Sequence[Milestone]) -> None:
    """Refuse, before any fit, an event or a milestone whose times the log does not have."""
    if days.flown and days.events and event not in days.events:
        events = ", ".join(days.events)
        raise OffblockError(
            "evaluation.event_not_logged", event=event.value, column=event.actual.upper(), events=events
        )
    for milestone in moments:
        milestone.check_logged(days)


def _folds(start: datetime, end: datetime, refit_days: int | None) -> list[tuple[datetime, datetime]]:
    """The spans that are tested, before each of which the models are fitted."""
    length = min(timedelta(days=min(refit_days, timedelta.max.days)), end - start) if refit_days else end - start
    starts = [start + length * fold for fold in range(math.ceil((end - start) / length))]
    return [(first, min(first + length, end)) for first in starts]


def _in_scored_periods(tested: Days) -> Days:
    """A test of several periods is cut into an even number of them, which workers can share evenly.

    The number of workers has no say in this, so that it has none in the result.
    """
    count = max(len(tested.spans), math.ceil(tested.flown / MOST_FLIGHTS_IN_A_PERIOD))
    return tested if count <= 1 else replace(tested, fewest_periods=count + count % 2)


def _notes_on_given(tally: Tally, given: Mapping[str, GivenForecasts], cut: datetime) -> list[Message]:
    """Say how many of someone else's forecasts were scored. If none was, the keys are probably at fault."""
    notes = []
    for name, forecasts in given.items():
        rows = len(forecasts.table)
        scored = tally.errors.filter(moment=AS_OF, model=name, facet="all")["flights"].sum() if len(tally.errors) else 0
        if not scored:
            raise OffblockError("evaluation.against_unmatched", name=name, rows=rows, cut=cut)
        notes.append(Message("evaluation.against_scored", name=name, rows=rows, scored=int(scored)))
    return notes


class _OutlookModel(NamedTuple):
    name: str
    model: Model


def _outlook_model(fitted: Mapping[str, Fitted]) -> _OutlookModel | None:
    """An outlook is slow to score, so only one model's is: the default model's, or else the last one's."""
    ours = {name: each.model for name, each in fitted.items() if isinstance(each.model, Forecaster)}
    if not ours:
        return None
    name = DEFAULT_MODEL if DEFAULT_MODEL in ours else list(ours)[-1]
    return _OutlookModel(name, ours[name].model)


def _outlook_scores(tally: Tally, chosen: _OutlookModel | None) -> pl.DataFrame:
    if not (tally.outlooks and chosen):
        return pl.Schema({"model": pl.String(), **SCORES}).to_frame()
    return mean_scores(pl.concat(tally.outlooks)).select(pl.lit(chosen.name).alias("model"), pl.all()).fill_nan(None)
