"""summary.json: the figures of a run. It holds no record's values."""

from typing import Any

import numpy as np

from linkage import __version__
from linkage.accuracy.blocking_loss import RandomPairs
from linkage.accuracy.rates import Expected, error_rates
from linkage.cluster.resolution import Resolution
from linkage.compare.scores import Scores
from linkage.estimate.stored import Trained
from linkage.job.layout import Layout
from linkage.report.subgroups import link_rates
from linkage.report.tallied import (
    cluster_sizes,
    errors_by_threshold,
    pass_yield,
    threshold_weights,
    weight_histogram,
)
from udfs.block.parts import keys_a_record
from udfs.report.tallies import Columns, totals
from udfs.resolve.decisions import Threshold, probability

FORMAT_VERSION = 1
LARGE_CLUSTER = 1000
LARGE_GROUP = 5  # the least that one record adds to those counts, which keeps the ratio finite
UNKNOWN_TRAINING: dict[str, Any] = {
    "records": 0,
    "unblocked": 0.0,
    "dropped": 0.0,
    "random_pairs": {"matches": 0.0, "scale": 1.0},
    "model": {"classes": {}, "matches_per_record": None, "convergence": None},
    "levels": {},
    "warnings": [
        "The saved model does not say what blocking loses, so the missed links leave that out."
    ],
}


def summarise_run(
    trained: Trained,
    training: dict[str, Any] | None,
    by_source: np.ndarray,
    described: dict[str, Any],
    scores: Scores,
    resolved: Resolution,
) -> dict[str, Any]:
    """`training` and `described` come from report.training. An older model has no training."""
    job, layout, tallies = trained.job, Layout.of(trained.job), totals(resolved.tasks)
    records, names = int(by_source.sum()), [source.name for source in job.sources]
    training = training or UNKNOWN_TRAINING
    links = resolved.total("links")
    possible = resolved.total("possible_links") + resolved.cut("possible_links")
    of_source = tallies["by_source"]
    linked = np.bincount(of_source["source"], of_source["linked"], len(names)).astype(np.int64)
    # An increment leaves the sizes of the groups out of date.
    subgroups = described["subgroups"] if described["records"] == by_source.tolist() else []
    summary = {
        "format_version": FORMAT_VERSION,
        "linkage_version": __version__,
        "records": records,
        "sources": dict(zip(names, by_source.tolist(), strict=True)),
        "candidate_pairs": scores.total("candidates"),
        "links": links,
        "possible_links": possible,
        "non_links": scores.total("candidates") - links - possible,
        "clusters": records - resolved.total("merged_records"),
        "largest_cluster": max(
            (task["largest_cluster"] for task in resolved.tasks), default=min(records, 1)
        ),
        "linked_pairs": resolved.total("linked_pairs"),
        "linked_records": dict(zip(names, linked.tolist(), strict=True)),
        **_errors(layout, trained, training, records, resolved, tallies),
        "blocking": {"passes": [list(key) for key in layout.blocking]}
        | ({"residual": [list(key) for key in layout.residual]} if layout.residual else {}),
        "passes": [
            {"key": name, "pairs": pairs, "deterministic": number < layout.match_keys}
            | {"at_most": keys_a_record(layout.passes[number]) > 1}
            | pass_yield(tallies["by_passes"], number)
            for number, (name, pairs) in enumerate(
                zip(layout.pass_names, described["pass_pairs"], strict=True)
            )
        ],
        "thresholds": {
            "link": _threshold(trained.rule.link),
            "possible": _threshold(trained.rule.possible),
        },
        "model": training["model"],
        "fields": {
            name: own | {"levels": training["levels"].get(name, [])}
            for name, own in described["fields"].items()
        },
        "weights": None
        if job.deterministic.alone
        else weight_histogram(trained, tallies["by_weight"]),
        "cluster_sizes": cluster_sizes(tallies["by_size"], records),
        "subgroups": link_rates(job, subgroups, tallies["by_group"], by_source, linked),
        "kernel": _kernel(scores),
    }
    warnings = [*described["warnings"], *training["warnings"], *_warnings(summary, resolved)]
    return summary | {"warnings": warnings}


def _errors(
    layout: Layout,
    trained: Trained,
    training: dict[str, Any],
    records: int,
    resolved: Resolution,
    tallies: dict[str, Columns],
) -> dict[str, Any]:
    headlines = ("false_links", "missed_links", "lost_to_blocking")
    if layout.job.deterministic.alone:
        keys = [*(f"estimated_{name}" for name in headlines), "error_rates", "errors_by_threshold"]
        return dict.fromkeys(keys)
    growth = records / max(training["records"], 1)  # a saved model meets other records
    unblocked, dropped = training["unblocked"] * growth, training["dropped"] * growth
    dropped += resolved.cut("matches")
    expected = Expected(
        linked=int(resolved.total("linked_pairs")),
        false=float(resolved.total("false_pairs")),
        left_apart=float(resolved.total("missed_pairs")),
        unblocked=unblocked,
        dropped=dropped,
        unseen=_unseen_matches(unblocked + dropped, resolved),
    )
    drawn = RandomPairs(**training["random_pairs"])
    rates = error_rates(
        layout,
        expected,
        tallies,
        threshold_weights(trained)["link"],
        float(trained.floors[layout.scopes.counted].min()),
        drawn._replace(scale=drawn.scale * growth),
        training.get("gibbs"),
    )
    never_kept = rates["lost_to_blocking"]["estimate"] + dropped
    return {f"estimated_{name}": rates[name]["estimate"] for name in headlines} | {
        "error_rates": rates,
        "errors_by_threshold": errors_by_threshold(tallies["by_odds"], never_kept),
    }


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
        return {"probability": round(float(probability(np.array(threshold.bits))), 12)}
    return {"weight": threshold.bits if np.isfinite(threshold.bits) else str(threshold.bits)}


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
    warnings = []
    if summary["largest_cluster"] > LARGE_CLUSTER:
        warnings.append(f"The largest cluster holds {summary['largest_cluster']:,} records.")
    if lost := resolved.cut("links"):
        warnings.append(
            "A tangle of pairs was too large to cluster whole. "
            f"{lost:,} of its links were left as possible links."
        )
    return warnings
