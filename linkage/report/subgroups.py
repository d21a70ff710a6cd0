"""Link rates by subgroup, with no label shown that few records share."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from linkage.job import Job
from linkage.job.layout import Layout
from linkage.job.subgroups import subgroup_names
from udfs.compare.groups import MOST_GROUPS
from udfs.report.tallies import Columns

PLAIN_CATEGORY = 30  # values at most; a field with more may be a name or a place
MOST_SHOWN = 120


def list_subgroups(
    layout: Layout, sizes: list[dict[str, Any]]
) -> tuple[list[dict[str, Any]], list[str]]:
    """The groups large enough to be named, from each shard's sizes, and any warnings."""
    job, listed, warnings = layout.job, [], []
    named = job.report.subgroups is not None
    records: dict[int, Counter[tuple[int, str, int]]] = defaultdict(Counter)
    for row in sizes:
        records[row["part"]][row["source"], row["label"], row["key"]] += row["records"]
    for part, name in enumerate(subgroup_names(layout)):
        if len({key for *_, key in records[part]}) > (MOST_GROUPS if named else PLAIN_CATEGORY):
            if named:
                warnings.append(
                    f'"{name}" has over {MOST_GROUPS:,} values: too many for subgroups.'
                )
            continue
        groups = []
        for source in range(len(job.sources)):
            own = sorted(
                (-size, *group) for group, size in records[part].items() if group[0] == source
            )
            groups += [
                {"source": source, "value": label, "key": key, "records": -size}
                for size, _, label, key in own[:MOST_SHOWN]
                if -size >= job.report.smallest_group
            ]
        if groups:
            listed.append({"column": name, "part": part, "groups": groups})
    return listed, warnings


def link_rates(
    job: Job,
    listed: list[dict[str, Any]],
    by_group: Columns,
    records: np.ndarray,
    linked: np.ndarray,
) -> list[dict[str, Any]]:
    """Smaller groups are pooled with no label, and the pool is shown only if large enough itself.

    A rate of 0% or 100% tells of every member, so such a group is pooled too, unless the job
    asks for its column or the whole source has that rate. `records` and `linked` are by source.
    """
    *keys, counts = (column.tolist() for column in by_group.values())
    found, rates = dict(zip(zip(*keys, strict=True), counts, strict=True)), []
    for column in listed:
        groups = []
        for number, source in enumerate(job.sources):
            own = sorted(
                (g["value"], g["records"], found.get((column["part"], number, g["key"]), 0))
                for g in column["groups"]
                if g["source"] == number
            )
            if job.report.subgroups is None and 0 < linked[number] < records[number]:
                own = [(value, size, count) for value, size, count in own if 0 < count < size]
            pooled = (
                None,
                int(records[number]) - sum(group[1] for group in own),
                int(linked[number]) - sum(group[2] for group in own),
            )
            groups += [
                {"source": source.name, "value": value, "records": size, "linked": count}
                for value, size, count in [*own, pooled]
                if size >= job.report.smallest_group
            ]
        rates.append({"column": column["column"], "groups": groups})
    return rates
