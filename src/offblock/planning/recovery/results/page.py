"""The recovery's page, which is its workbook too."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from html import escape

import polars as pl

from offblock.core.messages import Message, text
from offblock.ops.local_time import local_time
from offblock.planning.recovery.day.building import Day
from offblock.planning.recovery.results import charts, display_tables
from offblock.planning.recovery.results.line_bars import changed_aircraft
from offblock.planning.recovery.results.option import Aim, Option
from offblock.report.about import About, Words
from offblock.report.numbers import number
from offblock.report.page import Page
from offblock.report.table import Table

ACTIONS_SHOWN = 40
OTHER_ROWS_SHOWN = 8
ROWS_SHOWN = 15
MESSAGES_SHOWN = 12


def recovery_page(
    options: Sequence[Option], summary: Message, saving: Mapping[str, int], cautions: Sequence[Message]
) -> Page:
    """The first of `options` is the one that is advised, or that was given to be checked."""
    best, day = options[0], options[0].day
    page = Page(text("recovery.title"), summary, _about(day)).cautions(cautions)
    if not day.legs:
        return page
    currency = day.assumptions.costs.currency
    page.headlines(_headlines(best, saving, currency))
    if len(actions := best.actions()):
        page.section(text("recovery.actions_heading"), text("recovery.actions_text"))
        _add_table(page, display_tables.departures(actions, day.main_airport), day, ACTIONS_SHOWN)
    if changed := changed_aircraft(best):
        shown = changed[: charts.MOST_LINES]
        page.section(text("recovery.lines_heading"), text("recovery.lines_text", shown=len(shown), count=len(changed)))
        page.charts(charts.lines_chart(best, shown))

    scenarios = day.outlook.scenarios.count
    page.section(text("recovery.plans_heading"), text("recovery.plans_text", currency=currency, scenarios=scenarios))
    page.table(display_tables.plans(options))
    page.table(display_tables.costs_by_part(options), sheet=text("recovery.costs_sheet"))
    if day.problem.closures or day.problem.duties or len(best.risks()):
        risks = best.risks()
        page.section(text("recovery.risks_heading"), text("recovery.risks_text" if len(risks) else "recovery.no_risks"))
        if len(risks):
            _add_table(page, display_tables.risks(risks), day, ROWS_SHOWN)
    if len(rebookings := best.rebookings()):
        stand_in = rebookings["booking"].has_nulls()
        page.section(text("recovery.rebookings_heading"), text("recovery.stand_ins_text") if stand_in else "")
        if (rebookings["delay_min"] < 0).any():
            page.text(text("recovery.earlier_text"))
        _add_table(page, display_tables.rebookings(rebookings), day, ROWS_SHOWN)
    for option in options[1:]:
        _add_other_plan(page, option)
    _add_messages(page, best.messages())
    page.section(text("recovery.assumptions_heading"), text("recovery.assumptions_text"))
    for disruption in day.outlook.limits.allowed_for[:ACTIONS_SHOWN]:
        page.text(disruption)
    page.table(display_tables.departures(best.table, day.main_airport), rows=0, sheet=text("recovery.departures_sheet"))
    return page.table(display_tables.assumptions(day.assumptions.costs))


def _add_table(page: Page, table: Table, day: Day, rows: int, sheet: Words = "") -> None:
    """The page has short times, and the workbook has real ones."""
    page.table(display_tables.with_short_times(table, day), rows=rows, sheet=None).table(table, rows=0, sheet=sheet)


def _about(day: Day) -> About:
    outlook = day.outlook
    airport = day.main_airport
    first, last = (local_time(outlook.at + timedelta(hours=hours), airport) for hours in (0, day.assumptions.hours))
    return replace(outlook.about or About(simulated=outlook.simulated), period=(first, last))


def _headlines(best: Option, saving: Mapping[str, int], currency: str) -> dict[str, str]:
    figures = best.figures
    cost = text("recovery.headline_cost", currency=currency, low=figures["cost_q10"], high=figures["cost_q90"])
    saved = text("recovery.headline_saving", currency=currency, low=saving["saving_q10"], high=saving["saving_q90"])
    headlines = {} if best.aim is Aim.NOTHING else {saved: number(saving["saving"])}
    counts = {text(f"recovery.column_{name}"): number(figures[name]) for name in ("cancelled", "delay_min", "stranded")}
    return headlines | {cost: number(figures["expected_cost"])} | counts


def _add_other_plan(page: Page, option: Option) -> None:
    day = option.day
    page.section(text("recovery.other_heading", name=option.name), text(f"recovery.about_{option.aim}"))
    page.cautions(Message("recovery.other_breaks_rule", rule=breach) for breach in option.broken[:OTHER_ROWS_SHOWN])
    if len(actions := option.actions()):
        _add_table(page, display_tables.departures(actions, day.main_airport), day, OTHER_ROWS_SHOWN, option.name)
    if len(risks := option.risks()):
        sheet = text("recovery.other_risks_sheet", name=option.name)
        _add_table(page, display_tables.risks(risks), day, OTHER_ROWS_SHOWN, sheet)


def _add_messages(page: Page, messages: Sequence[str]) -> None:
    if not messages:
        return
    shown = messages[:MESSAGES_SHOWN]
    page.section(text("recovery.messages_heading"), text("recovery.messages_text"))
    if len(messages) > len(shown):
        page.text(text("recovery.first_messages", shown=len(shown), count=len(messages)))
    drafts = "".join(f'<pre style="margin:0">{escape(message)}</pre>' for message in shown)
    page.markup(f'<div style="display:flex;flex-wrap:wrap;gap:1.5em 3em">{drafts}</div>')
    page.table(pl.DataFrame({"ASM": messages}), rows=0)
