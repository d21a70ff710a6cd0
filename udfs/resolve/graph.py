"""Graphs as arrays of edges."""

from itertools import pairwise

import numpy as np

from udfs.hashing import sort_hashes
from udfs.jit import compiled, inlined


@inlined
def find(parents: np.ndarray, node: int) -> int:
    """The root of a node in a union-find forest."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@compiled
def components(nodes: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The least node of each node's connected component."""
    parents = np.arange(nodes)
    for edge in range(len(left)):
        a, b = find(parents, left[edge]), find(parents, right[edge])
        parents[max(a, b)] = min(a, b)
    for node in range(nodes):
        parents[node] = parents[parents[node]]
    return parents


@compiled
def newly_connected(nodes: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """For each edge in turn, the pairs of nodes that no earlier edges had connected."""
    parents, sizes, pairs = np.arange(nodes), np.ones(nodes), np.zeros(len(left))
    for edge in range(len(left)):
        a, b = find(parents, left[edge]), find(parents, right[edge])
        if a != b:
            pairs[edge], parents[b] = sizes[a] * sizes[b], a
            sizes[a] += sizes[b]
    return pairs


def number_nodes(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct labels in order, and both ends of each edge as positions among them."""
    order, labels = sort_hashes(np.concatenate([left, right]))
    new, numbers = np.ones(len(order), np.bool_), np.empty_like(order)
    new[1:] = labels[1:] != labels[:-1]
    numbers[order] = np.cumsum(new) - 1
    return labels[new], numbers[: len(left)], numbers[len(left) :]


def group(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An order that brings equal labels (0 or more) together, and the bounds of each run."""
    order = np.argsort(labels, kind="stable")
    return order, np.flatnonzero(np.diff(labels[order], prepend=-1, append=-2))


def runs(labels: np.ndarray) -> list[np.ndarray]:
    """The positions of each distinct label."""
    order, starts = group(labels)
    return [order[start:end] for start, end in pairwise(starts)]
