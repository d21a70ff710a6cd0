"""Resolving again only the connected components that an increment touches."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from linkage.cluster.resolution import Resolution, resolve
from linkage.compare.scores import Scores
from linkage.increment.changes import keys_in
from linkage.spark.post import Keep, Post, tallies
from udfs.increment.components import list_ends, split_components, split_results, tally_before
from udfs.increment.identity import Succession, still_present
from udfs.report.tallies import COLUMNS, combine, totals
from udfs.resolve.resolver import Resolver
from udfs.resolve.results import Results

MOST_EDGES = 3_000_000  # whose ends the driver holds


class Patched(NamedTuple):
    resolved: Resolution  # its one tally is that of all the records
    posts: dict[str, Post]
    records: int  # resolved again


class Patch(NamedTuple):
    earlier: Mapping[str, Post]  # the state's posts
    tally: dict[str, Any]  # the earlier run's
    resolver: Resolver
    results: Results
    generation: int
    keep: Keep
    slots: int

    def apply(self, fresh: Post, left: np.ndarray, scores: Scores) -> Patched | None:
        """None if too much is touched."""
        if scores.total("kept") > MOST_EDGES:
            return None
        new_edges = scores.stored.only("edges")
        touched = np.union1d(left, keys_in(new_edges.map(list_ends), "nodes"))
        split = partial(split_components, touched=touched, left=left)
        graph = self.keep(self.earlier["edges"].map(split))
        sizes = graph.only("sizes").collect()
        opened = sum(sizes["sizes"]["edges"].to_pylist()) if sizes else 0
        if opened > MOST_EDGES:
            return None
        nodes = np.union1d(touched, keys_in(graph, "nodes"))

        edges, kept = Post.join(graph.only("edges"), new_edges), opened + int(scores.total("kept"))
        shown = Post.join(self.earlier["pairs"], self.earlier["clusters"])
        others = Post.join(
            graph.only("before").map(partial(tally_before, resolver=self.resolver)),
            shown.map(partial(split_results, nodes=nodes)),
        )
        # Both resolve the opened components, and a large one takes a single task a long time.
        with ThreadPoolExecutor(1) as thread:
            keeping = thread.submit(self.keep, others)
            resolved = resolve(self.resolver, edges, kept, self.slots, self.keep, remember=True)
        if not resolved.whole:
            return None
        rest = keeping.result()
        named = self.keep(self._name(fresh, left, resolved.stored, rest))
        tally = add_tallies([self.tally, *resolved.tasks], tallies(rest))
        posts = {"resolved": resolved.stored, "graph": graph, "rest": rest, "named": named}
        return Patched(replace(resolved, tasks=[tally]), posts, len(nodes))

    def _name(self, fresh: Post, left: np.ndarray, resolved: Post, rest: Post) -> Post:
        """The touched records are few, so one task takes them through every step."""
        succession, ids = Succession(1, self.generation), fresh.map(self.results.send_ids)
        post = Post.join(rest.only("were"), resolved.only("members"), ids).deliver(1)
        post = post.map(partial(still_present, left=left)).map(self.results.name_clusters)
        return post.map(succession.meet).map(succession.bequeath).map(succession.inherit)


def add_tallies(
    added: Sequence[Mapping[str, Any]], taken: Sequence[Mapping[str, Any]] = ()
) -> dict[str, Any]:
    """Resolvers' tallies as one, less those `taken` away. Empty if there are none."""
    given, signs = [*added, *taken], [1] * len(added) + [-1] * len(taken)
    names = {name for tally in given for name in tally} - set(COLUMNS)
    if not names:
        return {}
    total: dict[str, Any] = combine(given, signs)
    for name in sorted(names):
        terms = (sign * np.array(t[name]) for t, sign in zip(given, signs, strict=True) if t)
        total[name] = np.maximum(sum(terms), 0).tolist()  # rounding may leave a little under zero
    return total | {"largest_cluster": int(totals([total])["by_size"]["size"].max(initial=1))}
