"""Telling which records have changed, by a 64-bit digest of each one's source, id and raw text."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.hashing import bucket_of, hash_strings, mix
from udfs.parcels import BATCH_BYTES, PARCEL_ROWS, Parcel, fill_tables, gather, pieces, scatter
from udfs.records import Records, record_keys


@dataclass(frozen=True)
class Digesting:
    """Runs a task on batches of (id, columns...), and emits their "digests" too."""

    task: Callable[[Iterable[pa.RecordBatch]], Iterable[Parcel]]
    source: int
    wanted: np.ndarray | None = None  # the keys of the only records to take

    def __call__(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
        held: list[pa.Table] = []

        def noted() -> Iterator[pa.RecordBatch]:
            for table in fill_tables(batches, PARCEL_ROWS, BATCH_BYTES):
                if self.wanted is not None:
                    table = table.filter(among(_keys(table, self.source), self.wanted))
                if len(table):
                    held.append(digest(table, self.source))
                    yield from table.to_batches()

        for parcel in self.task(noted()):
            yield parcel
            if held:
                yield Parcel("digests", pa.concat_tables(held).combine_chunks())
                held.clear()


def digest(text: pa.Table, source: int) -> pa.Table:
    keys = _keys(text, source)
    digests = keys.view(np.uint64)
    for column in text.columns[1:]:
        digests = mix(digests ^ np.concatenate([hash_strings(chunk) for chunk in column.chunks]))
    sources = np.full(len(keys), source, np.int8)
    return pa.table({"digest": digests.view(np.int64), "key": keys, "source": sources})


def send_present(batches: Iterable[pa.RecordBatch], source: int, buckets: int) -> Iterator[Parcel]:
    for text in fill_tables(batches, PARCEL_ROWS, BATCH_BYTES):
        table = digest(text, source)
        yield from scatter("present", table, bucket_of(table["digest"].to_numpy(), buckets))


def sum_digests(batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
    for text in fill_tables(batches, PARCEL_ROWS, BATCH_BYTES):
        yield Parcel("sums", pa.table({"sum": [digest(text, 0)["digest"].to_numpy().sum()]}))


def send_earlier(parcels: Iterator[Parcel], sources: list[int], buckets: int) -> Iterator[Parcel]:
    for _, table, _ in parcels:
        if len(table) and table["source"][0].as_py() in sources:
            yield from scatter("earlier", table, bucket_of(table["digest"].to_numpy(), buckets))


def find_differences(parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    """The records that have "arrived", those that have "left", and the "sizes" of both.

    A row that is now there twice has arrived, so that its repeated id comes to light.
    """
    found, nothing = gather(parcels), np.zeros(0, np.int64)
    present, earlier = (
        found[kind]["digest"].to_numpy() if kind in found else nothing
        for kind in ("present", "earlier")
    )
    # With the side in its last bit, an unchanged record sorts as two consecutive numbers.
    present, earlier = present | 1, earlier & ~1
    both = np.sort(np.concatenate([present, earlier]))
    paired = np.concatenate([[False], both[:-1] ^ both[1:] == 1, [False]])
    odd = both[~(paired[:-1] | paired[1:])[: len(both)]]
    sizes = {}
    for kind, side, digests in (("arrived", "present", present), ("left", "earlier", earlier)):
        rows = np.flatnonzero(among(digests, odd))
        sizes[kind] = [len(rows)]
        if len(rows):
            yield from pieces(kind, found[side].select(["key", "source"]).take(rows))
    yield Parcel("sizes", pa.table(sizes))


def without_records(
    parcels: Iterator[Parcel], left: np.ndarray, arrived: np.ndarray
) -> Iterator[Parcel]:
    """Shards and digests without the keys that left. One that stays and arrived is "repeated"."""
    for kind, table, _ in parcels:
        stays = ~among(keys_of(table), left)
        if kind == "digests" and among(table["key"].to_numpy()[stays], arrived).any():
            yield Parcel("repeated", pa.table({"found": [True]}))
        if stays.all():
            yield Parcel(kind, table)
        elif stays.any():
            yield Parcel(kind, _subset(table, stays) if kind == "shard" else table.filter(stays))


def keys_of(table: pa.Table, side: str = "") -> np.ndarray:
    if f"key{side}" in table.column_names:
        return table[f"key{side}"].to_numpy()
    return record_keys(table[f"source{side}"].to_numpy(), table[f"id{side}"], 0)


def among(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """As `np.isin`, for hashes. Most are turned away by one look at a table of flags."""
    bits = (16 * len(wanted)).bit_length()
    seen = np.zeros(1 << bits, np.bool_)
    seen[wanted & (1 << bits) - 1] = True
    found = seen[keys & (1 << bits) - 1]
    found[found] = pc.is_in(keys[found], pa.array(wanted)).to_numpy(zero_copy_only=False)
    return found


def _keys(text: pa.Table, source: int) -> np.ndarray:
    ids = pc.utf8_trim_whitespace(text.column(0).fill_null(""))
    return record_keys(np.full(len(ids), source, np.int8), ids, 0)


def _subset(shard: pa.Table, rows: np.ndarray) -> pa.Table:
    """A deleted record's values must leave the dictionaries too."""
    return Records.from_table(shard).take(np.flatnonzero(rows)).to_table()
