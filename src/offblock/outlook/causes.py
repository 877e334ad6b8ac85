"""Which disruption each leg owes its wait to. A leg that only waits for its aircraft names what held that aircraft."""

import numpy as np
import polars as pl
from polars import col

from offblock.outlook.disruption_table import Kind
from offblock.outlook.flying import LONGEST_WAIT_MIN
from offblock.outlook.legs import Legs
from offblock.outlook.routing import Flown, Limit, Routing
from offblock.outlook.scenarios import Scenarios

_FLIGHT = pl.concat_str("carrier", "number", ignore_nulls=True)

_OF_LIMITS = {
    Limit.OUTAGE: (Kind.AIRCRAFT_OUT, col("registration")),
    Limit.MAINTENANCE: (Kind.MAINTENANCE, col("registration")),
    Limit.ORIGIN_CLOSED: (Kind.CLOSED, col("origin")),
    Limit.DESTINATION_CLOSED: (Kind.CLOSED, col("destination")),
    Limit.DEPARTURE_RATE: (Kind.DEPARTURE_RATE, col("origin")),
    Limit.ARRIVAL_RATE: (Kind.ARRIVAL_RATE, col("destination")),
}
_OWN_CAUSES = [*_OF_LIMITS.values(), (Kind.FLIGHT_DELAY, _FLIGHT), (Kind.FLIGHT_CANCELLED, _FLIGHT)]


def causes(legs: Legs, undisrupted: Scenarios, routing: Routing, flown: Flown) -> pl.DataFrame:
    """The `kind` and `subject` of the disruption that costs each leg most, if any holds it."""
    assert routing.is_dropped is not None
    wait = flown.offblock - flown.ready
    declared_delay = np.maximum(routing.own - undisrupted.offblock, 0) * (routing.own > undisrupted.own)
    own_min = np.column_stack(
        [
            *((wait * (flown.first_limit == limit)).mean(axis=1) for limit in _OF_LIMITS),
            declared_delay.mean(axis=1),
            np.where(routing.is_dropped, np.inf, 0),
        ]
    )
    aircraft_late = np.maximum(flown.ready - undisrupted.offblock, 0) - declared_delay
    has_no_aircraft = flown.dropped & (flown.first_limit == Limit.NONE)
    inherited_min = np.where(has_no_aircraft, LONGEST_WAIT_MIN, aircraft_late).mean(axis=1)
    # A leg that is spared a wait, because the legs before it are dropped, has no cause of its own either.
    inherits = legs.follows & (inherited_min >= own_min.max(axis=1))
    root = np.maximum.accumulate(np.where(inherits, 0, np.arange(len(legs))))

    cause = own_min.argmax(axis=1)[root]
    subjects = legs.table.select(subject.alias(str(place)) for place, (_, subject) in enumerate(_OWN_CAUSES))
    return pl.DataFrame(
        {
            "kind": pl.Series([kind.value for kind, _ in _OWN_CAUSES]).gather(cause),
            "subject": pl.concat(subjects.get_columns()).gather(cause * len(legs) + root),
        }
    )
