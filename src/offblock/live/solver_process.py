"""A process for long searches. In a thread of the service they would hold the interpreter lock, and slow every tick."""

import os
import signal
import sys
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import suppress
from importlib import import_module
from threading import Lock, Thread
from typing import Any, NamedTuple, TypeVar

from offblock.core.errors import OffblockError
from offblock.core.messages import Audience, audience, set_audience
from offblock.core.progress import report_progress_to

Answer = TypeVar("Answer")

TRIES = 2
"""The process may have died while it was idle. Work that ends it twice is given up."""

NICENESS = 10
SERVICE_CHECK_S = 0.25


class SolverProcess:
    """Runs one function at a time in a process of low priority, which stays warm between calls.

    The process is loky's. Unlike those of `multiprocessing`, it does not run the user's main script again.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._executor: Executor | None = None
        self._is_closed = False

    def start(self, *module_names: str) -> None:
        """Start the process and have it import these modules, without waiting for that."""
        with suppress(OffblockError):
            self._submit(_import, module_names)

    def run(self, function: Callable[..., Answer], *arguments: object) -> Answer:
        """Call a module-level function in the process, in the caller's language, and wait for its answer."""
        for _ in range(TRIES):
            future = self._submit(_call, audience(), function, arguments)
            try:
                answer: Answer | _Refusal = future.result()
            except (BrokenExecutor, CancelledError):
                continue
            except RuntimeError:
                # That is how loky tells the callers who were waiting that it has been shut down.
                if self._is_closed:
                    continue
                raise
            if isinstance(answer, _Refusal):
                raise answer.as_error()
            return answer
        raise OffblockError("decisions.solver_died")

    def close(self) -> None:
        """End the process for good, even in the middle of a search."""
        with self._lock:
            self._is_closed = True
            executor, self._executor = self._executor, None
        if executor:
            executor.shutdown(kill_workers=True)  # type: ignore[call-arg]

    def _submit(self, function: Callable[..., object], *arguments: object) -> Future[Any]:
        from joblib.externals.loky import ProcessPoolExecutor

        with self._lock:
            if self._is_closed:
                raise OffblockError("decisions.solver_closed")
            if self._executor:
                with suppress(BrokenExecutor):
                    return self._executor.submit(function, *arguments)
            executor: Executor = ProcessPoolExecutor(1, initializer=_set_up, initargs=(os.getpid(),))
            self._executor = executor
            return executor.submit(function, *arguments)


class _Refusal(NamedTuple):
    """An OffblockError on its way to the service. Pickle cannot remake one whose class has its own arguments."""

    kind: type[OffblockError]
    attributes: dict[str, Any]

    def as_error(self) -> OffblockError:
        error = self.kind.__new__(self.kind, self.attributes["code"])
        vars(error).update(self.attributes)
        return error


def _call(readers: Audience, function: Callable[..., Answer], arguments: tuple[object, ...]) -> Answer | _Refusal:
    set_audience(readers)
    try:
        return function(*arguments)
    except OffblockError as error:
        return _Refusal(type(error), vars(error))


def _import(module_names: tuple[str, ...]) -> None:
    for name in module_names:
        import_module(name)


def _set_up(service_pid: int) -> None:
    import psutil

    # Ctrl+C reaches every process of the terminal. It is the service that ends this one.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_exit_with_service, args=[service_pid], daemon=True).start()
    report_progress_to(lambda *_: None)
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(NICENESS)


def _exit_with_service(service_pid: int) -> None:
    """A service that is killed has no chance to close this process."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        service = psutil.Process(service_pid)
        while service.is_running() and service.status() != psutil.STATUS_ZOMBIE:
            time.sleep(SERVICE_CHECK_S)
    os._exit(0)
