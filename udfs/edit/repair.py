"""Repairing failing records: choose the fields, then take their values from a donor."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
import pyarrow as pa

from udfs.edit.edits import Edits, allowed
from udfs.edit.program import cheapest_repair
from udfs.edit.search import GaveUp, Search
from udfs.jit import compiled
from udfs.numeric import as_lists, as_matrix

DONORS_TRIED = 64
REPAIRS = "old array<double>, count long, new array<double>, failed array<int>, method string"


class Repairer:
    """Repairs records from `donors`, a matrix of at least one passing record."""

    def __init__(self, edits: Edits, donors: np.ndarray) -> None:
        self.edits, self.donors, self.search = edits, donors, Search(edits)
        spread = np.abs(donors - np.median(donors, axis=0)).mean(axis=0)
        self.scale = np.where(edits.is_category | (spread == 0), 1, 4 * spread)
        self.scaled = (donors / self.scale).T.astype(np.float32, order="C")

    def repair(self, record: np.ndarray) -> tuple[np.ndarray | None, str]:
        """A passing record at the least cost, or None, and the method that decided."""
        if (np.isnan(record) & ~self.search.movable).any():
            return None, "search"
        scaled = np.clip(record / self.scale, -1e30, 1e30).astype(np.float32)
        nearest = _distances(self.scaled, scaled, np.ones(len(record), bool)).argmin()
        with suppress(GaveUp):
            cover = self.search.cover(record, np.fmin(np.abs(self.scaled[:, nearest] - scaled), 1))
            return None if cover is None else self._impute(record, cover, scaled), "search"
        return cheapest_repair(self.edits, record, self.donors[nearest]), "program"

    def _impute(self, record: np.ndarray, cover: tuple[int, ...], scaled: np.ndarray) -> np.ndarray:
        kept = np.ones(len(record), bool)
        kept[list(cover)] = False
        distance = _distances(self.scaled, scaled, kept)
        last = min(DONORS_TRIED, len(distance)) - 1
        near = np.flatnonzero(distance <= np.partition(distance, last)[last])
        donors = self.donors[near[distance[near].argsort(kind="stable")[:DONORS_TRIED]]]
        candidates = np.where(kept, record, donors)
        passing = self.edits.passes(candidates)
        if passing.any():
            return candidates[passing.argmax()]
        filled = self.search.fill(record, cover, donors[0])
        tidy = np.where(kept, record, filled.round(9))  # 0.2, not 0.20000000000000284
        return tidy if self.edits.passes(tidy[None])[0] else filled


@compiled
def _distances(donors: np.ndarray, record: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Each field adds at most 1, so that one wild value does not pick the donor."""
    most, distances = np.float32(1), np.zeros(donors.shape[1], np.float32)
    for field in np.flatnonzero(kept):
        value, values = record[field], donors[field]
        for donor in range(len(distances)):
            gap = abs(values[donor] - value)
            distances[donor] += gap if gap < most else most  # NaN counts as far
    return distances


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
