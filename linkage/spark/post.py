"""Running executor tasks over DataFrames of parcels (see udfs/parcels.py)."""

import math
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple, TypeVar

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from linkage.spark.branches import Batches, Branch, Errands, context_of, run_errands
from linkage.spark.partitions import tickets_for
from udfs.parcel_files import Receipt, decoded, fetch_parcels
from udfs.parcels import Opener, Parcel, Task, from_bytes, gather

FILED_BYTES_A_TASK = 256 << 20
RowTask = Callable[[Iterator[Parcel]], Iterable[pa.Table]]
Hand = TypeVar("Hand")


class Post:
    """Parcels spread over the cluster. With a `sorter` to file them, `deliver` needs no shuffle."""

    def __init__(self, *branches: Branch, sorter: "Keep | None" = None) -> None:
        self._branches, self.sorter = branches, sorter

    @property
    def branches(self) -> tuple[Branch, ...]:
        return self._branches

    @cached_property
    def frame(self) -> DataFrame:
        return reduce(lambda a, b: a.union(b), (branch.frame() for branch in self.branches))

    @classmethod
    def of(cls, rows: DataFrame, task: Opener) -> "Post":
        """From an ordinary DataFrame."""
        return Post(Batches(rows, task))

    @classmethod
    def fetched(
        cls, spark: SparkSession, hands: Sequence[Hand], fetch: Callable[[Hand], Iterable[Parcel]]
    ) -> "Post":
        """A partition for each hand, whose task fetches its own input."""
        return Post(Errands(spark, len(hands), lambda number: fetch(hands[number])))

    @classmethod
    def join(cls, *posts: "Post") -> "Post":
        filed = [post for post in posts if isinstance(post, Filed)]
        sorter = posts[0].sorter if all(post.sorter for post in posts) else None
        if len(filed) == len(posts):
            return Filed(filed[0].spark, [r for post in filed for r in post.receipts], sorter)
        return Post(*(branch for post in posts for branch in post.branches), sorter=sorter)

    def only(self, *kinds: str) -> "Post":
        return Post(*(branch.only(kinds) for branch in self.branches), sorter=self.sorter)

    def map(self, task: Task) -> "Post":
        """Run a task on the parcels of each partition."""
        return Post(*(branch.then(task) for branch in self.branches), sorter=self.sorter)

    def deliver(self, buckets: int) -> "Post":
        """Shuffle, so that all the parcels of a bucket are in one partition."""
        if self.sorter:
            return self.sorter(self).deliver(buckets)
        if buckets == 1:
            return Post(Batches(self.frame.repartition(1)))
        tickets = F.from_json(F.lit(str(tickets_for(buckets))), "array<int>")
        return Post(Batches(self.frame.repartition(buckets, tickets[F.col("bucket")])))

    def stored(self) -> "Post":
        """Computed once, on first use, and kept on the executors' disks until released."""
        # Spark would take an earlier run's cache for the same plan, though the files have changed.
        unique = self.frame.where(F.col("kind") != uuid.uuid4().hex)
        return Post(Batches(unique.persist(StorageLevel.DISK_ONLY)))

    def release(self) -> None:
        self.frame.unpersist()

    def collect(self) -> dict[str, pa.Table]:
        """For summaries of bounded size only."""
        errands = [branch for branch in self.branches if isinstance(branch, Errands)]
        context = len(errands) == len(self.branches) and context_of(errands[0].spark)
        rows = run_errands(context, errands) if context else self.frame.collect()
        return gather(Parcel(kind, from_bytes(bytes(payload))) for kind, _, payload in rows)

    def rows(self, task: RowTask, columns: dict[str, str]) -> DataFrame:
        """An ordinary DataFrame, from a task that yields Arrow tables with columns _0, _1, ..."""
        schema = ", ".join(f"_{number} {kind}" for number, kind in enumerate(columns.values()))

        def pack(parcels: Iterable[Parcel]) -> Iterator[pa.RecordBatch]:
            for table in task(iter(parcels)):
                yield from decoded(table).to_batches(max_chunksize=100_000)

        frames = (branch.frame(pack, schema) for branch in self.branches)
        return reduce(lambda a, b: a.union(b), frames).toDF(*columns)


Keep = Callable[[Post], Post]  # stores a post until the run is over


class Filed(Post):
    """Parcels in files that the driver and every task can open, and Spark need not touch."""

    def __init__(
        self, spark: SparkSession, receipts: Sequence[Receipt], sorter: Keep | None
    ) -> None:
        self.spark, self.receipts, self.sorter = spark, receipts, sorter

    @property
    def branches(self) -> tuple[Branch, ...]:
        largest_first = sorted(self.receipts, key=lambda receipt: -receipt.size)
        size = sum(receipt.size for receipt in self.receipts)
        tasks = min(buckets_for(size, FILED_BYTES_A_TASK, slots(self.spark)), len(self.receipts))
        return self._dealt([largest_first[task::tasks] for task in range(tasks)] or [[]]).branches

    def only(self, *kinds: str) -> "Post":
        return Filed(self.spark, [r for r in self.receipts if r.kind in kinds], self.sorter)

    def deliver(self, buckets: int) -> "Post":
        hands: list[list[Receipt]] = [[] for _ in range(buckets)]
        for receipt in self.receipts:
            hands[receipt.bucket % buckets].append(receipt)
        return self._dealt(hands)

    def release(self) -> None:
        """The files belong to whoever put them there."""

    def collect(self) -> dict[str, pa.Table]:
        return gather(fetch_parcels(self.receipts))

    def _dealt(self, hands: list[list[Receipt]]) -> Post:
        return Post(*Post.fetched(self.spark, hands, fetch_parcels).branches, sorter=self.sorter)


class Rows(NamedTuple):
    """A table for users, still to be made from its parcels."""

    post: Post
    task: RowTask
    columns: dict[str, str]

    def frame(self) -> DataFrame:
        return self.post.rows(self.task, self.columns)


@dataclass(frozen=True)
class Tallied:
    """A stage's parcels, with the "tally" that each of its tasks made."""

    stored: Post
    tasks: list[dict[str, Any]]

    def total(self, name: str) -> float:
        return sum(task[name] for task in self.tasks)


def tallies(stored: Post) -> list[dict[str, Any]]:
    found = stored.only("tally").collect()
    return found["tally"].to_pylist() if found else []


def slots(spark: SparkSession) -> int:
    """How many tasks can run at once. Results never depend on it."""
    context = context_of(spark)
    return context.defaultParallelism if context else os.cpu_count() or 1


def buckets_for(amount: float, most_each: float, slots: int) -> int:
    """Enough buckets to bound each one's share, in whole waves of tasks. Small work gets few."""
    needed = math.ceil(amount / most_each)
    return (
        math.ceil(needed / slots) * slots
        if needed >= slots
        else min(slots, math.ceil(16 * amount / most_each) or 1)
    )
