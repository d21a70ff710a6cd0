"""Means and covariances, overall and by subdomain, in one pass over the data."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from linkage.errors import InputError
from linkage.read import find_column
from linkage.read.columns import quoted
from linkage.regress.columns import add_up, as_number, column_means, number_columns
from udfs.disclosure.noise import cross_products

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
    centre = column_means(frame, columns, where)  # products about zero would lose their digits
    rows = frame.select(
        subdomain_key(frame, by, where).alias("subdomain"),
        *(as_number(frame, name).alias(f"x{index}") for index, name in enumerate(columns)),
    )
    sums = add_up(rows, partial(cross_products, centre))
    whole = np.sum([sums[name] for name in sorted(sums)], axis=0)
    if whole[0] < 2:
        raise InputError(f"{where} has fewer than two records with a number in every column.")
    groups = {tuple(json.loads(name)[:-1]): sums[name] for name in sorted(sums) if sums[name][0]}
    return {key: _from_products(total, centre) for key, total in {(): whole, **groups}.items()}


def subdomain_key(frame: DataFrame, by: Sequence[str], where: str) -> Column:
    """A JSON list of the values, with an empty last entry so that `by` may be empty."""
    values = [quoted(find_column(frame, name, "by", where)).cast("string") for name in by]
    return F.to_json(F.array(*values, F.lit("")))


def _from_products(products: np.ndarray, centre: np.ndarray) -> Moments:
    products = products.reshape(len(centre) + 1, -1)
    count, totals = products[0, 0], products[0, 1:]
    scatter = products[1:, 1:] - np.outer(totals, totals) / count
    return Moments(int(count), centre + totals / count, scatter / (count - 1 or np.nan))
