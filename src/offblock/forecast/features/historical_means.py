"""What to expect of each leg before anything is known of the day: the means in a model's history.

A key with little history is given a value close to that of a wider key. A new flight number, for example, starts from
its carrier's mean on that route.
"""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from offblock.core.arrays import Floats, Ints
from offblock.core.memo import Memo
from offblock.core.sorting import distinct
from offblock.core.workers import in_threads
from offblock.forecast.cases import Period
from offblock.forecast.features.groups import Groups
from offblock.forecast.features.history import STAGE_QUANTITIES, TABLES, Flown, History, Keys
from offblock.ops.instants import DAY_MIN

STARTING_GUESS = {
    "free_delay": 2, "small_delay": -2, "moderate_delay": 4, "long_delay": 18, "delay": 8,
    "tight_turn": 45, "quick_turn": 42, "taxi": 15, "taxi_in": 6, "overrun": 0,
    "after_boarding_start": 28, "after_boarding_end": 11, "after_cabin_close_end": 7, "after_ardt": 4,
    "wait_after_boarding_start": 33, "wait_after_boarding_end": 15, "wait_after_cabin_close_end": 11,
    "wait_after_ardt": 7, "boarding_lead": -30,
    "logs_boarding_start": 0.5, "logs_boarding_end": 0.5, "logs_cabin_close_end": 0.5, "logs_ardt": 0.5,
}  # fmt: skip
"""The minutes that are assumed with no history at all: round figures for US flights, and for the milestones."""

TAXI_AND_PADDING_MIN = 20
"""A new route's time from take-off to in-block is taken to be this much less than its scheduled block time."""

CLIMB_AND_TAXI_IN_MIN = 25
KM_PER_MIN = 13
"""The same for a flight with no SIBT, going by its distance."""

LEANS_ON = {
    "carrier": "all",
    "airport": "all",
    "hour": "airport",
    "carrier_airport": "carrier",
    "wave": "carrier_airport",
    "service": "carrier_airport",
    "flight": "service",
    "carrier_destination": "all",
    "fleet": "carrier",
    "aircraft": "fleet",
}
"""The wider table of each."""

PRIOR_FLIGHTS = {
    "free_delay": 15, "small_delay": 8, "moderate_delay": 15, "long_delay": 40,
    "tight_turn": 8, "quick_turn": 4, "taxi": 8, "taxi_in": 8,
    **dict.fromkeys(STAGE_QUANTITIES, 8),
}  # fmt: skip
"""How many flights a key needs before its own mean counts as much as the wider one's. Noisier quantities need more."""

GUESS_FLIGHTS = 5
"""The STARTING_GUESS weighs as much as this many flights."""

OTHER_PRIORS = {
    "route.overrun": ("all.overrun", 3),
    "service.overrun": ("route.overrun", 5),
    "flight.overrun": ("service.overrun", 6),
    "route.air": ("scheduled_air", 0.1),
    "service.air": ("route.air", 4),
    "leg.air": ("service.air", 6),
    "flight.delay": ("carrier_airport.free_delay", 6),
}
"""The means that do not follow LEANS_ON: the mean that each is drawn toward, and how many flights that weighs."""

LEFT_OUT_DAYS = 2
"""Days are cut into runs of this length. In training, a leg's means leave out all the flights of its own run."""
DAY_STARTS_MIN = 180
"""An operating day turns at 03:00 local time."""


_RUN_BITS = 20
"""A key's index and the number of a run of days are packed into one integer, with the run in this many low bits."""

_LEAST_COUNT = 0.01
"""A smaller count, once a run's own flights are taken out, is only rounding error."""


class _CellTotals(NamedTuple):
    """One table's history for the legs of a period. A cell is a key or, in training, a key in one run of days."""

    totals: Floats
    """Quantities by (count, sum) by cells."""
    cell_of_entry: Ints


class HistoricalMeans:
    """`habits["table.quantity"]` has the expected minutes for each leg's row, as the leg was planned.

    The names are those of TABLES. `table.count` is the number of flights behind a key, and `turn` is the usual
    time on stand when short of time. Each array has an *entry* for each leg, and then one for each swap of aircraft.
    If the history has `learned` the period already, each leg sees it without the LEFT_OUT_DAYS in which the leg lies.
    Otherwise a model would be trained on means that hold the very delay that it is to forecast.
    """

    def __init__(self, history: History, period: Period, *, learned: bool = False) -> None:
        self._history = history
        self._period = period
        self._keys = period.cached(Keys, from_plan=True)
        self._flown = Flown(period) if learned else None
        totals = in_threads(self._totals_of, TABLES, count=period.timeline.threads)
        self._totals = dict(zip(TABLES, totals, strict=True))
        self._means = Memo[str, Floats]()

    def __getitem__(self, name: str) -> Floats:
        return self._means.get(name, partial(self._work_out, name))

    def entries(self, rows: Ints, now: Floats) -> Ints:
        """Where to look each of `rows` up, so that it has the aircraft that was assigned to it at `now`."""
        return self._keys.entries(rows, now)

    def _work_out(self, name: str) -> Floats:
        if name == "turn":
            # The carrier's turn on this route, plus how much slower this aircraft is than the carrier's others.
            return self["service.tight_turn"] + self["aircraft.tight_turn"] - self["carrier.tight_turn"]
        if name == "scheduled_air":
            timeline = self._period.timeline
            air_min = timeline.sibt - timeline.sobt - TAXI_AND_PADDING_MIN
            rows = np.flatnonzero(np.isnan(timeline.sibt) & ~np.isnan(timeline.sobt))
            distance_km = self._period.cached(Groups, from_plan=True).distance_km(rows)
            air_min[rows] = CLIMB_AND_TAXI_IN_MIN + distance_km / KM_PER_MIN
            return np.asarray(air_min[self._keys.legs], np.float32)
        table, _, quantity = name.partition(".")
        if quantity == "count":
            count_by_quantity = self._totals[table].totals[:, 0]
            return self._for_each_entry(table, count_by_quantity.max(0))
        if name in OTHER_PRIORS:
            wider, prior_flights = OTHER_PRIORS[name]
            return self._mean(table, quantity, self[wider], prior_flights)
        if table == "all":
            return self._mean(table, quantity, STARTING_GUESS[quantity], GUESS_FLIGHTS)
        prior = self[f"{LEANS_ON[table]}.{quantity}"]
        if quantity not in TABLES[table].quantities:
            return prior
        return self._mean(table, quantity, prior, PRIOR_FLIGHTS[quantity])

    def _mean(self, table: str, quantity: str, prior: Floats | float, prior_flights: float) -> Floats:
        place = TABLES[table].quantities.index(quantity)
        count, total = self._for_each_entry(table, self._totals[table].totals[place])
        total += prior_flights * prior
        count += prior_flights
        return np.asarray(total / count)

    def _for_each_entry(self, table: str, by_cell: Floats) -> Floats:
        return by_cell.take(self._totals[table].cell_of_entry, -1)

    def _totals_of(self, table: str) -> _CellTotals:
        totals = self._history.totals_for(table, self._keys.distinct[table])
        index = self._keys.index[table]
        if self._flown is None:
            return _CellTotals(totals, index)
        # Each cell starts from its key's totals, and then loses the flights of its own run.
        cells, cell = distinct((index.astype(np.int64) << _RUN_BITS) + self._run)
        totals = totals.take(cells >> _RUN_BITS, 2)
        weights = self._flown.weights(self._history.until)
        for total, quantity in zip(totals, TABLES[table].quantities, strict=True):
            total -= self._flown.tally(quantity, cell[self._flown.entries], len(cells), weights)
            count_left = total[0]
            total *= count_left > _LEAST_COUNT
        return _CellTotals(totals, cell)

    @cached_property
    def _run(self) -> Ints:
        """The number of each entry's run of LEFT_OUT_DAYS. A leg with no SOBT goes by its SIBT in UTC."""
        local = np.where(np.isnan(self._period.local_sobt), self._period.timeline.sibt, self._period.local_sobt)
        run = np.nan_to_num((local - DAY_STARTS_MIN) // (LEFT_OUT_DAYS * DAY_MIN)).astype(np.int64)
        return np.asarray(run[self._keys.legs])
