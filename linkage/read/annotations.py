"""Rows that people add to a sheet, which have the shape of records: units, and totals."""

import re
from collections import Counter
from collections.abc import Sequence

NUMBER = re.compile(r"[-+($£€ ]*\d[\d.,' \xa0\u202f]*(E[-+]?\d+)?[%)€ ]*", re.IGNORECASE)
TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
NO_UNIT = re.compile(r".*\d\d.*|\W*(na|n/a|nan|none|null|unknown)\W*|[.?]", re.IGNORECASE)


def is_units(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row has gaps, and otherwise only words that stand over columns of numbers.

    >>> below = [["1", "Lee", "70.5"]]
    >>> is_units(["", "", "kg"], below), is_units(["", "Ng", "kg"], below)
    (True, False)
    """
    filled = {place: cell.strip() for place, cell in enumerate(row) if cell.strip()}
    for place, cell in filled.items():
        column = [other[place] for other in below if "".join(other[place : place + 1]).strip()]
        numbers = sum(bool(NUMBER.fullmatch(value)) for value in column)
        if NUMBER.fullmatch(cell) or NO_UNIT.fullmatch(cell) or numbers <= 0.9 * len(column):
            return False
    return 0 < len(filled) < len(row)


def coded_columns(rows: Sequence[Sequence[str]]) -> tuple[int, ...]:
    """The columns in which most rows have a digit, so that "Total" could not be a value.

    >>> coded_columns([["A1", "Lee", "40"], ["A2", "Ng", "7"]])
    (0, 2)
    """
    places = (place for row in rows for place, cell in enumerate(row) if re.search(r"\d", cell))
    return tuple(sorted(place for place, count in Counter(places).items() if 2 * count > len(rows)))


def is_totals(row: Sequence[str], above: Sequence[str]) -> bool:
    """Whether a row is a label and numbers, where the row above it is not.

    >>> is_totals(["Total", "", "95"], ["7", "Lee", "40"]), is_totals(["Total", "9"], ["Esso", "4"])
    (True, False)
    """
    label, *others = [cell.strip() for cell in row if cell.strip()] or [""]
    unlike = any(
        (before.strip() and not cell.strip())
        or (cell.strip() == label and re.search(r"\d", before))
        for cell, before in zip(row, above, strict=False)
    )
    return bool(TOTAL.fullmatch(label)) and all(map(NUMBER.fullmatch, others)) and unlike
