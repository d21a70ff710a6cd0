"""Compiled loops over the rows of a table of edits. NaN in a record is a value left open."""

import numpy as np

from udfs.jit import compiled, hot, inlined

TOLERANCE = 1e-12  # relative to the terms of an edit, so that 0.1 + 0.2 = 0.3

# Bare arrays, which Numba takes several times quicker than a named tuple. Row r has the entries
# from ends[r] up to ends[r + 1]: the fields that enter it, each with its factor, or 0 for a
# category. Then come the `bounds`, `sets` and `starts` of `Edits`.
Rows = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@inlined
def _evaluate(rows: Rows, row: int, record: np.ndarray) -> tuple[bool, float, float]:
    """Whether the row applies, how far its terms pass the bound, and the size of both."""
    ends, fields, factors, bounds, sets, starts = rows
    applies, total, size = True, 0.0, abs(bounds[row])
    for entry in range(ends[row], ends[row + 1]):
        value = record[fields[entry]]
        if np.isnan(value):
            continue
        if factors[entry] == 0:
            applies &= sets[row, starts[fields[entry]] + int(value)]
        total += factors[entry] * value
        size += abs(factors[entry] * value)
    return applies, total - bounds[row], size


@inlined
def _threatens(rows: Rows, row: int, record: np.ndarray) -> bool:
    applies, excess, size = _evaluate(rows, row, record)
    return applies and excess > TOLERANCE * size


@compiled
def threats(rows: Rows, records: np.ndarray) -> np.ndarray:
    """(records, rows): whether a row applies and its known terms pass the bound."""
    found = np.empty((len(records), len(rows[0]) - 1), np.bool_)
    for record, row in np.ndindex(found.shape):
        found[record, row] = _threatens(rows, row, records[record])
    return found


@hot
def record_passes(rows: Rows, record: np.ndarray) -> bool:
    """Whether it is complete and fails nothing."""
    for value in record:
        if np.isnan(value):
            return False
    row, count = 0, len(rows[0]) - 1
    while row < count and not _threatens(rows, row, record):
        row += 1
    return row == count


@compiled
def records_pass(rows: Rows, records: np.ndarray) -> np.ndarray:
    found = np.empty(len(records), np.bool_)
    for record in range(len(records)):
        found[record] = record_passes(rows, records[record])
    return found


@hot
def narrowest_failure(rows: Rows, record: np.ndarray) -> tuple[bool, int]:
    """Whether any row threatens, and the one of fewest fields that no open category escapes.

    That is -1 if an open category enters every threat.
    """
    ends, fields, factors = rows[0], rows[1], rows[2]
    threatened, narrowest, fewest = False, -1, len(record) + 1
    for row in range(len(ends) - 1):
        if ends[row + 1] - ends[row] < fewest and _threatens(rows, row, record):
            threatened, certain = True, True
            for entry in range(ends[row], ends[row + 1]):
                certain &= factors[entry] != 0 or not np.isnan(record[fields[entry]])
            if certain:
                narrowest, fewest = row, ends[row + 1] - ends[row]
    return threatened, narrowest


@hot
def interval(rows: Rows, record: np.ndarray, field: int) -> tuple[float, float]:
    """The least and greatest values that the known fields leave to an open number."""
    ends, fields, factors = rows[0], rows[1], rows[2]
    low, high = -np.inf, np.inf
    for row in range(len(ends) - 1):
        for entry in range(ends[row], ends[row + 1]):
            if fields[entry] == field:
                applies, excess, _ = _evaluate(rows, row, record)
                limit = -excess / factors[entry] + 0.0  # adding zero turns -0.0 into 0.0
                if applies and factors[entry] < 0:
                    low = max(low, limit)
                elif applies:
                    high = min(high, limit)
    return low, high
