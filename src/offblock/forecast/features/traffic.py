"""How the day is going at an airport, on a route, for a carrier or for an aircraft, against what is usual there.

A *stream* is one kind of news about legs, such as their taxi times, each with the minute when it became known. A
`Window` holds one stream under one of the groupings of `Groups`, and gives any group's count and sums over the last
so many minutes. A *surprise* is a leg's minutes less its `habits`, which are the means in the model's history.
"""

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from offblock.core.arrays import Floats, Ints, first_known
from offblock.core.memo import Memo
from offblock.core.workers import in_threads
from offblock.forecast.cases import Cases, Period
from offblock.forecast.features.cancellations import cancellation_known
from offblock.forecast.features.groups import Groups
from offblock.forecast.features.historical_means import HistoricalMeans
from offblock.forecast.features.measures import LONGEST_WINDOW_MIN, measures
from offblock.forecast.features.wind import WIND_MEMORY_MIN, Wind
from offblock.forecast.learned import departure_known
from offblock.ops.fields import MOVEMENTS
from offblock.ops.instants import DAY_MIN
from offblock.ops.timeline import as_codes
from offblock.ops.windows import ScheduledMovements, Window, WindowQuery, occupancy

TODAY_MIN = LONGEST_WINDOW_MIN
"""A window that covers an operating day, without the night."""

YESTERDAY_MIN = 240
"""One window spans this many minutes around the same time yesterday."""

LONGEST_MEMORY_MIN = max(DAY_MIN + YESTERDAY_MIN, TODAY_MIN + WIND_MEMORY_MIN)
"""No older event is ever asked for: by that window, or for the wind that the earliest flight of today's met."""

PRIOR_FLIGHTS = 2
"""A recent mean is drawn toward zero, as if this many more flights had been as usual."""

BACKLOG_MIN = 240
"""A leg that is silent for longer than this leaves the backlog: more likely, its movement went unreported."""

LATENESS_MIN = 45
"""Lateness is a delay clipped to this, so that its mean follows the share of late flights."""

STUCK_MIN = 30
"""A leg that is still on stand this long after SOBT counts as stuck."""

LONGEST_QUEUE_MIN = 120
"""A leg stops counting as taxiing this long after it left, even if no take-off is reported."""

LARGEST_AIR_SURPRISE_MIN = 45
"""A surprise in the air is clipped to this either way, so that one flight cannot upset a mean."""

WIND_PRIOR_FLIGHTS = 3
ROUTE_WINDOW_MIN = 600
"""A route's own flights in this window outweigh the estimate of the wind once they number over WIND_PRIOR_FLIGHTS."""


class Mean(NamedTuple):
    """Inputs called `name`: the recent means of a `stream` among the legs whose group `by` is the case's `about`.

    Grouping legs by their destination, and asking about the case's origin, gives the flights that are coming here.
    """

    name: str
    stream: str
    by: str
    about: str
    spans_min: tuple[int, ...]
    """The length of each window over which a mean is taken."""


class Stream(NamedTuple):
    """Events of one kind: the leg of each, when it became known, and its values."""

    legs: Ints
    known: Floats
    values: list[Floats]


class _Stays(NamedTuple):
    """The legs that were in one of the _STATES, when each entered it, and when it left."""

    legs: Ints
    enters: Floats
    leaves: Floats


class Traffic:
    """Windows over a period's legs. Each is built when it is first asked for."""

    def __init__(self, period: Period, habits: HistoricalMeans) -> None:
        self.groups = period.cached(Groups, from_plan=True)
        self._period = period
        self._habits = habits
        self._streams = Memo[str, Stream]()
        self._stays = Memo[str, _Stays]()
        self._windows = Memo[tuple[str, str], Window]()
        legs, known, (surprise_min,) = self._stream("block")
        self._wind = Wind(self.groups, legs, known, surprise_min, habits["service.air"])

    def prepare(self, windows: Iterable[tuple[str, str]]) -> None:
        """Build the windows of these streams and groupings side by side, which is faster than one at a time."""
        missing = [each for each in dict.fromkeys(windows) if each not in self._windows]
        in_threads(lambda each: self.window(*each), missing, count=self._period.timeline.threads)

    def window(self, stream: str, by: str) -> Window:
        """A stream's events, or the legs in one of the _STATES, grouped `by` one of the groupings."""
        return self._windows.get((stream, by), partial(self._build, stream, by))

    def query(self, group: str, rows: Ints, cases: Cases) -> WindowQuery:
        """Ask about the group of each of `rows`, as of its case's last news."""
        if group == "aircraft":
            return WindowQuery(as_codes(cases.known("registration", rows)), cases.heard_until)
        return WindowQuery(self.groups[group][rows], cases.heard_until)

    def yesterday(self, group: str, cases: Cases) -> WindowQuery:
        """Ask about each case's group at the end of the hours around its SOBT a day before, if those have passed."""
        ends = cases.sobt - DAY_MIN + YESTERDAY_MIN / 2
        return WindowQuery(
            self.groups[group][cases.rows], np.clip(ends, cases.heard_until - DAY_MIN, cases.heard_until)
        )

    def means(self, means: Sequence[Mean], queries: dict[str, WindowQuery]) -> dict[str, Floats]:
        """The inputs of `means`, numbered by span and then by the stream's value. `queries` has each one's `about`."""
        found: dict[Mean, list[Floats]] = {}
        # A query remembers its searches in the events that it was last asked about, so like windows go in a row.
        for mean in sorted(means, key=lambda mean: (mean.by, mean.stream in ("delay", *_OF_DEPARTURES))):
            totals = self.window(mean.stream, mean.by).over(queries[mean.about], *mean.spans_min)
            found[mean] = [total / (count + PRIOR_FLIGHTS) for count, *sums in totals for total in sums]
        return {f"{mean.name}_{number}": values for mean in means for number, values in enumerate(found[mean])}

    def counts(self, stream: str, by: str, query: WindowQuery, *spans_min: float) -> list[Floats]:
        """For each span, the number of the stream's events in each case's group."""
        return [totals[0] for totals in self.window(stream, by).over(query, *spans_min)]

    def timetable(self, by: str) -> ScheduledMovements:
        return self._period.cached(_TIMETABLES[by], from_plan=True)

    def scheduled_around(self, by: str, cases: Cases, centre: Floats, span_min: float) -> Floats:
        """How many of the case's group are due to leave around `centre`; to arrive, for the grouping `destination`."""
        return self.timetable(by).around(self.groups[by][cases.rows], centre, span_min, cases.now)

    def wind_min(self, rows: Ints, now: Floats) -> Floats:
        """The minutes that today's winds will add to each leg's usual time in the air."""
        return self._wind.minutes(rows, now)

    def extra_air_min(self, rows: Ints, cases: Cases) -> Floats:
        """The same, corrected by the latest flights on the leg's own route."""
        ((count, total),) = self.window("air", "route").over(self.query("route", rows, cases), ROUTE_WINDOW_MIN)
        by_wind = self.wind_min(rows, cases.heard_until)
        return np.asarray((total + WIND_PRIOR_FLIGHTS * by_wind) / (count + WIND_PRIOR_FLIGHTS))

    def _build(self, stream: str, by: str) -> Window:
        timeline = self._period.timeline
        if stream in _STATES:
            return self._occupancy(stream, by)
        legs, known, values = self._stream(stream)
        if stream in _OF_DEPARTURES:
            return self.window("delay", by).with_values(*values)
        group = as_codes(timeline.at("registration", legs, known)) if by == "aircraft" else self.groups[by][legs]
        return Window(group, known, *values, is_shared=stream == "delay")

    def _occupancy(self, state: str, by: str) -> Window:
        legs, enters, leaves = self._stays.get(state, partial(self._stays_in, state))
        return occupancy(self.groups[by][legs], enters, leaves)

    def _stream(self, name: str) -> Stream:
        return self._streams.get(name, partial(self._new_stream, name))

    def _new_stream(self, name: str) -> Stream:
        if name in _OF_DEPARTURES:
            legs, known, _ = self._stream("delay")
            return Stream(legs, known, self._values(name, legs, known))
        known = self._known(name)
        first, last = self._period.instants
        legs = np.flatnonzero((first - LONGEST_MEMORY_MIN <= known) & (known <= last) & np.isfinite(known))
        values = self._values(name, legs, known[legs])
        if values and np.isnan(values[0]).any():
            valid = np.flatnonzero(~np.isnan(values[0]))
            legs, values = legs[valid], [each[valid] for each in values]
        return Stream(legs, known[legs], values)

    def _known(self, stream: str) -> Floats:
        """When each leg's event in this stream became known."""
        timeline, measured = self._period.timeline, self._period.cached(measures)
        match stream:
            case "scheduled":
                return np.maximum(timeline.sobt, timeline.posted_at)
            case "cancelled":
                return cancellation_known(timeline)
            case "block":
                return np.fmin(measured["air"].known, measured["overrun"].known)
            case "air_beyond_wind":
                return self._known("block")
        return measured[stream].known

    def _values(self, stream: str, legs: Ints, known: Floats) -> list[Floats]:
        """Each measure, less what is usual for the leg where that says more."""
        measured = self._period.cached(measures)

        def surprise(measure: str, habit: str, low: float = -np.inf, high: float = np.inf) -> Floats:
            return np.asarray(np.clip(measured[measure].minutes[legs], low, high) - self._habits[habit][legs])

        def bounded(minutes: Floats) -> Floats:
            return np.asarray(np.clip(minutes, -LARGEST_AIR_SURPRISE_MIN, LARGEST_AIR_SURPRISE_MIN))

        match stream:
            case "scheduled" | "cancelled":
                return []
            case "slack_delay":
                return [surprise(stream, "wave.free_delay", -15, 90), surprise(stream, "flight.small_delay", -12, 6)]
            case "tight_turn":
                return [surprise(stream, "service.tight_turn")]
            case "delay":
                return [np.clip(measured[stream].minutes[legs], -15, 180)]
            case "lateness":
                return [np.clip(measured["delay"].minutes[legs], 0, LATENESS_MIN)]
            case "taxi":
                return [surprise(stream, "wave.taxi")]
            case "taxi_in":
                return [surprise(stream, "carrier_destination.taxi_in")]
            case "air":
                return [bounded(surprise(stream, "service.air"))]
            case "block":
                # A log with no take-off times still shows the wind in its block times.
                in_air = np.where(measured["air"].known[legs] <= known, surprise("air", "leg.air"), np.nan)
                return [bounded(first_known(in_air, surprise("overrun", "flight.overrun")))]
            case "air_beyond_wind":
                return [self._values("block", legs, known)[0] - self.wind_min(legs, known)]
        return [measured[stream].minutes[legs]]

    def _stays_in(self, state: str) -> _Stays:
        """A leg leaves the state at the first report that ends it, or when it has been silent for too long."""
        timeline = self._period.timeline
        ended_by: tuple[str, ...]
        if state.startswith("taxiing"):
            # A leg is seen to taxi only if the first news of its departure was its off-block.
            off_block_known, _ = timeline.fact("aobt").first
            left_known = departure_known(timeline)
            since = np.where(off_block_known <= left_known, left_known, np.nan)
            movements_after_off_block = MOVEMENTS[1:]
            ended_by, longest_min = movements_after_off_block, LONGEST_QUEUE_MIN
        elif state == "awaited":
            since = timeline.sibt
            ended_by, longest_min = ("aibt", "diverted"), BACKLOG_MIN
        else:
            since = timeline.sobt
            ended_by, longest_min = MOVEMENTS, BACKLOG_MIN
        first, last = self._period.instants
        first_reports = (timeline.fact(name).first for name in (*ended_by, "cancelled"))
        endings = [reported_at for reported_at, _value in first_reports]
        leaves = reduce(np.fmin, [*endings, since + longest_min])
        enters = np.maximum(since + _STATES[state], timeline.posted_at)
        if state in BEYOND_USUAL_TAXI:
            enters = np.maximum(enters + np.round(self._habits["flight.taxi"][: len(enters)]), since)
        legs = np.flatnonzero((leaves > enters) & (leaves >= first) & (enters <= last))
        return _Stays(legs, enters[legs], leaves[legs])


_OF_DEPARTURES = ("slack_delay", "tight_turn", "lateness")
"""These streams have the same events as the stream `delay`, with NaN for a leg that they do not apply to."""

_STATES = {
    "overdue": 0,
    "stuck": STUCK_MIN,
    "awaited": 0,
    "taxiing": 0,
    "taxiing_nearly_due": -6,
    "taxiing_overdue": 0,
    "taxiing_stuck": 12,
}
"""The states that legs are counted in, each with the minutes after which a leg enters it.

Those count from SOBT for `overdue` and `stuck`, from SIBT for `awaited`, and from off-block for `taxiing`.
"""

BEYOND_USUAL_TAXI = ("taxiing_nearly_due", "taxiing_overdue", "taxiing_stuck")
"""For these, the minutes count from the end of the leg's usual taxi time."""


def _departures_at(period: Period, by: str) -> ScheduledMovements:
    return ScheduledMovements(
        period.cached(Groups, from_plan=True)[by], period.timeline.sobt, period.timeline.posted_at
    )


def _arrivals(period: Period) -> ScheduledMovements:
    return ScheduledMovements(period.timeline.codes("destination"), period.timeline.sibt, period.timeline.posted_at)


_TIMETABLES = {
    "origin": lambda period: _departures_at(period, "origin"),
    "carrier_airport": lambda period: _departures_at(period, "carrier_airport"),
    "destination": _arrivals,
}
