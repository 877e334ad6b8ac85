"""Which task to fix: the study of past turnarounds, and its result."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Floats
from offblock.core.messages import Message
from offblock.handling.blame import TracedTurns
from offblock.handling.events import IN_BLOCK, READY, TASK_EVENTS
from offblock.handling.faster import bottleneck_min, saved_if_faster
from offblock.handling.findings import HandlingFindings
from offblock.handling.groups import groups_of
from offblock.handling.order import as_worked
from offblock.handling.petri import PetriNet
from offblock.handling.process import Process
from offblock.handling.put_off import excuse_put_off
from offblock.handling.selection import NoTaskTimesError, Selection, span_of, tracked_turns
from offblock.handling.steps.gaps import fill_gaps
from offblock.handling.steps.learning import learn_steps
from offblock.handling.task_names import usual_name
from offblock.handling.task_table import mean, task_table
from offblock.handling.turns import Turns, is_leaving, tasks_after_ready
from offblock.handling.whatif import WhatIf
from offblock.ops.operations import Operations
from offblock.report.about import About
from offblock.report.reportable import Reportable

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from offblock.report.page import Page

MOST_TRACED_TURNS = 12_000
"""Figures that need each turn's own chain come from a fixed random sample of this many turns."""

MOST_GUESSED_MIN = 25
"""A task is blamed for at most this much on a turn that lacks its time. The rest is due to no logged task."""

DECIMALS = 3


class Analysis(HandlingFindings, Reportable):
    """What holds aircraft up on the stand.

    Attributes
    ----------
    answer, task_to_fix
        The task that causes the most delay, in a sentence and by name.
    saves_min
        The mean delay of a turn that would be saved if that task were a fifth faster.
    tasks
        A row for each logged task, with that task first.
    critical_path, key_tasks
        The longest chain of tasks by their mean times, and its longest and most variable tasks.
    delay_min
        The mean delay of a turn, by cause.
    groups
        The main figures again for remote stands and bridges, and for each size of aircraft.
    broken_orders
        The orders of tasks that the log often breaks, each with the share of turns that do. They are not assumed,
        unless the process is your own.
    what_ifs
        The results of the changes that were asked for.
    cautions
        What was left out or guessed.
    """

    def page(self) -> "Page":
        from offblock.handling.page import page

        return page(self)

    def to_html(self, path: str | Path, what_ifs: Sequence[WhatIf] | None = None) -> None:
        """Write the report as one page, or as a workbook if the name ends in .xlsx."""
        replace(self, what_ifs=what_ifs or self.what_ifs).page().write(path)

    def plot(self) -> "go.Figure":
        """The delay that each task causes."""
        from offblock.handling.page import delay_chart

        return delay_chart(self)

    def __repr__(self) -> str:
        label = [Message("report.simulated_warning")] if self.simulated else []
        return "\n".join(map(str, [*label, self.answer, *self.cautions]))


def analyse(ops: Operations, process: Process | None = None, only: Selection | None = None) -> Analysis:
    """Study the turns that have task times. `offblock.process` does the same from files, and adds what-ifs.

    Parameters
    ----------
    ops
        Flights with task times, from `offblock.read`.
    process
        The order of the tasks, if it is not the default.
    only
        The turns to study. By default, all of them.

    Returns
    -------
    Analysis
    """
    only = only or Selection()
    turns = tracked_turns(ops, process)
    turns, broken_orders = as_worked(turns, process)
    turns = turns[only.among(turns)].without_unlogged_events()
    unused_times = turns.unused_times()
    has_in_blocks = turns.has_in_blocks
    if not has_in_blocks:
        turns = turns.with_stand_in_for_in_block()

    # Learn how each event usually goes, fill the sample's lost times, and share each turn's delay among its events.
    steps = learn_steps(turns)
    sample = turns.sample(MOST_TRACED_TURNS)
    times = fill_gaps(sample, steps, np.random.default_rng(0))
    traced = TracedTurns(turns.events, steps, times, sample.stratum, sample.happened, np.arange(len(sample)))
    caused_min = traced.caused_min(sample.inbound_late_min, bottleneck_min(sample, traced))
    caused_min, put_off_min = excuse_put_off(sample, caused_min)
    caused_min = _without_wild_guesses(sample, caused_min)
    tasks = task_table(turns, sample, traced, caused_min)
    delay_min = {
        "tasks": float(tasks["delay_min"].sum()),
        "inbound": mean(caused_min[IN_BLOCK]),
        "boarding_put_off": mean(put_off_min),
        "unexplained": mean(caused_min[READY]),
        "ready_and_waiting": mean(np.maximum(sample.off_block - traced.late_min, 0)),
    }

    net = _net(turns, tasks)
    ranked = tasks.sort("delay_min", descending=True, maintain_order=True)
    expected = turns.events.process.tasks
    after_ready = {task: share for task, share in tasks_after_ready(turns.timeline).items() if task in expected}
    shown = {*net.process.tasks, *after_ready}
    span = span_of(turns.timeline, turns.rows)
    task_to_fix = ranked["task"][0]
    caused_by_that_task_min = caused_min[turns.events.of_task[task_to_fix]].sum(0)
    return Analysis(
        about=About.of(ops, filters=only.filters(), period=span, facts={Message("handling.turns"): len(turns)}),
        net=net,
        key_tasks=_key_tasks(net, tasks),
        tasks=ranked.with_columns(col(pl.Float64).round(DECIMALS)),
        saves_min=round(saved_if_faster(task_to_fix, sample, traced), DECIMALS),
        worst_turns=_turns_with_half(caused_by_that_task_min),
        turns=len(turns),
        span=span,
        late_share=round(mean(traced.late_min > 0), DECIMALS),
        delay_min={cause: round(minutes, DECIMALS) for cause, minutes in delay_min.items()},
        groups=groups_of(sample, traced, caused_min[TASK_EVENTS].sum(0)),
        broken_orders=broken_orders,
        is_own_process=process is not None,
        after_ready=after_ready,
        outside_process=[task for task in turns.timeline.task_names if task not in expected and not is_leaving(task)],
        not_logged=[task for task in expected if task not in shown and _needs_logging(turns, task)],
        unused_times=unused_times,
        has_in_blocks=has_in_blocks,
    )


def key_tasks(ops: Operations, process: Process | None = None) -> list[str]:
    """The one or two key tasks, or none where the log has no usable task times."""
    try:
        return analyse(ops, process).key_tasks
    except NoTaskTimesError:
        return []


def _without_wild_guesses(turns: Turns, caused_min: Floats) -> Floats:
    """Cap the blame of each event whose time was filled in, and give the rest to READY, which counts as unexplained.

    A turn that is hours late and has hardly any times could be put down to any task at all.
    """
    excess_min = np.where(np.isnan(turns.times), np.maximum(caused_min - MOST_GUESSED_MIN, 0), 0)[TASK_EVENTS]
    caused_min = caused_min.copy()
    caused_min[TASK_EVENTS] -= excess_min
    caused_min[READY] += excess_min.sum(0)
    return caused_min


def _turns_with_half(caused_min: Floats) -> int:
    """The fewest turns that hold half of all this delay."""
    worst_first = np.cumsum(np.sort(caused_min)[::-1])
    return int(np.searchsorted(worst_first, worst_first[-1] / 2)) + 1


def _net(turns: Turns, tasks: pl.DataFrame) -> PetriNet:
    """The net of the tasks that the log shows. An occasional task counts by its share of the turns."""
    leaving = [task for task in turns.timeline.task_names if is_leaving(task)]
    logged = turns.events.process.only([*turns.events.tasks, *leaving])
    takes_min = (col("minutes") + col("vehicle_wait_min").fill_null(0)) * col("share_of_turns")
    return PetriNet(logged, dict(tasks.select("task", takes_min).drop_nulls().rows()))


def _needs_logging(turns: Turns, task: str) -> bool:
    """Whether the lack of this task's times could put the blame on another."""
    return not is_leaving(task) and usual_name(task) != "chocks_on" and task not in turns.events.process.occasional


def _key_tasks(net: PetriNet, tasks: pl.DataFrame) -> list[str]:
    """The critical path's longest task, and the one of its others whose time varies most on late turns."""
    variation = dict(tasks.select("task", col("late_spread_min").fill_null(0) * col("share_of_turns")).rows())
    timed = sorted((task for task in net.critical_path if task in net.minutes), key=lambda task: -net.minutes[task])
    longest = timed[:1]
    most_variable_of_the_rest = sorted(timed[1:], key=lambda task: -variation[task])[:1]
    return longest + most_variable_of_the_rest
