"""The job `outlook`: the day ahead, from scenarios."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Annotated

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.jobs.arguments import Airport, Carrier, Cluster, File, Quantiles, Report, Seed, TableOut, table_file
from offblock.jobs.forecast_arguments import DISRUPTIONS, UsesModel, forecaster_of
from offblock.jobs.python_call import python_call
from offblock.jobs.request import Argument, Result, Value

if TYPE_CHECKING:
    import polars as pl

    from offblock.ops.instants import Instant
    from offblock.outlook.disruptions import Disruptions, DisruptionSource
    from offblock.outlook.result import Outlook
    from offblock.readers.tables.table import TableSource


@dataclass(frozen=True, kw_only=True)
class LooksAhead(UsesModel[Value]):
    """A request whose job draws scenarios of the day ahead."""

    at: Annotated["Instant | None", Argument("Use only what was known then. By default, now.", "TIME")] = None
    connections: Annotated[
        "TableSource | None",
        Argument("Columns inbound, outbound, minimum_connection and passengers.", "TABLE", reads=True),
    ] = None
    disruptions: Annotated["DisruptionSource | None", DISRUPTIONS] = None
    carrier: Carrier = None
    airport: Airport = None
    scenarios: Annotated[int, Argument("How many possible futures to draw.", "N")] = 500
    seed: Seed = 0

    def as_of(self, airport: str | None = None) -> datetime:
        """The instant of `at`, or else now. A local time is that of this airport, the request's or the station."""
        from offblock.ops.airports import iata, zone_of
        from offblock.ops.instants import instant

        if not self.at:
            return datetime.now(UTC).replace(microsecond=0)
        reading = self.reading()
        place = iata(airport or self.airport or reading.station or "")
        zone = zone_of(place) if reading.timezone == "local" else reading.timezone
        return instant(self.at, Message("forecast.argument_at"), zone)

    def given_disruptions(self) -> "Disruptions | None":
        """Those of the argument, and those that had been declared by the instant in an event store that is read."""
        from offblock.outlook.declared import disruptions_at

        disruptions = disruptions_at(self.as_of(), self.disruptions, self.reading(), self.source)
        return disruptions if disruptions or disruptions.cautions or self.disruptions is not None else None

    def day_ahead(self, hours: float, cluster: str | None = None) -> "Outlook":
        from offblock.core.workers import connected
        from offblock.outlook.connections import read_connections
        from offblock.outlook.day_ahead import described, needed_days
        from offblock.outlook.result import Outlook, check_size

        check_size(hours, self.scenarios)
        at, reading = self.as_of(), self.reading()
        given = None if self.connections is None else read_connections(self.connections, day_first=reading.day_first)
        disruptions = self.given_disruptions()
        model = forecaster_of(self.model)
        ops = self.record(self.source, needed_days=needed_days(model, at))
        if ops.span is None:
            raise OffblockError("outlook.empty_log")
        with connected(cluster) as executor:
            chosen = self.pick("scenarios", "seed", "carrier", "airport")
            chosen["disruptions"] = disruptions
            day = Outlook.of(
                model.model, ops, at, hours=hours, minimum_turns=model.minimum_turns, executor=executor, **chosen
            )
        filters: dict[str | Message, object] = {
            Message("report.carrier"): self.carrier,
            Message("report.airport"): self.airport,
        }
        return described(replace(day, given_connections=given), model, ops, filters)

    def with_tables(self, result: Result[Value], **tables: "Callable[[], pl.DataFrame]") -> Result[Value]:
        """The result, with those of these tables that were asked for."""
        from offblock.ops.export import write_with_local_times

        paths = self.outputs()
        asked = {name: table_of() for name, table_of in tables.items() if name in paths}
        wrote = "outlook.wrote_simulated" if result.simulated else "outlook.wrote"
        return replace(
            result,
            writers={name: partial(write_with_local_times, table) for name, table in asked.items()},
            wrote={name: Message(wrote, path=paths[name], count=len(table)) for name, table in asked.items()},
        )


@dataclass(frozen=True, kw_only=True)
class OutlookRequest(LooksAhead["Outlook"]):
    """Forecast the day ahead: late flights, cancellations and missed connections, with ranges.

    The files hold the flights up to the instant, and the schedule after it. The two weeks before it show how much one
    day differs from the next. A flight is late if it operates and leaves more than 15 minutes after its scheduled time.

    Returns
    -------
    Outlook
        Its `table` holds the totals. Its methods give flights, connections, what-ifs and advice.

    Examples
    --------
    >>> import offblock
    >>> ops = offblock.simulate(days=4, aircraft=12, apron=False)
    >>> day = offblock.outlook(offblock.fit(ops, model="rule"), ops, at="2024-01-11T11:00Z", by="carrier")
    >>> day.table["carrier"].to_list()
    ['XA', 'XB']
    """

    command = "outlook"

    hours: Annotated[float, Argument("Count the departures due within this time; 48 at most.", "N")] = 24
    by: Annotated[str, Argument("Group the departures by all, airport, carrier or hour.", "GROUP")] = "all"
    quantiles: Quantiles = (0.1, 0.5, 0.9)
    out: TableOut = None
    flights_out: Annotated[File, table_file("Write every departure, ranked by the delay that it passes on.")] = None
    connections_out: Annotated[File, table_file("Write each connection's chance of being missed.")] = None
    report: Report = None
    cluster: Cluster = None

    def work(self) -> Result["Outlook"]:
        from offblock.forecast.table import quantile_columns
        from offblock.outlook.tables import check_grouping

        if self.connections_out and self.connections is None:
            raise OffblockError("outlook.no_connections")
        check_grouping(self.by)
        quantile_columns(self.quantiles)
        day = replace(self.day_ahead(self.hours, self.cluster), by=self.by, quantiles=self.quantiles)
        result = Result(day, day.cautions, day.to_dict, day.page, simulated=day.simulated)
        return self.with_tables(result, out=day.totals, flights_out=day.flights, connections_out=day.connections)


outlook = python_call(OutlookRequest)
