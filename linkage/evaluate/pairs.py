"""Counting pairs from the sizes of groups, so that no pair is ever formed."""

from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame

from linkage.errors import InputError
from linkage.evaluate.confusion import Confusion
from linkage.read import as_text, find_column, read_errors
from linkage.read.scans import of_columns, post_of
from linkage.spark.post import Post, buckets_for, slots
from udfs.report.confusion import KINDS, SIDES, by_record, count_pairs, join_sides

KEY = ["source", "record_id"]
LABELS = ("cluster_id", "entity_id")
RECORDS_A_TASK = 2_000_000
FAULTS = {
    "no_key": "has records with an empty source or record_id",
    "repeated": "lists records more than once",
    "no_label": "has records with an empty {label}",
    "lacking": "lacks records that are in {other}",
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
    texts = map(labelled_records, (clusters, truth), LABELS, names)
    with read_errors():
        buckets = buckets_for(clusters.count(), RECORDS_A_TASK, slots(clusters.sparkSession))
        posts = map(post_of, texts, (partial(by_record, side, buckets) for side in SIDES))
        groups = Post.join(*posts).deliver(buckets).map(partial(join_sides, buckets))
        found = groups.deliver(buckets).map(count_pairs).collect()
    if "faults" in found:
        _refuse(found["faults"], names)
    whole, within = (
        [sum(found[kind][scope].to_pylist()) if kind in found else 0 for kind in KINDS]
        for scope in ("all", "within")
    )
    several_sources = within[0] < whole[0]
    everyone, linked, matching, right = (
        pairs - several_sources * own for pairs, own in zip(whole, within, strict=True)
    )
    return Confusion(right, linked - right, matching - right, everyone - linked - matching + right)


def labelled_records(table: DataFrame, label: str, name: str) -> DataFrame:
    """As text, so that the id 7 in a Parquet file is the id "7" in a CSV file."""
    found = [find_column(table, column, "needed to evaluate", name) for column in (*KEY, label)]
    text = table.select([as_text(table, column) for column in found]).toDF(*KEY, label)
    return of_columns(text, table, found)


def _refuse(faults: pa.Table, names: tuple[str, str]) -> None:
    rows = faults.to_pylist()
    for fault, wording in FAULTS.items():
        for side, label, name, other in zip(SIDES, LABELS, names, names[::-1], strict=True):
            if total := sum(row[fault] for row in rows if row["side"] == side):
                raise InputError(
                    f"{name} {wording.format(label=label, other=other)} ({total:,}). "
                    "Each side must label every record once."
                )
