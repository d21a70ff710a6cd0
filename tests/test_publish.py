import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from linkage.errors import InputError
from linkage.publish import LOCK, MANIFEST, publish, read_text, write_text
from linkage.storage.local import LocalStorage

ENTRIES = ["pairs", "summary.json", "extra.txt"]


def write(path, text, spark=None, files=("pairs/part", "summary.json")):
    with publish(spark, path, ENTRIES) as staging:
        for file in files:
            write_text(spark, f"{staging}/{file}", text)


def content(folder):
    """Everything but the manifest, with None for a folder."""
    paths = (path for path in folder.rglob("*") if path.name != MANIFEST)
    return {str(p.relative_to(folder)): p.read_text() if p.is_file() else None for p in paths}


def result(text):
    return {"pairs": None, "pairs/part": text, "summary.json": text}


def test_a_rerun_replaces_its_own_entries_and_no_others(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path, "old", files=["pairs/stale", "extra.txt"])
    write(tmp_path, "new")
    assert content(tmp_path) == result("new") | {"notes.txt": "mine"}
    manifest = json.loads(read_text(None, tmp_path / MANIFEST))
    assert list(manifest["files"]) == ["pairs/part", "summary.json"]


@pytest.mark.parametrize("foreign", ["extra.txt", "pairs/mine", "summary.json", MANIFEST])
def test_a_foreign_or_edited_file_is_refused_on_entry(tmp_path, foreign):
    write(tmp_path, "old")
    (tmp_path / foreign).write_text("own")
    with pytest.raises(InputError, match="is in the way"), publish(None, tmp_path, ENTRIES):
        pytest.fail("entered")
    assert (tmp_path / foreign).read_text() == "own"


def test_a_file_that_arrives_during_the_run_is_kept(tmp_path):
    with pytest.raises(InputError, match="is in the way"), publish(None, tmp_path) as staging:
        Path(staging, "summary.json").write_text("new")
        (tmp_path / "summary.json").write_text("own")
    assert content(tmp_path) == {"summary.json": "own"}


@pytest.mark.parametrize("step", range(9))
def test_a_failure_at_any_rename_leaves_the_previous_result(tmp_path, monkeypatch, step):
    write(tmp_path, "old")
    steps = iter(range(100))

    def move(_, source, target):
        if next(steps) == step:
            raise KeyboardInterrupt
        os.replace(source, target)

    monkeypatch.setattr(LocalStorage, "move", move)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, "new")
    assert content(tmp_path) == result("old")
    assert (tmp_path / MANIFEST).exists()


def test_the_next_run_restores_what_a_killed_one_left_half_moved(tmp_path):
    write(tmp_path, "old")
    killed = """
import os, sys
from linkage.publish import publish, write_text
replace = os.replace
with publish(None, sys.argv[1]) as staging:
    write_text(None, staging + "/pairs/part", "new")
    os.replace = lambda a, b: os._exit(9) if "new/_manifest" in a else replace(a, b)
"""
    assert subprocess.call([sys.executable, "-c", killed, tmp_path]) == 9
    assert not (tmp_path / MANIFEST).exists()
    with pytest.raises(ZeroDivisionError), publish(None, tmp_path):
        raise ZeroDivisionError
    assert content(tmp_path) == result("old")


@pytest.mark.parametrize("scheme", ["", "file:"])
def test_spark_writes_to_staging_and_a_second_run_is_refused(spark, tmp_path, scheme):
    folder = tmp_path / "my run"
    path = f"{scheme}{folder}"
    write(path, "old", spark)
    with publish(spark, path) as staging:
        spark.range(5).write.parquet(f"{staging}/pairs")
        write_text(spark, f"{staging}/summary.json", "née")
        with pytest.raises(InputError, match="Another run"):
            write(path, "rival", spark)
    assert pq.read_table(folder / "pairs").num_rows == 5
    assert read_text(spark, f"{path}/summary.json") == "née"
    assert sorted(os.listdir(folder)) == [MANIFEST, "pairs", "summary.json"]
    with pytest.raises(InputError, match="cannot be read"):
        read_text(spark, f"{path}/absent")


def test_a_stalled_run_that_lost_its_lease_publishes_nothing(tmp_path):
    with pytest.raises(InputError, match="taken over"), publish(None, tmp_path) as staging:
        (tmp_path / LOCK).unlink()
        write(tmp_path, "rival")
        write_text(None, f"{staging}/summary.json", "stalled")
    assert content(tmp_path) == result("rival")


def test_the_lease_of_a_killed_run_lapses(spark, tmp_path):
    (tmp_path / ".linkage-lock-dead").touch()
    os.utime(tmp_path / ".linkage-lock-dead", (1e9, 1e9))
    write(f"file:{tmp_path}", "new", spark)
    assert content(tmp_path) == result("new")
