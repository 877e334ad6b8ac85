"""What to expect of each leg before anything is known of the day."""

from offblock.core.arrays import Floats
from offblock.forecast.cases import Period
from offblock.forecast.features.history import TABLES, History, Usual

STARTING_GUESS = {"calm": 2, "fine": -2, "tail": 18, "turn": 45, "quick": 42, "taxi": 15, "overrun": 0}
TAXI_IN_AND_PADDING_MIN = 20

LEANS_ON = {
    "carrier": "all",
    "station": "carrier",
    "wave": "station",
    "service": "station",
    "flight": "service",
    "fleet": "carrier",
    "aircraft": "fleet",
}
"""A key with few flights takes after the wider one."""

STRENGTH = {"calm": 15, "fine": 8, "tail": 40, "turn": 8, "quick": 4, "taxi": 8}
"""How many flights a key needs before its own mean counts as much as the wider one's."""


def habits(history: History, period: Period, *, learned: bool = False) -> dict[str, Floats]:
    """Each leg's expected minutes, named as `table.quantity`. `learned` says that the history includes the period."""
    usual, timeline = Usual(history, period, learned=learned), period.timeline
    means = {f"all.{name}": usual.mean("all", name, guess, 5) for name, guess in STARTING_GUESS.items()}
    for table, wider in LEANS_ON.items():
        for name, strength in STRENGTH.items():
            prior = means[f"{wider}.{name}"]
            means[f"{table}.{name}"] = usual.mean(table, name, prior, strength) if name in TABLES[table][1] else prior

    air = usual.mean("route", "air", timeline.sibt - timeline.sobt - TAXI_IN_AND_PADDING_MIN, 0.1)
    overrun = usual.mean("service", "overrun", usual.mean("route", "overrun", means["all.overrun"], 3), 5)
    return means | {
        "turn": means["service.turn"] + means["aircraft.turn"] - means["carrier.turn"],
        "service.air": usual.mean("service", "air", air, 4),
        "flight.overrun": usual.mean("flight", "overrun", overrun, 6),
        "flight.delay": usual.mean("flight", "delay", means["station.calm"], 6),
        "flight.count": usual.count("flight"),
        "station.count": usual.count("station"),
    }
