from dataclasses import replace

import numpy as np
import pytest
from binary import factor_of, patterns_of

from linkage.estimate.dealing import Dealer
from linkage.estimate.mixture import Mixture, PairClass, posterior
from udfs.compare.levels import GROUPS, RARITIES

SLOTS = [(0, ()), (1, (0,)), (2, (0, 1)), (1, ()), (2, ())]
CLASSES = (PairClass("match", True, (0, 1, 2)), PairClass("household", False, (0, 3, 4)))


def test_dealing_by_kinds_is_the_plain_e_step_on_every_pattern():
    rng, size = np.random.default_rng(0), 500
    patterns = replace(
        patterns_of([(1, 1, 1)] * size, rng.uniform(1, 9, size)),
        states=rng.integers(0, 2 * RARITIES + 6, (3, size), np.int32).clip(max=2 * RARITIES),
        scopes=rng.integers(0, 2, size),
        labels=rng.integers(-1, 2, size),
    )
    rarities = [rng.dirichlet(np.ones(RARITIES), (GROUPS ** len(of), 2)) for _, of in SLOTS]

    def any_mixture():
        factors = (
            replace(factor_of(field, rng.dirichlet([1, 1], len(own)), parents), rarities=own)
            for (field, parents), own in zip(SLOTS, rarities, strict=True)
        )
        return Mixture(tuple(factors), CLASSES, rng.uniform(1, 1000, (2, 2)))

    background, later = rng.normal(-5, 3, size), any_mixture()
    dealt = Dealer(any_mixture(), patterns, background).deal(later)
    shares, totals = posterior(np.vstack([later.log_intensities(patterns), background]))
    pairs = shares[:2] * patterns.counts
    assert dealt.objective == pytest.approx(patterns.counts @ totals)
    assert dealt.sizes == pytest.approx(np.eye(2)[patterns.scopes].T @ pairs.T)
    for number, (field, parents) in enumerate(SLOTS):
        own = pairs[[number in cls.factors for cls in CLASSES]].sum(axis=0)
        expected = np.zeros((GROUPS ** len(parents), 3))
        np.add.at(expected, (patterns.rows(parents), patterns.states[field] // RARITIES), own)
        assert dealt.outcomes[number] == pytest.approx(expected[:, :2])
