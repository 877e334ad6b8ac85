"""What an alert is, and which kinds there are.

An alert is worked out afresh at every tick from what is known then, so it clears as soon as it no longer holds.
Its words are the template `alerts.<code>` of the message catalogue.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from offblock.core.arrays import Bools
from offblock.core.messages import text
from offblock.handling.task_names import task_title

KINDS = {
    "returned": "CDM34",
    "inbound_cancelled": None,
    "inbound_diverted": None,
    "inbound_too_late": "CDM07",
    "inbound_too_late_for_tobt": "CDM07a",
    "long_overdue": None,
    "tsat_missed": "CDM11",
    "tobt_missed": "CDM11",
    "start_up_late": "CDM12",
    "tobt_deleted": "CDM10",
    "slot_at_risk": None,
    "stand_needed": None,
    "stand_occupied": None,
    "connection_at_risk": None,
    "onward_connection_at_risk": None,
    "cancellation_likely": None,
    "task_not_started": None,
    "boarding_not_started": "CDM09",
    "ready_after_tobt": None,
    "next_departure_late": "CDM07",
    "long_delay": None,
    "not_departed": "CDM06",
    "eobt_differs": "CDM08",
}
"""Each kind of alert, with its number in Airport Collaborative Decision Making (A-CDM) if it has one.

A row lists its urgent alerts first, and otherwise in this order: what has happened comes before what is forecast.
"""

LIKELY = 0.5
"""A forecast raises an alert when its chance is at least this."""

_PLACE = {code: place for place, code in enumerate(KINDS)}

Alert = dict[str, Any]
"""One alert of one flight, as the board sends it: `code`, `cdm`, `urgent`, `parameters` and `acknowledged`."""


class AlertCheck(NamedTuple):
    """One kind of alert for a whole table of flights. Each array has an entry for each flight."""

    code: str
    holds: Bools
    """Whether each flight has the alert."""
    parameters: Mapping[str, Any]
    """What the alert's words need, each as an array or a list. Numbers are rounded to whole ones."""
    urgent: Bools | bool = True
    """An urgent alert puts its flight under "Needs attention". Any other is only shown in its row."""

    @classmethod
    def from_lookup(cls, code: str, found: Sequence[Mapping[str, Any] | None]) -> "AlertCheck":
        """An urgent alert for each flight whose parameters were `found`."""
        names = next((each.keys() for each in found if each), ())
        parameters = {name: [each and each[name] for each in found] for name in names}
        return cls(code, np.array([each is not None for each in found], bool), parameters)


def alerts_by_flight(checks: Iterable[AlertCheck], flights: int) -> list[list[Alert]]:
    """The alerts of each flight, the most pressing first."""
    alerts: list[list[Alert]] = [[] for _ in range(flights)]
    for check in checks:
        urgent = np.broadcast_to(check.urgent, flights)
        for flight in np.flatnonzero(check.holds).tolist():
            parameters = {name: _plain(values[flight]) for name, values in check.parameters.items()}
            alerts[flight].append(
                {
                    "code": check.code,
                    "cdm": KINDS[check.code],
                    "urgent": bool(urgent[flight]),
                    "parameters": parameters,
                    "acknowledged": None,
                }
            )
    for own in alerts:
        own.sort(key=lambda alert: (not alert["urgent"], _PLACE[alert["code"]]))
    return alerts


def worded(alert: Alert) -> str:
    parameters = alert["parameters"]
    if "task" in parameters:
        parameters = parameters | {"task": task_title(parameters["task"])}
    words = text(f"alerts.{alert['code']}", **parameters)
    if parameters.get("connections", 1) > 1:
        return text("board.with_more_connections", alert=words, **parameters)
    return text("board.unless_swapped", alert=words) if parameters.get("swap_expected") else words


def _plain(value: Any) -> str | int:
    if isinstance(value, np.bool_):
        return bool(value)
    return round(float(value)) if isinstance(value, int | float | np.number) else value or "?"
