"""Probabilities that know of rivals.

A record has one place for a partner from each unique source, and pairs that want the same place
are rivals. Any set of pairs without rivals has a probability proportional to the product of its
odds. Small contests are summed exactly, and the others by belief propagation.
"""

import numpy as np

from udfs.jit import compiled
from udfs.resolve.graph import components, group

MOST_EXACT = 12  # pairs in a contest
SWEEPS = 30
LIMIT = 900.0  # bits: about what a float holds


def weigh_rivals(left: np.ndarray, right: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """Each pair's log2 odds given its rivals. `left` and `right` number the places it wants."""
    places = int(max(left.max(initial=0), right.max(initial=0))) + 1
    order, starts = group(components(places, left, right)[left])
    result = np.empty(len(order))
    ends = np.column_stack([left[order], right[order]])
    result[order] = _settle(ends, np.clip(log_odds[order], -LIMIT, LIMIT), starts, places)
    return result


def best_rival(left: np.ndarray, right: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For each pair, the highest score among its rivals, or minus infinity."""
    places, both = np.concatenate([left, right]), np.tile(scores, 2)
    best, second = np.full((2, places.max(initial=0) + 1), -np.inf)
    np.maximum.at(best, places, both)
    leads = both == best[places]
    leads &= np.bincount(places, leads, len(best))[places] == 1
    np.maximum.at(second, places[~leads], both[~leads])
    return np.where(leads, second[places], best[places]).reshape(2, len(scores)).max(axis=0)


@compiled
def _settle(ends: np.ndarray, log_odds: np.ndarray, starts: np.ndarray, places: int) -> np.ndarray:
    result, scratch = log_odds.copy(), np.empty((places, 2))
    for contest in range(len(starts) - 1):
        span = slice(starts[contest], starts[contest + 1])
        if span.stop - span.start > MOST_EXACT:
            _propagate(ends[span], result[span], scratch)
        elif span.stop - span.start > 1:
            _enumerate(ends[span], result[span])
    return result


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


@compiled
def _propagate(ends: np.ndarray, log_odds: np.ndarray, bids: np.ndarray) -> None:
    """`free[pair, side]` is the chance that the place is not taken by another pair.

    `bids` holds each place's highest bid and the sum of the rest, which keeps "all but mine" exact.
    """
    free, bid = np.ones((len(ends), 2)), np.empty((len(ends), 2))
    odds = np.exp2(log_odds)
    for _ in range(SWEEPS):
        for pair in range(len(ends)):
            for side in range(2):
                bids[ends[pair, side], 0] = bids[ends[pair, side], 1] = 0.0
        for pair in range(len(ends)):
            for side in range(2):
                place = ends[pair, side]
                bid[pair, side] = offer = odds[pair] * free[pair, 1 - side]
                bids[place, 1] += min(offer, bids[place, 0])
                bids[place, 0] = max(offer, bids[place, 0])
        for pair in range(len(ends)):
            for side in range(2):
                highest, rest = bids[ends[pair, side], 0], bids[ends[pair, side], 1]
                free[pair, side] = 1 / (1 + rest + (highest - bid[pair, side]))
    for pair in range(len(ends)):
        log_odds[pair] += np.log2(free[pair, 0]) + np.log2(free[pair, 1])
