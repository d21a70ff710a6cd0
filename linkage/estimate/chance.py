"""The chance class: pairs of strangers.

Nearly all pairs are of this class, so it is counted directly, once the likely members of the
other classes have been set aside. A field may depend on two more telling ones, as a city does on
its postcode and sex on the given name.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linkage.estimate.evidence import Evidence
from linkage.estimate.mixture import Factor, Mixture, PairClass, normalised
from linkage.estimate.rarity import Rarities, base_rarities, copied_by_pairs, fit_rarities
from linkage.estimate.tallies import LEAST_LIFT, Tallies
from udfs.compare.levels import GROUPS, RARITIES

LEAST_DEVIANCE = 20.0  # for a dependence to be modelled
MOST_CANDIDATE_PARENTS = 12
FEW_FIELDS = 3  # two classes take all the freedom that three fields have
USUAL_PAIRS = 30.0  # the weight given to what is usual for a type of field
# An input of a few records is seen as drawn from a larger one, or any two alike would link.
FEWEST_STRANGERS = 1000.0
LEAST_COINCIDENCE = 0.1  # share of exact agreements at any rarity that is put down to chance

Parents = dict[int, tuple[int, ...]]


@dataclass(frozen=True)
class Chance:
    tallies: Tallies
    margins: dict[int, np.ndarray]  # for each field (outcomes,)
    rarities: dict[int, Rarities] | None  # None: frequencies are not used

    @classmethod
    def count(cls, evidence: Evidence, shares: np.ndarray, frequencies: bool) -> "Chance":
        """`shares` is each pattern's probability of being chance."""
        patterns, least = evidence.patterns, evidence.entity_unit
        scales = max(evidence.random_scale, least), max(evidence.blocked_scale, least)
        tallies = Tallies(evidence, patterns, patterns.counts * shares, scales)
        others = Tallies(evidence, patterns, patterns.counts * (1 - shares), scales)
        margins, rarities = {}, {}
        for field in evidence.active:
            comparison, known = evidence.comparisons[field], evidence.margins[field]
            explained = others.states(field, ())[1, 0, : comparison.variants].sum(axis=0)
            coincidences = np.minimum(known.agreeing - explained, known.most_coincidences)
            coincidences = np.maximum(coincidences, LEAST_COINCIDENCE * known.agreeing)
            margins[field] = _margin(tallies, field, coincidences.sum())
            counts = tallies.sampled_states(field, ())[0]
            rarities[field] = base_rarities(comparison, known, coincidences, counts)
        return cls(tallies, margins, rarities if frequencies else None)

    def find_parents(self) -> Parents:
        active, found = self.tallies.evidence.active, {}
        for position, field in enumerate(active):
            parents: tuple[int, ...] = ()
            for _ in range(2):
                among = [f for f in active[:position][-MOST_CANDIDATE_PARENTS:] if f not in parents]
                table = self.outcomes(field, parents)
                deviance, parent = self.tallies.best_parent(field, parents, table, among)
                if deviance < LEAST_DEVIANCE or self._may_be_matches(field, parents, parent):
                    break
                parents += (parent,)
            found[field] = parents
        return found

    def _may_be_matches(self, field: int, parents: tuple[int, ...], parent: int) -> bool:
        """Whether matches could be all that there is to a dependence, with no field left to say."""
        evidence = self.tallies.evidence
        if len(evidence.active) > FEW_FIELDS:
            return False
        pairs = self.tallies.outcomes(field, (*parents, parent)).sum(axis=(0, 2))
        before = self.outcomes(field, parents).repeat(GROUPS, axis=0)
        moved = pairs @ np.maximum(self.outcomes(field, (*parents, parent)) - before, 0).sum(axis=1)
        return bool(moved < evidence.sharing * evidence.records.sum() / 2)

    def outcomes(self, field: int, parents: tuple[int, ...]) -> np.ndarray:
        if (key := (field, parents)) not in self._tables:
            self._tables[key] = self.tallies.conditional(field, parents, self.margins[field])
        return self._tables[key]

    @cached_property
    def _tables(self) -> dict[tuple[int, tuple[int, ...]], np.ndarray]:
        return {}

    def rarities_of(self, factor: Factor, counts: np.ndarray, by_pairs: bool = False) -> np.ndarray:
        """For a factor of any class, given its sampled counts.

        A value is copied in proportion to its records, or `by_pairs` of them.
        """
        if self.rarities is None:
            return np.full(counts.shape, 1 / RARITIES)
        base = self.rarities[factor.field]
        if by_pairs:
            base = copied_by_pairs(base, self.tallies.evidence.margins[factor.field])
        return fit_rarities(base, factor.outcomes, self.margins[factor.field], counts)

    def mixture(self, parents: Parents, other_pairs: np.ndarray) -> Mixture:
        evidence = self.tallies.evidence
        factors = tuple(self._factor(field, parents.get(field, ())) for field in evidence.active)
        sizes = np.maximum(evidence.pairs - other_pairs, FEWEST_STRANGERS)[:, None]
        return Mixture(factors, (PairClass("chance", False, tuple(range(len(factors)))),), sizes)

    def _factor(self, field: int, parents: tuple[int, ...]) -> Factor:
        outcomes = self.outcomes(field, parents)
        if len(parents) < 2:
            factor = Factor(field, parents, outcomes, np.empty(0))
            rarities = self.rarities_of(factor, self.tallies.sampled_states(field, parents))
            if self.rarities:
                rarities = normalised(
                    np.maximum(rarities, LEAST_LIFT * self.rarities[field].chance)
                )
            return Factor(field, parents, outcomes, rarities)
        # Where both parents agree the pairs are mostly matches, so each parent is asked alone.
        first, second = (self._factor(field, (parent,)) for parent in parents)
        stronger = (first.outcomes[:, None] >= second.outcomes[None])[..., None]
        rarities = np.where(stronger, first.rarities[:, None], second.rarities[None])
        return Factor(field, parents, outcomes, rarities.reshape(GROUPS**2, -1, RARITIES))


def _margin(tallies: Tallies, field: int, coincidences: float) -> np.ndarray:
    comparison, known = tallies.evidence.comparisons[field], tallies.evidence.margins[field]
    unblocked, blocked = tallies.outcomes(field, ())[:, 0]
    # Half a sampled pair keeps an outcome that was never seen finite.
    scales = np.where(tallies.always_blocked(field, ())[0], tallies.scales[1], max(tallies.scales))
    counts = unblocked + blocked + scales / 2
    counts[-comparison.variants] += USUAL_PAIRS
    # Exact agreement was counted in full. It implies that derived keys agree, where they exist.
    exact = (coincidences + USUAL_PAIRS * known.usual_chance) / (known.observed + USUAL_PAIRS)
    of_exact = (unblocked + blocked)[: comparison.variants] + 1e-3
    of_exact[-1] += 1
    return np.append(
        exact * normalised(of_exact), (1 - exact) * normalised(counts[comparison.variants :])
    )
