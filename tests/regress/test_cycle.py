"""The command on a real linkage that has too few fields to tell namesakes apart."""

import json

import numpy as np
import pandas as pd
import pytest

from linkage.cli import main
from linkage.sample import generate

JOB = """
sources = [
    { name = "a", path = "a.parquet", id = "record_id", unique = true },
    { name = "b", path = "b.parquet", id = "record_id", unique = true },
]
fields = { given_name = "given_name", surname = "surname", sex = "category" }
blocking = { passes = [["given_name"], ["surname"]] }
decision = { link_probability = 0.05, possible_probability = 0.01 }
"""
MODEL = ["--response", "b.y", "--predictors", "a.x"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder, sample = tmp_path_factory.mktemp("study"), generate("households", 3_000)
    truth, rng = sample.truth.to_pandas(), np.random.default_rng(1)
    truth["x"] = rng.normal(size=len(truth))[truth.entity_id.factorize()[0]]
    truth["y"] = 1 + 2 * truth.x + rng.normal(0, 0.2, len(truth))
    for name, column in [("a", "x"), ("b", "y")]:
        values = truth.loc[truth.source == name, ["record_id", column]]
        sample.sources[name].to_pandas().merge(values).to_parquet(folder / f"{name}.parquet")
    (folder / "job.toml").write_text(JOB)
    return folder, truth.set_index(["source", "record_id"]).entity_id


def test_relinking_on_the_prediction_finds_more_true_links(spark, study):
    folder, entity = study
    job, cycle = str(folder / "job.toml"), folder / "cycle"
    assert main(["regress", job, "--relink", "1", *MODEL, "--output", str(cycle)]) == 0
    report = json.loads((cycle / "regression.json").read_text())
    slopes = {
        row["method"]: row["estimate"] for row in report["coefficients"] if row["term"] == "x"
    }
    assert abs(slopes["lahiri_larsen"] - 2) < abs(slopes["naive"] - 2)

    links = pd.read_parquet(cycle / "relinked/pairs").query("decision == 'link'")
    true = entity["a"][links.record_id_l].to_numpy() == entity["b"][links.record_id_r].to_numpy()
    assert true.sum() > report["links"] - report["expected_false_links"]

    again = ["regress", job, str(cycle / "relinked"), *MODEL, "--output", str(folder / "fit")]
    assert main(again) == 0
    fit = json.loads((folder / "fit/regression.json").read_text())
    assert fit["residual_variance"] == pytest.approx(report["relinked"][0]["residual_variance"])


def test_predictors_must_name_one_source(spark, study, capsys):
    assert main(["regress", str(study[0] / "job.toml"), "run", *MODEL, "b.y"]) == 2
    assert "--predictors takes SOURCE.COLUMN" in capsys.readouterr().err
