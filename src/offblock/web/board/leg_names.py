"""What the schedule calls each leg. Rows need these texts at every tick, so each is read from the table only once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from offblock.core.arrays import Ints
from offblock.forecast.cases import Period
from offblock.ops.flight_id import FLIGHT_ID
from offblock.ops.operations import SCHEDULED


class LegName(NamedTuple):
    id: str | None = None
    """A leg of which only the arrival is known has its SIBT in its id, where others have their SOBT."""
    carrier: str | None = None
    number: str | None = None
    origin: str | None = None
    destination: str | None = None
    registration: str | None = None
    """As first planned."""

    @property
    def flight(self) -> str | None:
        """Such as XA12."""
        return f"{self.carrier or ''}{self.number or ''}" or None


def leg_names(period: Period, rows: Ints) -> list[LegName]:
    """The names of these rows of the period's timeline. Row −1 has None for each."""
    known = period.cached(_no_names_yet, from_plan=True)
    wanted = rows.tolist()
    if missing := list(set(wanted).difference(known)):
        legs = period.timeline.legs[missing].with_columns(sobt=SCHEDULED).select(FLIGHT_ID, *LegName._fields[1:])
        known.update(zip(missing, map(LegName._make, legs.iter_rows()), strict=True))
    return [known[row] for row in wanted]


def flight_names(period: Period, rows: Ints) -> list[str | None]:
    return [name.flight for name in leg_names(period, rows)]


def rows_named(period: Period, ids: Sequence[str]) -> Ints:
    """The timeline's row of the leg with each id, or −1."""
    by_id = period.cached(_rows_by_id, from_plan=True)
    return np.array([by_id.get(flight, -1) for flight in ids], np.int64)


def _rows_by_id(period: Period) -> dict[str, int]:
    ids = period.timeline.legs.with_columns(sobt=SCHEDULED).select(FLIGHT_ID).to_series()
    return {flight: row for row, flight in enumerate(ids.to_list())}


def _no_names_yet(_: Period) -> dict[int, LegName]:
    return {-1: LegName()}
