"""Reading the TOML files in which users give settings, processes and networks."""

import math
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from offblock.core.errors import OffblockError

MOST_BYTES = 1_000_000


def read_toml(path: str | Path) -> dict[str, Any]:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MOST_BYTES + 1)
        if len(content) > MOST_BYTES:
            raise OffblockError(f"{path}: over {MOST_BYTES:,} bytes.\nGive a TOML file of settings.")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise OffblockError(f"{path}: cannot read this file ({error.strerror}).\nCheck the path.") from error
    except (ValueError, RecursionError) as error:
        raise OffblockError(f"{path}: not TOML in UTF-8 ({error}).\nCorrect it there.") from error


def section(value: object, place: str, keys: Collection[str] | None = None) -> dict[str, Any]:
    """A table with no key but `keys`, so that a misspelt setting is not passed over."""
    if not isinstance(value, dict):
        raise OffblockError(f"{place}: expected a table.\nPut its settings under a heading in square brackets.")
    if keys is not None and (unknown := [key for key in value if key not in keys]):
        raise OffblockError(f"{place}: {unknown[0]!r} is not known here.\nUse one of {', '.join(keys)}.")
    return value


def number(value: object, place: str, least: float = 0, most: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        found = "it is missing" if value is None else f"{value!r} does not fit"
        raise OffblockError(f"{place}: {found}.\nGive a number from {least:g} to {most:g}.")
    return float(value)


def listed(value: object, place: str) -> list[Any]:
    if not isinstance(value, list) or not value:
        raise OffblockError(f"{place}: expected a list.\nWrite one or more values in square brackets.")
    return value
