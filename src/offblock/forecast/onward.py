"""What a leg passes on to its aircraft's next departure."""

from typing import NamedTuple

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints, first_known
from offblock.forecast.cases import Cases
from offblock.forecast.events import Event
from offblock.forecast.expected_times import expected_times
from offblock.forecast.protocol import Model
from offblock.ops.replay import with_its_aircraft
from offblock.ops.standards import MinimumTurns


class KnockOn(NamedTuple):
    """The departure that each leg's aircraft flies next, from the leg's destination."""

    rows: Ints
    spare_min: Floats
    """The minutes to spare between the end of the minimum turn and the planned time. Below zero, it will be late."""
    late_min: Floats
    """How late that departure will be, if it is short of time for its turn. Otherwise 0."""
    swap_expected: Bools
    """Whether its own forecast needs another aircraft. `late_min` is then its delay if it keeps this one."""


def knock_on(model: Model, legs: Cases, in_block: Floats, turns: MinimumTurns) -> KnockOn:
    """What follows each of `legs`, if it comes in block at its time in `in_block`."""
    rotations = legs.period.rotations
    following = rotations.following(legs.rows, legs.now)
    waits = legs.timeline.on_stand(following, legs.now) & (rotations.inbound(following, legs.now) == legs.rows)
    departures = Cases(legs.period, np.where(waits, following, -1), legs.now)
    spare_min = departures.planned - in_block - departures.minimum_turn(turns)

    late_min, swap_expected = np.zeros(len(legs)), np.zeros(len(legs), bool)
    if (is_short := (spare_min < 0) & ~inbound_presumed_in(departures)).any():
        short = departures[is_short]
        off_block = expected_times(model, short, Event.OFFBLOCK).time
        unswapped = with_own_aircraft(short, off_block, in_block[is_short], turns)
        late_min[is_short] = np.fmax(first_known(unswapped, off_block) - short.sobt, 0)
        swap_expected[is_short] = ~np.isnan(unswapped)
    return KnockOn(departures.rows, spare_min, late_min, swap_expected)


def with_own_aircraft(departures: Cases, off_block: Floats, in_block: Floats, turns: MinimumTurns) -> Floats:
    """When each departure could leave, if its inbound's `in_block` is too late for its forecast. Otherwise NaN."""
    scheduled_turn = departures.sobt - departures.timeline.sibt[departures.inbound]
    leaves = with_its_aircraft(off_block, in_block, departures.minimum_turn(turns), scheduled_turn)
    is_awaited = (in_block > departures.now) & ~inbound_presumed_in(departures)
    return np.where((leaves > off_block) & is_awaited, np.round(leaves), np.nan)


def inbound_presumed_in(departures: Cases) -> Bools:
    """Whether each inbound has probably come in unreported. Its forecast assumes not, and then holds nothing up."""
    return np.isnan(departures.known("aibt", departures.inbound)) & (departures.in_block < departures.heard_until)
