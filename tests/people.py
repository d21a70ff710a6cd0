"""Small jobs on invented people, and ways to read their results."""

from collections import defaultdict
from functools import cache
from itertools import combinations

import memory
import pyarrow as pa

from linkage.sample import generate

sample = cache(generate)
# Unlike anyone in a sample.
STRANGER = {
    "given_name": "Quillon",
    "surname": "Vexworthy",
    "birth_date": "1961-08-27",
    "sex": "M",
    "house_number": "907",
    "street": "Zephyrine Quay",
    "city": "Oxhollow",
    "postcode": "99871",
}


def table(columns, *rows):
    """Records from rows of values. Their ids are 0, 1, ... unless a column says otherwise."""
    values = {name: [row[n] for row in rows] for n, name in enumerate(columns.split())}
    values = {"record_id": list(map(str, range(len(rows))))} | values
    return pa.table({name: pa.array(column, pa.string()) for name, column in values.items()})


def settings_for(tables, fields, passes, unique=(), **more):
    sources = [{"name": name, "id": "record_id", "unique": name in unique} for name in tables]
    return {"sources": sources, "fields": fields, "blocking": {"passes": passes}} | more


def run(tables, fields, passes, unique=(), **more):
    return memory.run(settings_for(tables, fields, passes, unique, **more), tables)


def households(a=(), b=(), fields=None, **more):
    """The usual sample of two files, with records added to each and settings changed."""
    people = sample("households", 600)
    tables = {
        name: pa.concat_tables([own, pa.Table.from_pylist(list(extra), own.schema)])
        for (name, own), extra in zip(people.sources.items(), (a, b), strict=True)
    }
    fields = people.job["fields"] | (fields or {})
    return memory.run(people.job | {"fields": fields} | more, tables)


usual = cache(households)


def stranger(record_id, **changes):
    return STRANGER | {"record_id": record_id} | changes


def with_column(records, name, values):
    others = records.drop_columns([name] if name in records.column_names else [])
    return others.append_column(name, pa.array(values, pa.string()))


def pairs(result, decision=None):
    """The rows of `pairs` by their two ids."""
    return {
        (row["record_id_l"], row["record_id_r"]): row
        for row in result.pairs.to_pylist()
        if decision in (None, row["decision"])
    }


def links(result):
    return set(pairs(result, "link"))


def clusters(records, by="cluster_id"):
    """The ids in each cluster, in order."""
    members = defaultdict(list)
    for row in records.to_pylist():
        members[row[by]].append(row["record_id"])
    return sorted(map(sorted, members.values()))


def errors(result, truth):
    """The false, missed and true pairs."""
    found, true = (
        {pair for members in groups for pair in combinations(members, 2)}
        for groups in (clusters(result.clusters), clusters(truth, "entity_id"))
    )
    return len(found - true), len(true - found), len(true)


def ordered(rows):
    """A table's rows, whatever their order."""
    return sorted(rows.to_pylist(), key=str)


def level_weights(result, field):
    return {level["level"]: level for level in result.summary["fields"][field]["levels"]}
