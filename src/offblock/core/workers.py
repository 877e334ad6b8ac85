"""Running pieces of work on this machine's cores, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from offblock.core.errors import OffblockError

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_IN_FLIGHT = 16
"""How many pieces may have been sent without their results being taken. This bounds the memory of this process."""

CONNECT_TIMEOUT_S = 10
THREADS = min(os.cpu_count() or 1, 4)


def in_threads(work: Callable[[Item], Result], items: Collection[Item], *, count: int = THREADS) -> list[Result]:
    """Call `work` on each item in `count` threads, and return the results in the items' order."""
    if not items:
        return []
    # BLAS's own threads would fight these for the cores, and they spin for long after a small product.
    with _blas().limit(limits=1, user_api="blas"):
        if len(items) == 1 or count == 1:
            return [*map(work, items)]
        with ThreadPoolExecutor(count) as threads:
            # Each call gets the caller's context, which says in which language to word a message.
            futures = [threads.submit(copy_context().run, work, item) for item in items]
            try:
                return [future.result() for future in futures]
            finally:
                threads.shutdown(cancel_futures=True)


def side_by_side(*works: Callable[[], object]) -> None:
    """Call each of `works` in a thread of its own, so that no core is idle while one waits for another's result."""
    in_threads(lambda work: work(), works, count=len(works))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def in_order(pieces: Iterable[Callable[[], Result]], executor: Executor | None) -> Iterator[Result]:
    """Run each piece on the executor, or in this thread if there is none, and yield the results in order."""
    if executor is None:
        yield from (piece() for piece in pieces)
        return
    waiting: deque[Future[Result]] = deque()
    for piece in pieces:
        waiting.append(executor.submit(piece))
        if len(waiting) >= MOST_IN_FLIGHT:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


@contextmanager
def connected(address: str | None) -> Iterator[Executor | None]:
    """The executor of the Dask scheduler at `address`, or None for work in this process."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise OffblockError("core.cluster_needs_dask") from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise OffblockError("core.no_scheduler", address=address) from error
    with client:
        # Otherwise Dask would hash each piece's arguments to look for a result that it already has.
        yield client.get_executor(pure=False)
