"""Doing one step of the work on a large table in a thread, while the caller goes on with another."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

from offblock.core.workers import is_on_a_worker

Result = TypeVar("Result")

FEWEST_ROWS_FOR_A_THREAD = 20_000
"""On a smaller table, a thread loses more by waiting for Python's lock than it gains."""


def meanwhile(work: Callable[[], Result], *, rows: int) -> Callable[[], Result]:
    """Start `work`, and give a function that waits for its result.

    For few `rows`, and on a Dask worker, that function does the work itself.
    """
    if rows < FEWEST_ROWS_FOR_A_THREAD or is_on_a_worker.get():
        return cache(work)
    thread = ThreadPoolExecutor(1)
    future = thread.submit(copy_context().run, work)
    thread.shutdown(wait=False)
    return future.result
