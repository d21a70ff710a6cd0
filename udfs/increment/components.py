"""Keeping the pairs by connected component, and finding the components that a change touches.

Rivals, assignment and clusters depend on nothing outside a component, so the others stand.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from udfs.increment.digests import among, keys_of
from udfs.parcels import PARCEL_ROWS, Parcel, Task, gather, pieces
from udfs.resolve.graph import components, number_nodes


@dataclass(frozen=True)
class Remembering:
    """Runs a resolver, and also emits its edges as "components": no parcel holds part of one."""

    resolver: Task

    def __call__(self, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
        edges = gather(parcels).get("edges")
        if not edges:
            return
        yield from self.resolver(iter([Parcel("edges", edges)]))
        keys, left, right = number_nodes(*_ends(edges))
        names = keys[components(len(keys), left, right)[left]]
        order = np.argsort(names)
        cuts = np.unique(np.searchsorted(names[order], names[order[::PARCEL_ROWS]]))
        for start, end in pairwise([*cuts, len(order)]):
            rows = order[start:end]
            yield Parcel("components", edges.take(rows).append_column("component", [names[rows]]))


def list_ends(parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    for parcel in parcels:
        yield Parcel("nodes", pa.table({"key": np.concatenate(_ends(parcel.table))}))


def split_components(
    parcels: Iterator[Parcel], touched: np.ndarray, left: np.ndarray
) -> Iterator[Parcel]:
    """Pass on the "components" that hold no `touched` key. Of the others, emit "nodes", "sizes",
    their edges as they were "before", and the "edges" that remain without the keys that `left`.
    """
    for _, table, _ in parcels:
        names = table["component"].to_numpy()
        opened = among(names, names[_meets(table, touched)])
        if not opened.all():
            yield Parcel("components", table.filter(~opened))
        if opened.any():
            before = Parcel("before", table.filter(opened).drop_columns("component"))
            yield before
            yield Parcel("sizes", pa.table({"edges": [len(before.table)]}))
            yield from list_ends(iter([before]))
            yield from remaining_edges(iter([before]), left)


def remaining_edges(parcels: Iterator[Parcel], left: np.ndarray) -> Iterator[Parcel]:
    for kind, table, _ in parcels:
        edges = table.drop_columns("component") if kind == "components" else table
        yield from pieces("edges", edges.filter(~_meets(edges, left)))


def tally_before(parcels: Iterator[Parcel], resolver: Task) -> Iterator[Parcel]:
    """What the opened components had added to the earlier run's figures."""
    for parcel in resolver(Parcel("edges", before.table) for before in parcels):
        if parcel.kind == "tally":
            yield parcel


def split_results(parcels: Iterator[Parcel], nodes: np.ndarray) -> Iterator[Parcel]:
    """Pass on the "pairs" and "clusters" of other records, and say where these "were"."""
    for kind, table, _ in parcels:
        opened = among(keys_of(table, "_l" if kind == "pairs" else ""), nodes)
        yield from pieces(kind, table.filter(~opened))
        if kind == "clusters":
            yield from pieces("were", table.filter(opened))


def _ends(edges: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    return edges["key_l"].to_numpy(), edges["key_r"].to_numpy()


def _meets(edges: pa.Table, keys: np.ndarray) -> np.ndarray:
    left, right = _ends(edges)
    return among(left, keys) | among(right, keys)
