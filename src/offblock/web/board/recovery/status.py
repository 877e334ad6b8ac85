"""What the Recovery view polls: the search, the choices, and how each plan stands. The plans themselves come once."""

import time
from collections.abc import Callable
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from offblock.core.messages import Message
from offblock.ops.airports import zone_of
from offblock.report.clock import on_clock
from offblock.store.events import time_text
from offblock.store.logbook import Decision, Kind
from offblock.web.board.network import clock_airport
from offblock.web.board.recovery.basis import decisions_for
from offblock.web.board.recovery.desk import OFFER_KEPT, Case, RecoveryDesk, Search
from offblock.web.board.recovery.plan_files import downloads_of

MOST_CAUSES = 3

FORECASTING_SHARE, SEARCHING_SHARE = 0.15, 0.8
"""Of the progress bar."""


def recovery_status(
    desk: RecoveryDesk, carrier: str, in_utc: bool = False, chosen_airport: str | None = None
) -> dict[str, Any]:
    boards = desk.boards
    now = boards.service.clock.now()
    airport = clock_airport(boards, carrier, chosen_airport)
    zone = zone_of(airport) or "UTC"
    case = desk.look_at(carrier, now)

    def worded(message: Message) -> str:
        return str(on_clock(message, ZoneInfo("UTC" if in_utc else zone)))

    # The search is read before the offer, so that a search which ends meanwhile is never missing from both.
    search = case.search
    kept = case.standing.offer.kept if case.standing else ()
    choices = list(case.choices.values())
    return boards.shared_heading(now, boards.period(now)) | {
        "carrier": carrier,
        "airport": airport,
        "zone": zone,
        "search": search and _progress(desk, search),
        "failure": case.failure and str(case.failure),
        "choices": [{"key": each.action.key, "stance": each.stance, "words": worded(each.words)} for each in choices],
        "choices_changed": {each.key for each in choices} != set(kept),
        "offer": _offer(case, now, worded),
        "accepted": [
            _accepted(each, worded)
            for each in decisions_for(boards.service, carrier, now)
            if each.kind is Kind.RECOVERY and each.stands and now - each.at < OFFER_KEPT
        ],
    }


def _accepted(decision: Decision, worded: Callable[[Message], str]) -> dict[str, Any]:
    signature = {"id": decision.id, "at": time_text(decision.at), "author": decision.author}
    return signature | {"words": worded(decision.words), "downloads": downloads_of(decision)}


def _progress(desk: RecoveryDesk, search: Search) -> dict[str, Any]:
    """`share` is None while nobody can tell how long it will take."""
    stage = "preparing" if not desk.is_prepared else search.stage
    searched = min((time.monotonic() - search.stage_began_s) / desk.planner.search_s, 1)
    shares = {"forecasting": FORECASTING_SHARE / 2, "searching": FORECASTING_SHARE + SEARCHING_SHARE * searched}
    return {"stage": stage, "share": shares.get(stage)}


def _offer(case: Case, now: datetime, worded: Callable[[Message], str]) -> dict[str, Any] | None:
    if (standing := case.standing) is None:
        return None
    offer, accepted = standing.offer, standing.accepted(now)
    plans = [
        {
            "decide_by": plan.decide_by and time_text(plan.decide_by),
            "overtaken_by": [] if accepted else [worded(cause) for cause in causes[:MOST_CAUSES]],
            "goes_against_a_choice": case.choice_against(plan) is not None,
        }
        for plan, causes in zip(offer.plans, standing.overtaken_by(now), strict=True)
    ]
    return {"id": offer.id, "accepted_plan": accepted.content["plan"] if accepted else None, "plans": plans}
