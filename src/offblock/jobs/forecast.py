"""The job `forecast`: when each flight will leave or arrive."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from offblock.core.errors import OffblockError
from offblock.core.messages import Message, audience
from offblock.jobs.arguments import End, Quantiles, Report, Start, TableOut
from offblock.jobs.forecast_arguments import DISRUPTIONS, Event, EventAirport, Hours, UsesModel, forecaster_of
from offblock.jobs.python_call import python_call
from offblock.jobs.request import Argument, Result

if TYPE_CHECKING:
    import polars as pl

    from offblock.forecast.forecaster import Forecaster
    from offblock.forecast.selection import Selection
    from offblock.ops.instants import Instant
    from offblock.ops.record import Record
    from offblock.outlook.disruptions import DisruptionSource


@dataclass(frozen=True, kw_only=True)
class ForecastRequest(UsesModel["pl.DataFrame"]):
    """Forecast when each flight will leave or arrive, and why.

    An instant gives every flight whose event is still to come and is due within six hours. A milestone gives each
    flight as of its own moment. The times hold if the flight operates. At an instant, the forecasts allow for the
    disruptions that are given, and for those that had been declared by then in an event store that is read.

    Returns
    -------
    polars.DataFrame
        A row for each flight. What its reader should know, such as that the input is old, comes as warnings.

    Examples
    --------
    >>> import offblock
    >>> "takeoff" in offblock.forecast(offblock.simulate(days=2, aircraft=6), at="aobt", event="takeoff")
    True
    """

    command = "forecast"
    warns = True

    event: Event = "offblock"
    at: Annotated[
        "Instant | None",
        Argument("An instant, by default now. Or a milestone: sobt-60, sobt+15, aibt, aobt, boarding_start.", "WHEN"),
    ] = None
    hours: Hours = None
    start: Start = None
    end: End = None
    airport: EventAirport = None
    disruptions: Annotated["DisruptionSource | None", DISRUPTIONS] = None
    quantiles: Quantiles = (0.1, 0.5, 0.9)
    late_after: Annotated[float, Argument("Late means more minutes than this.", "MIN", typer={"min": 0})] = 15
    out: TableOut = None
    report: Report = None

    def work(self) -> Result["pl.DataFrame"]:
        from offblock.core.export import as_text_times
        from offblock.forecast.selection import Selection
        from offblock.ops.export import write_with_local_times

        reading = self.reading()
        selection = Selection.read(
            **self.pick("event", "at", "hours", "start", "end", "airport"), timezone=reading.timezone
        )
        model = forecaster_of(self.model)
        model.check_event(selection.event)
        model, ops, left_out = self._with_disruptions(model, selection)
        forecasts = model.forecasts(ops, selection, self.quantiles, self.late_after)
        forecasts = replace(forecasts, cautions=[*left_out, *forecasts.cautions])
        table = forecasts.table
        simulated = model.simulated or ops.simulated

        def to_dict() -> dict[str, Any]:
            return {
                "simulated": simulated,
                "cautions": [caution.to_dict() for caution in forecasts.cautions],
                "disruptions": [str(disruption) for disruption in forecasts.disruptions],
                "forecasts": as_text_times(table).to_dicts(),
            }

        period = selection.period_message() if selection.zone else None
        understood = [period, *forecasts.disruptions] if audience().uses_command else []
        wrote = "forecast.wrote_simulated_forecasts" if simulated else "forecast.wrote_forecasts"
        return Result(
            table,
            cautions=[*filter(None, understood), *forecasts.cautions],
            to_dict=to_dict,
            page=partial(model.forecast_page, forecasts, ops, selection, self.late_after),
            writers={"out": partial(write_with_local_times, table)},
            wrote={"out": Message(wrote, path=self.out, count=len(table))},
            simulated=simulated,
        )

    def _with_disruptions(
        self, model: "Forecaster", selection: "Selection"
    ) -> "tuple[Forecaster, Record, list[Message]]":
        """The model that allows for them, the flights that it needs, and cautions on any that are left out."""
        from offblock.readers.kinds import stores_among

        reading, when = self.reading(), selection.when
        if self.disruptions is None and not stores_among([self.source]):
            return model, model.reading_for(self.source, selection, reading), []

        from offblock.forecast.moments import Milestone
        from offblock.outlook.day_ahead import needed_days_of_forecasts
        from offblock.outlook.declared import disruptions_at, milestone_cautions
        from offblock.outlook.disrupted_model import DisruptedModel
        from offblock.readers import record

        if isinstance(when, Milestone):
            if self.disruptions is not None:
                raise OffblockError("disruptions.not_at_a_milestone", at=str(when))
            return model, model.reading_for(self.source, selection, reading), milestone_cautions(self.source)
        disruptions = disruptions_at(when, self.disruptions, reading, self.source)
        reading = reading.overridden(needed_days=needed_days_of_forecasts(model, selection))
        ops = record(self.source, model.inputs, settings=reading)
        if not disruptions:
            return model, ops, list(disruptions.cautions)
        return replace(model, model=DisruptedModel(model.model, disruptions, model.minimum_turns)), ops, []


forecast = python_call(ForecastRequest)
