"""The legs of one flight's aircraft, and what a hold or a swap would do to them.

Their order and the effect of an action are the outlook's. Each leg's times are its own forecast, as in its row.
"""

from dataclasses import replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.export import as_text_times
from offblock.forecast.moments import due_in, due_span
from offblock.outlook.actions import Hold, Swap
from offblock.outlook.legs import legs_around
from offblock.store.events import time_text
from offblock.web.board.boards_words import in_boards_words
from offblock.web.board.flight import Flight
from offblock.web.board.leg_rows import leg_rows
from offblock.web.board.outlooks import FEWEST_HOURS, MOST_HOURS
from offblock.web.board.ranking import Row

EARLIER_LEGS = 3
LATER_LEGS = 6

SWAP_WITHIN_MIN = 240
MOST_SWAPS_OFFERED = 30

_NAMING = ("id", "carrier", "number", "origin", "destination", "sobt", "sibt", "registration")

SAME_START = timedelta(minutes=5)
"""A trial's median differs from the forecast by chance alone, if they are this close."""


class AircraftLine:
    def __init__(self, flight: Flight) -> None:
        self._flight = flight

    def details(self) -> dict[str, Any]:
        """`rotation` has the legs in flying order, and `swaps` the departures whose aircraft could be tried."""
        line = self._line()
        place = line["id"].to_list().index(self._flight.id)
        shown = line[max(place - EARLIER_LEGS, 0) : place + 1 + LATER_LEGS]
        return {"rotation": self._rows(shown), "swaps": self._swaps_offered()}

    def held(self, minutes: int) -> dict[str, Any]:
        """The effect of keeping the flight on stand this long after it could have left."""
        return self._what_if(Hold(self._flight.id, minutes))

    def swapped(self, other: str) -> dict[str, Any]:
        """The effect of exchanging the rest of this aircraft's line with that of the departure `other`."""
        effect = self._what_if(Swap(self._flight.id, other))
        changed = [leg for leg in effect["legs"] if leg["change_min"] or leg["new_registration"] != leg["registration"]]
        return effect | {"legs": changed}

    @cached_property
    def _legs(self) -> pl.DataFrame:
        """The legs that an outlook would have, in their lines. No scenario is needed for that."""
        boards = self._flight.boards

        def around(now: datetime) -> pl.DataFrame:
            waiting = due_in(boards.period(now).holding(*due_span(now, MOST_HOURS)), now)
            return legs_around(waiting, now, MOST_HOURS).table

        return boards.outlooks.recent("legs", around, may_lag=False)

    def _what_if(self, action: Hold | Swap) -> dict[str, Any]:
        if not len(self._flight.waiting):
            raise OffblockError("board.not_on_stand")
        outlooks = self._flight.boards.outlooks
        outlook = outlooks.of_carrier(self._flight.departure["carrier"], may_lag=False)
        tried = outlook.what_if(action, connections=outlooks.connections)
        cautions = [in_boards_words(caution, self._flight.departure["origin"]) for caution in tried.cautions]
        effect = replace(tried, cautions=cautions).to_dict()
        forecast = {leg["id"]: leg["offblock"] for leg in self._rows(tried.legs.with_columns(follows=False))}
        return effect | {"legs": [leg | _before_and_after(leg, forecast.get(leg["id"])) for leg in effect["legs"]]}

    def _rows(self, legs: pl.DataFrame) -> list[Row]:
        flight = self._flight
        return leg_rows(flight.leg.period, legs, flight.now, flight.boards.sources(flight.now))

    def _line(self) -> pl.DataFrame:
        own_line = self._legs.filter(id=self._flight.id)["line"]
        if own_line.is_empty():
            return pl.DataFrame({"id": [self._flight.id], "follows": [False]})
        return self._legs.filter(line=own_line[0])

    def _swaps_offered(self) -> list[Row]:
        """The nearest departures whose aircraft could take this flight. Later ones help most, and come first."""
        legs = self._legs
        own = legs.filter(col("id") == self._flight.id, col("linked"), ~col("stranded"))
        if own.is_empty() or not len(self._flight.waiting):
            return []
        this = own.row(0, named=True)
        apart_min = (col("sobt") - this["sobt"]).dt.total_minutes().abs()
        others = legs.filter(
            col("linked") & ~col("stranded"),
            col("line") != this["line"],
            col("origin") == this["origin"],
            col("carrier").eq_missing(this["carrier"]),
            (col("aircraft_type") == this["aircraft_type"]).fill_null(True) if this["aircraft_type"] else True,
            apart_min <= SWAP_WITHIN_MIN,
            col("sobt") <= self._flight.now + timedelta(hours=FEWEST_HOURS),
        )
        nearest = others.sort(apart_min).head(MOST_SWAPS_OFFERED).sort(col("sobt") < this["sobt"], apart_min)
        return as_text_times(nearest.select(_NAMING)).to_dicts()


def _before_and_after(tried: Row, forecast: str | None) -> Row:
    """`before` is the time in the leg's row, and `after` is that time moved by the effect of the action.

    A trial keeps each leg on its aircraft, whereas its forecast may expect another. It then `waits_for_aircraft`, and
    `after` is the trial's own time.
    """
    if not (forecast and tried["offblock_before"] and tried["offblock_after"]):
        return {"before": forecast, "after": tried["offblock_after"], "waits_for_aircraft": False}
    shown, before, after = map(datetime.fromisoformat, (forecast, tried["offblock_before"], tried["offblock_after"]))
    waits = abs(before - shown) > SAME_START
    return {
        "before": forecast,
        "after": time_text(after if waits else shown + (after - before)),
        "waits_for_aircraft": waits,
    }
