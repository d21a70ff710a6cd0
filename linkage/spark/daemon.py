"""Spark's Python daemon for local mode, with the slow imports done once, before workers fork."""

import gc
import sys
from importlib import import_module

PRELOADED = ["pyspark.worker", "pandas", "udfs.standardise", "udfs.compare.scoring"]


def main() -> None:
    # Spark puts its zipped sources first. They have no bytecode, so each worker would compile
    # PySpark anew. The driver's own path follows them, and leads to the same PySpark.
    archives = [entry for entry in sys.path if entry.endswith((".zip", ".jar"))]
    others = [entry for entry in sys.path if entry not in archives]
    sys.path[:] = others + [entry for entry in archives if entry.endswith(".zip")]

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
