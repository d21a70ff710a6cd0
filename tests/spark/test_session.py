import os
import stat
import subprocess
import sys
from pathlib import Path

import pyspark
import pytest

from linkage.errors import InputError
from linkage.failures import SetupError
from linkage.spark import archive, java, local, scratch, session
from linkage.spark.daemon import unzipped_first
from linkage.spark.session import start_session

ROOT = Path(__file__).parents[2]


def fake_java(home, version="17.0.1", script=""):
    (home / "bin").mkdir(parents=True)
    (home / "release").write_text(f'JAVA_VERSION="{version}"\n')
    (home / "bin/java").write_text(f"#!/bin/sh\n{script}\n")
    (home / "bin/java").chmod(0o755)
    return home / "bin/java"


def test_workers_use_this_pyspark_unzipped_and_one_thread(spark):
    def describe(_):
        import pyarrow as pa

        import udfs.jit

        threads = udfs.jit.numba.config.NUMBA_NUM_THREADS
        yield pa.RecordBatch.from_pylist([{"spark": pyspark.__file__, "threads": threads}])

    assert start_session() is spark
    rows = spark.range(1, numPartitions=1).mapInArrow(describe, "spark string, threads long")
    assert rows.collect() == [(pyspark.__file__, 1)]


def test_an_old_java_is_passed_over_and_none_is_a_clear_error(tmp_path, monkeypatch):
    fake_java(tmp_path / "old", "1.8.0")
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "old"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(java, "CHECKOUT", tmp_path)
    monkeypatch.setattr(java, "SYSTEM_RUNTIMES", tmp_path / "absent")
    with pytest.raises(SetupError, match="Spark needs Java"):
        java.find_java()
    fake_java(tmp_path / ".java")
    assert java.find_java() == tmp_path / ".java"


@pytest.mark.parametrize("variable", ["LINKAGE_CORES", "LINKAGE_HEAP"])
def test_a_bad_override_is_refused(monkeypatch, variable):
    monkeypatch.setenv(variable, "0")
    with pytest.raises(InputError, match=variable):
        local.settings([])


@pytest.mark.parametrize(("status", "left"), [(0, [b"whole"]), (1, [b""]), (137, [])])
def test_only_a_finished_archive_is_kept(tmp_path, status, left):
    script = f'printf whole > "${{4#*=}}"; exit {status}'
    runtime = fake_java(tmp_path / "java", script=script)
    listing, killed = tmp_path / "classes-1.list", tmp_path / "classes-2.draft"
    listing.write_text("java/lang/Object\n")
    killed.touch()
    os.utime(killed, (1e9, 1e9))
    archive.build(str(runtime), "jars", listing, tmp_path / "classes-key.jsa")
    assert [path.read_bytes() for path in tmp_path.glob("classes-*")] == left


def test_java_that_has_begun_to_start_is_not_started_again(monkeypatch):
    started = []

    def start_java():
        started.append("java")
        raise SetupError("no Java")

    for name in session.PREPARED:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(session, "_start_java", start_java)
    monkeypatch.setattr(session, "_starting", None)
    monkeypatch.setattr(session.SparkContext, "_active_spark_context", None)
    session.begin_session()
    with pytest.raises(SetupError, match="no Java"):
        start_session()
    assert started == ["java"]


def test_spark_shuffles_in_a_folder_that_only_its_user_can_open(spark):
    roots = spark._jvm.System.getenv("SPARK_LOCAL_DIRS").split(",")
    parents = [folder.parent for root in roots for folder in Path(root).glob("blockmgr-*")]
    assert {stat.S_IMODE(parent.stat().st_mode) for parent in parents} == {0o700}


def test_scratch_goes_on_exit_or_when_the_next_run_finds_its_owner_dead(tmp_path):
    program = (
        "import os, pathlib, sys; from linkage.spark.scratch import claim_folder;"
        "(claim_folder(pathlib.Path(sys.argv[1])) / 'records').touch();"
    )
    alive = scratch.claim_folder(tmp_path)
    subprocess.run([sys.executable, "-c", program + "os._exit(9)", tmp_path], cwd=ROOT)
    assert len(list(tmp_path.glob("*/records"))) == 1
    subprocess.run([sys.executable, "-c", program, tmp_path], cwd=ROOT, check=True)
    assert list(tmp_path.iterdir()) == [alive]


def test_spark_is_given_the_umask(monkeypatch):
    monkeypatch.delenv("HADOOP_CONF_DIR", raising=False)
    before = os.umask(0o027)
    settings = local.settings([])
    assert os.umask(before) == 0o027
    assert settings["spark.hadoop.fs.permissions.umask-mode"] == "027"


def test_workers_keep_a_clusters_own_pyspark_before_an_installed_one():
    package = Path(pyspark.__file__).parent
    installed, own = str(package.parent), str(package / "python/lib/pyspark.zip")
    assert unzipped_first([own, "spark-core.jar", installed]) == [installed, own]
    on_cluster = ["/usr/lib/spark/python/lib/pyspark.zip", "spark-core.jar", installed]
    assert unzipped_first(on_cluster) == on_cluster
