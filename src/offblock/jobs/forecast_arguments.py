"""The arguments that the jobs of forecast models share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from offblock.core.errors import OffblockError
from offblock.core.files import check_model_path, is_model_file
from offblock.forecast.registry import BASE
from offblock.jobs.arguments import FILES, Cluster, File, MinimumTurn, ReadsFlights, Seed, as_list
from offblock.jobs.request import Argument, Value

if TYPE_CHECKING:
    from offblock.forecast.forecaster import Forecaster
    from offblock.forecast.protocol import Settings
    from offblock.readers import Archive, Source


MODEL = Argument("A model file, or base for the pretrained model.", "MODEL", "Or a fitted model.", reads=True)
Model = Annotated["Forecaster | str | Path", MODEL]
ModelOption = Annotated["Forecaster | str | Path", replace(MODEL, flag="--model")]
"""A planner is a `UsesModel` that declares `model: ModelOption = BASE`, and so takes its model by name."""
ModelOut = Annotated[
    File, Argument("Where to write the model.", "MODEL", writes=check_model_path, is_required_in_command=True)
]
Event = Annotated[str, Argument("offblock, takeoff, landing or inblock.", "EVENT")]
Hours = Annotated[float | None, Argument("How far ahead of an instant to look: 6 by default, and 48 at most.", "N")]
EventAirport = Annotated[
    str | None, Argument("Only flights from this airport, or to it for landing and inblock.", "CODE")
]
DISRUPTIONS = Argument(
    "Outages, maintenance, rates, closures and curfews: columns kind, subject, from, until and value.",
    "TABLE",
    "Or a list of such rows.",
    reads=True,
)
Inputs = Annotated[
    Sequence[str] | str,
    Argument("A column of your own, and from when it is known: start, or as sobt-120.", "COLUMN@WHEN", repeats=True),
]


def forecaster_of(model: "Forecaster | str | Path") -> "Forecaster":
    from offblock.forecast.forecaster import Forecaster, load

    return model if isinstance(model, Forecaster) else load(model)


@dataclass(frozen=True)
class UsesModel(ReadsFlights[Value]):
    """A request that takes a model and then flights. The model may be left out, and is then `base`."""

    model: Annotated["Forecaster | str | Path", replace(MODEL, in_command=False)] = BASE
    source: Annotated[
        "Source | Archive",
        replace(
            FILES,
            help="Tables (CSV, Excel, Parquet) or folders of them. With no model before them, the model is base.",
            metavar="[MODEL] FILES",
            is_required_in_command=True,
        ),
    ] = ()

    @classmethod
    def from_python(cls, *values: Any, **named: Any) -> Self:
        if len(values) == 1 and "source" not in named:
            return cls(source=values[0], **named)
        return cls(*values, **named)

    @classmethod
    def from_command(cls, **named: Any) -> Self:
        first, *others = named["source"]
        # A missing name with no ending is more likely a mistyped model than a mistyped table or a database's address.
        is_missing_name = not (Path(first).exists() or Path(first).suffix or "://" in first)
        if first == BASE or is_model_file(Path(first)) or (is_missing_name and others):
            named |= {"model": first, "source": others}
        return cls(**named)


def _options(pairs: list[str]) -> dict[str, str]:
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise OffblockError("forecast.option_without_equals", pair=wrong[0])
    return {name.strip(): value for name, _, value in (pair.partition("=") for pair in pairs)}


@dataclass(frozen=True, kw_only=True)
class FitsModels(ReadsFlights[Value]):
    """A request whose job fits forecast models."""

    inputs: Inputs = ()
    from_scratch: Annotated[bool, Argument("Start net from random weights, not from base.")] = False
    minimum_turn: MinimumTurn = None
    process: Annotated[File, Argument("Your own handling process.", "FILE.toml", reads=True)] = None
    options: Annotated[
        Mapping[str, object] | None,
        Argument("A model's own setting.", "NAME=VALUE", "A dictionary.", repeats=True, parse=_options),
    ] = None
    seed: Seed = 0
    cluster: Cluster = None

    def fit_settings(self) -> "Settings":
        from offblock.forecast.protocol import Settings
        from offblock.ops.standards import MinimumTurns

        turns = MinimumTurns() if self.minimum_turn is None else MinimumTurns.parse(str(self.minimum_turn))
        options = {name.replace("-", "_"): value for name, value in (self.options or {}).items()}
        process = Path(self.process) if self.process else None
        return Settings(self.seed, turns, process, options, self.from_scratch, as_list(self.inputs))
