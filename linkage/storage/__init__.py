"""The few file operations that results need, on a local disk or behind a URI."""

from __future__ import annotations

import re
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

from linkage.storage.hadoop import HadoopStorage, default_is_remote, has_hadoop
from linkage.storage.local import LocalStorage

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Storage(Protocol):
    """Paths are strings joined with "/". Failures are raised as OSError."""

    def absolute(self, path: str) -> str: ...

    def exists(self, path: str) -> bool: ...

    def is_folder(self, path: str) -> bool: ...

    def names(self, folder: str) -> list[str]: ...

    def size(self, path: str) -> int: ...

    def make_folder(self, path: str) -> None: ...

    def move(self, source: str, target: str) -> None:
        """Rename, replacing any file. On an object store, each file is copied and then removed."""

    def remove(self, path: str) -> None:
        """Remove a file, or a folder with all it holds, if it is there."""

    def read(self, path: str, start: int = 0) -> bytes: ...

    def write(self, path: str, content: bytes) -> None: ...

    def lock(self, path: str) -> AbstractContextManager[None]:
        """Hold a lock file that a killed process gives up; BlockingIOError if it is held."""


def is_uri(path: str) -> bool:
    """Whether a path names its filesystem.

    >>> [is_uri(path) for path in ("s3a://lake/a", "dbfs:/a", "/data/a", "10:30/a")]
    [True, True, False, False]
    """
    return re.match(r"file:|[A-Za-z][\w+.-]+:/", path) is not None


def is_plain(spark: SparkSession | None, path: str) -> bool:
    """Whether Spark would look for this path where Python does."""
    return not is_uri(path) and not default_is_remote(spark)


def storage_for(spark: SparkSession | None, path: str) -> Storage:
    """The storage where Spark would look for this path.

    With no session, a path is local, and a URI starts one for the sake of its settings.
    """
    if is_plain(spark, path):
        return LocalStorage()
    # These are slow to import, and a command on local files may need neither.
    from linkage.spark.session import start_session
    from linkage.storage.arrow import ArrowStorage

    spark = spark or start_session()
    return HadoopStorage(spark, path) if has_hadoop(spark) else ArrowStorage(path)


def escape(path: str) -> str:
    """The pattern that Spark matches with this path alone."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)
