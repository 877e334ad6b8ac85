"""What everything costs, and the few assumptions that the costs rest on."""

from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import polars as pl
from pydantic import Field, ValidationError

from offblock.core.errors import OffblockError
from offblock.core.messages import LANGUAGES, Message, templates
from offblock.core.toml import TomlTable, read_toml
from offblock.ops.instants import DAY_MIN
from offblock.planning.recovery.tables.rows import LONGEST_QUOTED, error_in, read_rows
from offblock.readers.layouts.headers import key
from offblock.readers.tables.columns import Columns
from offblock.readers.tables.declared import Column, number, text
from offblock.readers.tables.table import TableSource, name_of

HIGHEST_COST = 10**9
MOST_ROWS = 200

Money = Annotated[float, Field(ge=0, le=HIGHEST_COST)]
Share = Annotated[float, Field(ge=0, le=1)]
Minutes = Annotated[int, Field(ge=0, le=2 * DAY_MIN)]


class Costs(TomlTable):
    """All but the legal amounts are round assumptions for a narrow-body airline. See docs/reference/recovery.md."""

    currency: Annotated[str, Field(max_length=10)] = "EUR"
    delay_per_min: Money = 25
    cancellation: Money = 5000
    swap: Money = 200
    ferry: Money = 2000
    ferry_per_hour: Money = 4000
    reserve_crew: Money = 1500
    out_of_position: Money = 15000
    other_type_in_position: Money = 500

    passenger_delay_per_min: Money = 0.3
    rebooking: Money = 30
    stranded: Money = 300
    meal: Money = 15
    hotel: Money = 100
    hotel_after_min: Minutes = 480
    fare: Money = 150
    refund_share: Share = 0.25

    euro: Money = 1
    eu261_short: Money = 250
    eu261_medium: Money = 400
    eu261_long: Money = 600
    eu261_claim_share: Share = 1
    eu_carrier: bool | None = None
    extraordinary: Literal["airports", "all", "none"] = "airports"

    load_factor: Share = 0.8
    longest_delay_min: Minutes = 720


CostSource: TypeAlias = Costs | Mapping[str, object] | TableSource


def _numbers_or_words(columns: Columns, ours: str) -> pl.Series:
    """Each number in its plainest spelling, and each word as it is."""
    written = columns.text(ours)
    columns.blank(ours, written.str.contains(r"^\D*$"))
    return number(columns, ours).cast(pl.String).fill_null(written)


COLUMNS = {
    "cost": Column(text, "name|item|setting|kind|parameter|key|项目|名称|成本项|费用项目"),
    "value": Column(_numbers_or_words, "amount|price|值|数值|金额"),
}


def read_costs(source: CostSource | None) -> Costs:
    """The defaults, with those changed that a TOML file, a dictionary or a table `cost, value` names.

    >>> read_costs({"swap": 500}).swap
    500.0
    """
    if source is None or isinstance(source, Costs):
        return source or Costs()
    if isinstance(source, Mapping):
        return _checked(source, "costs")
    if isinstance(source, str | Path) and Path(source).suffix.lower() == ".toml":
        return _checked(read_toml(source), name_of(source))
    values: dict[str, object] = {}
    for row in read_rows(source, COLUMNS, None, MOST_ROWS).rows:
        if row["cost"] in values:
            raise error_in(row, Message("recovery.cost_twice", name=row["cost"][:LONGEST_QUOTED]))
        values[row["cost"]] = row["value"]
    return _checked(values, name_of(source))


def _checked(values: Mapping[str, object], source: str) -> Costs:
    spellings = {key(name): name for name in Costs.model_fields}
    for language in LANGUAGES:
        labels = templates("recovery", language)
        spellings |= {key(str(labels[f"cost_{name}"])): name for name in Costs.model_fields}
    if unknown := [name for name in values if key(name) not in spellings]:
        (nearest,) = get_close_matches(unknown[0][:LONGEST_QUOTED].lower(), Costs.model_fields, n=1, cutoff=0)
        raise OffblockError("recovery.unknown_cost", source=source, name=unknown[0][:LONGEST_QUOTED], nearest=nearest)
    try:
        return Costs.model_validate({spellings[key(name)]: value for name, value in values.items()})
    except ValidationError as error:
        fault = error.errors()[0]
        name, value = str(fault["loc"][0]), str(fault["input"])[:LONGEST_QUOTED]
        default = Costs.model_fields[name].default
        example = "true" if default is None else default
        raise OffblockError("recovery.wrong_cost", source=source, name=name, value=value, example=example) from None
