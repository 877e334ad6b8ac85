"""A model whose forecasts of single flights allow for disruptions. The command, the service and the board all use it.

A leg keeps the plain model's forecast in each scenario in which no disruption changes it, and takes the scenario's
time in the others. So a leg that they never reach has exactly the plain forecast.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from threading import Lock
from typing import TYPE_CHECKING, Self
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl
from cachetools import LRUCache

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.memo import Memo
from offblock.core.modelfile import State
from offblock.forecast.cases import LONGEST_LEAD_MIN, Cases, Period
from offblock.forecast.days import Days
from offblock.forecast.drawn import PartlyDrawn
from offblock.forecast.events import Event
from offblock.forecast.moments import period_for, visible_span
from offblock.forecast.off_block import predict_off_block
from offblock.forecast.protocol import AllowedFor, Model, Prediction, Settings
from offblock.forecast.reasons import NOTABLE_MIN
from offblock.ops.instants import time_of
from offblock.ops.standards import MinimumTurns
from offblock.ops.timeline import PLAIN_TAXI_IN_MIN, Timeline
from offblock.outlook.disruptions import Disruptions
from offblock.outlook.held_legs import SCENARIOS, HeldLegs, Holds, holds_at
from offblock.outlook.recent_days import recent_days_by_the_hour
from offblock.outlook.sampling import even_levels, quantiles_at
from offblock.outlook.scenarios import where_flown

if TYPE_CHECKING:
    from offblock.handling.readiness.model import ReadyModel

NEAR_HOURS = 12
FAR_HOURS = LONGEST_LEAD_MIN // 60
"""A leg that is due within NEAR_HOURS is flown among the legs of those hours, and a later one among those of FAR_HOURS.
Its figures thus do not depend on how far ahead anybody asked."""

LOST = 0.5
"""From this chance of being cancelled by a disruption, that is the flight's reason, with no minutes."""

TAXI_MIN = (3, 60)
TAXI_LEVELS = (0.05, 0.95)
"""A held leg taxis for the gap between two of its plain forecasts. Their tails are too uncertain to be subtracted."""

INSTANTS_KEPT = 16

_LEVELS = even_levels(SCENARIOS)


class DisruptedModel(Model):
    """The fitted model `plain`, if nobody acts on the disruptions. Each instant asked about costs one drawing."""

    def __init__(self, plain: Model, disruptions: Disruptions, turns: MinimumTurns) -> None:
        self.plain = plain
        self.disruptions = disruptions
        self.turns = turns
        self._lock = Lock()
        self._kept = WeakKeyDictionary[Timeline, LRUCache[tuple[datetime, float], Memo[None, Holds]]]()

    def predict(self, cases: Cases, *, explain: bool = False) -> Prediction:
        plain = self._plain_prediction(cases, explain=explain)
        on_stand = ~cases.timeline.gone(cases.rows, cases.now)
        held = [*self._held(cases, np.where(on_stand, cases.rows, -1))]
        prediction = self._with_holds(plain, cases, held) if held else plain
        if cases.event is Event.OFFBLOCK:
            prediction = self._with_held_inbounds(prediction, cases)
        return prediction

    def allowed_for(self, cases: Cases) -> AllowedFor:
        hours = float(_hours_flown(cases, cases.rows).max())
        limits = self.holds(cases.period, time_of(cases.now[0]), hours).limits
        return AllowedFor(limits.allowed_for, limits.cautions)

    def holds(self, period: Period, now: datetime, hours: float) -> Holds:
        """What the disruptions do to the departures of these hours. It is kept for as long as the period's timeline."""
        with self._lock:
            kept = self._kept.setdefault(period.timeline, LRUCache(INSTANTS_KEPT))
            # Each drawing has a memo of its own, so that only those who want the same one wait for it.
            memo = kept.setdefault((now, hours), Memo())
        return memo.get(None, partial(self.draw_holds, period, now, hours))

    def draw_holds(self, period: Period, now: datetime, hours: float) -> Holds:
        period = _seeing(period, now, hours)
        recent_days = partial(recent_days_by_the_hour, period, now, self.turns)
        return holds_at(self.plain, period, now, hours, self.disruptions, self.turns, recent_days)

    def _held(self, cases: Cases, rows: Ints) -> Iterator[tuple[Ints, HeldLegs, Ints]]:
        """Of the cases whose leg in `rows` is held: their places, a set of held legs, and their places in that."""
        hours = np.where(rows < 0, np.nan, _hours_flown(cases, rows))
        for now, ahead in sorted({*zip(cases.now[rows >= 0].tolist(), hours[rows >= 0].tolist(), strict=True)}):
            if legs := self.holds(cases.period, time_of(now), ahead).legs:
                places = legs.places_in(cases.timeline)[rows]
                if len(chosen := np.flatnonzero((cases.now == now) & (hours == ahead) & (places >= 0))):
                    yield chosen, legs, places[chosen]

    def _with_holds(self, plain: Prediction, cases: Cases, held: list[tuple[Ints, HeldLegs, Ints]]) -> Prediction:
        rows = np.concatenate([chosen for chosen, _, _ in held])
        outcomes = [self._delays(plain[chosen], cases[chosen], legs, places) for chosen, legs, places in held]
        delay = PartlyDrawn.of(plain.delay, rows, np.concatenate(outcomes))
        facts = pl.concat(legs.table[places] for _, legs, places in held)

        p_dropped = facts["p_dropped"].to_numpy()
        p_cancel = plain.cancellation_chance(cases).astype(float)
        p_cancel[rows] = 1 - (1 - p_cancel[rows]) * (1 - p_dropped)
        ready = plain.ready
        if ready is not None:
            ready = ready.copy()
            held_until = facts["ready"].to_numpy() - cases.sobt[rows]
            ready[rows] = np.where(held_until > ready[rows], held_until, ready[rows])
        # A flight that would have been early is still not held for more minutes than it is late.
        added_min = (delay.median() - plain.delay.median().clip(0))[rows]
        named = _named(len(cases), rows, facts, added_min, p_dropped >= LOST)
        return replace(plain, delay=delay, p_cancel=p_cancel, ready=ready, disruption=named)

    def _with_held_inbounds(self, prediction: Prediction, cases: Cases) -> Prediction:
        is_on_stand = (cases.inbound >= 0) & ~cases.timeline.gone(cases.inbound, cases.now)
        for chosen, legs, places in self._held(cases, np.where(is_on_stand, cases.inbound, -1)):
            in_block = prediction.in_block_of(cases).copy()
            moved_to = legs.table["in_block"].to_numpy()[places]
            in_block[chosen] = np.where(np.isnan(moved_to), in_block[chosen], moved_to)
            prediction = replace(prediction, in_block=in_block)
        return prediction

    def _delays(self, plain: Prediction, cases: Cases, legs: HeldLegs, places: Ints) -> Floats:
        """Each case's equally likely delays, if it operates."""
        times = legs.inblock if cases.event.is_arrival else legs.offblock
        held = times.minutes[places] + (legs.zero - cases.due[:, None]) + self._taxi_min(plain, cases)
        held = np.maximum(held, plain.delay.floor[:, None])
        delays = np.where(times.is_changed[places], held, quantiles_at(plain.delay, _LEVELS))
        return where_flown(delays, times.dropped[places])

    def _taxi_min(self, plain: Prediction, cases: Cases) -> Floats | float:
        """The minutes from off-block to take-off or, below zero, from in-block to landing."""
        if cases.event in (Event.OFFBLOCK, Event.INBLOCK):
            return 0
        if cases.event is Event.LANDING and Event.INBLOCK not in self.plain.events:
            return -PLAIN_TAXI_IN_MIN
        on_stand = replace(cases, event=Event.INBLOCK if cases.event.is_arrival else Event.OFFBLOCK)
        levels = _LEVELS.clip(*TAXI_LEVELS)
        gap = quantiles_at(plain.delay, levels) - quantiles_at(self._plain_prediction(on_stand).delay, levels)
        return np.asarray(-(-gap).clip(*TAXI_MIN) if cases.event.is_arrival else gap.clip(*TAXI_MIN))

    def _plain_prediction(self, cases: Cases, *, explain: bool = False) -> Prediction:
        if cases.event is Event.OFFBLOCK:
            return predict_off_block(self.plain, cases, explain=explain)
        return self.plain.predict(cases, explain=explain)

    @property
    def events(self) -> tuple[Event, ...]:
        """Legs are held on stand, so off-block is among them also where the plain model has only learned take-offs."""
        learned = self.plain.events
        return (Event.OFFBLOCK, *learned) if learned[0] is Event.TAKEOFF else learned

    @property
    def handling(self) -> "ReadyModel | None":
        return self.plain.handling

    @property
    def own_column_names(self) -> tuple[str, ...]:
        return self.plain.own_column_names

    @property
    def reads_weather(self) -> bool:
        return self.plain.reads_weather

    def disruption(self, cases: Cases) -> float | None:
        return self.plain.disruption(cases)

    def update(self, days: Days) -> Self:
        return type(self)(self.plain.update(days), self.disruptions, self.turns)

    def state(self) -> State:
        """The disruptions are no part of what was learned."""
        return self.plain.state()

    @classmethod
    def fit(cls, days: Days, settings: Settings) -> Self:
        raise TypeError("Fit the plain model.")

    @classmethod
    def from_state(cls, state: State) -> Self:
        raise TypeError("Load the plain model.")


def _hours_flown(cases: Cases, rows: Ints) -> Floats:
    return np.where(cases.timeline.sobt[rows] - cases.now > 60 * NEAR_HOURS, FAR_HOURS, NEAR_HOURS)


def _seeing(period: Period, now: datetime, hours: float) -> Period:
    """The period or, if it lacks legs that forecasts of these hours can see, one of the same record that has them."""
    own, whole = period.timeline.ops.span, period.record.span
    if own and whole and own[1] < min(whole[1], visible_span(now, hours)[1]):
        return period_for(period.record, now, now, hours)
    return period


def _named(cases: int, rows: Ints, facts: pl.DataFrame, added_min: Floats, is_lost: Bools) -> pl.DataFrame:
    """`Prediction.disruption`, where the `rows` of so many cases have these causes."""
    is_named = is_lost | (added_min >= NOTABLE_MIN)
    minutes = pl.Series(np.where(is_lost, np.nan, added_min.round()), nan_to_null=True).cast(pl.Int64)
    named = facts.select(reason_code="kind", reason_min=minutes, reason_subject="subject").filter(is_named)
    place = np.full(cases, len(named))
    place[rows[is_named]] = np.arange(len(named))
    return pl.concat([named, named.clear(1)])[place]
