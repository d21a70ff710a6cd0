"""Fellegi and Sunter's closed form for three independent binary fields."""

import numpy as np


def solve_three_fields(
    agree: np.ndarray, counts: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """From (patterns, 3) agreement and its counts: the share of matches, m and u."""
    if counts.sum() == 0:
        raise ValueError("no pair has all three fields")
    shares = counts / counts.sum()
    rates = shares @ agree
    centred = agree - rates
    # The covariance of the two fields other than each.
    opposite = np.array(
        [shares @ np.delete(centred, field, axis=1).prod(axis=1) for field in range(3)]
    )
    if (opposite <= 0).any():
        raise ValueError("two of the fields do not tend to agree together")
    skew = shares @ centred.prod(axis=1) / np.sqrt(opposite.prod())
    matches = 0.5 - skew / (2 * np.sqrt(skew**2 + 4))
    gaps = np.sqrt(opposite.prod() / opposite**2 / (matches * (1 - matches)))
    m, u = rates + (1 - matches) * gaps, rates - matches * gaps
    if (m >= 1).any() or (u <= 0).any():
        raise ValueError("an estimate falls outside 0 to 1")
    return float(matches), m, u
