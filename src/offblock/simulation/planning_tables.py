"""Made-up tables for the planners, to go with a simulated airline: its disruptions, passengers, crews and apron."""

from datetime import datetime, timedelta

import polars as pl
from polars import col

from offblock.ops.airports import zone_of
from offblock.ops.operations import Operations
from offblock.simulation.shared_stands import REMOTE_PIER

AHEAD = timedelta(hours=30)

OUTAGE = timedelta(hours=8)
OUTAGE_NOTICE = timedelta(minutes=75)
"""The aircraft that breaks down has no departure sooner than this, so that there is time to decide."""

RATE_CUT_AFTER, RATE_CUT_LASTS = timedelta(hours=3), timedelta(hours=2)
RATE_CUT_SHARE = 0.7
"""Of the arrivals in the busiest of those hours."""

CONNECTING_TIME = (timedelta(minutes=50), timedelta(minutes=150))
CONNECTIONS_EACH = 3
SMALLEST_PARTY, LARGEST_PARTY = 2, 12

LEGS_IN_DUTY = 4
DUTY_MARGIN = timedelta(hours=4)
RESERVES = 2

SPARE_STANDS = 2
"""Remote ones, beyond those that the flights use."""

NEEDS = (
    # resource, anchor, start, minutes, count, remote_stand
    ("tug", "offblock", -10, 15, 1, None),
    ("fuel truck", "offblock", -40, 20, 1, None),
    ("loader", "inblock", 0, 20, 2, None),
    ("loader", "offblock", -30, 25, 2, None),
    ("bus", "inblock", 0, 15, 1, True),
    ("bus", "offblock", -30, 20, 1, True),
)
ON_DUTY_PER_AIRCRAFT = {"tug": 0.1, "fuel truck": 0.12, "loader": 0.42, "bus": 0.09}
"""A little too few for the peaks."""

_NAME = col("carrier") + col("number")


def planning_tables(ops: Operations, airport: str, at: datetime) -> dict[str, pl.DataFrame]:
    """The tables for plans that are made at `at`, each under the name of the planners' argument that takes it."""
    coming = ops.flights.filter(col("sobt").is_between(at, at + AHEAD)).sort("sobt", "carrier", "number")
    of_carrier = coming.filter(carrier=main_carrier(ops))
    stands = _stands(ops.flights.filter(origin=airport))
    return {
        "disruptions": _disruptions(coming, of_carrier, airport, at),
        "bookings": _bookings(of_carrier, airport),
        "crews": _crews(of_carrier, airport, at),
        "costs": pl.DataFrame({"cost": ["currency", "cancellation"], "value": ["USD", "9000"]}),
        "stands": stands,
        "neighbours": _neighbours(stands),
        "needs": pl.DataFrame(NEEDS, ["resource", "anchor", "start", "minutes", "count", "remote_stand"], orient="row"),
        "roster": _roster(ops.flights["registration"].n_unique()),
    }


def main_carrier(ops: Operations) -> str:
    return str(ops.flights["carrier"].mode().sort()[0])


def _disruptions(coming: pl.DataFrame, of_carrier: pl.DataFrame, airport: str, at: datetime) -> pl.DataFrame:
    """One aircraft is out of service at the airport, and later its arrival rate is cut."""
    next_legs = of_carrier.filter(~col("cancelled").fill_null(False)).unique("registration", keep="first")
    candidates = next_legs.filter(col("sobt") >= at + OUTAGE_NOTICE, origin=airport).sort("sobt", "registration")
    rows: list[tuple[str, str, datetime, datetime, int | None]] = [
        ("aircraft_out", registration, at, at + OUTAGE, None) for registration in candidates["registration"].head(1)
    ]
    start = (at + RATE_CUT_AFTER).replace(minute=0, second=0, microsecond=0)
    end = start + RATE_CUT_LASTS
    arrivals = coming.filter(col("sibt").is_between(start, end, "left"), destination=airport)
    if most := arrivals.group_by(col("sibt").dt.truncate("1h")).len().select(col("len").max()).item():
        rows.append(("arrival_rate", airport, start, end, max(round(most * RATE_CUT_SHARE), 1)))
    time = coming.schema["sobt"]
    columns = pl.Schema({"kind": pl.String(), "subject": pl.String(), "from": time, "until": time, "value": pl.Int64()})
    return pl.DataFrame(rows, columns, orient="row")


def _bookings(flights: pl.DataFrame, airport: str) -> pl.DataFrame:
    """Parties that change flights at the airport."""
    inbound = flights.filter(destination=airport).select("origin", "sibt", "id", first=_NAME, date=_local_date(flights))
    onward = flights.filter(origin=airport).select("destination", "sobt", second=_NAME)
    can_connect = (col("sobt") - col("sibt")).is_between(*CONNECTING_TIME) & (col("origin") != col("destination"))
    pairs = inbound.join(onward, how="cross", maintain_order="left_right").filter(can_connect)
    chosen = pairs.filter(pl.int_range(pl.len()).over("id") < CONNECTIONS_EACH)
    party = SMALLEST_PARTY + pl.int_range(pl.len()) % (LARGEST_PARTY - SMALLEST_PARTY + 1)
    return chosen.select(flights=pl.format("{} {}", "first", "second"), date="date", passengers=party)


def _crews(flights: pl.DataFrame, airport: str, at: datetime) -> pl.DataFrame:
    """Each crew stays with its aircraft for a few legs of one day."""
    legs = flights.filter(~col("cancelled").fill_null(False))
    legs = legs.with_columns(date=_local_date(legs))
    legs = legs.with_columns(part=pl.int_range(pl.len()).over("registration", "date") // LEGS_IN_DUTY)
    duties = legs.group_by("registration", "date", "part", maintain_order=True).agg(
        flights=_NAME.str.join(" "), latest_end=col("sibt").max() + DUTY_MARGIN
    )
    duties = duties.select(
        pl.format("D{}", pl.int_range(1, pl.len() + 1)).alias("duty"), "flights", "date", "latest_end"
    )
    reserves = pl.DataFrame({"duty": [f"RESERVE{number + 1}" for number in range(RESERVES)]})
    reserves = reserves.with_columns(airport=pl.lit(airport), ready=at, latest_end=at + AHEAD)
    return pl.concat([duties, reserves], how="diagonal_relaxed")


def _local_date(flights: pl.DataFrame) -> pl.Expr:
    """The date of each departure on its origin's clock."""
    on_each_clock = (
        pl.when(origin=origin).then(col("sobt").dt.convert_time_zone(zone_of(origin) or "UTC").dt.date())
        for origin in flights["origin"].unique()
    )
    return pl.coalesce(*on_each_clock, col("sobt").dt.date())


def _stands(departures: pl.DataFrame) -> pl.DataFrame:
    """Those that the flights use, and a few more that are remote. Each takes the largest aircraft of the fleet."""
    used = departures["stand"].unique().to_list()
    remote = [int(stand.removeprefix(REMOTE_PIER)) for stand in used if stand.startswith(REMOTE_PIER)]
    spare = [f"{REMOTE_PIER}{max(remote, default=0) + number + 1}" for number in range(SPARE_STANDS)]
    names = sorted([*used, *spare], key=lambda stand: (stand[0], int(stand[1:])))
    is_contact = ~col("stand").str.starts_with(REMOTE_PIER)
    return pl.DataFrame({"stand": names}).with_columns(
        size_code=pl.lit(departures["size_code"].max()), contact=is_contact
    )


def _neighbours(stands: pl.DataFrame) -> pl.DataFrame:
    """The last two remote stands cannot both hold a wide-body aircraft."""
    first, second = stands["stand"].tail(2)
    return pl.DataFrame({"stand": [first], "other_stand": [second], "type": ["B763"], "other_type": ["B763"]})


def _roster(aircraft: int) -> pl.DataFrame:
    counts = [max(round(aircraft * share), 1) for share in ON_DUTY_PER_AIRCRAFT.values()]
    return pl.DataFrame({"resource": list(ON_DUTY_PER_AIRCRAFT), "count": counts})
