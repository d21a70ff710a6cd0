"""Packing seated records into a parcel for each bucket."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from udfs.jit import compiled
from udfs.parcels import PARCEL_ROWS, Parcel
from udfs.records import Records


class Seating(NamedTuple):
    rows: np.ndarray
    seats: np.ndarray
    buckets: np.ndarray


def dispatch(records: Records, seatings: list[Seating], buckets: int) -> Iterator[Parcel]:
    """Each bucket gets a record once, however many seats it has there."""
    if not seatings:
        return
    rows, seats, addresses = (
        np.concatenate(part, dtype=kind)
        for part, kind in zip(zip(*seatings, strict=True), ("i4", "i8", "i4"), strict=True)
    )
    copies, offsets, seats, bounds = _sort(rows, seats, addresses, len(records), buckets)
    for bucket in range(buckets):
        for start in range(bounds[bucket], bounds[bucket + 1], PARCEL_ROWS):
            end = min(start + PARCEL_ROWS, bounds[bucket + 1])
            own = offsets[start : end + 1]
            lists = pa.ListArray.from_arrays(own - own[0], seats[own[0] : own[-1]])
            table = records.take(copies[start:end]).to_table().append_column("seats", lists)
            yield Parcel("seated", table, bucket)


@compiled
def _sort(
    rows: np.ndarray, seats: np.ndarray, addresses: np.ndarray, records: int, buckets: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Two counting sorts, by record and then by bucket. A copy is a record in a bucket.

    Returns each copy's record; where its seats start; the seats; and where each bucket's copies
    start.
    """
    row_ends, next_seat = np.zeros(records + 1, np.int32), np.zeros(buckets + 1, np.int64)
    for seat in range(len(rows)):
        row_ends[rows[seat] + 1] += 1
        next_seat[addresses[seat] + 1] += 1
    for row in range(records):
        row_ends[row + 1] += row_ends[row]
    by_row = np.empty(len(rows), np.int32)
    for seat in range(len(rows)):
        by_row[row_ends[rows[seat]]] = seat
        row_ends[rows[seat]] += 1

    next_seat = np.cumsum(next_seat)
    owners, ordered, start = np.empty(len(rows), np.int32), np.empty_like(seats), 0
    for row in range(records):
        for seat in by_row[start : row_ends[row]]:
            at = next_seat[addresses[seat]]
            owners[at], ordered[at], next_seat[addresses[seat]] = row, seats[seat], at + 1
        start = row_ends[row]

    offsets, bounds = np.empty(len(rows) + 1, np.int32), np.zeros(buckets + 1, np.int64)
    copies = start = 0
    for bucket in range(buckets):
        last = -1
        for at in range(start, next_seat[bucket]):
            row = owners[at]
            owners[copies], offsets[copies] = row, at
            copies, last = copies + (row != last), row
        start, bounds[bucket + 1] = next_seat[bucket], copies
    offsets[copies] = len(rows)
    return owners[:copies], offsets[: copies + 1], ordered, bounds
