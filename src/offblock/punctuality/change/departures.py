"""The legs of a compared period, with only what the comparison needs."""

from datetime import timedelta
from typing import NamedTuple

import polars as pl
from polars import col

from offblock.ops.delay_codes import minutes_by_cause
from offblock.ops.operations import Operations
from offblock.punctuality.legs import minutes, of_inbound
from offblock.punctuality.measures import LONGEST_TURN_MIN, OnTimeMeasure

FIRST_WAVE_HOURS = (4, 10)
"""The first wave is due between these local hours, with aircraft that have not come in since the first of them."""

KINDS = pl.Enum(["first_wave", "turnarounds", "untraced"])
"""A departure is `untraced` if it is not in the first wave, and the log does not show its aircraft coming in."""

OUTSIDE_CAUSES = {
    "coded_weather": ("weather",),
    "coded_air_traffic": ("flow_control", "airport", "nas", "security"),
}
"""The recorded causes for which neither the first wave nor a turnaround is blamed."""

REACTIONARY = ("reactionary", "late_aircraft")


class Evidence(NamedTuple):
    """What may be used to find the causes. What only one period records would look like a change."""

    delay_codes: bool = True
    inbound_legs: bool = True


def compared_legs(
    ops: Operations, legs: pl.DataFrame, measure: OnTimeMeasure, evidence: Evidence
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each of `legs`, and the `share` that each `cause` has of the recorded minutes of each late `row`.

    `counted` marks the chosen legs that the measure covers. `inbound` is kept only for turnarounds. The columns
    named in OUTSIDE_CAUSES, and `knock_on`, give the share of a departure's own delay that belongs to those causes.
    """
    coded = minutes_by_cause(ops.flights, legs["late_min"])
    if not evidence.delay_codes:
        coded = coded.clear()
    if not evidence.inbound_legs:
        legs = legs.with_columns(inbound=pl.lit(None, pl.UInt32), connects=False, knock_on_min=0.0)
    counted = (col("chosen") & measure.counted()).fill_null(False)
    kind = (
        pl.when(_is_first_wave())
        .then(pl.lit("first_wave", KINDS))
        .when(col("connects") & col("inbound_delay").is_not_null() & col("slack_min").is_not_null())
        .then(pl.lit("turnarounds", KINDS))
        .otherwise(pl.lit("untraced", KINDS))
    )
    legs = legs.with_columns(kind=kind, counted=counted, late=counted & ~measure.on_time().fill_null(False))
    shares = coded.with_columns(share=col("minutes") / col("minutes").sum().over("row"))
    return (
        legs.select(
            *("counted", "late", "kind", "carrier", "origin", "destination"),
            *("offblock_delay", "inblock_delay", "slack_min"),
            col("^by$"),
            day=col("local").dt.date(),
            hour=col("local").dt.hour(),
            inbound=pl.when(col("kind") == "turnarounds").then("inbound"),
        ).hstack(_shares_of_own_delay(legs, coded)),
        shares.filter(legs["late"].gather(shares["row"])).select("row", "cause", "share"),
    )


def _is_first_wave() -> pl.Expr:
    first_hour, end_hour = FIRST_WAVE_HOURS
    since_dawn = col("local") - col("local").dt.truncate("1d") - timedelta(hours=first_hour)
    stay_min = minutes(col("sobt") - of_inbound(pl.coalesce("sibt", "sobt")))
    stayed_overnight = (stay_min > minutes(since_dawn)) | (stay_min > LONGEST_TURN_MIN)
    return col("local").dt.hour().is_between(first_hour, end_hour, closed="left") & stayed_overnight.fill_null(True)


def _shares_of_own_delay(legs: pl.DataFrame, coded: pl.DataFrame) -> pl.DataFrame:
    def minutes_of(causes: pl.Expr) -> pl.Series:
        sums = coded.filter(causes).group_by("row").agg(col("minutes").sum())
        return pl.zeros(len(legs), pl.Float64, eager=True).scatter(sums["row"], sums["minutes"])

    table = legs.select("kind", "late_min", "knock_on_min", "offblock_delay", "inblock_delay").with_columns(
        own_min=minutes_of(~col("cause").is_in(REACTIONARY)),
        reactionary_min=minutes_of(col("cause").is_in(REACTIONARY)),
        nas_min=minutes_of(col("cause") == "nas"),
        **{name: minutes_of(col("cause").is_in(causes)) for name, causes in OUTSIDE_CAUSES.items()},
    )
    # BTS's minutes are those of the arrival, and it books time lost after off-block to the airspace system.
    lost_en_route_min = (col("inblock_delay") - col("offblock_delay")).clip(0).fill_null(0).clip(None, col("nas_min"))
    table = table.with_columns(col("own_min", "coded_air_traffic") - lost_en_route_min)
    # A turnaround's knock-on delay is traced through its inbound leg instead.
    by_times = (col("knock_on_min") / col("late_min")).fill_nan(0).fill_null(0)
    by_codes = (col("reactionary_min") / (col("reactionary_min") + col("own_min"))).fill_nan(0)
    knock_on = pl.when(col("kind") == "turnarounds").then(0.0).otherwise(pl.max_horizontal(by_times, by_codes))
    # Most delays end with a few minutes of waiting for start-up, so only a flight's main cause counts.
    outside_min = pl.sum_horizontal(*OUTSIDE_CAUSES)
    is_outside = outside_min > col("own_min") / 2
    outside = ((col(name) / outside_min).fill_nan(0) * is_outside * (1 - knock_on) for name in OUTSIDE_CAUSES)
    return table.select(*outside, knock_on=knock_on)
