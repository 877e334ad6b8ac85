"""One look at every screen of the board, beside what the commands give on the same flights."""

from collections import defaultdict
from datetime import timedelta

from polars import col

import offblock
from offblock.core.export import as_text_times
from offblock.core.messages import Message
from offblock.ops.flight_id import FLIGHT_ID
from offblock.ops.instants import instant
from offblock.outlook import Hold
from offblock.store.events import time_text
from offblock.store.logbook import Kind
from offblock.web.board.aircraft_line import AircraftLine
from offblock.web.board.flight import Flight
from offblock.web.board.network import network_view
from offblock.web.board.outlooks import SCENARIOS
from offblock.web.board.snapshot import Channel

HOLD_MIN = 20
COMMAND = "the command"


class Sightings:
    """Each figure of each flight, with the value that it has in each place where it is shown."""

    def __init__(self):
        self._seen = defaultdict(dict)

    def note(self, place, flight, **figures):
        for name, value in figures.items():
            self._seen[flight, name][place] = value

    def note_times(self, place, flight, event, time, low=None, high=None):
        self.note(place, flight, **{event: time})
        if low:
            self.note(place, flight, **{f"{event}_range": (low, high)})

    def disagreements(self):
        return {figure: places for figure, places in self._seen.items() if len(set(places.values())) > 1}

    def compared(self, name, place, other_place=COMMAND):
        """Of how many flights this figure was seen in both places."""
        return sum(name == seen and {place, other_place} <= places.keys() for (_, seen), places in self._seen.items())


def after(time, minutes):
    return time_text(instant(time) + timedelta(minutes=round(minutes)))


def declare_outage(boards, registration, hours):
    now = boards.service.clock.now()
    row = {"kind": "aircraft_out", "subject": registration, "from": time_text(now), "value": None}
    row["until"] = time_text(now + timedelta(hours=hours)) if hours else None
    return boards.service.logbook.record(
        Kind.DISRUPTION, Message("board.grounded"), author="Duty manager", now=now, content=row
    )


def look(boards, model, ops, airport, carrier, panels):
    """Read both of an airport's boards, the carrier's network view and the first `panels` of its flights' panels."""
    now = boards.service.clock.now()
    given = {"at": now, "disruptions": boards.service.logbook.disruption_rows(now) or None}
    seen = Sightings()
    shown = boards.of([Channel(airport), Channel(airport, "arrivals")])
    departures, arrivals = (
        [row for row in board.flights.values() if row.get("offblock") or row.get("inblock")]
        for board in (shown[Channel(airport)], shown[Channel(airport, "arrivals")])
    )
    network = network_view(boards, carrier)
    outlook = offblock.outlook(model, ops, hours=network["hours"], scenarios=SCENARIOS, carrier=carrier, **given)

    for event in ("offblock", "takeoff", "landing", "inblock"):
        _note_command(seen, event, offblock.forecast(model, ops, event=event, hours=12, **given))
    for row in departures:
        _note_departure(seen, "departures", row)
    _note_turns(seen, departures, arrivals)
    for row in arrivals:
        _note_row(seen, "arrivals", row, "inblock", row["sibt"])
    _note_network(seen, network, outlook)
    for row in [row for row in departures if row["carrier"] == carrier and not row["grounded"]][:panels]:
        _note_panel(seen, Flight.find(boards, row["id"]), outlook)
    return seen


def _note_command(seen, event, table):
    due = "sibt" if event in ("landing", "inblock") else "sobt"
    for row in as_text_times(table.filter(col("sobt").is_not_null()).with_columns(FLIGHT_ID)).to_dicts():
        low, high = (after(row[due], row[f"delay_q{level}"]) for level in (10, 90))
        is_grounded = row.get("reason_subject") and row["reason_min"] is None
        # The command rounds to three decimals, so a half may have been just below or just above.
        is_on_a_half = 0.5 in (row["delay_q10"] % 1, row["delay_q90"] % 1)
        times = [row[event]] if is_on_a_half else [row[event], low, high]
        seen.note_times(COMMAND, row["id"], event, *([None] if is_grounded else times))
        chances = {f"{event}_{name}": round(row[name], 2) for name in ("p_late", "p_cancel")}
        seen.note(COMMAND, row["id"], **chances, **{f"{event}_reason": row["reason"]})


def _note_row(seen, place, row, event, due):
    low, high = (after(due, row[f"delay_q{level}"]) for level in (10, 90))
    seen.note_times(place, row["id"], event, *([None] if row["grounded"] else [row["expected"], low, high]))
    if not row["grounded"]:
        seen.note(f"{place}, as a delay", row["id"], **{event: after(due, row["delay_min"])})
    seen.note(place, row["id"], **{f"{event}_{name}": row[name] for name in ("p_late", "p_cancel", "reason")})
    seen.note(place, row["id"], next_late_min=row["next_late_min"])
    for alert in row["alert_details"]:
        if alert["code"] == "next_departure_late":
            seen.note(f"{place}, alert", row["id"], next_late_min=alert["parameters"]["minutes"])
        if alert["code"] == "cancellation_likely":
            seen.note(f"{place}, alert", row["id"], **{f"{event}_p_cancel": alert["parameters"]["percent"] / 100})


def _note_departure(seen, place, row):
    _note_row(seen, place, row, "offblock", row["sobt"])
    if row["with_own_aircraft"]:
        seen.note(place, row["id"], with_own_aircraft=row["with_own_aircraft"])


def _note_turns(seen, departures, arrivals):
    """What a departure's row says of its inbound, and an arrival's of its next departure."""
    by_inbound = {(row["inbound"], row["inbound_origin"], row["carrier"] + row["number"]): row for row in departures}
    for arrival in arrivals:
        departure = by_inbound.get((arrival["carrier"] + arrival["number"], arrival["origin"], arrival["next"]))
        if departure is None:
            continue
        seen.note("the next departure's row", arrival["id"], inblock=departure["in_block"])
        seen.note("arrivals", arrival["id"], spare_min=arrival["spare_min"])
        for alert in departure["alert_details"]:
            if alert["code"] == "inbound_too_late":
                seen.note("the next departure's alert", arrival["id"], spare_min=-alert["parameters"]["minutes"])
        if arrival["next_late_min"]:
            figure = "with_own_aircraft" if arrival["next_swap_expected"] else "offblock"
            leaves = after(departure["sobt"], arrival["next_late_min"])
            seen.note("its inbound's row", departure["id"], **{figure: leaves})


def _note_leg(seen, place, leg, suffix=""):
    for event in ("offblock", "inblock"):
        seen.note_times(place, leg["id"], event, leg[event + suffix], leg[f"{event}_q10"], leg[f"{event}_q90"])
    seen.note(place, leg["id"], with_own_aircraft=leg["with_own_aircraft"])


def _note_network(seen, network, outlook):
    for line in network["lines"]:
        for leg in line["legs"]:
            _note_leg(seen, "network", leg, "_q50")
    seen.note("network", "all", **network["totals"])
    seen.note(COMMAND, "all", **outlook.totals("all").row(0, named=True))
    for by, rows in (("hour", network["by_hour"]), ("airport", network["airports"])):
        for place, groups in (("network", rows), (COMMAND, as_text_times(outlook.totals(by)).to_dicts())):
            for group in groups:
                seen.note(place, group[by], **group)


def _note_panel(seen, flight, outlook):
    details, line = flight.details(), AircraftLine(flight)
    _note_departure(seen, "panel", details["flight"])
    if flight.arrival and flight.arrival["inblock"]:
        _note_row(seen, "its destination's arrivals", flight.arrival, "inblock", flight.arrival["sibt"])
    for event, told in details["events"].items():
        seen.note_times("panel", flight.id, event, told["time"], told["q10"], told["q90"])
    seen.note("history", flight.id, offblock=after(details["flight"]["sobt"], details["history"][-1]["delay_q50"]))
    for leg in line.details()["rotation"]:
        _note_leg(seen, "legs", leg)

    change = f"change by holding {flight.id}"
    for leg in outlook.what_if(Hold(flight.id, HOLD_MIN)).legs.to_dicts():
        if leg["offblock_before"] and leg["offblock_after"]:
            seen.note(COMMAND, leg["id"], **{change: leg["offblock_after"] - leg["offblock_before"]})
    for leg in line.held(HOLD_MIN)["legs"]:
        seen.note("trial", leg["id"], offblock=leg["before"])
        if leg["before"] and leg["after"] and not leg["waits_for_aircraft"]:
            seen.note("trial", leg["id"], **{change: instant(leg["after"]) - instant(leg["before"])})


def flyable(rotation):
    """Whether each leg leaves before it arrives, and, with its own aircraft, after the leg before has arrived."""
    in_block = None
    for leg in rotation:
        leaves = leg["with_own_aircraft"] or leg["offblock"]
        if in_block and leaves and leaves < in_block:
            return False
        if leg["offblock"] and leg["inblock"] and leg["inblock"] < leg["offblock"]:
            return False
        in_block = leg["inblock"]
    return True
