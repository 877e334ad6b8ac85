"""How many of a resource are busy in each minute of each scenario."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Ints
from offblock.core.messages import Message
from offblock.planning.resources.icing import Icing
from offblock.planning.resources.movements import Movements
from offblock.planning.resources.needs import SPREADS_REACHED, Need
from offblock.readers.layouts.headers import key, listed

QUARTER_MIN = 15
MOST_TYPES_NAMED = 8

_OF_AIRCRAFT = ("aircraft_type", "size_code")


@dataclass(frozen=True)
class Traffic:
    """The flights of one direction, and which of them each need is for."""

    movements: Movements
    minutes: int
    """The length of the plan."""

    def flights_of(self, needs: Sequence[Need]) -> list[Bools]:
        """For each need, the flights that it fits and that no narrower one does."""
        fitting = [self._fits(need) for need in needs]
        used = [(need, fits) for need, fits in zip(needs, fitting, strict=True) if fits.any()]
        flights = []
        for need, fits in zip(needs, fitting, strict=True):
            narrower = [other_fits for other, other_fits in used if need.gives_way_to(other)] if fits.any() else []
            flights.append(fits & ~np.any(narrower, axis=0))
        return flights

    def cautions(self, needs: Sequence[Need]) -> list[Message]:
        """Of flights that get none of a resource, only because of their aircraft or of a value that the log lacks."""
        if not needs:
            return []
        served = np.any([self._fits(need) for need in needs], axis=0)
        might_fit = np.any([self._might_fit(need) for need in needs], axis=0)
        is_in_plan = (self.movements.actual > 0) & (self.movements.actual < self.minutes) & self.movements.operates
        left_out = self.movements.table.filter(might_fit & ~served & is_in_plan.any(axis=1))
        if left_out.is_empty():
            return []
        columns = sorted({name for need in needs for name in need.conditions})
        about = {"resource": needs[0].resource, "count": len(left_out)}
        if lacking := [name for name in columns if left_out[name].has_nulls()]:
            if set(lacking) <= {"stand", "remote_stand"}:
                return [Message("resources.flights_lack_stand", **about)]
            return [Message("resources.flights_lack_value", columns=listed(lacking), **about)]
        aircraft = left_out.select(pl.coalesce(name for name in _OF_AIRCRAFT if name in columns)).to_series()
        names = listed(aircraft.unique().sort().to_list(), MOST_TYPES_NAMED)
        return [Message("resources.aircraft_not_listed", names=names, **about)]

    def _fits(self, need: Need) -> Bools:
        fits = np.ones(len(self.movements.table), bool)
        for name, values in need.conditions.items():
            fits &= self._has(name, values)
        return fits

    def _might_fit(self, need: Need) -> Bools:
        fits = np.ones(len(self.movements.table), bool)
        for name, values in need.conditions.items():
            if name not in _OF_AIRCRAFT:
                fits &= self._has(name, values) | self.movements.table[name].is_null().to_numpy()
        return fits

    def _has(self, name: str, values: frozenset[str | bool]) -> Bools:
        has = np.array([value in values for value in self._spelled[name]], bool)
        # Some tables give the size code in the column of types.
        return has | self._has("size_code", values) if name == "aircraft_type" else has

    @cached_property
    def _spelled(self) -> dict[str, list[object]]:
        return {
            column.name: [key(value) if isinstance(value, str) else value for value in column]
            for column in self.movements.table
        }


def busy(needs: Sequence[Need], traffic: Traffic, icing: Icing | None, random: np.random.Generator) -> Ints:
    """A row for each minute and a column for each scenario. `icing` is needed if a need follows the weather."""
    movements, minutes = traffic.movements, traffic.minutes
    scenarios = movements.operates.shape[1]
    changes = np.zeros((minutes + 1, scenarios), np.int32)
    for need, flights in zip(needs, traffic.flights_of(needs), strict=True):
        happens = movements.operates[flights]
        anchor = (movements.scheduled if need.anchor.is_scheduled else movements.actual)[flights]
        start = np.broadcast_to(anchor.astype(np.int32) + need.start_min, happens.shape)
        if need.spread_min:
            strays = random.standard_normal(happens.shape).clip(-SPREADS_REACHED, SPREADS_REACHED)
            start = start + np.rint(need.spread_min * strays).astype(np.int32)
        if need.share < 1:
            happens = happens & (random.random(happens.shape) < need.share)
        if need.when_wintry:
            assert icing is not None
            happens = happens & icing.is_wintry(start)
        # Work that does not happen is put after the plan's end.
        start = np.where(happens, start, minutes)
        end = start + need.minutes
        if need.until_offblock:
            end = movements.leaves[flights].clip(start, end)
        _add_at(changes, start, need.count)
        _add_at(changes, end, -need.count)
    for minute in range(1, minutes):  # This is several times as quick as `cumsum` down the columns.
        changes[minute] += changes[minute - 1]
    return changes[:minutes]


def _add_at(changes: Ints, times: Ints, count: int) -> None:
    """Add `count` at each time of each scenario. Times outside the rows of `changes` go to the first or the last."""
    scenarios = changes.shape[1]
    cells = times.clip(0, len(changes) - 1)
    cells *= scenarios
    cells += np.arange(scenarios, dtype=cells.dtype)
    np.add.at(changes.ravel(), cells.ravel(), changes.dtype.type(count))


def by_quarter(by_minute: Ints) -> Ints:
    """The most in each quarter-hour."""
    return np.asarray(by_minute.reshape(-1, QUARTER_MIN, *by_minute.shape[1:]).max(axis=1))


def at_level(counts: Ints, level: float) -> Ints:
    """For each row, the least whole number that is enough in this share of its scenarios."""
    scenarios = counts.shape[1]
    shares = np.arange(1, scenarios + 1) / scenarios
    return np.sort(counts, axis=1)[:, np.searchsorted(shares, level)]
