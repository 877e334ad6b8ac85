"""One leg of several rows. Where exports disagree, `ops.merging` says which value holds.

A file does not say when it learned anything. So the value that holds simply takes the others' place, as in a single
log. Only a new scheduled time becomes an update, since delay counts from the first.

The rows bring working columns, whose names start with an underscore. `_export` numbers a row's export, oldest first.
`_told` is the scheduled time that the row itself gave. It `_is_outdated` if its export has a later row for the flight,
and is `_arrival_only` if it logs no departure.
"""

from datetime import timedelta
from typing import NamedTuple

import polars as pl
from polars import col

from offblock.core.messages import Message
from offblock.ops import schema
from offblock.ops.assembly.exports import Exports
from offblock.ops.assembly.impossible_times import without_impossible_times
from offblock.ops.assembly.rejected_rows import PLACE, REPEAT, RejectedRows
from offblock.ops.export_order import is_order_known
from offblock.ops.fields import ACTUALS, FIELDS, MOVEMENTS, OUTCOME_FLAGS, OWN_COLUMN_PREFIX, TIME, as_text, from_text
from offblock.ops.merging import judged
from offblock.ops.operations import SCHEDULED

ALWAYS_KNOWN_BEFORE = timedelta(days=4)
"""What is told this long before its flight counts as known from the start, since no forecast looks so far."""

_SCHEDULE = ["sobt", "sibt"]
_IS_CODESHARE = col("_is_codeshare").fill_null(False)
_FROM_TURNAROUND = col("_from_turnaround").fill_null(False)
_PRECEDENCE = [~_IS_CODESHARE, ~_FROM_TURNAROUND, ~col("_arrival_only")]
"""The last word in an export goes to the operating flight's row, then to one that logs the departure."""

_FIRST_POSTED = col("posted_at").sort().first()
"""A null means "from the start", which is earlier than any time."""


class Merged(NamedTuple):
    legs: pl.DataFrame
    retimings: pl.DataFrame
    """As rows of the updates table."""


def merged_legs(rows: pl.DataFrame, exports: Exports | None, rejected: RejectedRows) -> Merged:
    """One leg for each `id`. The rows must be in the order in which they were read."""
    if exports is None or (rows["_export"].n_unique() == 1 and not rows["_is_outdated"].any()):
        _list_further_rows(rows, rejected)
        return Merged(
            _one_row_for_each("id", rows.sort(_PRECEDENCE, maintain_order=True)), schema.empty(schema.UPDATES)
        )

    export_rows = _one_row_for_each_export(rows, exports, rejected)
    legs = export_rows.group_by("id").agg(
        col(_SCHEDULE).first(ignore_nulls=True),
        _FIRST_POSTED,
        pl.exclude(*_SCHEDULE, "posted_at").last(ignore_nulls=True),
    )
    news = _news(export_rows, exports)
    _list_unknown_order(news, export_rows, exports, rejected)
    _list_further_rows(rows, rejected)
    is_scheduled_time = col("field").is_in(_SCHEDULE)
    retimings = _retimings(news.filter(is_scheduled_time), legs)
    return Merged(_with_last_news(news.filter(~is_scheduled_time), legs), retimings)


def _list_further_rows(rows: pl.DataFrame, rejected: RejectedRows) -> None:
    is_further_row = ~pl.struct("id", "_arrival_only").is_first_distinct()
    reasons = {
        Message("assembly.codeshare"): is_further_row & _IS_CODESHARE,
        REPEAT: is_further_row & ~pl.struct(*_fields_in(rows), "_told").is_first_distinct(),
        Message("assembly.merged"): is_further_row,
    }
    rejected.check(rows.filter(~_FROM_TURNAROUND).sort(_IS_CODESHARE, maintain_order=True), reasons)


def _fields_in(rows: pl.DataFrame) -> list[str]:
    return [name for name in rows.columns if name in FIELDS or name.startswith(OWN_COLUMN_PREFIX)]


def _one_row_for_each(key: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Rows that were written together fill each other's gaps. Of two actual times, the later is the second attempt."""
    if rows[key].is_unique().all():
        return rows
    others = pl.exclude(*ACTUALS, "posted_at").last(ignore_nulls=True)
    return rows.group_by(key, maintain_order=True).agg(col(ACTUALS).max(), _FIRST_POSTED, others)


def _one_row_for_each_export(rows: pl.DataFrame, exports: Exports, rejected: RejectedRows) -> pl.DataFrame:
    """A row for each flight and export, oldest first. A row that logs only the arrival counts as another export."""
    sound = without_impossible_times(rows, schema.empty(schema.UPDATES))
    rejected.add_listed_cells(sound.refused)
    damaged = pl.concat([exports.damaged_rows.select(*PLACE), sound.refused.select(*PLACE)]).unique()
    rows = sound.legs.join(damaged.with_columns(is_damaged=True), [*PLACE], "left", maintain_order="left")
    rows = rows.sort("id", "_export", ~col("_is_outdated"), *_PRECEDENCE, maintain_order=True)
    rows = rows.with_columns(export=pl.struct("id", "_export", "_is_outdated", "_arrival_only").rle_id().cast(pl.Int64))
    return _one_row_for_each("export", rows).with_columns(col(OUTCOME_FLAGS).fill_null(False))


def _news(export_rows: pl.DataFrame, exports: Exports) -> pl.DataFrame:
    """The news about the flights on which exports disagree. An undisputed field simply has its one value."""
    export_rows = export_rows.with_columns(
        sobt=pl.when(~col("_arrival_only")).then(pl.coalesce("_told", "sobt")),
        sibt=pl.coalesce(pl.when("_arrival_only").then("_told"), "sibt"),
    )
    follows = col("id") == col("id").shift()
    disputes = export_rows.select(
        (follows & col(name).shift().is_not_null() & col(name).ne_missing(col(name).shift())).alias(name)
        for name in (*_fields_in(export_rows), "inbound_id")
    )
    # The movements show whether a flight flew, which bears on its other fields.
    fields = [column.name for column in disputes if column.any() or column.name in ("sobt", *MOVEMENTS)]
    disputed = export_rows["id"].filter(disputes.select(pl.any_horizontal(pl.all())).to_series())
    export_rows = export_rows.filter(col("id").is_in(disputed.implode()))

    texts = (as_text(col(name), export_rows.schema[name]) for name in fields)
    about = ["id", "export", "_export", "_arrival_only", "_is_outdated", "is_damaged"]
    statements = export_rows.select(*about, *texts).unpivot(fields, index=about, variable_name="field")
    statements = statements.join(exports.table(), "_export", "left").sort("export", "field")
    # An export's arrival rows are judged as a source of their own, and an outdated row as one of no source.
    suffix = pl.when("_is_outdated").then(None).when("_arrival_only").then(pl.lit(" arrival")).otherwise(pl.lit(""))
    statements = judged(statements.with_columns(col("source", "layout") + suffix, flight="id"))
    # A field with no news was only ever empty.
    return statements.filter(col("is_news") | pl.struct("id", "field").is_first_distinct())


def _with_last_news(news: pl.DataFrame, legs: pl.DataFrame) -> pl.DataFrame:
    for (name,), told in news.unique(["id", "field"], keep="last").group_by("field"):
        values = told.select("id", from_text(col("value"), legs.schema[name]).alias(name))
        legs = legs.update(values, on="id", include_nulls=True)
    return legs


def _retimings(news: pl.DataFrame, legs: pl.DataFrame) -> pl.DataFrame:
    """A new time was known when its export was written, and by the time that the flight was first due."""
    plans = legs.select("id", *(as_text(col(name), TIME) for name in _SCHEDULE), scheduled=SCHEDULED)
    news = news.join(plans, "id", maintain_order="left")
    planned = pl.when(col("field") == "sobt").then("sobt").otherwise("sibt")
    news = news.filter(col("value") != col("value").shift().over("id", "field").fill_null(planned))
    written = col("last_movement").fill_null(col("scheduled") - ALWAYS_KNOWN_BEFORE)
    known_at = pl.min_horizontal(written, "scheduled").cum_max().over("id")
    return news.with_columns(known_at=known_at).select(*schema.UPDATES)


def _list_unknown_order(
    news: pl.DataFrame, export_rows: pl.DataFrame, exports: Exports, rejected: RejectedRows
) -> None:
    """List each row that replaces a value of another file, if nothing shows that its own file is the newer."""
    replaces = news.with_columns(col("_export", "value").shift().over("id", "field").name.suffix("_before"))
    replaces = replaces.filter(col("value").ne_missing(col("value_before")), col("value_before").is_not_null())
    files = dict(enumerate(exports.oldest_first))
    for (earlier, later), told in replaces.group_by("_export_before", "_export", maintain_order=True):
        are_two_files = earlier != later and earlier in files and later in files
        if are_two_files and not is_order_known(files[earlier], files[later]):
            rows = export_rows.join(told, "export", "semi").drop("export", "is_damaged")
            rejected.add(rows, Message("assembly.order_unknown", other=files[earlier].name))
