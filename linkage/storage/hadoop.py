"""Files behind a URI, through Hadoop's FileSystem and so with the cluster's own settings."""

from __future__ import annotations

import errno
import posixpath
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from py4j.protocol import Py4JJavaError

from linkage.errors import InputError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

# Object stores have no locks, so a holder keeps rewriting a lease, which lapses if it dies.
RENEW_SECONDS = 20
LEASE_SECONDS = 120


def default_is_remote(spark: SparkSession | None) -> bool:
    """Whether Spark takes a path with no scheme to mean HDFS or the like."""
    settings = _hadoop_settings(spark)
    return settings is not None and not settings.get("fs.defaultFS", "file:").startswith("file:")


def _hadoop_settings(spark: Any) -> Any:
    """None without a session, and under Spark Connect, which hides the JVM."""
    session = vars(spark).get("_jsparkSession") if spark is not None else None
    return None if session is None else session.sessionState().newHadoopConf()


@contextmanager
def _as_os_error(path: str) -> Iterator[None]:
    from pyspark.errors import PySparkException

    try:
        yield
    except Py4JJavaError as error:
        cause = error.java_exception
        missing = cause.getClass().getSimpleName() == "FileNotFoundException"
        reason = (cause.getMessage() or cause.toString()).splitlines()[0]
        raise OSError(errno.ENOENT if missing else errno.EIO, reason, path) from error
    except PySparkException as error:
        raise OSError(errno.EINVAL, str(error).partition("\n")[0], path) from error


class HadoopStorage:
    def __init__(self, spark: Any, path: str) -> None:
        settings = _hadoop_settings(spark)
        if settings is None:
            raise InputError(f"{path}: a URI needs a classic Spark session. Give a mounted path.")
        self._path = spark._jvm.org.apache.hadoop.fs.Path
        with _as_os_error(path):
            self._files = self._path(path).getFileSystem(settings)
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

    def read(self, path: str) -> bytes:
        with self._stream("open", path) as stream:
            return bytes(stream.readAllBytes())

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

    @contextmanager
    def lock(self, path: str) -> Iterator[None]:
        lease = f"{path}-{uuid.uuid4().hex}"
        released = threading.Event()

        def renew() -> None:
            while not released.wait(RENEW_SECONDS):
                with suppress(OSError):  # the next attempt is still in time
                    self.write(lease, b"")

        # Write, then look: of two runs that start together, at least one sees the other.
        self.write(lease, b"")
        renewer = threading.Thread(target=renew, daemon=True)
        renewer.start()
        try:
            self._refuse_rivals(path, lease)
            yield
        finally:
            released.set()
            renewer.join()
            self.remove(lease)

    def _refuse_rivals(self, path: str, own_lease: str) -> None:
        folder, prefix = posixpath.split(path)
        ages = {
            f"{folder}/{status.getPath().getName()}": status.getModificationTime() / 1000
            for status in self._call("listStatus", folder)
            if status.getPath().getName().startswith(f"{prefix}-")
        }
        now = ages.pop(own_lease)  # by the store's clock, which may differ from ours
        for lease, renewed in ages.items():
            if now - renewed < LEASE_SECONDS:
                raise BlockingIOError
            self.remove(lease)
