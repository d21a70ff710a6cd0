"""Thinning the pairs of *hubs*: records of a giant component that have hundreds of them.

An entity of 3,000 records has 4,500,000 pairs, and needs few of them to hold together. Those kept
are a random sample, since the strongest would only join exact copies to each other.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from udfs.hashing import bucket_of, uniform
from udfs.parcels import Parcel, gather, scatter
from udfs.resolve.labelled import pair_hashes

PAIRS_A_HUB = 100  # of each grade
# Each grade is thinned apart, so that a record's only link is not lost among its doubtful pairs.
NEEDED, DOUBTFUL, STRONG, KEYED = range(4)  # and one more for each further deterministic key


@dataclass(frozen=True)
class Hubs:
    """Each hub, once for every grade in which it has many pairs."""

    keys: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    grades: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int8))
    pairs: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def of(cls, table: pa.Table) -> "Hubs":
        keys, grades, pairs = (table[name].to_numpy() for name in ("key", "grade", "pairs"))
        order = np.argsort(keys ^ grades)
        return cls(keys[order], grades[order], pairs[order])

    def __len__(self) -> int:
        return len(self.keys)

    def spare(self, edges: pa.Table, grades: np.ndarray) -> np.ndarray:
        """Which edges can be done without. The end with fewer pairs sets the rate."""
        ends = (self._pairs_of(edges[side].to_numpy(), grades) for side in ("key_l", "key_r"))
        return uniform(pair_hashes(edges), 2) * np.minimum(*ends) > PAIRS_A_HUB

    def _pairs_of(self, keys: np.ndarray, grades: np.ndarray) -> np.ndarray:
        at = np.searchsorted(self.keys ^ self.grades, keys ^ grades) % len(self)
        return np.where((self.keys[at] == keys) & (self.grades[at] == grades), self.pairs[at], 0)


def count_ends(parcels: Iterator[Parcel], giants: np.ndarray, buckets: int) -> Iterator[Parcel]:
    """How many of the giants' bare edges meet at each record, by grade."""
    for _, bare, _ in parcels:
        chosen = np.isin(bare["name"].to_numpy(), giants) & (bare["grade"].to_numpy() != NEEDED)
        bare = bare.select(["key_l", "key_r", "grade"]).filter(chosen)
        ends = pa.concat_tables(
            pa.table({"key": bare[side], "grade": bare["grade"]}) for side in ("key_l", "key_r")
        )
        counts = ends.group_by(["key", "grade"], use_threads=False).aggregate([([], "count_all")])
        yield from scatter("ends", counts, bucket_of(counts["key"].to_numpy(), buckets))


def find_hubs(parcels: Iterator[Parcel], least_pairs: float) -> Iterator[Parcel]:
    if ends := gather(parcels).get("ends"):
        totals = ends.group_by(["key", "grade"]).aggregate([("count_all", "sum")])
        totals = totals.rename_columns({"count_all_sum": "pairs"})
        yield Parcel("hubs", totals.filter(totals["pairs"].to_numpy() > least_pairs))


def drop_spare(parcels: Iterator[Parcel], hubs: Hubs) -> Iterator[Parcel]:
    for _, bare, _ in parcels:
        yield Parcel("bare", bare.filter(~hubs.spare(bare, bare["grade"].to_numpy())))


def list_members(parcels: Iterator[Parcel], hubs: Hubs) -> Iterator[Parcel]:
    for _, members, _ in parcels:
        yield Parcel("members", members.filter(np.isin(members["key"].to_numpy(), hubs.keys)))
