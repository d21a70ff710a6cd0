"""The records that earlier passes have left unlinked."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.hashing import bucket_of
from udfs.parcels import Parcel, gather, scatter
from udfs.records import Records, record_keys
from udfs.resolve.decisions import Rule, probability

MILLIONTHS = 1_000_000  # matches are summed in these, as whole numbers add up alike in any order


@dataclass(frozen=True)
class Sieve:
    """Sends records and their links to the same bucket, where those with none are kept."""

    rule: Rule
    match_keys: int
    trained: int  # a bit for each pass that the model is fitted to
    salt: int
    width: int  # columns in a record
    buckets: int

    def send_records(self, shards: Iterator[Parcel]) -> Iterator[Parcel]:
        for shard in shards:
            records = Records.from_table(shard.table)
            keys = record_keys(records.sources, records.ids, self.salt)
            yield from scatter("records", records.pack(), bucket_of(keys, self.buckets))

    def send_links(self, edges: Iterator[Parcel]) -> Iterator[Parcel]:
        for table in (parcel.table for parcel in edges):
            forced = table["passes"].to_numpy() & (1 << self.match_keys) - 1 != 0
            strong = self.rule.link.reached(table["weight"].to_numpy(), self._log_odds(table))
            keys = np.concatenate([table[f"key_{end}"].to_numpy()[forced | strong] for end in "lr"])
            yield from scatter("linked", pa.table({"key": keys}), bucket_of(keys, self.buckets))

    def sift(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        """Emits a "shard" for each source, and its "size"."""
        arrived = gather(parcels)
        if (packed := arrived.get("records")) is None:
            return
        if "linked" in arrived:
            keys = record_keys(packed["source"].to_numpy(), packed["id"], self.salt)
            linked = pc.is_in(keys, value_set=arrived["linked"]["key"].combine_chunks())
            packed = packed.filter(pc.invert(linked))
        sources = packed["source"].to_numpy()
        for source in np.unique(sources):
            records = Records.unpack(packed.filter(sources == source), self.width)
            yield Parcel("shard", records.to_table())
            yield Parcel("size", pa.table({"source": [source], "records": [len(records)]}))

    def count_matches(self, edges: Iterator[Parcel]) -> Iterator[Parcel]:
        """Emits the expected "matches" of each scope that no trained pass finds."""
        for table in (parcel.table for parcel in edges):
            beyond = table["passes"].to_numpy() & self.trained == 0
            shares = np.rint(probability(self._log_odds(table)) * beyond * MILLIONTHS)
            totals = np.bincount(self._scopes(table), shares, len(self.rule.prior_weights))
            yield Parcel("matches", pa.table({"total": totals.astype(np.int64)}))

    def _scopes(self, edges: pa.Table) -> np.ndarray:
        return self.rule.scopes.between[edges["source_l"].to_numpy(), edges["source_r"].to_numpy()]

    def _log_odds(self, edges: pa.Table) -> np.ndarray:
        return edges["weight"].to_numpy() + self.rule.prior_weights[self._scopes(edges)]
