"""Each airport's code, time zone, position and country."""

import math
import os
import re
from contextlib import suppress
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple
from zoneinfo import ZoneInfo

import polars as pl

from offblock.core.errors import OffblockError

EXTRA_AIRPORTS = "OFFBLOCK_AIRPORTS"
"""The environment variable that names a CSV file of further airports, with the columns of CLOSED.

It may leave out `country`.
"""

CLOSED = b"""iata,icao,tz,lat,lon,country
FBU,ENFB,Europe/Oslo,59.90,10.62,NO
ISN,KISN,America/Chicago,48.18,-103.64,US
PFN,KPFN,America/Chicago,30.21,-85.68,US
PNH,VDPP,Asia/Phnom_Penh,11.55,104.84,KH
SXF,EDDB,Europe/Berlin,52.38,13.52,DE
THF,EDDI,Europe/Berlin,52.47,13.40,DE
"""
"""Closed airports that appear in old logs, but no longer in the airportsdata package."""

SAME_AIRPORT = {
    "PBI": ("DJT", "KPBI", "KDJT"),
    "BSZ": ("FRU", "UAFM"),
    "RMO": ("KIV",),
    "NQZ": ("TSE",),
    "BSL": ("EAP",),
    "LIM": ("SPIM",),
    "OSS": ("UAFO",),
    "REP": ("VDSR",),
    "TAS": ("UTTT",),
    "SKD": ("UTSS",),
    "BHK": ("UTSB",),
    "UGC": ("UTNU",),
}
"""Airports whose code has changed: the one that offblock uses, and the others, older or newer, that mean the same."""

ZONE_OF_REGION = {"CL Aisen": "America/Coyhaique", "CL Magallanes": "America/Punta_Arenas"}
"""Regions that have left their country's zone, and whose airports the package still has in it."""

# In capitals alone, the first word of SAN FRANCISCO is no code. It needs brackets, a dash, or small letters beside it.
# The three forms are a code in brackets, before a name, and after one. U+0E00 to U+D7AF are Asian scripts.
_CODE_BESIDE_A_NAME = re.compile(
    r"[(\[] ?([A-Z]{3,4}) ?[)\]/,]|^([A-Z]{3,4})(?: - | ?[/:,(] ?| (?=.*[a-z])| ?[\u0e00-\ud7af])"
    r"|(?: - |[a-z],? |[a-z]:|/|[\u0e00-\ud7af] ?)([A-Z]{3,4})$"
)

_COLUMNS = ["iata", "icao", "tz", "lat", "lon"]
_EARTH_RADIUS_KM = 6371


class Airport(NamedTuple):
    code: str
    zone: str
    lat: float | None
    lon: float | None
    country: str | None


def iata(code: str) -> str:
    """The IATA code of an airport, given by any code or as "Oslo (OSL)". Otherwise the text as given, in capitals."""
    return airport.code if (airport := _find(code)) else code.strip().upper()


@lru_cache(16)
def icao_codes(airports: frozenset[str]) -> dict[str, str]:
    """Each of these airports by its ICAO code.

    >>> icao_codes(frozenset({"ORD", "???"}))
    {'KORD': 'ORD'}
    """
    row_of_code, table = _airports(os.environ.get(EXTRA_AIRPORTS))
    own_codes = table.to_series().to_list()
    return {code: own_codes[row] for code, row in row_of_code.items() if len(code) == 4 and own_codes[row] in airports}


def zone_of(code: str) -> str | None:
    """The airport's IANA time zone, from its IATA or ICAO code."""
    return airport.zone if (airport := _find(code)) else None


def country_of(code: str) -> str | None:
    """The airport's country, as two letters of ISO 3166.

    >>> country_of("PVG"), country_of("LFPG"), country_of("THF"), country_of("???")
    ('CN', 'FR', 'DE', None)
    """
    return airport.country if (airport := _find(code)) else None


def position_of(code: str) -> tuple[float, float] | None:
    """The airport's latitude and longitude in degrees."""
    airport = _find(code)
    return None if not airport or airport.lat is None or airport.lon is None else (airport.lat, airport.lon)


def distance_km(origin: str, destination: str) -> float | None:
    """The great-circle distance between two airports, if both positions are known."""
    here, there = position_of(origin), position_of(destination)
    if here is None or there is None:
        return None
    lat, lon, other_lat, other_lon = map(math.radians, (*here, *there))
    cosine = math.sin(lat) * math.sin(other_lat) + math.cos(lat) * math.cos(other_lat) * math.cos(lon - other_lon)
    return _EARTH_RADIUS_KM * math.acos(max(-1, min(1, cosine)))


def is_zone(name: str) -> bool:
    """Whether both Python and Polars know a time zone of that name."""
    try:
        ZoneInfo(name)
        pl.Series([0], dtype=pl.Datetime).dt.replace_time_zone(name)
    except (LookupError, ValueError, OSError, pl.exceptions.PolarsError):
        return False
    return True


def _find(code: str) -> Airport | None:
    return _find_among(code, os.environ.get(EXTRA_AIRPORTS))


@lru_cache(4096)
def _find_among(code: str, extra_path: str | None) -> Airport | None:
    row_of_code, table = _airports(extra_path)
    row = row_of_code.get(code.strip().rstrip(".").upper())
    if row is None and len(code) > 4:
        codes = (next(filter(None, groups)) for groups in _CODE_BESIDE_A_NAME.findall(code.strip()))
        row = next((row_of_code[each] for each in codes if each in row_of_code), None)
    return None if row is None else Airport(*table.row(row))


@cache
def _airports(extra_path: str | None) -> tuple[dict[str, int], pl.DataFrame]:
    """The row of each code, and the table of all airports. Of two rows with one code, the later holds."""
    parts = [_read_airports(CLOSED), _packaged_airports()]
    if extra_path:
        parts.append(_read_users_airports(extra_path))
    table = pl.concat(parts, rechunk=True)
    if extra_path:
        # A user's row that corrects a known airport leaves it in its country.
        known = pl.when(pl.col("iata").is_not_null()).then(pl.col("country").forward_fill().over("iata"))
        table = table.with_columns(pl.coalesce("country", known))
    codes = table.with_row_index().unpivot(["icao", "iata"], index="index").drop_nulls()
    row_of_code = dict(zip(codes["value"].to_list(), codes["index"].to_list(), strict=True))
    own_codes = table.select(pl.coalesce("iata", "icao")).to_series()
    for code, others in SAME_AIRPORT.items():
        # Whichever of them the package has, the airport keeps one code from release to release.
        row = next(row_of_code[each] for each in (code, *others) if each in row_of_code)
        row_of_code |= dict.fromkeys((code, *others), row)
        own_codes[row] = code
    return row_of_code, table.select(own_codes, "tz", "lat", "lon", "country")


def _packaged_airports() -> pl.DataFrame:
    content = files("airportsdata").joinpath("airports.csv").read_bytes()
    table = pl.read_csv(content, columns=[*_COLUMNS, "country", "subd"], infer_schema=False)
    zones = {region: zone for region, zone in ZONE_OF_REGION.items() if is_zone(zone)}
    region = pl.concat_str("country", "subd", separator=" ")
    return _typed(table.with_columns(tz=region.replace_strict(zones, default=pl.col("tz"))))


def _read_airports(source: bytes | str) -> pl.DataFrame:
    table = pl.read_csv(source, infer_schema=False)
    return _typed(table if "country" in table else table.with_columns(country=pl.lit(None, pl.String)))


def _typed(table: pl.DataFrame) -> pl.DataFrame:
    codes, position = pl.col("iata", "icao").replace("", None), pl.col("lat", "lon").cast(pl.Float64)
    return table.select(codes, "tz", position, "country")


def _read_users_airports(path: str) -> pl.DataFrame:
    with suppress(OSError, pl.exceptions.PolarsError):
        table = _read_airports(path)
        if all(is_zone(zone or "") for zone in table["tz"]):
            return table
    raise OffblockError("values.unreadable_airports", path=path, variable=EXTRA_AIRPORTS)
