"""Scoring one period of a backtest: every model forecasts its flights at every moment."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl
from polars import col

from offblock.core import scores
from offblock.core.arrays import Bools, Floats
from offblock.core.distribution import Distribution
from offblock.core.messages import text
from offblock.core.progress import track
from offblock.core.workers import in_threads
from offblock.evaluation.given_forecasts import GivenForecasts
from offblock.evaluation.quantile_forecast import QuantileForecast
from offblock.evaluation.scored_models import LOGGED_ESTIMATES, Answers, FittedModel, Peer, ScoredModel
from offblock.evaluation.tally import Tally
from offblock.forecast.cases import Cases, Period
from offblock.forecast.events import Event
from offblock.forecast.moments import Milestone
from offblock.forecast.outcomes import ended_cancelled, outcomes, outcomes_of
from offblock.forecast.protocol import Model
from offblock.forecast.table import LATE_AFTER_MIN, LEVEL_LIMITS_MIN, LEVELS, quantile_columns
from offblock.ops.hindsight import final_values
from offblock.ops.instants import DAY_MIN, to_times
from offblock.ops.schema import KEY
from offblock.outlook.scoring import outlook_errors

AS_OF = "as_of"
"""The name of the moment at which someone else's forecasts were issued, whenever that was."""

LEADS_MIN = (360, 240, 180, 120, 90, 60, 30, 15, 0, -15, -30)
LEAD_FLIGHTS = 5000
"""About this many of a period's flights are forecast at each of these times before SOBT, for the chart by lead time."""

BATCH = 50_000
"""The scores of this many cases are worked out at a time, which bounds the memory."""

SUBSET_FACETS = ("all", "chance", "level")
ALL_FACETS = (*SUBSET_FACETS, "airport", "carrier", "day", "pit")
"""The ways in which scores are split, for a subset of the flights and for all. `chance` is the chance of being late,
`level` is the cell of the confusion matrix, and `pit` is the tenth of its forecast in which the outcome fell."""


@dataclass(frozen=True)
class OutlookScorer:
    """Scores the outlooks of a period's mornings.

    This goes with the period's other scores, since both need the model's errors on the same last days.
    """

    model: Model
    mornings: Sequence[datetime]
    seed: int

    def __call__(self, period: Period) -> Tally:
        own = [at for at in self.mornings if period.start <= at < period.end]
        errors = (outlook_errors(self.model, period.record, at, self.seed) for at in own)
        return Tally(outlooks=tuple(track(errors, text("outlook.scoring"), total=len(own))))


@dataclass(frozen=True)
class Scorer:
    """Called with a period, it gives the period's tally. No case is earlier than the minute `fitted_at`."""

    models: Mapping[str, ScoredModel]
    given: Mapping[str, GivenForecasts]
    """Forecasts that were made elsewhere. Like the log's own TOBT, each is a *peer*, which covers only some cases.
    The models are scored again on just those, as the subset `with NAME`."""
    event: Event
    moments: Sequence[Milestone]
    fitted_at: float
    quantiles: Sequence[float] | None
    """The levels in the table of every scored forecast, or None if that table is not wanted."""
    outlooks: OutlookScorer | None

    def __call__(self, period: Period) -> Tally:
        works: list[Callable[[Period], Tally]] = [*filter(None, [self.outlooks]), self._forecasts]
        # A user's own model is called from the user's own thread, and keeps the threads of its libraries.
        if all(isinstance(model, FittedModel) for model in self.models.values()):
            return Tally.total(in_threads(lambda work: work(period), works, count=period.timeline.threads))
        return Tally.total(work(period) for work in works)

    def _forecasts(self, period: Period) -> Tally:
        parts = [self._flight_counts(period)]
        for moment in self.moments:
            cases = self._scorable(moment.cases(period, self.event))
            parts += self._at_moment(cases, str(moment), LOGGED_ESTIMATES[self.event] | dict(self.given))
        for name, forecasts in self.given.items():
            parts += self._at_moment(self._scorable(forecasts.cases(period)), AS_OF, {name: forecasts})
        return Tally.total([*parts, *self._by_lead_time(period)])

    def _flight_counts(self, period: Period) -> Tally:
        own = period.holds_for(self.event)
        cancelled = final_values(period.timeline, "cancelled")[own] > 0
        unreported = np.isnan(outcomes(period, self.event)[own]) & ~cancelled
        return Tally(scheduled=len(cancelled), cancelled=int(cancelled.sum()), unreported=int(unreported.sum()))

    def _scorable(self, cases: Cases) -> Cases:
        """The cases whose fate is known: they have an outcome, or were cancelled."""
        return cases[(~np.isnan(outcomes_of(cases)) | ended_cancelled(cases)) & (cases.now >= self.fitted_at)]

    def _at_moment(self, cases: Cases, moment: str, peers: Mapping[str, Peer]) -> Iterator[Tally]:
        if not len(cases):
            return
        facts = _facts(cases)
        covered = {name: covers for name, peer in peers.items() if (covers := peer.covers(cases)).any()}
        for name, model in self.models.items():
            answers = model.answer(cases, moment)
            scored = _scored(facts, answers, moment, name)
            if moment != AS_OF:
                yield Tally.of_errors(scored, "all", ALL_FACETS)
                yield Tally.of_errors(scored.filter("unswapped"), "unswapped", SUBSET_FACETS)
            # In a plain log a cancelled flight has often lost its aircraft, and so never reaches the other milestones.
            if moment.startswith("sobt"):
                yield Tally.of_cancellations(scored)
            for peer_name, covers in covered.items():
                yield Tally.of_errors(scored.filter(covers), f"with {peer_name}", SUBSET_FACETS)
            yield self._forecast_rows(cases, answers, scored)
        for name, covers in covered.items():
            answers = peers[name].answer(cases[covers], moment)
            scored = _scored(facts.filter(covers), answers, moment, name)
            yield Tally.of_errors(scored, f"with {name}", SUBSET_FACETS)
            yield self._forecast_rows(cases[covers], answers, scored)

    def _by_lead_time(self, period: Period) -> Iterator[Tally]:
        """Users' own models are left out, since they have learned only the backtest's moments."""
        operated = np.flatnonzero(period.holds & ~np.isnan(outcomes(period, self.event)))
        rows = np.repeat(operated[:: 1 + len(operated) // LEAD_FLIGHTS], len(LEADS_MIN))
        now = period.timeline.sobt[rows] - np.resize(LEADS_MIN, len(rows))
        cases = self._scorable(period.cases(rows, now, self.event))
        if not len(cases):
            return
        facts = _facts(cases)
        for name, model in self.models.items():
            if isinstance(model, FittedModel):
                answers = Answers(model.model.predict(cases).delay)
                yield Tally.of_errors(_scored(facts, answers, "any", name), "all", ["lead"])

    def _forecast_rows(self, cases: Cases, answers: Answers, scored: pl.DataFrame) -> Tally:
        if self.quantiles is None:
            return Tally()
        levels = quantile_columns(self.quantiles)
        flights = cases.timeline.legs.select(KEY)[cases.rows].with_columns(cases.destination)
        table = flights.with_columns(
            *scored.select("moment", "model"),
            to_times(cases.now).alias("as_of"),
            to_times(cases.due + scored["median"].to_numpy()).alias(self.event.value),
            *(pl.Series(name, answers.delay.quantile(level).round(3)) for name, level in levels.items()),
            *scored.select("p_late", "p_cancel", "outcome", "cancelled", "crps"),
        )
        return Tally(forecasts=(table,))


def _facts(cases: Cases) -> pl.DataFrame:
    """What happened to each case, and the groups to which it belongs."""
    legs = cases.timeline.legs
    local_sobt = cases.period.local_sobt[cases.rows]
    return pl.DataFrame(
        {
            "outcome": pl.Series(outcomes_of(cases), nan_to_null=True),
            "cancelled": ended_cancelled(cases),
            "airport": legs[cases.event.airport].gather(cases.rows),
            "carrier": legs["carrier"].gather(cases.rows),
            "day": pl.Series(np.where(np.isnan(local_sobt), cases.due, local_sobt) // DAY_MIN).cast(pl.Int32),
            "lead": pl.Series(np.round(cases.sobt - cases.now)).cast(pl.Int32, strict=False),
            # The flights that kept their planned aircraft are also scored as a subset of their own.
            "unswapped": ~_swapped(cases),
        }
    ).with_columns(col("day").cast(pl.Date))


def _scored(facts: pl.DataFrame, answers: Answers, moment: str, model: str) -> pl.DataFrame:
    """The facts of each case, beside the forecast and its scores."""
    if answers.outcome is not None:
        facts = facts.with_columns(outcome=pl.Series(answers.outcome, nan_to_null=True))
    # A cancelled flight has no outcome. It is scored as if on time, and that score is then blanked.
    outcome = facts["outcome"].fill_null(0).to_numpy()
    random = np.random.default_rng(0)
    batches = [slice(first, first + BATCH) for first in range(0, len(facts), BATCH)]
    figures = pl.concat(_figures(answers.delay[rows], outcome[rows], random) for rows in batches)
    return facts.hstack(figures).with_columns(
        moment=pl.lit(moment),
        model=pl.lit(model),
        p_cancel=pl.lit(None, pl.Float64)
        if answers.p_cancel is None
        else pl.Series(answers.p_cancel, dtype=pl.Float64),
        crps=pl.when(col("outcome").is_not_null()).then("crps"),
    )


def _figures(delay: Distribution | QuantileForecast, outcome: Floats, random: np.random.Generator) -> pl.DataFrame:
    """`level` numbers the cell of the confusion matrix: the actual delay level's row, and the likeliest's column."""
    chances_over = [delay.chance_over(limit) for limit in LEVEL_LIMITS_MIN]
    level_chances = -np.diff([np.ones(len(delay)), *chances_over, np.zeros(len(delay))], axis=0)
    has_range = isinstance(delay, Distribution) or not delay.is_single_time
    in_range = (delay.quantile(0.1) <= outcome) & (outcome <= delay.quantile(0.9))
    return pl.DataFrame(
        {
            "median": delay.median(),
            "crps": scores.crps(delay, outcome) if isinstance(delay, Distribution) else delay.crps(outcome),
            "cover80": in_range * 1.0 if has_range else np.nan,
            "pit": scores.pit(delay, outcome, random) if has_range else np.nan,
            "p_late": delay.chance_over(LATE_AFTER_MIN),
            "level": np.searchsorted(LEVEL_LIMITS_MIN, outcome) * len(LEVELS) + level_chances.argmax(0),
        }
    )


def _swapped(cases: Cases) -> Bools:
    """Whether the aircraft changed: an update says so, or its legs overlap on paper, as no plan would have them."""
    timeline = cases.timeline
    rotations = cases.period.rotations
    in_the_end = cases.due + np.nan_to_num(outcomes_of(cases))
    aircraft_change = (
        final_values(timeline, "registration")[cases.rows] - timeline.fact("registration").values[cases.rows]
    )
    was_updated = np.abs(aircraft_change) > 0
    inbound_overlaps = timeline.sibt[rotations.previous(cases.rows, in_the_end)] > cases.sobt
    next_leg_overlaps = timeline.sobt[rotations.following(cases.rows, in_the_end)] < timeline.sibt[cases.rows]
    return np.asarray(was_updated | inbound_overlaps | next_leg_overlaps)
