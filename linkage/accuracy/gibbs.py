"""A Gibbs sampler on the pattern table (Larsen, 1996), for the uncertainty of the parameters.

It alternates between dealing each pattern's pairs to the classes and drawing the parameters. The
chance class, the rarities and the choice of dependences are held as fitted.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from linkage.estimate.em import Problem, capped_shares, capped_sizes
from linkage.estimate.evidence import Patterns
from linkage.estimate.mixture import Mixture, posterior

BURN_IN = 0.25  # of the draws that are kept


class Draw(NamedTuple):
    mixture: Mixture
    match_shares: np.ndarray  # (patterns,) the probability that each is a match
    lost: np.ndarray  # (scopes,) matches that no pass finds
    outcomes: list[np.ndarray]  # for each factor (rows, outcomes), the pairs dealt to it


def sample(mixture: Mixture, problem: Problem, scale: float, draws: int) -> Iterator[Draw]:
    """Start from a fitted mixture. One sampled pair stands for `scale` in the patterns' counts."""
    burn_in = round(BURN_IN * draws)
    return islice(_chain(mixture, problem, scale), burn_in, burn_in + draws)


def _chain(mixture: Mixture, problem: Problem, scale: float) -> Iterator[Draw]:
    random, patterns = np.random.default_rng(0), problem.patterns
    classes = len(mixture.classes)
    sampled = (patterns.counts / scale + random.random(len(patterns))).astype(np.int64)
    while True:
        logs = mixture.log_intensities(patterns)
        if problem.background is not None:
            logs = np.vstack([logs, problem.background])
        shares = posterior(logs)[0]
        dealt = random.multinomial(sampled, shares.T).T[:classes].astype(np.float64)
        outcomes = _tally(mixture, patterns, dealt)
        sizes = np.column_stack(
            [np.bincount(patterns.scopes, d, len(mixture.sizes)) for d in dealt]
        )

        # The pairs that no pass shows are drawn for each factor apart, not as whole patterns.
        unseen = np.zeros_like(mixture.sizes)
        for number, cls in enumerate(mixture.classes if problem.coverage else ()):
            assert problem.coverage
            share, cells = problem.coverage.lost([mixture.factors[f] for f in cls.factors])
            size = mixture.sizes[:, number]
            unseen[:, number] = size * share
            for factor, lost in zip(cls.factors, cells, strict=True):
                outcomes[factor] += random.poisson(size.sum() * lost / scale)
        is_match = mixture.is_match
        matching = shares[:classes][is_match].sum(axis=0)
        yield Draw(mixture, matching, unseen[:, is_match].sum(axis=1), outcomes)

        # Gamma draws, once normalised, are Dirichlet. One that breaks a cap is moved onto it.
        factors = tuple(
            f
            if f.prior is None
            else replace(f, outcomes=capped_shares(random.gamma(seen + f.prior / scale), f.caps))
            for f, seen in zip(mixture.factors, outcomes, strict=True)
        )
        sizes = sizes + random.poisson(unseen / scale) + problem.size_prior
        sizes = capped_sizes(scale * random.gamma(sizes), is_match, problem)
        mixture = Mixture(factors, mixture.classes, sizes)


def _tally(mixture: Mixture, patterns: Patterns, dealt: np.ndarray) -> list[np.ndarray]:
    """From (classes, patterns) counts to each factor's (rows, outcomes)."""
    tables = [np.zeros(factor.outcomes.shape) for factor in mixture.factors]
    for of_class, cls in zip(dealt, mixture.classes, strict=True):
        for number in cls.factors:
            factor, table = mixture.factors[number], tables[number]
            rows = patterns.rows(factor.parents)
            table += patterns.count(of_class, factor.field, rows, len(table))
    return tables
