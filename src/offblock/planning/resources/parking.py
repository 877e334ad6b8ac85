"""Where a stand plan parks each flight, for needs such as buses that depend on the stand."""

from dataclasses import dataclass

import polars as pl
from polars import col

from offblock.core.arrays import Ints
from offblock.ops.flight_id import FLIGHT_ID
from offblock.ops.operations import SCHEDULED
from offblock.ops.timeline import Timeline, present
from offblock.outlook.legs import plain_name
from offblock.planning.stands.reading import read_plan
from offblock.readers.settings import Settings
from offblock.readers.tables.table import TableSource


@dataclass(frozen=True, eq=False)
class Parking:
    table: pl.DataFrame
    """The columns `name`, which is a flight's id or its number, `stand` and `remote_stand`."""

    @classmethod
    def read(cls, source: TableSource, settings: Settings | None = None) -> "Parking":
        """From what `offblock stands` wrote, or any table of `flight`, `stand` and `contact`."""
        return cls.of_plan(read_plan(source, settings))

    @classmethod
    def of_plan(cls, plan: pl.DataFrame) -> "Parking":
        """From the columns `id`, `flight`, `stand` and `contact`."""
        plan = plan.drop_nulls("stand")
        table = plan.select("stand", name=plain_name(pl.coalesce("id", "flight")), remote_stand=~col("contact"))
        return cls(table.unique("name", keep="first"))

    def of(self, timeline: Timeline, rows: Ints) -> pl.DataFrame:
        """The `stand` and `remote_stand` of these legs. They are null for row −1, and where the plan lacks a leg."""
        legs = timeline.legs.with_columns(sobt=SCHEDULED).select(pl.all().gather(present(rows)))
        ids, numbers = plain_name(FLIGHT_ID), plain_name(col("carrier") + col("number"))
        names = legs.select(name=pl.when(ids.is_in(self.table["name"].to_list())).then(ids).otherwise(numbers))
        return names.join(self.table, "name", "left", maintain_order="left").drop("name")
