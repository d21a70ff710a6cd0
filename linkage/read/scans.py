"""A short cut for plain Parquet and tidy CSV on a mounted disk: the tasks read it themselves.

Spark would turn its columns into rows and back, which costs several times the cleaning.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from linkage.read.files import Files
from linkage.spark.post import Post, buckets_for, slots
from udfs.parcels import Opener
from udfs.scan import Piece, RowGroup, scan

ROWS_A_TASK = 4_000_000
# Arrow and Spark write these as the same text.
PLAIN_TYPES = (pa.string(), pa.large_string(), pa.int32(), pa.int64(), pa.date32())


class Scan(NamedTuple):
    pieces: Callable[[], Sequence[Piece] | None]  # finding them may take a pass over the files
    columns: list[str]


# Only a DataFrame that is exactly its files is listed. Anything made from it is another object.
_SCANS: WeakKeyDictionary[DataFrame, Scan] = WeakKeyDictionary()


def of_files(frame: DataFrame, files: Files, footers: Sequence[pq.FileMetaData]) -> DataFrame:
    """Note which columns of a DataFrame can be read straight from its files."""
    partitioned = any("=" in name.removeprefix(files.pattern) for name in files.names)
    if files.local and len(footers) == len(files.names) and not partitioned:
        schemas = [
            {(f.name, f.type) for f in footer.schema.to_arrow_schema()} for footer in footers
        ]
        groups = [
            RowGroup(name, number, footer.row_group(number).num_rows)
            for name, footer in zip(files.names, footers, strict=True)
            for number in range(footer.num_row_groups)
        ]
        # To Arrow, a dot leads into a nested column.
        plain = [
            n for n, kind in set.intersection(*schemas) if kind in PLAIN_TYPES and "." not in n
        ]
        _SCANS[frame] = Scan(lambda: groups, plain)
    return frame


def of_lines(frame: DataFrame, pieces: Callable[[], Sequence[Piece] | None]) -> DataFrame:
    """Note that a DataFrame is these pieces of CSV files, if there turn out to be any."""
    _SCANS[frame] = Scan(pieces, frame.columns)
    return frame


def of_columns(text: DataFrame, frame: DataFrame, columns: list[str]) -> DataFrame:
    """Note that `text` is these columns of `frame`, as text."""
    if (whole := _SCANS.get(frame)) and set(columns) <= set(whole.columns):
        _SCANS[text] = Scan(whole.pieces, columns)
    return text


def post_of(text: DataFrame, task: Opener) -> Post:
    """As `Post.of`, by the short cut where there is one."""
    if text not in _SCANS or not (pieces := _SCANS[text].pieces()):
        return Post.of(text, task)
    columns, spark = _SCANS[text].columns, text.sparkSession
    rows = np.array([piece.rows for piece in pieces])
    tasks = min(buckets_for(rows.sum(), ROWS_A_TASK, slots(spark)), len(pieces))
    hands = (np.cumsum(rows) - rows) * tasks // max(rows.sum(), 1)
    dealt = [
        [pieces[n] for n in np.flatnonzero(hands == hand).tolist()] for hand in np.unique(hands)
    ]
    return Post.fetched(spark, dealt, lambda hand: task(scan(hand, columns)))
