"""Stages and increments through the command, with real files, digests and processes."""

import os
import signal
import subprocess
import sys
import time

import memory
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from people import clusters, ordered, sample, usual

from linkage import Job, Trained, link
from linkage.cli import main

PEOPLE = sample("households", 600)


def write(folder, source, name, records):
    (folder / source).mkdir(exist_ok=True)
    pq.write_table(records, folder / source / f"{name}.parquet")


def command(folder, *options, scheme=""):
    (folder / "job.toml").write_text(PEOPLE._toml().replace(".csv", ""))
    return ["run", str(folder / "job.toml"), "--output", f"{scheme}{folder}/run", *options]


@pytest.mark.parametrize("scheme", ["", pytest.param("file:", marks=pytest.mark.cluster)])
def test_an_increment_with_a_file_added_and_a_file_rewritten(spark, tmp_path, capsys, scheme):
    a, b = PEOPLE.sources.values()
    (tmp_path / "model.json").write_text(usual().trained.to_json())
    options = command(
        tmp_path, "--incremental", "--model", str(tmp_path / "model.json"), scheme=scheme
    )
    write(tmp_path, "a", "old", a[:-20])
    write(tmp_path, "b", "all", b[:-10])
    settings = spark.sql("SET").collect()
    assert main(options) == 0

    # The first record's values move a column along, past an empty one.
    moved = {"house_number": None, "street": b["house_number"][0].as_py()}
    changed = pa.Table.from_pylist([b.to_pylist()[0] | moved], b.schema)
    write(tmp_path, "a", "new", a[-20:])
    write(tmp_path, "b", "all", b := pa.concat_tables([changed, b[6:]]))
    assert main([*options, "--stage", "score"]) == main(options) == 0
    assert "score: taken from its checkpoint" in capsys.readouterr().err

    result = memory.published(tmp_path / "run")
    full = memory.run(PEOPLE.job, {"a": a, "b": b}, model=Trained.from_json(result.model))
    assert result.summary["increment"].items() >= {"arrived": 31, "left": 6}.items()
    assert ordered(result.pairs) == ordered(full.pairs)
    assert clusters(result.clusters) == clusters(full.clusters)
    assert settings == spark.sql("SET").collect()


@pytest.mark.cluster
@pytest.mark.parametrize("partitions", [1, 17])
def test_shuffled_rows_in_any_partitions(spark, tmp_path, partitions):
    rng, frames = np.random.default_rng(partitions), {}
    for name, records in PEOPLE.sources.items():
        write(tmp_path, name, "all", records.take(rng.permutation(len(records))))
        frames[name] = spark.read.parquet(str(tmp_path / name)).repartition(partitions)
    result = link(Job.parse(PEOPLE.job), frames)
    assert result.trained.digest() == usual().trained.digest()
    for found, wanted in ((result.pairs, usual().pairs), (result.clusters, usual().clusters)):
        assert sorted((row.asDict() for row in found.collect()), key=str) == ordered(wanted)
    result.release()


@pytest.mark.cluster
def test_a_driver_killed_in_every_stage(spark, tmp_path):
    """Each run resumes from the last, and is killed one stage further on."""
    previous = memory.run_into(
        tmp_path / "run", PEOPLE.job, {name: t[:50] for name, t in PEOPLE.sources.items()}
    )
    for name, records in PEOPLE.sources.items():
        write(tmp_path, name, "all", records)
    options = command(tmp_path)
    for stage in ("read", "sample", "score", "cluster", "write"):
        with subprocess.Popen(
            [sys.executable, "-m", "linkage", *options], stderr=subprocess.PIPE, text=True
        ) as driver:
            assert any(f"{stage}: started" in line for line in driver.stderr)
            time.sleep(0.05)  # long enough to set tasks going
            driver.kill()
        assert driver.returncode == -signal.SIGKILL
        assert memory.published(tmp_path / "run") == previous
    assert main(options) == 0
    result = memory.published(tmp_path / "run")
    assert ordered(result.pairs) == ordered(usual().pairs)
    assert ordered(result.clusters) == ordered(usual().clusters)
    assert Trained.from_json(result.model).digest() == usual().trained.digest()
    assert not [name for name in os.listdir(tmp_path / "run") if name.startswith(".")]
