"""A hashed sample of the records, and the pairs that a key would make, estimated from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from udfs.hashing import uniform
from udfs.intrinsics import popcount
from udfs.jit import compiled
from udfs.parcels import Parcel
from udfs.records import Records, record_keys

SALT = 101  # not that of the training sample


@dataclass(frozen=True)
class Draw:
    rates: np.ndarray  # (sources,) the share of records to take
    most_a_shard: int  # reached only if an id is repeated, which the census will refuse

    def __call__(self, shards: Iterator[Parcel]) -> Iterator[Parcel]:
        for shard in shards:
            records = Records.from_table(shard.table)
            drawn = uniform(record_keys(records.sources, records.ids, 0), SALT)
            rows = np.flatnonzero(drawn < self.rates[records.sources])
            yield Parcel("drawn", records.pack(rows[: self.most_a_shard]))


@compiled
def count_common(sets: np.ndarray, among: np.ndarray) -> np.ndarray:
    """(sets,) how many of the bits of (words,) `among` each row of (sets, words) uint32 has."""
    counts = np.zeros(len(sets), np.int64)
    for row in range(len(sets)):
        for word in range(len(among)):
            counts[row] += popcount(np.uint32(sets[row, word] & among[word]))  # type: ignore
    return counts


@compiled
def count_sharing(keys: np.ndarray, sources: np.ndarray, source_count: int) -> np.ndarray:
    """(sources, sources) the pairs that share a key other than 0, by earlier and later source."""
    size = 2
    while size < 2 * len(keys):
        size *= 2
    held, members = np.zeros(size, np.uint64), np.zeros((size, source_count), np.int32)
    pairs = np.zeros((source_count, source_count), np.int64)
    for row in range(len(keys)):
        key = keys[row]
        if key == 0:
            continue
        slot = np.int64(key & np.uint64(size - 1))
        while held[slot] != 0 and held[slot] != key:
            slot = (slot + 1) & (size - 1)
        for source in range(source_count):
            pairs[source, sources[row]] += members[slot, source]
        held[slot] = key
        members[slot, sources[row]] += 1
    return pairs
