"""Cutting text into words: runs of letters, or of digits, so "dipirona500mg" holds three."""

import sys
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from udfs.jit import compiled, inlined
from udfs.spelling.phonetic import without_accents
from udfs.terms.trie import Integers

Bytes = NDArray[np.uint8]

SLICE_BYTES = 4_000_000
HELD_COUNTS = 2_000_000
LONGEST_WORD = 100

_PUNCTUATION, _SPACE, _LETTER, _DIGIT = range(4)


class Places(NamedTuple):
    """Where each word stands."""

    note: Integers
    first_byte: Integers  # in the data of the whole array
    stop_byte: Integers
    start: Integers  # in code points, within the note
    end: Integers
    after_punctuation: NDArray[np.bool_]


class Words(NamedTuple):
    """The words of an array of notes, in order."""

    text: pa.LargeStringArray
    places: Places
    data: Bytes

    def spanning(self, first: Integers, last: Integers) -> pa.LargeStringArray:
        """The original text from each first word to each last."""
        return _pieces(self.data, self.places.first_byte[first], self.places.stop_byte[last])


def fold(word: str) -> str:
    """A word without case, accents or ligatures: the form in which words are compared."""
    return without_accents(unicodedata.normalize("NFKC", word).casefold())


def split(notes: pa.Array) -> Words:
    """The words of each note. A null note has none."""
    notes = pc.fill_null(notes.cast(pa.large_string()), "")
    _, offset_buffer, data_buffer = notes.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[notes.offset : notes.offset + len(notes) + 1]
    data = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]].copy()
    places = _locate(data, offsets - offsets[0], _kinds())
    return Words(_pieces(data, places.first_byte, places.stop_byte), places, data)


def slices(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Batches cut to about `SLICE_BYTES` of `text`, plus at most one long note."""
    for batch in batches:
        sizes = pc.fill_null(pc.binary_length(batch["text"]), 0).to_numpy()
        _, starts = np.unique((np.cumsum(sizes) - sizes) // SLICE_BYTES, return_index=True)
        for start, stop in zip(starts, [*starts[1:], len(batch)], strict=False):
            yield batch.slice(start, stop - start)


def count_words(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Partial counts (`word`, `occurrences`) of the lower-case words in `text`."""
    held: list[pa.Table] = []
    for batch in slices(batches):
        words, counts = pc.value_counts(split(batch["text"]).text).flatten()
        table = pa.table({"word": pc.utf8_lower(words).cast(pa.string()), "count": counts})
        held.append(table.filter(pc.less_equal(pc.utf8_length(words), LONGEST_WORD)))
        if sum(map(len, held)) > HELD_COUNTS:
            yield from _totals(held)
            held = []
    if held:
        yield from _totals(held)


def _totals(counts: list[pa.Table]) -> list[pa.RecordBatch]:
    groups = pa.concat_tables(counts).group_by("word", use_threads=False)
    totals = groups.aggregate([("count", "sum")])
    table = pa.table({"word": totals["word"], "occurrences": totals["count_sum"]})
    return table.to_batches(100_000)


@cache
def _kinds() -> Bytes:
    """What each code point is. Hyphens count as spaces, and accents as letters."""
    by_category = {"L": _LETTER, "M": _LETTER, "Z": _SPACE, "Pd": _SPACE, "Nd": _DIGIT}
    assigned = map(unicodedata.category, map(chr, range(0x40000)))  # higher planes hold no letters
    kinds = np.zeros(sys.maxunicode + 1, np.uint8)
    kinds[:0x40000] = [by_category.get(c) or by_category.get(c[0], _PUNCTUATION) for c in assigned]
    kinds[list(b"\t\n\r")] = _SPACE
    return kinds


@inlined
def _decode(data: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The UTF-8 code point at a byte, and its size."""
    lead = np.int64(data[at])
    if lead < 0xC0:
        return int(lead), 1
    size = min(2 if lead < 0xE0 else 3 if lead < 0xF0 else 4, stop - at)
    point = lead & (0x7F >> size)
    for following in range(at + 1, at + size):
        point = point << 6 | data[following] & 0x3F
    return min(int(point), 0x10FFFF), size


@compiled
def _locate(data: Bytes, offsets: Integers, kinds: Bytes) -> Places:
    # A word for every byte at worst; the pages that go unused are never touched.
    table, punctuated = np.empty((5, len(data)), np.int64), np.empty(len(data), np.bool_)
    notes, first_byte, stop_byte, start, end = table[0], table[1], table[2], table[3], table[4]
    n = 0
    for note in range(len(offsets) - 1):
        at, stop, position = offsets[note], offsets[note + 1], 0
        before, punctuation = _SPACE, False
        while at < stop:
            point, size = _decode(data, at, stop)
            kind = np.int64(kinds[point])
            if kind != before:
                if before >= _LETTER:
                    stop_byte[n - 1], end[n - 1] = at, position
                if kind >= _LETTER:
                    notes[n], first_byte[n], start[n] = note, at, position
                    punctuated[n] = punctuation
                    n, punctuation = n + 1, False
                punctuation |= kind == _PUNCTUATION
            at, position, before = at + size, position + 1, int(kind)
        if before >= _LETTER:
            stop_byte[n - 1], end[n - 1] = at, position
    return Places(notes[:n], first_byte[:n], stop_byte[:n], start[:n], end[:n], punctuated[:n])


def _pieces(data: Bytes, first: Integers, stop: Integers) -> pa.LargeStringArray:
    offsets = np.concatenate([[0], np.cumsum(stop - first)])
    buffers = pa.py_buffer(offsets), pa.py_buffer(_gather(data, first, offsets))
    return pa.LargeStringArray.from_buffers(len(first), *buffers)


@compiled
def _gather(data: Bytes, first: Integers, offsets: Integers) -> Bytes:
    gathered = np.empty(offsets[-1], np.uint8)
    for piece in range(len(first)):
        for i in range(offsets[piece + 1] - offsets[piece]):
            gathered[offsets[piece] + i] = data[first[piece] + i]
    return gathered
