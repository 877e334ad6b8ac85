"""Correcting each carrier's forecasts of the hours ahead, by how its last days were forecast.

Hours ahead, the networks lean toward the average airline that they know. Some carriers never let a flight wait for
six hours, and others often do. One flight hardly shows such an error, but it does not average out of a day's total.
The figures were chosen on April 2006 and December 2022.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import timedelta

import numpy as np
import polars as pl

from offblock.core.arrays import Floats, Ints
from offblock.core.distribution import EDGES, Distribution, accumulate
from offblock.core.modelfile import State
from offblock.core.workers import in_threads
from offblock.forecast.cases import BATCHES_SIDE_BY_SIDE, Cases
from offblock.forecast.events import Event
from offblock.forecast.net.calibration import HALF_LIFE_DAYS
from offblock.forecast.net.rehearsal import Rehearsal
from offblock.ops.instants import DAY_MIN

PRIOR_FLIGHTS = {0: 30, 15: 20, 60: 8, 180: 3, 400: 2}
"""Flights are counted beyond each of these delays in minutes. So many more count as having been forecast rightly."""

DELAYS_MIN = np.array(list(PRIOR_FLIGHTS))
UNCHANGED_BELOW_MIN = -15

NEAR_MIN, FAR_MIN = 60, 300
"""Up to the first lead a forecast rests on its aircraft, and stays as it is. From the second it is fully corrected."""

REHEARSED_DAYS = timedelta(days=10)
REHEARSED_LEADS_MIN = (FAR_MIN, 480, 720)
MOST_FORECASTS = 2500
"""For each carrier. Its other flights are taken to be forecast like these, but every flight's outcome counts."""

FEWEST_DAYS = 3
WORST_DAY = 3
"""A day's count is cut to this many times what the carrier's other errors suggest, so that a storm is no habit."""

LEAST_KEPT = 1e-4
"""Each bin keeps this share of its chance at least, so that no minute becomes impossible."""

FORECASTS_PER_PASS = 4000
"""The bins of this many forecasts stay in the processor's cache."""

_SHIFT_AT_EDGES = np.array(
    [np.interp(EDGES[1:-1], [UNCHANGED_BELOW_MIN, *DELAYS_MIN], [0, *only]) for only in np.eye(len(DELAYS_MIN))]
)
"""Turns a shift at each of DELAYS_MIN into one at each edge between two bins."""


@dataclass(frozen=True, eq=False)
class CarrierErrors:
    counts: dict[str, Floats] = field(default_factory=dict)
    """For each carrier, three rows with a column for each of DELAYS_MIN: all flights, the expected, and the actual."""
    days: float = 0

    @classmethod
    def of(cls, rehearsal: Rehearsal, forecast: Callable[[Cases], Distribution]) -> "CarrierErrors":
        rows = rehearsal.settled(Event.OFFBLOCK)
        now = rehearsal.period.timeline.sobt[rows] - np.resize(REHEARSED_LEADS_MIN, len(rows))
        cases, delay_min = rehearsal.with_outcomes(rehearsal.period.cases(rows, now))
        if not len(cases):
            return cls()
        day = ((cases.sobt - cases.sobt.min()) // DAY_MIN).astype(np.int64)
        carriers = _carriers(cases).to_frame().with_row_index().group_by("carrier", maintain_order=True).agg("index")
        flights = {name: places.to_numpy() for name, places in zip(*carriers, strict=True)}
        samples = {name: places[:: 1 + len(places) // MOST_FORECASTS] for name, places in flights.items()}

        sampled = np.sort(np.concatenate(list(samples.values())))
        forecasts = Distribution.concat(in_threads(forecast, cases[sampled].batches(BATCHES_SIDE_BY_SIDE)))
        chances = np.zeros((len(cases), len(DELAYS_MIN)))
        chances[sampled] = np.column_stack([forecasts.chance_over(minutes) for minutes in DELAYS_MIN])
        in_day = np.eye(day.max() + 1)[:, day]
        counts = {}
        for name, places in flights.items():
            expected = in_day[:, places] @ chances[places] * len(places) / len(samples[name])
            actual = in_day[:, places] @ (delay_min[places, None] > DELAYS_MIN)
            usual_ratio = actual.sum(0) / np.maximum(expected.sum(0), 1e-9)
            actual = np.minimum(actual, WORST_DAY * (usual_ratio * expected + 1))
            counts[name] = np.array([np.full(len(DELAYS_MIN), len(places)), expected.sum(0), actual.sum(0)])
        return cls(counts, float(len(np.unique(day))))

    @classmethod
    def from_state(cls, state: State) -> "CarrierErrors":
        return cls(dict(zip(state["carriers"], state["counts"], strict=True)), state["days"])

    def state(self) -> State:
        return {"carriers": list(self.counts), "counts": np.array(list(self.counts.values())), "days": self.days}

    def then(self, later: "CarrierErrors") -> "CarrierErrors":
        """Both together, with this one faded by the days of the later one."""
        faded = 0.5 ** (later.days / HALF_LIFE_DAYS)
        earlier = {name: faded * counts for name, counts in self.counts.items()}
        summed = {name: counts + earlier.get(name, 0) for name, counts in later.counts.items()}
        return CarrierErrors(earlier | summed, faded * self.days + later.days)

    def corrected(self, cases: Cases, forecasts: Distribution, rows: Ints) -> Distribution:
        """In these rows, the odds of passing each delay are moved by as much as the carrier's were out."""
        if self.days < FEWEST_DAYS or not len(rows):
            return forecasts
        flights, expected, actual = np.stack(list(self.counts.values()), axis=1)
        prior = np.array(list(PRIOR_FLIGHTS.values()))
        actual_odds, expected_odds = ((count + prior) / (flights - count + prior) for count in (actual, expected))
        shifts = np.log(actual_odds / expected_odds)
        # The last row, of zeros, is for a carrier that has no count.
        shifts = np.pad(shifts @ _SHIFT_AT_EDGES, ((0, 1), (0, 0))).astype(np.float32)
        numbers = {name: number for number, name in enumerate(self.counts)}
        carrier = _carriers(cases[rows]).replace_strict(numbers, default=-1).to_numpy()
        share = np.interp(cases.lead[rows], (NEAR_MIN, FAR_MIN), (0, 1)).astype(np.float32)

        by_bin = forecasts.mass.T.copy()
        for start in range(0, len(rows), FORECASTS_PER_PASS):
            part = slice(start, start + FORECASTS_PER_PASS)
            factors = np.exp(shifts.T.take(carrier[part], 1) * share[part])
            by_bin[:, rows[part]] = _with_odds_multiplied(by_bin.take(rows[part], 1), factors)
        return replace(forecasts, mass=by_bin.T)


def _with_odds_multiplied(mass: Floats, factors: Floats) -> Floats:
    """`mass` is [bin, forecast]. The odds of passing each edge between two bins are multiplied by its factor."""
    below = accumulate(np.add, mass[:-1].copy())
    beyond = accumulate(np.add, mass[:0:-1].copy())[::-1] * factors
    reached = np.ones_like(mass)
    np.divide(below, below + beyond, out=reached[:-1])
    accumulate(np.maximum, reached)
    reached[1:] -= reached[:-1]
    return np.asarray(np.maximum(reached, LEAST_KEPT * mass))


def _carriers(cases: Cases) -> pl.Series:
    return cases.timeline.legs["carrier"].gather(cases.rows).fill_null("")
