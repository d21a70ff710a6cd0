import json
from collections import Counter, defaultdict
from dataclasses import replace
from types import SimpleNamespace

import memory
import numpy as np
import pyarrow.parquet as pq
import pytest
from people import sample

from linkage import InputError, Job
from linkage.accuracy.belin_rubin import SURE, train
from linkage.cli import main
from linkage.read import read_table
from linkage.report.requested import on_request, verify_inputs

WHOLE = {"output": {"non_links": True}}
FLOOR = -5.0  # low enough for the non-matches to train a calibration
ENDS = [("source_l", "record_id_l"), ("source_r", "record_id_r")]


@pytest.fixture(scope="module")
def made(spark, tmp_path_factory):
    people, folder = sample("households", 3000, 1), tmp_path_factory.mktemp("requested")
    report = {"truth": str(folder / "truth"), "examples": 5}
    job, run = people.job | {"report": report}, memory.run(people.job | WHOLE, people.sources)
    tables = people.sources | {"truth": people.truth, "pairs": run.pairs, "clusters": run.clusters}
    for name, table in tables.items():
        (folder / name).mkdir()
        pq.write_table(table, folder / name / "part.parquet")
    asking = replace(run.trained, job=Job.parse(job | WHOLE), floors=np.array([FLOOR]))
    (folder / "model.json").write_text(replace(run.trained, job=Job.parse(job)).to_json())
    (folder / "summary.json").write_text(json.dumps(run.summary))
    frames = {name: read_table(spark, str(folder / name)) for name in tables}
    requested = on_request(asking, frames, frames["pairs"], frames["clusters"])
    entity = {(r["source"], r["record_id"]): r["entity_id"] for r in people.truth.to_pylist()}
    pairs = run.pairs.to_pylist()
    for pair in pairs:
        pair["ends"] = [(pair[source], pair[id_]) for source, id_ in ENDS]
        pair["true"] = entity[pair["ends"][0]] == entity[pair["ends"][1]]
    matches = sum(size == 2 for size in Counter(entity.values()).values())
    return SimpleNamespace(
        folder=folder, run=run, requested=requested, pairs=pairs, matches=matches, frames=frames
    )


def test_the_curves_are_those_of_the_pairs_one_by_one(made):
    curve = made.requested.summary["truth"]["curve"]
    assert len(curve["probability"]) > 10
    for threshold, precision, recall in zip(*curve.values(), strict=True):
        linked = [p["true"] for p in made.pairs if p["match_probability"] >= threshold]
        assert precision == pytest.approx(np.mean(linked), abs=1e-6)
        assert recall == pytest.approx(sum(linked) / made.matches, abs=1e-6)


def test_the_truth_trains_a_calibration_that_a_job_can_be_given(made):
    best = defaultdict(lambda: -np.inf)
    for pair in made.pairs:
        for end in pair["ends"]:
            best[end] = max(best[end], pair["match_weight"] - FLOOR)
    chosen = [p for p in made.pairs if all(best[e] == p["match_weight"] - FLOOR for e in p["ends"])]
    sure = round(made.run.summary["weights"]["thresholds"]["link"] + SURE)
    chosen = [pair for pair in chosen if FLOOR <= pair["match_weight"] < sure]
    weights = np.floor([pair["match_weight"] - FLOOR for pair in chosen]) + 0.5
    true = np.array([pair["true"] for pair in chosen], float)
    found = made.requested.summary["truth"]["calibration"]
    expected = train(weights, true, 1 - true)
    assert found["powers"] == list(expected.powers)
    assert found["variance_ratio"] == pytest.approx(expected.variance_ratio, abs=1e-3)
    job = sample("households", 3000, 1).job | {"report": {"calibration": found}}
    assert Job.parse(job).report.calibration.powers == expected.powers


def test_examples_are_distinct_pairs_with_their_own_weights(made):
    by_ends = {tuple(pair["ends"]): pair for pair in made.pairs}
    examples = made.requested.examples
    assert len({example.explanation.left + example.explanation.right for example in examples}) == 5
    for _, probability, found in examples:
        pair = by_ends[found.left, found.right]
        assert found.match_weight == pytest.approx(pair["match_weight"])
        assert probability == pair["match_probability"]
    weakest = min(p["match_probability"] for p in made.pairs if p["decision"] == "link")
    assert weakest in [example.probability for example in examples]


def test_evaluate_writes_a_report_with_the_curves(made):
    page, truth = made.folder / "page.html", str(made.folder / "truth")
    assert main(["evaluate", str(made.folder), "--truth", truth, "--report", str(page)]) == 0
    assert "Precision against recall" in page.read_text("utf-8")


def test_a_truth_file_that_is_not_there_is_refused_before_reading(made):
    settings = sample("households", 3000, 1).job | {"report": {"truth": str(made.folder / "no")}}
    with pytest.raises(InputError, match="/no"):
        verify_inputs(Job.parse(settings), made.frames)
