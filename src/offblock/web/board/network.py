"""The network view of one carrier: the outlook for the rest of its day, and each aircraft's line."""

from datetime import datetime
from typing import Any

import numpy as np
from polars import col

from offblock.core.export import as_text_times
from offblock.forecast.moments import visible_span
from offblock.ops.airports import zone_of
from offblock.outlook.limits import NEVER
from offblock.outlook.result import Outlook
from offblock.web.board.leg_rows import leg_rows
from offblock.web.board.ranking import Row
from offblock.web.board.rows import time_texts
from offblock.web.board.snapshot import Boards

MOST_AIRPORTS = 6
MOST_CONNECTIONS = 6


def clock_airport(boards: Boards, carrier: str, chosen: str | None) -> str:
    """Whose clock a carrier's view shows. It is the airport that the user has chosen, so that the clock never jumps."""
    return chosen if chosen and zone_of(chosen) else boards.outlooks.main_airport(carrier)


def network_view(boards: Boards, carrier: str, chosen_airport: str | None = None) -> dict[str, Any]:
    now = boards.service.clock.now()
    outlook = boards.outlooks.of_carrier(carrier)
    airport = clock_airport(boards, carrier, chosen_airport)
    airports = outlook.totals("airport").sort("delay_min_q50", "late_q50", "airport", descending=[True, True, False])
    connections = boards.renew_connection_risks().at_risk_among(outlook.legs.table.filter("selected")["id"].to_list())
    lines = boards.outlooks.recent(("lines", carrier), lambda at: _lines(boards, outlook, at), may_lag=False)
    return boards.shared_heading(now, boards.period(now)) | {
        "carrier": carrier,
        "airport": airport,
        "zone": zone_of(airport) or "UTC",
        "hours": outlook.hours,
        "cautions": [str(caution) for caution in outlook.cautions],
        "totals": next(iter(outlook.totals("all").to_dicts()), None),
        "by_hour": as_text_times(outlook.totals("hour")).to_dicts(),
        "airports": airports.head(MOST_AIRPORTS).to_dicts(),
        "connections": connections[:MOST_CONNECTIONS],
        "lines": lines,
    }


def _lines(boards: Boards, outlook: Outlook, now: datetime) -> list[Row]:
    """Each of the carrier's aircraft that still has a leg to leave, with the most delayed first."""
    # Under a rate, the outlook also holds other carriers' aircraft, which share the queue.
    is_to_leave = col("selected") & (col("status") == "scheduled")
    shown = outlook.legs.table.filter(is_to_leave.any().over("line"))
    period = boards.period(now).holding(*visible_span(now))
    legs = {leg["id"]: _with_medians(leg) for leg in leg_rows(period, shown, now, boards.sources(now))}
    by_line = shown.group_by("line", maintain_order=True).agg(col("registration").last(), "id")
    lines: list[Row] = []
    for _, registration, ids in by_line.iter_rows():
        own = [legs[leg] for leg in ids if leg in legs and legs[leg]["status"] != "cancelled"]
        if own:
            delay_min = sum(_delay_min(leg) for leg in own if leg["status"] == "scheduled" and leg["offblock_q50"])
            downtimes = _downtimes(outlook, registration)
            lines.append({"registration": registration, "delay_min": delay_min, "downtimes": downtimes, "legs": own})
    return sorted(lines, key=lambda line: (not line["downtimes"], -line["delay_min"]))


def _with_medians(leg: Row) -> Row:
    """In this view the two times are named as the outlook's columns are."""
    return {f"{name}_q50" if name in ("offblock", "inblock") else name: value for name, value in leg.items()}


def _delay_min(leg: Row) -> int:
    delay = datetime.fromisoformat(leg["offblock_q50"]) - datetime.fromisoformat(leg["sobt"])
    return max(round(delay.total_seconds() / 60), 0)


def _downtimes(outlook: Outlook, registration: str) -> list[Row]:
    """When the aircraft is out or in maintenance. A span with no end has no `until`."""
    spans = []
    for start, end, _ in outlook.limits.downtimes.get(registration, ()):
        times = time_texts(outlook.legs.zero + np.array([start, np.nan if end == NEVER else end]))
        spans.append(dict(zip(("from", "until"), times, strict=True)))
    return spans
