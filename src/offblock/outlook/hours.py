"""The clock hours that have a rate, and how full each is."""

import numpy as np

from offblock.core.arrays import Bools, Ints
from offblock.outlook.limits import HOUR_MIN, Limits, Movement
from offblock.outlook.routing import Flown, Routing
from offblock.outlook.spans import Span, Spans


class Hours:
    """The places that are left in the hours of one movement, in each scenario."""

    def __init__(self, routing: Routing, limits: Limits, movement: Movement) -> None:
        rates = (rate for rate in limits.rates if rate.movement == movement)
        spans = (Span(rate.airport, rate.hour_start, rate.hour_start + HOUR_MIN, rate.most) for rate in rates)
        self.is_arrival = movement == Movement.ARRIVAL
        self.spans = Spans(spans, routing.destination if self.is_arrival else routing.origin)
        self.left = np.repeat(self.spans.value[:, None], routing.own.shape[1], axis=1)
        self.block = routing.block
        self.retimed_sibt = routing.retimed_sibt if self.is_arrival else None

    def hour_of(self, legs: Ints, columns: Ints, offblock: Ints) -> tuple[Ints, Bools]:
        """For legs that leave at these times, the place of their hour, and whether it has a rate at all."""
        time = offblock + self.block[legs, columns] if self.is_arrival else offblock
        hour = self.spans.next(legs, time)
        return hour, self.spans.start[hour] <= time

    def take(self, legs: Ints, columns: Ints, offblock: Ints) -> None:
        if self.spans:
            hour, has_rate = self.hour_of(legs, columns, offblock)
            np.subtract.at(self.left, (hour[has_rate], columns[has_rate]), 1)

    def have_queues(self, flown: Flown) -> Bools:
        """For each hour and scenario, whether a flight had to wait for its end."""
        legs, columns = np.nonzero(flown.met_full_hour & ~flown.cancelled)
        hour, has_rate = self.hour_of(legs, columns, flown.offblock[legs, columns] - 1)
        has_queue = np.zeros(self.left.shape, bool)
        has_queue[hour[has_rate], columns[has_rate]] = True
        return has_queue & (self.left <= 0)

    def past_full_hour(self, legs: Ints, columns: Ints, offblock: Ints) -> Ints:
        hour, has_rate = self.hour_of(legs, columns, offblock)
        is_full = has_rate & (self.left[hour, columns] <= 0)
        if self.retimed_sibt is not None:
            is_full |= has_rate & (self.spans.end[hour] <= self.retimed_sibt[legs])
        next_hour = self.spans.end[hour] - (self.block[legs, columns] if self.is_arrival else 0)
        return np.where(is_full, next_hour, offblock)
