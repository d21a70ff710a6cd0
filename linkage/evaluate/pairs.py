"""Counting pairs from the sizes of groups, so that no pair is ever formed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyspark.sql import functions as F

from linkage.errors import InputError
from linkage.evaluate.confusion import Confusion
from linkage.read import as_text, find_column

if TYPE_CHECKING:
    from pyspark.sql import Column, DataFrame

KEY = ["source", "record_id"]
# The columns that two records share when they are each kind of pair.
KINDS = {
    "all": [],
    "linked": ["cluster_id"],
    "matching": ["entity_id"],
    "right": ["cluster_id", "entity_id"],
}


def evaluate(
    clusters: DataFrame,
    truth: DataFrame,
    *,
    names: tuple[str, str] = ("clusters", "truth"),
) -> Confusion:
    """Compare (source, record_id, cluster_id) with (source, record_id, entity_id).

    Two records are linked when they share a cluster. With several sources, only pairs across
    sources count. Each side must hold every record once; `names` name the sides in messages.
    """
    sides = dict(zip(("cluster_id", "entity_id"), names, strict=True))
    records = one_row_a_record(clusters, "cluster_id", names[0]).join(
        one_row_a_record(truth, "entity_id", names[1]), KEY, "full"
    )
    several_sources = _check(records, sides) > 1
    counts = _count_pairs(records)
    everyone, linked, matching, right = (
        counts.get((kind, False), 0) - (counts.get((kind, True), 0) if several_sources else 0)
        for kind in KINDS
    )
    return Confusion(right, linked - right, matching - right, everyone - linked - matching + right)


def one_row_a_record(table: DataFrame, label: str, name: str) -> DataFrame:
    columns = [*KEY, label]
    found = [find_column(table, column, "records", name) for column in columns]
    # As text, so that the id 7 in a Parquet file is the id "7" in a CSV file.
    texts = [F.nullif(as_text(table, column), F.lit("")) for column in found]
    rows = table.select(*texts).toDF(*columns)
    return rows.groupBy(*KEY).agg(F.min(label).alias(label), F.count("*").alias(f"{label}_rows"))


def _check(records: DataFrame, sides: dict[str, str]) -> int:
    """Refuse unless both sides label every record once. Returns the number of sources."""
    faults = {}
    for label, name in sides.items():
        rows = F.col(f"{label}_rows")
        no_key = F.col("source").isNull() | F.col("record_id").isNull()
        faults[name, "has records with an empty source or record_id"] = rows.isNotNull() & no_key
        faults[name, "lists records more than once"] = rows > 1
        faults[name, f"has records with an empty {label}"] = (rows > 0) & F.col(label).isNull()
    for (label, name), other in zip(sides.items(), reversed(sides.values()), strict=True):
        faults[name, f"lacks records that are in {other}"] = F.col(f"{label}_rows").isNull()

    counts = [F.count(F.when(fault, 1)) for fault in faults.values()]
    by_source = records.groupBy("source").agg(*counts)
    sums = [F.sum(by_source[index + 1]) for index in range(len(faults))]
    sources, *totals = by_source.agg(F.count("*"), *sums).collect()[0]
    for (name, fault), total in zip(faults, totals, strict=True):
        if total:
            raise InputError(f"{name} {fault} ({total:,}). Each side must label every record once.")
    return int(sources)


def _count_pairs(records: DataFrame) -> dict[tuple[str, bool], int]:
    """The pairs of each kind, in all and within a source, from one pass over the records."""

    def group(kind: str, within: bool) -> Column:
        shared = [*KINDS[kind], *["source"] * within]
        values = [F.col(c) if c in shared else F.lit("") for c in [*KINDS["right"], "source"]]
        return F.struct(
            F.lit(kind).alias("kind"), F.lit(within).alias("within"), F.array(*values).alias("key")
        )

    groups = F.array(*(group(kind, within) for kind in KINDS for within in (False, True)))
    sizes = records.select(F.inline(groups)).groupBy("kind", "within", "key").count()
    size = F.col("count").cast("decimal(19, 0)")  # its square can overflow 64 bits
    totals = sizes.groupBy("kind", "within").agg(F.sum(size * (size - 1)))
    return {(kind, within): int(twice) // 2 for kind, within, twice in totals.collect()}
