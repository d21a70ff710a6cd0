"""The executors' part in breaking up components that are too large for a task."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from udfs.hashing import uniform
from udfs.parcels import Parcel, gather
from udfs.resolve.labelled import pair_hashes

Strength = Callable[[pa.Table], np.ndarray]  # of each edge, in bits above the link threshold


def find_giants(parcels: Iterator[Parcel], most_edges: int) -> Iterator[Parcel]:
    if (sizes := gather(parcels).get("sizes")) is not None:
        totals = sizes.group_by("node").aggregate([("edges", "sum")])
        yield Parcel("giants", totals.filter(totals["edges_sum"].to_numpy() > most_edges))


@dataclass(frozen=True)
class Giants:
    names: np.ndarray
    strength: Strength

    def sample(self, parcels: Iterator[Parcel], rate: float) -> Iterator[Parcel]:
        for _, edges, _ in parcels:
            chosen = self._hold(edges) & (uniform(pair_hashes(edges), 1) < rate)
            yield Parcel("strengths", pa.table({"strength": self._untied(edges)[chosen]}))

    def cut(self, parcels: Iterator[Parcel], bar: float) -> Iterator[Parcel]:
        """Pass on ordinary components' "edges", and part the giants' into "strong" and "weak"."""
        for _, edges, bucket in parcels:
            giant, strong = self._hold(edges), self._untied(edges) > bar
            yield Parcel("edges", edges.filter(~giant), bucket)
            for kind, chosen in (("strong", giant & strong), ("weak", giant & ~strong)):
                if chosen.any():
                    yield Parcel(kind, edges.drop_columns("key_component").filter(chosen))

    def _hold(self, edges: pa.Table) -> np.ndarray:
        return np.isin(edges["key_component"].to_numpy(), self.names)

    def _untied(self, edges: pa.Table) -> np.ndarray:
        return self.strength(edges) + uniform(pair_hashes(edges), 0) / 1024
