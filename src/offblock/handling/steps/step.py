"""One step of a turn: time = max(base + lag, clock time), in whole minutes after the scheduled off-block time.

The clock time holds the step back: boarding does not start three hours early just because the cabin is clean.
A turn shows only the larger of the two, so expectation-maximisation (EM) parts them.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from offblock.core.arrays import Floats, Ints
from offblock.handling.steps.histograms import (
    CLASS_COUNT,
    CLOCK_TIMES,
    EARLIEST_CLOCK_MIN,
    EVERY_STRATUM,
    LAGS,
    LATEST_CLOCK_MIN,
    SETTINGS,
    STRATA,
    Histograms,
    by_class,
    clock_histograms,
    lag_histograms,
    smoothed_clock_times,
    smoothed_lags,
)

EM_ROUNDS = 40
FEWEST_TURNS_FOR_A_CLOCK = 4
QUANTILES_TO_DRAW_FROM = 512
"""A random draw picks one of this many evenly spaced quantiles, which is faster than searching the distribution."""

# The constants below were set on simulated turns, with other seeds than the manual's figures come from.
CLOCK_STANDARD_ERRORS = 3
CLOCK_CORRELATION = (0.05, 0.25)
"""A step has a clock time if early turns have longer lags by this many standard errors. The correlation that this
asks for is held within these bounds: with few turns, a wait of hours must not be learned as work for want of proof."""

LATEST_TURNS = 20
SHARPEST_LATENESS_POWER = 25
"""EM's first guess of the lags weighs each turn by its rank in lateness, from 0 to 1, raised to a power. The power is
chosen so that the weights sum to about LATEST_TURNS, but is no higher than this."""

OVERLONG_POWER = 20
"""In that first guess, a lag is put down to the clock with the chance that it is longer than this many random lags."""

CREDIBLE_LAG_MEDIANS = 4
CREDIBLE_LAG_MARGIN_MIN = 8
LONGEST_CREDIBLE_LAG_MIN = 60
"""A rare, late clock time fits a long lag just as well. Taken for a lag, it would pass on every minute that an earlier
task gains or loses. So a lag is believed only half as much at CREDIBLE_LAG_MEDIANS × the median + the margin, or at
LONGEST_CREDIBLE_LAG_MIN if that is less. Longer ones are hardly believed at all."""

LATER_CLOCK_CHANCE = 3e-4
"""The chance of each clock time after LATEST_CLOCK_MIN. Those are too rare to learn, but a long hold has one."""


@dataclass(frozen=True)
class Step:
    """What is learned of one step. It is held as expected counts, so that later days can be added."""

    lag_counts: Floats = field(default_factory=lambda: np.zeros((STRATA, len(LAGS))))
    """Turns by stratum and by minutes of lag. A *cell* is a flat index into such a table."""
    clock_counts: Floats = field(default_factory=lambda: np.zeros((CLASS_COUNT, len(CLOCK_TIMES))))
    """Turns by aircraft class and by clock time. Column 0 counts those that no clock held back."""

    @cached_property
    def has_clock(self) -> bool:
        return bool(self.clock_counts[:, 1:].any())

    @cached_property
    def lag(self) -> Histograms:
        return lag_histograms(smoothed_lags(self.lag_counts))

    @cached_property
    def clock(self) -> Histograms:
        return clock_histograms(smoothed_clock_times(self.clock_counts) if self.has_clock else self.clock_counts)

    @cached_property
    def usual_lag(self) -> Ints:
        """The median for each stratum."""
        return self.lag.quantile(EVERY_STRATUM, 0.5)

    @cached_property
    def usual_clock(self) -> Ints:
        return self.clock.quantile(EVERY_STRATUM, 0.5)

    def including(self, stratum: Ints, base: Ints, time: Ints, *, with_clock: bool = False) -> "Step":
        """This step, having also learned from these turns. It has a clock time if they show one, or `with_clock`."""
        has_enough = len(time) >= FEWEST_TURNS_FOR_A_CLOCK
        if has_enough and (self.has_clock or with_clock or _waits_for_the_clock(stratum, base, time)):
            return self._including_by_em(stratum, base, time)
        if self.has_clock:
            return self
        return Step(self.lag_counts + self.lag.tally(self.lag.cell(stratum, time - base)), self.clock_counts)

    def including_clock_times(self, stratum: Ints, time: Ints) -> "Step":
        """The same for an event that waits for no other, such as the in-block."""
        cells = self.clock.cell(stratum, np.maximum(time, EARLIEST_CLOCK_MIN))
        return Step(self.lag_counts, self.clock_counts + by_class(self.clock.tally(cells)))

    def draw(self, stratum: Ints, base: Ints, rng: np.random.Generator) -> Ints:
        """A random time for each base."""
        time = base + self.draw_lags(stratum, base.shape, rng)
        if self.has_clock:
            time = np.maximum(time, _draw(self._clock_quantiles, stratum, base.shape, rng))
        return time

    def draw_lags(self, stratum: Ints, shape: tuple[int, ...], rng: np.random.Generator) -> Ints:
        return _draw(self._lag_quantiles, stratum, shape, rng)

    def likelihood(self, stratum: Ints, base: Ints, time: Ints) -> Floats:
        """The chance of each time, given its base."""
        if not self.has_clock:
            return self.lag.chance_of(stratum, time - base)
        by_lag, by_clock = self._chances_each_way(stratum, base, time)
        return by_lag + by_clock

    def split(self, stratum: Ints, base: Ints, time: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """A likely lag and clock time for each turn, such that max(base + lag, clock time) is its time."""
        by_lag, by_clock = self._chances_each_way(stratum, base, time)
        if self.has_clock:
            by_lag *= _credibility(self.lag, stratum, time - base)
            by_clock += (time > LATEST_CLOCK_MIN) * LATER_CLOCK_CHANCE * self.lag.chance_up_to(stratum, time - base - 1)
        choice, level = rng.random((2, len(time)))
        held_by_clock = choice * (by_lag + by_clock) < by_clock
        # The one that did not set the time is drawn from the part of its distribution that lies below that time.
        shorter_lag = self.lag.quantile(stratum, level * self.lag.chance_up_to(stratum, time - base - 1))
        earlier_clock = self.clock.quantile(stratum, level * self.clock.chance_up_to(stratum, time))
        lag = np.where(held_by_clock, np.minimum(shorter_lag, time - base), time - base)
        clock = np.where(held_by_clock, time, np.minimum(earlier_clock, time))
        return lag, clock

    def _chances_each_way(self, stratum: Ints, base: Ints, time: Ints) -> tuple[Floats, Floats]:
        lag_cells = self.lag.cell(stratum, time - base)
        return _chances_each_way(self.lag, self.clock, lag_cells, self.clock.cell(stratum, time), time)

    @cached_property
    def _lag_quantiles(self) -> Ints:
        return _even_quantiles(self.lag)

    @cached_property
    def _clock_quantiles(self) -> Ints:
        return _even_quantiles(self.clock)

    def _including_by_em(self, stratum: Ints, base: Ints, time: Ints) -> "Step":
        """A turn shows either its lag or its clock time, and of the other only that it was smaller."""
        lag_cells = self.lag.cell(stratum, time - base)
        clock_cells = self.clock.cell(stratum, time)
        lag_counts, clock_counts = self._first_guess(stratum, base, lag_cells, clock_cells)

        # Turns that share both cells are worked on once, with their number.
        _, distinct, turns = np.unique(
            lag_cells * self.clock.mass.size + clock_cells, return_index=True, return_counts=True
        )
        stratum, time, lag_min = stratum[distinct], time[distinct], (time - base)[distinct]
        # The rounds' histograms have rows only for the strata and the classes that these turns are of.
        strata, lag_row = np.unique(stratum, return_inverse=True)
        classes, clock_row = np.unique(stratum // SETTINGS, return_inverse=True)
        lag_cells = self.lag.cell(lag_row, lag_min)
        clock_cells = self.clock.cell(clock_row, time)
        shorter_cells = np.maximum(lag_cells - 1, 0)
        credibility = _credibility(lag_histograms(self.lag_counts + lag_counts, strata), lag_row, lag_min)

        for _ in range(EM_ROUNDS):
            lag = lag_histograms(self.lag_counts + lag_counts, strata)
            clock = clock_histograms(self.clock_counts + clock_counts, classes)
            by_lag, by_clock = _chances_each_way(lag, clock, lag_cells, clock_cells, time)
            # Share each turn between its two explanations, and then count the lags and clock times that those imply.
            set_by_lag = turns * credibility * by_lag / (credibility * by_lag + by_clock)
            set_by_clock = turns - set_by_lag
            lag_counts[strata] = lag.tally(lag_cells, set_by_lag) + lag.tally_at_most(shorter_cells, set_by_clock)
            clock_counts[classes] = clock.tally(clock_cells, set_by_clock)
            clock_counts[classes] += clock.tally_at_most(clock_cells, set_by_lag)
        return Step(self.lag_counts + lag_counts, self.clock_counts + clock_counts)

    def _first_guess(self, stratum: Ints, base: Ints, lag_cells: Ints, clock_cells: Ints) -> tuple[Floats, Floats]:
        """Counts of lags and of clock times for EM to start from, since it is slow to tell the two apart.

        No clock holds a late turn back, so the latest turns show the lags. An early turn that took longer than those
        shows a clock time, and an early turn that did not shows that there was none.
        """
        offset = _within_class(stratum, base)
        lateness_rank = np.searchsorted(np.sort(offset), offset, "right") / len(offset)
        weight_as_late = lateness_rank ** min(len(offset) / LATEST_TURNS, SHARPEST_LATENESS_POWER)
        lag_counts = smoothed_lags(self.lag.tally(lag_cells, weight_as_late))

        # The 1.02 and the 1.01 leave every turn a little weight, so that no cell starts empty.
        weight_as_early = (1.02 - lateness_rank) ** 2
        beats_one_lag = lag_histograms(self.lag_counts + lag_counts).cumulative.take(np.maximum(lag_cells - 1, 0))
        overlong = beats_one_lag**OVERLONG_POWER
        clock_counts = smoothed_clock_times(by_class(self.clock.tally(clock_cells, overlong * weight_as_early)))
        without_clock = (1.01 - overlong) * weight_as_early
        clock_counts[:, 0] += np.bincount(stratum // SETTINGS, without_clock, CLASS_COUNT)
        return lag_counts, clock_counts


def _credibility(lag: Histograms, stratum: Ints, lag_min: Ints) -> Floats:
    """How far each lag is believed, from 1 for a usual one down to 0, where the clock could have set the time."""
    credible_min = CREDIBLE_LAG_MEDIANS * np.maximum(lag.quantile(stratum, 0.5), 0) + CREDIBLE_LAG_MARGIN_MIN
    credibility: Floats = 1 / (1 + (lag_min / np.minimum(credible_min, LONGEST_CREDIBLE_LAG_MIN)) ** 4)
    return credibility


def _even_quantiles(histograms: Histograms) -> Ints:
    levels = (np.arange(QUANTILES_TO_DRAW_FROM) + 0.5) / QUANTILES_TO_DRAW_FROM
    return histograms.quantile(EVERY_STRATUM[:, None], levels)


def _draw(quantiles: Ints, stratum: Ints, shape: tuple[int, ...], rng: np.random.Generator) -> Ints:
    return quantiles.take(stratum * QUANTILES_TO_DRAW_FROM + rng.integers(0, QUANTILES_TO_DRAW_FROM, shape))


def _chances_each_way(
    lag: Histograms, clock: Histograms, lag_cells: Ints, clock_cells: Ints, time: Ints
) -> tuple[Floats, Floats]:
    """The chance that the lag set each time, and the chance that the clock did."""
    this_lag = lag.mass.take(lag_cells)
    shorter_lag = np.maximum(lag.cumulative.take(lag_cells) - this_lag, 0)
    can_be_clock_time = (time >= EARLIEST_CLOCK_MIN) & (time <= LATEST_CLOCK_MIN)
    by_lag = this_lag * clock.cumulative.take(clock_cells)
    by_clock = shorter_lag * clock.mass.take(clock_cells) * can_be_clock_time
    return by_lag, by_clock


def _waits_for_the_clock(stratum: Ints, base: Ints, time: Ints) -> bool:
    """Whether lags are clearly longer where the base is earlier."""
    earliness = -_within_class(stratum, base)
    lag = _within_class(stratum, time - base)
    least_correlation = np.clip(CLOCK_STANDARD_ERRORS / np.sqrt(len(time)), *CLOCK_CORRELATION)
    return bool(earliness @ lag > np.sqrt((earliness @ earliness) * (lag @ lag)) * least_correlation)


def _within_class(stratum: Ints, minutes: Ints) -> Floats:
    """The minutes less the mean of each turn's aircraft class, with extremes held within −4 and +2 hours."""
    aircraft_class = stratum // SETTINGS
    minutes = np.clip(minutes, -240, 120)
    class_mean = np.bincount(aircraft_class, minutes) / np.maximum(np.bincount(aircraft_class), 1)
    offset: Floats = minutes - class_mean[aircraft_class]
    return offset
