"""A network of causes above a delay, and the analyses that hold however its tables were found."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from offblock import bayes
from offblock.bayes.inference import Evidence
from offblock.bayes.random_sets import Bounds
from offblock.core.arrays import Floats

LEVEL_EDGES_MIN = (30, 60, 120)
LEVELS = ("<30", "30-60", "60-120", "120+")
LATE_MIN = LEVEL_EDGES_MIN[0]
NO_YES = ("no", "yes")
POLICY = "policy"
NO_CAUSE = "none"


def delay_network(
    factors: Mapping[str, Sequence[str]], tables: Mapping[str, Floats], *, linked: bool = False
) -> bayes.Network:
    """Every factor is a parent of `delay`, which decides `late`; if `linked`, also of each later factor."""
    names = list(factors)
    parents = {name: names[:place] for place, name in enumerate(names) if linked}
    return bayes.Network.build(
        {**factors, "delay": LEVELS, "late": NO_YES},
        {**parents, "delay": names, "late": ["delay"]},
        {**tables, "late": [[1, 0], [0, 1], [0, 1], [0, 1]]},
    )


@dataclass(frozen=True)
class CauseNetwork:
    """`causes`, and `policy` if there is one, are the nodes that are either there or not."""

    network: bayes.Network
    causes: tuple[str, ...]
    uncontrollable: frozenset[str]
    flights: int | None = None
    """How many flights it was learned from, unless it came from statistics."""
    bounds: Bounds | None = None
    """From statistics: the bounds on each row of the delay's table."""

    @property
    def factors(self) -> tuple[str, ...]:
        return self.network["delay"].parents

    def levels(self, given: Evidence | None = None) -> dict[str, float]:
        """The chance of each delay level."""
        return bayes.posterior(self.network, "delay", given)

    def late(self, given: Evidence | None = None) -> float:
        return bayes.posterior(self.network, "late", given)["yes"]

    def level_bounds(self) -> Bounds | None:
        """Lower and upper chances of each delay level, over all combinations of causes."""
        return None if self.bounds is None else self.averaged(self.bounds)

    def averaged(self, bounds: Bounds) -> Bounds:
        """Bounds for each combination of causes, weighted by how often it occurs."""
        shares = bayes.joint(self.network, self.factors)
        return Bounds(*(np.tensordot(shares, side, shares.ndim) for side in (bounds.lower, bounds.upper)))

    def rmse(self, other: "CauseNetwork") -> float:
        """The root mean square gap between the two networks' chances of each delay level."""
        ours, theirs = (np.array(list(each.levels().values())) for each in (self, other))
        return float(np.sqrt(np.mean((ours - theirs) ** 2)))

    def sensitivity(self) -> pl.DataFrame:
        return bayes.sensitivity(self.network, "delay", self.factors)

    def by_factor(self) -> pl.DataFrame:
        """The `share` of flights in each state of each factor, and the chance that they are `late`."""
        rows = []
        for name in self.factors:
            together = bayes.joint(self.network, [name, "late"])
            for state, (on_time, late) in zip(self.network[name].states, together.tolist(), strict=True):
                if on_time + late > 0:
                    rows.append((name, state, on_time + late, late / (on_time + late)))
        return pl.DataFrame(rows, ["factor", "state", "share", "late"], orient="row")

    def combinations(self) -> pl.DataFrame:
        """The chance of being late with exactly these causes and no other, commonest first.

        With a policy, `late` is without it and `late_with_policy` with it. Null is a case that never occurs.
        """
        policy = [POLICY] if POLICY in self.factors else []
        together = bayes.joint(self.network, [*self.causes, *policy, "late"]).reshape(2 ** len(self.causes), -1, 2)
        chosen = itertools.product([False, True], repeat=len(self.causes))
        columns: dict[str, object] = {
            "causes": [" + ".join(itertools.compress(self.causes, row)) or NO_CAUSE for row in chosen],
            "share": together.sum((1, 2)),
        }
        for side, suffix in enumerate(["", "_with_policy"][: len(policy) + 1]):
            with np.errstate(invalid="ignore"):
                columns[f"late{suffix}"] = together[:, side, 1] / together[:, side].sum(1)
            if self.bounds is not None:
                for name, on_time in ("lower", self.bounds.upper), ("upper", self.bounds.lower):
                    columns[f"{name}{suffix}"] = 1 - on_time[..., 0].reshape(len(together), -1)[:, side]
        table = pl.DataFrame(columns).fill_nan(None).filter(pl.col("share") > 0)
        return table.sort("share", descending=True, maintain_order=True)

    def improvements(self) -> pl.DataFrame:
        """The chance of being late if two causes were gone, or one gone and the policy general; best first.

        All other factors keep the mix that they have now.
        """
        shares, late = bayes.joint(self.network, self.factors), 1 - self.network["delay"].table[..., 0]
        levers = [name for name in self.factors if name in self.causes or name == POLICY]
        now, rows = float((shares * late).sum()), []
        for pair in itertools.combinations(levers, 2):
            improved = late
            for name in pair:
                without = improved.take([int(name == POLICY)], self.factors.index(name))
                # Flights with one cause can be later than those with two, but removing a cause delays none.
                improved = without if name == POLICY else np.minimum(without, improved)
            then = float((shares * improved).sum())
            beyond = ", ".join(name for name in pair if name in self.uncontrollable)
            rows.append((" + ".join(pair), then, then - now, beyond or None))
        schema = {"improved": pl.String, "late": pl.Float64, "change": pl.Float64, "uncontrollable": pl.String}
        return pl.DataFrame(rows, schema, orient="row").sort("late", maintain_order=True)
