"""What is new in an export. The same day is exported again and again, and most of it has been stored already."""

from datetime import datetime, timedelta

import polars as pl
from polars import col

from offblock.core.export import ISO_UTC
from offblock.ops.schema import ESTIMATES
from offblock.store.fold import PLAN, with_names

LONGEST_RETIMING = timedelta(hours=6)

_FACT = ["flight", "field", "value"]


def news(facts: pl.DataFrame, stored: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """Those of an export's `facts` that `stored` lacks. What changes a stored fact is known from `now`.

    A value that the store has seen before is no news, so an export that lags cannot undo a swap or a return to
    stand. Only an estimate may go back to an earlier value.
    """
    facts = _with_retimings(facts, stored)
    dated = col("dated") & (col("known_at") != now)
    timed = facts.filter(dated).join(stored, [*_FACT, "known_at"], "anti", nulls_equal=True, maintain_order="left")
    latest = col("known_at") == col("known_at").max().over("flight", "field")
    seen = stored.filter(latest | ~col("field").is_in([*ESTIMATES, "sobt"]))
    logged = facts.filter(~dated).join(seen, _FACT, "anti", nulls_equal=True, maintain_order="left")
    followed = col("flight").is_in(stored["flight"].unique().implode())
    logged = logged.filter(col("field").is_not_null() | ~followed)
    told = stored.select("flight", "field", told=True).unique()
    logged = logged.join(told, ["flight", "field"], "left", maintain_order="left")
    changes = col("told").is_not_null() | (followed & col("field").is_in([*PLAN, "sobt"])) | (col("known_at") > now)
    logged = logged.with_columns(known_at=pl.when(changes).then(now).otherwise("known_at")).drop("told")
    return pl.concat([logged, timed])


def _with_retimings(facts: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Where a departure has taken the place of a stored one of its number, its facts go to that one's key."""
    ours, theirs = (table.select("flight").unique() for table in (stored, facts))
    new = with_names(theirs.join(ours, "flight", "anti")).with_columns(retimed=col("sobt").dt.strftime(ISO_UTC))
    dropped = stored.join(theirs, "flight", "anti").group_by(key="flight")
    missing = dropped.agg(left=(col("field") == "aobt").any(), sobts=col("value").filter(col("field") == "sobt"))
    moved = new.join(with_names(missing.with_columns(flight="key")), ["carrier", "number", "origin"])
    near = ((col("sobt") - col("sobt_right")).abs() <= LONGEST_RETIMING) & ~col("left")
    moved = moved.filter(near | col("sobts").list.contains(col("retimed"))).select("flight", "key", "retimed")
    moved = moved.filter(col("flight").is_unique(), col("key").is_unique())
    facts = facts.join(moved, "flight", "left", maintain_order="left")
    itself = col("key").is_not_null() & col("field").is_null()
    return facts.with_columns(
        flight=pl.coalesce("key", "flight"),
        field=pl.when(itself).then(pl.lit("sobt")).otherwise("field"),
        value=pl.when(itself).then("retimed").otherwise("value"),
    ).drop("key", "retimed")
