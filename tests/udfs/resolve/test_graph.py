import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from udfs.resolve.graph import newly_connected


def test_each_edge_connects_the_pairs_that_scipy_finds():
    left, right = np.random.default_rng(1).integers(30, size=(2, 45))

    def connected_pairs(edges):
        graph = coo_array((np.ones(edges), (left[:edges], right[:edges])), (30, 30))
        sizes = np.bincount(connected_components(graph, directed=False)[1])
        return (sizes * (sizes - 1) // 2).sum()

    expected = np.diff([connected_pairs(edges) for edges in range(46)])
    assert newly_connected(30, left, right).tolist() == expected.tolist()
