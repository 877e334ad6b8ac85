"""Compile the search into Numba's cache.

The kernels must be imported, and not run as `__main__`. Numba would file them under that name, where no search looks.
"""

from offblock.planning.recovery.search.tasks import KERNELS

if __name__ == "__main__":
    KERNELS.wait()
