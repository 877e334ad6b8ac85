"""The statistics of past flights that a model carries, so that today's flights are enough to forecast.

There is a table for each way of naming like flights, such as by carrier and airport. For each key in a table it keeps
the count and the sum of some quantities, in which a flight's weight fades with its age.
"""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from offblock.core.arrays import Floats, Ints
from offblock.core.modelfile import State
from offblock.core.sorting import distinct, one_row_of_each
from offblock.core.workers import in_threads
from offblock.forecast.cases import Period
from offblock.forecast.features.measures import Measure, measures
from offblock.forecast.learned import departure_known
from offblock.forecast.progress import STAGES
from offblock.ops.airlines import iata_codes
from offblock.ops.field_history import FieldHistory, Revisions
from offblock.ops.instants import DAY_MIN
from offblock.ops.timeline import as_codes

HALF_LIFE_DAYS = 14
"""A flight's weight in the means halves in this time."""
FORGOTTEN = 0.05
"""A key whose flights have faded to this weight is dropped, so that the history stays small over the years."""


class Quantity(NamedTuple):
    """One of a leg's `measures`, clipped to a range. One measure's clippings together describe its distribution."""

    measure: str
    low: float
    high: float


QUANTITIES = {
    # `slack_delay` is the delay of a departure whose aircraft came in with time to spare.
    "free_delay": Quantity("slack_delay", -15, 45),
    "small_delay": Quantity("slack_delay", -12, 6),
    "moderate_delay": Quantity("slack_delay", 0, 20),
    "long_delay": Quantity("slack_delay", 15, 180),
    "delay": Quantity("delay", -15, 120),
    # `tight_turn` is the time on stand of one whose aircraft did not.
    "tight_turn": Quantity("tight_turn", 0, 120),
    "quick_turn": Quantity("tight_turn", 0, 60),
    "taxi": Quantity("taxi", 0, 90),
    "taxi_in": Quantity("taxi_in", 0, 60),
    "air": Quantity("air", 0, 1200),
    "overrun": Quantity("overrun", -60, 90),
}

STAGE_QUANTITIES = {
    "after_boarding_start": Quantity("hurried_after_boarding_start", 12, 38),
    "after_boarding_end": Quantity("hurried_after_boarding_end", 2, 18),
    "after_cabin_close_end": Quantity("hurried_after_cabin_close_end", 0, 12),
    "after_ardt": Quantity("hurried_after_ardt", 0, 8),
    **{f"wait_after_{milestone}": Quantity(f"after_{milestone}", 0, 75) for milestone in STAGES},
    **{f"logs_{milestone}": Quantity(f"logs_{milestone}", 0, 1) for milestone in STAGES},
    "boarding_lead": Quantity("boarding_lead", -50, -15),
}
"""The minutes from each of the STAGES to off-block: `after_` on turns that were short of time, and `wait_after_` on
all. `logs_` is 1 if the stage was reported, and `boarding_lead` is the start of boarding in minutes after SOBT."""

QUANTITIES |= STAGE_QUANTITIES


class Table(NamedTuple):
    """One way of naming like flights, and the quantities that are kept for each such key."""

    keyed_by: tuple[str, ...]
    quantities: tuple[str, ...]


_TURN_QUANTITIES = ("free_delay", "small_delay", "long_delay", "tight_turn", "quick_turn")
TABLES = {
    "all": Table((), (*_TURN_QUANTITIES, "moderate_delay", "delay", "taxi", "taxi_in", "overrun", *STAGE_QUANTITIES)),
    "carrier": Table(("carrier",), (*_TURN_QUANTITIES, "moderate_delay")),
    "airport": Table(
        ("origin",), ("free_delay", "small_delay", "moderate_delay", "long_delay", "taxi", *STAGE_QUANTITIES)
    ),
    "hour": Table(("origin", "hour"), ("free_delay", "taxi")),
    "carrier_airport": Table(("carrier", "origin"), (*_TURN_QUANTITIES, "moderate_delay", "taxi")),
    "wave": Table(("carrier", "origin", "hour"), ("free_delay", "small_delay", "long_delay", "tight_turn", "taxi")),
    "route": Table(("origin", "destination"), ("air", "overrun")),
    "service": Table(
        ("carrier", "origin", "destination"),
        ("free_delay", "small_delay", "tight_turn", "quick_turn", "taxi", "air", "overrun"),
    ),
    "flight": Table(("carrier", "number", "origin"), (*_TURN_QUANTITIES, "taxi", "overrun", "delay")),
    "leg": Table(("carrier", "number", "origin", "destination"), ("air",)),
    "carrier_destination": Table(("carrier", "destination"), ("taxi_in",)),
    "fleet": Table(("carrier", "series"), _TURN_QUANTITIES),
    "aircraft": Table(("registration",), _TURN_QUANTITIES),
}

WAVE_MIN = 120
"""The key `hour` is the local time in steps of this many minutes."""

_WAVES = DAY_MIN // WAVE_MIN

_MIXER = 0x2545F4914F6CDD1D
"""Any large odd number would do to join the parts of a key. Stored models depend on this one."""


class _KeyPart(NamedTuple):
    """One part of a key, such as the carrier: each assignment's code, and the fingerprint of each code and of −1."""

    codes: Ints
    fingerprints: Ints


class Keys:
    """The key of each of a period's *assignments* in each table, as its `index` among the `distinct` keys.

    A key is a 64-bit hash of the names in the table's `keyed_by`, so it is the same in every log.
    An assignment is a leg with an aircraft. Each leg has its planned one, in the leg's own row, and each swap adds
    another after those. An *entry* is an assignment's place in that list. The last entry serves row −1.
    Key 0 stands for any key with a missing part, and never has a history.
    """

    def __init__(self, period: Period) -> None:
        timeline = period.timeline
        registration = timeline.fact("registration")
        swaps = registration.revisions
        self.legs = np.concatenate([np.arange(len(timeline)), swaps.rows, [-1]])
        """The row of each assignment's leg."""
        # A made-up field whose value is the leg's entry, and which changes at the moment when each swap became known.
        swap_entries = Revisions(swaps.rows, swaps.known, len(timeline) + np.arange(len(swaps.rows), dtype=float))
        self._entry = FieldHistory(
            np.append(np.arange(len(timeline), dtype=float), -1), registration.known, swap_entries
        )

        parts = {
            name: _KeyPart(timeline.codes(name)[self.legs], _fingerprints(timeline.names(name)))
            for name in ("number", "carrier", "origin", "destination")
        }
        aircraft = np.concatenate([registration.values[:-1], swaps.values, [np.nan]])
        aircraft_codes = as_codes(aircraft)
        parts["registration"] = _KeyPart(aircraft_codes, _fingerprints(timeline.names("registration")))
        # Airlines register each type in a run, so a registration less its last digits stands in for the type.
        # A series is a registration less its last two digits, or else its last letter: N123SW gives N1SW.
        series = timeline.names("registration").str.replace(r"\d\d(\D*)$|\D$", "$1")
        parts["series"] = _KeyPart(aircraft_codes, _fingerprints(series))
        wave = as_codes(np.floor(period.local_sobt / WAVE_MIN))[self.legs]
        parts["hour"] = _KeyPart(np.where(wave < 0, -1, wave % _WAVES), np.append(np.arange(_WAVES) + 1, 0))

        numbered = in_threads(partial(self._numbered, parts), TABLES.values(), count=timeline.threads)
        keys, index = zip(*numbered, strict=True)
        self.distinct: dict[str, Ints] = dict(zip(TABLES, keys, strict=True))
        self.index: dict[str, Ints] = dict(zip(TABLES, index, strict=True))

    def _numbered(self, parts: dict[str, _KeyPart], table: Table) -> tuple[Ints, Ints]:
        """The table's distinct keys, and each assignment's place among them."""
        # Small codes are quicker to sort than keys, so a key is worked out only once for each combination of codes.
        combined = np.zeros(len(self.legs), np.int64)
        for name in table.keyed_by:
            combined *= len(parts[name].fingerprints)
            combined += parts[name].codes
        combinations, combination = distinct(combined)
        examples = one_row_of_each(combination, len(combinations))

        keys = np.ones(len(examples), np.int64)
        complete = np.ones(len(examples), bool)
        for name in table.keyed_by:
            fingerprints = parts[name].fingerprints[parts[name].codes[examples]]
            keys = keys * _MIXER + fingerprints
            complete &= fingerprints != 0
        distinct_keys, place = distinct(keys * complete)
        return distinct_keys, place[combination]

    def entries(self, rows: Ints, now: Floats) -> Ints:
        """The assignment that each of `rows` had at its minute in `now`."""
        return self._entry.at(rows, now).astype(np.int64)


class Flown:
    """The period's own legs as they count toward a history: each with the aircraft that left, and its quantities."""

    def __init__(self, period: Period, known_by: float = np.inf) -> None:
        timeline = period.timeline
        self.keys = period.cached(Keys, from_plan=True)
        self.rows = np.flatnonzero(period.holds | period.holds_arrival)
        # Each leg counts toward the aircraft that it had when its departure was reported.
        left_known = np.minimum(departure_known(timeline)[self.rows], known_by)
        self.entries = self.keys.entries(self.rows, left_known)
        self.scheduled = timeline.scheduled[self.rows]
        measured = period.cached(measures)
        self._measured = {
            name: self._clipped(measured.get(measure), low, high, known_by)
            for name, (measure, low, high) in QUANTITIES.items()
        }

    def weights(self, until: float) -> Floats:
        """How much each leg counts at the minute `until`."""
        return np.asarray(0.5 ** (np.maximum(until - self.scheduled, 0) / DAY_MIN / HALF_LIFE_DAYS))

    def tally(self, quantity: str, cell: Ints, cells: int, weights: Floats) -> Floats:
        """A row with the weighted count of the legs that have this quantity in each cell, and a row with its sum."""
        measured, values = self._measured[quantity]
        cell, weights = cell[measured], weights[measured]
        return np.array([np.bincount(cell, weights, cells), np.bincount(cell, weights * values, cells)], np.float32)

    def last_departure(self) -> float:
        """The latest scheduled time of a leg that is known to have left, or 0."""
        left, _ = self._measured["delay"]
        return float(self.scheduled[left].max(initial=0))

    def _clipped(self, measure: Measure | None, low: float, high: float, known_by: float) -> tuple[Ints, Floats]:
        """The places among `rows` of the legs whose measure was known, and its values."""
        if measure is None:
            return np.empty(0, np.int64), np.empty(0)
        measured = np.flatnonzero(measure.known[self.rows] <= known_by)
        return measured, np.clip(measure.minutes[self.rows[measured]], low, high)


def _no_keys() -> dict[str, Ints]:
    return {name: np.zeros(1, np.int64) for name in TABLES}


def _no_totals() -> dict[str, Floats]:
    return {name: np.zeros((len(table.quantities), 2, 1), np.float32) for name, table in TABLES.items()}


@dataclass(frozen=True)
class History:
    """For each table, sorted keys and their totals: `totals[quantity, 0, key]` is a count and `[..., 1, ...]` a sum."""

    keys: dict[str, Ints] = field(default_factory=_no_keys)
    totals: dict[str, Floats] = field(default_factory=_no_totals)
    until: float = 0
    """The minute at which a flight would have its full weight."""

    @classmethod
    def of(cls, period: Period, known_by: float = np.inf) -> "History":
        """The history of the period's own legs, as far as it was known by the minute `known_by`."""
        flown = Flown(period, known_by)
        until = flown.last_departure()
        weights = flown.weights(until)

        def totals_of(name: str) -> Floats:
            index, keys = flown.keys.index[name][flown.entries], flown.keys.distinct[name]
            totals = np.array([flown.tally(each, index, len(keys), weights) for each in TABLES[name].quantities])
            totals[..., keys == 0] = 0
            return totals

        all_totals = in_threads(totals_of, TABLES, count=period.timeline.threads)
        return cls(flown.keys.distinct, dict(zip(TABLES, all_totals, strict=True)), until)

    @classmethod
    def from_state(cls, state: State) -> "History":
        """A table's newer quantities stand at its end, and start empty in a model that was stored without them."""
        totals = {}
        for name, stored in state["totals"].items():
            newer = len(TABLES[name].quantities) - len(stored)
            totals[name] = np.pad(stored, ((0, newer), (0, 0), (0, 0))) if newer else stored
        return cls(state["keys"], totals, state["until"])

    def then(self, later: "History") -> "History":
        """Both together, with the older of them faded by the time between them."""
        if later.until < self.until:
            return later.then(self)
        faded = 0.5 ** ((later.until - self.until) / DAY_MIN / HALF_LIFE_DAYS)
        keys, totals = {}, {}
        for name, table in TABLES.items():
            all_keys, place = np.unique(np.append(self.keys[name], later.keys[name]), return_inverse=True)
            earlier_place, later_place = np.split(place, [len(self.keys[name])])
            total = np.zeros((len(table.quantities), 2, len(all_keys)), np.float32)
            total[..., later_place] = later.totals[name]
            total[..., earlier_place] += faded * self.totals[name]
            remembered = (total[:, 0].max(0) > FORGOTTEN) | (all_keys == 0)
            keys[name] = all_keys[remembered]
            totals[name] = total[..., remembered]
        return History(keys, totals, max(self.until, later.until))

    def totals_for(self, table: str, wanted: Ints) -> Floats:
        """The totals of the `wanted` keys. They are zero for a key that has no history."""
        totals = self._stored_totals(table, wanted)
        parts = TABLES[table].keyed_by
        if parts[:1] == ("carrier",):
            # A stored model may know a carrier by its ICAO code, while `wanted` has its IATA code.
            # A key is linear in its parts, so another spelling of the carrier moves it by a fixed step.
            steps = self._icao_steps * np.full(len(parts) - 1, _MIXER).prod()
            for step in steps:
                totals += self._stored_totals(table, wanted + step)
        return totals

    @cached_property
    def _icao_steps(self) -> Ints:
        """For each airline that a stored model knows by its ICAO code, that code's fingerprint less its IATA code's."""
        icao, iata = (_fingerprints(pl.Series(codes))[:-1] for codes in zip(*iata_codes().items(), strict=True))
        return np.asarray((icao - iata)[np.isin(icao + _MIXER, self.keys["carrier"])])

    def _stored_totals(self, table: str, wanted: Ints) -> Floats:
        keys = self.keys[table]
        place = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.asarray(self.totals[table][..., place] * (keys[place] == wanted))


def _fingerprints(names: pl.Series) -> Ints:
    """A number for each name that is the same in every file and on every machine; and 0 at the end, for none."""
    return np.frombuffer(b"".join(map(_digest, names.to_list())) + bytes(8), "<i8")


@lru_cache(100_000)
def _digest(name: str) -> bytes:
    return hashlib.blake2b(name.encode(), digest_size=8).digest()
