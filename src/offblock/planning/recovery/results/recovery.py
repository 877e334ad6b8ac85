"""The answer to a disrupted day: its plans beside doing nothing, with the best one first."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from offblock.core.errors import OffblockError
from offblock.core.export import ISO_UTC, as_text_times
from offblock.core.messages import Message
from offblock.planning.recovery.day.building import Day
from offblock.planning.recovery.day.deciding import decided_problem
from offblock.planning.recovery.day.given_plan import given_plan
from offblock.planning.recovery.day.waiting import doing_nothing
from offblock.planning.recovery.plan import Plan
from offblock.planning.recovery.problem import Problem
from offblock.planning.recovery.results.alternatives import best_and_different, search_aims
from offblock.planning.recovery.results.option import RANGE_LEVELS, Aim, Option
from offblock.planning.recovery.search.solving import solve
from offblock.planning.recovery.solved_instance import SHORTEST_SEARCH_S, broken_rules, slow_search
from offblock.planning.recovery.tables.decisions import Decision, DecisionSource, read_decisions
from offblock.planning.recovery.tables.plans import read_plan
from offblock.planning.recovery.tables.rows import Rows, RowSource
from offblock.readers.settings import Settings
from offblock.report.reportable import Reportable

if TYPE_CHECKING:
    from offblock.report.page import Page

SECONDS = 30
REBOOKING_S = 3
"""For the passengers of a plan that a person made."""

HURRIED_SEARCH_S = 3
"""In less time than this, even a day of 25 flights may get a plan that costs twice the least."""

LIKELY = 0.5
MOST_RISKS_NAMED = 3

JUDGINGS_AFTER_THE_SEARCH = 7
"""Judging four plans and writing the results takes about this many times as long as judging one."""


@dataclass(frozen=True)
class Effort:
    seconds: float = SECONDS
    seed: int = 0
    threads: int = 2
    least_search_s: float = SHORTEST_SEARCH_S
    """The search gets this long even if the work around it has used up `seconds`."""


@dataclass(frozen=True)
class Question:
    """What is asked about a day: new plans, the revision of a `previous` plan, or the check of a given `plan`."""

    decisions: Sequence[Decision] = ()
    previous: Rows | None = None
    plan: Rows | None = None

    @classmethod
    def read(
        cls,
        decisions: DecisionSource | None,
        previous: RowSource | None,
        plan: RowSource | None,
        settings: Settings | None = None,
    ) -> "Question":
        if plan is not None and previous is not None:
            raise OffblockError("recovery.plan_and_previous")
        return cls(read_decisions(decisions, settings), read_plan(previous, settings), read_plan(plan, settings))

    def answer(self, day: Day, effort: Effort) -> "Recovery":
        if self.plan is not None:
            return Recovery.checking(day, self.plan, effort, self.decisions)
        return Recovery.of(day, effort, self.decisions, self.previous)


@dataclass(frozen=True, eq=False, repr=False)
class Recovery(Reportable):
    """Plans for a disrupted day. `offblock.recover` makes one.

    Attributes:
        options: Up to three plans and doing nothing, with the best first. A plan that was given to be checked is first.
        decisions: What is locked and forbidden.
    """

    day: Day
    problem: Problem
    options: Sequence[Option]
    decisions: Sequence[Decision] = ()
    effort: Effort = Effort()
    notes: Sequence[Message] = ()

    @classmethod
    def of(
        cls, day: Day, effort: Effort = Effort(), decisions: Sequence[Decision] = (), previous: Rows | None = None
    ) -> "Recovery":
        """With a `previous` plan, that plan is revised, and no others are searched for."""
        started = time.monotonic()
        before, notes = given_plan(day, previous, SHORTEST_SEARCH_S) if previous else (None, [])
        problem = decided_problem(day, decisions, before)
        effort_left = replace(effort, seconds=effort.seconds - (time.monotonic() - started))
        options, cautions = _options(day, problem, effort_left, before)
        return cls(day, problem, options, decisions, effort, [*notes, *cautions])

    @classmethod
    def checking(
        cls, day: Day, plan: Rows, effort: Effort = Effort(), decisions: Sequence[Decision] = ()
    ) -> "Recovery":
        """A person's plan, checked and costed beside doing nothing."""
        given, notes = given_plan(day, plan, max(min(REBOOKING_S, effort.seconds / 2), SHORTEST_SEARCH_S))
        problem = decided_problem(day, decisions, given)
        nothing = doing_nothing(day.problem, day.lines.values(), day.places)
        options = [
            Option.of(aim, day, problem, each, nothing) for aim, each in ((Aim.GIVEN, given), (Aim.NOTHING, nothing))
        ]
        return cls(day, problem, options, decisions, effort, notes)

    @property
    def best(self) -> Option:
        return self.options[0]

    @property
    def nothing(self) -> Option:
        """Each aircraft flies its own flights as soon as it may. Those that it cannot fly are cancelled."""
        return next(option for option in self.options if option.aim is Aim.NOTHING)

    @property
    def table(self) -> pl.DataFrame:
        """The best plan, as the command writes it."""
        return self.best.table

    @property
    def simulated(self) -> bool:
        return self.day.outlook.simulated

    @property
    def cautions(self) -> list[Message]:
        """The rules that the best plan breaks, or probably will, come first."""
        of_rules = [*broken_rules(self.best.verdict), *self._likely_risks()]
        return [*of_rules, *self.notes, *self.day.cautions, *self._swaps_of_unknown_types()]

    @property
    def saving(self) -> dict[str, int]:
        """What the best plan saves against doing nothing: on average, and its range."""
        saved = self.nothing.prospects.costs - self.best.prospects.costs
        low, high = np.quantile(saved, RANGE_LEVELS)
        mean = self.nothing.figures["expected_cost"] - self.best.figures["expected_cost"]
        return {"saving": mean, "saving_q10": round(low), "saving_q90": round(high)}

    @property
    def summary(self) -> Message:
        """The answer, in a sentence or two."""
        best, figures = self.best, self.best.figures
        currency = self.day.assumptions.costs.currency
        if not self.day.legs:
            return Message("recovery.summary_no_flights")
        counts = [
            Message(f"recovery.count_{name}", count=figures[name])
            for name in ("swapped", "delayed", "cancelled", "ferries")
            if figures[name]
        ]
        if not counts and not best.broken and not best.plan.reliefs and best.aim is not Aim.GIVEN:
            return Message("recovery.summary_calm", count=sum(map(bool, best.plan.departures)))
        actions: Message = counts[0] if counts else Message("recovery.count_none")
        for count in counts[1:]:
            actions = Message("recovery.listed", first=actions, second=count)
        facts = {"actions": actions, "cost": figures["expected_cost"], "currency": currency, "name": best.name}
        saving = self.saving["saving"]
        if best.aim is Aim.NOTHING:
            is_best = all(option.merit >= best.merit for option in self.options)
            words = Message("recovery.summary_wait" if is_best else "recovery.summary_nothing", **facts)
        elif saving >= 0:
            words = Message("recovery.summary_saves", difference=saving, **facts)
        elif len(best.broken) < len(self.nothing.broken):
            words = Message("recovery.summary_keeps_rules", difference=-saving, **facts)
        else:
            words = Message("recovery.summary_costs_more", difference=-saving, **facts)
        return Message("recovery.summary_broken", count=len(best.broken), summary=words) if best.broken else words

    def choosing(self, option: Option) -> "Recovery":
        """The same plans with `option` as the best, so that the summary, the table and the page are about that one."""
        return replace(self, options=[option, *(other for other in self.options if other is not option)])

    def plans(self) -> pl.DataFrame:
        """A row for each option, with its costs and the numbers of its actions."""
        return pl.DataFrame([option.figures for option in self.options])

    def again(self, *decisions: Decision, option: Option | None = None, seconds: float | None = None) -> "Recovery":
        """The best plan, or `option`, changed as little as these further decisions allow.

        >>> revised = recovery.again(Lock("XA2"), Forbid("XA7", "cancel"))      # doctest: +SKIP
        """
        before = (option or self.best).plan
        problem = decided_problem(self.day, decisions, before, self.problem)
        effort = replace(self.effort, seconds=seconds or self.effort.seconds)
        options, cautions = _options(self.day, problem, effort, before)
        return Recovery(self.day, problem, options, [*self.decisions, *decisions], effort, cautions)

    def check(self, plan: RowSource) -> "Recovery":
        """Check and cost a plan for the same day, such as `table` with some rows edited."""
        return Recovery.checking(self.day, read_plan(plan) or Rows(), self.effort)

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with --json."""
        return {
            "as_of": self.day.outlook.at.strftime(ISO_UTC),
            "hours": self.day.assumptions.hours,
            "scenarios": self.day.outlook.scenarios.count,
            "simulated": self.simulated,
            "currency": self.day.assumptions.costs.currency,
            "summary": str(self.summary),
            "broken": [breach.to_dict() for breach in self.best.broken],
            "cautions": [str(caution) for caution in self.cautions],
            **self.saving,
            "plans": [option.to_dict() for option in self.options],
            "flights": as_text_times(self.table).to_dicts(),
            "rebookings": as_text_times(self.best.rebookings()).to_dicts(),
            "messages": self.best.messages(),
        }

    def page(self) -> "Page":
        """The best plan's actions, the aircraft's lines before and after, the risks, and the other plans."""
        from offblock.planning.recovery.results.page import recovery_page

        return recovery_page(self.options, self.summary, self.saving, self.cautions)

    def __repr__(self) -> str:
        label = [Message("outlook.simulated")] if self.simulated else []
        return "\n".join(map(str, [*label, self.summary, *self.cautions]))

    def _likely_risks(self) -> list[Message]:
        return [
            Message(
                "recovery.caution_likely_too_late",
                limit=Message(f"recovery.limit_{risk.kind}"),
                subject=self.day.registration(risk.subject),
                time=self.day.clock(risk.minute, risk.airport),
                chance=risk.chance,
                flight=risk.sector.name,
            )
            for risk in self.best.prospects.risks[:MOST_RISKS_NAMED]
            if risk.chance >= LIKELY
        ]

    def _swaps_of_unknown_types(self) -> list[Message]:
        unknown = self.best.swaps_of_unknown_types
        return (
            [Message("recovery.caution_unknown_types", count=len(unknown), flight=unknown[0].name)] if unknown else []
        )


def _options(day: Day, problem: Problem, effort: Effort, previous: Plan | None) -> tuple[list[Option], list[Message]]:
    """The options, and the cautions on the search for them."""
    started = time.monotonic()
    waiting = doing_nothing(day.problem, day.lines.values(), day.places) if day.legs else Plan(())
    judging_started = time.monotonic()
    nothing = Option.of(Aim.NOTHING, day, problem, waiting, waiting)
    if not day.legs or not (nothing.verdict.cost or nothing.broken or previous):
        return [nothing], []
    now = time.monotonic()
    seconds = max(
        effort.seconds - (now - started) - JUDGINGS_AFTER_THE_SEARCH * (now - judging_started), effort.least_search_s
    )
    if previous:
        revised = solve(problem, seconds=seconds, seed=effort.seed, start=previous, threads=effort.threads)
        options = [Option.of(Aim.REVISED, day, problem, revised, waiting), nothing]
    else:
        plans = search_aims(day, problem, waiting, seconds=seconds, seed=effort.seed, threads=effort.threads)
        found = [Option.of(aim, day, problem, plan, waiting) for aim, plan in plans.items()]
        options = best_and_different([nothing, *found])
    hurried = [Message("recovery.caution_short_search", seconds=seconds)] if seconds < HURRIED_SEARCH_S else []
    return options, slow_search() or hurried
