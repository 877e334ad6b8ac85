"""Each aircraft flies its legs in turn, and carries its delay from one to the next."""

from collections.abc import Mapping

import numpy as np
import simpy

from offblock.core.arrays import Floats
from offblock.core.progress import track
from offblock.ops.instants import DAY_MIN
from offblock.simulation import airline
from offblock.simulation.airline import HUB
from offblock.simulation.apron import Apron, Steps, vehicle_counts
from offblock.simulation.weather import Weather
from offblock.simulation.work import draw_work

TAXI_OUT_MIN, TAXI_IN_MIN = 13, 6
SLOT_NOTICE_MIN = 120


class Run:
    """What truly happened, as arrays over the timetable's legs. All chance is drawn before the first one leaves."""

    def __init__(
        self,
        *,
        days: int,
        aircraft: int,
        seed: int,
        first_midnight: float,
        apron: bool,
        extra_minutes: Mapping[str, float],
        extra_vehicles: Mapping[str, int],
    ) -> None:
        planning, skies, chance, handling, self.reporting = np.random.default_rng(seed).spawn(5)
        self.legs = legs = airline.timetable(aircraft, days, first_midnight, planning)
        self.weather = Weather(first_midnight, days, skies)
        self.cancelled_at = airline.cancellations(legs, self._severity_before(180, legs.origin), planning)
        self.flown, self.swapped_at = airline.swaps(legs, planning)
        self._draw(chance)
        self.work = draw_work(legs.of_type("size"), self.passengers, self.bags, extra_minutes, handling)

        self.inbound = np.full(len(legs), -1)
        self.ardt, self.aobt, self.atot, self.aldt, self.aibt = np.full((5, len(legs)), np.nan)
        self._env = simpy.Environment(first_midnight)
        self.apron = Apron(self._env, self.work, vehicle_counts(aircraft, extra_vehicles), self._icing)
        self._handled = (legs.origin == HUB) & apron
        in_order = np.argsort(legs.sobt, kind="stable")
        flying = in_order[np.isinf(self.cancelled_at[in_order])]
        for tail in range(aircraft):
            self._env.process(self._fly(flying[self.flown[flying] == tail].tolist()))
        for day in track(range(1, days + 1), "Simulating", unit="day"):
            self._env.run(first_midnight + day * DAY_MIN)
        self._env.run()

    def _draw(self, rng: np.random.Generator) -> None:
        legs, count = self.legs, len(self.legs)

        def rare(chance: float | Floats, mean_min: float) -> Floats:
            return np.where(rng.random(count) < chance, rng.exponential(mean_min, count), 0)

        self.passengers = np.round(legs.of_type("seats") * rng.beta(9, 2, count))
        self.bags = np.round(self.passengers * rng.uniform(0.5, 0.9, count))
        self.hitch_min = rare(0.07, 10) + rare(0.015, 60)
        self._turn_min = (legs.of_type("turn_min") - 8) * rng.lognormal(0, 0.12, count)
        self._punctual = legs.sobt + rng.normal(-6, 2.5, count)
        self._clearance, self._taxi_out, self._taxi_in = rng.gamma(2, 0.5, (3, count))
        self._air_min = (legs.sibt - legs.sobt - TAXI_OUT_MIN - TAXI_IN_MIN - 4) * rng.lognormal(0, 0.06, count)
        threat = self._severity_before(SLOT_NOTICE_MIN, legs.destination)
        regulated_min = rare(0.02 + 0.7 * threat, 1) * (15 + 40 * threat)
        self.ctot = np.where(regulated_min > 0, np.round(legs.sobt + TAXI_OUT_MIN + regulated_min), np.nan)
        self.diversion_min = np.where(rng.random(count) < 0.001 + 0.02 * threat**2, rng.uniform(80, 180, count), 0)

    def _severity_before(self, notice_min: float, airports: np.ndarray) -> Floats:
        severity: Floats = self.weather.severity[self.weather.hour(self.legs.sobt - notice_min), airports]
        return severity

    def _report(self, values: np.ndarray, airport: int, minute: float) -> float:
        return float(values[min(int(minute - self.weather.observed[0]) // 60, len(values) - 1), airport])

    def _icing(self, minute: float) -> bool:
        return bool(self._report(self.weather.icing, HUB, minute))

    def _fly(self, line: list[int]) -> Steps:
        env, legs, previous = self._env, self.legs, -1
        for leg in line:
            self.inbound[leg] = previous
            in_block = self.aibt[previous] if previous >= 0 else legs.sobt[leg] - 180
            yield env.timeout(max(in_block - env.now, 0))
            if self._handled[leg]:
                self._depart(leg, (yield self.apron.turn(leg, legs.sobt.item(leg))))
            else:
                ready = max(in_block + self._turn_min[leg], self._punctual[leg]) + self.hitch_min[leg]
                self._depart(leg, ready + 10 * self._report(self.weather.icing, legs.origin[leg], ready))
            previous = leg

    def _depart(self, leg: int, ready: float) -> None:
        here = self._report(self.weather.severity, self.legs.origin[leg], ready)
        cleared = max(ready, self.legs.sobt[leg] - 6) + self._clearance[leg] * (2 + 14 * here)
        off = self.ctot[leg] - TAXI_OUT_MIN if self.ctot[leg] - TAXI_OUT_MIN > cleared else cleared
        airborne = off + TAXI_OUT_MIN - 5 + self._taxi_out[leg] * (5 + 10 * here)
        overhead = airborne + self._air_min[leg]
        holding_min = 15 * self._report(self.weather.severity, self.legs.destination[leg], overhead)
        landed = overhead + holding_min + self.diversion_min[leg]
        self.ardt[leg], self.aobt[leg], self.atot[leg], self.aldt[leg] = ready, off, airborne, landed
        self.aibt[leg] = landed + TAXI_IN_MIN - 3 + 3 * self._taxi_in[leg]
