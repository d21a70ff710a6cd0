"""Runs the pipeline's own stages and tasks in this process, so that most tests need no JVM.

Only the transport is replaced. tests/test_spark.py checks that Spark gives the same results.
"""

import pickle
from collections import defaultdict
from contextlib import ExitStack
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pyarrow as pa

from linkage import Job, link
from linkage.spark.post import Post
from udfs.parcels import gather, unwrap, wrap

TYPES = {
    "string": pa.string(),
    "double": pa.float64(),
    "bigint": pa.int64(),
    "array<string>": pa.list_(pa.string()),
}


class MemoryPost:
    def __init__(self, partitions):
        self.partitions = partitions

    @classmethod
    def of(cls, partitions, task):
        return cls([list(task(iter(table.to_batches()))) for table in partitions])

    @classmethod
    def join(cls, *posts):
        return cls([partition for post in posts for partition in post.partitions])

    def only(self, *kinds):
        return MemoryPost([[p for p in part if p.kind in kinds] for part in self.partitions])

    def map(self, task):
        task = pickle.loads(pickle.dumps(task))
        return MemoryPost([list(task(unwrap(wrap(part)))) for part in self.partitions])

    def deliver(self, buckets):
        arrived = defaultdict(list)
        for parcel in (parcel for partition in self.partitions for parcel in partition):
            arrived[parcel.bucket if buckets > 1 else 0].append(parcel)
        assert all(0 <= bucket < buckets for bucket in arrived)
        return MemoryPost([arrived[bucket] for bucket in range(buckets)])

    def stored(self):
        return self

    def release(self):
        pass

    def collect(self):
        return gather(parcel for partition in self.partitions for parcel in partition)

    def rows(self, task, columns):
        tables = [table for partition in self.partitions for table in task(iter(partition))]
        if not tables:
            return pa.schema({name: TYPES[kind] for name, kind in columns.items()}).empty_table()
        return pa.concat_tables(tables).rename_columns(list(columns))


def run(settings, tables, partitions=1, slots=2):
    """`link` on Arrow tables. The result's pairs and clusters are Arrow tables too."""

    def select_text(layout, source, frame):
        names = [source.id, *(f.columns.get(source.name, n) for n, f in layout.columns.items())]
        text = pa.table(
            [frame.table[n].cast(pa.string()) for n in names], list(map(str, range(len(names))))
        )
        return [text.take(rows) for rows in np.array_split(np.arange(len(text)), partitions)]

    with ExitStack() as patches:
        patches.enter_context(patch.multiple(Post, of=MemoryPost.of, join=MemoryPost.join))
        patches.enter_context(patch("linkage.standardise.shards.select_text", select_text))
        patches.enter_context(patch("linkage.pipeline.slots", lambda _: slots))
        frames = {name: SimpleNamespace(table=t, sparkSession=None) for name, t in tables.items()}
        return link(Job.parse(settings), frames)
