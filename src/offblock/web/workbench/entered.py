"""The disruptions that the user enters in a form, and so needs no file for."""

from datetime import datetime
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from offblock.core.errors import OffblockError

MOST_ENTERED = 50
HIGHEST_RATE = 1000

EnteredKind = Literal["aircraft_out", "arrival_rate", "departure_rate", "closed"]


class EnteredDisruption(BaseModel):
    """One row of a table of disruptions. Its times are on the form's clock, with their offset."""

    kind: EnteredKind
    subject: str
    start: str
    end: str | None = None
    value: int | None = None

    @classmethod
    def checked(
        cls, kind: EnteredKind, subject: str, start: datetime, end: datetime | None, rate: int | None, zone: str
    ) -> Self:
        """`start` and `end` are what the clocks in `zone` show."""
        if end and end <= start:
            raise OffblockError("workbench.ends_before_start")
        is_rate = kind in ("arrival_rate", "departure_rate")
        if is_rate and (rate is None or not 0 <= rate <= HIGHEST_RATE):
            raise OffblockError("workbench.rate_needed", most=HIGHEST_RATE)

        def written(time: datetime) -> str:
            return time.replace(tzinfo=ZoneInfo(zone)).isoformat(timespec="minutes")

        until = written(end) if end else None
        return cls(kind=kind, subject=subject, start=written(start), end=until, value=rate if is_rate else None)
