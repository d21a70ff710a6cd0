"""Review and audit on Spark, with every question answered from the truth."""

import json
from itertools import combinations

import memory
import pyarrow.parquet as pq
import pytest
from openpyxl import load_workbook
from people import sample, settings_for

from linkage import Job, run_job
from linkage.cli import main
from linkage.job.files import load_job
from linkage.review import Label, read_labels
from linkage.review.audit import draw_audit
from linkage.review.queue import choose_pairs

PAIRS = (
    "source_l string, record_id_l string, source_r string, record_id_r string, "
    "match_probability double, `level_a.``b` string"
)
CLUSTERS = "source string, record_id string, cluster_id bigint"


def job(names, unique=()):
    return Job.parse(settings_for(names, {"x": "text"}, [["x"]], unique))


def answer_sheet(path, entity):
    book = load_workbook(path)
    for row in book.active.iter_rows(min_row=2):
        row[0].value = "match" if entity[row[3].value] == entity[row[4].value] else "non-match"
    book.save(path)


def test_review_then_run_then_audit(spark, tmp_path, capsys):
    people = sample("groups", 400)
    people.write(tmp_path)
    entity = {row["record_id"]: row["entity_id"] for row in people.truth.to_pylist()}
    job_file, folder = str(tmp_path / "job.toml"), tmp_path / "run"

    def linkage(command, *options):
        return main([command, job_file, str(folder), *map(str, options)])

    def ask(command, *options):
        sheet = tmp_path / f"{command}.xlsx"
        assert linkage(command, *options, "--export", sheet) == 0
        answer_sheet(sheet, entity)
        assert linkage(command, "--import", sheet) == 0

    assert linkage("review") == 2
    memory.run_into(folder, people.job, people.sources)
    ask("review", "--size", 20)
    labels = read_labels(tmp_path / "job.labels.jsonl")
    with memory.without_spark(1, 2):  # as `linkage run` does, which finds the labels by itself
        run_job(None, load_job(None, job_file), folder, sources=memory.frames(people.sources))
    cluster = {
        r["record_id"]: r["cluster_id"] for r in pq.read_table(folder / "clusters").to_pylist()
    }
    assert len(labels) == 20
    assert all((cluster[a[1]] == cluster[b[1]]) == (given == "match") for a, b, given in labels)

    manifest = folder / "_manifest.json"
    made_by = json.loads(manifest.read_text())["run"]
    ask("audit", "--size", 5000)  # all there are, so the figure is exact
    assert json.loads(manifest.read_text())["run"] == made_by
    false = sum(
        cluster[a] == cluster[b] and entity[a] != entity[b] for a, b in combinations(entity, 2)
    )
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["audit"]["false_links"] == {"estimate": false, "low": false, "high": false}
    linked = [stratum["pairs"] for stratum in summary["audit"]["strata"] if stratum["linked"]]
    assert sum(linked) == summary["linked_pairs"]
    assert f"False links: {false} (95% interval" in capsys.readouterr().out
    assert linkage("review", "--import", tmp_path / "audit.xlsx") == 2
    assert linkage("audit", "--size", 100) == 2
    assert read_labels(tmp_path / "job.labels.jsonl") == labels


def test_the_queue_takes_doubt_first_spreads_it_and_leaves_out_what_is_settled(spark):
    rows = [
        ("1", "1", 0.6, "p"),
        ("1", "2", 0.39, "p"),
        ("3", "3", 0.3, "q"),
        ("4", "4", 0.99, "r"),
    ]
    rows += [
        ("5", "5", 0.5, "s"),
        ("5", "6", 0.5, "s"),
        ("7", "7", 0.5, None),
        ("8", "8", 1.0, "t"),
    ]
    pairs = spark.createDataFrame([("a", a, "b", b, *rest) for a, b, *rest in rows], PAIRS)
    members = [(s, str(n), n if n in (1, 4, 8) else ord(s) * n) for s in "ab" for n in range(1, 9)]
    labels = [Label(("b", "5"), ("a", "5"), "match"), Label(("a", "7"), ("b", "7"), "unsure")]
    found = choose_pairs(
        job("ab", "ab"), pairs, spark.createDataFrame(members, CLUSTERS), labels, 9
    )
    assert [q.left[1] + q.right[1] for q in found] == ["11", "33", "12", "44"]
    assert found[0].rivals == (("b", "2"),)


def test_an_audit_draws_implied_pairs_too_and_never_a_labelled_one(spark):
    members = [(source, str(n), n // 2) for source in "ba" for n in range(200)]
    rows = [("b", str(n), "a", str(n), 0.95, None) for n in range(200)]
    rows += [("b", "0", "a", "9", 0.3, None), ("b", "0", "a", "8", 1e-5, None)]
    rows += [("a", "0", "a", "9", 0.3, None)]
    frames = spark.createDataFrame(rows, PAIRS), spark.createDataFrame(members, CLUSTERS)
    labels = [Label(("b", str(n)), ("a", str(n)), "non_match") for n in range(50)]
    audit = draw_audit(job("ba"), *frames, labels, 100)
    assert {stratum.name: stratum.pairs for stratum in audit.strata} == {
        "linked, 0.9 to 0.99": 150,
        "linked only through others": 200,
        "apart, 0.25 or more": 1,
        "labelled": 50,
    }
    drawn = {question.pair for question in audit.questions}
    assert len(drawn) == pytest.approx(99, abs=1)
    assert not drawn & {label.pair for label in labels}
    results = audit.results([Label(*pair, "match") for pair in drawn], estimated_missed=2.3)
    assert (results["false_links"]["estimate"], results["missed_links"]["estimate"]) == (50, 1)
    assert results["missed_links_out_of_reach"] == 2
