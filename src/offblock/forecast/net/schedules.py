"""How long and how fast `net` trains, by how much it already knows and how many flights are new.

The figures were chosen on validation days of US logs, from one small airport up to the whole country.
A flight is drawn at several instants. Each gives a case, and a case with its outcome is one example to train on.
"""

from dataclasses import dataclass

import numpy as np

from offblock.forecast.protocol import check_values

LARGE_LOG_CASES = 300_000
LARGE_BATCH = 1024
SMALL_BATCH = 256
"""Each step takes a large batch if there are more than LARGE_LOG_CASES examples, and otherwise a small one."""

FULL_LOG_FLIGHTS = 200_000
"""A log of this many flights needs no protection from being learned by heart."""

SCRATCH_STEPS = 1500
"""From random weights, a small log is gone through so often that training makes at least this many steps."""

SHORT_LOG_STEPS = 50
"""The same for a log of a day or two. More steps would learn its few hours by heart, and give too narrow ranges."""

CONTINUED_STEPS = 20
NEW_INPUT_STEPS = 600
"""The same for a trained network, and for one that is given a new kind of input."""

CONTINUED_RATE = 0.1
"""A trained network goes on at this share of the learning rate on a full log, and more slowly on a smaller one."""

CONTINUED_BLUR = 0.1
"""The `Schedule.blur` of a trained network."""

TRIAL_NOISE = 0.5
"""One rate can beat another by chance, by about this share over the root of the number of flights."""


@dataclass(frozen=True)
class Options:
    """The settings that a user may change."""

    members: int = 2
    """The number of networks in the ensemble."""
    units: int = 96
    """The width of each of the two hidden layers."""
    epochs: int = 2
    most_cases: int = 2_000_000
    learning_rate: float = 0.004
    weight_decay: float = 0.2

    def __post_init__(self) -> None:
        limits = {"members": (1, 64), "units": (1, 2048), "epochs": (1, 1000), "most_cases": (1000, 100_000_000)}
        check_values(self, {}, {**limits, "learning_rate": (1e-6, 0.1), "weight_decay": (0, 1)})


@dataclass(frozen=True)
class Schedule:
    epochs: float
    fewest_steps: int
    learning_rate: float
    new_input_rate: float
    """The learning rate of the inputs that the network has not had before."""
    weight_decay: float
    blur: float
    """The noise, in standard deviations, on the inputs that mostly tell flights apart."""
    stay_near: bool
    """Whether the weights decay toward their starting values and not toward zero, which keeps what they knew.
    It also lets the network train a copy of itself for flights that are boarding."""
    trial_margin: float | None
    """A short trial sets `learning_rate` against a much higher one, which is used if its error is lower by this share.
    With None there is no trial."""
    new_share: float
    """The new flights' share of all that the model will have learned. They get this share of the examples that it
    remembers for later updates."""
    seed: int
    learns_weights: bool = True
    """False if the trained weights will not be kept, so that one step is enough."""

    @classmethod
    def from_scratch(cls, options: Options, flights: int, seed: int, *, is_short: bool = False) -> "Schedule":
        """With few flights a network would learn them by heart, so it is then blurred more and decays faster."""
        return cls(
            epochs=options.epochs,
            fewest_steps=SHORT_LOG_STEPS if is_short else SCRATCH_STEPS,
            learning_rate=options.learning_rate,
            new_input_rate=options.learning_rate,
            weight_decay=options.weight_decay * float(np.clip((FULL_LOG_FLIGHTS / flights) ** 0.5, 1, 10)),
            blur=min(1.5 * (2000 / flights) ** 0.45, 2.0),
            stay_near=False,
            trial_margin=None,
            new_share=1,
            seed=seed,
        )

    @classmethod
    def continued(
        cls, options: Options, flights: int, earlier_flights: int, seed: int, *, may_hurry: bool
    ) -> "Schedule":
        """For weights that are already trained: on other logs, and perhaps on `earlier_flights` of this one.

        `may_hurry` asks for the trial of a higher rate, for weights that know only other logs, which may be unlike it.
        """
        size = min(flights / FULL_LOG_FLIGHTS, 1)
        new_share = flights / (flights + earlier_flights)
        return cls(
            epochs=options.epochs / 2,
            fewest_steps=CONTINUED_STEPS,
            learning_rate=options.learning_rate * CONTINUED_RATE * size**0.35 * new_share**0.5,
            new_input_rate=options.learning_rate,
            weight_decay=options.weight_decay,
            blur=CONTINUED_BLUR,
            stay_near=True,
            trial_margin=TRIAL_NOISE / flights**0.5 if may_hurry else None,
            new_share=new_share,
            seed=seed,
        )

    def batch_size(self, examples: int) -> int:
        return LARGE_BATCH if examples > LARGE_LOG_CASES else SMALL_BATCH

    def steps(self, examples: int, *, new_inputs: bool) -> int:
        if not self.learns_weights:
            return 1
        by_epochs = round(self.epochs * examples / self.batch_size(examples))
        return max(by_epochs, self.fewest_steps, NEW_INPUT_STEPS if new_inputs else 0)
