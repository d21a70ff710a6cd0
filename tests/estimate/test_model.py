from dataclasses import replace

import numpy as np
import pytest
from binary import mixture_of, patterns_of

from linkage.estimate.evidence import Margins
from linkage.estimate.model import Model
from linkage.estimate.rarity import base_rarities
from linkage.job.field_types import Role
from udfs.compare.levels import RARITIES
from udfs.compare.vocabulary import Fields
from udfs.compare.weights import weigh

ROUNDING = 0.003  # a model keeps three decimals of each term


def weights_of(mixture, patterns):
    model = Model.of(Fields(patterns.comparisons, (), (), 0), mixture)
    states = np.ascontiguousarray(patterns.states.T, np.uint16)
    return weigh(model.weights, states, patterns.scopes.astype(np.int16)).tolist()


def test_xia_gender_and_social_security_number():
    patterns = patterns_of([(1, 1), (1, 0), (0, 1), (0, 0), (1, None), (None, None)], [1] * 6)
    assert weights_of(mixture_of(0.1, [0.82, 0.6], [0.5, 1e-7]), patterns) == pytest.approx(
        [23.230227, -0.608232, 21.042600, -2.795859, 0.713696, 0], abs=ROUNDING
    )


def test_shlomo_samantha_and_sam_smith():
    m = np.array([0.9, 0.9, 0.8, 0.8, 0.9, 0.8])
    found = weights_of(mixture_of(0.1, m, 1 - m), patterns_of([(0, 1, 1, 1, 0, 0)], [1]))
    assert found == pytest.approx([-1.169925], abs=ROUNDING)


def test_smith_jones_and_zabrinsky():
    """Two files of 100 records. A run steps rarity by powers of two; here each name has a step."""
    counts = np.pad([10.0, 40, 50], (0, RARITIES - 3))
    patterns = patterns_of([(1,)] * 3, [1] * 3)
    patterns = replace(patterns, states=np.array([[2, 1, 0]], np.int32))
    margins = Margins(Role.FAMILY, True, 0.005, 1.0 * (counts > 0), 2 * counts, counts**2, 100**2)
    base = base_rarities(patterns.comparisons[0], margins, counts**2, np.zeros((2, RARITIES)))
    mixture = mixture_of(0.1, [0.9], [0.42])
    factors = (replace(f, rarities=r[None]) for f, r in zip(mixture.factors, base, strict=True))
    found = weights_of(replace(mixture, factors=tuple(factors)), patterns)
    assert found == pytest.approx([0.847997, 1.169925, 3.169925], abs=ROUNDING)


def test_certainty_still_gives_finite_weights():
    found = weights_of(mixture_of(0.1, [1.0], [0.0]), patterns_of([(1,), (0,)], [1, 1]))
    assert np.isfinite(found).all()
    assert found[0] > 20 > -20 > found[1]
