"""Passengers or crews who change aircraft, and the chance that they miss their next flight.

A connection is missed in a scenario if either flight is cancelled, or if the outbound leaves less than the minimum
connecting time after the inbound is in block. Both flights come from the same scenario, so a storm that delays the
inbound may also delay the outbound and save the connection.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools, Ints
from offblock.core.errors import OffblockWarning
from offblock.core.messages import Message
from offblock.ops.instants import DAY_MIN
from offblock.ops.local_time import local_times
from offblock.outlook.legs import Legs, plain_name
from offblock.outlook.scenarios import Minutes, Scenarios
from offblock.readers.layouts.headers import listed
from offblock.readers.settings import Settings
from offblock.readers.tables.declared import Column, airport, date, minutes, read_declared, text, whole_number
from offblock.readers.tables.table import TableSource, name_of

COLUMNS = {
    "inbound": Column(
        text,
        "inbound flight|inbound id|arriving flight|from flight|进港航班|进港航班号",
        parts=("inbound carrier", "inbound number"),
    ),
    "outbound": Column(
        text,
        "outbound flight|outbound id|departing flight|to flight|出港航班|出港航班号",
        parts=("outbound carrier", "outbound number"),
    ),
    "minimum_connection": Column(
        minutes,
        "mct|mct min|minimum connecting time|minimum connection time|minimum connect|min connect"
        "|minimum connection min|最短衔接时间|最短中转时间",
        limits=(0, DAY_MIN),
    ),
    "passengers": Column(whole_number, "pax|旅客人数|中转旅客", needed=False, limits=(0, 10_000)),
    "airport": Column(airport, "station|hub|中转机场", needed=False, may_be_empty=True),
    "date": Column(date, "day|日期", needed=False, may_be_empty=True),
}
MOST_CONNECTIONS = 200_000

EARLIEST_OUTBOUND_MIN = -180
"""An outbound that is due more than this before the inbound is taken to be another day's flight."""

BATCH = 5000
"""Connections are worked out this many at a time, to bound memory."""


def read_connections(source: TableSource, *, day_first: bool | None = None) -> pl.DataFrame:
    """Read and check a table of connections.

    Parameters
    ----------
    source
        A CSV, Excel or Parquet file, or a frame. It needs the columns `inbound` and `outbound`, each a flight such as
        WN123, and `minimum_connection` in minutes. It may have `passengers` (1 by default), the `airport` of the
        change, and the local `date` of the outbound flight.
    day_first
        Whether a date such as 01/02/2024 has its day first. It is needed only if no other row shows that.

    Returns
    -------
    polars.DataFrame
        It has exactly those six columns.
    """
    given = read_declared(source, COLUMNS, Settings(day_first=day_first), MOST_CONNECTIONS)
    if given.unused:
        remark = Message("tables.unused_columns_of", source=name_of(source), names=listed(given.unused))
        warnings.warn(OffblockWarning(remark), stacklevel=2)
    return given.table.with_columns(col("minimum_connection").ceil().cast(pl.Int64), col("passengers").fill_null(1))


@dataclass(frozen=True)
class Connections:
    """A user's connections, matched to the legs of an outlook. The arrays hold only those that matched."""

    table: pl.DataFrame
    """Every row as read, with its `status` and the rows `inbound_leg` and `outbound_leg`."""
    inbound: Ints
    outbound: Ints
    """Both are rows of the outlook's legs."""
    minimum_min: Minutes
    passengers: Ints
    is_diverted: Bools
    """Whether the inbound has been diverted, so that its passengers will not come in time."""

    @classmethod
    def among(cls, legs: Legs, source: TableSource) -> "Connections":
        table = _matched(read_connections(source), legs)
        found = table.filter(status="matched")
        inbound, outbound, minimum, passengers = (
            found[name].cast(pl.Int64).to_numpy()
            for name in ("inbound_leg", "outbound_leg", "minimum_connection", "passengers")
        )
        return cls(table, inbound, outbound, minimum.astype(np.int16), passengers, legs.array("diverted")[inbound])

    def is_missed(self, scenarios: Scenarios, chosen: Ints, inblock: Minutes, offblock: Minutes) -> Bools:
        """For the `chosen` connections and each scenario, whether they fail at these times of their two flights."""
        cancelled = scenarios.cancelled[self.inbound[chosen]] | scenarios.cancelled[self.outbound[chosen]]
        is_too_short = inblock + self.minimum_min[chosen, None] > offblock
        return np.asarray(cancelled | is_too_short | self.is_diverted[chosen, None])

    def is_missed_as_planned(self, scenarios: Scenarios, chosen: Ints) -> Bools:
        inblock, offblock = scenarios.inblock(self.inbound[chosen]), scenarios.offblock[self.outbound[chosen]]
        return self.is_missed(scenarios, chosen, inblock, offblock)

    def chances(self, scenarios: Scenarios) -> np.ndarray:
        batches = np.array_split(np.arange(len(self.inbound)), len(self.inbound) // BATCH + 1)
        return np.concatenate([self.is_missed_as_planned(scenarios, batch).mean(axis=1) for batch in batches])

    def missed_passengers(self, scenarios: Scenarios) -> float:
        return float(self.chances(scenarios) @ self.passengers)

    def change_in_missed(self, scenarios: Scenarios, rows: Ints, changed: Scenarios) -> Ints:
        """For each scenario, how many more passengers miss a connection if `rows` go as in `changed`."""
        chosen = np.flatnonzero(np.isin(self.inbound, rows) | np.isin(self.outbound, rows))
        involved = np.unique(np.concatenate([rows, self.inbound[chosen], self.outbound[chosen]]))
        after = scenarios[involved]
        after.offblock[np.searchsorted(involved, rows)] = changed.offblock
        after.cancelled[np.searchsorted(involved, rows)] = changed.cancelled
        inbound, outbound = np.searchsorted(involved, self.inbound), np.searchsorted(involved, self.outbound)
        missed_after = replace(self, inbound=inbound, outbound=outbound).is_missed_as_planned(after, chosen)
        missed_before = self.is_missed_as_planned(scenarios, chosen)
        return np.asarray(self.passengers[chosen] @ (missed_after.astype(np.int8) - missed_before))

    def to_frame(self, legs: Legs, scenarios: Scenarios) -> pl.DataFrame:
        """A row for each connection, in the order given."""
        chance = np.full(len(self.table), np.nan)
        chance[(self.table["status"] == "matched").to_numpy()] = self.chances(scenarios)
        p_missed = pl.Series(chance, nan_to_null=True)
        inbound, outbound = self.table["inbound_leg"], self.table["outbound_leg"]
        return self.table.select(
            "inbound",
            "outbound",
            airport=legs.table["origin"].gather(outbound).fill_null(self.table["airport"]),
            sibt=legs.table["sibt"].gather(inbound),
            sobt=legs.table["sobt"].gather(outbound),
            minimum_connection="minimum_connection",
            passengers="passengers",
            p_missed=p_missed,
            missed_passengers=(p_missed * self.table["passengers"]).round(2),
            status="status",
            inbound_id=legs.table["id"].gather(inbound),
            outbound_id=legs.table["id"].gather(outbound),
        )


def _matched(connections: pl.DataFrame, legs: Legs) -> pl.DataFrame:
    """Find each connection's two legs.

    A flight number comes back every day, and may have several legs. The two legs must meet at one airport. The
    outbound is the next one to leave, or else the last one that left, and the inbound is the one due nearest to it.
    """
    numbered = connections.with_row_index("connection")
    facts = legs.table.with_row_index("leg").with_columns(
        sobt_min=pl.Series(legs.sobt, nan_to_null=True),
        sibt_min=pl.Series(legs.sibt, nan_to_null=True),
        local_date=local_times(legs.table["sobt"], legs.table["origin"]).dt.date(),
    )

    def named(side: str) -> pl.DataFrame:
        wanted = numbered.select("connection", "airport", "date", name=plain_name(col(side)))
        return wanted.join(legs.names, "name").join(facts, "leg").rename({"leg": f"{side}_leg"})

    inbounds = named("inbound").drop_nulls("sibt_min").select("connection", "inbound_leg", "sibt_min", at="destination")
    outbounds = named("outbound").drop_nulls("sobt_min").filter((col("date") == col("local_date")).fill_null(True))
    outbounds = outbounds.select("connection", "outbound_leg", "sobt_min", "status", "airport", at="origin")

    ground_min = col("sobt_min") - col("sibt_min")
    is_over = (col("status") != "scheduled") & (col("sobt_min") <= 0)
    pairs = (
        inbounds.join(outbounds, ["connection", "at"])
        .filter((col("airport") == col("at")).fill_null(True), ground_min.is_between(EARLIEST_OUTBOUND_MIN, DAY_MIN))
        .sort("connection", is_over, col("sobt_min").abs(), ground_min.abs(), "inbound_leg", "outbound_leg")
        .unique("connection", keep="first")
        .select("connection", "inbound_leg", "outbound_leg")
    )
    status = (
        pl.when(col("inbound_leg").is_not_null()).then(pl.lit("matched"))
        .when(~col("connection").is_in(inbounds["connection"].implode())).then(pl.lit("no_inbound"))
        .when(~col("connection").is_in(outbounds["connection"].implode())).then(pl.lit("no_outbound"))
        .otherwise(pl.lit("no_common_airport"))
    )  # fmt: skip
    return numbered.join(pairs, "connection", "left", maintain_order="left").with_columns(status=status)
