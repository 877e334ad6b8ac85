"""One result of the planners, as the page draws it. Every figure is read from their plans, and none is made here."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple
from uuid import uuid4

import polars as pl
from polars import col

from offblock.core.export import as_text_times
from offblock.core.messages import Message
from offblock.ops.local_time import local_time
from offblock.planning.resources.result import ResourcePlan
from offblock.planning.stands.apron import Stand
from offblock.planning.stands.blocking import SERIOUS
from offblock.planning.stands.checker import LIKELY, Verdict
from offblock.planning.stands.proposals import Proposal
from offblock.planning.stands.review import Review
from offblock.report.plain_words import without_commands
from offblock.store.events import time_text
from offblock.web.board.apron.decided import in_words
from offblock.web.board.apron.situation import HOURS, Situation

_USUAL_RESOURCES = {"tug": "tug", "fuel truck": "fuel_truck", "loader": "loader", "bus": "bus"}
"""These names are shown in the reader's language. Any other stays as the table of needs has it."""

_OF_STAY = (
    "id", "carrier", "number", "destination", "inbound_flight", "inbound_origin", "registration", "aircraft_type",
    "on_ground", "locked", "earliest_in", "expected_in", "expected_off", "latest_off",
)  # fmt: skip
_OF_QUARTER = ("start", "need_q10", "need_q50", "need_q90", "to_cover", "on_duty", "p_short", "short")


class Overtaken(NamedTuple):
    proposal: Proposal
    reason: Message
    since: datetime


@dataclass(frozen=True, eq=False)
class Edition:
    situation: Situation
    review: Review | None = None
    overtaken: list[Overtaken] = field(default_factory=list)
    vehicles: ResourcePlan | None = None
    name: str = field(default_factory=lambda: uuid4().hex, init=False)
    """A page that has this edition is not sent it again."""

    def to_dict(self) -> dict[str, Any]:
        """As JSON, but for the messages, which are still to be worded."""
        shown = self._shown
        return shown | {"cautions": [without_commands(str(caution)) for caution in shown["cautions"]]}

    @cached_property
    def _shown(self) -> dict[str, Any]:
        situation = self.situation
        stands = self.review and situation.stands
        cautions = [*self.review.plan.present.cautions, *stands.cautions] if self.review and stands else []
        return {
            "as_of": time_text(situation.now),
            "until": time_text(situation.now + timedelta(hours=HOURS)),
            "notices": _notices(situation),
            "cautions": list(dict.fromkeys([*cautions, *(self.vehicles.cautions if self.vehicles else ())])),
            "disruptions": stands.disruptions if stands else [],
            "has_table": situation.tables.apron is not None,
            "stands": self.review and _stands(self.review, self.overtaken, situation.now),
            "vehicles": self.vehicles and _vehicles(self.vehicles),
        }

    def open_items(self, now: datetime) -> list[Message]:
        """The moves that are proposed, the conflicts that they would leave, and the shortfalls still to come."""
        airport = self.situation.airport
        items = _open_stands(self.review, airport) if self.review else []
        for shortfall in self.vehicles.shortfalls.filter(col("end") > now).to_dicts() if self.vehicles else ():
            times = {name: local_time(shortfall[name], airport) for name in ("start", "end")}
            items.append(
                Message("apron.open_shortfall", **shortfall | times | {"resource": _title(shortfall["resource"])})
            )
        return items


def _notices(situation: Situation) -> list[dict[str, Message | None]]:
    """What the view lacks, and how whoever runs the service can give it."""
    airport, owner, tables = situation.airport, situation.tables_airport, situation.tables
    notices: list[tuple[Message, Message | None]] = []
    if situation.stand_names is None:
        notices.append((Message("apron.no_flights", airport=airport), None))
    elif situation.tables_are_unclaimed:
        notices.append((Message("apron.whose_tables"), Message("apron.how_to_name_airport", airport=airport)))
    elif owner not in (None, airport):
        notices.append((Message("apron.tables_elsewhere", airport=airport, owner=owner), None))
        if not situation.stand_names:
            notices.append((Message("apron.no_stands", airport=airport), None))
    else:
        if tables.apron is None:
            lack = "apron.only_own_stands" if situation.stand_names else "apron.no_stands"
            notices.append((Message(lack, airport=airport), Message("apron.how_to_give_stands", airport=airport)))
        if tables.needs is None:
            notices.append((Message("apron.no_needs"), Message("apron.how_to_give_needs")))
    return [{"lack": lack, "remedy": remedy} for lack, remedy in notices]


def _stands(review: Review, overtaken: list[Overtaken], now: datetime) -> dict[str, Any]:
    plan = review.plan
    stays, before = plan.present.stays, plan.before
    ids = stays.table["id"]
    p_conflict = pl.Series(before.p_conflict, nan_to_null=True)
    breaking_rules = [row for fault in before.faults for row in fault.stays]
    table = plan.table.select(
        *_OF_STAY,
        flight=pl.Series([stays.name(row) for row in range(len(stays))], dtype=pl.String),
        stand=pl.Series(plan.present.allocation.stands, dtype=pl.String),
        p_conflict=p_conflict,
        is_likely=p_conflict >= LIKELY,
        is_serious=(p_conflict >= SERIOUS) | pl.int_range(pl.len()).is_in(breaking_rules),
    )
    return {
        "apron": [_stand(stand, now) for stand in plan.apron.stands],
        "stays": as_text_times(table).to_dicts(),
        "totals": _totals(before),
        "totals_if_accepted": _totals(plan.after) if review.proposals else None,
        "conflicts": conflicts_shown(before.likely_pairs, ids),
        "faults": [{"text": fault.message, "ids": [ids[row] for row in fault.stays]} for fault in before.faults],
        "proposals": [_proposal(proposal) for proposal in review.proposals],
        "overtaken": [_proposal(each.proposal) | {"overtaken": each.reason} for each in overtaken],
    }


def conflicts_shown(pairs: pl.DataFrame, ids: pl.Series) -> list[dict[str, Any]]:
    """Rows of a verdict's pairs, with their stays named by id."""
    named = pairs.with_columns(id=ids.gather(pairs["stay"]), other_id=ids.gather(pairs["other_stay"]))
    return named.drop("stay", "other_stay").to_dicts()


def _stand(stand: Stand, now: datetime) -> dict[str, Any]:
    end = now + timedelta(hours=HOURS)
    closures = [
        {"from": closes and time_text(closes), "until": opens and time_text(opens)}
        for closes, opens in stand.closures
        if (closes or now) <= end and (opens or end) > now
    ]
    return {"name": stand.name, "contact": stand.contact, "closures": closures}


def _totals(verdict: Verdict) -> dict[str, Any]:
    figures = verdict.to_dict()
    counts = {name: len(figures[name]) for name in ("conflicts", "faults")}
    return figures | counts | {"without_stand": len(verdict.p_conflict) - verdict.with_stand}


def _proposal(proposal: Proposal) -> dict[str, Any]:
    return {
        "name": proposal.name,
        "decide_by": time_text(proposal.decide_by),
        "gives_first_stands": proposal.gives_first_stands,
        "changes": [change._asdict() for change in proposal.changes],
        "reasons": list(proposal.reasons),
    }


def _vehicles(plan: ResourcePlan) -> dict[str, Any]:
    quarters = as_text_times(plan.table)
    resources = [
        {"name": _title(name), "most": most, "quarters": quarters.filter(resource=name).select(_OF_QUARTER).to_dicts()}
        for name, most in plan.peaks().select("resource", "to_cover").iter_rows()
    ]
    shortfalls = as_text_times(plan.shortfalls.drop("airport")).to_dicts()
    return {
        "level": plan.level,
        "resources": resources,
        "shortfalls": [each | {"resource": _title(each["resource"])} for each in shortfalls],
    }


def _title(resource: str) -> Message | str:
    return Message(f"apron.resource_{_USUAL_RESOURCES[resource]}") if resource in _USUAL_RESOURCES else resource


def _open_stands(review: Review, airport: str) -> list[Message]:
    plan = review.plan
    items = [
        Message(
            "apron.open_move",
            airport=airport,
            change=in_words(change),
            by=local_time(proposal.decide_by, airport),
            reason=reason,
        )
        for proposal in review.proposals
        if not proposal.gives_first_stands
        for change, reason in zip(proposal.changes, proposal.reasons, strict=True)
    ]
    items += [Message("apron.open_conflict", airport=airport, **pair) for pair in plan.after.conflicts.to_dicts()]
    if lacking := len(plan.present.stays) - plan.before.with_stand:
        items.append(Message("apron.open_without_stand", airport=airport, count=lacking))
    return items
