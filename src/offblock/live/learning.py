"""Changing the service's model safely: the check of a model file that has been replaced, and the nightly update.

Both go through the *gate*, which compares the new model with the one in use on recent flights, and may refuse it.
"""

import logging
import shutil
from contextlib import suppress
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path

from offblock.core.errors import OffblockError
from offblock.core.files import replacing
from offblock.core.messages import Message, audience, in_every_language
from offblock.forecast.days import FEWEST_FLIGHTS, LONGEST_WAIT, Days
from offblock.forecast.forecaster import Forecaster, load
from offblock.forecast.gate import judge
from offblock.forecast.moments import visible_span
from offblock.live.state import Service
from offblock.ops.local_time import local_time
from offblock.ops.operations import Operations
from offblock.ops.rewind import rewind
from offblock.store.database import StoreError
from offblock.store.store import ALWAYS, Batch, StoredEntry

JUDGED_ON = timedelta(days=14)
LEARNED_FROM = timedelta(days=30)
"""How much of the store a reloaded model is judged on, and how much a nightly update reads."""

NIGHT_HOUR = 3
"""The update starts at this hour, on the clock of the airport with most departures."""

_ENTRY_KIND = "learning"
"""The kind of entry that tells how one night's update ended."""

log = logging.getLogger(__name__)


def guard_model(service: Service, *, force: bool) -> None:
    """Let a changed model file in only through the gate, or always with `force`. A refusal outlives a restart."""
    watcher = service.model
    path = _live_model_file(service)
    if force:
        _forget_refusal(path)
        return
    watcher.guard_with(partial(_check_new_model, service))
    if path and _file_in_use(path).is_file():
        watcher.go_back_to(load(_file_in_use(path)))


def _live_model_file(service: Service) -> Path | None:
    """A replay has none. It may try out the file that a live service has refused, and must leave that refusal alone."""
    return service.model.path if service.clock.speed is None else None


def _check_new_model(service: Service, in_use: Forecaster, new: Forecaster) -> None:
    """Refuse a model that does harm on the store's recent flights, and name the cause."""
    verdict = judge(in_use, new, _recent_flights(service, JUDGED_ON))
    path = _live_model_file(service)
    if verdict.accepted:
        _forget_refusal(path)
        return
    log.error("%s", verdict.reason)
    try:
        if path:
            in_use.save(_file_in_use(path))
    except OffblockError as error:
        log.error("%s", error)
    raise OffblockError("service.gate_refused", cause=verdict.reason)


def _file_in_use(path: Path) -> Path:
    """Where the model in use is kept while its own file holds a refused one."""
    return _beside(path, "in-use")


def _beside(path: Path, role: str) -> Path:
    return path.with_name(f"{path.stem}.{role}{path.suffix}")


def _forget_refusal(path: Path | None) -> None:
    if path:
        with suppress(OSError):
            _file_in_use(path).unlink()


def learned_model_file(store_name: str, is_sqlite: bool) -> Path:
    """Where `learn` keeps a model that has no file of its own, such as one that started from `base`."""
    store = Path(store_name if is_sqlite else "offblock")
    return store.with_name(f"{store.stem}-learned.model")


class NightlyLearning:
    """Updates the model from the store once a night, and saves it to `file`. The old file is kept beside it.

    A night that the service missed is made up for when it starts. `force` lets an update pass the gate, and makes
    one that was refused at once.
    """

    def __init__(self, service: Service, file: Path, *, force: bool = False) -> None:
        self._service = service
        self._file = file
        self._force = force
        self._checked_minute: datetime | None = None
        self._last_night: date | None = None
        self._refusal: dict[str, str] | None = None
        """Why the last update was refused, in each language."""
        # After a restart, the stored outcome of the last night keeps that night from being learned twice.
        for outcome in service.store.contents(_ENTRY_KIND, service.clock.now() - timedelta(days=2))[-1:]:
            if not (force and outcome["refusal"]):
                self._last_night = date.fromisoformat(outcome["night"])
                self._refusal = outcome["refusal"]

    @property
    def fault(self) -> Message | None:
        """Why the last night's update was not made, if it was refused."""
        return Message("service.update_refused", cause=self._refusal[audience().language]) if self._refusal else None

    def step(self) -> None:
        """Learn, if a night has begun since the last time."""
        now = self._service.clock.now()
        if now.replace(second=0) == self._checked_minute:
            return
        night = self._night_of(now)
        if night and (self._last_night is None or night > self._last_night):
            refusal = self._learn()
            self._refusal = in_every_language(refusal) if refusal else None
            self._last_night = night
            outcome = {"night": night.isoformat(), "refusal": self._refusal}
            self._service.store.append(Batch(entries=[StoredEntry.of(_ENTRY_KIND, now, outcome)]))
        self._checked_minute = now.replace(second=0)

    def _night_of(self, now: datetime) -> date | None:
        """The day on which the last NIGHT_HOUR fell, or None while there are no flights."""
        airports = self._service.operations(now).flights.drop_nulls("sobt")["origin"].mode().sort()
        return (local_time(now, airports[0]) - timedelta(hours=NIGHT_HOUR)).date() if len(airports) else None

    def _learn(self) -> Message | None:
        """Update the model, or give the reason why not. Having nothing to learn is no reason."""
        watcher = self._service.model
        watcher.refresh()
        in_use = watcher.current()
        ops = _recent_flights(self._service, LEARNED_FROM)
        if ops.span is None or Days.of(ops).flown < FEWEST_FLIGHTS:
            return None
        try:
            updated = self._updated(in_use, ops)
            # A file that somebody has put in place meanwhile is not overwritten.
            watcher.refresh()
            if updated is not in_use and watcher.current() is in_use:
                watcher.adopt(updated, self._file, lambda path: _save_with_backup(updated, path))
        except StoreError:
            raise
        except OffblockError as error:
            log.error("%s", error)
            cause = error.parameters["cause"] if error.code == "gate.refused" else error.message
            return cause if isinstance(cause, Message) else error.message
        except Exception:
            # Trying again every second would keep the processor busy, so the next try is the next night's.
            log.exception("The nightly update failed.")
            return Message("service.chore_failed")
        return None

    def _updated(self, in_use: Forecaster, ops: Operations) -> Forecaster:
        """The model after learning from `ops`. If the gate refuses that, only the days after its last fit are tried."""
        try:
            return in_use.update(ops, force=self._force)
        except OffblockError as error:
            later = ops.between(in_use.last - LONGEST_WAIT, ALWAYS[1])
            if error.code != "gate.refused" or len(later.flights) == len(ops.flights):
                raise
        # Faulty days that were left out of the model's fit must not stop it from learning the days after them.
        return in_use.update(later)


def _recent_flights(service: Service, how_far_back: timedelta) -> Operations:
    """The store's last days, with only what is known by now. That matters in a replay."""
    now = service.clock.now()
    return rewind(service.record(now).between(now - how_far_back, visible_span(now)[1]), now)


def _save_with_backup(forecaster: Forecaster, path: Path) -> None:
    """The previous model is the one that was in use, so that going back to it never lets a refused one in."""
    if _file_in_use(path).is_file():
        _copy(path, _beside(path, "refused"))
        _copy(_file_in_use(path), _beside(path, "previous"))
    else:
        _copy(path, _beside(path, "previous"))
    forecaster.save(path)
    _forget_refusal(path)


def _copy(source: Path, target: Path) -> None:
    if source.exists():
        with replacing(target) as copy:
            shutil.copy2(source, copy)
