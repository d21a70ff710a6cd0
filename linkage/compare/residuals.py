"""Sequential passes, each on the records that those before it left unlinked."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from linkage.block.counts import Counts, check_budget, count_pass
from linkage.compare.scores import Scores
from linkage.job.layout import Layout
from linkage.spark.post import Keep, Post, buckets_for
from linkage.standardise.shards import Shards
from udfs.resolve.decisions import Rule
from udfs.resolve.residuals import MILLIONTHS, Sieve

RECORDS_A_BUCKET = 500_000


class Rounds(NamedTuple):
    counts: Counts  # of every pass
    scores: Scores  # likewise
    matches: np.ndarray  # (scopes,) expected among the pairs that only untrained passes find


def run_residual_passes(
    layout: Layout,
    shards: Shards,
    counts: Counts,
    scores: Scores,
    rule: Rule,
    score: Callable[[Shards, Counts], Scores],
    keep: Keep,
    slots: int,
) -> Rounds:
    """`score` weighs the pairs of the passes that have any in the counts that it is given.

    The records only ever become fewer, so a pair that shares the key of an earlier pass has
    been compared there, and ownership needs to know nothing of rounds.
    """
    trained, latest = sum(1 << number for number in layout.trained), scores
    buckets = buckets_for(shards.records.sum(), RECORDS_A_BUCKET, slots)
    sieve = Sieve(rule, layout.match_keys, trained, counts.salt, len(layout.columns), buckets)
    for number in range(len(layout.main_keys), len(layout.keys)):
        shards = _unlinked(shards, latest, sieve, keep)
        alone = count_pass(layout, shards, counts, number, slots)
        counts = replace(counts, passes=(*counts.passes[:number], *alone.passes[number:]))
        check_budget(layout, counts)
        latest = score(shards, alone)
        stored = Post.join(scores.stored, latest.stored)
        scores = replace(scores, stored=stored, tasks=scores.tasks + latest.tasks)
    matches = np.zeros(len(layout.scopes.sources))
    if len(layout.trained) < len(layout.keys):
        found = scores.stored.only("edges").map(sieve.count_matches).collect()
        totals = found["matches"]["total"].to_numpy() if found else matches
        matches = totals.reshape(-1, len(matches)).sum(axis=0) / MILLIONTHS
    return Rounds(counts, scores, matches)


def _unlinked(shards: Shards, scores: Scores, sieve: Sieve, keep: Keep) -> Shards:
    links = scores.stored.only("edges").map(sieve.send_links)
    sent = Post.join(shards.post.map(sieve.send_records), links)
    stored, records = keep(sent.deliver(sieve.buckets).map(sieve.sift)), 0 * shards.records
    if sizes := stored.only("size").collect().get("size"):
        np.add.at(records, sizes["source"].to_numpy(), sizes["records"].to_numpy())
    return replace(shards, stored=stored, records=records)
