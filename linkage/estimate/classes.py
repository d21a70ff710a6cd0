"""The classes other than chance: what each shares with the rest, and what it may not become.

| class             | fields other than address | address fields |
|-------------------|---------------------------|----------------|
| match             | PERSON                    | HOME           |
| mover             | PERSON                    | NEW_HOME       |
| large-group match | GROUP_PERSON              | GROUP_HOME     |
| large-group mover | GROUP_PERSON              | NEW_HOME       |
| household         | RELATIVES                 | SHARED_HOME    |
| residents         | RESIDENTS                 | RESIDENTS      |
| namesakes         | NAMESAKES                 | NAMESAKES      |
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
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
# Non-matches agree on a personal field at most this many times as often as strangers do...
KINSHIP_LIFT = 4.0
JUNIORS, TWINS = 0.05, 0.3  # ...and relatives this much more: on a name, and on a date of birth
MOST_UNLIKE = 0.1  # disagreement on what makes a household, or namesakes
CARELESS_LIFT = 3.0  # the most that one error in a match raises the chance of another
MOVERS = 0.1
LARGEST_FAMILY = 3


class Part(Enum):
    PERSON = "person"
    HOME = "home"
    NEW_HOME = "new home"
    RELATIVES = "relatives"
    SHARED_HOME = "shared home"
    NAMESAKES = "namesakes"
    RESIDENTS = "residents"
    GROUP_PERSON = "person in a large group"
    GROUP_HOME = "home in a large group"


OF_GROUPS = (Part.GROUP_PERSON, Part.GROUP_HOME)
COPIED = (Part.PERSON, Part.HOME, *OF_GROUPS)  # equal in a match, but for recording errors
OF_MATCHES = (*COPIED, Part.NEW_HOME)


class Families:
    """Sets of fields that depend on each other in a class. Imputation tabulates each set whole."""

    def __init__(self) -> None:
        self._members: dict[tuple[Part, int], list[int]] = {}

    def open_to(self, part: Part, fields: list[int]) -> list[int]:
        return [f for f in fields if len(self._members.get((part, f), [f])) < LARGEST_FAMILY]

    def join(self, part: Part, field: int, parents: list[int]) -> tuple[int, ...]:
        for parent in parents:
            self._members[part, field] = self._members.setdefault((part, parent), [parent])
            self._members[part, field].append(field)
        return tuple(parents)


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
        if may_move := latent and len(address) > 1 and rest:
            layouts.append(("mover", True, Part.PERSON, Part.NEW_HOME))
        if latent and evidence.large_groups:
            # Or their many pairs would teach the match class that matches share common values.
            layouts.append(("large-group match", True, Part.GROUP_PERSON, Part.GROUP_HOME))
            if may_move:
                layouts.append(("large-group mover", True, Part.GROUP_PERSON, Part.NEW_HOME))
        if latent and address and Role.PERSONAL in roles.values():
            layouts.append(("household", False, Part.RELATIVES, Part.SHARED_HOME))
            if Role.FAMILY in roles.values():
                layouts.append(("residents", False, Part.RESIDENTS, Part.RESIDENTS))
        names = [field for field in roles if evidence.margins[field].is_name]
        if (
            latent
            and len(names) > 1
            and any(roles[f] == Role.PERSONAL for f in rest if f not in names)
        ):
            layouts.append(("namesakes", False, Part.NAMESAKES, Part.NAMESAKES))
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
        moved = [any(self.slots[f][0] == Part.NEW_HOME for f in c.factors) for c in self.classes]
        sizes = np.outer(matches, np.where(moved, MOVERS, 1))
        return Mixture(tuple(self._factors(chance, parents, agreement)), self.classes, sizes)

    def _factors(self, chance: Chance, parents: Parents, agreement: float) -> Iterator[Factor]:
        families = Families()
        for part, field in self.slots:
            comparison, margins = self.evidence.comparisons[field], self.evidence.margins[field]
            margin = chance.margins[field]
            inside: tuple[int, ...] = ()
            first = prior = match = usual_match(comparison, margin, 0.8)[None]
            strength = MATCH_PRIOR
            if part in COPIED:
                first = usual_match(comparison, margin, agreement)[None]
                caps = _agreeing_caps(comparison, margin, MOST_DISAGREEMENT[margins.role])
            elif self._shared_by_definition(part, field):
                caps = _agreeing_caps(comparison, margin, MOST_UNLIKE)
            else:
                likely = self._likely_parents(part, field, parents)
                inside = families.join(part, field, families.open_to(part, likely)[:1])
                usual = chance.outcomes(field, inside)
                caps = self._differing_caps(part, field, usual, match)
                # A little of every agreement lets EM find it; relatives mostly share a surname.
                first = prior = usual + (match - usual) * (
                    0.7 if (part, margins.role) == (Part.RELATIVES, Role.FAMILY) else 0.03
                )
                strength = CHANCE_PRIOR
            pseudo = prior * strength * self.evidence.match_unit
            bare = Factor(field, inside, capped_shares(first, caps), np.empty(0), pseudo, caps)
            yield self.with_rarities(part, bare, chance, np.zeros((*first.shape, RARITIES)))

    def with_rarities(
        self, part: Part, factor: Factor, chance: Chance, counts: np.ndarray
    ) -> Factor:
        if part in OF_MATCHES:
            # Or, where matches are few, one pair would teach the class to recognise that pair.
            counts = np.maximum(counts - 1, 0)
        rarities = chance.rarities_of(factor, counts, by_pairs=part in OF_GROUPS)
        if part == Part.NEW_HOME and chance.rarities:
            slips = self.evidence.comparisons[factor.field].outcome_groups[:-1] == Group.NEAR
            rarities[:, slips] = chance.rarities[factor.field].chance[slips]
        return replace(factor, rarities=rarities)

    def _likely_parents(self, part: Part, field: int, parents: Parents) -> list[int]:
        """For a factor that is near to chance: mostly what chance depends on."""
        margins, earlier = self.evidence.margins, self.slots[: self.slots.index((part, field))]
        role, inside = margins[field].role, [f for p, f in earlier if p == part]
        if part == Part.RELATIVES and role == Role.PERSONAL:
            # A junior has his father's name, and a twin her sister's birthday, but nobody has both.
            return [f for f in inside if margins[f].role == Role.PERSONAL]
        alike = [f for f in inside if role == Role.OTHER or margins[f].role == role == Role.ADDRESS]
        return [parent for parent in parents.get(field, ()) if parent in alike]

    def _shared_by_definition(self, part: Part, field: int) -> bool:
        margins = self.evidence.margins[field]
        if part == Part.NAMESAKES:
            return margins.is_name
        return part in (Part.SHARED_HOME, Part.RESIDENTS) and margins.role == Role.ADDRESS

    def _differing_caps(
        self, part: Part, field: int, usual: np.ndarray, match: np.ndarray
    ) -> np.ndarray:
        """What keeps a class from taking over the matches at one address."""
        comparison, margins = self.evidence.comparisons[field], self.evidence.margins[field]
        if part in (Part.NAMESAKES, Part.RESIDENTS) and margins.role != Role.OTHER:
            beyond = 0.0
        elif part == Part.RELATIVES and margins.role == Role.PERSONAL:
            named = any(
                m.is_name and m.role == Role.PERSONAL and not m.idle for m in self.evidence.margins
            )
            beyond = TWINS if named and comparison.reading != "text" else JUNIORS
        elif part == Part.RELATIVES and margins.role == Role.FAMILY:
            return np.where(comparison.outcome_groups[:-1] == Group.FAR, 0.5, 1)
        elif part == Part.NEW_HOME:
            # A mover may stay in town, but a new address is no misspelling of the old.
            return np.where(comparison.outcome_groups[:-1] == Group.NEAR, 1.5 * usual, 1)
        else:
            return np.ones(1)
        close = comparison.outcome_groups[:-1] <= Group.NEAR
        return np.where(close, KINSHIP_LIFT * usual + beyond * match / match.max(), 1)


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


def _agreeing_caps(comparison: Comparison, chance: np.ndarray, most: float) -> np.ndarray:
    groups = comparison.outcome_groups[:-1]
    far = min(most, chance[groups == Group.FAR].sum())
    return np.select([groups == Group.FAR, groups == Group.WEAK], [far, most], 1.0)
