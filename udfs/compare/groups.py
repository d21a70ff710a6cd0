"""Counting the records of each subgroup: all of them, and those that are linked."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from udfs.block.derivations import DERIVATIONS, derived_hashes
from udfs.block.parts import KeyPart
from udfs.hashing import hash_strings
from udfs.parcels import Parcel
from udfs.records import Column, Records

MOST_GROUPS = 1000  # of one column. A task lists one more than this at most, which shows an excess.


@dataclass(frozen=True)
class GroupCounter:
    """Runs a task that emits shards, and adds the sizes of each shard's "groups"."""

    task: Callable[[Iterable[pa.RecordBatch]], Iterable[Parcel]]
    parts: tuple[KeyPart, ...]

    def __call__(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
        for parcel in self.task(batches):
            yield parcel
            if parcel.kind == "shard" and self.parts:
                records = Records.from_table(parcel.table)
                for number, part in enumerate(self.parts):
                    yield Parcel("groups", _sizes(records, number, part))


def _sizes(records: Records, number: int, part: KeyPart) -> pa.Table:
    column = records.columns[part.column]
    if part.derivation:
        function, argument = part.derivation
        derived = Column.encode(DERIVATIONS[function](column.values, argument))
        column = Column(derived.codes[column.codes], derived.values)
    sizes = np.bincount(column.codes)
    listed = np.flatnonzero(sizes)[: MOST_GROUPS + 1]
    labels = column.values.take(listed)
    return pa.table(
        {
            "part": np.full(len(listed), number),
            "source": np.full(len(listed), records.sources[0]),
            "key": hash_strings(labels).view(np.int64),
            "label": labels,
            "records": sizes[listed],
        }
    )


def group_keys(
    records: Records, rows: np.ndarray, parts: tuple[KeyPart, ...], side: str
) -> dict[str, np.ndarray]:
    """The columns by which one end of each kept pair tells its groups."""
    keys = {}
    for number, part in enumerate(parts):
        column = records.columns[part.column]
        hashes = derived_hashes(column, part.derivation).view(np.int64)
        keys[f"key_group{number}_{side}"] = hashes[column.codes[rows]]
    return keys
