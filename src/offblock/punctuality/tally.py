"""Counting the flights of each group a month at a time, and turning the counts into shares and means.

The sums of a measure are named after its methods, such as `d15:on_time` and `d15:counted`.
"""

from datetime import datetime

import polars as pl
import polars.selectors as cs
from polars import col

from offblock.ops.fields import MOVEMENTS
from offblock.ops.unflown_days import is_of_an_unflown_day
from offblock.punctuality.legs import flight_name, minutes
from offblock.punctuality.measures import Measures

GROUPS = {
    "all": pl.lit("all"),
    "airport": col("origin").fill_null("?"),
    "carrier": col("carrier"),
    "route": pl.format("{}-{}", col("origin").fill_null("?"), col("destination").fill_null("?")),
    "flight": flight_name(),
    "hour": col("local").dt.hour(),
    "day": col("local").dt.date(),
    "month": col("local").dt.date().dt.month_start(),
}
"""The ways to group flights. Hours, days and months are those of the airport's own clock."""

_FINEST_GROUPS = {
    ("origin", "destination"): ("airport", "route"),
    ("carrier", "number"): ("carrier", "flight"),
    ("local",): ("all", "hour", "day", "month"),
}
"""The legs are summed only by these columns, with `local` cut to the hour. The groups beside them follow from that."""

GROUPS_IN_TIME = ("hour", "day", "month")

MEANS = {
    "departure_delay_min": col("offblock_delay").clip(0),
    "arrival_delay_min": pl.when(~col("diverted")).then(col("inblock_delay").clip(0)),
    "taxi_out_min": minutes(col("atot") - col("aobt")),
    "taxi_in_min": pl.when(~col("diverted")).then(minutes(col("aibt") - col("aldt"))),
}
"""Means over the flights that operated and have the times. An early flight has a delay of zero."""

COUNTS = ("flights", "cancelled", "diverted", "unreported")
TAKEN_NAMES = (*GROUPS, *COUNTS, "completion")
OTHER_SUMS = (*COUNTS, "completion", *MEANS, "knock_on_min", "arrivals_only")
"""With the measures, these are the names that a grouping cannot have."""


def is_unreported() -> pl.Expr:
    """Whether the log says nothing of what became of a leg."""
    return pl.all_horizontal(col(*MOVEMENTS).is_null()) & ~col("cancelled") & ~col("diverted")


def is_to_come() -> pl.Expr:
    """A flight with no times that is due after the log's last movement, or its last day, has simply not flown yet."""
    last_movement = pl.max_horizontal(col(*MOVEMENTS).max())
    is_after_last_day = is_of_an_unflown_day(col("local"), pl.any_horizontal(col(*MOVEMENTS).is_not_null()))
    return is_unreported() & ((col("scheduled") > last_movement).fill_null(True) | is_after_last_day)


def with_standard_taxi(legs: pl.DataFrame, measures: Measures) -> pl.DataFrame:
    taxi_min = {airport: measures.standard_taxi_min(airport) for airport in legs["airport"].drop_nulls().unique()}
    standard_taxi = col("airport").replace_strict(taxi_min, default=None, return_dtype=pl.Float64)
    return legs.with_columns(standard_taxi_min=standard_taxi)


class FlightTally:
    """Sums for every group, to which the legs of one month after another are added."""

    def __init__(self, measures: Measures, own_group: str | None = None) -> None:
        self.measures = measures
        self.own_group = own_group
        """The name of a further grouping, whose values the legs have in the column `by`."""
        self.airports: set[str] = set()
        """The airports that the legs left. For a leg of which the log has only the arrival, the one that it reached."""
        self._sums: dict[str, pl.DataFrame] = {}
        self._scheduled: list[datetime] = []

    @property
    def span(self) -> tuple[datetime, datetime]:
        """The first and last scheduled time of the legs that were added."""
        return min(self._scheduled), max(self._scheduled)

    def add(self, legs: pl.DataFrame) -> None:
        """Count `legs`, which have the columns of `legs.py` and `knock_on.py`."""
        if legs.is_empty():
            return
        self._scheduled += legs.select(first=col("scheduled").min(), last=col("scheduled").max()).row(0)
        self.airports.update(legs["airport"].drop_nulls().unique())
        addends = self._addends()
        keys = col("origin", "destination", "carrier", "number", "^by$")
        legs = with_standard_taxi(legs, self.measures).select(keys, col("local").dt.truncate("1h"), **addends)
        sums = cs.by_name(*addends).sum()
        for finest_keys, groups in _FINEST_GROUPS.items():
            finest = legs.group_by(finest_keys).agg(sums)
            for group in groups:
                self._add_sums(group, finest.select(GROUPS[group].alias(group), cs.by_name(*addends)))
        if self.own_group:
            self._add_sums(self.own_group, legs.group_by(col("by").alias(self.own_group)).agg(sums))

    def total(self, name: str) -> float:
        """One of the sums over all flights, such as `flights` or `d15:unreported`."""
        return float(self._sums["all"][name].sum()) if self._sums else 0

    def sums(self, group: str) -> pl.DataFrame:
        return self._sums[group]

    def _add_sums(self, group: str, added: pl.DataFrame) -> None:
        self._sums[group] = pl.concat([self._sums.get(group, added.clear()), added]).group_by(group).sum()

    def _addends(self) -> dict[str, pl.Expr]:
        """By the name of each sum, what one leg adds to it. `NAME:counted` is the divisor of a share or a mean."""
        addends = {
            "flights": col("scheduled").is_not_null(),
            "cancelled": col("cancelled"),
            "diverted": col("diverted"),
            "unreported": is_unreported(),
            "arrivals_only": col("sobt").is_null(),
            "knock_on_min": col("knock_on_min"),
            "knock_on_min:counted": col("inbound_delay").is_not_null() & col("late_min").is_not_null(),
        }
        for name, measure in self.measures.by_name.items():
            addends[name + ":on_time"] = measure.on_time()
            addends[name + ":counted"] = measure.counted()
            addends[name + ":timed"] = measure.timed()
            addends[name + ":unreported"] = measure.unreported()
        for name, value in MEANS.items():
            addends[name] = pl.when(~col("cancelled")).then(value)
            addends[name + ":counted"] = addends[name].is_not_null()
        return addends


def figures_of_sums(measure_names: list[str]) -> list[pl.Expr]:
    """The columns of the report, as expressions on a table of sums."""
    return [
        col(*COUNTS).cast(pl.Int64),
        *map(_share, measure_names),
        (1 - col("cancelled") / col("flights")).fill_nan(None).alias("completion"),
        *((col(name) / col(f"{name}:counted")).fill_nan(None) for name in MEANS),
        pl.when(col("knock_on_min:counted") > 0).then("knock_on_min"),
    ]


def _share(name: str) -> pl.Expr:
    # If no flight that flew has the time, the cancellations alone must not make the share zero.
    is_known = (col(f"{name}:timed") > 0) | (col(f"{name}:unreported") == 0)
    return pl.when(is_known).then(col(f"{name}:on_time") / col(f"{name}:counted")).fill_nan(None).alias(name)
