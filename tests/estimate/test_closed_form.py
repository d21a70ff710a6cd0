from itertools import product

import numpy as np
import pytest

from linkage.estimate.closed_form import solve_three_fields

AGREE = np.array(list(product([1, 0], repeat=3)))


def test_three_field_example():
    counts = np.array([6975.0, 2025, 1975, 3025, 2925, 6075, 23125, 53875])
    matches, m, u = solve_three_fields(AGREE, counts)
    assert [matches, *m, *u] == pytest.approx([0.1, 0.95, 0.9, 0.8, 0.05, 0.1, 0.3])


def test_recovers_any_parameters():
    rng = np.random.default_rng(1)
    for _ in range(50):
        p, m, u = rng.uniform(0.001, 0.9), rng.uniform(0.6, 0.99, 3), rng.uniform(0.001, 0.4, 3)
        of_m, of_u = (np.where(AGREE, x, 1 - x).prod(axis=1) for x in (m, u))
        found = solve_three_fields(AGREE, p * of_m + (1 - p) * of_u)
        assert np.hstack(found) == pytest.approx([p, *m, *u])


@pytest.mark.parametrize(("count", "cause"), [(0, "no pair has all"), (5, "do not tend to agree")])
def test_refuses_counts_that_hold_no_mixture(count, cause):
    with pytest.raises(ValueError, match=cause):
        solve_three_fields(AGREE, np.full(8, count))
