"""Between UTC and the clock on the wall, where each row may have a zone of its own."""

from collections.abc import Callable
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats
from offblock.ops.airports import zone_of
from offblock.ops.instants import DAY_MIN, to_minutes, to_times
from offblock.ops.names import distinct_in, looked_up

_LONGEST_CLOCK_CHANGE_MIN = 180

_TIMES_FOR_EACH_DAY = 150
"""Looking for a clock change from day to day saves work only if there are more than this many times for each."""

_Conversion = Callable[[pl.Series, str], pl.Series]


def local_time(when: datetime, airport: str) -> datetime:
    """One instant on an airport's own clock. An unknown airport keeps UTC."""
    return when.astimezone(ZoneInfo(zone_of(airport) or "UTC"))


def local_minutes(utc: Floats, airports: pl.Series) -> Floats:
    """Each time on its own airport's clock, in minutes since 1970. An unknown airport keeps UTC."""
    zones = Zones.at(airports)
    return np.where(zones.unknown, utc, zones.wall(utc))


def local_times(times: pl.Series, airports: pl.Series) -> pl.Series:
    """The same for a column of times. The result carries no zone, since each row may have another."""
    return to_times(local_minutes(to_minutes(times), airports)).dt.replace_time_zone(None).alias(times.name)


class Zones:
    """A time zone for each row. Times are minutes since 1970, and come out NaN where the zone is unknown."""

    def __init__(self, names: list[str | None], zone_of_row: np.ndarray) -> None:
        """`zone_of_row` gives each row's place in `names`, where None stands for an unknown zone."""
        self.names = names
        self._zone_of_row = zone_of_row

    @classmethod
    def one(cls, zone: str, rows: int) -> "Zones":
        """The same zone for every row."""
        return cls([zone], np.zeros(rows, np.uint16))

    @classmethod
    def at(cls, airports: pl.Series) -> "Zones":
        """The zone of each row's airport."""
        airports = airports.cast(pl.Categorical)
        codes = distinct_in(airports)
        zones = [*map(zone_of, codes)]
        names = [*dict.fromkeys([*zones, None])]
        zone_of_row = looked_up(airports, codes, pl.Series([*map(names.index, zones)], dtype=pl.UInt16))
        return cls(names, zone_of_row.fill_null(names.index(None)).to_numpy())

    def __getitem__(self, rows: np.ndarray | slice) -> "Zones":
        return Zones(self.names, self._zone_of_row[rows])

    @property
    def unknown(self) -> Bools:
        return np.isin(self._zone_of_row, [at for at, name in enumerate(self.names) if name is None])

    def wall(self, utc: Floats) -> Floats:
        """What the local clocks show at these instants."""
        return self._converted(utc, _to_wall_clock)

    def utc(self, wall: Floats, near: Floats | None = None) -> Floats:
        """The instants at which the local clocks show these times.

        Of an hour that comes twice, this is the first, unless the second is closer to `near`. A time in an hour that
        the clocks skip is read as if they had not yet changed.
        """
        utc = self._converted(wall, _from_wall_clock)
        if len(skipped := np.flatnonzero(np.isnan(utc) & ~np.isnan(wall))):
            before_the_change = wall[skipped] - _LONGEST_CLOCK_CHANGE_MIN
            places: Zones = self[skipped]
            utc[skipped] = places._converted(before_the_change, _from_wall_clock) + _LONGEST_CLOCK_CHANGE_MIN
        # The second reading is an hour after the first, so it is the closer if the first is over 30 minutes early.
        if near is not None and len(early := np.flatnonzero(utc < near - 30)):
            comes_again = np.abs(self[early].wall(utc[early] + 60) - wall[early]) < 1
            utc[early[comes_again]] += 60
        return utc

    def _converted(self, minutes: Floats, convert: _Conversion) -> Floats:
        if np.isnan(minutes).all():
            return minutes.copy()
        # Most zones keep one offset through a file's whole period, and their rows need only an addition.
        days = _days_over(minutes)
        offsets = np.array([_steady_offset(days, zone, convert) for zone in self.names])
        result: Floats = minutes + offsets[self._zone_of_row]
        for at, zone in enumerate(self.names):
            if zone and np.isnan(offsets[at]) and len(rows := np.flatnonzero(self._zone_of_row == at)):
                result[rows] = to_minutes(convert(to_times(minutes[rows]), zone))
        return result


def _to_wall_clock(times: pl.Series, zone: str) -> pl.Series:
    return times.dt.convert_time_zone(zone).dt.replace_time_zone(None)


def _from_wall_clock(times: pl.Series, zone: str) -> pl.Series:
    return times.dt.replace_time_zone(None).dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")


def _days_over(minutes: Floats) -> pl.Series | None:
    """A time on each day of the period and on one more at each end, or None if converting every time is less work."""
    first, last = np.nanmin(minutes), np.nanmax(minutes)
    saves_work = last - first < DAY_MIN * len(minutes) / _TIMES_FOR_EACH_DAY
    if not saves_work:
        return None
    return to_times(np.arange(np.floor(first) - DAY_MIN, last + 2 * DAY_MIN, DAY_MIN))


def _steady_offset(days: pl.Series | None, zone: str | None, convert: _Conversion) -> float:
    """The minutes that `convert` adds in this zone, or NaN unless they are the same all through the period."""
    if days is None or zone is None:
        return np.nan
    offsets = to_minutes(convert(days, zone)) - to_minutes(days)
    return float(offsets[0]) if (offsets == offsets[0]).all() else np.nan
