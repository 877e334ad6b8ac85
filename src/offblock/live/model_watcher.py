"""A model or table that follows its file, so that a new one is taken up without a restart."""

from collections.abc import Callable
from pathlib import Path
from threading import Lock
from typing import Generic, TypeVar

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.store.database import StoreError

Model = TypeVar("Model")


class ModelWatcher(Generic[Model]):
    """Holds what `load` makes of the file at `source`. Given a model instead of a path, it keeps that one."""

    def __init__(self, source: Model | str | Path, load: Callable[[Path], Model]) -> None:
        self.path = Path(source) if isinstance(source, str | Path) else None
        self.fault: Message | None = None
        """Why the file as it now is cannot be used. The last good model serves meanwhile."""
        self._load = load
        self._check: Callable[[Model, Model], None] | None = None
        self._lock = Lock()
        self._seen = self._file_state()
        self._model: Model = load(Path(source)) if isinstance(source, str | Path) else source

    def guard_with(self, check: Callable[[Model, Model], None]) -> None:
        """From now on, call `check(in_use, new)` on each new model. It refuses one by raising an OffblockError.

        A check takes time, so `current` will no longer look at the file. Call `refresh` for that.
        """
        self._check = check

    def go_back_to(self, model: Model) -> None:
        """Use this model, and treat the file as a new one that is still to be checked."""
        with self._lock:
            self._model = model
            self._seen = None

    def current(self) -> Model:
        if self._check is None:
            self.refresh()
        return self._model

    def refresh(self) -> None:
        """Take the file up if it has changed."""
        with self._lock:
            file_state = self._file_state()
            if self.path is None or file_state == self._seen:
                return
            seen_before = self._seen
            self._seen = file_state
            try:
                new = self._load(self.path)
                if self._check:
                    self._check(self._model, new)
            except StoreError:
                # The check could not be made, which says nothing against the file. So it is tried again.
                self._seen = seen_before
                raise
            except OffblockError as error:
                self.fault = error.message
            else:
                self._model = new
                self.fault = None

    def adopt(self, model: Model, path: Path, save: Callable[[Path], None]) -> None:
        """Use a model that has been checked already. `save` writes it to `path`, which is followed from then on."""
        with self._lock:
            save(path)
            self.path = path
            self._seen = self._file_state()
            self._model = model
            self.fault = None

    def _file_state(self) -> tuple[int, int, int] | None:
        try:
            status = self.path.stat() if self.path else None
        except OSError:
            return None
        return (status.st_ino, status.st_size, status.st_mtime_ns) if status else None
