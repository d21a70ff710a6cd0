"""Proving that CSV files are tidy: valid text, and under the header nothing but full records.

Such files need no other check, and can be cut between any two records for tasks to read.
"""

import csv
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.read.annotations import TOTAL
from linkage.read.encoding import Encoding
from linkage.read.files import COMPRESSION
from linkage.read.layout import CsvLayout
from udfs.scan import Lines

PIECE_BYTES = 4 << 20
MOST_COLUMNS = 500  # the regular expression counts them
MOST_THREADS = 8
GAP = r"[^0-9A-Za-z\n]*"


def tidy_pieces(layouts: Mapping[str, CsvLayout], encoding: Encoding) -> list[Lines] | None:
    """The records of local files that share their columns, or None if any file is not tidy."""
    # In these encodings, a byte that looks like a quote or a line break is one.
    if not (encoding.java == "UTF-8" or encoding.beyond_ascii):
        return None
    if not all(_can_be_cut(name, layout) for name, layout in layouts.items()):
        return None
    rule, cuts = _Rule.of(list(layouts.values()), encoding), []
    for name, layout in layouts.items():
        with open(name, "rb") as file:
            if not _pass_header(file, layout, encoding):
                return None
            for start, size in _cut(file, layout.separator.encode()):
                if size >= 2 * PIECE_BYTES:
                    return None
                cuts.append((name, start, size))
    pool, pieces = ThreadPoolExecutor(min(pa.cpu_count(), MOST_THREADS)), []
    try:
        for piece in pool.map(lambda cut: rule.piece(*cut), cuts):
            if piece is None:
                return None
            pieces.append(piece)
    finally:
        pool.shutdown(cancel_futures=True)
    return pieces


def _can_be_cut(name: str, layout: CsvLayout) -> bool:
    plain = layout.newline == "\n" and layout.separator.isascii()
    sized = 1 < len(layout.header) == layout.width <= MOST_COLUMNS
    return plain and sized and not COMPRESSION.search(name.lower())


def _pass_header(file: BinaryIO, layout: CsvLayout, encoding: Encoding) -> bool:
    """Move to the first record, and say whether that could be done."""
    lines = (line.decode(encoding.python) for line in file)
    rows = csv.reader(lines, delimiter=layout.separator, skipinitialspace=True, strict=True)
    with suppress(csv.Error, UnicodeError):
        return layout.header in map(tuple, rows)
    return False


def _cut(file: BinaryIO, separator: bytes) -> Iterator[tuple[int, int]]:
    """The start and size of each piece. It ends outside quotes, and before any empty rows."""
    while text := bytearray(file.read(PIECE_BYTES) + file.readline(PIECE_BYTES)):
        quotes = text.count(b'"')
        while quotes % 2 and len(text) < 2 * PIECE_BYTES and (line := file.readline(PIECE_BYTES)):
            text += line
            quotes += line.count(b'"')
        if len(text) >= 2 * PIECE_BYTES:
            yield file.tell() - len(text), len(text)
        elif filled := len(text.rstrip(b"\r\n" + separator)):
            yield file.tell() - len(text), text.find(b"\n", filled) + 1 or len(text)


@dataclass(frozen=True)
class _Rule:
    """What the text of a piece must match, and what it must not."""

    layout: CsvLayout
    encoding: Encoding
    wanted: str
    unwanted: str

    @classmethod
    def of(cls, layouts: list[CsvLayout], encoding: Encoding) -> "_Rule":
        layout = layouts[0]
        separator = re.escape(layout.separator)
        value = rf'(?:[^{separator}"\x00-\x08\n-\x1f]*|"(?:[^"\x00-\x08\v\f\x0e-\x1f]|"")*")'
        full_rows = rf"\A(?:(?:{value}{separator}){{{layout.width - 1}}}{value}\r?\n)*\z"
        # These take in every row that the reading through Spark would skip or refuse.
        above = {"", *(" ".join(row) for own in layouts for row in (*own.titles, own.header))}
        words = (re.findall("[0-9A-Za-z]+", row) for row in sorted(above))
        skipped = "|".join(map("[^0-9A-Za-z]*".join, words))
        header = rf'\x{{feff}}?[ "]*(?i:{"|".join(map(re.escape, layout.names))})[ "]*{separator}'
        totals = rf"(?i:{TOTAL.pattern}[^a-df-z\n]*)"
        row_start = r'\A(?:(?:[^"]|"[^"]*")*\n)?'
        no_record = rf"{row_start}(?:{GAP}(?:{skipped}|{totals}){GAP}\n|{header})"
        return cls(layout, encoding, full_rows, no_record)

    def piece(self, name: str, start: int, size: int) -> Lines | None:
        with pa.OSFile(name) as file:
            content = file.read_at(size, start).removesuffix(b"\n") + b"\n"
        try:
            text = content.decode(self.encoding.python)
        except UnicodeError:
            return None
        found = (pc.match_substring_regex(text, p).as_py() for p in (self.wanted, self.unwanted))
        if "\ufffd" in text or not next(found) or next(found):
            return None
        codes = np.frombuffer(content, np.uint8)
        quotes, breaks = (np.flatnonzero(codes == ord(sign)) for sign in '"\n')
        rows = int(np.count_nonzero(np.searchsorted(quotes, breaks) % 2 == 0))
        separator, names = self.layout.separator, tuple(self.layout.names)
        return Lines(name, start, size, rows, separator, names, self.encoding.python)
