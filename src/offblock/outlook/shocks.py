"""The surprises that flights share: a bad day for the whole network, for one carrier or at one airport.

Each leg gets a standard normal *score* in each scenario, and a higher score means a worse outcome. The score is the
sum of three shared shocks and a part of the leg's own. Shocks do not change any flight's own forecast. They make
flights go wrong together, which is what gives the totals their range.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Floats
from offblock.outlook.legs import Legs
from offblock.outlook.noise import Noise
from offblock.outlook.recent_days import RecentDays

STEP_MIN = 180
"""A shock keeps one value for this long."""

PERSISTENCE = 0.88
"""The correlation of a shock from one step to the next. Half of it is gone after about 16 hours."""

FIRST_STEP_SIZE = 0.6
"""The forecasts already see much of the present trouble, so a shock starts at this share of its full size."""

FORGETTING_DAYS = 5
"""A day this long ago counts 1/e as much as yesterday in a shock's size."""

DEFAULT_WORTH_DAYS = 2.0
"""How many days of the log count as much as the default size, or as the size of all carriers or airports together."""

LOGIT_PER_SCORE = 1.75
"""One standard normal score moves the log odds by about this much."""


@dataclass(frozen=True)
class Outcome:
    """Something that goes wrong for many flights at once."""

    name: str
    happened: pl.Expr
    """Whether it happened to a row of `RecentDays`."""
    airport: str
    """The column of the airport whose shock acts on it."""
    default_sizes: tuple[float, float, float]
    """The standard deviations of the network's, a carrier's and an airport's shock, for a log with no earlier days."""
    unforeseen: float
    """The size of the shocks, as a multiple of the day-to-day swing that the log shows.

    For delays it is above 1, since a score acts only on a leg's own time, and much of a leg's delay is inherited.
    The figures were chosen by how often the 80% ranges held in April 2006 and December 2022.
    """


LATE = Outcome("late", col("late"), "origin", (0.16, 0.19, 0.17), 2.0)
SLOW_FLIGHT = Outcome("slow flight", col("overrun") > 0, "destination", (0.09, 0.10, 0.17), 1.0)
CANCELLED = Outcome("cancelled", col("cancelled"), "origin", (0.21, 0.26, 0.20), 1.3)


@dataclass(frozen=True)
class Shocks:
    """The shared part of every leg's score, for one outcome."""

    paths: Floats
    """A row for each step of each shock, and a column for each scenario."""
    variances: Floats
    """Of each row of `paths`."""
    rows: np.ndarray
    """For each leg, its three rows of `paths`: the network's, its carrier's and its airport's."""

    @classmethod
    def draw(cls, outcome: Outcome, legs: Legs, recent: RecentDays, count: int, noise: Noise) -> "Shocks":
        step_of_leg = (np.fmax(np.fmin(legs.sobt, legs.sibt), 0) // STEP_MIN).astype(np.int64)
        steps = int(step_of_leg.max(initial=0)) + 1
        groups = legs.table.select(network=pl.lit(""), carrier="carrier", airport=outcome.airport).fill_null("")

        sizes: list[float] = []
        shocks: list[str] = []
        rows = []
        learned_sizes = recent.once(("shock sizes", outcome.name), lambda: shock_sizes(outcome, recent))
        for names, learned in zip(groups, learned_sizes, strict=True):
            distinct = names.unique().sort()
            shock_of_leg = len(sizes) + distinct.search_sorted(names).to_numpy().astype(np.int64)
            rows.append(shock_of_leg * steps + step_of_leg)
            sizes += [learned.get(name, learned[None]) for name in distinct]
            shocks += [f"{outcome.name}/{names.name}/{name}" for name in distinct]

        paths, variances = _drifting(shocks, steps, count, noise)
        paths *= np.array(sizes, np.float32)[:, None, None]
        return cls(paths.reshape(-1, count), np.outer(np.square(sizes), variances).ravel(), np.column_stack(rows))

    def __getitem__(self, legs: slice) -> "Shocks":
        return Shocks(self.paths, self.variances, self.rows[legs])

    def scores(self, legs: np.ndarray, own_part: Floats) -> Floats:
        """Standard normal scores for `legs`, from a standard normal part of their own, which is overwritten."""
        for rows in self.rows[legs].T:
            own_part += self.paths[rows]
        spread = np.sqrt(1 + self.variances[self.rows[legs]].sum(axis=1))
        own_part /= spread.astype(np.float32)[:, None]
        return own_part


def _drifting(shocks: list[str], steps: int, count: int, noise: Noise) -> tuple[Floats, Floats]:
    """Paths whose variance grows towards 1, and that variance at each step.

    Half of the scenarios mirror the other half, so that few scenarios are enough to centre the totals.
    """
    half = noise.of_shocks(shocks, steps, (count + 1) // 2)
    paths = np.concatenate([half, -half], axis=2)[:, :, :count].copy()
    paths[:, 0] *= FIRST_STEP_SIZE
    for step in range(1, steps):
        paths[:, step] = PERSISTENCE * paths[:, step - 1] + (1 - PERSISTENCE**2) ** 0.5 * paths[:, step]
    variances = 1 - (1 - FIRST_STEP_SIZE**2) * PERSISTENCE ** (2 * np.arange(steps))
    return paths, variances


def shock_sizes(outcome: Outcome, recent: RecentDays) -> list[dict[str | None, float]]:
    """The standard deviation of the network's shock, of each carrier's and of each airport's. None names any other.

    They come from how much each group's share of the outcome changed from one day to the next, beyond the network's
    own change and beyond what the luck of single flights explains. No forecast is used for this, because a model's
    errors on the days that it learned from are too small.
    """
    carrier_airports = recent.table.group_by("days_ago", "carrier", airport=outcome.airport)
    counts = carrier_airports.agg(happened=outcome.happened.sum(), flights=outcome.happened.count())
    counts = counts.filter(col("flights") > 0).drop_nulls().with_columns(network=pl.lit(""))
    network = _daily_changes(counts, "network")
    changes = [network]
    for group in ("carrier", "airport"):
        own = _daily_changes(counts, group).join(network, "days_ago", suffix="_network", maintain_order="left")
        changes.append(own.with_columns(change=col("change") - col("change_network")))
    return [
        {name: outcome.unforeseen * size for name, size in _sizes(table, default).items()}
        for table, default in zip(changes, outcome.default_sizes, strict=True)
    ]


def _daily_changes(counts: pl.DataFrame, group: str) -> pl.DataFrame:
    """For each `name` in the column `group` and each day, the `change` in score since the day before.

    `noise` is the variance that the change would have if flights were independent.
    """
    # Half a flight on each side keeps the log odds finite.
    yes = col("happened").sum() + 0.5
    no = (col("flights") - col("happened")).sum() + 0.5
    days = counts.group_by("days_ago", name=group).agg(
        score=(yes / no).log() / LOGIT_PER_SCORE, noise=(1 / yes + 1 / no) / LOGIT_PER_SCORE**2
    )
    pairs = days.join(days.with_columns(col("days_ago") - 1), ["name", "days_ago"], suffix="_before")
    changes = pairs.select(
        "name", "days_ago", change=col("score") - col("score_before"), noise=col("noise") + col("noise_before")
    )
    return changes.sort("name", "days_ago")


def _sizes(changes: pl.DataFrame, default: float) -> dict[str | None, float]:
    """Each name's size, drawn towards the size of all names together, and that one towards the default."""
    # A change is the difference of two days' shocks, so it has twice their variance.
    variance = (col("change") ** 2 - col("noise")) / 2
    reliability = (2 * default**2 / (2 * default**2 + col("noise"))) ** 2
    weight = reliability * (-col("days_ago") / FORGETTING_DAYS).exp()
    sums = changes.group_by("name", maintain_order=True).agg(total=(weight * variance).sum(), days=weight.sum())

    def size(total: float, days: float, wider: float) -> float:
        return float(np.sqrt((max(total, 0) + DEFAULT_WORTH_DAYS * wider**2) / (days + DEFAULT_WORTH_DAYS)))

    pooled = size(float(sums["total"].sum()), float(sums["days"].sum()), default)
    return {None: pooled} | {name: size(total, days, pooled) for name, total, days in sums.iter_rows()}
