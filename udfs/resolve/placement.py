"""Checking each record's place: weighing it against its own cluster and its neighbours'."""

from typing import NamedTuple

import numpy as np

from udfs.resolve.clusters import (
    Clusters,
    Proposals,
    Standards,
    cluster_weights,
    singletons,
    size_weight,
)
from udfs.resolve.evidence import Judge
from udfs.resolve.rivals import LIMIT, best_rival


class Placement(NamedTuple):
    """Each indexed by record."""

    labels: np.ndarray
    sureness: np.ndarray  # the probability that the record belongs where it is
    elsewhere: np.ndarray  # the expected records of its entity in other clusters


def place(
    judge: Judge,
    standards: Standards,
    proposals: Proposals,
    clusters: Clusters,
    settled: np.ndarray,
    apart: np.ndarray,
) -> Placement:
    """A record that fits no cluster well enough, or two about equally, is left alone."""
    count, own = len(clusters.labels), clusters.labels
    records, labels, scopes = _options(proposals, own, settled, apart)
    sizes = clusters.sizes[labels] - (labels == own[records])
    alone = singletons(clusters.unique_sources)
    weights = cluster_weights(judge, alone, clusters, records, labels, scopes) + size_weight(
        1, sizes
    )
    log_odds = np.clip(weights + standards.prior_weights[scopes], -LIMIT, LIMIT)
    chances = np.exp2(log_odds) / (1 + np.bincount(records, np.exp2(log_odds), count)[records])

    lead = log_odds - best_rival(records, count + np.arange(len(records)), log_odds)
    chosen = (weights >= standards.link_weights[scopes]) & (lead >= np.log2(standards.margin))
    choices, sureness = own.copy(), np.ones(count)
    choices[records] = -1
    choices[records[chosen]], sureness[records[chosen]] = labels[chosen], chances[chosen]
    # Two records that must stay apart may have moved to one cluster at the same time.
    clashing = apart[choices[apart[:, 0]] == choices[apart[:, 1]]]
    choices[clashing], sureness[clashing] = -1, 1
    return Placement(
        _relabel(own, choices), sureness, np.bincount(records, chances * sizes * ~chosen, count)
    )


def _options(
    proposals: Proposals, labels: np.ndarray, settled: np.ndarray, apart: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each record that may move, with each cluster that holds a neighbour of it."""
    records = np.append(proposals.left, proposals.right)
    beside = labels[np.append(proposals.right, proposals.left)]
    options, rows = np.unique(records * len(labels) + beside, return_index=True)
    barred = np.isin(options, apart * len(labels) + labels[apart[:, ::-1]])
    rows = rows[~settled[records[rows]] & ~barred]
    return records[rows], beside[rows], np.tile(proposals.scopes, 2)[rows]


def _relabel(labels: np.ndarray, choices: np.ndarray) -> np.ndarray:
    """Move each record to its chosen cluster, if anyone stays there, or else leave it alone."""
    records = np.arange(len(labels))
    inhabited = np.bincount(labels[choices == labels], minlength=len(labels)) > 0
    chosen = np.where((choices >= 0) & inhabited[choices], choices, len(labels) + records)
    first = np.full(2 * len(labels), len(labels))
    np.minimum.at(first, chosen, records)
    return first[chosen]
