"""Sending records to their blocks: all of them for scoring, or a sample for training."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.block.keys import Pass, pass_keys
from udfs.block.seats import make_seats, take_side
from udfs.hashing import bucket_of, mix, uniform
from udfs.parcels import Parcel, rows_by_bucket
from udfs.records import Records, record_keys


class Seating(NamedTuple):
    rows: np.ndarray
    seats: np.ndarray
    buckets: np.ndarray


class Tiling(NamedTuple):
    """A pass's largest blocks. Each is cut into strata, and every two strata make a tile."""

    keys: np.ndarray
    strata: np.ndarray
    first_tile: np.ndarray  # tiles are dealt to the buckets in turn


@dataclass(frozen=True)
class Routes:
    passes: tuple[Pass, ...]
    tilings: tuple[Tiling, ...]
    buckets: int

    def __call__(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        for parcel in parcels:
            records = Records.from_table(parcel.table)
            keys = pass_keys(records, self.passes)
            seatings = [s for n in range(len(keys)) for s in self._seat(records, n, keys[n])]
            yield from _dispatch(records, seatings)

    def _seat(self, records: Records, number: int, keys: np.ndarray) -> Iterator[Seating]:
        tiling = self.tilings[number]
        large = _find(keys, tiling.keys)
        rows = np.flatnonzero((keys != 0) & (large < 0))
        seats = make_seats(keys[rows], number, records.sources[rows])
        yield Seating(rows, seats, bucket_of(keys[rows], self.buckets))

        rows = np.flatnonzero(large >= 0)
        strata = tiling.strata[large[rows]]
        own = record_keys(records.sources[rows], records.ids.take(rows), 0) % strata
        # A record goes to one tile for each stratum, its own included.
        other = np.arange(strata.sum()) - np.repeat(np.cumsum(strata) - strata, strata)
        rows, own = np.repeat(rows, strata), np.repeat(own, strata)
        low, high = np.minimum(own, other), np.maximum(own, other)
        tile = high * (high + 1) // 2 + low
        seats = make_seats(mix(keys[rows] + tile.astype(np.uint64)), number, records.sources[rows])
        seats = np.where(own == other, seats, take_side(seats, own > other))
        yield Seating(rows, seats, (tiling.first_tile[large[rows]] + tile) % self.buckets)


@dataclass(frozen=True)
class SampleRoutes:
    """Gives each pair of a pass one chance in `thinning`, and adds blocks of random records."""

    passes: tuple[Pass, ...]
    thinning: tuple[int, ...]
    large_keys: tuple[np.ndarray, ...]
    random_rates: np.ndarray  # (sources,) share of the records that join a random block
    random_blocks: int
    buckets: int

    def __call__(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        for parcel in parcels:
            records = Records.from_table(parcel.table)
            own, keys = (
                record_keys(records.sources, records.ids, 0),
                pass_keys(records, self.passes),
            )
            seatings = [self._seat(records, own, n, keys[n]) for n in range(len(keys))]
            yield from _dispatch(records, [*seatings, self._seat_at_random(records, own)])

    def _seat(self, records: Records, own: np.ndarray, number: int, keys: np.ndarray) -> Seating:
        # Small blocks are taken whole or not at all. That would make the sample lumpy for large
        # ones, so their records are drawn one by one.
        rate, large = 1 / self.thinning[number], _find(keys, self.large_keys[number]) >= 0
        drawn = uniform(np.where(large, own.view(np.uint64), keys), number)
        rows = np.flatnonzero((keys != 0) & (drawn < np.where(large, np.sqrt(rate), rate)))
        seats = make_seats(keys[rows], number, records.sources[rows])
        return Seating(rows, seats, bucket_of(keys[rows], self.buckets))

    def _seat_at_random(self, records: Records, own: np.ndarray) -> Seating:
        number = len(self.passes)
        rows = np.flatnonzero(uniform(own, number) < self.random_rates[records.sources])
        block = bucket_of(mix(own[rows], number + 1), self.random_blocks)
        return Seating(
            rows, make_seats(mix(block), number, records.sources[rows]), block % self.buckets
        )


def _find(keys: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Each key's position, or -1."""
    return pc.index_in(keys, value_set=pa.array(among)).fill_null(-1).to_numpy()


def _dispatch(records: Records, seatings: list[Seating]) -> Iterator[Parcel]:
    """Each bucket gets a record once, however many seats it has there."""
    rows, seats, buckets = (np.concatenate(part) for part in zip(*seatings, strict=True))
    order = np.argsort(rows, kind="stable")
    rows, seats, buckets = rows[order], seats[order], buckets[order]
    new = np.diff(rows, prepend=-1) != 0
    packed, rows = records.pack(rows[new]), np.cumsum(new) - 1
    for bucket, chosen in rows_by_bucket(buckets):
        starts = np.flatnonzero(np.diff(rows[chosen], prepend=-1))
        offsets = np.append(starts, len(chosen)).astype(np.int32)
        own_seats = pa.ListArray.from_arrays(offsets, seats[chosen])
        table = packed.take(rows[chosen[starts]]).append_column("seats", own_seats)
        yield Parcel("seated", table, bucket)
