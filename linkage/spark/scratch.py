"""Private folders for what a local Spark keeps on disk, which includes records.

Spark's own shuffle folders can be read by every user of the machine, and stay for ever if it is
killed. These are locked while their run lives, so that the next run can remove any that are not.
"""

import atexit
import fcntl
import os
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from pyspark.sql import SparkSession

from linkage.failures import SetupError

VARIABLE = "SPARK_LOCAL_DIRS"
LOCK = "lock"


@contextmanager
def private_scratch() -> Iterator[None]:
    """A JVM that starts in the block gets folders of its own, until this process ends."""
    given = os.environ.get(VARIABLE)
    folders = []
    for root in filter(None, (given or tempfile.gettempdir()).split(",")):
        with suppress(OSError):  # like Spark, do without a disk that has failed
            folders.append(str(claim_folder(Path(root).absolute())))
    if not folders:
        raise SetupError(
            f"Spark's scratch folder, {given or tempfile.gettempdir()}, cannot be written. "
            f"Free some space there, or name another in {VARIABLE}."
        )
    os.environ[VARIABLE] = ",".join(folders)  # it overrides Spark's setting
    try:
        yield
    finally:
        if given is None:
            del os.environ[VARIABLE]
        else:
            os.environ[VARIABLE] = given


def folder_beside(spark: SparkSession) -> Path:
    """This process's folder, on the first disk that a local session has for scratch."""
    roots = os.environ.get(VARIABLE) or spark.sparkContext.getConf().get("spark.local.dir")
    return claim_folder(Path((roots or tempfile.gettempdir()).split(",")[0]).absolute())


@cache
def claim_folder(root: Path) -> Path:
    # On a shared disk, another machine's locks may not be visible here.
    prefix = f"linkage-scratch-{os.getuid()}-{socket.gethostname()}@"
    root.mkdir(parents=True, exist_ok=True)
    for earlier in root.glob(f"{prefix}*"):
        with suppress(OSError), open(earlier / LOCK, "r+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(earlier)
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=root))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with suppress(OSError):  # a disk without locks: the folder is then never taken for abandoned
        held = os.open(folder / "draft", os.O_CREAT | os.O_RDWR, 0o600)
        fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
        os.rename(folder / "draft", folder / LOCK)  # so that it is never seen unlocked
    return folder
