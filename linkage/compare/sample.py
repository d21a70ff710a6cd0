"""Counting patterns across the cluster: the evidence that the model is estimated from."""

from dataclasses import replace

import numpy as np

from linkage.block.counts import Counts
from linkage.block.routes import plan_sample
from linkage.compare.training import Training
from linkage.estimate.evidence import Evidence, Margins, Patterns
from linkage.estimate.rarity import plausible
from linkage.job.field_types import FIELD_TYPES, NAME_TYPES
from linkage.job.layout import Layout
from linkage.standardise.shards import Shards
from udfs.compare.levels import RARITIES
from udfs.compare.patterns import PatternCounter, add_up
from udfs.compare.sweep import Sweeper
from udfs.hashing import hash_rows

UNLIKE_SOURCES = 1.5  # strangers may agree this much more often across sources than within one


def count_patterns(layout: Layout, shards: Shards, counts: Counts, sweeper: Sweeper) -> Evidence:
    routes, width = plan_sample(layout, shards, counts), len(layout.comparisons) + 2
    counter = PatternCounter(
        replace(sweeper, passes=routes.passes), routes.thinning, routes.buckets
    )
    found = shards.post.map(routes).deliver(routes.buckets).map(counter).collect()
    rows, pairs = np.zeros((0, width), np.uint16), np.zeros(0)
    if "patterns" in found:
        cells = found["patterns"]["pattern"].combine_chunks().flatten()
        rows = np.array(cells).reshape(-1, width)
        pairs = found["patterns"]["count"].to_numpy()
    order = np.lexsort((pairs, hash_rows(rows)))  # buckets finish in no order
    rows, pairs = add_up(rows[order], pairs[order])
    scopes, met = rows[:, -2].astype(np.intp), rows[:, -1] != 0

    # The random pairs stand for all that blocking did not find.
    everyone = layout.scopes.pairs(shards.records)
    found_by, drawn = (np.bincount(scopes, pairs * side, len(everyone)) for side in (met, ~met))
    stands_for = np.maximum(everyone - found_by, drawn) / np.maximum(drawn, 1)
    pairs = np.where(met, pairs, pairs * stands_for[scopes])
    states = np.ascontiguousarray(rows[:, :-2].T, np.int32)
    sampled = pairs / min(routes.thinning)
    training = Training(layout.comparisons, routes.passes, states, rows[:, -1], sampled)
    passes, blocked = training.describe()
    return Evidence(
        patterns=Patterns(layout.comparisons, states, scopes, blocked, pairs),
        margins=tuple(_margins(layout, shards, counts, field) for field in range(len(states))),
        passes=passes,
        scopes=layout.scopes,
        records=shards.records,
        match_scale=min(routes.thinning),
        blocked_scale=np.average(routes.thinning, weights=counts.pairs[layout.trained] + 1),
        random_scale=max(1.0, (stands_for * drawn).sum() / max(drawn.sum(), 1)),
        aside=met & ~blocked,
    )


def _margins(layout: Layout, shards: Shards, counts: Counts, field: int) -> Margins:
    type_, totals = list(layout.columns.values())[field].type, counts.values[field].totals
    kind = FIELD_TYPES[type_]
    rarities = np.clip(
        np.arange(totals.shape[1]) - counts.fields.values[field].floor, 0, RARITIES - 1
    )
    values, records, agreeing, within = (np.bincount(rarities, total, RARITIES) for total in totals)
    scopes, filled = layout.scopes, shards.filled[:, field]
    observed, most = float(scopes.pairs(filled).sum()), np.inf
    if all(scopes.unique) and scopes.strangers(filled):
        # Records of one source are strangers, so they show how often strangers agree. Only the
        # matches, of which each record has a few at most, can account for the rest.
        most = UNLIKE_SOURCES * plausible(within)[1] * observed / scopes.strangers(filled)
        most = np.maximum(most, agreeing - records * (len(filled) - 1) / 2)
    is_name = type_ in NAME_TYPES
    return Margins(kind.role, is_name, kind.chance, values, records, agreeing, observed, most)
