"""Finding the donors nearest to a record, and one whose values repair it."""

import numpy as np

from udfs.edit.rows import Rows, record_passes
from udfs.jit import compiled


@compiled
def nearest_donors(
    donors: np.ndarray, record: np.ndarray, kept: np.ndarray, count: int
) -> np.ndarray:
    """The nearest first, by the `kept` fields. `donors` is (fields, donors), scaled as `record`."""
    nearest, least = np.empty(count, np.int64), np.full(count, np.inf, np.float32)
    for donor, distance in enumerate(_distances(donors, record, kept)):
        if distance < least[-1]:
            at = min(donor, count - 1)
            while at and distance < least[at - 1]:
                nearest[at], least[at] = nearest[at - 1], least[at - 1]
                at -= 1
            nearest[at], least[at] = donor, distance
    return nearest[: donors.shape[1]]


@compiled
def _distances(donors: np.ndarray, record: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Each field adds at most 1, so that one wild value does not pick the donor."""
    most, distances = np.float32(1), np.zeros(donors.shape[1], np.float32)
    for field in np.flatnonzero(kept):
        value, values = record[field], donors[field]
        for donor in range(len(distances)):
            gap = abs(values[donor] - value)
            distances[donor] += gap if gap < most else most  # NaN counts as far
    return distances


@compiled
def first_fit(
    rows: Rows, record: np.ndarray, kept: np.ndarray, donors: np.ndarray, order: np.ndarray
) -> int:
    """The first donor in `order` whose values for the other fields make the record pass, or -1."""
    candidate = record.copy()
    for donor in order:
        for field in range(len(record)):
            candidate[field] = record[field] if kept[field] else donors[donor, field]
        if record_passes(rows, candidate):
            return donor
    return -1
