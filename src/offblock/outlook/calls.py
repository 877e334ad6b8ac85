"""The Python calls behind the commands `outlook` and `advise`."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Unpack

from offblock.core.errors import OffblockError
from offblock.core.export import check_table_name
from offblock.core.files import spare_sources
from offblock.core.messages import Message
from offblock.core.workers import connected
from offblock.forecast.calls import forecaster_of
from offblock.forecast.events import Event
from offblock.forecast.forecaster import Forecaster
from offblock.forecast.selection import Selection
from offblock.forecast.table import QUANTILES, quantile_columns
from offblock.ops.airports import iata, zone_of
from offblock.ops.export import write_with_local_times
from offblock.ops.instants import Instant, instant
from offblock.outlook.advice import Advice
from offblock.outlook.connections import read_connections
from offblock.outlook.recent_days import RECENT
from offblock.outlook.result import ADVICE_HOURS, HOURS, MOST_HOURS, SCENARIOS, Outlook, check_size
from offblock.outlook.tables import check_grouping
from offblock.readers import Archive, ReadingOptions, Settings, Source, record, timezone_of
from offblock.readers.kinds import singles
from offblock.readers.tables.table import TableSource
from offblock.report.about import About

KNOCK_ON_HOURS = 18
"""Advice follows each aircraft this much further than the departures that it acts on, to the end of the day."""

MOST_ADVICE_HOURS = MOST_HOURS - KNOCK_ON_HOURS


def outlook(
    model: Forecaster | str | Path,
    source: Source | Archive,
    *,
    at: Instant | None = None,
    hours: float = HOURS,
    by: str = "all",
    connections: TableSource | None = None,
    quantiles: Sequence[float] = QUANTILES,
    carrier: str | None = None,
    airport: str | None = None,
    scenarios: int = SCENARIOS,
    seed: int = 0,
    cluster: str | None = None,
    out: str | Path | None = None,
    flights_out: str | Path | None = None,
    connections_out: str | Path | None = None,
    report: str | Path | None = None,
    **reading: Unpack[ReadingOptions],
) -> Outlook:
    """Forecast the day ahead as a whole: late flights, cancellations and minutes of delay, each with its range.

    Parameters
    ----------
    model
        A fitted model, the path of one, or "base".
    source
        The flights up to `at` and the schedule after it: paths, frames, or what `offblock.read` gave.
        The two weeks before `at` show how much one day differs from the next.
    at
        The instant; by default, now. Nothing that became known after it is used.
    hours
        The outlook covers the departures due after `at` and up to this many hours later, 48 at most.
    by
        How `table` groups the departures: "all", "airport", "carrier" or "hour".
    connections
        A table of connecting passengers or crews; see `read_connections`.
    quantiles
        The levels of the quantiles in `table`.
    carrier, airport
        Count only the departures of this carrier, or from this airport.
    scenarios
        How many possible futures to draw.
    seed
        The same seed gives the same result.
    cluster
        The address of a Dask scheduler on which to draw the scenarios. The result is the same.
    out, flights_out, connections_out, report
        Also write the totals, every departure, every connection, or the page to these files.
    **reading
        How to read the files, as for `offblock.read`. `timezone` also holds for an `at` that names no zone.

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
    if connections_out and connections is None:
        raise OffblockError("outlook.no_connections")
    for table_file in filter(None, (out, flights_out, connections_out)):
        check_table_name(Path(table_file))
    spare_sources([out, flights_out, connections_out, report], [model, *singles([source]), connections])
    check_size(hours, scenarios)
    check_grouping(by)
    quantile_columns(quantiles)
    now = _instant(at, timezone_of(**reading), airport)
    day_first = Settings.of(**reading).day_first
    given_connections = None if connections is None else read_connections(connections, day_first=day_first)
    fitted = forecaster_of(model)
    ops = record(source, settings=with_needed_days(Settings.of(**reading), fitted, now, airport))
    if ops.span is None:
        raise OffblockError("outlook.empty_log")
    with connected(cluster) as executor:
        result = Outlook.of(
            fitted.model,
            ops,
            now,
            hours=hours,
            scenarios=scenarios,
            seed=seed,
            carrier=carrier,
            airport=airport,
            executor=executor,
        )

    end = now + timedelta(hours=hours)
    simulated = fitted.simulated or ops.simulated
    about = About.of(
        ops,
        [source],
        filters={Message("report.carrier"): carrier, Message("report.airport"): airport},
        period=(now, end),
        facts={
            Message("report.model"): fitted.name,
            Message("report.training_period"): (fitted.first, fitted.last),
            Message("outlook.scenarios"): scenarios,
        },
    )
    result = replace(
        result,
        simulated=simulated,
        about=replace(about, simulated=simulated),
        by=by,
        quantiles=quantiles,
        given_connections=given_connections,
    )
    cautions = [*result.cautions, *_connection_cautions(result)]
    if result.legs.table["counted"].any() and fitted.first <= now + (end - now) / 2 <= fitted.last:
        cautions.append(Message("outlook.learned_these_days"))
    result = replace(result, cautions=cautions)
    for path, table_of in ((out, result.totals), (flights_out, result.flights), (connections_out, result.connections)):
        if path:
            write_with_local_times(table_of(), Path(path))
    if report:
        result.to_html(report)
    return result


def advise(
    model: Forecaster | str | Path,
    source: Source | Archive,
    *,
    at: Instant | None = None,
    hours: float = ADVICE_HOURS,
    interchangeable: bool = False,
    same_night_stop: bool = False,
    connections: TableSource | None = None,
    carrier: str | None = None,
    airport: str | None = None,
    scenarios: int = SCENARIOS,
    seed: int = 0,
    out: str | Path | None = None,
    **reading: Unpack[ReadingOptions],
) -> Advice:
    """Find the aircraft swaps that save most delay, and the short holds that save most connecting passengers.

    Aircraft are swapped only within a carrier and an aircraft type. Crews, maintenance and stands are not known.

    Parameters
    ----------
    model, source, at, scenarios, seed, **reading
        As for `offblock.outlook`.
    hours
        Act on the departures that are due within this many hours, 30 at most.
    interchangeable
        Let a carrier's aircraft of unknown type replace one another.
    same_night_stop
        Advise only swaps after which each aircraft ends its day at the same airport as planned.
    connections
        A table of connecting passengers; see `read_connections`. Holds are advised only with it.
    carrier, airport
        Act only on the departures of this carrier, or from this airport.
    out
        Also write the table of actions to this file.

    Returns
    -------
    Advice
        Its `table` has a row for each action, best first. They can all be made together.

    Examples
    --------
    >>> import offblock
    >>> ops = offblock.simulate(days=4, aircraft=12, apron=False)
    >>> advice = offblock.advise(offblock.fit(ops, model="rule"), ops, at="2024-01-11T18:00Z")
    >>> advice.table.columns[:3]
    ['action', 'carrier', 'number']
    """
    if not 0 < hours <= MOST_ADVICE_HOURS:
        raise OffblockError("outlook.hours_out_of_range", most=MOST_ADVICE_HOURS)
    if out:
        check_table_name(Path(out))
    spare_sources([out], [model, *singles([source]), connections])
    day = outlook(
        model,
        source,
        at=at,
        hours=hours + KNOCK_ON_HOURS,
        connections=connections,
        carrier=carrier,
        airport=airport,
        scenarios=scenarios,
        seed=seed,
        **reading,
    )
    advice = day.advise(hours=hours, interchangeable=interchangeable, same_night_stop=same_night_stop)
    if out:
        write_with_local_times(advice.table, Path(out))
    return advice


def with_needed_days(reading: Settings, model: Forecaster, at: Instant | None, airport: str | None) -> Settings:
    """The settings, so that of a long log only the days are read on which an outlook at this instant can depend."""
    now = _instant(at, reading.timezone, airport)
    of_forecasts = model.needed_days(Selection(Event.OFFBLOCK, now, hours=MOST_HOURS))
    needed = of_forecasts and of_forecasts._replace(start=min(of_forecasts.start, now - RECENT))
    return reading.overridden(needed_days=needed)


def _instant(at: Instant | None, timezone: str | None, airport: str | None) -> datetime:
    if not at:
        return datetime.now(UTC).replace(microsecond=0)
    zone = zone_of(iata(airport or "")) if timezone == "local" else timezone
    return instant(at, Message("forecast.argument_at"), zone)


def _connection_cautions(result: Outlook) -> list[Message]:
    if result.given_connections is None:
        return []
    table = result.connections()
    unmatched = table.filter(table["status"] != "matched")
    if unmatched.is_empty():
        return []
    inbound, outbound, status = unmatched.select("inbound", "outbound", "status").row(0)
    example = Message(f"outlook.{status}", inbound=inbound[:40], outbound=outbound[:40])
    return [Message("outlook.connections_unmatched", count=len(unmatched), rows=len(table), example=example)]
