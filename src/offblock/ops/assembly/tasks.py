"""One row for each handling task of each leg."""

import polars as pl
from polars import col

from offblock.core.export import ISO_UTC
from offblock.core.messages import Message
from offblock.ops import schema
from offblock.ops.assembly.exports import Exports
from offblock.ops.assembly.named_legs import with_leg_ids
from offblock.ops.assembly.rejected_rows import PLACE, REPEAT, RejectedRows, may_have_repeats
from offblock.ops.fields import TASK_FIELD, is_task_time, time_in
from offblock.ops.names import task_name
from offblock.ops.schema import TASK_TIMES

_FIELD = col("field")


def tasks_in_columns(rows: pl.DataFrame, id_of_row: pl.Series) -> list[pl.DataFrame]:
    """The tasks that turnarounds give as `<task>_start` and `<task>_end`, a table for each task."""
    names = {name.rpartition("_")[0] for name in rows.columns if is_task_time(name)}
    return [
        rows.select(
            *PLACE,
            id=id_of_row,
            task=pl.lit(task_name(name)),
            **{side: col(f"{name}_{side}").cast(schema.TIME) for side in TASK_TIMES if f"{name}_{side}" in rows},
        ).filter(col("id").is_not_null(), pl.any_horizontal(col(schema.TIME).is_not_null()))
        for name in sorted(names)
    ]


def tasks_in_rows(rows: pl.DataFrame, legs: pl.DataFrame, told: pl.DataFrame, rejected: RejectedRows) -> pl.DataFrame:
    """The usable rows of a table that has a row for each task, with the ids of their legs."""
    rows = with_leg_ids(rows, schema.TASKS, legs, told)
    faults = {
        Message("assembly.no_such_flight"): col("id").is_null(),
        Message("assembly.no_task_name"): col("task").is_null(),
        Message("assembly.no_task_time"): pl.all_horizontal(col(TASK_TIMES).is_null()),
    }
    if may_have_repeats(rows.select("id", "task")):
        faults[REPEAT] = ~pl.struct(*schema.TASKS).is_last_distinct()
    return rejected.keep_sound(rows, faults)


def tasks_of(logged: list[pl.DataFrame], exports: Exports | None, rejected: RejectedRows) -> pl.DataFrame:
    """A task that is logged twice starts with its first run and ends with its last. A later export corrects it."""
    if not logged:
        return schema.empty(schema.TASKS)
    columns = pl.Schema({**schema.TASKS, **PLACE})
    tasks = pl.concat([schema.empty(columns), *(schema.conform(part, columns) for part in logged)])

    # Such a task loses its start. Its end stays, since forecasts made before the start had already seen that.
    ends_before_start = (col("end") < col("start")).fill_null(False)
    for (task,), rows in tasks.filter(ends_before_start).group_by("task", maintain_order=True):
        cell = pl.format("{} start={}", "task", col("start").dt.strftime(ISO_UTC)).alias(f"{task}_start")
        rejected.add_cells(rows.with_columns(cell), f"{task}_start", Message("assembly.task_ends_before_start"))
    tasks = tasks.with_columns(pl.when(~ends_before_start).then("start"))
    if may_have_repeats(tasks.select("id", "task")):
        # The runs in one export are joined into one. Then each time is taken from the last export that has it.
        runs = tasks.with_columns(export=exports.number if exports else 0).group_by("id", "task", "export")
        tasks = runs.agg(col("start").min(), col("end").max(), col("vehicle_arrived").min()).sort("export")
        tasks = tasks.group_by("id", "task").agg(col(TASK_TIMES).last(ignore_nulls=True))
    return tasks.select(*schema.TASKS).sort("id", "task")


def with_updated_times(tasks: pl.DataFrame, last: pl.DataFrame) -> pl.DataFrame:
    """The tasks with the times that the `last` update of each field gives them."""
    last = last.filter(_FIELD.str.contains(TASK_FIELD))
    if last.is_empty():
        return tasks
    for side in TASK_TIMES:
        tasks = _with_updated_time(tasks, last, side)
    return tasks.sort("id", "task")


def _with_updated_time(tasks: pl.DataFrame, last: pl.DataFrame, side: str) -> pl.DataFrame:
    updates = last.filter(_FIELD.str.ends_with(f"_{side}"))
    if updates.is_empty():
        return tasks
    updates = updates.select(
        "id", task=_FIELD.str.strip_suffix(f"_{side}"), new_time=time_in(col("value")), is_updated=True
    )
    tasks = tasks.join(updates, ["id", "task"], "full", coalesce=True)
    time = pl.when("is_updated").then("new_time").otherwise(side)
    return tasks.with_columns(time.alias(side)).drop("new_time", "is_updated")
