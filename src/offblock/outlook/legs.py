"""The legs that an outlook covers, as known at its instant, in the order in which each aircraft flies them."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.errors import OffblockError
from offblock.forecast.cases import Cases
from offblock.forecast.table import aircraft_types
from offblock.ops.airlines import iata_codes
from offblock.ops.flight_id import FLIGHT_ID
from offblock.ops.instants import DAY_MIN, minute_of, to_times
from offblock.ops.lines import in_flying_order, lacks_aircraft
from offblock.ops.operations import SCHEDULED
from offblock.ops.schema import KEY

PAST_SHOWN_MIN = 12 * 60
"""Legs scheduled this long ago are kept, for their connecting passengers and for the picture of an aircraft's day."""

LATEST_ARRIVAL_MIN = 6 * 60
"""An earlier leg is kept until it is this overdue with no report of its arrival."""

DAY_ENDS_MIN = 3 * 60
"""An operating day ends at three in the morning, local time, when almost nothing is scheduled to leave."""

MOST_LEGS_A_DAY = 20

FLIGHT_COLUMNS = ["id", *KEY, "destination", "registration"]
"""Every table of flights starts with these."""


class NoSuchFlightError(OffblockError):
    """A flight was named that the outlook does not hold."""


@dataclass(frozen=True, eq=False)
class Legs:
    """A row for each leg. The legs of one aircraft, its *line*, are neighbouring rows, in the order flown.

    Beside FLIGHT_COLUMNS, `table` has these columns:

    - `sibt`, `ctot` and `aircraft_type`, and `retimed_sibt` where the leg has been given a later one.
    - `status`: scheduled (still to leave), departed, arrived or cancelled. A leg of which the log holds only the
      arrival counts as departed.
    - `diverted`: whether it has been diverted, and is not known to have come in block since.
    - `line`: a number for the aircraft. A leg whose aircraft is unknown, or that is cancelled, is a line of its own.
    - `follows`: whether the leg is still to leave, and its aircraft flies the row before first.
    - `linked`: whether that row is also its inbound leg, on which its forecast rests. It is not where the log lacks a
      leg in between, or where the aircraft flies its legs in another order than scheduled.
    - `stranded`: whether its line has no aircraft yet, because the leg that was to bring one is cancelled.
    - `night_stop`: the airport where the aircraft ends the operating day of this leg.
    - `counted`: whether the leg is part of the totals.
    - `selected`: whether the user asked for the leg, and not only for another leg of its aircraft.
    - `row` and `leg_id`: its row in the timeline that it was taken from, and its id in the record.
    """

    table: pl.DataFrame
    now: datetime

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, rows: Ints | slice) -> "Legs":
        return replace(self, table=self.table[rows])

    @property
    def zero(self) -> float:
        """The minute since 1970 from which every time of the scenarios is counted."""
        return minute_of(self.now) // 1

    def times(self, minutes: Floats | Ints) -> pl.Series:
        """Minutes after `zero` as instants."""
        return to_times(np.asarray(minutes, float) + self.zero)

    def array(self, column: str) -> np.ndarray:
        return self.table[column].to_numpy()

    @cached_property
    def sobt(self) -> Floats:
        """In whole minutes after `zero`, or NaN where the log holds only the arrival."""
        return self._minutes("sobt")

    @cached_property
    def sibt(self) -> Floats:
        return self._minutes("sibt")

    @cached_property
    def retimed_sibt(self) -> Floats:
        return self._minutes("retimed_sibt")

    @cached_property
    def line(self) -> Ints:
        return self.array("line")

    @cached_property
    def follows(self) -> Bools:
        return self.array("follows")

    @cached_property
    def linked(self) -> Bools:
        return self.array("linked")

    @cached_property
    def waiting(self) -> Bools:
        """Whether each leg is still to leave."""
        return (self.table["status"] == "scheduled").to_numpy()

    def lines_of(self, rows: Ints | Bools) -> Ints:
        """The rows of every line that has one of `rows`."""
        return np.flatnonzero(np.isin(self.line, self.line[rows]))

    def name(self, row: int) -> str:
        """Such as WN123."""
        return f"{self.table['carrier'][row] or ''}{self.table['number'][row] or ''}"

    def find(self, flight: str) -> int:
        """The row of a flight, named by its id or as WN123. Of several legs of that name, the next to leave."""
        if not isinstance(flight, str):
            raise NoSuchFlightError("outlook.flight_not_text", flight=str(flight)[:80])
        wanted = pl.select(plain_name(pl.lit(flight))).item()
        rows = self.names.filter(name=wanted)["leg"].to_numpy()
        if not len(rows):
            raise NoSuchFlightError("outlook.no_such_flight", flight=flight[:80])
        still_to_leave = rows[self.waiting[rows]]
        if len(still_to_leave):
            return int(still_to_leave[np.argmin(self.sobt[still_to_leave])])
        return int(rows[np.argmax(np.fmax(self.sobt[rows], self.sibt[rows]))])

    @cached_property
    def names(self) -> pl.DataFrame:
        """Each `name` by which a user may call a `leg`, in the spelling of `plain_name`."""
        numbered = self.table.with_row_index("leg")
        spellings = (col("id"), col("carrier") + col("number"))
        return pl.concat(numbered.select("leg", name=plain_name(name)) for name in spellings).drop_nulls()

    def _minutes(self, column: str) -> Floats:
        return np.asarray(np.round(self.table[column].dt.epoch("s").to_numpy() / 60 - self.zero))


def plain_name(flight: pl.Expr) -> pl.Expr:
    """One spelling for `wn 0123`, `SWA-123` and `WN123`."""
    joined = flight.str.to_uppercase().str.replace_all(r"[\s-]", "")
    unpadded = joined.str.replace(r"^([A-Z]{3}|[A-Z0-9]{2})0+(\d)", "${1}${2}")
    return unpadded.str.head(3).replace(iata_codes()) + unpadded.str.slice(3)


def legs_around(waiting: Cases, now: datetime, hours: float) -> Legs:
    """The departures in `waiting`, the legs that bring their aircraft, and all others scheduled around `now`."""
    timeline = waiting.timeline
    minute = minute_of(now)
    end = minute_of(now + timedelta(hours=hours))
    every = Cases(waiting.period, np.arange(len(timeline)), np.full(len(timeline), minute))

    status = _status(every, waiting.rows)
    scheduled = timeline.scheduled[:-1]
    wanted = (minute - PAST_SHOWN_MIN < scheduled) & (scheduled <= end)
    # A very long or very late flight left before then, and may still be in the air.
    is_under_way = (status == "departed").fill_null(False).to_numpy() & (scheduled <= end)
    wanted |= is_under_way & (timeline.sibt[:-1] > minute - LATEST_ARRIVAL_MIN)
    wanted[waiting.rows] = True
    wanted[waiting.inbound[waiting.inbound >= 0]] = True
    wanted &= status.is_not_null().to_numpy()

    rows, starts_line = in_flying_order(waiting.period.rotations, np.flatnonzero(wanted), minute)
    legs = every[rows]
    sibt = legs.known("sibt")
    follows = ~starts_line & np.isin(rows, waiting.rows)
    table = timeline.legs.select(*KEY, "sibt", "destination", "registration")[rows]
    table = table.with_columns(
        table.with_columns(sobt=SCHEDULED).select(FLIGHT_ID).to_series(),
        destination=legs.destination,
        registration=legs.text("registration"),
        retimed_sibt=to_times(np.where(sibt > timeline.sibt[rows], sibt, np.nan)),
        ctot=to_times(legs.known("ctot")),
        aircraft_type=aircraft_types(legs),
        status=status.gather(rows),
        diverted=timeline.fact("diverted").is_set(rows, legs.now) & np.isnan(legs.known("aibt")),
        line=np.cumsum(starts_line) - 1,
        follows=follows,
        linked=follows & (np.roll(rows, 1) == legs.inbound),
        stranded=lacks_aircraft(waiting.period.rotations, rows, legs.now) & np.isin(rows, waiting.rows),
        night_stop=_night_stops(legs),
        counted=(minute < legs.sobt) & (legs.sobt <= end),
        selected=True,
        row=rows,
        leg_id=timeline.legs["id"].gather(rows),
    )
    table = table.with_columns(col("stranded").first().over("line"))
    return Legs(table.select(*FLIGHT_COLUMNS, pl.exclude(FLIGHT_COLUMNS)), now)


def _status(legs: Cases, waiting_rows: Ints) -> pl.Series:
    """Null for a leg that plays no part: it is not posted yet, its own times contradict it, or it is long overdue."""
    timeline = legs.timeline
    facts = pl.DataFrame(
        {
            "unseen": legs.now < timeline.posted_at[legs.rows],
            "cancelled": legs.known("cancelled") > 0,
            "waiting": np.isin(legs.rows, waiting_rows),
            "arrived": np.isfinite(legs.known("aibt")) | legs.period.rotations.flown_on(legs.rows, legs.now),
            "departed": ~timeline.on_stand(legs.rows, legs.now),
        }
    )
    status = (
        pl.when("unseen").then(None)
        .when("cancelled").then(pl.lit("cancelled"))
        .when("waiting").then(pl.lit("scheduled"))
        .when("arrived").then(pl.lit("arrived"))
        .when("departed").then(pl.lit("departed"))
    )  # fmt: skip
    return facts.select(status).to_series()


def _night_stops(legs: Cases) -> pl.Series:
    """Follow each leg's aircraft to its last departure of the same operating day, and give that destination."""
    operating_day = (legs.period.local_sobt - DAY_ENDS_MIN) // DAY_MIN
    last = legs.rows.copy()
    moving = np.arange(len(legs))
    # The limit ends the walk where a damaged log links legs in a circle.
    for _ in range(MOST_LEGS_A_DAY):
        following = legs.period.rotations.following(last[moving], legs.now[moving])
        same_day = operating_day[following] == operating_day[legs.rows[moving]]
        moving = moving[same_day]
        last[moving] = following[same_day]
    return Cases(legs.period, last, legs.now).destination
