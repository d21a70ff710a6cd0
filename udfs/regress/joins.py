"""Bringing each pair its response, its predictors and its rival, a bucket at a time.

Records are known by 64-bit keys, `y` for a response and `x` for a record of predictors. Pairs
travel to their response's bucket, on to their predictors', and back.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.hashing import bucket_of
from udfs.numeric import chunks, first_of_run
from udfs.parcels import Parcel, gather, pieces, scatter
from udfs.regress.sums import HEADER


def send(kind: str, buckets: int, batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
    """Address rows by the key in their first column."""
    for table in chunks(batches):
        yield from _scatter(kind, table, table.column_names[0], buckets)


def add_responses(buckets: int, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    arrived = gather(parcels)
    if {"pairs", "responses"} <= arrived.keys():
        pairs, repeated = _join(arrived["pairs"], arrived["responses"], "y")
        yield from _scatter("pairs", pairs.append_column("repeated", [repeated]), "x", buckets)


def add_predictors(buckets: int, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    """Also adds the best other response that each pair's predictors could belong with."""
    arrived = gather(parcels)
    if not {"pairs", "predictors"} <= arrived.keys():
        return
    pairs, repeated = _join(_best_first(arrived["pairs"], "x", "y"), arrived["predictors"], "x")
    own, first = np.arange(len(pairs)), first_of_run(pairs["x"].to_numpy())
    rival = np.where(own == first, own + 1, first)
    exists = np.append(first, -1)[rival] == first
    columns = dict(zip(pairs.column_names, pairs.columns, strict=True))
    columns["repeated"] = repeated | pairs["repeated"].to_numpy()
    for name, source in [("rival_probability", "probability"), ("rival", "response")]:
        columns[name] = np.where(exists, pairs[source].to_numpy().take(rival, mode="clip"), 0)
    yield from _scatter("pairs", pa.table(columns), "y", buckets)


def rank(candidates: int, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    """Each linked response's best candidates, adjacent and with the link first."""
    arrived = gather(parcels)
    if not arrived:
        return
    pairs = _best_first(arrived.pop("pairs"), "y", "x")
    x, first = pairs["x"].to_numpy(), first_of_run(pairs["y"].to_numpy())
    columns = dict(zip(pairs.column_names, pairs.columns, strict=True))
    columns["rank"] = (np.arange(len(pairs)) - first + 1).astype(np.int32)
    twice = np.append((x[1:] == x[:-1]) & (first[1:] == first[:-1]), False)
    columns["repeated"] = twice | pairs["repeated"].to_numpy()
    columns.setdefault("cluster", np.zeros(len(pairs), np.int8))
    wanted = pairs["is_link"].to_numpy()[first] & (columns["rank"] <= candidates)
    predictors = [name for name in columns if name.startswith("predictor_")]
    rows = pa.table({name: columns[name] for name in HEADER + predictors})
    yield from pieces("candidates", rows.filter(wanted))


def _scatter(kind: str, table: pa.Table, key: str, buckets: int) -> Iterator[Parcel]:
    return scatter(kind, table, bucket_of(table[key].to_numpy(), buckets))


def _join(pairs: pa.Table, records: pa.Table, key: str) -> tuple[pa.Table, np.ndarray]:
    """The pairs that have a record, in order and with its columns; and whether it has a double."""
    keys = records[key].combine_chunks()
    rows = pc.index_in(pa.chunked_array([keys, *pairs[key].chunks]), keys)
    copies, rows = np.bincount(rows[: len(keys)].to_numpy()), rows[len(keys) :]
    if rows.null_count:
        pairs, rows = pairs.filter(rows.is_valid()), rows.drop_null()
    found = records.drop_columns(key).take(rows)
    joined = pa.table(pairs.columns + found.columns, pairs.column_names + found.column_names)
    return joined, copies[rows.to_numpy()] > 1


def _best_first(pairs: pa.Table, owner: str, other: str) -> pa.Table:
    """Most records have one pair, so only the others' pairs need the full sort."""
    pairs = pairs.combine_chunks()
    order = pairs[owner].to_numpy().argsort()
    shared = np.diff(pairs[owner].to_numpy()[order]) == 0
    tied = np.flatnonzero(np.append(shared, False) | np.append(False, shared))
    best = [("is_link", "descending"), ("probability", "descending")]
    keys = [(owner, "ascending"), *best, (other, "ascending")]
    contested = pairs.select([name for name, _ in keys]).take(order[tied])
    order[tied] = order[tied][pc.sort_indices(contested, keys).to_numpy()]
    return pairs.take(order)
