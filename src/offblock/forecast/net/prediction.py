"""From `net`'s networks to a prediction of one batch of cases."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from offblock.core.arrays import Floats, Ints
from offblock.core.distribution import Distribution
from offblock.forecast.cases import Cases
from offblock.forecast.events import Event
from offblock.forecast.features.context import Context
from offblock.forecast.features.departure import departure_view
from offblock.forecast.features.journey import journey_view
from offblock.forecast.features.view import View
from offblock.forecast.net.composition import added
from offblock.forecast.net.drivers import CONDITIONS, conditions_seen, departure_drivers, journey_drivers
from offblock.forecast.net.early_tail import without_early_tail
from offblock.forecast.net.network import Network, distribution_of
from offblock.forecast.net.swaps import Alternatives
from offblock.forecast.protocol import Prediction
from offblock.forecast.reasons import Reason
from offblock.handling.readiness.model import ReadyModel

UNFAMILIAR_FLIGHTS = 3
UNFAMILIAR_WIDENING = 1.2
"""Where a carrier has fewer flights than this in an airport's history, a fitted model has its outputs divided by
this, which widens its ranges. `base` has learned for itself how far to widen them."""


@dataclass(frozen=True)
class Predictor:
    context: Context
    departure: Network
    handling: ReadyModel | None
    widen_unfamiliar: bool
    explain: bool
    corrected: Callable[[Cases, Distribution], Distribution] | None = None
    """Takes the carriers' errors out of a forecast of off-block."""

    def off_block(self, cases: Cases) -> Prediction:
        """The prediction of off-block, for cases of any event whose flights are on stand."""
        learned = self.departure.scaling.names
        view = departure_view(self.context, cases, self.handling, explain=self.explain, learned=learned)
        inputs = self.departure.inputs(view)
        unfamiliar = self.widen_unfamiliar & (view.features["habit.carrier_airport.count"] < UNFAMILIAR_FLIGHTS)
        seen = conditions_seen(view) if self.explain else {}
        view.features.clear()  # The later steps can use their memory.
        widening = np.where(unfamiliar, UNFAMILIAR_WIDENING, 1)
        delay = distribution_of(self.departure.outputs(inputs), view, widening)
        if cases.event is Event.OFFBLOCK and (view.floor < cases.floor).any():
            delay = Distribution.above(np.maximum(view.floor, cases.floor), delay.mass, delay.origin)
        delay = without_early_tail(delay, np.nan_to_num(cases.known("sobt") - cases.sobt))
        alternatives = Alternatives.of(self.context, cases, view.rotation)
        delay = alternatives.mixed_into(delay)
        median = delay.quantile(0.5)

        def medians_without(rows: Ints) -> dict[Reason, Floats]:
            scaling = self.departure.scaling
            some_inputs = inputs.take(rows, 1)
            is_in_use = some_inputs.any(1) & ~scaling.flags
            behind = {reason: scaling.of_kind(*kinds) & is_in_use for reason, kinds in CONDITIONS.items()}
            left_out = {reason: which for reason, which in behind.items() if which.any()}
            all_outputs = self.departure.outputs_without(some_inputs, list(left_out.values()))
            some = View({}, view.anchor[rows], view.floor[rows], view.hold[rows])
            medians = (distribution_of(outputs, some, widening[rows]).quantile(0.5) for outputs in all_outputs)
            return dict(zip(left_out, medians, strict=True))

        in_block = view.rotation.in_block
        return Prediction(
            delay=self.corrected(cases, delay) if self.corrected else delay,
            drivers=departure_drivers(cases, view, median, medians_without, seen) if self.explain else {},
            ready=view.ready,
            task=view.readiness.task if view.readiness else None,
            in_block=in_block.round(),
            p_cancel=alternatives.p_cancel,
        )

    def later_event(self, cases: Cases, journey: Network) -> Prediction:
        """A flight under way is forecast by the journey network alone. For one on stand, that is added to off-block."""
        view = journey_view(self.context, cases)
        delay = distribution_of(journey.outputs(journey.inputs(view)), view)
        view.features.clear()
        leaves_late = view.leg.off_block.time - cases.sobt
        drivers: dict[str, Floats] = {reason: np.zeros(len(cases)) for reason in Reason} if self.explain else {}
        task = pl.repeat(None, len(cases), dtype=pl.String, eager=True)

        p_cancel = np.zeros(len(cases))
        rows = np.flatnonzero(view.on_stand)
        if len(rows):
            waiting = cases[rows]
            departure = self.off_block(waiting)
            from_due = replace(departure.delay, origin=departure.delay.origin + np.round(waiting.sobt - waiting.due))
            whole = added(from_due, delay[rows], waiting.floor)
            delay.mass[rows], delay.origin[rows] = whole.mass, whole.origin
            delay = Distribution(delay.mass, delay.origin, cases.floor)
            leaves_late[rows] = departure.delay.median()
            p_cancel[rows] = departure.p_cancel
            for reason, minutes in departure.drivers.items():
                drivers[reason][rows] = minutes
            if departure.task is not None:
                task = task.scatter(rows, departure.task)

        if self.explain:
            for reason, minutes in journey_drivers(cases, view, delay.median(), leaves_late).items():
                drivers[reason] += minutes
        return Prediction(delay, drivers, task=task, p_cancel=p_cancel)
