import numpy as np
import pyarrow as pa
import pytest

from linkage.errors import InputError
from linkage.regress.estimates import estimate
from udfs.numeric import total


def fit(x, z, partner, q, cluster=None, batch=7):
    """Each response has its link, with probability q, and one rival."""
    x = np.reshape(x, (len(z), -1))
    centre = np.append(x.mean(axis=0), z.mean())
    x, z, ones = x - centre[:-1], z - centre[-1], np.ones(len(z))
    group = 0 * ones if cluster is None else cluster
    links = np.column_stack([ones, 0 * ones, group, q, z, 1 - q, z[partner], x])
    rivals = np.column_stack([2 * ones, 0 * ones, group, 1 - q, z, q, z, x[partner]])
    rows = np.stack([links, rivals], axis=1).reshape(2 * len(z), -1)
    table = pa.table({str(index): column for index, column in enumerate(rows.T)})

    def sweep(kernel):
        return total(kernel(table.to_batches(batch)))

    return estimate(sweep, list("abc")[: x.shape[1]], centre, cluster is not None)


def test_certain_links_give_ordinary_least_squares_whatever_the_units():
    rng = np.random.default_rng(1)
    x = rng.normal([1e3, 0], [1, 1e-4], (50, 2))
    z, design = x @ [2, 1e4] + rng.normal(size=50), np.column_stack([np.ones(50), x])
    beta, (squares,), *_ = np.linalg.lstsq(design, z, rcond=None)
    errors = np.sqrt(squares / 47 * (np.linalg.pinv(design) ** 2).sum(axis=1))
    result = fit(x, z, np.arange(50), np.ones(50))
    for method in (result.naive, result.scheuren_winkler, result.lahiri_larsen):
        assert method.coefficients == pytest.approx(beta)
    assert result.naive.standard_errors == pytest.approx(errors)
    assert result.lahiri_larsen.standard_errors == pytest.approx(errors)


@pytest.mark.parametrize("clustered", [False, True])
def test_swapped_pairs_bias_the_naive_slope_and_not_the_adjusted(clustered):
    rng, own, slopes, covered = np.random.default_rng(2), np.arange(400), [], []
    for _ in range(200):
        x = rng.normal(size=400)
        y = 1 + 2 * x + rng.normal(size=400)
        z = y[np.where(np.repeat(rng.random(200) < 0.2, 2), own ^ 1, own)]
        result = fit(x, z, own ^ 1, np.full(400, 0.8), own // 2 if clustered else None, 1000)
        methods = (result.naive, result.scheuren_winkler, result.lahiri_larsen)
        slopes.append([method.coefficients[1] for method in methods])
        low, high = result.lahiri_larsen.intervals()[1]
        covered.append(low <= 2 <= high)
    assert np.mean(slopes, axis=0) == pytest.approx([1.6, 1.84, 2.0], abs=0.03)
    assert np.mean(covered) >= 0.9


def test_intervals_widen_when_doubtful_links_are_worse_than_stated():
    rng, own = np.random.default_rng(4), np.arange(4_000)
    doubtful = own < 1_000
    covered, errors = {0.2: [], 0.4: []}, {0.2: [], 0.4: []}
    for false in [0.2, 0.4] * 40:
        x = rng.normal(size=len(own))
        y = 1 + 2 * x + rng.normal(size=len(own))
        z = y[np.where(doubtful & np.repeat(rng.random(2_000) < false, 2), own ^ 1, own)]
        result = fit(x, z, own ^ 1, np.where(doubtful, 0.8, 1), batch=8_000).lahiri_larsen
        covered[false].append(abs(result.coefficients[1] - 2) < 1.96 * result.standard_errors[1])
        errors[false].append(result.standard_errors[1])
    assert min(np.mean(covered[0.2]), np.mean(covered[0.4])) >= 0.9
    assert np.mean(errors[0.2]) < 0.03 < np.mean(errors[0.4])


@pytest.mark.parametrize(
    ("second", "message"),
    [(lambda a: 3 * a + 1, '"a", "b" are'), (lambda a: 0 * a + 0.1, '"b" is constant')],
)
def test_a_singular_design_names_its_columns(second, message):
    a, c = np.random.default_rng(3).normal(size=(2, 30))
    with pytest.raises(InputError, match=message):
        fit(np.column_stack([a, second(a), c]), a, np.arange(30), np.ones(30))
