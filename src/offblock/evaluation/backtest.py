"""A backtest fits each model on earlier days, and scores its forecasts of the later ones.

The cut is the instant between the two. A moment, or milestone, is the point in each flight's progress at which it is
forecast: "sobt-60" is an hour before its scheduled off-block time, "aibt" is when its aircraft comes in, and "aobt" and
"atot" are its own off-block and take-off. A fold is the stretch that is tested after one fit. `Days` is a span of the
flight log, which is read one period of about a month at a time.

An entrant is a model as the user named it, and a contestant is that model fitted and ready to be scored. A tally holds
sums of errors for each facet, such as by airport. An outlook is a forecast of a whole day's totals.
"""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Unpack

import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.export import check_table_name, write_table
from offblock.core.files import spare_sources
from offblock.core.messages import Message, text
from offblock.core.progress import track
from offblock.core.workers import connected
from offblock.evaluation.contestants import LOGGED_ESTIMATES
from offblock.evaluation.entrants import Entrants, ModelChoice
from offblock.evaluation.given_forecasts import GivenForecasts, read_given_forecasts
from offblock.evaluation.own_model import OwnModel
from offblock.evaluation.result import Backtest
from offblock.evaluation.scoring import AS_OF, Scorer
from offblock.evaluation.tally import Tally
from offblock.forecast.days import TICK, Days
from offblock.forecast.events import Event
from offblock.forecast.forecaster import Forecaster, fit_settings
from offblock.forecast.moments import Milestone, moment
from offblock.forecast.net.local_history import EARLIER_DAYS
from offblock.forecast.table import QUANTILES, quantile_columns
from offblock.ops.instants import Instant, instant, minute_of
from offblock.outlook.scoring import SCORES, score_outlooks
from offblock.readers import Archive, ReadingOptions, Settings, Source, record
from offblock.readers.kinds import singles
from offblock.readers.tables.table import TableSource
from offblock.report.about import About

DEFAULT_MOMENTS = {
    Event.OFFBLOCK: ("sobt-180", "sobt-60", "aibt", "boarding_start", "sobt+15"),
    Event.TAKEOFF: ("sobt-180", "sobt-60", "aibt", "aobt"),
    Event.LANDING: ("sobt-180", "sobt-60", "aobt", "atot"),
    Event.INBLOCK: ("sobt-180", "sobt-60", "aobt", "atot"),
}

TRAINING_SHARE = 0.7
SHORTEST_TRAINING = timedelta(days=2)
"""By default the cut is moved back to a midnight, unless that would leave less than this to learn from."""

MOST_FLIGHTS_KEPT = 50_000
"""In Python, the single forecasts of a test with up to this many flights are kept without being asked for."""


def backtest(
    source: Source | Archive,
    *,
    models: ModelChoice | Sequence[ModelChoice] | Mapping[str, ModelChoice] = ("rule", "net"),
    event: str = Event.OFFBLOCK,
    cut: Instant | None = None,
    at: Sequence[str] | str | None = None,
    refit_days: int | None = None,
    inputs: Sequence[str] | str = (),
    against: TableSource | None = None,
    forecasts: str | Path | bool | None = None,
    quantiles: Sequence[float] = QUANTILES,
    outlook: bool | None = None,
    report: str | Path | None = None,
    from_scratch: bool = False,
    minimum_turn: float | str | None = None,
    process: str | Path | None = None,
    options: Mapping[str, object] | None = None,
    seed: int = 0,
    cluster: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> Backtest:
    """Fit each model on what was known at a cut, and score its forecasts of the flights after it.

    Parameters
    ----------
    source
        Paths, Polars or pandas frames, or what `offblock.read` gave.
    models
        A list of models, or a dictionary of names and models. Each is a name such as "net", "rule" or "base"; a
        fitted `Forecaster`, which is tested as it is; or your own model, as `offblock.OwnModel` describes.
    event
        "offblock", "takeoff", "landing" or "inblock".
    cut
        The first day that is not fitted on. By default it is the midnight (UTC) before 70% of the flights have flown.
    at
        The milestones at which to forecast, such as "sobt-60" or "aibt". The default depends on the event.
    refit_days
        Fit the models afresh this often, each time on all the days before.
    inputs
        Columns of your own for `net` and for your models, each as "COLUMN" or as "COLUMN@WHEN".
    against
        A file or frame of someone else's forecasts: the flight's key, `as_of`, and a time or quantiles.
    forecasts
        A file for every scored forecast with its outcome. True keeps them in `Backtest.forecasts` however many
        they are, which is otherwise done for up to 50,000 flights.
    quantiles
        The levels in that table.
    outlook
        Whether to score the outlook for the day too. By default that is done for off-block, unless `at` is given.
    report
        Also write the page to this .html or .xlsx file.
    from_scratch, minimum_turn, process, options, seed, cluster
        As for `offblock.fit`. Each model takes those of the `options` that it has.
    **reading
        How to read files; see `offblock.read`. A `timezone` also applies to `cut` and to `against`.

    Returns
    -------
    Backtest

    Examples
    --------
    >>> import offblock
    >>> result = offblock.backtest(offblock.simulate(days=6, aircraft=8), models=["rule"], at=["sobt-60"])
    >>> result.scores.filter(subset="all").select("moment", "model").rows()
    [('sobt-60', 'rule')]
    """
    chosen_event = Event.named(event)
    moments = _milestones(at, chosen_event)
    settings = fit_settings(seed, minimum_turn, process, options, from_scratch=from_scratch, inputs=inputs)
    entrants = Entrants.of(models, settings, chosen_event, moments)
    quantile_columns(quantiles)
    if refit_days is not None and refit_days < 1:
        raise OffblockError("evaluation.refit_days", days=refit_days)
    forecasts_file = forecasts if isinstance(forecasts, str | Path) else None
    if forecasts_file:
        check_table_name(Path(forecasts_file))
    spare_sources([forecasts_file, report], [*singles([source]), against, process])
    reading_settings = Settings.of(**reading)
    given = {} if against is None else read_given_forecasts(against, chosen_event, reading_settings)
    taken_names = {*entrants.choices, *(name.upper() for name in LOGGED_ESTIMATES[chosen_event])}
    given = {
        text("evaluation.theirs", name=name) if name in taken_names else name: each for name, each in given.items()
    }

    ops = record(source, [*settings.inputs, *entrants.own_column_names], **reading)
    with connected(cluster) as executor:
        days = _without_future(Days.of(ops, executor=executor).without_strays())
        first_day = _cut(days, cut, reading_settings.timezone)
        _check_logged(days, chosen_event, moments if at else [])
        keeps_forecasts = bool(forecasts)
        if forecasts is None:
            keeps_forecasts = replace(days, start=first_day).flown <= MOST_FLIGHTS_KEPT
        outlook_by_default = chosen_event is Event.OFFBLOCK and not at
        scores_outlook = outlook_by_default if outlook is None else outlook
        run = _Run(entrants, given, quantiles if keeps_forecasts else None, scores_outlook, seed)
        for start, end in track(_folds(first_day, days.end, refit_days), text("evaluation.backtesting")):
            run.fit_and_score(days, start, end)

    notes = [*entrants.notes_on_starts(run.fitted), *_notes_on_given(run.tally, given, first_day)]
    if run.tally.errors.is_empty() or "all" not in run.tally.errors["facet"]:
        names = ", ".join(map(str, moments))
        raise OffblockError(
            "evaluation.nothing_to_score", cut=first_day, moments=names, column=chosen_event.actual.upper()
        )
    facts: dict[str | Message, object] = {
        Message("report.training_period"): (days.start, first_day),
        Message("evaluation.refitted_every"): refit_days,
        Message("evaluation.own_inputs"): list(settings.inputs) or None,
    }
    result = Backtest(
        tally=run.tally,
        event=chosen_event,
        cut=first_day,
        end=days.end,
        fit_seconds=run.fit_seconds,
        about=About.of(ops, [source], period=(first_day, days.end), facts=facts),
        notes=notes,
        outlook=_mean_of_folds(run.outlooks),
        models=run.fitted,
    )
    if forecasts_file:
        write_table(result.forecasts, Path(forecasts_file))
    if report:
        result.to_html(report)
    return result


@dataclass
class _Run:
    """The state of a backtest as it rolls through its folds."""

    entrants: Entrants
    given: Mapping[str, GivenForecasts]
    """Other people's finished forecasts, by the name of their source."""
    quantiles: Sequence[float] | None
    """The levels in the table of single forecasts, or None if that table is not kept."""
    scores_outlook: bool
    seed: int
    tally: Tally = field(default_factory=Tally)
    """The sums of the errors so far."""
    outlooks: list[pl.DataFrame] = field(default_factory=list)
    fitted: dict[str, Forecaster | OwnModel] = field(default_factory=dict)
    fit_seconds: dict[str, float] = field(default_factory=dict)

    def fit_and_score(self, days: Days, start: datetime, end: datetime) -> None:
        """Fit on what was known at `start`, and score the flights from then up to `end`."""
        contestants = {}
        began = time.perf_counter()
        for name, fitted, contestant in self.entrants.fitted_on(days.known_at(start)):
            self.fitted[name] = fitted
            contestants[name] = contestant
            self.fit_seconds[name] = self.fit_seconds.get(name, 0) + time.perf_counter() - began
            began = time.perf_counter()

        event = self.entrants.event
        scorer = Scorer(contestants, self.given, event, self.entrants.moments, minute_of(start), self.quantiles)
        tested = replace(days, start=start, end=end)
        for part in tested.map(scorer, text("evaluation.scoring"), earlier=EARLIER_DAYS):
            self.tally = Tally.total([self.tally, part])

        forecasters = {name: each for name, each in self.fitted.items() if isinstance(each, Forecaster)}
        if self.scores_outlook and forecasters:
            # An outlook is slow to score, so only one model's is: the default model's, or else the last one's.
            name = "net" if "net" in forecasters else list(forecasters)[-1]
            scores = score_outlooks(
                forecasters[name].model, days.ops, start, end, seed=self.seed, executor=days.executor
            )
            self.outlooks.append(scores.select(pl.lit(name).alias("model"), pl.all()))


def _milestones(at: Sequence[str] | str | None, event: Event) -> list[Milestone]:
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


def _without_future(days: Days) -> Days:
    """The days up to the last reported departure. Later flights are a schedule, and have no outcome to score yet."""
    if not days.flown:
        return days
    log_end = max(days.last_report, days.flown_span[1])
    return replace(days, end=min(days.end, log_end + TICK))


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
    """The stretches that are tested, before each of which the models are fitted."""
    length = min(timedelta(days=min(refit_days, timedelta.max.days)), end - start) if refit_days else end - start
    starts = [start + length * fold for fold in range(math.ceil((end - start) / length))]
    return [(first, min(first + length, end)) for first in starts]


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


def _mean_of_folds(outlooks: list[pl.DataFrame]) -> pl.DataFrame:
    """One table of the outlook's scores, in which each fold counts by its number of outlooks."""
    scores = pl.concat([pl.Schema({"model": pl.String(), **SCORES}).to_frame(), *outlooks])
    count = pl.col("outlooks")
    errors = pl.col(pl.Float64)
    weighted_mean = (errors * count).sum() / (errors.is_not_null() * count).sum()
    return scores.group_by("model", "by", "measure", maintain_order=True).agg(count.sum(), weighted_mean).fill_nan(None)
