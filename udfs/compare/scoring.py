"""Weighing the pairs of a bucket, and emitting the few that are worth keeping."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.block.seats import count_pairs
from udfs.compare.screen import Bounds
from udfs.compare.sweep import Blocks, Compared, Sweeper
from udfs.compare.weights import Weights, weigh_above
from udfs.parcels import Parcel, gather
from udfs.records import record_keys


@dataclass(frozen=True)
class Scorer:
    """Emits "edges", the kept pairs, and one "tally" a bucket.

    The first `match_keys` passes are deterministic, and their pairs are always kept.
    """

    sweeper: Sweeper
    weights: Weights
    bounds: Bounds
    floors: np.ndarray  # (scopes,) the least weight worth keeping
    match_keys: int
    salt: int
    with_values: bool  # clustering needs the records themselves
    with_non_links: bool

    def __call__(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        seated = gather(parcels).get("seated")
        if seated is not None:
            started = time.perf_counter()
            yield from self.score(self.sweeper.open(seated), started)

    def score(self, blocks: Blocks, started: float) -> Iterator[Parcel]:
        rectangles = blocks.rectangles
        weigh_all = self.with_non_links or self.match_keys
        needed = np.full_like(self.floors, -np.inf) if weigh_all else self.floors
        owned = compared = kept = 0
        kernel_seconds, resumed = 0.0, time.perf_counter()
        for batch in self.sweeper.compare(blocks, self.bounds):
            weights = weigh_above(self.weights, batch.states, batch.scopes, needed)
            keep = (weights >= self.floors[batch.scopes]) | (batch.passes < self.match_keys)
            owned, compared, kept = owned + batch.owned, compared + len(keep), kept + keep.sum()
            kernel_seconds += time.perf_counter() - resumed
            for kind, chosen in (("edges", keep), ("non-links", ~keep & self.with_non_links)):
                if chosen.any():
                    yield Parcel(kind, self._edges(blocks, batch, weights, np.flatnonzero(chosen)))
            resumed = time.perf_counter()
        by_pass = np.zeros(len(self.sweeper.passes), np.int64)
        np.add.at(by_pass, rectangles.passes, count_pairs(rectangles))
        tally = {"candidates": owned, "compared": compared, "kept": int(kept), "by_pass": by_pass}
        tally |= {"kernel_seconds": kernel_seconds, "seconds": time.perf_counter() - started}
        yield Parcel("tally", pa.Table.from_pylist([tally]))

    def _edges(
        self, blocks: Blocks, batch: Compared, weights: np.ndarray, rows: np.ndarray
    ) -> pa.Table:
        records, left, right = blocks.records, batch.left[rows], batch.right[rows]
        later = pc.greater(records.ids.take(left), records.ids.take(right))
        source_l, source_r = records.sources[left], records.sources[right]
        turn = np.where(
            source_l == source_r, later.to_numpy(zero_copy_only=False), source_l > source_r
        )
        columns: dict[str, object] = {}
        for side, ends in (("l", np.where(turn, right, left)), ("r", np.where(turn, left, right))):
            sources, ids = records.sources[ends], records.ids.take(ends)
            columns |= {f"source_{side}": sources, f"id_{side}": ids}
            columns[f"key_{side}"] = record_keys(sources, ids, self.salt)
            if self.with_values:
                columns[f"values_{side}"] = records.pack(ends)["values"]
        shared = (blocks.keys[:, left] == blocks.keys[:, right]) & (blocks.keys[:, left] != 0)
        columns["passes"] = (1 << np.arange(len(shared), dtype=np.int32)) @ shared
        columns["weight"] = weights[rows]
        for field, comparison in enumerate(self.sweeper.fields.comparisons):
            columns[f"level_{field}"] = comparison.level_of(batch.states[rows, field]).astype(
                np.uint8
            )
        return pa.table(columns)
