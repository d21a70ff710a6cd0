import os
import sys

import pytest

from linkage.errors import InputError
from linkage.failures import SetupError
from linkage.spark import archive, java, local
from linkage.spark.session import start_session


def fake_java(home, version="17.0.1", script=""):
    (home / "bin").mkdir(parents=True)
    (home / "release").write_text(f'JAVA_VERSION="{version}"\n')
    (home / "bin/java").write_text(f"#!/bin/sh\n{script}\n")
    (home / "bin/java").chmod(0o755)
    return home / "bin/java"


def test_workers_use_this_interpreter_and_one_thread(spark):
    def describe(_):
        import pyarrow as pa

        import udfs.jit

        threads = udfs.jit.numba.config.NUMBA_NUM_THREADS
        yield pa.RecordBatch.from_pylist([{"python": sys.executable, "threads": threads}])

    assert start_session() is spark
    rows = spark.range(1, numPartitions=1).mapInArrow(describe, "python string, threads long")
    assert rows.collect() == [(sys.executable, 1)]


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
