"""Weighing every candidate pair."""

from functools import partial

import numpy as np

from linkage.block.counts import Counts
from linkage.block.routes import CELLS_A_BUCKET, cells_a_record, plan_routes
from linkage.compare.bounds import bound_weights
from linkage.estimate.model import Model
from linkage.job.layout import Layout
from linkage.job.subgroups import subgroup_parts
from linkage.spark.post import Keep, Post, Tallied, buckets_for, tallies
from linkage.standardise.shards import Shards
from udfs.block.parts import ResidualPass
from udfs.block.routing import Routes, Tiling
from udfs.compare.bigmatch import BigMatch, shards_of
from udfs.compare.edges import EdgeWriter
from udfs.compare.scoring import Scorer
from udfs.compare.sweep import Sweeper

MOST_HELD_CELLS = 16_000_000  # records times columns, on the driver and in every task
LEAST_STREAMED = 10  # records for each one held; with fewer, a shuffle is as quick


class Scores(Tallied):
    """Stores "edges", and "non-links" on request."""


def score(
    layout: Layout,
    shards: Shards,
    counts: Counts | None,
    sweeper: Sweeper,
    model: Model,
    floors: np.ndarray,
    slots: int,
    *,
    keep: Keep = lambda post: post.stored(),
    fresh: Post | None = None,
) -> Scores:
    """With `fresh` shards, which are held in memory, only the pairs that have an end in those."""
    with_non_links = layout.job.output.non_links
    spared = (np.arange(len(layout.passes)) < layout.match_keys) | with_non_links
    scorer = Scorer(
        writer=edge_writer(layout, sweeper, counts.salt if counts else 0),
        weights=model.weights,
        bounds=bound_weights(model, layout.passes, floors, spared),
        floors=floors,
        match_keys=layout.match_keys,
        with_non_links=with_non_links,
    )
    if fresh is not None:
        scored = _stream(layout, counts, scorer, fresh, shards.post, slots)
    elif counts is None:
        raise ValueError("Scoring all the records needs their census.")
    elif small := sources_to_hold(layout, counts, shards.records):
        large = frozenset(range(len(shards.records))) - small
        held, streamed = (shards.post.map(partial(shards_of, own)) for own in (small, large))
        scored = _stream(layout, counts, scorer, held, streamed, slots)
    else:
        routes = plan_routes(layout, counts, slots)
        scored = shards.post.map(routes).deliver(routes.buckets).map(scorer)
    stored = keep(scored)
    return Scores(stored, tallies(stored))


def edge_writer(layout: Layout, sweeper: Sweeper, salt: int) -> EdgeWriter:
    return EdgeWriter(sweeper, salt, layout.scopes.unique != (True, True), subgroup_parts(layout))


def sources_to_hold(layout: Layout, counts: Counts, records: np.ndarray) -> frozenset[int]:
    """All but the largest, if they are small beside it and no pair is sought within it."""
    largest = int(records.argmax())
    others = records.sum() - records[largest]
    fits = 0 < others * cells_a_record(layout, counts) <= MOST_HELD_CELLS
    if fits and layout.scopes.unique[largest] and records[largest] >= LEAST_STREAMED * others:
        return frozenset(range(len(records))) - {largest}
    return frozenset()


def _stream(
    layout: Layout, counts: Counts | None, scorer: Scorer, held: Post, streamed: Post, slots: int
) -> Post:
    """The pairs among the held shards, and between those and the streamed ones."""
    table = held.collect().get("shard")
    if table is None:
        return held.map(scorer)
    running = counts.pairs > 0 if counts else [type(p) is not ResidualPass for p in layout.passes]
    whole = Tiling(np.zeros(0, np.uint64), *np.zeros((2, 0), np.int64))
    buckets = buckets_for(len(table) * table.num_columns * sum(running), CELLS_A_BUCKET, slots)
    routes = Routes(layout.passes, tuple(whole if run else None for run in running), buckets)
    between = streamed.map(BigMatch(scorer, routes, table))
    sources = table["source"].unique().to_numpy()
    if (layout.scopes.between[np.ix_(sources, sources)] < 0).all():
        return between
    return Post.join(between, held.map(routes).deliver(buckets).map(scorer))
