"""Running executor tasks over DataFrames of parcels (see udfs/parcels.py)."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from udfs.parcels import Parcel, Task, from_bytes, gather, unwrap, wrap

SCHEMA = "kind string, bucket int, payload binary"
RowTask = Callable[[Iterator[Parcel]], Iterable[pa.Table]]


@dataclass(frozen=True)
class Post:
    """Parcels spread over the cluster."""

    frame: DataFrame

    @classmethod
    def of(
        cls, rows: DataFrame, task: Callable[[Iterable[pa.RecordBatch]], Iterable[Parcel]]
    ) -> "Post":
        """From an ordinary DataFrame."""
        return cls(rows.mapInArrow(lambda batches: wrap(task(batches)), SCHEMA))

    @classmethod
    def join(cls, *posts: "Post") -> "Post":
        return cls(reduce(lambda a, b: a.union(b), (post.frame for post in posts)))

    def only(self, *kinds: str) -> "Post":
        return Post(self.frame.where(F.col("kind").isin(*kinds)))

    def map(self, task: Task) -> "Post":
        """Run a task on the parcels of each partition."""
        return Post(self.frame.mapInArrow(lambda batches: wrap(task(unwrap(batches))), SCHEMA))

    def deliver(self, buckets: int) -> "Post":
        """Shuffle, so that all the parcels of a bucket are in one partition."""
        if buckets == 1:
            return Post(self.frame.repartition(1))
        tickets = F.from_json(F.lit(str(_tickets(buckets))), "array<int>")
        return Post(self.frame.repartition(buckets, tickets[F.col("bucket")]))

    def stored(self) -> "Post":
        """Computed once, on first use, and kept on the executors' disks until released."""
        return Post(self.frame.persist(StorageLevel.DISK_ONLY))

    def release(self) -> None:
        self.frame.unpersist()

    def collect(self) -> dict[str, pa.Table]:
        """For summaries of bounded size only."""
        rows = self.frame.select("kind", "payload").collect()
        return gather(Parcel(kind, from_bytes(bytes(payload))) for kind, payload in rows)

    def rows(self, task: RowTask, columns: dict[str, str]) -> DataFrame:
        """An ordinary DataFrame, from a task that yields Arrow tables with columns _0, _1, ..."""

        def batches(arrived: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for table in task(unwrap(arrived)):
                yield from table.to_batches(max_chunksize=100_000)

        schema = ", ".join(f"_{number} {kind}" for number, kind in enumerate(columns.values()))
        return self.frame.mapInArrow(batches, schema).toDF(*columns)


def slots(spark: SparkSession) -> int:
    """How many tasks can run at once. Results never depend on it."""
    try:
        return spark.sparkContext.defaultParallelism
    except Exception:  # Spark Connect has no context, and each version says so its own way
        return os.cpu_count() or 1


def _tickets(buckets: int) -> list[int]:
    """For each partition, an integer that Spark's hash partitioning sends there.

    Hashing the bucket numbers themselves would leave a third of the partitions empty and others
    with several buckets. If Spark changed its hash, only that balance would be lost.
    """
    tickets = np.arange(32 * buckets + 1000, dtype=np.uint32)
    partitions, first = np.unique(_murmur3(tickets) % buckets, return_index=True)
    found = dict(zip(partitions.tolist(), first.tolist(), strict=True))
    return [found.get(partition, 0) for partition in range(buckets)]


def _murmur3(numbers: np.ndarray) -> np.ndarray:
    """Spark's `hash()` of 32-bit integers."""
    bits = numbers * np.uint32(0xCC9E2D51)
    bits = (bits << 15 | bits >> 17) * np.uint32(0x1B873593) ^ np.uint32(42)
    bits = (bits << 13 | bits >> 19) * np.uint32(5) + np.uint32(0xE6546B64) ^ np.uint32(4)
    bits = (bits ^ bits >> 16) * np.uint32(0x85EBCA6B)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE35)
    return (bits ^ bits >> 16).view(np.int32)


def buckets_for(amount: float, most_each: float, slots: int) -> int:
    """Enough buckets to bound each one's share, in whole waves of tasks. Small work gets few."""
    needed = math.ceil(amount / most_each)
    return (
        math.ceil(needed / slots) * slots
        if needed >= slots
        else min(slots, math.ceil(16 * amount / most_each) or 1)
    )
