"""Fields and edits as arrays.

A record is a vector with one entry a field: a number, or the position of a category in its
field's values. NaN stands for a value that is missing or not allowed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from udfs.edit.rows import Rows, records_pass, threats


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
        return threats(self.rows, np.array(records, float, order="C"))

    def failed(self, records: np.ndarray) -> np.ndarray:
        """(records, rows): the rows that fail on known values alone."""
        undecided = np.isnan(records).astype(np.float32) @ self.enters.T.astype(np.float32) > 0
        return self.threatens(records) & ~undecided

    def passes(self, records: np.ndarray) -> np.ndarray:
        """(records,): complete and failing nothing."""
        return records_pass(self.rows, np.array(records, float, order="C"))

    @cached_property
    def rows(self) -> Rows:
        """The same edits as the compiled loops take them."""
        rows, fields = np.nonzero(self.enters)
        ends = np.searchsorted(rows, np.arange(len(self) + 1))
        numbers = self.terms[rows, fields].astype(float), self.bounds.astype(float)
        return ends, fields.copy(), *numbers, np.ascontiguousarray(self.sets), self.starts

    @cached_property
    def _sets_by_value(self) -> np.ndarray:
        """`sets` transposed, with a last entry for NaN, which `fmax` turns into -1."""
        return np.vstack([self.sets.T, np.ones(len(self), bool)])


def allowed(fields: Sequence[Field], records: np.ndarray) -> np.ndarray:
    """The records with NaN for each number that is infinite or has too many decimals."""
    records = np.where(np.isfinite(records), records, np.nan)
    for index, field in enumerate(fields):
        if field.decimals is not None:
            column = records[:, index]
            exact = np.isclose(column, column.round(field.decimals), rtol=1e-15, atol=0)
            column[~exact] = np.nan
    return records
