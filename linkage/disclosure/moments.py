"""Means and covariances, overall and by subdomain, in one pass over the data."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from pyspark.sql import Column, DataFrame

from linkage.errors import InputError
from linkage.numeric import add_up, as_number, count_and_means, number_columns
from linkage.read import find_column
from linkage.read.columns import quoted
from linkage.spark.post import Post
from udfs.disclosure.noise import cross_products
from udfs.numeric import sum_rows

Subdomain = tuple[str | None, ...]


@dataclass(frozen=True)
class Moments:
    """Of the records that have every column. The covariance of a single record is NaN."""

    count: int
    mean: np.ndarray
    covariance: np.ndarray


def moments(
    frame: DataFrame, columns: Sequence[str], by: Sequence[str] = (), where: str = "data"
) -> dict[Subdomain, Moments]:
    """By each combination of values in `by`, as text. The key `()` stands for the whole file."""
    columns = number_columns(frame, columns, where)
    _, centre = count_and_means(frame, columns, where)  # products about 0 would lose their digits
    wanted = [*subdomain_columns(frame, by, where), *(as_number(frame, name) for name in columns)]
    rows = frame.select(*wanted).toDF(*(f"c{index}" for index in range(len(wanted))))
    sums = add_up(Post.of(rows, partial(sum_rows, partial(cross_products, centre))))
    whole = np.sum([sums[name] for name in sorted(sums)], axis=0)
    if whole[0] < 2:
        raise InputError(f"{where} has fewer than two records with a number in every column.")
    groups = {tuple(json.loads(name)): sums[name] for name in sorted(sums) if sums[name][0]}
    return {key: _from_products(total, centre) for key, total in {(): whole, **groups}.items()}


def subdomain_columns(frame: DataFrame, by: Sequence[str], where: str) -> list[Column]:
    return [quoted(find_column(frame, name, "by", where)).cast("string") for name in by]


def _from_products(products: np.ndarray, centre: np.ndarray) -> Moments:
    products = products.reshape(len(centre) + 1, -1)
    count, totals = products[0, 0], products[0, 1:]
    scatter = products[1:, 1:] - np.outer(totals, totals) / count
    return Moments(int(count), centre + totals / count, scatter / (count - 1 or np.nan))
