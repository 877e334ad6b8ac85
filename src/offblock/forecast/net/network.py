"""One ensemble of networks, with the scaling of its inputs and a sample of the cases that it has learned from."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.distribution import BINS, Distribution
from offblock.core.errors import OffblockError
from offblock.core.modelfile import State
from offblock.core.workers import in_threads
from offblock.forecast.features.milestones import BOARDING_INPUT
from offblock.forecast.features.scaling import Scaling
from offblock.forecast.features.view import OPTIONAL, SHARP, View
from offblock.forecast.net import perceptron
from offblock.forecast.net.examples import Examples, RawExamples, sample_of_inputs, whole_minutes
from offblock.forecast.net.perceptron import Ensemble, Layers
from offblock.forecast.net.schedules import Schedule
from offblock.forecast.net.training import Plan, held_weights, mean_crps, trained

UNLIKE_RATE = 8
"""Pretrained weights learn this many times as fast from a log that is unlike the ones they know."""

TRIAL_STEPS = 120
TRIAL_CASES = 60_000
TRIAL_HELD_OUT = 0.3
"""A trial of that rate takes at most these steps and cases, and is judged on this latest share of the examples."""

BOARDING_RATE = 3.5e-4
BOARDING_STEPS = 60
FEWEST_BOARDING_CASES = 300
"""`boarding_layers` learn at that rate for at least that many steps, if this many examples have begun to board."""

CASES_PER_PASS = 1000
"""The hidden layers of this many cases stay in the processor's cache."""

WEATHER_BLUR = 0.3
"""Weather is blurred by this share of the other inputs' blur, since a few stormy days must be enough to learn from."""


@dataclass(frozen=True, eq=False)
class Network:
    scaling: Scaling
    layers: Layers
    remembered: Examples | None = None
    """Old cases. An update trains on these beside the new ones, so that it does not forget."""
    boarding_layers: Layers | None = None
    """A copy of `layers` for flights that have begun to board, which has learned further from those alone.

    What follows boarding is a habit of the airport, and a few dozen flights show it. At the rate that it takes to learn
    that, the earlier moments would learn the log's chance delays by heart.
    """

    @classmethod
    def untrained(cls, raw: list[RawExamples], members: int, units: int, seed: int) -> Self:
        """An ensemble for these examples' inputs, which forecasts the same distribution for every case."""
        scaling = Scaling().extended(sample_of_inputs(raw))
        bins = Examples.take_from(raw[:: 1 + len(raw) // 20], Scaling()).bins
        shares = (np.bincount(bins, minlength=BINS) + 1) / len(bins)
        sizes = [len(scaling.names), units, units]
        return cls(scaling, perceptron.initial(members, sizes, np.log(shares), np.random.default_rng(seed)))

    def trained(self, raw: list[RawExamples], schedule: Schedule, most_remembered: int) -> "Network":
        """A network that has also learned from `raw`, which is emptied. It takes up the inputs that are new to it."""
        scaling = self.scaling.extended(sample_of_inputs(raw))
        is_new = np.arange(len(scaling.names)) >= len(self.scaling.names)
        first = self.layers[0] | {"weights": np.pad(self.layers[0]["weights"], ((0, 0), (0, is_new.sum()), (0, 0)))}
        fresh = Examples.take_from(raw, scaling)
        old = self.remembered.widened(len(is_new)) if self.remembered else None
        examples = fresh.joined(old) if old else fresh

        start = [first, *self.layers[1:]]
        plan = _plan(schedule, scaling, is_new, len(examples))
        if schedule.trial_margin is not None:
            faster = replace(schedule, learning_rate=schedule.learning_rate * UNLIKE_RATE)
            fast_plan = _plan(faster, scaling, is_new, len(examples))
            error, fast_error = _trial_errors([plan, fast_plan], start, examples)
            plan = fast_plan if fast_error < error * (1 - schedule.trial_margin) else plan
        if is_new.any() and scaling.of_kind("own")[is_new].all():
            plan = _with_old_weights_slowed(plan, is_new, schedule.steps(len(examples), new_inputs=False))
        layers = trained(start, examples, plan)
        if not all(np.isfinite(values).all() for layer in layers for values in layer.values()):
            raise OffblockError("forecast.diverged")

        random = np.random.default_rng(schedule.seed)
        remembered = fresh.sample(round(most_remembered * (schedule.new_share if old else 1)), random)
        if old:
            remembered = remembered.joined(old.sample(most_remembered - len(remembered), random))
        boarding_layers = _trained_on_boarding(layers, examples, scaling, plan) if schedule.stay_near else None
        return Network(scaling, layers, remembered, boarding_layers)

    def inputs(self, view: View) -> Floats:
        """A row for each input, scaled, and a column for each case."""
        return self.scaling.matrix(view.features, len(view.anchor)).T

    def outputs(self, inputs: Floats) -> Floats:
        """A row for each bin, and a column for each case."""
        outputs = np.empty((BINS, inputs.shape[1]), np.float32)
        for ensemble, part in self._passes(inputs):
            outputs[:, part] = ensemble.mean_outputs(ensemble.first_sums(inputs[:, part]))
        return outputs

    def outputs_without(self, inputs: Floats, left_out: list[Bools]) -> list[Floats]:
        """The outputs for each choice of inputs that is left out, and so is taken to have its usual values."""
        all_outputs = [np.empty((BINS, inputs.shape[1]), np.float32) for _ in left_out]
        for ensemble, part in self._passes(inputs):
            sums = ensemble.first_sums(inputs[:, part])
            for which, outputs in zip(left_out, all_outputs, strict=True):
                other_sums = sums - ensemble.part_of_first_sums(which, inputs[:, part][which])
                outputs[:, part] = ensemble.mean_outputs(other_sums)
        return all_outputs

    def state(self) -> State:
        remembered = self.remembered.state() if self.remembered else None
        return {
            "scaling": asdict(self.scaling),
            "layers": self.layers,
            "remembered": remembered,
            "boarding_layers": self.boarding_layers,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        remembered = Examples.from_state(state["remembered"]) if state["remembered"] else None
        return cls(Scaling(**state["scaling"]), state["layers"], remembered, state.get("boarding_layers"))

    @cached_property
    def _ensemble(self) -> Ensemble:
        return Ensemble(self.layers)

    @cached_property
    def _boarding_ensemble(self) -> Ensemble:
        return Ensemble(self.boarding_layers or self.layers)

    def _passes(self, inputs: Floats) -> Iterator[tuple[Ensemble, slice | Ints]]:
        """The cases in parts, each with the ensemble that forecasts it. Those that are boarding come again last."""
        for start in range(0, inputs.shape[1], CASES_PER_PASS):
            yield self._ensemble, slice(start, start + CASES_PER_PASS)
        if self.boarding_layers:
            boarding = _boarding(inputs, self.scaling)
            for start in range(0, len(boarding), CASES_PER_PASS):
                yield self._boarding_ensemble, boarding[start : start + CASES_PER_PASS]


def distribution_of(outputs: Floats, view: View, widening: Floats | None = None) -> Distribution:
    """The forecasts that a network's `outputs` stand for. A `widening` above 1 flattens one.

    `outputs` is used up, which saves its memory.
    """
    weights = np.subtract(outputs, outputs.max(0), out=outputs)
    if widening is not None:
        weights /= widening.astype(np.float32)
    np.exp(weights, out=weights)
    held = np.flatnonzero(view.hold > view.floor)
    weights[:, held] *= held_weights(whole_minutes((view.hold - view.anchor)[held])).T
    return Distribution.above(view.floor, weights.T, view.anchor)


def _boarding(inputs: Floats | Ints, scaling: Scaling) -> Ints:
    """The cases that have begun to board. Once scaled, a yes is above zero, a no is below, and unknown is zero."""
    return np.flatnonzero(inputs[scaling.names.index(BOARDING_INPUT)] > 0)


def _trained_on_boarding(layers: Layers, examples: Examples, scaling: Scaling, plan: Plan) -> Layers | None:
    """None if too few of the examples have begun to board."""
    if BOARDING_INPUT not in scaling.names:
        return None
    boarding = examples[_boarding(examples.inputs.T, scaling)]
    if len(boarding) < FEWEST_BOARDING_CASES:
        return None
    steps = max(BOARDING_STEPS, len(boarding) // plan.batch_size)
    even_rates = np.ones_like(plan.input_rates)
    return trained(layers, boarding, replace(plan, steps=steps, learning_rate=BOARDING_RATE, input_rates=even_rates))


def _trial_errors(plans: list[Plan], ensemble: Layers, examples: Examples) -> list[float]:
    """Each plan's error on the latest examples, after a short run on the earlier ones."""
    cut = round(len(examples) * (1 - TRIAL_HELD_OUT))
    earlier = examples[np.arange(0, cut, 1 + cut // TRIAL_CASES)]
    latest = examples[np.arange(cut, len(examples), 1 + len(examples) // TRIAL_CASES)]
    one_member = perceptron.ensemble_of(perceptron.members_of(ensemble)[:1])

    def error(plan: Plan) -> float:
        return mean_crps(trained(one_member, earlier, replace(plan, steps=min(plan.steps, TRIAL_STEPS))), latest)

    return in_threads(error, plans)


def _with_old_weights_slowed(plan: Plan, is_new: Bools, usual_steps: int) -> Plan:
    """The new inputs keep their rate, and all other weights move only as far as they would in `usual_steps`.

    Otherwise the many steps that a user's column needs would teach them a small log's stormy days by heart.
    """
    share = usual_steps / plan.steps
    input_rates = np.where(is_new, plan.input_rates / share, plan.input_rates)
    return replace(plan, learning_rate=plan.learning_rate * share, input_rates=input_rates)


def _plan(schedule: Schedule, scaling: Scaling, is_new: Bools, examples: int) -> Plan:
    blur = schedule.blur * ~(scaling.of_kind(*SHARP) | scaling.flags)
    blur[scaling.of_kind("weather", "weather_forecast")] *= WEATHER_BLUR
    optional = [scaling.of_kind(kind) for kind in OPTIONAL if scaling.of_kind(kind).any()]
    batch_size = schedule.batch_size(examples)
    return Plan(
        steps=schedule.steps(examples, new_inputs=bool(is_new.any())),
        batch_size=batch_size,
        learning_rate=schedule.learning_rate,
        weight_decay=schedule.weight_decay,
        blur=blur,
        input_rates=np.where(is_new, schedule.new_input_rate / schedule.learning_rate, 1),
        optional=np.array(optional, np.float32),
        stay_near=schedule.stay_near,
        seed=schedule.seed,
    )
