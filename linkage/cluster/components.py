"""Bringing the pairs of each connected component to one task, however large the graph."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from linkage.spark.post import Keep, Post, buckets_for
from udfs.resolve.contraction import Contraction
from udfs.resolve.giants import Giants, Strength, find_giants

MOST_EDGES = 3_000_000  # in one task
BARE_EDGES = 2  # times as many fit there without their columns
MOST_ROUNDS = 100  # each shrinks the graph by a quarter or more, on average
STRENGTH_SAMPLE = 20_000
FIRST_SHARE, LAST_SHARE = 1 / 256, 1 / 2  # of a giant's pairs, the least that a round cuts


@dataclass(frozen=True)
class Gathered:
    edges: Post  # whole components, delivered
    weak: list[Post]  # cut from components too large for a task


def gather_components(
    edges: Post, count: int, strength: Strength, slots: int, keep: Keep, most: int = MOST_EDGES
) -> Gathered:
    """A component of more than `most` pairs loses those too weak to be links.

    That nearly always shatters it. If not, it loses ever more of the weakest until it fits.
    """
    if count <= most:
        return Gathered(edges.deliver(1), [])
    steps = Contraction(buckets_for(count, most / 2, slots))
    whole: list[Post] = []
    weak: list[Post] = []
    while True:
        names = name_components(edges, count, steps, keep, most)
        sorted_ = keep(
            Post.join(edges.map(steps.send_edges), names)
            .deliver(steps.buckets)
            .map(steps.sort_edges)
        )
        sizes = sorted_.only("sizes").deliver(steps.buckets)
        found = sizes.map(partial(find_giants, most_edges=most)).collect()["giants"]
        placed = sorted_.only("edges")
        if len(found) == 0:
            return Gathered(Post.join(*whole, placed).deliver(steps.buckets), weak)
        giants = Giants(found["node"].to_numpy(), strength)
        rate = STRENGTH_SAMPLE / found["edges_sum"].to_numpy().sum()
        sample = placed.map(partial(giants.sample, rate=rate)).collect()["strengths"]["strength"]
        bar = np.quantile(sample, min(FIRST_SHARE * 4 ** len(weak), LAST_SHARE))
        cut = keep(placed.map(partial(giants.cut, bar=max(float(bar), 0.0))))
        whole.append(cut.only("edges"))
        weak.append(cut.only("weak"))
        edges = cut.only("strong")


def name_components(edges: Post, count: int, steps: Contraction, keep: Keep, most: int) -> Post:
    """The "names" of every node: the same name for two nodes if and only if they are connected."""
    arcs = edges.map(steps.start)
    rounds: list[Post] = []
    while count > BARE_EDGES * most:
        if len(rounds) == MOST_ROUNDS:
            raise RuntimeError(f"Connected components did not finish in {MOST_ROUNDS} rounds.")
        named = keep(arcs.deliver(steps.buckets).map(partial(steps.name, round_=len(rounds))))
        contracted = keep(named.deliver(steps.buckets).map(steps.contract))
        rounds.append(named.only("names"))
        arcs, left = contracted.only("arcs"), contracted.only("left").collect()
        count = left["left"]["edges"].to_numpy().sum() if left else 0
    names = arcs.deliver(1).map(steps.finish)
    for earlier in reversed(rounds):
        names = Post.join(earlier.map(steps.ask), names).deliver(steps.buckets).map(steps.answer)
    return names
