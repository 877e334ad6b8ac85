"""The disruptions and decisions that a carrier's plans rest on."""

from dataclasses import dataclass
from datetime import datetime

from offblock.core.messages import Message
from offblock.live.state import Service
from offblock.outlook.disruptions import Disruptions
from offblock.store.logbook import Decision, Kind


@dataclass(frozen=True)
class Basis:
    """A TOBT or a stand is no part of it. A TOBT is news of one flight, which the checker judges."""

    carrier: str
    at: datetime
    decision_ids: frozenset[str]
    disruptions: Disruptions
    of_the_file: Disruptions

    @classmethod
    def of(cls, service: Service, carrier: str, now: datetime) -> "Basis":
        standing = frozenset(each.id for each in decisions_for(service, carrier, now) if each.stands)
        of_the_file = service.file_disruptions()
        return cls(carrier, now, standing, service.disruptions(now), of_the_file)

    def changes(self, service: Service, now: datetime) -> list[Message]:
        """A decision that has been made and taken back since is no change."""
        changes = []
        for decision in decisions_for(service, self.carrier, now):
            if decision.stands and decision.id not in self.decision_ids:
                changes.append(Message("desk.decided_since", author=decision.author, words=decision.words))
            elif not decision.stands and decision.id in self.decision_ids:
                changes.append(Message("desk.taken_back_since", author=decision.taken_back_by, words=decision.words))
        if service.file_disruptions() != self.of_the_file:
            changes.append(Message("desk.disruptions_changed"))
        return changes


def decisions_for(service: Service, carrier: str, now: datetime) -> list[Decision]:
    """All disruptions, and this carrier's accepted plans."""
    return [
        decision
        for decision in service.logbook.decisions(now)
        if decision.kind is Kind.DISRUPTION
        or (decision.kind is Kind.RECOVERY and decision.content.get("carrier") == carrier)
    ]
