"""One spelling for each flight, aircraft, airport and task."""

import re
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import polars as pl

from offblock.ops.airlines import airline_code
from offblock.ops.airports import iata
from offblock.ops.milestones import usual_task

AIRCRAFT_TYPE = (
    r"(?i)^(A-?[23]\d[\dNK]|A[123]\dN|B-?[37]\d[\dA-Z]|B3XM|7[0-8][\dA-Z]|3[1-8][\dA-Z]|22[0-3]"
    r"|E\d\d[\dLS]?|ER[J34D]|CR[J1-9K][\dX]?"
    r"|AT[R4-7]\d?|DH[8C1-4][\dA-D]?|MD\d\d|BCS\d|SU95?|C919|ARJ21|F[157]0{1,2}|SF34"
    r"|C\d\d[\dA-Z]|PC12|Q400)([- /].*|[A-Z]*)$"
    r"|airbus|boeing|embraer|bombardier|canadair|havilland|cessna|sukhoi|空客|波音"
)
"""The common airliners, by ICAO or IATA code or by maker. It is enough to tell a column of types from any other."""

_NO_AIRCRAFT = re.compile(r"N?0*|U?NKNO.*|UNK|NA|NAN|NIL|NONE|NULL|TB[ACDN]|X+")
_US_WITHOUT_N = re.compile(r"\d{3}[A-Z]{2}|\d{4}[A-Z]")
_PUNCTUATION = re.compile(r"[\W_]+")
_SPREADSHEET_DECIMAL = re.compile(r"(?<=\d)[.,]0{1,2}$")
_PADDED_NUMBER = re.compile(r"^0+(?=\d)|(?<=^\d)[,. ](?=\d{3}$)|[.,]0{1,2}$")
"""The leading zeros of 0012, the comma of 1,234 and the decimals of 12.0."""


def registration(text: str) -> str | None:
    """`G-ABCD` as GABCD and `318NV` as N318NV. A placeholder such as UNKNOW is no aircraft."""
    plain = (text if text.isalnum() else _PUNCTUATION.sub("", _SPREADSHEET_DECIMAL.sub("", text.strip()))).upper()
    if _NO_AIRCRAFT.fullmatch(plain):
        return None
    return f"N{plain}" if _US_WITHOUT_N.fullmatch(plain) else plain


def flight_number(text: str) -> str | None:
    """Without leading zeros, or the decimals and thousands marks that a spreadsheet adds."""
    if text.isdigit() and not text.startswith("0"):
        return text
    return _PADDED_NUMBER.sub("", text.strip()).upper() or None


def plain_name(text: str) -> str | None:
    """`Security Search` as security_search."""
    return _PUNCTUATION.sub("_", text).strip("_").lower() or None


def task_name(text: str) -> str | None:
    """A usual task's English name, as cleaning for 客舱清洁. Any other name is only made plain.

    The field for a task's time keeps its side, so 加油_end is fuelling_end.
    """
    name = plain_name(text)
    if name is None:
        return None
    task, _, side = name.rpartition("_")
    if side in ("start", "end"):
        return f"{usual_task(task) or task}_{side}" if task else name
    return usual_task(name) or name


@lru_cache(4096)
def _airport(text: str) -> str | None:
    return iata(text) or None


SPELLINGS: dict[str, Callable[[str], str | None]] = {
    "carrier": lambda text: airline_code(text) or None,
    "number": flight_number,
    "registration": registration,
    "task": task_name,
    **dict.fromkeys(("origin", "destination", "airport"), _airport),
}

_FEWEST_TO_MARK = 10_000
"""In a shorter column, `distinct_in` leaves the work to Polars' own `unique`."""

_BLOCK_ROWS = 2**16
"""A block's working copy stays in the processor's cache."""


def distinct_in(column: pl.Series) -> pl.Series:
    """Each value once, without null. A Categorical's are marked by their codes, which is quicker than hashing."""
    if column.dtype != pl.Categorical or len(column) < _FEWEST_TO_MARK:
        distinct = column.unique()
        return distinct.drop_nulls() if distinct.has_nulls() else distinct
    codes = column.to_physical().drop_nulls().to_numpy()
    is_present = np.zeros(codes.max(initial=0) + 1, bool)
    for start in range(0, len(codes), _BLOCK_ROWS):
        is_present[codes[start : start + _BLOCK_ROWS].astype(np.intp)] = True
    return pl.Series(column.name, np.flatnonzero(is_present), pl.UInt32).cat.to(column.dtype)


def as_texts(coded: pl.Series) -> pl.Series:
    """A Categorical as plain text. Copying each distinct text is several times as fast as Polars' own cast."""
    if len(coded) < _FEWEST_TO_MARK:
        return coded.cast(pl.String)
    distinct = distinct_in(coded)
    return looked_up(coded, distinct, distinct.cast(pl.String))


def looked_up(coded: pl.Series, distinct: pl.Series, answers: pl.Series) -> pl.Series:
    """For each value, the answer that stands beside it in `distinct`. Nothing is hashed.

    `coded` is a Categorical, or has small integers from zero up. Each of its values must be in `distinct`.
    """
    codes = distinct.to_physical().to_numpy()
    if not len(codes):
        return answers.clear(len(coded)).alias(coded.name)
    places = np.zeros(codes.max() + 1, np.uint32)
    places[codes] = np.arange(len(codes))
    answer_of_code = answers[places]
    return answer_of_code[coded.to_physical()].alias(coded.name)


def respelled(texts: pl.Series, spell: Callable[[str], str | None]) -> pl.Series:
    """`spell` applied to each text, at the cost of one call for each that is distinct. A Categorical stays one."""
    if texts.null_count() == len(texts):
        return texts
    distinct = distinct_in(texts)
    old = distinct.cast(pl.String).to_list()
    spelled = [*map(spell, old)]
    if spelled == old:
        return texts
    new = pl.Series(texts.name, spelled, dtype=pl.String)
    if texts.dtype == pl.Categorical:
        return looked_up(texts, distinct, new.cast(pl.Categorical))
    return texts.replace_strict(old, new, default=None, return_dtype=pl.String)


def normalised(table: pl.DataFrame) -> pl.DataFrame:
    """The table with each column of names in its one spelling."""
    written = [table[name] for name in SPELLINGS if name in table]
    changed = [new for old in written if (new := respelled(old, SPELLINGS[old.name])) is not old]
    return table.with_columns(changed) if changed else table
