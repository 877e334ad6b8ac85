"""The job `demo`: a backtest, and perhaps the board, on a simulated airline."""

import sys
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated, Any

from offblock.core.messages import audience, text
from offblock.jobs.arguments import Port, Report, Seed
from offblock.jobs.backtest import BacktestRequest
from offblock.jobs.python_call import python_call
from offblock.jobs.request import Argument, Request, Result
from offblock.jobs.serve import ServeRequest

if TYPE_CHECKING:
    from offblock.evaluation.result import Backtest
    from offblock.forecast.forecaster import Forecaster
    from offblock.ops.operations import Operations

TEST_DAYS = 8
MOMENTS = ("sobt-60", "aibt", "boarding_start")
SPEED = 2
"""Of the replay. It leaves a visitor time to read a plan before the day overtakes it."""


@dataclass(frozen=True, kw_only=True)
class DemoRequest(Request["Backtest"]):
    """Try offblock on four weeks of a simulated airline: fit, backtest and a departure board.

    Returns
    -------
    Backtest
        Its `models` are fitted, and ready to forecast.

    Examples
    --------
    >>> import offblock
    >>> offblock.demo().plot()  # doctest: +SKIP
    """

    command = "demo"
    has_json = False

    serve: Annotated[bool, Argument("Then run the live board on a bad day of that airline.")] = False
    port: Port = 8000
    report: Report = None
    seed: Seed = 0

    @cached_property
    def airline(self) -> "Operations":
        from offblock.simulation import simulate

        return simulate(seed=self.seed)

    def work(self) -> Result["Backtest"]:
        from offblock.forecast.days import Days
        from offblock.forecast.forecaster import Forecaster

        if audience().uses_command:
            print(text("simulation.demo_begins"), file=sys.stderr)
        cut = (Days.of(self.airline).end - timedelta(days=TEST_DAYS)).replace(hour=0, minute=0, second=0)
        result = BacktestRequest(self.airline, cut=cut, at=MOMENTS, seed=self.seed).work()
        model = result.value.models["net"]
        assert isinstance(model, Forecaster)
        return replace(result, afterwards=partial(self._serve_bad_day, model, cut) if self.serve else None)

    def _serve_bad_day(self, model: "Forecaster", learned_until: datetime) -> None:
        from offblock.simulation.bad_day import bad_day

        day = bad_day(self.airline, since=learned_until)
        tables: dict[str, Any] = day.tables
        where_and_when: dict[str, Any] = {"apron": day.airport, "start": day.at, "speed": SPEED}
        ServeRequest(model, replay=day.ops, port=self.port, browse=True, **where_and_when, **tables).run()


demo = python_call(DemoRequest)
