from itertools import product

import numpy as np
import pytest

from linkage.classify.thresholds import link_weight, log_odds_for_rate, non_link_weight

AGREE = np.array(list(product([1, 0], repeat=3)))
M, U = (
    np.where(AGREE, p, 1 - np.array(p)).prod(axis=1) for p in ([0.95, 0.9, 0.8], [0.05, 0.1, 0.3])
)
WEIGHTS = np.log2(M / U)


def test_three_field_example():
    upper, lower = link_weight(WEIGHTS, U, 0.01), non_link_weight(WEIGHTS, M, 0.02)
    assert (upper, lower) == pytest.approx((5.610497593, -2.885357434))
    assert U[upper <= WEIGHTS].sum() == pytest.approx(0.005)
    assert M[lower >= WEIGHTS].sum() == pytest.approx(0.014)


@pytest.mark.parametrize(("rate", "weight"), [(0.051, 5.610497593), (0.049, 8.832890014)])
def test_false_link_rate(rate, weight):
    prior = np.log2(0.1 / 0.9)
    found = log_odds_for_rate(WEIGHTS + prior, 0.1 * M + 0.9 * U, rate)
    assert found - prior == pytest.approx(weight)


def test_bounds_of_zero_and_one():
    assert link_weight(WEIGHTS, U, 0) == np.inf
    assert link_weight(WEIGHTS, U, 1) == WEIGHTS.min()
    assert non_link_weight(WEIGHTS, M, 0) == -np.inf


def test_patterns_of_equal_weight_go_together():
    assert link_weight(np.array([9.0, 5, 5]), np.array([0.01, 0.01, 0.01]), 0.025) == 9
