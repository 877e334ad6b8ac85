"""The one boundary to Numba.

A kernel is plain Python that Numba can also compile. The first search starts a process that compiles into Numba's
cache. A search that has no time to wait for it runs the same functions uncompiled until that is done.
"""

import hashlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import cached_property, wraps
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar, get_args

from filelock import FileLock

from offblock.core.private_folder import private_temporary_folder
from offblock.planning.recovery.search.day import FAULT_COST, NOT_FLOWN, RECORD, Day
from offblock.planning.recovery.search.fields import Whole

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts, which would take a good part of their time.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}

_kernels: list[Callable[..., Any]] = []


def kernel(function: Function) -> Function:
    _kernels.append(function)
    return function


class Compiled:
    """The compiled form of a kernel that takes a day, as its `records`, and two whole numbers."""

    def __init__(self, entry: Callable[..., None]) -> None:
        self._entry = entry
        self._lock = threading.Lock()
        self._ready: Callable[..., None] | None = None
        self._compiler: subprocess.Popen[bytes] | None = None

    @cached_property
    def is_possible(self) -> bool:
        return find_spec("numba") is not None

    def if_ready(self) -> Callable[..., None] | None:
        """Never waits for the compiler, but starts it if need be."""
        with self._lock:
            if self._ready is None and self.is_possible:
                if self._marker.exists():
                    self._load()
                elif self._compiler is None:
                    self._compiler = self._start_compiler()
        return self._ready

    def is_compiling(self) -> bool:
        """Whether waiting will help. It starts the compiler if need be."""
        return self.if_ready() is None and self._compiler is not None and self._compiler.poll() is None

    def wait(self) -> None:
        """Compile now, or wait for the process that is doing so."""
        if self.is_possible:
            with self._lock, FileLock(self._marker.with_suffix(".lock")):
                self._load()
                self._marker.touch()

    def _start_compiler(self) -> "subprocess.Popen[bytes]":
        # It outlives a short command, so that the next one finds the cache filled.
        command = [sys.executable, "-P", "-m", __name__.rpartition(".")[0]]
        quiet = subprocess.DEVNULL
        return subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)

    def _load(self) -> None:
        import numba

        self._ready = self._dispatcher.compile((numba.from_dtype(RECORD)[::1], numba.int64, numba.int64))

    @cached_property
    def _version(self) -> str:
        """Numba's cache notices a change in this file alone, so the entry is named after all the kernels' files."""
        import numba

        installed_at = Path(__file__).stat().st_mtime
        digest = hashlib.sha256(f"{sys.version} {numba.__version__} {installed_at}".encode())
        for path in sorted({Path(function.__code__.co_filename) for function in _kernels}):
            digest.update(path.read_bytes())
        digest.update(f"{RECORD} {FAULT_COST} {NOT_FLOWN}".encode())
        return digest.hexdigest()[:16]

    @cached_property
    def _marker(self) -> Path:
        return Path(self._dispatcher.stats.cache_path) / f"search-{self._version}.ready"

    @cached_property
    def _dispatcher(self) -> Any:
        import numba

        for function in _kernels:
            _register(function)
        inner = self._entry

        def entry(days: Any, task: int, amount: int) -> None:
            inner(days[0], task, amount)

        entry.__qualname__ = f"search_{self._version}"
        jit = numba.njit(cache=True, nogil=True, **_OPTIONS)
        try:
            return jit(entry)
        except RuntimeError:
            # Numba can write neither beside this file nor in the home folder, as in a read-only container.
            os.environ["NUMBA_CACHE_DIR"] = str(private_temporary_folder("offblock-search"))
            numba.config.reload_config()
            return jit(entry)


def _register(function: Callable[..., Any]) -> None:
    """Let compiled code call a kernel. It is compiled once, for the types of its annotations."""
    from numba.extending import lower_builtin, type_callable

    signature = _signature(function)
    type_callable(function)(lambda _: wraps(function)(lambda *_, **__: signature))

    def call(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return context.compile_internal(builder, function, signature, arguments)

    lower_builtin(function, *signature.args)(call)


def _signature(function: Callable[..., Any]) -> Any:
    import numba

    plain = {None: numba.none, bool: numba.boolean, int: numba.int64, float: numba.float64}
    types = plain | {Day: numba.from_dtype(RECORD), Whole: numba.int32[:]}
    *arguments, result = (
        types[annotation] if annotation in types else numba.types.Tuple([types[each] for each in get_args(annotation)])
        for annotation in function.__annotations__.values()
    )
    return result(*arguments)
