"""Tasks that fetch their own input, and need nothing from Spark but a place to run."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from udfs.parcels import Opener, to_buffer

if TYPE_CHECKING:  # Spark Connect's client has none
    from pyspark import SparkContext


class Errands(NamedTuple):
    """So many partitions, each of which holds only its own number."""

    spark: SparkSession
    partitions: int

    def frame(self) -> DataFrame:
        return self.spark.range(0, self.partitions, 1, self.partitions)


def run_errands(
    context: "SparkContext", errands: Sequence[tuple[Errands, Opener]]
) -> list[tuple[str, int, bytes]]:
    """The rows that their DataFrames would give, without the second that a query takes to plan."""
    openers = [opener for _, opener in errands]
    turns = [(which, n) for which, (own, _) in enumerate(errands) for n in range(own.partitions)]

    def run(turn: tuple[int, int]) -> Iterator[tuple[str, int, bytes]]:
        which, number = turn
        for kind, table, bucket in openers[which]([pa.record_batch([[number]], ["id"])]):
            yield kind, bucket, to_buffer(table).to_pybytes()

    return context.parallelize(turns, len(turns)).flatMap(run).collect()


def context_of(spark: SparkSession) -> "SparkContext | None":
    try:
        return spark.sparkContext
    except Exception:  # Spark Connect has no context, and each version says so its own way
        return None
