"""A first look at the matches, before there is a model."""

import numpy as np

from linkage.estimate.evidence import Evidence
from linkage.estimate.tallies import Tallies
from udfs.compare.levels import RARITIES, Group

# Among the records that hold the values of large groups:
TIMES_THE_USUAL = 8.0  # matches a record
FEWEST_A_RECORD = 3.0  # matches
LEAST_SHARE = 0.1  # of the matches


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
    likely = likely_matches(evidence)[0] & (_lookalikes(evidence) < 1)
    tallies = Tallies(evidence, patterns, patterns.counts * likely, (1, 1))
    for field in evidence.active:
        records, variants = evidence.margins[field].records, evidence.comparisons[field].variants
        agreeing = tallies.states(field, ())[1, 0, :variants].sum(axis=0)  # blocked, by rarity
        a_record = agreeing / np.maximum(records, 1)
        many = max(TIMES_THE_USUAL * _median(a_record, records), FEWEST_A_RECORD)
        if agreeing[a_record >= many].sum() > LEAST_SHARE * agreeing.sum():
            return True
    return False


def _lookalikes(evidence: Evidence) -> np.ndarray:
    """(patterns,) the strangers to expect with all the values that a pair shares."""
    patterns, records = evidence.patterns, evidence.records.sum()
    expected = np.full(len(patterns), float(records))
    for field in evidence.active:
        shares = evidence.margins[field].records_a_value / records
        exact = patterns.groups[field] == Group.EXACT
        expected[exact] *= shares[patterns.states[field, exact] % RARITIES]
    return expected


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(weights[order].cumsum(), weights.sum() / 2)])
