"""The scores of a backtest as sums, so that periods add up in any number and on any machine."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl
from polars import col

from offblock.forecast.table import LATE_AFTER_MIN

GROUP = ["moment", "subset", "model"]
"""What names a row of scores. A subset is a set of flights, such as those that had a TOBT."""

CELL = [*GROUP, "facet", "label"]
"""What names a row of sums. A facet is a way to split the flights, such as by airport, and a label is one part."""

CHANCE_STEPS = 2000
"""Chances of being late are counted in so many steps, which is enough to rank the flights by them."""

LOG_ODDS_STEPS = 50
"""Chances of cancellation are mostly small, so they are counted in steps of their log-odds: so many to a unit."""

PIT_STEPS = 10
"""The probability integral transform (PIT) says where in its forecast an outcome fell. It is counted in tenths."""

NEAR_MIN = 5
"""A median that errs by at most this much counts toward `within5`."""

LEAST_CHANCE = 1e-4
"""For the log loss, no chance counts as nearer than this to 0 or 1. One wrong certainty would make it infinite."""

_error_min = col("median") - col("outcome")
_was_late = col("outcome") > LATE_AFTER_MIN
_ERROR_TERMS = {
    "flights": pl.lit(1.0),
    "absolute": _error_min.abs(),
    "squared": _error_min**2,
    "median_squared": col("median") ** 2,
    "outcome_squared": col("outcome") ** 2,
    "within5": _error_min.abs() <= NEAR_MIN,
    "crps": col("crps"),
    "cover80": col("cover80"),  # Whether the outcome lay in the 80% range.
    "p_late": col("p_late"),
    "late": _was_late,
    "brier": (col("p_late") - _was_late) ** 2,
}

_LABELS = {
    "all": pl.lit(""),
    "chance": (col("p_late") * CHANCE_STEPS).round().cast(pl.Int32),
    "pit": (col("pit") * PIT_STEPS).floor().clip(0, PIT_STEPS - 1).cast(pl.Int32, strict=False),
}
"""The label of each flight in the facets that are not simply a column of the scored flights."""

_p_cancel = col("p_cancel").clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
_CANCELLATION_CELL = ["moment", "model", "step"]
_CANCELLATION_TERMS = {
    "flights": pl.len(),
    "cancelled": col("cancelled").sum(),
    "p_cancel": col("p_cancel").sum(),
    "log_loss": -pl.when("cancelled").then(_p_cancel).otherwise(1 - _p_cancel).log().sum(),
    "brier": ((col("p_cancel") - col("cancelled")) ** 2).sum(),
}


@dataclass(frozen=True)
class Tally:
    errors: pl.DataFrame = field(default_factory=pl.DataFrame)
    """A row of sums for each CELL."""
    cancellations: pl.DataFrame = field(default_factory=pl.DataFrame)
    """A row of sums for each moment, model and step of the chance of cancellation."""
    scheduled: int = 0
    cancelled: int = 0
    unreported: int = 0
    """The flights that were not cancelled, but have no usable time for the event."""
    forecasts: tuple[pl.DataFrame, ...] = ()
    """Every scored forecast, if they were asked for."""
    outlooks: tuple[pl.DataFrame, ...] = ()
    """The errors of each morning's outlook."""

    @classmethod
    def total(cls, parts: Iterable["Tally"]) -> "Tally":
        parts = list(parts)
        return cls(
            errors=_added([part.errors for part in parts], CELL),
            cancellations=_added([part.cancellations for part in parts], _CANCELLATION_CELL),
            scheduled=sum(part.scheduled for part in parts),
            cancelled=sum(part.cancelled for part in parts),
            unreported=sum(part.unreported for part in parts),
            forecasts=tuple(table for part in parts for table in part.forecasts),
            outlooks=tuple(table for part in parts for table in part.outlooks),
        )

    @classmethod
    def of_errors(cls, scored: pl.DataFrame, subset: str, facets: Iterable[str]) -> "Tally":
        """Sum up the errors of the flights in `scored` that have an outcome, once for each facet."""
        terms = {f"term_{name}": term.cast(pl.Float64) for name, term in _ERROR_TERMS.items()}
        operated = scored.filter(col("outcome").is_not_null()).with_columns(**terms)
        cells = []
        for facet in facets:
            groups = operated.group_by("moment", "model", label=_LABELS.get(facet, facet), maintain_order=True)
            sums = groups.agg(col(f"term_{name}").sum().alias(name) for name in _ERROR_TERMS)
            cells.append(sums.with_columns(col("label").cast(pl.String), subset=pl.lit(subset), facet=pl.lit(facet)))
        return cls(errors=pl.concat(cells))

    @classmethod
    def of_cancellations(cls, scored: pl.DataFrame) -> "Tally":
        """Sum up how well the chances of cancellation in `scored` did."""
        step = ((_p_cancel / (1 - _p_cancel)).log() * LOG_ODDS_STEPS).round().cast(pl.Int32)
        groups = scored.drop_nulls("p_cancel").group_by("moment", "model", step=step, maintain_order=True)
        return cls(
            cancellations=groups.agg(**{name: term.cast(pl.Float64) for name, term in _CANCELLATION_TERMS.items()})
        )


def _added(tables: list[pl.DataFrame], key: list[str]) -> pl.DataFrame:
    if not (filled := [table for table in tables if len(table)]):
        return pl.DataFrame()
    return pl.concat(filled, how="diagonal").group_by(key, maintain_order=True).sum()
