"""Aircraft classes and their minimum turns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from offblock.core.arrays import Floats, Ints
from offblock.core.errors import OffblockError

CLASSES = ("A", "B", "C", "D", "E")
CLASS_SEATS = (60, 150, 250, 350)
"""The most seats in each class but the last."""


def aircraft_class(seats: Floats) -> Ints:
    """Each aircraft's place in CLASSES, or −1 where its seats are unknown."""
    return np.where(np.isnan(seats), -1, np.searchsorted(CLASS_SEATS, seats))


@dataclass(frozen=True)
class MinimumTurns:
    """The least minutes from in-block to off-block: one figure, and others for some classes of aircraft."""

    default: float = 40
    by_class: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if unknown := set(self.by_class) - set(CLASSES):
            raise OffblockError(f"There is no aircraft class {min(unknown)!r}.\nUse one of {', '.join(CLASSES)}.")
        if not all(0 <= minutes <= 600 for minutes in (self.default, *self.by_class.values())):
            raise OffblockError("A minimum turn is out of range.\nGive minutes from 0 to 600.")

    @classmethod
    def parse(cls, text: str) -> "MinimumTurns":
        """Read "35", or "40,C=55,D=75"."""
        parts = [part.rpartition("=") for part in text.split(",")]
        try:
            minutes = {name.strip().upper(): float(value) for name, _, value in parts}
        except ValueError:
            raise OffblockError(
                f"{text!r} is not a minimum turn.\nGive minutes, such as 35, or by aircraft class, as 40,C=55,D=75."
            ) from None
        return cls(minutes.pop("", cls.default), minutes)

    def minutes(self, seats: Floats) -> Floats:
        return np.array([*(self.by_class.get(name, self.default) for name in CLASSES), self.default], float)[
            aircraft_class(seats)
        ]
