"""Bringing the pairs of each connected component to one task, however large the graph."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from linkage.spark.post import Keep, Post, buckets_for
from udfs.resolve.contraction import Contraction
from udfs.resolve.giants import (
    Sorter,
    Strength,
    find_giants,
    keep_strong,
    list_homes,
    sample_strengths,
)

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
    sorter = Sorter(buckets_for(count, most / 2, slots), strength)
    homes = _find_homes(keep(edges.map(sorter.strip)), count, sorter, keep, most)
    sent = Post.join(edges, *homes).map(sorter.send).deliver(sorter.buckets)
    placed = keep(sent.map(sorter.send_home))
    weak = [placed.only("weak")] if len(homes) > 1 else []
    return Gathered(placed.only("edges").deliver(sorter.buckets), weak)


def _find_homes(bare: Post, count: int, sorter: Sorter, keep: Keep, most: int) -> list[Post]:
    """The "homes" that each round settles, as the bar for the giants' edges rises."""
    homes: list[Post] = []
    buckets, bar = sorter.buckets, -np.inf
    while True:
        names = name_components(bare, count, Contraction(buckets), keep, most)
        named = keep(Post.join(bare.map(sorter.send), names).deliver(buckets).map(sorter.name))
        sizes = named.only("sizes").deliver(buckets).map(partial(find_giants, most_edges=most))
        found, bare = sizes.collect().get("giants"), named.only("bare")
        giants = found["name"].to_numpy() if found else np.zeros(0, np.int64)
        homes.append(bare.map(partial(list_homes, giants=giants, bar=bar)))
        if not found:
            return homes
        count = found["edges_sum"].to_numpy().sum()
        sample = bare.map(partial(sample_strengths, giants=giants, rate=STRENGTH_SAMPLE / count))
        strengths = sample.collect()["strengths"]["strength"].to_numpy()
        share = min(FIRST_SHARE * 4 ** (len(homes) - 1), LAST_SHARE)
        bar = max(float(np.quantile(strengths, share)), 0.0)
        count = round(count * np.mean(strengths > bar))
        bare = bare.map(partial(keep_strong, giants=giants, bar=bar))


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
