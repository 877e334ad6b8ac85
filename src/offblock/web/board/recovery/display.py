"""A recovery as the view draws it, in the present language. Each figure is read from the `Recovery`."""

from datetime import timedelta
from typing import Any

import polars as pl

from offblock.core.export import as_text_times
from offblock.core.messages import Message, text
from offblock.planning.recovery.results.disrupted_aircraft import answers_disruptions
from offblock.planning.recovery.results.line_bars import bars_of, changed_aircraft, label_of
from offblock.planning.recovery.results.option import Aim, Option
from offblock.planning.recovery.results.recovery import Recovery
from offblock.planning.recovery.tables.decisions import Action
from offblock.store.events import time_text
from offblock.web.board.boards_words import in_boards_words
from offblock.web.board.recovery.actions import action_key, rows_late_anyway, rows_to_decide

MOST_LINES = 40
MOST_RISKS = 8
URGENT_WITHIN = timedelta(hours=1)

_REWORDED = {
    "recovery.caution_aircraft_held": "desk.caution_aircraft_held",
    "outlook.types_missing": "desk.caution_types_missing",
}
"""The command's wording of these names its flags and columns."""

_SHOWN_ELSEWHERE = ("recovery.breaks_rule", "recovery.breaks_more_rules", "recovery.caution_unknown_types")
_WARNINGS = (
    "recovery.caution_likely_too_late",
    "recovery.caution_broken_rotations",
    "recovery.caution_slow_search",
)
"""These stand beside the button that accepts the plan. The other cautions are below its actions."""


def displayed(recovery: Recovery) -> dict[str, Any]:
    day = recovery.day
    has_maintenance = any(downtime.airport for aircraft in day.problem.aircraft for downtime in aircraft.downtimes)
    limits = {"closure": day.problem.closures, "duty": day.problem.duties, "maintenance": has_maintenance}
    return {
        "as_of": time_text(day.outlook.at),
        "decide_within": day.assumptions.decide_within,
        "currency": day.assumptions.costs.currency,
        "limits": {kind: text(f"desk.chance_{kind}") for kind, is_there in limits.items() if is_there},
        "plans": [_plan(recovery.choosing(option)) for option in recovery.options],
    }


def _plan(recovery: Recovery) -> dict[str, Any]:
    option = recovery.best
    risks = option.risks()
    actions = _actions(option)
    cautions = [each for each in recovery.cautions if each.code not in _SHOWN_ELSEWHERE]
    airport = recovery.day.main_airport
    return option.figures | {
        **({} if option.aim is Aim.NOTHING else recovery.saving),
        "name": str(option.name),
        "about": text(f"recovery.about_{option.aim}"),
        "broken": [str(breach) for breach in option.broken],
        "is_best": len(recovery.options) > 1 and all(option.merit <= other.merit for other in recovery.options),
        "why_dearer": _why_dearer(recovery),
        "warnings": [_worded(each, airport) for each in cautions if each.code in _WARNINGS],
        "cautions": [_worded(each, airport) for each in cautions if each.code not in _WARNINGS],
        "highest_chances": dict(risks.group_by("limit").agg(pl.col("p_broken").max()).iter_rows()),
        "risks": [
            row | {"words": text(f"recovery.limit_{row['limit']}")}
            for row in as_text_times(risks.head(MOST_RISKS)).to_dicts()
        ],
        "actions": actions,
        "type_checks": sum(action["needs_type_check"] for action in actions),
        "late_anyway": as_text_times(rows_late_anyway(option)).to_dicts(),
        **_lines(option),
    }


def _why_dearer(recovery: Recovery) -> str | None:
    """Why a plan that costs more than doing nothing is on offer."""
    option, broken = recovery.best, recovery.nothing.broken
    if recovery.saving["saving"] >= 0:
        return None
    if len(option.broken) < len(broken):
        return text("desk.nothing_breaks", count=len(broken), rule=broken[0])
    if option.aim is Aim.REVISED:
        return text("desk.dearer_for_choices")
    return text("desk.dearer_for_aim", about=Message(f"recovery.about_{option.aim}"))


def _actions(option: Option) -> list[dict[str, Any]]:
    rows = rows_to_decide(option)
    unknown = {sector.aircraft.name for sector in option.swaps_of_unknown_types}
    answers = answers_disruptions(rows, option.day.outlook)
    urgent_until = option.day.outlook.at + URGENT_WITHIN
    return [
        shown
        | {
            "key": action_key(row),
            "needs_type_check": row["action"] == Action.SWAP and row["new_registration"] in unknown,
            "answers_disruptions": is_answer,
            "is_urgent": row["decide_by"] is not None and row["decide_by"] <= urgent_until,
        }
        for row, shown, is_answer in zip(rows.to_dicts(), as_text_times(rows).to_dicts(), answers, strict=True)
    ]


def _lines(option: Option) -> dict[str, Any]:
    """Those of the aircraft that the actions concern. Times are minutes since 1970."""
    day = option.day
    rows = rows_to_decide(option)
    acted_on = {*rows["registration"], *rows["new_registration"]}
    aircraft = [name for name in changed_aircraft(option) if day.registration(name) in acted_on]
    zero = round(day.outlook.legs.zero)
    lines = [
        {
            "aircraft": label_of(option, name),
            "bars": [
                bar._asdict() | {"start": zero + bar.start, "end": zero + bar.end, "is_before": bar.is_before}
                for bar in bars_of(option, name)
            ],
        }
        for name in aircraft[:MOST_LINES]
    ]
    return {"lines": lines, "line_count": len(aircraft)}


def _worded(caution: Message, airport: str) -> str:
    return str(in_boards_words(Message(_REWORDED.get(caution.code, caution.code), **caution.parameters), airport))
