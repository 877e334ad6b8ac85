"""What an outlook needs of a log, and what its reader must be told of it."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from offblock.core.messages import Message
from offblock.forecast.about import model_facts, weather_fact
from offblock.forecast.days import TICK
from offblock.forecast.events import Event
from offblock.forecast.forecaster import Forecaster
from offblock.forecast.selection import Selection
from offblock.ops.record import Record
from offblock.ops.schema import KEY
from offblock.ops.timeline import Timeline
from offblock.outlook.recent_days import RECENT
from offblock.outlook.result import MOST_HOURS, Outlook
from offblock.readers.settings import NeededDays
from offblock.report.about import About, Words


def needed_days(model: Forecaster, at: datetime) -> NeededDays | None:
    """The days of a long log on which an outlook at this instant can depend."""
    of_forecasts = model.needed_days(Selection(Event.OFFBLOCK, at, hours=MOST_HOURS))
    return of_forecasts and of_forecasts._replace(start=min(of_forecasts.start, at - RECENT))


def needed_days_of_forecasts(model: Forecaster, selection: Selection) -> NeededDays | None:
    """Those on which forecasts at an instant can depend, if they allow for disruptions."""
    assert isinstance(selection.when, datetime)
    own, of_scenarios = model.needed_days(selection), needed_days(model, selection.when)
    if own is None or of_scenarios is None:
        return None
    # The scenarios read the two weeks before the last full hour.
    start = min(own.start, of_scenarios.start - timedelta(hours=1))
    return own._replace(start=start, end=max(own.end, of_scenarios.end))


def described(day: Outlook, model: Forecaster, ops: Record, filters: Mapping[Words, object]) -> Outlook:
    """The outlook, with what it is about and with the cautions on its model and its connections."""
    end = day.at + timedelta(hours=day.hours)
    simulated = model.simulated or ops.simulated
    facts: dict[Words, object] = {
        **model_facts(model),
        **weather_fact(model.model, ops, set(day.legs.table.filter("counted")["origin"]), day.at, day.at),
        Message("outlook.scenarios"): day.scenarios.count,
    }
    about = About.of(ops, filters=filters, period=(day.at, end), facts=facts)
    timeline = Timeline(ops.between(day.at, end + TICK))
    counted = timeline.legs.with_row_index().join(day.legs.table.filter("counted"), KEY, "semi")["index"].to_numpy()
    cautions = [*day.cautions, *_connection_cautions(day), *model.hindsight_cautions(timeline, counted)]
    return replace(day, simulated=simulated, about=replace(about, simulated=simulated), cautions=cautions)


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
