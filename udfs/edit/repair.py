"""Repairing failing records: choose the fields, then take their values from a donor."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa

from udfs.edit.donors import first_fit, nearest_donors
from udfs.edit.edits import Edits, allowed
from udfs.edit.program import cheapest_repair
from udfs.edit.rows import record_passes
from udfs.edit.search import GaveUp, Search
from udfs.numeric import as_lists, as_matrix

DONORS_TRIED = 64
REPAIRS = "old array<double>, count long, new array<double>, failed array<int>, method string"


class Repairer:
    """Repairs records from `donors`, a matrix of at least one passing record."""

    def __init__(self, edits: Edits, donors: np.ndarray) -> None:
        self.edits, self.search = edits, Search(edits)
        self.donors, self.every_field = np.array(donors, float), np.ones(len(edits.fields), bool)
        spread = np.abs(donors - np.median(donors, axis=0)).mean(axis=0)
        self.scale = np.where(edits.is_category | (spread == 0), 1, 4 * spread)
        self.scaled = (donors / self.scale).T.astype(np.float32, order="C")

    def repair(self, record: np.ndarray) -> tuple[np.ndarray | None, str]:
        """A passing record at the least cost, or None, and the method that decided."""
        if (np.isnan(record) & ~self.search.movable).any():
            return None, "search"
        record = np.array(record, float)
        scaled = np.minimum(np.maximum(record / self.scale, -1e30), 1e30).astype(np.float32)
        nearest = nearest_donors(self.scaled, scaled, self.every_field, 1)[0]
        with suppress(GaveUp):
            cover = self.search.cover(record, np.fmin(np.abs(self.scaled[:, nearest] - scaled), 1))
            return None if cover is None else self._impute(record, cover, scaled), "search"
        return cheapest_repair(self.edits, record, self.donors[nearest]), "program"

    def _impute(self, record: np.ndarray, cover: tuple[int, ...], scaled: np.ndarray) -> np.ndarray:
        kept, rows = self.every_field.copy(), self.edits.rows
        kept[list(cover)] = False
        near = nearest_donors(self.scaled, scaled, kept, DONORS_TRIED)
        if (donor := first_fit(rows, record, kept, self.donors, near)) >= 0:
            return np.where(kept, record, self.donors[donor])
        filled = self.search.fill(record, cover, self.donors[near[0]])
        tidy = np.where(kept, record, filled.round(9))  # 0.2, not 0.20000000000000284
        return tidy if record_passes(rows, tidy) else filled


def failing(edits: Edits, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """The rows whose first column is a record that fails."""
    for batch in batches:
        yield batch.filter(~edits.passes(_records(edits, batch)))


def first_passing(
    edits: Edits, count: int, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """Of (record, digest) rows, the `count` distinct passing ones with the least digests."""
    kept: list[pa.RecordBatch] = []
    for batch in batches:
        rows = pa.Table.from_batches([*kept, batch.filter(edits.passes(_records(edits, batch)))])
        _, first = np.unique(rows.column(1).to_numpy(), return_index=True)
        kept = rows.take(first[:count]).to_batches()
    yield from kept


def _records(edits: Edits, batch: pa.RecordBatch) -> np.ndarray:
    return allowed(edits.fields, as_matrix(batch.column(0), len(edits.fields)))


def repair_batches(
    edits: Edits, donors: np.ndarray, most_changes: int, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """A row of `REPAIRS` for each failing record. `new` is null where there is no repair."""
    repairer = Repairer(edits, donors)
    for batch in batches:
        records = _records(edits, batch)
        repaired, methods = [], []
        for record in records:
            new, method = repairer.repair(record)
            repaired.append(None if new is None or (new != record).sum() > most_changes else new)
            methods.append(method)
        failed = [np.flatnonzero(rows) for rows in edits.failed(records)]
        columns = [as_lists(repaired), as_lists(failed, pa.int32()), pa.array(methods, pa.string())]
        yield pa.record_batch(
            [*batch.columns, *columns], ["old", "count", "new", "failed", "method"]
        )
