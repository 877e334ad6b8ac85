"""The service's time: the real one, or a past day's."""

import math
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol


class Clock(Protocol):
    @property
    def speed(self) -> float | None:
        """Seconds of a replay to a real one; None in real time."""

    def now(self) -> datetime: ...


class RealClock:
    speed = None

    def now(self) -> datetime:
        # Facts are known to the second. Rounding up lets a forecast see the event that has just come.
        return datetime.fromtimestamp(math.ceil(time.time()), UTC)


@dataclass(frozen=True)
class ReplayClock:
    """Runs from `start`, and stops at `end`."""

    start: datetime
    end: datetime
    speed: float
    began_s: float = field(default_factory=time.monotonic)

    def now(self) -> datetime:
        played = self.start.timestamp() + self.speed * (time.monotonic() - self.began_s)
        return datetime.fromtimestamp(math.floor(min(played, self.end.timestamp())), UTC)
