"""Runs the pipeline's own stages and tasks in this process, so that most tests need no JVM.

Only the transport is replaced. tests/test_spark.py checks that Spark gives the same results.
"""

import json
import pickle
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from linkage import Job, link, run_job
from linkage.spark.post import Post
from linkage.storage.shelf import arrow_schema
from udfs.parcel_files import decoded, fetch_parcels
from udfs.parcels import gather, unwrap, wrap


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
        tables = [
            decoded(table) for partition in self.partitions for table in task(iter(partition))
        ]
        if not tables:
            return arrow_schema(columns).empty_table()
        return pa.concat_tables(tables).rename_columns(list(columns))


class MemoryFiled(MemoryPost):
    def __init__(self, spark, receipts, sorter):
        super().__init__([list(fetch_parcels(receipts[start::2])) for start in range(2)])
        self.receipts = receipts


def run(settings, tables, partitions=1, slots=2, **options):
    """`link` on Arrow tables. The result's pairs and clusters are Arrow tables too."""
    with without_spark(partitions, slots):
        return link(Job.parse(settings), frames(tables), **options)


def run_into(folder, settings, tables, partitions=1, slots=2, **options):
    """`run_job` on Arrow tables. Gives what the folder holds, if the run went to the end."""
    with without_spark(partitions, slots):
        summary = run_job(None, Job.parse(settings), folder, sources=frames(tables), **options)
    return summary and published(folder)


def published(folder):
    names = [name for name in ("pairs", "clusters", "cluster_changes") if (folder / name).exists()]
    return SimpleNamespace(
        summary=json.loads((folder / "summary.json").read_text()),
        model=(folder / "model.json").read_text(),
        **{name: pq.read_table(folder / name) for name in names},
    )


def frames(tables):
    return {name: SimpleNamespace(table=t, sparkSession=None) for name, t in tables.items()}


@contextmanager
def without_spark(partitions, slots):
    """A DataFrame is a list of Arrow tables."""

    def select_text(layout, source, frame):
        names = [source.id, *(f.columns.get(source.name, n) for n, f in layout.columns.items())]
        text = pa.table(
            [frame.table[n].cast(pa.string()) for n in names], list(map(str, range(len(names))))
        )
        return [text.take(rows) for rows in np.array_split(np.arange(len(text)), partitions)]

    replaced = {
        "linkage.standardise.shards.select_text": select_text,
        "linkage.pipeline.slots": lambda _: slots,
        "linkage.storage.shelf.Filed": MemoryFiled,
        "linkage.increment.previous.Previous.clusters": lambda run: [
            pq.read_table(f"{run.folder}/clusters")
        ],
        "linkage.read.scans._SCANS": (),
    }
    with ExitStack() as patches:
        patches.enter_context(patch.multiple(Post, of=MemoryPost.of, join=MemoryPost.join))
        for name, stand_in in replaced.items():
            patches.enter_context(patch(name, stand_in))
        yield
