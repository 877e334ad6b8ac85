"""Numbering the rows of a table by a key of several columns, in the key's order.

This gives what a sort by all those columns would. It is several times as fast on a month of flights, because the
columns are first turned into whole numbers and packed into one.
"""

import polars as pl

from offblock.ops.names import distinct_in, looked_up

_BITS_IN_A_COLUMN = 63


def numbered(keys: pl.DataFrame, wanted: pl.Series) -> pl.DataFrame:
    """A row for each `wanted` row of `keys`, in order, with its `place` there and an `id` that equal keys share.

    The keys are whole numbers, flags or Categoricals. Rows with equal keys keep their order.
    """
    first, *others = keys
    with_values = [first, *(column for column in others if column.null_count() < len(column))]
    packed = pl.DataFrame(_packed([_ranks(column) for column in with_values]))
    order = packed.select(pl.arg_sort_by(packed.columns, maintain_order=True)).to_series()
    order = order.filter(wanted.gather(order))
    is_new_key = pl.any_horizontal(pl.all().ne_missing(pl.all().shift()))
    return packed[order].select(id=is_new_key.cum_sum().cast(pl.UInt32) - 1).with_columns(place=order)


def _ranks(values: pl.Series) -> pl.Series:
    """Whole numbers from zero up, in the same order as the values."""
    if values.dtype != pl.Categorical:
        return values.to_frame().select((pl.first().cast(pl.Int64) - pl.first().min()).fill_null(0)).to_series()
    distinct = distinct_in(values)
    return looked_up(values, distinct, distinct.cast(pl.String).rank("ordinal")).fill_null(0)


def _packed(ranks: list[pl.Series]) -> list[pl.Series]:
    """As few columns as possible that sort as `ranks` do."""
    packed = ranks[:1]
    bits_used = _bits_needed(ranks[0])
    for rank in ranks[1:]:
        bits = _bits_needed(rank)
        if bits_used + bits <= _BITS_IN_A_COLUMN:
            packed[-1] = packed[-1].cast(pl.Int64) * 2**bits + rank
            bits_used += bits
        else:
            packed.append(rank)
            bits_used = bits
    return packed


def _bits_needed(ranks: pl.Series) -> int:
    return int(ranks.to_numpy().max(initial=0)).bit_length()
