"""Semi-supervised EM (Nigam and others, 2000): labelled pairs keep to their kind of class.

Reviewers are shown the doubtful pairs, which are no random sample. But they are chosen by what the
records show, so the fit stays unbiased if each labelled pair stands in for an unlabelled one.
"""

from dataclasses import replace

import numpy as np

from linkage.estimate.evidence import Evidence, Patterns
from udfs.hashing import hash_rows


def with_labels(evidence: Evidence, labelled: Patterns, weight: float) -> Evidence:
    """Each label counts as `weight` sampled pairs, taken from its pattern as far as that goes."""
    assert labelled.labels is not None
    # EM sees only blocked pairs. A match from outside them is rare evidence, and joins them; a
    # non-match is one more among the strangers.
    labelled = labelled.where(labelled.blocked | (labelled.labels > 0))
    if not weight or not len(labelled):
        return evidence
    patterns, each = evidence.patterns, weight * evidence.match_unit
    distinct, numbers = np.unique(
        np.append(_hashes(patterns), _hashes(labelled)), return_inverse=True
    )
    taken = np.bincount(numbers[len(patterns) :], minlength=len(distinct))[numbers[: len(patterns)]]
    both = Patterns(
        patterns.comparisons,
        np.hstack([patterns.states, labelled.states]),
        np.append(patterns.scopes, labelled.scopes),
        np.append(patterns.blocked, np.ones(len(labelled), np.bool_)),
        np.append(np.maximum(patterns.counts - each * taken, 0), each * labelled.counts),
        np.concatenate([np.zeros(len(patterns), np.int8), np.asarray(labelled.labels)]),
    )
    aside = np.pad(np.broadcast_to(evidence.aside, len(patterns)), (0, len(labelled)))
    return replace(evidence, patterns=both, aside=aside)


def _hashes(patterns: Patterns) -> np.ndarray:
    rows = np.column_stack([patterns.states.T, patterns.scopes, patterns.blocked])
    return hash_rows(np.ascontiguousarray(rows, np.uint16))
