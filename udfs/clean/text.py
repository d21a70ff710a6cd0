"""Case, accents and punctuation, and small helpers over arrays of text."""

import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from anyascii import anyascii

APOSTROPHES = "\u00b4\u02b9\u02bb\u02bc\u02be\u02bf\u2018\u2019\u2032"
# Accents, Hebrew points, Arabic vowel signs and tatweel, variation selectors: all optional.
OPTIONAL_MARKS = (
    range(0x0300, 0x0370),
    range(0x0591, 0x05BE),
    range(0x05C1, 0x05C3),
    range(0x0640, 0x0641),
    range(0x064B, 0x0660),
    range(0xFE00, 0xFE10),
    range(0xE0100, 0xE01F0),
)


def _fold_character(character: str) -> str:
    category = unicodedata.category(character)
    name = unicodedata.name(character, "")
    if character in APOSTROPHES:
        return "'"
    if category == "Cf" or any(ord(character) in marks for marks in OPTIONAL_MARKS):
        return ""
    if category == "Nd":
        return str(unicodedata.digit(character))
    if name.startswith("VULGAR"):
        return " " + anyascii(character)
    if category[0] not in "LMN" and category != "Co":
        plain = anyascii(character)
        return plain if len(plain) == 1 and not plain.isalnum() else " "
    if name.startswith("LATIN"):
        return anyascii(character)
    if name.startswith("GREEK") or name.endswith("LETTER IO"):  # capitals omit these accents
        return unicodedata.normalize("NFD", character)[0].upper()
    compatible = unicodedata.normalize("NFKC", character)
    if compatible != character:
        return compatible.translate(_FOLDED)
    return character.upper()


class _Folded(dict[int, str]):
    """A translation table that learns each character when it first appears."""

    def __missing__(self, code: int) -> str:
        self[code] = chr(code) if code < 128 else _fold_character(chr(code))
        return self[code]


_FOLDED = _Folded()


def _fold_unicode(values: pa.Array) -> pa.Array:
    composed = (unicodedata.normalize("NFC", value) for value in values.to_pylist())
    folded = [unicodedata.normalize("NFC", value.translate(_FOLDED)) for value in composed]
    return pa.array(folded, pa.string())


def fold(values: pa.Array) -> pa.Array:
    """Upper case, with Latin letters, digits and punctuation in ASCII.

    Other scripts are kept, as transliteration would merge distinct names.

    >>> fold(pa.array(["Łukasz Müller", "Иван", "李"])).to_pylist()
    ['LUKASZ MULLER', 'ИВАН', '李']
    """
    # A fresh copy: some Arrow kernels misread a slice of a larger array.
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    values = pa.concat_arrays([pa.nulls(0, values.type), *chunks]).cast(pa.string())
    values = where(values, pc.invert(pc.string_is_ascii(values)), _fold_unicode)
    return pc.ascii_trim_whitespace(pc.ascii_upper(values))


def where(values: pa.Array, chosen: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Apply a slow change to the chosen values alone."""
    chosen = chosen.fill_null(False)
    if not chosen.true_count:
        return values
    return pc.replace_with_mask(values, chosen, change(values.filter(chosen)))


def substitute(values: pa.Array, pattern: str, replacement: str) -> pa.Array:
    """Replace a pattern that few values hold: finding it is much faster than replacing it."""
    found = pc.match_substring_regex(values, pattern)
    return where(values, found, lambda few: pc.replace_substring_regex(few, pattern, replacement))


def without(values: pa.Array, missing: pa.Array) -> pa.Array:
    return pc.if_else(missing, pa.scalar(None, pa.string()), values)


def offsets_of(values: pa.Array) -> np.ndarray:
    return np.frombuffer(values.buffers()[1], np.int32, len(values) + 1, 4 * values.offset)


def bytes_of(values: pa.Array) -> np.ndarray:
    """The bytes of all the values, end to end."""
    offsets = offsets_of(values)
    return np.frombuffer(values.buffers()[2] or b"", np.uint8)[offsets[0] : offsets[-1]]


def from_bytes(data: np.ndarray, offsets: np.ndarray) -> pa.Array:
    buffers = pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)
    return pa.StringArray.from_buffers(len(offsets) - 1, *buffers)


@cache
def _spacing_table(keep: str) -> np.ndarray:
    kept = [code > 127 or chr(code).isalnum() or chr(code) in keep for code in range(256)]
    return np.where(kept, np.arange(256), ord(" ")).astype(np.uint8)


def space_punctuation(values: pa.Array, keep: str = "") -> pa.Array:
    """Folded text with a space for each sign that is not kept. Missing values become empty."""
    values = values.fill_null("")
    offsets = offsets_of(values)
    return from_bytes(_spacing_table(keep)[bytes_of(values)], offsets - offsets[0])


def squeeze(values: pa.Array, keep: str = "") -> pa.Array:
    """Folded text without spaces or punctuation."""
    return pc.replace_substring(space_punctuation(values, keep), " ", "")
