"""One study of why flights are late: from flights, from statistics, or from both side by side."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl
from polars import col

from offblock.bayes.inference import Evidence, chance_of, marginals
from offblock.causes import monthly
from offblock.causes.changes import CARRIER, Change, Comparison, compare
from offblock.causes.flights import BTS_CAUSES, Side, daily_tallies, flight_table
from offblock.causes.from_flights import from_flights
from offblock.causes.from_statistics import TOLERANCE, Cut, from_statistics, refine
from offblock.causes.network import LATE_MIN, LEVELS, CauseNetwork
from offblock.causes.statistics import Cause, read_causes
from offblock.core.errors import OffblockError
from offblock.ops.airports import iata
from offblock.readers import Source, read
from offblock.readers.documents import files_in
from offblock.readers.kinds import singles


@dataclass(frozen=True)
class Study:
    """`model` comes from statistics if any were given, and then `learned` is the flights' own network, if any."""

    model: CauseNetwork
    subject: str
    notes: list[str] = field(default_factory=list)
    """What a reader must know to take the figures rightly."""
    comparisons: list[Comparison] = field(default_factory=list)
    statistics: Sequence[Cause] = ()
    cuts: Sequence[Cut] = ()
    learned: CauseNetwork | None = None
    simulated: bool = False

    @property
    def rmse(self) -> float | None:
        return self.model.rmse(self.learned) if self.learned else None

    def levels(self) -> pl.DataFrame:
        """The chance of each delay level; from statistics, with its bounds and the flights' own figure."""
        columns: dict[str, Any] = {"delay": LEVELS, "chance": list(self.model.levels().values())}
        if bounds := self.model.level_bounds():
            columns |= {"lower": bounds.lower, "upper": bounds.upper}
        if self.learned:
            columns["from_flights"] = list(self.learned.levels().values())
        return pl.DataFrame(columns)

    def answer(self, given: Evidence, targets: Sequence[str] = ()) -> dict[str, Any]:
        """The posterior of each target (by default, the delay), and how many flights the condition covers."""
        network, share = self.model.network, chance_of(self.model.network, given)
        return {
            "given": dict(given),
            "share": share,
            "flights": self.model.flights and round(share * self.model.flights),
            "posteriors": marginals(network, given, targets or ["late", "delay"]),
        }

    def summary(self) -> dict[str, Any]:
        model = self.model
        tables = {
            "levels": self.levels(),
            "factors": model.by_factor(),
            "sensitivity": model.sensitivity(),
            "combinations": model.combinations(),
            "improvements": model.improvements(),
        }
        return {
            "subject": self.subject,
            "simulated": self.simulated,
            "flights": (self.learned or model).flights,
            "late": model.late(),
            **{name: table.to_dicts() for name, table in tables.items()},
            "changes": [comparison.summary() for comparison in self.comparisons],
            "cuts": [{"intervals": cut.intervals, "width": cut.levels.width} for cut in self.cuts],
            "rmse": self.rmse,
            "notes": self.notes,
        }

    def to_html(self, path: str | Path, given: Evidence | None = None) -> None:
        from offblock.causes.page import page

        page(self, given).write(path)


def sort_sources(source: Source) -> tuple[list[Any], list[Any]]:
    """The sources that hold flights, and those that hold statistics."""
    flights: list[Any] = []
    statistics: list[Any] = []
    for each in singles([source]):
        files: list[Any] = files_in(Path(each)) if isinstance(each, str | os.PathLike) else [each]
        found = [
            file
            for file in files
            if _is_toml(file) or (isinstance(file, Path | pl.DataFrame) and monthly.is_monthly(file))
        ]
        statistics += found
        flights += [each] if len(found) < len(files) else []
    return flights, statistics


def analyse(
    source: Source,
    *,
    changes: Iterable[str | Change] = (),
    control: str | None = None,
    airport: str | None = None,
    carrier: str | None = None,
    arrivals: bool = False,
    summarise: bool = False,
    tolerance: float = TOLERANCE,
) -> Study:
    """Study flights, BTS's monthly table of causes, or a TOML file of causes. Flights beside statistics check them.

    Each of `changes`, such as "MU,FM=2011-06-21", is compared with `control` or else with the other carriers.
    `summarise` reduces the flights to monthly statistics first, to show what is lost with statistics alone.
    """
    policy = [Change.parse(change) if isinstance(change, str) else change for change in changes]
    if control and not policy:
        raise OffblockError("--control: there is no change to compare.\nAdd one, as --change MU=2011-06-21.")
    scope = _Scope(airport and iata(airport), carrier and carrier.strip().upper(), policy, control)
    flights, statistics = sort_sources(source)
    described = [each for each in statistics if _is_toml(each)]
    if len(statistics) + summarise > 1 and (described or summarise):
        raise OffblockError("These are several kinds of statistics.\nGive one TOML file, BTS tables, or --summarise.")
    if described and not flights and (policy or airport or carrier):
        raise OffblockError(f"{described[0]}: it has no dates, airports or carriers to choose by.\nGive flights too.")

    side: Side = "arrival" if arrivals or summarise or (statistics and not described) else "departure"
    ops = read(flights) if flights or not statistics else None
    table = None if ops is None else scope.at_airport(flight_table(ops, side), "station")
    if described:
        study = _of_causes(read_causes(described[0]), Path(described[0]).name, tolerance)
        study = study if table is None else _beside(study, _of_flights(table, side, scope))
    elif statistics:
        study = _of_monthly(scope.at_airport(monthly.read_monthly(statistics), "airport"), table, scope, tolerance)
    else:
        assert table is not None
        study = _of_flights(table, side, scope)
        if summarise:
            causes = monthly.causes_of(monthly.summarise(scope.of_carrier(table.drop_nulls("delay"))))
            study = _beside(_of_causes(causes, f"statistics of {study.subject}", tolerance, _ASSUMED), study)
    return replace(study, simulated=ops is not None and ops.simulated)


_ASSUMED = (
    "Only counts and means are known. Each cause's minutes are assumed to be 15 plus an exponential, "
    "and the bounds do not cover that assumption."
)


@dataclass(frozen=True)
class _Scope:
    airport: str | None
    carrier: str | None
    changes: list[Change]
    control: str | None

    def words(self, count: float, side: Side, days: pl.Series, spelt: str = "%Y-%m-%d") -> str:
        who, where = f" of {self.carrier}" * bool(self.carrier), f" at {self.airport}" * bool(self.airport)
        return f"{count:,.0f} {side}s{who}{where}, {days.min():{spelt}} to {days.max():{spelt}}"  # type: ignore[str-bytes-safe]

    def at_airport(self, table: pl.DataFrame, column: str) -> pl.DataFrame:
        return _only(table, col(column), self.airport, "--airport")

    def of_carrier(self, table: pl.DataFrame) -> pl.DataFrame:
        return _only(table, CARRIER, self.carrier, "--carrier")

    def compared(self, tallies: pl.DataFrame, *, by_month: bool) -> tuple[list[Comparison], list[str]]:
        comparisons = compare(tallies, self.changes, self.control, monthly=by_month)
        one_sided = [change for change in self.changes if all(each.change != change for each in comparisons)]
        return comparisons, [f"{change}: the data lies on one side of this date only." for change in one_sided]


def _only(table: pl.DataFrame, column: pl.Expr, wanted: str | None, option: str) -> pl.DataFrame:
    if wanted and (table := table.filter(column == wanted)).is_empty():
        raise OffblockError(f"{option}: {wanted} has no flights here.\nCheck the code, or leave the option out.")
    return table


def _is_toml(source: object) -> bool:
    return isinstance(source, Path) and source.suffix.lower() == ".toml"


def _of_flights(table: pl.DataFrame, side: Side, scope: _Scope) -> Study:
    own = scope.of_carrier(table)
    if (flown := own.drop_nulls("delay")).is_empty():
        raise OffblockError(f"No {side} has an actual time.\nGive flights that have flown; see `offblock check`.")
    comparisons, notes = scope.compared(daily_tallies(table.drop_nulls("delay"), LATE_MIN), by_month=False)
    if left_out := len(own) - len(flown):
        notes.append(f"Left out, being cancelled or without an actual time: {left_out:,} {side}s.")
    model = from_flights(flown, scope.changes)
    if not model.causes:
        notes.append("These flights have neither cause minutes nor delay codes, so the network has no causes.")
    elif any((flown[f"{name}_delay"] > 0).any() for name in BTS_CAUSES):
        notes.append(
            "BTS records causes only for flights that arrive 15 or more minutes late. A figure given a cause is for "
            "such flights, and is high for that reason alone: it is not the chance that the cause delays a flight."
        )
    else:
        notes.append("Only delayed flights get a delay code. A figure given a cause is for flights so coded.")
    return Study(model, scope.words(len(flown), side, flown["day"]), notes, comparisons)


def _of_causes(causes: Sequence[Cause], subject: str, tolerance: float, *notes: str) -> Study:
    cuts = refine(causes, tolerance)
    said = [*notes, "Causes are taken to occur independently, and their minutes to add up."]
    if (width := cuts[-1].levels.width) > tolerance:
        said.append(f"The bounds stay {width:.3g} wide, over the tolerance of {tolerance:g}: they can be cut no finer.")
    return Study(from_statistics(causes, cuts[-1]), subject, said, statistics=causes, cuts=cuts)


def _of_monthly(table: pl.DataFrame, arrivals: pl.DataFrame | None, scope: _Scope, tolerance: float) -> Study:
    notes = [_ASSUMED, "A cause occurs only on flights that arrive 15 or more minutes late."]
    if arrivals is not None:
        keys = [col("day").dt.month_start(), col("station"), CARRIER]
        table = table.join(arrivals, left_on=monthly.KEY, right_on=keys, how="semi")
        arrivals = arrivals.join(table, left_on=keys, right_on=monthly.KEY, how="semi")
        if table.is_empty():
            raise OffblockError(
                "The flights and the statistics share no month, airport and carrier.\n"
                "Give the flights that the statistics summarise, or either alone."
            )
        notes.append("Only the months, airports and carriers that both the statistics and the flights cover are used.")
    own = scope.of_carrier(table)
    causes = monthly.causes_of(own)
    subject = f"statistics of {scope.words(float(own['flights'].sum()), 'arrival', own['day'], '%Y-%m')}"
    study = _of_causes(causes, subject, tolerance, *notes)
    if arrivals is not None:
        return _beside(study, _of_flights(arrivals, "arrival", scope))
    comparisons, notes = scope.compared(table, by_month=True)
    notes += ["Before and after, late means 15 minutes or more, which is all that the table counts."] * bool(
        comparisons
    )
    return replace(study, comparisons=comparisons, notes=study.notes + notes)


def _beside(study: Study, flown: Study) -> Study:
    return replace(study, learned=flown.model, comparisons=flown.comparisons, notes=study.notes + flown.notes)
