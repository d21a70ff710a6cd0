"""A rough number of rows, for sizing shuffles."""

import os

from pyspark.sql import DataFrame

from linkage.read.failures import read_errors
from linkage.read.files import local_path
from linkage.read.parquet import footer

SAMPLED_FILES = 20
SAMPLED_BYTES = 1 << 16
LINE_FILES = (".csv", ".tsv", ".txt", ".psv", ".jsonl")


def estimate_rows(frame: DataFrame) -> int:
    """The rows of the local files that a frame is read from, or else its count."""
    uris = sorted(frame.inputFiles())
    paths = [local_path(uri) for uri in uris[:: len(uris) // SAMPLED_FILES + 1]]
    counts = [rows for path in paths if path and (rows := _rows_in(path)) is not None]
    if counts and len(counts) == len(paths):
        return sum(counts) * len(uris) // len(counts)
    with read_errors():
        return frame.count()


def _rows_in(path: str) -> int | None:
    with open(path, "rb") as file:
        start = file.read(SAMPLED_BYTES)
    if start.startswith(b"PAR1"):
        return int(footer(path).num_rows)
    if path.lower().endswith(LINE_FILES):
        lines = max(start.count(b"\n"), start.count(b"\r"), 1)
        return lines * os.path.getsize(path) // max(len(start), 1)
    return None
