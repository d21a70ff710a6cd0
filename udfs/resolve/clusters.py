"""Growing clusters along the strongest pairs."""

from typing import NamedTuple

import numpy as np

from udfs.jit import compiled, inlined, pasted
from udfs.resolve.evidence import Judge, group_weight
from udfs.resolve.graph import find

DELEGATES = 10  # records that speak for a cluster. They are its first, by a hash of their ids.
MOST_SWEEPS = 4
TAKE, WEIGH, WEAK = range(3)


class Proposals(NamedTuple):
    """The pairs that may join their clusters, strongest first."""

    left: np.ndarray
    right: np.ndarray
    scopes: np.ndarray
    # TAKE: join unless a unique source forbids it. WEIGH: a link, to be checked if it joins larger
    # clusters. WEAK: too weak alone, but its clusters may have more to say.
    kinds: np.ndarray


class Standards(NamedTuple):
    prior_weights: np.ndarray  # (scopes,)
    link_weights: np.ndarray  # (scopes,)
    margin: float


class Clusters(NamedTuple):
    """All indexed by record. A cluster's entries are at its label."""

    labels: np.ndarray
    sizes: np.ndarray
    unique_sources: np.ndarray  # a bit for each unique source that has a record in the cluster
    delegates: np.ndarray  # (records, DELEGATES)


class _Foes(NamedTuple):
    """For each cluster, a ring of the records that it must not take in."""

    first: np.ndarray  # (records,) an entry of each cluster's ring, or -1
    records: np.ndarray  # (entries,)
    next: np.ndarray  # (entries,)


def singletons(unique_sources: np.ndarray) -> Clusters:
    records = np.arange(len(unique_sources))
    delegates = np.repeat(records[:, None], DELEGATES, axis=1).astype(np.int32)
    return Clusters(records, np.ones_like(records), unique_sources.copy(), delegates)


@pasted
def _delegates(clusters: Clusters, label: int) -> np.ndarray:
    return clusters.delegates[label, : min(clusters.sizes[label], DELEGATES)]


@pasted
def size_weight(size_a: int, size_b: int) -> float:
    """A larger cluster has more records that the other could be a copy of."""
    return np.log2(np.minimum(size_a, DELEGATES) * np.minimum(size_b, DELEGATES))


@compiled
def cluster_weights(
    judge: Judge,
    these: Clusters,
    those: Clusters,
    left: np.ndarray,
    right: np.ndarray,
    scopes: np.ndarray,
) -> np.ndarray:
    """The weight between each two clusters, without the records that they have in common."""
    weights = np.empty(len(left))
    for pair in range(len(left)):
        a, b = _delegates(these, left[pair]), _delegates(those, right[pair])
        weights[pair] = group_weight(judge, scopes[pair], a, b)
    return weights


@compiled
def grow(
    judge: Judge, standards: Standards, proposals: Proposals, clusters: Clusters, apart: np.ndarray
) -> None:
    """No cluster will hold both records of a row of `apart`."""
    labels, sizes = clusters.labels, clusters.sizes
    foes = _list_foes(len(labels), apart)
    refused = {(0, 0): 0}  # the two clusters' total size when they were last kept apart
    for _ in range(MOST_SWEEPS):
        merges = 0
        for pair in range(len(proposals.left)):
            a, b = find(labels, proposals.left[pair]), find(labels, proposals.right[pair])
            a, b, total = min(a, b), max(a, b), sizes[a] + sizes[b]
            kind, scope = proposals.kinds[pair], proposals.scopes[pair]
            if a == b or clusters.unique_sources[a] & clusters.unique_sources[b]:
                continue
            if (kind == WEAK and total == 2) or _are_foes(foes, labels, a, b):
                continue
            if kind != TAKE and total > 2:
                if (a, b) in refused and refused[a, b] == total:
                    continue
                weight = group_weight(
                    judge, scope, _delegates(clusters, a), _delegates(clusters, b)
                )
                if weight + size_weight(sizes[a], sizes[b]) < standards.link_weights[scope]:
                    refused[a, b] = total
                    continue
            _merge(clusters, a, b)
            _splice(foes, a, foes.first[b])
            merges += 1
        if merges == 0:
            break
    for record in range(len(labels)):
        labels[record] = find(labels, record)


@compiled
def _list_foes(records: int, apart: np.ndarray) -> _Foes:
    foes = _Foes(np.full(records, -1), apart.flatten(), np.arange(apart.size))
    for entry in range(apart.size):
        _splice(foes, foes.records[entry ^ 1], entry)
    return foes


@inlined
def _splice(foes: _Foes, label: int, entry: int) -> None:
    own = foes.first[label]
    if own < 0:
        foes.first[label] = entry
    elif entry >= 0:
        foes.next[own], foes.next[entry] = foes.next[entry], foes.next[own]


@inlined
def _are_foes(foes: _Foes, labels: np.ndarray, a: int, b: int) -> bool:
    entry = foes.first[a]
    if entry < 0 or foes.first[b] < 0:
        return False
    while find(labels, foes.records[entry]) != b:
        entry = foes.next[entry]
        if entry == foes.first[a]:
            return False
    return True


@inlined
def _merge(clusters: Clusters, a: int, b: int) -> None:
    into, size = clusters.delegates[a], min(clusters.sizes[a], DELEGATES)
    for record in _delegates(clusters, b):
        at, size = size, min(size + 1, DELEGATES)
        while at > 0 and into[at - 1] > record:
            if at < DELEGATES:
                into[at] = into[at - 1]
            at -= 1
        if at < DELEGATES:
            into[at] = record
    clusters.labels[b] = a
    clusters.sizes[a] += clusters.sizes[b]
    clusters.unique_sources[a] |= clusters.unique_sources[b]
