from collections import defaultdict

import numpy as np
import pyarrow as pa
import pytest
from memory import MemoryPost
from scipy.sparse import coo_array, csgraph

from linkage.cluster import components
from linkage.cluster.components import gather_components, name_components
from udfs.parcels import Parcel
from udfs.resolve import graph, hubs
from udfs.resolve.contraction import Contraction

NODES = 100_001
SPREAD = 2654435761  # keeps the nodes in order, and fills the low bits as real keys do


@pytest.fixture(autouse=True)
def in_memory(monkeypatch):
    monkeypatch.setattr(components, "Post", MemoryPost)


def shape(name):
    rng, line = np.random.default_rng(1), np.arange(NODES)
    shuffled = rng.permutation(NODES)
    return {
        "path": (line[:-1], line[1:]),
        "shuffled path": (shuffled[:-1], shuffled[1:]),
        "star": (np.full(NODES - 1, shuffled[0]), shuffled[1:]),
        "random": tuple(rng.integers(NODES, size=(2, NODES // 2))),
    }[name]


def post_of(left, right, weights=None):
    weights = np.zeros(len(left)) if weights is None else weights
    table = pa.table({"key_l": left * SPREAD, "key_r": right * SPREAD, "weight": weights})
    table = table.filter(left != right)
    thirds = (np.arange(third, len(table), 3) for third in range(3))
    return MemoryPost([[Parcel("edges", table.take(rows))] for rows in thirds])


class ByWeight:
    def strength(self, edges):
        return edges["weight"].to_numpy()

    def grade(self, edges):
        return np.where(self.strength(edges) >= 0, hubs.STRONG, hubs.DOUBTFUL).astype(np.int8)


def gather(left, right, weights, most):
    edges = post_of(left, right, weights)
    return gather_components(edges, len(left), ByWeight(), 2, lambda post: post, most)


def oracle(left, right):
    matrix = coo_array((np.ones(len(left)), (left, right)), (NODES, NODES))
    return csgraph.connected_components(matrix, directed=False)[1]


def same_partition(a, b):
    return len(set(a)) == len(set(b)) == len(set(zip(a, b, strict=True)))


def by_task(post):
    """The pairs of each partition."""
    found = defaultdict(list)
    for task, parcels in enumerate(post.partitions):
        for parcel in parcels:
            left, right, weights = (column.to_numpy() for column in parcel.table.columns[:3])
            found[task] += zip(left // SPREAD, right // SPREAD, weights, strict=True)
    return found


@pytest.mark.parametrize("name", ["path", "shuffled path", "star", "random"])
def test_components_agree_with_scipy_in_few_rounds(name):
    (left, right), stored = shape(name), []
    expected = oracle(left, right)
    assert same_partition(graph.components(NODES, left, right), expected)

    def keep(post):
        stored.append(post)
        return post

    edges = post_of(left, right)
    names = name_components(edges, len(left), Contraction(4), keep, 10).collect()["names"]
    nodes = names["node"].to_numpy() // SPREAD
    assert np.array_equal(np.sort(nodes), np.union1d(left[left != right], right[left != right]))
    assert same_partition(names["name"].to_numpy(), expected[nodes])
    assert len(stored) / 2 <= np.log2(NODES)


def test_running_out_of_rounds_is_an_error(monkeypatch):
    monkeypatch.setattr(components, "MOST_ROUNDS", 2)
    with pytest.raises(RuntimeError, match="did not finish in 2 rounds"):
        name_components(post_of(*shape("path")), NODES, Contraction(2), lambda post: post, 10)


@pytest.mark.parametrize("giant", [0, 1500])
@pytest.mark.parametrize("tied", [False, True])
def test_tasks_get_whole_components_of_bounded_size(giant, tied):
    rng, most = np.random.default_rng(2), 600
    small = np.flatnonzero(np.arange(3000) % 4)  # paths of three pairs
    left = np.append(small, 5000 + np.arange(giant))
    right, weights = left - 1, np.zeros(len(left)) if tied else rng.normal(20, 5, len(left))
    gathered = gather(left, right, weights, most)

    tasks = by_task(gathered.edges)
    kept = [pair for pairs in tasks.values() for pair in pairs]
    weak = [pair for post in gathered.weak for pairs in by_task(post).values() for pair in pairs]
    assert sorted(kept + weak) == list(zip(left, right, weights, strict=True))
    assert bool(weak) == bool(giant)
    assert all(node >= 5000 for node, _, _ in weak)
    strong = [weight for node, _, weight in kept if node >= 5000]
    assert all(weight <= min(strong) + 0.001 for _, _, weight in weak)
    owners = {(node, task) for task, pairs in tasks.items() for p in pairs for node in p[:2]}
    assert len(owners) == len(dict(owners))
    assert max(map(len, tasks.values())) <= 1.5 * most  # a giant's share, and the usual half


def test_groups_chained_by_weak_pairs_lose_only_those():
    left = np.arange(1, 3000)
    weights = np.where(left % 10, 1 + left % 7, -1.0)
    gathered = gather(left, left - 1, weights, 600)
    kept = [weight for pairs in by_task(gathered.edges).values() for *_, weight in pairs]
    assert sorted(kept) == sorted(weights[weights > 0])


def test_a_dense_giant_is_thinned_and_holds_together():
    """Two sets of exact copies, joined by weaker links, and a record with one link among doubts."""
    left, right = np.triu_indices(601, 1)
    weights = np.where(left // 300 == right // 300, 30.0, 5.0)
    weights[(right == 600) & (left > 0)] = -3
    gathered = gather(left, right, weights, 50_000)

    (kept,) = (pairs for pairs in by_task(gathered.edges).values() if pairs)
    spare = [pair for pairs in by_task(gathered.spare).values() for pair in pairs]
    assert sorted(kept + spare) == list(zip(left, right, weights, strict=True))
    assert len(kept) < 50_000
    linked = np.array([pair[:2] for pair in kept if pair[2] > 0])
    assert len(set(oracle(*linked.T)[:601])) == 1
