"""Counting before comparing: every value, word, blocking key and id, in one shuffle."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from udfs.block.frequencies import magnitude
from udfs.block.keys import pass_keys
from udfs.block.parts import Pass, key_rows
from udfs.block.scopes import Scopes
from udfs.block.words import split_words
from udfs.hashing import bucket_of, hash_strings
from udfs.parcels import Parcel, gather, scatter
from udfs.records import Column, Records, record_keys

TOTALS, MAGNITUDES = 4, 40
EXAMPLES = 3


@dataclass(frozen=True)
class Census:
    """Tallies are named "values 0", "words 2", "keys 1": what is counted, and the field or pass."""

    scopes: Scopes
    buckets: int
    common_value: int  # values and words with more records than this are listed
    large_block: int  # likewise blocks
    # What to count:
    fields: int = 0
    word_fields: tuple[int, ...] = ()
    passes: tuple[Pass, ...] = ()
    salt: int | None = None  # the ids are checked under this

    def count(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        """Each shard holds records of one source."""
        for parcel in parcels:
            records = Records.from_table(parcel.table)
            for name, hashes, counts in self._tallies(records):
                hashes, counts = hashes[hashes != 0], counts[hashes != 0].astype(np.int32)
                source = np.full(len(hashes), records.sources[0])
                table = pa.table({"hash": hashes, "source": source, "count": counts})
                yield from scatter(name, table, bucket_of(hashes, self.buckets))
            if self.salt is not None:
                yield from scatter_ids(records, self.salt, self.buckets)

    def _tallies(self, records: Records) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        for field, column in enumerate(records.columns[: self.fields]):
            yield f"values {field}", column.hashes, _records_of(column)
        for field in self.word_fields:
            yield f"words {field}", *count_words(records.columns[field])
        keys, starts = pass_keys(records, self.passes), key_rows(self.passes)
        for number, own in enumerate(np.split(keys, starts[1:])[:-1]):
            yield f"keys {number}", *np.unique(own[own != 0], return_counts=True)

    def total(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        for name, table in gather(parcels).items():
            if name == "ids":
                yield from _clashes(table, self.salt or 0)
            else:
                yield from self._summarise(name, table)

    def _summarise(self, name: str, table: pa.Table) -> Iterator[Parcel]:
        distinct, sources = (
            table["hash"].combine_chunks().dictionary_encode(),
            len(self.scopes.unique),
        )
        cells = distinct.indices.to_numpy() * np.int64(sources) + table["source"].to_numpy()
        sizes = np.bincount(cells, table["count"].to_numpy(), len(distinct.dictionary) * sources)
        sizes = sizes.reshape(-1, sources).astype(np.int64)
        records, pairs = sizes.sum(axis=1), self.scopes.pairs(sizes).sum(axis=1)
        by_magnitude = {"values": np.ones_like(records), "records": records, "pairs": pairs}
        by_magnitude["strangers"] = self.scopes.strangers(sizes)
        totals, magnitudes = np.zeros((TOTALS, MAGNITUDES), np.int64), magnitude(records)
        for total, amounts in zip(totals, by_magnitude.values(), strict=True):
            np.add.at(total, magnitudes, amounts)
        yield Parcel(f"totals of {name}", pa.table(dict(zip(by_magnitude, totals, strict=True))))
        listed = records > (self.large_block if name.startswith("keys") else self.common_value)
        columns = {"hash": distinct.dictionary, "records": records, "pairs": pairs}
        yield Parcel(f"largest of {name}", pa.table(columns).filter(listed))


def count_words(column: Column) -> tuple[np.ndarray, np.ndarray]:
    """The hash of each distinct word, and how often it occurs."""
    words, owners = split_words(column.values)
    words = words.dictionary_encode()
    totals = np.bincount(words.indices.to_numpy(), _records_of(column)[owners])
    return hash_strings(words.dictionary), totals.astype(np.int64)


def _records_of(column: Column) -> np.ndarray:
    return np.bincount(column.codes, minlength=len(column.values))


def _clashes(ids: pa.Table, salt: int) -> Iterator[Parcel]:
    """Records that share a key: a repeated id or, very rarely, a collision of hashes."""
    keys = record_keys(ids["source"].to_numpy(), ids["id"], salt)
    ordered = np.sort(keys)
    shared = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    if len(shared):
        clashing = ids.filter(np.isin(keys, shared[:EXAMPLES]))
        yield Parcel("clashes", clashing.group_by(["source", "id"]).aggregate([([], "count_all")]))


def scatter_ids(records: Records, salt: int, buckets: int) -> Iterator[Parcel]:
    ids = pa.table({"source": records.sources, "id": records.ids})
    return scatter("ids", ids, bucket_of(record_keys(records.sources, records.ids, salt), buckets))
