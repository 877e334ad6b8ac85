import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from offblock.bayes.random_sets import Bounds, RandomSet, image, sums_below

POINTS = np.array([-5, 0, 10, 30, 60.0])
SHAPES = [stats.expon(0, 20), stats.gamma(3, 0, 10), stats.uniform(5, 40), stats.lognorm(0.5, 0, 8)]


@st.composite
def small_sets(draw, step=0.5):
    spans = draw(
        st.lists(st.tuples(st.integers(-20, 60), st.integers(0, 20), st.integers(1, 4)), min_size=1, max_size=3)
    )
    low, width, weight = np.array(spans, float).T
    return RandomSet(low * step, (low + width) * step, weight / weight.sum())


def enumerated(sets, combine=sum):
    lower, upper = np.zeros((2, len(POINTS)))
    for element in itertools.product(*(zip(part.low, part.high, part.mass, strict=True) for part in sets)):
        lows, highs, masses = zip(*element, strict=True) if element else ([0], [0], [1])
        low, high = combine(lows), combine(highs)
        lower += math.prod(masses) * ((high < POINTS) if low == high else (high <= POINTS))
        upper += math.prod(masses) * (low < POINTS)
    return lower, upper


def cut(intervals):
    *adding, saving = (RandomSet.cut(shape.ppf, intervals) for shape in SHAPES)
    return [*adding, -saving]


@given(st.lists(small_sets(), min_size=1, max_size=3))
def test_bounds_equal_enumeration_in_every_combination(sets):
    bounds = sums_below(sets, POINTS)
    for active in itertools.product([0, 1], repeat=len(sets)):
        lower, upper = enumerated(list(itertools.compress(sets, active)))
        assert bounds.lower[active] == pytest.approx(lower, abs=1e-12)
        assert bounds.upper[active] == pytest.approx(upper, abs=1e-12)


@given(st.lists(small_sets(step=math.pi / 7), min_size=2, max_size=3))
def test_ends_between_steps_are_rounded_outward(sets):
    bounds, (lower, upper) = sums_below(sets, POINTS)[(1,) * len(sets)], enumerated(sets)
    assert (bounds.lower <= lower + 1e-12).all()
    assert (bounds.upper >= upper - 1e-12).all()


@given(st.lists(small_sets(), min_size=1, max_size=3))
def test_another_function_equals_enumeration(sets):
    bounds = image(np.maximum, sets).below(POINTS)
    assert np.array([bounds.lower, bounds.upper]) == pytest.approx(np.array(enumerated(sets, max)))


def test_unbounded_ends_equal_enumeration():
    sets = [RandomSet(*np.round([part.low, part.high]), part.mass) for part in cut(4)]
    bounds = sums_below(sets[1:], POINTS, base=sets[0])[1, 1, 1]
    assert np.array([bounds.lower, bounds.upper]) == pytest.approx(np.array(enumerated(sets)))


def test_bounds_contain_a_monte_carlo_estimate():
    random = np.random.default_rng(0)
    *adding, saving = (shape.rvs(400_000, random) for shape in SHAPES)
    levels = np.bincount(np.searchsorted(POINTS, sum(adding) - saving, "right")) / len(saving)
    bounds = sums_below(cut(300), POINTS)[1, 1, 1, 1].between()
    assert ((bounds.lower <= levels) & (levels <= bounds.upper)).all()
    assert bounds.midpoints() == pytest.approx(levels, abs=0.01)


def test_finer_cuts_narrow_the_bounds():
    ladder = [sums_below(cut(intervals), POINTS) for intervals in (5, 30, 300)]
    for coarse, fine in itertools.pairwise(ladder):
        assert (fine.lower >= coarse.lower - 1e-12).all()
        assert (fine.upper <= coarse.upper + 1e-12).all()
        assert fine.width < coarse.width / 2


def test_midpoints_sum_to_one_and_stay_within_their_bounds():
    bounds = sums_below(cut(3), POINTS).between()
    chances = bounds.midpoints()
    assert chances.sum(-1) == pytest.approx(1)
    assert ((bounds.lower <= chances) & (chances <= bounds.upper + 1e-12)).all()


def test_the_papers_intervals_are_reproduced():
    levels = Bounds(np.array([0.099, 0.319, 0.626]), np.array([0.213, 0.413, 0.666])).between()
    assert levels.lower == pytest.approx([0.099, 0.106, 0.212, 0.334], abs=0.0011)
    assert levels.upper == pytest.approx([0.213, 0.314, 0.347, 0.374], abs=0.0011)
