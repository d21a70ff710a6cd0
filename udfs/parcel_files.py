"""Parcels and results in Parquet files that the tasks write and read themselves.

Each attempt at a task writes files of its own, and only those that it reports are ever used. So a
retried or killed task can neither lose nor repeat a row.
"""

import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from udfs.parcels import Parcel, from_bytes, to_buffer

SCHEMA = pa.schema({"kind": pa.string(), "bucket": pa.int32(), "payload": pa.binary()})


class Receipt(NamedTuple):
    """Where one parcel is."""

    kind: str
    bucket: int
    file: str
    row_group: int
    size: int


def file_parcels(parcels: Iterator[Parcel], folder: str) -> Iterator[Parcel]:
    """Write a file for each kind, with a row group for each parcel, and emit the "receipts"."""
    receipts: list[Receipt] = []
    latest: dict[str, Receipt] = {}
    writers: dict[str, pq.ParquetWriter] = {}
    with ExitStack() as stack:
        for kind, table, bucket in parcels:
            if kind not in latest:
                latest[kind] = Receipt(kind, bucket, _new_name(folder), -1, 0)
                writers[kind] = stack.enter_context(
                    pq.ParquetWriter(
                        latest[kind].file,
                        SCHEMA,
                        compression="none",
                        use_dictionary=False,
                        write_statistics=["kind"],
                    )
                )
            payload, (_, _, file, row_group, _) = to_buffer(table), latest[kind]
            writers[kind].write_table(pa.table([[kind], [bucket], _cell(payload)], schema=SCHEMA))
            latest[kind] = Receipt(kind, bucket, file, row_group + 1, len(payload))
            receipts.append(latest[kind])
    if receipts:
        yield Parcel("receipts", pa.Table.from_pylist([r._asdict() for r in receipts]))


def fetch_parcels(receipts: Iterable[Receipt]) -> Iterator[Parcel]:
    # Opening a file parses a footer that lists all its parcels, so each is opened once.
    by_file: dict[str, list[Receipt]] = {}
    for receipt in receipts:
        by_file.setdefault(receipt.file, []).append(receipt)
    for file, own in by_file.items():
        with pq.ParquetFile(file) as opened:
            for kind, bucket, _, row_group, _ in own:
                row = opened.read_row_group(row_group, ["payload"], use_threads=False)
                yield Parcel(kind, from_bytes(row["payload"][0].as_buffer()), bucket)


def file_rows(
    parcels: Iterator[Parcel],
    task: Callable[[Iterator[Parcel]], Iterable[pa.Table]],
    schema: pa.Schema,
    name: str,
    folder: str,
) -> Iterator[Parcel]:
    """Write a task's rows as an ordinary Parquet file, and report it under `name`."""
    file, writer = _new_name(folder), None
    with ExitStack() as stack:
        for table in filter(len, task(parcels)):
            table = table.rename_columns(schema.names)
            coded = [field for field in table.schema if pa.types.is_dictionary(field.type)]
            own = pa.schema({field.name: field.type for field in [*schema, *coded]})
            # Without Arrow's own schema in the file, a dictionary reads back as plain text.
            options = {"use_dictionary": [field.name for field in coded], "store_schema": False}
            writer = writer or stack.enter_context(pq.ParquetWriter(file, own, **options))
            writer.write_table(table.cast(own))
    if writer:
        yield Parcel(name, pa.table({"file": [file]}))


def decoded(table: pa.Table) -> pa.Table:
    """With the values of any dictionary written out, as Spark needs them."""
    columns = (
        c.cast(c.type.value_type) if pa.types.is_dictionary(c.type) else c for c in table.columns
    )
    return pa.table(list(columns), table.column_names)


def _new_name(folder: str) -> str:
    return f"{folder}/part-{uuid.uuid4().hex}.parquet"


def _cell(payload: pa.Buffer) -> pa.Array:
    """A column of one value, without copying it."""
    offsets = pa.py_buffer(np.array([0, len(payload)], np.int32))
    return pa.Array.from_buffers(pa.binary(), 1, [None, offsets, payload])
