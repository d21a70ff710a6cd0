"""Kim's additive noise, and the sums that means and covariances are made from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import shake_256

import numpy as np
import pyarrow as pa
from scipy.special import ndtri

from udfs.regress.arrays import named_sums, side_by_side


@dataclass(frozen=True)
class Noise:
    """Releases `mean + shrink * (x + e - mean)`, with e = standard normals @ root."""

    positions: list[int]  # of the masked columns
    root: np.ndarray
    mean: np.ndarray
    shrink: float
    key: bytes = field(repr=False)

    def add(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """The last two columns together tell each row from all others, and are dropped."""
        for batch in batches:
            *columns, digest, occurrence = batch.columns
            values = side_by_side([columns[position] for position in self.positions])
            draws = normals(self.key, side_by_side([digest, occurrence]), len(self.positions))
            masked = self.mean + self.shrink * (values + draws @ self.root - self.mean)
            for position, column in zip(self.positions, masked.T, strict=True):
                columns[position] = pa.array(column, from_pandas=True)
            yield pa.record_batch(columns, batch.schema.names[:-2])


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


def cross_products(
    centre: np.ndarray, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """For each group, named by the first column, [1, x - centre]'s products over complete rows."""
    for batch in batches:
        groups = batch.column(0).dictionary_encode()
        values = np.column_stack([np.ones(len(batch)), side_by_side(batch.columns[1:]) - centre])
        values[np.isnan(values).any(axis=1)] = 0
        codes = groups.indices.to_numpy()
        parts = np.split(values[codes.argsort(kind="stable")], np.bincount(codes).cumsum()[:-1])
        names = groups.dictionary.to_pylist()
        yield named_sums({name: part.T @ part for name, part in zip(names, parts, strict=False)})
