import json

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from linkage.cli import main
from udfs.disclosure.intruder import Intruder

NOISE = 1 / 6


def shares(records, known, runs):
    """Re-identified by best candidate and one to one, and with probability above 0.9."""
    rng, found = np.random.default_rng(known), []
    for _ in range(runs):
        x = rng.normal(size=(records, known))
        y = x + rng.normal(0, NOISE**0.5, x.shape)
        intruder = Intruder(np.zeros(known), np.eye(known), NOISE, 1)
        probability, best, assigned = intruder.link(x, y, np.arange(records))
        found.append([best.mean(), assigned.mean(), (probability > 0.9).mean()])
    return np.mean(found, axis=0)


def test_risk_rises_with_what_is_known_and_falls_with_the_size_of_the_file():
    four, six, eight = (shares(150, known, 20) for known in (4, 6, 8))
    assert (four < six).all() and (six < eight).all()
    assert (shares(1_500, 6, 1) < six).all()
    assert [four[0], six[0], eight[0]] == pytest.approx([0.50, 0.81, 0.94], abs=0.04)
    assert [four[1], six[1], eight[1]] == pytest.approx([0.57, 0.91, 0.99], abs=0.04)


def test_weights_are_the_ratio_of_normal_densities():
    rng, mean, covariance = np.random.default_rng(1), np.array([5, -2]), np.array([[4, 3], [3, 9]])
    x = rng.multivariate_normal(mean, covariance, 40)
    y = x + rng.multivariate_normal([0, 0], NOISE * covariance, 40)
    weights = np.array([stats.multivariate_normal(row, NOISE * covariance).logpdf(y) for row in x])
    weights -= stats.multivariate_normal(mean, (1 + NOISE) * covariance).logpdf(y)
    own, shrunk = np.arange(40), mean + 0.9 * (y - mean)
    probability, best, assigned = Intruder(mean, covariance, NOISE, 0.9).link(x, shrunk, own)
    assert probability == pytest.approx(special.softmax(weights, axis=1).diagonal())
    assert (best == (weights.argmax(axis=1) == own)).all()
    assert (assigned == (optimize.linear_sum_assignment(-weights)[1] == own)).all()


def test_the_command_puts_the_outlier_first(spark, tmp_path):
    table = pd.DataFrame(np.random.default_rng(2).normal(size=(200, 2)), columns=["a", "b"])
    table.loc[7] = 40, -40
    table.loc[9] = 25, 25
    table = table.assign(id=range(200), sex=["f", "m"] * 100)
    table.to_parquet(tmp_path / "all.parquet")
    table.drop(9).to_parquet(tmp_path / "known.parquet")
    (tmp_path / "key").write_text("0123456789abcdef")
    whole, known, key, masked, output = (
        str(tmp_path / name) for name in ["all.parquet", "known.parquet", "key", "masked", "risk"]
    )
    options = ["--keep", "id", "sex", "--secret-file", key, "--output", masked]
    assert main(["mask", whole, "--columns", "a", "b", *options]) == 0
    assert main(["risk", known, masked, "--id", "id", "--by", "sex", "--output", output]) == 0
    first = pd.read_parquet(f"{output}/at_risk").iloc[0]
    assert (first.record_id, first.best_candidate) == ("7", True)
    summary = json.loads((tmp_path / "risk/risk.json").read_text())
    assert summary["records"] == 199
    assert summary["by_match_probability"][9]["records"] == 1
