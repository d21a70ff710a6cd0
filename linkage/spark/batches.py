"""A faster way into Arrow, for work whose batches are small anyway."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from linkage.spark.setting import setting

SETTING = "spark.sql.execution.arrow.maxBytesPerBatch"


@contextmanager
def unmeasured_batches(spark: SparkSession) -> Iterator[None]:
    """Spark 4 measures a batch after every row, which costs more than writing a narrow row.

    The largest limit turns that off. A partition of parcels then arrives as one batch.
    """
    with ExitStack() as stack:
        with suppress(AnalysisException):  # serverless platforms refuse most settings
            stack.enter_context(setting(spark, SETTING, str(2**31 - 1)))
        yield
