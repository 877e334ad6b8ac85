"""What each kind of flight does to punctuality in any period, so that a change of traffic is not taken for a fault."""

import numpy as np
import polars as pl
from polars import col

from offblock.core.arrays import Floats, Ints
from offblock.punctuality.change.roots import EFFECTS

CELL = ("counted", "kind", "carrier", "origin", "destination", "hour")

TERMS = (("origin", "kind"), ("carrier", "kind"), ("destination",), ("hour",), ("origin", "destination"))
"""A flight's usual effect is the sum of one term for each of these."""

PRIOR_FLIGHTS = 10
"""Each term is fitted as if it had this many more flights with no effect, so that a rare route explains little."""

ROUNDS = 30


def cell_sums(effects: pl.DataFrame) -> pl.DataFrame:
    return effects.group_by(CELL).agg(col(*EFFECTS).sum(), flights=pl.len())


def usual_effects(sums: pl.DataFrame) -> pl.DataFrame:
    """For each cell, the mean of each effect that one of its flights has, halfway between the two periods.

    `sums` are `cell_sums` with the column `is_before`. Each kind of departure has a level of its own in each period,
    so a route that only one period has is not charged with what befell every route then.
    """
    sums = sums.group_by("is_before", *CELL).sum().sort("is_before", *CELL)
    flights = sums["flights"].cast(pl.Float64).to_numpy()

    def numbered(*columns: str) -> Ints:
        return sums.select(pl.struct(columns).rank("dense") - 1).to_series().to_numpy().astype(int)

    groups = [numbered("is_before", "counted", "kind"), *(numbered("counted", *columns) for columns in TERMS)]
    terms = _fitted_terms(groups, sums.select(EFFECTS).to_numpy(), flights)

    levels = sums.select(CELL).hstack(pl.from_numpy(terms[0][groups[0]], list(EFFECTS), orient="row"))
    by_period = levels.with_columns(sums["is_before"]).unique(["is_before", "counted", "kind"])
    halfway = by_period.group_by("counted", "kind").agg(col(*EFFECTS).mean())
    level = sums.select("counted", "kind").join(halfway, ["counted", "kind"], "left", maintain_order="left")
    own = sum(term[group] for group, term in zip(groups[1:], terms[1:], strict=True))
    usual = pl.from_numpy(level.select(EFFECTS).to_numpy() + own, list(EFFECTS), orient="row")
    return sums.select(CELL).hstack(usual).unique(CELL)


def _fitted_terms(groups: list[Ints], sums: Floats, flights: Floats) -> list[Floats]:
    """For each grouping of the cells, the term of each group and effect. Each is fitted in turn, given the others.

    The rounds need only how many flights each two groups share, which is far less to go through than the cells.
    """
    from scipy import sparse

    cells = np.arange(len(flights))
    members = [sparse.csr_array((np.ones(len(cells)), (group, cells))) for group in groups]
    totals = [member @ sums for member in members]
    flights_in_groups = (sparse.vstack(members, "csr") @ sparse.diags_array(flights)).T.tocsr()
    shared_flights = [member @ flights_in_groups for member in members]
    own_flights = [(member @ flights)[:, None] for member in members]
    priors = [0, *[PRIOR_FLIGHTS] * len(TERMS)]

    terms = [np.zeros_like(total) for total in totals]
    for _ in range(ROUNDS):
        for term, total, shared, own, prior in zip(terms, totals, shared_flights, own_flights, priors, strict=True):
            term += (total - shared @ np.concatenate(terms) - prior * term) / (own + prior)
    return terms
