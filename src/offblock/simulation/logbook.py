"""A run as its airline would have logged it: whole minutes, delay codes, and some task times lost."""

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Floats
from offblock.ops.instants import to_times
from offblock.ops.schema import ACTUALS
from offblock.simulation.airline import AIRPORTS, HUB
from offblock.simulation.flying import Run
from offblock.simulation.messages import registrations
from offblock.simulation.work import TASKS, VEHICLE_TASKS


def flights(run: Run) -> pl.DataFrame:
    """A row for each leg, in the timetable's order."""
    legs, codes = run.legs, pl.Series([airport.code for airport in AIRPORTS])
    flew = np.isfinite(run.aobt)
    pier = pl.Series(np.where(legs.origin == HUB, np.where(legs.of_type("seats") < 100, "C", "B"), "A"))
    return pl.DataFrame(
        {
            "carrier": legs.of_type("carrier"),
            "number": pl.Series(legs.number).cast(pl.String),
            "origin": codes.gather(legs.origin),
            "destination": codes.gather(legs.destination),
            "sobt": to_times(legs.sobt),
            "sibt": to_times(legs.sibt),
            "registration": registrations(legs.planned),
            "aircraft_type": legs.of_type("code"),
            "seats": legs.of_type("seats").astype(np.int32),
            "stand": pier + pl.Series(legs.planned + 1).cast(pl.String),
            "passengers": pl.Series(np.where(flew, run.passengers, np.nan), nan_to_null=True).cast(pl.Int32),
            "bags": pl.Series(np.where(flew, run.bags, np.nan), nan_to_null=True).cast(pl.Int32),
            **{name: to_times(np.round(getattr(run, name))) for name in ACTUALS},
            "cancelled": ~flew,
            "diverted": flew & (run.diversion_min > 0),
            "delay_codes": _delay_codes(run),
        }
    ).with_columns(simulated=True)


def fleet(run: Run) -> pl.DataFrame:
    tails = np.arange(len(run.legs.fleet))
    return pl.DataFrame(
        {
            "registration": registrations(tails),
            "aircraft_type": [kind.code for kind in run.legs.fleet],
            "seats": [kind.seats for kind in run.legs.fleet],
            "year": 2003 + tails * 7 % 19,
        },
        schema_overrides={"seats": pl.Int32, "year": pl.Int32},
    )


def tasks(run: Run, lost: float) -> pl.DataFrame:
    """Columns `leg`, `task`, `start`, `end` and `vehicle_arrived`. Each time is lost with the chance `lost`."""
    off = np.where(np.isfinite(run.apron.end["chocks_on"]), run.aobt, np.nan)
    times = {task: (run.apron.start[task], run.apron.end[task]) for task in TASKS} | {"chocks_off": (off, off)}

    def logged(minutes: Floats) -> pl.Series:
        return to_times(np.where(run.reporting.random(len(minutes)) < lost, np.nan, np.round(minutes)))

    tables = (
        pl.DataFrame(
            {
                "leg": np.arange(len(run.legs)),
                "start": logged(start),
                "end": logged(end),
                "vehicle_arrived": logged(start - (0.5 if task in VEHICLE_TASKS else np.nan)),
            }
        ).with_columns(task=pl.lit(task))
        for task, (start, end) in times.items()
    )
    return pl.concat(tables).filter(pl.any_horizontal(col("start", "end", "vehicle_arrived").is_not_null()))


def _delay_codes(run: Run) -> pl.Series:
    """Each delay of five minutes or more, split between the inbound, the turn and air traffic control."""
    sobt, end = run.legs.sobt, run.apron.end
    delay, unready = (np.maximum(np.round(times) - sobt, 0) for times in (run.aobt, run.ardt))
    in_block = np.append(run.aibt, np.nan)[run.inbound]
    reactionary = np.clip(np.nan_to_num(np.round(in_block + run.legs.of_type("turn_min") - 8 - sobt)), 0, unready)
    icing = run.weather.icing[run.weather.hour(np.nan_to_num(run.ardt)), run.legs.origin]
    last_service = np.fmax(end["cleaning"], np.fmax(end["catering"], end["fuelling"]))
    turn_codes = {
        "41": (end["inspection"] == run.ardt) | (np.isnan(last_service) & (run.hitch_min > 30)),
        "75": icing,
        "32": end["hold_close"] > end["cabin_close"],
        "15": (end["boarding"] == sobt + run.work.last_passenger_min) | (np.isnan(last_service) & (run.hitch_min > 0)),
        "35": end["cleaning"] == last_service,
        "36": end["fuelling"] == last_service,
        "37": end["catering"] == last_service,
    }
    parts = [
        (np.full(len(sobt), "93"), reactionary),
        (np.select(list(turn_codes.values()), list(turn_codes), "39"), unready - reactionary),
        (np.where(np.isnan(run.ctot), "89", "84"), delay - unready),
    ]
    written = (
        pl.when(pl.Series((minutes > 0) & (delay >= 5))).then(
            pl.Series(code) + ":" + pl.Series(np.nan_to_num(minutes).astype(np.int64)).cast(pl.String)
        )
        for code, minutes in parts
    )
    return pl.select(pl.concat_str(written, separator=" ", ignore_nulls=True).replace("", None)).to_series()
