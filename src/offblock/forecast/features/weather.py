"""The latest weather report at an airport, as of each case's instant."""

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Floats, Ints
from offblock.ops.facts import Fact, Revisions, padded
from offblock.ops.instants import to_minutes
from offblock.ops.timeline import Timeline

STALE_MIN = 180


def _reports(pattern: str) -> pl.Expr:
    return col("phenomena").str.contains(pattern).fill_null(False)


MEASURES = {
    "wind_kt": col("wind_kt"),
    "wind_direction": col("wind_direction"),
    "gust_kt": pl.max_horizontal("gust_kt", "wind_kt"),
    "visibility_m": col("visibility_m").clip(0, 10_000),
    "ceiling_ft": col("ceiling_ft").fill_null(5000).clip(0, 5000),
    "temperature_c": col("temperature_c"),
    "pressure_hpa": col("pressure_hpa"),
    "precipitation_mm": col("precipitation_mm"),
    "storm": _reports("TS|SQ|FC"),
    "wintry": _reports("SN|FZ|PL|SG|GS")
    | ((col("temperature_c") < 2) & (col("precipitation_mm") > 0)).fill_null(False),
}


class Weather:
    def __init__(self, timeline: Timeline) -> None:
        reports = timeline.ops.weather
        reports = reports.with_columns(code=timeline.encode("origin", reports["airport"])).filter(col("code") >= 0)
        self.reports = reports.sort("code", "observed", maintain_order=True)
        self._observed = padded(to_minutes(self.reports["observed"]))
        none = np.full(len(timeline.names("origin")) + 1, -1.0)
        numbers = Revisions(self.reports["code"].to_numpy(), self._observed[:-1], np.arange(len(reports), dtype=float))
        self._latest = Fact(none, none, numbers)
        measured = self.reports.select(**MEASURES).cast(pl.Float32)
        self._measures = {name: padded(measured[name].to_numpy()) for name in MEASURES}

    def latest(self, airport: Ints, now: Floats) -> Ints:
        """The row in `reports` for each airport's code, or −1 where there is no fresh report."""
        rows = self._latest.at(airport, now).astype(np.int64)
        return np.where(now - self._observed[rows] <= STALE_MIN, rows, -1)

    def at(self, airport: Ints, now: Floats) -> dict[str, Floats]:
        """Each of MEASURES, NaN where it is unknown."""
        rows = self.latest(airport, now)
        return {name: values[rows] for name, values in self._measures.items()}
