"""Caches that threads can share."""

import weakref
from collections.abc import Callable, Hashable
from threading import RLock
from typing import Generic, TypeVar, cast

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Memo(Generic[Key, Value]):
    """Works each value out only once. Threads wait for each other only if they want the same key."""

    def __init__(self, values: dict[Key, Value] | None = None) -> None:
        self._values = values or {}
        self._locks: dict[Key, RLock] = {}

    def __contains__(self, key: Key) -> bool:
        return key in self._values

    def weakly(self) -> "Memo[Key, Value]":
        """This cache, but usable only as long as something else holds it."""
        return cast("Memo[Key, Value]", weakref.proxy(self))

    def only(self, is_kept: Callable[[Key], bool]) -> "Memo[Key, Value]":
        """A new cache that starts with some of these values."""
        # Another thread may still be adding values, so they are copied before they are read.
        return Memo({key: value for key, value in self._values.copy().items() if is_kept(key)})

    def get(self, key: Key, make: Callable[[], Value]) -> Value:
        """The value of `key`. The first call for a key gets it from `make`."""
        if key not in self._values:
            with self._locks.setdefault(key, RLock()):
                if key not in self._values:
                    self._values[key] = make()
        return self._values[key]


class LastUsed:
    """Keeps only the value that was last asked for. A copy or a pickle of it is empty."""

    def __init__(self) -> None:
        self._last: tuple[object, object] | None = None

    def __reduce__(self) -> tuple[type["LastUsed"], tuple[()]]:
        return LastUsed, ()

    def clear(self) -> None:
        self._last = None

    def get(self, key: object, make: Callable[[], Value]) -> Value:
        last = self._last
        if last is None or last[0] != key:
            last = self._last = key, make()
        return cast("Value", last[1])
