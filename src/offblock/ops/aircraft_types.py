"""Which types of aircraft can stand in for each other. A family is the types that one crew is rated to fly."""

import re
from functools import lru_cache
from typing import NamedTuple

import polars as pl


class AircraftType(NamedTuple):
    model: str
    family: str
    usual_seats: int | None = None
    iata_code: str | None = None


_TYPES = {
    r"A?318": AircraftType("A318", "A320", 120, "318"),
    r"A19N|31N|A?319.*N(EO)?$": AircraftType("A319neo", "A320", 140, "31N"),
    r"A20N|32N|A?320.*N(EO)?$": AircraftType("A320neo", "A320", 174, "32N"),
    r"A21N|32Q|A?321.*N(EO|X)?$": AircraftType("A321neo", "A320", 210, "32Q"),
    r"A?319": AircraftType("A319", "A320", 138, "319"),
    r"A?320|32A": AircraftType("A320", "A320", 168, "320"),
    r"A?321|32B": AircraftType("A321", "A320", 200, "321"),
    r"BCS1|221|A220100|BD5001A10": AircraftType("A220-100", "A220", 115, "221"),
    r"BCS3|223|A220300|BD5001A11": AircraftType("A220-300", "A220", 140, "223"),
    r"A?332|A?3302": AircraftType("A330-200", "A330", 250, "332"),
    r"A?333|A?3303": AircraftType("A330-300", "A330", 290, "333"),
    r"A?339|A?3309": AircraftType("A330-900", "A330", 290, "339"),
    r"A?359|A?3509": AircraftType("A350-900", "A350", 315, "359"),
    r"A35K|351|A?35010": AircraftType("A350-1000", "A350", 350, "351"),
    r"B?733|B?7373": AircraftType("737-300", "737 Classic", 140, "733"),
    r"B?734|B?7374": AircraftType("737-400", "737 Classic", 150, "734"),
    r"B?735|B?7375": AircraftType("737-500", "737 Classic", 120, "735"),
    r"B38M|7M8|B?737(MAX)?8(MAX)?$": AircraftType("737 MAX 8", "737", 175, "7M8"),
    r"B39M|7M9|B?737(MAX)?9(MAX)?$": AircraftType("737 MAX 9", "737", 180, "7M9"),
    r"B737$|73[GW]|B?7377": AircraftType("737-700", "737", 140, "73G"),
    r"B?738|73H|B?7378": AircraftType("737-800", "737", 170, "738"),
    r"B?739|73J|B?7379": AircraftType("737-900", "737", 180, "739"),
    r"B?752|B?7572": AircraftType("757-200", "757", 190, "752"),
    r"B?753|B?7573": AircraftType("757-300", "757", 230, "753"),
    r"B?763|B?7673": AircraftType("767-300", "767", 220, "763"),
    r"B?764|B?7674": AircraftType("767-400", "767", 240, "764"),
    r"B?772|B?7772": AircraftType("777-200", "777", 300, "772"),
    r"B?77W|B?773|B?7773": AircraftType("777-300", "777", 350, "77W"),
    r"B?788|B?7878": AircraftType("787-8", "787", 240, "788"),
    r"B?789|B?7879": AircraftType("787-9", "787", 290, "789"),
    r"B78X|781|B?78710": AircraftType("787-10", "787", 320, "781"),
    r"E175|E75|E7W|ERJ175|ERJ170200": AircraftType("E175", "E-Jet", 76, "E75"),
    r"E170|E70|ERJ170": AircraftType("E170", "E-Jet", 70, "E70"),
    r"E195(?!E2)|E95|ERJ195|ERJ190200": AircraftType("E195", "E-Jet", 120, "E95"),
    r"E190(?!E2)|E90|ERJ190": AircraftType("E190", "E-Jet", 100, "E90"),
    r"E145|ER4|ERJ145|EMB145": AircraftType("ERJ 145", "ERJ", 50, "ER4"),
    r"CRJ2|CR2|CL6002B19": AircraftType("CRJ200", "CRJ200", 50, "CR2"),
    r"CRJ7|CR7|CL6002C10": AircraftType("CRJ700", "CRJ700", 68, "CR7"),
    r"CRJ9|CR9|CL6002D24": AircraftType("CRJ900", "CRJ700", 80, "CR9"),
    r"AT4|ATR42": AircraftType("ATR 42", "ATR", 48, "AT4"),
    r"AT7|ATR72": AircraftType("ATR 72", "ATR", 70, "AT7"),
    r"DH8D|DH4|Q400|DHC84": AircraftType("Dash 8-400", "Dash 8-400", 76, "DH4"),
}
"""The first pattern that fits the start of the plain name holds. They cover ICAO's, IATA's and the makers' names."""

_NOT_OF_THE_NAME = re.compile(r"AIRBUS|BOEING|EMBRAER|BOMBARDIER|空客|波音|[\W_]")
_FREIGHTER = re.compile(r"F$|FREIGHTER|CARGO")


@lru_cache(1024)
def aircraft_type(written: str) -> AircraftType:
    """A type that is not listed, and any freighter, is a family of its own.

    >>> aircraft_type("Boeing 737-890").model, aircraft_type("32Q").family, aircraft_type("SF34").family
    ('737-800', 'A320', 'SF34')
    """
    plain = _NOT_OF_THE_NAME.sub("", written.upper())
    listed = (kind for pattern, kind in _TYPES.items() if re.match(pattern, plain) and not _FREIGHTER.search(plain))
    return next(listed, AircraftType(written, plain or written))


def types_flown(fleet: pl.DataFrame, registrations: pl.Series, own_types: pl.Series) -> pl.Series:
    """The fleet list's type for each leg's aircraft, or else the leg's own."""
    fleet = fleet.unique("registration")
    listed = registrations.replace_strict(
        fleet["registration"], fleet["aircraft_type"], default=None, return_dtype=pl.String
    )
    return listed.fill_null(own_types)
