"""A sheet's times as instants: which date goes with a clock, which zone, and which way round a date is.

All times here are minutes since 1970, in arrays with an entry for each row. NaN is an empty cell.
"""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache, cached_property
from pathlib import PurePath

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats
from offblock.core.errors import OffblockError
from offblock.core.messages import Message, audience
from offblock.ops import schema
from offblock.ops.airports import EXTRA_AIRPORTS, is_zone
from offblock.ops.instants import DAY_MIN, instant, minute_of
from offblock.ops.local_time import Zones
from offblock.readers.layouts.headers import zone_noted
from offblock.readers.tables.columns import Columns
from offblock.readers.tables.datetime_parsing import WrittenTimes, date_orders_shown, parse_times
from offblock.readers.tables.sheets import Sheet
from offblock.readers.tables.yearless_dates import YEARLESS, nearest_to

_DATED = ("date", "first_day", "last_day", "sobt", "sibt", "observed", "known_at", "start", "end", *schema.ACTUALS)
"""The columns that may show which way round another column's dates are."""

# Such as "Time zone: Europe/Oslo".
_ZONE_IN_TITLE = re.compile(r"(?i)time ?zone\W+(\w+(?:/[\w+-]+)+)")

_ROUNDING_MIN = 1e-3
"""Keeps a clock that falls exactly on the start of its 24 hours from being put at their end."""


class Place:
    """The airport at which some of each row's times were read off the clock."""

    def __init__(self, airports: pl.Series) -> None:
        self.airports = airports

    @cached_property
    def zones(self) -> Zones:
        return Zones.at(self.airports)


class Times:
    """Reads the time columns of one sheet."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self._written: dict[str, WrittenTimes] = {}
        self._parsed = cache(lambda ours: parse_times(columns.raw(ours)))

    def written(self, ours: str) -> WrittenTimes:
        """The date, clock and offset in each cell of a column."""
        if ours not in self._written:
            written = self._parsed(ours)
            if ours != "exported" and written.unreadable.any():
                written = self._with_years(ours) or written
            if ours not in ("date", "exported") and self._has_false_dates:
                written = replace(written, day=written.day * np.nan, day_if_month_first=written.day * np.nan)
            if f"{ours}_date" in self.columns:
                written = written.on_days(self.days(f"{ours}_date"))
            self._written[ours] = written
        return self._written[ours]

    @cached_property
    def _has_false_dates(self) -> bool:
        """Whether one day, such as that of the export, stands before every clock of a table that has its own dates."""
        columns = self.columns
        scheduled = next((name for name in ("sobt", "sibt") if name in columns), None)
        if not scheduled or "date" not in columns or columns.dialect.has_exact_minutes:
            return False
        stamped, own = (np.unique(each.day[~np.isnan(each.day)]) for each in map(self._parsed, (scheduled, "date")))
        return len(stamped) == 1 and len(np.setdiff1d(own, stamped)) > 1

    def _with_years(self, ours: str) -> WrittenTimes | None:
        """The times of a column whose dates lack their year, if the row or the settings give a day nearby."""
        columns = self.columns
        texts = columns.text(ours)
        if not texts.str.contains(YEARLESS).any():
            return None
        if "exported" in columns:
            return nearest_to(texts, self.days("exported"))
        return nearest_to(texts, np.full(len(texts), self._day_of_the_sheet())) if columns.settings.date else None

    def days(self, ours: str) -> Floats:
        """Midnight of each cell's date, in no zone."""
        if ours not in self.columns:
            return np.full(len(self.columns), np.nan)
        written = self.written(ours)
        day = written.day if not written.orders or self._is_day_first(ours) else written.day_if_month_first
        no_such_day = np.isnan(day) & written.has_date
        kind = Message("tables.a_date") if ours.endswith(("date", "_day")) else Message("tables.a_time")
        self.columns.unreadable(ours, written.unreadable | no_such_day, kind)
        return day

    @cached_property
    def flight_days(self) -> Floats:
        """The row's own date: from one column, from three, or from the user's settings."""
        columns = self.columns
        if "date" in columns:
            return self.days("date")
        if "exported" in columns:
            return self._days_of_export()
        if not all(part in columns for part in ("year", "month", "day")):
            return np.full(len(columns), self._day_of_the_sheet())
        parts = pl.DataFrame(columns.number(part).cast(pl.Int64) for part in ("year", "month", "day"))
        digits = parts.select(pl.col("year") * 10_000 + pl.col("month") * 100 + pl.col("day")).to_series()
        return parse_times(digits).day

    def _days_of_export(self) -> Floats:
        """The day on which each row was exported, on the clock that its flight's times are read from."""
        columns = self.columns
        written = self.written("exported")
        day = self.days("exported")
        zone = columns.settings.timezone
        station = columns.settings.station
        airports = pl.repeat(station, len(day), eager=True) if station else columns.text("origin")
        zones = Zones.at(airports) if zone == "local" else Zones.one(zone or "UTC", len(day))
        on_the_wall = zones.wall(day + written.clock - written.offset)
        return np.where(np.isnan(written.offset), day, on_the_wall // DAY_MIN * DAY_MIN)

    def _day_of_the_sheet(self) -> float:
        """Midnight of the date in the settings, where "name" stands for the date in the sheet's name. NaN if none."""
        sheet = self.columns.sheet
        day = self.columns.settings.date
        if day == "name":
            day = date_in_name(sheet)
            if day is None and self.columns.dialect.table == "flights":
                raise OffblockError("tables.no_date_in_name", source=sheet.name)
        return minute_of(instant(day)) if day else np.nan

    def instants(
        self,
        ours: str,
        place: Place,
        *,
        on: Floats | None = None,
        near: Floats | None = None,
        early_h: Floats | float = 12,
        clock: Floats | None = None,
    ) -> Floats:
        """A column's times in UTC.

        A cell with only a clock lies `on` that date. Failing one, it lies in the 24 hours that begin `early_h` hours
        before the instant `near`. If `clock` is given, it takes the place of the clocks that the column has.
        """
        count = len(self.columns)
        if ours not in self.columns:
            return np.full(count, np.nan)
        day, clock = self._day_and_clock(ours, on, clock)
        offset = self.offsets(ours)
        wall = day + clock
        if count and np.isnan(offset).all() and not np.isnan(wall).any():
            # Every cell has its date, and none an offset, as in most large tables.
            times = self._zones(ours, place).utc(wall, near)
            self._note_unplaced(ours, place, np.isnan(times))
            return times
        times = wall - offset
        unsettled = np.isnan(times) & ~np.isnan(clock)
        if not unsettled.any():
            return times

        rows = slice(None) if unsettled.all() else unsettled
        offset, wall, clock = offset[rows], wall[rows], clock[rows]
        near = np.broadcast_to(np.nan, len(wall)) if near is None else near[rows]
        has_offset = ~np.isnan(offset)
        zones = Zones.one("UTC", len(wall)) if has_offset.all() else self._zones(ours, place)[rows]
        if (undated := np.isnan(wall)).any():
            if np.isnan(near).all() and undated.all() and self._needs_own_date(ours):
                raise self.columns.error(ours, Message("tables.clocks_without_date"))
            near_on_the_wall = np.where(has_offset, near + offset, zones.wall(near))
            earliest = near_on_the_wall - np.broadcast_to(early_h, count)[rows] * 60 - _ROUNDING_MIN
            wall = np.where(undated, earliest + (clock - earliest) % DAY_MIN, wall)
        times[rows] = np.where(has_offset, wall - offset, zones.utc(wall, near))
        self._note_unplaced(ours, place, unsettled & np.isnan(times))
        return times

    def zone(self, ours: str) -> str | None:
        """The zone of a column's times that carry none: from its name, the title, the layout or the user."""
        columns = self.columns
        stated = zone_noted(columns.meant.get(ours, "")) or self._zone_in_title
        return stated or columns.dialect.zone or columns.settings.timezone

    @cached_property
    def _zone_in_title(self) -> str | None:
        found = _ZONE_IN_TITLE.search(self.columns.sheet.title) if self.columns.dialect.table == "weather" else None
        return found[1] if found and is_zone(found[1]) else None

    def _needs_own_date(self, ours: str) -> bool:
        """Whether nothing else in a row could date this column's clocks."""
        return ours in ("sobt", "observed", "known_at") or (ours == "sibt" and "sobt" not in self.columns)

    def _day_and_clock(self, ours: str, on: Floats | None, clock: Floats | None) -> tuple[Floats, Floats]:
        written = self.written(ours)
        own_day = self.days(ours)
        clock = written.clock if clock is None else clock
        undated = np.isnan(own_day)
        if undated.all():
            return own_day if on is None else on, clock
        day = np.where(undated, on, own_day) if on is not None and undated.any() else own_day
        if np.isnan(written.clock).all() and len(clock) > 1:
            raise self.columns.error(ours, Message("tables.dates_without_clock"))
        # Among whole times, a bare date is midnight. But some systems write "no time" as 1970-01-01.
        clock = np.where(undated, clock, np.nan_to_num(clock))
        return day, np.where(day == 0, np.nan, clock)

    def offsets(self, ours: str) -> Floats:
        """The offsets from UTC that the cells give. A user who says "local" says that a written Z is false."""
        written = self.written(ours)
        # Weather and small tables are truly in UTC, even beside flights whose Z is false.
        dialect = self.columns.dialect
        is_of_flights = dialect.table not in ("weather", "declared")
        z_is_false = dialect.has_false_z or (self.columns.settings.timezone == "local" and is_of_flights)
        if z_is_false and not written.is_certain:
            return np.where(written.offset == 0, np.nan, written.offset)
        return written.offset

    def _note_unplaced(self, ours: str, place: Place, rows: Bools) -> None:
        """Note the rows whose clock could not be made an instant."""
        if not rows.any():
            return
        if self.zone(ours) == "local":
            if self._needs_own_date(ours) and place.zones.unknown.all() and place.airports.count():
                example = place.airports.drop_nulls()[0]
                problem = Message("tables.no_airport_has_a_zone", example=example[:60], variable=EXTRA_AIRPORTS)
                raise self.columns.error(ours, problem)
            reason = Message("tables.unknown_zone", variable=EXTRA_AIRPORTS)
            self.columns.bad_cells(ours, reason, rows & place.zones.unknown)
        self.columns.bad_cells(ours, Message("tables.no_date", column=self.columns.meant[ours]), rows)

    def _zones(self, ours: str, place: Place) -> Zones:
        zone = self.zone(ours)
        if zone is None:
            first_airport = place.airports.drop_nulls().head(1)
            example = Zones.at(first_airport).names[0] or "Asia/Shanghai"
            raise self.columns.error(ours, Message("tables.no_time_zone", example=example))
        return place.zones if zone == "local" else Zones.one(zone, len(self.columns))

    def _is_day_first(self, ours: str) -> bool:
        """The dates themselves decide if they can; then the layout; then the user, who is asked."""
        columns = self.columns
        written = self.written(ours)
        orders = written.orders - {"either"}
        others = [name for name in columns.meant if name.removeprefix("inbound_").removesuffix("_date") in _DATED]
        if not orders:
            orders = date_orders_shown(map(columns.raw, others))
        if not orders and (orders_in_file := columns.sheet.date_orders_in_file):
            orders = orders_in_file(tuple(sorted({columns.meant[name] for name in (ours, *others)})))
        if len(orders) == 1:
            return orders == {"day"}
        texts = columns.text(ours)
        month_first = columns.dialect.month_first
        if not orders and month_first and texts.str.contains(month_first).any():
            return False
        if not orders and columns.dialect.day_first:
            return True
        if columns.settings.day_first is None:
            example = texts[int((np.nan_to_num(written.day) != np.nan_to_num(written.day_if_month_first)).argmax())]
            code = "tables.mixed_date_orders" if orders else "tables.open_date_order"
            raise columns.error(ours, Message(code, example=example, remedy=_date_order_remedy()))
        return columns.settings.day_first


def date_in_name(sheet: Sheet) -> date | None:
    """A date with its year first, in the name of the sheet or its file, or else in its title."""
    for words in (PurePath(sheet.name).name, sheet.title):
        for parts in re.findall(r"(?<!\d)(20\d\d)[-_./年]?([01]\d)[-_./月]?([0-3]\d)", words):
            with suppress(ValueError):
                return date(*map(int, parts))
    return None


def _date_order_remedy() -> Message:
    """The command has a flag for each order, where Python has one argument."""
    return Message("tables.date_order_flags") if audience().uses_command else Message("tables.date_order_argument")
