"""The past flights from which the schedule's times are chosen."""

from datetime import timedelta

import polars as pl
from polars import col

from offblock.ops.instants import DAY_MIN
from offblock.punctuality.legs import flight_name, minutes, of_inbound, of_next_leg
from offblock.punctuality.retiming import with_moves

ROUTE = ["carrier", "origin", "destination"]
WEEK = timedelta(days=7)
UNKNOWN = "?"


def history_of(legs: pl.DataFrame, moves: pl.DataFrame | None) -> pl.DataFrame:
    """What the choice needs of each leg in scope. A leg with no route or no scheduled block time is not `is_usable`.

    Columns that begin with `moved_` are as they would have been with the retiming's `moves`.
    """
    if moves is None:
        legs = legs.with_columns(flight=flight_name(), move_min=0, retimed_knock_on_min="knock_on_min")
    else:
        legs = with_moves(legs, moves).with_columns(col("move_min").fill_null(0))
    gained_min = col("move_min") - of_inbound("move_min")
    planned_row = pl.when("is_planned_turn").then(pl.int_range(pl.len()).cast(pl.Float64))
    next_row = of_next_leg(legs, planned_row).cast(pl.UInt32)
    is_completed = ~col("cancelled") & ~col("diverted")
    scheduled_block_min = minutes(col("sibt") - col("sobt"))
    # A turn that was done faster than the minimum had that much more slack.
    used_slack_min = pl.max_horizontal("slack_min", of_inbound("arrival_min") - col("knock_on_min"))
    history = legs.select(
        *("chosen", "flight", "origin", "destination", "sobt", "local", "move_min", "knock_on_min", "slack_min"),
        col("carrier", "number").fill_null(UNKNOWN),
        day=col("local").dt.date(),
        is_usable=scheduled_block_min.is_between(0, DAY_MIN, closed="none").fill_null(False)
        & pl.all_horizontal(col("origin", "destination").is_not_null()),
        is_counted=~is_completed | col("inblock_delay").is_not_null(),
        scheduled_block_min=scheduled_block_min,
        actual_block_min=pl.when(is_completed).then(minutes(col("aibt") - col("aobt"))),
        arrival_min=pl.when(is_completed).then("inblock_delay"),
        moved_by_min=col("retimed_knock_on_min") - col("knock_on_min"),
        scheduled_turn_min=pl.when("is_planned_turn").then("scheduled_turn_min"),
        actual_turn_min=col("scheduled_turn_min") + col("offblock_delay") - col("inbound_delay"),
        ready_min=of_inbound("arrival_min") - used_slack_min,
        next_turn_min=col("scheduled_turn_min").gather(next_row),
        moved_next_turn_min=(col("scheduled_turn_min") + gained_min).gather(next_row),
        next_minimum_turn_min=col("minimum_turn_min").gather(next_row),
        next_carrier=col("carrier").gather(next_row),
        next_number=col("number").gather(next_row),
    )
    return history.filter("chosen").drop("chosen")


def route_name(operator: str | pl.Expr = "carrier") -> pl.Expr:
    """Such as XA PEK–SHA."""
    return pl.concat_str(operator, pl.lit(" "), "origin", pl.lit("–"), "destination").alias("route")


def in_last_week(history: pl.DataFrame) -> pl.Series:
    """Whether each leg is in the last whole week, whose timetable the proposal starts from."""
    # A period ends either on each airport's clock or at one instant. Counted the other way, its last week has a gap.
    by_each_clock = [history.select(col(clock) > col(clock).max() - WEEK).to_series() for clock in ("local", "sobt")]
    return max(by_each_clock, key=lambda is_in: is_in.sum())


def numbered_by(legs: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """The legs with `group`, which counts the distinct values of `keys` from 0."""
    groups = legs.select(keys).unique().sort(keys).with_row_index("group")
    return legs.join(groups, keys, maintain_order="left")


def at_present(column: str) -> pl.Expr:
    """A group's mean scheduled time in the last week in which it was flown. It needs `week`, which counts back."""
    return col(column).filter(col("week") == col("week").min()).mean()


def since_changed(column: str) -> pl.Expr:
    """The minutes by which the timetable has lengthened a leg's group since the leg's week."""
    return at_present(column).over("group") - col(column).mean().over("group", "week")
