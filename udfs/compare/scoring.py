"""Weighing the pairs of a bucket, and emitting the few that are worth keeping."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from udfs.compare.edges import EdgeWriter
from udfs.compare.hopes import Bounds
from udfs.compare.sweep import Blocks, Sweeper
from udfs.compare.weights import Weights, weigh_above
from udfs.parcels import Parcel, gather, merged


@dataclass(frozen=True)
class Scorer:
    """Emits "edges", the kept pairs, and one "tally" a bucket.

    The first `match_keys` passes are deterministic, and their pairs are always kept.
    """

    writer: EdgeWriter
    weights: Weights
    bounds: Bounds
    floors: np.ndarray  # (scopes,) the least weight worth keeping
    match_keys: int
    with_non_links: bool

    @property
    def sweeper(self) -> Sweeper:
        return self.writer.sweeper

    def __call__(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        seated = gather(parcels).get("seated")
        if seated is not None:
            started = time.perf_counter()
            yield from merged(self.score(self.sweeper.open(seated), started))

    def score(self, blocks: Blocks, started: float) -> Iterator[Parcel]:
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
                    pairs = (of[chosen] for of in (batch.left, batch.right, batch.states, weights))
                    yield Parcel(kind, self.writer.table(blocks.records, blocks.keys, *pairs))
            resumed = time.perf_counter()
        sizes = {"candidates": owned, "compared": compared, "kept": int(kept)}
        times = {"kernel_seconds": kernel_seconds, "seconds": time.perf_counter() - started}
        yield Parcel("tally", pa.Table.from_pylist([sizes | times]))
