"""The user's connections with their chances of being missed: as alerts, in a flight's panel and in the network view."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import polars as pl
from polars import col

from offblock.core.export import as_text_times
from offblock.core.messages import Message
from offblock.ops.flight_id import FLIGHT_ID
from offblock.ops.operations import SCHEDULED, Operations
from offblock.outlook.legs import plain_name
from offblock.outlook.result import Outlook
from offblock.web.board.alerts import LIKELY, AlertCheck

Connection = dict[str, Any]
"""A row of `Outlook.connections`, as it is sent."""


class Risks:
    """Every screen reads the chances from here. With no `outlook`, there are no connections."""

    def __init__(self, outlook: Outlook | None = None, connections: pl.DataFrame | None = None) -> None:
        self._table = self._at_risk = pl.DataFrame()
        if outlook is not None:
            self._table = outlook.connections(connections).filter(status="matched")
            self._at_risk = _still_at_risk(self._table, outlook.legs.table)

    def of_departures(self, ids: Sequence[str]) -> AlertCheck:
        return AlertCheck.from_lookup("connection_at_risk", [self._by_outbound.get(flight) for flight in ids])

    def of_arrivals(self, ids: Sequence[str]) -> AlertCheck:
        return AlertCheck.from_lookup("onward_connection_at_risk", [self._by_inbound.get(flight) for flight in ids])

    def of_flight(self, flight: str) -> list[Connection]:
        """All the connections from this flight and to it, with those first that will lose most passengers."""
        return _worst_first(self._table, [flight])

    def at_risk_among(self, flights: Sequence[str]) -> list[Connection]:
        return _worst_first(self._at_risk, flights)

    @cached_property
    def _by_inbound(self) -> Mapping[str, Mapping[str, Any]]:
        return self._alert_parameters("inbound", "outbound")

    @cached_property
    def _by_outbound(self) -> Mapping[str, Mapping[str, Any]]:
        return self._alert_parameters("outbound", "inbound")

    def _alert_parameters(self, side: str, other_side: str) -> dict[str, dict[str, Any]]:
        """For each flight's id: the connection that loses most passengers, and the sums of all that are at risk."""
        if self._at_risk.is_empty():
            return {}
        worst = self._at_risk.group_by(f"{side}_id").agg(
            flight=col(other_side).first(),
            passengers=col("passengers").first(),
            percent=100 * col("p_missed").first(),
            connections=pl.len(),
            all_passengers=col("passengers").sum(),
        )
        return {row.pop(f"{side}_id"): row for row in worst.iter_rows(named=True)}


def unmatched_remarks(connections: pl.DataFrame, ops: Operations) -> list[Message]:
    """Tell of the connections whose two flights meet at no airport on any of the days around now."""
    flights = ops.flights.with_columns(sobt=SCHEDULED)
    if flights.is_empty():
        return []
    spellings = (FLIGHT_ID, col("carrier") + col("number"))
    named = pl.concat(flights.select("origin", "destination", name=plain_name(name)) for name in spellings).unique()
    days = flights["sobt"].dt.date()
    is_for_these_days = col("date").is_between(pl.lit(days.min()), pl.lit(days.max())).fill_null(True)
    rows = connections.with_row_index("row").filter(is_for_these_days)

    def airports(side: str, airport: str) -> pl.DataFrame:
        found = rows.select("row", "airport", name=plain_name(col(side))).join(named, "name")
        return found.filter((col("airport") == col(airport)).fill_null(True)).select("row", at=airport)

    meeting = airports("inbound", "destination").join(airports("outbound", "origin"), ["row", "at"])
    unmatched = rows.join(meeting, "row", "anti").sort("row")
    if unmatched.is_empty():
        return []
    inbound, outbound = unmatched.select("inbound", "outbound").row(0)
    return [Message("board.connections_unmatched", count=len(unmatched), inbound=inbound, outbound=outbound)]


def _still_at_risk(connections: pl.DataFrame, legs: pl.DataFrame) -> pl.DataFrame:
    """Those that will probably be missed, the worst first. One whose flights have come and gone is history."""
    arrived = legs.filter(status="arrived")["id"].implode()
    gone = legs.filter(col("status").is_in(["departed", "arrived"]))["id"].implode()
    is_over = col("inbound_id").is_in(arrived) & col("outbound_id").is_in(gone)
    return _sorted(connections.filter(col("p_missed") >= LIKELY, ~is_over))


def _worst_first(connections: pl.DataFrame, flights: Sequence[str]) -> list[Connection]:
    if connections.is_empty():
        return []
    is_theirs = col("inbound_id").is_in(flights) | col("outbound_id").is_in(flights)
    return as_text_times(_sorted(connections.filter(is_theirs))).to_dicts()


def _sorted(connections: pl.DataFrame) -> pl.DataFrame:
    return connections.sort("missed_passengers", "p_missed", "passengers", descending=True, maintain_order=True)
