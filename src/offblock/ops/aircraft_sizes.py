"""An aircraft's size, from the name of its type."""

import re

import polars as pl

from offblock.ops.standards import USUAL_SEATS

SIZES = "".join(USUAL_SEATS)
"""ICAO's letters for the wingspan, smallest first."""

_TYPES_OF_SIZE = {
    "F": r"A?38[08F]|B?74[8HN]|B?7478|A124|A225|B?77[89]|B?777[89]",
    "E": r"A?3[345][0-9A-Z]|B?74[0-9A-Z]|B?77[0-9A-Z]|B?78[0-9A-Z]|IL?96",
    "D": r"A?30[06B]|A?31[023]|AB[346FY]|B?7[56][0-9A-Z]|MD?11|M1[1F]|DC?10|IL?76|C130|T204",
    "C": r"A?31[89]|A?32[0-9A-Z]|A(19|20|21)N|A?22[013]|BCS[13]|CS[13]|B?7[0-3][0-9A-Z]|B3[789X]M|7M[789J]"
    r"|MD?[89][0-9]|DC9|E?1[79][05]|E7[05]|E9[05]|E?29[05]|ERJ1[79]|ATR?[4-7]|DH8|DH[1-4]|Q400|CRJ?[9XK]|CRJ1000"
    r"|C?919|C?909|ARJ|AJ27|C27|SU9|F?100|F70|B46|RJ(85|1H)|MA60|GLF[56]|GLEX|GL[57]T|FA[78]X",
    "B": r"CRJ?[127]|E?1[34][05]|ERJ1[34]|ER[34DJ]|SF3|D328|JS[34]|B190|DHC6|DHT|C208|PC12|CL[36]0|GLF4|C56X",
}
"""The usual IATA and ICAO codes of airliners, by how they begin. The first size that matches holds."""

_MAKERS = re.compile(r"AIRBUS|BOEING|EMBRAER|BOMBARDIER|COMAC|空客|波音|[\W_]")
_LARGE_WITH_ONE_AISLE = re.compile(r"B?75")


def size_of_type(aircraft_type: str | None) -> str | None:
    """The size code of a type, if it is a usual one.

    >>> [size_of_type(name) for name in ("A320", "73H", "Boeing 777-300ER", "B747-8", "A388", "Dornier")]
    ['C', 'C', 'E', 'F', 'F', None]
    """
    name = _plain(aircraft_type)
    return next((size for size, pattern in _TYPES_OF_SIZE.items() if re.match(pattern, name)), None)


def sizes_of(given: pl.Series, aircraft_types: pl.Series) -> pl.Series:
    """Each flight's size code: the one that the log gives, or else that of its type."""
    names = aircraft_types.cast(pl.String)
    size_of_name = {name: size_of_type(name) for name in names.drop_nulls().unique()}
    return given.cast(pl.String).fill_null(names.replace_strict(size_of_name, default=None, return_dtype=pl.String))


def is_wide_body(aircraft_type: str | None, size_code: str) -> bool:
    return size_code >= "D" and not _LARGE_WITH_ONE_AISLE.match(_plain(aircraft_type))


def _plain(aircraft_type: str | None) -> str:
    return _MAKERS.sub("", (aircraft_type or "").upper())
