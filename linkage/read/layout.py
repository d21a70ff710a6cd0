"""Finding a CSV file's separator and header, and checking its rows against them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import islice

from linkage.errors import InputError
from linkage.read.annotations import coded_columns, is_totals, is_units
from linkage.read.columns import loose

SEPARATORS = ",;\t|"
SAMPLE_ROWS = 100
LONGEST_VALUE = 1 << 24

Row = tuple[str, ...]


@dataclass(frozen=True)
class CsvLayout:
    separator: str
    titles: tuple[Row, ...]  # the rows above the header
    header: Row
    width: int  # values in each row
    newline: str
    units: bool  # whether the row under the header holds them
    coded: tuple[int, ...]  # the columns of numbers and codes

    @property
    def names(self) -> list[str]:
        """The header, with a name made up for each column that has none."""
        cells = self.header + ("",) * (self.width - len(self.header))
        return [" ".join(cell.split()) or f"column_{n}" for n, cell in enumerate(cells, 1)]


def find_layout(head: str, separator: str | None, expected: Sequence[str]) -> CsvLayout | None:
    """The reading of a file's first lines that fits best, or None if they are all blank.

    >>> layout = find_layout("Members, 2020\\nid;name\\n1;Smith, J\\n2;Lee\\n", None, ())
    >>> layout.separator, layout.names
    (';', ['id', 'name'])
    """
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_VALUE))
    wanted = {loose(name) for name in expected}
    readings = [_reading(head, choice, wanted) for choice in separator or SEPARATORS]
    return max(readings, key=lambda reading: reading[0])[1]


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _reading(
    head: str, separator: str, wanted: set[str]
) -> tuple[tuple[int, ...], CsvLayout | None]:
    """The layout under one separator, and how well it fits."""
    reader = csv.reader(StringIO(head, newline=""), delimiter=separator, skipinitialspace=True)
    rows = list(islice((tuple(row) for row in reader if _filled(row)), SAMPLE_ROWS))
    if not rows:
        return (len(wanted) + 1,), None
    matches = [len(wanted.intersection(map(loose, row))) for row in rows]
    start = matches.index(max(matches)) if any(matches) else _first_full_row(rows)
    header, body = rows[start], rows[start + 1 :]
    # Some exports end every row but the header with a separator.
    padded = len(body) > 1 and all(row[len(header) :] == ("",) for row in body)
    width = len(header) + padded
    regular = sum(len(row) == width for row in body)
    fit = (matches[start], width > 1, regular, width)
    units = len(body) > 1 and is_units(body[0], body[1:])
    titles, coded = tuple(rows[:start]), coded_columns([row[:width] for row in body])
    return fit, CsvLayout(separator, titles, header, width, _newline(head), units, coded)


def _newline(head: str) -> str:
    """LF, which also ends CRLF lines, unless the file has CR alone, as from an old Mac."""
    unquoted = re.sub(r'"[^"]*"', "", head).rstrip("\r")
    return "\r" if "\r" in unquoted and "\n" not in unquoted else "\n"


def _first_full_row(rows: list[Row]) -> int:
    """A title fills few of the table's columns; a header fills most."""
    widths = Counter(map(len, rows))
    usual = max(widths, key=lambda width: (widths[width], width))
    most = min(usual, max(map(_filled, rows)))
    return next(index for index, row in enumerate(rows) if 2 * _filled(row) > most)


def check_rows(lines: Iterable[str], layout: CsvLayout, name: str) -> None:
    """Refuse the first ragged or badly quoted row, or a last row of totals, by its line."""
    reader = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
    above = len(layout.titles) + 1
    width = layout.width
    ended = last_line = 0
    last: Sequence[str] = ()
    before_last = last
    try:
        for row in reader:
            if above:
                above -= bool(_filled(row))
            elif len(row) != width and _filled(row):
                raise InputError(
                    f"{name}, line {ended + 1}: the row has {len(row)} "
                    f"value{'s' * (len(row) > 1)} but the header has {len(layout.header)}. "
                    "Correct or remove the row; a value that holds the separator "
                    f"({layout.separator!r}) needs double quotes around it."
                )
            elif any(row):
                before_last, last, last_line = last, row, ended + 1
            ended = reader.line_num
    except csv.Error as error:
        if "new-line" in str(error):
            raise InputError(
                f"{name}, line {ended + 1}: the file mixes CR with other line endings. "
                "Save it with one kind."
            ) from None
        raise InputError(
            f"{name}, line {ended + 1}: a quoted value is not closed, or text follows its "
            'closing quote. Inside quotes, write a quote twice ("").'
        ) from None
    if is_totals(last, before_last):
        raise InputError(
            f"{name}, line {last_line}: the row holds totals, not a record. Remove it."
        )
