"""Kim's additive noise, and the sums that means and covariances are made from."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import shake_256

import numpy as np
import pyarrow as pa
from scipy.special import ndtri

from udfs.hashing import mix
from udfs.numeric import Sums, chunks, first_of_run, side_by_side
from udfs.parcels import gather, unwrap

BATCH_ROWS = 50_000


@dataclass(frozen=True)
class Noise:
    """Releases `mean + shrink * (x + e - mean)`, with e = standard normals @ root."""

    positions: list[int]  # of the masked columns
    root: np.ndarray
    mean: np.ndarray
    shrink: float
    key: bytes = field(repr=False)

    def add(self, bucket: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Mask and shuffle a bucket's parcels. Their first column is a digest of the others."""
        for table in gather(unwrap(bucket)).values():
            digests = table.column(0).to_numpy()
            rows = digests.argsort()
            labels = np.column_stack(
                [digests[rows], np.arange(len(rows)) - first_of_run(digests[rows])]
            )
            # Equal rows are parted, since the mean of neighbouring rows would give them away.
            order = mix(mix(labels[:, 1]) ^ labels[:, 0].view(np.uint64)).argsort()
            table = table.remove_column(0).combine_chunks()
            for start in range(0, len(order), BATCH_ROWS):
                part = order[start : start + BATCH_ROWS]
                yield from self._masked(table.take(rows[part]), labels[part]).to_batches()

    def _masked(self, table: pa.Table, labels: np.ndarray) -> pa.Table:
        columns = table.columns
        values = side_by_side([columns[position] for position in self.positions])
        draws = normals(self.key, labels, len(self.positions))
        masked = self.mean + self.shrink * (values + draws @ self.root - self.mean)
        for position, column in zip(self.positions, masked.T, strict=True):
            columns[position] = pa.array(column, from_pandas=True)
        return pa.table(columns, table.column_names)


def normals(key: bytes, rows: np.ndarray, count: int) -> np.ndarray:
    """Standard normals that depend on the key and the row alone.

    A retried task draws the same noise, and someone who knows their own true values learns
    nothing of anyone else's noise, as they could from an ordinary generator's state.
    """
    labels = np.ascontiguousarray(rows, "<i8").view("V16").ravel().tolist()
    stream = b"".join([shake_256(key + label).digest(8 * count) for label in labels])
    uniform = ((np.frombuffer(stream, "<u8") >> 12) + 0.5) / 2.0**52
    return ndtri(uniform).reshape(len(rows), count)


def square_root(covariance: np.ndarray) -> np.ndarray:
    """R with R.T @ R = covariance, even a singular one: a total stays the sum of its parts."""
    spread, values, vectors = principal_axes(covariance)
    return (vectors * np.sqrt(values)) @ vectors.T * spread


def principal_axes(covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Standard deviations, and the correlation's eigenvalues and vectors that are not null."""
    spread = np.sqrt(np.maximum(np.diag(covariance), 0))
    unit = np.where(spread > 0, spread, 1)
    values, vectors = np.linalg.eigh(covariance / np.outer(unit, unit))
    real = values > 1e-8
    return spread, values[real], vectors[:, real]


def cross_products(centre: np.ndarray, batches: Iterable[pa.RecordBatch]) -> Iterator[Sums]:
    """[1, x - centre]'s products over complete rows, for each group.

    The columns before x define the groups, which are named by a JSON list of their values.
    """
    for table in chunks(batches):
        by, numbers = table.columns[: -len(centre)], table.columns[-len(centre) :]
        values = np.column_stack([np.ones(len(table)), side_by_side(numbers) - centre])
        values[np.isnan(values).any(axis=1)] = 0
        codes = np.zeros(len(table), np.int64)
        for column in by:
            codes = _codes(pa.array(codes * len(table) + _codes(column.combine_chunks())))
        groups = np.split(codes.argsort(), np.bincount(codes).cumsum()[:-1])
        sums = {}
        for rows in groups:
            part = values[rows]
            sums[json.dumps([column[rows[0]].as_py() for column in by])] = part.T @ part
        yield sums


def _codes(values: pa.Array) -> np.ndarray:
    return values.dictionary_encode(null_encoding="encode").indices.to_numpy().astype(np.int64)
