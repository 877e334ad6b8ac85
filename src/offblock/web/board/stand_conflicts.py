"""Who needs each departure's stand next, and the chance that it is still there then."""

from typing import NamedTuple

import numpy as np
import polars as pl

from offblock.core.arrays import Floats, Ints, first_known
from offblock.core.distribution import Distribution
from offblock.forecast.cases import Cases
from offblock.web.board.leg_names import flight_names


class StandConflicts(NamedTuple):
    """For each departure, the next arrival at its stand."""

    stand: pl.Series
    arrival: Ints
    """The arrival's row, or −1."""
    arrival_name: list[str | None]
    chance: Floats
    """That the departure is still there when the arrival is expected in block. Zero where there is no such arrival."""


def stand_conflicts(departures: Cases, delay: Distribution, in_block: Floats) -> StandConflicts:
    """An arrival goes to the stand from which its aircraft next departs. `in_block` is each departure's inbound's."""
    stand = departures.known("stand")
    airport = departures.timeline.codes("origin")[departures.rows]
    is_coming = (departures.inbound >= 0) & np.isnan(departures.known("aibt", departures.inbound))
    # An aircraft whose inbound is not in the log may be on the stand at any time, so its departure gives its place.
    arrives = first_known(in_block, departures.planned)

    with_stand = np.flatnonzero(~np.isnan(stand))
    # Sorted by airport, stand and time of arrival, each departure is followed by the next to use its stand, if any.
    queue = with_stand[np.lexsort((arrives[with_stand], stand[with_stand], airport[with_stand]))]
    ahead, behind = queue[:-1], queue[1:]
    aircraft = departures.known("registration")
    shared = (stand[ahead] == stand[behind]) & (airport[ahead] == airport[behind])
    shared &= is_coming[behind] & ~np.isnan(in_block[behind]) & (aircraft[ahead] != aircraft[behind])
    ahead, behind = ahead[shared], behind[shared]

    arrival = np.full(len(departures), -1)
    arrival[ahead] = departures.inbound[behind]
    chance = np.zeros(len(departures))
    chance[ahead] = delay[ahead].chance_over(in_block[behind] - departures.sobt[ahead])
    return StandConflicts(departures.text("stand"), arrival, flight_names(departures.period, arrival), chance)
