"""The store's tables of issued forecasts and of their daily scores, as Polars frames."""

from datetime import date
from typing import Any

import polars as pl
from polars import col
from sqlalchemy import BigInteger, Boolean, Date, Float, Integer, Table, Text, delete, select

from offblock.ops.schema import TIME
from offblock.store import tables
from offblock.store.events import micros
from offblock.store.old_names import with_renamed_flights
from offblock.store.store import EventStore, Span

_TYPES: dict[type, Any] = {
    BigInteger: TIME,
    Integer: pl.Int32,
    Float: pl.Float64,
    Text: pl.String,
    Date: pl.Date,
    Boolean: pl.Boolean,
}
"""In these two tables, every large integer is a time."""


def _schema_of(table: Table) -> pl.Schema:
    return pl.Schema({column.name: _TYPES[type(column.type)] for column in table.columns})


ISSUED = _schema_of(tables.ISSUED_FORECASTS)
DAILY_SCORES = _schema_of(tables.DAILY_SCORES)


def add_issued(store: EventStore, forecasts: pl.DataFrame) -> None:
    """Keep the forecasts. What was once issued for a flight and a lead time is never replaced."""
    if len(forecasts):
        rows = forecasts.with_columns(col(TIME).dt.epoch("us")).rows()
        with store.database.writing() as connection:
            store.database.insert_new(connection, tables.ISSUED_FORECASTS, forecasts.columns, rows)


def read_issued(store: EventStore, span: Span, airport: str | None = None) -> pl.DataFrame:
    """The forecasts for the flights with an SOBT within `span`, in order of SOBT."""
    column = tables.ISSUED_FORECASTS.c
    query = select(*column).where(column.sobt >= micros(span[0]), column.sobt < micros(span[1]))
    if airport:
        query = query.where(column.airport == airport)
    query = query.order_by(column.sobt, column.flight, column.lead_min.desc())
    return with_renamed_flights(store.database.table(query, ISSUED))


def replace_scores(store: EventStore, scores: pl.DataFrame) -> None:
    """Put these scores in the place of any that the store had for the same day and airport."""
    column = tables.DAILY_SCORES.c
    if len(scores):
        with store.database.writing() as connection:
            for day, airports in scores.group_by("day").agg(col("airport").unique()).iter_rows():
                connection.execute(delete(tables.DAILY_SCORES).where(column.day == day, column.airport.in_(airports)))
            rows = scores.with_columns(col("day").dt.to_string()).rows()
            store.database.insert_new(connection, tables.DAILY_SCORES, scores.columns, rows)


def read_scores(store: EventStore, since: date, airport: str | None = None) -> pl.DataFrame:
    """The scores of each day from `since` on, in order of day."""
    column = tables.DAILY_SCORES.c
    query = select(*column).where(column.day >= since)
    if airport:
        query = query.where(column.airport == airport)
    return store.database.table(query.order_by(column.day, column.airport, column.lead_min), DAILY_SCORES)
