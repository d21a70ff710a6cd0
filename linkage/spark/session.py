"""Starting Spark."""

import os
import sys

from pyspark.sql import SparkSession


def start_session() -> SparkSession:
    """The session that spark-submit prepared, or else a local one on all cores."""
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    return SparkSession.builder.config("spark.ui.enabled", "false").getOrCreate()
