"""The proposal's sections of the punctuality report."""

import plotly.graph_objects as go
import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.messages import text
from offblock.punctuality.findings import PunctualityFindings
from offblock.punctuality.legs import flight_name
from offblock.punctuality.schedule.blocks import FLIGHT
from offblock.punctuality.schedule.history import route_name
from offblock.punctuality.schedule.proposal import Proposal
from offblock.report import charts
from offblock.report.about import About, span_text
from offblock.report.page import Page
from offblock.report.table import Table

ROWS = 10

_NAMED_ELSEWHERE = (*FLIGHT, "flight", "route", "flights", "departure", "move_min")
_SHARES = ("a14", "within_block", "new_within_block")
_BLOCK_PERCENTILES = ("block_q20_min", "block_q50_min", "block_q80_min")
_TURN_PERCENTILES = ("turn_q50_min", "turn_q80_min")
_WORTH = ("flights", "gain_arrivals", "cost_min")


def proposal_answer(found: PunctualityFindings) -> str:
    """The proposal in one sentence, or why the log allows none."""
    try:
        return str(found.schedule.answer)
    except OffblockError as lack:
        return str(lack).splitlines()[0]


def add_proposal(report: Page, found: PunctualityFindings) -> None:
    """The block times and turn times by route, and then the timetable with its retimings, if it was asked for."""
    report.section(text("schedule.blocks"))
    if not found.leads_with_schedule:
        report.text(proposal_answer(found))
    try:
        proposal = found.schedule
    except OffblockError as lack:
        if found.leads_with_schedule:
            report.text(str(lack))
    else:
        _add_blocks(report, proposal, found.about)
        _add_turns(report, proposal)
        if proposal.shows_timetable:
            _add_timetable(report, proposal)
    if found.retiming and len(found.retiming.moves):
        report.section(text("punctuality.retiming"), found.retiming_answer or "")
        report.text(text("punctuality.retiming_note")).table(found.retiming.moves, rows=3 * ROWS, main="move_min")


def _add_blocks(report: Page, proposal: Proposal, about: About) -> None:
    report.cautions(proposal.cautions)
    routes = proposal.blocks.with_columns(route_name())
    changed = routes.filter(col("change_min") != 0)
    if len(changed):
        report.text(text("schedule.blocks_note", days=span_text(proposal.chosen_on)))
        report.charts(_changes_chart(routes, about))
    if len(changed) and len(proposal.carriers) > 1:
        report.table(_table(proposal.carriers, main="gain_points"), rows=2 * ROWS, sheet=text("schedule.by_carrier"))
    shown = ("route", "change_min", "scheduled_block_min", *_BLOCK_PERCENTILES, "a14", *_WORTH)
    longer = changed.filter(col("change_min") > 0).select(*shown, "tight_turns")
    shorter = changed.filter(col("change_min") < 0).sort("cost_min", maintain_order=True).select(shown)
    for name, rows in (("longer", longer), ("shorter", shorter)):
        if len(rows):
            report.text(text(f"schedule.blocks_{name}")).table(_table(rows), rows=ROWS, sheet=None)
    report.table(_table(proposal.blocks), rows=0, sheet=text("schedule.blocks"))


def _changes_chart(routes: pl.DataFrame, about: About) -> go.Figure:
    flights = routes.group_by("change_min").agg(col("flights").sum()).sort("change_min")
    title = about.titled(text("schedule.changes_chart"))
    chart = charts.figure(title, text("schedule.column_change_min"), text("columns.flights"), height=300)
    return chart.add_bar(
        x=flights["change_min"].to_list(), y=flights["flights"].to_list(), name=text("columns.flights"), width=0.8
    )


def _add_turns(report: Page, proposal: Proposal) -> None:
    if proposal.turns.is_empty():
        return
    report.section(text("schedule.turns"), proposal.turns_answer)
    changed = proposal.turns.filter(col("change_min") != 0)
    if len(changed):
        shown = changed.select(route_name(), "change_min", "scheduled_turn_min", *_TURN_PERCENTILES, *_WORTH)
        report.text(text("schedule.turns_note")).table(_table(shown), rows=ROWS, sheet=None)
    report.table(_table(proposal.turns), rows=0, sheet=text("schedule.turns"))


def _add_timetable(report: Page, proposal: Proposal) -> None:
    report.section(text("schedule.timetable"), proposal.timetable_answer)
    flights = proposal.flights.rename({"change_min": "block_change_min"})
    changed = flights.filter((col("block_change_min") != 0) | (col("move_min") != 0))
    if len(changed):
        shown = changed.select(
            route_name(flight_name()).alias("flight"),
            *("block_change_min", "scheduled_block_min", "departure"),
            *(["move_min"] if proposal.retiming else []),
            *("next_turn_min", "new_next_turn_min", *_WORTH),
        )
        report.text(text("schedule.timetable_note")).table(
            _table(shown, main="block_change_min"), rows=ROWS, sheet=None
        )
    report.table(_table(flights, main="block_change_min"), rows=0, sheet=text("schedule.timetable"))


def _table(rows: pl.DataFrame, main: str = "change_min") -> Table:
    headings = {
        name: text(f"columns.{name}" if name in _NAMED_ELSEWHERE else f"schedule.column_{name}")
        for name in rows.columns
    }
    decimals = {name: 0 for name in rows.columns if name.endswith("_min")} | {"gain_arrivals": 1, "gain_points": 2}
    return Table(rows, headings, _SHARES, decimals, main=main)
