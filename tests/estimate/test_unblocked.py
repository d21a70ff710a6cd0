from itertools import product

import numpy as np
import pytest
from binary import evidence_of, factor_of
from kernel import comparisons_of

from linkage.estimate.unblocked import Coverage
from udfs.block.keys import KeyPart
from udfs.block.parts import Derivation
from udfs.compare.levels import GROUPS

FIELDS = {
    "a": {"type": "surname", "levels": ["damerau <= 1"]},
    "b": {"type": "number", "levels": ["difference <= 1"]},
    "c": "category",
    "d": "category",
}
COMPARISONS = comparisons_of(FIELDS, [["soundex(a)"], ["prefix(a, 2)"]])
PARTS = {
    **{name: KeyPart(number) for number, name in enumerate(FIELDS)},
    "s": KeyPart(0, Derivation("soundex")),
    "p": KeyPart(0, Derivation("prefix", "2")),
}
OBSERVED = [0.9, 0.6, 1.0, 0.8]


def agreeing(outcomes):
    a, b, c, d = outcomes  # a packs its level, its Soundex and its prefix; 12 is missing
    return {"a": a < 4, "s": a & 2, "p": a & 1, "b": b == 0, "c": c == 0, "d": d == 0}


@pytest.mark.parametrize("passes", ["a", "ab c", "sb pc d", "sp a bc cd bd", "b b bc"])
@pytest.mark.parametrize(
    "parents", [[(), (), (), ()], [(), (0,), (), (2,)], [(2,), (2, 0), (), (1,)]], ids=str
)
def test_lost_pairs_agree_with_enumeration(passes, parents):
    rng = np.random.default_rng(1)
    factors = [
        factor_of(f, rng.dirichlet(np.ones(c.outcomes), GROUPS ** len(parents[f])), parents[f])
        for f, c in enumerate(COMPARISONS)
    ]
    total, cells = 0.0, [np.zeros_like(factor.outcomes) for factor in factors]
    for outcomes in product(*(range(c.outcomes + 1) for c in COMPARISONS)):
        if any(all(agreeing(outcomes)[part] for part in key) for key in passes.split()):
            continue
        groups = [int(c.outcome_groups[o]) for c, o in zip(COMPARISONS, outcomes, strict=True)]
        chance, hit = 1.0, []
        for field, outcome in enumerate(outcomes):
            row = sum(groups[p] * GROUPS**n for n, p in enumerate(parents[field][::-1]))
            if outcome == COMPARISONS[field].outcomes:
                chance *= 1 - OBSERVED[field]
            else:
                chance *= OBSERVED[field] * factors[field].outcomes[row, outcome]
                hit.append((field, row, outcome))
        total += chance
        for field, row, outcome in hit:
            cells[field][row, outcome] += chance

    keys = tuple(tuple(PARTS[part] for part in key) for key in passes.split())
    share, lost = Coverage.of(evidence_of(COMPARISONS, keys, OBSERVED)).lost(factors)
    assert share == pytest.approx(total)
    for found, expected in zip(lost, cells, strict=True):
        assert found == pytest.approx(expected, abs=1e-12)
