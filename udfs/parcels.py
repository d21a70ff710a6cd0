"""Arrow tables as single binary values.

Spark handles a row at a time, at about a microsecond a cell. A parcel holds thousands of records
in one cell, so Spark shuffles and stores them at the speed of a memory copy.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

BATCH_BYTES = 16 << 20
PARCEL_ROWS = 250_000


class Parcel(NamedTuple):
    kind: str
    table: pa.Table
    bucket: int = 0


Task = Callable[[Iterator[Parcel]], Iterable[Parcel]]
Opener = Callable[[Iterable[pa.RecordBatch]], Iterable[Parcel]]


def scatter(kind: str, table: pa.Table, buckets: np.ndarray) -> Iterator[Parcel]:
    """Address each row of a table to its bucket."""
    for bucket, rows in rows_by_bucket(buckets):
        yield Parcel(kind, table.take(rows), bucket)


def rows_by_bucket(buckets: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each bucket's row numbers, in pieces small enough for a parcel."""
    sizes = np.bincount(buckets)
    # NumPy sorts 16-bit integers by radix, several times faster.
    order = np.argsort(buckets.astype(np.uint16 if len(sizes) < 2**16 else np.int32), kind="stable")
    ends = np.cumsum(sizes)
    for bucket in np.flatnonzero(sizes):
        for start in range(ends[bucket] - sizes[bucket], ends[bucket], PARCEL_ROWS):
            yield int(bucket), order[start : min(start + PARCEL_ROWS, ends[bucket])]


def pieces(kind: str, table: pa.Table) -> Iterator[Parcel]:
    """A table of any size as parcels that stay where they are."""
    for start in range(0, len(table), PARCEL_ROWS):
        yield Parcel(kind, table.slice(start, PARCEL_ROWS))


def merged(parcels: Iterable[Parcel]) -> Iterator[Parcel]:
    """Small parcels with no address, joined by kind: later steps pay for each one."""
    held: dict[str, list[pa.Table]] = defaultdict(list)
    sizes: dict[str, int] = defaultdict(int)
    for kind, table, _ in parcels:
        held[kind].append(table)
        sizes[kind] += table.nbytes
        if sizes[kind] >= BATCH_BYTES:
            del sizes[kind]
            yield Parcel(kind, pa.concat_tables(held.pop(kind)).combine_chunks())
    for kind, tables in held.items():
        yield Parcel(kind, pa.concat_tables(tables).combine_chunks())


def fill_tables(
    batches: Iterable[pa.RecordBatch], most_rows: int, most_bytes: int
) -> Iterator[pa.Table]:
    """Spark's small batches, joined until a table reaches either size."""
    held: list[pa.RecordBatch] = []
    rows = size = 0
    for batch in batches:
        held.append(batch)
        rows, size = rows + len(batch), size + batch.nbytes
        if rows >= most_rows or size >= most_bytes:
            yield pa.Table.from_batches(held)
            held, rows, size = [], 0, 0
    if rows:
        yield pa.Table.from_batches(held)


def gather(parcels: Iterable[Parcel]) -> dict[str, pa.Table]:
    """One table for each kind of parcel that arrived."""
    tables = defaultdict(list)
    for parcel in parcels:
        tables[parcel.kind].append(parcel.table)
    return {kind: pa.concat_tables(tables.pop(kind)) for kind in list(tables)}


def wrap(parcels: Iterable[Parcel]) -> Iterator[pa.RecordBatch]:
    """Rows of (kind, bucket, payload), in batches of bounded size."""
    rows: list[tuple[str, int, bytes]] = []
    size = 0
    for parcel in parcels:
        rows.append((parcel.kind, parcel.bucket, to_buffer(parcel.table).to_pybytes()))
        size += len(rows[-1][2])
        if size >= BATCH_BYTES:
            yield _batch(rows)
            rows, size = [], 0
    if rows:
        yield _batch(rows)


def unwrap(batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
    for batch in batches:
        for kind, bucket, payload in zip(*batch.columns, strict=True):
            yield Parcel(kind.as_py(), from_bytes(payload.as_py()), bucket.as_py())


def to_buffer(table: pa.Table) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue()


def from_bytes(payload: bytes) -> pa.Table:
    return pa.ipc.open_stream(payload).read_all()


def _batch(rows: list[tuple[str, int, bytes]]) -> pa.RecordBatch:
    kinds, buckets, payloads = zip(*rows, strict=True)
    columns = [pa.array(kinds), pa.array(buckets, pa.int32()), pa.array(payloads, pa.binary())]
    return pa.RecordBatch.from_arrays(columns, ["kind", "bucket", "payload"])
