"""Cross-tabulating one class's share of the patterns, with the sampling error of each cell."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkage.estimate.evidence import Evidence, Patterns
from linkage.estimate.mixture import normalised
from linkage.estimate.rarity import plausible
from linkage.estimate.unblocked import outcomes_agreeing
from udfs.compare.levels import GROUPS, RARITIES, Group

# Pairs share records, so their counts vary more than independent ones would. A dependence is
# looked for only beyond this factor.
SLACK = 1.3
LEAST_LIFT = 0.25  # of an agreement: a gap in the sample must not make it look impossible


@dataclass(frozen=True)
class Tallies:
    evidence: Evidence
    patterns: Patterns
    counts: np.ndarray  # (patterns,) the class's pairs
    scales: tuple[float, float]  # pairs that a sampled pair stands for: unblocked, blocked

    def outcomes(self, field: int, parents: tuple[int, ...]) -> np.ndarray:
        """(2, rows, outcomes) unblocked and blocked pairs."""
        return self._count(field, parents, by_state=False)

    def states(self, field: int, parents: tuple[int, ...]) -> np.ndarray:
        """(2, rows, outcomes, RARITIES) unblocked and blocked pairs."""
        counts = self._count(field, parents, by_state=True)
        return counts.reshape(*counts.shape[:2], -1, RARITIES)

    def sampled_states(self, field: int, parents: tuple[int, ...]) -> np.ndarray:
        """(rows, outcomes, RARITIES) pairs actually looked at."""
        unblocked, blocked = self.states(field, parents)
        return unblocked / self.scales[0] + blocked / self.scales[1]

    @cached_property
    def _counted(self) -> dict[tuple[int, tuple[int, ...], bool], np.ndarray]:
        return {}

    def _count(self, field: int, parents: tuple[int, ...], by_state: bool) -> np.ndarray:
        if (key := (field, parents, by_state)) not in self._counted:
            height, patterns = GROUPS ** len(parents), self.patterns
            rows = patterns.blocked * np.uint8(height) + patterns.rows(parents)
            table = patterns.count(self.counts, field, rows, 2 * height, by_state)
            self._counted[key] = table.reshape(2, height, -1)
        return self._counted[key]

    def always_blocked(self, field: int, parents: tuple[int, ...]) -> np.ndarray:
        """(rows, outcomes) cells whose every pair some pass finds, so none is left to luck."""
        comparison = self.patterns.comparisons[field]
        found = np.zeros((GROUPS ** len(parents), comparison.outcomes), np.bool_)
        exact = np.indices([GROUPS] * len(parents)).reshape(len(parents), len(found)) == Group.EXACT
        for parts in self.evidence.passes:
            if {part.column for part in parts} <= {field, *parents}:
                needed = [parents.index(p.column) for p in parts if p.column != field]
                own = [outcomes_agreeing(comparison, p) for p in parts if p.column == field]
                found[exact[needed].all(axis=0)] |= np.all(own, axis=0)
        return found

    def lift(
        self, field: int, parent: int, expected: np.ndarray, slack: float = 1.0
    ) -> tuple[np.ndarray, float]:
        """The (GROUPS, outcomes) factors by which the counts contradict `expected`, and the
        deviance.
        """
        unblocked, blocked = self.outcomes(field, (parent,))
        unseen = np.where(self.always_blocked(field, (parent,)), 0, self.scales[0])
        low, high = (
            unseen * random + self.scales[1] * sure
            for random, sure in zip(
                plausible(unblocked / self.scales[0]),
                plausible(blocked / self.scales[1]),
                strict=True,
            )
        )
        expected = np.maximum(expected, 1e-12)
        if slack > 1:
            # A rare outcome's margin is rough, and that is no sign of dependence.
            precision = 1 / np.maximum(unseen, self.scales[1])
            pooled = ((unblocked + blocked) * precision).sum(axis=0) / (expected * precision).sum(
                axis=0
            )
            expected = np.maximum(expected * pooled, 1e-12)
        counts = np.clip(expected, low / slack, high * slack)
        deviance = 2 * (counts * np.log(counts / expected) - counts + expected)
        return counts / expected, float((deviance / np.maximum(unseen, self.scales[1])).sum())

    def conditional(self, field: int, parents: tuple[int, ...], margin: np.ndarray) -> np.ndarray:
        """(rows, outcomes) by iterative proportional fitting: each parent lifts the margin."""
        totals = self.outcomes(field, parents).sum(axis=(0, 2)).reshape(*[GROUPS] * len(parents), 1)
        table = margin * np.ones_like(totals)
        for axis in list(range(len(parents))) * 2:
            others = tuple(other for other in range(len(parents)) if other != axis)
            lift, _ = self.lift(field, parents[axis], (totals * table).sum(axis=others))
            table = normalised(table * np.expand_dims(lift, others))
        close = self.patterns.comparisons[field].outcome_groups[:-1] <= Group.NEAR
        table = normalised(np.maximum(table, LEAST_LIFT * margin * close))
        return table.reshape(-1, len(margin))

    def best_parent(
        self, field: int, parents: tuple[int, ...], table: np.ndarray, among: list[int]
    ) -> tuple[float, int]:
        """The deviance of the field that best explains what `table` gets wrong, and that field."""
        scores = [(0.0, -1)]
        for parent in among:
            totals = self.outcomes(field, (parent, *parents)).sum(axis=(0, 2)).reshape(GROUPS, -1)
            scores.append((self.lift(field, parent, totals @ table, SLACK)[1], parent))
        return max(scores)
