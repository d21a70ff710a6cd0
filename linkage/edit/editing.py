"""Editing a DataFrame: repair each distinct failing record once, and join the repairs back."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from linkage.edit.coding import Coding
from linkage.edit.logic import check_consistency
from linkage.edit.rules import Rules
from linkage.errors import InputError
from linkage.read import find_column
from linkage.read.columns import quoted
from linkage.spark.post import buckets_for, slots
from udfs.edit.edits import Edits
from udfs.edit.repair import REPAIRS, failing, first_passing, repair_batches

STATUS = "edit_status"
DONORS = 2_000
DONOR_SAMPLE = 50_000  # records that the donors are sought among
RECORDS_PER_TASK = 500_000  # a task works out implied edits once, so few tasks are best
MOST_BROADCAST = 1_000_000  # digests of failing records


@dataclass(frozen=True)
class Edited:
    """Every record with its `edit_status`, a row for each change, and counts."""

    records: DataFrame
    changes: DataFrame
    summary: dict[str, Any]
    _cached: tuple[DataFrame, ...]

    def release(self) -> None:
        """Free the cached repairs, once `records` and `changes` have been used."""
        for frame in self._cached:
            frame.unpersist()


def edit(
    frame: DataFrame, rules: Rules, id: str, *, max_changes: int | None = None, where: str = "data"
) -> Edited:
    """Repair the records that fail. One that needs more than `max_changes` is flagged and kept."""
    if max_changes is not None and max_changes < 0:
        raise InputError(f"The most changes to a record must be 0 or more, not {max_changes}.")
    id = find_column(frame, id, "id", where)
    codings = [Coding.of(frame, field, where) for field in rules.edits.fields]
    edits = replace(rules.edits, fields=tuple(coding.field for coding in codings))
    example = check_consistency(replace(rules, edits=edits))
    _check_columns(frame, codings, id, where)
    records = frame.count()

    codes = [coding.encode(frame) for coding in codings]
    vector = F.array(*codes)
    sample = frame.where(F.pmod(F.xxhash64(quoted(id)), records // DONOR_SAMPLE + 1) == 0)
    donors = _donors(sample.select(vector.alias("old")), edits)
    if records and not donors:
        _check_usable(frame, codings, where)
    vectors = frame.select(vector.alias("old"))
    distinct = vectors.mapInArrow(partial(failing, edits), vectors.schema).groupBy("old").count()
    most = len(codings) if max_changes is None else max_changes
    kernel = partial(repair_batches, edits, np.array(donors or [example.tolist()]), most)
    tasks = buckets_for(records, RECORDS_PER_TASK, slots(frame.sparkSession))
    repairs = distinct.repartition(tasks, "old").mapInArrow(kernel, REPAIRS).cache()

    summary = _summary(repairs, codings, rules, records)

    # Working columns have names that are longer than any of the user's.
    slot, before, log = ("_" * (extra + max(map(len, frame.columns))) for extra in (1, 2, 3))
    # Only records with a failing record's digest are shuffled to meet the repairs.
    digests = repairs.select(F.xxhash64("old").alias(slot))
    if records - summary["passed"] <= MOST_BROADCAST:
        digests = F.broadcast(digests)
    is_suspect, repair = F.xxhash64(*codes) == F.col(slot), F.col(slot)
    suspects = frame.join(digests, is_suspect, "left_semi").withColumn(before, vector)
    joined = suspects.join(
        repairs.select(_decoded(codings, rules).alias(slot)),
        _repairs(repair, F.col(before)),
        "left",
    )
    # Inside a lambda a column's name would mean its edited value, so the old ones are set aside.
    texts = F.array(*(coding.column.cast("string") for coding in codings))
    entries = _changes(codings, F.col(before), repair).alias(log)
    edited = [*_edited_columns(frame, codings, repair), entries]
    failed = joined.withColumn(before, texts).select(*edited).cache()
    kept = {coding.name: coding.kept().alias(coding.name) for coding in codings}
    passed = frame.join(digests, is_suspect, "left_anti").select(
        *(kept.get(name, quoted(name)) for name in frame.columns), F.lit("passed").alias(STATUS)
    )
    changes = failed.select(quoted(id).alias("record_id"), F.inline(log))
    return Edited(passed.union(failed.drop(log)), changes, summary, (failed, repairs))


def _repairs(repair: Column, old: Column) -> Column:
    """Arrays are slow join keys, so they are compared only after the digests have met."""
    return (F.xxhash64(old) == repair["digest"]) & (old >= repair["old"]) & (old <= repair["old"])


def _check_columns(frame: DataFrame, codings: list[Coding], id: str, where: str) -> None:
    """Refuse columns that cannot be what the rules say."""
    if STATUS in map(str.lower, frame.columns):
        raise InputError(f'{where} already has a column "{STATUS}". Rename or drop it.')
    if any(coding.name == id for coding in codings):
        raise InputError(f'{where}: the id column "{id}" cannot also be an edited field.')
    for coding in codings:
        if coding.field.values and not isinstance(coding.kind, T.StringType):
            listed = F.explode(F.array(*map(F.lit, coding.field.values))).alias("value")
            values = frame.sparkSession.range(1).select(listed)
            if unfit := values.where(~coding.holds_its_values()).first():
                raise InputError(
                    f'{where}: column "{coding.name}" holds {coding.kind.simpleString()}, so it '
                    f'cannot take the listed value "{unfit[0]}".'
                )


def _check_usable(frame: DataFrame, codings: list[Coding], where: str) -> None:
    """A column without one usable value is the wrong column, and not one to impute."""
    usable = [F.count_if(~F.isnan(coding.encode(frame))) for coding in codings]
    (counts,) = frame.agg(*usable).collect()
    for coding, count in zip(codings, counts, strict=True):
        if not count:
            wanted = "none of its listed values" if coding.field.values else "no numbers"
            raise InputError(f'{where}: column "{coding.name}" holds {wanted}.')


def _donors(vectors: DataFrame, edits: Edits) -> list[list[float]]:
    """Passing records chosen by hash, so that row order has no say."""
    hashed = vectors.withColumn("digest", F.xxhash64("old"))
    passing = hashed.mapInArrow(partial(first_passing, edits, DONORS), hashed.schema)
    rows = passing.dropDuplicates(["digest"]).orderBy("digest").limit(DONORS).collect()
    return [row.old for row in rows]


def _is_changed(repair: Column, index: int) -> Column:
    return repair["new"][index] != repair["old"][index]


def _decoded(codings: list[Coding], rules: Rules) -> Column:
    """A repair in the columns' own types, worked out once and not for each record."""
    repair, positions = F.struct("old", "new"), range(len(codings))
    values = [coding.decode(F.col("new")[index]) for index, coding in enumerate(codings)]
    changed = [F.when(_is_changed(repair, index), index) for index in positions]
    return F.struct(
        "old",
        F.xxhash64("old").alias("digest"),
        F.when(F.col("new").isNull(), "unrepaired").otherwise("repaired").alias("status"),
        F.array_compact(F.array(*changed)).alias("changed"),
        F.struct(*(values[index].alias(f"v{index}") for index in positions)).alias("values"),
        F.array(*(value.cast("string") for value in values)).alias("texts"),
        _edit_names(F.col("failed"), rules).alias("failed_edits"),
    )


def _edited_columns(frame: DataFrame, codings: list[Coding], repair: Column) -> list[Column]:
    columns = {name: quoted(name) for name in frame.columns}
    for index, coding in enumerate(codings):
        imputed = F.when(F.array_contains(repair["changed"], index), repair["values"][f"v{index}"])
        columns[coding.name] = imputed.otherwise(coding.kept()).alias(coding.name)
    return [*columns.values(), F.coalesce(repair["status"], F.lit("passed")).alias(STATUS)]


def _changes(codings: list[Coding], before: Column, repair: Column) -> Column:
    """A record's entries in the log."""
    names = F.array(*(F.lit(coding.name) for coding in codings))
    return F.transform(
        repair["changed"],
        lambda index: F.struct(
            names[index].alias("field"),
            before[index].alias("old_value"),
            repair["texts"][index].alias("new_value"),
            repair["failed_edits"].alias("failed_edits"),
        ),
    )


def _edit_names(rows: Column, rules: Rules) -> Column:
    names = F.array(*map(F.lit, rules.names)).cast("array<string>")
    return F.array_distinct(F.transform(rows, lambda row: names[row]))


def _summary(
    repairs: DataFrame, codings: list[Coding], rules: Rules, records: int
) -> dict[str, Any]:
    repair = F.struct("old", "new")
    conditions = [F.col("new").isNotNull(), F.col("new").isNull(), F.col("method") == "program"]
    conditions += [_is_changed(repair, index) for index in range(len(codings))]
    totals = [F.sum(F.when(condition, F.col("count"))) for condition in conditions]
    (row,) = repairs.agg(*totals).collect()
    repaired, unrepaired, by_program, *changes = (total or 0 for total in row)
    failures = repairs.select(F.explode(_edit_names(F.col("failed"), rules)).alias("edit"), "count")
    return {
        "records": records,
        "passed": records - repaired - unrepaired,
        "repaired": repaired,
        "unrepaired": unrepaired,
        "decided_by_integer_program": by_program,
        "changes": {coding.name: count for coding, count in zip(codings, changes, strict=True)},
        "failures": dict(sorted(failures.groupBy("edit").sum("count").collect())),
    }
