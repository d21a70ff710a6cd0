from itertools import product

import numpy as np
import pytest

from udfs.resolve.decisions import probability
from udfs.resolve.rivals import MOST_EXACT, best_rival, weigh_rivals


def enumerated(left, right, log_odds):
    """Each pair's probability, over all the sets of pairs that use no place twice."""
    sets = np.array(list(product([0, 1], repeat=len(left))))
    uses = np.eye(right.max() + 1)[left] + np.eye(right.max() + 1)[right]
    sets = sets[(sets @ uses <= 1).all(axis=1)]
    odds = np.exp2(sets @ log_odds)
    return odds @ sets / odds.sum()


def contest(rng):
    cells = rng.choice(20, rng.integers(1, MOST_EXACT + 1), replace=False)
    return cells // 5, 4 + cells % 5, rng.normal(3, 8, len(cells))


def test_small_contests_are_exact():
    rng = np.random.default_rng(1)
    for _ in range(60):
        pairs = contest(rng)
        assert probability(weigh_rivals(*pairs)) == pytest.approx(enumerated(*pairs), abs=1e-9)


def test_propagation_is_exact_on_a_tree():
    rng, size = np.random.default_rng(2), MOST_EXACT + 3
    for _ in range(5):
        children = np.arange(1, size + 1)
        pairs = rng.integers(children), children, rng.normal(3, 8, size)
        assert probability(weigh_rivals(*pairs)) == pytest.approx(enumerated(*pairs), abs=1e-6)


@pytest.mark.parametrize("rivals", [2, 5, 200])
@pytest.mark.parametrize("bits", [30.0, 400.0, 5000.0])
def test_equal_rivals_share_a_place_however_strong(rivals, bits):
    found = weigh_rivals(np.zeros(rivals, int), np.arange(1, rivals + 1), np.full(rivals, bits))
    assert probability(found) == pytest.approx(1 / rivals)


def test_best_rival_agrees_with_a_search():
    rng = np.random.default_rng(3)
    for _ in range(60):
        left, right, scores = contest(rng)
        scores = (scores / 5).round()  # for ties
        rivals = (left[:, None] == left) ^ (right[:, None] == right)
        expected = np.where(rivals, scores, -np.inf).max(axis=1)
        assert best_rival(left, right, scores).tolist() == expected.tolist()
