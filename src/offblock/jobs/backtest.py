"""The job `backtest`: how far to trust the forecasts."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from offblock.core.errors import OffblockError
from offblock.core.files import check_table_name
from offblock.jobs.arguments import File, Files, Quantiles, Report, as_list, listed
from offblock.jobs.forecast_arguments import Event, FitsModels
from offblock.jobs.python_call import python_call
from offblock.jobs.request import Argument, Result

if TYPE_CHECKING:
    from offblock.evaluation.backtest_models import ModelChoice
    from offblock.evaluation.result import Backtest
    from offblock.ops.instants import Instant
    from offblock.readers.tables.table import TableSource


@dataclass(frozen=True)
class BacktestRequest(FitsModels["Backtest"]):
    """See how far to trust the forecasts: fit on earlier days, score on later ones.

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

    command = "backtest"

    source: Files
    _: KW_ONLY
    models: Annotated[
        "ModelChoice | Sequence[ModelChoice] | Mapping[str, ModelChoice]",
        Argument(
            "The models to compare, such as net, rule, base or a model's file.",
            "A,B",
            "A list, or a dictionary by name. A `Forecaster` is tested as it is. For your own, see `OwnModel`.",
            parse=listed,
        ),
    ] = ("rule", "net")
    event: Event = "offblock"
    cut: Annotated[
        "Instant | None",
        Argument("The first day that is not fitted on. By default, after 70% of the flights.", "DATE"),
    ] = None
    at: Annotated[
        Sequence[str] | str | None, Argument("Score only this moment, such as sobt-60.", "MILESTONE", repeats=True)
    ] = None
    refit_days: Annotated[int | None, Argument("Fit afresh every N days.", "N", typer={"min": 1})] = None
    against: Annotated[
        "TableSource | None",
        Argument(
            "Also score someone else's forecasts: the flight, as_of, and a time or quantiles.", "FILE", reads=True
        ),
    ] = None
    forecasts: Annotated[
        File | bool,
        Argument(
            "Write every scored forecast and outcome.",
            "FILE",
            "True keeps them in `Backtest.forecasts`, which is otherwise done for up to 50,000 flights.",
            writes=check_table_name,
        ),
    ] = None
    quantiles: Quantiles = (0.1, 0.5, 0.9)
    outlook: Annotated[
        bool | None, Argument("Whether to score the day's outlook. By default for offblock, if no moment is named.")
    ] = None
    report: Report = None

    @classmethod
    def from_command(cls, **named: Any) -> Self:
        """The command names a fitted model by its file, and has no use for forecasts that it does not write."""
        if "models" in named:
            named["models"] = {name: _kind_or_fitted(name) for name in named["models"]}
        return cls(forecasts=named.pop("forecasts", False), **named)

    def work(self) -> Result["Backtest"]:
        from offblock.core.export import write_table
        from offblock.core.workers import connected
        from offblock.evaluation.backtest import BacktestPlan, milestones_named
        from offblock.evaluation.backtest_models import BacktestModels
        from offblock.evaluation.given_forecasts import read_given_forecasts
        from offblock.forecast.events import Event
        from offblock.forecast.table import quantile_columns

        event = Event.named(self.event)
        models = BacktestModels.of(self.models, self.fit_settings(), event, milestones_named(self.at, event))
        quantile_columns(self.quantiles)
        if self.refit_days is not None and self.refit_days < 1:
            raise OffblockError("evaluation.refit_days", days=self.refit_days)
        reading = self.reading()
        plan = BacktestPlan(
            models,
            given={} if self.against is None else read_given_forecasts(self.against, event, reading),
            cut=self.cut,
            timezone=reading.timezone,
            moments_were_named=bool(self.at),
            refit_days=self.refit_days,
            quantiles=self.quantiles,
            keeps_forecasts=None if self.forecasts is None else bool(self.forecasts),
            scores_outlook=event is Event.OFFBLOCK and not self.at if self.outlook is None else self.outlook,
        )
        with connected(self.cluster) as executor:
            ops = self.record(self.source, inputs=[*as_list(self.inputs), *models.own_column_names] or None)
            found = plan.run(ops, executor)
        writers = {"forecasts": lambda path: write_table(found.forecasts, path)}
        return Result(found, to_dict=found.to_dict, page=found.page, writers=writers)


def _kind_or_fitted(name: str) -> "ModelChoice":
    """The model in the file of this name, unless it is the name of a kind of model."""
    from offblock.forecast.forecaster import load
    from offblock.forecast.registry import MODELS

    return load(name) if name not in MODELS and (Path(name).suffix or Path(name).is_file()) else name


backtest = python_call(BacktestRequest)
