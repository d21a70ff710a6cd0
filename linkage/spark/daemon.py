"""Spark's Python daemon, with the slow imports done once, before workers fork."""

import gc
import sys
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path

PRELOADED = ["pyspark.worker", "pandas", "udfs.standardise", "udfs.compare.scoring"]


def unzipped_first(path: list[str]) -> list[str]:
    """The import path, leading to an installed PySpark if Spark's zipped one is a copy of that.

    The zip has no bytecode, so PySpark would be compiled at every start. A cluster's own Spark
    must stay first, since one installed beside it may be of another version.
    """
    zips = [entry for entry in path if entry.endswith(".zip")]
    folders = [entry for entry in path if not entry.endswith((".zip", ".jar"))]
    installed = PathFinder.find_spec("pyspark", folders)
    if installed and installed.origin:
        own_zip = Path(installed.origin).with_name("python") / "lib/pyspark.zip"
        if own_zip.resolve() in (Path(entry).resolve() for entry in zips):
            return folders + zips
    return path


def main() -> None:
    sys.path[:] = unzipped_first(sys.path)
    daemon = import_module("pyspark.daemon")
    if sys.platform == "linux":  # system libraries on macOS do not survive a fork
        gc.disable()
        for name in PRELOADED:
            import_module(name)
        gc.freeze()  # every task ends with a full collection, which need not visit these
        gc.enable()
    daemon.manager()


if __name__ == "__main__":
    main()
