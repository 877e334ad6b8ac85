"""What a change truly gains: the simulator run again with the same luck."""

import numpy as np
import polars as pl
from polars import col

from offblock.simulation import simulate


def hub_means(ops):
    """Turnaround, delay, and the percentage on time, from a log that has lost no task times."""
    chocks = ops.tasks.filter(task="chocks_on").select("id", "start")
    turns = ops.flights.join(chocks, "id").select(
        turnaround=(col("aobt") - col("start")).dt.total_minutes(), delay=(col("aobt") - col("sobt")).dt.total_minutes()
    )
    return np.array(turns.select(pl.all().mean(), on_time=100 * (col("delay") <= 15).mean()).row(0))


def true_effects(changes, **size):
    def means(**change):
        return hub_means(simulate(**size, lost=0, **change))

    before = means()
    return [
        means(
            extra_minutes={each.task: each.minutes}, extra_vehicles={each.task: each.vehicles} if each.vehicles else {}
        )
        - before
        for each in changes
    ]
