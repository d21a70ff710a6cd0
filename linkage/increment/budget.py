"""Holding an increment to the budget of pairs (see udfs/increment/crowding.py)."""

import math
from functools import partial

import numpy as np

from linkage.block.counts import Counts, pair_budget
from linkage.job.layout import Layout
from linkage.spark.post import Post
from udfs.block.census import MAGNITUDES
from udfs.increment.crowding import measure_crowding


def counted_crowding(counts: Counts) -> float:
    """At least that of the records in a census, which knows each block's size within a half."""
    largest = 2.0 ** np.arange(1, MAGNITUDES + 1)
    return math.sqrt(sum(tally.totals[1] @ largest for tally in counts.passes))


def added_crowding(layout: Layout, fresh: Post) -> float:
    found = fresh.map(partial(measure_crowding, passes=layout.passes)).collect()
    return sum(found["crowding"]["crowding"].to_pylist()) if found else 0.0


def surely_affordable(layout: Layout, crowding: float, records: int) -> bool:
    return crowding**2 / 2 <= pair_budget(layout, records)
