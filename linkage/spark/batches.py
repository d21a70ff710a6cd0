"""A faster way into Arrow, for work whose batches are small anyway."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

SETTING = "spark.sql.execution.arrow.maxBytesPerBatch"


@contextmanager
def unmeasured_batches(spark: SparkSession) -> Iterator[None]:
    """Spark 4 measures a batch after every row, which costs more than writing a narrow row.

    The largest limit turns that off. A partition of parcels then arrives as one batch.
    """
    before = spark.conf.get(SETTING, None)
    try:
        spark.conf.set(SETTING, str(2**31 - 1))
    except AnalysisException:  # serverless platforms refuse most settings
        yield
        return
    try:
        yield
    finally:
        if before is None:
            spark.conf.unset(SETTING)
        else:
            spark.conf.set(SETTING, before)
