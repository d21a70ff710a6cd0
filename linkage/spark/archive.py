"""A class-data archive, which spares the JVM from parsing Spark's classes at every start.

A run that finds no archive lists the classes it loads. When it has ended, a background process
makes the archive from that list and renames it into the user's cache. The JVM checks an archive
against its own build and class path, and starts without one that does not fit.
"""

import atexit
import fcntl
import hashlib
import os
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

KEPT_ARCHIVES = 3  # about 200 MB each, one for each installation of Spark
# A run that never reached a file and a Python task would give an archive of little use.
TYPICAL_CLASSES = ("HadoopFsRelation", "BasePythonRunner")


class ClassArchive:
    """The archive for one Java runtime and one installation of Spark."""

    def __init__(self, cache: Path, java_home: Path, spark_home: Path) -> None:
        parts = [java_home / "lib/modules", *sorted(spark_home.glob("jars/*.jar"))]
        stamps = [(str(part), part.stat().st_mtime) for part in parts if part.exists()]
        key = hashlib.sha256(repr((stamps, os.environ.get("SPARK_CONF_DIR"))).encode()).hexdigest()
        self.path = cache / f"classes-{key[:16]}.jsa"
        self._java = java_home / "bin/java"
        self._listing = cache / f"classes-{uuid.uuid4().hex}.list"

    def java_options(self) -> list[str]:
        """Options that use the archive, or else list the classes for one."""
        if not self.path.exists():
            wanted = not os.environ.get("LINKAGE_NO_ARCHIVE")
            return [f"-XX:DumpLoadedClassList={self._listing}"] if wanted else []
        # An empty archive records that this runtime could not make one.
        return [f"-XX:SharedArchiveFile={self.path}"] if self.path.stat().st_size else []

    def build_on_exit(self, class_path: str) -> None:
        if self._listing.exists():
            atexit.register(self._build_in_background, class_path)

    def _build_in_background(self, class_path: str) -> None:
        with suppress(OSError):  # only speed is at stake
            listed = self._listing.read_text("utf-8", "replace")
            if not all(name in listed for name in TYPICAL_CLASSES):
                self._listing.unlink()
                return
            subprocess.Popen(
                [sys.executable, "-I", __file__, self._java, class_path, self._listing, self.path],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=self.path.parent,
                start_new_session=True,
            )


def build(java: str, class_path: str, listing: Path, archive: Path) -> None:
    """Make the archive, unless it is there or another process is making one."""
    try:
        with open(archive.with_name("classes.lock"), "w") as lock, suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not archive.exists():
                _dump(java, class_path, listing, archive)
                _prune(archive.parent)
    finally:
        listing.unlink(missing_ok=True)


def _dump(java: str, class_path: str, listing: Path, archive: Path) -> None:
    draft, classes = listing.with_suffix(".draft"), listing.with_suffix(".whole")
    classes.write_bytes(listing.read_bytes().rpartition(b"\n")[0] + b"\n")  # it may be mid-line
    options = [f"-XX:SharedClassListFile={classes}", f"-XX:SharedArchiveFile={draft}"]
    status = subprocess.call([java, "-Xshare:dump", "-Xmx1g", *options, "-cp", class_path])
    classes.unlink()
    if status == 0:
        with open(draft, "rb") as file:
            os.fsync(file.fileno())  # half an archive after a power cut would crash the JVM
        draft.replace(archive)
    else:
        draft.unlink(missing_ok=True)
        if status == 1:  # refused rather than killed, so trying at every run would be a waste
            archive.touch()


def _prune(cache: Path) -> None:
    """Remove the oldest archives, and what killed runs left behind."""
    files = sorted(cache.glob("classes-*"), key=lambda file: -file.stat().st_mtime)
    archives = [file for file in files if file.suffix == ".jsa"]
    for file in files:
        abandoned = file not in archives and time.time() - file.stat().st_mtime > 24 * 3600
        if abandoned or file in archives[KEPT_ARCHIVES:]:
            file.unlink()


if __name__ == "__main__":
    os.nice(19)
    build(sys.argv[1], sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
