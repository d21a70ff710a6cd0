"""Users' columns as numbers, and sums over them that reach the driver at a fixed size."""

from collections.abc import Sequence

import numpy as np
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from linkage.errors import InputError
from linkage.read import find_column
from linkage.read.columns import quoted
from linkage.spark.post import Post
from udfs.numeric import MOST_GROUPS, Sums, merge_sums, read_sums

MOST_COLUMNS = 100
NUMBER = r"^ *[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)? *$"


def number_columns(frame: DataFrame, names: Sequence[str], where: str) -> list[str]:
    """The columns' own names, refusing repeats and types that cannot hold a number."""
    found = [find_column(frame, name, "numbers", where) for name in names]
    if not 1 <= len(found) <= MOST_COLUMNS:
        raise InputError(f"{where}: name from 1 to {MOST_COLUMNS} columns, not {len(found)}.")
    for name in found:
        kind = frame.schema[name].dataType
        if found.count(name) > 1:
            raise InputError(f'{where}: column "{name}" is named twice.')
        if not isinstance(kind, T.NumericType | T.StringType | T.BooleanType):
            raise InputError(f'{where}: column "{name}" holds {kind.simpleString()}, not numbers.')
    return found


def as_number(frame: DataFrame, name: str) -> Column:
    """A double, or null for a blank, for NaN and for text that is no number."""
    value, kind = quoted(name), frame.schema[name].dataType
    if isinstance(kind, T.StringType):
        value = F.when(value.rlike(NUMBER), value)
    elif isinstance(kind, T.FloatType):
        value = value.cast("string")  # so that 0.1 stays 0.1
    return F.nanvl(value.cast("double"), F.lit(None))


def count_and_means(frame: DataFrame, names: Sequence[str], where: str) -> tuple[int, np.ndarray]:
    """Refuses a column that is empty or holds anything but finite numbers."""
    summaries = [
        F.struct(F.avg(as_number(frame, name)), F.count_if(_is_unreadable(frame, name)))
        for name in names
    ]
    ((count, *row),) = frame.agg(F.count("*"), *summaries).collect()
    for name, (mean, unreadable) in zip(names, row, strict=True):
        if unreadable:
            raise InputError(
                f'{where}: column "{name}" is not numeric: {unreadable:,} of its values are '
                "neither blank nor a finite number."
            )
        if mean is None:
            raise InputError(f'{where}: column "{name}" holds no numbers.')
    return count, np.array([mean for mean, _ in row])


def add_up(parts: Post) -> Sums:
    """Add the tasks' sums on an executor, so that the driver gets one array for each name."""
    arrived = parts.deliver(1).map(merge_sums).collect()
    sums = read_sums(arrived["sums"]) if arrived else {}
    if len(sums) > MOST_GROUPS:
        raise InputError(f"There are more than {MOST_GROUPS:,} groups. Use coarser ones.")
    return sums


def _is_unreadable(frame: DataFrame, name: str) -> Column:
    infinite = F.abs(as_number(frame, name)) == float("inf")
    if not isinstance(frame.schema[name].dataType, T.StringType):
        return infinite
    return infinite | (as_number(frame, name).isNull() & (F.trim(quoted(name)) != ""))
