"""The pairs of a class that blocking never shows: how many, and with what outcomes.

By inclusion and exclusion, P(no pass) is a signed sum over sets of passes of P(all their key
parts agree). Each term is a product over the class's independent sets of fields.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from linkage.estimate.evidence import Evidence
from linkage.estimate.mixture import Factor, Mixture
from udfs.block.parts import KeyPart
from udfs.compare.levels import GROUPS, Comparison

Axes = tuple[tuple[int, ...], ...]  # for each factor, its parents and then its field


class ByLevel(NamedTuple):
    """A key part that agrees for a share of the pairs at each level of a field."""

    column: int
    shares: tuple[float, ...]


@dataclass(frozen=True)
class Coverage:
    signs: np.ndarray  # (terms,)
    # For each field that a factor models, (terms, outcomes + 1): the chance of being observed (or
    # missing) where the outcome satisfies the term, else 0.
    masks: dict[int, np.ndarray]
    groups: dict[int, np.ndarray]  # (outcomes + 1,)

    @classmethod
    def of(cls, evidence: Evidence) -> "Coverage":
        terms: Counter[frozenset[KeyPart]] = Counter({frozenset(): 1})
        for parts in evidence.passes:
            # Nothing is known of a key on a column that is not a field, so it is taken to agree.
            known = frozenset(part for part in parts if part.column in evidence.active)
            for union, sign in list(terms.items()):
                terms[union | known] -= sign
        unions = [union for union, sign in terms.items() if sign]
        masks, groups = {}, {}
        for field in evidence.active:
            comparison = evidence.comparisons[field]
            observed = evidence.margins[field].observed / evidence.pairs.sum()
            mask = np.tile([*[observed] * comparison.outcomes, 1 - observed], (len(unions), 1))
            for term, union in enumerate(unions):
                own = [agreeing_shares(comparison, part) for part in union if part.column == field]
                if own:
                    mask[term] *= np.append(np.min(own, axis=0), 0)
            masks[field], groups[field] = mask, comparison.outcome_groups
        return cls(np.array([terms[union] for union in unions], float), masks, groups)

    def lost(self, factors: Sequence[Factor]) -> tuple[float, list[np.ndarray]]:
        """P(no pass), and for each factor (rows, outcomes) P(no pass and that cell)."""
        if len(self.signs) == 0:
            return 0.0, [np.zeros_like(factor.outcomes) for factor in factors]
        axes = tuple((*factor.parents, factor.field) for factor in factors)
        if axes not in self._plans:
            self._plans[axes] = _Plan(self, axes)
        plan = self._plans[axes]
        shares = np.ones(len(plan.masks))
        shares[plan.observed] = np.concatenate([factor.outcomes.ravel() for factor in factors])
        total, lost = plan.lost(shares, self.signs)
        tables = zip(plan.spans, factors, strict=True)
        return total, [lost[span].reshape(factor.outcomes.shape) for span, factor in tables]

    @cached_property
    def _plans(self) -> dict[Axes, "_Plan"]:
        return {}


class _Plan:
    """A class's factors laid end to end, so that a few operations serve them all.

    A *cell* is a factor's row and outcome, and a *slot* its row and group. A *case* gives a group
    to each field of a family, and so picks one slot of each member.
    """

    def __init__(self, coverage: Coverage, axes: Axes) -> None:
        heights = [GROUPS ** (len(own) - 1) for own in axes]
        first_slots = GROUPS * np.cumsum([0, *heights])
        masks, slots, observed = [], [], []
        for (*_, field), rows, first in zip(axes, heights, first_slots, strict=False):
            groups = coverage.groups[field]
            masks.append(np.tile(coverage.masks[field].T, (rows, 1)))
            slots.append((first + GROUPS * np.arange(rows)[:, None] + groups).ravel())
            observed.append(np.tile(np.arange(len(groups)) < len(groups) - 1, rows))
        self.masks, self.slots, self.observed = map(np.concatenate, (masks, slots, observed))
        self.spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *map(np.sum, observed)]))]

        # Smaller families are filled out with one more slot, which holds 1.
        families = _families(axes)
        cases = [_cases(family, axes, first_slots, max(map(len, families))) for family in families]
        self.cases, self.sizes = np.hstack(cases), [own.shape[1] for own in cases]
        self.first_cases = np.cumsum([0, *self.sizes[:-1]])
        self.add_cells = _adder(self.slots[None], first_slots[-1] + 1)
        self.add_cases = _adder(self.cases, first_slots[-1] + 1)

    def lost(self, shares: np.ndarray, signs: np.ndarray) -> tuple[float, np.ndarray]:
        """From each cell's probability in its row. The arrays have a column for each term."""
        cells = self.masks * shares[:, None]
        slots = self.add_cells @ cells
        slots[-1] = 1
        cases = slots[self.cases].prod(axis=0)
        families = np.add.reduceat(cases, self.first_cases)
        terms = signs * families.prod(axis=0)
        # Each term is dealt out to a family's cases, and from their slots to the cells.
        cases *= (terms / np.maximum(families, 1e-300)).repeat(self.sizes, axis=0)
        lifts = self.add_cases @ cases / np.maximum(slots, 1e-300)
        lost = np.einsum("ct,ct->c", cells, lifts[self.slots])
        return min(max(float(terms.sum()), 0.0), 1.0), np.maximum(lost[self.observed], 0)


def lost_matches(evidence: Evidence, mixture: Mixture, match_shares: np.ndarray) -> np.ndarray:
    """(scopes,) the matches that no pass finds, given each pattern's chance of being a match."""
    coverage, patterns = Coverage.of(evidence), evidence.patterns
    classes = (cls for cls in mixture.classes if cls.is_match)
    lost = [coverage.lost([mixture.factors[f] for f in cls.factors])[0] for cls in classes]
    aside = patterns.counts * match_shares * evidence.aside
    found = np.bincount(patterns.scopes, aside, len(evidence.pairs))
    return np.maximum(mixture.sizes[:, mixture.is_match] @ lost - found, 0)


def outcomes_agreeing(comparison: Comparison, part: KeyPart | ByLevel) -> np.ndarray:
    """(outcomes,) whether a key part always agrees."""
    return agreeing_shares(comparison, part) == 1


def agreeing_shares(comparison: Comparison, part: KeyPart | ByLevel) -> np.ndarray:
    """(outcomes,) the share of the pairs for which a key part agrees."""
    if isinstance(part, ByLevel):
        return np.repeat(part.shares, comparison.variants)
    outcomes = np.arange(comparison.outcomes)
    exact = outcomes < comparison.variants
    if part.derivation is None:
        return exact
    bit = len(comparison.derived_keys) - 1 - comparison.derived_keys.index(part.derivation)
    return outcomes >> bit & 1 == 1


def _families(axes: Axes) -> list[list[int]]:
    """The factors in sets that share no field."""
    families: list[list[int]] = []
    for member, own in enumerate(axes):
        related = [f for f in families if any(set(own) & set(axes[other]) for other in f)]
        families = [f for f in families if f not in related]
        families.append([*(other for family in related for other in family), member])
    return families


def _cases(family: list[int], axes: Axes, first_slots: np.ndarray, members: int) -> np.ndarray:
    """(members, cases) slots."""
    fields = sorted({field for member in family for field in axes[member]})
    groups = np.indices([GROUPS] * len(fields)).reshape(len(fields), -1)
    cases = np.full((members, groups.shape[1]), first_slots[-1])
    for row, member in zip(cases, family, strict=False):
        own = tuple(groups[fields.index(field)] for field in axes[member])
        row[:] = first_slots[member] + np.ravel_multi_index(own, [GROUPS] * len(own))
    return cases


def _adder(targets: np.ndarray, height: int) -> csr_array:
    """The matrix that adds each row of an array to the rows in that column of `targets`."""
    sources = np.indices(targets.shape)[1].ravel()
    return csr_array(
        (np.ones(targets.size), (targets.ravel(), sources)), (height, targets.shape[1])
    )
