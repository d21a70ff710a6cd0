"""summary.json: the figures of a run. It holds no personal values."""

from typing import Any

import numpy as np

from linkage import __version__
from linkage.block.counts import Counts
from linkage.classify.rule import Classifier
from linkage.cluster.resolution import Resolution
from linkage.compare.scores import Scores
from linkage.estimate.evidence import Evidence
from linkage.estimate.methods import Estimate
from linkage.job.layout import Layout
from linkage.report.fields import describe_fields, field_warnings
from linkage.standardise.shards import Shards
from udfs.resolve.decisions import Threshold

FORMAT_VERSION = 1
LARGE_CLUSTER = 1000
LARGE_GROUP = 5  # the least that one record adds to those counts, which keeps the ratio finite


def summarise(
    layout: Layout,
    shards: Shards,
    counts: Counts,
    evidence: Evidence,
    fitted: Estimate,
    classifier: Classifier,
    scores: Scores,
    resolved: Resolution,
) -> dict[str, Any]:
    records, counted = int(shards.records.sum()), layout.scopes.counted
    links, possible = (
        resolved.total("links"),
        resolved.total("possible_links") + resolved.cut_possible_links,
    )
    unseen = _unseen_matches((fitted.unblocked + classifier.dropped)[counted].sum(), resolved)
    modelled = not layout.job.deterministic.alone
    summary = {
        "format_version": FORMAT_VERSION,
        "linkage_version": __version__,
        "records": records,
        "sources": {
            s.name: int(n) for s, n in zip(layout.job.sources, shards.records, strict=True)
        },
        "candidate_pairs": scores.total("candidates"),
        "links": links,
        "possible_links": possible,
        "non_links": scores.total("candidates") - links - possible,
        "clusters": records - resolved.total("merged_records"),
        "largest_cluster": max(
            (task["largest_cluster"] for task in resolved.tasks), default=min(records, 1)
        ),
        "linked_pairs": resolved.total("linked_pairs"),
        "estimated_false_links": round(resolved.total("false_pairs"), 1) if modelled else None,
        "estimated_missed_links": round(resolved.total("missed_pairs") + unseen, 1)
        if modelled
        else None,
        "estimated_lost_to_blocking": round(fitted.unblocked[counted].sum(), 1)
        if modelled
        else None,
        "blocking": {"passes": [list(key) for key in layout.blocking]},
        "passes": [
            {"key": name, "pairs": tally.all_pairs, "deterministic": number < layout.match_keys}
            for number, (name, tally) in enumerate(
                zip(layout.pass_names, counts.passes, strict=True)
            )
        ],
        "thresholds": {
            "link": _threshold(classifier.rule.link),
            "possible": _threshold(classifier.rule.possible),
        },
        "model": _model(fitted, records),
        "fields": describe_fields(layout, shards, evidence, fitted),
        "kernel": _kernel(scores),
    }
    warnings = [*field_warnings(layout, shards, counts, evidence), *_warnings(summary, resolved)]
    return summary | {"warnings": warnings}


def _unseen_matches(never_kept: float, resolved: Resolution) -> float:
    """Matches that were never kept as pairs, and that no cluster recovered."""
    # In large clusters nearly all are recovered, and the difference is mostly noise. There, the
    # records held by no pair are estimated from those held by one and by two (Chao, 1987).
    once, twice = np.sum([[0, 0], *(task["barely_held"] for task in resolved.tasks)], axis=0)
    return float(
        max(
            never_kept - resolved.total("implied_pairs"),
            float(once) ** 2 / (2 * twice + 2 * LARGE_GROUP),
        )
    )


def _threshold(threshold: Threshold) -> dict[str, float | str]:
    if threshold.on_odds:
        return {"probability": round(float(np.exp2(-np.logaddexp2(0, -threshold.bits))), 12)}
    return {"weight": threshold.bits if np.isfinite(threshold.bits) else str(threshold.bits)}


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
    return {
        "classes": classes,
        "matches_per_record": round(2 * float(model.matches.sum()) / max(records, 1), 4),
        "convergence": fitted.convergence._asdict() if fitted.convergence else None,
    }


def _kernel(scores: Scores) -> dict[str, Any]:
    seconds = [task["seconds"] for task in scores.tasks] or [0.0]
    return {
        "pairs_compared_in_full": scores.total("compared"),
        "pairs_kept": scores.total("kept"),
        "core_seconds": round(scores.total("kernel_seconds"), 3),
        "tasks": len(scores.tasks),
        "median_task_seconds": round(float(np.median(seconds)), 3),
        "slowest_task_seconds": round(max(seconds), 3),
    }


def _warnings(summary: dict[str, Any], resolved: Resolution) -> list[str]:
    convergence, warnings = summary["model"]["convergence"], []
    if convergence and not convergence["converged"]:
        warnings.append(
            f"EM had not settled after {convergence['iterations']} iterations, so the "
            "estimates are rough."
        )
    if summary["largest_cluster"] > LARGE_CLUSTER:
        warnings.append(f"The largest cluster holds {summary['largest_cluster']:,} records.")
    if resolved.cut_possible_links:
        warnings.append(
            "A tangle of pairs was too large to cluster whole. Its "
            f"{resolved.cut_possible_links:,} weakest were left as possible links."
        )
    return warnings
