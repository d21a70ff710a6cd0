"""The few file operations that results need, on a local disk or through Hadoop."""

from __future__ import annotations

import re
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

from linkage.storage.hadoop import HadoopStorage, default_is_remote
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

    def move(self, source: str, target: str) -> None: ...

    def remove(self, path: str) -> None:
        """Remove a file, or a folder with all it holds, if it is there."""

    def read(self, path: str) -> bytes: ...

    def write(self, path: str, content: bytes) -> None: ...

    def lock(self, path: str) -> AbstractContextManager[None]:
        """Hold a lock file that a killed process gives up; BlockingIOError if it is held."""


def storage_for(spark: SparkSession | None, path: str) -> Storage:
    """The storage where Spark would look for this path. A local one needs no session."""
    if re.match(r"file:|[A-Za-z][\w+.-]+://", path) or default_is_remote(spark):
        return HadoopStorage(spark, path)
    return LocalStorage()
