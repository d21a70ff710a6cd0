"""What the Gibbs sampler's draws say of a fitted model and its expected errors."""

from typing import Any

import numpy as np

from linkage.accuracy.gibbs import Draw, sample
from linkage.accuracy.interval import Interval
from linkage.estimate.em import Problem
from linkage.estimate.evidence import Evidence
from linkage.estimate.fitting import NEGLIGIBLE, SIZE_PRIOR, most_matches
from linkage.estimate.mixture import Mixture, posterior
from linkage.estimate.unblocked import Coverage
from udfs.compare.levels import RARITIES

QUANTILES = (np.arange(100) + 0.5) / 100
BATCHES = 20


def parameter_uncertainty(
    evidence: Evidence, mixture: Mixture, linked: np.ndarray, draws: int
) -> dict[str, Any]:
    """`linked` marks the patterns that reach the link threshold.

    Patterns know nothing of rivals or clusters, so the errors' draws are given as factors of their
    mean, to be applied to the run's own expectations.
    """
    logs = mixture.log_intensities(evidence.patterns)
    doubt = evidence.patterns.counts * (1 - posterior(logs)[0][-1])
    chosen = evidence.patterns.blocked & (doubt > NEGLIGIBLE * evidence.match_scale)
    patterns, counted = evidence.patterns.where(chosen), evidence.scopes.counted
    problem = Problem(
        patterns, logs[-1, chosen], Coverage.of(evidence), SIZE_PRIOR, most_matches(evidence)
    )
    free = mixture.only(np.arange(len(mixture.classes)) < len(mixture.classes) - 1)
    pairs, linked = patterns.counts * counted[patterns.scopes], linked[chosen]

    totals, levels = [], []
    for draw in sample(free, problem, evidence.match_unit, draws):
        matches, lost = pairs * draw.match_shares, draw.lost[counted].sum()
        everyone = draw.mixture.sizes[counted][:, free.is_match].sum()
        totals.append([(pairs - matches) @ linked, matches @ ~linked + lost, lost, everyone])
        levels.append(_level_shares(evidence, draw))
    *errors, matches = np.transpose(totals)
    names = ("false_links", "missed_links", "lost_to_blocking")
    return {
        "draws": draws,
        "effective_draws": min(map(effective_draws, np.transpose(totals))),
        "matches": Interval.around(matches.mean(), matches).rounded(),
        "factors": {name: _factors(drawn) for name, drawn in zip(names, errors, strict=True)},
        "m": {
            evidence.comparisons[field].name: {
                name: Interval.around(drawn.mean(), drawn).rounded(5)
                for name, drawn in zip(
                    evidence.comparisons[field].level_names,
                    np.transpose([shares[field] for shares in levels]),
                    strict=True,
                )
            }
            for field in sorted(levels[0])
        },
    }


def effective_draws(chain: np.ndarray) -> int:
    """The independent draws that a chain is worth, by batch means."""
    between = np.var([batch.mean() for batch in np.array_split(chain, BATCHES)], ddof=1)
    return min(round(BATCHES * chain.var() / between), len(chain)) if between else len(chain)


def _level_shares(evidence: Evidence, draw: Draw) -> dict[int, np.ndarray]:
    """For each field, the first match class's probability of each level."""
    shares = {}
    for number in draw.mixture.classes[0].factors:
        factor = draw.mixture.factors[number]
        outcomes = np.average(factor.outcomes, 0, draw.outcomes[number].sum(axis=1) + 1e-9)
        levels = evidence.comparisons[factor.field].level_of(np.arange(len(outcomes)) * RARITIES)
        shares[factor.field] = np.bincount(levels, outcomes)
    return shares


def _factors(drawn: np.ndarray) -> list[float]:
    mean = drawn.mean()
    return (np.quantile(drawn, QUANTILES) / mean).round(4).tolist() if mean > 0 else [1.0]
