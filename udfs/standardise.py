"""From a source's raw columns to shards of cleaned records."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from udfs.clean import Cleaning, DateEvidence, clean, date_evidence, is_placeholder
from udfs.parcels import Parcel, fill_tables
from udfs.records import Column, Records

SHARD_RECORDS = 500_000
SHARD_BYTES = 96 << 20


@dataclass(frozen=True)
class Standardiser:
    """Takes batches of (id, columns...) as text. Emits each "shard" with an account of it."""

    source: int
    cleanings: tuple[Cleaning, ...]

    def __call__(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Parcel]:
        for table in fill_tables(batches, SHARD_RECORDS, SHARD_BYTES):
            ids, *raw = (column.combine_chunks().cast(pa.string()) for column in table.columns)
            ids = pc.utf8_trim_whitespace(ids.fill_null(""))
            cleaned = [
                self._clean(Column.encode(values), number) for number, values in enumerate(raw)
            ]
            columns, accounts = zip(*cleaned, strict=True)
            records = Records(np.full(len(ids), self.source, np.int8), ids, columns)
            yield Parcel("shard", records.to_table())
            counts = {
                "source": self.source,
                "records": len(ids),
                "no_id": pc.equal(ids, "").true_count,
            }
            yield Parcel("records", pa.Table.from_pylist([counts]))
            yield Parcel("columns", pa.Table.from_pylist(list(accounts)))

    def _clean(self, raw: Column, number: int) -> tuple[Column, dict[str, int]]:
        cleaning, counts = self.cleanings[number], np.bincount(raw.codes)
        cleaned = Column.encode(clean(raw.values, cleaning))
        filled = (cleaned.hashes != 0)[cleaned.codes]
        written = pc.match_substring_regex(raw.values, r"[\pL\pN]").to_numpy(zero_copy_only=False)
        lost = np.flatnonzero(written & ~filled)
        meant = is_placeholder(raw.values.take(lost), cleaning).to_numpy(zero_copy_only=False)
        undated = cleaning.kind != "date" or cleaning.date_format
        account = {
            "source": self.source,
            "column": number,
            "filled": int(counts[filled].sum()),
            "discarded": int(counts[lost[~meant]].sum()),
            **asdict(DateEvidence() if undated else date_evidence(raw.values, counts)),
        }
        return Column(cleaned.codes[raw.codes], cleaned.values), account
