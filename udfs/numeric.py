"""Between Arrow columns and NumPy matrices, and adding up named arrays."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from udfs.parcels import PARCEL_ROWS, Parcel, fill_tables

DOUBLE = pa.float64()
MOST_GROUPS = 10_000
CHUNK_BYTES = 32 << 20

Sums = dict[str, np.ndarray]
Kernel = Callable[[Iterable[pa.RecordBatch]], Iterator[Sums]]


def as_matrix(lists: pa.Array, width: int) -> np.ndarray:
    """A column of lists of one length as a matrix, with NaN for null."""
    return lists.flatten().to_numpy(zero_copy_only=False).reshape(-1, width)


def side_by_side(columns: Sequence[pa.Array]) -> np.ndarray:
    """Numeric columns as a matrix, with NaN for null."""
    return np.array([column.to_numpy(zero_copy_only=False) for column in columns]).T


def as_lists(rows: Sequence[np.ndarray | None], item: pa.DataType = DOUBLE) -> pa.Array:
    return pa.array([None if row is None else row.tolist() for row in rows], pa.list_(item))


def first_of_run(keys: np.ndarray) -> np.ndarray:
    """For each of the sorted keys, the position of the first that equals it."""
    return np.maximum.accumulate(np.arange(len(keys)) * (keys != np.roll(keys, 1)))


def chunks(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Spark's small batches as tables that are worth splitting into parcels."""
    return (table.combine_chunks() for table in fill_tables(batches, PARCEL_ROWS, CHUNK_BYTES))


def total(parts: Iterable[Sums]) -> Sums:
    """Add up the arrays of each name, flattened. Gives up once there are too many names."""
    sums: Sums = {}
    for part in parts:
        for name, array in part.items():
            sums[name] = sums.get(name, 0) + np.ravel(array)
        if len(sums) > MOST_GROUPS:
            break
    return sums


def sum_rows(kernel: Kernel, batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
    return _posted(total(kernel(batches)))


def sum_parcels(kernel: Kernel, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    return sum_rows(kernel, (batch for parcel in parcels for batch in parcel.table.to_batches()))


def merge_sums(parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    return _posted(total(read_sums(parcel.table) for parcel in parcels))


def read_sums(table: pa.Table) -> Sums:
    named = zip(table["name"].to_pylist(), table["sums"], strict=True)
    return {name: sums.values.to_numpy() for name, sums in named}


def _posted(sums: Sums) -> Iterator[Parcel]:
    if sums:
        yield Parcel("sums", pa.table({"name": list(sums), "sums": list(sums.values())}))
