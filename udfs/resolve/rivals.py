"""Probabilities that know of rivals.

A record has one place for a partner from each unique source, and pairs that want the same place
are rivals. Any set of pairs without rivals has a probability proportional to the product of its
odds. Small contests are summed exactly, and the others by belief propagation.
"""

import numpy as np

from udfs.jit import compiled, inlined
from udfs.resolve.graph import components, group

MOST_EXACT = 12  # pairs in a contest
SWEEPS = 30
SETTLED = 1e-6  # a smaller relative change is not passed on
LIMIT = 900.0  # bits: about what a float holds


def weigh_rivals(left: np.ndarray, right: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """Each pair's log2 odds given its rivals. `left` and `right` number the places it wants."""
    places = int(max(left.max(initial=0), right.max(initial=0))) + 1
    contests = components(places, left, right)[left]
    ends, result = np.column_stack([left, right]), np.clip(log_odds, -LIMIT, LIMIT)
    sizes = np.bincount(contests)[contests]
    small, large = (
        np.flatnonzero(of) for of in ((sizes > 1) & (sizes <= MOST_EXACT), sizes > MOST_EXACT)
    )
    order, starts = group(contests[small])
    result[small[order]] = _settle(ends[small[order]], result[small[order]], starts)
    result[large] += _propagate(ends[large].ravel(), np.exp2(result[large]))
    return result


@compiled
def best_rival(left: np.ndarray, right: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each pair, the highest score among its rivals, or minus infinity."""
    places = max(left.max(), right.max()) + 1 if len(scores) else 0
    top_two, rivals = np.full((places, 2), -np.inf), np.full(len(scores), -np.inf)
    for pair, score in enumerate(scores):
        for place in (left[pair], right[pair]):
            top_two[place, 1] = max(top_two[place, 1], min(top_two[place, 0], score))
            top_two[place, 0] = max(top_two[place, 0], score)
    for pair, score in enumerate(scores):
        for place in (left[pair], right[pair]):
            rivals[pair] = max(rivals[pair], top_two[place, int(score == top_two[place, 0])])
    return rivals


@compiled
def _settle(ends: np.ndarray, log_odds: np.ndarray, starts: np.ndarray) -> np.ndarray:
    for contest in range(len(starts) - 1):
        span = slice(starts[contest], starts[contest + 1])
        _enumerate(ends[span], log_odds[span])
    return log_odds


@compiled
def _enumerate(ends: np.ndarray, log_odds: np.ndarray) -> None:
    sets, logs = [0], [0.0]
    for pair in range(len(ends)):
        rivals = 0
        for other in range(pair):
            for end in ends[other]:
                rivals |= (end == ends[pair, 0] or end == ends[pair, 1]) << other
        for known in range(len(sets)):
            if not sets[known] & rivals:
                sets.append(sets[known] | 1 << pair)
                logs.append(logs[known] + log_odds[pair])
    top, sums = max(logs), np.full((len(ends), 2), 1e-300)
    for known in range(len(sets)):
        share = np.exp2(logs[known] - top)
        for pair in range(len(ends)):
            sums[pair, sets[known] >> pair & 1] += share
    for pair in range(len(ends)):
        log_odds[pair] = np.log2(sums[pair, 1]) - np.log2(sums[pair, 0])


def _propagate(places: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """The bits that rivals cost each pair. Pair n makes claims 2n and 2n + 1, one on each place."""
    claims, starts = group(places)
    positions = np.empty_like(claims)
    positions[claims] = np.arange(len(claims))
    free = _sweep(starts, positions[claims ^ 1], odds[claims >> 1])
    return np.log2(free)[positions].reshape(-1, 2).sum(axis=1)


@compiled
def _sweep(starts: np.ndarray, partners: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """For each claim, the chance that no other takes its place. Claims are in order of place.

    All the places answer before any bid moves, so that equal rivals stay equal.
    """
    places = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    free, told, bids = np.ones(len(odds)), np.ones(len(odds)), odds.copy()
    due = np.ones(len(starts) - 1, np.bool_)
    for _ in range(SWEEPS):
        asked = np.flatnonzero(due)
        for place in asked:
            _answer(bids, free, starts[place], starts[place + 1])
            due[place] = False
        for place in asked:
            for claim in range(starts[place], starts[place + 1]):
                if abs(free[claim] - told[claim]) > SETTLED * free[claim]:
                    told[claim], bids[partners[claim]] = free[claim], odds[claim] * free[claim]
                    due[places[partners[claim]]] = True
    return free


@inlined
def _answer(bids: np.ndarray, free: np.ndarray, start: int, end: int) -> None:
    """The highest bid is kept apart from the rest, so that "all but mine" is exact."""
    highest = rest = 0.0
    for claim in range(start, end):
        rest += min(bids[claim], highest)
        highest = max(bids[claim], highest)
    for claim in range(start, end):
        free[claim] = 1 / (1 + rest + (highest - bids[claim]))
