"""BigMatch: a few records are held in memory for every pass, and the rest stream past once."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from udfs.block.index import BlockIndex
from udfs.block.routing import Routes
from udfs.block.seats import take_side
from udfs.compare.scoring import Scorer
from udfs.parcels import Parcel, merged
from udfs.records import Records


@dataclass(frozen=True)
class BigMatch:
    """Scores the pairs between the held records and each shard, where the shard is."""

    scorer: Scorer
    routes: Routes  # without tiles
    held: pa.Table  # as in a shard

    def __call__(self, shards: Iterator[Parcel]) -> Iterator[Parcel]:
        held = Records.from_table(self.held)
        table, (all_rows, all_seats) = held.to_table(), self._seats(held, False)

        @cache
        def facing(source: int) -> tuple[np.ndarray, np.ndarray, BlockIndex]:
            """The held seats that a source's records can meet."""
            sought = self.scorer.sweeper.scopes.between[held.sources[all_rows], source] >= 0
            return all_rows[sought], all_seats[sought], BlockIndex(all_seats[sought])

        for shard in shards:
            started, records = time.perf_counter(), Records.from_table(shard.table)
            held_rows, held_seats, index = facing(int(records.sources[0]))
            rows, seats = self._seats(records, True)
            hit = index.may_hold(seats)
            rows, seats = rows[hit], seats[hit]
            met = BlockIndex(seats).may_hold(held_seats)
            blocks = self.scorer.sweeper.meet(
                pa.concat_tables([table, shard.table]),
                np.append(held_rows[met], rows + len(held)),
                np.append(held_seats[met], seats),
            )
            yield from merged(self.scorer.score(blocks, started))

    def _seats(self, records: Records, streamed: bool) -> tuple[np.ndarray, np.ndarray]:
        seatings = list(self.routes.seatings(records))
        rows = np.concatenate([np.zeros(0, np.int64), *(seating.rows for seating in seatings)])
        seats = np.concatenate([np.zeros(0, np.int64), *(seating.seats for seating in seatings)])
        return rows, take_side(seats, np.array(streamed))


def shards_of(sources: frozenset[int], shards: Iterator[Parcel]) -> Iterator[Parcel]:
    """Each shard holds records of one source."""
    return (shard for shard in shards if shard.table["source"][0].as_py() in sources)
