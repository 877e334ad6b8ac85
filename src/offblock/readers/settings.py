"""What a user may have to say about their files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

from offblock.core.errors import OffblockError
from offblock.core.toml import read_toml
from offblock.ops.airports import is_zone


@dataclass(frozen=True)
class Settings:
    """`columns` maps their names to ours, or to "" for a column to leave out. `timezone` is UTC, local or a zone."""

    columns: Mapping[str, str] = field(default_factory=dict)
    timezone: str | None = None
    station: str | None = None
    day_first: bool | None = None
    issued: datetime | None = None
    """When the tables were exported. With it, their estimates and targets count as known from then."""

    def __post_init__(self) -> None:
        if self.timezone is not None:
            object.__setattr__(self, "timezone", _zone_named(self.timezone))
        if self.station is not None and not re.fullmatch(r"\s*\w{3,4}\s*", self.station):
            raise OffblockError(f"{self.station!r} is not a station.\nGive an IATA or ICAO code, such as PEK or ZBAA.")

    @classmethod
    def load(cls, path: str | Path) -> "Settings":
        """Read a TOML file that has any of `timezone`, `station`, `day_first` and a table `columns`."""
        given = {name.lower().replace("-", "_"): value for name, value in read_toml(path).items()}
        try:
            _check_fields(given)
            return cls(**given)
        except ValueError as error:
            raise OffblockError(
                f"{path}: cannot read these settings ({error}).\n"
                'Write lines such as timezone = "local", station = "PEK" and day_first = true; '
                'then [columns], and lines such as "STD" = "sobt".'
            ) from None
        except OffblockError as error:
            raise OffblockError(f"{path}: {error}") from None

    def overridden(self, columns: Mapping[str, str] | None = None, **given: Any) -> "Settings":
        """These settings, but for whatever is given and is not None."""
        kept = {
            theirs: ours for theirs, ours in self.columns.items() if not ours or ours not in (columns or {}).values()
        }
        chosen = {name: value for name, value in given.items() if value is not None}
        return replace(self, columns={**kept, **(columns or {})}, **chosen)


def _check_fields(given: dict[str, Any]) -> None:
    kinds = {"columns": dict, "timezone": str, "station": str, "day_first": bool}
    for name, value in given.items():
        if name not in kinds:
            raise ValueError(f"there is no setting {name!r}")
        if not isinstance(value, kinds[name]):
            raise ValueError(f"{name} cannot be {value!r}")
    for theirs, ours in given.get("columns", {}).items():
        if not isinstance(ours, str):
            raise ValueError(f"the column {theirs!r} must be given a name in quotation marks")


def _zone_named(given: str) -> str:
    name = given.strip()
    if name.lower() in ("utc", "z", "gmt", "local"):
        return "local" if name.lower() == "local" else "UTC"
    if not is_zone(name):
        name = next((zone for zone in available_timezones() if zone.lower() == name.lower()), "")
    if not is_zone(name):
        raise OffblockError(f"{given!r} is not a time zone.\nGive UTC, local, or a name such as Asia/Shanghai.")
    return name
