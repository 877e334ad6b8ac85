"""The tables that are read straight from the scenarios: totals, and each flight's ranges."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.errors import OffblockError
from offblock.forecast.table import LATE_AFTER_MIN, QUANTILES, quantile_columns
from offblock.outlook.legs import FLIGHT_COLUMNS, Legs
from offblock.outlook.scenarios import Scenarios, in_every_scenario, where_flown

GROUPS = {
    "all": pl.repeat("all", pl.len()),
    "airport": col("origin"),
    "carrier": col("carrier"),
    "hour": col("sobt").dt.truncate("1h"),
}
"""The ways in which departures can be added up."""

MEASURES = ("late", "late_arrivals", "cancelled", "delay_min")

BATCH_LEGS = 500
"""The arrays of this many legs fit the processor's cache."""


def check_grouping(by: str) -> None:
    if by not in GROUPS:
        raise OffblockError("outlook.unknown_grouping", by=by, choices=", ".join(GROUPS))


def measures(legs: Legs, scenarios: Scenarios, rows: Ints | slice) -> dict[str, np.ndarray]:
    """What each of the departures in `rows` adds to each of MEASURES, in each scenario."""
    operates = ~scenarios.cancelled[rows]
    delay = scenarios.offblock[rows] - in_every_scenario(legs.sobt[rows])
    arrival_delay = scenarios.inblock(rows) - in_every_scenario(legs.sibt[rows])
    return {
        "late": operates & (delay > LATE_AFTER_MIN),
        "late_arrivals": operates & (arrival_delay > LATE_AFTER_MIN) & np.isfinite(legs.sibt[rows])[:, None],
        "cancelled": ~operates,
        "delay_min": operates * np.maximum(delay, 0),
    }


def summed(legs: Legs, scenarios: Scenarios, by: str) -> tuple[pl.DataFrame, dict[str, Ints]]:
    """The groups with their numbers of `flights`, and for each measure the groups' totals in each scenario."""
    check_grouping(by)
    scenarios = scenarios.as_forecast()
    counted = legs.table.with_row_index("leg").filter("counted")
    groups = counted.with_columns(GROUPS[by].alias(by)).group_by(by).agg("leg", flights=pl.len()).sort(by)
    totals: dict[str, Ints] = {name: np.zeros((len(groups), scenarios.count), np.int64) for name in MEASURES}
    for group, rows in enumerate(groups["leg"]):
        for batch in np.array_split(rows.to_numpy(), len(rows) // BATCH_LEGS + 1):
            for name, values in measures(legs, scenarios, batch).items():
                totals[name][group] += values.sum(axis=0, dtype=np.int32)
    return groups.select(by, col("flights").cast(pl.Int64)), totals


def totals_table(legs: Legs, scenarios: Scenarios, by: str, quantiles: Sequence[float]) -> pl.DataFrame:
    """A row for each group, with quantiles of each measure. Arrivals are null if no counted leg has an SIBT."""
    groups, totals = summed(legs, scenarios, by)
    table = groups.with_columns(series for name in MEASURES for series in ranges(name, totals[name], quantiles))
    if not np.isfinite(legs.sibt[legs.table["counted"].to_numpy()]).any():
        # This makes those columns null, and keeps their type.
        return table.with_columns(pl.when(False).then(col("^late_arrivals_q.*$")))
    return table


def ranges(name: str, values: np.ndarray, quantiles: Sequence[float] = QUANTILES) -> list[pl.Series]:
    """Columns such as `late_q10`, from whole numbers with a column for each scenario."""
    ascending = np.sort(values, axis=1, kind="stable")
    count = values.shape[1]
    return [
        pl.Series(name + column.removeprefix("delay"), ascending[:, min(int(level * count), count - 1)], pl.Int64)
        for column, level in quantile_columns(quantiles).items()
    ]


def legs_table(legs: Legs, scenarios: Scenarios, dropped: Bools | None = None) -> pl.DataFrame:
    """A row for each leg, with the ranges of its times and the delay that it takes over and passes on.

    The times hold if the leg operates, so the scenarios in which a disruption has `dropped` it are left out of them.
    """
    forecast = scenarios.as_forecast()
    offblock, inblock = forecast.offblock, forecast.inblock(slice(None))
    if dropped is not None:
        offblock, inblock = where_flown(offblock, dropped), where_flown(inblock, dropped)
    flies = (legs.table["status"] != "cancelled").to_numpy() & ~scenarios.cancelled.all(axis=1)
    times = []
    for event, minutes, due in (("offblock", offblock, legs.sobt), ("inblock", inblock, legs.sibt)):
        for quantile in ranges(event, minutes):
            known = np.where(flies & np.isfinite(due), quantile.to_numpy(), np.nan)
            times.append(legs.times(known).alias(quantile.name))

    is_late = offblock > in_every_scenario(legs.sobt + LATE_AFTER_MIN)
    return legs.table.select(*FLIGHT_COLUMNS, "sibt", "status", "line").with_columns(
        *times,
        p_late=pl.Series(np.where(flies & np.isfinite(legs.sobt), is_late.mean(axis=1), np.nan), nan_to_null=True),
        p_cancel=scenarios.cancelled.mean(axis=1),
        inherits_min=inherited_delay(legs, scenarios).round(1),
        passes_on_min=_passed_on(legs, scenarios).round(1),
    )


def inherited_delay(legs: Legs, scenarios: Scenarios) -> Floats:
    """For each leg, the mean minutes of delay that it owes to waiting for its aircraft."""
    without_waiting = np.maximum(scenarios.own, in_every_scenario(legs.sobt))
    return np.asarray(np.maximum(scenarios.offblock - without_waiting, 0).mean(axis=1))


def _passed_on(legs: Legs, scenarios: Scenarios) -> Floats:
    """For each leg, the mean minutes that its aircraft's later legs would save if it left on time."""
    rows = np.flatnonzero(scenarios.has_next(np.arange(len(legs))) & np.isfinite(legs.sobt))
    punctual = np.minimum(scenarios.offblock[rows], in_every_scenario(legs.sobt[rows]))
    saved = scenarios.delay_saved(legs.sobt, rows + 1, punctual + scenarios.block[rows])
    passed_on = np.zeros(len(legs))
    passed_on[rows] = saved.mean(axis=1)
    return passed_on
