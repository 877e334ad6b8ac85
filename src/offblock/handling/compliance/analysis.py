"""Holding a record's turnarounds against standards."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Ints
from offblock.core.cells import column_heading
from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.handling.compliance import checks, tobts
from offblock.handling.compliance.cautions import cautions_on
from offblock.handling.compliance.findings import ComplianceFindings
from offblock.handling.compliance.milestones import MilestoneTimes, minutes_between
from offblock.handling.compliance.standards import Standards
from offblock.handling.selection import Selection, span_of
from offblock.ops.aircraft_sizes import sizes_of
from offblock.ops.aircraft_types import types_flown
from offblock.ops.flight_columns import flight_column
from offblock.ops.hindsight import final_values
from offblock.ops.operations import Operations
from offblock.ops.schema import KEY, OWN_COLUMN_PREFIX
from offblock.ops.standards import aircraft_class
from offblock.ops.timeline import Timeline
from offblock.report.about import About
from offblock.report.reportable import Reportable

if TYPE_CHECKING:
    from offblock.report.page import Page

GROUP = "_group"
"""The column of groups while the figures are worked out, since the user's name for it may be any."""


class Compliance(ComplianceFindings, Reportable):
    """How often turnarounds met their standards.

    Attributes
    ----------
    answer, met
        The result in words, and the share of all checks that were met.
    table
        A row for each group and standard, with its `turns` and the share that `met` it.
    by_standard, groups
        The same over all groups, and over all standards.
    worst, misses
        The turnarounds that missed a standard, with the worst first; and every single miss.
    tobt, tobt_updates, tobt_by_group, tobt_updates_by_group
        The TOBTs against the ready time, and their late and repeated updates. They are empty without timed TOBTs.
    standards
        The standards that were used. `standards.table()` gives them as a table.
    cautions
        What could not be checked, and whether the standards are only the example.
    """

    def page(self) -> "Page":
        from offblock.handling.compliance.page import page

        return page(self)

    def __repr__(self) -> str:
        label = [Message("report.simulated_warning")] if self.simulated else []
        return "\n".join(map(str, [*label, self.answer, *self.cautions]))


def assess(
    ops: Operations, standards: Standards, by: str | None, only: Selection, read_as: Mapping[str, str]
) -> Compliance:
    """Check every selected departure that was not cancelled. `read_as` is what the user said their columns mean."""
    timeline = Timeline(ops)
    flight_rows = timeline.rows_of(ops.flights["id"])
    chosen = _chosen_flights(timeline, flight_rows, only)
    milestones = MilestoneTimes(timeline, flight_rows[chosen])
    group = pl.lit(None, pl.String) if by is None else pl.lit(flight_column(ops, by, read_as))
    turns = _turns(ops, chosen, milestones, group)

    def of_turns(table: pl.DataFrame, *columns: str) -> pl.DataFrame:
        return turns.select(columns)[table["turn"]].hstack(table)

    checked = of_turns(checks.checks_of(standards, milestones, turns), GROUP, "origin", "inbound_late_min", "has_left")
    names = pl.DataFrame({"standard": standards.names}).cast({"standard": checked["standard"].dtype})
    groups = turns.select(col(GROUP).unique().sort(nulls_last=True))
    # A group's column that is also one of a flight's own is not given twice.
    shown = [*KEY, "destination", "stand"]
    of_flights = [*shown, *([] if by in shown else [GROUP]), "inbound_late_min"]
    errors = of_turns(tobts.tobt_errors(timeline, milestones.rows), GROUP)
    updates = of_turns(tobts.tobt_updates(timeline, milestones.rows), GROUP)
    tables = {
        "table": checks.figures(checked, groups.join(names, how="cross", maintain_order="left_right")),
        "by_standard": checks.figures(checked, names),
        "groups": checks.totals_by(checked, GROUP),
        "worst": of_turns(checks.worst_turns(checked), *of_flights),
        "misses": of_turns(checks.misses(checked).select("turn", "standard", "due", "actual", "over_min"), *of_flights),
        "tobt": tobts.accuracy(errors),
        "tobt_by_group": tobts.accuracy(errors, [GROUP]),
        "tobt_updates": tobts.update_counts(updates),
        "tobt_updates_by_group": tobts.update_counts(updates, [GROUP]),
    }
    labels = {"simulated": ops.simulated, "example_standards": standards.is_example}
    for written in ("table", "misses"):
        tables[written] = tables[written].with_columns(**{label: True for label, holds in labels.items() if holds})

    is_taken = any(GROUP in table.columns and by in table.columns for table in tables.values())
    group_column = f"{OWN_COLUMN_PREFIX}{by}" if is_taken else by
    source = Message("compliance.the_example") if standards.is_example else standards.file
    return Compliance(
        about=About.of(
            ops,
            filters=only.filters(),
            period=span_of(timeline, milestones.rows),
            facts={
                Message("compliance.standards"): source,
                Message("compliance.grouped_by"): by and column_heading(by),
            },
        ),
        standards=standards,
        by=group_column,
        totals=checks.totals(checked).row(0, named=True),
        cautions=list(cautions_on(standards, milestones, turns)),
        **{name: _finished(table, group_column) for name, table in tables.items()},
    )


def _chosen_flights(timeline: Timeline, flight_rows: Ints, only: Selection) -> Ints:
    """The places among the record's flights of the departures to check."""
    is_cancelled = final_values(timeline, "cancelled")[flight_rows] > 0
    departures = np.flatnonzero(~np.isnan(timeline.sobt[flight_rows]) & ~is_cancelled)
    if not len(departures):
        raise OffblockError("compliance.no_departures")
    rows = flight_rows[departures]
    classes = aircraft_class(timeline.seats(rows, np.full(len(rows), np.inf)))
    return departures[only.among_departures(timeline, rows, classes)]


def _turns(ops: Operations, chosen: Ints, milestones: MilestoneTimes, group: pl.Expr) -> pl.DataFrame:
    """What the tables say of each turnaround, apart from its checks."""
    flights = ops.flights.select(
        *KEY,
        "destination",
        flight_column(ops, "stand"),
        _sizes(ops),
        flight_column(ops, "remote_stand"),
        group.alias(GROUP),
        has_left=pl.coalesce("aobt", "atot").is_not_null(),
    )
    inbound_late_min = minutes_between(milestones.times("sibt"), milestones.times("aibt"))
    return flights[chosen].with_columns(inbound_late_min=pl.Series(inbound_late_min, nan_to_null=True))


def _sizes(ops: Operations) -> pl.Series:
    types = types_flown(ops.aircraft, flight_column(ops, "registration"), flight_column(ops, "aircraft_type"))
    return sizes_of(flight_column(ops, "size_code"), types)


def _finished(table: pl.DataFrame, by: str | None) -> pl.DataFrame:
    table = table.drop("turn", strict=False).with_columns(pl.selectors.enum().cast(pl.String))
    return table.drop(GROUP, strict=False) if by is None else table.rename({GROUP: by}, strict=False)
