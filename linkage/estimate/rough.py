"""A first look at the matches, before there is a model."""

import numpy as np

from linkage.estimate.evidence import Evidence
from linkage.estimate.tallies import Tallies
from udfs.compare.levels import Group

CROWDED = 8.0  # times the usual matches a record
FEWEST_IN_A_CROWD = 3.0  # matches a record
LEAST_CROWD_SHARE = 0.1  # of the matches


def likely_matches(evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
    """(patterns,) whether most fields agree, and (scopes,) how many such pairs there are."""
    patterns, groups = evidence.patterns, evidence.patterns.groups[evidence.active]
    close, observed = (groups <= Group.NEAR).sum(axis=0), (groups != Group.MISSING).sum(axis=0)
    likely = (close > 0.7 * observed) & (close >= min(3, len(evidence.active)))
    return likely, np.bincount(patterns.scopes, patterns.counts * likely, len(evidence.pairs)) + 1


def has_large_groups(evidence: Evidence) -> bool:
    """Whether many of the matches come from a few entities, which made their own values common."""
    if all(evidence.scopes.unique):
        return False
    patterns = evidence.patterns
    likely = Tallies(evidence, patterns, patterns.counts * likely_matches(evidence)[0], (1, 1))
    for field in evidence.active:
        records, variants = evidence.margins[field].records, evidence.comparisons[field].variants
        agreeing = likely.states(field, ())[1, 0, :variants].sum(axis=0)  # blocked, by rarity
        a_record = agreeing / np.maximum(records, 1)
        usual = _median(a_record, records)
        crowded = a_record >= max(CROWDED * usual, FEWEST_IN_A_CROWD)
        if agreeing[crowded].sum() > LEAST_CROWD_SHARE * agreeing.sum():
            return True
    return False


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(weights[order].cumsum(), weights.sum() / 2)])
