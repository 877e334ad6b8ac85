"""Sorting and numbering arrays of whole numbers, in faster ways than NumPy's general ones."""

import numpy as np

from offblock.core.arrays import Ints

_BITS = 64

DENSE_RANGE = 8
"""Keys whose range is at most this many times their count are numbered through a table, with no sorting."""


def sort_order(keys: Ints) -> Ints:
    """The same as `np.argsort(keys, kind="stable")`."""
    if not len(keys):
        return np.empty(0, np.int64)
    least = int(keys.min())
    place_bits = len(keys).bit_length()
    if (int(keys.max()) - least).bit_length() + place_bits > _BITS:
        return np.argsort(keys, kind="stable")
    # NumPy sorts plain numbers far faster than it sorts their places, so each key carries its place in its low bits.
    packed = np.subtract(keys, least, dtype=np.int64).view(np.uint64)
    packed <<= np.uint64(place_bits)
    packed |= np.arange(len(keys), dtype=np.min_scalar_type(len(keys)))
    packed.sort()
    packed &= np.uint64(2**place_bits - 1)
    return packed.view(np.int64)


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The distinct keys in order, and each key's place among them: `np.unique(keys, return_inverse=True)`."""
    if len(keys) and int(keys.max()) - int(keys.min()) <= DENSE_RANGE * len(keys):
        return _distinct_by_table(keys)
    order = sort_order(keys)
    in_order = keys[order]
    is_new = np.ones(len(keys), bool)
    np.not_equal(in_order[1:], in_order[:-1], out=is_new[1:])
    places = np.empty(len(keys), np.int64)
    places[order] = np.cumsum(is_new) - 1
    return in_order[is_new], places


def one_row_of_each(places: Ints, count: int) -> Ints:
    """For each of the `count` distinct keys, the last row that has it. `places` is what `distinct` gave."""
    rows = np.empty(count, np.int64)
    rows[places] = np.arange(len(places))
    return rows


def repeats(keys: Ints) -> Ints:
    """The keys that occur more than once, in order. Each stands once for every time that it is repeated."""
    in_order = np.sort(keys)
    repeated: Ints = in_order[1:][in_order[1:] == in_order[:-1]]
    return repeated


def _distinct_by_table(keys: Ints) -> tuple[Ints, Ints]:
    least = keys.min()
    offsets = keys - least
    is_used = np.zeros(int(offsets.max()) + 1, bool)
    is_used[offsets] = True
    used = np.flatnonzero(is_used)
    place_of_offset = np.empty(len(is_used), np.int64)
    place_of_offset[used] = np.arange(len(used))
    return used + least, place_of_offset[offsets]
