"""How a field is compared: its levels, and the states that the kernel reports.

A pair's *state* in a field packs three things: the level, which derived blocking keys of the
field agree (together: the *outcome*), and the rarity of the value agreed on.
"""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from udfs.block.frequencies import RARITIES
from udfs.block.parts import Derivation

MAX_DERIVED_KEYS = 3


class Measure(IntEnum):
    # Similarities: a level asks for at least its bound.
    JARO = 1
    JARO_WINKLER = 2
    CENSUS = 3
    BIGRAM = 4
    TOKENS = 5
    JACCARD = 6
    PREFIX = 7
    DATE_PARTS = 8
    STRING_SIM = 9
    PHONETIC_EN = 10
    PHONETIC_PT = 11
    # Distances: a level asks for at most its bound.
    LEVENSHTEIN = 20
    DAMERAU = 21
    DAYS = 22
    YEARS = 23
    DIFFERENCE = 24
    PERCENT = 25
    KM = 26
    # True or false.
    NICKNAME = 40
    INITIAL = 41
    ABBREVIATION = 42
    SHARED_WORD = 43
    TRUNCATION = 44
    RARE_SPELLING = 45
    SWAPPED = 46
    DAY_MONTH_SWAP = 47
    FIRST_OF_JANUARY = 48
    SAME_BIRTHDAY = 49

    @property
    def operator(self) -> str:
        return ">=" if self < Measure.LEVENSHTEIN else "<=" if self < Measure.NICKNAME else ""


class Group(IntEnum):
    """A field's level as other fields that depend on it see it."""

    EXACT = 0
    NEAR = 1
    WEAK = 2
    FAR = 3
    MISSING = 4


GROUPS = len(Group)
LANGUAGES = {Measure.PHONETIC_EN: "en", Measure.PHONETIC_PT: "pt"}
DATE_MEASURES = frozenset(
    {
        Measure.DATE_PARTS,
        Measure.DAYS,
        Measure.YEARS,
        Measure.DAY_MONTH_SWAP,
        Measure.FIRST_OF_JANUARY,
        Measure.SAME_BIRTHDAY,
    }
)
# Closeness on a scale is common by chance, and among relatives.
WEAK_MEASURES = frozenset(
    {Measure.DAYS, Measure.YEARS, Measure.DIFFERENCE, Measure.PERCENT, Measure.KM, Measure.PREFIX}
)


class Test(NamedTuple):
    measure: Measure
    bound: float = 1.0

    def __str__(self) -> str:
        name, operator = self.measure.name.lower(), self.measure.operator
        bound = np.format_float_positional(self.bound, trim="-")  # a saved model is read from this
        return f"{name} {operator} {bound}" if operator else name


Level = tuple[Test, ...]  # one or two tests, which must all hold


@dataclass(frozen=True)
class Comparison:
    name: str
    reading: str  # what a value is: "text", "date", "number" or "coordinates"
    levels: tuple[Level, ...]  # those between exact agreement, always first, and "else"
    derived_keys: tuple[Derivation, ...] = ()
    swaps_with: int = -1  # the surname field that a given name may have changed places with

    @property
    def level_names(self) -> list[str]:
        return ["exact", *(" and ".join(map(str, level)) for level in self.levels), "else"]

    @property
    def variants(self) -> int:
        """Outcomes a level."""
        return 1 << len(self.derived_keys)

    @property
    def outcomes(self) -> int:
        return (len(self.levels) + 2) * self.variants

    @property
    def missing(self) -> int:
        """The state of a pair with a missing value. It is the last."""
        return self.outcomes * RARITIES

    def uses(self, *measures: Measure) -> bool:
        return any(test.measure in measures for level in self.levels for test in level)

    def level_of(self, states: np.ndarray) -> np.ndarray:
        return states // (self.variants * RARITIES)

    @cached_property
    def outcome_groups(self) -> np.ndarray:
        """(outcomes + 1,) the group of each outcome, then of missing."""
        near = [
            Group.WEAK if tests[0].measure in WEAK_MEASURES else Group.NEAR for tests in self.levels
        ]
        groups = np.repeat([Group.EXACT, *near, Group.FAR], self.variants)
        return np.append(groups, Group.MISSING).astype(np.uint8)

    @cached_property
    def state_groups(self) -> np.ndarray:
        """(states,) the group of each state."""
        return np.repeat(self.outcome_groups, RARITIES)[: self.missing + 1]

    @cached_property
    def level_has_rarity(self) -> np.ndarray:
        """(levels,) whether the rarity of the values says anything at each level."""
        plain = WEAK_MEASURES | {Measure.INITIAL}
        near = [self.reading == "text" and tests[0].measure not in plain for tests in self.levels]
        return np.array([True, *near, False])
