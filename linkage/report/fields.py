"""What a run learnt about each field."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from linkage.block.counts import Counts
from linkage.estimate.evidence import Evidence
from linkage.estimate.methods import Estimate
from linkage.job.layout import Layout
from linkage.standardise.shards import Shards

LITTLE_EVIDENCE = 5  # sampled matches
# Values of these types are spread thinly, so one that stands out is a placeholder.
THIN_TYPES = ("date", "identifier", "phone", "email")
OUTSTANDING, FEWEST_OUTSTANDING = 20, 50  # times the usual count, and records


def describe_levels(
    layout: Layout, evidence: Evidence, fitted: Estimate
) -> dict[str, list[dict[str, Any]]]:
    """Each level's m, u and weight, averaged over the classes and the values' rarity."""
    patterns, described = evidence.patterns, {}
    matches, others = (
        patterns.counts * fitted.match_shares,
        patterns.counts * (1 - fitted.match_shares),
    )
    for field, comparison in enumerate(layout.comparisons):
        names, levels = comparison.level_names, comparison.level_of(patterns.states[field])
        seen, chance = (
            np.bincount(levels, c, len(names) + 1)[:-1]
            for c in (matches * patterns.blocked, others)
        )
        m, u = ((c + 0.5) / (c + 0.5).sum() for c in (seen, chance))
        described[comparison.name] = [
            {
                "level": name,
                "m": float(f"{m[level]:.4g}"),
                "u": float(f"{u[level]:.4g}"),
                "weight": round(float(np.log2(m[level] / u[level])), 2),
                "little_evidence": bool(seen[level] < LITTLE_EVIDENCE * evidence.match_scale),
            }
            for level, name in enumerate(names if field in evidence.active else ())
        ]
    return described


def idle_warnings(layout: Layout, evidence: Evidence) -> Iterator[str]:
    for name, margins in zip(layout.job.fields, evidence.margins, strict=True):
        if margins.idle and evidence.pairs.sum() > 0:
            cause = (
                "has only one value"
                if margins.observed
                else "is never filled in both records of a pair"
            )
            yield f'"{name}" {cause}, so it carries no weight.'


def lone_field_warnings(layout: Layout, evidence: Evidence) -> Iterator[str]:
    """Value counts tell how often strangers are equal, but only a second field how often close."""
    if len(evidence.active) == 1 and not layout.job.deterministic.alone:
        name, settings = list(layout.job.fields.items())[field := evidence.active[0]]
        if evidence.comparisons[field].levels and not settings.m:
            yield (
                f'With only "{name}" to go on, the model cannot tell close matches from '
                "look-alikes, and may link only equal values. Add a field, or give its m and u."
            )


def value_warnings(layout: Layout, shards: Shards, counts: Counts) -> Iterator[str]:
    for field, (name, settings) in enumerate(layout.job.fields.items()):
        commonest = counts.values[field].records.max(initial=0)
        values, records = counts.values[field].totals[:2].sum(axis=1)
        if settings.type in THIN_TYPES and commonest >= FEWEST_OUTSTANDING and values > 1:
            usual = (records - commonest) / (values - 1)
            if commonest > OUTSTANDING * usual:
                yield (
                    f'One value of "{name}" is in {commonest:,} records, so it earns little '
                    "weight. "
                    f"If it is a placeholder, list it under fields.{name}.missing."
                )
        if settings.type in ("date", "year", "number") and (
            lost := shards.discarded[:, field].sum()
        ):
            yield (
                f'{lost:,} of the values of "{name}" could not be read as a {settings.type}, and '
                f"count as missing. List any placeholders under fields.{name}.missing."
            )
