"""Doing one step of the work on a large table in a thread, while the caller goes on with another."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

Result = TypeVar("Result")

FEWEST_ROWS_FOR_A_THREAD = 20_000
"""On a smaller table, a thread loses more by waiting for Python's lock than it gains."""


def meanwhile(work: Callable[[], Result], *, rows: int) -> Callable[[], Result]:
    """Start `work`, and give a function that waits for its result. For few `rows`, that function does the work."""
    if rows < FEWEST_ROWS_FOR_A_THREAD:
        return cache(work)
    thread = ThreadPoolExecutor(1)
    future = thread.submit(copy_context().run, work)
    thread.shutdown(wait=False)
    return future.result
