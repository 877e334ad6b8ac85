"""What `offblock forecast` prints in a terminal."""

from datetime import datetime, timedelta
from typing import Any

import polars as pl

from offblock.cli.output import say, show_table
from offblock.core.messages import text
from offblock.forecast.events import Event
from offblock.forecast.flights_shown import event_of, for_people
from offblock.forecast.reasons import GROUNDED
from offblock.forecast.stakes import worst_first
from offblock.jobs.forecast import ForecastRequest
from offblock.jobs.request import Result
from offblock.ops.airports import zone_of
from offblock.ops.local_time import local_time

MOST_ROWS = 40


def show(request: ForecastRequest, result: Result[pl.DataFrame]) -> None:
    if len(result.value) and not request.out:
        show_forecasts(result.value, simulated=result.simulated)


def show_forecasts(forecasts: pl.DataFrame, *, simulated: bool, most: int = MOST_ROWS) -> None:
    """Print flights in each airport's local time. Of a long list, only the worst are shown."""
    event = event_of(forecasts)
    shown = worst_first(for_people(forecasts)).head(most).sort(event.due, "carrier", "number")
    shown = shown.with_columns(is_grounded=GROUNDED)
    airport = forecasts[event.airport][0] if forecasts[event.airport].n_unique() == 1 else None
    instant = forecasts["as_of"][0] if forecasts["as_of"].n_unique() == 1 else None
    lines = pl.DataFrame([_line(row, event, dated=instant is None) for row in shown.iter_rows(named=True)])
    if airport:
        lines = lines.drop(text(f"forecast.heading_{event.airport}"))
    show_table(lines, _title(event, airport, instant, simulated=simulated))
    if len(shown) < len(forecasts):
        say(text("forecast.most_at_stake", shown=len(shown), count=len(forecasts)))


def _title(event: Event, airport: str | None, instant: datetime | None, *, simulated: bool) -> str:
    flights = "arrivals" if event.is_arrival else "departures"
    title = text(f"forecast.simulated_{flights}" if simulated else f"forecast.{flights}")
    if airport:
        code = "forecast.arrivals_at" if event.is_arrival else "forecast.departures_from"
        title = text(code, title=title, airport=airport)
    if instant:
        title = text("forecast.title_as_of", title=title, time=local_time(instant, airport or ""))
    return text("forecast.title_in_local_time", title=title)


def _zone_if_repeated(local: datetime) -> str:
    """In the hour that comes twice in autumn, the clock alone does not say which time is meant."""
    is_repeated = local.replace(fold=0).utcoffset() != local.replace(fold=1).utcoffset()
    return f" {local:%Z}" if is_repeated else ""


def _line(row: dict[str, Any], event: Event, *, dated: bool) -> dict[str, str]:
    airport = row[event.airport] or ""
    due_column = event.due
    due = local_time(row[due_column], airport)

    def clock(when: datetime) -> str:
        """The local time, with a mark such as +1 if it is on another day than the scheduled one."""
        local = local_time(when, airport)
        days = (local.date() - due.date()).days
        return f"{local:%H:%M}" + (f"{days:+}" if days else "") + _zone_if_repeated(local)

    quantiles = {
        float(name.removeprefix("delay_q").replace("_", ".")): clock(
            row[due_column] + timedelta(minutes=round(minutes))
        )
        for name, minutes in row.items()
        if name.startswith("delay_q")
    }
    lowest, highest = min(quantiles), max(quantiles)
    if lowest < highest:
        spread = {text("forecast.heading_range", percent=highest - lowest): f"{quantiles[lowest]}–{quantiles[highest]}"}
    else:
        spread = {text("forecast.heading_quantile", percent=lowest): quantiles[lowest]}
    times = {text(f"forecast.heading_{event}"): clock(row[event]), **spread}
    if row["is_grounded"]:
        times = dict.fromkeys(times, "")
    scheduled = due.strftime("%m-%d %H:%M" if dated else "%H:%M") + (
        _zone_if_repeated(due) if zone_of(airport) else "Z"
    )
    return {
        text("forecast.heading_flight"): f"{row['carrier']}{row['number'] or ''}",
        text("forecast.heading_origin"): row["origin"],
        text("forecast.heading_destination"): row["destination"],
        text(f"forecast.heading_{due_column}"): scheduled,
        **times,
        text("forecast.heading_late"): f"{row['p_late']:4.0%}",
        text("forecast.heading_cancel"): f"{row['p_cancel']:4.0%}",
        text("forecast.heading_reason"): row["reason"],
    }
