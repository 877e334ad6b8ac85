"""Getting plans made and checked. The scenarios are drawn in the service, and all the rest in processes apart."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

import polars as pl

from offblock.core.messages import Message
from offblock.live.solver_process import SolverProcess
from offblock.outlook.disruptions import Disruptions
from offblock.planning.recovery.tables.rows import Rows
from offblock.web.board.recovery.basis import Basis
from offblock.web.board.recovery.inputs import Inputs
from offblock.web.board.recovery.offer import Choice, Offer
from offblock.web.board.recovery.plan_files import FileKind, Files
from offblock.web.board.snapshot import Boards

if TYPE_CHECKING:
    from offblock.planning.recovery.day.building import Assumptions
    from offblock.planning.recovery.day.drawing import Drawn

SOLVING = "offblock.web.board.recovery.solving"
"""The service imports it, and so the search, only when a plan is first asked for."""

SEARCH_S = 7.0
HOURS = 24

DECIDE_WITHIN_MIN = 10
REAL_MINUTES_IN_A_REPLAY = 2
LONGEST_IN_A_REPLAY_MIN = 60


class Planner:
    def __init__(self, boards: Boards) -> None:
        self.inputs = Inputs(boards)
        self.search_s = SEARCH_S
        self.searches = SolverProcess()
        self.checks = SolverProcess()
        """For checks and downloads, which must not wait for a search."""
        self.requests = SolverProcess()
        """For `POST /recover`, whose searches may take minutes."""
        self._service = boards.service

    @property
    def decide_within_min(self) -> int:
        """A replay's clock runs faster than its reader thinks."""
        in_a_replay = math.ceil(REAL_MINUTES_IN_A_REPLAY * (self._service.clock.speed or 0))
        return max(DECIDE_WITHIN_MIN, min(in_a_replay, LONGEST_IN_A_REPLAY_MIN))

    def prepare(self) -> None:
        """Wait until the search is compiled and loaded."""
        from offblock.planning.recovery.search.solving import prepare

        self.searches.start(SOLVING)
        self.searches.run(prepare)

    def draw(self, at: datetime, disruptions: Disruptions, assumptions: "Assumptions", **scope: Any) -> "Drawn":
        from offblock.planning.recovery.day.drawing import LOOK_BEYOND_HOURS, draw

        record = self._service.record_known_at(at, assumptions.hours + LOOK_BEYOND_HOURS)
        return draw(self._service.model.current(), record, at, disruptions, assumptions, **scope)

    def offer(
        self, basis: Basis, choices: Sequence[Choice], previous: pl.DataFrame | None, on_drawn: Callable[[], None]
    ) -> Offer:
        from offblock.web.board.recovery.solving import make_offer

        assumptions = self.inputs.assumptions(basis.at, hours=HOURS, decide_within=self.decide_within_min)
        drawn = self.draw(basis.at, basis.disruptions, assumptions, carrier=basis.carrier)
        on_drawn()
        self.checks.start(SOLVING)
        return self.searches.run(make_offer, basis.carrier, drawn, assumptions, choices, previous, self.search_s)

    def overtaking_news(self, offer: Offer, now: datetime) -> list[list[Message]]:
        """For each plan. The day ends where the offer's did, so that no new flight enters it."""
        from offblock.planning.recovery.day.drawing import LOOK_BEYOND_HOURS, draw
        from offblock.web.board.recovery.solving import overtaking_news

        service = self._service
        hours = max(HOURS - (now - offer.at) / timedelta(hours=1), 1)
        # The pools of aircraft of unknown type drift as flights leave, which is no news of a plan's swaps.
        assumptions = self.inputs.assumptions(now, hours=min(hours, HOURS), bookings=Rows(), interchangeable=True)
        # As for the network view, the record that is kept will do, and takes a third of the time in a replay.
        record = service.record(now, HOURS + LOOK_BEYOND_HOURS)
        drawn = draw(service.model.current(), record, now, service.disruptions(now), assumptions, carrier=offer.carrier)
        return self.checks.run(overtaking_news, drawn, assumptions, offer.plans)

    def download(self, offer: Offer, place: int, kind: FileKind) -> bytes:
        from offblock.web.board.recovery.solving import download

        return self.checks.run(download, offer.recovery, place, kind)

    def all_files(self, offer: Offer, place: int) -> Files:
        from offblock.web.board.recovery.solving import all_files

        return self.checks.run(all_files, offer.recovery, place)

    def close(self) -> None:
        for process in (self.searches, self.checks, self.requests):
            process.close()
