"""How many masked records an intruder could re-identify, and which."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from linkage.disclosure.masking import Masking, check_unmasked, recover
from linkage.disclosure.moments import subdomain_columns
from linkage.errors import InputError
from linkage.numeric import as_number, count_and_means, number_columns
from linkage.read import as_text, find_column
from udfs.disclosure.intruder import FINDINGS, Intruder

LARGEST_BLOCK = 100_000  # every pair in a block is weighed


@dataclass(frozen=True)
class Risk:
    """A row for each known record, the most exposed first, and their totals."""

    records: DataFrame
    summary: dict[str, Any]
    _cached: DataFrame

    def release(self) -> None:
        """Free the cached findings, once `records` has been used."""
        self._cached.unpersist()


def risk(
    original: DataFrame,
    masked: DataFrame,
    masking: Masking,
    id: str,
    *,
    known: Sequence[str] = (),
    by: Sequence[str] = (),
) -> Risk:
    """Link `original`, which may be a part of the file, to `masked`; `id` only marks the answers.

    The intruder knows the masked columns in `known` (by default all) and the unmasked ones in `by`.
    """
    hidden = number_columns(masked, masking.columns, "the masked file")
    columns = number_columns(masked, known or hidden, "the masked file")
    for name in columns:
        if name not in hidden:
            raise InputError(f'Column "{name}" was not masked. Give it as a column to block by.')
    check_unmasked(masked, masking, by, "the masked file")
    whole = recover(masked, replace(masking, columns=columns), where="the masked file")[()]
    count_and_means(original, number_columns(original, columns, "the original"), "the original")

    released = _vectors(masked, id, columns, by, "the masked file").toDF("id", "masked", "block")
    truth = _vectors(original, id, columns, (), "the original").toDF("id", "known", "_").drop("_")
    largest = released.groupBy("block").count().agg(F.max("count")).collect()[0][0]
    if largest > LARGEST_BLOCK:
        raise InputError(
            f"A block has {largest:,} masked records; the limit is {LARGEST_BLOCK:,}. Block by "
            "unmasked columns that an intruder would know, such as region and sex."
        )
    intruder = Intruder(whole.mean, whole.covariance, masking.noise, masking.shrink)
    blocks = released.join(truth, "id", "left").groupBy("block")
    findings = blocks.applyInPandas(lambda block: intruder.attack(block), FINDINGS).cache()
    records = findings.withColumnRenamed("id", "record_id")
    return Risk(
        records.orderBy(F.desc("match_probability"), "record_id"), _summary(findings), findings
    )


def _vectors(
    frame: DataFrame, id: str, columns: list[str], by: Sequence[str], where: str
) -> DataFrame:
    """The id, values and block of each record that has every value."""
    ids = as_text(frame, find_column(frame, id, "id", where))
    ((rows, distinct),) = frame.agg(F.count("*"), F.count_distinct(ids)).collect()
    if rows != distinct:
        raise InputError(f'{where}: column "{id}" has {rows - distinct:,} repeated or empty ids.')
    values = F.array(*(as_number(frame, name) for name in number_columns(frame, columns, where)))
    block = F.to_json(F.array(*subdomain_columns(frame, by, where), F.lit("")))
    complete = frame.where(F.forall(values, lambda value: value.isNotNull()))
    return complete.select(ids, values, block)


def _summary(findings: DataFrame) -> dict[str, Any]:
    tenth = F.least(F.floor(F.col("match_probability") * 10), F.lit(9))
    names = ["records", "best_candidate", "one_to_one"]
    grouped = findings.groupBy(tenth).agg(F.count("*"), *map(F.count_if, names[1:]))
    counts = {row[0]: row[1:] for row in grouped.collect()}
    if not counts:
        raise InputError("No complete record of the original has its id in the masked file.")
    table = [
        {"from": tenth / 10, "to": (tenth + 1) / 10}
        | dict(zip(names, counts.get(tenth, (0, 0, 0)), strict=True))
        for tenth in range(10)
    ]
    totals = {name: sum(row[name] for row in table) for name in names}
    return {**totals, "by_match_probability": table}
