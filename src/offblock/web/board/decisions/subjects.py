"""The aircraft, airports and flights that a disruption can be about."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import get_close_matches
from typing import Any, Self

import numpy as np
import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.forecast.cases import Cases
from offblock.ops.flight_id import FLIGHT_ID
from offblock.ops.instants import minute_of, to_times
from offblock.ops.operations import SCHEDULED
from offblock.web.board.snapshot import Boards

AROUND_NOW = timedelta(hours=48)
NEAR_NAMES = 3


@dataclass(frozen=True)
class Subjects:
    legs: pl.DataFrame
    """The legs around now: `id, carrier, number, origin, destination, sobt, scheduled`, and what may have changed.

    The `planned` off-block time, `registration` and `aircraft_type` are as known now. `first_registration` is as the
    schedule had it. `left` is when the leg left, and `aircraft_in` when its aircraft came in for it.
    """

    @classmethod
    def at(cls, boards: Boards, now: datetime) -> Self:
        period = boards.period(now)
        legs = period.timeline.legs
        every = Cases(period, np.arange(len(legs)), np.full(len(legs), minute_of(now)))
        ids = legs.with_columns(sobt=SCHEDULED).select(FLIGHT_ID).to_series()
        known = legs.select(
            ids,
            "carrier",
            "number",
            "origin",
            "sobt",
            scheduled=SCHEDULED,
            planned=pl.coalesce(to_times(every.known("sobt")), "sobt"),
            destination=every.destination,
            first_registration="registration",
            registration=every.text("registration"),
            aircraft_type=every.text("aircraft_type"),
            left=pl.coalesce(to_times(every.known("aobt")), to_times(every.known("atot"))),
            aircraft_in=to_times(every.known("aibt", every.inbound)),
        )
        return cls(known.filter(col("scheduled").is_between(now - AROUND_NOW, now + AROUND_NOW)))

    @property
    def aircraft(self) -> set[str]:
        return self._values_of("registration", "first_registration")

    @property
    def airports(self) -> set[str]:
        return self._values_of("origin", "destination")

    def of(self, *, airport: str | None = None, carrier: str | None = None) -> "Subjects":
        """Those of one airport's flights, of one carrier's, or of both."""
        legs = self.legs.filter(carrier=carrier) if carrier else self.legs
        return Subjects(legs.filter(_uses(airport)) if airport else legs)

    def offered(self) -> dict[str, Any]:
        """For the lists of the dialog. Each aircraft has its carrier and type as a note."""
        note = pl.concat_str("carrier", "aircraft_type", separator=" ", ignore_nulls=True)
        notes = dict(self.legs.select("registration", note).iter_rows())
        return {
            "aircraft": [{"name": name, "note": notes.get(name, "")} for name in sorted(self.aircraft)],
            "airports": [{"name": name, "note": ""} for name in sorted(self.airports)],
        }

    def check_aircraft(self, registration: str) -> None:
        _check(registration, self.aircraft, "decisions.no_such_aircraft")

    def check_airport(self, airport: str) -> None:
        _check(airport, self.airports, "decisions.no_such_airport")

    def flight(self, flight_id: str) -> dict[str, Any] | None:
        return next(self.legs.filter(col("sobt").is_not_null(), id=flight_id).iter_rows(named=True), None)

    def carrier_hit_by(self, subject: str, preferred: str | None) -> str | None:
        """The carrier with most flights that the subject bears on. `preferred` goes first if it has any."""
        bears_on = _uses(subject) | pl.any_horizontal(col("id", "registration", "first_registration") == subject)
        carriers = self.legs.filter(bears_on)["carrier"].drop_nulls()
        return preferred if preferred in set(carriers) else min(carriers.mode(), default=None)

    def _values_of(self, *columns: str) -> set[str]:
        return {value for name in columns for value in self.legs[name].drop_nulls().unique()}


def _uses(airport: str) -> pl.Expr:
    return pl.any_horizontal(col("origin", "destination") == airport)


def _check(name: str, known: Collection[str], code: str) -> None:
    if name in known:
        return
    # Controllers often say only the last letters or the digits of a registration.
    containing = [each for each in sorted(known) if name in each]
    near = [*dict.fromkeys([*containing, *get_close_matches(name, sorted(known), NEAR_NAMES)])][:NEAR_NAMES]
    remedy = Message("decisions.near_names", names=", ".join(near)) if near else Message("decisions.choose_from_list")
    raise OffblockError(code, subject=name, remedy=remedy)
