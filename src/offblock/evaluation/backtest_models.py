"""The models of a backtest: checking the choice, and fitting each on the days before a cut."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple, TypeAlias

import numpy as np
import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.core.workers import overlapped
from offblock.evaluation.own_model import FittedOwnModel, OwnModel, training_table
from offblock.evaluation.scored_models import FittedModel, ScoredModel
from offblock.forecast.days import Days
from offblock.forecast.events import Event
from offblock.forecast.features.own_columns import OwnColumns
from offblock.forecast.forecaster import Forecaster, load
from offblock.forecast.moments import Milestone
from offblock.forecast.protocol import Settings, check_options
from offblock.forecast.registry import BASE, DEFAULT_MODEL, MODELS, model_class, option_names

ModelChoice: TypeAlias = str | Forecaster | OwnModel
"""The name of a kind of model to fit, a model that is already fitted, or the user's own."""


class Fitted(NamedTuple):
    model: Forecaster | OwnModel
    scored: ScoredModel
    """The same model, in the form in which it is scored."""
    seconds: float
    """How long its fit took."""


@dataclass(frozen=True)
class BacktestModels:
    choices: Mapping[str, ModelChoice]
    """The models, by the names under which they are scored."""
    settings: Settings
    event: Event
    moments: Sequence[Milestone]

    @classmethod
    def of(
        cls,
        models: ModelChoice | Sequence[ModelChoice] | Mapping[str, ModelChoice],
        settings: Settings,
        event: Event,
        moments: Sequence[Milestone],
    ) -> "BacktestModels":
        """Check the models and their settings, so that a slip is found before any slow fit."""
        choices = {name: load(choice) if choice == BASE else choice for name, choice in _by_name(models).items()}
        if not choices:
            raise OffblockError("evaluation.no_models")
        for name, choice in choices.items():
            if isinstance(choice, Forecaster):
                choice.check_event(event)
            elif isinstance(choice, str):
                if event not in model_class(choice).learnable_events:
                    raise OffblockError("evaluation.event_not_offered", name=name, event=event.value)
            elif isinstance(choice, type) or not (hasattr(choice, "fit") and hasattr(choice, "predict")):
                raise OffblockError("evaluation.not_a_model", found=repr(choice)[:60])
        kinds = [choice for choice in choices.values() if isinstance(choice, str)]
        check_options(settings.options, [option for kind in kinds for option in option_names(kind)])
        if settings.inputs and not any(map(_reads_own_columns, choices.values())):
            raise OffblockError("inputs.only_for_net", name=", ".join(choices))
        return cls(choices, settings, event, moments)

    @property
    def own_column_names(self) -> list[str]:
        """The user's own columns that the models which are already fitted read."""
        fitted = [choice for choice in self.choices.values() if isinstance(choice, Forecaster)]
        return [name for forecaster in fitted for name in forecaster.inputs]

    def refuse_hindsight(self, tested: Days) -> None:
        """A model that is already fitted must not have learned from the flights of the test."""
        for name, choice in self.choices.items():
            if not isinstance(choice, Forecaster):
                continue
            if any(choice.has_learned(each, np.arange(len(each))).any() for each in tested.timelines()):
                raise OffblockError("evaluation.learned_the_test", name=name, cut=tested.start)

    @property
    def has_own_models(self) -> bool:
        return not all(isinstance(choice, str | Forecaster) for choice in self.choices.values())

    def fitted_on(self, days: Days) -> dict[str, Fitted]:
        """Each model by its name. On a cluster, offblock's own are fitted side by side."""
        kinds = {name: choice for name, choice in self.choices.items() if isinstance(choice, str)}
        # The default model goes first, so that the workers can count for the others while it trains.
        names = sorted(kinds, key=lambda name: kinds[name] != DEFAULT_MODEL)
        fits = overlapped([partial(self._fit, kinds[name], days) for name in names], days.executor)
        fitted = dict(zip(names, fits, strict=True)) | dict(self._others_on(days))
        return {name: fitted[name] for name in self.choices}

    def notes_on_starts(self, fitted: Mapping[str, ModelChoice]) -> list[Message]:
        """Whether the models that were fitted here started from the pretrained one."""
        fitted_here = [model for name, model in fitted.items() if isinstance(self.choices[name], str)]
        return [model.start_message for model in fitted_here if isinstance(model, Forecaster) and model.start_message]

    def _fit(self, kind: str, days: Days) -> Fitted:
        began = time.perf_counter()
        forecaster = Forecaster.of(kind, days, self._settings_of(kind))
        forecaster.check_event(self.event)
        return Fitted(forecaster, FittedModel(forecaster.model), time.perf_counter() - began)

    def _others_on(self, days: Days) -> Iterator[tuple[str, Fitted]]:
        """The models that came fitted, and the user's own."""

        @cache
        def to_learn_from() -> tuple[pl.DataFrame, OwnColumns]:
            own_columns = OwnColumns.learned(self.settings.inputs, days)
            return training_table(days, self.moments, self.event, own_columns), own_columns

        for name, choice in self.choices.items():
            began = time.perf_counter()
            if isinstance(choice, Forecaster):
                yield name, Fitted(choice, FittedModel(choice.model), seconds=0)
            elif not isinstance(choice, str):
                scored = FittedOwnModel.fit(name, choice, *to_learn_from())
                yield name, Fitted(choice, scored, time.perf_counter() - began)

    def _settings_of(self, kind: str) -> Settings:
        """The settings, with only the options and the inputs that this kind of model has."""
        options = {name: value for name, value in self.settings.options.items() if name in option_names(kind)}
        return replace(self.settings, options=options, inputs=self.settings.inputs if _reads_own_columns(kind) else ())


def _by_name(models: ModelChoice | Sequence[ModelChoice] | Mapping[str, ModelChoice]) -> dict[str, ModelChoice]:
    if isinstance(models, Mapping):
        return {str(name): choice for name, choice in models.items()}
    choices: dict[str, ModelChoice] = {}
    listed: Sequence[ModelChoice] = [models] if isinstance(models, str) or not isinstance(models, Sequence) else models
    for choice in listed:
        name = _default_name(choice)
        if name in choices and not (isinstance(choice, str) and choices[name] == choice):
            raise OffblockError("evaluation.same_name", name=name)
        choices[name] = choice
    return choices


def _default_name(choice: ModelChoice) -> str:
    if isinstance(choice, str):
        return choice
    if isinstance(choice, Forecaster):
        return BASE if choice.is_base else choice.name
    return type(choice).__name__


def _reads_own_columns(choice: ModelChoice) -> bool:
    return MODELS[choice].reads_own_columns if isinstance(choice, str) else not isinstance(choice, Forecaster)
