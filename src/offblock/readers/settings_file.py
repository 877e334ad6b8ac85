"""What a TOML file of reading settings may hold. `Settings` explains each."""

import datetime as dt
from typing import Any, Literal

from pydantic import Field, model_validator

from offblock.core.toml import TomlTable


class _SettingsTable(TomlTable):
    columns: dict[str, str] = Field(default_factory=dict)
    timezone: str | None = None
    station: str | None = None
    day_first: bool | None = None
    encoding: str | None = None
    date: dt.date | Literal["name"] | None = None
    fill_down: tuple[str, ...] = ()
    statuses: dict[str, Literal["cancelled", "diverted", "departed", "arrived", "delayed", "normal"]] = Field(
        default_factory=dict
    )
    directions: dict[str, Literal["arrival", "departure"]] = Field(default_factory=dict)
    actuals_need_status: tuple[str, ...] = ()
    codeshares: bool = False
    withdrawn: tuple[str, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _spelt_as_options_too(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name.lower().replace("-", "_"): value for name, value in given.items()}


class SettingsFile(_SettingsTable):
    files: dict[str, _SettingsTable] = Field(default_factory=dict)
