"""Text, numbers and flags as people write them."""

from typing import cast

import numpy as np
import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.missing import MISSING_WORDS, NOTHING_WORDS
from offblock.ops.names import as_texts, distinct_in, looked_up

# Marks such as "n/a" are never a value. Words such as "none" may answer a question, but are no code, time or number.
MISSING = [*MISSING_WORDS, *NOTHING_WORDS]
_AIRPORTS_LIKE_MISSING = ["NAN", "NAT"]
"""Nadi and Natal. Programs write NaN and NaT with small letters."""

_STARRED_OUT = r"^\*{3,}$"
"""A flight or airport that is not known yet. One star may mean "any"."""

_MISSING_IN_ASCII = "|".join(pl.escape_regex(word) for word in MISSING if word.isascii())
_MAY_NEED_CLEANING = rf"[^ -~]|^[ '*]| $|^$|^(?i:{_MISSING_IN_ASCII})$"
"""Any other text is plain ASCII, has nothing to trim, and is no word for "nothing"."""

_LARGEST_FLIGHT_NUMBER = 99_999

# A number with any marks in it, such as -1,234.5, 1'234, ,5 or 1e3.
NUMERAL = r"^[+\-−]?[.,]?\d[\d.,'’\s]*([eE][+-]?\d+)?$"

_FLAGS = {
    **dict.fromkeys(
        ("1", "true", "t", "yes", "y", "x", "是", "wahr", "ja", "vrai", "oui", "cancelled", "diverted"), True
    ),
    **dict.fromkeys(("0", "false", "f", "no", "n", "否", "falsch", "nein", "faux", "non"), False),
}


class AmbiguousError(OffblockError):
    """A column that could be read in two ways. Whoever catches this knows the place, and should add it."""


def trimmed(column: pl.Series) -> pl.Series:
    """Without the spaces around each cell, or the apostrophe that stops a spreadsheet from running it."""
    texts = column.str.strip_chars().replace("", None)
    return texts.str.replace(r"^'([=+\-@])", "$1") if texts.str.starts_with("'").any() else texts


def _nulls_like(column: pl.Series, kind: type[pl.DataType]) -> pl.Series:
    """What an empty column reads as. Many logs have several, and so they are not parsed."""
    return pl.Series(column.name, dtype=kind).clear(len(column))


def categorical(column: pl.Series) -> pl.Series:
    return column if column.dtype == pl.Categorical() else column.cast(pl.String).cast(pl.Categorical)


def names(column: pl.Series) -> pl.Series:
    """Any column as a Categorical of trimmed text, with null for each way of writing "nothing"."""
    # A shortcut for small integers such as flight numbers, which makes text of each distinct value only once.
    # `bincount` finds those values with a counter for every integer up to the largest, hence the limit.
    if column.count() and are_integers_within(column, 0, _LARGEST_FLIGHT_NUMBER):
        column = column.cast(pl.UInt32)
        distinct = pl.Series(np.flatnonzero(np.bincount(column.drop_nulls().to_numpy())))
        return looked_up(column, distinct, texts(distinct).cast(pl.Categorical))
    if not column.count():
        return _nulls_like(column, pl.Categorical)
    coded = categorical(texts(column) if column.dtype.is_numeric() else column)
    distinct = distinct_in(coded)
    written = distinct.cast(pl.String)
    if not written.str.contains(_MAY_NEED_CLEANING).any():
        return coded
    clean = _cleaned(written).cast(pl.Categorical)
    return coded if clean.equals(distinct) else looked_up(coded, distinct, clean)


def are_integers_within(column: pl.Series, least: float, most: float) -> bool:
    return column.dtype.is_integer() and all(
        extreme is None or least <= cast(int, extreme) <= most for extreme in (column.min(), column.max())
    )


def texts(column: pl.Series) -> pl.Series:
    """As `names`, but plain text."""
    if column.dtype.is_integer():
        return column.cast(pl.String)
    if column.dtype.is_numeric():
        return numbers(column).cast(pl.String).str.strip_suffix(".0")
    return as_texts(names(column))


def _cleaned(distinct: pl.Series) -> pl.Series:
    # NFKC makes full-width letters and digits plain. Cf is the invisible characters, such as a zero-width space.
    clean = trimmed(distinct.str.normalize("NFKC").str.replace_all(r"[\x00\p{Cf}]", ""))
    is_missing = clean.str.to_lowercase().is_in(MISSING) & ~clean.is_in(_AIRPORTS_LIKE_MISSING)
    return clean.set(is_missing | clean.str.contains(_STARRED_OUT), None)


def numbers(column: pl.Series, *, whole: bool = False) -> pl.Series:
    """Floats, with null for what is no number. `whole` says that 1,234 and 1.234 can only be thousands."""
    if column.dtype.is_integer() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64)
    if not column.count():
        return _nulls_like(column, pl.Float64)
    if isinstance(column.dtype, pl.Duration):
        return column.dt.total_seconds() / 60
    if not column.dtype.is_numeric():
        column = column.cast(pl.String)
    values = column.cast(pl.Float64, strict=False)
    if column.dtype == pl.String and (values.null_count() > column.null_count() or (whole and has_fraction(values))):
        values = _plain_numerals(texts(column), whole).cast(pl.Float64, strict=False)
    return pl.select(pl.when(values.is_finite()).then(values)).to_series()


def flags(column: pl.Series) -> pl.Series:
    """True, false, or null for what is neither."""
    if column.dtype == pl.Boolean:
        return column
    if not column.count():
        return _nulls_like(column, pl.Boolean)
    if column.dtype.is_integer():
        return column != 0
    if column.dtype.is_numeric():
        return numbers(column) != 0
    column = categorical(column)
    distinct = distinct_in(column)
    # A flag may have been written as a float, such as 1.0 or 0,00.
    words = distinct.cast(pl.String).str.strip_chars().str.to_lowercase().str.replace(r"[.,]0+$", "")
    truths = words.replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean)
    return looked_up(column, distinct, truths)


def has_fraction(values: pl.Series) -> bool:
    return (values - values.floor() != 0).any()


def _plain_numerals(column: pl.Series, whole: bool) -> pl.Series:
    """The numerals with a decimal point and no thousands marks. The whole column shows which mark is which."""
    distinct = column.unique().drop_nulls()
    # The numerals that have more than digits and a plain sign, such as 1,5 or 1 234.
    marked = distinct.filter(distinct.str.contains(NUMERAL) & distinct.str.contains(r"[^\d+-]"))
    if marked.is_empty():
        return column
    # An apostrophe or a space can only mark thousands, as in 1'234.
    column = column.str.replace_all(r"(\d)['’\s](\d{3})", "$1$2").str.replace("−", "-")
    # 1,234 and 1.234 may each be either a thousand or a fraction, so they show nothing.
    unambiguous = marked.filter(~marked.str.contains(r"^[+\-−]?[1-9]\d{0,2}[.,]\d{3}$"))
    shows_decimal_comma = unambiguous.str.contains(r"^[^,]*,[^,.]*$|\..*\.").any()  # 1,5 or 1.234,5 or 1.234.567
    shows_decimal_point = unambiguous.str.contains(r"^[^.]*\.[^,.]*$|,.*,").any()  # 1.5 or 1,234.5 or 1,234,567
    if shows_decimal_comma and shows_decimal_point:
        # The column mixes both styles, so only a comma that cannot mark thousands is changed, as in 1,5 or 1,25. A cell
        # with any other comma stays as it is, and is then no number.
        return column.str.replace(r"^([^,.]*),(\d{1,2})$", "$1.$2")
    if not (shows_decimal_comma or shows_decimal_point):
        if whole:
            return column.str.replace("[.,]", "")
        # With nothing else to go by, 1.234 is a fraction, but 1,234 is refused.
        if len(with_comma := marked.filter(marked.str.contains(","))):
            raise AmbiguousError("tables.decimal_or_thousands", example=with_comma[0])
    thousands = "." if shows_decimal_comma else ","
    # The mark is dropped only between groups of three digits, as in 12,345.6 and not in 12,34.
    is_grouped = column.str.contains(rf"^[+-]?\d{{1,3}}([{thousands}]\d{{3}})+([.,]\d*)?$").fill_null(False)
    column = column.str.replace_all(thousands, "", literal=True).zip_with(is_grouped, column)
    return column.str.replace(",", ".") if shows_decimal_comma else column


def respelled_minutes(column: pl.Series) -> pl.Series:
    """Each duration written as 1:05, or as Excel gives such a cell, rewritten as 65."""
    parts = column.str.extract_groups(r"^(?:1899-12-3[01] )?(-?)(\d{1,3}):([0-5]\d)(?::[0-5]\d)?$").struct.unnest()
    minutes = parts["2"].cast(pl.Int64) * 60 + parts["3"].cast(pl.Int64)
    return (parts["1"] + minutes.cast(pl.String)).fill_null(column)


def summed(column: pl.Series) -> pl.Series:
    """Each count written in parts, as 120+2 or C12Y150, rewritten as its sum."""
    in_parts = column.str.contains(r"(?i)^\d{1,3}( ?\+ ?\d{1,3})+$|^([A-Z]\d{1,3}[ /]?)+$|^(\d{1,3}[A-Z][ /]?)+$")
    total = column.str.extract_all(r"\d{1,3}").cast(pl.List(pl.Int64), strict=False).list.sum().cast(pl.String)
    return total.zip_with(in_parts.fill_null(False), column)
