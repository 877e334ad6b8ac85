"""Measuring the punctuality of a period, and the result."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.messages import Message, text
from offblock.ops.record import Record
from offblock.ops.standards import MinimumTurns
from offblock.punctuality.change.analysis import Comparer
from offblock.punctuality.change.periods import Against, ending_with, latest_periods
from offblock.punctuality.findings import PunctualityFindings, days_of
from offblock.punctuality.grouping import Grouping
from offblock.punctuality.knock_on import KnockOnTally, with_knock_on
from offblock.punctuality.legs import month_records, span_of
from offblock.punctuality.measures import Measures
from offblock.punctuality.retiming import Limits, propose_retiming
from offblock.punctuality.schedule.proposal import Wishes, propose
from offblock.punctuality.scope import Scope
from offblock.punctuality.tally import OTHER_SUMS, FlightTally, is_to_come
from offblock.report.about import About
from offblock.report.reportable import Reportable

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from offblock.report.page import Page

TICK = timedelta(minutes=1)
"""Added to the last scheduled time, since a period leaves out its end."""


class Punctuality(PunctualityFindings, Reportable):
    """The punctuality of a period.

    Attributes
    ----------
    table
        A row for each group that `by` named. `table_by` gives any other grouping.
    overall
        The same figures for all the flights together.
    answer, cautions
        The result in one sentence, and what the log lacks.
    why
        Why punctuality changed from the period before, if the log has one: its `sentence` and its `table`.
    knock_on
        Where knock-on delay began: the tables `flights`, `origins`, `turns` and `blocks`, and `by("airport")`.
    retiming
        If it was asked for: the `moves`, and their `knock_on_cut` and `total_cut` on later days.
    schedule
        What to schedule next season: the tables `blocks`, `turns` and `flights`, `gain_points` and `timetable()`.
    """

    def page(self) -> "Page":
        from offblock.punctuality.page import page

        return page(self)

    def to_excel(self, path: str | Path) -> None:
        """Write the report as a workbook, with charts and a sheet for each table."""
        self.page().write(Path(path).with_suffix(".xlsx"))

    def plot(self) -> "go.Figure":
        """The measures day by day."""
        from offblock.punctuality.page import trend_chart

        return trend_chart(self, "day")

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain values, as the command prints them with --json."""
        return {
            "simulated": self.about.simulated,
            "answer": self.answer,
            "cautions": [caution.to_dict() for caution in self.cautions],
            "overall": self.overall,
            "by": self.by,
            "rows": self.table.to_dicts(),
            "change": self.why.to_dict() if self.leads_with_change and self.why else None,
            "knock_on": {
                "total_min": self.knock_on.total_min,
                "by_airport": self.knock_on.by("airport").to_dicts(),
                "by_stage": self.knock_on.by("stage").to_dicts(),
            },
            "retiming": self.retiming and self.retiming.to_dict(),
        }

    def __repr__(self) -> str:
        label = [Message("report.simulated_warning")] if self.about.simulated else []
        return "\n".join(map(str, [*label, self.answer, *self.cautions]))


def measure(
    log: Record,
    by: str,
    scope: Scope,
    rules: Measures,
    minimum_turns: MinimumTurns,
    limits: Limits | None = None,
    cut: datetime | None = None,
    *,
    against: Against | None = None,
    read_as: Mapping[str, str] | None = None,
    wishes: Wishes | None = None,
) -> Punctuality:
    """Measure the flights in `scope`. With `limits`, also propose retimings, chosen on the flights before `cut`."""
    log_start, log_end = span_of(log)
    grouping = Grouping.of(by, [*OTHER_SUMS, *rules.by_name], read_as)
    own_group = None if grouping.is_built_in else grouping.name

    def legs_between(first: datetime | None, after: datetime | None, scope: Scope = scope) -> Iterator[pl.DataFrame]:
        for ops, legs in month_records(log, first, after, minimum_turns, text("punctuality.counting")):
            if own_group:
                legs = grouping.added_to(legs, ops)
            in_period = replace(scope, airport=None, carrier=None).selects()
            yield with_knock_on(legs).with_columns(chosen=col("in_month") & scope.selects(), in_period=in_period)

    tally = FlightTally(rules, own_group)
    knock_on_tally = KnockOnTally()
    not_yet_flown = 0
    for legs in legs_between(*scope.reach()):
        not_yet_flown += legs.select((col("chosen") & is_to_come()).sum()).item()
        tally.add(legs.filter("chosen", ~is_to_come()))
        knock_on_tally.add(legs)
    if not tally.total("flights"):
        if not_yet_flown:
            raise OffblockError("punctuality.only_a_schedule", count=not_yet_flown)
        raise OffblockError("punctuality.none_in_scope", first=log_start, last=log_end)

    def tally_of(period: Scope) -> FlightTally:
        counts = FlightTally(rules, own_group)
        for legs in legs_between(*period.reach(), period):
            counts.add(legs.filter("chosen", ~is_to_come()))
        return counts

    tally_before = FlightTally(rules, own_group)
    periods = None
    if scope.start:
        period = scope.until(log_end + TICK, last_day=days_of(tally)[1])
        scope_before = (against or Against()).scope(period)
        tally_before = tally_of(scope_before)
        if against in (None, Against()) and not tally_before.total("flights"):
            # The log skips the period just before, so the user means the last one that it has.
            earlier = tally_of(replace(scope, start=None, end=scope_before.start))
            if earlier.total("flights"):
                scope_before = ending_with(days_of(earlier)[1], period)
                tally_before = tally_of(scope_before)
        periods = (scope, scope_before)
    has_before = tally_before.total("flights") > 0
    if not (has_before or (periods and against)):
        periods = latest_periods(tally.sums("day")["day"], scope, against)
    # Periods that the user did not name lie within the report's own.
    bounds = Scope() if has_before else scope
    comparer = Comparer(log, rules, minimum_turns, grouping, bounds)

    retiming = None
    first, last = tally.span
    if limits:
        retiming = propose_retiming(legs_between, first, last + TICK, limits, cut)

    facts: dict[str | Message, object] = {Message("punctuality.minimum_turn"): _described(minimum_turns)}
    about = About.of(log, filters=scope.filters(), period=days_of(tally), facts=facts)
    found = Punctuality(
        about=about,
        by=grouping.name,
        measures=rules,
        tally=tally,
        tally_before=tally_before if has_before else None,
        not_yet_flown=not_yet_flown,
        knock_on=knock_on_tally.result(),
        retiming=retiming,
        propose_schedule=partial(propose, log, legs_between, first, last + TICK, wishes or Wishes(), retiming),
        periods=periods,
        comparer=comparer,
        leads_with_change=has_before or against is not None,
        leads_with_schedule=bool(wishes and wishes.wants_timetable),
    )
    if against and not (found.comparison and found.why):
        raise OffblockError("change.nothing_to_compare", first=log_start, last=log_end)
    return found


def _described(turns: MinimumTurns) -> Message:
    by_class = [f"{name}={minutes:g}" for name, minutes in turns.by_class.items()]
    return Message("report.minutes", minutes=", ".join([f"{turns.default:g}", *by_class]))
