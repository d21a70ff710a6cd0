"""Thresholds from error bounds (Fellegi and Sunter, 1969). Patterns of equal weight go together."""

import numpy as np

from udfs.resolve.decisions import probability


def link_weight(weights: np.ndarray, u: np.ndarray, mu: float) -> float:
    """The lowest weight at or above which the patterns hold at most mu of the non-matches."""
    levels, numbers = np.unique(-weights, return_inverse=True)
    within = np.cumsum(np.bincount(numbers, u, len(levels))) <= mu * (1 + 1e-9)
    return float(-levels[within][-1]) if within.any() else np.inf


def non_link_weight(weights: np.ndarray, m: np.ndarray, lambda_: float) -> float:
    """The highest weight such that the patterns at or below it hold at most lambda of the
    matches.
    """
    return -link_weight(-weights, m, lambda_)


def log_odds_for_rate(log_odds: np.ndarray, counts: np.ndarray, false_link_rate: float) -> float:
    """The lowest log2 odds such that at most this share of the links is expected to be false."""
    levels, numbers = np.unique(-log_odds, return_inverse=True)
    pairs = np.bincount(numbers, counts, len(levels))
    within = np.cumsum(pairs * probability(levels)) <= false_link_rate * np.cumsum(pairs)
    return float(-levels[within][-1]) if within.any() else np.inf
