"""Knock-on delay: how much of each departure's delay its aircraft brought with it, and where those minutes began.

A turn's *slack* is its scheduled length less the minimum turn. `chosen` marks the legs that the report is about,
and `in_period` those of any airport and carrier in its period.
`legs` is the table that `legs_of` makes. Its `inbound` is the row of the aircraft's previous leg: `of_inbound` reads a
column in that row, and `of_next_leg` looks the other way. Its `..._delay` columns are minutes, negative for early.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from polars import col

from offblock.ops import schema
from offblock.ops.operations import SCHEDULED
from offblock.punctuality.legs import flight_name, minutes, of_inbound, of_next_leg
from offblock.punctuality.spilled_table import SpilledTable

STAGES = pl.Enum(["turn", "block", "aircraft_change", "before_log"])
"""Where a delay began: on the stand; between off-block and in-block; by giving the flight an aircraft that was not
due in time; or on an inbound leg whose departure the log lacks."""

LONGEST_DIVERSION_MIN = 600
"""A diversion is not blamed for the delay of a departure that was due this long after the aircraft should have come."""

SMALLEST_TRACED_MIN = 1e-6

_ORIGIN_ORDER = (*schema.KEY, "sibt", "stage")


def with_knock_on(legs: pl.DataFrame) -> pl.DataFrame:
    """The legs with their departure delay `late_min`, and the part of it, `knock_on_min`, that no turn could avoid.

    That part is the time from SOBT until the aircraft was in block and had had its minimum turn.
    """
    legs = legs.with_columns(
        late_min=pl.when(~col("cancelled")).then(col("offblock_delay").clip(0)),
        slack_min=col("scheduled_turn_min") - col("minimum_turn_min"),
    )
    # A log often has no in-block time of a diverted flight. It is taken to have come just in time for its next leg.
    was_diverted = of_inbound("diverted") & (col("scheduled_turn_min") < LONGEST_DIVERSION_MIN)
    # With no in-block times at all, that would pass for the whole of the knock-on delay.
    has_inblocks = col("inblock_delay").is_not_null().any()
    just_in_time = of_next_leg(legs, pl.when(was_diverted, has_inblocks).then(col("late_min") + col("slack_min")))
    legs = legs.with_columns(arrival_min=pl.coalesce("inblock_delay", just_in_time))
    unavoidable = (of_inbound("arrival_min") - col("slack_min")).clip(0)
    return legs.with_columns(knock_on_min=unavoidable.clip(None, col("late_min").fill_null(0)).fill_null(0))


def trace(legs: pl.DataFrame, delayed: pl.Series) -> pl.DataFrame:
    """Share out the knock-on minutes of the rows `delayed` among the legs on which they began.

    A leg's arrival delay consists of what it inherited, what its turn added and what its block time added. Minutes
    that it passes on, or makes up, are taken from each part in proportion. The result has the row `delayed`, the
    row `began`, the `stage` there and the `minutes`, which add up to each delayed row's `knock_on_min`.
    """
    inbound = legs["inbound"].cast(pl.Int64).fill_null(-1).to_numpy()
    knock_on = legs["knock_on_min"].to_numpy()
    departure = legs["late_min"].fill_null(0).to_numpy()
    arrival = legs["arrival_min"].clip(0).fill_null(0).to_numpy()
    has_departure = legs["late_min"].is_not_null().to_numpy()
    # What the inbound leg's delay does not explain is owed to an aircraft that was not due in time.
    inherited = np.minimum(knock_on, arrival[inbound])
    largest_delay = np.maximum(arrival, departure)

    delayed_rows = delayed.to_numpy().astype(np.int64)
    delayed_rows = delayed_rows[knock_on[delayed_rows] > 0]
    rows = delayed_rows
    # The share of the knock-on delay of `rows` that goes to make up the delay of `delayed_rows`.
    share = np.ones(len(rows))
    found = []

    def credit(stage: str, caused_min: np.ndarray) -> None:
        caused = np.flatnonzero(caused_min > 0)
        table = pl.DataFrame({"delayed": delayed_rows[caused], "began": rows[caused], "minutes": caused_min[caused]})
        found.append(table.lazy().with_columns(stage=pl.lit(stage, STAGES)))

    credit("aircraft_change", knock_on[rows] - inherited[rows])
    # Each round steps back one leg for all the delayed rows at once, until nothing more was inherited.
    while (goes_on := share * inherited[rows] > SMALLEST_TRACED_MIN).any():
        passed_on = (share * inherited[rows])[goes_on]
        delayed_rows = delayed_rows[goes_on]
        rows = inbound[rows[goes_on]]
        share = passed_on / largest_delay[rows]
        en_route = share * (largest_delay[rows] - departure[rows])
        credit("block", en_route * has_departure[rows])
        credit("before_log", en_route * ~has_departure[rows])
        credit("turn", share * (departure[rows] - knock_on[rows]))
        credit("aircraft_change", share * (knock_on[rows] - inherited[rows]))
    return pl.concat(found).collect().rechunk()


@dataclass(frozen=True, eq=False)
class KnockOn:
    """The knock-on delay of the flights in a report. Each table has the most minutes first."""

    turns: pl.DataFrame
    """Each scheduled turn that passed delay on, with its mean scheduled and actual lengths."""
    blocks: pl.DataFrame
    """Each scheduled flight that took longer than scheduled on average in the period, and so caused knock-on delay."""

    total_min: float
    _caused: pl.DataFrame
    """The `caused_min` of each airport, carrier and stage together."""
    _flights: SpilledTable
    _origins: SpilledTable

    @cached_property
    def flights(self) -> pl.DataFrame:
        """Each departure with knock-on delay, and the leg on which the largest part of it began (`began_...`)."""
        return _largest_first(pl.concat(self._flights.parts()), "knock_on_min", schema.KEY)

    @cached_property
    def origins(self) -> pl.DataFrame:
        """Each leg and stage at which knock-on delay began, with all the minutes that it caused (`caused_min`)."""
        return _largest_first(pl.concat(self._origins.parts()), "caused_min", _ORIGIN_ORDER)

    def largest_origins(self, count: int) -> pl.DataFrame:
        """The first rows of `origins`, without the memory that all of them take."""
        largest: list[pl.DataFrame] = []
        for part in self._origins.parts():
            largest = [_largest_first(pl.concat([*largest, part]), "caused_min", _ORIGIN_ORDER).head(count)]
        return largest[0]

    def by(self, column: str) -> pl.DataFrame:
        """The minutes caused and their share of all, by `airport`, `carrier` or `stage`."""
        origins = self._caused if column in self._caused else self.origins
        caused = origins.group_by(column).agg(col("caused_min").sum())
        shares = caused.with_columns(share=col("caused_min") / col("caused_min").sum())
        return shares.sort("caused_min", column, descending=[True, False])


class _Sums:
    """A running total of each column, for each value of the keys."""

    def __init__(self, keys: Sequence[str]) -> None:
        self.keys = keys
        self.table = pl.DataFrame()

    def add(self, sums: pl.DataFrame) -> None:
        """Add a table that has one row for each value of the keys."""
        self.table = sums if self.table.is_empty() else pl.concat([self.table, sums]).group_by(self.keys).sum()


class KnockOnTally:
    """Gathers a `KnockOn` from one month of legs after another."""

    _LEG = ("carrier", "number", "origin", "destination", "sobt", "sibt", "day", "registration", "airport")
    _TURN = ("airport", "inbound_flight", "flight")
    _CAUSED_BY = ("airport", "carrier", "stage")
    _BLOCK = ("flight", "origin", "destination")

    def __init__(self) -> None:
        self._total_min = 0.0
        self._flights = SpilledTable()
        self._origins = SpilledTable()
        self._recent_origins = _Sums((*self._LEG, "stage"))
        self._caused = _Sums(self._CAUSED_BY)
        self._caused_in_block = _Sums(self._BLOCK)
        self._turns = _Sums(self._TURN)
        self._blocks = _Sums(self._BLOCK)

    def add(self, legs: pl.DataFrame) -> None:
        """Trace the knock-on delay of the legs that are marked `chosen`."""
        legs = legs.with_columns(flight=flight_name(), day=col("local").dt.date())
        traced = trace(legs, legs["chosen"].arg_true())

        caused = traced.group_by("began", "stage").agg(caused_min=col("minutes").sum())
        origins = legs.select(self._LEG)[caused["began"]].hstack(caused.drop("began"))
        in_block = origins.filter(legs["in_period"].gather(caused["began"]), stage="block")
        by_block = in_block.with_columns(flight=flight_name()).group_by(self._BLOCK)
        self._caused_in_block.add(by_block.agg(col("caused_min").sum()))
        # A gap in the log may leave a month with no legs.
        is_in_these_legs = SCHEDULED.ge(legs["scheduled"].min()) if len(legs) else pl.lit(False)
        self._add_origins(origins, is_in_these_legs)

        is_largest = col("minutes") == col("minutes").max().over("delayed")
        largest = traced.filter(is_largest).sort("began", maintain_order=True).unique("delayed", keep="first")
        began = legs.select(began_flight="flight", began_airport="airport", began_scheduled="scheduled")
        flights = legs.select(
            *schema.KEY, "destination", "registration", "knock_on_min", departure_delay_min="late_min"
        )
        flights = flights[largest["delayed"]].hstack(began[largest["began"]])
        self._flights.add(flights.with_columns(began_stage=largest["stage"]))
        self._total_min += float(flights["knock_on_min"].sum())

        turns = legs.lazy().with_columns(
            inbound_flight=of_inbound("flight"),
            actual_turn_min=col("scheduled_turn_min") + col("offblock_delay") - col("inbound_delay"),
        )
        turns = turns.filter("chosen", "is_planned_turn", col("actual_turn_min").is_not_null())
        sums = col("scheduled_turn_min", "actual_turn_min", "knock_on_min").sum()
        self._turns.add(turns.group_by(self._TURN).agg(pl.len().alias("flights"), sums).collect())

        completed = legs.lazy().filter("in_month", "in_period", ~col("cancelled"), ~col("diverted"))
        blocks = completed.select(
            *self._BLOCK,
            scheduled_block_min=minutes(col("sibt") - col("sobt")),
            actual_block_min=minutes(col("aibt") - col("aobt")),
        )
        sums = col("scheduled_block_min", "actual_block_min").sum()
        blocks = blocks.drop_nulls().group_by(self._BLOCK).agg(pl.len().alias("flights"), sums)
        self._blocks.add(blocks.collect())

    def result(self) -> KnockOn:
        """What all the months come to. No month may be added after this."""
        self._origins.add(self._recent_origins.table)
        too_short = self._blocks.table.filter(col("actual_block_min") > col("scheduled_block_min"))
        blocks = too_short.join(self._caused_in_block.table, self._BLOCK)
        turns = self._turns.table.filter(col("knock_on_min") > 0)
        return KnockOn(
            turns=_largest_first(_with_means(turns, "turn"), "knock_on_min", self._TURN),
            blocks=_largest_first(_with_means(blocks, "block"), "caused_min", self._BLOCK),
            total_min=self._total_min,
            _caused=self._caused.table,
            _flights=self._flights,
            _origins=self._origins,
        )

    def _add_origins(self, origins: pl.DataFrame, is_in_these_legs: pl.Expr) -> None:
        """Add the minutes caused in one month.

        A leg near the end of a month may cause delay in the next month too, so its row is finished only then.
        """
        caused = col("caused_min").sum()
        self._caused.add(origins.group_by(self._CAUSED_BY).agg(caused))
        recent = self._recent_origins
        if not recent.table.is_empty():
            self._origins.add(recent.table.filter(~is_in_these_legs))
            recent.table = recent.table.filter(is_in_these_legs)
        recent.add(origins)


def _with_means(sums: pl.DataFrame, what: str) -> pl.DataFrame:
    return sums.with_columns(col(f"scheduled_{what}_min", f"actual_{what}_min") / col("flights"))


def _largest_first(table: pl.DataFrame, column: str, keys: Sequence[str]) -> pl.DataFrame:
    return table.sort(column, *keys, descending=[True, *[False] * len(keys)])
