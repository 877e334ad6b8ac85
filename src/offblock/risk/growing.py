"""Growing random forests with scikit-learn, and turning them into arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from offblock.core.arrays import Floats, Ints
from offblock.core.progress import track
from offblock.risk.forest import WORD, Bins, Forest
from offblock.risk.sample import Sample

MAX_BINS = 64
MAX_LEAVES = 256
MAX_FLIGHTS_A_TREE = 10_000
FEWEST_FACTORS = 4
RANKING_TREES = 100


def make_bins(sample: Sample, factors: list[int]) -> Bins:
    edges, ranks = zip(*(_factor_bins(sample, factor) for factor in factors), strict=True)
    return Bins(np.array(factors), list(edges), list(ranks))


def _factor_bins(sample: Sample, factor: int) -> tuple[Floats, Ints]:
    known = sample.known(factor)
    if sample.factors[factor].kind == "category":
        # Categories are put in the order of their mean level. A gap ranks no lower than the average flight.
        count = len(sample.factors[factor].codes)
        codes = np.nan_to_num(sample.values[:, factor], nan=count).astype(int)
        excess = np.bincount(codes, sample.levels - sample.levels.mean(), count + 1)
        means = excess / (np.bincount(codes, minlength=count + 1) + 10)
        means[count] = max(means[count], 0)
        return np.r_[np.arange(count - 1) + 0.5, np.inf], _dividers(means).searchsorted(means)
    edges = _dividers(known)
    return edges, np.r_[np.arange(len(edges)), edges.searchsorted(known.mean() if len(known) else 0)]


def _dividers(values: Floats) -> Floats:
    distinct = np.unique(values)
    between = (distinct[1:] + distinct[:-1]) / 2
    if len(between) >= MAX_BINS:
        between = between[np.linspace(0, len(between) - 1, MAX_BINS - 1).astype(int)]
    return np.r_[between, np.inf]


def _settings(sample: Sample, trees: int, seed: int, **others: object) -> dict[str, object]:
    return {
        "n_estimators": trees,
        "max_features": "sqrt",
        "max_leaf_nodes": MAX_LEAVES,
        "max_samples": MAX_FLIGHTS_A_TREE if len(sample) > MAX_FLIGHTS_A_TREE else None,
        # Threads only slow the small trees of a small sample.
        "n_jobs": -1 if len(sample) > 3000 else None,
        "random_state": seed,
    } | others


def classifier(sample: Sample, bins: Bins, *, trees: int, seed: int, **others: object) -> Any:
    forest = RandomForestClassifier(**_settings(sample, trees, seed, **others))
    return forest.fit(bins.of(sample.values).T, sample.levels)


def grow(sample: Sample, factors: list[int], *, trees: int, seed: int, smallest_leaf: int = 1) -> Forest:
    """A forest that votes on the level. Where factors have a declared direction, each vote follows it."""
    bins, cuts = make_bins(sample, factors), sample.level_count - 1
    if not sample.direction[factors].any():
        forest = classifier(sample, bins, trees=trees, seed=seed, min_samples_leaf=smallest_leaf)
        # Row j of this matrix marks the levels that j lies above.
        return _packed(bins, [(tree.tree_, np.tri(cuts + 1, cuts, -1) / trees) for tree in forest.estimators_])
    # scikit-learn bounds only yes-or-no targets, so each cut between levels gets its share of the trees.
    voters, each = [], max(trees // cuts, 1)
    for cut in range(cuts):
        settings = _settings(sample, each, seed + cut, min_samples_leaf=smallest_leaf)
        forest = RandomForestRegressor(**settings, monotonic_cst=sample.direction[factors])
        forest.fit(bins.of(sample.values).T, sample.levels > cut)
        voters += [(tree.tree_, np.eye(cuts)[[cut]] / each) for tree in forest.estimators_]
    return _packed(bins, voters)


def _packed(bins: Bins, voters: list[tuple[Any, Floats]]) -> Forest:
    """Each voter is a tree, and the matrix that turns a leaf's values into its votes."""
    trees = [tree for tree, _ in voters]
    roots = np.cumsum([0] + [tree.node_count for tree in trees])[:-1]
    left = np.concatenate([tree.children_left + root for tree, root in zip(trees, roots, strict=True)])
    right = np.concatenate([tree.children_right + root for tree, root in zip(trees, roots, strict=True)])
    factor = np.concatenate([tree.feature for tree in trees])
    last_left = np.concatenate([tree.threshold for tree in trees]).astype(np.int8)
    # One node more than the trees have stands for the spare places in a word.
    lowest = np.zeros((len(bins.factors), len(factor) + 1), np.int8)
    highest = np.full_like(lowest, MAX_BINS)
    highest[:, -1], nodes = -1, roots
    while len(nodes := nodes[factor[nodes] >= 0]):
        for children in left[nodes], right[nodes]:
            lowest[:, children], highest[:, children] = lowest[:, nodes], highest[:, nodes]
        highest[factor[nodes], left[nodes]] = last_left[nodes]
        lowest[factor[nodes], right[nodes]] = last_left[nodes] + 1
        nodes = np.r_[left[nodes], right[nodes]]
    by_tree = [np.flatnonzero(tree.feature < 0) + root for tree, root in zip(trees, roots, strict=True)]
    leaves = np.concatenate([np.r_[found, np.full(-len(found) % WORD, -1)] for found in by_tree])
    votes = np.concatenate([tree.value[:, 0] @ to_votes for tree, to_votes in voters])[leaves] * (leaves >= 0)[:, None]
    return Forest(bins, lowest.take(leaves, 1), highest.take(leaves, 1), votes.T.astype(np.float32, order="C"))


def ranked(sample: Sample, factors: list[int], *, trees: int, seed: int) -> dict[int, float]:
    """Each factor's share of the forest's mean Gini decrease, the largest first."""
    shares = classifier(sample, make_bins(sample, factors), trees=trees, seed=seed).feature_importances_
    return {factors[place]: float(shares[place]) for place in np.argsort(-shares, kind="stable")}


@dataclass(frozen=True)
class Elimination:
    order: list[int]
    """Pinned factors, and then the rest from the strongest."""
    errors: dict[int, float]
    """The out-of-bag error of a forest on the first so many."""

    def kept(self) -> list[int]:
        return self.order[: min(self.errors, key=lambda count: (self.errors[count], count))]


def eliminate(sample: Sample, factors: list[int], seed: int) -> Elimination:
    """Drop the weakest factor, one at a time, down to four."""
    order = list(dict.fromkeys([*sample.pinned, *ranked(sample, factors, trees=2 * RANKING_TREES, seed=seed)]))
    fewest, errors = min(max(FEWEST_FACTORS, len(sample.pinned)), len(order)), {}
    for count in track(range(len(order), fewest - 1, -1), "Dropping factors", unit="forest"):
        forest = classifier(sample, make_bins(sample, order[:count]), trees=RANKING_TREES, seed=seed, oob_score=True)
        errors[count] = 1 - float(forest.oob_score_)
    return Elimination(order, errors)
