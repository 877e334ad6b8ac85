"""The lists from which the user corrects a reading: meanings of columns, values of settings, and airports."""

import tomllib
from functools import cache
from pathlib import Path

from offblock.core.cells import column_heading
from offblock.core.errors import OffblockError
from offblock.core.messages import audience, templates, text
from offblock.handling.task_names import task_title
from offblock.ops import schema
from offblock.ops.airports import zone_of
from offblock.readers.layouts.headers import check_column_map
from offblock.readers.layouts.task_names import TASK_TIME
from offblock.readers.settings import Settings
from offblock.web.workbench.remembered import DECLINABLE

CHINESE_AIRPORTS = Path(__file__).with_name("chinese_airports.toml")

VALUES: dict[str, tuple[str | bool, ...]] = {
    "day_first": (True, False),
    "date": ("name",),
    "replaces": (True, False),
    **dict.fromkeys(DECLINABLE, (False,)),
    "statuses": ("normal", "delayed", "departed", "arrived", "cancelled", "diverted"),
    "directions": ("departure", "arrival"),
}
"""What may be chosen for each setting, but for the columns, the time zone and the station."""

_TASKS = (
    *("chocks_on", "bridge_on", "deboarding", "cleaning", "catering", "fuelling", "water", "lavatory", "unloading"),
    *("loading", "hold_close", "crew_arrival", "boarding", "cabin_close", "bridge_off", "inspection", "release"),
    *("tug", "deicing", "chocks_off", "pushback"),
)

_GROUPS = {
    "flight": (
        *("flight", "carrier", "number", "origin", "destination", "route", "date", "registration", "aircraft_type"),
        *("size_code", "stand", "remote_stand", "status", "cancelled", "diverted", "diverted_to"),
        *("first_day", "last_day", "weekdays"),
    ),
    "departure": ("sobt", "aobt", "atot", "ardt", "eobt", "tobt", "tsat", "ctot", "departure_delay", "taxi_out"),
    "arrival": ("sibt", "aibt", "aldt", "eibt", "eldt", "arrival_delay", "taxi_in"),
    "inbound": tuple(
        f"inbound_{name}" for name in ("flight", "origin", "route", "date", "sibt", "aibt", "aldt", "registration")
    ),
    "movement": ("direction", "other_airport", "scheduled", "actual", "actual_runway", "estimated"),
    "tasks": tuple(f"{task}_{side}" for task in _TASKS for side in ("start", "end")),
    "task_rows": ("task", "time", "lifecycle", "start", "end", "vehicle_arrived", "flight_id"),
    "causes": ("delay_codes", *schema.DELAY_CAUSES),
    "other": ("seats", "passengers", "bags", "minimum_turn", "scheduled_block", "actual_block", "year", "month", "day"),
}


def meanings() -> list[dict[str, object]]:
    """What a column may be taken for, in groups, each meaning with its name in the present language."""
    return [
        {"label": text(f"meanings.group_{group}"), "meanings": [(name, meaning_label(name)) for name in names]}
        for group, names in _GROUPS.items()
    ]


def meaning_label(meaning: str) -> str:
    """One of offblock's column names in plain words, such as "Inbound leg: actual in-block (AIBT)"."""
    stem, _, last_word = meaning.rpartition("_")
    if meaning in templates("meanings", audience().language):
        return text(f"meanings.{meaning}")
    if meaning.startswith("inbound_"):
        return text("meanings.of_inbound", meaning=meaning_label(meaning.removeprefix("inbound_")))
    if stem and last_word == "date":
        return text("meanings.date_of", meaning=meaning_label(stem))
    if time := TASK_TIME.fullmatch(meaning):
        return text(f"meanings.task_{time['side']}", task=task_title(time["task"]))
    return column_heading(meaning)


@cache
def airports(language: str) -> list[tuple[str, str, str, str]]:
    """Each airport that has an IATA code, with its name, further words to search it by, and its country's ISO code."""
    import airportsdata

    in_chinese = tomllib.loads(CHINESE_AIRPORTS.read_text("utf-8"))
    listed = []
    for code, airport in sorted(airportsdata.load("IATA").items()):
        names = [airport["name"], in_chinese.get(code, "")]
        shown, other = reversed(names) if language == "zh" and code in in_chinese else names
        listed.append((code, shown, f"{airport['icao']} {airport['city']} {other}", airport["country"]))
    return listed


def check_choice(setting: str, word: str | None, value: str | bool | None) -> None:
    """Refuse a choice that no list offers, since it would be remembered. None takes a choice back."""
    takes_word = setting in ("columns", "statuses", "directions")
    is_known = setting in ("columns", "timezone", "tables_timezone", "station", *VALUES) and takes_word == (
        word is not None
    )
    if not is_known or not (value is None or _fits(setting, str(word), value)):
        raise OffblockError("workbench.bad_request")


def _fits(setting: str, word: str, value: str | bool) -> bool:
    if setting in VALUES or isinstance(value, bool):
        return value in VALUES.get(setting, ())
    if setting == "station":
        return len(value) <= 4 and zone_of(value) is not None
    if setting in ("timezone", "tables_timezone"):
        Settings(timezone=value)
    else:
        check_column_map({word: value})
    return True
