"""Implied edits: what the edits say about the other fields once one field may take any value."""

import numpy as np

from udfs.edit.edits import Edits
from udfs.edit.rows import TOLERANCE

MOST_EDITS = 5_000  # elimination can square the number of edits at each step


class TooManyEdits(Exception):
    """Elimination would pass `MOST_EDITS`."""


def eliminate(edits: Edits, field: int) -> Edits:
    """The edits that do not mention the field, and those implied by the ones that do."""
    entering = edits.enters[:, field]
    generate = _fellegi_holt if edits.is_category[field] else _fourier_motzkin
    return essential(edits.take(~entering).plus(generate(edits.take(entering), field)))


def closure(edits: Edits) -> Edits:
    """The edits with all that follows from eliminating any set of fields."""
    for field in range(len(edits.fields)):
        edits = essential(edits.plus(eliminate(edits, field)))
    return edits


def essential(edits: Edits) -> Edits:
    """Drop the edits that nothing can fail, and those contained in another."""
    if len(edits) > MOST_EDITS:
        raise TooManyEdits
    largest = np.abs(edits.terms).max(axis=1)
    can_fail = (largest > 0) | (edits.bounds < 0)
    for field in np.flatnonzero(edits.is_category).tolist():
        can_fail &= edits.sets[:, edits.span(field)].any(axis=1)
    scale = np.where(largest > 0, largest, 1)
    bounds = np.where(largest > 0, edits.bounds / scale, -1)
    edits = Edits(edits.fields, edits.sets, edits.terms / scale[:, None], bounds).take(can_fail)

    kept: dict[bytes, list[int]] = {}  # by direction; only parallel edits can contain each other
    discrete = _direction(np.zeros(len(edits.fields)))
    for row in np.lexsort((edits.bounds, edits.terms.any(axis=1), -edits.sets.sum(axis=1))):
        parallel = kept.setdefault(_direction(edits.terms[row]), [])
        stricter = [other for other in parallel if edits.bounds[other] <= edits.bounds[row]]
        wider = edits.sets[stricter + kept.get(discrete, [])]
        if not (wider >= edits.sets[row]).all(axis=1).any():
            parallel.append(row)
    return edits.take(np.array(sorted(row for rows in kept.values() for row in rows), int))


def _direction(terms: np.ndarray) -> bytes:
    return (terms.round(13) + 0.0).tobytes()  # adding zero turns -0.0 into 0.0


def _fourier_motzkin(edits: Edits, field: int) -> Edits:
    """Set each upper limit on a number against each lower limit."""
    slope = edits.terms[:, field]
    rows = np.column_stack([edits.terms, edits.bounds]) / np.abs(slope)[:, None]
    upper, lower = _limit_pairs(rows, slope > 0, edits.restricts.sum(axis=1) == 0)
    if len(upper) > MOST_EDITS:
        raise TooManyEdits
    total = rows[upper] + rows[lower]
    total[np.abs(total) <= TOLERANCE * np.abs(rows[upper])] = 0
    return Edits(edits.fields, edits.sets[upper] & edits.sets[lower], total[:, :-1], total[:, -1])


def _limit_pairs(
    rows: np.ndarray, is_upper: np.ndarray, unconditional: np.ndarray
) -> tuple[np.ndarray, ...]:
    """All pairs, unless two limits form an equation: then substituting it is enough."""
    wanted = np.outer(is_upper, ~is_upper)
    lower_limits = {_direction(-rows[row]): row for row in np.flatnonzero(unconditional)}
    for upper in np.flatnonzero(is_upper & unconditional):
        if (lower := lower_limits.get(_direction(rows[upper]))) is not None:
            position = np.arange(len(rows))
            return np.nonzero(wanted & ((position == upper)[:, None] | (position == lower)))
    return np.nonzero(wanted)


def _fellegi_holt(edits: Edits, field: int) -> Edits:
    """Join edits until their sets cover the category's domain, one value at a time."""
    span = edits.span(field)
    partial = edits.take(edits.sets[:, span.start])
    for value in range(span.start + 1, span.stop):
        covered = partial.sets[:, value]
        joined = _join(partial.take(~covered), edits.take(edits.sets[:, value]), span)
        partial = essential(partial.take(covered).plus(joined))
    return partial


def _join(first: Edits, second: Edits, span: slice) -> Edits:
    """Unite the sets on the generating field and intersect the rest, for every pair of rows.

    Two different linear parts would not make one edit, so such pairs are left out.
    """
    if len(first) * len(second) > 20 * MOST_EDITS:
        raise TooManyEdits
    left, right = (index.ravel() for index in np.indices((len(first), len(second))))
    one, other = first.take(left), second.take(right)
    sets = one.sets & other.sets
    sets[:, span] = one.sets[:, span] | other.sets[:, span]
    linear, other_linear = one.terms.any(axis=1), other.terms.any(axis=1)
    parallel = (one.terms == other.terms).all(axis=1)
    terms = np.where(np.expand_dims(linear, 1), one.terms, other.terms)
    bounds = np.where(linear, one.bounds, other.bounds)
    bounds = np.where(parallel, np.maximum(one.bounds, other.bounds), bounds)
    return Edits(first.fields, sets, terms, bounds).take(parallel | ~linear | ~other_linear)
