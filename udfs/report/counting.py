"""The loops behind the report's tallies. Every kept pair goes through them, so each is one pass."""

import numpy as np

from udfs.jit import hot, inlined
from udfs.resolve.decisions import LINK, POSSIBLE, Edges

UNIT = 2**20  # of probability
SURE_ODDS = 22  # bits, above which a probability rounds to a whole UNIT
WIDEST_WEIGHT, WIDEST_ODDS = 200, 20  # bits either way; the outermost bins hold the rest
STEPS = 128  # of a bit. Weights in one step are tied, so that each fits two bytes.


@hot
def count_pairs(
    edges: Edges,
    counted: np.ndarray,
    log_odds: np.ndarray,
    decisions: np.ndarray,
    passes: np.ndarray,
    best: np.ndarray,
    by_weight: np.ndarray,
    by_odds: np.ndarray,
    by_passes: np.ndarray,
) -> None:
    """Add to three tables, whose columns are those of `tallies.COLUMNS`."""
    for pair in range(len(log_odds)):
        odds, decision, found_by = log_odds[pair], decisions[pair], np.uint32(passes[pair])
        matches = UNIT if odds > SURE_ODDS else np.int64(UNIT / (1 + np.exp2(-odds)) + 0.5)
        is_best, is_counted = best[pair], counted[pair]
        row = _bin(edges.weights[pair], WIDEST_WEIGHT)
        by_weight[row, 0] += 1
        by_weight[row, 1] += decision == LINK
        by_weight[row, 2] += decision == POSSIBLE
        by_weight[row, 3] += matches
        by_weight[row, 4] += is_best
        by_weight[row, 5] += matches * is_best
        row = _bin(odds, WIDEST_ODDS)
        by_odds[row, 0] += is_counted
        by_odds[row, 1] += matches * is_counted
        by_passes[found_by, 0] += decision == LINK
        by_passes[found_by, 1] += matches * is_counted


@inlined
def _bin(value: float, widest: int) -> np.uint16:
    return np.uint16(np.floor(max(-widest, min(value, widest))) + widest)


@hot
def mark_best(edges: Edges, top: np.ndarray, best: np.ndarray) -> None:
    """Mark the pairs that are the heaviest of both their records. `top` starts at zero."""
    for pair in range(len(best)):
        left, right = np.uint32(edges.left[pair]), np.uint32(edges.right[pair])
        step = _bin(edges.weights[pair] * STEPS, WIDEST_WEIGHT * STEPS)
        top[left], top[right] = max(top[left], step), max(top[right], step)
    for pair in range(len(best)):
        left, right = np.uint32(edges.left[pair]), np.uint32(edges.right[pair])
        step = _bin(edges.weights[pair] * STEPS, WIDEST_WEIGHT * STEPS)
        best[pair] = step == max(top[left], top[right])


@hot
def count_records(
    labels: np.ndarray,
    sources: np.ndarray,
    others: np.ndarray,
    marks: np.ndarray,
    by_size: np.ndarray,
    by_mark: np.ndarray,
) -> None:
    """Mark a linked record with its source plus one. A cluster's label is one of its records."""
    for record in range(len(labels)):
        others[np.uint32(labels[record])] += labels[record] != record
    for record in range(len(labels)):
        linked = (others[record] > 0) | (labels[record] != record)
        marks[record] = (sources[record] + 1) * linked
        by_size[np.uint32(others[record] + 1)] += 1
        by_mark[np.uint32(marks[record])] += 1


@hot
def place_marks(edges: Edges, order: np.ndarray, marks: np.ndarray, ends: np.ndarray) -> None:
    """Move each record's mark to one end of one of its pairs, in a (rows, 2) table."""
    for pair in range(len(order)):
        left, right = np.uint32(edges.left[pair]), np.uint32(edges.right[pair])
        row = np.uint32(order[pair])
        ends[row, 0], ends[row, 1], marks[left], marks[right] = marks[left], marks[right], 0, 0


@hot
def count_marks(keys: np.ndarray, marks: np.ndarray, held: np.ndarray, counts: np.ndarray) -> bool:
    """Count (key, mark) in a hash table, or give up on filling a third of its slots.

    The keys are hashes already. Column 0 of `counts` is never 0 in a slot that is `held`.
    """
    last, free = len(held) - 1, len(held) // 3
    for row in range(len(keys)):
        slot = keys[row] & last
        while counts[slot, 0] and held[slot] != keys[row]:
            slot = (slot + 1) & last
        if not counts[slot, 0]:
            held[slot], counts[slot, 0], free = keys[row], 1, free - 1
            if free < 0:
                return False
        counts[slot, marks[row]] += 1
    return True
