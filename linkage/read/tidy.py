"""Proving that CSV files are tidy: valid UTF-8, a header, and then a full record on every line.

Such files need no other check, and can be cut at any line for tasks to read.
"""

import csv
import re
from collections.abc import Iterator, Mapping
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from linkage.read.annotations import is_totals
from linkage.read.files import COMPRESSION
from linkage.read.layout import CsvLayout
from udfs.scan import Lines

PIECE_BYTES = 4 << 20
MOST_COLUMNS = 500  # the regular expression counts them
BOM = "\ufeff"


def tidy_pieces(layouts: Mapping[str, CsvLayout]) -> list[Lines] | None:
    """The records of local files, or None if any file is not tidy."""
    pieces = []
    for name, layout in layouts.items():
        plain = not (layout.titles or COMPRESSION.search(name.lower())) and layout.newline == "\n"
        sized = 1 < len(layout.header) == layout.width <= MOST_COLUMNS
        found = _pieces(name, layout) if plain and sized and layout.separator.isascii() else None
        if found is None:
            return None
        pieces += found
    return pieces


def _pieces(name: str, layout: CsvLayout) -> list[Lines] | None:
    separator, names = re.escape(layout.separator), tuple(layout.names)
    value = rf'(?:[^{separator}"\x00-\x1f]*|"(?:[^"\x00-\x1f]|"")*")'
    full_rows = rf"\A(?:(?:{value}{separator}){{{layout.width - 1}}}{value}\r?\n)*\z"
    blank = r"[^0-9A-Za-z\n]*\n"
    header = rf'{BOM}?[ "]*(?i:{"|".join(map(re.escape, names))})[ "]*{separator}'
    no_record = rf"(?:\A|\n)(?:{blank}|{header}|[^\n]*\x{{fffd}})"
    pieces, last = [], [b"", b""]
    with open(name, "rb") as file:
        first = file.readline(PIECE_BYTES).removeprefix(BOM.encode())
        if not _holds(first, full_rows, rf"\A{blank}"):
            return None
        for start, text in _whole_lines(file):
            if len(text) >= 2 * PIECE_BYTES or not _holds(text + b"\n", full_rows, no_record):
                return None
            rows = text.count(b"\n") + 1
            pieces.append(Lines(name, start, len(text), rows, layout.separator, names))
            last = [*last, *text.rsplit(b"\n", 2)[-2:]][-2:]
    above, final = csv.reader((line.decode() for line in last), delimiter=layout.separator)
    return None if is_totals(final, above) else pieces


def _whole_lines(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Where each piece starts, and its text without the line breaks at its end."""
    while text := file.read(PIECE_BYTES) + file.readline(PIECE_BYTES):
        if text.strip(b"\r\n"):
            yield file.tell() - len(text), text.rstrip(b"\r\n")


def _holds(text: bytes, wanted: str, unwanted: str) -> bool:
    try:
        decoded = pa.scalar(text).cast(pa.string())
    except pa.ArrowInvalid:
        return False
    found = (pc.match_substring_regex(decoded, pattern).as_py() for pattern in (wanted, unwanted))
    return next(found) and not next(found)
