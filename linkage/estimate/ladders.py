"""Partial agreement: along a ladder of bounds on one similarity, closer never weighs less."""

from dataclasses import replace

import numpy as np
from scipy.optimize import isotonic_regression

from linkage.estimate.mixture import Factor
from udfs.compare.levels import Comparison

ENOUGH_PAIRS = 5  # sampled matches, for a step's own weight to stand


def monotone_weights(
    similarities: np.ndarray, weights: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """A rising piecewise-linear curve through the steps that have enough pairs, at every step.

    The similarities rise. With fewer than two such steps, each weight counts by its pairs.
    """
    knots = pairs >= ENOUGH_PAIRS if (pairs >= ENOUGH_PAIRS).sum() > 1 else pairs >= 0
    rising = isotonic_regression(weights[knots], weights=pairs[knots] + 0.5).x
    # Past the last knot there is nothing to draw a line to, so only the order is imposed.
    curve = np.interp(similarities, similarities[knots], rising, np.nan, np.nan)
    below = similarities < similarities[knots][0]
    beyond = np.where(below, np.minimum(weights, rising[0]), np.maximum(weights, rising[-1]))
    return isotonic_regression(np.where(np.isnan(curve), beyond, curve), weights=pairs + 0.5).x


def smooth_ladders(
    factor: Factor, comparison: Comparison, chance: np.ndarray, pairs: np.ndarray
) -> Factor:
    """A match factor with its ladders on such curves. `pairs` is sampled matches, like
    `outcomes`.
    """
    outcomes = factor.outcomes.copy()
    by_level = outcomes.reshape(len(outcomes), -1, comparison.variants)
    u, seen = (
        a.reshape(*a.shape[:-1], -1, comparison.variants).sum(axis=-1) for a in (chance, pairs)
    )
    for levels, similarities in _ladders(comparison):
        for row, counts in zip(by_level, seen, strict=True):
            m = row[levels].sum(axis=1)
            smooth = u[levels] * np.exp(
                monotone_weights(similarities, np.log(m / u[levels]), counts[levels])
            )
            row[levels] *= (smooth / m * m.sum() / smooth.sum())[:, None]
    return replace(factor, outcomes=outcomes)


def _ladders(comparison: Comparison) -> list[tuple[np.ndarray, np.ndarray]]:
    """The levels of each ladder from the loosest up, and the middle of each one's step."""
    steps: dict[int, dict[float, int]] = {}
    for level, (test, *others) in enumerate(comparison.levels, 1):
        if test.measure.operator == ">=" and test.bound < 1 and not others:
            steps.setdefault(test.measure, {})[test.bound] = level
    ladders = []
    for levels in (levels for levels in steps.values() if len(levels) > 1):
        edges = np.array([*sorted(levels), 1.0])
        ladders.append(
            (np.array([levels[bound] for bound in edges[:-1]]), (edges[:-1] + edges[1:]) / 2)
        )
    return ladders
