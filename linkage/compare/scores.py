"""Weighing every candidate pair."""

from dataclasses import dataclass

import numpy as np

from linkage.block.counts import Counts
from linkage.block.routes import plan_routes
from linkage.compare.bounds import bound_weights
from linkage.estimate.model import Model
from linkage.job.layout import Layout
from linkage.spark.post import Post
from linkage.standardise.shards import Shards
from udfs.compare.scoring import Scorer
from udfs.compare.sweep import Sweeper


@dataclass(frozen=True)
class Scores:
    stored: Post  # "edges", and "non-links" on request
    tasks: list[dict]  # each task's tally

    def total(self, name: str) -> float:
        return sum(task[name] for task in self.tasks)


def score(
    layout: Layout,
    shards: Shards,
    counts: Counts,
    sweeper: Sweeper,
    model: Model,
    floors: np.ndarray,
    slots: int,
) -> Scores:
    with_non_links = layout.job.output.non_links
    spared = (np.arange(len(layout.passes)) < layout.match_keys) | with_non_links
    scorer = Scorer(
        sweeper=sweeper,
        weights=model.weights,
        bounds=bound_weights(model, floors, spared),
        floors=floors,
        match_keys=layout.match_keys,
        salt=counts.salt,
        with_values=layout.scopes.unique != (True, True),
        with_non_links=with_non_links,
    )
    routes = plan_routes(layout, counts, slots)
    stored = shards.post.map(routes).deliver(routes.buckets).map(scorer).stored()
    tallies = stored.only("tally").collect()
    return Scores(stored, tallies["tally"].to_pylist() if tallies else [])
