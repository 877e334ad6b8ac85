"""One plan that a controller can choose, checked, costed and flown through the scenarios."""

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from offblock.core.export import as_text_times
from offblock.core.messages import Message, audience
from offblock.planning.recovery.checker import Breach, Verdict, check
from offblock.planning.recovery.checker.flown import FlownPlan, Sector
from offblock.planning.recovery.day.building import Day
from offblock.planning.recovery.day.deciding import action_of
from offblock.planning.recovery.day.schedule import State
from offblock.planning.recovery.plan import Plan
from offblock.planning.recovery.problem import Problem
from offblock.planning.recovery.results import plan_tables
from offblock.planning.recovery.results.asm import asm_messages
from offblock.planning.recovery.results.late_anyway import late_anyway
from offblock.planning.recovery.results.prospects import Prospects, prospects_of
from offblock.planning.recovery.results.reasons import Reasons
from offblock.planning.recovery.tables.decisions import Action

RANGE_LEVELS = (0.1, 0.9)


class Aim(StrEnum):
    LEAST_COST = "least_cost"
    MARGINS = "margins"
    FEW_CHANGES = "few_changes"
    NO_CANCELLATIONS = "no_cancellations"
    REVISED = "revised"
    GIVEN = "given"
    NOTHING = "nothing"


@dataclass(frozen=True, eq=False, repr=False)
class Option:
    aim: Aim
    day: Day
    flown: FlownPlan
    verdict: Verdict
    prospects: Prospects
    nothing: Plan
    """Doing nothing, from which the reasons are told."""
    _tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    """`table` in each language that it has been asked for in."""

    @classmethod
    def of(cls, aim: Aim, day: Day, problem: Problem, plan: Plan, nothing: Plan) -> "Option":
        """`problem` is the day's, with the controller's decisions."""
        flown, verdict = FlownPlan(problem, plan, day.clock), check(problem, plan, clock=day.clock)
        return cls(aim, day, flown, verdict, prospects_of(day, flown, verdict), nothing)

    @property
    def name(self) -> Message:
        return Message(f"recovery.aim_{self.aim}")

    @property
    def plan(self) -> Plan:
        return self.flown.plan

    @property
    def broken(self) -> list[Breach]:
        """The rules that it does not keep."""
        return self.verdict.broken

    @property
    def expected_cost(self) -> float:
        return float(self.prospects.costs.mean())

    @property
    def merit(self) -> tuple[int, int]:
        """Less is better: first in the rules that it breaks, and then in its expected cost."""
        return len(self.broken), round(self.expected_cost)

    @property
    def swaps_of_unknown_types(self) -> list[Sector]:
        """The flights that get another aircraft, of which nobody has said that it can fly them."""
        swapped = [sector for sector, flight in self.flown.flights() if sector.aircraft.name != flight.aircraft]
        return [sector for sector in swapped if not sector.aircraft.model]

    @property
    def table(self) -> pl.DataFrame:
        """A row for each departure and ferry, in the order of their scheduled times."""
        language = audience().language
        if language not in self._tables:
            self._tables[language] = plan_tables.departures_table(
                self.day, self.flown, Reasons(self.day, self.flown, self.nothing)
            ).sort("sobt", maintain_order=True)
        return self._tables[language].clone()

    def actions(self) -> pl.DataFrame:
        """The rows of `table` that somebody must act on, with the most urgent first."""
        is_news = (pl.col("action") != Action.KEEP) & pl.col("reason_code").ne_missing("already_cancelled")
        return self.table.filter(is_news | pl.col("reserve").is_not_null()).sort("decide_by", maintain_order=True)

    @cached_property
    def late_anyway(self) -> list[str]:
        """The ids of the flights whose delay is nobody's decision: the day's news already has them leaving so late."""
        ids = self.day.outlook.legs.table["id"]
        return [ids[self.day.legs[place].row] for place in late_anyway(self.day, self.flown)]

    def rebookings(self) -> pl.DataFrame:
        """A row for each group of passengers that does not travel as booked."""
        return plan_tables.rebookings_table(self.day, self.flown, self.verdict.trip_costs)

    def risks(self) -> pl.DataFrame:
        """The chance of breaking each curfew, duty and maintenance that any scenario breaks."""
        return plan_tables.risks_table(self.day, self.prospects.risks)

    def messages(self) -> list[str]:
        """Draft ASM messages."""
        return asm_messages(self.day, self.table)

    def message_file(self) -> str:
        """The drafts as one text."""
        return "".join(f"{message}\n\n" for message in self.messages())

    @cached_property
    def figures(self) -> dict[str, Any]:
        """Its row in the comparison of plans. A swapped flight that is late counts as delayed too."""
        pairs = list(zip(self.day.problem.flights, self.plan.departures, strict=True))
        late_min = [max(departure.offblock - flight.due, 0) for flight, departure in pairs if departure]
        rebookings = self.rebookings()
        stranded = int(rebookings.filter(pl.col("new_flights").is_null())["passengers"].sum())
        low, high = np.quantile(self.prospects.costs, RANGE_LEVELS)
        return {
            "plan": str(self.aim),
            "expected_cost": round(self.expected_cost),
            "cost_q10": round(low),
            "cost_q90": round(high),
            "planned_cost": round(self.verdict.cost),
            "delayed": sum(minutes > 0 for minutes in late_min),
            "delay_min": sum(late_min),
            "swapped": sum(action_of(*pair) is Action.SWAP for pair in pairs),
            "cancelled": sum(
                departure is None and leg.state is State.OPEN
                for leg, departure in zip(self.day.legs, self.plan.departures, strict=True)
            ),
            "ferries": len(self.plan.ferries),
            "rebooked": int(rebookings["passengers"].sum()) - stranded,
            "stranded": stranded,
            "broken_rules": len(self.broken),
        }

    def to_dict(self) -> dict[str, Any]:
        return self.figures | {
            "name": str(self.name),
            "broken": [breach.to_dict() for breach in self.broken],
            "costs": {part: round(amount, 2) for part, amount in self.verdict.costs.items() if amount},
            "actions": as_text_times(self.actions()).to_dicts(),
            "risks": as_text_times(self.risks()).to_dicts(),
        }

    def __repr__(self) -> str:
        return f"<{self.name}: {self.figures}>"
