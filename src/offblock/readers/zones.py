"""Between UTC and the clock on the wall, where each row may have a zone of its own."""

from collections.abc import Callable

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats
from offblock.ops.airports import zone_of
from offblock.ops.instants import to_minutes, to_times


class Zones:
    """A time zone for each row. Times are minutes since 1970, and come out NaN where the zone is unknown."""

    def __init__(self, names: list[str | None], of_row: np.ndarray) -> None:
        self.names, self._of_row = names, of_row

    @classmethod
    def one(cls, zone: str, rows: int) -> "Zones":
        return cls([zone], np.zeros(rows, np.uint16))

    @classmethod
    def at(cls, airports: pl.Series) -> "Zones":
        codes = airports.unique().drop_nulls()
        zones = [*map(zone_of, codes), None]
        names = list(dict.fromkeys(zones))
        airport_of_row = airports.cast(pl.Enum(codes)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        return cls(names, np.array([names.index(zone) for zone in zones], np.uint16)[airport_of_row])

    def __getitem__(self, rows: np.ndarray) -> "Zones":
        return Zones(self.names, self._of_row[rows])

    @property
    def unknown(self) -> Bools:
        return np.array([name is None for name in self.names])[self._of_row]

    def wall(self, utc: Floats) -> Floats:
        return self._each(utc, lambda times, zone: times.dt.convert_time_zone(zone).dt.replace_time_zone(None))

    def utc(self, wall: Floats, near: Floats | None = None) -> Floats:
        """Of an hour that comes twice, the first, unless the second is closer to `near`.

        A time in an hour that the clocks skip is read as if they had not yet changed.
        """
        utc = self._first(wall)
        if len(skipped := np.flatnonzero(np.isnan(utc) & ~np.isnan(wall))):
            utc[skipped] = self[skipped]._first(wall[skipped] - 180) + 180
        if near is not None and len(early := np.flatnonzero(utc < near - 30)):
            utc[early[np.abs(self[early].wall(utc[early] + 60) - wall[early]) < 1]] += 60
        return utc

    def _first(self, wall: Floats) -> Floats:
        def convert(times: pl.Series, zone: str) -> pl.Series:
            return times.dt.replace_time_zone(None).dt.replace_time_zone(
                zone, ambiguous="earliest", non_existent="null"
            )

        return self._each(wall, convert)

    def _each(self, minutes: Floats, convert: Callable[[pl.Series, str], pl.Series]) -> Floats:
        result = np.full(len(minutes), np.nan)
        order = np.argsort(self._of_row, kind="stable")
        ends = np.cumsum(np.bincount(self._of_row, minlength=len(self.names)))
        for zone, rows in zip(self.names, np.split(order, ends[:-1]), strict=True):
            if zone and len(rows):
                result[rows] = to_minutes(convert(to_times(minutes[rows]), zone))
        return result
