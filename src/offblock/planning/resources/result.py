"""The plan of resources as users hold it."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

import polars as pl
from polars import col

from offblock.core.export import ISO_UTC, as_text_times
from offblock.core.messages import Message
from offblock.planning.resources import display
from offblock.report.about import About
from offblock.report.reportable import Reportable

if TYPE_CHECKING:
    from offblock.report.page import Page


@dataclass(frozen=True, eq=False, repr=False)
class ResourcePlan(Reportable):
    """The vehicles and staff that an airport will need. `offblock.resources` makes one.

    Attributes:
        level: The chance with which each quarter-hour is to have enough.
        table: A row for each resource and quarter-hour. `need_q10`, `need_q50` and `need_q90` are of the most that are
            busy at once, and `to_cover` is enough at `level`. `p_short` is the chance that the roster's `on_duty` are
            too few, and `short` is how many are missing at `level`. `with_shifts` are on duty with `shifts` added.
        shortfalls: Each run of quarter-hours that is below `level`, with the chance of being short at any time in it.
        shifts: The fewest shifts that bring every quarter-hour up to `level`, in the layout of a roster.
        fleets: The resources that are there all day. Their rows in `shifts` are more to be found, and not shifts.
        needs: The table of needs, as given or as proposed.
        disruptions: Each one that the scenarios allow for, in words.
    """

    at: datetime
    hours: float
    airport: str
    level: float
    table: pl.DataFrame
    shortfalls: pl.DataFrame
    shifts: pl.DataFrame
    fleets: list[str]
    needs: pl.DataFrame
    scenarios: int
    cautions: list[Message]
    disruptions: list[Message]
    about: About

    @property
    def simulated(self) -> bool:
        return self.about.simulated

    @property
    def summary(self) -> Message:
        """Whether the roster is enough, in a sentence or two."""
        return display.summary(self.peaks(), self.shortfalls, self.level, self.fleets)

    def peaks(self) -> pl.DataFrame:
        """Each resource's busiest quarter-hour, with the number of its `shortfalls` and of its proposed `shifts`."""
        busiest = self.table.sort("to_cover", "need_q50", descending=True, maintain_order=True)
        resources = self.table.select("resource").unique(maintain_order=True)
        for figures in (
            busiest.unique("resource", keep="first").drop("p_short", "short", "with_shifts"),
            self.shortfalls.group_by("resource").agg(shortfalls=pl.len()),
            self.shifts.group_by("resource").agg(shifts=col("count").sum()),
        ):
            resources = resources.join(figures, "resource", "left", maintain_order="left")
        shortfalls = pl.when(col("on_duty").is_not_null()).then(col("shortfalls").fill_null(0))
        return resources.with_columns(shortfalls, col("shifts").fill_null(0))

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with --json."""
        tables = {"peaks": self.peaks(), "quarters": self.table, "shortfalls": self.shortfalls, "shifts": self.shifts}
        return {
            "as_of": self.at.strftime(ISO_UTC),
            "airport": self.airport,
            "hours": self.hours,
            "level": self.level,
            "scenarios": self.scenarios,
            "simulated": self.simulated,
            "summary": str(self.summary),
            "cautions": [str(caution) for caution in self.cautions],
            "disruptions": [str(disruption) for disruption in self.disruptions],
            **{name: as_text_times(table).to_dicts() for name, table in tables.items()},
            "needs": self.needs.to_dicts(),
        }

    def page(self) -> "Page":
        """The shortfalls, the shifts, and a fan chart of each resource. A workbook has a sheet for each."""
        from offblock.planning.resources.page import resources_page

        tables = display.Tables(self.peaks(), self.table, self.shortfalls, self.shifts, self.needs, self.fleets)
        return resources_page(tables, self.summary, self.level, self.about, self.cautions, self.disruptions)

    def __repr__(self) -> str:
        label = [Message("report.simulated_warning")] if self.simulated else []
        return "\n".join(map(str, [*label, self.summary, *self.cautions]))
