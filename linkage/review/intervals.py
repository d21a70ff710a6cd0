"""The number of errors among stratified pairs, from a sample of each stratum."""

from collections.abc import Sequence
from math import ceil, floor
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincinv

from linkage.accuracy.interval import TAILS


class Count(NamedTuple):
    pairs: int
    answered: int
    unsure: int
    wrong: int


class Errors(NamedTuple):
    estimate: float | None  # None until every stratum has a definite answer
    low: int
    high: int


def estimate_errors(strata: Sequence[Count]) -> Errors:
    """Unsure answers count as right for the lower limit, and as wrong for the upper.

    >>> estimate_errors([Count(pairs=10_000, answered=300, unsure=0, wrong=0)])
    Errors(estimate=0.0, low=0, high=121)
    """
    pairs, answered, unsure, wrong = np.array(strata, float).reshape(-1, 4).T
    estimate = None
    if ((answered > unsure) | (pairs == 0)).all():
        estimate = round(float(pairs @ (wrong / np.maximum(answered - unsure, 1))), 1)
    # Each answered pair stands for this many that nobody saw.
    unseen, sampled = pairs - answered, answered > 0
    weights = sampled * unseen / np.maximum(answered, 1)
    low = wrong.sum() + _limit(weights, wrong, TAILS[0])
    # One more error in the most thinly sampled stratum keeps the limit honest where none is seen.
    most = wrong + unsure
    one_more = np.arange(len(pairs)) == (weights.argmax() if len(pairs) else 0)
    high = min(_limit(weights, most + one_more, TAILS[1]), unseen[sampled].sum())
    return Errors(estimate, floor(low), ceil(most.sum() + high + unseen[~sampled].sum()))


def _limit(weights: np.ndarray, errors: np.ndarray, level: float) -> float:
    """A quantile of the unseen errors, by the gamma method of Fay and Feuer (1997)."""
    mean, variance = weights @ errors, (weights * (weights + 1)) @ errors
    return float(gammaincinv(mean**2 / variance, level) * variance / mean) if mean else 0.0


def allocate(pairs: np.ndarray, error_rates: np.ndarray, size: int, least: int) -> np.ndarray:
    """Neyman's allocation of about `size` draws, with `least` or all of each stratum."""
    shares = pairs * np.sqrt(error_rates)
    low, high = 0.0, float((pairs / np.maximum(shares, 1e-9)).max(initial=0))
    for _ in range(60):
        middle = (low + high) / 2
        if np.minimum(np.maximum(np.ceil(middle * shares), least), pairs).sum() <= size:
            low = middle
        else:
            high = middle
    return np.minimum(np.maximum(np.ceil(low * shares), least), pairs).astype(np.int64)
