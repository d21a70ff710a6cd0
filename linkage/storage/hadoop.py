"""Files behind a URI, through Hadoop's FileSystem and so with the cluster's own settings."""

from __future__ import annotations

import errno
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from py4j.protocol import Py4JJavaError

from linkage.storage.lease import leased

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

MISSING_CONNECTOR = r"UnsupportedFileSystemException|Class \S+FileSystem not found"
ADD_CONNECTOR = (
    "Spark has no connector for this kind of URI. Add its jar, such as hadoop-aws for s3a://, "
    "with spark-submit --packages or --jars"
)
ERROR_CODES = {
    "FileNotFoundException": errno.ENOENT,
    "No space left on device": errno.ENOSPC,
    "QuotaExceededException": errno.EDQUOT,
}


def has_hadoop(spark: SparkSession | None) -> bool:
    """False without a session, and under Spark Connect, which hides the JVM."""
    return spark is not None and "_jsparkSession" in vars(spark)


def default_is_remote(spark: SparkSession | None) -> bool:
    """Whether Spark takes a path with no scheme to mean HDFS or the like."""
    return has_hadoop(spark) and not _settings(spark).get("fs.defaultFS").startswith("file:")


def _settings(spark: Any) -> Any:
    return spark._jsparkSession.sessionState().newHadoopConf()


@contextmanager
def _as_os_error(path: str) -> Iterator[None]:
    from pyspark.errors import PySparkException

    try:
        yield
    except Py4JJavaError as error:
        whole = error.java_exception.toString()
        code = next((code for sign, code in ERROR_CODES.items() if sign in whole), errno.EIO)
        reason = (error.java_exception.getMessage() or whole).splitlines()[0]
        unknown = re.search(MISSING_CONNECTOR, whole)
        raise OSError(code, ADD_CONNECTOR if unknown else reason, path) from error
    except PySparkException as error:
        raise OSError(errno.EINVAL, str(error).partition("\n")[0], path) from error


class HadoopStorage:
    def __init__(self, spark: Any, path: str) -> None:
        self._path = spark._jvm.org.apache.hadoop.fs.Path
        self._streams = spark._jvm.org.apache.commons.io.IOUtils  # Java 8 has no readAllBytes
        with _as_os_error(path):
            self._files = self._path(path).getFileSystem(_settings(spark))
        if self._files.getUri().getScheme() == "file":
            self._files = self._files.getRaw()  # or it would keep a hidden checksum for each file

    def _call(self, method: str, path: str, *more: object) -> Any:
        with _as_os_error(path):
            return getattr(self._files, method)(self._path(path), *more)

    def absolute(self, path: str) -> str:
        return str(self._call("makeQualified", path).toString())

    def exists(self, path: str) -> bool:
        return bool(self._call("exists", path))

    def is_folder(self, path: str) -> bool:
        return bool(self._call("isDirectory", path))

    def names(self, folder: str) -> list[str]:
        return sorted(status.getPath().getName() for status in self._call("listStatus", folder))

    def modified(self, folder: str) -> dict[str, float]:
        return {
            status.getPath().getName(): status.getModificationTime() / 1000
            for status in self._call("listStatus", folder)
        }

    def size(self, path: str) -> int:
        return int(self._call("getFileStatus", path).getLen())

    def make_folder(self, path: str) -> None:
        if not self._call("mkdirs", path):
            raise OSError(errno.EIO, "The folder cannot be made", path)

    def move(self, source: str, target: str) -> None:
        if self.exists(target) and not self.is_folder(target):
            self.remove(target)  # Hadoop does not rename over a file
        if not self._call("rename", source, self._path(target)):
            raise OSError(errno.EIO, f"It cannot be moved to {target}", source)

    def remove(self, path: str) -> None:
        self._call("delete", path, True)

    def read(self, path: str, start: int = 0) -> bytes:
        with self._stream("open", path) as stream:
            stream.seek(start)
            return bytes(self._streams.toByteArray(stream))

    def write(self, path: str, content: bytes) -> None:
        with self._stream("create", path) as stream:
            stream.write(content)

    @contextmanager
    def _stream(self, method: str, path: str) -> Iterator[Any]:
        stream = self._call(method, path)
        with _as_os_error(path):
            try:
                yield stream
            finally:
                stream.close()

    def lock(self, path: str) -> AbstractContextManager[None]:
        return leased(self, path)
