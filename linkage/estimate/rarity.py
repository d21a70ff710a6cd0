"""How rare the value is that a pair agrees on.

Two records of one person share a value as often as the value occurs: the value is *copied*. Two
strangers share it as often as the square of that. Every class is a blend of the two.
"""

from typing import NamedTuple

import numpy as np

from linkage.estimate.evidence import Margins
from linkage.estimate.mixture import normalised
from udfs.compare.levels import RARITIES, Comparison

BLEND_PRIOR = 5.0  # pairs
STANDARD_ERRORS = 1.5


class Rarities(NamedTuple):
    """Each (outcomes, RARITIES)."""

    copied: np.ndarray
    chance: np.ndarray


def plausible(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest Poisson means that would not be surprised by these counts."""
    roots = np.sqrt(counts)
    return np.maximum(roots - STANDARD_ERRORS / 2, 0) ** 2, (roots + STANDARD_ERRORS / 2) ** 2


def revised(guess: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Shares along the last axis, moved from the guess only as far as the counts insist."""
    expected = np.maximum(guess * counts.sum(axis=-1, keepdims=True), 1e-300)
    return normalised(guess * (np.clip(expected, *plausible(counts)) / expected))


def base_rarities(
    comparison: Comparison, margins: Margins, coincidences: np.ndarray, counts: np.ndarray
) -> Rarities:
    """`coincidences` are the non-matches that agree exactly, by rarity; `counts` the sampled
    ones.
    """
    exact = (np.arange(comparison.outcomes) < comparison.variants)[:, None]
    records, size = margins.records + 1e-3, margins.records_a_value
    # A value that occurs once has not been copied exactly.
    copied = np.where(exact, np.minimum(records, 2 * margins.agreeing + 1e-3), records)
    # A common value has more neighbours too, though not in proportion.
    near = revised(np.tile(normalised(records * size**0.7), (comparison.outcomes, 1)), counts)
    chance = np.where(exact, coincidences + 1e-3, near)
    counted = np.repeat(comparison.level_has_rarity, comparison.variants)[:, None]
    return Rarities(
        *(np.where(counted, normalised(r), np.eye(RARITIES)[0]) for r in (copied, chance))
    )


def copied_by_pairs(base: Rarities, margins: Margins) -> Rarities:
    """For entities with so many records that they make their own values common."""
    return base._replace(copied=normalised(base.copied * margins.records_a_value))


def fit_rarities(
    base: Rarities, outcomes: np.ndarray, chance: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """(rows, outcomes, RARITIES) for a factor, given chance's outcomes and its sampled counts."""
    # Agreement beyond what chance would give is copying, unless the counts say otherwise.
    uncopied = np.minimum(outcomes[:, -1:] / chance[-1], 1)
    guess = copying = np.clip(1 - uncopied * chance / outcomes, 0, 1)
    for _ in range(8 if counts.any() else 0):
        copied = copying[..., None] * base.copied
        blend = copied + (1 - copying[..., None]) * base.chance
        found = (counts * copied / np.maximum(blend, 1e-300)).sum(axis=-1)
        copying = (found + BLEND_PRIOR * guess) / (counts.sum(axis=-1) + BLEND_PRIOR)
    blend = copying[..., None] * base.copied + (1 - copying[..., None]) * base.chance
    return revised(blend, counts)
