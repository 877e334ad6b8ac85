"""Drawing scenarios in which each flight's share equals its own forecast.

Left alone, the rule of `offblock.ops.replay` would drift away from the model, which knows far more than that rule does.
So each leg is drawn in two steps. The rule first says in *which* scenarios the leg is early and in which it is late.
The model's quantiles are then dealt out to the scenarios in that order, and say by *how much*. The own time and the
turn are finally set so that the rule gives exactly these times. A time at which the aircraft cannot be there is put
off, and by how much is kept; see `Scenarios.as_forecast`.
"""

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.special import ndtri

from offblock.core.arrays import Bools, Floats, Ints, first_known
from offblock.core.distribution import EDGES, Distribution
from offblock.core.workers import in_order, in_threads
from offblock.ops.replay import SHORTEST_TURN_MIN, leaves, with_its_aircraft
from offblock.outlook.forecasts import LegForecasts
from offblock.outlook.legs import Legs
from offblock.outlook.noise import Noise, SeededNoise
from offblock.outlook.recent_days import LEVELS, RecentDays, at_scores
from offblock.outlook.scenarios import MOST_MINUTES, Minutes, Scenarios, in_every_scenario, whole_minutes
from offblock.outlook.shocks import CANCELLED, LATE, SLOW_FLIGHT, Shocks

PIECE_LEGS = 2000
"""Whole lines are drawn together in pieces of about this many legs, so that the arrays stay in the cache."""

IN_GOOD_TIME_MIN = 10
"""An aircraft that is ready at most this long after SOBT leaves the own delay visible in the forecast."""

BLOCK_CORRECTION_MIN = 30
"""The in-block forecast may move a drawn arrival by at most this. More would give impossible flying times."""

SHORTEST_BLOCK_SHARE = 0.5
"""No flight takes less than this share of its scheduled time."""

LOST_AFTER_MIN = 60
"""Without a forecast of in-block, a flight that is overdue by this much is taken to have arrived unreported."""

CANCELLED_TOGETHER = 0.6
"""The share of a cancellation's chance part that the legs of one aircraft have in common: round trips go whole."""

TIE_BREAK_MIN = 0.3
"""Times that fall on the same minute are put in order by their scores, weighted by this."""


def draw_scenarios(
    legs: Legs,
    forecasts: LegForecasts,
    recent: RecentDays,
    count: int,
    seed: int | Noise,
    executor: Executor | None = None,
) -> Scenarios:
    """`count` scenarios. They are the same for one seed, whether drawn in this process or on a cluster."""
    noise = SeededNoise(np.random.default_rng(seed)) if isinstance(seed, int | np.integer) else seed
    late, slow, cancelling = (Shocks.draw(each, legs, recent, count, noise) for each in (LATE, SLOW_FLIGHT, CANCELLED))
    pieces = []
    for rows in _pieces(legs):
        own_noise = noise.for_legs(legs.table["id"][rows])
        shocks = late[rows], slow[rows], cancelling[rows]
        pieces.append(partial(_draw_piece, legs[rows], forecasts[rows], *shocks, own_noise))
    drawn = list(in_order(pieces, executor)) if executor else in_threads(lambda piece: piece(), pieces)
    return Scenarios.concat(drawn)


def _pieces(legs: Legs) -> Iterator[slice]:
    """Stretches of rows that split no line."""
    starts = np.unique(np.searchsorted(legs.line, legs.line[PIECE_LEGS::PIECE_LEGS]))
    return (slice(start, end) for start, end in pairwise([0, *starts.tolist(), len(legs)]))


def _in_turn(follows: Bools) -> list[Ints]:
    """The rows that wait for no other, then those that wait for these, and so on."""
    rows = np.arange(len(follows))
    depth = rows - np.maximum.accumulate(np.where(follows, 0, rows))
    return [np.flatnonzero(depth == level) for level in range(depth.max(initial=0) + 1)]


def _draw_piece(
    legs: Legs, forecasts: LegForecasts, late: Shocks, slow: Shocks, cancelling: Shocks, noise: Noise
) -> Scenarios:
    sampler = _Sampler(legs, forecasts, late, slow, cancelling, noise)
    sampler.draw_gone(np.flatnonzero(~legs.waiting))
    for rows in _in_turn(legs.follows):
        if len(waiting := rows[legs.waiting[rows]]):
            sampler.draw_departures(waiting)
            sampler.draw_blocks(waiting)
    sampler.draw_cancellations()
    return sampler.scenarios


@dataclass
class _Sampler:
    """Fills in `scenarios`, some legs at a time. A leg's inbound must be drawn before it."""

    legs: Legs
    forecasts: LegForecasts
    late: Shocks
    slow: Shocks
    cancelling: Shocks
    noise: Noise
    scenarios: Scenarios = field(init=False)

    def __post_init__(self) -> None:
        self.count = self.late.paths.shape[1]
        self.levels = even_levels(self.count)
        shape = (len(self.legs), self.count)
        own, turn, block, offblock, put_off = np.zeros((5, *shape), np.int16)
        self.scenarios = Scenarios(self.legs.follows, own, turn, block, np.zeros(shape, bool), offblock, put_off)

    def draw_gone(self, rows: Ints) -> None:
        """Legs that have left or are cancelled keep their known times. Only an arrival may still be open."""
        legs, forecasts = self.legs, self.forecasts
        left = first_known(forecasts.aobt, legs.sobt, legs.sibt)[rows]
        expected = first_known(forecasts.expected_in[rows], left)
        self.scenarios.own[rows] = self.scenarios.offblock[rows] = in_every_scenario(left)
        self.scenarios.block[rows] = in_every_scenario(expected - left)

        is_open = (legs.table["status"] == "departed").to_numpy()[rows]
        flying = rows[is_open]
        scores = self.slow.scores(flying, self._normals(flying, "block"))
        inblock = expected[is_open, None] + at_scores(forecasts.usual_overrun[flying], scores)
        awaited = expected[is_open] > -LOST_AFTER_MIN
        inblock[awaited] = np.maximum(inblock[awaited], 1)
        is_forecast = forecasts.has_inblock[flying]
        inblock[is_forecast] = self._dealt_out(forecasts.inblock[flying[is_forecast]], scores[is_forecast])
        self.scenarios.block[flying] = whole_minutes(inblock) - self.scenarios.offblock[flying]

    def draw_departures(self, rows: Ints) -> None:
        """Draw the off-block times of legs that are still to leave."""
        scenarios = self.scenarios
        scores = self.late.scores(rows, self._normals(rows, "own time"))
        usual_turn = at_scores(self.forecasts.usual_turn[rows], self._normals(rows, "turn"))
        turn = whole_minutes(usual_turn).clip(SHORTEST_TURN_MIN)
        is_linked = self.legs.linked[rows]
        if is_linked.any():
            self._draw_after_inbounds(rows[is_linked], scores[is_linked], turn[is_linked])
        others = rows[~is_linked]
        offblock = self._dealt_out(self.forecasts.offblock[others], scores[~is_linked])
        scenarios.own[others] = scenarios.offblock[others] = offblock
        # Such a leg keeps its forecast whatever the leg before does. Only a hold that outlasts the gap reaches it.
        on_ground = np.where(self.legs.follows[others, None], offblock - scenarios.inblock(others - 1), MOST_MINUTES)
        scenarios.turn[others] = np.minimum(turn[~is_linked], on_ground)

    def _draw_after_inbounds(self, rows: Ints, scores: Floats, turn: Minutes) -> None:
        scenarios = self.scenarios
        forecast = self.forecasts.offblock[rows]
        aircraft_in = scenarios.inblock(rows - 1)
        ready = aircraft_in + turn
        own = whole_minutes(at_scores(self._own_times(rows, forecast, ready), scores))
        by_rule = leaves(own, aircraft_in, turn) + np.float32(TIE_BREAK_MIN) * scores
        scheduled_turn = self.legs.sobt[rows, None] - self.legs.sibt[rows - 1, None]
        as_forecast = self._dealt_out(forecast, by_rule)
        offblock = with_its_aircraft(as_forecast, aircraft_in, turn, scheduled_turn)
        put_off = offblock - as_forecast
        # A leg whose aircraft is too late in most scenarios waits for it, as it does on the board.
        is_mostly_in_time = (put_off > 0).mean(axis=1, keepdims=True) < 0.5
        scenarios.put_off[rows] = put_off * is_mostly_in_time

        waits_for_aircraft = ready > own
        on_ground = offblock - aircraft_in
        scenarios.offblock[rows] = offblock
        scenarios.own[rows] = np.where(waits_for_aircraft, np.minimum(own, offblock), offblock)
        scenarios.turn[rows] = np.where(waits_for_aircraft, on_ground, np.minimum(turn, on_ground))

    def draw_blocks(self, rows: Ints) -> None:
        """Draw the times from off-block to in-block of legs whose off-block is drawn."""
        scheduled = np.nan_to_num(self.legs.sibt - self.legs.sobt)[rows].astype(np.float32)[:, None]
        scores = self.slow.scores(rows, self._normals(rows, "block"))
        block = scheduled + at_scores(self.forecasts.usual_overrun[rows], scores)

        is_forecast = self.forecasts.has_inblock[rows]
        by_rule = (self.scenarios.offblock[rows] - self.scenarios.put_off[rows] + block)[is_forecast]
        correction = self._dealt_out(self.forecasts.inblock[rows[is_forecast]], by_rule) - by_rule
        block[is_forecast] += correction.clip(-BLOCK_CORRECTION_MIN, BLOCK_CORRECTION_MIN)
        self.scenarios.block[rows] = whole_minutes(np.maximum(block, SHORTEST_BLOCK_SHARE * scheduled))

    def draw_cancellations(self) -> None:
        chance = self.forecasts.p_cancel
        self.scenarios.cancelled[chance >= 1] = True
        rows = np.flatnonzero((chance > 0) & (chance < 1))
        _, firsts, line_of_row = np.unique(self.legs.line[rows], return_index=True, return_inverse=True)
        own_part = (1 - CANCELLED_TOGETHER) ** 0.5 * self._normals(rows, "cancelled")
        own_part += CANCELLED_TOGETHER**0.5 * self._normals(rows[firsts], "line cancelled")[line_of_row]
        threshold = ndtri(1 - chance[rows]).astype(np.float32)
        self.scenarios.cancelled[rows] = self.cancelling.scores(rows, own_part) > threshold[:, None]

    def _own_times(self, rows: Ints, forecast: Distribution, ready: Minutes) -> Floats:
        """The quantiles, at LEVELS, of when each leg would leave if its aircraft were there early.

        A leg has left once both its own time has come and its aircraft is ready, so the chance of the first is the
        forecast's chance divided by the chance of the second. Where the aircraft will surely be late, the forecast
        hides the own time, and the carrier's usual own delay stands in.
        """
        sobt = self.legs.sobt[rows, None]
        times = quantiles_at(forecast, LEVELS)
        ready_share = _share_up_to(np.sort(ready, axis=1, kind="stable"), np.hstack([sobt + IN_GOOD_TIME_MIN, times]))
        in_good_time, ready_by_then = ready_share[:, :1], ready_share[:, 1:]
        own_share = np.minimum(LEVELS / np.maximum(ready_by_then, 1 / self.count), 1)
        own_share = np.minimum.accumulate(own_share[:, ::-1], axis=1)[:, ::-1]
        visible = _interpolated(LEVELS, own_share, times)

        usual = np.maximum(sobt + self.forecasts.usual_own_delay[rows], self.forecasts.earliest[rows, None])
        return np.asarray(in_good_time * visible + (1 - in_good_time) * np.minimum(usual, times), np.float32)

    def _dealt_out(self, forecast: Distribution, order: Floats) -> Minutes:
        """Each row's evenly spaced quantiles, with the smallest where `order` is smallest, and so on."""
        places = np.argsort(order, axis=1)
        places += np.arange(len(order))[:, None] * self.count
        dealt = np.empty(order.shape, np.int16)
        dealt.ravel()[places] = whole_minutes(quantiles_at(forecast, self.levels))
        return dealt

    def _normals(self, rows: Ints, purpose: str) -> Floats:
        return self.noise.of_legs(rows, purpose, self.count)


def even_levels(count: int) -> Floats:
    """The levels of `count` quantiles that stand for equally likely outcomes."""
    return (np.arange(count) + 0.5) / count


def quantiles_at(forecast: Distribution, levels: Floats) -> Floats:
    """A row for each forecast and a column for each level."""
    edges = np.maximum(forecast.origin[:, None] + EDGES, forecast.floor[:, None])
    reached = np.zeros(edges.shape)
    np.cumsum(forecast.mass, axis=1, out=reached[:, 1:])
    return _interpolated(levels, reached, edges)


def _interpolated(levels: Floats, shares: Floats, values: Floats) -> Floats:
    """For each row, the values at `levels` on the line through its rising `shares` and its `values`."""
    if not len(shares):
        return np.empty((0, len(levels)))
    # Shares lie between 0 and 1, so rows that are set 2 apart can all be searched in one call.
    apart = 2.0 * np.arange(len(shares))[:, None]
    within = np.clip(levels, shares[:, :1], shares[:, -1:])
    within += apart
    return np.asarray(np.interp(within, (shares + apart).ravel(), values.ravel()))


def _share_up_to(ascending: Minutes, limits: Floats) -> Floats:
    """For each row, the share of its sorted values that are at most each of its `limits`."""
    rows, count = ascending.shape
    # The values have 16 bits, so rows that are set this far apart can all be searched in one call.
    apart = np.arange(rows, dtype=np.int32)[:, None] << 16
    found = np.searchsorted((ascending + apart).ravel(), whole_minutes(limits) + apart, "right")
    return np.asarray(found / count - np.arange(rows)[:, None])
