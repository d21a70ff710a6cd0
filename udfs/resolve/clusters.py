"""Growing clusters along the strongest pairs, and then checking each record's place."""

from typing import NamedTuple

import numpy as np

from udfs.jit import compiled, inlined, slicing
from udfs.resolve.evidence import Judge, group_weight
from udfs.resolve.graph import find

DELEGATES = 10  # records that speak for a cluster. They are its first, by a hash of their ids.
MOST_SWEEPS = 4
TAKE, WEIGH, REVIEW = range(3)


class Proposals(NamedTuple):
    """The pairs that may join their clusters, strongest first."""

    left: np.ndarray
    right: np.ndarray
    scopes: np.ndarray
    # TAKE: join unless a unique source forbids it. WEIGH: a link, to be checked if it joins larger
    # clusters. REVIEW: too weak alone, but its clusters may have more to say.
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


def singletons(unique_sources: np.ndarray) -> Clusters:
    records = np.arange(len(unique_sources))
    delegates = np.repeat(records[:, None], DELEGATES, axis=1).astype(np.int32)
    return Clusters(records, np.ones_like(records), unique_sources.copy(), delegates)


@slicing
def _delegates(clusters: Clusters, label: int) -> np.ndarray:
    return clusters.delegates[label, : min(clusters.sizes[label], DELEGATES)]


@inlined
def _size_weight(size_a: int, size_b: int) -> float:
    """A larger cluster has more records that the other could be a copy of."""
    return np.log2(min(size_a, DELEGATES) * min(size_b, DELEGATES))


@compiled
def cluster_weights(
    judge: Judge, clusters: Clusters, left: np.ndarray, right: np.ndarray, scopes: np.ndarray
) -> np.ndarray:
    weights = np.empty(len(left))
    for pair in range(len(left)):
        weights[pair] = _between(judge, clusters, left[pair], right[pair], scopes[pair])
    return weights


@inlined
def _between(judge: Judge, clusters: Clusters, a: int, b: int, scope: int) -> float:
    weight = group_weight(judge, np.int64(scope), _delegates(clusters, a), _delegates(clusters, b))
    return weight + _size_weight(clusters.sizes[a], clusters.sizes[b])


@compiled
def grow(judge: Judge, standards: Standards, proposals: Proposals, clusters: Clusters) -> None:
    labels, sizes = clusters.labels, clusters.sizes
    refused = {(0, 0): 0}  # the two clusters' total size when they were last kept apart
    for _ in range(MOST_SWEEPS):
        merges = 0
        for pair in range(len(proposals.left)):
            a, b = find(labels, proposals.left[pair]), find(labels, proposals.right[pair])
            a, b, total = min(a, b), max(a, b), sizes[a] + sizes[b]
            kind, scope = proposals.kinds[pair], proposals.scopes[pair]
            if a == b or clusters.unique_sources[a] & clusters.unique_sources[b]:
                continue
            if kind == REVIEW and total == 2:
                continue
            if kind != TAKE and total > 2:
                if (a, b) in refused and refused[a, b] == total:
                    continue
                if _between(judge, clusters, a, b, scope) < standards.link_weights[scope]:
                    refused[a, b] = total
                    continue
            _merge(clusters, a, b)
            merges += 1
        if merges == 0:
            break
    for record in range(len(labels)):
        labels[record] = find(labels, record)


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


@compiled
def review(
    judge: Judge,
    standards: Standards,
    clusters: Clusters,
    records: np.ndarray,
    neighbours: np.ndarray,
    scopes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weigh each record against its own cluster and its neighbours'. The rows are by record.

    Returns for each record its likeliest cluster (-1 if none is likely enough, or two tie), the
    probability of that one, and the expected records of its entity in the other clusters.
    """
    count = len(clusters.labels)
    choices, sureness, elsewhere = clusters.labels.copy(), np.ones(count), np.zeros(count)
    seen, others, row = np.full(count, -1), np.empty(DELEGATES, np.int32), 0
    while row < len(records):
        record, own = records[row], clusters.labels[records[row]]
        best, best_odds, best_size, rest, rest_size, second, passes = (
            -1,
            0.0,
            0,
            1.0,
            0.0,
            0.0,
            False,
        )
        while row < len(records) and records[row] == record:
            label, scope = clusters.labels[neighbours[row]], np.int64(scopes[row])
            row += 1
            if seen[label] == record:
                continue
            seen[label], size, found = record, clusters.sizes[label] - (label == own), 0
            for delegate in _delegates(clusters, label):
                others[found], found = delegate, found + (delegate != record)
            weight = group_weight(judge, scope, records[row - 1 : row], others[:found])
            weight += _size_weight(1, size)
            odds = np.exp2(min(weight + standards.prior_weights[scope], 900.0))
            if odds > best_odds:
                odds, best_odds, size, best_size = best_odds, odds, best_size, size
                best, passes = label, weight >= standards.link_weights[scope]
            rest, rest_size, second = rest + odds, rest_size + odds * size, max(second, odds)
        placed = passes and best_odds >= standards.margin * second
        choices[record], sureness[record] = best if placed else -1, best_odds / (best_odds + rest)
        elsewhere[record] = (rest_size + (0 if placed else best_odds * best_size)) / (
            best_odds + rest
        )
    return choices, sureness, elsewhere
