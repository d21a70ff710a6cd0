"""Putting parcels and results in folders of Parquet files.

On a mounted disk the tasks do it themselves, which spares Spark's row-by-row writer and a second
job to read back the tallies. Behind a URI only Spark has the connectors and the credentials.
"""

import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from linkage.spark.branches import SCHEMA, Batches, context_of
from linkage.spark.post import Filed, Post, Rows
from linkage.storage import Storage, escape, storage_for
from linkage.storage.local import LocalStorage
from udfs.parcel_files import Receipt, file_parcels, file_rows

INDEX = "_parcels.json"
DONE = "_SUCCESS"
# What is made from a larger post takes Spark's shuffle, which is compressed.
MOST_SORTED_BYTES = 4 << 30
ROOM_TO_SORT = 16  # times a post's size must be free, as each record is sent to many blocks
ARROW_TYPES = {
    "string": pa.string(),
    "double": pa.float64(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "boolean": pa.bool_(),
    "array<string>": pa.list_(pa.string()),
}
# Parquet's writer looks at a row group's size only every hundred rows, and a parcel is megabytes.
FOR_PARCELS = {
    "parquet.page.size.row.check.min": "1",
    "parquet.page.size.row.check.max": "1",
    "parquet.block.size": str(32 << 20),
    "parquet.enable.dictionary": "false",
}


@dataclass(frozen=True)
class SparkShelf:
    spark: SparkSession
    storage: Storage
    sorted_bytes: list[int] = field(default_factory=list)  # of each shuffle that Spark did not see

    def put(self, post: Post, folder: str) -> Post:
        """Compute a post into a new folder."""
        post.frame.write.options(**FOR_PARCELS).parquet(folder)
        self.storage.write(f"{folder}/{DONE}", b"")
        return self._read(folder)

    def get(self, folder: str) -> Post | None:
        """None if the folder is not whole."""
        return self._read(folder) if self.storage.exists(f"{folder}/{DONE}") else None

    def write_tables(self, tables: Mapping[str, Rows], folder: str) -> None:
        def write(name: str) -> None:
            tables[name].frame().write.parquet(f"{folder}/{name}")

        with ThreadPoolExecutor() as threads:
            list(threads.map(write, tables))

    def _read(self, folder: str) -> Post:
        return Post(Batches(self.spark.read.schema(SCHEMA).parquet(escape(folder))))


@dataclass(frozen=True)
class MountedShelf(SparkShelf):
    scratch: str | None = None  # parcels may pass through here in place of a shuffle

    def put(self, post: Post, folder: str) -> Post:
        _make_private_folder(folder)
        if isinstance(post, Filed):
            receipts = [r._replace(file=_shared(r.file, folder)) for r in post.receipts]
        else:
            found = post.map(partial(file_parcels, folder=folder)).collect()
            receipts = [Receipt(**row) for row in found["receipts"].to_pylist()] if found else []
        index = {
            "files": {Path(r.file).name: os.path.getsize(r.file) for r in receipts},
            "parcels": [r._replace(file=Path(r.file).name) for r in receipts],
        }
        Path(folder, INDEX).write_text(json.dumps(index))
        Path(folder, DONE).touch()
        return self._filed(receipts)

    def get(self, folder: str) -> Post | None:
        if not Path(folder, INDEX).exists():  # it may have been written through a file: URI
            return super().get(folder)
        try:
            index = json.loads(Path(folder, INDEX).read_text())
            if any(Path(folder, f).stat().st_size != size for f, size in index["files"].items()):
                return None
        except (FileNotFoundError, ValueError):
            return None
        receipts = (Receipt(*parcel) for parcel in index["parcels"])
        return self._filed([r._replace(file=f"{folder}/{r.file}") for r in receipts])

    def write_tables(self, tables: Mapping[str, Rows], folder: str) -> None:
        attempts = f"{folder}/_attempts"
        os.makedirs(attempts)
        schemas = {name: arrow_schema(rows.columns) for name, rows in tables.items()}
        writes = (
            post.map(partial(file_rows, task=task, schema=schemas[n], name=n, folder=attempts))
            for n, (post, task, _) in tables.items()
        )
        written = Post.join(*writes).collect()
        for name, schema in schemas.items():
            os.makedirs(f"{folder}/{name}")
            if name in written:
                for number, file in enumerate(written[name]["file"].to_pylist()):
                    os.replace(file, f"{folder}/{name}/part-{number:05}.parquet")
            else:
                empty = f"{folder}/{name}/part-00000.parquet"
                pq.write_table(schema.empty_table(), empty, store_schema=False)
            Path(folder, name, DONE).touch()

    def _filed(self, receipts: list[Receipt]) -> Post:
        size = sum(receipt.size for receipt in receipts)
        sortable = self.scratch and size <= MOST_SORTED_BYTES
        if sortable and receipts:
            sortable = size * ROOM_TO_SORT <= shutil.disk_usage(receipts[0].file).free
        return Filed(self.spark, receipts, self._sort if sortable else None)

    def _sort(self, post: Post) -> Post:
        filed = self.put(post, f"{self.scratch}/{uuid.uuid4().hex}")
        assert isinstance(filed, Filed)
        self.sorted_bytes.append(sum(receipt.size for receipt in filed.receipts))
        filed.sorter = self._sort
        return filed


def shelf_for(spark: SparkSession, path: str, scratch: str | None = None) -> SparkShelf:
    """On one machine, files in `scratch` are quicker than copying through the JVM and back."""
    storage = storage_for(spark, path)
    if not isinstance(storage, LocalStorage):
        return SparkShelf(spark, storage)
    return MountedShelf(spark, storage, scratch=scratch if on_one_machine(spark) else None)


def on_one_machine(spark: SparkSession) -> bool:
    context = context_of(spark)
    return bool(context and re.fullmatch(r"local(\[.*\])?", str(context.master)))


def arrow_schema(columns: Mapping[str, str]) -> pa.Schema:
    return pa.schema({name: ARROW_TYPES[kind] for name, kind in columns.items()})


def _make_private_folder(folder: str) -> None:
    """Parcels hold records, so only those who may write here, as the executors must, may read."""
    os.makedirs(folder)
    mode = stat.S_IMODE(os.stat(folder).st_mode)
    for may_write, everything in ((stat.S_IWGRP, stat.S_IRWXG), (stat.S_IWOTH, stat.S_IRWXO)):
        if not mode & may_write:
            mode &= ~everything
    with suppress(OSError):  # a mounted object store has no modes
        os.chmod(folder, mode)


def _shared(file: str, folder: str) -> str:
    """The same file in another folder. These files never change, so a hard link will do."""
    target = f"{folder}/{Path(file).name}"
    if not os.path.exists(target):
        try:
            os.link(file, target)
        except OSError:  # another disk, or one without links
            shutil.copyfile(file, target)
    return target
