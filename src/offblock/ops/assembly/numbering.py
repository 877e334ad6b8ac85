"""Numbering the rows of a table by a key of several columns, in the key's order.

This gives what a sort by all those columns would. It is several times as fast on a month of flights, because the
columns are first turned into whole numbers and packed into one.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from offblock.core.arrays import Ints
from offblock.core.sorting import sort_order
from offblock.ops.names import distinct_in, looked_up

_BITS_IN_A_NUMBER = 64


def numbered(keys: pl.DataFrame, wanted: pl.Series) -> pl.DataFrame:
    """A row for each `wanted` row of `keys`, in order, with its `place` there and an `id` that equal keys share.

    The keys are whole numbers, flags or Categoricals. Rows with equal keys keep their order.
    """
    with_values = (keys[name] for name, nulls in keys.null_count().row(0, named=True).items() if nulls < len(keys))
    *weightier, last = packed = _packed(map(_ranks, with_values), len(keys))
    order = sort_order(last)
    for column in reversed(weightier):
        order = order[sort_order(column[order])]
    if not wanted.all():
        order = order[wanted.to_numpy()[order]]
    is_new_key = np.zeros(len(order), bool)
    for column in packed:
        in_order = column[order]
        is_new_key[1:] |= in_order[1:] != in_order[:-1]
    return pl.DataFrame({"id": is_new_key.cumsum(dtype=np.uint32), "place": order.astype(np.uint32)})


def _ranks(values: pl.Series) -> Ints:
    """Whole numbers from zero up, in the same order as the values."""
    if values.dtype == pl.Categorical:
        distinct = distinct_in(values)
        values = looked_up(values, distinct, distinct.cast(pl.String).rank("ordinal"))
    elif values.dtype != pl.Boolean:
        values = values - values.min()
    elif values.all():
        return np.zeros(1, np.uint8)
    else:
        values = values.cast(pl.UInt8)
    return (values.fill_null(0) if values.has_nulls() else values).to_numpy()


def _packed(ranks: Iterator[Ints], rows: int) -> list[Ints]:
    """As few columns as possible that sort as `ranks` do. Each leaves `sort_order` the bits for a row's number."""
    packed: list[Ints] = [np.zeros(rows, np.int64)]
    bits_used = rows.bit_length()
    for rank in ranks:
        bits = int(rank.max()).bit_length()
        if bits_used + bits > _BITS_IN_A_NUMBER:
            packed.append(np.zeros(rows, np.int64))
            bits_used = rows.bit_length()
        if bits:
            packed[-1] <<= bits
            packed[-1] += rank
            bits_used += bits
    return packed
