"""Finding the rows that are one flight under several airlines' numbers.

Such rows have the same airports and scheduled time but different carriers. That alone is no proof, since rivals fly
the same route at the same minute. They must also share a registration or a stand, or be marked as a codeshare.
"""

import polars as pl
from polars import col

from offblock.core.sorting import repeats
from offblock.ops.operations import SCHEDULED

_ROUTE_AND_TIME = ["_scheduled", "origin", "destination"]


def with_operating_numbers(legs: pl.DataFrame) -> pl.DataFrame:
    """The legs, with each codeshare row under the carrier and number of the flight that operates it.

    Those rows get `_is_codeshare`, and every row of the flight lists the other numbers in `codeshares`.
    """
    rivals = _sharing_route_and_time(legs)
    if rivals.is_empty():
        return legs
    # The operating flight is the row that is not marked and names the aircraft; failing that, the lowest number.
    digits = col("number").str.extract(r"\d+", 0).cast(pl.Int64, strict=False)
    rivals = rivals.sort("marked", col("registration").is_null(), digits, "carrier")

    # Rows with one `aircraft` are one flight. Without a registration a stand shows it, and with neither a row is alone.
    own_name = col("carrier") + col("number")
    aircraft_on_stand = pl.when(col("stand").is_not_null()).then(
        col("registration").first().over(*_ROUTE_AND_TIME, "stand")
    )
    rivals = rivals.with_columns(
        aircraft=pl.coalesce("registration", aircraft_on_stand, "stand " + col("stand"), own_name)
    )
    joins_first_row = col("marked") & col("registration").is_null()
    rivals = rivals.with_columns(
        aircraft=pl.when(joins_first_row).then(col("aircraft").first().over(_ROUTE_AND_TIME)).otherwise("aircraft")
    )

    flight = [*_ROUTE_AND_TIME, "aircraft"]
    is_codeshare = col("carrier") != col("carrier").first().over(flight)
    rivals = rivals.with_columns(_is_codeshare=is_codeshare).with_columns(
        col("carrier", "number").first().over(flight),
        codeshares=own_name.filter("_is_codeshare").unique().sort().str.join(" ").over(flight).replace("", None),
        operates=col("number") == col("number").first().over(flight),
    )
    shared = rivals.filter(col("codeshares").is_not_null(), col("_is_codeshare") | col("operates"))
    if shared.is_empty():
        return legs
    return legs.with_columns(
        legs[name].cast(shared[name].dtype).clone().scatter(shared["place"], shared[name]).cast(legs[name].dtype)
        for name in ("carrier", "number", "codeshares", "_is_codeshare")
    )


def _sharing_route_and_time(legs: pl.DataFrame) -> pl.DataFrame:
    """The numbered legs that have the same airports and scheduled time as another, with their `place` in `legs`."""
    names = ["carrier", "number", "origin", "destination", "registration"]
    legs = legs.select(*names, "stand", "_usable", marked=col("is_codeshare").fill_null(False), _scheduled=SCHEDULED)
    shared_columns = [col("_scheduled", "origin", "destination").to_physical()]
    if not legs.select(col("marked").any() | (col("stand").count() > 0)).item():
        # Only a registration can then show a codeshare, and hardly any rows of a large log are left to look at.
        shared_columns.append(col("registration").to_physical())
    hashes = legs.select(shared_columns).hash_rows()
    repeated = repeats(hashes.to_numpy())
    if not len(repeated):
        return legs.clear()
    is_shared = hashes.is_in(pl.Series(repeated).implode())
    rivals = legs.with_row_index("place").filter(is_shared, "_usable").drop_nulls(["carrier", "number"])
    return rivals.with_columns(col(names).cast(pl.String))
