"""Textbook inputs for the estimator: fields that agree (1), disagree (0) or are missing (None)."""

import numpy as np

from linkage.estimate.evidence import Evidence, Margins, Patterns
from linkage.estimate.mixture import Factor, Mixture, PairClass
from linkage.job.field_types import Role
from udfs.block.scopes import Scopes
from udfs.compare.levels import RARITIES, Comparison

STATES = {1: 0, 0: RARITIES, None: 2 * RARITIES}


def patterns_of(rows, counts):
    states = np.array([[STATES[value] for value in row] for row in rows], np.int32).T
    comparisons = tuple(Comparison(f"f{field}", "text", ()) for field in range(len(states)))
    scopes, blocked = np.zeros(len(rows), np.intp), np.ones(len(rows), bool)
    return Patterns(comparisons, states, scopes, blocked, np.array(counts, float))


def factor_of(field, outcomes, parents=(), **settings):
    """A factor that knows nothing of rarity."""
    outcomes = np.atleast_2d(outcomes)
    rarities = np.zeros((*outcomes.shape, RARITIES))
    rarities[..., 0] = 1
    return Factor(field, parents, outcomes, rarities, **settings)


def mixture_of(p, m, u, pairs=1.0):
    shares, fields = enumerate([*m, *u]), len(m)
    factors = tuple(factor_of(n % fields, [x, 1 - x], prior=np.zeros((1, 2))) for n, x in shares)
    classes = (
        PairClass("match", True, tuple(range(fields))),
        PairClass("chance", False, tuple(range(fields, 2 * fields))),
    )
    return Mixture(factors, classes, pairs * np.array([[p, 1 - p]]))


def evidence_of(comparisons, passes, observed):
    """Enough for `Coverage`. `observed` is each field's share of pairs with both values."""
    none, ones = np.zeros(0), np.ones(RARITIES)
    patterns = Patterns(comparisons, np.zeros((len(comparisons), 0), np.int32), none, none, none)
    margins = tuple(
        Margins(Role.OTHER, False, 0.1, ones, ones, ones, 100 * share) for share in observed
    )
    return Evidence(patterns, margins, passes, Scopes((True, True)), np.array([10, 10]), 1, 1, 1)
