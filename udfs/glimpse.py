"""What `linkage init` asks of a whole source: a sample of rows, and whether a column is a key."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.hashing import bucket_of, hash_strings
from udfs.parcels import Parcel, fill_tables, gather, scatter

TABLE_ROWS, TABLE_BYTES = 500_000, 64 << 20
LONGEST_VALUE = 200  # characters; the rest says nothing more of a column's type


def draw_rows(most: int, batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
    """The "rows" of least hash, which is their last column, and a count of the "records"."""

    def drawn() -> Iterator[Parcel]:
        for table in text_tables(batches):
            joined = pc.binary_join_element_wise(*table.columns, "\x1f").combine_chunks()
            hashed = table.append_column("hash", [hash_strings(joined)])
            *cells, hashes = _least(most, hashed).columns
            cut = [pc.utf8_slice_codeunits(column, 0, LONGEST_VALUE) for column in cells]
            yield Parcel("rows", pa.table([*cut, hashes], [*table.column_names, "hash"]))
            yield Parcel("records", pa.table({"count": [len(table)]}))

    return merge_rows(most, drawn())


def merge_rows(most: int, parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    held: list[pa.Table] = []
    for parcel in parcels:
        if parcel.kind == "rows":
            held = [_least(most, pa.concat_tables([*held, parcel.table]))]
        else:
            yield parcel
    yield from (Parcel("rows", table) for table in held)


def by_value(buckets: int, batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
    for table in text_tables(batches):
        hashes = hash_strings(table[0].combine_chunks())
        yield from scatter("values", table, bucket_of(hashes, buckets))


def count_distinct(parcels: Iterator[Parcel]) -> Iterator[Parcel]:
    """Of the values that are not blank."""
    for table in gather(parcels).values():
        count = pc.not_equal(table[0].unique(), "").true_count
        yield Parcel("distinct", pa.table({"count": [count]}))


def text_tables(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """With every cell trimmed, and empty in place of null."""
    for table in fill_tables(batches, TABLE_ROWS, TABLE_BYTES):
        cells = [pc.utf8_trim_whitespace(c.cast(pa.string()).fill_null("")) for c in table.columns]
        yield pa.table(cells, table.column_names)


def _least(most: int, table: pa.Table) -> pa.Table:
    return table.take(np.argsort(table["hash"].to_numpy())[:most])
