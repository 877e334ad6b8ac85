"""The order of the board: first by group, and within the two groups of troubled flights, the worst first."""

from typing import Any

from offblock.forecast.reasons import Reason
from offblock.forecast.stakes import minutes_at_stake
from offblock.forecast.table import LATE_AFTER_MIN

Row = dict[str, Any]
"""One flight on the board, as it is sent."""

GROUPS = ("attention", "late", "on_time", "cancelled", "diverted", "unknown", "left", "arrived")
_RANKED_GROUPS = ("attention", "late")

URGENT_ALERT_MIN = 20
"""An urgent alert weighs as much as this delay, so that a missed slot comes before a flight that is merely late."""

CONNECTING_PASSENGER_MIN = 3
"""A passenger who misses a connection loses about five hours, as a hundred on board do in this many minutes."""

IN_HAND_WEIGHT = 0.5
"""For a flight that needs less of the reader: it is ready, it may have left, or its urgent alerts are acknowledged."""


def rank(row: Row) -> None:
    """Give a flight that is still to come its `group` and its `priority`, in minutes at stake.

    The group follows `delay_min`, which is the number that the row shows. `next_late_min` is the delay that the flight
    is expected to pass on to its aircraft's next departure.
    """
    urgent = [alert for alert in row["alert_details"] if alert["urgent"]]
    is_unknown = row["reason_code"] == Reason.STATUS_UNKNOWN
    if urgent:
        row["group"] = "attention"
    elif is_unknown:
        row["group"] = "unknown"
    else:
        row["group"] = "late" if row["delay_min"] > LATE_AFTER_MIN else "on_time"

    at_stake = minutes_at_stake(row["delay_min"], row["p_cancel"], row["next_late_min"])
    at_stake += URGENT_ALERT_MIN * bool(urgent)
    at_stake += CONNECTING_PASSENGER_MIN * sum(alert["parameters"].get("all_passengers", 0) for alert in urgent)
    in_hand = is_unknown or row.get("is_ready") or (urgent and all(alert["acknowledged"] for alert in urgent))
    row["priority"] = round(at_stake * (IN_HAND_WEIGHT if in_hand else 1))


def order(row: Row) -> tuple[int, int, str, str]:
    """The key by which rows are sorted."""
    priority = row["priority"] if row["group"] in _RANKED_GROUPS else 0
    return GROUPS.index(row["group"]), -priority, row["expected"] or "", row["id"]
