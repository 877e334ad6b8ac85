"""Which aircraft need a stand, and from when to when by the schedule, as known at one instant.

A *stay* is one aircraft's time on the ground. Most have an arrival and a departure, but either may be missing.
"""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Bools, Floats, Ints, first_known
from offblock.forecast.cases import PRESUMED, Cases, Period
from offblock.forecast.days import LONGEST_OVERDUE
from offblock.forecast.table import aircraft_types
from offblock.ops.aircraft_sizes import sizes_of
from offblock.ops.flight_id import FLIGHT_ID
from offblock.ops.instants import DAY_MIN, minute_of, to_times
from offblock.ops.operations import SCHEDULED
from offblock.ops.record import Record
from offblock.ops.replay import SHORTEST_TURN_MIN
from offblock.ops.schema import NAMING
from offblock.ops.timeline import Timeline, present
from offblock.planning.stands.traffic import with_traffic

LONGEST_STAY = timedelta(days=4)
"""An arrival and a departure are sought this far before and after the plan."""

UNPAIRED_MIN = 60
"""How long a stand is kept after an arrival or before a departure, where nothing tells when the aircraft is there."""


def find_stays(record: Record, airport: str, at: datetime, hours: float) -> pl.DataFrame:
    """A row for each aircraft that is on the ground at `at` or is due in within `hours`, in order of arrival.

    Beside the names of its two flights, a row has these columns. Times are whole minutes after `at`.

    - `leg` and `inbound_leg`: the flights' ids in the record.
    - `start` and `end`: the scheduled stay, as last retimed. It begins at 0 for an aircraft that is here.
    - `expected_in` and `expected_off`: the plain A-CDM estimates.
    - `on_ground`: whether the aircraft is here.
    - `old_stand`: the stand that the record gives it.
    - `holder`: the NAMING and `remote_stand` of the leg whose `stand` that is. A whole arrival cannot be that leg, so
      an aircraft with no departure may have none.
    """
    ops = record.between(at - LONGEST_STAY, at + timedelta(hours=hours) + LONGEST_STAY)
    timeline = Timeline(ops, at)
    now = minute_of(at)
    every = Cases(Period.of(timeline, at, at), np.arange(len(timeline)), np.full(len(timeline), now))
    arrivals, departures = _paired(every, airport)
    arriving, leaving = (Cases(every.period, rows, np.full(len(rows), now)) for rows in (arrivals, departures))

    table = _names(arriving, leaving).with_columns(airport=pl.lit(airport))
    table = table.hstack(_times(arriving, leaving, table["old_stand"].is_not_null().to_numpy(), 60 * hours))
    table = table.filter(col("start") <= 60 * hours, col("end") > -np.inf).cast({"start": pl.Int64, "end": pl.Int64})
    return with_traffic(_without_replaced(table), ops, airport).sort("start", "end", "id")


def _paired(every: Cases, airport: str) -> tuple[Ints, Ints]:
    """The rows of each stay's arrival and departure. One that it lacks is −1."""
    timeline, rotations = every.timeline, every.period.rotations
    leaves_here = (timeline.legs["origin"] == airport).fill_null(False).to_numpy()
    departures = every[leaves_here & timeline.on_stand(every.rows, every.now)]
    departures = departures[~_has_left_unreported(departures)]
    inbound = departures.inbound.copy()
    # A damaged log can give one arrival two departures. The earlier keeps the aircraft.
    is_first = np.isin(np.arange(len(inbound)), np.unique(inbound, return_index=True)[1])
    inbound[~is_first | (departures.known("diverted", inbound) > 0)] = -1

    arrives_here = (timeline.legs["destination"] == airport).fill_null(False).to_numpy()
    arrivals = every[arrives_here & ~np.isin(every.rows, inbound) & ~timeline.dropped(every.rows, every.now)]
    arrivals = arrivals[~(arrivals.known("diverted") > 0) & np.isfinite(timeline.sibt[arrivals.rows])]
    following = rotations.following(arrivals.rows, arrivals.now)
    is_over = rotations.connects(arrivals.rows, following) & ~np.isin(following, departures.rows)
    is_over |= timeline.gone(following, arrivals.now) | (timeline.scheduled[following] <= arrivals.now)
    is_over |= _has_left_since(arrivals, every[leaves_here])
    unpaired = _joined_across_days(arrivals[~is_over], departures, inbound)
    return np.concatenate([inbound, unpaired]), np.concatenate([departures.rows, np.full(len(unpaired), -1)])


def _has_left_unreported(departures: Cases) -> Bools:
    announced = departures.announced_for(departures.rows)
    presumed = departures.chance_unreported("aobt", departures.rows, announced) > PRESUMED
    given_up = announced < departures.now - LONGEST_OVERDUE.total_seconds() / 60
    unheard = ~_reports(departures, "aobt", "atot") & (announced <= departures.now)
    return presumed | given_up | unheard | departures.period.rotations.flown_on(departures.rows, departures.now)


def _has_left_since(arrivals: Cases, departures: Cases) -> Bools:
    """Whether each arrival's aircraft has left again. After a swap, that flight may have been due earlier."""
    aircraft, left_at = departures.known("registration"), departures.known("aobt")
    is_reported = np.isfinite(aircraft + left_at)
    last_left = dict(sorted(zip(aircraft[is_reported].tolist(), left_at[is_reported].tolist(), strict=True)))
    left_last_at = np.array([last_left.get(each, np.nan) for each in arrivals.known("registration").tolist()])
    return np.asarray(left_last_at > arrivals.known("aibt"))


def _reports(cases: Cases, *movements: str) -> Bools:
    """Whether the log had reported any such movement. A bare schedule has not, and is taken to be flown on time."""
    first_report = min(cases.timeline.fact(name).first.known.min() for name in movements)
    return np.asarray(first_report <= cases.now)


def _joined_across_days(arrivals: Cases, departures: Cases, inbound: Ints) -> Ints:
    """Fill in `inbound` for the stays that are too long for a rotation. Give the arrivals that are still unpaired."""
    rotations = arrivals.period.rotations
    ends_line = rotations.following(arrivals.rows, arrivals.now) < 0
    last_arrival = dict(zip(arrivals.known("registration")[ends_line], arrivals.rows[ends_line], strict=True))
    aircraft = departures.known("registration")
    for place in np.flatnonzero((departures.previous < 0) & np.isfinite(aircraft)):
        if last_arrival.get(aircraft[place], np.inf) < departures.rows[place]:
            inbound[place] = last_arrival.pop(aircraft[place])
    return arrivals.rows[~np.isin(arrivals.rows, inbound)]


def _names(arriving: Cases, leaving: Cases) -> pl.DataFrame:
    timeline = leaving.timeline
    legs = timeline.legs.with_columns(
        leg="id",
        id=timeline.legs.with_columns(sobt=SCHEDULED).select(FLIGHT_ID).to_series(),
        flight=pl.concat_str("carrier", "number", ignore_nulls=True),
    )
    departure = legs.select(col("leg", "id", "flight", "carrier", "number", "origin", "sobt", "destination"))
    arrival = legs.select(col("leg", "id", "flight", "carrier", "number", "origin", "sibt").name.prefix("inbound_"))

    def either(name: str) -> pl.Series:
        return leaving.text(name).fill_null(arriving.text(name))

    types = aircraft_types(leaving).fill_null(aircraft_types(arriving))
    # A whole leg's `stand` is the one at its origin.
    is_only_arrival = np.isnan(arriving.sobt)
    arrival_stand = pl.when(pl.lit(pl.Series(is_only_arrival))).then(arriving.text("stand"))
    cancelled = _cancelled_departures(arriving)
    holders = np.select([leaving.rows >= 0, is_only_arrival], [leaving.rows, arriving.rows], cancelled.rows)
    both = departure.select(pl.all().gather(present(leaving.rows)))
    return both.hstack(arrival.select(pl.all().gather(present(arriving.rows)))).with_columns(
        id=pl.coalesce("id", "inbound_id"),
        registration=either("registration"),
        aircraft_type=types,
        size_code=sizes_of(either("size_code"), types),
        old_stand=pl.coalesce(leaving.text("stand"), arrival_stand, cancelled.text("stand")),
        holder=_as_holders(Cases(leaving.period, holders, leaving.now)),
        came_in=to_times(arriving.known("aibt")),
    )


def _as_holders(legs: Cases) -> pl.Series:
    is_remote = pl.Series(legs.known("remote_stand"), nan_to_null=True) > 0
    table = legs.timeline.legs.select(col(NAMING).gather(present(legs.rows)), remote_stand=is_remote)
    return table.select(pl.when(pl.Series(legs.rows >= 0)).then(pl.struct(pl.all()))).to_series()


def _cancelled_departures(arriving: Cases) -> Cases:
    """For each arrival, the cancelled departure that its aircraft was to fly next, or −1. That one names its stand."""
    timeline, rotations = arriving.timeline, arriving.period.rotations
    now = np.full(len(timeline), arriving.now.max(initial=0))
    cancelled = np.flatnonzero(timeline.fact("cancelled").is_set(np.arange(len(timeline)), now))[::-1]
    inbound = rotations.previous(cancelled, now[cancelled])
    connects = rotations.connects(inbound, cancelled)
    departure = np.full(len(timeline) + 1, -1)
    departure[inbound[connects]] = cancelled[connects]
    return Cases(arriving.period, departure[arriving.rows], arriving.now)


def _times(arriving: Cases, leaving: Cases, has_stand: Bools, horizon_min: float) -> pl.DataFrame:
    """The times of each stay. One that is over has an `end` of minus infinity."""
    timeline, zero = leaving.timeline, np.floor(leaving.now)
    due_in = first_known(arriving.known("sibt"), timeline.sibt[arriving.rows]) - zero
    due_off = first_known(leaving.known("sobt"), leaving.sobt) - zero
    expected_in = first_known(leaving.in_block_of(arriving.rows) - zero, due_in)
    is_unheard = ~_reports(arriving, "aibt", "aldt") & (due_in <= 0)
    is_presumed = leaving.chance_unreported("aibt", arriving.rows, expected_in + zero) > PRESUMED
    has_arrived = np.isfinite(arriving.known("aibt")) | is_unheard | (is_presumed & (expected_in <= 0))
    expected_in = np.where(is_unheard, due_in, expected_in)

    has_no_arrival, has_no_departure = arriving.rows < 0, leaving.rows < 0
    # In a log that has arrivals, an aircraft with no earlier leg must have been here all along.
    is_parked = np.isfinite(leaving.known("registration")) & (leaving.previous < 0) & ~leaving.stranded
    is_parked &= has_no_arrival & (due_off - UNPAIRED_MIN <= horizon_min) & (~has_no_arrival).any()
    start = np.maximum(np.where(has_no_arrival, due_off - UNPAIRED_MIN, due_in), 0)
    on_ground = has_arrived | is_parked | (has_no_arrival & (start == 0))
    start[on_ground] = 0

    end = np.where(due_off <= due_in, due_in + SHORTEST_TURN_MIN, due_off)
    end = np.where(has_no_departure, _open_ends(arriving, start, expected_in, has_stand, horizon_min), end)
    end = np.where(on_ground & (end > -np.inf), np.maximum(end, 1), end)
    expected_off = first_known(leaving.announced_for(leaving.rows) - zero, end)
    times = {
        "start": start,
        "end": end,
        "expected_in": np.where(has_no_arrival, start, expected_in),
        "expected_off": np.maximum(expected_off, 1),
    }
    return pl.DataFrame({name: minutes.round() for name, minutes in times.items()} | {"on_ground": on_ground})


def _open_ends(arriving: Cases, start: Floats, expected_in: Floats, has_stand: Bools, horizon_min: float) -> Floats:
    """When each arrival gives up its stand, if it has no departure.

    An aircraft with no later leg stays until the plan ends. One that has come in and has no stand either may be
    anywhere, and one with a later leg from elsewhere leaves unlogged; each of those is given UNPAIRED_MIN more.
    """
    following = arriving.period.rotations.following(arriving.rows, arriving.now)
    leaves_elsewhere = arriving.timeline.scheduled[following] - np.floor(arriving.now)
    is_known = np.isfinite(arriving.known("registration"))
    stays_on = is_known & (following < 0) & (has_stand | (start > 0))
    end = np.where(is_known, start, np.minimum(start, expected_in)) + UNPAIRED_MIN
    end = np.where(stays_on, np.maximum(end, horizon_min + 1), np.fmin(end, np.maximum(leaves_elsewhere, start + 1)))
    is_stale = arriving.timeline.sibt[arriving.rows] < arriving.now - DAY_MIN
    return np.where((end <= 0) | is_stale, -np.inf, end)


def _without_replaced(stays: pl.DataFrame) -> pl.DataFrame:
    """An aircraft with no departure has left its stand if another has come in there since."""
    is_open = col("leg").is_null() & col("old_stand").is_not_null()
    is_replaced = is_open & (col("came_in") < col("came_in").max().over("old_stand"))
    return stays.filter(~is_replaced.fill_null(False)).drop("came_in")
