"""Counting the patterns of a sample of pairs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from udfs.block.keys import shared_passes
from udfs.block.parts import is_plain
from udfs.compare.levels import Group
from udfs.compare.sweep import Blocks, Compared, Sweeper
from udfs.hashing import hash_rows, number_hashes, uniform
from udfs.parcels import Parcel, gather

MOST_PATTERNS = 120_000  # from all the buckets together


@dataclass(frozen=True)
class PatternCounter:
    """Emits rows of (states..., scope, found), with the pairs that each stands for."""

    sweeper: Sweeper
    thinning: tuple[int, ...]
    buckets: int

    def __call__(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        seated = gather(parcels).get("seated")
        if seated is None:
            return
        blocks, fields = self.sweeper.open(seated), len(self.sweeper.fields.comparisons)
        stands_for = np.array([*self.thinning, 1], np.float64)
        tables = [(np.zeros((0, fields + 2), np.uint16), np.zeros(0))]
        for batch in self.sweeper.compare(blocks):
            rows = np.column_stack([batch.states, batch.scopes, self._found(blocks, batch)])
            tables.append(add_up(rows.astype(np.uint16), stands_for[batch.passes]))
        rows, counts = self._thin(*add_up(*map(np.concatenate, zip(*tables, strict=True))))
        patterns = pa.FixedSizeListArray.from_arrays(rows.ravel(), fields + 2)
        yield Parcel("patterns", pa.table({"pattern": patterns, "count": counts}))

    def _found(self, blocks: Blocks, batch: Compared) -> np.ndarray:
        """0 for a random pair. Else a bit for each pass, if the states cannot tell; or just 1."""
        passes = self.sweeper.passes
        if all(map(is_plain, passes)):
            return batch.passes < len(passes)
        return shared_passes(blocks.keys, passes, batch.left, batch.right)

    def _thin(self, rows: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Keep an unbiased sample of a long table, favouring patterns that agree on much."""
        most = MOST_PATTERNS / self.buckets
        if len(rows) <= most:
            return rows, counts
        comparisons = self.sweeper.fields.comparisons
        close = sum(c.state_groups[rows[:, f]] <= Group.NEAR for f, c in enumerate(comparisons))
        priority = np.where(rows[:, -1], counts / min(self.thinning), counts) * 2.0**close
        cut = 1.0
        while np.minimum(priority / cut, 1).sum() > most:
            cut *= 1.25
        chance = np.minimum(priority / cut, 1)
        # The count is hashed too, so that buckets do not all drop the same patterns.
        kept = uniform(hash_rows(rows), int(counts.sum()) % 2**32) < chance
        return rows[kept], counts[kept] / chance[kept]


def add_up(rows: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows, each with the sum of its counts."""
    numbers, example = number_hashes(hash_rows(rows))
    # Of no rows, bincount gives integers, which would not join the other buckets' counts.
    return rows[example], np.bincount(numbers, counts).astype(np.float64)
