"""Joining a run's clusters to the truth, and counting pairs from the sizes of groups."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.glimpse import text_tables
from udfs.hashing import bucket_of, hash_strings, mix, number_hashes
from udfs.parcels import Parcel, gather, scatter

SIDES = ("clusters", "truth")
COLUMNS = pa.schema(dict.fromkeys(["source", "record_id", "label"], pa.string()))
# What the two records of a pair share: nothing, a cluster, an entity, or both.
KINDS = ("all", "linked", "matching", "right")


def by_record(side: str, buckets: int, batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
    """Address one side's (source, id, label) so that each record meets its other side."""
    for text in text_tables(batches):
        table = text.rename_columns(COLUMNS.names)
        yield from scatter(side, table, bucket_of(_hashes(table["record_id"]), buckets))


def join_sides(buckets: int, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    """The "faults" of each side; or else each kind's groups, addressed by what they share."""
    arrived = gather(parcels)
    sides = [arrived.get(side, COLUMNS.empty_table()) for side in SIDES]
    both = pa.concat_tables(sides)
    sources, ids = (_numbers(both[name]) for name in ("source", "record_id"))
    records, distinct = number_hashes(sources * len(both) + ids)
    numbers = np.split(records, [len(sides[0])])
    faults = [_faults(*own, len(distinct)) for own in zip(sides, numbers, strict=True)]
    yield Parcel("faults", pa.Table.from_pylist(faults).append_column("side", [SIDES]))
    if any(count for own in faults for count in own.values()):
        return
    source, cluster, entity = np.zeros((3, len(distinct)), np.uint64)
    source[numbers[0]], cluster[numbers[0]] = (_hashes(sides[0][c]) for c in ("source", "label"))
    entity[numbers[1]] = _hashes(sides[1]["label"])
    keys = np.zeros_like(source), cluster, entity, mix(cluster) ^ entity
    for kind, key in zip(KINDS, keys, strict=True):
        ones = np.ones(len(key), np.int64)
        groups = _summed(pa.table({"key": key, "source": source, "size": ones}), "key", "source")
        yield from scatter(kind, groups, bucket_of(groups["key"].to_numpy(), buckets))


def count_pairs(parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    """The pairs of each kind: all of them, and those within a source."""
    for kind, table in gather(parcels).items():
        if kind in KINDS:
            within = _summed(table, "key", "source")
            table = pa.table({"all": [_pairs(_summed(within, "key"))], "within": [_pairs(within)]})
        yield Parcel(kind, table)


def _faults(side: pa.Table, numbers: np.ndarray, records: int) -> dict[str, int]:
    rows = np.bincount(numbers, minlength=records)
    no_source, no_id, no_label = (pc.equal(column, "").to_numpy() for column in side.columns)
    found = {"no_key": no_source | no_id, "repeated": rows > 1, "no_label": no_label}
    return {name: int(flags.sum()) for name, flags in (found | {"lacking": rows == 0}).items()}


def _hashes(texts: pa.ChunkedArray) -> np.ndarray:
    return hash_strings(texts.combine_chunks())


def _numbers(texts: pa.ChunkedArray) -> np.ndarray:
    return texts.combine_chunks().dictionary_encode().indices.to_numpy().astype(np.int64)


def _summed(groups: pa.Table, *by: str) -> pa.Table:
    sums = groups.group_by(list(by), use_threads=False).aggregate([("size", "sum")])
    return sums.select([*by, "size_sum"]).rename_columns([*by, "size"])


def _pairs(groups: pa.Table) -> int:
    sizes = groups["size"].to_numpy()
    return int((sizes * (sizes - 1) // 2).sum())
