"""Deciding the kept pairs and clustering their records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from linkage.cluster.components import gather_components
from linkage.estimate.stored import Trained
from linkage.job.layout import Layout
from linkage.spark.post import Keep, Post, Rows, Tallied
from udfs.compare.sweep import Sweeper
from udfs.increment.components import Remembering
from udfs.resolve.aside import Aside
from udfs.resolve.hubs import list_members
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
class Resolution(Tallied):
    """`stored` holds "pairs", and the "members" of clusters addressed by record."""

    cuts: Sequence[Mapping[str, float]] = ()  # of the pairs cut to break up giant components

    @property
    def whole(self) -> bool:
        return not self.cuts

    def cut(self, name: str) -> float:
        """How many were "possible_links", strong enough for "links", or expected "matches"."""
        return sum(cut[name] for cut in self.cuts)


def make_resolver(trained: Trained, sweeper: Sweeper, buckets: int) -> Resolver:
    job = trained.job
    return Resolver(
        sweeper=sweeper,
        weights=trained.model.weights,
        rule=trained.rule,
        plain_priors=trained.model.prior_weights,
        match_keys=Layout.of(job).match_keys,
        on_evidence=job.decision.clustering == "evidence" and not job.deterministic.alone,
        with_non_links=job.output.non_links,
        member_buckets=buckets,
    )


def resolve(
    resolver: Resolver, scored: Post, kept: int, slots: int, keep: Keep, remember: bool = False
) -> Resolution:
    """`scored` holds at most `kept` edges. With `remember`, their "components" are stored too."""
    gathered = gather_components(scored.only("edges"), kept, resolver, slots, keep)
    aside = Aside(resolver)
    unlinked = [*gathered.weak, *([scored.only("non-links")] if resolver.with_non_links else [])]
    resolved = gathered.edges.map(Remembering(resolver) if remember else resolver)
    stored = keep(Post.join(resolved, *(post.map(aside.never_linked) for post in unlinked)))
    tasks, cuts = _reports(stored)
    if gathered.spare is not None:
        members = stored.only("members").map(partial(list_members, hubs=gathered.hubs)).collect()
        links_cut = any(cut["links"] for cut in cuts)
        decide = partial(aside.spare, members=members.get("members"), links_cut=links_cut)
        spare = keep(gathered.spare.map(decide))
        more_tasks, more_cuts = _reports(spare)
        stored, tasks, cuts = Post.join(stored, spare), tasks + more_tasks, cuts + more_cuts
    return Resolution(stored, tasks, cuts)


def _reports(stored: Post) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    found = {kind: t.to_pylist() for kind, t in stored.only("tally", "cut").collect().items()}
    return found.get("tally", []), found.get("cut", [])


def make_results(layout: Layout, salt: int, buckets: int) -> Results:
    levels = tuple(tuple(comparison.level_names) for comparison in layout.comparisons)
    sources = tuple(source.name for source in layout.job.sources)
    return Results(sources, tuple(layout.pass_names), levels, salt, buckets)


def name_clusters(results: Results, shards: Post, resolved: Post, *also: Post) -> Post:
    """The "clusters" of all the records, with any other parcels that are addressed by record."""
    sent = Post.join(shards.map(results.send_ids), resolved.only("members"), *also)
    return sent.deliver(results.buckets).map(results.name_clusters)


def result_tables(layout: Layout, results: Results, pairs: Post, clusters: Post) -> dict[str, Rows]:
    columns = PAIR_COLUMNS | {f"level_{name}": "string" for name in layout.job.fields}
    return {
        "pairs": Rows(pairs.only("pairs"), results.pairs, columns),
        "clusters": Rows(clusters.only("clusters"), results.clusters, CLUSTER_COLUMNS),
    }
