"""Settings of the whole process that make a command faster. The library leaves these to the program that imports it."""

import atexit
import ctypes
import gc
import os
import platform
import sys

ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000
"""With Python's default of 700, the garbage collector takes a tenth of a short command's time."""

BLAS_SPIN_LOG2_CYCLES = "20"

# The numbers of three settings of glibc's `mallopt`.
_TRIM_THRESHOLD = -1
_MMAP_THRESHOLD = -3
_ARENA_MAX = -8

REUSED_BYTES = {_TRIM_THRESHOLD: 2**28, _MMAP_THRESHOLD: 2**25}
"""How much free memory is kept at hand, and the largest array that is taken from it."""


def tune_process() -> None:
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # This spares a last collection of every module's objects.
    # OpenBLAS's threads would otherwise spin for a tenth of a second when NumPy is imported, and after every product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", BLAS_SPIN_LOG2_CYCLES)
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        _reuse_freed_memory()


def _reuse_freed_memory() -> None:
    """By default each thread hands the memory of its arrays back to the system, and asks for it again at once.

    That takes a tenth of the time of a large forecast or fit.
    """
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_ARENA_MAX, 1)
    for setting, size in REUSED_BYTES.items():
        mallopt(setting, size)
