"""What each leg did, and when that became known: the raw material of both the history and the recent windows."""

from dataclasses import dataclass

import numpy as np

from offblock.core.arrays import Floats
from offblock.forecast.cases import Period

TIGHT_MIN = 40
"""A departure was short of time if its aircraft came in later than this before SOBT."""

# These keep all that a window can see within the cases' look-back.
LONGEST_WINDOW_MIN = 18 * 60
LATEST_NEWS_MIN = 12 * 60
LONGEST_TIGHT_GAP_MIN = 16 * 60


@dataclass(frozen=True)
class Measure:
    """Minutes for each leg, NaN where it does not apply, and the minute from which it was known."""

    minutes: Floats
    known: Floats


def measures(period: Period) -> dict[str, Measure]:
    timeline = period.timeline
    (left_known, left), (airborne_known, airborne), (in_known, came_in) = (
        timeline.fact(name).first for name in ("aobt", "atot", "aibt")
    )
    rows, inbound = period.rotations.turns()
    aircraft_in = np.full(len(left), np.nan)
    near = timeline.sobt[rows] - timeline.scheduled[inbound] < LONGEST_TIGHT_GAP_MIN
    aircraft_in[rows] = np.where(near, came_in[inbound], np.nan)
    tight = aircraft_in + TIGHT_MIN > timeline.sobt

    def measure(minutes: Floats, known: Floats, longest_min: float = LATEST_NEWS_MIN) -> Measure:
        since = known - timeline.scheduled
        known = np.where((since > -360) & (since < longest_min) & ~np.isnan(minutes), known, np.nan)
        return Measure(np.where(np.isnan(known), np.nan, minutes), known)

    delay, arrival = left - timeline.sobt, 2 * LATEST_NEWS_MIN
    return {
        "delay": measure(delay, left_known),
        "slack_delay": measure(np.where(tight, np.nan, delay), left_known),
        "tight_turn": measure(np.where(tight, np.minimum(left - aircraft_in, 120), np.nan), left_known),
        "taxi": measure(np.clip(airborne - left, 0, 90), np.maximum(left_known, airborne_known)),
        "air": measure(np.clip(came_in - airborne, 0, 1200), np.maximum(airborne_known, in_known), arrival),
        "overrun": measure(
            np.clip(came_in - timeline.sibt - delay, -60, 90), np.maximum(left_known, in_known), arrival
        ),
        "arrival_delay": measure(np.clip(came_in - timeline.sibt, -30, 180), in_known, arrival),
    }
