"""The decision rule that a job asks for, given its model."""

from dataclasses import dataclass

import numpy as np

from linkage.classify.thresholds import link_weight, log_odds_for_rate, non_link_weight
from linkage.estimate.evidence import Evidence
from linkage.estimate.methods import Estimate
from linkage.job.schema import Decision
from udfs.compare.weights import weigh
from udfs.resolve.decisions import Rule, Threshold

LINK_PROBABILITY, POSSIBLE_PROBABILITY = 0.5, 0.05
KEPT_LOG_ODDS = -7.0  # weaker pairs can neither link nor unseat a link
MOST_KEPT_BOOST = 3.0  # bits
LEAST_UNMATCHED = 0.02  # share of a source


@dataclass(frozen=True)
class Classifier:
    rule: Rule
    floors: np.ndarray  # (scopes,) the least weight worth keeping
    dropped: np.ndarray  # (scopes,) matches expected below the floor


def choose_rule(decision: Decision, evidence: Evidence, estimate: Estimate) -> Classifier:
    model, patterns = estimate.model, evidence.patterns
    weights = weigh(
        model.weights,
        np.ascontiguousarray(patterns.states.T, np.uint16),
        patterns.scopes.astype(np.int16),
    )
    link, possible = _thresholds(decision, evidence, estimate, weights)
    boost = _one_to_one_boost(evidence, model.matches - estimate.unblocked)
    priors = model.prior_weights + boost
    rule = Rule(
        evidence.scopes, priors, link, possible, decision.margin, decision.assignment == "greedy"
    )

    floors = KEPT_LOG_ODDS - model.prior_weights - np.minimum(boost, MOST_KEPT_BOOST)
    # Rivals a little below the link threshold must be kept until the margin has been measured.
    floors = np.min([floors, possible.as_weight(priors), link.as_weight(priors) - 1], axis=0)
    below = patterns.blocked & (weights < floors[patterns.scopes])
    dropped = np.bincount(
        patterns.scopes, patterns.counts * estimate.match_shares * below, len(floors)
    )
    return Classifier(rule, floors, dropped)


def _thresholds(
    decision: Decision, evidence: Evidence, estimate: Estimate, weights: np.ndarray
) -> tuple[Threshold, Threshold]:
    patterns, model = evidence.patterns, estimate.model
    counts, shares = patterns.counts * patterns.blocked, estimate.match_shares
    link = _on_probability(decision.link_probability, LINK_PROBABILITY)
    possible = _on_probability(decision.possible_probability, POSSIBLE_PROBABILITY)
    if decision.link_weight is not None:
        link = Threshold(decision.link_weight, False)
    if decision.possible_weight is not None:
        possible = Threshold(decision.possible_weight, False)
    if decision.false_link_rate is not None:
        log_odds = (weights + model.prior_weights[patterns.scopes])[patterns.blocked]
        link = Threshold(
            log_odds_for_rate(log_odds, counts[patterns.blocked], decision.false_link_rate), True
        )
    if decision.mu is not None:
        u = counts * (1 - shares) / model.sizes[:, model.match_classes :].sum()
        link = Threshold(link_weight(weights[counts > 0], u[counts > 0], decision.mu), False)
    if decision.lambda_ is not None:
        lowest = non_link_weight(weights, counts * shares / model.matches.sum(), decision.lambda_)
        above = np.nextafter(lowest, np.inf) if np.isfinite(lowest) else lowest
        possible = Threshold(float(above), False)
        if decision.mu is not None and possible.bits >= link.bits:
            # Both bounds hold anywhere in the overlap, so cut it nearest even odds.
            even = -np.average(model.prior_weights, weights=model.matches)
            link = possible = Threshold(float(np.clip(even, link.bits, possible.bits)), False)
    return link, possible


def _on_probability(given: float | None, default: float) -> Threshold:
    """0 admits every candidate pair, and 1 none."""
    with np.errstate(divide="ignore"):
        chance = np.float64(default if given is None else given)
        return Threshold(float(np.log2(chance) - np.log2(1 - chance)), True)


def _one_to_one_boost(evidence: Evidence, matches: np.ndarray) -> np.ndarray:
    """(scopes,) bits by which a match is likelier once neither record has another partner."""
    boost = np.zeros(len(matches))
    for scope, ends in enumerate(evidence.scopes.sources):
        for own, other in (ends, ends[::-1]):
            records = evidence.records[own]
            if evidence.scopes.unique[other] and records:
                unmatched = max(
                    records - matches[scope], LEAST_UNMATCHED * records, np.sqrt(records)
                )
                boost[scope] += np.log2(records / unmatched)
    return boost
