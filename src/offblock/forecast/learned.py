"""Which flights a model has learned from, so that an update learns every other one, and none twice.

The latest flights are remembered one by one. Older ones are remembered as runs: for each carrier at an airport, the
first and last scheduled time between which no day is missing. The whole never takes much more than a megabyte.
"""

import zlib
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.modelfile import State
from offblock.ops.instants import DAY_MIN, minute_of
from offblock.ops.timeline import Timeline

MOST_LISTED_FLIGHTS = 40_000
"""Two days of all US flights, so that a flight that is still waiting never lies within a run."""

MOST_RUNS = 30_000
"""Beyond this many runs of learned flights, the gaps between some are closed, so that the list stays small."""

_MINUTE_BITS = 32
"""A key holds the fingerprint of a name above these bits, and a scheduled minute in them. Model files store keys."""

_MIXER = 1_000_003
_PRIME = 2**31 - 1
"""These join the fingerprints of several names into one of 31 bits, so that a key is never negative."""


def departure_known(timeline: Timeline) -> Floats:
    """When each leg was first reported off its stand or in the air. Infinity if never."""
    return np.asarray(np.minimum(timeline.fact("aobt").first[0], timeline.fact("atot").first[0]))


def outcome_known(timeline: Timeline) -> Floats:
    """When each leg first had something to teach: a departure, an arrival or a cancellation. Infinity if never."""
    left = np.where(np.isnan(timeline.sobt), np.inf, departure_known(timeline))
    return np.asarray(np.minimum.reduce([left, timeline.fact("aibt").first[0], timeline.fact("cancelled").first[0]]))


@dataclass(frozen=True)
class UnlistedDays:
    """All that a model file of format 1 or 2 says of its flights. Every one within these limits counts as learned."""

    first_sobt: float
    last_sobt: float
    last_report: float

    @classmethod
    def of(cls, first_sobt: datetime, last_sobt: datetime, last_report: datetime) -> "UnlistedDays":
        return cls(minute_of(first_sobt), minute_of(last_sobt), minute_of(last_report))

    def covers(self, timeline: Timeline) -> Bools:
        within = (self.first_sobt <= timeline.scheduled) & (timeline.scheduled <= self.last_sobt)
        return np.asarray(within & (outcome_known(timeline) <= self.last_report))


@dataclass(frozen=True, eq=False)
class LearnedFlights:
    latest: Ints = field(default_factory=lambda: np.empty((0, 2), np.int64))
    """For each of the latest flights, in order of time: its own key, and that of its carrier at its airport."""
    runs: Ints = field(default_factory=lambda: np.empty((0, 2), np.int64))
    """The first and last key of each run. They are sorted, and do not overlap."""
    unlisted: UnlistedDays | None = None

    def covers(self, timeline: Timeline, among: Ints | None = None) -> Bools:
        """Which legs have been learned. A flight that was still waiting at the time is not among them.

        If only the rows `among` are of interest, no work is spent on the others.
        """
        rows = np.arange(len(timeline)) if among is None else among
        last_minute = _minutes(self.latest[-1:, 0]).max(initial=-1)
        rows = rows[timeline.scheduled[rows] < last_minute + 1]
        covered = np.zeros(len(timeline) + 1, bool)
        if len(rows):
            own_keys, run_keys = _keys(timeline, rows).T
            covered[rows] = np.isin(own_keys, self.latest[:, 0]) | self._in_a_run(run_keys)
        return covered | self.unlisted.covers(timeline) if self.unlisted else covered

    def including(self, timeline: Timeline, learned: Bools) -> "LearnedFlights":
        """These flights, and the `learned` legs of the timeline."""
        return self.joined(LearnedFlights(_keys(timeline, np.flatnonzero(learned))))

    def joined(self, other: "LearnedFlights") -> "LearnedFlights":
        """These flights, and the other's."""
        keys = np.concatenate([self.latest, other.latest])
        keys = keys[np.argsort(_minutes(keys[:, 0]), kind="stable")]
        older, newest = keys[:-MOST_LISTED_FLIGHTS], keys[-MOST_LISTED_FLIGHTS:]
        if not len(older) and not len(other.runs):
            return replace(self, latest=newest)
        runs = np.concatenate([self.runs, other.runs, older[:, [1, 1]]])
        return replace(self, latest=newest.copy(), runs=_joined(runs))

    def state(self) -> State:
        return {"latest": self.latest, "runs": self.runs, "unlisted": self.unlisted and vars(self.unlisted)}

    @classmethod
    def from_state(cls, state: State) -> "LearnedFlights":
        latest, runs = (state[name].reshape(-1, 2) for name in ("latest", "runs"))
        return cls(latest, runs, state["unlisted"] and UnlistedDays(**state["unlisted"]))

    def _in_a_run(self, keys: Ints) -> Bools:
        firsts, lasts = self.runs.T
        begun = np.searchsorted(firsts, keys, "right")
        ended = np.searchsorted(lasts, keys, "left")
        return np.asarray(begun > ended)


def _keys(timeline: Timeline, rows: Ints) -> Ints:
    """For each of these legs, its own key and that of its carrier at its airport. They are the same in every file."""

    def fingerprints(column: str) -> Ints:
        of_names = [zlib.crc32(name.encode()) for name in timeline.names(column).to_list()]
        return np.asarray(np.array([*of_names, 0], np.int64)[timeline.codes(column)[rows]])

    # A leg of which the log holds only the arrival belongs to its destination, apart from the departures there.
    airport = np.where(np.isnan(timeline.sobt[rows]), fingerprints("destination") + 1, fingerprints("origin"))
    carrier_airport = (fingerprints("carrier") * _MIXER + airport) % _PRIME
    flight = (carrier_airport * _MIXER + fingerprints("number")) % _PRIME
    minutes = np.maximum(timeline.scheduled[rows], 0).astype(np.int64)
    return np.column_stack([(name << _MINUTE_BITS) + minutes for name in (flight, carrier_airport)])


def _minutes(keys: Ints) -> Ints:
    return np.asarray(keys % 2**_MINUTE_BITS)


def _joined(runs: Ints) -> Ints:
    """The runs in order, joined wherever no day lies between them.

    If more than MOST_RUNS remain, the gaps that are shortest for their age are closed too. A flight in such a gap can
    then no longer be learned, which is better than learning one twice.
    """
    firsts, lasts = np.sort(runs, axis=0).T
    gap_min = firsts[1:] - lasts[:-1]
    stays_open = gap_min > DAY_MIN
    is_other_name = firsts[1:] >> _MINUTE_BITS != lasts[:-1] >> _MINUTE_BITS
    age_min = _minutes(lasts).max() - _minutes(firsts[1:])
    worth = np.where(is_other_name, np.inf, gap_min / (age_min + DAY_MIN))
    least_worth = np.argsort(np.where(stays_open, worth, 0), kind="stable")[: -(MOST_RUNS - 1)]
    stays_open[least_worth] = False
    stays_open |= is_other_name
    return np.column_stack([firsts[np.append(True, stays_open)], lasts[np.append(stays_open, True)]])
