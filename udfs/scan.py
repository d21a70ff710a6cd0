"""Reading pieces of Parquet and tidy CSV files as text, in the task that needs them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

BATCH_ROWS = 65_536
REPLACED = "another file has taken the place of the one that was listed"


class RowGroup(NamedTuple):
    file: str
    number: int
    rows: int

    def read(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        with pq.ParquetFile(self.file) as opened:
            footer = opened.metadata
            there = self.number < footer.num_row_groups
            if not there or footer.row_group(self.number).num_rows != self.rows:
                raise FileNotFoundError(REPLACED)
            yield from opened.iter_batches(BATCH_ROWS, [self.number], columns, use_threads=False)


class Lines(NamedTuple):
    file: str
    start: int
    size: int
    rows: int
    separator: str
    names: tuple[str, ...]
    encoding: str

    def read(self, columns: list[str]) -> Iterator[pa.RecordBatch]:
        with pa.OSFile(self.file) as opened:
            text = opened.read_at(self.size, self.start).decode(self.encoding).encode()
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=self.names),
            csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
            csv.ConvertOptions(
                column_types=dict.fromkeys(columns, pa.string()), include_columns=columns
            ),
        )
        if len(table) != self.rows:
            raise FileNotFoundError(REPLACED)
        yield from table.to_batches()


Piece = RowGroup | Lines


def scan(pieces: Iterable[Piece], columns: list[str]) -> Iterator[pa.RecordBatch]:
    """The columns, one of which may be wanted twice, as _0, _1, ..."""
    names = [f"_{number}" for number in range(len(columns))]
    for piece in pieces:
        try:
            for batch in piece.read(list(set(columns))):
                yield pa.record_batch([batch[c].cast(pa.string()) for c in columns], names)
        except (OSError, UnicodeError, pa.ArrowInvalid) as error:
            # Worded as Spark would, since the driver explains both alike.
            cause = "FILE_NOT_EXIST" if type(error) is FileNotFoundError else "EOFException"
            raise OSError(f"{cause} in file {Path(piece.file).as_uri()}") from None
