"""The plan's words and tables for people, in local time, for the page and the terminal alike."""

from typing import NamedTuple

import polars as pl
import polars.selectors as cs
from polars import col

from offblock.core.cells import column_heading
from offblock.core.messages import Message, text
from offblock.ops.airports import zone_of
from offblock.planning.resources.needs import Anchor
from offblock.report.numbers import percent
from offblock.report.table import Table


class Tables(NamedTuple):
    """Those of a `ResourcePlan`."""

    peaks: pl.DataFrame
    quarters: pl.DataFrame
    shortfalls: pl.DataFrame
    shifts: pl.DataFrame
    needs: pl.DataFrame
    fleets: list[str]


def summary(peaks: pl.DataFrame, shortfalls: pl.DataFrame, level: float, fleets: list[str]) -> Message:
    remedy = _remedy(peaks, level, fleets)
    if len(shortfalls):
        worst = on_local_clock(shortfalls).sort("p_short", "short", descending=True, maintain_order=True)
        resource, start, end, chance = worst.select("resource", "start", "end", "p_short").row(0)
        return Message(
            "resources.answer_short",
            count=len(shortfalls),
            resource=resource,
            start=f"{start:%m-%d %H:%M}" + ("" if start.tzname() == end.tzname() else f" {start:%Z}"),
            end=f"{end:%H:%M %Z}" if end.date() == start.date() else f"{end:%m-%d %H:%M %Z}",
            chance=percent(chance),
            shifts=remedy,
        )
    if not peaks["to_cover"].sum():
        return Message("resources.answer_nothing")
    unrostered = on_local_clock(peaks).filter(col("on_duty").is_null(), col("to_cover") > 0)
    if unrostered.is_empty():
        return Message("resources.answer_enough", level=level_text(level))
    most = unrostered.sort("to_cover", descending=True, maintain_order=True).row(0, named=True)
    return Message(
        "resources.answer_no_roster",
        resource=most["resource"],
        most=most["to_cover"],
        start=f"{most['start']:%m-%d %H:%M %Z}",
        shifts=remedy,
    )


def to_add(peaks: pl.DataFrame, fleets: list[str]) -> tuple[int, int]:
    """The number of shifts to add, and how many more the fixed fleets need."""
    is_fleet = peaks["resource"].is_in(fleets)
    return int(peaks["shifts"].filter(~is_fleet).sum()), int(peaks["shifts"].filter(is_fleet).sum())


def _remedy(peaks: pl.DataFrame, level: float, fleets: list[str]) -> Message:
    shifts, for_fleets = to_add(peaks, fleets)
    if not for_fleets:
        return Message("resources.answer_shifts", count=shifts, level=level_text(level))
    if not shifts:
        return Message("resources.answer_fleets", for_fleets=for_fleets, level=level_text(level))
    return Message("resources.answer_shifts_and_fleets", count=shifts, for_fleets=for_fleets, level=level_text(level))


def level_text(level: float) -> str:
    return f"{100 * level:g}%"


def on_local_clock(table: pl.DataFrame) -> pl.DataFrame:
    """A plan is for one airport, so all its times can take that airport's zone."""
    return table.with_columns(cs.datetime().dt.convert_time_zone(zone_at(table)))


def zone_at(table: pl.DataFrame) -> str:
    return zone_of(str(table["airport"].first())) or "UTC"


def shown(table: pl.DataFrame, level: float, **headings: str) -> Table:
    """Any of the plan's tables, without the columns that are empty for want of a roster."""
    headings = {
        "start": text("resources.local_start"),
        "end": text("resources.local_end"),
        **{f"need_q{share}": text(f"resources.need_q{share}") for share in (10, 50, 90)},
        "to_cover": text("resources.to_cover", level=level_text(level)),
        "short": text("resources.short", level=level_text(level)),
        **headings,
    }
    columns = [column.name for column in table.drop("airport") if column.count()]
    clocks = dict.fromkeys(table.select(cs.datetime()).columns, "airport")
    main = "short" if "short" in columns else "to_cover" if "to_cover" in columns else "count"
    shown_headings = {name: headings.get(name, column_heading(name)) for name in columns}
    return Table(table, shown_headings, ["p_short"], main=main, clocks=clocks)


def peaks_shown(peaks: pl.DataFrame, level: float) -> Table:
    # A resource that is never needed has no busiest time.
    peaks = peaks.with_columns(pl.when(col("need_q90") + col("to_cover") > 0).then("start"))
    return shown(peaks, level, start=text("resources.busiest_at"), on_duty=text("resources.on_duty_then"))


def needs_shown(needs: pl.DataFrame) -> Table:
    in_minutes = ("start", "minutes", "spread_min")
    own = {name: text(f"resources.needs_{name}") for name in (*in_minutes, "anchor", "until", "weather", "note")}
    headings = {name: own.get(name, column_heading(name)) for name in needs.columns}
    words = {str(name): text(f"resources.word_{name}") for name in (*Anchor, "wintry", "any")}
    worded = needs.with_columns(cs.by_name("anchor", "until", "weather", require_all=False).replace(words))
    return Table(worded, headings, ["share"], dict.fromkeys(in_minutes, 0))
