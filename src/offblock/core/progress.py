"""Progress on standard error, for work that turns out to be long."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def track(items: Iterable[Item], label: str | None, *, total: int | None = None, unit: str = "step") -> Iterator[Item]:
    """Yield `items`, with a bar once they have taken a second. A log file gets a line every five; no label, no bar."""
    from tqdm import tqdm

    pace = {"delay": 1, "mininterval": 0.2} if sys.stderr.isatty() else {"delay": 5, "mininterval": 5, "position": 0}
    yield from tqdm(items, label, total, unit=unit, leave=False, disable=label is None, **pace)
