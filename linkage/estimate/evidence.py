"""What the model is estimated from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from linkage.job.field_types import Role
from udfs.block.scopes import Scopes
from udfs.compare.levels import GROUPS, RARITIES, Comparison
from udfs.compare.tables import count_cells

FEWEST_TO_CALL_CONSTANT = 20  # records


@dataclass(frozen=True)
class Patterns:
    """A weighted sample of all pairs: those that blocking finds, and random ones that it does
    not.
    """

    comparisons: tuple[Comparison, ...]
    states: np.ndarray  # (fields, patterns)
    scopes: np.ndarray
    blocked: np.ndarray
    counts: np.ndarray  # pairs that each pattern stands for
    labels: np.ndarray | None = None  # 1 for known matches, -1 for known non-matches, else 0

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def groups(self) -> np.ndarray:
        """(fields, patterns)"""
        groups = [
            c.state_groups.take(s) for c, s in zip(self.comparisons, self.states, strict=True)
        ]
        return np.array(groups, np.uint8).reshape(self.states.shape)

    def rows(self, parents: tuple[int, ...]) -> np.ndarray:
        """Each pattern's row in a table conditioned on these fields, which are three at most."""
        if parents not in self._rows:
            self._rows[parents] = self.rows(parents[:-1]) * GROUPS + self.groups[parents[-1]]
        return self._rows[parents]

    @cached_property
    def _rows(self) -> dict[tuple[int, ...], np.ndarray]:
        return {(): np.zeros(len(self), np.uint8)}

    def count(
        self, counts: np.ndarray, field: int, rows: np.ndarray, height: int, by_state: bool = False
    ) -> np.ndarray:
        """(height, outcomes or states) the sums of `counts` where the field is not missing."""
        shift = 0 if by_state else RARITIES.bit_length() - 1
        table = np.zeros((height, (self.comparisons[field].missing >> shift) + 1))
        count_cells(table, np.asarray(counts, np.float64), rows, self.states[field], shift)
        return table[:, :-1]

    def where(self, chosen: np.ndarray) -> "Patterns":
        rows = np.flatnonzero(chosen)
        return replace(
            self,
            states=self.states.take(rows, axis=1),
            scopes=self.scopes[rows],
            blocked=self.blocked[rows],
            counts=self.counts[rows],
            labels=None if self.labels is None else self.labels[rows],
        )


@dataclass(frozen=True)
class Margins:
    """Exact counts for one field, over the whole input."""

    role: Role
    is_name: bool
    usual_chance: float
    values: np.ndarray  # (RARITIES,) distinct values
    records: np.ndarray  # (RARITIES,) records that hold them
    agreeing: np.ndarray  # (RARITIES,) pairs that share one
    observed: float  # pairs with a value on both sides
    most_coincidences: np.ndarray | float = np.inf  # (RARITIES,) non-matches among those agreeing

    @property
    def records_a_value(self) -> np.ndarray:
        return (self.records + 1) / (self.values + 1)

    @property
    def idle(self) -> bool:
        """A field that is never observed in a pair, or never varies, says nothing."""
        constant = self.values.sum() == 1 and self.records.sum() >= FEWEST_TO_CALL_CONSTANT
        return bool(self.observed == 0 or constant)


@dataclass(frozen=True)
class Evidence:
    patterns: Patterns
    margins: tuple[Margins, ...]
    passes: tuple[tuple[Any, ...], ...]  # of KeyPart, or of ByLevel in unblocked.py
    scopes: Scopes
    records: np.ndarray  # (sources,)
    # How many pairs one sampled pair stands for, which sets the sampling error of a count:
    match_scale: float  # a blocked pair that agrees on much
    blocked_scale: float  # any blocked pair
    random_scale: float  # an unblocked pair
    # (patterns,) pairs that a pass finds though they are not `blocked`: see compare/training.py
    aside: np.ndarray | bool = False
    sharing: float = 1.0  # matches a record, where there are more than one
    large_groups: bool = False  # entities with enough records to make their own values common

    @property
    def match_unit(self) -> float:
        """The matches that are worth one observation: a record's slips recur in all its pairs."""
        return self.match_scale * self.sharing

    @property
    def entity_unit(self) -> float:
        """Likewise of an entity's values, and of how two entities compare."""
        return self.match_unit * self.sharing

    @property
    def comparisons(self) -> tuple[Comparison, ...]:
        return self.patterns.comparisons

    @cached_property
    def pairs(self) -> np.ndarray:
        """(scopes,) all pairs, blocked or not."""
        return self.scopes.pairs(self.records).astype(np.float64)

    @cached_property
    def active(self) -> list[int]:
        """The fields that say something, from the most telling to the least."""
        fields = [field for field, margins in enumerate(self.margins) if not margins.idle]
        return sorted(
            fields, key=lambda f: self.margins[f].agreeing.sum() / self.margins[f].observed
        )
