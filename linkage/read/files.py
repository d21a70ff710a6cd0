"""The files behind a path, and their first bytes."""

import os
import re
from dataclasses import dataclass
from typing import BinaryIO
from urllib.parse import unquote, urlparse

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from linkage.errors import InputError
from linkage.storage import escape, is_plain

HEAD_BYTES = 1 << 18
HEAD_LINES = 200
COMPRESSION = re.compile(r"\.(gz|bz2)$")


@dataclass(frozen=True)
class Files:
    path: str  # as the user gave it
    pattern: str  # as Spark takes it
    names: tuple[str, ...]
    local: bool  # whether the driver can open them itself

    @property
    def extension(self) -> str:
        name = self.names[0] if self.names else self.path
        return os.path.splitext(COMPRESSION.sub("", name.lower()))[1].lstrip(".")


def find_files(spark: SparkSession, path: str) -> Files:
    """List a file, folder or pattern without starting a Spark job."""
    if is_plain(spark, path) and os.path.exists(path):
        # The JVM has its own working folder, and reads brackets in a name as a pattern.
        absolute = os.path.abspath(path)
        return Files(path, escape(absolute), _local_names(absolute), local=True)
    listed = sorted(spark.read.format("binaryFile").load(path).inputFiles())
    local = [name for name in map(local_path, listed) if name]
    if len(local) == len(listed):
        return Files(path, path, tuple(local), local=True)
    return Files(path, path, tuple(listed), local=False)


def local_path(uri: str) -> str | None:
    """Where the driver finds a file that Spark has listed, if it can."""
    parts = urlparse(uri)
    path = unquote(parts.path)
    return path if parts.scheme == "file" and os.path.isfile(path) else None


def _hidden(name: str) -> bool:
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def _local_names(path: str) -> tuple[str, ...]:
    if not os.path.isdir(path):
        name = os.path.basename(path)
        if _hidden(name) or ":" in name:
            raise InputError(
                f'{path}: Spark cannot read a file whose name starts with "_" or "." '
                'or holds ":". Rename it.'
            )
        return (path,)
    names: list[str] = []
    for folder, folders, files in os.walk(path, followlinks=True):
        folders[:] = [name for name in folders if not _hidden(name)]
        visible = [os.path.join(folder, name) for name in files if not _hidden(name)]
        if visible and folder != path and "=" not in os.path.basename(folder):
            raise InputError(
                f"{path} has files in a subfolder, {os.path.relpath(folder, path)}, which Spark "
                "would skip. Name one folder of files, or a pattern such as exports/*/*.csv."
            )
        names += visible
    return tuple(sorted(names))


def open_local(name: str) -> BinaryIO:
    """A file's bytes, unpacked if its name says that it is compressed."""
    return pa.input_stream(name)


def head(spark: SparkSession, files: Files, name: str) -> bytes:
    """A file's first bytes. Only a remote file costs a Spark job."""
    if files.local:
        with open_local(name) as stream:
            return stream.read(HEAD_BYTES)
    lines = spark.read.text(escape(unquote(name)), lineSep="\n").limit(HEAD_LINES)
    rows = lines.select(F.substring(F.col("value").cast("binary"), 1, HEAD_BYTES)).collect()
    return b"\n".join(row[0] for row in rows)[:HEAD_BYTES]
