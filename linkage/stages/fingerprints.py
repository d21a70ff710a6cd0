"""What decides whether earlier work still holds: the inputs, the settings and the code."""

import hashlib
import json
import os
from functools import cache
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame

import linkage
import udfs
from linkage.job.layout import Layout
from linkage.job.schema import Job, Source
from linkage.read import read_errors
from linkage.read.files import find_files
from linkage.read.scans import post_of
from linkage.standardise import shards
from udfs.increment.digests import sum_digests

Marks = dict[str, str]  # for each of a source's files, something that changes when it does
CONTENT = ""  # stands for the file of a source that has none
FILE_FORMATS = (None, "csv", "parquet")


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


@cache
def version() -> str:
    """With a digest of the code, since two installs from git may share a version number."""
    code = hashlib.sha256()
    for package in (linkage, udfs):
        for file in sorted(Path(package.__path__[0]).rglob("*")):
            if file.suffix in (".py", ".toml"):
                code.update(file.read_bytes())
    return f"{linkage.__version__}+{code.hexdigest()[:16]}"


def settings(job: Job, *ignored: str) -> dict[str, Any]:
    return job.model_dump(mode="json", exclude_unset=True, exclude=set(ignored))


def linking_settings(job: Job) -> str:
    """Those that the model and the kept pairs depend on. The sources may move."""
    given = settings(job, "gate", "checks", "review", "report")
    for source in given["sources"]:
        source.pop("path", None)
    given.setdefault("blocking", {}).pop("max_pairs", None)
    return fingerprint(given, job.report.subgroups)


def marks_of(layout: Layout, source: Source, frame: DataFrame, opened_here: bool) -> Marks:
    """Files are known by size and time. A table, view or caller's DataFrame has to be read."""
    path, spark = str(source.path), frame.sparkSession
    if not opened_here or source.format not in FILE_FORMATS or Path(path, "_delta_log").is_dir():
        with read_errors():
            found = post_of(shards.select_text(layout, source, frame), sum_digests).collect()
        return {CONTENT: str(found["sums"]["sum"].to_numpy().sum() if found else 0)}
    files = find_files(spark, path)
    if files.local:
        # Copying a file can preserve its size and mtime, but not its ctime.
        stats = ((name, os.stat(name)) for name in files.names)
        return {name: f"{s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}" for name, s in stats}
    listing = spark.read.format("binaryFile").load(files.pattern)
    rows = listing.selectExpr("path", "length", "unix_millis(modificationTime)").collect()
    return {name: f"{size} {time}" for name, size, time in sorted(rows)}
