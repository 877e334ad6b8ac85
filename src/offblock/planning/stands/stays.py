"""The stays of one airport, each with its in-block and off-block time in every scenario."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools, Floats, Ints
from offblock.ops.instants import minute_of, to_times
from offblock.ops.replay import SHORTEST_TURN_MIN
from offblock.ops.standards import MinimumTurns
from offblock.outlook.legs import NoSuchFlightError, plain_name
from offblock.outlook.result import Outlook
from offblock.outlook.scenarios import Minutes, where_flown, whole_minutes
from offblock.planning.stands.finding import UNPAIRED_MIN

SURE_LEVEL = 0.1
SURELY_LATE_MIN = 20
"""A time is surely late if, in all but SURE_LEVEL of the scenarios, it is more than this after the schedule."""

EARLY_LEVEL, LATE_LEVEL = 0.1, 0.9
"""A stay's range is shown from this quantile of its in-block time to that of its off-block time."""

LENDERS = 30
"""A flight beyond the outlook borrows its spread from one of this many flights that come last within it."""


@dataclass(frozen=True, eq=False)
class Stays:
    """The rows of `find_stays` with their scenarios. Times are whole minutes after `at`."""

    table: pl.DataFrame
    at: datetime
    inblock: Minutes
    offblock: Minutes
    """Where a scenario cancels the arrival, it equals `inblock`."""

    @classmethod
    def of(cls, table: pl.DataFrame, outlook: Outlook) -> "Stays":
        """`table` must have been found at the outlook's instant."""
        legs, scenarios = outlook.legs, outlook.scenarios
        departure_ids = table.select(pl.when(col("leg").is_not_null()).then("id")).to_series()
        arrival, departure = _rows_in(outlook, table["inbound_id"]), _rows_in(outlook, departure_ids)
        is_drawn = arrival >= 0
        inblock = _spread(table["expected_in"], is_drawn, scenarios.inblock(arrival[is_drawn]), table["inbound_leg"])
        inblock = np.where(table["on_ground"].to_numpy()[:, None], 0, inblock.clip(0)).astype(np.int16)

        is_drawn = np.append(legs.waiting, False)[departure]
        offblock = _spread(table["expected_off"], is_drawn, scenarios.offblock[departure[is_drawn]], table["leg"])
        # An arrival with no departure needs its stand for as long when it is late.
        unpaired_min = pl.when(col("leg").is_null()).then(col("end") - col("start")).fill_null(0)
        shortest_min = table.select(unpaired_min.clip(SHORTEST_TURN_MIN, UNPAIRED_MIN)).to_numpy()
        offblock = np.maximum(offblock, np.where(inblock > 0, inblock + shortest_min, 1))
        is_cancelled = np.zeros(inblock.shape, bool)
        is_cancelled[arrival >= 0] = scenarios.cancelled[arrival[arrival >= 0]]
        return cls(table, outlook.at, inblock, np.where(is_cancelled, inblock, offblock).astype(np.int16))

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: Ints) -> "Stays":
        return Stays(self.table[rows], self.at, self.inblock[rows], self.offblock[rows])

    def array(self, column: str) -> np.ndarray:
        return self.table[column].to_numpy()

    def with_columns(self, **columns: Any) -> "Stays":
        return replace(self, table=self.table.with_columns(**columns))

    def times(self, minutes: Floats | Ints) -> pl.Series:
        """Minutes after `at` as instants."""
        return to_times(np.asarray(minutes, float) + minute_of(self.at) // 1)

    def inblock_at(self, level: float) -> Ints:
        """A quantile of each stay's in-block time."""
        return self._ascending[0][:, int(level * self.inblock.shape[1])].astype(np.int64)

    def expected_inblock(self) -> Ints:
        """The median of each stay's in-block time, if it takes place."""
        flown = np.sort(where_flown(self.inblock, self.offblock == self.inblock), axis=1)
        return flown[:, flown.shape[1] // 2].astype(np.int64)

    def offblock_at(self, level: float) -> Ints:
        """A quantile of each stay's off-block time, if it takes place."""
        cancelled = (self.offblock == self.inblock).sum(axis=1)
        places = (cancelled + level * (self.inblock.shape[1] - cancelled)).astype(int)
        ascending = self._ascending[1]
        return np.asarray(ascending[np.arange(len(self)), places.clip(0, ascending.shape[1] - 1)], np.int64)

    def released(self) -> "Stays":
        """With no stand kept for an aircraft before it can be there. Its `start` may then be after its `end`."""
        earliest, start = self.inblock_at(SURE_LEVEL), self.array("start")
        return self.with_columns(start=np.where(earliest > start + SURELY_LATE_MIN, earliest, start))

    def surely_late(self) -> Bools:
        """Whether each aircraft will surely come in late, or surely leave late."""
        start, end = self.array("start"), self.array("end")
        # A stay that is scheduled too short for a turn is the airline's own plan, and no news of a delay.
        unhurried = np.where(self.array("on_ground"), end, np.maximum(end, start + MinimumTurns().default))
        late_min = np.maximum(self.inblock_at(SURE_LEVEL) - start, self.offblock_at(SURE_LEVEL) - unhurried)
        return np.asarray(late_min > SURELY_LATE_MIN)

    def late_ends(self) -> Ints:
        """Each stay's `end`, or its expected off-block if the column `is_late` says so."""
        return np.where(self.array("is_late"), np.maximum(self.offblock_at(0.5), self.array("end")), self.array("end"))

    def name(self, row: int) -> str:
        """Such as MU103: the departure's flight, or else the arrival's."""
        return self._names[row]

    def find(self, flight: str) -> int:
        """The row of a flight, named as MU103 or by its id. Of several of that name, the first to arrive."""
        wanted = plain_name(pl.lit(str(flight)))
        for column in ("id", "flight", "inbound_id", "inbound_flight"):
            rows = self.table.select(pl.arg_where(plain_name(col(column)) == wanted)).to_series()
            if len(rows):
                return int(rows[0])
        raise NoSuchFlightError("stands.no_such_flight", flight=str(flight)[:80])

    @cached_property
    def row_of_id(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.table["id"])}

    @cached_property
    def _names(self) -> list[str]:
        spellings = (col("flight", "inbound_flight").replace("", None), "registration", "id")
        return self.table.select(pl.coalesce(*spellings)).to_series().to_list()

    @cached_property
    def _ascending(self) -> tuple[Minutes, Minutes]:
        offblock = np.where(self.offblock == self.inblock, 0, self.offblock)
        return np.sort(self.inblock, axis=1, kind="stable"), np.sort(offblock, axis=1, kind="stable")


def _rows_in(outlook: Outlook, flight_ids: pl.Series) -> Ints:
    """Each flight's row in the outlook, or −1. Legs' numbers will not do: a store gives new ones for each span."""
    row_of_id = {name: row for row, name in enumerate(outlook.legs.table["id"])}
    return np.array([row_of_id.get(name, -1) for name in flight_ids], np.int64)


def _spread(expected: pl.Series, is_drawn: np.ndarray, drawn: Minutes, legs: pl.Series) -> Minutes:
    """The `drawn` times where there are some. Any other flight keeps its `expected` time, with another's spread."""
    times = np.repeat(expected.to_numpy()[:, None], drawn.shape[1], axis=1)
    lenders = np.flatnonzero(is_drawn & (times[:, 0] > 0))[-LENDERS:]
    borrowers = np.flatnonzero(~is_drawn & legs.is_not_null().to_numpy())
    times[is_drawn] = drawn
    if len(lenders):
        deviations = times[lenders] - np.median(times[lenders], axis=1, keepdims=True)
        for place, row in enumerate(borrowers):
            times[row] += np.roll(deviations[place % len(lenders)], place + 1)
    return whole_minutes(times)
