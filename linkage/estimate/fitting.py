"""Fitting the whole mixture: count the chance class, run EM for the others, and repeat."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from linkage.estimate.chance import LEAST_DEVIANCE, Chance, Parents
from linkage.estimate.classes import COPIED, OF_MATCHES, Blueprint, Families, Part, with_parents
from linkage.estimate.em import Fit, Problem, maximise
from linkage.estimate.evidence import Evidence
from linkage.estimate.ladders import smooth_ladders
from linkage.estimate.mixture import Factor, Mixture, posterior
from linkage.estimate.rough import likely_matches
from linkage.estimate.slips import with_slips
from linkage.estimate.tallies import Tallies
from linkage.estimate.unblocked import Coverage

STARTS = (0.8, 0.95, 0.55)  # share of fields on which matches are first taken to agree
ROUNDS = 4
SHORT_RUN = 8  # iterations, in every run of EM but the last
NEGLIGIBLE = 0.003  # sampled pairs
TOLERANCE, TOLERANCE_A_PATTERN = 0.05, 2e-5  # log likelihood of the sample
SIZE_PRIOR = 0.2  # pairs


class FitOptions(NamedTuple):
    latent: bool  # movers, households and dependence found from the data
    frequencies: bool
    declared: Parents
    fixed_m: dict[int, np.ndarray]  # for each field (outcomes,)
    fixed_u: dict[int, np.ndarray]
    iterations: int


class Convergence(NamedTuple):
    converged: bool
    iterations: int
    objectives: list[float]  # of the last run of EM
    starts: list[float]  # the objective that each start reached
    drift: float  # relative change in the number of matches over the last round


@dataclass(frozen=True)
class Fitter:
    evidence: Evidence
    settings: FitOptions

    @cached_property
    def blueprint(self) -> Blueprint:
        return Blueprint.of(self.evidence, self.settings.latent)

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage.of(self.evidence)

    def fit(self) -> tuple[Mixture, Convergence]:
        """The match classes come first in the result, and chance last."""
        chance, parents, mixture = self._settle_chance()
        strangers = self._strangers(chance, parents, mixture)
        sizes = mixture.sizes[:, mixture.is_match].sum(axis=1)
        starts = [self._start(chance, parents, sizes, agreement) for agreement in STARTS]
        problem = self._problem(starts[-1], strangers)
        tries = [self._maximise(start, problem, SHORT_RUN // 2) for start in starts]
        fit = max(tries, key=lambda tried: tried.objectives[-1])
        iterations = len(fit.objectives)
        for round_ in range(ROUNDS):
            before = _matches(fit.mixture)
            shares = self._shares(fit.mixture, strangers)
            chance = Chance.count(self.evidence, shares[-1], self.settings.frequencies)
            if round_ == 1:
                parents = self._chance_parents(chance)
            mixture = self._with_dependence(fit.mixture, shares) if round_ == 1 else fit.mixture
            mixture = self._with_rarities(mixture, shares, chance)
            strangers = self._strangers(chance, parents, mixture)
            fit = self._maximise(mixture, self._problem(mixture, strangers), SHORT_RUN)
            iterations += len(fit.objectives)
        # The classes of non-matches overlap, and would trade pairs long after it stopped mattering.
        matches, others = (
            fit.mixture.only(wanted) for wanted in (fit.mixture.is_match, ~fit.mixture.is_match)
        )
        others = others.beside(strangers)
        if self.settings.latent:
            others = with_slips(others, matches, self.evidence.comparisons)
        fit = self._maximise(matches, self._problem(matches, others), self.settings.iterations)
        iterations += len(fit.objectives)
        drift = abs(_matches(fit.mixture) - before) / max(before, 100)
        reached = [tried.objectives[-1] for tried in tries]
        report = Convergence(
            fit.converged and drift < 0.01, iterations, fit.objectives, reached, drift
        )
        return self._with_ladders(fit.mixture, shares, chance).beside(others), report

    def sharing(self) -> float:
        """Roughly how many matches there are for each record, but at least 1."""
        records = self.evidence.records.sum()
        most = np.minimum(likely_matches(self.evidence)[1], most_matches(self.evidence)).sum()
        if most <= records or not self.settings.latent:
            return 1.0
        return max(1.0, _matches(self._settle_chance()[2]) / records)

    def _settle_chance(self) -> tuple[Chance, Parents, Mixture]:
        """Fit chance while matches are held to what is usual.

        Given free rein from the start, the match class would take over whatever dependence there
        is among strangers, such as names that go together by origin.
        """
        likely, matches = likely_matches(self.evidence)
        by_chance, parents = 1.0 - likely, self.settings.declared
        chance = Chance.count(self.evidence, by_chance, self.settings.frequencies)
        for _ in range(2):
            mixture = self._start(chance, parents, matches, STARTS[0])
            strangers = self._strangers(chance, parents, mixture)
            problem = self._problem(mixture, strangers)
            mixture = self._maximise(self._hold_matches(mixture), problem, 4).mixture
            by_chance, matches = self._shares(mixture, strangers)[-1], mixture.sizes[:, 0]
            chance = Chance.count(self.evidence, by_chance, self.settings.frequencies)
            parents = self._chance_parents(chance)
        return chance, parents, mixture

    def _start(
        self, chance: Chance, parents: Parents, matches: np.ndarray, agreement: float
    ) -> Mixture:
        mixture = self.blueprint.start(chance, parents, matches, agreement)
        factors = [
            _fixed(factor, self.settings.fixed_m) if part in COPIED else factor
            for (part, _), factor in zip(self.blueprint.slots, mixture.factors, strict=True)
        ]
        return replace(mixture, factors=tuple(factors))

    def _hold_matches(self, mixture: Mixture) -> Mixture:
        slots = zip(self.blueprint.slots, mixture.factors, strict=True)
        factors = (replace(f, prior=None) if part in OF_MATCHES else f for (part, _), f in slots)
        return replace(mixture, factors=tuple(factors))

    def _chance_parents(self, chance: Chance) -> Parents:
        found = (chance.find_parents() if self.settings.latent else {}) | self.settings.declared
        return {field: of for field, of in found.items() if field not in self.settings.fixed_u}

    def _strangers(self, chance: Chance, parents: Parents, mixture: Mixture) -> Mixture:
        strangers = chance.mixture(parents, mixture.sizes.sum(axis=1))
        factors = tuple(_fixed(factor, self.settings.fixed_u) for factor in strangers.factors)
        return replace(strangers, factors=factors)

    def _shares(self, mixture: Mixture, strangers: Mixture) -> np.ndarray:
        return posterior(mixture.beside(strangers).log_intensities(self.evidence.patterns))[0]

    def _problem(self, mixture: Mixture, strangers: Mixture) -> Problem:
        """EM sees only the blocked patterns that are not plainly chance."""
        evidence, patterns = self.evidence, self.evidence.patterns
        background = posterior(strangers.log_intensities(patterns))[1]
        logs = np.vstack([mixture.log_intensities(patterns), background])
        doubt = patterns.counts * (1 - posterior(logs)[0][-1])
        chosen = patterns.blocked & (doubt > NEGLIGIBLE * evidence.match_scale)
        return Problem(
            patterns.where(chosen),
            logs[-1, chosen],
            self.coverage,
            SIZE_PRIOR,
            most_matches(evidence),
        )

    def _maximise(self, mixture: Mixture, problem: Problem, iterations: int) -> Fit:
        iterations = min(iterations, self.settings.iterations)
        tolerance = TOLERANCE + TOLERANCE_A_PATTERN * len(problem.patterns)
        return maximise(mixture, problem, iterations, tolerance * self.evidence.match_unit)

    def _tallies(self, mixture: Mixture, shares: np.ndarray, unit: float) -> list[Tallies]:
        """For each factor, the blocked pairs of the classes that use it."""
        patterns, scale = self.evidence.patterns, self.evidence.match_scale
        users = [
            tuple(n for n, cls in enumerate(mixture.classes) if factor in cls.factors)
            for factor in range(len(mixture.factors))
        ]
        tallies = {}
        for classes in set(users):
            counts = patterns.counts * shares[list(classes)].sum(axis=0)
            chosen = patterns.blocked & (counts > NEGLIGIBLE * scale)
            tallies[classes] = Tallies(
                self.evidence, patterns.where(chosen), counts[chosen], (unit, unit)
            )
        return [tallies[classes] for classes in users]

    def _with_rarities(self, mixture: Mixture, shares: np.ndarray, chance: Chance) -> Mixture:
        counted = self._tallies(mixture, shares, self.evidence.entity_unit)
        parts = zip(self.blueprint.slots, mixture.factors, counted, strict=True)
        factors = (
            self.blueprint.with_rarities(
                part, f, chance, tallies.sampled_states(f.field, f.parents)
            )
            for (part, _), f, tallies in parts
        )
        return replace(mixture, factors=tuple(factors))

    def _with_ladders(self, mixture: Mixture, shares: np.ndarray, chance: Chance) -> Mixture:
        factors = list(mixture.factors)
        for number, tallies in enumerate(self._tallies(mixture, shares, self.evidence.match_unit)):
            (part, field), factor = self.blueprint.slots[number], factors[number]
            if part in COPIED and factor.prior is not None:
                pairs = tallies.sampled_states(field, factor.parents).sum(axis=-1)
                factors[number] = smooth_ladders(
                    factor, self.evidence.comparisons[field], chance.margins[field], pairs
                )
        return replace(mixture, factors=tuple(factors))

    def _with_dependence(self, mixture: Mixture, shares: np.ndarray) -> Mixture:
        """Let errors among matches go together, where they are declared to or are seen to."""
        slots, factors = self.blueprint.slots, list(mixture.factors)
        families = Families()
        for number, tallies in enumerate(self._tallies(mixture, shares, self.evidence.match_unit)):
            (part, field), factor = slots[number], factors[number]
            if part not in (*COPIED, Part.SHARED_HOME) or factor.prior is None:
                continue
            parents = self.settings.declared.get(field, ())
            if self.settings.latent and not parents:
                among = families.open_to(part, [f for p, f in slots[:number] if p == part])
                seen = tallies.outcomes(field, ()).sum(axis=0) + 1e-9
                deviance, parent = tallies.best_parent(field, (), seen / seen.sum(), among)
                if deviance >= LEAST_DEVIANCE:
                    parents = families.join(part, field, [parent])
            if parents:
                comparison = self.evidence.comparisons[field]
                factors[number] = with_parents(
                    factor, parents, comparison, self.evidence.match_unit
                )
        return replace(mixture, factors=tuple(factors))


def _fixed(factor: Factor, given: dict[int, np.ndarray]) -> Factor:
    if factor.field not in given:
        return factor
    return replace(
        factor, outcomes=np.tile(given[factor.field], (len(factor.outcomes), 1)), prior=None
    )


def _matches(mixture: Mixture) -> float:
    return float(mixture.sizes[:, mixture.is_match].sum())


def most_matches(evidence: Evidence) -> np.ndarray:
    """(scopes,) a record has one match at most in a unique source."""
    most = evidence.pairs.copy()
    for scope, ends in enumerate(evidence.scopes.sources):
        for own, other in (ends, ends[::-1]):
            if evidence.scopes.unique[other]:
                most[scope] = min(most[scope], evidence.records[own])
    return np.maximum(most, SIZE_PRIOR)
