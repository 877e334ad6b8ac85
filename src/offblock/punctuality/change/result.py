"""The change in punctuality between two periods, as tables and a sentence."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import polars as pl
from polars import col

from offblock.core.cells import column_heading
from offblock.core.messages import Message, text
from offblock.handling.task_names import task_title
from offblock.punctuality.change.chance import FEWEST_DAYS
from offblock.punctuality.change.periods import DAY, Days
from offblock.report.about import joined, span_text
from offblock.report.numbers import number, percent, whole_parts

STORM_POINTS = 2
"""The worst days get no test, and are named if they moved the measure by this much."""

SMALLEST_NAMED_SHARE = 0.2
"""A cause that is more than chance displaces the largest from the sentence only if it has this share of the change."""

COLUMNS = pl.Schema(
    {
        "factor": pl.String,
        "group": pl.String,
        "points": pl.Float64,
        "margin": pl.Float64,
        "significant": pl.Boolean,
        "traffic_points": pl.Float64,
        "flights": pl.Int64,
        "flights_before": pl.Int64,
        "on_time": pl.Float64,
        "on_time_before": pl.Float64,
        "airport": pl.String,
        "task": pl.String,
    }
)


@dataclass(frozen=True, eq=False, repr=False)
class ChangeInPunctuality:
    """Why a measure changed from one period to another.

    Attributes
    ----------
    measure, share, share_before
        The measure, which is `d15` if the log can give it, and its value in each period.
    points, margin, significant
        The change in percentage points, the most that chance explains, and whether the change is larger.
    table
        A row for each `factor` and `group`. The `points` of each factor add up to the change.
    tasks
        The mean length of each logged handling task in each period, or the mean time of a single milestone.
    worst_days
        The days that were set apart in this period, and in the other.
    left_out
        What was not used, because the log has it in only one of the periods.
    """

    measure: str
    title: str | None
    days: Days
    days_before: Days
    share: float
    share_before: float
    margin: float | None
    table: pl.DataFrame
    tasks: pl.DataFrame
    worst_days: tuple[list[date], list[date]]
    left_out: list[Message]

    @property
    def points(self) -> float:
        return 100 * (self.share - self.share_before)

    @property
    def significant(self) -> bool | None:
        return None if self.margin is None else abs(self.points) > self.margin

    @property
    def shown_points(self) -> float:
        """The difference of the two shares as they are printed."""
        return round(round(100 * self.share, 1) - round(100 * self.share_before, 1), 1)

    @cached_property
    def causes(self) -> pl.DataFrame:
        """The rows of the factor `cause`, with `shown_points`: tenths that add up to the printed change."""
        causes = self.table.filter(factor="cause")
        tenths = 10 * causes["points"].to_numpy()
        rounding = 10 * self.shown_points - tenths.sum()
        shown = whole_parts((tenths + rounding / len(tenths)).tolist())
        return causes.with_columns(shown_points=pl.Series(shown) / 10)

    @property
    def shown_tasks(self) -> pl.DataFrame:
        """The tasks with the largest change first. That is the difference of their means as they are printed."""
        tasks = self.tasks.with_columns(col("mean_min", "mean_before_min").round(1))
        tasks = tasks.with_columns(change_min=(col("mean_min") - col("mean_before_min")).round(1))
        return tasks.sort(col("change_min").abs(), descending=True, maintain_order=True)

    @property
    def sentence(self) -> str:
        """How much the measure changed, whether that is more than chance, and what did most."""
        direction = "level" if not self.shown_points else "rose" if self.points > 0 else "fell"
        change = text(
            f"change.{direction}",
            measure=self.title or column_heading(self.measure),
            points=number(abs(self.shown_points), 1),
            share=percent(self.share),
            share_before=percent(self.share_before),
            days=days_text(self.days),
            days_before=days_text(self.days_before),
        )
        if not self.shown_points:
            return text("change.only_level", change=change)
        causes = self.causes.to_dicts()
        largest = max(causes, key=lambda cause: cause["points"] * self.points)
        is_storm = largest["group"] == "worst_days" and abs(largest["points"]) >= STORM_POINTS
        if self.significant is False and not (is_storm or _stands_out(largest)):
            large = [cause for cause in causes if cause["points"] / self.points >= SMALLEST_NAMED_SHARE]
            other = next(filter(_stands_out, large), None)
            named = other or largest
            code = "change.one_cause" if other else "change.no_cause"
            return text(code, change=change, cause=self._described(named), points=signed(named))
        verdict = {True: "beyond_chance", False: "within_chance", None: "untested"}[self.significant]
        return text(f"change.{verdict}", change=change, cause=self._described(largest), points=signed(largest))

    @property
    def sure_causes(self) -> str | None:
        """Which causes moved by more than chance."""
        if self.causes["significant"].is_null().all():
            return None
        sure = self.causes.filter("significant").to_dicts()
        if not sure:
            return text("change.none_sure")
        named = (text("change.with_points", cause=cause_name(cause["group"]), points=signed(cause)) for cause in sure)
        return text("change.sure", causes=joined(named))

    @property
    def cautions(self) -> list[Message]:
        untested = [Message("change.too_few_days", days=FEWEST_DAYS)] if self.margin is None else []
        return [*untested, *self.left_out]

    def to_dict(self) -> dict[str, Any]:
        plain = ("measure", "days", "days_before", "share", "share_before", "points", "margin", "significant")
        return {
            "answer": self.sentence,
            **{name: getattr(self, name) for name in plain},
            "worst_days": self.worst_days[0],
            "worst_days_before": self.worst_days[1],
            "cautions": [caution.to_dict() for caution in self.cautions],
            "rows": self.table.to_dicts(),
            "tasks": self.tasks.to_dicts(),
        }

    def __repr__(self) -> str:
        return self.sentence

    def task_text(self, task: str) -> str:
        row = self.shown_tasks.filter(col("task") == task).row(0, named=True)
        is_longer = row["change_min"] > 0
        if row["part"] == "length":
            code = "change.task_slower" if is_longer else "change.task_faster"
        else:
            code = "change.milestone_later" if is_longer else "change.milestone_earlier"
        return text(code, task=part_title(task, row["part"]), minutes=number(abs(row["change_min"]), 1))

    def _described(self, cause: dict[str, Any]) -> str:
        days, days_before = (joined(f"{day:%m-%d}" for day in days) for days in self.worst_days)
        code = f"change.better_{cause['group']}" if cause["points"] > 0 else f"change.worse_{cause['group']}"
        words = text(code, days=days, days_before=days_before)
        if cause["airport"]:
            words = text("change.mostly_at", cause=words, airport=cause["airport"])
        if cause["task"]:
            words = text("change.with_task", cause=words, task=self.task_text(cause["task"]))
        return words


def _stands_out(cause: dict[str, Any]) -> bool:
    """Whether a cause is worth naming when the change as a whole could be chance."""
    return bool(cause["significant"] or cause["task"])


def part_title(task: str, part: str) -> str:
    """What was timed: a task, or its start or end."""
    return task_title(task) if part == "length" else text(f"change.milestone_{part}", task=task_title(task))


def cause_name(cause: str) -> str:
    return text(f"change.cause_{cause}")


def signed(cause: dict[str, Any]) -> str:
    return f"{cause['shown_points']:+.1f}" if cause["shown_points"] else "0.0"


def days_text(days: Days) -> str:
    """A period as briefly as it can be named: a day, a month, or its first and last days."""
    first, last = days
    if first == last:
        return str(first)
    is_one_month = first == last.replace(day=1) and (last + DAY).day == 1
    return f"{first:%Y-%m}" if is_one_month else span_text(days)
