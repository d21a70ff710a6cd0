"""Which of the pairs that blocking finds the model may be fitted to.

EM is unbiased if it can tell from a pair's states how likely blocking was to show it. The states
say whether a field or a derived key agrees, but not that a value is in another field, or that two
values share a rare word. So a pass of that kind stands in training for simpler ones that the states
do describe. Its other pairs are scored like any, but are set *aside* from EM.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, product
from typing import Any

import numpy as np

from linkage.estimate.unblocked import ByLevel, agreeing_shares
from udfs.block.parts import AnyOf, KeyPart, Part, Pass, Unordered, Words, columns_of, is_plain
from udfs.compare.levels import RARITIES, Comparison, Group

MOST_STAND_INS = 16  # each doubles the terms of the blocking loss
PRIOR_PAIRS = 3.0  # sampled pairs' worth of belief that close values share a word

StandIn = tuple[Any, ...]  # of KeyPart and ByLevel


@dataclass(frozen=True)
class Training:
    comparisons: tuple[Comparison, ...]
    passes: tuple[Pass, ...]
    states: np.ndarray  # (fields, patterns)
    found: np.ndarray  # (patterns,) a bit for each pass that finds the pairs
    sampled: np.ndarray  # (patterns,) pairs, in units of the least thinning

    def describe(self) -> tuple[tuple[StandIn, ...], np.ndarray]:
        """The passes as EM is to see them, and (patterns,) whether those find each."""
        if all(map(is_plain, self.passes)):
            return self.passes, self.found != 0
        described, blocked = [], np.zeros(len(self.found), np.bool_)
        for number, parts in enumerate(self.passes):
            ways = product(*(self._simpler(part, number) for part in parts))
            for way in islice(ways, MOST_STAND_INS // len(self.passes)):
                described.append(stand_in := tuple(chain(*way)))
                blocked |= self._found_by(number) & (is_plain(parts) | self._allow(stand_in))
        return tuple(described), blocked

    def _simpler(self, part: Part, number: int) -> list[StandIn]:
        """Ways for a part to agree."""
        match part:
            case AnyOf(members):
                return [(KeyPart(member.column),) for member in members]
            case Unordered(members):
                return [tuple(KeyPart(member.column) for member in members)]
            case Words(members):
                return [(self._by_level(members[0].column, number),)]
        return [(part,)]

    def _by_level(self, field: int, number: int) -> ByLevel:
        """How often a pass finds the matches at each close level of the field whose words it uses.

        The witnesses are likely matches that a pass on other fields finds.
        """
        comparison, parts = self.comparisons[field], self.passes[number]
        rest = [part for part in parts if isinstance(part, KeyPart)]
        witnesses = np.any([self.found < 0, *self._found_without(field)], axis=0)
        witnesses &= self._allow(rest) & self._alike_without(field)
        groups = comparison.outcome_groups[: -1 : comparison.variants]
        levels = comparison.level_of(self.states[field])
        seen, found = (
            np.bincount(levels, self.sampled * chosen, len(groups) + 1)[:-1] + PRIOR_PAIRS
            for chosen in (witnesses, witnesses & self._found_by(number))
        )
        # Where values are far apart, a match shares a word much more often than strangers do.
        return ByLevel(field, tuple((found / seen * (groups <= Group.NEAR)).tolist()))

    def _found_by(self, number: int) -> np.ndarray:
        return self.found >> number & 1 == 1

    def _found_without(self, field: int) -> Iterator[np.ndarray]:
        for number, parts in enumerate(self.passes):
            if field not in columns_of(parts):
                yield self._found_by(number)

    def _alike_without(self, field: int) -> np.ndarray:
        groups = np.array(
            [c.state_groups[s] for c, s in zip(self.comparisons, self.states, strict=True)]
        )
        others = np.delete(groups, field, axis=0)
        return 2 * (others <= Group.NEAR).sum(axis=0) > (others != Group.MISSING).sum(axis=0)

    def _allow(self, parts: Sequence[KeyPart | ByLevel]) -> np.ndarray:
        """(patterns,) whether the states leave it possible that all the parts agree."""
        allowed = np.ones(len(self.found), np.bool_)
        for part in (part for part in parts if part.column < len(self.comparisons)):
            shares = np.append(agreeing_shares(self.comparisons[part.column], part), 0)
            allowed &= shares[self.states[part.column] // RARITIES] > 0
        return allowed
