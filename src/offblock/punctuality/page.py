"""The punctuality report as a page, which is also its workbook."""

from dataclasses import replace

import plotly.graph_objects as go
import polars as pl
from polars import col

from offblock.core.cells import column_heading
from offblock.core.messages import text
from offblock.punctuality.change import page as change_page
from offblock.punctuality.change.periods import WEEK
from offblock.punctuality.findings import PunctualityFindings
from offblock.punctuality.knock_on import STAGES
from offblock.punctuality.legs import flight_name
from offblock.punctuality.schedule.page import add_proposal, proposal_answer
from offblock.punctuality.tally import GROUPS
from offblock.report import charts, numbers
from offblock.report.about import joined, span_text
from offblock.report.chart_layout import DAY_MS
from offblock.report.page import Page

CHARTED_MEASURES = ("d15", "a14", "caac_release")
GROUP_ROWS = 15
RANKED_ROWS = 10
MOST_DAILY_POINTS = 120

WORKBOOK_ORIGINS = 100_000
"""The most single flights that the workbook lists. If there are more, the report says so."""

FEWEST_RANKED_FLIGHTS = 10
"""A route or flight needs this many flights to be ranked among the least punctual, or as many as the median one has."""


def page(found: PunctualityFindings) -> Page:
    why = found.why
    opening = why if found.leads_with_change and not found.leads_with_schedule else None
    if found.leads_with_schedule:
        report = Page(text("punctuality.title"), proposal_answer(found), found.about)
        add_proposal(report, found)
        report.section(text("punctuality.title"), found.answer)
    else:
        report = Page(text("punctuality.title"), opening.sentence if opening else found.answer, found.about)
    if opening:
        change_page.add_waterfall(report, opening)
        report.text(found.answer_beside_change)
    headlines = [name for name in (*found.known_measures, "completion") if name != "turn_adherence"]
    report.headlines({found.measures.title(name): numbers.percent(found.overall[name]) for name in headlines})
    for sentence in filter(None, [None if why else found.change, found.knock_on_answer, found.retiming_answer]):
        report.text(sentence)
    report.cautions(found.cautions)

    if why and not opening:
        change_page.add_waterfall(report.section(text("change.heading"), why.sentence), why)
    if found.by not in GROUPS:
        _add_group(report, found, found.by)
    if why:
        change_page.add_details(report, why)
    _add_all_figures(report, found)
    _add_trends(report, found)
    for group in ("carrier", "airport", "route", "flight"):
        _add_group(report, found, group)
    if found.knock_on.total_min:
        _add_knock_on(report, found)
    if not found.leads_with_schedule:
        add_proposal(report, found)
    _add_definitions(report, found)
    return report


def trend_chart(found: PunctualityFindings, group: str) -> go.Figure:
    """The main measures over the days, the months or the hours of the day."""
    table = found.table_by(group)
    names = [name for name in found.known_measures if name in CHARTED_MEASURES] or [found.main_measure]
    series = {found.measures.title(name): (table[group], table[name]) for name in names}
    title = found.about.titled(text(f"punctuality.by_{group}"))
    x_title = text("punctuality.local_hour") if group == "hour" else ""
    chart = charts.lines(title, x_title, "", series, shares=True).update_layout(showlegend=True)
    if group == "day" and table["day"][-1] - table["day"][0] < WEEK:
        # Plotly would put hours between so few days.
        chart.update_xaxes(dtick=DAY_MS)
    return chart


def _add_all_figures(report: Page, found: PunctualityFindings) -> None:
    """Every figure, for the whole period and for the two that are compared. The page has a row for each figure."""
    periods = {} if found.tally_before else {text("punctuality.whole_period"): found.overall}
    if comparison := found.comparison:
        periods[span_text(comparison.days)] = comparison.figures
        periods[span_text(comparison.days_before)] = comparison.figures_before
    rows = [{"period": label} | {name: figures[name] for name in found.overall} for label, figures in periods.items()]
    table = found.full_table(pl.DataFrame(rows))
    figures = table.columns[1:]
    turned = pl.DataFrame(
        [(table.heading(name), *table.texts(name, len(rows))) for name in figures],
        [text("punctuality.figure"), *periods],
        orient="row",
    )
    report.section(text("punctuality.figures")).table(turned, sheet=None).table(table, rows=0)


def _add_trends(report: Page, found: PunctualityFindings) -> None:
    days = len(found.table_by("day"))
    trends = ["month" if days > MOST_DAILY_POINTS else "day"] if days > 1 else []
    report.section(text("punctuality.over_time")).charts(*(trend_chart(found, group) for group in [*trends, "hour"]))
    if len(found.table_by("month")) > 1:
        report.table(found.short_table("month"), sheet=None)
    for group in ("month", "day", "hour"):
        _add_sheet(report, found, group)


def _add_group(report: Page, found: PunctualityFindings, group: str) -> None:
    """Carriers and airports come with the busiest first, and routes and flights with the least punctual first."""
    table = found.short_table(group)
    introduction = text("punctuality.busiest_first")
    if group in ("route", "flight"):
        main = found.main_measure
        fewest = min(FEWEST_RANKED_FLIGHTS, table.data["flights"][len(table.data) // 2])
        ranked = table.data.filter(col("flights") >= fewest)
        table = replace(table, data=ranked.sort(main, -col("departure_delay_min"), group, nulls_last=True))
        introduction = text("punctuality.worst_first", measure=found.measures.title(main), count=fewest)
    if len(table.data) > 1:
        report.section(_heading(group), introduction).table(table, rows=GROUP_ROWS, sheet=None)
    _add_sheet(report, found, group)


def _add_sheet(report: Page, found: PunctualityFindings, group: str) -> None:
    report.table(found.full_table(found.table_by(group)), rows=0, sheet=_heading(group))


def _heading(group: str) -> str:
    if group in GROUPS:
        return text(f"punctuality.by_{group}")
    return text("punctuality.by_column", column=column_heading(group))


def _add_knock_on(report: Page, found: PunctualityFindings) -> None:
    knock_on = found.knock_on
    stage_words = {stage: text(f"punctuality.stage_{stage}") for stage in STAGES.categories}
    stage = col("stage").replace_strict(stage_words, return_dtype=pl.String)
    whole_minutes = {"caused_min": 0, "knock_on_min": 0}

    def chart(title: str, table: pl.DataFrame) -> go.Figure:
        top = table.head(RANKED_ROWS)
        series = {column_heading("caused_min"): top["caused_min"].round()}
        return charts.bars(title, text("punctuality.minutes"), top[:, 0].fill_null("?"), series)

    report.section(text("punctuality.knock_on"), text("punctuality.knock_on_note"))
    report.charts(
        chart(text("punctuality.began_at"), knock_on.by("airport")),
        chart(text("punctuality.began_in"), knock_on.by("stage").with_columns(stage)),
    )
    report.table(knock_on.by("airport"), shares=["share"], rows=0, sheet=text("punctuality.began_at"))

    origins = knock_on.largest_origins(WORKBOOK_ORIGINS).select(
        flight_name().alias("flight"), "origin", "destination", "day", "registration", stage, "caused_min"
    )
    for name, table in (("turns", knock_on.turns), ("blocks", knock_on.blocks), ("origins", origins)):
        if len(table):
            report.section(text(f"punctuality.{name}"), text(f"punctuality.{name}_note"))
            ranked_by = next(column for column in whole_minutes if column in table)
            report.table(table, decimals=whole_minutes, rows=RANKED_ROWS, main=ranked_by)
    if len(origins) == WORKBOOK_ORIGINS:
        report.text(text("punctuality.origins_cut", count=WORKBOOK_ORIGINS))


def _add_definitions(report: Page, found: PunctualityFindings) -> None:
    meanings = found.definitions()
    if any(found.measures.by_name[name].add_taxi_time for name in found.known_measures):
        busiest_first = found.table_by("airport")["airport"]
        airports = [airport for airport in busiest_first if airport in found.tally.airports][:GROUP_ROWS]
        times = (f"{airport} {found.measures.standard_taxi_min(airport):g}" for airport in airports)
        meanings[text("punctuality.standard_taxi")] = text("punctuality.standard_taxi_times", times=joined(times))
    report.section(text("punctuality.definitions")).definitions(meanings)
