"""What every forecast model offers, and the settings with which one is fitted."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np
import polars as pl

from offblock.core.arrays import Bools, Floats, Ints
from offblock.core.distribution import Distribution
from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.core.modelfile import State
from offblock.forecast.cancellation import CancellationModel
from offblock.forecast.cases import Cases
from offblock.forecast.days import Days
from offblock.forecast.events import Event
from offblock.ops.standards import MinimumTurns

if TYPE_CHECKING:
    from offblock.handling.readiness.model import ReadyModel
    from offblock.report.page import Page

ModelOptions = TypeVar("ModelOptions", bound=Any)

EARLIER_DAYS = timedelta(days=29)
"""How much of a log must be at hand before a forecast, for a model that `reads_earlier_days`."""

FAR_AHEAD_MIN = 180
"""A forecast is far ahead if it is made longer than this before SOBT, and before the aircraft is in block."""

_FLAG_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_LARGEST_NUMBER = 2**31
_ARRAYS = ("ready", "in_block", "p_cancel")


@dataclass(frozen=True)
class Settings:
    """The user's choices for a fit."""

    seed: int = 0
    minimum_turns: MinimumTurns = field(default_factory=MinimumTurns)
    process: Path | None = None
    """A TOML file of the handling process, in place of the default one."""
    options: Mapping[str, object] = field(default_factory=dict)
    """One model's own settings, by name. From the command line they come as text."""
    from_scratch: bool = False
    """Whether to start from random weights, even where the pretrained model could be used."""
    inputs: Sequence[str] = ()
    """The user's own columns to learn from, each as COLUMN@WHEN."""

    def applied_to(self, defaults: ModelOptions) -> ModelOptions:
        """A copy of the dataclass `defaults` with `options` in place, each read as the type of its default."""
        check_options(self.options, [each.name for each in fields(defaults)])
        changes = {name: _read_as(getattr(defaults, name), name, value) for name, value in self.options.items()}
        return replace(defaults, **changes)


def check_options(given: Iterable[str], known: Sequence[str]) -> None:
    """Refuse a setting that no model has, so that a misspelt one is not passed over."""
    unknown = [name for name in given if name not in known]
    if unknown and known:
        raise OffblockError("forecast.unknown_option", name=unknown[0], known=", ".join(dict.fromkeys(known)))
    if unknown:
        raise OffblockError("forecast.no_options", name=unknown[0])


def check_values(
    options: object, choices: Mapping[str, Collection[str]], limits: Mapping[str, tuple[float, float]]
) -> None:
    """Refuse a field of `options` that is not among its `choices`, or not within its `limits`."""
    for name, allowed in choices.items():
        value = getattr(options, name)
        if value not in allowed:
            raise OffblockError("forecast.option_not_a_choice", name=name, value=value, choices=", ".join(allowed))
    for name, (least, most) in limits.items():
        value = getattr(options, name)
        if not least <= value <= most:
            raise OffblockError("forecast.option_out_of_range", name=name, value=value, least=least, most=most)


def _read_as(default: object, name: str, value: object) -> object:
    text = str(value).strip()
    try:
        if isinstance(default, bool):
            return _FLAG_WORDS[text.lower()]
        if isinstance(default, int | float):
            number = type(default)(text)
            if not 0 <= number < _LARGEST_NUMBER:
                raise ValueError(text)
            return number
    except (KeyError, ValueError):
        raise OffblockError("forecast.option_unreadable", name=name, value=text, example=str(default).lower()) from None
    return text


@dataclass(frozen=True)
class Prediction:
    """A model's answer for some cases. Every array has an entry for each case."""

    delay: Distribution
    """Of the cases' event, in minutes after it is due, if the flight operates."""
    drivers: Mapping[str, Floats] = field(default_factory=dict)
    """The minutes of each median that the model puts down to each cause; see `offblock.forecast.reasons`."""
    ready: Floats | None = None
    """The median ready time in minutes after SOBT, or NaN, from models that follow the handling tasks."""
    task: pl.Series | None = None
    """The task most likely to hold each aircraft up, or null."""
    in_block: Floats | None = None
    """When the inbound is expected in block, from models that look further back than `Cases.in_block` does."""
    p_cancel: Floats | None = None
    """The chance of cancellation, from models that have learned it. `cancellation_chance` always gives one."""
    disruption: pl.DataFrame | None = None
    """`reason_code`, `reason_min` and `reason_subject` of the cases whose reason is a disruption. Others are null."""

    @classmethod
    def concat(cls, parts: Sequence["Prediction"]) -> "Prediction":
        """One prediction for the cases of all the parts, which come from one model, before any disruption."""
        first = parts[0]
        if len(parts) == 1:
            return first
        arrays = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in _ARRAYS
            if getattr(first, name) is not None
        }
        return cls(
            delay=Distribution.concat([part.delay for part in parts]),
            drivers={name: np.concatenate([part.drivers[name] for part in parts]) for name in first.drivers},
            task=None if first.task is None else pl.concat(part.task for part in parts if part.task is not None),
            disruption=None,
            **arrays,
        )

    def __getitem__(self, rows: Ints) -> "Prediction":
        arrays = {name: values[rows] for name in _ARRAYS if (values := getattr(self, name)) is not None}
        return Prediction(
            delay=self.delay[rows],
            drivers={name: minutes[rows] for name, minutes in self.drivers.items()},
            task=None if self.task is None else self.task.gather(rows),
            disruption=None if self.disruption is None else self.disruption[rows],
            **arrays,
        )

    def grounded(self) -> Bools:
        """Whether a disruption more likely than not cancels each flight. Its time is then the least it would wait."""
        if self.disruption is None:
            return np.zeros(len(self.delay), bool)
        return (self.disruption["reason_code"].is_not_null() & self.disruption["reason_min"].is_null()).to_numpy()

    def in_block_of(self, cases: Cases) -> Floats:
        if self.in_block is None:
            return cases.in_block
        in_block = self.in_block.copy()
        unknown = np.flatnonzero(np.isnan(in_block) & (cases.inbound >= 0))
        if len(unknown):
            in_block[unknown] = cases[unknown].in_block
        return in_block

    def cancellation_chance(self, cases: Cases) -> Floats:
        """The model's own chance, or else a plain one from the cancellations of the last hours."""
        return CancellationModel().chance(cases) if self.p_cancel is None else self.p_cancel


class AllowedFor(NamedTuple):
    """The disruptions that forecasts allow for, in words, and a caution for each that bears on no flight."""

    disruptions: Sequence[Message] = ()
    cautions: Sequence[Message] = ()


class Model(Protocol):
    """A case's forecast depends on nothing but the model and that case: not on chance, nor on the rest of the batch.

    A model that inherits this class gets the defaults of a plain one, which forecasts only off-block.
    """

    learnable_events: ClassVar[tuple[Event, ...]] = (Event.OFFBLOCK,)
    """The events that this kind of model can learn, from a log that has their times."""

    @classmethod
    def fit(cls, days: Days, settings: Settings) -> Self: ...

    def update(self, days: Days) -> Self:
        """A new model that has also learned from `days`. This one stays as it is."""

    def predict(self, cases: Cases, *, explain: bool = False) -> Prediction:
        """Forecast one or more cases, whose event is among `events`. Drivers are wanted only with `explain`."""

    def prepare(self, cases: Cases) -> None:
        """Work out on every core what the batches of these cases would otherwise each wait for. No answer changes."""
        return

    def state(self) -> State: ...

    @classmethod
    def from_state(cls, state: State) -> Self: ...

    @property
    def events(self) -> tuple[Event, ...]:
        """The events that this model forecasts."""
        return self.learnable_events

    @property
    def handling(self) -> "ReadyModel | None":
        """The model of the handling tasks, if this model follows them."""
        return None

    @property
    def own_column_names(self) -> tuple[str, ...]:
        """The user's own columns that this model reads."""
        return ()

    @property
    def reads_weather(self) -> bool:
        return False

    def reads_earlier_days(self, last: datetime, *, far_ahead: bool) -> bool:
        """Whether forecasts made up to `last` draw on the weeks before them, so that those are worth reading."""
        return False

    def disruption(self, cases: Cases) -> float | None:
        """How disrupted the day before the cases was, as a ratio to the worst that was learned from, if it can tell."""
        return None

    def allowed_for(self, cases: Cases) -> AllowedFor:
        """What a model that was told of disruptions makes of them, for cases of one instant."""
        return AllowedFor()

    def report(self, page: "Page") -> None:
        """Add what this model has learned to its page."""
        return
