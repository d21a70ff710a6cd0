"""What only real Spark can show. Everything else about a run is tested through tests/memory.py."""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import memory
import pyarrow.parquet as pq
import pyspark
import pytest
from people import clusters, links, ordered, pairs, sample, table, usual
from pyspark.sql import functions as F

from linkage import Job, link
from linkage.cli import main
from linkage.cluster import components, resolution
from linkage.spark.java import find_java
from linkage.spark.partitions import tickets_for
from linkage.spark.scratch import folder_beside
from linkage.stages import checkpoints

ROOT = Path(__file__).parents[1]
SMALL_JOB = """
[[sources]]
name = "people"
path = "{path}"
id = "{id}"
[fields]
"{name}" = "surname"
born = "date"
[blocking]
passes = [["born"]]
"""


def small_job(folder, rows, path="people.csv", id="id", name="surname"):
    (folder / "people.csv").write_text("\n".join(["id,surname,born", *rows]) + "\n")
    (folder / "job.toml").write_text(SMALL_JOB.format(path=path, id=id, name=name))
    return ["run", str(folder / "job.toml"), "--output", str(folder / "run")]


@pytest.fixture(scope="module")
def finished(spark, tmp_path_factory):
    """The output of a run on the usual sample, as CSV files."""
    folder = tmp_path_factory.mktemp("linked")
    sample("households", 600).write(folder / "in")
    assert main(["run", str(folder / "in/job.toml"), "--output", str(folder / "run")]) == 0
    return folder / "run"


def test_spark_writes_what_the_run_in_memory_finds(finished):
    assert ordered(pq.read_table(finished / "pairs")) == ordered(usual().pairs)
    assert ordered(pq.read_table(finished / "clusters")) == ordered(usual().clusters)
    stored, expected = json.loads((finished / "model.json").read_text()), usual().trained.to_json()
    assert stored | {"job": None} == json.loads(expected) | {"job": None}
    summary = json.loads((finished / "summary.json").read_text())
    for name in (
        "records candidate_pairs links possible_links estimated_false_links estimated_missed_links"
    ).split():
        assert summary[name] == usual().summary[name]
    assert {"read", "estimate", "write"} <= set(summary["seconds"])


def test_explain(finished, capsys):
    (a, b), row = min(pairs(usual(), "link").items())
    assert main(["explain", str(finished), f"b:{b}", f"a:{a}", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert sum(step["weight"] for step in found["steps"]) == pytest.approx(row["match_weight"])
    outcome = {name: row[name] for name in ("match_weight", "match_probability", "decision")}
    assert found["outcome"] == outcome | {"same_cluster": True}

    _, other = max(links(usual()))
    assert main(["explain", str(finished), f"a:{a}", f"b:{other}"]) == 0
    assert "non_link" in capsys.readouterr().out
    for name, complaint in (("b:it's", "no record"), ("c:1", "no source"), ("7", 'like "a:7"')):
        assert main(["explain", str(finished), f"a:{a}", name]) == 2
        assert complaint in capsys.readouterr().err


def test_odd_column_names_in_parquet_and_components_over_several_tasks(
    spark, tmp_path, monkeypatch
):
    people = sample("groups", 300)
    odd = ["cluster_id", "first name", "source", "group", "_1", "kind", "a`b", "city'", "addr.zip"]
    records = people.sources["a"].rename_columns(odd)
    pq.write_table(records, tmp_path / "a.parquet")
    settings = {
        "sources": [{"name": "a", "id": "cluster_id"}],
        "fields": dict(zip(odd[1:], people.job["fields"].values(), strict=True)),
        "blocking": {"passes": [["group"], ["addr.zip", "soundex(source)"], ["first name"]]},
    }
    expected = memory.run(settings, {"a": records})
    most = expected.summary["kernel"]["pairs_kept"] - 1
    monkeypatch.setattr(
        resolution, "gather_components", partial(components.gather_components, most=most)
    )
    monkeypatch.setattr(checkpoints, "on_one_machine", lambda _: False)  # so that Spark shuffles
    frame = spark.read.parquet(str(tmp_path / "a.parquet")).repartition(3)
    result = link(Job.parse(settings), {"a": frame})
    for found, wanted in ((result.pairs, expected.pairs), (result.clusters, expected.clusters)):
        assert sorted((row.asDict() for row in found.collect()), key=str) == ordered(wanted)
    result.release()


def test_link_on_one_machine_keeps_files_until_it_is_released(spark, tmp_path):
    people = sample("households", 600)
    for name, records in people.sources.items():
        pq.write_table(records, tmp_path / name)
    frames = {name: spark.read.parquet(str(tmp_path / name)) for name in people.sources}
    before = set(folder_beside(spark).rglob("*.parquet"))
    result = link(Job.parse(people.job), frames, model=usual().trained)
    for found, wanted in ((result.pairs, usual().pairs), (result.clusters, usual().clusters)):
        assert sorted((row.asDict() for row in found.collect()), key=str) == ordered(wanted)
    assert set(folder_beside(spark).rglob("*.parquet")) > before
    result.release()
    assert set(folder_beside(spark).rglob("*.parquet")) == before


def test_a_rerun_sees_only_the_new_input_and_empty_output_is_typed(spark, tmp_path, finished):
    pq.write_table(
        table("id surname born", *[(n, "Okafor", "1980-05-21") for n in "12"]),
        tmp_path / "p.parquet",
    )
    command = small_job(tmp_path, [], path="p.parquet")
    assert main(command) == 0
    assert pq.read_table(tmp_path / "run/pairs").num_rows == 1

    pq.write_table(table("id surname born", ("3", "Ruiz", "1999-07-22")), tmp_path / "p.parquet")
    assert main(command) == 0
    assert clusters(pq.read_table(tmp_path / "run/clusters")) == [["3"]]
    assert pq.read_table(tmp_path / "run/pairs").num_rows == 0

    assert main(small_job(tmp_path, [])) == 0
    for name, columns in (("pairs", 8), ("clusters", 3)):
        empty, full = (pq.read_table(run / name) for run in (tmp_path / "run", finished))
        assert empty.num_rows == 0
        assert list(empty.schema)[:columns] == list(full.schema)[:columns]


@pytest.mark.parametrize(
    ("ids", "change", "complaint"),
    [
        ("12", {"path": "absent.csv"}, "absent.csv"),
        ("12", {"name": "surnme"}, 'no column "surnme" (fields.surnme). Did you mean "surname"?'),
        ("12", {"id": "number"}, 'no column "number"'),
        ("12", {"id": 'id"\nuniqe = "yes'}, 'no setting "uniqe"'),
        ("77", {}, 'is repeated, for example "7"'),
        ("7 ", {}, "is empty in 1 of the records"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(spark, tmp_path, capsys, ids, change, complaint):
    assert main(small_job(tmp_path, [f"{id_},Okafor,1980-05-21" for id_ in ids], **change)) == 2
    message = capsys.readouterr().err
    assert complaint in message
    assert "Okafor" not in message
    assert list((tmp_path / "run").glob("*")) == []


@pytest.mark.parametrize("buckets", [2, 37])
def test_each_ticket_reaches_its_own_partition(spark, buckets):
    tickets = F.explode(F.array(*map(F.lit, tickets_for(buckets))))
    sent = spark.range(1).select(tickets.alias("ticket")).repartition(buckets, "ticket")
    arrived = sent.select(F.spark_partition_id(), "ticket").collect()
    assert sorted(map(tuple, arrived)) == list(enumerate(tickets_for(buckets)))


def test_spark_submit(tmp_path):
    rows = ["1,Okafor,1980-05-21", "2,OKAFOR,1980-05-21", "3,Ruiz,1999-07-22"]
    home = Path(pyspark.__file__).parent
    environment = os.environ | {
        "JAVA_HOME": str(find_java()),
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "PYTHONPATH": str(ROOT),
    }
    options = ["--master", "local[1]", "--conf", "spark.ui.enabled=false"]
    command = [home / "bin/spark-submit", *options, ROOT / "jobs/link.py"]
    command += small_job(tmp_path, rows)[1:]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    assert pq.read_table(tmp_path / "run/clusters").num_rows == 3
    assert json.loads((tmp_path / "run/summary.json").read_text())["candidate_pairs"] == 1
