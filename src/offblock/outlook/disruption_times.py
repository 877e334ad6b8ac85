"""When a disruption holds. Times here are minutes since 1970."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from offblock.core.messages import Message
from offblock.ops.airports import EXTRA_AIRPORTS, zone_of
from offblock.ops.instants import DAY_MIN, minute_of, time_of
from offblock.outlook.disruption_table import Disruption, WrittenTime
from offblock.outlook.limits import HOUR_MIN

Span = tuple[float, float]


@dataclass(frozen=True)
class Timing:
    """Reads the times of one disruption."""

    disruption: Disruption
    now: float
    airport: str | None
    """Whose clock a local time is read from."""

    def span(self) -> Span:
        """Its start and its end, which may be infinite. Bare clocks mean the span under way, or else the next."""
        start, end = self.disruption.start, self.disruption.end
        if start is None:
            return self.now, self._end_after(self.now)
        if start.day is not None:
            first = self._instant(start, start.day)
        elif end is not None and end.day is None:
            return next(span for span in self.every_day(self.now + 2 * DAY_MIN) if span[1] > self.now)
        else:
            first = min(self._on_days_around(start, self.now), key=lambda minute: abs(minute - self.now))
        last = self._end_after(first)
        if last <= first:
            raise self.disruption.error(Message("disruptions.ends_before_start"))
        return first, last

    def every_day(self, until: float) -> Iterator[Span]:
        """The span between its two bare clocks, on each day from before the instant up to `until`."""
        start, end = self.disruption.start, self.disruption.end
        assert start is not None
        assert end is not None
        if start == end:
            raise self.disruption.error(Message("disruptions.ends_before_start"))
        for day in range(int(self.now // DAY_MIN) - 2, int(until // DAY_MIN) + 2):
            first = self._instant(start, day * DAY_MIN)
            ends = (self._instant(end, (day + later) * DAY_MIN, is_end=True) for later in range(-1, 3))
            yield first, next(last for last in ends if last > first)

    def _end_after(self, first: float) -> float:
        end = self.disruption.end
        if end is None:
            return math.inf
        if end.day is not None:
            # A date with no clock lasts to the end of that day.
            return self._instant(end, end.day + (DAY_MIN if end.clock is None else 0), is_end=True)
        return next(last for last in self._on_days_around(end, first, is_end=True) if last > first)

    def _on_days_around(self, time: WrittenTime, minute: float, *, is_end: bool = False) -> list[float]:
        day = minute // DAY_MIN
        return [self._instant(time, (day + later) * DAY_MIN, is_end=is_end) for later in range(-2, 3)]

    def _instant(self, time: WrittenTime, day: float, *, is_end: bool = False) -> float:
        """Of an hour that comes twice, a start is in the first and an end in the second, so that no span is cut."""
        wall = day + (time.clock or 0)
        if time.offset is not None:
            return wall - time.offset
        local = time_of(wall).replace(tzinfo=self._zone(time))
        readings = [minute_of(local.replace(fold=fold)) for fold in (0, 1)]
        return max(readings) if is_end else min(readings)

    def _zone(self, time: WrittenTime) -> ZoneInfo:
        zone = time.zone or ("local" if self.disruption.is_curfew else self.disruption.timezone) or "local"
        if zone != "local":
            return ZoneInfo(zone)
        if own := zone_of(self.airport or ""):
            return ZoneInfo(own)
        problem = Message(
            "disruptions.unknown_zone", name=self.airport or self.disruption.subject, variable=EXTRA_AIRPORTS
        )
        raise self.disruption.error(problem)


def clock_hours(airport: str, start: float, end: float) -> range:
    """The start of each hour on the airport's clock that a span touches. An unknown airport keeps UTC."""
    past_the_hour = time_of(start // 1).astimezone(ZoneInfo(zone_of(airport) or "UTC")).minute
    return range(math.floor(start) - past_the_hour, math.ceil(end), HOUR_MIN)
