"""Standardised records in memory, and packed for travel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.hashing import GOLDEN, hash_cells, hash_strings, number_hashes
from udfs.jit import compiled

# Cleaning removes control characters, so no value holds the separator.
SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Column:
    """Each record's value as an index into the distinct values, so work is done once a value."""

    codes: np.ndarray
    values: pa.Array  # an empty string stands for missing

    @classmethod
    def encode(cls, strings: pa.Array) -> "Column":
        encoded = strings.fill_null("").dictionary_encode()
        return cls(encoded.indices.to_numpy(), encoded.dictionary)

    @classmethod
    def gather(cls, encoded: pa.ChunkedArray, rows: np.ndarray) -> "Column":
        """Some rows of chunks that each have a dictionary of their own."""
        dictionaries = [chunk.dictionary for chunk in encoded.chunks]
        starts = np.cumsum([0, *map(len, dictionaries)], dtype=np.int32)
        codes = [c.indices.to_numpy() + at for c, at in zip(encoded.chunks, starts, strict=False)]
        used = cls(np.concatenate(codes), pa.concat_arrays(dictionaries)).take(rows)
        distinct = cls.encode(used.values)
        return cls(distinct.codes.take(used.codes), distinct.values)

    def take(self, rows: np.ndarray) -> "Column":
        """Some rows, with only the values that they have."""
        codes, used = renumber(self.codes.take(rows), len(self.values))
        return Column(codes, self.values.take(used))

    @cached_property
    def hashes(self) -> np.ndarray:
        """The hash of each distinct value."""
        return hash_strings(self.values)


@dataclass(frozen=True)
class Records:
    sources: np.ndarray  # int8: each record's source, by its position in the job
    ids: pa.Array
    columns: tuple[Column, ...]  # the fields, then columns that only keys use

    def __len__(self) -> int:
        return len(self.sources)

    def to_table(self) -> pa.Table:
        encoded = (pa.DictionaryArray.from_arrays(c.codes, c.values) for c in self.columns)
        columns = {str(number): column for number, column in enumerate(encoded)}
        return pa.table({"source": self.sources, "id": self.ids, **columns})

    @classmethod
    def from_table(cls, table: pa.Table) -> "Records":
        sources, ids, *encoded = (column.combine_chunks() for column in table.columns)
        columns = tuple(Column(c.indices.to_numpy(), c.dictionary) for c in encoded)
        return cls(sources.to_numpy(), ids, columns)

    @classmethod
    def gather(cls, table: pa.Table, rows: np.ndarray) -> "Records":
        """Some rows of several tables that were joined."""
        sources, ids, *encoded = table.columns
        columns = tuple(Column.gather(column, rows) for column in encoded)
        return cls(sources.to_numpy().take(rows), ids.combine_chunks().take(rows), columns)

    def take(self, rows: np.ndarray) -> "Records":
        columns = tuple(column.take(rows) for column in self.columns)
        return Records(self.sources.take(rows), self.ids.take(rows), columns)

    def pack(self, rows: np.ndarray | slice = slice(None)) -> pa.Table:
        """One string a record, for a table that holds a few records from each of many shards."""
        cells = [column.values.take(column.codes[rows]) for column in self.columns]
        ids = self.ids[rows] if isinstance(rows, slice) else self.ids.take(rows)
        values = pc.binary_join_element_wise(*cells, SEPARATOR)
        return pa.table({"source": self.sources[rows], "id": ids, "values": values})

    @classmethod
    def unpack(cls, packed: pa.Table, width: int) -> "Records":
        joined = packed["values"].combine_chunks()
        hashes, bounds = hash_cells(joined, ord(SEPARATOR), width)
        data = joined.buffers()[2] or pa.py_buffer(b"")
        # Every other string of this array is a cell.
        cells = pa.StringArray.from_buffers(len(bounds) - 1, pa.py_buffer(bounds), data)
        columns = tuple(
            Column(codes, cells.take(2 * (examples * width + number)))
            for number, (codes, examples) in enumerate(map(number_hashes, hashes))
        )
        return cls(packed["source"].to_numpy(), packed["id"].combine_chunks(), columns)


@compiled
def renumber(numbers: np.ndarray, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct numbers, all below `limit`, as they first appear; and list them."""
    places, renumbered = np.zeros(limit, np.int32), np.empty(len(numbers), np.int32)
    distinct, count = np.empty(min(limit, len(numbers)) + 1, np.int32), 0
    for row in range(len(numbers)):
        number = np.uint32(numbers[row])
        distinct[count], new = number, places[number] == 0
        count += new
        places[number] += new * count
        renumbered[row] = places[number] - 1
    return renumbered, distinct[:count]


def record_keys(sources: np.ndarray, ids: pa.Array | pa.ChunkedArray, salt: int) -> np.ndarray:
    """A positive int64 for each (source, id). The census proves that no two records share one."""
    if isinstance(ids, pa.ChunkedArray):
        ids = ids.combine_chunks()
    hashes = hash_strings(ids, salt) + sources.astype(np.uint64) * GOLDEN
    return (hashes >> np.uint64(1)).view(np.int64)
