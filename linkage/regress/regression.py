"""Regression of one file's variable on another's, through a run's pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from linkage.errors import InputError
from linkage.read import as_text, find_column
from linkage.regress.columns import add_up, as_number, column_means, number_columns
from linkage.regress.estimates import Regression, estimate
from udfs.regress.sums import CLUSTERS, HEADER

CANDIDATES = 10


@dataclass(frozen=True)
class Variables:
    """Columns of one of the run's sources, in a table that has that source's ids."""

    source: str
    frame: DataFrame
    id: str
    columns: Sequence[str]

    @property
    def where(self) -> str:
        return f'source "{self.source}"'

    def names(self) -> list[str]:
        return number_columns(self.frame, self.columns, self.where)

    def numbers(self) -> list[Column]:
        return [as_number(self.frame, name) for name in self.names()]

    def means(self) -> np.ndarray:
        return column_means(self.frame, self.names(), self.where)

    def text(self, column: str) -> Column:
        return as_text(self.frame, find_column(self.frame, column, "id or cluster", self.where))


def regress(
    pairs: DataFrame,
    response: Variables,
    predictors: Variables,
    *,
    candidates: int = CANDIDATES,
    cluster: str | None = None,
) -> Regression:
    """Fit on the links, allowing for each one's `candidates` most probable partners.

    `cluster` is a column of the response's table, within whose values errors may be related.
    """
    if candidates < 1:
        raise InputError(f"The number of candidates must be 1 or more, not {candidates}.")
    if len(response.columns) != 1:
        raise InputError(f"There must be one response, not {len(response.columns)}.")
    edges = between(pairs, response.source, predictors.source)
    centre = np.concatenate([predictors.means(), response.means()])
    rows = candidate_rows(edges, response, predictors, centre, candidates, cluster).cache()
    try:
        return estimate(partial(add_up, rows), predictors.names(), centre, bool(cluster))
    finally:
        rows.unpersist()


def candidate_rows(
    edges: DataFrame,
    response: Variables,
    predictors: Variables,
    centre: np.ndarray,
    candidates: int = CANDIDATES,
    cluster: str | None = None,
) -> DataFrame:
    """The rows that the sweeps read, measured from `centre`. Incomplete records are left out."""
    numbers = zip(predictors.numbers() + response.numbers(), centre.tolist(), strict=True)
    *values, value = (number - mean for number, mean in numbers)
    group = F.pmod(F.xxhash64(response.text(cluster)), F.lit(CLUSTERS)) if cluster else F.lit(0)
    y = response.frame.select(response.text(response.id), value, group)
    y = y.toDF("y_id", "response", "cluster")
    names = [f"x{index}" for index in range(len(values))]
    x = predictors.frame.select(predictors.text(predictors.id), *values).toDF("x_id", *names)
    joined = edges.join(y.dropna(), "y_id", "inner").join(x.dropna(), "x_id", "inner")
    rows = _ranked(_with_rival(joined), candidates)
    return rows.select(*(F.col(name).cast("double") for name in HEADER + names))


def between(pairs: DataFrame, y_source: str, x_source: str) -> DataFrame:
    """The pairs of two sources, either way round, as `y_id, x_id, probability, is_link`."""
    if y_source == x_source:
        raise InputError(f'The response and the predictors both come from source "{y_source}".')
    for name in "source_l source_r record_id_l record_id_r match_probability decision".split():
        find_column(pairs, name, "pairs", "The run")
    left, right = F.col("record_id_l").cast("string"), F.col("record_id_r").cast("string")
    forward = (F.col("source_l") == y_source) & (F.col("source_r") == x_source)
    backward = (F.col("source_l") == x_source) & (F.col("source_r") == y_source)
    return pairs.where(forward | backward).select(
        F.when(forward, left).otherwise(right).alias("y_id"),
        F.when(forward, right).otherwise(left).alias("x_id"),
        F.col("match_probability").alias("probability"),
        (F.col("decision") == "link").alias("is_link"),
    )


def _with_rival(edges: DataFrame) -> DataFrame:
    """Add the best other response that each pair's predictor record could belong with."""
    order = Window.partitionBy("x_id").orderBy(F.desc("is_link"), F.desc("probability"), "y_id")
    is_best = F.row_number().over(order) == 1

    def rival(name: str) -> Column:
        other = F.when(is_best, F.lead(name).over(order)).otherwise(F.first(name).over(order))
        return F.coalesce(other, F.lit(0.0))

    return edges.withColumns(
        {"rival_probability": rival("probability"), "rival": rival("response")}
    )


def _ranked(edges: DataFrame, candidates: int) -> DataFrame:
    """Each linked response's best candidates, adjacent and with the link first."""
    order = Window.partitionBy("y_id").orderBy(F.desc("is_link"), F.desc("probability"), "x_id")
    ranked = edges.withColumns(
        {
            "rank": F.row_number().over(order),
            "has_link": F.first("is_link").over(order),
            "repeated": F.lead("x_id").over(order).eqNullSafe(F.col("x_id")),
        }
    )
    return ranked.where(F.col("has_link") & (F.col("rank") <= candidates))
