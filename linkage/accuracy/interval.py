"""A count with its 95% interval."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

CONFIDENCE, TAILS = 0.95, (0.025, 0.975)
SIMULATIONS = 20_000


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float

    @classmethod
    def around(cls, estimate: float, draws: np.ndarray) -> "Interval":
        low, high = np.quantile(draws, TAILS)
        return cls(float(estimate), float(min(low, estimate)), float(max(high, estimate)))

    def rounded(self, decimals: int = 1) -> dict[str, float]:
        return {name: round(value, decimals) for name, value in self._asdict().items()}


def count_interval(expected: float, factors: Sequence[float] = (1.0,)) -> Interval:
    """For a count of rare, independent events, whose mean is off by one of `factors`."""
    random = np.random.default_rng(0)
    means = max(expected, 0) * random.choice(factors, SIMULATIONS)
    return Interval.around(expected, random.poisson(means))
