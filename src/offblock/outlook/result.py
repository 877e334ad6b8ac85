"""The outlook as users hold it: scenarios that are drawn once, and every answer that is read from them."""

from collections.abc import Collection, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, fields
from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Ints
from offblock.core.errors import OffblockError
from offblock.core.export import ISO_UTC, as_text_times
from offblock.core.messages import Message
from offblock.forecast.cautions import feed_and_day_cautions
from offblock.forecast.moments import cases_at
from offblock.forecast.protocol import Model
from offblock.forecast.table import QUANTILES
from offblock.ops.airlines import airline_code
from offblock.ops.airports import iata
from offblock.ops.record import Record
from offblock.ops.standards import MinimumTurns
from offblock.outlook import tables
from offblock.outlook.actions import Action
from offblock.outlook.advice import Advice, advice_rows
from offblock.outlook.brief import DayInBrief
from offblock.outlook.connections import Connections
from offblock.outlook.disrupted import knock_on_cautions, shares_a_rate
from offblock.outlook.disruptions import Disruptions
from offblock.outlook.forecasts import forecast_legs
from offblock.outlook.legs import Legs, legs_around
from offblock.outlook.limits import Limits
from offblock.outlook.recent_days import RecentDays
from offblock.outlook.rules import maintenance_cautions
from offblock.outlook.sampling import draw_scenarios
from offblock.outlook.scenarios import Scenarios
from offblock.outlook.trials import Trials
from offblock.outlook.what_if import WhatIf, what_if
from offblock.readers.tables.table import TableSource
from offblock.report.about import About
from offblock.report.reportable import Reportable

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from offblock.report.page import Page

HOURS = 24
MOST_HOURS = 48
SCENARIOS = 500
FEWEST_SCENARIOS = 20
MOST_SCENARIOS = 5000
MOST_DRAWS = 100_000_000
"""Legs times scenarios. Each takes eleven bytes, and twice that while it is drawn."""

ADVICE_HOURS = 6
MOST_FLIGHTS_LISTED = 50

SCHEDULE_GAP = timedelta(hours=9)
"""A night has no departures for up to this long. A longer gap before the end means that the schedule stops."""


@dataclass(frozen=True, eq=False, repr=False)
class Outlook(Reportable):
    """Scenarios of the hours ahead. `offblock.outlook` makes one.

    Attributes:
        at: The instant. Nothing that became known after it is used.
        hours: The totals cover the departures with an SOBT after `at` and up to this many hours later.
        scenarios: With the disruptions, if nobody acts.
        undisrupted: The same scenarios without the disruptions.
        limits: The disruptions, as they bear on the legs.
        trials: The day as actions are tried on it.
        cautions: What a reader should know, such as that the schedule ends early.
        simulated: Whether the flights or the model are simulated.
    """

    at: datetime
    hours: float
    legs: Legs
    scenarios: Scenarios
    recent: RecentDays
    undisrupted: Scenarios
    limits: Limits
    trials: Trials
    simulated: bool = False
    cautions: list[Message] = field(default_factory=list)
    may_have_left: Sequence[str] = ()
    """The ids of the departures that have most likely left with no report. The page ranks them last."""
    about: About | None = None
    by: str = "all"
    quantiles: Sequence[float] = QUANTILES
    given_connections: pl.DataFrame | None = None
    """These three are what the methods use when they are given no others."""

    @classmethod
    def of(
        cls,
        model: Model,
        ops: Record,
        at: datetime,
        *,
        hours: float = HOURS,
        scenarios: int = SCENARIOS,
        seed: int = 0,
        carrier: str | None = None,
        airport: str | None = None,
        flights: Collection[str] | None = None,
        disruptions: Disruptions | None = None,
        minimum_turns: MinimumTurns = MinimumTurns(),
        executor: Executor | None = None,
    ) -> "Outlook":
        """Draw the scenarios. `carrier`, `airport` and `flights` keep only the aircraft that fly those departures."""
        check_size(hours, scenarios)
        waiting = cases_at(ops, at, hours=hours)
        every = legs_around(waiting, at, hours)
        limits = Limits.none(len(every)) if disruptions is None else disruptions.among(every)
        legs, kept = _selected(every, carrier, airport, flights, limits)
        limits = limits[kept]
        if len(legs) * scenarios > MOST_DRAWS:
            raise OffblockError("outlook.too_large", legs=len(legs), most=MOST_DRAWS // len(legs))
        recent = RecentDays.before(ops, at, minimum_turns)
        forecasts = forecast_legs(model, waiting.period, legs, recent, minimum_turns)
        drawn = draw_scenarios(legs, forecasts, recent, scenarios, seed, executor)
        cautions = [*limits.cautions, *_cautions(ops, legs, hours)]
        if len(wanted := waiting[np.isin(waiting.rows, legs.table.filter("selected")["row"].to_numpy())]):
            cautions += feed_and_day_cautions(model, wanted)
        trials = Trials.of(legs, forecasts, drawn, limits)
        cautions += knock_on_cautions(legs, drawn, trials.scenarios, limits)
        cautions += maintenance_cautions(trials, 60 * hours)
        silent = np.flatnonzero(forecasts.may_have_left)
        is_held = (trials.scenarios.offblock[silent] != drawn.offblock[silent]).mean(axis=1) >= 0.5
        left = legs.table["id"].gather(silent[~is_held]).to_list()
        return cls(at, hours, legs, trials.scenarios, recent, drawn, limits, trials, ops.simulated, cautions, left)

    @property
    def table(self) -> pl.DataFrame:
        """The totals, as the command writes them."""
        return self.totals()

    @property
    def summary(self) -> Message:
        """How the day will go, in one sentence."""
        return self._brief.summary

    @property
    def nbytes(self) -> int:
        """The memory of its scenarios. With disruptions, it also holds those without them, and what held each leg."""
        if not self.limits:
            return self.scenarios.nbytes
        flown = sum(getattr(self.trials.flown, each.name).nbytes for each in fields(self.trials.flown))
        return int(self.scenarios.nbytes + self.undisrupted.nbytes + self.trials.routing.own.nbytes + flown)

    @property
    def zone(self) -> str:
        """The time zone of the busiest airport, in which hours are shown."""
        return self._brief.zone

    def totals(self, by: str | None = None, quantiles: Sequence[float] | None = None) -> pl.DataFrame:
        """Late departures, late arrivals, cancellations and minutes of delay, with their ranges.

        Args:
            by: "all", "airport", "carrier" or "hour".
            quantiles: The levels of the columns `late_qNN`, `late_arrivals_qNN`, `cancelled_qNN` and `delay_min_qNN`.
        """
        return tables.totals_table(self.legs, self.scenarios, by or self.by, quantiles or self.quantiles)

    def flights(self) -> pl.DataFrame:
        """The departures still to leave, with those first that will pass on most delay to their later legs."""
        waiting = self.lines().filter(self.legs.waiting & self.legs.array("selected"))
        return waiting.sort("passes_on_min", "p_late", descending=True, maintain_order=True)

    def lines(self) -> pl.DataFrame:
        """Every leg, also those gone, with the ranges of its times. The legs of one `line` are in flying order."""
        return self._lines

    def line(self, flight: str) -> pl.DataFrame:
        """The rows of `lines` for the aircraft of one flight, named as WN123 or by its `id`."""
        return self._legs_table(self.legs.lines_of(np.array([self.legs.find(flight)])))

    def connections(self, table: TableSource | None = None) -> pl.DataFrame:
        """For each connection of a table, the chance `p_missed` and the expected `missed_passengers`.

        See `read_connections` for the table. A row whose flights are not found is kept, and its `status` says why.
        """
        matched = self._matched(table)
        if matched is None:
            raise OffblockError("outlook.no_connections")
        return matched.to_frame(self.legs, self.scenarios)

    def what_if(self, *actions: Action, connections: TableSource | None = None) -> WhatIf:
        """The effect of some actions, made in order: `Hold`, `Swap`, `CancelRoundTrip` or `UseSpare`.

        Actions that would break a rule of the disruptions are refused, and the error names the rule.

        >>> day.what_if(Swap("WN123", "WN456"), Hold("WN789", 15)).totals      # doctest: +SKIP
        """
        return what_if(self.trials, actions, self._mean_totals, self._matched(connections))

    def advise(
        self,
        *,
        hours: float = ADVICE_HOURS,
        interchangeable: bool = False,
        same_night_stop: bool = False,
        connections: TableSource | None = None,
    ) -> Advice:
        """The best swaps and holds for the departures of the next `hours`. See `offblock.advise`."""
        rows, cautions = advice_rows(
            self.trials,
            self._matched(connections),
            within_min=60 * hours,
            interchangeable=interchangeable,
            same_night_stop=same_night_stop,
        )
        return Advice(rows, list(dict.fromkeys([*cautions, *self.cautions])), self.simulated, self.limits.allowed_for)

    def to_dict(self, by: str | None = None, quantiles: Sequence[float] | None = None) -> dict[str, Any]:
        """What the command prints with --json."""
        result = {
            "as_of": self.at.strftime(ISO_UTC),
            "hours": self.hours,
            "scenarios": self.scenarios.count,
            "simulated": self.simulated,
            "cautions": [str(caution) for caution in self.cautions],
            "disruptions": [str(disruption) for disruption in self.limits.allowed_for],
            "totals": as_text_times(self.totals(by, quantiles)).to_dicts(),
            "flights": as_text_times(self.flights().head(MOST_FLIGHTS_LISTED)).to_dicts(),
        }
        if self.given_connections is not None:
            result["connections"] = as_text_times(self.connections()).to_dicts()
        return result

    def page(self) -> "Page":
        """The day as a fan chart beside a usual day, the worst airports, and the worst aircraft lines."""
        from offblock.outlook.page import outlook_page

        return outlook_page(
            self._brief,
            self.lines(),
            self.flights(),
            None if self.given_connections is None else self.connections(),
            self.about or About(simulated=self.simulated),
            self.cautions,
            self.limits.allowed_for,
            self.may_have_left,
        )

    def plot(self) -> "go.Figure":
        """The late departures so far at each hour, as a fan chart beside a usual day."""
        from offblock.outlook.charts import running_total_chart

        return running_total_chart(self._brief, simulated=self.simulated)

    def __repr__(self) -> str:
        label = [Message("outlook.simulated")] if self.simulated else []
        return "\n".join(map(str, [*label, self.summary, *self.cautions, *self.limits.allowed_for]))

    @cached_property
    def _brief(self) -> DayInBrief:
        return DayInBrief(self.legs, self.scenarios, self.recent)

    @cached_property
    def _lines(self) -> pl.DataFrame:
        return self._legs_table(slice(None))

    def _legs_table(self, rows: Ints | slice) -> pl.DataFrame:
        dropped = self.trials.flown.dropped[rows] if self.limits else None
        return tables.legs_table(self.legs[rows], self.scenarios[rows], dropped)

    @cached_property
    def _mean_totals(self) -> dict[str, float]:
        _, totals = tables.summed(self.legs, self.scenarios, "all")
        return {name: float(values.sum(axis=0).mean()) for name, values in totals.items()}

    def _matched(self, table: TableSource | None) -> Connections | None:
        source = self.given_connections if table is None else table
        return None if source is None else Connections.among(self.legs, source)


def check_size(hours: float, scenarios: int) -> None:
    if not 0 < hours <= MOST_HOURS:
        raise OffblockError("outlook.hours_out_of_range", most=MOST_HOURS)
    if not FEWEST_SCENARIOS <= scenarios <= MOST_SCENARIOS:
        raise OffblockError("outlook.scenarios_out_of_range", fewest=FEWEST_SCENARIOS, most=MOST_SCENARIOS)


def _selected(
    legs: Legs, carrier: str | None, airport: str | None, flights: Collection[str] | None, limits: Limits
) -> tuple[Legs, Ints]:
    """The lines that have a wanted departure, come in at the airport or share its rate, and the rows that they had.

    Their other legs are flown, but are not `selected` or `counted`.
    """
    of_carrier = pl.repeat(True, pl.len())
    if carrier:
        of_carrier &= col("carrier").str.to_uppercase() == airline_code(carrier).upper()
    wanted = of_carrier
    if airport:
        wanted &= col("origin") == iata(airport)
    if flights is not None:
        wanted &= col("line").is_in([int(legs.line[legs.find(flight)]) for flight in flights])
    marked = legs.table.with_columns(selected=wanted.fill_null(False))
    marked = marked.with_columns(counted=col("counted") & col("selected"))
    is_kept = marked["selected"].to_numpy() | shares_a_rate(legs, limits)
    if airport and flights is None:
        comes_in = legs.table.select(of_carrier & (col("destination") == iata(airport))).to_series()
        is_kept |= comes_in.fill_null(False).to_numpy()
    kept = legs.lines_of(is_kept)
    return Legs(marked[kept], legs.now), kept


def _cautions(ops: Record, legs: Legs, hours: float) -> list[Message]:
    first, last = ops.span or (legs.now, legs.now)
    if not legs.table["counted"].any():
        # Of a log that reaches the instant, only some days may have been read.
        code = "outlook.no_departures_then" if first <= legs.now <= last else "outlook.no_departures"
        return [Message(code, first=first, last=last)]
    cautions = []
    if last < legs.now + timedelta(hours=hours) - SCHEDULE_GAP:
        cautions.append(Message("outlook.schedule_ends", last=last))
    stranded = legs.table.filter("stranded", "selected", ~col("follows")).sort("sobt")
    if len(stranded):
        cautions.append(Message("outlook.stranded", count=len(stranded), flight=Legs(stranded, legs.now).name(0)))
    if not legs.linked.any():
        cautions.append(Message("outlook.no_rotations"))
    return cautions
