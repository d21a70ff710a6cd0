"""Planning which records go where, from the census."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from linkage.block.counts import Counts, Tally
from linkage.job.layout import Layout
from linkage.spark.post import buckets_for
from linkage.standardise.shards import Shards
from udfs.block.index import BlockIndex
from udfs.block.routing import Routes, SampleRoutes, Tiling
from udfs.block.seats import MOST_STRATA

# What one task takes on, which bounds its memory and its time.
CELLS_A_BUCKET = 24_000_000
PAIRS_A_BUCKET = 400_000_000
TILES_A_BUCKET = 8
SMALLEST_TILE = 250_000  # pairs
# The training sample. It depends on the data alone, never on the cluster.
SAMPLE_RECORDS = 250_000  # the matches of about this many records are seen
SAMPLE_PAIRS_A_PASS = 1_500_000
RANDOM_PAIRS = 2_000_000
USUAL_WORDS = 8  # in a value. Longer texts take longer to compare, so fewer pairs are sampled.
RANDOM_RECORDS = 40_000  # from each source
SAMPLE_BUCKETS = 2  # at least
LOPSIDED = 10  # records in the largest source for each in the others


def cells_a_record(layout: Layout, counts: Counts) -> int:
    """Its columns, source and id. In a long text, each word takes about as much room as a cell."""
    words = counts.words // max(counts.fields.records, 1)
    return len(layout.columns) + 2 + max(words - USUAL_WORDS, 0)


def plan_routes(layout: Layout, counts: Counts, slots: int) -> Routes:
    """Cut blocks that would unbalance the tasks into tiles, and deal the tiles out evenly."""
    seats = sum(int(tally.totals[1].sum()) for tally in counts.passes)
    held = CELLS_A_BUCKET / cells_a_record(layout, counts)
    # A bucket gets a record only once, so where all the records fit, so does any share of seats.
    by_records = min(seats / held, slots) if counts.fields.records <= held else seats / held
    load = max(by_records, counts.pairs.sum() / PAIRS_A_BUCKET)
    buckets = buckets_for(load, 1, slots)
    tile = max(SMALLEST_TILE, counts.pairs.sum() / (buckets * TILES_A_BUCKET))
    most_records = held / TILES_A_BUCKET
    tilings, dealt = [], 0
    for tally in counts.passes:
        strata = np.maximum(np.sqrt(2 * tally.pairs / tile), tally.records / most_records)
        large = strata > 1
        strata = np.ceil(strata[large]).clip(max=MOST_STRATA).astype(np.int64)
        tiles = strata * (strata + 1) // 2
        tiling = Tiling(tally.hashes[large], strata, dealt + np.cumsum(tiles) - tiles)
        tilings.append(tiling if tally.all_pairs else None)
        dealt += int(tiles.sum())
    return Routes(layout.passes, tuple(tilings), buckets)


def plan_sample(layout: Layout, shards: Shards, counts: Counts) -> SampleRoutes:
    # Matches are limited by the smaller side, so one huge source must not thin them away.
    sizes, largest = np.sort(shards.records), int(shards.records.argmax())
    matchable = min(sizes.sum(), 2 * sizes[:-1].sum()) if all(layout.scopes.unique) else sizes.sum()
    least = max(1, round(matchable / SAMPLE_RECORDS))
    tallies = [counts.passes[number] for number in layout.trained]
    effort = max(1, counts.words // max(USUAL_WORDS * int(sizes.sum()), 1))
    a_pass, at_random = SAMPLE_PAIRS_A_PASS / effort, RANDOM_PAIRS / effort
    thinning = tuple(max(least, math.ceil(t.all_pairs / a_pass)) for t in tallies)
    lopsided = layout.scopes.unique[largest] and 0 < LOPSIDED * sizes[:-1].sum() <= sizes[-1]
    seats = sum(map(partial(_sampled_seats, lopsided=lopsided), tallies, thinning))
    cells = seats * cells_a_record(layout, counts)
    drawn = np.minimum(shards.records, RANDOM_RECORDS)
    routes = SampleRoutes(
        passes=tuple(layout.passes[number] for number in layout.trained),
        thinning=thinning,
        large_keys=tuple(tally.hashes for tally in tallies),
        random_rates=drawn / np.maximum(shards.records, 1),
        random_blocks=max(1, math.ceil(layout.scopes.pairs(drawn).sum() / at_random)),
        buckets=max(SAMPLE_BUCKETS, math.ceil(cells / CELLS_A_BUCKET)),
    )
    if not lopsided:
        return routes
    # Most of the large source would meet nobody. The rest's sampled seats are few, by `least`.
    found = shards.post.map(partial(routes.list_seats, largest)).collect()
    listed = found["seats"]["seat"].to_numpy() if found else np.zeros(0, np.int64)
    return replace(routes, wanted=BlockIndex(listed))


def _sampled_seats(tally: Tally, thinning: int, lopsided: bool) -> float:
    in_large_blocks = tally.records.sum()
    seats = (tally.totals[1].sum() - in_large_blocks) / thinning + in_large_blocks / thinning**0.5
    return float(min(seats, 2 * tally.all_pairs / thinning) if lopsided else seats)
