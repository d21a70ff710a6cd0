"""Clusters from decided pairs, and the errors to expect of them."""

from typing import NamedTuple

import numpy as np

from udfs.resolve.clusters import (
    TAKE,
    WEAK,
    WEIGH,
    Clusters,
    Proposals,
    Standards,
    cluster_weights,
    grow,
    singletons,
    size_weight,
)
from udfs.resolve.decisions import LINK, Decided, Edges, Rule, probability
from udfs.resolve.evidence import Judge
from udfs.resolve.graph import components, newly_connected
from udfs.resolve.placement import place


class Clustering(NamedTuple):
    labels: np.ndarray  # each record's cluster, named by its first record
    false_pairs: float
    missed_pairs: float


def pair_up(edges: Edges, decided: Decided, rule: Rule) -> Clustering:
    """With two unique sources each link is a cluster."""
    linked = decided.decisions == LINK
    labels = components(len(edges.sources), edges.left[linked], edges.right[linked])
    return Clustering(labels, *_pairwise_errors(edges, decided, rule, labels))


def cluster(
    edges: Edges, decided: Decided, rule: Rule, judge: Judge, on_evidence: bool
) -> Clustering:
    linked = decided.decisions == LINK
    kinds = np.select([linked & (edges.forced | (not on_evidence)), linked], [TAKE, WEIGH], WEAK)
    # A pair that lost to its rivals has had its hearing.
    heard = np.flatnonzero(linked | (~decided.exclusive & on_evidence))
    order = heard[np.argsort(-decided.log_odds[heard], kind="stable")]
    proposals = Proposals(
        edges.left[order], edges.right[order], rule.scope_of(edges)[order], kinds[order]
    )
    standards = Standards(rule.prior_weights, rule.link.as_weight(rule.prior_weights), rule.margin)
    clusters = singletons(rule.unique_bits(edges.sources))
    ruled_out = np.isneginf(decided.log_odds)  # by labels
    apart = np.column_stack([edges.left[ruled_out], edges.right[ruled_out]])
    grow(judge, standards, proposals, clusters, apart)
    if not on_evidence:
        return Clustering(clusters.labels, *_pairwise_errors(edges, decided, rule, clusters.labels))

    # Records that a key, a label or a one-to-one contest has placed stay where they are.
    settled = np.zeros(len(edges.sources), np.bool_)
    fixed = order[(linked & (edges.forced | decided.exclusive))[order]]
    settled[edges.left[fixed]] = settled[edges.right[fixed]] = True
    labels, sure, elsewhere = place(judge, standards, proposals, clusters, settled, apart)

    sizes = np.bincount(labels, minlength=len(labels))[labels]
    share = _counted_share(edges, decided, rule)
    false = share * (
        _doubtful_pairs(labels, sure, sizes) + _doubtful_links(edges, decided, fixed, labels)
    )
    lost = decided.exclusive & (labels[edges.left] != labels[edges.right])
    missed = probability(decided.log_odds[lost & rule.scopes.counted[rule.scope_of(edges)]]).sum()
    missed += share * _split_pairs(judge, standards, proposals, clusters, elsewhere)
    return Clustering(labels, false, missed)


def _pairwise_errors(
    edges: Edges, decided: Decided, rule: Rule, labels: np.ndarray
) -> tuple[float, float]:
    counted, together = (
        rule.scopes.counted[rule.scope_of(edges)],
        labels[edges.left] == labels[edges.right],
    )
    false = probability(-decided.log_odds[counted & together]).sum()
    return false, probability(decided.log_odds[counted & ~together]).sum()


def _counted_share(edges: Edges, decided: Decided, rule: Rule) -> float:
    """The share of the matches that count towards error figures."""
    matches = probability(decided.log_odds)
    return float(
        matches[rule.scopes.counted[rule.scope_of(edges)]].sum() / max(matches.sum(), 1e-300)
    )


def _doubtful_pairs(labels: np.ndarray, sureness: np.ndarray, sizes: np.ndarray) -> float:
    """A pair in a cluster is true if both records belong. In a cluster of two that is one event."""
    others = np.bincount(labels, sureness)[labels] - sureness
    true = np.where(sizes == 2, sureness, sureness * others)
    return float((sizes - 1 - true).sum() / 2)


def _doubtful_links(edges: Edges, decided: Decided, links: np.ndarray, labels: np.ndarray) -> float:
    """Two records are as sure as the weakest link on the strongest path between them.

    The `links` are strongest first.
    """
    links = links[labels[edges.left[links]] == labels[edges.right[links]]]
    pairs = newly_connected(len(labels), edges.left[links], edges.right[links])
    return float(pairs @ probability(-decided.log_odds[links]))


def _split_pairs(
    judge: Judge,
    standards: Standards,
    proposals: Proposals,
    clusters: Clusters,
    elsewhere: np.ndarray,
) -> float:
    """Expected matches across clusters: a record in the wrong one, or an entity cut in two."""
    a, b = np.sort([clusters.labels[proposals.left], clusters.labels[proposals.right]], axis=0)
    sizes = clusters.sizes
    rows = np.flatnonzero((a != b) & (np.minimum(sizes[a], sizes[b]) > 1))
    rows = rows[np.unique(a[rows] * len(sizes) + b[rows], return_index=True)[1]]
    a, b, scopes = a[rows], b[rows], proposals.scopes[rows]
    weights = cluster_weights(judge, clusters, clusters, a, b, scopes) + size_weight(
        sizes[a], sizes[b]
    )
    chance = probability(weights + standards.prior_weights[scopes])
    chance *= clusters.unique_sources[a] & clusters.unique_sources[b] == 0
    # Two lone records each count the pair between them.
    lone = sizes[clusters.labels] == 1
    return float(
        (elsewhere * np.where(lone, 0.75, 0.5)).sum() + (chance * sizes[a] * sizes[b]).sum()
    )
