"""Values that send a flight to review or force its level, whatever the model makes of it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints
from offblock.risk.factors import FEW_VALUES, UNSEEN
from offblock.risk.levels import MAX_LEVELS, Level
from offblock.risk.rules import LARGEST, Rule
from offblock.risk.sample import Sample

MISSING = -math.inf
# A factor with many values has some that only risky flights had, by luck. These are the chances accepted.
LUCKY_CATEGORY = 0.05
LUCKY_TAIL = 0.001


class Watch(NamedTuple):
    text: str
    factor: int
    low: float
    high: float
    up_to_level: int = MAX_LEVELS
    """A flight above this level needs no review on this account."""
    forced_level: int = 0


@dataclass(frozen=True)
class Watches:
    texts: list[str]
    factor: Ints
    low: Floats
    high: Floats
    up_to_level: Ints
    forced_level: Ints

    @classmethod
    def of(cls, sample: Sample, kept: list[int], rules: list[Rule], levels: list[Level]) -> Self:
        needed = {*kept, *(rule.factor for rule in rules)}
        watches = [
            Watch(f"rule {text} makes it at least {levels[level]}", factor, low, high, forced_level=level)
            for text, factor, low, high, level in rules
        ]
        for factor in range(len(sample.factors)):
            watches += _unknowns(sample, factor, needed=factor in needed)
            # The model weighs a kept factor itself; the watch only stops it passing as the lowest level.
            up_to_level = 0 if factor in kept else MAX_LEVELS
            watches += [watch._replace(up_to_level=up_to_level) for watch in _dangers(sample, factor)]
        texts, *arrays = zip(*watches, strict=True)
        return cls(list(texts), *map(np.array, arrays))

    def met(self, values: Floats) -> Bools:
        """For each flight, whether it meets each watch."""
        watched = np.fmax(values, MISSING)[:, self.factor]
        return (self.low <= watched) & (watched <= self.high)


def _unknowns(sample: Sample, place: int, *, needed: bool) -> Iterator[Watch]:
    """A gap in a factor that the model needs, and a value unlike any past flight's."""
    factor, seen = sample.factors[place], np.unique(sample.known(place))
    if needed:
        yield Watch(f"{factor.name} is missing", place, MISSING, MISSING)
    elif not len(seen) or (factor.kind == "category" and len(seen) > FEW_VALUES):
        return
    text, up_to_level = f"{factor.name} has a value not seen in training", MAX_LEVELS if needed else 0
    if factor.kind != "number":
        absent = sorted({*factor.numbers, UNSEEN} - set(seen))
        yield from (Watch(text, place, number, number, up_to_level) for number in absent)
    elif not len(seen):
        yield Watch(text, place, -LARGEST, UNSEEN, up_to_level)
    else:
        margin = (seen[-1] - seen[0]) / 2 if len(seen) > FEW_VALUES else 0
        yield Watch(text, place, -LARGEST, math.nextafter(seen[0] - margin, MISSING), up_to_level)
        yield Watch(text, place, math.nextafter(seen[-1] + margin, UNSEEN), UNSEEN, up_to_level)


def _dangers(sample: Sample, place: int) -> Iterator[Watch]:
    """Values that no flight of the lowest level had."""
    factor, known = sample.factors[place], ~np.isnan(sample.values[:, place])
    values, levels = sample.values[known, place], sample.levels[known]
    safe, seen, at_least = values[levels == 0], np.unique(values), sample.shares()[::-1].cumsum()[::-1]

    def luck(flights: Bools) -> float:
        return float(at_least[levels[flights].min()] ** flights.sum())

    if factor.kind != "number" or len(seen) <= FEW_VALUES:
        for value in np.setdiff1d(seen, safe):
            if len(seen) <= FEW_VALUES or luck(values == value) <= LUCKY_CATEGORY:
                yield Watch(f"{factor.name} = {factor.text(value)} was seen only on risky flights", place, value, value)
        return
    for side, word in (1, "more"), (-1, "less"):
        if len(safe) and (beyond := side * values > (side * safe).max()).any():
            far = side * values > (side * safe).max() + np.ptp(safe) / 2
            if (tail := beyond if luck(beyond) <= LUCKY_TAIL else far).any():
                limit = side * (side * values[tail]).min()
                text = f"{factor.name} of {limit:g} or {word} was seen only on risky flights"
                yield Watch(text, place, min(limit, side * LARGEST), max(limit, side * LARGEST))
