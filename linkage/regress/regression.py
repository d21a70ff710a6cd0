"""Regression of one file's variable on another's, through a run's pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from linkage.errors import InputError
from linkage.numeric import add_up, as_number, count_and_means, number_columns
from linkage.read import as_text, find_column
from linkage.regress.estimates import Regression, RepeatedKey, estimate
from linkage.spark.post import Post, buckets_for, slots
from udfs.numeric import Kernel, Sums, sum_parcels
from udfs.regress import joins
from udfs.regress.sums import CLUSTERS, HEADER

CANDIDATES = 10
BUCKET_CELLS = 12_000_000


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

    def count_and_means(self) -> tuple[int, np.ndarray]:
        return count_and_means(self.frame, self.names(), self.where)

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
    (x_count, x_means), (y_count, y_mean) = predictors.count_and_means(), response.count_and_means()
    centre = np.append(x_means, y_mean)
    cells = max(pairs.count(), x_count, y_count) * (len(HEADER) + len(x_means))
    buckets = buckets_for(cells, BUCKET_CELLS, slots(pairs.sparkSession))

    def fit(salt: int) -> Regression:
        rows = candidate_rows(
            edges, response, predictors, centre, buckets, candidates, cluster, salt
        ).stored()
        try:
            return estimate(partial(sweep, rows), predictors.names(), centre, bool(cluster))
        finally:
            rows.release()

    try:
        return fit(salt=0)
    except RepeatedKey:  # among a billion ids, two may share a key by chance
        return fit(salt=1)


def candidate_rows(
    edges: DataFrame,
    response: Variables,
    predictors: Variables,
    centre: np.ndarray,
    buckets: int = 1,
    candidates: int = CANDIDATES,
    cluster: str | None = None,
    salt: int = 0,
) -> Post:
    """The rows that the sweeps read, measured from `centre`. Incomplete records are left out."""

    def key(id: Column) -> Column:
        return F.when(id.isNotNull(), F.xxhash64(F.lit(salt), id))

    def send(kind: str, frame: DataFrame, columns: dict[str, Column]) -> Post:
        rows = frame.select(*columns.values()).toDF(*columns).dropna()
        return Post.of(rows, partial(joins.send, kind, buckets))

    numbers = zip(predictors.numbers() + response.numbers(), centre.tolist(), strict=True)
    *values, value = (number - mean for number, mean in numbers)
    x = {f"predictor_{index}": value for index, value in enumerate(values)}
    y = {"y": key(response.text(response.id)), "response": value}
    if cluster:
        y["cluster"] = F.pmod(F.xxhash64(response.text(cluster)), F.lit(CLUSTERS))
    pair = {"y": key(F.col("y_id")), "x": key(F.col("x_id"))}
    pair |= {name: F.col(name) for name in ("probability", "is_link")}

    return join_up(
        send("pairs", edges, pair),
        send("responses", response.frame, y),
        send("predictors", predictors.frame, {"x": key(predictors.text(predictors.id)), **x}),
        buckets,
        candidates,
    )


def join_up(pairs: Post, responses: Post, predictors: Post, buckets: int, candidates: int) -> Post:
    """Three shuffles, of parcels and not of rows."""
    by_y = Post.join(pairs, responses).deliver(buckets).map(partial(joins.add_responses, buckets))
    by_x = Post.join(by_y, predictors).deliver(buckets).map(partial(joins.add_predictors, buckets))
    return by_x.deliver(buckets).map(partial(joins.rank, candidates))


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
        F.col("match_probability").cast("double").alias("probability"),
        (F.col("decision") == "link").alias("is_link"),
    )


def sweep(rows: Post, kernel: Kernel) -> Sums:
    return add_up(rows.map(partial(sum_parcels, kernel)))
