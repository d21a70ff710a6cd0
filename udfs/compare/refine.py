"""A second look at the pairs that passed the screen: most hang on one field that may be near."""

import numpy as np

from udfs.compare.hopes import HOPEFUL, NEAR, Bounds
from udfs.compare.rules import Rules
from udfs.compare.screen import Candidates
from udfs.compare.states import fill_states
from udfs.compare.vocabulary import Vocabulary
from udfs.jit import compiled, hot


def refine(
    vocabulary: Vocabulary, rules: Rules, bounds: Bounds, found: Candidates, passes: np.ndarray
) -> np.ndarray:
    """The rows that are still hopeful once their doubtful fields have been compared.

    `passes` gives each rectangle's pass.
    """
    doubted = int(np.bitwise_or.reduce(found.doubts))
    for field in (field for field in range(len(rules.fields)) if doubted >> field & 1):
        rows, left, right = _in_doubt(*found, field)
        states = np.empty((len(rows), len(rules.fields)), np.uint16)
        only = rules._replace(turns=rules.turns[field : field + 1])
        fill_states(vocabulary, only, left, right, states)
        _settle(vocabulary, bounds, found, passes, field, rows, states)
    return np.flatnonzero(found.hopes & HOPEFUL != 0)


@compiled
def _in_doubt(
    left: np.ndarray,
    right: np.ndarray,
    _: np.ndarray,
    hopes: np.ndarray,
    doubts: np.ndarray,
    field: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows, size = np.empty(len(left) + 1, np.uint32), np.uint64(0)
    for row in range(len(left)):
        rows[size] = row
        size += np.uint64((doubts[row] >> field & 1) & (hopes[row] & HOPEFUL != 0))
    return rows[:size], left[rows[:size]], right[rows[:size]]


@hot
def _settle(
    vocabulary: Vocabulary,
    bounds: Bounds,
    found: Candidates,
    passes: np.ndarray,
    field: int,
    rows: np.ndarray,
    states: np.ndarray,
) -> None:
    for number, row in enumerate(rows):
        own = passes[np.uint32(found.rectangles[row])]
        rarity = vocabulary.values[vocabulary.codes[found.left[row], field]]["rarity"]
        gain = bounds.state_gains[own, field, states[number, field]]
        found.hopes[row] += gain - bounds.gains[own, field, rarity, NEAR]
