import numpy as np
import pytest

from linkage.errors import InputError
from linkage.regress import Variables, regress

PAIRS = (
    "source_l string, record_id_l string, source_r string, record_id_r string, "
    "match_probability double, decision string"
)
X = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]
Z = [5.0, 5.4, 7.0, 8.6, 11.0, 11.0]
Q = np.diag([0.8, 0.9, 1.0, 0.9, 1.0, 0.8])
Q[[0, 5], [5, 0]], Q[[1, 3], [3, 1]] = 0.2, 0.1


def variables(spark, source, values, ids=range(6)):
    frame = spark.createDataFrame(list(zip(ids, values, strict=True)), ["the id", "a.value"])
    return Variables(source, frame, "the id", ["a.value"])


@pytest.fixture(scope="module")
def pairs(spark):
    rows = [
        ("x", str(j), "y", str(i), float(Q[i, j]), "link" if i == j else "possible")
        for i, j in np.argwhere(Q)
    ]
    return spark.createDataFrame([*rows, ("x", "0", "other", "1", 1.0, "link")], PAIRS)


def test_the_worked_example(spark, pairs):
    result = regress(pairs, variables(spark, "y", Z), variables(spark, "x", X))
    assert (result.links, result.expected_false_links) == (6, pytest.approx(0.6))
    assert result.naive.coefficients == pytest.approx([3.16, 1.382857143])
    assert result.scheuren_winkler.coefficients == pytest.approx([1.832, 1.762285714])
    assert result.lahiri_larsen.coefficients == pytest.approx([1, 2])
    assert result.lahiri_larsen.standard_errors == pytest.approx([3.606793198, 0.9834850287])
    assert result.residual_variance == 0


def test_probability_that_no_candidate_holds_goes_to_the_files_mean(spark, pairs):
    result = regress(pairs, variables(spark, "y", Z), variables(spark, "x", X), candidates=1)
    expected = Q.diagonal() * X + (1 - Q.diagonal()) * np.mean(X)
    assert result.lahiri_larsen.coefficients == pytest.approx(np.polyfit(expected, Z, 1)[::-1])


@pytest.mark.parametrize(
    ("values", "ids", "message"),
    [
        (["1", "2", "", "4", "five", "6"], range(6), '"a.value" is not numeric: 1 of'),
        (X, [0, 1, 2, 3, 4, 4], "occurs twice"),
        (X, range(10, 16), "0 links"),
    ],
)
def test_bad_predictors_are_refused(spark, pairs, values, ids, message):
    with pytest.raises(InputError, match=message):
        regress(pairs, variables(spark, "y", Z), variables(spark, "x", values, ids))
