"""The classes other than chance: what each shares with the rest, and what it may not become.

| class     | fields other than address | address fields |
|-----------|---------------------------|----------------|
| match     | PERSON                    | HOME           |
| mover     | PERSON                    | NEW_HOME       |
| household | RELATIVES                 | HOME           |
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

import numpy as np

from linkage.estimate.chance import Chance, Parents
from linkage.estimate.em import capped_shares
from linkage.estimate.evidence import Evidence
from linkage.estimate.mixture import Factor, Mixture, PairClass, normalised
from linkage.job.field_types import Role
from udfs.compare.levels import GROUPS, RARITIES, Comparison, Group

MATCH_PRIOR, CHANCE_PRIOR = 12.0, 50.0  # pairs
# A class whose members disagree more often than this is not of matches.
MOST_DISAGREEMENT = {Role.PERSONAL: 0.3, Role.FAMILY: 0.4, Role.ADDRESS: 0.6, Role.OTHER: 1.0}
TWINS = 0.05  # the most that relatives agree on a personal field, beyond...
RELATIVES_LIFT = 4.0  # ...this many times chance
CARELESS_LIFT = 3.0  # the most that one error in a match raises the chance of another
MOVERS = 0.1


class Part(Enum):
    PERSON = "person"
    HOME = "home"
    NEW_HOME = "new home"
    RELATIVES = "relatives"


@dataclass(frozen=True)
class Blueprint:
    """Which factors there are, and which classes use them."""

    evidence: Evidence
    slots: tuple[tuple[Part, int], ...]  # the part and field of each factor
    classes: tuple[PairClass, ...]

    @classmethod
    def of(cls, evidence: Evidence, latent: bool) -> "Blueprint":
        roles = {field: evidence.margins[field].role for field in evidence.active}
        address = [field for field, role in roles.items() if role == Role.ADDRESS]
        rest = [field for field in roles if field not in address]
        layouts = [("match", True, Part.PERSON, Part.HOME)]
        if latent and len(address) > 1 and rest:
            layouts.append(("mover", True, Part.PERSON, Part.NEW_HOME))
        if latent and address and Role.PERSONAL in roles.values():
            layouts.append(("household", False, Part.RELATIVES, Part.HOME))
        used = [
            [*((own, f) for f in rest), *((home, f) for f in address)] for *_, own, home in layouts
        ]
        slots = tuple(dict.fromkeys(slot for of_class in used for slot in of_class))
        classes = tuple(
            PairClass(name, is_match, tuple(map(slots.index, of_class)))
            for (name, is_match, *_), of_class in zip(layouts, used, strict=True)
        )
        return cls(evidence, slots, classes)

    def start(
        self, chance: Chance, parents: Parents, matches: np.ndarray, agreement: float
    ) -> Mixture:
        """A first guess, in which matches agree exactly on this share of their fields."""
        sizes = np.column_stack(
            [matches * (MOVERS if c.name == "mover" else 1) for c in self.classes]
        )
        return Mixture(tuple(self._factors(chance, parents, agreement)), self.classes, sizes)

    def _factors(self, chance: Chance, parents: Parents, agreement: float) -> Iterator[Factor]:
        for part, field in self.slots:
            comparison, role = self.evidence.comparisons[field], self.evidence.margins[field].role
            if part in (Part.PERSON, Part.HOME):
                prior = usual_match(comparison, chance.margins[field], 0.8)[None] * MATCH_PRIOR
                first = usual_match(comparison, chance.margins[field], agreement)[None]
                yield self._factor(
                    chance,
                    field,
                    (),
                    first,
                    prior,
                    _match_caps(comparison, role, chance.margins[field]),
                )
                continue
            # These parts are near to chance, so they depend on what chance depends on.
            inside = tuple(p for p in parents.get(field, ()) if (part, p) in self.slots)[:1]
            usual, caps = chance.outcomes(field, inside), np.ones(1)
            match = usual_match(comparison, chance.margins[field], 0.8)
            if role == Role.PERSONAL:
                close = comparison.outcome_groups[:-1] <= Group.NEAR
                caps = np.where(close, RELATIVES_LIFT * usual + TWINS * match / match.max(), 1)
            # A little of every agreement lets EM find it; relatives mostly share a surname.
            usual = usual + (match - usual) * (0.7 if role == Role.FAMILY else 0.01)
            strength = MATCH_PRIOR if part == Part.RELATIVES else CHANCE_PRIOR
            yield self._factor(chance, field, inside, usual, usual * strength, caps)

    def _factor(
        self,
        chance: Chance,
        field: int,
        parents: tuple[int, ...],
        first: np.ndarray,
        prior: np.ndarray,
        caps: np.ndarray,
    ) -> Factor:
        outcomes, pseudo = capped_shares(first, caps), prior * self.evidence.match_scale
        bare = Factor(field, parents, outcomes, np.empty(0))
        rarities = chance.rarities_of(bare, np.zeros((*outcomes.shape, RARITIES)))
        return Factor(field, parents, outcomes, rarities, pseudo, caps)


def usual_match(comparison: Comparison, chance: np.ndarray, agreement: float) -> np.ndarray:
    """(outcomes,) for matches, before any pair is seen: copied, with slips, or else by chance."""
    groups = comparison.outcome_groups[:-1]
    slips = (groups == Group.NEAR) + 0.5 * (groups == Group.WEAK)
    slipped = 0.7 * (1 - agreement) if slips.any() else 0.0
    exact = np.where(groups == Group.EXACT, chance, 0)
    return (
        agreement * normalised(exact)
        + slipped * normalised(slips + 1e-12)
        + (1 - agreement - slipped) * chance
    )


def with_parents(
    factor: Factor, parents: tuple[int, ...], comparison: Comparison, scale: float
) -> Factor:
    """A match factor that may now vary with its parents, starting from no dependence."""
    rows, margin = GROUPS ** len(parents), factor.outcomes[0]
    apart = comparison.outcome_groups[:-1] >= Group.WEAK
    caps = np.minimum(factor.caps, np.where(apart, CARELESS_LIFT * margin, 1))
    outcomes, rarities = np.tile(margin, (rows, 1)), np.tile(factor.rarities, (rows, 1, 1))
    return Factor(factor.field, parents, outcomes, rarities, outcomes * CHANCE_PRIOR * scale, caps)


def _match_caps(comparison: Comparison, role: Role, chance: np.ndarray) -> np.ndarray:
    groups, most = comparison.outcome_groups[:-1], MOST_DISAGREEMENT[role]
    far = min(most, chance[groups == Group.FAR].sum())
    return np.select([groups == Group.FAR, groups == Group.WEAK], [far, most], 1.0)
