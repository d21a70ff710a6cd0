"""Deciding the kept pairs and clustering their records."""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from linkage.cluster.components import Keep, gather_components
from linkage.compare.scores import Scores
from linkage.estimate.model import Model
from linkage.job.layout import Layout
from linkage.spark.post import Post, buckets_for
from linkage.standardise.shards import Shards
from udfs.compare.sweep import Sweeper
from udfs.resolve.decisions import Rule
from udfs.resolve.resolver import Resolver
from udfs.resolve.results import Results

RECORDS_A_FILE = 4_000_000
PAIR_COLUMNS = {
    "source_l": "string",
    "record_id_l": "string",
    "source_r": "string",
    "record_id_r": "string",
    "match_weight": "double",
    "match_probability": "double",
    "decision": "string",
    "passes": "array<string>",
}
CLUSTER_COLUMNS = {"source": "string", "record_id": "string", "cluster_id": "bigint"}


@dataclass(frozen=True)
class Resolution:
    pairs: DataFrame
    clusters: DataFrame
    tasks: list[dict]  # each task's tally
    cut_possible_links: int  # left out of clustering, to break up a giant component

    def total(self, name: str) -> float:
        return sum(task[name] for task in self.tasks)


def resolve(
    layout: Layout,
    shards: Shards,
    scores: Scores,
    sweeper: Sweeper,
    model: Model,
    rule: Rule,
    salt: int,
    slots: int,
    keep: Keep,
) -> Resolution:
    job, buckets = layout.job, buckets_for(shards.records.sum(), RECORDS_A_FILE, slots)
    resolver = Resolver(
        sweeper=sweeper,
        weights=model.weights,
        rule=rule,
        match_keys=layout.match_keys,
        on_evidence=job.decision.clustering == "evidence" and not job.deterministic.alone,
        with_non_links=job.output.non_links,
        member_buckets=buckets,
    )
    gathered = gather_components(
        scores.stored.only("edges"), int(scores.total("kept")), slots, keep
    )
    aside = [*gathered.weak, *([scores.stored.only("non-links")] if job.output.non_links else [])]
    resolved = keep(
        Post.join(gathered.edges.map(resolver), *(post.map(resolver.set_aside) for post in aside))
    )
    found = resolved.only("tally", "set aside").collect()

    levels = tuple(tuple(comparison.level_names) for comparison in layout.comparisons)
    results = Results(
        tuple(source.name for source in job.sources),
        tuple(layout.pass_names),
        levels,
        salt,
        buckets,
    )
    members = Post.join(shards.post.map(results.send_ids), resolved.only("members")).deliver(
        buckets
    )
    columns = PAIR_COLUMNS | {f"level_{name}": "string" for name in job.fields}
    return Resolution(
        pairs=resolved.only("pairs").rows(results.pairs, columns),
        clusters=members.rows(results.clusters, CLUSTER_COLUMNS),
        tasks=found["tally"].to_pylist() if "tally" in found else [],
        cut_possible_links=sum(found["set aside"]["possible_links"].to_pylist())
        if "set aside" in found
        else 0,
    )
