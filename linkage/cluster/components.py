"""Bringing the pairs of each connected component to one task, however large the graph."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from linkage.spark.post import Keep, Post, buckets_for
from udfs.resolve.contraction import Contraction
from udfs.resolve.giants import (
    Assessor,
    Sorter,
    find_giants,
    keep_strong,
    list_homes,
    sample_strengths,
)
from udfs.resolve.hubs import PAIRS_A_HUB, Hubs, count_ends, drop_spare, find_hubs

MOST_EDGES = 3_000_000  # in one task
BARE_EDGES = 2  # times as many fit there without their columns
MOST_ROUNDS = 100  # each shrinks the graph by a quarter or more, on average
MOST_HUBS = 1_000_000  # listed to the driver
STRENGTH_SAMPLE = 20_000
FIRST_SHARE, LAST_SHARE = 1 / 256, 1 / 2  # of a giant's pairs, the least that a round cuts


@dataclass(frozen=True)
class Gathered:
    edges: Post  # whole components, delivered
    weak: list[Post]  # cut from components too large for a task
    spare: Post | None  # thinned from those components, between their hubs
    hubs: Hubs


def gather_components(
    edges: Post, count: int, assessor: Assessor, slots: int, keep: Keep, most: int = MOST_EDGES
) -> Gathered:
    """A component of more than `most` pairs is thinned, and then loses those too weak to be links.

    That nearly always shatters it. If not, it loses ever more of the weakest until it fits.
    """
    if count <= most:
        return Gathered(edges.deliver(1), [], None, Hubs())
    sorter = Sorter(buckets_for(count, most / 2, slots), assessor)
    homes, hubs = _find_homes(keep(edges.map(sorter.strip)), count, sorter, keep, most)
    sent = Post.join(edges, *homes).map(sorter.send).deliver(sorter.buckets)
    placed = keep(sent.map(partial(sorter.send_home, hubs=hubs)))
    weak = [placed.only("weak")] if len(homes) > 1 else []
    spare = placed.only("spare") if hubs else None
    return Gathered(placed.only("edges").deliver(sorter.buckets), weak, spare, hubs)


def _find_homes(
    bare: Post, count: int, sorter: Sorter, keep: Keep, most: int
) -> tuple[list[Post], Hubs]:
    """The "homes" that each round settles, as the bar for the giants' edges rises."""
    homes: list[Post] = []
    buckets, bar, share, hubs = sorter.buckets, -np.inf, FIRST_SHARE, Hubs()
    while True:
        names = name_components(bare, count, Contraction(buckets), keep, most)
        named = keep(Post.join(bare.map(sorter.send), names).deliver(buckets).map(sorter.name))
        sizes = named.only("sizes").deliver(buckets).map(partial(find_giants, most_edges=most))
        found, bare = sizes.collect().get("giants"), named.only("bare")
        giants = found["name"].to_numpy() if found else np.zeros(0, np.int64)
        homes.append(bare.map(partial(list_homes, giants=giants, bar=bar)))
        if not found:
            return homes, hubs
        count = found["edges_sum"].to_numpy().sum()
        if first := len(homes) == 1:
            hubs = _find_hubs(bare, giants, count, buckets)
        if thinned := first and bool(hubs):
            bare = bare.map(partial(drop_spare, hubs=hubs))
        rate = min(STRENGTH_SAMPLE / count, 1)
        sample = bare.map(partial(sample_strengths, giants=giants, rate=rate))
        strengths = sample.collect()["strengths"]["strength"].to_numpy()
        thinning_may_do = thinned and len(strengths) / rate <= most * len(giants)
        if not thinning_may_do:
            bar = max(float(np.quantile(strengths, share)), 0.0)
            share = min(4 * share, LAST_SHARE)
        count = round((strengths > bar).sum() / rate)
        bare = bare.map(partial(keep_strong, giants=giants, bar=bar))


def _find_hubs(bare: Post, giants: np.ndarray, count: int, buckets: int) -> Hubs:
    least = max(PAIRS_A_HUB, 2 * count / MOST_HUBS)
    ends = bare.map(partial(count_ends, giants=giants, buckets=buckets)).deliver(buckets)
    found = ends.map(partial(find_hubs, least_pairs=least)).collect().get("hubs")
    return Hubs.of(found) if found else Hubs()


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
