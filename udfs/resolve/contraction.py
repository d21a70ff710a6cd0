"""The executors' part in finding connected components by randomised contraction.

In each round every node takes the name of the first of its neighbours (or itself) in a fresh random
order. The graph shrinks by a constant factor, whatever its shape (Bögeholz, Brand and Todor).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from udfs.hashing import bucket_of, mix
from udfs.parcels import Parcel, gather, scatter
from udfs.resolve.graph import components, number_nodes
from udfs.resolve.results import look_up


@dataclass(frozen=True)
class Contraction:
    """Passes on "arcs" (node, other) and "names" (node, name), addressed by node."""

    buckets: int

    def start(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        for parcel in parcels:
            nodes, roots = _roots(parcel.table["key_l"], parcel.table["key_r"])
            # A star connects as much as a parcel's pairs do, and in large groups is far smaller.
            yield from self._both_ways(nodes[roots != nodes], roots[roots != nodes])

    def name(self, parcels: Iterator[Parcel], round_: int) -> Iterator[Parcel]:
        """Name each node, and send each edge, with one end renamed, to its other end."""
        if (arcs := gather(parcels).get("arcs")) is None:
            return
        node, other = arcs["node"].to_numpy(), arcs["other"].to_numpy()
        distinct = pa.array(node).dictionary_encode()
        nodes, number = distinct.dictionary.to_numpy(), distinct.indices.to_numpy()
        first, ranks, names = mix(nodes, round_), mix(other, round_), nodes.copy()
        np.minimum.at(first, number, ranks)
        leads = ranks == first[number]
        names[number[leads]] = other[leads]
        yield from self._send("names", {"node": nodes, "name": names})
        once = node < other
        yield from self._send("arcs", {"node": other[once], "other": names[number[once]]})

    def contract(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        arrived = gather(parcels)
        if "arcs" in arrived:
            left = renamed(arrived["arcs"]["node"], arrived)
            right = arrived["arcs"]["other"].to_numpy()
            ends = np.sort([left[left != right], right[left != right]], axis=0)
            edges = (
                pa.table({"low": ends[0], "high": ends[1]}).group_by(["low", "high"]).aggregate([])
            )
            yield from self._both_ways(edges["low"].to_numpy(), edges["high"].to_numpy())
            yield Parcel("left", pa.table({"edges": [len(edges)]}))

    def finish(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        """All the arcs that are left, in one task."""
        if (arcs := gather(parcels).get("arcs")) is not None:
            arcs = arcs.filter(arcs["node"].to_numpy() < arcs["other"].to_numpy())  # each once
            nodes, roots = _roots(arcs["node"], arcs["other"])
            yield from self._send("names", {"node": nodes, "name": roots})

    def ask(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        """Send a round's names to learn what they were renamed in the end."""
        for parcel in parcels:
            yield from scatter(
                "questions", parcel.table, bucket_of(parcel.table["name"].to_numpy(), self.buckets)
            )

    def answer(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        arrived = gather(parcels)
        if (asked := arrived.get("questions")) is not None:
            yield from self._send(
                "names",
                {"node": asked["node"].to_numpy(), "name": renamed(asked["name"], arrived)},
            )

    def _both_ways(self, left: np.ndarray, right: np.ndarray) -> Iterator[Parcel]:
        return self._send("arcs", {"node": np.append(left, right), "other": np.append(right, left)})

    def _send(self, kind: str, columns: dict[str, np.ndarray]) -> Iterator[Parcel]:
        return scatter(kind, pa.table(columns), bucket_of(columns["node"], self.buckets))


def _roots(one: pa.ChunkedArray, other: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of some edges, and the least node that each is connected to."""
    nodes, left, right = number_nodes(one.to_numpy(), other.to_numpy())
    return nodes, nodes[components(len(nodes), left, right)]


def renamed(nodes: pa.ChunkedArray, arrived: dict[str, pa.Table]) -> np.ndarray:
    names = arrived.get("names")
    return (
        nodes.to_numpy()
        if names is None
        else look_up(nodes.to_numpy(), names["node"], names["name"])
    )
