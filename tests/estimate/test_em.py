from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from binary import evidence_of, mixture_of, patterns_of
from scipy.optimize import minimize

from linkage.estimate.em import Problem, capped_shares, maximise
from linkage.estimate.unblocked import Coverage
from udfs.block.keys import KeyPart

WITH_MISSING = {
    **{(1, 1, 1): 6975, (1, 1, 0): 2025, (1, 0, 1): 1975, (0, 1, 1): 2925},
    **{(1, 0, 0): 3025, (0, 1, 0): 6075, (0, 0, 1): 23125, (0, 0, 0): 53875},
    **{(1, 1, None): 1800, (1, 0, None): 1000, (0, 1, None): 1800, (0, 0, None): 15400},
}
P, M, U = 0.02, [0.9, 0.85, 0.95, 0.7, 0.8], [0.05, 0.1, 0.2, 0.02, 0.3]
OBSERVED, PAIRS = [0.9, 1, 0.7, 1, 0.8], 1e6
PASSES = ((KeyPart(0),), (KeyPart(1), KeyPart(2)), (KeyPart(3),))


def parameters(mixture):
    return [mixture.sizes[0, 0] / mixture.sizes.sum(), *(f.outcomes[0, 0] for f in mixture.factors)]


def assert_never_falls(objectives):
    assert len(objectives) > 2
    assert (np.diff(objectives) >= -1e-12 * np.abs(objectives[1:])).all()


def expected_patterns():
    """The exact expected counts under P, M and U."""

    def chance(row, shares):
        cells = zip(row, shares, OBSERVED, strict=True)
        return np.prod([{1: o * s, 0: o * (1 - s), None: 1 - o}[value] for value, s, o in cells])

    rows = list(product([1, 0, None], repeat=len(M)))
    return patterns_of(rows, [PAIRS * (P * chance(r, M) + (1 - P) * chance(r, U)) for r in rows])


def blocked_problem():
    patterns = expected_patterns()
    agree = patterns.states == 0
    coverage = Coverage.of(evidence_of(patterns.comparisons, PASSES, OBSERVED))
    return Problem(patterns.where(agree[0] | agree[1] & agree[2] | agree[3]), coverage=coverage)


def start():
    return mixture_of(0.1, [0.7] * 5, [0.15] * 5, PAIRS)


def test_worked_example_with_missing_values():
    problem = Problem(patterns_of(list(WITH_MISSING), list(WITH_MISSING.values())))
    pairs = problem.patterns.counts.sum()
    first = mixture_of(0.05, [0.9] * 3, [0.1] * 3, pairs)
    assert parameters(maximise(first, problem, 1, 0).mixture) == pytest.approx(
        [0.09019137, 0.88784631, 0.92139440, 0.92320218, 0.06586432, 0.10650391, 0.29181819]
    )
    fit = maximise(first, problem, 2000, 1e-9)
    assert fit.converged
    assert parameters(fit.mixture) == pytest.approx([0.1, 0.95, 0.9, 0.8, 0.05, 0.1, 0.3], abs=1e-5)
    # The Poisson likelihood is the multinomial one and a constant.
    likelihoods = np.array(fit.objectives) - pairs * (np.log(pairs) - 1)
    assert likelihoods[[0, -1]] == pytest.approx([-171615.1229, -155022.2021], abs=1e-3)
    assert_never_falls(fit.objectives)


def test_recovers_known_parameters():
    fit = maximise(start(), Problem(expected_patterns()), 2000, 1e-7)
    assert parameters(fit.mixture) == pytest.approx([P, *M, *U], abs=1e-4)
    assert_never_falls(fit.objectives)


def test_recovers_them_from_blocked_pairs_alone():
    problem = blocked_problem()
    assert problem.patterns.counts.sum() < 0.1 * PAIRS
    truth, first = mixture_of(P, M, U, PAIRS), start()
    # As in a run, chance is known from random pairs.
    chance = truth.log_intensities(problem.patterns)[1]
    first = replace(
        first, factors=first.factors[:5], classes=first.classes[:1], sizes=first.sizes[:, :1]
    )
    fit = maximise(first, replace(problem, background=chance), 2000, 1e-7)
    assert parameters(fit.mixture)[1:] == pytest.approx(M, abs=1e-4)
    assert fit.mixture.sizes[0, 0] == pytest.approx(P * PAIRS, rel=1e-3)
    assert_never_falls(fit.objectives)


@pytest.mark.parametrize("cap", [0.5, 0.1], ids=["slack", "binding"])
def test_caps_hold_and_cost_nothing_when_slack(cap):
    first = mixture_of(0.1, [0.92] * 5, [0.15] * 5, PAIRS)
    capped = [replace(factor, caps=np.array([1, cap])) for factor in first.factors[:5]]
    first = replace(first, factors=(*capped, *first.factors[5:]))
    fit = maximise(first, Problem(expected_patterns()), 2000, 1e-7)
    m = parameters(fit.mixture)[1:6]
    assert m == pytest.approx(np.maximum(M, 1 - cap), abs=1e-4 if cap == 0.5 else 0.04)
    assert min(m) >= 1 - cap - 1e-12
    assert_never_falls(fit.objectives)


def test_objective_never_falls_under_priors_limits_and_noise():
    rng, problem = np.random.default_rng(1), blocked_problem()
    for _ in range(8):
        noisy = replace(problem.patterns, counts=rng.poisson(problem.patterns.counts / 100) * 1.0)
        first = mixture_of(0.005, rng.uniform(0.6, 0.9, 5), rng.uniform(0.1, 0.5, 5), PAIRS / 100)
        priors = (replace(f, prior=rng.uniform(0, 9, (1, 2)), caps=0.93) for f in first.factors)
        limited = replace(problem, patterns=noisy, size_prior=0.2, most_matches=np.array([150.0]))
        fit = maximise(replace(first, factors=tuple(priors)), limited, 30, -np.inf)
        assert not fit.converged
        assert fit.mixture.sizes[0, 0] <= 150 + 1e-9
        assert_never_falls(fit.objectives)


def test_capped_shares_agree_with_a_general_optimiser():
    rng = np.random.default_rng(2)
    for _ in range(20):
        counts, caps = rng.dirichlet(np.ones(5)) + 0.01, rng.uniform(0.21, 0.5, 5)
        best = minimize(
            lambda shares, counts=counts: -counts @ np.log(shares),
            np.full(5, 0.2),
            bounds=[(1e-6, cap) for cap in caps],
            constraints={"type": "eq", "fun": lambda shares: shares.sum() - 1},
            tol=1e-12,
        )
        assert capped_shares(counts[None], caps)[0] == pytest.approx(best.x, abs=1e-4)
