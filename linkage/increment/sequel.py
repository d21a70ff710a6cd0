"""A run that follows an earlier one, or that keeps its state for a later one."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from linkage.cluster.resolution import Resolution, name_clusters, result_tables
from linkage.compare.scores import Scores
from linkage.increment.budget import added_crowding, counted_crowding, surely_affordable
from linkage.increment.changes import Changes, NoIncrement, keys_in
from linkage.increment.patch import Patch, add_tallies
from linkage.increment.previous import Previous, State
from linkage.job.layout import Layout
from linkage.pipeline import Run
from linkage.spark.post import Post, Rows
from linkage.stages.checkpoints import Checkpoint
from linkage.stages.fingerprints import Marks, linking_settings, version
from linkage.standardise.shards import Shards
from udfs.increment.components import remaining_edges
from udfs.increment.identity import Succession
from udfs.resolve.results import as_they_are

CHANGE_COLUMNS = {
    "previous_cluster_id": "bigint",
    "cluster_id": "bigint",
    "records": "bigint",
    "merged": "boolean",
    "split": "boolean",
}


@dataclass
class Sequel(Run):
    previous: Previous | None
    incremental: bool
    marks: list[Marks]

    def __post_init__(self) -> None:
        self.settings = linking_settings(self.job)  # before a saved model fills them in
        super().__post_init__()

    def prepare(self, digested: bool = False) -> Checkpoint:
        if self.incremental and self.previous:
            try:
                return self._find_changes(self.previous)
            except NoIncrement as cause:
                self.progress.note(f"linking all the records, since {cause}")
        return super().prepare(digested=self.incremental)

    def score(self) -> Checkpoint:
        if not self.increment:
            notes, posts = super().score()
            return Checkpoint(notes | {"crowding": counted_crowding(self.counts)}, posts)
        fresh = self.stage("prepare").posts["fresh"].only("shard")
        crowding = self.earlier.crowding + added_crowding(self.layout, fresh)
        if not surely_affordable(self.layout, crowding, int(self.shards.records.sum())):
            crowding = counted_crowding(self.counts)  # the census refuses a runaway
        with self.progress.stage("score"):
            scores = self.weigh(replace(self.shards, stored=self._others("shards")), None, fresh)
        notes = {"tasks": scores.tasks, "salt": 0, "input": self.earlier.input}
        notes |= {"residual_matches": 0, "crowding": crowding}
        return Checkpoint(notes, {"scores": scores.stored})

    def cluster(self) -> Checkpoint:
        with self.progress.stage("cluster"):
            return self._patch() or self._resolve_all()

    def tables(self) -> dict[str, Rows]:
        pairs, clusters = self._made("pairs"), self._made("clusters")
        tables = result_tables(Layout.of(self.trained.job), self.results, pairs, clusters)
        if self.previous:
            changes = self.stage("cluster").posts["named"].only("changes")
            tables["cluster_changes"] = Rows(changes, as_they_are, CHANGE_COLUMNS)
        return tables

    def state(self) -> tuple[State, dict[str, Post]]:
        """What the next run needs."""
        notes, scored = self.stage("cluster").notes, self.stage("score").notes
        obstacle = _obstacle(Layout.of(self.trained.job), scored["salt"])
        state = State(
            version=version(),
            settings=self.settings,
            model=self.trained.digest(),
            obstacle=obstacle,
            marks=self.marks,
            records=self.shards.records.tolist(),
            input=scored["input"],
            crowding=scored["crowding"],
            **notes["state"],
        )
        if obstacle:
            return state, {}
        return state, {
            "shards": self.shards.post,
            "digests": self.shards.stored.only("digests"),
            "edges": self._made("components") if state.by_component else self._all_edges(),
            "pairs": self._made("pairs"),
            "clusters": self._made("clusters"),
        }

    @property
    def increment(self) -> dict[str, int] | None:
        """How many records arrived and left, if only those are compared."""
        return self.stage("prepare").notes.get("increment")

    @property
    def earlier(self) -> State:
        assert self.previous and self.previous.state
        return self.previous.state

    @property
    def earlier_posts(self) -> dict[str, Post]:
        return self.previous.posts if self.previous else {}

    @cached_property
    def shards(self) -> Shards:
        notes, posts = self.stage("prepare")
        if not self.increment:
            return Shards.open(posts["shards"], notes)
        return Shards.open(
            Post.join(self._others("shards"), self._others("digests"), posts["fresh"]), notes
        )

    @cached_property
    def left(self) -> np.ndarray:
        post = self.stage("prepare").posts.get("left")
        return np.zeros(0, np.int64) if post is None else keys_in(post, "left")

    def _find_changes(self, previous: Previous) -> Checkpoint:
        state = previous.state
        if state is None:
            raise NoIncrement("the previous run kept no state")
        if state.settings != self.settings:
            raise NoIncrement("the job has changed")
        if self.model is None or self.model.digest() != state.model:
            raise NoIncrement("the model is new")
        if state.version != version():
            raise NoIncrement("linkage has been upgraded")
        if state.obstacle or not previous.posts:
            raise NoIncrement(state.obstacle or "the previous run's state is incomplete")
        changes = Changes(Layout.of(self.job), state, previous.posts, self.store.keep, self.slots)
        with self.progress.stage("changes"):
            found = changes.find(self.sources, self.marks, previous.model.day_first)
        self.progress.note(
            "{arrived:,} records arrived, {left:,} left".format(**found.notes["increment"])
        )
        return found

    def _others(self, name: str) -> Post:
        """The earlier "shards" or "digests" of the records that are as they were."""
        others = self.stage("prepare").posts.get("others", self.earlier_posts[name])
        return others.only("shard" if name == "shards" else name)

    def _all_edges(self) -> Post:
        edges = self.scores.stored.only("edges")
        if not self.increment:
            return edges
        return Post.join(
            self.earlier_posts["edges"].map(partial(remaining_edges, left=self.left)), edges
        )

    def _made(self, kind: str) -> Post:
        return Post.join(*(post.only(kind) for post in self.stage("cluster").posts.values()))

    def _patch(self) -> Checkpoint | None:
        if (
            not (self.previous and self.increment and self.earlier.by_component)
            or self.answers.given
        ):
            return None
        generation, fresh = self.previous.generation + 1, self.stage("prepare").posts["fresh"]
        patch = Patch(
            self.earlier_posts,
            self.earlier.tally,
            self.resolver,
            self.results,
            generation,
            self.store.keep,
            self.slots,
        )
        patched = patch.apply(fresh.only("shard"), self.left, self.scores)
        if patched is None:
            return None
        return self._checkpoint(self.scores, patched.resolved, patched.posts, True, patched.records)

    def _resolve_all(self) -> Checkpoint:
        scores = self.scores
        if self.increment:
            scores = replace(scores, stored=self._all_edges())
        by_component = self.incremental and not self.answers.given
        scores, resolved = self.resolve(
            scores, self.earlier.edges if self.increment else 0, by_component
        )
        if self.previous is None:
            named = name_clusters(self.results, self.shards.post, resolved.stored)
        else:
            buckets, steps = self.buckets, Succession(self.buckets, self.previous.generation + 1)
            send = partial(steps.send_earlier, sources=self.results.sources, salt=self.results.salt)
            were = Post.of(self.previous.clusters(), send)
            named = name_clusters(self.results, self.shards.post, resolved.stored, were)
            named = named.map(steps.meet).deliver(buckets).map(steps.bequeath)
            named = named.deliver(buckets).map(steps.inherit)
        posts = {"resolved": resolved.stored, "named": self.store.keep(named)}
        records = int(self.shards.records.sum())
        return self._checkpoint(scores, resolved, posts, by_component and resolved.whole, records)

    def _checkpoint(
        self,
        scores: Scores,
        resolved: Resolution,
        posts: dict[str, Post],
        by_component: bool,
        again: int,
    ) -> Checkpoint:
        summary, edges = self.summarise(scores, resolved), int(scores.total("kept"))
        if self.previous:
            summary["cluster_changes"] = _count_changes(
                posts["named"], self.previous.generation + 1
            )
        if self.increment:
            summary |= {
                "non_links": None,
                "increment": self.increment | {"records_resolved_again": again},
            }
            edges += self.earlier.edges
        state = {"by_component": by_component, "edges": edges, "tally": add_tallies(resolved.tasks)}
        return Checkpoint({"summary": summary, "buckets": self.buckets, "state": state}, posts)


def _count_changes(named: Post, generation: int) -> dict[str, Any]:
    found = named.only("change counts").collect().get("change counts")
    counts = {name: sum(found[name].to_pylist()) if found else 0 for name in ("merges", "splits")}
    return counts | {"generation": generation}


def _obstacle(layout: Layout, salt: int) -> str | None:
    """Why a pair's fate could depend on records outside its component, or cannot be tracked."""
    obstacles = {
        "the job has residual passes": layout.residual,
        "a pass depends on how common words are": layout.word_fields,
        "non-links are written": layout.job.output.non_links,
        "two ids share a hash": salt,
    }
    return next((cause for cause, found in obstacles.items() if found), None)
