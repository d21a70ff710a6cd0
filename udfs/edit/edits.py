"""Fields and edits as arrays.

A record is a vector with one entry a field: a number, or the position of a category in its
field's values. NaN stands for a value that is missing or not allowed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from udfs.jit import compiled

TOLERANCE = 1e-12  # relative to the terms of an edit, so that 0.1 + 0.2 = 0.3


@dataclass(frozen=True)
class Field:
    """A category if it has `values`, and otherwise a number."""

    name: str
    values: tuple[str, ...] = ()
    decimals: int | None = None
    cost: float = 1.0
    fixed: bool = False


@dataclass(frozen=True, eq=False)
class Edits:
    """A record x fails a row when its categories all lie in `sets` and `terms @ x > bounds`.

    A discrete edit has no terms and a bound of -1; a linear edit has full sets.
    """

    fields: tuple[Field, ...]
    sets: np.ndarray  # (rows, values of all fields), bool
    terms: np.ndarray  # (rows, fields)
    bounds: np.ndarray  # (rows,)

    def __len__(self) -> int:
        return len(self.bounds)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each field's values begin among the columns of `sets`."""
        return np.cumsum([0, *(len(field.values) for field in self.fields)])

    @cached_property
    def is_category(self) -> np.ndarray:
        return np.diff(self.starts) > 0

    @cached_property
    def restricts(self) -> np.ndarray:
        """(rows, fields): the categories whose set is not their whole domain."""
        whole = [self.sets[:, self.span(field)].all(axis=1) for field in range(len(self.fields))]
        return ~np.column_stack(whole)

    @cached_property
    def enters(self) -> np.ndarray:
        """(rows, fields): the fields that have a say in each row."""
        return self.restricts | (self.terms != 0)

    def span(self, field: int) -> slice:
        return slice(self.starts[field], self.starts[field + 1])

    def take(self, rows: np.ndarray) -> "Edits":
        return Edits(self.fields, self.sets[rows], self.terms[rows], self.bounds[rows])

    def plus(self, other: "Edits") -> "Edits":
        return Edits(
            self.fields,
            np.vstack([self.sets, other.sets]),
            np.vstack([self.terms, other.terms]),
            np.concatenate([self.bounds, other.bounds]),
        )

    def applies(self, records: np.ndarray) -> np.ndarray:
        """(records, rows): whether every category that is not NaN lies in the row's set."""
        codes = (records + self.starts[:-1]).T[self.is_category]
        return self._sets_by_value[np.fmax(codes, -1).astype(int)].all(axis=0)

    def threatens(self, records: np.ndarray) -> np.ndarray:
        """(records, rows): whether a row applies and its terms, without NaN, pass the bound."""
        return _threatens(np.array(records, float, order="C"), *self._sparse)

    def failed(self, records: np.ndarray) -> np.ndarray:
        """(records, rows): the rows that fail on known values alone."""
        undecided = np.isnan(records).astype(np.float32) @ self.enters.T.astype(np.float32) > 0
        return self.threatens(records) & ~undecided

    def passes(self, records: np.ndarray) -> np.ndarray:
        """(records,): complete and failing nothing."""
        return ~self.threatens(records).any(axis=1) & ~np.isnan(records).any(axis=1)

    @cached_property
    def _sparse(self) -> tuple[np.ndarray, ...]:
        """The arguments of `_threatens`. Each row lists only the fields that enter it."""
        rows, fields = np.nonzero(self.enters)
        ends = np.searchsorted(rows, np.arange(len(self) + 1))
        numbers = self.terms[rows, fields].astype(float), self.bounds.astype(float)
        return ends, fields.copy(), *numbers, np.ascontiguousarray(self.sets), self.starts

    @cached_property
    def _sets_by_value(self) -> np.ndarray:
        """`sets` transposed, with a last entry for NaN, which `fmax` turns into -1."""
        return np.vstack([self.sets.T, np.ones(len(self), bool)])


@compiled
def _threatens(
    records: np.ndarray,
    ends: np.ndarray,
    fields: np.ndarray,
    factors: np.ndarray,
    bounds: np.ndarray,
    sets: np.ndarray,
    starts: np.ndarray,
) -> np.ndarray:
    found = np.empty((len(records), len(bounds)), np.bool_)
    for record in range(len(records)):
        for row in range(len(bounds)):
            applies, total, size = True, 0.0, abs(bounds[row])
            for entry in range(ends[row], ends[row + 1]):
                value = records[record, fields[entry]]
                if np.isnan(value):
                    continue
                if factors[entry] == 0:  # a category
                    applies &= sets[row, starts[fields[entry]] + int(value)]
                total += factors[entry] * value
                size += abs(factors[entry] * value)
            found[record, row] = applies and total - bounds[row] > TOLERANCE * size
    return found


def allowed(fields: Sequence[Field], records: np.ndarray) -> np.ndarray:
    """The records with NaN for each number that is infinite or has too many decimals."""
    records = np.where(np.isfinite(records), records, np.nan)
    for index, field in enumerate(fields):
        if field.decimals is not None:
            column = records[:, index]
            exact = np.isclose(column, column.round(field.decimals), rtol=1e-15, atol=0)
            column[~exact] = np.nan
    return records
