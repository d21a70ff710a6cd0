"""Pairs that a reviewer has decided, and those that follow from them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from udfs.hashing import mix
from udfs.parcels import Parcel, pieces
from udfs.records import Records, record_keys
from udfs.resolve.decisions import LINK, NON_LINK, Decided, Edges, Rule
from udfs.resolve.graph import components

NON_MATCH, UNLABELLED, MATCH = -1, 0, 1
MAY_FOLLOW = 2  # unlabelled, but between two records that are in labelled pairs


def pick_records(shards: Iterator[Parcel], keys: np.ndarray, salt: int) -> Iterator[Parcel]:
    for shard in shards:
        records = Records.from_table(shard.table)
        rows = np.flatnonzero(np.isin(record_keys(records.sources, records.ids, salt), keys))
        if len(rows):
            yield Parcel("records", records.pack(rows))


def send_table(parcels: Iterator[Parcel], kind: str, table: pa.Table) -> Iterator[Parcel]:
    """Put a table from the driver into the post, in place of a single partition."""
    for _ in parcels:
        pass
    return pieces(kind, table)


def without_labelled(parcels: Iterator[Parcel], labelled: pa.Table) -> Iterator[Parcel]:
    """Drop the labelled pairs, which travel separately, and mark those that may follow."""
    taken = pair_hashes(labelled)
    records = np.union1d(labelled["key_l"].to_numpy(), labelled["key_r"].to_numpy())
    for parcel in parcels:
        if parcel.kind in ("edges", "non-links"):
            table = parcel.table.filter(~np.isin(pair_hashes(parcel.table), taken))
            left, right = (np.isin(table[end].to_numpy(), records) for end in ("key_l", "key_r"))
            marks = np.where(left & right, MAY_FOLLOW, UNLABELLED).astype(np.int8)
            table = table.append_column("label", [marks])
            if len(table):
                yield parcel._replace(table=table)
        else:
            yield parcel


def pair_hashes(edges: pa.Table) -> np.ndarray:
    return mix(edges["key_l"].to_numpy()) ^ edges["key_r"].to_numpy().view(np.uint64)


def decide_with_labels(rule: Rule, edges: Edges, labels: np.ndarray) -> tuple[Edges, Decided]:
    """Known matches are forced. Known pairs have infinite odds, and the rule decides the rest."""
    known = _implied(rule, edges, labels)
    open_ = known == UNLABELLED
    left, right, sources, weights, forced = edges
    rest = rule.decide(Edges(left[open_], right[open_], sources, weights[open_], forced[open_]))
    log_odds = np.where(known == MATCH, np.inf, -np.inf)
    decisions = np.where(known == MATCH, LINK, NON_LINK).astype(np.int8)
    # Like a pair that has been through a one-to-one contest, a known pair is not heard again.
    exclusive = ~open_
    log_odds[open_], decisions[open_], exclusive[open_] = rest
    return (
        edges._replace(forced=np.where(open_, forced, known == MATCH)),
        Decided(log_odds, decisions, exclusive),
    )


def _implied(rule: Rule, edges: Edges, labels: np.ndarray) -> np.ndarray:
    """Matches are transitive, and no two records of a unique source match."""
    count, matches = len(edges.sources), labels == MATCH
    groups = components(count, edges.left[matches], edges.right[matches])
    held = np.zeros(count, np.int64)
    np.bitwise_or.at(held, groups, rule.unique_bits(edges.sources))
    low, high = np.sort([groups[edges.left], groups[edges.right]], axis=0)
    between = low * count + high
    apart = np.isin(between, between[labels == NON_MATCH]) | (held[low] & held[high] != 0)
    return np.select([low == high, apart], [MATCH, NON_MATCH], UNLABELLED)
