import numpy as np
import pandas as pd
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


def variables(spark, source, values):
    frame = spark.createDataFrame(pd.DataFrame({"the id": range(6), "a.value": values}))
    return Variables(source, frame, "the id", ["a.value"])


@pytest.fixture(scope="module")
def pairs(spark):
    rows = [
        ("x", str(j), "y", str(i), float(Q[i, j]), "link" if i == j else "possible")
        for i, j in np.argwhere(Q)
    ]
    return spark.createDataFrame(
        pd.DataFrame([*rows, ("x", "0", "other", "1", 1.0, "link")]), PAIRS
    )


def test_the_worked_example(spark, pairs):
    result = regress(pairs, variables(spark, "y", Z), variables(spark, "x", X))
    assert (result.links, result.expected_false_links) == (6, pytest.approx(0.6))
    assert result.naive.coefficients == pytest.approx([3.16, 1.382857143])
    assert result.scheuren_winkler.coefficients == pytest.approx([1.832, 1.762285714])
    assert result.lahiri_larsen.coefficients == pytest.approx([1, 2])
    assert result.lahiri_larsen.standard_errors == pytest.approx([3.606793198, 0.9834850287])
    assert result.residual_variance == 0


def test_a_predictor_that_is_not_numeric_is_refused(spark, pairs):
    predictors = variables(spark, "x", ["1", "2", "", "4", "five", "6"])
    with pytest.raises(InputError, match=r'"a\.value" is not numeric: 1 of'):
        regress(pairs, variables(spark, "y", Z), predictors)
