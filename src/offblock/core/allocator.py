"""Letting the GNU C library reuse freed memory on a Dask worker.

Dask tells it to give every freed block back to the system at once. Each array is then made of fresh pages, and a piece
of work takes twice as long.
"""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
"""The numbers of these settings in malloc.h."""

LARGEST_REUSED_BYTES = 32 * 2**20
MOST_KEPT_BYTES = 2 * LARGEST_REUSED_BYTES
"""Left to itself, the library rises to these two limits."""


@contextmanager
def reusing_memory() -> Iterator[None]:
    """What is free at the end goes back to the system, so that Dask sees how much the worker really needs."""
    if "MALLOC_TRIM_THRESHOLD_" not in os.environ or platform.libc_ver()[0] != "glibc":
        yield
        return
    library = ctypes.CDLL(None)
    library.mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED_BYTES)
    library.mallopt(M_TRIM_THRESHOLD, MOST_KEPT_BYTES)
    try:
        yield
    finally:
        library.malloc_trim(0)
