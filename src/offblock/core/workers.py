"""Running pieces of work on this machine's cores, or on a Dask cluster."""

import io
import os
import pickle
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from importlib import import_module
from threading import Lock
from types import ModuleType
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakSet

from threadpoolctl import ThreadpoolController

from offblock.core.errors import OffblockError

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_IN_FLIGHT = 16
"""How many pieces may have been sent without their results being taken. This bounds the memory of this process."""

MOST_OVERLAPPED = 2
"""How many fits use a cluster at once. While one trains on this machine, the other keeps the workers busy."""

CONNECT_TIMEOUT_S = 10

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(_CORES, 4)

is_on_a_worker = ContextVar("is_on_a_worker", default=False)
"""A Dask worker runs a piece in each of its threads, so a piece that took more would only crowd the others."""

_priority = ContextVar("priority", default=0)
"""Workers take the pieces with the highest priority first."""


def in_threads(work: Callable[[Item], Result], items: Collection[Item], *, count: int = THREADS) -> list[Result]:
    """Call `work` on each item in `count` threads, and return the results in the items' order."""
    if not items:
        return []
    # BLAS's own threads would fight these for the cores, and they spin for long after a small product.
    with _blas().limit(limits=1, user_api="blas"):
        if len(items) == 1 or count == 1 or is_on_a_worker.get():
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


def in_order(
    pieces: Iterable[Callable[[], Result]], executor: Executor | None, *, most_in_flight: int = MOST_IN_FLIGHT
) -> Iterator[Result]:
    """Run each piece on the executor, or in this thread if there is none, and yield the results in order."""
    if executor is None:
        yield from (piece() for piece in pieces)
        return
    waiting: deque[Future[Result]] = deque()
    for piece in pieces:
        waiting.append(executor.submit(piece))
        if len(waiting) >= most_in_flight:
            yield _awaited(waiting.popleft())
    while waiting:
        yield _awaited(waiting.popleft())


def _awaited(future: Future[Result]) -> Result:
    # Once Polars is imported, Ctrl-C does not end a wait that has no time limit.
    while not future.done():
        with suppress(TimeoutError):
            future.exception(timeout=1)
    return future.result()


def overlapped(works: Sequence[Callable[[], Result]], cluster: Executor | None) -> Iterator[Result]:
    """The results, in order, of works that run on this machine but send pieces to the cluster.

    The next work starts early, and its pieces fill the time in which the workers would wait for the one before.
    Without a cluster, each runs in its turn.
    """
    if cluster is None or len(works) == 1:
        yield from in_order(works, None)
        return
    in_context = (partial(copy_context().run, _behind, place, work) for place, work in enumerate(works))
    threads = ThreadPoolExecutor(MOST_OVERLAPPED)
    try:
        with _blas().limit(limits=1, user_api="blas"):
            yield from in_order(in_context, threads, most_in_flight=MOST_OVERLAPPED)
    finally:
        # After an error, the other work ends when the cluster is left.
        threads.shutdown(wait=False)


def _behind(places: int, work: Callable[[], Result]) -> Result:
    _priority.set(_priority.get() - places)
    return work()


@contextmanager
def connected(address: str | None) -> Iterator[Executor | None]:
    """The executor of the Dask scheduler at `address`, or None for work in this process."""
    if address is None:
        yield None
        return
    try:
        from dask import config
        from distributed import Client
    except ImportError:
        raise OffblockError("core.cluster_needs_dask") from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise OffblockError("core.no_scheduler", address=address) from error
    # Dask advises leaving large data on the workers. A piece carries its own, and so can run again if a worker dies.
    with client, config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}), _Cluster(client) as cluster:
        yield cluster


class _Cluster(Executor):
    """Sends each piece as bytes, which the scheduler passes on without opening them."""

    def __init__(self, client: "Client") -> None:
        # Otherwise Dask would hash each piece to look for a result that it already has.
        self._executor: Executor = client.get_executor(pure=False)
        self._sent: WeakSet[Future[Any]] = WeakSet()
        self._lock = Lock()

    def submit(self, work: Callable[..., Result], /, *given: Any, **named: Any) -> Future[Result]:
        from dask.base import annotate

        packed = _packed(partial(work, *given, **named))
        with self._lock, annotate(priority=_priority.get()):
            future: Future[Result] = self._executor.submit(_run_piece, packed)
            self._sent.add(future)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Withdraw the pieces that are left. Nobody will read their results."""
        with self._lock:
            # Dask would not wake a thread that waits for a result which is already on its way.
            for future in list(self._sent):
                future.cancel()
            self._executor.shutdown(wait=False)


def _packed(piece: Callable[[], object]) -> bytes:
    """The piece as a pickle. Its tables are compressed, which makes a month of flights a tenth of the size."""
    import cloudpickle  # type: ignore[import-untyped]
    import polars as pl

    class Packer(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: object) -> Any:
            if isinstance(part, pl.DataFrame):
                return pl.read_ipc, (part.write_ipc(None, compression="zstd").getvalue(),)
            # A user's own model may refer to `offblock`, and cloudpickle does not take a lazy package for a module.
            if isinstance(part, ModuleType) and type(part) is not ModuleType:
                return import_module, (part.__name__,)
            return super().reducer_override(part)

    packed = io.BytesIO()
    Packer(packed).dump(piece)
    return packed.getvalue()


def _run_piece(packed: bytes) -> Any:
    from offblock.core.allocator import reusing_memory

    context = copy_context()
    context.run(is_on_a_worker.set, True)
    with reusing_memory():
        return context.run(pickle.loads(packed))
