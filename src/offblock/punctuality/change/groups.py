"""Sharing the change out among carriers, airports, routes, days and delay codes."""

import numpy as np
import polars as pl
from polars import col

from offblock.punctuality.change.chance import DailySums, margins
from offblock.punctuality.tally import GROUPS

FACTORS = ("carrier", "airport", "route")
NO_CODE = "no_code"
UNKNOWN_GROUP = "?"

FEWEST_TESTED_FLIGHTS = 20


def daily_counts(legs: pl.DataFrame, group: pl.Expr) -> pl.DataFrame:
    """The counted `flights` and the `late` ones, by `group` and `day`."""
    named = group.cast(pl.String).fill_null(UNKNOWN_GROUP).alias("group")
    counts = legs.filter("counted").group_by(named, "day").agg(flights=pl.len(), late=col("late").sum())
    return counts.cast({"flights": pl.Float64, "late": pl.Float64})


def counts_by_factor(legs: pl.DataFrame, by: str | None) -> dict[str, pl.DataFrame]:
    """The `daily_counts` of each factor. `by` names one more, whose values are in the column `by`."""
    groups = {factor: GROUPS[factor] for factor in FACTORS} | ({by: col("by")} if by else {})
    return {factor: daily_counts(legs, group) for factor, group in groups.items()}


def names_any(counts: pl.DataFrame) -> bool:
    """Whether any flight in these `daily_counts` has a known group."""
    return (counts["group"] != UNKNOWN_GROUP).any()


def late_by_code(legs: pl.DataFrame, coded: pl.DataFrame) -> pl.DataFrame:
    """The `late` flights by `day` and recorded cause. A flight with several causes is split by their minutes."""
    with_code = coded.select(group="cause", day=legs["day"].gather(coded["row"]), late="share")
    without = legs.with_row_index("row").filter("late", ~col("row").is_in(coded["row"].implode()))
    rows = pl.concat([with_code, without.select(pl.lit(NO_CODE).alias("group"), "day", late=pl.lit(1.0))])
    return rows.group_by("group", "day").sum()


def by_day(table: pl.DataFrame, value: str, groups: pl.Series, days: pl.Series) -> np.ndarray:
    """The sums of a column, with a row for each of `groups` and a column for each of the sorted `days`."""
    rows = table.join(groups.to_frame("group").with_row_index("row"), "group")
    sums = np.zeros((len(groups), len(days)))
    np.add.at(sums, (rows["row"].to_numpy(), days.search_sorted(rows["day"]).to_numpy()), rows[value].to_numpy())
    return sums


def daily_totals(counts: pl.DataFrame) -> pl.DataFrame:
    return counts.group_by("day").agg(col("flights", "late").sum()).sort("day")


def late_share(counts: pl.DataFrame) -> float:
    return float(counts["late"].sum()) / float(counts["flights"].sum())


def group_parts(now: pl.DataFrame, before: pl.DataFrame, false_alarm: float) -> pl.DataFrame:
    """Each group's `points`, from the `daily_counts` of two periods.

    A group adds points by becoming more punctual, and by growing if it is more punctual than all flights were before.
    The second part is `traffic_points`. A group that only one period has can add no others.
    """
    usual_late = late_share(before)
    sums = [counts.group_by("group").agg(col("flights", "late").sum()) for counts in (now, before)]
    table = sums[0].join(sums[1], "group", "full", coalesce=True, suffix="_before").fill_null(0)
    weight, weight_before = (col(name) / col(name).sum() for name in ("flights", "flights_before"))
    table = table.with_columns(
        on_time=(1 - col("late") / col("flights")).fill_nan(None),
        on_time_before=(1 - col("late_before") / col("flights_before")).fill_nan(None),
    )
    lead, lead_before = (col(name) - (1 - usual_late) for name in ("on_time", "on_time_before"))
    table = table.with_columns(
        points=100 * (weight * lead.fill_null(0) - weight_before * lead_before.fill_null(0)),
        traffic_points=100 * (weight - weight_before) * pl.coalesce(lead_before, lead),
    )

    tested = table.filter(col("flights") + col("flights_before") >= FEWEST_TESTED_FLIGHTS)

    def daily(counts: pl.DataFrame) -> DailySums:
        totals = daily_totals(counts)
        ahead = counts.with_columns(ahead=usual_late * col("flights") - col("late"))
        return DailySums(by_day(ahead, "ahead", tested["group"], totals["day"]), totals["flights"].to_numpy())

    late = (col("late") + col("late_before") + 1) / (col("flights") + col("flights_before") + 2)
    of_one_flight = pl.max_horizontal(late * (1 - late), usual_late * (1 - usual_late))
    exposure = col("flights") / now["flights"].sum() ** 2 + col("flights_before") / before["flights"].sum() ** 2
    least_variance = tested.select(of_one_flight * exposure).to_series().to_numpy()
    margin = margins(daily(now), daily(before), false_alarm / max(len(tested), 1), least_variance)
    table = table.join(tested.select("group").with_columns(margin=100 * pl.Series(margin)), "group", "left")
    return table.drop("late", "late_before").with_columns(col("flights", "flights_before").cast(pl.Int64))


def day_parts(now: pl.DataFrame, before: pl.DataFrame) -> pl.DataFrame:
    """Each day's `points`: how far it lay from the whole period before, weighted by its flights. From daily totals."""
    return now.select(
        group=col("day").cast(pl.String),
        points=100 * (late_share(before) * col("flights") - col("late")) / col("flights").sum(),
        flights=col("flights").cast(pl.Int64),
        on_time=1 - col("late") / col("flights"),
    )


def code_parts(late: list[pl.DataFrame], totals: list[pl.DataFrame], false_alarm: float) -> pl.DataFrame:
    """Each recorded cause's `points`, from `late_by_code` and the daily totals, for this period and the one before."""
    causes = pl.concat(late)["group"].unique().sort()
    now, before = (
        DailySums(by_day(coded, "late", causes, days["day"]), days["flights"].to_numpy())
        for coded, days in zip(late, totals, strict=True)
    )
    least_variance = now.means / now.counts.sum() + before.means / before.counts.sum()
    margin = margins(now, before, false_alarm / max(len(causes), 1), least_variance)
    return pl.DataFrame({"group": causes, "points": 100 * (before.means - now.means), "margin": 100 * margin})
