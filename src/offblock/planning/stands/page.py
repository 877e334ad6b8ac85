"""A stand plan's page and workbook."""

import numpy as np
import polars as pl

from offblock.core.messages import text
from offblock.planning.stands import display_tables
from offblock.planning.stands.apron import Apron
from offblock.planning.stands.checker import LIKELY, Verdict
from offblock.planning.stands.gantt import gantt_chart
from offblock.planning.stands.stays import Stays
from offblock.report.numbers import number
from offblock.report.page import Page
from offblock.report.table import Table

MOST_LISTED = 25


def stands_page(
    page: Page,
    plan: pl.DataFrame,
    moves: pl.DataFrame,
    parts: Stays,
    apron: Apron,
    existing: Verdict | None,
    verdict: Verdict,
    is_best: bool | None,
) -> Page:
    """Fill in a page that has its answer. The arguments are those that `StandPlan` has under these names."""
    if plan.is_empty():
        return page
    zone = display_tables.zone_of_plan(plan)
    page.headlines(_headlines(verdict, len(plan), apron))
    if existing:
        facts = {"faults": len(existing.faults), "conflicts": len(existing.conflicts)}
        page.section(
            text("stands.existing"), text("stands.existing_text", minutes=existing.conflict_min.mean(), **facts)
        )
        page.text(_placing(existing, verdict, len(plan)))
        _add(page, display_tables.faults(existing), text("stands.existing_faults"))
        _add(page, display_tables.conflicts(existing), text("stands.existing_conflicts"))
    shown_moves = display_tables.moves(moves, display_tables.airport_of(plan))
    _add_section(page, shown_moves, text("stands.moves"), text("stands.moves_text", zone=zone))
    _add_section(page, display_tables.tows(plan), text("stands.tows"))
    _add_section(page, display_tables.faults(verdict), text("stands.faults"))
    _add_section(page, display_tables.without_stand(plan), text("stands.without_stand"))
    likely = text("stands.conflicts_text", least=LIKELY)
    _add_section(page, display_tables.conflicts(verdict), text("stands.conflicts"), likely)

    page.section(text("stands.plan"), text("stands.plan_text", zone=zone))
    if is_best is not None:
        page.text(text("stands.proved" if is_best else "stands.not_proved"))
    page.charts(gantt_chart(parts, verdict.p_conflict, apron, zone))
    page.table(display_tables.in_brief(plan), sheet=None)
    page.table(display_tables.by_stand(plan, apron.names), sheet=text("stands.by_stand"), rows=0)
    return page.table(display_tables.by_arrival(plan), sheet=text("stands.by_arrival"), rows=0)


def _placing(existing: Verdict, new: Verdict, count: int) -> str:
    """A plan that places fewer aircraft has fewer conflicts too, and would look better for that."""
    sentences = [text("stands.answer", count=count, with_stand=existing.with_stand)]
    if existing.at_bridge or new.at_bridge:
        sentences.append(text("stands.answer_bridges", count=existing.at_bridge))
    is_fuller = (new.with_stand, new.at_bridge) > (existing.with_stand, existing.at_bridge)
    if is_fuller and new.conflict_min.mean() > existing.conflict_min.mean():
        sentences.append(text("stands.existing_places_fewer"))
    return text("stands.between_sentences").join(sentences)


def _headlines(verdict: Verdict, count: int, apron: Apron) -> dict[str, str]:
    low, high = np.quantile(verdict.conflict_min, (0.1, 0.9))
    headlines = {text("stands.headline_with_stand", count=count): number(verdict.with_stand)}
    if any(stand.contact for stand in apron.stands):
        headlines[text("stands.headline_at_bridge")] = number(verdict.at_bridge)
    return headlines | {
        text("stands.conflicts"): number(len(verdict.conflicts)),
        text("stands.headline_minutes", low=low, high=high): number(verdict.conflict_min.mean()),
    }


def _add_section(page: Page, table: Table, heading: str, introduction: str = "") -> None:
    if len(table.data):
        _add(page.section(heading, introduction), table, heading)


def _add(page: Page, table: Table, sheet: str) -> None:
    if len(table.data):
        page.table(table, sheet=sheet, rows=MOST_LISTED)
