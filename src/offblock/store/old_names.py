"""Release 0.2.0 stored a carrier's ICAO code as it came. Such a flight is read under the IATA code that it has now.

Otherwise its later events would go under a second key, apart from its history, its last export and its forecasts.
"""

import re

import polars as pl

from offblock.ops.airlines import airline_code

_IN_A_KEY = r'^\{"carrier":"([A-Z]{3})"'
_IN_AN_ID = r"^([A-Z]{3})/[^/:]+/"
_OLD_NAME = re.compile(f"{_IN_A_KEY}|{_IN_AN_ID}")


def renamed(flight: str) -> str:
    """A flight's key as JSON, or its id, as it is spelled today."""
    found = _OLD_NAME.match(flight)
    if found is None:
        return flight
    code = found[1] or found[2]
    return flight.replace(code, airline_code(code), 1)


def with_renamed_flights(table: pl.DataFrame) -> pl.DataFrame:
    """The same for the column `flight`."""
    flights = table["flight"]
    old = flights.filter(flights.str.contains(_OLD_NAME.pattern)).unique()
    return table.with_columns(flights.replace({name: renamed(name) for name in old})) if len(old) else table
