"""The service's disruptions, from its file and from its logbook, and the model that allows for them."""

import time
import weakref
from datetime import datetime, timedelta
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache

from offblock.core.messages import Message
from offblock.forecast.cases import Period
from offblock.forecast.protocol import Model
from offblock.live.clock import Clock
from offblock.live.model_watcher import ModelWatcher
from offblock.ops.standards import MinimumTurns
from offblock.outlook.disrupted_model import INSTANTS_KEPT, DisruptedModel
from offblock.outlook.disruptions import Disruptions, DisruptionSource, read_disruptions
from offblock.outlook.held_legs import Holds
from offblock.readers.settings import Settings

MANY_LEGS_IN_VIEW = 10_000
MANY_LEGS_DRAWN = 500
"""With fewer of both, what the disruptions do is drawn again after any event, and at every instant."""

REUSED_FOR = timedelta(minutes=1)
"""Otherwise a drawing serves this long, by the service's clock and by the real one, while no aircraft is changed."""

RENEWED_S = 15
"""Between ticks, it is drawn again when it is this old."""


class DisruptionsFile:
    """The table that the service was started with. A file is read again when it changes."""

    def __init__(self, source: DisruptionSource | None, reading: Settings | None, clock: Clock) -> None:
        def read(table: DisruptionSource) -> Disruptions:
            disruptions = read_disruptions(table, reading)
            disruptions.check_times(clock.now())
            return disruptions.standing()

        is_path = isinstance(source, str | Path)
        given = Path(str(source)) if is_path else read(() if source is None else source)
        self._watcher = ModelWatcher[Disruptions](given, read)

    def current(self) -> Disruptions:
        return self._watcher.current()

    @property
    def fault(self) -> Message | None:
        self._watcher.refresh()
        cause = self._watcher.fault
        return Message("disruptions.file_refused", cause=cause) if cause else None


class _Question(NamedTuple):
    period: Period
    now: datetime
    hours: float


class _Drawing:
    """The answer to one question. It does not keep the question's period alive."""

    def __init__(self, question: _Question, holds: Holds) -> None:
        self.holds = holds
        self.now, self.hours = question.now, question.hours
        self.made_s = time.monotonic()
        self._timeline = weakref.ref(question.period.timeline)
        self._plan = question.period.timeline.plan

    @property
    def age_s(self) -> float:
        return time.monotonic() - self.made_s

    def is_exact_for(self, question: _Question) -> bool:
        is_same_time = (self.now, self.hours) == (question.now, question.hours)
        return is_same_time and self._timeline() is question.period.timeline

    def serves(self, question: _Question) -> bool:
        is_recent = timedelta() <= question.now - self.now < REUSED_FOR and self.age_s < REUSED_FOR.total_seconds()
        has_same_aircraft = self._plan is question.period.timeline.plan
        return self.is_exact_for(question) or (is_recent and has_same_aircraft and self.hours == question.hours)


class TickingModel(DisruptedModel):
    """For a board's ticks. A large drawing takes longer than a tick, so it is used for a while.

    Each flight's plain forecast is always the latest. The service makes a new one of these after every decision, so no
    drawing outlives a declaration, a swap or a taking back.
    """

    def __init__(self, plain: Model, disruptions: Disruptions, turns: MinimumTurns) -> None:
        super().__init__(plain, disruptions, turns)
        self._drawings = LRUCache[tuple[datetime, float], _Drawing](INSTANTS_KEPT)
        self._latest_questions: dict[float, _Question] = {}
        """By their hours, those that have been asked since the last `renew`."""
        self._drawings_lock = Lock()

    def holds(self, period: Period, now: datetime, hours: float) -> Holds:
        question = _Question(period, now, hours)
        drawing = self._newest_for(question)
        if drawing is None:
            holds = super().holds(period, now, hours)
            self._keep(question, holds)
            return holds
        with self._drawings_lock:
            if now >= self._latest_questions.get(hours, question).now:
                self._latest_questions[hours] = question
        return drawing.holds

    def renew(self) -> None:
        """Draw again for the last tick, if that is due. No tick waits for this."""
        with self._drawings_lock:
            questions, self._latest_questions = self._latest_questions, {}
        for question in questions.values():
            drawing = self._newest_for(question)
            if drawing and drawing.age_s >= RENEWED_S and not drawing.is_exact_for(question):
                self._keep(question, self.draw_holds(*question))

    def _newest_for(self, question: _Question) -> _Drawing | None:
        with self._drawings_lock:
            serving = [drawing for drawing in self._drawings.values() if drawing.serves(question)]
        return max(serving, key=lambda drawing: drawing.made_s, default=None)

    def _keep(self, question: _Question, holds: Holds) -> None:
        legs_drawn = holds.legs.legs_drawn if holds.legs else 0
        if len(question.period.timeline) >= MANY_LEGS_IN_VIEW or legs_drawn >= MANY_LEGS_DRAWN:
            with self._drawings_lock:
                self._drawings[question.now, question.hours] = _Drawing(question, holds)
