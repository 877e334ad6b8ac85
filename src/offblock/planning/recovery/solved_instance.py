"""A ROADEF 2009 instance, read, solved and checked by a deadline."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from offblock.core.errors import OffblockError, system_cause
from offblock.core.messages import Message
from offblock.planning.recovery.checker import Verdict, check
from offblock.planning.recovery.plan import Plan
from offblock.planning.recovery.roadef import Instance, read_instance, write_solution
from offblock.planning.recovery.search.solving import deadline_after_compiling, is_at_full_speed, solve

SHORTEST_SEARCH_S = 0.5
FINISHING_TO_READING = 1.5
"""Checking a plan and writing it takes at most this many times as long as reading its instance."""

MOST_RULES_NAMED = 10


def broken_rules(verdict: Verdict) -> list[Message]:
    """The rules that a plan does not keep, in words for a caution."""
    named = [Message("recovery.breaks_rule", rule=breach) for breach in verdict.broken[:MOST_RULES_NAMED]]
    further = len(verdict.broken) - len(named)
    return [*named, Message("recovery.breaks_more_rules", count=further)] if further else named


def slow_search() -> list[Message]:
    """To be asked just after a search. It is a caution if the search has had to run uncompiled."""
    return [] if is_at_full_speed() else [Message("recovery.caution_slow_search")]


@dataclass(frozen=True, repr=False)
class SolvedInstance:
    instance: Instance
    plan: Plan
    verdict: Verdict
    cautions: list[Message]

    @classmethod
    def of(cls, folder: Path, *, deadline: float, is_fixed: bool = True, seed: int = 0) -> "SolvedInstance":
        """`deadline` is by `time.monotonic`, and leaves time to write the solution."""
        started = time.monotonic()
        instance = read_instance(folder)
        finishing_s = FINISHING_TO_READING * (time.monotonic() - started)
        deadline = deadline_after_compiling(deadline - finishing_s, is_fixed=is_fixed)
        seconds = max(deadline - time.monotonic(), SHORTEST_SEARCH_S)
        plan = solve(instance.problem, seconds=seconds, seed=seed)
        verdict = check(instance.problem, plan)
        return cls(instance, plan, verdict, [*broken_rules(verdict), *slow_search()])

    @property
    def summary(self) -> Message:
        cancelled = sum(departure is None for departure in self.plan.departures)
        counts = {"flights": len(self.plan.departures), "cancelled": cancelled, "ferries": len(self.plan.ferries)}
        return Message("recovery.summary_instance", cost=round(self.verdict.cost), **counts)

    def to_dict(self) -> dict[str, Any]:
        return {
            "cost": round(self.verdict.cost, 2),
            "costs": {part: round(amount, 2) for part, amount in self.verdict.costs.items() if amount},
            "broken": [breach.to_dict() for breach in self.verdict.broken],
        }

    def write(self, folder: Path) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OffblockError("core.unwritable_file", path=folder, cause=system_cause(error)) from error
        write_solution(self.instance, self.plan, folder)

    def __repr__(self) -> str:
        return "\n".join(map(str, [self.summary, *self.cautions]))
