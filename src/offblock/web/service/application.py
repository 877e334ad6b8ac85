"""The parts of one running service, put together, and what they have to report."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import polars as pl
from polars import col

from offblock.core.messages import Message, audience
from offblock.live.intake.event_warnings import event_warnings
from offblock.live.intake.events import EventIntake
from offblock.live.intake.exports import HARMLESS
from offblock.live.intake.messages import MessageIntake
from offblock.live.intake.watch import WatchedFolder
from offblock.live.learning import NightlyLearning, guard_model
from offblock.live.metrics import Metrics
from offblock.live.model_watcher import ModelWatcher
from offblock.live.periodic_task import PeriodicTask
from offblock.live.state import Service, span_at
from offblock.live.track_record import TrackRecord
from offblock.readers.settings import Settings
from offblock.risk.model import RiskModel
from offblock.risk.model import load as load_risk
from offblock.store.database import StoreError
from offblock.store.store import Span
from offblock.web.board.apron.desk import ApronDesk
from offblock.web.board.push import Hub
from offblock.web.board.recovery.desk import RecoveryDesk
from offblock.web.board.settings import BoardSettings
from offblock.web.board.snapshot import Boards
from offblock.web.board.webhook import Webhook

LOAD_AHEAD = timedelta(minutes=1)
"""The next view is loaded this long before the boards need it."""

MOST_LISTED = 200


class Application:
    """One service with its intake, its boards and its periodic tasks.

    `watch` is a folder whose exports are read with `settings`, and `risk` is the file of a risk model. With
    `learn_into`, the model is updated each night and saved there. `force` lets any new model pass the gate. With
    `warms_planners`, the planners' processes are started before the first plan is asked for.
    """

    def __init__(
        self,
        service: Service,
        *,
        watch: Path | None = None,
        settings: Settings | None = None,
        risk: Path | None = None,
        board: BoardSettings | None = None,
        learn_into: Path | None = None,
        force: bool = False,
        warms_planners: bool = False,
    ) -> None:
        self.service = service
        self.events = EventIntake(service)
        self.messages = MessageIntake(service)
        self.folder = WatchedFolder(watch, service, self.messages, settings or Settings()) if watch else None
        self.track_record = TrackRecord(service)
        self.risk: ModelWatcher[RiskModel] | None = ModelWatcher(risk, load_risk) if risk else None
        self.metrics = Metrics()
        if last_received := service.store.last_received():
            self.metrics.last_stored.set(last_received.timestamp())
        self.boards = Boards(service, board)
        self.hub = Hub(self.boards, self.metrics)
        self.recovery = RecoveryDesk(self.boards)
        self.apron = ApronDesk(self.boards)
        self._warms_planners = warms_planners
        self._expects_plans = False

        guard_model(service, force=force)
        self.learning = NightlyLearning(service, learn_into, force=force) if learn_into else None

        self._loaded_span: Span | None = None
        self._intake_task = PeriodicTask(self._take_in, after=self.stored)
        steps: list[Callable[[], object]] = [self.track_record.step, self._renew_model, self.boards.renew_context]
        steps += [service.renew_holds, self.apron.row_alerts.step]
        if self.boards.settings.connections:
            steps.append(self.boards.renew_connection_risks)
        self._webhook = Webhook(receiver, self.boards) if (receiver := self.boards.settings.webhook) else None
        if self._webhook:
            steps.append(self._webhook.step)
        self._tasks = [self._intake_task, *map(PeriodicTask, steps)]

    @asynccontextmanager
    async def running(self, _: object) -> AsyncIterator[None]:
        """The work between requests goes on for as long as this block lasts."""
        if self._warms_planners:
            self._warm_what_was_set_up()
        works = [self.hub.run(), *(task.run() for task in self._tasks)]
        tasks = [asyncio.create_task(work) for work in works]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            self.recovery.close()
            self.apron.close()

    def expect_plans(self) -> None:
        """Somebody who may decide has come, so the recovery search is made ready before they have an outage."""
        if self._warms_planners and not self._expects_plans:
            self._expects_plans = True
            self.recovery.warm()

    def stored(self) -> None:
        """Something new is in the store. This must be called on the event loop."""
        self.metrics.last_stored.set_to_current_time()
        self.hub.wake()

    def outage(self) -> Message | None:
        """Why the service cannot take news in, if it cannot. Anybody may read this, so it names no path."""
        try:
            self.service.store.offset()
        except StoreError as error:
            return Message("service.outage_store_moved" if error.code == "store.moved" else "service.outage_store")
        if not self.service.store.database.is_writable():
            return Message("service.outage_store_full")
        if self.folder and not (self.folder.path.is_dir() and os.access(self.folder.path, os.R_OK | os.X_OK)):
            return Message("service.outage_folder")
        return None

    def faults(self) -> list[Message]:
        """All that is wrong with the service just now, each with its remedy."""
        parts = (*self._tasks, self.learning, self.boards.outlooks, self._webhook, self.recovery, self.apron)
        faults = [*(part.fault for part in parts if part), self.service.disruptions_fault]
        if cause := self.service.model.fault:
            faults.append(Message("service.model_refused", cause=cause))
        return list(dict.fromkeys(fault for fault in faults if fault))

    def unused(self) -> dict[str, Any]:
        """The messages, events and files that came in and could not be used, each with its reason."""
        return {"messages": self.messages.unused(), "events": self._unused_events(), "files": self._unused_files()}

    def _warm_what_was_set_up(self) -> None:
        """A planner's process takes memory, so a service that was not set up for planning starts without one."""
        self.apron.warm()
        given = self.boards.settings
        if given.editors or any(table is not None for table in (given.bookings, given.crews, given.costs)):
            self.expect_plans()

    def _unused_events(self) -> list[dict[str, Any]]:
        clock = self.service.clock
        ops = self.service.operations(clock.now())
        handling = self.service.model.current().model.handling
        tasks = handling.process.tasks if handling else None
        # Only a replay's clock has a speed, and its store holds the future by design.
        doubtful = event_warnings(ops, clock.now() if clock.speed is None else None, tasks).head(MOST_LISTED)
        set_aside = ops.set_aside.filter(~col("code").is_in(HARMLESS)).tail(MOST_LISTED).reverse()
        listed = pl.concat([doubtful, ops.emptied.tail(MOST_LISTED), set_aside], how="diagonal").select(
            "reason", "code", "content", id="row"
        )
        return [*listed.to_dicts(), *self.events.loose_matches()[:MOST_LISTED]]

    def _unused_files(self) -> list[dict[str, Any]]:
        faults = list(self.folder.faults().values())[-MOST_LISTED:] if self.folder else []
        files = [
            {"name": fault.name, "reason": fault.reason[audience().language], "code": fault.code, "rows": fault.rows}
            for fault in reversed(faults)
        ]
        if fault := self._intake_task.fault:
            files.append({"name": "", "reason": str(fault), "code": fault.code, "rows": []})
        return files

    def _renew_model(self) -> None:
        self.service.model.refresh()
        if self.learning:
            self.learning.step()

    def _take_in(self) -> int:
        """Look at the folder and try the waiting messages again. Count what may have brought news."""
        soon = self.service.clock.now() + LOAD_AHEAD
        if span_at(soon) != self._loaded_span:
            self.service.operations(soon)
            self._loaded_span = span_at(soon)
        matched = self.messages.retry()
        return matched + (self.folder.look() if self.folder else 0)
