"""The manual's examples, run as they are written."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import pandas as pd
import pytest
from openpyxl import load_workbook
from pages import DOCS, PAGES, blocks, commands, linkage_call

from linkage.cli import main
from linkage.job.files import load_job, open_sources

pytestmark = pytest.mark.cluster  # for their length

SET_UP = ("scripts/setup", ". .venv/bin/activate")  # done before any test runs
ELSEWHERE = ("# %pip", "import splink")  # how examples for other environments start
SELF_CONTAINED = ["disclosure.md", "editing.md", "evaluating.md", "regression.md", "terms.md"]


@contextmanager
def inside(spark, folder):
    """Java cannot change its working folder, but Hadoop can."""
    hadoop = spark._jvm.org.apache.hadoop.fs
    files = hadoop.FileSystem.getLocal(spark._jsc.hadoopConfiguration())
    before = files.getWorkingDirectory()
    files.setWorkingDirectory(hadoop.Path(str(folder)))
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
            yield
    finally:
        files.setWorkingDirectory(before)


def type_in(command):
    """`linkage` runs in this process, to spare a start of Spark each time."""
    if command.startswith("cd "):
        os.chdir(command.removeprefix("cd "))
    elif call := linkage_call(command):
        words, file = call
        with open(file or os.devnull, "w") as printed, redirect_stdout(printed):
            assert main(words) == 0, command
        if "--export" in words:
            reject_first_pair(words[words.index("--export") + 1])
    elif command not in SET_UP:
        subprocess.run(["bash", "-ec", command], check=True)


def reject_first_pair(path):
    book = load_workbook(path)
    book.active["A2"] = "non-match"
    book.save(path)


def has_python(page):
    return any(not code.startswith(ELSEWHERE) for _, code in blocks(page, "python"))


def follow(page, languages, **names):
    for language, code in blocks(page, *languages):
        if language == "sh":
            for command in commands(code):
                type_in(command)
        elif not code.startswith(ELSEWHERE):
            exec(compile(code, page.name, "exec"), names)


@pytest.fixture(scope="module")
def tutorial(spark, tmp_path_factory):
    """The folder of someone who has followed the tutorial."""
    clone = tmp_path_factory.mktemp("clone")
    (clone / "docs").symlink_to(DOCS)
    with inside(spark, clone):
        follow(DOCS / "tutorial.md", ["sh"])
        return Path.cwd()


def test_the_tutorial_ends_as_it_says(tutorial):
    summary = json.loads((tutorial / "run/summary.json").read_text())
    assert 165 <= len(pd.read_csv(tutorial / "both.csv")) <= 185
    assert summary["records"] == 600
    assert summary["labels"]["non_matches"] == 1
    assert [bound["passed"] for bound in summary["gate"]] == [True, True]


@pytest.mark.parametrize(
    "page",
    [page.name for page in PAGES if has_python(page) and page.name not in SELF_CONTAINED],
)
def test_python_examples_work_on_the_tutorials_files(spark, tutorial, tmp_path, page):
    shutil.copytree(tutorial, tmp_path, dirs_exist_ok=True)
    with inside(spark, tmp_path):
        job = load_job(spark, "job.toml")
        given = {"job": job, "frames": open_sources(spark, job), "my_answer": lambda _: "unsure"}
        follow(DOCS / page, ["python"], spark=spark, **given)


@pytest.mark.parametrize("page", SELF_CONTAINED)
def test_a_page_can_be_followed_from_an_empty_folder(spark, tmp_path, page):
    with inside(spark, tmp_path):
        follow(DOCS / page, ["sh", "python"], spark=spark)
    assert list(tmp_path.glob("*/_manifest.json"))
