"""What a run learnt of its input and its model, as plain data that later stages can be given."""

from dataclasses import replace
from typing import Any

import numpy as np

from linkage.accuracy.uncertainty import parameter_uncertainty
from linkage.block.counts import Counts
from linkage.classify.rule import Classifier
from linkage.estimate.evidence import Evidence
from linkage.estimate.methods import Estimate
from linkage.job.layout import Layout
from linkage.report.fields import (
    describe_levels,
    idle_warnings,
    lone_field_warnings,
    value_warnings,
)
from linkage.report.subgroups import list_subgroups
from linkage.standardise.shards import Shards
from udfs.compare.weights import weigh


def describe_input(layout: Layout, shards: Shards, counts: Counts) -> dict[str, Any]:
    subgroups, too_many = list_subgroups(layout, shards.groups)
    names, records = [source.name for source in layout.job.sources], shards.records
    return {
        "records": records.tolist(),
        "pass_pairs": [tally.all_pairs for tally in counts.passes],
        "fields": {
            name: {
                "filled": round(float(shards.filled[:, field].sum() / max(records.sum(), 1)), 4),
                "filled_by_source": dict(
                    zip(
                        names,
                        (shards.filled[:, field] / np.maximum(records, 1)).round(4).tolist(),
                        strict=True,
                    )
                ),
                "discarded_values": int(shards.discarded[:, field].sum()),
            }
            for field, name in enumerate(layout.job.fields)
        },
        "subgroups": subgroups,
        "warnings": [*value_warnings(layout, shards, counts), *too_many],
    }


def describe_training(
    layout: Layout,
    shards: Shards,
    counts: Counts,
    evidence: Evidence,
    fitted: Estimate,
    classifier: Classifier,
) -> dict[str, Any]:
    records, counted = int(shards.records.sum()), layout.scopes.counted
    warnings = [*idle_warnings(layout, evidence), *lone_field_warnings(layout, evidence)]
    if fitted.convergence and not fitted.convergence.converged:
        warnings.append(
            f"EM had not settled after {fitted.convergence.iterations} iterations, so the "
            "estimates are rough."
        )
    return {
        "records": records,
        "unblocked": float(fitted.unblocked[counted].sum()),
        "dropped": float(classifier.dropped[counted].sum()),
        "random_pairs": _random_pairs(evidence, fitted),
        "gibbs": _gibbs(layout.job.report.draws, evidence, fitted, classifier),
        "model": _model(fitted, records),
        "levels": describe_levels(layout, evidence, fitted),
        "warnings": warnings,
    }


def _random_pairs(evidence: Evidence, fitted: Estimate) -> dict[str, float]:
    """The matches among the random pairs that no pass finds, and the pairs that each stands for."""
    patterns = evidence.patterns
    unblocked = ~(patterns.blocked | evidence.aside) & evidence.scopes.counted[patterns.scopes]
    matches = (patterns.counts * fitted.match_shares)[unblocked].sum() / evidence.random_scale
    return {"matches": float(matches), "scale": float(evidence.random_scale)}


def _gibbs(
    draws: int | None, evidence: Evidence, fitted: Estimate, classifier: Classifier
) -> dict[str, Any] | None:
    if not draws or fitted.mixture is None:
        return None
    patterns, rule = evidence.patterns, classifier.rule
    states = np.ascontiguousarray(patterns.states.T, np.uint16)
    weights = weigh(fitted.model.weights, states, patterns.scopes.astype(np.int16))
    linked = rule.link.reached(weights, weights + fitted.model.prior_weights[patterns.scopes])
    evidence = replace(evidence, sharing=fitted.sharing)
    return parameter_uncertainty(evidence, fitted.mixture, linked, draws)


def _model(fitted: Estimate, records: int) -> dict[str, Any]:
    model, names = fitted.model, [comparison.name for comparison in fitted.model.fields.comparisons]
    classes = {
        cls.name: {
            "pairs": round(float(size), 1),
            "dependence": {
                names[t.field]: [names[p] for p in t.parents] for t in tables if t.parents
            },
        }
        for cls, size in zip(model.classes, model.sizes.sum(axis=0), strict=True)
        for tables in [[model.tables[number] for number in cls.tables]]
    }
    convergence = fitted.convergence
    return {
        "classes": classes,
        "matches_per_record": round(2 * float(model.matches.sum()) / max(records, 1), 4),
        "convergence": convergence
        and convergence._replace(converged=bool(convergence.converged))._asdict(),
    }
