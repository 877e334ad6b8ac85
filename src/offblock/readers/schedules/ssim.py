"""From an SSIM file, where a record stands for a flight leg on many days, to a row for each leg on each day.

SSIM is IATA's Standard Schedules Information Manual, which defines the airlines' schedule files. `sobt` and `sibt` are
the scheduled off-block and in-block times. A leg's onward flight is the one that its aircraft flies next.
"""

from datetime import timedelta

import polars as pl
from polars import col

from offblock.core.errors import OffblockError
from offblock.core.messages import Message
from offblock.ops import schema
from offblock.ops.assembly.rejected_rows import PLACE, RejectedRows
from offblock.ops.instants import DAY_MIN
from offblock.readers.schedules.ssim_records import leg_records
from offblock.readers.schedules.weekly import MOST_FLIGHTS

_INBOUND = ["carrier", "number", "origin", "sibt"]


def read_ssim(content: str, source: str) -> tuple[int, dict[str, pl.DataFrame]]:
    """How many leg records and faulty lines the file has, and its tables `flights` and `set_aside`."""
    rejected = RejectedRows()
    records = _with_itineraries(leg_records(content, source, rejected))
    count = len(records) + len(rejected.table())
    flights = _on_each_day(records, source)
    never_operate = records.join(flights, "row", "anti").select(*PLACE, "record")
    rejected.add(never_operate, Message("ssim.never_operates"))
    flights = _with_inbound_legs(_one_for_each_codeshare(flights))
    columns = [*schema.KEY, "destination", "sibt", "aircraft_type", "seats", "codeshares", *PLACE]
    return count, {"flights": flights.select(*columns, col("^inbound_.*$")), "set_aside": rejected.table()}


def _with_itineraries(records: pl.DataFrame) -> pl.DataFrame:
    """Join up the legs of each flight with stops: each gets its true day, and the next leg as its onward flight.

    The manual gives a later leg its own period and days. Some systems repeat those of the first leg instead, and
    then the leg's date variation, or else the order of the times, says how many days later it leaves.
    """
    flight = ["carrier_row", "carrier", "number", "itinerary"]
    # Some systems give every itinerary the same identifier.
    records = records.with_columns(repeat=pl.int_range(pl.len()).over(*flight, "leg_number"))
    records = records.sort("leg_number", maintain_order=True)
    itinerary = [*flight, "repeat"]

    # No leg takes a whole day, so the two clocks alone give its block time.
    block_min = (col("arrival_min") - col("departure_min")) % DAY_MIN
    since_last_departure = block_min.shift() + (col("departure_min") - col("arrival_min").shift()) % DAY_MIN
    departure_in_order = col("departure_min").first() + since_last_departure.fill_null(0).cum_sum()
    days_by_order = (departure_in_order - col("departure_min")) // DAY_MIN
    days_stated = (col("days_after_first_leg") - col("days_after_first_leg").first()).replace(0, None)
    repeats_first_period = col("first_day") == col("first_day").first()
    continues = col("origin").shift(-1) == col("destination")
    next_days_stated = col("days_after_first_leg").shift(-1) - col("days_after_first_leg")
    stop_min = next_days_stated * DAY_MIN + col("departure_min").shift(-1) - col("departure_min") - block_min
    changes = {
        "days_later": pl.when(repeats_first_period).then(days_stated.fill_null(days_by_order)).otherwise(0),
        "onward_carrier": pl.when(continues).then("carrier").otherwise("onward_carrier"),
        "onward_number": pl.when(continues).then("number").otherwise("onward_number"),
        "layover_days": pl.when(continues).then((stop_min // DAY_MIN).fill_null(0).clip(0)).otherwise("layover_days"),
    }
    joined = records.with_columns(value.over(itinerary).alias(name) for name, value in changes.items())
    return joined.with_columns(block_min=block_min).sort("row")


def _on_each_day(records: pl.DataFrame, source: str) -> pl.DataFrame:
    """A row for each day on which a record's leg operates. Fortnights are counted from the period's first day."""
    series = records.drop("record").explode("weekdays", empty_as_null=False)
    first_offset = (col("weekdays") - col("first_day").dt.weekday()) % 7
    period_days = (col("last_day") - col("first_day")).dt.total_days() + 1
    step_days = 7 * col("every_weeks")
    count = series.select(((period_days - first_offset) / step_days).ceil().clip(0).sum()).item()
    if count > MOST_FLIGHTS:
        raise OffblockError("ssim.too_many_flights", source=source, flights=int(count), limit=MOST_FLIGHTS)
    days = series.with_columns(offset=pl.int_ranges(first_offset, period_days, step_days))
    midnight = col("first_day").cast(schema.TIME) + pl.duration(days=col("offset") + col("days_later"))
    sobt = midnight + pl.duration(minutes="departure_min")
    # Equal clocks are a placeholder for an arrival time that is not known.
    sibt = pl.when(col("block_min") > 0).then(sobt + pl.duration(minutes="block_min"))
    return days.explode("offset", empty_as_null=False).with_columns(sobt=sobt, sibt=sibt)


def _one_for_each_codeshare(flights: pl.DataFrame) -> pl.DataFrame:
    """Fold each duplicate leg into the leg that operates it, and list its number in `codeshares`.

    If the operating leg is not in the file, the duplicate stands in for it under the operating number.
    """
    flights = _with_listed_operators(flights)
    is_duplicate = col("operating_number").is_not_null()
    own_name = pl.concat_list(col("carrier") + col("number"))
    flights = flights.with_columns(
        carrier=pl.coalesce("operating_carrier", "carrier"),
        number=pl.coalesce("operating_number", "number"),
        sold_as=pl.when(is_duplicate).then(own_name).otherwise("sold_as"),
    )
    names = flights.select(*schema.KEY, "sold_as").explode("sold_as", empty_as_null=False).drop_nulls()
    codeshares = names.group_by(schema.KEY).agg(codeshares=col("sold_as").unique().sort().str.join(" "))
    operated = flights.filter(~is_duplicate)
    stand_ins = flights.filter(is_duplicate).join(operated, schema.KEY, "anti").unique(schema.KEY, keep="first")
    return pl.concat([operated, stand_ins]).join(codeshares, schema.KEY, "left", maintain_order="left")


def _with_listed_operators(flights: pl.DataFrame) -> pl.DataFrame:
    """A duplicate that does not name its operating leg is still one, if that leg lists it among its other numbers."""
    same_leg = ["origin", "destination", "sobt"]
    listed = flights.filter(col("operating_number").is_null()).select(
        *same_leg, name="sold_as", listed_carrier="carrier", listed_number="number"
    )
    listed = listed.explode("name", empty_as_null=False).drop_nulls("name")
    # Of two legs that list each other, neither shows which operates.
    listing = listed.select(*same_leg, name=col("listed_carrier") + col("listed_number"))
    listed = listed.join(listing, [*same_leg, "name"], "anti").unique([*same_leg, "name"], keep="first")
    named = flights.with_columns(name=col("carrier") + col("number"))
    return named.join(listed, [*same_leg, "name"], "left", maintain_order="left").select(
        *flights.drop("operating_carrier", "operating_number").columns,
        operating_carrier=pl.coalesce("operating_carrier", "listed_carrier"),
        operating_number=pl.coalesce("operating_number", "listed_number"),
    )


def _with_inbound_legs(flights: pl.DataFrame) -> pl.DataFrame:
    """Give each departure the leg that names it as its onward flight, in the columns `inbound_number` and so on.

    That is the first departure with the onward number in the 24 hours after the arrival and its days of layover.
    """
    flights = flights.with_row_index("departure")
    arrivals = flights.drop_nulls(["onward_number", "sibt"]).select(
        *(col(name).alias(f"inbound_{name}") for name in _INBOUND),
        carrier=pl.coalesce("onward_carrier", "carrier"),
        number="onward_number",
        origin="destination",
        sobt=col("sibt") + pl.duration(days="layover_days"),
    )
    pairs = arrivals.sort("sobt").join_asof(
        flights.select(*schema.KEY, "departure").sort("sobt"),
        on="sobt",
        by=["carrier", "number", "origin"],
        strategy="forward",
        tolerance=timedelta(hours=23, minutes=59),
        check_sortedness=False,
    )
    latest_arrivals = pairs.drop_nulls("departure").unique("departure", keep="last").drop(schema.KEY)
    return flights.join(latest_arrivals, "departure", "left", maintain_order="left")
