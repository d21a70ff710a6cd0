"""The fields' comparisons as arrays, which compiled code can read."""

from typing import NamedTuple

import numpy as np

from udfs.compare.levels import Comparison, Group, Measure
from udfs.compare.signatures import BY_TAGS, EDITS, is_screened, screen_of

FIELD = np.dtype(
    [
        ("screen", np.int32),
        ("levels", np.int32),
        ("keys", np.int32),  # derived ones
        ("missing", np.int32),  # the state
        ("unscreened", np.int32),  # the first level that signatures cannot rule out
        ("weak", np.int32),  # the first level from which all are weak
        ("swapped", np.int32),  # a given name's level for that
    ]
)
LEVEL = np.dtype(
    [
        ("bounds", np.float64, 2),
        ("measures", np.int32, 2),  # 0: no second test
        ("most_lacking", np.int32),  # bits of one signature that the other may lack
        ("needs_tags", np.bool_),
        ("screened", np.bool_),
        ("has_rarity", np.uint16),
    ]
)


class Rules(NamedTuple):
    fields: np.ndarray  # (fields,) of FIELD
    levels: np.ndarray  # (fields, most levels) of LEVEL
    turns: np.ndarray  # each field with -1, then each surname with a given name that it may swap


def compile_rules(comparisons: tuple[Comparison, ...]) -> Rules:
    most = max((len(comparison.level_names) for comparison in comparisons), default=0)
    fields, levels = np.zeros(len(comparisons), FIELD), np.zeros((len(comparisons), most), LEVEL)
    turns = [(number, -1) for number in range(len(comparisons))]
    for number, comparison in enumerate(comparisons):
        names, field, own = comparison.level_names, fields[number], levels[number]
        _compile_levels(comparison, own)
        field["levels"], field["keys"] = len(names), len(comparison.derived_keys)
        field["missing"], field["screen"] = comparison.missing, screen_of(comparison)
        swaps = own["measures"][: len(names), 0] == Measure.SWAPPED
        field["unscreened"] = 1 + (~swaps & ~own["screened"][: len(names)])[1:].argmax()
        close = comparison.outcome_groups[: -1 : comparison.variants] <= Group.NEAR
        field["weak"], field["swapped"] = np.flatnonzero(close & ~swaps)[-1] + 1, swaps.argmax()
        if swaps.any() and comparison.swaps_with >= 0:
            turns.append((comparison.swaps_with, number))
    return Rules(fields, levels, np.array(turns, np.int64).reshape(-1, 2))


def _compile_levels(comparison: Comparison, levels: np.ndarray) -> None:
    levels["has_rarity"][: len(comparison.level_names)] = comparison.level_has_rarity
    for level, tests in zip(levels[1:], comparison.levels, strict=False):
        level["measures"][: len(tests)], level["bounds"][: len(tests)] = zip(*tests, strict=True)
        level["screened"] = screened = is_screened(tests, comparison.reading)
        level["needs_tags"] = screened and tests[0].measure in BY_TAGS
        by_edits = screened and tests[0].measure in EDITS and comparison.reading == "text"
        level["most_lacking"] = min(tests[0].bound, 64) if by_edits else 64
