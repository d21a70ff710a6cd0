"""Between Arrow columns and NumPy matrices."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa

DOUBLE = pa.float64()


def as_matrix(lists: pa.Array, width: int) -> np.ndarray:
    """A column of lists of one length as a matrix, with NaN for null."""
    return lists.flatten().to_numpy(zero_copy_only=False).reshape(-1, width)


def side_by_side(columns: Sequence[pa.Array]) -> np.ndarray:
    """Numeric columns as a matrix, with NaN for null."""
    return np.column_stack([column.to_numpy(zero_copy_only=False) for column in columns])


def as_lists(rows: Sequence[np.ndarray | None], item: pa.DataType = DOUBLE) -> pa.Array:
    return pa.array([None if row is None else row.tolist() for row in rows], pa.list_(item))


def named_sums(sums: Mapping[str, np.ndarray]) -> pa.RecordBatch:
    """Arrays of any shape, flattened, for Spark to add up by name."""
    flat = as_lists([np.ravel(array) for array in sums.values()])
    return pa.record_batch([pa.array(list(sums), pa.string()), flat], ["name", "sums"])


def total(batches: Iterable[pa.RecordBatch]) -> dict[str, np.ndarray]:
    """Add up `named_sums` in this process."""
    sums: dict[str, np.ndarray] = {}
    for row in (row for batch in batches for row in batch.to_pylist()):
        sums[row["name"]] = sums.get(row["name"], 0) + np.array(row["sums"])
    return sums
