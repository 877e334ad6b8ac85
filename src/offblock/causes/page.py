"""The page of a study."""

import plotly.graph_objects as go
import polars as pl
from polars import col

from offblock.bayes.drawing import draw
from offblock.bayes.inference import Evidence
from offblock.causes.changes import Comparison
from offblock.causes.from_statistics import CURVE_MIN
from offblock.causes.network import LATE_MIN
from offblock.causes.statistics import Minutes
from offblock.causes.study import Study
from offblock.report import charts
from offblock.report.page import Page

MOST_ROWS = 16


def page(study: Study, given: Evidence | None = None) -> Page:
    model = study.model
    shown = Page("Why flights are late", f"From {study.subject}.", simulated=study.simulated)
    headlines = {f"late by {LATE_MIN} minutes or more": f"{model.late():.1%}"}
    if study.cuts:
        headlines["widest bounds on a delay level"] = f"{study.cuts[-1].levels.width:.3f}"
    if study.rmse is not None:
        headlines["RMSE against the flights' own network"] = f"{study.rmse:.4f}"
    shown.headlines(headlines)
    for note in study.notes:
        shown.warning(note)

    condition = ", ".join(f"{name} = {state}" for name, state in (given or {}).items())
    linked = "" if study.cuts else " The factors are also linked to each other; those arcs are not drawn."
    shown.section("The network", f"Delay is in minutes.{f' Given {condition}.' if given else ''}{linked}")
    shown.markup(draw(model.network, given, arcs_into=["delay", "late"]))
    if study.cuts:
        _bounds(shown, study)
    _factors(shown, study)
    if model.causes:
        _combinations(shown, study)
    if study.comparisons:
        shown.section(
            "Before and after", "Whatever else changed for these carriers at the time is in these figures too."
        )
    for comparison in study.comparisons:
        shown.text(comparison.sentence()).charts(_series(comparison))
    return shown


def _bounds(shown: Page, study: Study) -> None:
    shown.section("Lower and upper probabilities", "The true curve lies between each pair. Finer cuts narrow them.")
    causes = [
        (
            cause.name,
            cause.probability,
            str(cause.minutes) if isinstance(cause.minutes, Minutes) else f"{len(cause.minutes.mass)} given intervals",
            cause.controllable,
        )
        for cause in study.statistics
    ]
    shown.table(pl.DataFrame(causes, ["cause", "probability", "minutes", "controllable"], orient="row"))
    pair = sorted(study.model.causes, key=lambda name: -study.model.network[name].table[1])[:2]
    active = tuple(int(name in pair) for name in study.model.factors)
    overall, together = (
        charts.figure(title, "Minutes", "Chance of a shorter delay")
        for title in ("All flights", f"With {' and '.join(pair)} alone")
    )
    for cut, colour in zip({id(cut): cut for cut in (study.cuts[0], study.cuts[-1])}.values(), (1, 0), strict=False):
        for chart, bounds in (overall, study.model.averaged(cut.curves)), (together, cut.curves[active]):
            style = {"x": CURVE_MIN[1:], "mode": "lines", "line": {"color": charts.COLOURS[colour], "width": 1}}
            chart.add_scatter(y=bounds.lower[1:], showlegend=False, name="lower", **style)
            chart.add_scatter(y=bounds.upper[1:], fill="tonexty", name=f"{cut.intervals:,} intervals", **style)
    shown.charts(overall, together).table(_worded(study.levels()))


def _factors(shown: Page, study: Study) -> None:
    sensitivity = study.model.sensitivity()
    states = study.model.by_factor().filter(~(col("factor").is_in(study.model.causes) & (col("state") == "no")))
    labels = states.select(pl.format("{}: {}", "factor", "state")).to_series()
    shown.section("Sensitivity", "Each factor's mutual information with the delay level, and its share of their total.")
    shown.charts(
        _percent(charts.bars("Share of the information", "", sensitivity["factor"], {"share": sensitivity["share"]})),
        _percent(charts.bars("Late, given each factor", "", labels, {"late": states["late"]})),
    ).table(sensitivity)


def _combinations(shown: Page, study: Study) -> None:
    common = study.model.combinations().head(MOST_ROWS)
    series = {"late": common["late"]}
    if "late_with_policy" in common:
        series = {"without the policy": common["late"], "with it": common["late_with_policy"]}
    shown.section("Combinations of causes", "The commonest, each with no other cause beside it.")
    shown.charts(_percent(charts.bars("Chance of being late", "", common["causes"], series))).table(_worded(common))
    if len(pairs := study.model.improvements().head(MOST_ROWS)):
        shown.section(
            "Pairs whose improvement helps most",
            "The chance of being late if both causes were gone altogether, or one gone and the policy general. "
            "This is the most that is associated with them, not a promise.",
        ).table(pairs)


def _series(comparison: Comparison) -> go.Figure:
    days, names = comparison.series, ", ".join(comparison.change.carriers)
    columns = {names: "rate", "all carriers at the same airports": "airport", comparison.control: "control"}
    lines = {name: (days["day"], days[column]) for name, column in columns.items()}
    chart = charts.lines(str(comparison.change), "", "Late", lines).update_yaxes(tickformat=".0%", rangemode="tozero")
    return chart.add_vline(x=comparison.change.since.isoformat(), line={"dash": "dash", "color": charts.MUTED})


def _percent(chart: go.Figure) -> go.Figure:
    return chart.update_xaxes(tickformat=".0%")


def _worded(table: pl.DataFrame) -> pl.DataFrame:
    return table.rename(lambda name: name.replace("_", " "))
