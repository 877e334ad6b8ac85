"""Progress of work that turns out to be long: a bar on standard error, or reports to a listener."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

Listener = Callable[[str, int, int | None], None]
"""It is called with a label, the steps that are done, and the number of all steps if that is known."""


class _Pace(NamedTuple):
    delay_s: float
    """How long the work runs before a bar appears."""
    redraw_s: float
    position: int | None
    """The line on which a bar is drawn. With None, one that runs within another gets the next."""


_ON_A_TERMINAL = _Pace(delay_s=1, redraw_s=0.2, position=None)
_IN_A_LOG_FILE = _Pace(delay_s=5, redraw_s=5, position=0)

_listener: Listener | None = None


def report_progress_to(listener: Listener | None) -> None:
    """Send the whole process's progress to `listener`, in place of the bars. None brings the bars back."""
    global _listener
    _listener = listener


def track(items: Iterable[Item], label: str | None, *, total: int | None = None, unit: str = "step") -> Iterator[Item]:
    """Yield `items`, and show a progress bar once they have taken a while. Without a label there is no bar."""
    steps = len(items) if total is None and isinstance(items, Sized) else total
    if _listener and label:
        for done, item in enumerate(items):
            _listener(label, done, steps)
            yield item
        return

    pace = _ON_A_TERMINAL if sys.stderr.isatty() else _IN_A_LOG_FILE
    show_at = time.monotonic() + pace.delay_s if label else math.inf
    remaining = iter(items)
    for done, item in enumerate(remaining, 1):
        yield item
        if time.monotonic() >= show_at and done != steps:
            # Most work is over before this, and is spared the import.
            from tqdm import tqdm

            settings = {"mininterval": pace.redraw_s, "position": pace.position}
            yield from tqdm(remaining, label, steps, unit=unit, initial=done, leave=False, **settings)
