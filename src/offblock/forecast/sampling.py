"""Training cases: each flight at random instants and at its milestones, so that one model serves every moment."""

from dataclasses import dataclass

import numpy as np

from offblock.core.arrays import Ints
from offblock.forecast.cases import Cases, Period

LEADS = ((480, 240, 0.25), (240, 0, 2.0), (0, -30, 1.5), (-30, -90, 1.5), (-90, -720, 2.0))
"""From and to how many minutes before SOBT instants are drawn, and how many for each flight.

Few flights outlast the late instants, so those make few cases.
"""

TASK_MILESTONES = ("boarding_start", "boarding_end")
CASES_PER_DRAW = 4


@dataclass(frozen=True)
class Sampler:
    draws: float = 1
    """One draw gives about CASES_PER_DRAW cases a flight."""
    seed: int = 0

    def cases(self, period: Period) -> Cases:
        """Cases with a known outcome, in order of their instants. The same period always gives the same ones."""
        random = np.random.default_rng([self.seed, abs(int(period.start.timestamp()))])
        timeline, learnable = period.timeline, period.holds & ~np.isnan(period.delay)
        flown = np.flatnonzero(learnable)

        def drawn(count: int, each: float) -> Ints:
            return np.repeat(np.arange(count), (each * self.draws + random.random(count)).astype(np.int64))

        rows, now = [], []
        for earliest, latest, each in LEADS:
            rows.append(flown[drawn(len(flown), each)])
            now.append(timeline.sobt[rows[-1]] - random.integers(latest, earliest, len(rows[-1]), endpoint=True))
        tasks = [(flown, timeline.fact(name).first[0][flown]) for name in TASK_MILESTONES]
        for reached, when in (period.rotations.in_blocks(), *tasks):
            chosen = drawn(len(reached), 1)
            chosen = chosen[learnable[reached[chosen]]]
            rows.append(reached[chosen])
            now.append(when[chosen])
        cases = period.cases(np.concatenate(rows), np.concatenate(now))
        return cases[np.argsort(cases.now, kind="stable")]
