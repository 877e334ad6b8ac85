"""A stand plan as users hold it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
from polars import col

from offblock.core.export import ISO_UTC, as_text_times
from offblock.core.messages import Message, text
from offblock.ops.schema import KEY
from offblock.outlook.display_tables import disruptions as disruptions_table
from offblock.planning.stands.allocation import Allocation
from offblock.planning.stands.apron import Apron
from offblock.planning.stands.checker import Verdict, check
from offblock.planning.stands.moves import Move, moves_between
from offblock.planning.stands.present import Present
from offblock.planning.stands.stays import EARLY_LEVEL, LATE_LEVEL
from offblock.report.about import About
from offblock.report.reportable import Reportable

if TYPE_CHECKING:
    from offblock.report.page import Page

MOST_FAULTS_AS_CAUTIONS = 5

_NAMES = ["id", *KEY, "destination", "registration", "aircraft_type", "airport", "flight", "inbound_flight"]


@dataclass(frozen=True, eq=False, repr=False)
class StandPlan(Reportable):
    """A stand for each aircraft, with how the plan is likely to go. `offblock.stands` makes one.

    Attributes:
        before: The check of the existing plan: its `faults`, its likely `conflicts` and its minutes of conflict.
        after: The same for this plan.
        is_best: Whether it is proved that no plan gives more aircraft a stand, or then a bridge. It is None if the
            existing plan was only checked.
        disruptions: Each one that the scenarios allow for, in words.
    """

    present: Present
    apron: Apron
    gap_min: int
    before: Verdict
    allocation: Allocation
    after: Verdict
    is_best: bool | None
    about: About = field(default_factory=About)
    forecast_cautions: Sequence[Message] = ()
    disruptions: Sequence[Message] = ()

    @cached_property
    def table(self) -> pl.DataFrame:
        """A row for each aircraft, in order of arrival, as the command writes it."""
        stays, tows = self.present.stays, self.allocation.tows
        stands = pl.Series("stand", self.allocation.stands, pl.String)
        towed = [tows.get(row, (None, np.nan, np.nan)) for row in range(len(stays))]
        return stays.table.select(
            col(*_NAMES, "inbound_carrier", "inbound_number", "inbound_origin", "inbound_sibt"),
            stands,
            contact=self.apron.has_bridge(pl.lit(stands)),
            p_conflict=pl.Series(self.after.p_conflict, nan_to_null=True),
            expected_in=stays.times(
                np.where(stays.array("on_ground"), stays.array("expected_in").clip(max=0), stays.expected_inblock())
            ),
            expected_off=stays.times(stays.offblock_at(0.5)),
            earliest_in=stays.times(stays.inblock_at(EARLY_LEVEL)),
            latest_off=stays.times(stays.offblock_at(LATE_LEVEL)),
            on_ground="on_ground",
            locked="locked",
            old_stand=pl.Series(self.present.stands_before_locks, dtype=pl.String),
            tow_stand=pl.Series([tow[0] for tow in towed], dtype=pl.String),
            tow_away=stays.times(np.array([tow[1] for tow in towed])),
            tow_back=stays.times(np.array([tow[2] for tow in towed])),
        )

    @property
    def moves(self) -> pl.DataFrame:
        """The changes to the existing plan, the most urgent first, each with its time limit and its reason."""
        stays, moves = self.present.stays, self._moves
        return self.table[[move.stay for move in moves]].select(
            "id",
            pl.Series("flight", [stays.name(move.stay) for move in moves], pl.String),
            "old_stand",
            "stand",
            stays.times(np.array([move.by_min for move in moves])).alias("decide_by"),
            pl.Series("reason", [str(move.reason) for move in moves], pl.String),
            pl.Series("reason_code", [move.reason.code for move in moves], pl.String),
        )

    @property
    def had_plan(self) -> bool:
        """Whether any aircraft had a stand before."""
        return self.before.with_stand > 0

    @property
    def simulated(self) -> bool:
        return self.about.simulated

    @property
    def cautions(self) -> list[Message]:
        """What a reader must know, such as a rule that a locked aircraft breaks."""
        faults = [] if self.is_best is None else self.after.faults[:MOST_FAULTS_AS_CAUTIONS]
        remaining = [Message("stands.fault_remains", fault=fault.message) for fault in faults]
        return [*remaining, *self.present.cautions, *self.forecast_cautions]

    @property
    def summary(self) -> str:
        """The plan in a few sentences."""
        count, after = len(self.present.stays), self.after
        if not count:
            return text("stands.answer_none")
        sentences = [text("stands.answer", count=count, with_stand=after.with_stand)]
        if any(stand.contact for stand in self.apron.stands):
            sentences.append(text("stands.answer_bridges", count=after.at_bridge))
        sentences.append(text("stands.answer_conflicts", count=len(after.conflicts), minutes=after.conflict_min.mean()))
        if self.is_best is None:
            sentences.append(text("stands.answer_faults", count=len(after.faults)))
        elif self.had_plan:
            sentences.append(text("stands.answer_moves", count=len(self._moves)))
        if self.allocation.tows:
            sentences.append(text("stands.answer_tows", count=len(self.allocation.tows)))
        return text("stands.between_sentences").join(sentences)

    def check(self, moves: Mapping[str, str | None]) -> Verdict:
        """What this plan would come to if these flights were moved to these stands. Nothing is searched or changed.

        >>> plan.check({"MU103": "202"}).faults      # doctest: +SKIP
        """
        stands = list(self.allocation.stands)
        for flight, stand in moves.items():
            stands[self.present.stays.find(flight)] = self.apron.spelled(stand)
        tows = {row: tow for row, tow in self.allocation.tows.items() if stands[row]}
        return check(self.present.stays, self.apron, Allocation(stands, tows), self.gap_min)

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with --json."""
        return {
            "as_of": self.present.stays.at.strftime(ISO_UTC),
            "simulated": self.simulated,
            "summary": self.summary,
            "cautions": [str(caution) for caution in self.cautions],
            "disruptions": [str(disruption) for disruption in self.disruptions],
            "turnarounds": len(self.table),
            **self.after.to_dict(),
            "proved_best": self.is_best,
            "existing": self.before.to_dict() if self.had_plan else None,
            "moves": as_text_times(self.moves).to_dicts(),
            "plan": as_text_times(self.table).to_dicts(),
        }

    def page(self) -> "Page":
        """The check of the existing plan, the moves, and the plan as a Gantt chart and a table, in local time."""
        from offblock.planning.stands.page import stands_page
        from offblock.report.page import Page

        page = Page(text("stands.title"), self.summary, self.about).cautions(self.cautions)
        if self.disruptions:
            page.section(text("disruptions.heading"))
            page.table(disruptions_table(map(page.worded, self.disruptions)))
        existing = self.before if self.had_plan and self.is_best is not None else None
        parts = self.allocation.parts(self.present.stays)
        return stands_page(page, self.table, self.moves, parts, self.apron, existing, self.after, self.is_best)

    def __repr__(self) -> str:
        label = [Message("report.simulated_warning")] if self.simulated else []
        return "\n".join(map(str, [*label, self.summary, *self.cautions]))

    @cached_property
    def _moves(self) -> list[Move]:
        is_only_checked = self.is_best is None
        return [] if is_only_checked else moves_between(self.present, self.apron, self.before, self.allocation)
