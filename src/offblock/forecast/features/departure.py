"""The inputs of the off-block network, and the anchor from which it forecasts. Times are minutes since 1970.

The *anchor* is a first guess at the off-block time: the latest of the announced time, the present, and the end of the
turn. The network forecasts the difference from it. The present is `cases.heard_until`, which stops if the feed does.
The numbers in `clip` are minutes: they give the network a copy of a figure within the range where it matters most.
"""

from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import partial
from operator import call

import numpy as np

from offblock.core.arrays import Floats, first_known
from offblock.core.workers import in_threads
from offblock.forecast.cases import LONGEST_LEAD_MIN, PRESUMED, Cases
from offblock.forecast.features.context import Context
from offblock.forecast.features.historical_means import DAY_STARTS_MIN
from offblock.forecast.features.milestones import BOARDING_INPUT, Milestones
from offblock.forecast.features.rotation import AWAY_INPUT, Rotation
from offblock.forecast.features.traffic import PRIOR_FLIGHTS, TODAY_MIN, YESTERDAY_MIN, Mean, Traffic
from offblock.forecast.features.view import View
from offblock.forecast.legs import slot_off_block
from offblock.handling.readiness.model import Readiness, ReadyModel
from offblock.ops.instants import DAY_MIN
from offblock.ops.timeline import PLAIN_TAXI_OUT_MIN
from offblock.ops.windows import WindowQuery

EARLIEST_MIN = 60
"""No flight is forecast to leave longer than this before its schedule, however far from that the anchor lies."""

SHORTEST_HOLD_MIN = 10
"""A slot, a target or a new schedule holds a flight back if it is more than this after the first SOBT."""

HOLD_GRACE_MIN = 2
"""A flight may leave this long before the end of its hold without that counting as unlikely."""

NEVER_REPORTED = 0.9
"""An airport is taken not to report off-blocks at all if it has lately lost more than this share of them."""

FEWEST_TURNS_TO_STEER = 1000
"""A model of the tasks that has learned from fewer turnarounds makes off-block worse, and only gives the ready time."""

LATELY_MIN = 180
"""Backlogs and recent cancellations are shares of the flights that were scheduled in this many past minutes."""

PEAK_MIN = 40
"""The span around SOBT in which scheduled departures are counted."""

HABITS = (
    "turn", "carrier.free_delay", "carrier.quick_turn", "carrier.moderate_delay",
    "airport.free_delay", "airport.small_delay", "airport.moderate_delay", "airport.long_delay", "hour.free_delay",
    "carrier_airport.free_delay", "carrier_airport.small_delay", "carrier_airport.moderate_delay",
    "carrier_airport.long_delay", "carrier_airport.tight_turn", "carrier_airport.quick_turn", "carrier_airport.count",
    "wave.free_delay", "wave.small_delay", "wave.long_delay", "wave.tight_turn",
    "service.free_delay", "service.small_delay", "service.quick_turn",
    "flight.free_delay", "flight.small_delay", "flight.long_delay", "flight.delay",
    "flight.tight_turn", "flight.quick_turn", "flight.count",
    "aircraft.free_delay", "aircraft.small_delay", "aircraft.long_delay", "aircraft.quick_turn", "fleet.quick_turn",
)  # fmt: skip
"""The means in the model's history that are inputs as they stand, each named `table.quantity`.

The table says which flights are averaged: a `wave` is a carrier at an airport in the same two hours of the day, a
`service` is a carrier on a route, and a `fleet` is a carrier's aircraft with like registrations.

Where the aircraft came in with time to spare, the departure's delay is averaged, clipped to -15..45 minutes as
`free_delay`, to -12..6 as `small_delay`, to 0..20 as `moderate_delay` and to 15..180 as `long_delay`. Where it did
not, its time on stand is, capped at 120 minutes as `tight_turn` and at 60 as `quick_turn`.
"""

MEANS = (
    Mean("airport.slack_delay", "slack_delay", by="origin", about="origin", spans_min=(45, 180, TODAY_MIN)),
    Mean("airport.tight_turn", "tight_turn", by="origin", about="origin", spans_min=(180,)),
    Mean("airport.delay", "delay", by="origin", about="origin", spans_min=(180,)),
    Mean("airport.taxi", "taxi", by="origin", about="origin", spans_min=(60,)),
    Mean("airport.inflow_delay", "slack_delay", by="destination", about="origin", spans_min=(120,)),
    Mean(
        "airport.carrier_airport_slack_delay",
        "slack_delay",
        by="carrier_airport",
        about="carrier_airport",
        spans_min=(90, TODAY_MIN),
    ),
    Mean(
        "airport.carrier_airport_tight_turn",
        "tight_turn",
        by="carrier_airport",
        about="carrier_airport",
        spans_min=(360,),
    ),
    Mean("airport.carrier_airport_delay", "delay", by="carrier_airport", about="carrier_airport", spans_min=(180,)),
    Mean(
        "airport.carrier_airport_arrival_delay",
        "arrival_delay",
        by="carrier_destination",
        about="carrier_airport",
        spans_min=(120,),
    ),
    Mean(
        "airport.carrier_airport_inflow_delay",
        "delay",
        by="carrier_destination",
        about="carrier_airport",
        spans_min=(150,),
    ),
    Mean("carrier.slack_delay", "slack_delay", by="carrier", about="carrier", spans_min=(240, TODAY_MIN)),
    Mean("carrier.tight_turn", "tight_turn", by="carrier", about="carrier", spans_min=(240, TODAY_MIN)),
    Mean("carrier.delay", "delay", by="carrier", about="carrier", spans_min=(TODAY_MIN,)),
    Mean("carrier.lateness", "lateness", by="carrier", about="carrier", spans_min=(120, DAY_MIN)),
    Mean("carrier.network_lateness", "lateness", by="network", about="network", spans_min=(120, DAY_MIN)),
    Mean("carrier.yesterday", "lateness", by="carrier", about="carrier_yesterday", spans_min=(YESTERDAY_MIN,)),
    Mean("airport.yesterday", "lateness", by="origin", about="origin_yesterday", spans_min=(YESTERDAY_MIN,)),
    Mean(
        "airport.carrier_airport_yesterday",
        "lateness",
        by="carrier_airport",
        about="carrier_airport_yesterday",
        spans_min=(YESTERDAY_MIN,),
    ),
    Mean(
        "airport.carrier_airport_lateness",
        "lateness",
        by="carrier_airport",
        about="carrier_airport",
        spans_min=(DAY_MIN,),
    ),
    Mean("destination.slack_delay", "slack_delay", by="destination", about="destination", spans_min=(120,)),
    Mean("destination.taxi", "taxi", by="destination", about="destination", spans_min=(90,)),
    Mean("aircraft.slack_delay", "slack_delay", by="aircraft", about="aircraft", spans_min=(TODAY_MIN,)),
    Mean("aircraft.tight_turn", "tight_turn", by="aircraft", about="aircraft", spans_min=(TODAY_MIN,)),
    Mean("aircraft.upstream_delay", "slack_delay", by="origin", about="upstream", spans_min=(120,)),
    Mean(
        "aircraft.upstream_carrier_airport_delay",
        "delay",
        by="carrier_airport",
        about="upstream_carrier_airport",
        spans_min=(150,),
    ),
    Mean("airport.return_service_delay", "delay", by="return_service", about="service", spans_min=(240,)),
    Mean("airport.flight_delay", "delay", by="flight", about="flight", spans_min=(360,)),
    Mean("destination.service_delay", "delay", by="service", about="service", spans_min=(360,)),
    Mean("aircraft.upstream_taxi", "taxi", by="origin", about="upstream", spans_min=(60,)),
)
"""Each averages one measure over the last `spans_min`, among the legs whose group `by` is the case's group `about`.

So `by="destination", about="origin"` takes the flights that are coming here. `slack_delay` is the delay of a departure
that had time to spare. `upstream` is the airport from which the aircraft's previous leg leaves.

A crew often arrives on the `return_service`, or on the earlier leg of the same `flight` number.
"""

BACKLOGS = {"origin": "airport.", "carrier_airport": "airport.carrier_airport_", "carrier": "carrier."}
"""The groups whose overdue and cancelled flights are counted, each with the start of its inputs' names.

A departure is `overdue` while it is on stand after SOBT, and also `stuck` once that has lasted half an hour.
An arrival is `awaited` while it is not in block after SIBT.
"""

ARRIVING = {"origin": "destination", "carrier_airport": "carrier_destination"}
"""For a group, the grouping of the legs that are coming to it."""

WINDOWS = (
    *((mean.stream, mean.by) for mean in MEANS),
    *((stream, by) for stream in ("scheduled", "cancelled", "overdue", "stuck") for by in BACKLOGS),
    *(("awaited", by) for by in ARRIVING.values()),
    ("air", "route"),
)
"""Each stream and grouping that the inputs read, so that their windows can be built side by side."""


@dataclass(frozen=True)
class DepartureView(View):
    """The outcome is the off-block time in minutes after SOBT."""

    rotation: Rotation
    readiness: Readiness | None
    """The forecast of the ready time, or None without a model of the tasks."""
    ready: Floats
    """The median ready time in minutes after SOBT, or NaN."""
    slot: Floats
    """The off-block time that air traffic control allows, or NaN."""
    after_boarding: Floats
    """The off-block time that follows from boarding or a later milestone, or NaN."""


def prepare_departures(context: Context) -> None:
    """Work out side by side what `departure_view` reads of the whole period, which is faster than as it is needed."""
    works: list[Callable[[], object]] = [
        lambda: [context.habits[name] for name in HABITS],
        *(partial(context.traffic.window, stream, by) for stream, by in WINDOWS),
        *(partial(context.traffic.timetable, group) for group in ARRIVING),
    ]
    in_threads(call, works)


def departure_view(
    context: Context,
    cases: Cases,
    handling: ReadyModel | None,
    *,
    explain: bool = False,
    learned: Container[str] = (BOARDING_INPUT, AWAY_INPUT),
) -> DepartureView:
    """What the off-block network sees of flights that are still on stand, whichever event the cases are about.

    Milestones, and an aircraft that is away, move the anchor only for a network that has `learned` those inputs.
    """
    context.traffic.prepare(WINDOWS)
    habits = context.habits
    follow_milestones = BOARDING_INPUT in learned
    rotation = Rotation(cases, context, follow_away=AWAY_INPUT in learned)
    feed = _Feed(cases)
    readiness = None
    ready = np.full(len(cases), np.nan)
    if handling:
        readiness = handling.predict(
            cases.timeline,
            cases.rows,
            cases.heard_until,
            rotation.in_block,
            explain=explain,
            reporting=cases.period.reporting,
        )
        ready = np.where(readiness.covered, readiness.distribution.median(), np.nan)

    milestones = Milestones.of(cases, habits) if follow_milestones else None
    after_boarding = milestones.off_block if milestones else np.full(len(cases), np.nan)
    # A network from before the milestones has nothing else to tell it of the tasks.
    reads_ready = handling is not None and (handling.turns >= FEWEST_TURNS_TO_STEER or not follow_milestones)
    # The end of the turn goes by the best evidence: boarding, or else the tasks, or else the inbound leg.
    ready_by_tasks = cases.sobt + (ready if reads_ready else np.nan)
    turn_ends = first_known(after_boarding, ready_by_tasks, rotation.earliest)
    slot = slot_off_block(cases, habits["flight.taxi"][cases.rows])
    announced = np.fmax.reduce([cases.planned, cases.known("tobt"), slot])
    leaves = np.fmax.reduce([announced, feed.on_stand_until, turn_ends])
    anchor = np.round(leaves - cases.sobt)
    # A flight that is put off for a reason that the log does not show is like one that was scheduled for the new time.
    put_off = announced - np.fmax(cases.sobt, turn_ends) > SHORTEST_HOLD_MIN
    due = np.where(put_off, announced, cases.sobt)

    # A habit of the aircraft is read at `entries`, which follow its swaps. One of the flight alone can be read by row.
    entries = habits.entries(cases.rows, cases.now)
    features = _timing(
        cases, due, anchor=np.round(leaves - due), feed=feed, rotation=rotation, quick_turn=habits["flight.quick_turn"]
    )
    features["target.put_off"] = np.where(put_off, due - cases.sobt, np.nan)
    features |= rotation.features() | _silence(cases, rotation, feed) | _schedule(cases)
    features |= {f"habit.{name}": habits[name][entries] for name in HABITS}
    features |= {
        f"history.{table}": np.log1p(habits[f"{table}.count"][entries]) for table in ("airport", "carrier_airport")
    }
    features |= _traffic(context.traffic, cases, rotation, feed) | _reported(cases, cases.sobt + anchor)
    features |= context.own_columns.features(cases)
    features |= context.weather_inputs(cases, leaves, leaves + cases.timeline.sibt[cases.rows] - cases.sobt)
    if milestones:
        features |= milestones.features(cases.sobt + anchor)
    if readiness and reads_ready:
        spread = readiness.distribution.quantile(0.9) - readiness.distribution.quantile(0.1)
        features["handling.ready"] = np.maximum(ready - anchor, -30)
        features["handling.spread"] = np.where(readiness.covered, spread, np.nan)

    # A delay below the floor gets no chance, and one below the hold has its chance cut by `training.BEFORE_HOLD`.
    # Outcomes are whole minutes, so both lie on half minutes, between two outcomes.
    retimed_min = np.nan_to_num(cases.known("sobt") - cases.sobt)
    earliest_possible = np.floor(np.minimum(retimed_min, 0)) - EARLIEST_MIN - 0.5
    last_minute_on_stand = np.floor(feed.on_stand_until - cases.sobt + 0.5)
    floor = np.maximum(last_minute_on_stand + 0.5, earliest_possible)
    held_min = np.fmax(slot - cases.sobt, np.maximum(retimed_min, due - cases.sobt))
    hold = np.where(held_min > SHORTEST_HOLD_MIN, np.round(held_min) - HOLD_GRACE_MIN - 0.5, -np.inf)
    return DepartureView(
        features,
        anchor,
        floor,
        hold,
        rotation=rotation,
        readiness=readiness,
        ready=ready,
        slot=slot,
        after_boarding=after_boarding,
    )


class _Feed:
    """How reliably each case's own airport has been reporting. A `loss` is the share of reports that never came."""

    def __init__(self, cases: Cases) -> None:
        reporting = cases.period.reporting
        self.off_blocks = reporting.reliability("aobt", cases.rows, cases.heard_until)
        # Where only take-offs are reported, a flight may be taxiing already while the log still has it on stand.
        no_off_blocks = np.flatnonzero(self.off_blocks.loss > NEVER_REPORTED)
        take_offs = reporting.reliability("atot", cases.rows[no_off_blocks], cases.heard_until[no_off_blocks])
        # PRESUMED is one half, so these are the airports that report most of their take-offs.
        take_offs_only = no_off_blocks[take_offs.loss < PRESUMED]
        self.on_stand_until = cases.heard_until.copy()
        """The last minute at which each flight was surely still on stand."""
        self.on_stand_until[take_offs_only] -= PLAIN_TAXI_OUT_MIN
        self.departures_lost = self.off_blocks.loss.copy()
        self.departures_lost[take_offs_only] = 0
        self.in_blocks = reporting.reliability_at("aibt", cases.timeline.codes("origin")[cases.rows], cases.heard_until)


def _timing(
    cases: Cases, due: Floats, anchor: Floats, feed: _Feed, rotation: Rotation, quick_turn: Floats
) -> dict[str, Floats]:
    """The few figures that shape the distribution most, each also clipped to the range where it bites.

    They count from `due`, the time at which the flight is meant to leave, and so does this `anchor`.
    """
    now = cases.heard_until
    lead = np.minimum(due - feed.on_stand_until, LONGEST_LEAD_MIN)
    inbound = rotation.legs[0]
    slack = due - rotation.earliest
    # An aircraft that is bound for another airport has no in-block here. `back_by` is the soonest that it could come.
    ground_left = due - first_known(rotation.back_by, inbound.in_block.time)
    found = {
        "lead": lead,
        "last_minutes": np.clip(lead, 0, 40),
        "last_hours": np.clip(lead, 0, 300),
        "overdue": np.minimum(lead, 0),
        "just_overdue": np.clip(lead, -30, 0),
        "anchor": anchor,
        "small_anchor": np.minimum(anchor, 20),
        "until_anchor": anchor + lead,
        "near_anchor": np.minimum(anchor + lead, 30),
        "slack": slack,
        "tight_slack": np.clip(slack, -20, 20),
        "spare_slack": np.clip(slack, 0, 90),
        "turn_left": np.clip(rotation.earliest - now, -60, 60),
        "has_inbound": ~np.isnan(rotation.earliest),
        "inbound_left": inbound.off_block.done,
        "inbound_in": inbound.in_block.done,
        "until_in": inbound.in_block.time - now,
        "since_in": np.clip(now - inbound.in_block.time, -30, 90),
        "ground_left": np.clip(ground_left, -30, 90),
        "turn": np.clip(rotation.turn_min, 25, 80),
        "quick_slack": np.clip(ground_left - quick_turn[cases.rows], -15, 15),
    }
    return {f"timing.{name}": values for name, values in found.items()}


def _silence(cases: Cases, rotation: Rotation, feed: _Feed) -> dict[str, Floats]:
    """How far the rotation rests on presumed movements, and how late the flight would be if the silence were real."""
    inbound, second, _ = rotation.legs
    off_block, in_block = inbound.off_block, inbound.in_block
    # `unreported` is the chance that a movement has happened with no report. It is 1 if a later one proves that.
    presumed_off = off_block.done & (off_block.unreported > 0) & (off_block.unreported < 1)
    silent_min = np.where(presumed_off, cases.heard_until - off_block.time, 0)
    found = {
        "off_blocks_lost": np.sqrt(feed.departures_lost),
        "in_blocks_lost": np.sqrt(feed.in_blocks.loss),
        "report_lag": feed.off_blocks.lag_min,
        "inbound_left": off_block.unreported,
        "inbound_presumed": presumed_off,
        "inbound_silent": np.minimum(silent_min, 300),
        "late_if_silent": np.where(presumed_off, np.clip(rotation.earliest + silent_min - cases.sobt, 0, 300), 0),
        "inbound_airborne": inbound.take_off.unreported,
        "inbound_in": in_block.unreported,
        "inbound_presumed_in": in_block.done & (in_block.unreported > 0),
        "second_left": second.off_block.unreported * (second.off_block.unreported < 1),
        "second_in": second.in_block.unreported * (second.in_block.unreported < 1),
    }
    return {f"silence.{name}": np.nan_to_num(values) for name, values in found.items()}


def _schedule(cases: Cases) -> dict[str, Floats]:
    angle = cases.clock.astype(np.float32) * (2 * np.pi / DAY_MIN)
    return {
        "schedule.block": cases.timeline.sibt[cases.rows] - cases.sobt,
        "schedule.clock": (cases.clock - DAY_STARTS_MIN) % DAY_MIN,
        "schedule.clock_sine": np.sin(angle),
        "schedule.clock_cosine": np.cos(angle),
    }


def _traffic(traffic: Traffic, cases: Cases, rotation: Rotation, feed: _Feed) -> dict[str, Floats]:
    queries: dict[str, WindowQuery] = {
        group: traffic.query(group, cases.rows, cases)
        for group in (*BACKLOGS, "destination", "aircraft", "service", "flight", "network")
    }
    queries["upstream"] = traffic.query("origin", rotation.legs[0].rows, cases)
    queries["upstream_carrier_airport"] = traffic.query("carrier_airport", rotation.legs[0].rows, cases)
    queries |= {f"{group}_yesterday": traffic.yesterday(group, cases) for group in BACKLOGS}
    found = traffic.means(MEANS, queries)
    # Each arrival has one arrival delay, so this counts the carrier's arrivals here in the last half hour.
    (found["schedule.carrier_airport_arrivals"],) = traffic.counts(
        "arrival_delay", "carrier_destination", queries["carrier_airport"], 30
    )

    def backlog(state: str, by: str, query: WindowQuery, flights: Floats, loss: Floats) -> Floats:
        """The legs in this state per recent flight, less the share whose report has merely been lost."""
        return np.asarray(np.maximum(traffic.window(state, by).balance(query) / flights - loss, 0) * (1 - loss))

    for group, name in BACKLOGS.items():
        query = queries[group]
        lately, today = (
            count + PRIOR_FLIGHTS for count in traffic.counts("scheduled", group, query, LATELY_MIN, TODAY_MIN)
        )
        cancelled_lately, cancelled_today = traffic.counts("cancelled", group, query, LATELY_MIN, TODAY_MIN)
        found[f"{name}cancelled"] = cancelled_lately / lately
        found[f"{name}cancelled_today"] = cancelled_today / today
        found[f"{name}overdue"] = backlog("overdue", group, query, lately, feed.departures_lost)
        found[f"{name}stuck"] = backlog("stuck", group, query, lately, feed.departures_lost)
        if group in ARRIVING:
            found[f"{name}awaited"] = backlog("awaited", ARRIVING[group], query, lately, feed.in_blocks.loss)
            found[f"schedule.{group}_flights"] = lately
            found[f"schedule.{group}_peak"] = traffic.scheduled_around(group, cases, cases.sobt, PEAK_MIN)
    return found


def _reported(cases: Cases, anchor: Floats) -> dict[str, Floats]:
    """What the log says outright, where it does."""
    return {
        "seats.seats": cases.seats,
        "seats.passengers": cases.known("passengers"),
        "seats.minimum_turn": cases.known("minimum_turn"),
        **{f"target.{name}": cases.known(name) - anchor for name in ("eobt", "tobt")},
        **{f"slot.{name}": cases.known(name) - anchor for name in ("tsat", "ctot")},
        "handling.since_ready": cases.heard_until - cases.known("ardt"),
    }
