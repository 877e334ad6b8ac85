"""The days that a log has not reached, although its last night flights land hours after they begin."""

import polars as pl


def is_of_an_unflown_day(scheduled_local: pl.Expr, has_moved: pl.Expr) -> pl.Expr:
    """Whether a leg is due on a later day than any that has moved, each on its own airport's clock."""
    day = scheduled_local.dt.date()
    return (day > day.filter(has_moved).max()).fill_null(False)
