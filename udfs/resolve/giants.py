"""The executors' part in giving each edge a component that is small enough for a task.

The search is made on *bare* edges, of keys, strength and grade, so whole ones travel only once.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.hashing import bucket_of, number_hashes, uniform
from udfs.parcels import Parcel, gather, pieces, scatter
from udfs.resolve.contraction import renamed
from udfs.resolve.hubs import Hubs
from udfs.resolve.labelled import pair_hashes


class Assessor(Protocol):
    def strength(self, edges: pa.Table) -> np.ndarray:
        """In bits above the link threshold."""

    def grade(self, edges: pa.Table) -> np.ndarray:
        """One of those in hubs.py."""


def find_giants(parcels: Iterator[Parcel], most_edges: int) -> Iterator[Parcel]:
    if (sizes := gather(parcels).get("sizes")) is not None:
        totals = sizes.group_by("name").aggregate([("edges", "sum")])
        yield Parcel("giants", totals.filter(totals["edges_sum"].to_numpy() > most_edges))


def sample_strengths(
    parcels: Iterator[Parcel], giants: np.ndarray, rate: float
) -> Iterator[Parcel]:
    for _, bare, _ in parcels:
        chosen = np.isin(bare["name"].to_numpy(), giants) & (uniform(pair_hashes(bare), 1) < rate)
        yield Parcel("strengths", bare.select(["strength"]).filter(chosen))


def keep_strong(parcels: Iterator[Parcel], giants: np.ndarray, bar: float) -> Iterator[Parcel]:
    for _, bare, _ in parcels:
        kept = np.isin(bare["name"].to_numpy(), giants) & (bare["strength"].to_numpy() > bar)
        yield Parcel("bare", bare.drop_columns("name").filter(kept))


def list_homes(parcels: Iterator[Parcel], giants: np.ndarray, bar: float) -> Iterator[Parcel]:
    """Each left end outside the giants, its component, and the bar that its edges had to clear."""
    for _, bare, _ in parcels:
        homes = bare.select(["key_l", "name"]).take(number_hashes(bare["key_l"].to_numpy())[1])
        homes = homes.filter(~np.isin(homes["name"].to_numpy(), giants))
        yield Parcel("homes", homes.append_column("bar", [np.full(len(homes), bar)]))


@dataclass(frozen=True)
class Sorter:
    """Edges and "homes" meet at their left end."""

    buckets: int
    assessor: Assessor

    def strip(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        for _, edges, _ in parcels:
            bare = edges.select(["key_l", "key_r"]).append_column("strength", [self._untied(edges)])
            yield Parcel("bare", bare.append_column("grade", [self.assessor.grade(edges)]))

    def send(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        for kind, table, _ in parcels:
            yield from scatter(kind, table, bucket_of(table["key_l"].to_numpy(), self.buckets))

    def name(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        """Give "bare" edges the "names" of their components, and report their "sizes"."""
        arrived = gather(parcels)
        if bare := arrived.get("bare"):
            names = renamed(bare["key_l"], arrived)
            yield from pieces("bare", bare.append_column("name", [names]))
            distinct, sizes = np.unique(names, return_counts=True)
            table = pa.table({"name": distinct, "edges": sizes})
            yield from scatter("sizes", table, bucket_of(distinct, self.buckets))

    def send_home(self, parcels: Iterator[Parcel], hubs: Hubs) -> Iterator[Parcel]:
        """Address "edges" by component, except the "spare" and those too "weak" for their bar."""
        arrived = gather(parcels)
        if edges := arrived.get("edges"):
            bars, names = np.full(len(edges), np.inf), np.zeros(len(edges), np.int64)
            if homes := arrived.get("homes"):
                own = homes.take(pc.index_in(edges["key_l"], homes["key_l"].combine_chunks()))
                bars = own["bar"].fill_null(np.inf).to_numpy()
                names = own["name"].fill_null(0).to_numpy()
            kept = self._untied(edges) > bars
            buckets = np.where(kept, bucket_of(names, self.buckets), self.buckets)
            if hubs:
                # A record has no home if all the edges that it is left of were spare.
                spare = hubs.spare(edges, self.assessor.grade(edges)) & (kept | np.isposinf(bars))
                buckets[spare] = self.buckets + 1
            aside = {self.buckets: "weak", self.buckets + 1: "spare"}
            for parcel in scatter("edges", edges, buckets):
                kind = aside.get(parcel.bucket)
                yield Parcel(kind, parcel.table) if kind else parcel

    def _untied(self, edges: pa.Table) -> np.ndarray:
        return self.assessor.strength(edges) + uniform(pair_hashes(edges), 0) / 1024
