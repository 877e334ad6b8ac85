"""Hourly weather at each airport, with fronts, fog and frost that last for hours."""

import numpy as np
import polars as pl

from offblock.core.arrays import Floats, Ints
from offblock.ops.instants import DAY_MIN, to_times
from offblock.simulation.airline import AIRPORTS


class Weather:
    """Arrays of hours by airports. `severity` runs from 0, fine, to about 1, a storm."""

    def __init__(self, first_midnight: float, days: int, rng: np.random.Generator) -> None:
        self.observed = first_midnight + 60 * np.arange(24 * (days + 2))
        front, fog, breeze, warmth, veer = (
            _drifting(rng, len(self.observed), memory_h) for memory_h in (12, 5, 8, 40, 20)
        )
        day = self.observed[:, None] / DAY_MIN
        season_c = 11 * (1 - np.cos(2 * np.pi * (day - 15) / 365.25)) + 4 * np.cos(2 * np.pi * (day - 0.87))
        self.temperature_c = np.array([airport.winter_c for airport in AIRPORTS]) + season_c + 4 * warmth
        self.precipitation_mm = 2.5 * np.maximum(front - 1, 0)
        self.wind_kt = np.maximum(9 + 4 * breeze + 2 * self.precipitation_mm, 0)
        self.wind_direction = np.round(27 + 7 * veer) % 36 * 10
        self.pressure_hpa = 1016 - 8 * front
        self.visibility_m = 10_000 * np.exp(-0.6 * self.precipitation_mm - 3 * np.maximum(fog - 1.4, 0))
        self.icing = (self.precipitation_mm > 0) & (self.temperature_c < 1)
        murk, gale = np.maximum(1 - self.visibility_m / 5000, 0), np.maximum(self.wind_kt - 18, 0)
        self.severity = np.minimum(0.12 * self.precipitation_mm + 0.5 * murk + 0.04 * gale + 0.15 * self.icing, 1.3)

    def hour(self, minute: Floats) -> Ints:
        """The latest report at each minute."""
        return np.asarray(np.clip((minute - self.observed[0]) // 60, 0, len(self.observed) - 1).astype(np.int64))

    def reports(self) -> pl.DataFrame:
        wet = self.precipitation_mm
        strength = np.select([wet > 2.5, wet > 1], ["+", ""], "-")
        falling = np.char.add(strength, np.where(self.temperature_c < 1, "SN", "RA"))
        phenomena = np.select([wet > 0, self.visibility_m < 1000, self.visibility_m < 5000], [falling, "FG", "BR"], "")
        measured = {
            "wind_kt": self.wind_kt.round(),
            "wind_direction": self.wind_direction,
            "gust_kt": np.where(self.wind_kt > 16, 1.45 * self.wind_kt, np.nan).round(),
            "visibility_m": np.maximum(self.visibility_m.round(-2), 100),
            "ceiling_ft": np.where(self.visibility_m < 9000, 100 + 0.3 * self.visibility_m, np.nan).round(-2),
            "temperature_c": self.temperature_c.round(),
            "pressure_hpa": self.pressure_hpa.round(),
            "precipitation_mm": wet.round(1),
        }
        return pl.DataFrame(
            {
                "airport": [airport.code for airport in AIRPORTS] * len(self.observed),
                "observed": to_times(np.repeat(self.observed, len(AIRPORTS))),
                **{
                    name: pl.Series(values.ravel(), nan_to_null=True).cast(pl.Float32)
                    for name, values in measured.items()
                },
                "phenomena": pl.Series(phenomena.ravel()).replace("", None),
            }
        )


def _drifting(rng: np.random.Generator, hours: int, memory_h: float) -> Floats:
    """Standard normal values that forget their past over `memory_h` hours."""
    kept, values = np.exp(-1 / memory_h), rng.standard_normal((hours, len(AIRPORTS)))
    for hour in range(1, hours):
        values[hour] = kept * values[hour - 1] + np.sqrt(1 - kept**2) * values[hour]
    return values
