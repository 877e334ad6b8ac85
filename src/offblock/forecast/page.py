"""A table of forecasts as a page: how many flights will be late, which ones, and why."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import plotly.graph_objects as go
import polars as pl
from polars import col

from offblock.core.messages import Message, text
from offblock.forecast.events import Event
from offblock.forecast.flights_shown import event_of, quantile_percents
from offblock.forecast.reasons import GROUNDED
from offblock.forecast.stakes import CANCELLATION_MIN, worst_first
from offblock.ops.airports import zone_of
from offblock.ops.local_time import local_time
from offblock.report import charts
from offblock.report.about import About
from offblock.report.clock import ClockAxis
from offblock.report.numbers import number, percent, whole_parts
from offblock.report.page import Page
from offblock.report.table import Table

FLIGHTS_TO_WATCH = 20
LONGEST_BY_HOUR = timedelta(days=3)

OUTCOMES = {
    "on_time": (1 - col("p_late")) * (1 - col("p_cancel").fill_null(0)),
    "late": col("p_late") * (1 - col("p_cancel").fill_null(0)),
    "cancelled": col("p_cancel").fill_null(0),
}
"""Each flight's chance of each outcome. The three add up to one."""
COLOURS = {"on_time": charts.COLOURS[0], "late": charts.COLOURS[1], "cancelled": charts.COLOURS[-1]}


def forecast_page(
    flights: pl.DataFrame,
    cautions: Sequence[Message],
    about: About,
    late_after: float,
    disruptions: Sequence[Message] = (),
) -> Page:
    """`flights` is from `for_people`, and its `p_late` is the chance of more than `late_after` minutes."""
    event = event_of(flights)
    side = "arrivals" if event.is_arrival else "departures"
    title = text(f"forecast_page.title_{side}")
    if flights.is_empty():
        return Page(title, text("forecast_page.no_flights"), about).cautions(cautions)

    flights = flights.sort(event.due, "flight")
    ranked = worst_first(flights, late_after)
    expected = dict(zip(OUTCOMES, whole_parts(flights.select(**OUTCOMES).sum().row(0)), strict=True))
    page = Page(title, _answer(ranked, expected, late_after), about).cautions(cautions)
    headlines = {text(f"forecast_page.expected_{outcome}"): number(count) for outcome, count in expected.items()}
    page.headlines({text(f"forecast_page.{side}"): number(len(flights)), **headlines})
    if event is Event.TAKEOFF:
        page.text(text("forecast_page.after_taxi", taxi=event.usual_taxi_min))
    if disruptions:
        page.section(text("disruptions.heading"), text("disruptions.introduction"))
        page.table(Table(pl.DataFrame({text("disruptions.column"): [*map(page.worded, disruptions)]})))
    # A filter already names the one airport, and on paper the reasons need the room.
    names_airport = not about.filters.get(Message("report.airport"))
    page.section(text("forecast_page.to_watch"), text("forecast_page.to_watch_introduction"))
    page.table(_table(ranked.head(FLIGHTS_TO_WATCH), names_airport=names_airport))
    page.section(text("forecast_page.over_time")).charts(_outcomes_chart(flights))
    if len(flights) > FLIGHTS_TO_WATCH:
        page.section(text("forecast_page.all_flights")).table(_table(flights, names_airport=names_airport))
    return page.section(text("forecast_page.how_to_read")).definitions(_definitions(flights, late_after))


def _answer(ranked: pl.DataFrame, expected: dict[str, int], late_after: float) -> str:
    event = event_of(ranked)
    worst = ranked.row(0, named=True)
    verb = text(f"forecast_page.event_{event}")
    counts = text("forecast_page.answer", count=len(ranked), event=verb, minutes=late_after, **expected)
    if worst["delay_min"] <= late_after or worst["is_unknown"]:
        return text("forecast_page.answer_with_none", counts=counts)
    is_likely_cancelled = (worst["p_cancel"] or 0) > 0.5
    code = "forecast_page.answer_with_likely_cancelled" if is_likely_cancelled else "forecast_page.answer_with_worst"
    return text(
        "forecast_page.answer_with_grounded" if ranked.head(1).select(GROUNDED).item() else code,
        reason=worst["reason"],
        p_cancel=percent(worst["p_cancel"]),
        counts=counts,
        flight=worst["flight"],
        airport=worst[event.airport],
        scheduled=local_time(worst[event.due], worst[event.airport] or ""),
        delay=worst["delay_min"],
    )


def _limits(flights: pl.DataFrame) -> dict[str, float]:
    """The quantiles that are shown. The median is not among them, since it is the likely delay."""
    return {name: level for name, level in quantile_percents(flights).items() if level != 50}


def _passes_on_delay(flights: pl.DataFrame) -> bool:
    return (flights["next_late_min"] > 0).any()


def _table(flights: pl.DataFrame, *, names_airport: bool) -> Table:
    event = event_of(flights)
    limits = _limits(flights)
    headings = {name: text(f"forecast_page.{name}") for name in ("flight", "origin", "destination")}
    if not names_airport:
        del headings[event.airport]
    headings |= {event.due: text("forecast_page.scheduled"), "delay_min": text("forecast_page.delay")}
    headings |= {name: text("forecast_page.quantile", percent=level) for name, level in limits.items()}
    headings |= {name: text(f"forecast_page.{name}") for name in ("p_late", "p_cancel")}
    if _passes_on_delay(flights):
        headings["next_late_min"] = text("forecast_page.next_late")
    headings["reason"] = text("forecast_page.reason")
    in_minutes = flights.with_columns((col(name) - event.usual_taxi_min).round().cast(pl.Int32) for name in limits)
    in_minutes = in_minutes.with_columns(pl.when(~GROUNDED).then(col("delay_min", "p_late", *limits)))
    return Table(in_minutes, headings, ["p_late", "p_cancel"], main="delay_min", clocks={event.due: event.airport})


def _outcomes_chart(flights: pl.DataFrame) -> go.Figure:
    """A bar for each hour, or for each day of a long period, on the clock of the busiest airport."""
    event = event_of(flights)
    zone = zone_of(str(flights[event.airport].mode().sort(nulls_last=True)[0])) or "UTC"
    due = flights[event.due].dt.convert_time_zone(zone)
    by_hour = due[-1] - due[0] <= LONGEST_BY_HOUR
    chances = flights.select(**OUTCOMES, start=due.dt.truncate("1h" if by_hour else "1d"))
    bars = chances.group_by("start").sum().sort("start")
    chart = charts.figure(text(f"forecast_page.by_{'hour' if by_hour else 'day'}"), "", text("forecast_page.flights"))
    starts: list[datetime] = bars["start"].dt.convert_time_zone("UTC").to_list()
    axis = ClockAxis(zone, starts[0], starts[-1] + timedelta(hours=1))
    places = [axis.place(start) for start in starts] if by_hour else bars["start"].dt.date().to_list()
    for outcome, colour in COLOURS.items():
        name = text(f"forecast_page.{outcome}")
        chart.add_bar(x=places, y=bars[outcome].round(1).to_list(), name=name, marker_color=colour)
    if by_hour:
        # Each bar fills its own hour, also where there is only one.
        chart.update_traces(width=0.9 * charts.HOUR_MS, offset=0.05 * charts.HOUR_MS).update_xaxes(axis.layout())
    return chart.update_layout(barmode="stack", legend_traceorder="normal")


def _definitions(flights: pl.DataFrame, late_after: float) -> dict[str, str]:
    terms = ["expected_late", "p_late", "delay", "to_watch", "reason"]
    if _passes_on_delay(flights):
        terms.append("next_late")
    figures = {"minutes": late_after, "cancellation": CANCELLATION_MIN}
    meanings = {text(f"forecast_page.{term}"): text(f"forecast_page.meaning_{term}", **figures) for term in terms}
    for level in _limits(flights).values():
        meanings[text("forecast_page.quantile", percent=level)] = text("forecast_page.meaning_quantile", percent=level)
    return meanings
