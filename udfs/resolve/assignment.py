"""One-to-one assignment on a sparse graph. No pair is forced, and none of gain <= 0 is chosen."""

import numpy as np

from udfs.jit import compiled
from udfs.resolve.graph import components, runs
from udfs.resolve.rivals import best_rival

MOST_DENSE_CELLS = 1_000_000


def assign(left: np.ndarray, right: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Which pairs give the greatest total gain, using each left and each right at most once."""
    left, right, taken = _apart(left, right)
    # A pair that gains more than any two of its rivals together is in every optimum.
    chosen = gain > 2 * np.maximum(best_rival(left, right, gain), 0)
    taken[left[chosen]] = taken[right[chosen]] = True
    open_ = np.flatnonzero((gain > 0) & ~taken[left] & ~taken[right])
    for rows in runs(components(len(taken), left[open_], right[open_])[left[open_]]):
        pairs = open_[rows]
        chosen[pairs] = _solve(left[pairs], right[pairs], gain[pairs])
    return chosen


def assign_greedily(left: np.ndarray, right: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """Take pairs by falling gain while both ends are free. Equal gains go in the order given."""
    order = np.argsort(-gain, kind="stable")
    return _take_in_order(*_apart(left, right), order[gain[order] > 0])


def _apart(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both sides numbered as one, and for each number whether it is taken: none yet."""
    left, right = 2 * left.astype(np.int64), 2 * right.astype(np.int64) + 1
    return left, right, np.zeros(max(left.max(initial=0), right.max(initial=0)) + 1, np.bool_)


def _solve(left: np.ndarray, right: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """One connected component."""
    if (left == left[0]).all() or (right == right[0]).all():
        return np.arange(len(gain)) == gain.argmax()
    # Imported here because it takes longer than most tasks spend in this module.
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import csgraph, csr_array

    row, column = (np.unique(ends, return_inverse=True)[1] for ends in (left, right))
    rows, columns = row.max() + 1, column.max() + 1
    if rows * columns <= MOST_DENSE_CELLS:
        dense = np.zeros((rows, columns))
        dense[row, column] = gain
        found = linear_sum_assignment(dense, maximize=True)
    else:
        # Each row has a private column that means "unmatched". Whole-number costs keep the
        # solver from cycling on rounding errors.
        alone, top = np.arange(rows), np.ceil(gain.max()) + 1
        costs = np.round(1024 * np.append(top - gain, np.full(rows, top)))
        cells = (
            np.append(row, alone).astype(np.int32),
            np.append(column, columns + alone).astype(np.int32),
        )
        found = csgraph.min_weight_full_bipartite_matching(csr_array((costs, cells)))
    partner = np.full(rows, -1)
    partner[found[0]] = found[1]
    return partner[row] == column


@compiled
def _take_in_order(
    left: np.ndarray, right: np.ndarray, taken: np.ndarray, order: np.ndarray
) -> np.ndarray:
    chosen = np.zeros(len(left), np.bool_)
    for pair in order:
        if not (taken[left[pair]] or taken[right[pair]]):
            chosen[pair] = taken[left[pair]] = taken[right[pair]] = True
    return chosen
