"""Expectation-maximisation over pattern counts.

The counts are Poisson, with a mean that sums the classes and a known background. Pairs that
blocking never shows are missing data, imputed from each class. Every step maximises its part of
the penalised likelihood exactly, under the caps, so the objective never falls.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from linkage.estimate.dealing import Dealer, Dealt
from linkage.estimate.evidence import Patterns
from linkage.estimate.mixture import Mixture
from linkage.estimate.unblocked import Coverage
from udfs.jit import hot

STRIDE_GROWTH, LONGEST_STRIDE = 1.6, 16.0
PATIENCE = 3  # iterations


@dataclass(frozen=True)
class Problem:
    patterns: Patterns
    background: np.ndarray | None = None  # (patterns,) log intensity of the classes held fixed
    coverage: Coverage | None = None  # None: the patterns are of all pairs
    size_prior: float = 0.0  # pseudo-pairs in each class
    most_matches: np.ndarray | float = np.inf  # (scopes,)


class Fit(NamedTuple):
    mixture: Mixture
    objectives: list[float]
    converged: bool


def maximise(mixture: Mixture, problem: Problem, iterations: int, tolerance: float) -> Fit:
    """Iterate until the objective has stopped gaining `tolerance`."""
    dealer = Dealer(mixture, problem.patterns, problem.background)
    expected, stride = _expect(mixture, problem, dealer), 1.0
    objectives = [expected.objective]
    for _ in range(iterations):
        step = _update(mixture, problem, expected)
        # EM crawls where classes overlap, so go further the same way for as long as that gains
        # (Salakhutdinov and Roweis, 2003).
        tried = _stretch(mixture, step, stride, problem) if stride > 1 else step
        expected = _expect(tried, problem, dealer)
        overshot = stride > 1 and not expected.objective >= objectives[-1]
        if overshot:
            tried, expected = step, _expect(step, problem, dealer)
        mixture, stride = tried, 1.0 if overshot else min(stride * STRIDE_GROWTH, LONGEST_STRIDE)
        objectives.append(expected.objective)
        if len(objectives) > PATIENCE and objectives[-1] - objectives[-1 - PATIENCE] < tolerance:
            return Fit(mixture, objectives, True)
    return Fit(mixture, objectives, False)


def capped_shares(counts: np.ndarray, caps: np.ndarray | float) -> np.ndarray:
    """The maximum-likelihood probabilities of each row, none above its cap."""
    shares = np.zeros(counts.shape)
    _fill_to_caps(np.ascontiguousarray(counts, np.float64), caps + shares, shares)
    return shares


@hot
def _fill_to_caps(counts: np.ndarray, caps: np.ndarray, shares: np.ndarray) -> None:
    """Fill each row of zeros in proportion to its counts, spreading what a cap turns away."""
    for row in range(len(counts)):
        overflowing = True
        while overflowing:
            left, free, overflowing = 1.0, 0.0, False
            for cell in range(counts.shape[1]):
                if shares[row, cell] >= caps[row, cell]:
                    left -= caps[row, cell]
                else:
                    free += max(counts[row, cell], 1e-300)
            for cell in range(counts.shape[1]):
                if shares[row, cell] < caps[row, cell]:
                    share = left * max(counts[row, cell], 1e-300) / free
                    overflowing |= share > caps[row, cell]
                    shares[row, cell] = min(share, caps[row, cell])


def _expect(mixture: Mixture, problem: Problem, dealer: Dealer) -> Dealt:
    sizes, outcomes, objective = dealer.deal(mixture)
    objective += _log_prior(mixture, problem) - mixture.sizes.sum()
    for number, cls in enumerate(mixture.classes if problem.coverage else ()):
        assert problem.coverage
        share, cells = problem.coverage.lost([mixture.factors[f] for f in cls.factors])
        size = mixture.sizes[:, number]
        sizes[:, number] += size * share
        objective += size.sum() * share
        for factor, lost in zip(cls.factors, cells, strict=True):
            outcomes[factor] += size.sum() * lost
    return Dealt(sizes, outcomes, float(objective))


def _log_prior(mixture: Mixture, problem: Problem) -> float:
    free = [(f.prior, f.outcomes) for f in mixture.factors if f.prior is not None]
    priors, shares = (np.concatenate([[], *(both[n].ravel() for both in free)]) for n in (0, 1))
    of_outcomes = (priors * np.log(np.maximum(shares, 1e-300))).sum()
    return of_outcomes + problem.size_prior * np.log(mixture.sizes).sum()


def _update(mixture: Mixture, problem: Problem, expected: Dealt) -> Mixture:
    factors = tuple(
        f if f.prior is None else replace(f, outcomes=capped_shares(counts + f.prior, f.caps))
        for f, counts in zip(mixture.factors, expected.outcomes, strict=True)
    )
    sizes = capped_sizes(expected.sizes + problem.size_prior, mixture.is_match, problem)
    return Mixture(factors, mixture.classes, sizes)


def _stretch(start: Mixture, step: Mixture, stride: float, problem: Problem) -> Mixture:
    """`stride` times the step, in logs."""

    def further(before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return after * ((after / np.maximum(before, 1e-300)) ** (stride - 1)).clip(0.1, 10)

    factors = tuple(
        new
        if new.prior is None
        else replace(new, outcomes=capped_shares(further(old.outcomes, new.outcomes), new.caps))
        for old, new in zip(start.factors, step.factors, strict=True)
    )
    sizes = capped_sizes(further(start.sizes, step.sizes), step.is_match, problem)
    return Mixture(factors, step.classes, sizes)


def capped_sizes(sizes: np.ndarray, is_match: np.ndarray, problem: Problem) -> np.ndarray:
    sizes = np.maximum(sizes, 1e-12)
    room = problem.most_matches / sizes[:, is_match].sum(axis=1)
    sizes[:, is_match] *= np.minimum(room, 1)[:, None]
    return sizes
