"""Finding two records in their sources, and their pair in a run's results."""

from collections.abc import Mapping, Sequence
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
        records = find_records(layout, sources, (left, right))
        found = explain_records(trained, records[left], records[right])
        if pairs is None or clusters is None:
            return found
        return replace(found, outcome=_outcome(pairs, clusters, found.left, found.right))


def find_records(
    layout: Layout, sources: Mapping[str, DataFrame], names: Sequence[Name]
) -> dict[Name, Record]:
    """Each source is read once, however many of its records are wanted."""
    found = {}
    for name in dict.fromkeys(name for name, _ in names):
        source = layout.job.sources[source_number(layout.job, name)]
        wanted = {id_ for own, id_ in names if own == name}
        text = select_text(layout, source, sources[name])
        text = text.withColumn(text.columns[0], trimmed_id(text))
        rows = text.where(text[0].isin(*(id_.strip() for id_ in wanted))).take(len(wanted) + 1)
        for id_ in sorted(wanted):
            own = [row for row in rows if row[0] == id_.strip()]
            if len(own) != 1:
                count = "several records" if own else "no record"
                raise InputError(f'{title(source)} has {count} whose "{source.id}" is "{id_}".')
            values = dict(zip(layout.columns, own[0][1:], strict=True))
            found[name, id_] = Record(name, id_.strip(), values)
    return found


def trimmed_id(text: DataFrame) -> Column:
    """The id in a source's `select_text`, as the results have it."""
    return F.regexp_replace(text[0], r"(?U)^\s+|\s+$", "")


def _outcome(pairs: DataFrame, clusters: DataFrame, left: Name, right: Name) -> Outcome:
    members = clusters.where(_is(left) | _is(right)).take(2)
    together = len(members) == 2 and members[0].cluster_id == members[1].cluster_id
    for row in pairs.where(_is(left, "_l") & _is(right, "_r")).take(1):
        return Outcome(row.match_weight, row.match_probability, row.decision, together)
    return Outcome(None, None, "non_link", together)


def _is(name: Name, side: str = "") -> Column:
    return (F.col(f"source{side}") == name[0]) & (F.col(f"record_id{side}") == name[1])
