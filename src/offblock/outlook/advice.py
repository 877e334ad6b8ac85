"""Advice as one table: the best swaps, then the best holds, each with its reason and its deadline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.export import as_text_times
from offblock.core.messages import Message, text
from offblock.ops.schema import TIME
from offblock.outlook.actions import Swap
from offblock.outlook.allowed_swaps import AIRCRAFT_HELD, AIRCRAFT_OUT, grounded
from offblock.outlook.connections import Connections
from offblock.outlook.holds import best_holds
from offblock.outlook.legs import Legs
from offblock.outlook.scenarios import Scenarios
from offblock.outlook.swaps import NOTICE_MIN, best_swaps
from offblock.outlook.trials import Trials

if TYPE_CHECKING:
    import plotly.graph_objects as go

COLUMNS = pl.Schema(
    {"action": pl.String, "carrier": pl.String, "number": pl.String, "origin": pl.String, "sobt": TIME}
    | {"registration": pl.String, "other_number": pl.String, "other_sobt": TIME, "other_registration": pl.String}
    | {"saves_min": pl.Float64, "saves_q10": pl.Int64, "saves_q90": pl.Int64}
    | {"hold_min": pl.Int64, "hold_until": TIME, "saves_passengers": pl.Float64, "decide_by": TIME}
    | {"ends_at": pl.String, "other_ends_at": pl.String, "reason_code": pl.String, "reason_min": pl.Int64}
    | {"id": pl.String, "other_id": pl.String, "saves_cancellations": pl.Float64}
)

MOST_PLOTTED = 20

FEWEST_FLIGHTS_NAMED = 0.5
"""Cancellations that are saved are put in words from this mean number on."""


@dataclass(frozen=True, repr=False)
class Advice:
    """Actions that can all be made together, best first.

    Attributes:
        rows: A row for each action; docs/reference/outlook.md describes the columns.
        cautions: What the advice does not know.
        simulated: Whether it rests on simulated data.
        disruptions: Those that were allowed for, in words.
    """

    rows: pl.DataFrame
    cautions: list[Message]
    simulated: bool = False
    disruptions: Sequence[Message] = ()

    @property
    def table(self) -> pl.DataFrame:
        """The rows with each `reason` in words."""
        reasons = [_reason(row) for row in self.rows.iter_rows(named=True)]
        return self.rows.with_columns(reason=pl.Series(reasons, dtype=pl.String))

    @property
    def summary(self) -> Message:
        """How many actions there are and what they save together, in one sentence."""
        swaps, holds = self.rows.filter(action="swap"), self.rows.filter(action="hold")
        if self.rows.is_empty():
            return Message("outlook.advice_summary_none")
        saved = {"minutes": swaps["saves_min"].sum(), "passengers": holds["saves_passengers"].sum()}
        code = "outlook.advice_summary" if len(holds) else "outlook.advice_summary_swaps"
        summary = Message(code, swaps=len(swaps), holds=len(holds), **saved)
        if (flights := swaps["saves_cancellations"].sum()) >= FEWEST_FLIGHTS_NAMED:
            return Message("outlook.advice_summary_flights", flights=flights, summary=summary)
        return summary

    def to_dict(self) -> dict[str, Any]:
        return {
            "simulated": self.simulated,
            "advice": as_text_times(self.table).to_dicts(),
            "cautions": [str(caution) for caution in self.cautions],
            "disruptions": [str(disruption) for disruption in self.disruptions],
        }

    def plot(self) -> "go.Figure":
        """The minutes that each of the best swaps saves, with their range."""
        from offblock.outlook.charts import savings_chart

        return savings_chart(self.rows.filter(action="swap").head(MOST_PLOTTED), simulated=self.simulated)

    def __repr__(self) -> str:
        return "\n".join([*map(str, [*self.cautions, *self.disruptions]), repr(self.table)])

    def _repr_html_(self) -> str:
        from html import escape

        return (
            "".join(f"<p>{escape(str(caution))}</p>" for caution in (*self.cautions, *self.disruptions))
            + self.table._repr_html_()
        )


def _reason(row: dict[str, Any]) -> str:
    reason = text(f"outlook.{row['reason_code']}", minutes=row["reason_min"], **row)
    if (flights := row["saves_cancellations"] or 0) >= FEWEST_FLIGHTS_NAMED:
        return text("outlook.saves_flights", reason=reason, flights=flights)
    return reason


def advice_rows(
    day: Trials,
    connections: Connections | None,
    *,
    within_min: float,
    interchangeable: bool,
    same_night_stop: bool,
) -> tuple[pl.DataFrame, list[Message]]:
    """The rows of `Advice`, and its cautions."""
    legs = day.legs
    unknown = Message("disruptions.others_unknown" if day.limits else "outlook.crews_unknown")
    cautions = [unknown, *_fleet_cautions(legs, interchangeable, connections is not None)]
    swaps = best_swaps(day, within_min=within_min, interchangeable=interchangeable, same_night_stop=same_night_stop)
    swaps = swaps.sort(col("worth").round(1), "leg", descending=[True, False])
    swap_rows = _swap_rows(legs, day.undisrupted, swaps)
    cautions += _grounded_cautions(day, swaps)
    parts = [COLUMNS.to_frame(), swap_rows]
    if connections is not None:
        made = [Swap(*pair) for pair in swap_rows.select("id", "other_id").iter_rows()]
        holds = best_holds(day, connections, within_min=within_min, swaps=made)
        parts.append(_hold_rows(legs, holds.sort("saves_passengers", "leg", descending=[True, False])))
    return pl.concat(parts, how="diagonal_relaxed").select(COLUMNS.names()).cast(COLUMNS), cautions


def _grounded_cautions(day: Trials, swaps: pl.DataFrame) -> list[Message]:
    """Say what a swap takes for granted, and which aircraft's flights no swap can help."""
    legs = day.legs
    cautions = []
    for row, why, _ in grounded(day).iter_rows():
        names = {"flight": legs.name(row), "aircraft": legs.table["registration"][row]}
        is_swapped = legs.line[row] in legs.line[swaps["leg"].to_numpy()]
        if why == AIRCRAFT_HELD and is_swapped:
            cautions.append(Message("outlook.wait_goes_with_aircraft", **names))
        elif why == AIRCRAFT_OUT and not is_swapped and legs.table["selected"][row]:
            cautions.append(Message("disruptions.no_swap_helps", **names))
    return cautions


def _fleet_cautions(legs: Legs, interchangeable: bool, has_connections: bool) -> list[Message]:
    """Say why some aircraft cannot be swapped, and refuse where that leaves nothing to advise."""
    swappable = legs.table.filter("linked", col("registration").is_not_null())
    untyped = swappable.filter(col("aircraft_type").is_null())["line"].n_unique()
    if not untyped:
        return []
    if interchangeable:
        return [Message("outlook.taken_as_interchangeable", count=untyped)]
    if untyped == swappable["line"].n_unique() and not has_connections:
        raise OffblockError("outlook.no_types")
    return [Message("outlook.types_missing", count=untyped)]


def _departures(legs: Legs, rows: pl.Series) -> pl.DataFrame:
    return legs.table.select("id", "carrier", "number", "origin", "sobt", "registration", "night_stop")[rows]


def _swap_rows(legs: Legs, scenarios: Scenarios, swaps: pl.DataFrame) -> pl.DataFrame:
    late, early = _departures(legs, swaps["leg"]), _departures(legs, swaps["other"])
    rows = swaps["leg"].to_numpy()
    turn_min = np.median(scenarios.turn[rows], axis=1)
    could_leave = np.maximum(legs.sobt[rows], swaps["other_aircraft_in"].to_numpy() + np.minimum(turn_min, NOTICE_MIN))
    is_on_stand = swaps["other_aircraft_in"] <= 0
    for_late_inbound = pl.when(is_on_stand).then(pl.lit("swap_with_idle")).otherwise(pl.lit("swap_with_earlier"))
    sooner_min = (swaps["aircraft_in"] - swaps["other_aircraft_in"].clip(0)).clip(0)
    return late.hstack(swaps.select("^saves_.*$")).with_columns(
        action=pl.lit("swap"),
        other_id=early["id"],
        other_number=early["number"],
        other_sobt=early["sobt"],
        other_registration=early["registration"],
        decide_by=legs.times(np.maximum(could_leave - NOTICE_MIN, 0).round()),
        ends_at=early["night_stop"],
        other_ends_at=late["night_stop"],
        reason_code=pl.lit(swaps["why"]).fill_null(for_late_inbound),
        reason_min=swaps["is_free"].fill_null(sooner_min).round(),
    )


def _hold_rows(legs: Legs, holds: pl.DataFrame) -> pl.DataFrame:
    held = _departures(legs, holds["leg"])
    until = holds["until"].to_numpy()
    return held.hstack(holds.select("^saves_.*$", "hold_min")).with_columns(
        action=pl.lit("hold"),
        hold_until=legs.times(until),
        decide_by=legs.times(np.maximum(until - holds["hold_min"].to_numpy() - NOTICE_MIN, 0)),
        ends_at="night_stop",
        reason_code=pl.lit("hold_for_connections"),
        reason_min="hold_min",
    )
