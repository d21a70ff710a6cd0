"""Partitions and the work still to be done on them, which will run as one Python task each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from udfs.parcels import Opener, Parcel, Task, to_buffer, unwrap, wrap

if TYPE_CHECKING:  # Spark Connect's client has none
    from pyspark import SparkContext

SCHEMA = "kind string, bucket int, payload binary"
Packer = Callable[[Iterable[Parcel]], Iterator[pa.RecordBatch]]


class Batches(NamedTuple):
    """The partitions of a DataFrame, which Spark brings to the tasks."""

    rows: DataFrame
    opener: Opener = unwrap

    def then(self, task: Task) -> "Batches":
        opener = self.opener
        return Batches(self.rows, lambda batches: task(iter(opener(batches))))

    def only(self, kinds: Sequence[str]) -> "Batches":
        if self.opener is unwrap:
            return Batches(self.rows.where(F.col("kind").isin(*kinds)))
        return self.then(_of_kinds(kinds))

    def frame(self, pack: Packer | None = None, schema: str = SCHEMA) -> DataFrame:
        """Rows of parcels, or what `pack` makes of them."""
        opener, close = self.opener, pack or wrap
        if opener is unwrap and pack is None:
            return self.rows
        return self.rows.mapInArrow(lambda batches: close(opener(batches)), schema)


class Errands(NamedTuple):
    """Tasks that fetch their own input, and need nothing from Spark but a place to run."""

    spark: SparkSession
    partitions: int
    run: Callable[[int], Iterable[Parcel]]  # takes the number of a partition

    def then(self, task: Task) -> "Errands":
        run = self.run
        return self._replace(run=lambda number: task(iter(run(number))))

    def only(self, kinds: Sequence[str]) -> "Errands":
        return self.then(_of_kinds(kinds))

    def frame(self, pack: Packer | None = None, schema: str = SCHEMA) -> DataFrame:
        run = self.run

        def opener(batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
            for number in [number for batch in batches for number in batch.column(0).to_pylist()]:
                yield from run(number)

        numbers = self.spark.range(0, self.partitions, 1, self.partitions)
        return Batches(numbers, opener).frame(pack, schema)


Branch = Batches | Errands


def run_errands(
    context: "SparkContext", errands: Sequence[Errands]
) -> list[tuple[str, int, bytes]]:
    """The rows that their DataFrames would give, without the second that a query takes to plan."""
    runs = [own.run for own in errands]
    turns = [(which, n) for which, own in enumerate(errands) for n in range(own.partitions)]

    def run(turn: tuple[int, int]) -> Iterator[tuple[str, int, bytes]]:
        which, number = turn
        for kind, table, bucket in runs[which](number):
            yield kind, bucket, to_buffer(table).to_pybytes()

    return context.parallelize(turns, len(turns)).flatMap(run).collect()


def context_of(spark: SparkSession) -> "SparkContext | None":
    try:
        return spark.sparkContext
    except Exception:  # Spark Connect has no context, and each version says so its own way
        return None


def _of_kinds(kinds: Sequence[str]) -> Task:
    return lambda parcels: (parcel for parcel in parcels if parcel.kind in kinds)
