import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from udfs.resolve import assignment
from udfs.resolve.assignment import assign, assign_greedily


@pytest.mark.parametrize(
    ("method", "pairs", "total"),
    [(assign, [(1, 0), (2, 1), (3, 2)], 29), (assign_greedily, [(0, 0), (1, 1), (3, 2)], 24)],
)
def test_a_household_that_the_greedy_rule_gets_wrong(method, pairs, total):
    weights = np.array([[3.0, 1, 4], [9, 10, 1], [2, 9, 3], [1, 3, 11]])
    left, right = np.nonzero(weights)
    chosen = method(left, right, weights.ravel())
    assert list(zip(left[chosen], right[chosen], strict=True)) == pairs
    assert weights.ravel()[chosen].sum() == total


@pytest.mark.parametrize("dense_cells", [assignment.MOST_DENSE_CELLS, 0], ids=["dense", "sparse"])
def test_total_gain_agrees_with_scipy(monkeypatch, dense_cells):
    monkeypatch.setattr(assignment, "MOST_DENSE_CELLS", dense_cells)
    rng = np.random.default_rng(1)
    for _ in range(150):
        shape = rng.integers(1, 25, 2)
        gains = (4 * rng.normal(3, 6, shape)).round() / 4
        present = rng.random(shape) < rng.choice([0.05, 0.2, 1])
        left, right = np.nonzero(present)
        chosen = assign(left, right, gains[present])
        assert len(set(left[chosen])) == len(set(right[chosen])) == chosen.sum()
        assert (gains[present][chosen] > 0).all()
        useful = np.maximum(gains, 0) * present
        best = useful[linear_sum_assignment(useful, maximize=True)].sum()
        assert gains[present][chosen].sum() == best
