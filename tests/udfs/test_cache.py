import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import udfs
from udfs import cache
from udfs.jit import hot

PROGRAM = """
import pathlib, sys, numpy, udfs.cache
udfs.cache.SHIPPED = pathlib.Path(sys.argv[1])
from udfs.hashing import hash_rows
hash_rows(numpy.ones((1, 1), numpy.uint16))
print(udfs.__file__, sum(hash_rows.stats.cache_hits.values()))
"""


def hits(code, home, shipped):
    environment = os.environ | {
        "XDG_CACHE_HOME": str(home),
        "NUMBA_CACHE_DIR": "",
        "PYTHONPATH": str(code),
    }
    command = [sys.executable, "-c", PROGRAM, str(shipped)]
    file, count = subprocess.check_output(command, cwd=code, env=environment, text=True).split()
    assert Path(file).is_relative_to(code)
    return int(count)


def test_shipped_code_serves_another_installation_until_a_callee_changes(tmp_path):
    for name in ("first", "second"):
        shutil.copytree(Path(udfs.__file__).parent, tmp_path / name / "udfs")
    assert hits(tmp_path / "first", tmp_path / "built", tmp_path / "none") == 0
    shipped = tmp_path / "built" / "spark-linkage"
    assert hits(tmp_path / "second", tmp_path / "executor", shipped) == 1
    with open(tmp_path / "second" / "udfs" / "jit.py", "a") as file:
        file.write("# changed\n")
    assert hits(tmp_path / "second", tmp_path / "executor", shipped) == 0


def double(number):
    return 2 * number


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_folder", lambda _: tmp_path / "compiled")
    return tmp_path / "compiled"


def test_code_filed_under_other_arguments_is_not_run(folder):
    """As when two workers compile a function at the same moment."""
    first = hot(double)
    assert (first(1), first(1.5)) == (2, 3.0)
    for_integers, for_floats = sorted(folder.glob("*.nbc"))
    shutil.copyfile(for_integers, for_floats)
    for loaded in (0, 1):
        later = hot(double)
        assert later(1.25) == 2.5
        assert later.stats.cache_hits.total() == loaded


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_an_empty_file_is_replaced(folder, suffix):
    hot(double)(1)
    next(folder.glob(f"*.{suffix}")).write_bytes(b"")
    for loaded in (0, 1):
        later = hot(double)
        assert later(2) == 4
        assert later.stats.cache_hits.total() == loaded


@pytest.mark.parametrize("step", ["makedirs", "replace"])
def test_a_full_disk_leaves_code_uncached(folder, monkeypatch, step):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, step, full)
    assert hot(double)(2) == 4
    assert not list(folder.glob("*"))
