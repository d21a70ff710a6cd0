"""Finding two records in their sources, and their pair in a run's results."""

from collections.abc import Mapping
from dataclasses import replace

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from linkage.errors import InputError
from linkage.estimate.stored import Trained
from linkage.explain.steps import Explanation, Outcome, Record, explain_records, source_number
from linkage.job.layout import Layout
from linkage.read import read_errors
from linkage.standardise.shards import select_text, title

Name = tuple[str, str]  # source and id


def explain(
    trained: Trained,
    sources: Mapping[str, DataFrame],
    left: Name,
    right: Name,
    pairs: DataFrame | None = None,
    clusters: DataFrame | None = None,
) -> Explanation:
    """Explain two records, each (source, id). With a run's pairs and clusters, add its outcome."""
    layout = Layout.of(trained.job)
    with read_errors():
        found = explain_records(trained, *(_find(layout, sources, *n) for n in (left, right)))
        if pairs is None or clusters is None:
            return found
        return replace(found, outcome=_outcome(pairs, clusters, found.left, found.right))


def _find(layout: Layout, sources: Mapping[str, DataFrame], name: str, id_: str) -> Record:
    source, id_ = layout.job.sources[source_number(layout.job, name)], id_.strip()
    text = select_text(layout, source, sources[name])
    rows = text.where(F.regexp_replace(text[0], r"(?U)^\s+|\s+$", "") == id_).take(2)
    if len(rows) != 1:
        count = "several records" if rows else "no record"
        raise InputError(f'{title(source)} has {count} whose "{source.id}" is "{id_}".')
    return Record(name, id_, dict(zip(layout.columns, rows[0][1:], strict=True)))


def _outcome(pairs: DataFrame, clusters: DataFrame, left: Name, right: Name) -> Outcome:
    members = clusters.where(_is(left) | _is(right)).take(2)
    together = len(members) == 2 and members[0].cluster_id == members[1].cluster_id
    for row in pairs.where(_is(left, "_l") & _is(right, "_r")).take(1):
        return Outcome(row.match_weight, row.match_probability, row.decision, together)
    return Outcome(None, None, "non_link", together)


def _is(name: Name, side: str = "") -> Column:
    return (F.col(f"source{side}") == name[0]) & (F.col(f"record_id{side}") == name[1])
