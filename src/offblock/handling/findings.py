"""What an analysis of handling found, as figures, sentences and tables for people. `page.py` lays them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl

from offblock.core.messages import Message, text
from offblock.handling.faster import FASTER_BY
from offblock.handling.groups import Group
from offblock.handling.order import BrokenOrder
from offblock.handling.petri import PetriNet
from offblock.handling.selection import MOST_NAMES_LISTED
from offblock.handling.task_names import task_title
from offblock.handling.whatif import WhatIf
from offblock.report.about import About, joined
from offblock.report.numbers import number, percent
from offblock.report.table import Table

NEGLIGIBLE_MIN = 0.005
FEWEST_WORST_TURNS = 5
"""An answer that rests on fewer turns than this gets a caution."""

SHOWN_COLUMNS = (
    "task", "delay_min", "minutes", "vehicle_wait_min", "slack_min", "critical_when_late", "logged_share",
)  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class HandlingFindings:
    about: About
    net: PetriNet
    """Of the logged tasks, timed with each one's mean minutes and its mean wait for a vehicle."""
    key_tasks: list[str]
    """On the critical path, the longest task, and of the rest the one that varies most on late turns."""
    tasks: pl.DataFrame
    """A row for each logged task, with the one to fix first on top. The columns are in docs/reference/handling.md."""
    saves_min: float
    """The mean delay of a turn that would be saved if that task were faster by FASTER_BY, or NaN."""
    worst_turns: int
    """The fewest traced turns that hold half of that task's delay."""
    turns: int
    """How many turns were studied."""
    span: tuple[datetime, datetime]
    """Their first and last scheduled off-block time."""
    late_share: float
    """Of turns, that were ready after their scheduled off-block time."""
    delay_min: dict[str, float]
    """A turn's mean delay by cause: `tasks`, `inbound`, `boarding_put_off`, `unexplained`, `ready_and_waiting`."""
    groups: list[Group]
    broken_orders: list[BrokenOrder]
    is_own_process: bool
    """Whether the process is the user's. If so, its broken orders are still assumed."""
    after_ready: dict[str, float]
    """Tasks that are left out since the aircraft is often ready before they end, with the share of such turns."""
    outside_process: list[str]
    """Tasks in the log that the process lacks, and so are left out."""
    not_logged: list[str]
    """Tasks of the process that the log has no times for."""
    unused_times: dict[str, int]
    """By task, the times left out for lying outside the stay or after ready."""
    has_in_blocks: bool
    """Whether the log has in-block times. If not, each turn's first task stood in for its in-block."""
    what_ifs: Sequence[WhatIf] = ()

    @property
    def simulated(self) -> bool:
        return self.about.simulated

    @property
    def critical_path(self) -> list[str]:
        """The longest chain of logged tasks, by their mean times."""
        return self.net.critical_path

    @property
    def task_to_fix(self) -> str | None:
        """The task that causes the most delay, if any does."""
        task, delay_min = self.tasks.select("task", "delay_min").row(0)
        return task if delay_min >= NEGLIGIBLE_MIN else None

    @property
    def answer(self) -> str:
        """Which task to fix, and what that would gain, in one sentence."""
        if self.task_to_fix is None:
            return text("handling.nothing_to_fix", late=percent(self.late_share))
        caused_min = self.tasks["delay_min"][0]
        return text(
            "handling.answer_with_gain" if self.saves_min >= NEGLIGIBLE_MIN else "handling.answer",
            task=task_title(self.task_to_fix),
            minutes=number(caused_min, 2),
            share=percent(min(caused_min / self.delay_min["tasks"], 1)),
            faster=FASTER_BY,
            saves=number(self.saves_min, 2),
        )

    @property
    def cautions(self) -> list[Message]:
        """What was left out or guessed."""
        cautions = []
        if self.broken_orders:
            code = "handling.own_orders_broken" if self.is_own_process else "handling.orders_not_assumed"
            cautions.append(
                Message(code, orders=text("handling.between_orders").join(map(_order_text, self.broken_orders)))
            )
        if self.after_ready:
            shares = joined(f"{task_title(task)} {percent(share)}" for task, share in self.after_ready.items())
            cautions.append(Message("handling.after_ready", shares=shares))
        if self.task_to_fix and self.worst_turns < FEWEST_WORST_TURNS:
            cautions.append(Message("handling.few_turns", task=task_title(self.task_to_fix), count=self.worst_turns))
        if self.outside_process:
            cautions.append(Message("handling.outside_process", tasks=titles(self.outside_process[:MOST_NAMES_LISTED])))
        if self.not_logged:
            cautions.append(Message("handling.not_logged", tasks=titles(self.not_logged)))
        if untimed := self.tasks.filter(pl.col("minutes").is_null())["task"].to_list():
            cautions.append(Message("handling.untimed", tasks=titles(untimed)))
        if self.unused_times:
            counts = joined(f"{task_title(task)} {count:,}" for task, count in self.unused_times.items())
            cautions.append(Message("handling.unused_times", counts=counts))
        if not self.has_in_blocks:
            cautions.append(Message("handling.no_in_blocks"))
        return cautions

    def summary(self) -> dict[str, Any]:
        """Everything as plain values, for JSON."""
        return {
            "answer": self.answer,
            "task_to_fix": self.task_to_fix,
            "saves_min": self.saves_min,
            "worst_turns": self.worst_turns,
            "critical_path": self.critical_path,
            "key_tasks": self.key_tasks,
            "paths": [{"tasks": path, "minutes": round(self.net.length_min(path), 2)} for path in self.net.paths],
            "tasks": self.tasks.to_dicts(),
            "turns": self.turns,
            "first_sobt": self.span[0],
            "last_sobt": self.span[1],
            "late_share": self.late_share,
            "delay_min": self.delay_min,
            "groups": [group._asdict() for group in self.groups],
            "broken_orders": [order._asdict() | {"assumed": self.is_own_process} for order in self.broken_orders],
            "after_ready": self.after_ready,
            "outside_process": self.outside_process,
            "not_logged": self.not_logged,
            "unused_times": self.unused_times,
            "has_in_blocks": self.has_in_blocks,
            "simulated": self.simulated,
            "what_ifs": [result.summary() for result in self.what_ifs],
        }

    def delay_by_cause(self) -> dict[str, float]:
        """The mean delay of a turn, by the name of each cause that has any."""
        causes = self.delay_min.items()
        return {text(f"handling.cause_{cause}"): minutes for cause, minutes in causes if minutes >= NEGLIGIBLE_MIN}

    def critical_path_text(self) -> str:
        return text(
            "handling.critical_path_is",
            minutes=number(self.net.length_min(self.critical_path)),
            path=" → ".join(map(task_title, self.critical_path)),
        )

    def display_tasks(self) -> Table:
        """The table of tasks, without the columns that the log cannot fill."""
        table = self.tasks.with_columns(task=pl.Series(map(task_title, self.tasks["task"])))
        shown = [name for name in SHOWN_COLUMNS if table[name].is_not_null().any()]
        headings = {name: text(f"handling.column_{name}") for name in shown}
        decimals = {"delay_min": 2, "minutes": 1, "slack_min": 0}
        return Table(
            table, headings, shares=("critical_when_late", "logged_share"), decimals=decimals, main="delay_min"
        )

    def display_groups(self) -> Table:
        """A column for each group, with its figures and then its tasks' mean minutes."""
        timed = [task for task in self.net.process.tasks if any(task in group.minutes for group in self.groups)]
        figures = [text(f"handling.{name}") for name in ("turns", "late_share", "group_delay")]
        columns = {"figure": [*figures, *(text("handling.group_minutes", task=task_title(task)) for task in timed)]}
        headings = {"figure": text("handling.group_figure")}
        for group in self.groups:
            name = f"{group.by}_{group.name}"
            headings[name] = group.title
            columns[name] = [number(group.turns, 0), percent(group.late_share), number(group.delay_min, 2)]
            columns[name] += [number(group.minutes.get(task), 1) for task in timed]
        return Table(pl.DataFrame(columns), headings)

    def display_what_ifs(self) -> Table:
        columns = {
            "change": [str(result.change) for result in self.what_ifs],
            "fleet": pl.Series([result.fleet for result in self.what_ifs], dtype=pl.Int64),
            "turnaround": [str(result.turnaround_min) for result in self.what_ifs],
            "delay": [str(result.delay_min) for result in self.what_ifs],
            "on_time": [str(result.on_time_points) for result in self.what_ifs],
        }
        headings = {name: text(f"handling.what_if_{name}") for name in columns}
        if all(result.fleet is None for result in self.what_ifs):
            del headings["fleet"]
        return Table(pl.DataFrame(columns), headings, main="delay")


def _order_text(order: BrokenOrder) -> str:
    tasks = {"earlier": task_title(order.earlier), "later": task_title(order.later)}
    return text("handling.broken_order", **tasks, share=percent(order.share), turns=order.turns)


def titles(tasks: Sequence[str]) -> str:
    return joined(map(task_title, tasks))
