"""An intruder who knows true values and the noise level, and links them to masked records."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from udfs.disclosure.noise import principal_axes
from udfs.resolve.assignment import assign

CANDIDATES = 50  # nearest masked records that the assignment chooses among
CELLS = 200_000  # weights held at once, so that they stay in the cache
LEAST_LOG = -700.0  # below this, exp is slow
FINDINGS = "id string, match_probability double, best_candidate boolean, one_to_one boolean"


@dataclass(frozen=True)
class Intruder:
    """`mean` and `covariance` are those of the true values, as recovered from the release."""

    mean: np.ndarray
    covariance: np.ndarray
    noise: float
    shrink: float

    def attack(self, block: pd.DataFrame) -> pd.DataFrame:
        """A row of `FINDINGS` for each masked record whose true values are known."""
        block = block.sort_values("id")
        is_known = block["known"].notna().to_numpy()
        ids, masked = block["id"][is_known], np.stack(block["masked"].tolist())
        known = np.array(block["known"][is_known].tolist()).reshape(-1, masked.shape[1])
        findings = self.link(known, masked, np.flatnonzero(is_known))
        names = ["match_probability", "best_candidate", "one_to_one"]
        return pd.DataFrame({"id": ids, **dict(zip(names, findings, strict=True))})

    def link(
        self, known: np.ndarray, masked: np.ndarray, truth: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each known record: its true pair's probability, and whether each rule picks it.

        A pair's weight is log Normal(y; x, c Cov) - log Normal(y; mean, (1 + c) Cov). After
        whitening, that is a constant less half a squared distance, with one added coordinate.
        """
        if not len(known):
            return np.zeros(0), np.zeros(0, bool), np.zeros(0, bool)
        spread, values, vectors = principal_axes(self.covariance)
        whiten = vectors / np.sqrt(values) / np.where(spread > 0, spread, 1)[:, None]
        x, y = (known - self.mean) @ whiten, (masked - self.mean) @ whiten / self.shrink
        rarity = (y**2).sum(axis=1) / (1 + self.noise)
        points = np.column_stack([y / self.noise**0.5, np.sqrt(rarity.max() - rarity)])
        probes = np.column_stack([x / self.noise**0.5, np.zeros(len(x))])

        probability, best = _true_pairs(probes, points, truth)
        return probability, best == truth, _one_to_one(x, y) == truth


def _true_pairs(
    probes: np.ndarray, points: np.ndarray, truth: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The true pair's share of each probe's odds over all points, and the probe's best point."""
    columns = np.vstack([points.T, -(points**2).sum(axis=1) / 2])
    probes = np.column_stack([probes, np.ones(len(probes))])
    probability, best = np.empty(len(probes)), np.empty(len(probes), int)
    step = CELLS // len(points) + 1
    for rows in (slice(start, start + step) for start in range(0, len(probes), step)):
        weights = probes[rows] @ columns
        each, best[rows] = np.arange(len(weights)), weights.argmax(axis=1)
        weights -= weights[each, best[rows]][:, None]
        own = np.exp(weights[each, truth[rows]])
        odds = np.exp(np.maximum(weights, LEAST_LOG, out=weights), out=weights)
        probability[rows] = own / odds.sum(axis=1)
    return probability, best


def _one_to_one(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The masked record assigned to each known one, or -1."""
    count = min(CANDIDATES, len(y))
    distance, right = KDTree(y).query(x, k=list(range(1, count + 1)))
    left, right = np.repeat(np.arange(len(x)), count), right.ravel()
    cost = distance.ravel() ** 2
    chosen = assign(left, right, 2 * cost.max() + 1 - cost)  # any pair beats staying unassigned
    partner = np.full(len(x), -1)
    partner[left[chosen]] = right[chosen]
    return partner
